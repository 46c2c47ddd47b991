"""Reads a CSV, TSV or xlsx file, as people save them, into columns of text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np

from grader.errors import Refusal, abbreviate, counted, listing
from grader.reading.numbers import LARGEST, parse_numbers

MAX_BYTES = 100_000_000
MAX_ROWS = 2_000_000
MAX_CELLS = 20_000_000
HEADER_WITHIN = 50

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SAVE_AGAIN = "Save it again as CSV (UTF-8) or xlsx."


def match_key(text: str) -> str:
    """A name without the case and spacing that people vary: `Koi fish` and `koi_fish` are equal."""
    return re.sub(r"[\s_\u200b\ufeff]+|(?<=\w)-(?=[^\W\d])", "", text).casefold()


def cell_text(value: object) -> str:
    """A spreadsheet's or an array's cell as it would stand in a CSV."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value).strip()


@dataclass(frozen=True, eq=False)
class Table:
    """Columns under a header. `rows` holds each row's number as a spreadsheet shows it.

    A column is a list of stripped text, or a NumPy array of numbers in which NaN is an empty cell.
    """

    name: str
    header: list[str]
    columns: Sequence[list[str] | np.ndarray]
    rows: Sequence[int]
    delimiter: str = ""

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        alike: dict[str, list[int]] = {}
        for position, title in enumerate(self.header):
            alike.setdefault(match_key(title), []).append(position)
        return alike

    @cached_property
    def _texts(self) -> dict[int, list[str]]:
        return {}

    def text_at(self, position: int) -> list[str]:
        """The column at that position in the header, as text."""
        if position not in self._texts:
            column = self.columns[position]
            self._texts[position] = (
                column if isinstance(column, list) else list(map(cell_text, column.tolist()))
            )
        return self._texts[position]

    def texts(self) -> list[list[str]]:
        """Every column as text, in the order of the header."""
        return [self.text_at(position) for position in range(len(self.header))]

    def _find(self, name: str) -> int | None:
        alike = self._by_key.get(match_key(name), [])
        found = [position for position in alike if self.header[position] == name] or alike
        if any(self.text_at(other) != self.text_at(found[0]) for other in found[1:]):
            raise Refusal(f"{self.name}: {len(found)} different columns are called {name}. Keep one.")
        return found[0] if found else None

    def position(self, name: str, fix: str = "Add that column, or rename one.") -> int:
        """Where the column of that name is in the header. A missing column is refused."""
        position = self._find(name)
        if position is None:
            raise Refusal(
                f"{self.name}: no column is called {name}. Found: {listing(filter(None, self.header), 8)}.\n"
                + fix
            )
        return position

    def title_of(self, name: str) -> str | None:
        """The header's own spelling of a name, whatever its case and spacing."""
        position = self._find(name)
        return None if position is None else self.header[position]

    def column(self, name: str) -> list[str] | None:
        """The column of that name as text, if there is one."""
        position = self._find(name)
        return None if position is None else self.text_at(position)

    def require(self, name: str, fix: str = "Add that column, or rename one.") -> list[str]:
        """The column of that name as text. A missing column is refused."""
        return self.text_at(self.position(name, fix))

    def numbers(self, name: str) -> np.ndarray:
        """The column of that name as finite floats. Any other cell is refused, with its row."""
        column = self.columns[self.position(name)]
        if isinstance(column, np.ndarray):
            values = column.astype(float)
            if (np.abs(values) < LARGEST).all():
                return values
        cells = self.require(name)
        if "" in cells:
            empty = [row for row, cell in zip(self.rows, cells, strict=True) if not cell]
            raise Refusal(
                f"{self.name}: {counted(len(empty), 'row has', 'rows have')} an empty {name}: "
                f"{listing(f'row {row}' for row in empty)}.\n"
                "Every row needs a value. A NaN, or a join that did not match, leaves such holes."
            )
        return parse_numbers(self, cells)


