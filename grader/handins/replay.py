"""Runs a handed-in notebook from the top, and has each answer judged where the student saw it judged.

This is the part that runs confined. A check line in the hand-in says only when to check, and what the
student calls their answer. The check, and the data that it is given, are the lesson's.
"""

import ast
import base64
import io
import linecache
import os
import pkgutil
import sys
from pathlib import Path
from typing import Any

from grader.display import data_in_use
from grader.errors import abbreviate
from grader.exercises.key import Item, Key
from grader.exercises.statements import bound, changed, checked_exercise, fingerprint
from grader.handins.judge import Judge, Verdict, answer_places, call_of, run_test
from grader.handins.kernel import Kernel
from grader.handins.lesson_data import LessonData
from grader.handins.pictures import MOST_IN_ANSWER
from grader.handins.process import Report

_CHECK = "_glitchlab_check"
_MOST_DOTS = 1600
"""Along a figure's longer side."""


class _Stopped(Exception):
    """Takes the place of a step that hung or crashed in an earlier attempt."""


def replay(
    report: Report,
    key: dict[str, Any],
    cells: list[dict[str, Any]],
    stopped: list[str],
    prepare: str,
    folder: str,
) -> None:
    """Run the cells in `folder`, without the `stopped` steps. `prepare` names a function to call first.

    That function returns the kinds of error that mean that this machine cannot mark the notebook.
    """
    os.chdir(folder)
    try:
        fatal = pkgutil.resolve_name(prepare)() if prepare else ()
        marking = Replay(report, Key.from_dict(key), stopped, fatal)
    except Exception as error:
        report(error=f"Loading the checks raised {type(error).__name__}: {error}")
        raise
    marking.run(cells)
    if data_in_use.is_all_simulated():
        report(data="simulated")


