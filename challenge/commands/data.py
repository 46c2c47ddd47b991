"""`glitchlab data`: lists, fetches and verifies the real data, or copies or serves it for a class."""

import os
import shutil
import socket
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from challenge import paths, registry
from grader.display.blocks import Grid, as_text
from grader.drafts import draft_of
from grader.errors import Refusal, counted


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(action="list", names=[])
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    for action, summary in {
        "list": "show what is on this machine (the default)",
        "fetch": "download what is missing into the cache",
        "verify": "check that every file is here, with the right checksum",
        "copy": "fetch, then copy to a folder that GLITCHLAB_DATA can name",
        "serve": "fetch, then serve to a class at an address that GLITCHLAB_MIRROR can name",
    }.items():
        options = actions.add_parser(action, help=summary)
        if action == "copy":
            options.add_argument("folder", type=Path, metavar="DIR")
        if action == "serve":
            options.add_argument("--port", type=int, default=8001, metavar="N", help="default: %(default)s")
            options.add_argument("--host", default="0.0.0.0", help="default: open to other machines")
        options.add_argument("names", nargs="*", metavar="NAME", help="data sets (default: all)")


def run(args: Namespace) -> int:
    chosen = {name: registry.files(name) for name in args.names or registry.datasets()}
    if args.action in (None, "list"):
        _list(chosen)
        return 0
    if args.action == "copy":
        _check_nothing_is_in_the_way([file for files in chosen.values() for file in files], args.folder)
    failed = False
    for name, files in chosen.items():
        try:
            if args.action == "verify":
                _verify(name, files)
            elif args.action == "copy":
                _copy(name, files, args.folder)
            else:
                registry.fetch(name)
            print(f"{name}: {counted(len(files), 'file')}, checksums right")
        except Refusal as refusal:
            print(refusal, file=sys.stderr)
            failed = True
    if args.action == "copy" and not failed:
        print(f"On the other machines, set GLITCHLAB_DATA to their copy of {args.folder}")
    if args.action == "serve":
        _serve([file for files in chosen.values() for file in files], args.host, args.port)
    return int(failed)


def _serve(files: list[registry.File], host: str, port: int) -> None:
    from challenge.class_mirror import ClassMirror

    located = {file.path: registry.locate(file) for file in files}
    here = {name: path for name, path in located.items() if path}
    if not here:
        raise Refusal("None of the files is on this machine, so there is nothing to serve.")
    try:
        mirror = ClassMirror(host, port, here)
    except (OSError, OverflowError) as error:
        raise Refusal(f"Cannot listen on {host}, port {port} ({error}). Try another --port.") from error
    name = socket.gethostname() if host == "0.0.0.0" else host
    print(f"Serving {len(here)} of {counted(len(files), 'file')}. Stop with Ctrl-C. Students set:")
    print(f"GLITCHLAB_MIRROR=http://{name}:{mirror.server_port}", flush=True)
    with mirror:
        mirror.serve_forever()


def _state(files: list[registry.File]) -> str:
    try:
        here = sum(registry.locate(file) is not None for file in files)
    except Refusal:
        return "damaged"
    return "here" if here == len(files) else f"{here} of {len(files)} files" if here else "missing"


def _list(chosen: dict[str, list[registry.File]]) -> None:
    rows = [
        [
            name,
            _state(files),
            f"{sum(file.bytes for file in files) / 1e6:.1f} MB",
            registry.datasets()[name].title,
        ]
        for name, files in chosen.items()
    ]
    print(as_text([Grid(["Data set", "State", "Size", "Contents"], rows)]))
    print(
        f"\nGLITCHLAB_DATA: {paths.mirror() or 'not set'}\nCache: {paths.cache()}\nDatasheets: {paths.DATA}"
    )


def _verify(name: str, files: list[registry.File]) -> None:
    missing = [file for file in files if registry.locate(file) is None]
    if missing:
        raise Refusal(f"{name}: {counted(len(missing), 'file')} missing. Run: glitchlab data fetch {name}")


def _check_nothing_is_in_the_way(files: list[registry.File], folder: Path) -> None:
    for file in files:
        target = folder / file.path
        if os.path.lexists(target) and not (target.is_file() and registry.is_intact(target, file)):
            raise Refusal(
                f"{target} already exists, and is not the real {file.dataset} file. Nothing was copied.\n"
                "Choose another folder. Or, if it is a damaged copy, delete it and run this again."
            )


def _copy(name: str, files: list[registry.File], folder: Path) -> None:
    for file, source in zip(files, registry.fetch(name), strict=True):
        target = folder / file.path
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with draft_of(target) as draft:  # or an interrupted copy would be in the way of the next
                shutil.copyfile(source, draft)
