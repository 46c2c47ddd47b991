"""`glitchlab submit`: checks a file here, uploads it, and prints the receipt."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from challenge.commands import output


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    for option, metavar, variable in [
        ("--server", "URL", "GLITCHLAB_SERVER"),
        ("--token", "TOKEN", "GLITCHLAB_TOKEN"),
    ]:
        default = os.environ.get(variable)
        parser.add_argument(
            option, metavar=metavar, default=default, required=not default, help=f"or set {variable}"
        )
    parser.add_argument("--practice", action="store_true", help="after the close, send an unranked entry")
    output.add_output_options(parser)


def run(args: Namespace) -> int:
    from grader.event.client import submit

    output.show(submit(args.file, args.server, args.token, args.practice), args)
    return 0
