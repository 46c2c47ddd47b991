"""Unpacks a zipped or gzipped table, and never more of it than the limit."""

import gzip
import io
import zipfile
from pathlib import PurePosixPath

from grader.errors import Refusal, counted, listing
from grader.reading.damage import refusing
from grader.reading.limits import SAVE_AGAIN, refuse_unpacked_size


def gunzip(content: bytes, name: str, limit: int) -> bytes:
    with refusing(f"{name} is a damaged or cut-off gzip file. {SAVE_AGAIN}"):
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limit + 1)
    refuse_unpacked_size(name, len(unpacked), limit)
    return unpacked


def unzip(content: bytes, name: str, limit: int) -> bytes:
    """The one file in a zip. A workbook is a zip as well, and comes back as it is."""
    with refusing(f"{name} is a damaged or password-protected archive. {SAVE_AGAIN}"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            return content
        # macOS adds hidden files to every zip that it makes.
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
        ]
        if len(members) != 1:
            names = listing(member.filename for member in members)
            raise Refusal(f"{name} holds {counted(len(members), 'file')}: {names}.\nZip the table alone.")
        refuse_unusual_method(name, members)
        refuse_unpacked_size(name, members[0].file_size, limit)
        return archive.open(members[0]).read(members[0].file_size + 1)


def refuse_unusual_method(name: str, members: list[zipfile.ZipInfo]) -> None:
    """zipfile unpacks the rarer methods in one go, however large they turn out."""
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise Refusal(f"{name} is zipped by an unusual method. Use the usual one, Deflate.")