class Replay:
    def __init__(self, report: Report, key: Key, stopped: list[str], fatal: tuple[type, ...]) -> None:
        self.report = report
        self.key = key
        self.stopped = stopped
        self.fatal = fatal
        self.checks = {item.name: item for item in key.items if item.kind == "check"}
        self.items = [item for item in key.items if item.kind != "by hand"]
        self.given = set(key.given)
        self.blanks = set(key.blanks)
        sys.path.append(str(Path.cwd()))  # last, so that no student's file stands in for what a check imports
        self.judge = Judge(key)
        self.kernel = Kernel(lambda text: report(note=text))
        sys.path.insert(0, str(Path.cwd()))
        self.kernel.names[_CHECK] = self._check_as_called

        self.verdicts: dict[str, Verdict] = {}
        self.settled: set[str] = set()
        """The items that the student saw marked right."""
        self.data = LessonData(key, self.kernel.names, lambda text: report(note=text))
        self.answered: set[str] = set()
        self.still_blank: set[str] = set()
        self.current: set[str] = set()
        """The items whose cell came last. An answer in a new cell is taken to be for them."""
        self.where = ""
        self.cell = 0
        self.figures: list[bytes] = []
        """What this cell has drawn, if it is part of an answer that a human marks."""
        self.judged_here: set[str] = set()
        self.changed_here: set[str] = set()

    def run(self, cells: list[dict[str, Any]]) -> None:
        for number, cell in enumerate(cells, 1):
            self.where = f"Code cell {number}"
            self.cell = cell["number"]
            self.figures = []
            self.kernel.on_figure = self._draw if cell["is_drawn"] else None
            self._run_cell(cell["source"], [item for item in self.items if item.name in cell["items"]])
        self.where = "The last checks"
        for item in self.items:
            verdict = self.verdicts.get(item.name)
            is_open = verdict is None or (verdict.status == "not tried" and item.kind != "nbgrader")
            if is_open and set(item.answers).isdisjoint(self.key.reused):
                self._judge(item, seen=False)

    def _run_cell(self, source: str, here: list[Item]) -> None:
        self.judged_here = set()
        self.changed_here = set()
        self.current = {item.name for item in here} or self.current
        try:
            self._step(self.where)
            statements, filename = self.kernel.parse(source)
            value = None
            for position, statement in enumerate(statements):
                value = self._run_statement(statement, filename, position, here)
            self.kernel.show(value)
        except BaseException as error:
            self.report(cell=self.cell, has_failed=True)
            self._report_error(error)
        self._finish_drawing()
        for item in self.items:
            if item.name in self.judged_here:
                continue
            if item in here:
                self._judge(item, seen=True)
            elif self._has_new_answer(item):
                self._judge(item, seen=False)
        self.kernel.end_cell()

    def _run_statement(self, statement: ast.stmt, filename: str, position: int, here: list[Item]) -> Any:
        """Returns its value, if it is an expression."""
        mark = fingerprint(statement)
        names = set(bound(statement))
        for test in here:
            if mark in test.visible:  # the lecturer's whole test runs in the place of the student's copy
                if test.name not in self.judged_here:
                    self._judge(test, seen=True)
                return None
        if mark in self.blanks and names and names <= self.answered - set(self.key.reused):
            return None  # a blank never replaces an answer
        first_line = linecache.getline(filename, statement.lineno)[statement.col_offset :].strip()
        if mark not in self.given:
            statement = ast.fix_missing_locations(_RedirectChecks(self.checks, self.report).visit(statement))
        self._step(f"{self.where}, at `{abbreviate(first_line)}`,\n{position}")
        try:
            if mark in self.given:
                with self.data.making(mark, statement, self.kernel.names):
                    return self.kernel.run(statement, filename, self.kernel.names)
            self.data.set_aside_before(statement)
            value = self.kernel.run(statement, filename, self.kernel.names)
        except (PermissionError, RuntimeError) as error:
            if mark in self.given and _is_forbidden(error):
                raise _Stopped(
                    f"{self.where} is the lesson's own, and needs what marking forbids."
                ) from error
            raise
        if mark in self.blanks:
            self.still_blank |= names
        else:
            self.answered |= names
            self.still_blank -= names
            self.changed_here |= changed(statement)
            # An answer that changes after its check, in the same cell, has not been judged yet.
            self.judged_here -= {item.name for item in self.checks.values() if names & set(item.answers)}
        return value

    def _draw(self, figure: Any) -> None:
        """Report a figure as a PNG. One too many is enough for the page to say that there were more."""
        if len(self.figures) > MOST_IN_ANSWER or not figure.get_children()[1:]:  # the first is the background
            return
        png = io.BytesIO()
        try:
            self._step(f"Drawing figure {len(self.figures) + 1} of {self.where.lower()}")
            dots_per_inch = min(100, _MOST_DOTS / max(figure.get_size_inches()))
            figure.savefig(png, format="png", dpi=dots_per_inch, bbox_inches="tight")
        except Exception as error:
            self.report(cell=self.cell, has_failed=True)
            self._report_error(error)
            return
        if png.getvalue() not in self.figures:
            self.figures.append(png.getvalue())
            text = base64.b64encode(png.getvalue()).decode()
            self.report(cell=self.cell, number=len(self.figures), figure=text)

    def _finish_drawing(self) -> None:
        """Before any check runs, since a hidden one may draw what students must not see."""
        self.kernel.show_open_figures()
        self.kernel.on_figure = None

    def _step(self, step: str) -> None:
        """Say what runs next. The first line of `step` names it for the student."""
        if step in self.stopped:
            raise _Stopped
        self.report(step=step)

    def _report_error(self, error: BaseException) -> None:
        if isinstance(error, self.fatal):
            self.report(fatal=str(error))
            raise SystemExit
        if isinstance(error, _Stopped):
            if error.args:
                self.report(note=error.args[0])
        elif not isinstance(error, NotImplementedError):  # which is how nbgrader's cells are blank
            self.report(error=f"{self.where} raised {type(error).__name__}: {abbreviate(error, 200)}")

    def _has_new_answer(self, item: Item) -> bool:
        names = self.changed_here.intersection(item.answers)
        if item.name not in self.current:
            names -= set(self.key.reused)
        if item.kind == "check":
            return bool(names) and item.name not in self.settled
        verdict = self.verdicts.get(item.name)
        return bool(names) and verdict is not None and verdict.status == "not tried"

    def _check_as_called(self, name: str, *answers: Any) -> None:
        self.current = {name}
        self._judge(self.checks[name], seen=True, answers=list(answers))

    def _judge(self, item: Item, seen: bool, answers: list[Any] | None = None) -> None:
        """Record a verdict, unless it is that of a blank."""
        self.judged_here.add(item.name)
        self._finish_drawing()
        try:
            self._step(f"The check of {item.name} (in {self.where.lower()})")
            if item.kind == "check":
                verdict = self.judge.check(item, self._arguments(item, answers))
            else:
                verdict = run_test(item, lambda: self._run_test(item))
        except _Stopped:
            verdict = Verdict("wrong", "Trying your answer did not finish, and was stopped.")
        except Exception as error:
            verdict = Verdict("not tried", f"It could not be checked ({type(error).__name__}: {error}).")
        except BaseException as error:
            verdict = Verdict("wrong", f"Trying your answer raised {type(error).__name__}.")
        self.report(step=self.where)
        blanks = sorted(self.still_blank.intersection(item.answers))
        if item.kind == "asserts" and not verdict.share and blanks:
            verdict = Verdict("not tried", f"Still blank: {', '.join(blanks)}.")

        is_blank = verdict.status == "not tried" and item.name in self.verdicts
        if not is_blank and (seen or item.name not in self.settled):
            self.verdicts[item.name] = verdict
            self.settled.discard(item.name)
            if verdict.status == "right" and seen:
                self.settled.add(item.name)
            self.report(item=item.name, status=verdict.status, message=verdict.message, share=verdict.share)

    def _run_test(self, item: Item) -> Any:
        """Returns what Jupyter would show under the cell. No traceback can find the text of a hidden test."""
        code = self.kernel.as_python(item.code)
        names = self.data.names_for_test(item)
        value = None
        for statement in ast.parse(code).body:
            with self.data.making(fingerprint(statement), statement, names):
                value = self.kernel.run(statement, "<test>", names)
        return None if code.rstrip().endswith(";") else value

    def _arguments(self, item: Item, answers: list[Any] | None) -> list[Any]:
        """The lesson's arguments, but for the answers that the student's own call gives."""
        names = self.kernel.names | self.data.in_place_of_students(item)
        exec(compile(item.setup, "<test>", "exec"), names)
        places = answer_places(item)
        as_called = dict(zip([place for place in places if places[place]], answers or [], strict=False))
        return [
            as_called[place] if place in as_called else eval(ast.unparse(argument), names)
            for place, argument in enumerate(call_of(item).args)
        ]


