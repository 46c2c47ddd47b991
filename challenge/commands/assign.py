"""`glitchlab assign`: makes the student edition and the marking key of a lecturer's own lesson."""

import inspect
import re
import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path

from challenge.commands import marking, output
from challenge.course import installing_cell
from challenge.course.lessons import sources
from challenge.course.marker import Marker
from grader.drafts import draft_of
from grader.errors import Refusal, counted, listing
from grader.gradebook.students import plain
from grader.handins.assigning import faults, trial_hand_ins, write_assignment
from grader.handins.assignment import HIDDEN_FILES, Assignment
from grader.handins.marks import Marks

_IMPORT = re.compile(r"^from (challenge\.\w+\.exercises) import (\w+) as exercises$", re.MULTILINE)


def configure(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("source", metavar="SOURCE", help="a .ipynb, a .py in percent format, or a folder of them")
    option("--out", type=Path, required=True, metavar="DIR", help="a new folder, for student/ and private/")
    option("--title", help="its name in Canvas's gradebook (default: the folder's)")
    option("--with-solutions", action="store_true", help="let `.solution()` show them to students")
    option(
        "--simulated", action="store_true", help="run on the stand-ins of the kit's data, here and in marking"
    )
    option(
        "--copy", action="store_true", help="only copy the kit's lesson SOURCE and its checks to DIR, to edit"
    )
    installing_cell.add_option(parser)
    marking.add_limit_options(parser)


def run(args: Namespace) -> int:
    if args.copy and args.install_from:
        raise Refusal("--copy makes no notebook to hand out. Give --install-from when you assign the copy.")
    output.check_new(args.out)
    with draft_of(args.out) as draft:
        draft.mkdir()
        summary = _copy_lesson(args, draft) if args.copy else _assign(args, draft)
    print(*summary, sep="\n")
    return 0


def _copy_lesson(args: Namespace, folder: Path) -> list[str]:
    by_any_name = sources() | {source.stem: source for source in sources().values()}
    if args.source not in by_any_name:
        raise Refusal(f"The kit has no lesson called {args.source}. Choose from {listing(sources(), 60)}.")
    source = by_any_name[args.source]

    def own_checks(line: re.Match[str]) -> str:
        checks = inspect.getsource(import_module(f"{line[1]}.{line[2]}"))
        (folder / f"{line[2]}_checks.py").write_text(checks, encoding="utf-8")
        return f"import {line[2]}_checks as exercises"

    text = _IMPORT.sub(own_checks, source.read_text(encoding="utf-8"))
    (folder / source.name).write_text(text, encoding="utf-8")
    return [
        f"Copied to {args.out}: {listing(sorted(file.name for file in folder.iterdir()))}.",
        f"Edit them, then run: glitchlab assign {args.out} --out DIR",
    ]


def _assign(args: Namespace, folder: Path) -> list[str]:
    data = "simulated" if args.simulated else "real"
    title = args.title or args.out.resolve().name
    assignment = write_assignment(Path(args.source), folder, title, data, args.with_solutions)
    _prove(assignment, args)
    lines = []
    for key in assignment.keys:
        if args.install_from:
            installing_cell.add_installing_cell(folder / "student" / f"{key.lesson}.ipynb", args.install_from)
        lines.append(f"{key.lesson}: {counted(len(key.items), 'exercise')}, {plain(key.points)} points")
        for item in key.items:
            by_hand = ", to be marked by hand" if item.kind == "by hand" else ""
            lines.append(f"  {item.name}: {plain(item.points)}{by_hand}")
    given = _files_under(folder / "student")
    withheld = _files_under(folder / HIDDEN_FILES)
    with_key = f" Only the hidden tests get {listing(withheld, 30)}." if withheld else ""
    return [
        *lines,
        "The solutions pass every check, and the blank edition earns nothing.",
        f"Hand out {args.out / 'student'}, which holds {listing(given, 30)}.",
        f"Keep {args.out / 'private'} to yourself.{with_key}",
        f"Mark with: glitchlab run HAND_INS --assignment {args.out}",
    ]


def _files_under(folder: Path) -> list[str]:
    """The outermost first, so that a large folder of data cannot crowd them out of a message."""
    names = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    return [name.as_posix() for name in sorted(names, key=lambda name: (len(name.parts), name))]


def _prove(assignment: Assignment, args: Namespace) -> None:
    """Mark the solved and the blank edition, as hand-ins will be marked."""
    marker = Marker(None, assignment)
    trials = trial_hand_ins(Path(args.source), assignment.folder.parent)
    with marking.runner_for(args, len(trials), marker.secrets()) as runner:
        results = marking.mark_all(list(trials.values()), lambda each: marker.mark(each, runner), runner)
    marked = dict(zip(trials, results, strict=True))
    found = []
    for key in assignment.keys:
        solved = marked[key.lesson, True]
        blank = marked[key.lesson, False]
        if isinstance(solved, Marks) and isinstance(blank, Marks):
            found += faults(solved, blank, key)
            for remark in [] if found else [*solved.errors, *solved.notes]:
                print(f"{key.lesson}: {remark}", file=sys.stderr)
        else:
            found.append(solved if isinstance(solved, str) else str(blank))
    if found:
        raise Refusal(*found, "Nothing was written.")
