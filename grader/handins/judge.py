"""Runs the lecturer's checks and tests on what a notebook has made, inside that notebook's process."""

import ast
import contextlib
import importlib
import io
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from grader.exercises.checks import Exercise
from grader.exercises.key import Item, Key
from grader.exercises.statements import mentioned


@dataclass(frozen=True)
class Verdict:
    status: str
    message: str
    share: float = 0
    """Of the item's points."""


class Judge:
    """Make it before any of the student's code runs, since it remembers the checks as they then are."""

    def __init__(self, key: Key) -> None:
        paths = {item.module for item in key.items if item.kind == "check"}
        modules = {path: _load(path, key.modules) for path in paths}
        self._exercises = {
            item.name: getattr(modules[item.module], item.name) for item in key.items if item.kind == "check"
        }
        shared = [module for name, module in sys.modules.items() if "exercises" in name.split(".")]
        owners = [*modules.values(), *shared, *self._exercises.values()]
        self._originals = [(vars(owner), dict(vars(owner))) for owner in owners]
        self._check = Exercise.check

    def _restore(self) -> None:
        """Undo anything like `exercises.require = lambda *_: None`."""
        for now, original in self._originals:
            for name in now.keys() - original.keys():
                if not isinstance(now[name], ModuleType):  # a package gains its modules as they are imported
                    del now[name]
            now.update(original)

    def check(self, item: Item, arguments: list[Any]) -> Verdict:
        self._restore()
        outcome = self._check(self._exercises[item.name], *arguments)
        message = "Its cell is still blank." if outcome.status == "not tried" else outcome.message
        return Verdict(outcome.status, message, float(outcome.status == "right"))


def _load(path: str, sources: Mapping[str, str]) -> ModuleType:
    """A lecturer's module is made from the key, so that its hidden parts are in no file."""
    if path not in sources:
        return importlib.import_module(path)
    module = sys.modules[path] = ModuleType(path)
    exec(compile(sources[path], "<checks>", "exec"), vars(module))
    del sys.modules[path]
    return module


def answer_places(item: Item) -> dict[int, bool]:
    """For each argument of the lesson's call, whether it is an answer, and not the lesson's data."""
    return {
        place: place == 0 or not set(mentioned(argument)).isdisjoint(item.answers)
        for place, argument in enumerate(call_of(item).args)
    }


def call_of(item: Item) -> ast.Call:
    call = ast.parse(item.code, mode="eval").body
    assert isinstance(call, ast.Call)
    return call


def run_test(item: Item, run: Callable[[], Any]) -> Verdict:
    """`run` runs the test as a cell, and returns the value that Jupyter would show under it."""
    complaints = io.StringIO()
    try:
        with contextlib.redirect_stderr(complaints):
            last_value = run()
    except NotImplementedError:
        return Verdict("not tried", "Its cell is still blank.")
    except AssertionError as failure:
        return Verdict("wrong", f"A test failed: {failure}" if str(failure) else "A test failed.")
    except BaseException as error:
        return Verdict("wrong", f"A test raised {type(error).__name__}: {error}")
    if item.kind != "nbgrader":
        return Verdict("right", "It passes every test.", 1)
    # nbgrader's rules: a warning loses the points, and a number under the cell is the points earned.
    if complaints.getvalue():
        first_line = complaints.getvalue().strip().partition("\n")[0]
        return Verdict("wrong", f"A test gave a warning, which counts as failing it: {first_line}")
    with contextlib.suppress(Exception):
        earned = float(repr(last_value))
        if 0 <= earned < item.points:
            return Verdict(
                "partly right" if earned else "wrong", "It fails some tests.", earned / item.points
            )
    return Verdict("right", "It passes every test.", 1)
