"""Unpacks the zip of a class's hand-ins, and never more of it than the limits."""

import shutil
import zipfile
from pathlib import Path, PurePosixPath

from grader.errors import Refusal, abbreviate
from grader.reading.archives import refuse_unusual_method
from grader.reading.damage import refusing

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_FILES = 20_000


class Unpacker:
    """Unpacks zips under one folder. The limits hold for all of them together."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._bytes = 0
        self._files = 0

    def unpack(self, path: Path) -> dict[PurePosixPath, Path]:
        """Where each member is now, by its path in the zip.

        On disk the files are only numbered, so no name can lead elsewhere or be one that the system forbids.
        """
        name = abbreviate(path.name)
        with (
            refusing(f"{name} is a damaged or password-protected zip. Download it again."),
            _open(path) as archive,
        ):
            members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
            self._refuse_excess(name, members)
            unpacked = {}
            for member in members:
                inside = PurePosixPath(member.filename.replace("\\", "/"))
                if inside.is_absolute() or ".." in inside.parts:
                    raise Refusal(f"{name} holds a path that leads out of it: {abbreviate(inside)}.")
                self._files += 1
                self._bytes += member.file_size
                unpacked[inside] = self._folder / f"{self._files}{'.zip' if is_zip(inside) else ''}"
                with archive.open(member) as packed, unpacked[inside].open("xb") as file:
                    shutil.copyfileobj(packed, file)  # zipfile reads no more than the stated size
        return unpacked

    def _refuse_excess(self, name: str, members: list[zipfile.ZipInfo]) -> None:
        size = self._bytes + sum(member.file_size for member in members)
        if size > MAX_UNPACKED_BYTES or self._files + len(members) > MAX_FILES:
            raise Refusal(
                f"{name} unpacks to over the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB "
                f"or {MAX_FILES:,} files. If you trust it, unpack it yourself and give the folder."
            )
        refuse_unusual_method(name, members)


def is_zip(name: Path | PurePosixPath) -> bool:
    return name.suffix.lower() == ".zip"


def _open(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")  # which macOS uses without saying so
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)
