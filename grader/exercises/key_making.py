"""Works out a lesson's marking key, by comparing the editions of its source."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from nbformat import NotebookNode

from grader.errors import Refusal, abbreviate
from grader.exercises import regions
from grader.exercises.key import Item, Key
from grader.exercises.notebooks import edition, read_cells, role, with_secrets
from grader.exercises.origins import Origins
from grader.exercises.statements import (
    as_python,
    asserts,
    bound,
    checked_exercise,
    fingerprint,
    imports,
    mentioned,
    statements,
)

_POINTS = re.compile(r"\bpoints *[:=] *(\d+(?:[.,]\d+)?)(,? *by hand)?", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class _Cell:
    """One cell in its three editions. Each list of statements is paired with their fingerprints."""

    node: NotebookNode
    blank_text: str
    solved_text: str
    full_text: str

    def _parsed(self, text: str) -> list[tuple[str, ast.stmt]]:
        if self.node.cell_type != "code":
            return []
        try:
            return [(fingerprint(each), each) for each in statements(text)]
        except SyntaxError as error:
            if text == self.blank_text == self.full_text and not role(self.node).get("grade"):
                return []  # a lesson may show what a mistake looks like
            raise Refusal(f"a cell is not valid Python ({error.msg}): {abbreviate(error.text)}") from error

    @cached_property
    def blank(self) -> dict[str, ast.stmt]:
        return dict(self._parsed(self.blank_text))

    @cached_property
    def solved(self) -> dict[str, ast.stmt]:
        return self.blank if self.solved_text == self.blank_text else dict(self._parsed(self.solved_text))

    @cached_property
    def full(self) -> list[tuple[str, ast.stmt]]:
        return self._parsed(self.full_text)

    @property
    def solution(self) -> list[ast.stmt]:
        return [each for mark, each in self.solved.items() if mark not in self.blank]

    @property
    def solved_up_to(self) -> int:
        """The place in `full` after its last solution."""
        places = (place for place, (mark, _) in enumerate(self.full) if _solves(self, mark))
        return max(places, default=-1) + 1

    @property
    def stubs(self) -> dict[str, ast.stmt]:
        return {mark: each for mark, each in self.blank.items() if mark not in self.solved}

    @property
    def id(self) -> str:
        return str(role(self.node).get("grade_id") or self.node.id)


def make_key(source: Path) -> Key:
    """The key, as yet without the lecturer's own modules of checks."""
    try:
        nodes = read_cells(source)
        texts = zip(nodes, edition(nodes, source, False), edition(nodes, source, True), strict=True)
        cells = [_Cell(node, blank, solved, with_secrets(node, source)) for node, blank, solved in texts]
        return _KeyMaker(cells).key(source.stem)
    except SyntaxError as error:
        raise Refusal(
            f"{source.name}: a solution is not whole statements: {abbreviate(error.text)}"
        ) from error
    except Refusal as refusal:
        raise Refusal(f"{source.name}: {str(refusal).removeprefix(source.name + ' ')}") from refusal


