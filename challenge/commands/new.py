"""`glitchlab new`: makes a challenge folder from a built-in challenge or from an organiser's table."""

import pkgutil
import shlex
import sys
import time
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from challenge.builtin import BUILTIN
from grader import Challenge, Refusal
from grader.authoring.options import TEST_SIZE, Options, ranking_metrics
from grader.event.rules import Rules, time_until, update_rules
from grader.scoring.kinds import KINDS

_FOR_TABLES = [field.name for field in fields(Options) if field.name != "seed"]
_ALSO_SEALED = ["metric", "signal", "title"]
_SEALABLE = [name for name, builtin in BUILTIN.items() if builtin.sealed_builder]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--challenge", choices=BUILTIN, help="a built-in challenge (default: glitches)")
    source(
        "--from",
        dest="table",
        type=Path,
        metavar="TABLE",
        help="your own CSV, xlsx, Parquet or FILE.root:TREE",
    )
    parser.add_argument(
        "--sealed",
        action="store_true",
        help=f"simulate {' or '.join(_SEALABLE)} anew, so that nobody can look up the answers",
    )
    parser.add_argument("--seed", type=int, metavar="N", help="of the split (default: 7)")

    parser.add_argument(
        "--rows",
        type=int,
        metavar="N",
        help="with --sealed, training and test rows together (default: 8000, or 2700 clips)",
    )

    own = parser.add_argument_group(
        "with --from (--metric, --signal and --title also with --sealed)"
    ).add_argument
    own("--target", metavar="COLUMN", help="what participants predict")
    own("--id", metavar="COLUMN", help="keep these ids (default: make random ones)")
    own("--time", metavar="COLUMN", help="test on the latest rows, not on random ones")
    own("--group", metavar="COLUMN", help="keep the rows of each run, patient or event on one side")
    own("--weight", metavar="COLUMN", help="weigh each row in the scores; never a feature")
    own("--drop", action="append", metavar="COLUMN", help="leave a column out; may be repeated")
    own(
        "--keep",
        action="append",
        metavar="COLUMN",
        help="keep a column that looks like a leak; may be repeated",
    )
    own(
        "--keep-similar",
        action="store_true",
        default=None,
        help="allow test rows that are like training rows",
    )
    own("--test", type=Path, metavar="TABLE", help="your own test rows, with the target")
    own("--test-size", type=float, metavar="SHARE", help=f"default: {TEST_SIZE}")
    own(
        "--attach",
        action="append",
        type=Path,
        metavar="PATH",
        help="a file or folder for public/; may be repeated",
    )
    own("--encoding", metavar="NAME", help="of a CSV, such as windows-1250")
    own("--metric", metavar="NAME_OR_FILE", help=f"{', '.join(ranking_metrics())}, or your own .py file")
    own("--kind", choices=KINDS, help="default: judged from the metric, or else from the target")
    own("--signal", metavar="CLASS", help="the class that is searched for (default: s, signal, 1 or true)")
    own(
        "--block",
        type=int,
        metavar="ROWS",
        help="with --time, the rows in one independent unit (default: from the data)",
    )
    own("--title")
    own("--simulated", action="store_true", default=None, help="mark the table as simulated data")

    event = parser.add_argument_group("for a hosted event").add_argument
    event("--start", metavar="WHEN", help="until then the data is hidden (default: at once)")
    event("--deadline", metavar="WHEN", help='with a time zone: "2027-02-10 17:30 Europe/Lisbon"')
    event(
        "--daily-quota",
        type=int,
        metavar="N",
        help=f"entries per team and day (default: {Rules.daily_quota})",
    )
    event("--total-quota", type=int, metavar="N", help="entries per team in all (default: no limit)")


def run(args: Namespace) -> int:
    def given(*names: str) -> dict:
        return {name: getattr(args, name) for name in names if getattr(args, name) is not None}

    rules = given("start", "deadline", "daily_quota", "total_quota")
    seed = given("seed")
    options = given(*_FOR_TABLES)
    times = Rules(**rules)
    if times.closed():
        raise Refusal(f"The deadline {args.deadline} has already passed. Give a later one.")
    if not 0 <= seed.get("seed", 0) < 2**32:
        raise Refusal(f"--seed must be from 0 to {2**32 - 1}.")
    if args.rows is not None and not args.sealed:
        raise Refusal("--rows applies only to --sealed.")
    name = args.challenge or "glitches"
    if args.sealed and (args.table or name not in _SEALABLE):
        raise Refusal(f"--sealed applies only to --challenge {' and '.join(_SEALABLE)}.")
    misplaced = [option for option in options if not (args.sealed and option in _ALSO_SEALED)]
    if args.table:
        from grader.authoring.own_table import challenge_from_table

        if not args.target:
            raise Refusal("Name the column to predict with --target.")
        challenge_from_table(args.folder, args.table, tell=print, **options, **seed)
    elif misplaced:
        raise Refusal(f"--{misplaced[0].replace('_', '-')} applies only to your own table. Add --from.")
    elif args.sealed:
        if seed:
            raise Refusal("A sealed challenge draws its own secret seed. Leave out --seed.")
        pkgutil.resolve_name(BUILTIN[name].sealed_builder)(args.folder, **options, **given("rows"))
    else:
        pkgutil.resolve_name(BUILTIN[name].builder)(args.folder, **seed)
    update_rules(args.folder, **{"daily_quota": Rules.daily_quota} | rules)
    task = Challenge(args.folder)
    folder = shlex.quote(str(args.folder))
    if not args.table:  # which has been described already, with no need to read it back
        print(task)
    print(f"\nHand out only {Path(args.folder, 'public')}.")
    if task.spec.rules.get("public_answers"):
        print("Anyone can look up or rebuild these answers. For a ranked event, use --sealed or --from.")
    print(f"To host it: glitchlab teams {folder} ROSTER, then glitchlab serve {folder}")
    now = time.time()
    doubt = times.doubt(now)
    if doubt:
        print(doubt, file=sys.stderr)
    elif times.closes:
        print(f"It closes at {times.deadline}, in {time_until(times.closes, now)}.")
    return 0
