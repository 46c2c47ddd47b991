"""Which of the files beside a notebook or a script its code names."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

_QUOTED = re.compile(r"""(?=["']([^"'\\\n]{1,200})\\?["'])""")
_IMPORTED = re.compile(r"(?:\bimport|\bfrom|%run) +([\w./, ]+)")


def named_in(code: str, files: Iterable[PurePosixPath]) -> set[PurePosixPath]:
    """The files that the code imports, or whose path or folder it has in quotes."""
    quoted = {PurePosixPath(text) for text in _QUOTED.findall(code)} - {PurePosixPath(".")}
    modules = {word for line in _IMPORTED.findall(code) for word in re.findall(r"\w+", line)}
    return {
        file
        for file in files
        if not quoted.isdisjoint([file, *file.parents])
        or (file.suffix == ".py" and file.parts[0].removesuffix(".py") in modules)
    }
