"""Finds the hand-ins in a folder."""

from pathlib import Path

from grader.errors import Refusal

_LITTER = (".", "~$", "__MACOSX", "__pycache__")


def files_in(folder: Path) -> list[Path]:
    """Paths relative to the folder, without what editors and archivers leave behind."""
    inside = [file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file()]
    if kept := [file for file in inside if not any(part.startswith(_LITTER) for part in file.parts)]:
        return kept
    raise Refusal(f"{folder} holds no files. Put the hand-ins in it.")
