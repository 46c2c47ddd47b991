"""The `glitchlab` command. Each verb is a module of `challenge.commands`, imported only when it is used."""

import io
import os
import sys
from importlib import import_module

from challenge.commands.parser import Parser
from challenge.commands.terminal import escaping_controls
from grader.errors import Refusal

COMMANDS = {
    "demo": "train the standard models, grade them and write a report",
    "lab": "copy the lessons to a folder and open JupyterLab",
    "doctor": "check the installation",
    "data": "list, fetch, verify or copy the real data",
    "grade": "score prediction files",
    "run": "run a model, a lesson notebook, or a folder or zip of them, then score",
    "assign": "make an assignment of your own lesson: the student edition and its marking key",
    "new": "make a challenge folder",
    "teams": "register teams, and print their tokens",
    "serve": "host the leaderboard",
    "submit": "send predictions to a leaderboard",
    "export": "write a Kaggle competition, a Codabench bundle, a gradebook or a backup",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # a Windows pipe would lose most names
    with escaping_controls():
        return _run(argv)


def _run(argv: list[str]) -> int:
    parser = Parser(prog="glitchlab", description="Machine learning on physics instruments.")
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for verb, summary in COMMANDS.items():
        options = verbs.add_parser(verb, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if argv[:1] == [verb]:
            command = import_module(f"challenge.commands.{verb}")
            command.configure(options)
            options.set_defaults(run=command.run)
    args = parser.parse_args(argv or ["--help"])
    try:
        return int(args.run(args))
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(f"{error.filename}: {error.strerror}." if error.filename else error, file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
