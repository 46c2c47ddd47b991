"""The results of a class's hand-ins, as one row per student."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from grader.display.blocks import Block, Displayable, Grid, Heading, Sentences, Stamp
from grader.errors import Refusal
from grader.exercises.key import Key
from grader.gradebook.students import Grade, plain
from grader.handins.collect import HandIn
from grader.handins.marks import Mark, Marks
from grader.handins.platforms import Student
from grader.reading.tables import read_table
from grader.scoring.report import Report
from grader.scoring.score import significant

Result = Report | Marks | str
"""A model's report, a notebook's marks, or the reason why a hand-in gave neither."""

_RECORD = "from_checks"


@dataclass(frozen=True, repr=False)
class Row(Displayable):
    """One student's results. As a page, it is their feedback."""

    student: Student
    results: list[Result]
    out_of: float | None = None
    """The whole assignment's points. With no assignment, those of the lessons that were handed in count."""
    is_contested: bool = False
    """Whether the student has another row, for another hand-in of the same kind."""
    before_typing: Mapping[str, float | None] = field(default_factory=dict)
    """What the checks gave, in each column where a human's points stand."""

    @property
    def notebooks(self) -> list[Marks]:
        return [result for result in self.results if isinstance(result, Marks)]

    @property
    def reports(self) -> list[Report]:
        return [result for result in self.results if isinstance(result, Report)]

    @property
    def failures(self) -> list[str]:
        return [result for result in self.results if isinstance(result, str)]

    @property
    def points(self) -> float:
        return plain(sum(marks.points for marks in self.notebooks))

    @property
    def most(self) -> float:
        return plain(self.out_of or sum(marks.out_of for marks in self.notebooks))

    @property
    def for_a_human(self) -> list[str]:
        return [_column(marks, mark) for marks in self.notebooks for mark in marks.for_a_human]

    def grade(self) -> Grade:
        """With no points as long as a human has something to decide."""
        is_final = self.notebooks and not (self.for_a_human or self.is_contested)
        return Grade(
            self.student.name, self.points if is_final else None, platform_id=self.student.platform_id
        )

    def cells(self) -> dict[str, Any]:
        cells: dict[str, Any] = {"student": self.student.name, "id": self.student.platform_id}
        problems = list(self.failures)
        for report in self.reports:
            cells["data"] = report.key.spec.data
            cells |= {metric: significant(score.value) for metric, score in report.metrics.items()}
        for marks in self.notebooks:
            cells["data"] = marks.data or cells.get("data", "")
            cells |= {"points": self.points, "out_of": self.most, "by_hand": " ".join(self.for_a_human)}
            cells["right"] = cells.get("right", 0) + marks.right
            for mark in marks.marks:
                cells[_column(marks, mark)] = "" if mark.points is None else plain(mark.points)
                if mark.status in ("wrong", "partly right", "not tried"):
                    why = mark.status if mark.status == "not tried" else mark.message
                    problems.append(f"{_column(marks, mark)}: {why}")
            problems += [f"{marks.name}: {text}" for text in [*marks.errors, *marks.notes]]
        return cells | {"problems": " ".join(" | ".join(problems).split()), _RECORD: self._record()}

    def _record(self) -> str:
        """What the checks gave. It tells a cell that a human has changed from one that is merely old."""
        given = {_column(marks, mark): mark.points for marks in self.notebooks for mark in marks.marks}
        pairs = {**given, **self.before_typing}.items()
        return " | ".join(f"{column}={plain(points)}" for column, points in pairs if points is not None)

    def blocks(self) -> list[Block]:
        total = f": {self.points} of {self.most} points" if self.notebooks else ""
        blocks: list[Block] = [Heading(self.student.name + total + (" so far" if self.for_a_human else ""))]
        for marks in self.notebooks:
            blocks += (
                marks.blocks() if len(self.results) > 1 else [Sentences("", [marks.name]), *marks.details()]
            )
        for report in self.reports:
            titles = report.key.spec.titles
            scores = [[titles[name], f"{significant(score.value)}"] for name, score in report.metrics.items()]
            blocks += [Stamp(report.key.spec.data), Grid([report.name, "Score"], scores)]
        return [*blocks, Sentences("Could not be marked", self.failures)]


def _column(marks: Marks, mark: Mark) -> str:
    return f"{marks.lesson}.{mark.exercise}"


def _kind(result: Result) -> str | None:
    return result.lesson if isinstance(result, Marks) else "" if isinstance(result, Report) else None


def _is_untouched(result: Result) -> bool:
    return isinstance(result, Marks) and all(mark.status == "not tried" for mark in result.marks)


def rows_of(results: Sequence[tuple[HandIn, Result]], out_of: float | None = None) -> list[Row]:
    """Two hand-ins for the same cells get a row each, named by their path, unless one is blank."""
    by_student: dict[Student, list[tuple[HandIn, Result]]] = defaultdict(list)
    for hand_in, result in sorted(results, key=lambda pair: _is_untouched(pair[1])):
        earlier = [_kind(other) for _, other in by_student[hand_in.student]]
        if not (_is_untouched(result) and _kind(result) in earlier):
            by_student[hand_in.student].append((hand_in, result))
    rows = []
    for student in dict.fromkeys(hand_in.student for hand_in, _ in results):
        kinds = Counter(_kind(result) for _, result in by_student[student])
        own, rivals = [], []
        for hand_in, result in by_student[student]:
            if _kind(result) is not None and kinds[_kind(result)] > 1:
                rivals.append(Row(replace(student, name=hand_in.label), [result], out_of, is_contested=True))
            else:
                own.append(result)
        rows += [Row(student, own, out_of, bool(rivals)), *rivals] if own else rivals
    return rows