def read_table(path: str | Path, expected: Sequence[str]) -> Table:
    """Read a file. Its header is the first row that names the most of the `expected` columns."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Refusal(
            f"{abbreviate(path, 200)}: {error.strerror}. Check the file's name and folder."
        ) from error
    return parse_table(content, abbreviate(path.name), expected)


def parse_table(content: bytes, name: str, expected: Sequence[str], limit: int = MAX_BYTES) -> Table:
    """`read_table` for bytes, such as an upload. `name` opens each message, and `limit` is in bytes."""
    if len(content) > limit:
        raise Refusal(f"{name} is over the limit of {limit / 1e6:g} MB. Keep only the columns needed.")
    if content.startswith(_OLD_EXCEL):
        raise Refusal(f"{name} is an old or password-protected Excel file. {_SAVE_AGAIN}")
    if content.startswith(_ZIP):
        return _parse_workbook(content, name, expected, limit)
    from bs4.dammit import UnicodeDammit  # as slow to import as NumPy

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise Refusal(f"{name} is not a table of text. {_SAVE_AGAIN}")
    stream = io.StringIO(text, newline="")
    top = list(islice(stream, HEADER_WITHIN))

    def rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)

    def names_found(delimiter: str) -> int:
        try:
            return _find_header(list(rows(top, delimiter)), expected)[0]
        except csv.Error:  # with the wrong delimiter, a wide table's row is one overlong cell
            return 0

    try:
        delimiter = max(",;\t|", key=names_found)
        return _tabulate(rows(chain(top, stream), delimiter), name, expected, delimiter)
    except csv.Error as error:
        raise Refusal(f"{name} cannot be read as CSV ({error}). Look for an unclosed quote.") from error


def _parse_workbook(content: bytes, name: str, expected: Sequence[str], limit: int) -> Table:
    import openpyxl

    too_large = Refusal(f"{name} unpacks to over the limit of {limit / 1e6:g} MB. Save it as CSV.")

    def texts(rows: Iterable[Sequence[object]]) -> Iterator[list[str]]:
        size = 0
        for row in rows:  # a few cells in far corners stand for millions of empty ones
            if (size := size + 1 + len(row)) > limit // 5:
                raise too_large
            yield [cell_text(cell) for cell in row]

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise too_large
        matches = {}
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs write a wrong size, which would cut the table short
            rows = texts(sheet.iter_rows(values_only=True))
            top = list(islice(rows, HEADER_WITHIN))
            found, start = _find_header(top, expected)
            # In a codebook the name stands among other rows like it, and not at the head of its table.
            heads = all(_filled(row) < _filled(top[start]) for row in top[:start])
            matches[sheet.title] = (found, heads), chain(top, rows)
        most = max(count for count, _ in matches.values())
        best = [title for title, (count, _) in matches.items() if count == most]
        if most[0] and len(best) > 1:
            raise Refusal(f"{name}: the sheets {listing(best)} all look like the table. Keep only one.")
        return _tabulate(matches[best[0]][1], name, expected, "")
    except Refusal:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise Refusal(f"{name} is an archive, but not a readable xlsx workbook. {_SAVE_AGAIN}") from error


def _find_header(top: list[list[str]], expected: Sequence[str]) -> tuple[int, int]:
    """How many expected names the best row holds, and its index."""
    wanted = {match_key(name) for name in expected}
    # A note above the table may name a column too, but is narrower than the header.
    merits = [(len(wanted.intersection(match_key("\0".join(row)).split("\0"))), _filled(row)) for row in top]
    return (max(merits)[0], merits.index(max(merits))) if top else (0, 0)


def _filled(row: list[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _tabulate(source: Iterator[list[str]], name: str, expected: Sequence[str], delimiter: str) -> Table:
    top = list(islice(source, HEADER_WITHIN))
    found, start = _find_header(top, expected)
    if not found:
        first = next((delimiter.join(row) for row in top if any(map(str.strip, row))), None)
        state = "is empty" if first is None else f'has no header. It starts with "{abbreviate(first)}"'
        raise Refusal(f"{name} {state}.\nThe first row should name the columns: {','.join(expected)}")
    header = [title.strip() for title in top[start]]
    width = len(header)
    # One flat list, sliced into columns at the end: a list per row keeps the garbage collector busy.
    cells: list[str] = []
    numbers: list[int] = []
    last = min(MAX_ROWS, MAX_CELLS // width) + start + 1
    for number, row in enumerate(chain(top[start + 1 :], source), start + 2):
        if number > last:
            raise Refusal(f"{name} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells.")
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise Refusal(
                    f"{name}: row {number} has {counted(len(row), 'cell')}, but the header has {width}.\n"
                    "Name every column, and put quotes around a value that holds a comma."
                )
            row = (row + [""] * width)[:width]
        if row[0].strip() or "".join(row).strip():
            cells += row
            numbers.append(number)
    columns = [list(map(str.strip, cells[index::width])) for index in range(width)]
    return Table(name, header, columns, numbers, delimiter)
