"""`glitchlab lab`: copies the lessons to a folder of the student's own, and opens JupyterLab there."""

import errno
import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from challenge import paths
from challenge.course import installing_cell
from challenge.course.copying import copy_lessons
from grader.errors import counted

JUPYTER_SETTINGS = Path(__file__).with_name("jupyter")
"""Turns `fetchNews` off, so that JupyterLab neither asks the student about news nor looks for updates."""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default="glitchlab-lessons",
        metavar="DIR",
        help="default: %(default)s",
    )
    parser.add_argument(
        "--copy-only", action="store_true", help="copy the lessons, and do not start JupyterLab"
    )
    parser.add_argument("--no-browser", action="store_true", help="print the address, and open no browser")
    parser.add_argument(
        "--host", default="localhost", help="the address to listen on (default: this machine only)"
    )
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8888")
    installing_cell.add_option(parser)


def run(args: Namespace) -> int:
    try:
        copied, kept = copy_lessons(args.folder, args.install_from)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        # The server starts all the same: on a hub, it is the student's only way to make room.
        print(
            f"The disk is full, so some lessons are not in {args.folder}. Make room, and start again.",
            file=sys.stderr,
        )
    else:
        print(f"Copied {counted(copied, 'file')} to {args.folder}.", flush=True)
        if kept:
            print(f"Kept the {kept} already there. For a fresh copy of one, rename yours and run this again.")
    if not args.copy_only:
        _open_jupyterlab(args)
    return 0


def _open_jupyterlab(args: Namespace) -> None:
    from jupyterlab.labapp import main

    first = min(paths.NOTEBOOKS.glob("*.ipynb")).name
    options = [f"--ServerApp.root_dir={args.folder.resolve()}", f"--LabApp.default_url=/lab/tree/{first}"]
    if args.no_browser:
        options.append("--no-browser")
    if args.port is not None:
        options.append(f"--port={args.port}")
    options += ["--allow-root", f"--ip={args.host}"]
    # Kernels start in the lessons' folder, where a relative path would point elsewhere.
    for variable, folder in [("GLITCHLAB_DATA", paths.mirror()), ("GLITCHLAB_CACHE", paths.cache())]:
        if folder is not None:
            os.environ[variable] = str(folder.resolve())
    # So that notebooks and terminals find `glitchlab`, though the environment was never activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    settings = [os.environ.get("JUPYTER_CONFIG_PATH"), str(JUPYTER_SETTINGS)]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, settings))
    if os.name == "posix" and not sys.stdout.isatty():
        # Jupyter would then give each terminal a login shell, which sets PATH anew.
        shell = shlex.quote(os.environ.get("SHELL") or "sh")
        options.append(f"--ServerApp.terminado_settings=shell_command={shell}")
    os.chdir(args.folder)  # terminals open where the server runs
    main(options)
