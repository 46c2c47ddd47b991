"""What `glitchlab run` writes for a class: the gradebook, feedback pages, and files for Moodle and Canvas."""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from challenge.commands import output
from grader import Refusal, Report
from grader.display.blocks import Block, Displayable, Grid, Heading, Sentences
from grader.errors import counted, listing
from grader.gradebook.canvas import canvas_import
from grader.gradebook.moodle import Worksheet
from grader.handins.assignment import Assignment
from grader.handins.collect import HandIn
from grader.handins.feedback import write_feedback
from grader.handins.gradebook import Result, Row, gradebook, rows_of
from grader.handins.hand_marks import HandMarks
from grader.scoring.ranking import rank


def add_class_options(parser: ArgumentParser) -> None:
    for name, value, purpose in [
        ("--gradebook", "OUT", "save the gradebook as this new .csv or .xlsx"),
        (
            "--feedback",
            "DIR",
            "write each student's page to this new folder (default: beside an assignment's gradebook)",
        ),
        ("--moodle", "WORKSHEET", "fill in a copy of Moodle's grading worksheet, named like it with -marked"),
        ("--canvas", "OUT", "write this new .csv, for Canvas's gradebook to import"),
        ("--by-hand", "GRADEBOOK", "add the points that you typed into an earlier gradebook"),
    ]:
        parser.add_argument(name, type=Path, metavar=value, help=purpose)


def _name_for_filled(worksheet: Path) -> Path:
    """An earlier pass's copy may hold grades that were typed in since, so a later one is numbered."""
    path = worksheet.with_name(f"{worksheet.stem}-marked.csv")
    number = 1
    while os.path.lexists(path):
        number += 1
        path = worksheet.with_name(f"{worksheet.stem}-marked-{number}.csv")
    return path


class ClassFiles:
    """Making it refuses, before any long work, a file that cannot be read or written."""

    def __init__(self, args: Namespace, assignment: Assignment | None) -> None:
        self.args = args
        self.assignment = assignment
        self.feedback = args.feedback
        if assignment and args.gradebook and not args.feedback:
            self.feedback = args.gradebook.with_name(f"{args.gradebook.stem}-feedback")
        self.worksheet = args.moodle and Worksheet(args.moodle.read_bytes(), args.moodle.name)
        self.filled = args.moodle and _name_for_filled(args.moodle)
        self.hand_marks = args.by_hand and HandMarks(args.by_hand)
        new = [path for path in [args.gradebook, self.feedback, self.filled, args.canvas] if path]
        for path in new:
            output.check_new(path)
        if len({path.resolve() for path in new}) < len(new):
            raise Refusal("Two of the files to be written have one name. Give each its own.")
        self.are_wanted = bool(new or args.by_hand)

    def write(self, results: Sequence[tuple[HandIn, Result]]) -> None:
        args = self.args
        rows = rows_of(results, self.assignment.points if self.assignment else None)
        if self.hand_marks:
            checked = [result for row in rows for result in row.results]
            rows = [self.hand_marks.added_to(row) for row in rows]
            with_typed = [result for row in rows for result in row.results]
            final = dict(zip(map(id, checked), with_typed, strict=True))
            results = [(hand_in, final.get(id(result), result)) for hand_in, result in results]
        named = {hand_in.label: result for hand_in, result in results}
        if args.json:
            objects = {name: {"error": r} if isinstance(r, str) else r.to_dict() for name, r in named.items()}
            print(json.dumps(objects, indent=2))
        if args.gradebook or not args.json:
            output.table(gradebook(rows), args.gradebook)
        if args.html:
            _overview(named, rows).to_html(args.html)
            output.say(f"Report written to {args.html}")
        if self.feedback:
            write_feedback(rows, self.feedback)
            output.say(f"Feedback written to {self.feedback}")
        if self.worksheet or args.canvas:
            self._write_for_platforms(rows)
        waiting = sum(len(row.for_a_human) for row in rows)
        if waiting:
            output.say(
                f"Still to be marked by hand: {counted(waiting, 'answer')}, listed in the column by_hand. "
                "Type their points into the gradebook's empty cells, and run again with --by-hand GRADEBOOK."
            )

    def _write_for_platforms(self, rows: list[Row]) -> None:
        grades = [row.grade() for row in rows]
        lessons = {marks.lesson: marks.out_of for row in rows for marks in row.notebooks}
        out_of = self.assignment.points if self.assignment else sum(lessons.values())
        if not self.assignment:
            # Editions of a lesson differ in their points, and full marks on any of them are full marks.
            shares = [
                sum(
                    lessons[marks.lesson] * marks.points / marks.out_of
                    for marks in row.notebooks
                    if marks.out_of
                )
                for row in rows
            ]
            grades = [
                grade if grade.points is None else replace(grade, points=share)
                for grade, share in zip(grades, shares, strict=True)
            ]
        if self.worksheet:
            content, notes = self.worksheet.fill(grades, out_of)
            with self.filled.open("xb") as file:
                file.write(content)
            output.say(f"Written to {self.filled}", *notes)
        if self.args.canvas:
            title = self.assignment.title if self.assignment else " ".join(sorted(lessons))
            table, notes = canvas_import(grades, title, out_of)
            output.table(table, self.args.canvas)
            output.say(*notes)
        undecided = [
            f"{grade.name} ({grade.id})" if grade.id else grade.name
            for grade in grades
            if grade.points is None
        ]
        if undecided:
            output.say(f"No grade is given yet to {listing(undecided, 20)}. The gradebook says why.")


@dataclass(frozen=True, repr=False)
class _Points(Displayable):
    rows: list[Row]

    def blocks(self) -> list[Block]:
        table = [[row.student.name, f"{row.points} of {row.most}"] for row in self.rows if row.notebooks]
        failures = [f"{row.student.name}: {failure}" for row in self.rows for failure in row.failures]
        return [
            Heading("Marks"),
            Grid(["Student", "Points"], table),
            Sentences("Could not be marked", failures),
        ]


def _overview(named: dict[str, Result], rows: list[Row]) -> Displayable:
    """The models' ranking, or with no models everyone's points."""
    reports = [replace(result, name=name) for name, result in named.items() if isinstance(result, Report)]
    failed = {name: result for name, result in named.items() if isinstance(result, str)}
    return rank(reports[0].key.spec, reports, failed) if reports else _Points(rows)
