"""A table in memory, whatever kind of file it came from."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from grader.errors import Refusal, counted, listing
from grader.reading.numbers import LARGEST, parse_numbers

if TYPE_CHECKING:
    from grader.reading.packed import PackedText

_VARYING = re.compile(r"[\s_\u200b\ufeff]+|(?<=\w)-(?=[^\W\d])")


def match_key(text: str) -> str:
    """A name without the case, spacing and form of accents that vary: `Koi fish` and `koi_fish` are equal."""
    return _VARYING.sub("", unicodedata.normalize("NFC", text)).casefold()


def cell_text(value: object) -> str:
    """A spreadsheet's or an array's cell as it would stand in a CSV."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value).strip()


def as_text(column: list[str] | PackedText | np.ndarray) -> list[str]:
    if isinstance(column, list):
        return column
    if isinstance(column, np.ndarray):
        return list(map(cell_text, column.tolist()))
    return column.tolist()


@dataclass(frozen=True, eq=False)
class Table:
    """Columns under a header. `rows` holds each row's number as a spreadsheet shows it.

    A column is a list of stripped text, a large file's `PackedText`, or a NumPy array of numbers in which
    NaN is an empty cell.
    """

    name: str
    header: list[str]
    columns: Sequence[list[str] | PackedText | np.ndarray]
    rows: Sequence[int]
    delimiter: str = ""
    notes: Sequence[str] = ()
    """What reading it had to assume or leave out."""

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
            self._texts[position] = as_text(self.columns[position])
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
                + " ".join([*self.notes, fix])
            )
        return position

    def title_of(self, name: str) -> str | None:
        """The header's own spelling of a name, whatever its case and spacing."""
        position = self._find(name)
        return None if position is None else self.header[position]

    def require(self, name: str, fix: str = "Add that column, or rename one.") -> list[str]:
        """The column of that name as text. A missing column is refused."""
        return self.text_at(self.position(name, fix))

    def cells_at(self, name: str, indices: np.ndarray) -> list[str]:
        """Some cells of a column as text, without turning the rest into text."""
        column = self.columns[self.position(name)]
        if isinstance(column, list):
            return [column[index] for index in indices]
        return as_text(column[indices]) if isinstance(column, np.ndarray) else column.at(indices)

    def plain_numbers(self, name: str) -> np.ndarray | None:
        """The column as floats, if Python need not look at each cell. One that is not plain gives NaN."""
        column = self.columns[self.position(name)]
        if isinstance(column, np.ndarray):
            return column.astype(float)
        if isinstance(column, list) or self.delimiter == ";":  # where 1.286 may be a thousand and more
            return None
        return column.floats()

    def numbers(self, name: str) -> np.ndarray:
        """The column of that name as finite floats. Any other cell is refused, with its row."""
        values = self.plain_numbers(name)
        if values is not None and (np.abs(values) < LARGEST).all():
            return values
        return parse_numbers(self, self.filled(name))

    def filled(self, name: str) -> list[str]:
        """The column of that name as text. An empty cell is refused, with its row."""
        cells = self.require(name)
        if "" in cells:
            empty = [row for row, cell in zip(self.rows, cells, strict=True) if not cell]
            raise Refusal(
                f"{self.name}: {counted(len(empty), 'row has', 'rows have')} an empty {name}: "
                f"{listing(f'row {row}' for row in empty)}.\n"
                "Every row needs a value. A NaN, or a join that did not match, leaves such holes."
            )
        return cells