def _is_forbidden(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, PermissionError) or _is_forbidden(error.__cause__))


class _RedirectChecks(ast.NodeTransformer):
    """Turns `exercises.gini.check(answer, data)` into a call of the marker's, with the answer alone.

    That returns nothing, or a loop could try answers on a hidden check. Code that uses the result gets the
    one from the student's own call.
    """

    def __init__(self, checks: dict[str, Item], report: Report) -> None:
        self.checks = checks
        self.report = report

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        markers = self._markers_call(node.value)
        return ast.copy_location(ast.Expr(markers), node) if markers else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        markers = self._markers_call(node)
        return ast.BoolOp(ast.Or(), [markers, node]) if markers else self.generic_visit(node)

    def _markers_call(self, node: ast.expr) -> ast.Call | None:
        _, name = checked_exercise(node) or ("", "")
        if not isinstance(node, ast.Call) or name not in self.checks:
            return None
        places = answer_places(self.checks[name])
        answers = []
        for place, (given, meant) in enumerate(zip(node.args, call_of(self.checks[name]).args, strict=False)):
            if places[place]:
                answers.append(given)
            elif ast.unparse(given) != ast.unparse(meant):
                self.report(note=f"{name} was checked on the lesson's data, not on `{ast.unparse(given)}`.")
        call = ast.Call(ast.Name(_CHECK, ast.Load()), [ast.Constant(name), *answers], [])
        return ast.copy_location(call, node)
