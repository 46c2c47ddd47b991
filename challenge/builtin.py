"""The built-in challenges. Each is an ordinary challenge folder, made in the cache on first use."""

from __future__ import annotations

import os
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
    used_with: str
    """A lesson that imports this name is likely to open the challenge."""
    revision: int = 2
    """Raise it whenever the builder's output changes, so that no cache serves the old rows."""
    sealed_builder: str = ""
    """The same for a draw from a secret seed, if there is one. It takes `rows`, `metric` and `title`."""


BUILTIN = {
    "glitches": Builtin(
        "challenge.glitches.folders:build_real",
        "challenge.glitches",
        sealed_builder="challenge.glitches.folders:build_sealed",
    ),
    "glitches-sim": Builtin("challenge.glitches.folders:build_simulated", "challenge.glitches"),
    "glitch-clips": Builtin(
        "challenge.glitches.clips.folders:build",
        "challenge.glitches.series",
        sealed_builder="challenge.glitches.clips.folders:build_sealed",
    ),
    "bpm-faults": Builtin("challenge.lhc.folders:build", "challenge.lhc", revision=4),
    "bpm-faults-sim": Builtin("challenge.lhc.folders:build_stand_in", "challenge.lhc"),
    "showers": Builtin("challenge.course.showers:build", "challenge.open_challenge"),
    "dst": Builtin("challenge.dst.folders:build_real", "challenge.dst"),
    "dst-sim": Builtin("challenge.dst.folders:build_simulated", "challenge.dst"),
}


def open_challenge(name_or_folder: str | Path = "glitches", token: str | None = None) -> Challenge:
    """Open a challenge, wherever it is. Nothing ever falls back to a stand-in.

    Parameters
    ----------
    name_or_folder : str or Path
        A built-in challenge's name, a challenge folder, or a hosted event's http(s) address.
    token : str, optional
        The team's token, with which an event takes entries. By default, that in `GLITCHLAB_TOKEN`.

    Returns
    -------
    grader.Challenge
        With `train`, `test`, `features` and `grade`. A hosted event has `submit` too.

    Examples
    --------
    >>> from challenge import open_challenge
    >>> task = open_challenge("glitches-sim")
    >>> len(task.train), len(task.test)
    (4466, 2201)
    """
    from grader.scoring.folder import Challenge

    name = str(name_or_folder)
    if name.strip().startswith(("http://", "https://")):
        from grader.event.hosted import HostedChallenge

        return HostedChallenge(name, token or os.environ.get("GLITCHLAB_TOKEN"), paths.cache() / "events")
    if token:
        raise Refusal(
            f"A token is for a hosted event, whose address starts with http:// or https://. {name} does not."
        )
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