class _KeyMaker:
    def __init__(self, cells: list[_Cell]) -> None:
        self.cells = cells
        self.is_nbgrader = any(role(cell.node).get("grade") or role(cell.node).get("task") for cell in cells)
        self.answers = {name for cell in cells for each in cell.solution for name in bound(each)}
        self.imported = dict(pair for cell in cells for _, each in cell.full for pair in imports(each))
        self.items: dict[str, Item] = {}
        self.given: list[str] = []
        self.made_by: dict[str, str] = {}
        """The statement of the lesson that last bound each name."""
        self.origins = Origins(self.imported)

    def key(self, lesson: str) -> Key:
        for cell in self.cells:
            if re.search(r"^\s*#+\s*(HASHED )?AUTOTEST\b", cell.full_text, re.MULTILINE):
                raise Refusal("nbgrader's AUTOTEST is not supported. Write those tests as asserts.")
            for mark, statement in cell.full[: cell.solved_up_to]:
                self.origins.follow(mark, statement, is_solution=_solves(cell, mark))
            for item in self._nbgrader_items(cell) if self.is_nbgrader else self._items(cell):
                if item.name in self.items:
                    raise Refusal(f"two exercises are called {item.name}. Give each a name of its own.")
                self.items[item.name] = item
            for mark, statement in cell.full[cell.solved_up_to :]:
                self.origins.follow(mark, statement, is_solution=False)
            self._note_given(cell, len(cell.full))
        stubbed = Counter(
            name
            for cell in self.cells
            for name in {name for each in cell.stubs.values() for name in bound(each)}
        )
        hidden = [part for cell in self.cells for part in regions.contents(cell.node.source, regions.HIDDEN)]
        by_hand = any(item.kind == "by hand" for item in self.items.values())
        return Key(
            lesson,
            list(self.items.values()),
            given=list(dict.fromkeys(self.given)),
            blanks=[mark for cell in self.cells for mark in cell.stubs],
            reused=[name for name in sorted(stubbed) if stubbed[name] > 1 or name in self.made_by],
            imports=list(dict.fromkeys(self.imported.values())),
            cells=[cell.id for cell in self.cells] if by_hand else [],
            locked={cell.id: cell.full_text for cell in self.cells if _is_locked(cell)},
            hidden=[line.strip() for part in hidden for line in part.splitlines()],
            constants=sorted(self.origins.constants),
            inputs=self.origins.inputs,
        )

    def _note_given(self, cell: _Cell, up_to: int) -> None:
        calls = {item.code for item in self.items.values() if item.kind == "check"}
        for mark, statement in cell.full[:up_to]:
            if mark in cell.blank and not (
                isinstance(statement, ast.Expr) and ast.unparse(statement) in calls
            ):
                self.given.append(mark)
                self.made_by |= dict.fromkeys(bound(statement), mark)

    def _nbgrader_items(self, cell: _Cell) -> Iterator[Item]:
        stated = role(cell.node)
        if not (stated.get("grade") or stated.get("task")):
            return
        try:
            points = float(stated["points"])
        except (KeyError, TypeError, ValueError) as error:
            raise Refusal(f"the cell {cell.id} is graded, but its points are not a number.") from error
        if stated.get("solution") or stated.get("task") or cell.node.cell_type != "code":
            yield Item(cell.id, "by hand", points, cell.id, cell.blank_text if stated.get("solution") else "")
        else:
            yield Item(cell.id, "nbgrader", points, cell.id, cell.full_text)

    def _items(self, cell: _Cell) -> Iterator[Item]:
        stated = (
            _POINTS.search(cell.full_text) if cell.node.cell_type != "code" else _in_comment(cell.full_text)
        )
        if cell.node.cell_type != "code" or (stated and stated[2]):
            if stated and (stated[2] or cell.blank_text != cell.solved_text):
                yield Item(self._unused("written"), "by hand", _number(stated), cell.id, cell.blank_text)
            return
        lines = as_python(cell.full_text).split("\n") if stated else []
        possible_calls = [self._call_in(statement) for _, statement in cell.full]
        calls = {place: call for place, call in enumerate(possible_calls) if call}
        beside = {
            place: _in_comment("\n".join(lines[call.lineno - 1 : call.end_lineno]))
            for place, call in calls.items()
        }
        for_the_cell = next(filter(None, (_in_comment(line) for line in lines if "check(" not in line)), None)

        solved_up_to = cell.solved_up_to
        rest = [
            each for place, (_, each) in enumerate(cell.full) if place >= solved_up_to and place not in calls
        ]
        answers = [name for each in rest for name in mentioned(each) if name in self.answers]
        is_hidden = cell.full_text.strip() != cell.solved_text.strip()
        is_test = any(map(asserts, rest)) and bool(answers or is_hidden or stated)
        if is_test or (rest and not calls and (is_hidden or stated)):
            visible = [mark for mark, _ in cell.full[solved_up_to:] if mark in cell.blank]
            visible = [mark for mark in visible if not self._call_in(cell.blank[mark])]
            code = "\n".join(map(ast.unparse, rest))
            name = self._unused(answers[0] if answers else "test")
            tested, data = self.origins.split(rest)
            answers = [each for each in dict.fromkeys([*answers, *tested]) if each not in data]
            points = _number(for_the_cell)
            yield Item(name, "asserts", points, cell.id, code, answers, data=data, visible=visible)
            for_the_cell = None
        elif stated and not calls:
            raise Refusal(
                f"a cell has points, but no check. Write `by hand` after them: {abbreviate(stated[0])}"
            )
        for place, call in calls.items():
            item = self._check(cell, place, call)
            if item.name not in self.items or cell.full[place][0] not in cell.blank:
                yield replace(item, points=_number(beside[place] or for_the_cell))

    def _call_in(self, statement: ast.stmt) -> ast.Call | None:
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            module, _ = checked_exercise(statement.value) or ("", "")
            return statement.value if module in self.imported else None
        return None

    def _check(self, cell: _Cell, place: int, call: ast.Call) -> Item:
        module, name = checked_exercise(call) or ("", "")
        earlier = cell.full[:place]
        hidden = [each for mark, each in earlier if mark not in cell.solved and not self._call_in(each)]
        made_by = self.made_by | {
            name: mark for mark, each in earlier if mark in cell.blank for name in bound(each)
        }
        names = [each for argument in call.args for each in mentioned(argument)]
        first = mentioned(call.args[0]) if call.args else []
        answers = [each for each in dict.fromkeys(names) if each in self.answers or each in first]
        return Item(
            name,
            "check",
            1,
            cell.id,
            ast.unparse(call),
            answers,
            self.imported[module],
            setup="\n".join(ast.unparse(each) for each in hidden if not asserts(each)),
            data={each: made_by[each] for each in names if each in made_by and each not in answers},
        )

    def _unused(self, name: str) -> str:
        calls = (self._call_in(each) for cell in self.cells for _, each in cell.full)
        taken = {
            *self.items,
            *(part for call in filter(None, calls) for part in checked_exercise(call) or ()),
        }
        numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
        return next(each for each in [name, *numbered] if each not in taken)


def _solves(cell: _Cell, mark: str) -> bool:
    return mark in cell.solved and mark not in cell.blank


def _is_locked(cell: _Cell) -> bool:
    stated = role(cell.node)
    is_plain = not (stated.get("solution") or stated.get("grade"))
    return cell.node.cell_type == "code" and is_plain and bool(stated.get("locked"))


def _in_comment(code: str) -> re.Match[str] | None:
    comments = (comment.strip() for comment in re.findall(r"#+(.*)", code))
    return next(filter(None, map(_POINTS.match, comments)), None)


def _number(points: re.Match[str] | None) -> float:
    return float(points[1].replace(",", ".")) if points else 1
