"""Reads a user's file as a table. Its first bytes say what kind of file it is, whatever its name."""

import re
from collections.abc import Sequence
from pathlib import Path

from grader.errors import Refusal, abbreviate
from grader.reading.cells import Table, cell_text, match_key
from grader.reading.delimited import parse_text
from grader.reading.limits import MAX_BYTES, SAVE_AGAIN

__all__ = ["MAX_BYTES", "Table", "cell_text", "match_key", "parse_table", "read_table", "split_tree"]

_GZIP = b"\x1f\x8b"
ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
PARQUET = b"PAR1\x15"
ROOT = b"root\x00"


def split_tree(path: str | Path) -> tuple[Path, str | None]:
    """The file and the tree of `data.root:events`, which is how uproot names a tree."""
    named = re.fullmatch(r"(.+\.root):(.+)", Path(path).as_posix())
    return (Path(named[1]), named[2]) if named else (Path(path), None)


def read_table(
    path: str | Path, expected: Sequence[str], limit: int = MAX_BYTES, encoding: str | None = None
) -> Table:
    """Read CSV or TSV (plain, zipped or gzipped), xlsx, Parquet or a ROOT tree.

    The header, sheet or tree is the one that names the most of the `expected` columns. `limit` is in bytes,
    and holds both for the file and for what it unpacks to.
    """
    path, tree = split_tree(path)
    name = abbreviate(path.name)
    try:
        _refuse_size(path.stat().st_size, name, limit)
        with path.open("rb") as file:
            content = file.read(limit + 1)  # a pipe has no size
    except OSError as error:
        raise Refusal(
            f"{abbreviate(path, 200)}: {error.strerror}. Check the file's name and folder."
        ) from error
    return parse_table(content, name, expected, limit, encoding, tree)


def parse_table(
    content: bytes,
    name: str,
    expected: Sequence[str],
    limit: int = MAX_BYTES,
    encoding: str | None = None,
    tree: str | None = None,
) -> Table:
    """`read_table` for bytes, such as an upload. `name` opens each message."""
    content = unpacked(content, name, limit)
    if content.startswith(_OLD_EXCEL):
        raise Refusal(f"{name} is an old or password-protected Excel file. {SAVE_AGAIN}")
    # Each format's library is imported only when it is needed, so that grading a CSV starts at once.
    if content.startswith(ZIP):
        from grader.reading.workbooks import parse_workbook

        return parse_workbook(content, name, expected, limit)
    if content.startswith(PARQUET):
        from grader.reading.parquet import parse_parquet

        return parse_parquet(content, name, limit)
    if content.startswith(ROOT):
        from grader.reading.root_trees import parse_tree

        return parse_tree(content, name, expected, limit, tree)
    return parse_text(content, name, expected, encoding)


def unpacked(content: bytes, name: str, limit: int) -> bytes:
    """What a zip or a gzip holds, or any other file as it is. Neither may be over `limit` bytes."""
    _refuse_size(len(content), name, limit)
    if not content.startswith((_GZIP, ZIP)):
        return content
    from grader.reading.archives import gunzip, unzip

    return gunzip(content, name, limit) if content.startswith(_GZIP) else unzip(content, name, limit)


def _refuse_size(size: int, name: str, limit: int) -> None:
    if size > limit:
        raise Refusal(f"{name} is over the limit of {limit / 1e6:g} MB. Keep only the columns needed.")
