"""`glitchlab teams`: registers teams and prints their tokens. It works while the event is being served."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from challenge.commands import output
from grader.errors import counted
from grader.event.store import Event
from grader.event.teams import ROSTER_COLUMNS, read_roster
from grader.reading.tables import read_table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    what = parser.add_mutually_exclusive_group(required=True).add_argument
    what(
        "roster",
        nargs="?",
        type=Path,
        metavar="ROSTER",
        help="CSV or xlsx with a `team` column, and `members`",
    )
    what("--add", metavar="TEAM", help="register one team")
    what("--replace", metavar="TEAM", help="give a team a new token")
    what("--organiser", action="store_true", help="make a new token for the organiser's pages")
    parser.add_argument(
        "--reset-members", action="store_true", help="replace members, rather than add to them"
    )
    parser.epilog = "Tokens are stored hashed, so each is printed only once."


def run(args: Namespace) -> int:
    teams = Event(args.folder, rescore=False).teams
    if args.organiser:
        print(teams.replace_organiser_token())
        return 0
    if args.replace is not None:
        tokens = {args.replace: teams.replace_token(args.replace)}
    else:
        roster = read_roster(read_table(args.roster, ROSTER_COLUMNS)) if args.roster else {args.add: []}
        tokens = teams.register(roster, args.reset_members)
        if args.roster and not any(roster.values()):
            print(
                "No members are listed. For a gradebook by student, add a column `members`.", file=sys.stderr
            )
        if known := len(roster) - len(tokens):
            print(
                f"{counted(known, 'team')} already registered: tokens unchanged, and not shown.",
                file=sys.stderr,
            )
    output.table([["team", "token"], *tokens.items()])
    return 0
