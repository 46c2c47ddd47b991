"""Keeps the values that the lesson's own lines made, so that checks and tests get those."""

import ast
import contextlib
import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

from grader.exercises.key import Item, Key
from grader.exercises.statements import alterations, altered, bound, read, statements


@dataclass
class _Made:
    value: Any
    made_from: set[str]
    """The lesson's names that the student had changed, and that went into it."""


class LessonData:
    """`names` are the notebook's variables. `note` is told whenever an item's data is not plainly theirs."""

    def __init__(self, key: Key, names: dict[str, Any], note: Callable[[str], None]) -> None:
        self._names = names
        self._note = note
        self._inputs = key.inputs
        self._guarded = {name for item in key.items for name in item.data} & set(key.constants)
        self._made: dict[tuple[str, str], _Made] = {}
        """By the fingerprint of the statement, and the name."""
        self._latest: dict[str, _Made] = {}

    @contextlib.contextmanager
    def making(self, mark: str, statement: ast.stmt, names: dict[str, Any]) -> Iterator[None]:
        """Around the running of one of the lesson's statements, with the variables `names`."""
        inputs = [name for name in self._inputs.get(mark, []) if name in self._latest]
        changed = {name for name in inputs if names.get(name) is not self._latest[name].value}
        made_from = changed.union(*(self._latest[name].made_from for name in inputs))
        yield
        for name in set(bound(statement)) & names.keys():
            self._made[mark, name] = self._latest[name] = _Made(names[name], made_from)
        # The lesson has gone on to alter the student's copy, so its own is no longer what it means.
        for name in changed & names.keys():
            if name in altered(statement):
                self._latest[name].value = names[name]
                self._latest[name].made_from = made_from

    def set_aside_before(self, statement: ast.stmt) -> None:
        """Copy the data that a student's statement is about to alter in place, as `t *= 1000` does."""
        for name, column in alterations(statement):
            made = self._latest.get(name)
            if name not in self._guarded or not made or not _is_data(made.value):
                continue
            if name not in read(statement) & self._names.keys() or self._names[name] is not made.value:
                continue
            with contextlib.suppress(Exception):  # what cannot be copied must not fail the student's line
                if column is None or column in made.value:  # a new column changes none of the lesson's
                    made.value = copy.deepcopy(made.value)

    def in_place_of_students(self, item: Item) -> dict[str, Any]:
        """The lesson's values for those of the item's names that now stand for something else."""
        values = {}
        checked = f"{item.name} was checked on"
        for name, mark in item.data.items():
            made = self._made.get((mark, name))
            if not made:
                if name in self._names and not isinstance(self._names[name], ModuleType):
                    self._note(f"{checked} the notebook's `{name}`, whose line was edited.")
                continue
            if self._names.get(name) is not made.value:
                values[name] = made.value
                self._note(f"{checked} the lesson's `{name}`, not on a later one.")
            for source in sorted(made.made_from):
                self._note(f"{checked} `{name}` as the lesson made it from the student's changed `{source}`.")
        return values

    def names_for_test(self, item: Item) -> dict[str, Any]:
        """The variables that a test runs with. The student's functions go on reading the notebook's."""
        if item.kind == "asserts" and not item.data:
            self._note_unlisted_data(item)
        values = self.in_place_of_students(item)
        if not values:
            return self._names
        names = _TestNames(self._names, values)
        for name in item.data.keys() & names.keys():
            function = names[name]
            if isinstance(function, FunctionType) and function.__globals__ is self._names:
                values[name] = _reading_from(names, function)
        return names

    def _note_unlisted_data(self, item: Item) -> None:
        """A key that does not list a test's data cannot tell it from what the student was to change."""
        test = ast.Module(statements(item.code), [])
        for name in sorted(read(test) & self._latest.keys() - {*item.answers, *bound(test)}):
            if self._names.get(name) is not self._latest[name].value:
                self._note(
                    f"{item.name} was checked on the student's changed `{name}`. "
                    "To check it on the lesson's, make the assignment again with `glitchlab assign`."
                )


class _TestNames(dict[str, Any]):
    """The notebook's variables, with some of the lesson's in front. What a test sets, the notebook gets."""

    def __init__(self, notebooks: dict[str, Any], lessons: dict[str, Any]) -> None:
        super().__init__(notebooks | lessons)
        self._notebooks = notebooks
        self._lessons = lessons

    def __getitem__(self, name: str) -> Any:
        return self._lessons[name] if name in self._lessons else self._notebooks[name]

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        self._lessons.pop(name, None)
        self._notebooks[name] = value


def _is_data(value: object) -> bool:
    """An array, a table or a container. A model or a figure is there to be worked on."""
    return isinstance(value, list | dict | set) or hasattr(type(value), "__array__")


def _reading_from(names: dict[str, Any], function: FunctionType) -> FunctionType:
    """A copy of one of the lesson's functions, which has `names` as its global variables."""
    twin = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin
