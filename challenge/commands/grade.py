"""`glitchlab grade`: scores prediction files, and never runs code."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from challenge.builtin import open_challenge
from challenge.commands import output
from grader.handins.collect import files_in


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="CSV, TSV or xlsx, or a folder")
    output.add_challenge_option(parser)
    output.add_output_options(parser)


def _submissions(paths: list[Path]) -> dict[str, Path]:
    """The files by name. None in a folder goes unmentioned, whatever its type."""
    found: list[tuple[str, Path]] = []
    for path in paths:
        if not path.is_dir():
            found.append((path.name, path))
            continue
        found += [(file.as_posix(), path / file) for file in files_in(path)]
    return dict(found) if len(dict(found)) == len(found) else {path.as_posix(): path for _, path in found}


def run(args: Namespace) -> int:
    task = open_challenge(args.challenge)
    if len(args.files) == 1 and not args.files[0].is_dir():
        output.show(task.grade(args.files[0]), args)
        return 0
    ranking = task.rank(_submissions(args.files))
    output.show(ranking, args)
    if not ranking.reports:
        print("No file could be graded.", file=sys.stderr)
    return 0 if ranking.reports else 1
