"""`glitchlab export`: writes an event for another platform, as a gradebook, or as a backup."""

import shutil
from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path

from challenge.commands import output
from grader.errors import Refusal
from grader.event.store import DATABASE, Event

_ENDINGS = {"kaggle": "", "codabench": ".zip", "gradebook": ".csv", "backup": ""}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--to", required=True, choices=_ENDINGS)
    parser.add_argument(
        "--out", type=Path, metavar="PATH", help="a new file or folder (default: under DIR/private/exports)"
    )


def run(args: Namespace) -> int:
    event = Event(args.folder, rescore=False)
    # Every export holds answers or marks, so by default it stays in private/.
    path = (
        args.out
        or args.folder / "private/exports" / f"{args.to}-{datetime.now():%Y%m%d-%H%M%S}{_ENDINGS[args.to]}"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    output.check_new(path)
    if args.to == "kaggle":
        from grader.exports.kaggle import export_kaggle

        export_kaggle(event, path)
    elif args.to == "codabench":
        from grader.exports.codabench import export_codabench

        export_codabench(event, path)
    elif args.to == "gradebook":
        from grader.event.board import Board
        from grader.event.gradebook import event_gradebook
        from grader.gradebook.spreadsheet import save

        if event.needs_rescoring:
            raise Refusal(
                "The answers have changed since the entries were scored. Restart `glitchlab serve` first."
            )
        save(event_gradebook(Board(event)), path)
    else:
        skipped = shutil.ignore_patterns(
            "exports", f"{DATABASE.name}*", *[path.name] * _inside(path, args.folder)
        )
        shutil.copytree(args.folder, path, symlinks=True, ignore=skipped)
        event.db.back_up(path / DATABASE)
    print(path)
    return 0


def _inside(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())
