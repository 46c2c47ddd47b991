"""`glitchlab grade`: scores prediction files, and never runs code."""

import sys
import tempfile
import zipfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from challenge.builtin import open_challenge
from challenge.commands import output
from grader.handins.collect import files_in, is_litter
from grader.handins.unpacking import Unpacker, is_zip


def configure(parser: ArgumentParser) -> None:
    what = "CSV, TSV, xlsx, Parquet or ROOT, or a folder or zip of them"
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=what)
    output.add_challenge_option(parser)
    output.add_output_options(parser)


def _inside(path: Path, unpacker: Unpacker) -> dict[str, Path]:
    """The files of a folder or of a class's zip, by name. None goes unmentioned, whatever its type.

    A table holds no files, and a zip of one file is a table.
    """
    if path.is_dir():
        return {file.as_posix(): path / file for file in files_in(path)}
    if not (is_zip(path) and zipfile.is_zipfile(path)):
        return {}
    unpacked = unpacker.unpack(path)
    files = {name.as_posix(): unpacked[name] for name in sorted(unpacked) if not is_litter(name)}
    return files if len(files) > 1 else {}


def _submissions(contents: dict[Path, dict[str, Path]]) -> dict[str, Path]:
    """The files by their short names, or by their whole paths if two have one name."""
    short: dict[str, Path] = {}
    whole: dict[str, Path] = {}
    for path, files in contents.items():
        short |= files or {path.name: path}
        whole |= {(path / name).as_posix(): file for name, file in files.items()} or {path.as_posix(): path}
    return short if len(short) == len(whole) else whole


def run(args: Namespace) -> int:
    task = open_challenge(args.challenge)
    with tempfile.TemporaryDirectory() as temporary:
        unpacker = Unpacker(Path(temporary))
        contents = {path: _inside(path, unpacker) for path in args.files}
        if len(args.files) == 1 and not contents[args.files[0]]:
            output.show(task.grade(args.files[0]), args)
            return 0
        ranking = task.rank(_submissions(contents))
    output.show(ranking, args)
    if not ranking.reports:
        print("No file could be graded.", file=sys.stderr)
    return 0 if ranking.reports else 1
