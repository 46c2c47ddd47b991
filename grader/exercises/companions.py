"""Which of the files beside a notebook or a script its code names."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

_QUOTED = re.compile(r"""(?=["']([^"'\\\n]{1,200})\\?["'])""")
_IMPORTED = re.compile(r"(?:\bimport|\bfrom|%run) +([\w./, ]+)")


def named_in(code: str, files: Iterable[PurePosixPath]) -> dict[PurePosixPath, int]:
    """The files that the code imports, or whose path or folder it has in quotes, and how closely.

    That is the number of parts of the path that the code spells out, at once or in pieces. For `data/a.csv`
    it is 1 in `Path("data")`, and 2 in `"data/a.csv"` and in `Path("data") / "a.csv"`.
    """
    quoted = {PurePosixPath(text).parts for text in _QUOTED.findall(code)}
    modules = {word for line in _IMPORTED.findall(code) for word in re.findall(r"\w+", line)}

    def parts_named(file: PurePosixPath) -> int:
        if file.suffix == ".py" and file.parts[0].removesuffix(".py") in modules:
            return len(file.parts)
        spelt = [0]
        for end in range(1, len(file.parts) + 1):
            if any(file.parts[start:end] in quoted for start in spelt):
                spelt.append(end)
        return spelt[-1]

    return {file: count for file in files if (count := parts_named(file))}
