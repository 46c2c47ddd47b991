"""The built-in challenges. Each is an ordinary challenge folder, made in the cache on first use."""

from __future__ import annotations

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from challenge import paths
from challenge.registry import Unavailable
from grader.errors import Refusal, listing

if TYPE_CHECKING:
    from grader.scoring.folder import Challenge


class Builtin(NamedTuple):
    builder: str
    """`module:function`, called with the folder to make. It also takes `seed`, for another draw."""
    revision: int = 2
    """Raise it whenever the builder's output changes, so that no cache serves the old rows."""


BUILTIN = {
    "glitches": Builtin("challenge.glitches.folders:build_real"),
    "glitches-sim": Builtin("challenge.glitches.folders:build_simulated"),
    "bpm-faults": Builtin("challenge.lhc.folders:build_simulated"),
    "showers": Builtin("challenge.course.showers:build"),
    "dst": Builtin("challenge.dst.folders:build_real"),
    "dst-sim": Builtin("challenge.dst.folders:build_simulated"),
}


def open_challenge(name_or_folder: str | Path = "glitches") -> Challenge:
    """A built-in challenge by name, or any challenge folder by path. Never falls back to a stand-in."""
    from grader.scoring.folder import Challenge

    name = str(name_or_folder)
    if isinstance(name_or_folder, Path) or name not in BUILTIN:
        if not Path(name).is_dir():
            raise Refusal(f"{name} is neither a folder nor a built-in challenge ({listing(BUILTIN, 20)}).")
        return Challenge(name)
    folder = paths.cache() / "challenges" / f"{name}.{BUILTIN[name].revision}"
    if not folder.is_dir():
        try:
            pkgutil.resolve_name(BUILTIN[name].builder)(folder)
        except Unavailable as reason:
            advice = f"To use the simulated stand-in, give --challenge {name}-sim."
            raise Unavailable(reason.args[0], advice) from reason
        except (Refusal, OSError):
            if not folder.is_dir():  # otherwise another process made it first
                raise
    return Challenge(folder)
