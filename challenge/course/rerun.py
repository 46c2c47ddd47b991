"""What marking needs to know of the kit: its lessons' keys, its files, and where its data is."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import cast

import grader
from challenge import choice, classroom, paths, registry
from challenge.builtin import BUILTIN, open_challenge
from challenge.course.lessons import sources
from grader.errors import Refusal
from grader.exercises.key import Key
from grader.handins import confinement
from grader.handins.notebook_file import Notebook, Setting
from grader.handins.process import Walls

EARLIER_KEYS = Path(__file__).with_name("earlier_keys.jsonl")
"""The keys of the lessons as earlier releases had them, which students keep and hand in."""

NO_DATA = {"GLITCHLAB_DATA": "", "GLITCHLAB_CACHE": "{scratch}/cache", "GLITCHLAB_OFFLINE": "1"}
"""For a model: the kit's own loaders find nothing, and say so."""

_IMPORT = re.compile(r"challenge\.\w+\.exercises import (\w+)")


def _key_of(source: Path) -> Key:
    """Kept in the cache, since importing the libraries that read a source takes as long as three hand-ins."""
    makers = sorted(Path(grader.__file__).with_name("exercises").glob("*.py"))
    version = hashlib.sha256(b"".join(file.read_bytes() for file in [source, *makers])).hexdigest()
    kept = paths.cache() / "keys" / f"{source.stem}.{version[:16]}.json"
    with contextlib.suppress(OSError, ValueError):
        return Key.from_dict(json.loads(kept.read_bytes()))
    from grader.exercises.key_making import make_key

    key = make_key(source)
    with contextlib.suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(key.to_dict()), encoding="utf-8")
    return key


@cache
def editions(lesson: str) -> list[Key]:
    """The keys of a lesson, by its name without the number. Today's comes first."""
    earlier = [Key.from_dict(json.loads(line)) for line in EARLIER_KEYS.read_bytes().splitlines()]
    keys = [_key_of(sources()[lesson])] if lesson in sources() else []
    return keys + [key for key in earlier if key.lesson.partition("_")[2] == lesson]


def key_for(notebook: Notebook, name: str) -> Key:
    """The key of the edition that the notebook is most like."""

    def likeness(key: Key) -> tuple[int, int]:
        # A whole notebook that has nothing of a longer edition's own is of the shorter one.
        overlap = notebook.overlap(key)
        return overlap, -len(key.given) - len(key.items) if 2 * overlap > len(key.given) else -(10**6)

    # Some editors drop the metadata, but a lesson still imports its exercises.
    for lesson in [notebook.lesson.partition("_")[2], *_IMPORT.findall(notebook.code)]:
        keys = editions(lesson)
        if keys:
            return max(keys, key=likeness)
    raise Refusal(
        f"{name} is not one of the lessons. Start from a copy that `glitchlab lab` made, "
        "or for a lesson of your own give --assignment."
    )


def walls(secrets: Iterable[Path], unconfined: bool) -> Walls | None:
    """What hand-ins may read of the kit. `None` if they are not to be confined, or cannot be."""
    if unconfined or confinement.why_unavailable():
        return None
    packages = [Path(paths.__file__).parent, Path(grader.__file__).parent]
    own_files = [file for file in paths.DATA.iterdir() if file.is_file()]
    return Walls(packages, [paths.SOURCES, *own_files], list(secrets))


def setting(data: str, key: Key, is_confined: bool) -> Setting:
    """Notebooks read the public data and the built-in challenges in place, through a cache of their own."""
    for name, builtin in BUILTIN.items():
        if builtin.used_with in key.imports and not name.endswith("-sim"):
            takes_stand_in = data == "simulated" and f"{name}-sim" in BUILTIN
            # Made once now, and not by every notebook. If it cannot be, one that needs it says why.
            with contextlib.suppress(Refusal):
                open_challenge(f"{name}-sim" if takes_stand_in else name)
    cache_folder = paths.cache().resolve()
    mirror = paths.mirror()
    variables = {"GLITCHLAB_MARKED_ON": data, "GLITCHLAB_DATA": str(mirror.resolve()) if mirror else ""}
    prepare = f"{__name__}:prepare"
    uses_data = any(re.match(r"challenge\.(?!course|classroom|start_lesson)", path) for path in key.imports)
    stamp = data if uses_data else ""
    if not is_confined:
        return Setting(stamp, prepare, variables=variables | {"GLITCHLAB_CACHE": str(cache_folder)})
    links = {
        f"cache/{place.relative_to(cache_folder)}": place
        for place in [cache_folder / "data", *cache_folder.glob("challenges/*")]
        if place.is_dir()
    }
    files = [file for dataset in registry.datasets().values() for file in dataset.files]
    mirrored = [mirror.resolve() / file.path for file in files] if mirror else []
    return Setting(stamp, prepare, {}, links, mirrored, NO_DATA | variables)


def prepare() -> tuple[type, ...]:
    """Called in a notebook's process. Returns the errors that are the machine's fault, not the student's."""
    choice.pinned = cast(choice.Choice, os.environ["GLITCHLAB_MARKED_ON"])
    vars(classroom).update(live=lambda **controls: lambda draw: None)  # nobody is there to move a slider
    return (registry.Unavailable,)