def gradebook(rows: Sequence[Row]) -> list[list[Any]]:
    """A header and rows."""
    cells = [row.cells() for row in rows]
    notebooks = sorted((marks for row in rows for marks in row.notebooks), key=lambda marks: marks.lesson)
    exercises = dict.fromkeys(_column(marks, mark) for marks in notebooks for mark in marks.marks)
    scores = dict.fromkeys(metric for row in rows for report in row.reports for metric in report.metrics)

    def if_used(name: str) -> list[str]:
        return [name] if any(each.get(name) for each in cells) else []

    totals = ["points", "out_of", "right"] if notebooks or any(row.out_of for row in rows) else []
    header = [
        "student",
        *if_used("id"),
        "data",
        *scores,
        *totals,
        *if_used("by_hand"),
        *exercises,
        "problems",
        *([_RECORD] if any(row.out_of for row in rows) else []),
    ]
    return [header, *([each.get(name, "") for name in header] for each in cells)]


def write_feedback(rows: Sequence[Row], folder: Path) -> None:
    """One page for each student, in a new folder."""
    folder.mkdir()
    taken: Counter[str] = Counter()
    for row in rows:
        name = f"{row.student.name}_{row.student.platform_id}".removesuffix("_")
        stem = "".join(each if each.isalnum() or each in " -" else "_" for each in name)[:60]
        taken[stem.casefold()] += 1
        number = f" ({taken[stem.casefold()]})" if taken[stem.casefold()] > 1 else ""
        row.to_html(folder / f"{stem}{number}.html")


def _points(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", text) else None


def _as_written(name: str) -> str:
    """A name without the apostrophe that keeps it from being a formula, and in one form of Unicode."""
    return unicodedata.normalize("NFKC", name).lstrip("'").strip()


class HandMarks:
    """The points that a human has typed into an earlier gradebook.

    A cell counts as typed unless it holds what the gradebook records that the checks gave.
    So a human's points stand, and the others follow a corrected check or a newer hand-in.
    """

    def __init__(self, path: Path) -> None:
        table = read_table(path, ["student", "by_hand", "points"])
        table.require("student")
        self._table = table
        self._rows = [dict(zip(table.header, row, strict=True)) for row in zip(*table.texts(), strict=True)]

    def _cell(self, row: Mapping[str, str], column: str) -> str:
        title = self._table.title_of(column)
        return row.get(title, "") if title else ""

    def _cells_of(self, student: Student) -> dict[str, str]:
        """By the platform's number, since a name may have been retyped. Rows that share one go by name."""
        rows = [row for row in self._rows if self._cell(row, "id").removesuffix(".0") == student.platform_id]
        if len(rows) == 1 and student.platform_id:
            return rows[0]
        name = _as_written(student.name)
        return next((row for row in rows if _as_written(self._cell(row, "student")) == name), {})

    def _typed(self, student: Student, marks: Marks) -> dict[str, float]:
        """The typed points of that lesson, by exercise."""
        cells = self._cells_of(student)
        has_record = self._table.title_of(_RECORD) is not None
        pairs = [pair.rpartition("=") for pair in self._cell(cells, _RECORD).split("|")]
        recorded = {_as_written(column): _points(given.strip()) for column, _, given in pairs}
        typed = {}
        for mark in marks.marks:
            column = _column(marks, mark)
            if not (text := self._cell(cells, column)):
                continue
            # Where there is no record, today's mark is the best guess at it.
            from_checks = recorded.get(_as_written(column)) if has_record else mark.points
            points = _points(text)
            if points is not None and from_checks is not None and round(points - from_checks, 4) == 0:
                continue
            if points is None or points > mark.out_of:
                raise Refusal(
                    f"{self._table.name}: {student.name} has {text} for {column}. "
                    f"Give a number from 0 to {mark.out_of:g}."
                )
            typed[mark.exercise] = points
        return typed

    def in_place_of_notebooks(
        self, results: Sequence[tuple[HandIn, Result]], keys: Sequence[Key]
    ) -> list[tuple[HandIn, Result]]:
        """Empty marks for each lesson that has typed points and no marked notebook, as after a PDF."""
        marked = {(each.student, result.lesson) for each, result in results if isinstance(result, Marks)}
        added: list[tuple[HandIn, Result]] = []
        for student, hand_in in {each.student: each for each, _ in results}.items():
            for key in keys:
                waiting = [
                    Mark(item.name, "needs a human", "No notebook was marked.", None, item.points)
                    for item in key.items
                ]
                marks = Marks(f"{key.lesson}, marked by hand", key.lesson, "", waiting)
                if (student, key.lesson) not in marked and self._typed(student, marks):
                    added.append((replace(hand_in, label=f"{hand_in.label}: {marks.name}"), marks))
        return added

    def added_to(self, row: Row) -> Row:
        results: list[Result] = []
        before_typing = {}
        for result in row.results:
            if not isinstance(result, Marks):
                results.append(result)
                continue
            typed = self._typed(row.student, result)
            marks = []
            for mark in result.marks:
                if mark.exercise in typed:
                    before_typing[_column(result, mark)] = mark.points
                    marks.append(replace(mark, status="marked by hand", points=typed[mark.exercise]))
                else:
                    marks.append(mark)
            results.append(replace(result, marks=marks))
        return replace(row, results=results, before_typing=before_typing)
