"""Reads CSV and TSV as people save them."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from grader.errors import Refusal, abbreviate
from grader.reading.cells import Table
from grader.reading.headers import HEADER_WITHIN, find_header, header_of, tabulate
from grader.reading.limits import SAVE_AGAIN, refuse_many_cells

PACK_FROM = 250_000
"""The bytes from which Arrow's reader saves more time than it takes to import."""

PACK_COLUMNS = 5000
"""Arrow sets 8 kB aside for each column before it reads a row, so a wider file is read without it."""


def parse_text(content: bytes, name: str, expected: Sequence[str], encoding: str | None) -> Table:
    content, notes = as_utf8(content, name, encoding)
    if b"\0" in content:
        raise Refusal(f"{name} is not a table of text. {SAVE_AGAIN}")
    top = list(islice(_lines(content), HEADER_WITHIN))
    delimiter = _delimiter(top, expected)
    table = _read_packed(content, top, name, expected, delimiter) if len(content) >= PACK_FROM else None
    if table is None:
        table = tabulate(_rows(content, name, delimiter), name, expected, delimiter)
    return replace(table, notes=notes)


def as_utf8(content: bytes, name: str, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text in UTF-8, and a note if its encoding had to be assumed."""
    notes = []
    try:
        text = content.decode(encoding or "utf-8")
    except (LookupError, UnicodeError) as error:
        if encoding:
            raise Refusal(f"{name} cannot be read as {abbreviate(encoding)}: {error}.") from error
        from bs4.dammit import UnicodeDammit  # as slow to import as NumPy

        guess = UnicodeDammit(content, user_encodings=["windows-1252"])
        text = guess.unicode_markup or ""
        word = re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", text)
        if word and not str(guess.original_encoding).startswith("utf"):
            notes.append(
                f"{name} is not UTF-8, so it was read as {guess.original_encoding}, "
                f'which gives "{abbreviate(word[0])}".'
            )
    else:
        if not encoding:
            return content.removeprefix(codecs.BOM_UTF8), notes
    return text.encode(errors="replace").removeprefix(codecs.BOM_UTF8), notes


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _split(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _delimiter(top: list[str], expected: Sequence[str]) -> str:
    """The one that makes the best header."""

    def merit(delimiter: str) -> tuple[int, int]:
        try:
            rows = list(_split(top, delimiter))
        except csv.Error:  # with the wrong delimiter, a wide table's row is one overlong cell
            return 0, 0
        found, _ = find_header(rows, expected)
        return found, 0 if found else sum(len(row) > 1 for row in rows)

    text = "".join(top)
    present = [",", *(delimiter for delimiter in ";\t|" if delimiter in text)]
    return max(present, key=merit) if len(present) > 1 else ","


def _rows(content: bytes, name: str, delimiter: str) -> Iterator[list[str]]:
    """The cells of each row. A quote that is never closed is refused, since it would swallow other rows."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        # With one more line at the end, a quote left open in the last row runs on like any other.
        for line in chain(_lines(content), ["\n"]):
            taken.append(line)
            yield line

    line_number = 1
    try:
        if b'"' not in content:
            yield from _split(_lines(content), delimiter)
            return
        for row in _split(lines(), delimiter):
            if len(taken) > 1 and not _is_one_row(taken, delimiter, len(row)):
                raise _open_quote(name, line_number, taken[0])
            line_number += len(taken)
            taken.clear()
            yield row
    except csv.Error as error:
        if len(taken) > 1:
            raise _open_quote(name, line_number, taken[0]) from error
        raise Refusal(f"{name} cannot be read as CSV ({error}). {SAVE_AGAIN}") from error


def _quotes_close(lines: list[str], delimiter: str) -> bool:
    try:
        list(_split(lines, delimiter, strict=True))
    except csv.Error:
        return False
    return True


def _is_one_row(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether several lines are a row with line breaks in a cell, and not rows between two stray quotes."""
    each_like_a_row = all(line.count(delimiter) == width - 1 > 0 for line in lines)
    return _quotes_close(lines, delimiter) and (len(lines) == 2 or not each_like_a_row)


def _open_quote(name: str, line_number: int, line: str) -> Refusal:
    return Refusal(
        f"{name}: line {line_number} opens a quote that it does not close: {abbreviate(line.strip())}\n"
        'Close it or delete it. Inside a quoted cell, write a quote twice: "5"" pipe".'
    )


def _read_packed(
    content: bytes, top: list[str], name: str, expected: Sequence[str], delimiter: str
) -> Table | None:
    """Read a file with one whole row on each line, as programs write them. None for any other file."""
    from grader.reading.packed import read_columns

    try:
        top_rows = list(_split(top, delimiter))
    except csv.Error:
        return None
    if len(top_rows) < len(top):
        return None
    header, start = header_of(top_rows, name, expected)
    body_start = len("".join(top[: start + 1]).encode())
    body_end = len(content) - len(content[-100:]) + len(content[-100:].rstrip(b"\r\n"))
    rows = content.count(b"\n", body_start, body_end) + 1
    refuse_many_cells(name, rows, len(header))
    if len(header) > PACK_COLUMNS:
        return None

    last_line = content[content.rfind(b"\n", 0, body_end) + 1 : body_end].decode()
    if _misleads_arrow(content, last_line, delimiter):
        return None
    columns = read_columns(content, body_start, len(header), delimiter)
    if columns is None or len(columns[0]) != rows:
        return None
    return Table(name, header, columns, range(start + 2, start + 2 + rows), delimiter)


def _misleads_arrow(content: bytes, last_line: str, delimiter: str) -> bool:
    """Whether it holds what Arrow would read without complaint, but not as `_rows` and `tabulate` do."""
    if re.search(rb'\n[,;|"\t ]+(?:[\r\n]|\Z)', content):  # a row of empty cells
        return True
    if b"\r" in content and content.count(b"\r") != content.count(b"\r\n"):  # lines that were not counted
        return True
    if b'"' not in content:
        return False
    # Arrow does not see a quote that follows a space, nor one that is open at the end of the file.
    if re.search(rb'"(?<=[,;|\t\n ] ")', content):
        return True
    return not _quotes_close([last_line], delimiter)
