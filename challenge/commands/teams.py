"""`glitchlab teams`: registers and changes teams, and prints their tokens. It works while the event runs."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from challenge.commands import output
from grader.errors import Refusal, counted
from grader.event.roster import ROSTER_COLUMNS, read_roster
from grader.event.store import Event
from grader.event.teams import Team, Teams
from grader.reading.tables import read_table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    what = parser.add_mutually_exclusive_group(required=True).add_argument
    what(
        "roster",
        nargs="?",
        type=Path,
        metavar="ROSTER",
        help="CSV or xlsx with a `team` column, and the members",
    )
    what("--add", metavar="TEAM", help="register one team, or bring a removed one back")
    what("--tokens", action="store_true", help="print every team's token")
    what("--replace", metavar="TEAM", help="give a team a new token")
    what("--rename", nargs=2, metavar=("TEAM", "NAME"), help="it keeps its token and entries")
    what("--merge", nargs=2, metavar=("TEAM", "INTO"), help="INTO gains its members, entries and token")
    what("--remove", metavar="TEAM", help="take a team off the board; nothing is deleted")
    what("--organiser", action="store_true", help="make a new token for the organiser's pages")
    parser.add_argument(
        "--reset-members", action="store_true", help="replace members, rather than add to them"
    )
    parser.add_argument("--dry-run", action="store_true", help="only show how the roster is understood")


def _load(teams: Teams, args: Namespace) -> list[Team]:
    """Show what the roster means, and then apply it. At a terminal, ask in between."""
    understood = read_roster(read_table(args.roster, ROSTER_COLUMNS))
    planned, warnings = teams.plan(understood.roster, args.reset_members)
    students = counted(sum(map(len, planned.values())), "student")
    listed = [
        f"  {name}: {'; '.join(map(str, members)) or 'no members'}" for name, members in planned.items()
    ]
    output.say(f"{counted(len(planned), 'team')}, with {students}:", *listed, *understood.notes, *warnings)
    if args.dry_run:
        return []
    if sys.stdin and sys.stdin.isatty() and sys.__stderr__ and sys.__stderr__.isatty():
        output.say("Apply this? [Y/n]")
        if sys.stdin.readline().strip().lower() not in ("", "y", "yes"):
            raise Refusal("Nothing was changed.")
    return list(map(teams.named, teams.register(understood.roster, args.reset_members)))


def _change(teams: Teams, args: Namespace) -> list[Team]:
    """Do what was asked. Returns the teams whose tokens are to be printed."""
    if args.roster:
        return _load(teams, args)
    if args.tokens:
        return [team for team in teams.registered() if not team.removed]
    if args.add is not None:
        return list(map(teams.named, teams.register({args.add: []}, args.reset_members)))
    if args.replace is not None:
        team = teams.named(args.replace)
        teams.replace_token(team)
        return [team]
    if args.rename:
        teams.rename(teams.named(args.rename[0]), args.rename[1])
        output.say("Renamed. The team keeps its token and its entries.")
    elif args.merge:
        teams.merge(*map(teams.named, args.merge))
        output.say(f"Merged. Both tokens now work for {args.merge[1]}.")
    else:
        teams.remove(teams.named(args.remove))
        output.say("Removed. --add brings the team back, with its token and its entries.")
    return []


def run(args: Namespace) -> int:
    if args.dry_run and not args.roster:
        raise Refusal("--dry-run is for a roster.")
    teams = Event(args.folder, rescore=False).teams
    if args.organiser:
        print(teams.replace_organiser_token())
        return 0
    tokens = [[team.name, teams.token(team)] for team in _change(teams, args)]
    if tokens:
        output.table([["team", "token"], *tokens])
        if not all(token for _, token in tokens):
            output.say("Tokens from release 0.1 still work, but cannot be shown. --replace makes a new one.")
    return 0
