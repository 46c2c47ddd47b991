"""The options and output that the scoring commands share."""

from __future__ import annotations

import json
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from grader.display.page_file import check_replaceable
from grader.errors import Refusal
from grader.gradebook import spreadsheet

if TYPE_CHECKING:
    from grader import Ranking, Report
    from grader.event.receipt import Receipt
    from grader.handins.marks import Marks


def add_challenge_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--challenge",
        default="glitches",
        metavar="NAME_OR_DIR",
        help="a built-in challenge or a challenge folder (default: glitches)",
    )


def _page(text: str) -> Path:
    """Checked as the command line is read, which is before any long work."""
    path = Path(text)
    if path.suffix.lower() not in (".html", ".htm") or not path.parent.is_dir():
        raise ArgumentTypeError(f"{text} must end in .html, and be in a folder that exists")
    try:
        check_replaceable(path)
    except (Refusal, OSError) as reason:
        raise ArgumentTypeError(str(reason)) from reason
    return path


def add_output_options(parser: ArgumentParser, html: str | None = None) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    default = f" (default: {html})" if html else ""
    parser.add_argument(
        "--html", type=_page, default=html, metavar="OUT", help=f"write a report page{default}"
    )


def show(result: Report | Ranking | Marks | Receipt, args: Namespace) -> None:
    print(json.dumps(result.to_dict(), indent=2) if args.json else result)
    if args.html:
        result.to_html(args.html)
        print(f"\nReport written to {args.html}", file=sys.stderr)


def say(*lines: str) -> None:
    """Notes for whoever runs the command, apart from the output that a script may read."""
    for line in lines:
        print(line, file=sys.stderr)


def check_new(path: Path) -> None:
    """Refuse, before any long work, a file that cannot be made or that may hold someone's edits."""
    if os.path.lexists(path):
        raise Refusal(f"{path} already exists. Choose another name.")
    if not path.parent.is_dir():
        raise Refusal(f"{path} is in no folder. Choose another name.")


def table(rows: spreadsheet.Rows, path: Path | None = None) -> None:
    """Save rows for a spreadsheet, or with no path print them as CSV."""
    if path is None:
        print(spreadsheet.as_csv(rows), end="")
    else:
        spreadsheet.save(rows, path)
        print(f"Written to {path}", file=sys.stderr)
