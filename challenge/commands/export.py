"""`glitchlab export`: writes an event for another platform, as marks, or as a backup."""

import shutil
import sqlite3
from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path

from challenge.commands import output
from grader.drafts import draft_of
from grader.errors import Refusal, abbreviate
from grader.event.board import Board
from grader.event.flags import Flags
from grader.event.gradebook import OUT_OF, edited_grades, event_gradebook, final_grades
from grader.event.store import DATABASE, Event
from grader.gradebook.canvas import canvas_import
from grader.gradebook.moodle import Worksheet
from grader.gradebook.spreadsheet import save
from grader.gradebook.students import Grade
from grader.reading.tables import read_table


def _kaggle(event: Event, path: Path, args: Namespace) -> None:
    from grader.exports.kaggle import export_kaggle

    export_kaggle(event, path)


def _codabench(event: Event, path: Path, args: Namespace) -> None:
    from grader.exports.codabench import export_codabench

    export_codabench(event, path)


def _results(event: Event) -> tuple[Board, Flags]:
    if event.needs_rescoring:
        raise Refusal(
            "The answers have changed since the entries were scored. Restart `glitchlab serve` first."
        )
    board = Board(event)
    return board, Flags(board)


def _gradebook(event: Event, path: Path, args: Namespace) -> None:
    save(event_gradebook(*_results(event)), path)


def _grades(event: Event, args: Namespace) -> list[Grade]:
    if args.points:
        return edited_grades(read_table(args.points, ["points", "student"]))
    return final_grades(*_results(event))


def _moodle(event: Event, path: Path, args: Namespace) -> None:
    if not args.worksheet:
        raise Refusal('Give --worksheet, the file from Moodle\'s "Download grading worksheet".')
    worksheet = Worksheet(args.worksheet.read_bytes(), args.worksheet.name)
    content, notes = worksheet.fill(_grades(event, args), OUT_OF)
    path.write_bytes(content)
    output.say(*notes)


def _canvas(event: Event, path: Path, args: Namespace) -> None:
    rows, notes = canvas_import(_grades(event, args), args.assignment or event.spec.title, OUT_OF)
    save(rows, path)
    output.say(*notes)


def _backup(event: Event, path: Path, args: Namespace) -> None:
    private = event.task.folder / "private"
    left_out = [private / "exports", private / "serve.lock", *private.glob(f"{DATABASE.name}*"), path.parent]

    def skipped(folder: str, names: list[str]) -> list[str]:
        return [
            name for name in names if Path(folder, name) in left_out or name == f"{DATABASE.name}-journal"
        ]

    shutil.copytree(event.task.folder, path, symlinks=True, ignore=skipped)
    event.db.back_up(path / DATABASE)


_EXPORTS = {
    "kaggle": (_kaggle, ""),
    "codabench": (_codabench, ".zip"),
    "gradebook": (_gradebook, ".csv"),
    "moodle": (_moodle, ".csv"),
    "canvas": (_canvas, ".csv"),
    "backup": (_backup, ""),
}
"""What writes each, and the ending of its name."""

_ONLY_FOR = {"worksheet": ["moodle"], "assignment": ["canvas"], "points": ["moodle", "canvas"]}


def configure(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("folder", type=Path, metavar="DIR")
    option("--to", required=True, choices=_EXPORTS)
    option(
        "--out", type=Path, metavar="PATH", help="a new file or folder (default: under DIR/private/exports)"
    )
    option(
        "--worksheet",
        type=Path,
        metavar="FILE",
        help="Moodle's grading worksheet, of which a copy is filled in",
    )
    option("--assignment", metavar="TITLE", help="its title in Canvas (default: the challenge's)")
    option(
        "--points",
        type=Path,
        metavar="GRADEBOOK",
        help="take the points from a gradebook that you have edited",
    )


def run(args: Namespace) -> int:
    for name, exports in _ONLY_FOR.items():
        if getattr(args, name) and args.to not in exports:
            raise Refusal(f"--{name} is only for --to {' or '.join(exports)}.")
    event = Event(args.folder, rescore=False)
    write, ending = _EXPORTS[args.to]
    # Every export holds answers or marks, so by default it stays in private/.
    path = args.out or args.folder / "private/exports" / f"{args.to}-{datetime.now():%Y%m%d-%H%M%S}{ending}"
    if any(folder.exists() and folder.samefile(event.task.public) for folder in path.resolve().parents):
        raise Refusal(f"Anyone can download what is in {event.task.public}. Choose a place outside it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    output.check_new(path)
    with draft_of(path) as draft:
        try:
            write(event, draft, args)
        except (sqlite3.Error, shutil.Error) as error:
            raise Refusal(f"Nothing was exported: {abbreviate(error, 300)}. Is the disk full?") from error
    print(path)
    return 0
