"""Turns a column of text into numbers, with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

import numpy as np

from grader.errors import Refusal, abbreviate, counted, listing


class Source(Protocol):
    """What reading a column needs to know of its table."""

    @property
    def name(self) -> str: ...
    @property
    def rows(self) -> Sequence[int]: ...
    @property
    def delimiter(self) -> str: ...


LARGEST = 1e50
"""Beyond this, the sums of squares behind a score's interval would overflow."""

MISSING = {"", "na", "n/a", "nan", "null", "none", "#n/a", "-", "?"}
"""What people write, in any case, for a number that they do not have."""

# Meant as a number, even if in a spelling that is then refused, such as (12.50) or 40%.
_NUMERIC = re.compile(
    r"[(€$£]?[+\-−]?(?:\d[\d,'’ \u00a0\u202f]*(?:\.[\d,]*)?|[1-9]\d{0,2}(?:\.\d{3})+[\d,]*|[.,]\d+)"
    r"(?:[eE][+-]?\d+)? ?[)%€-]?"
)
_GROUPING = "[ '’\u00a0\u202f]"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:(?:[{thousands}]|{_GROUPING})\d{{3}})+|\d+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


_WRITTEN_WITH = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def mostly_numbers(cells: Sequence[str]) -> bool:
    """Whether a column is meant to hold numbers, judged by cells from all over it."""
    values = [cell for cell in cells[:: 1 + len(cells) // 500] if cell.casefold() not in MISSING]
    return bool(values) and sum(map(bool, map(_NUMERIC.fullmatch, values))) >= 0.9 * len(values)


def looks_rounded(cell: str) -> bool:
    """Whether it may be what a spreadsheet, or a column of floats, leaves of a long whole number."""
    if re.fullmatch(r"-?\d(?:[.,]\d+)?[eE]\+\d\d", cell):
        return True
    digits = cell.removeprefix("-").removesuffix(".0")
    if not re.fullmatch(r"[0-9]{16,40}", digits):
        return False
    return not digits[15:].strip("0") or 2**53 < int(digits) == float(digits)


def parse_numbers(table: Source, cells: list[str]) -> np.ndarray:
    """One finite number per cell of a column of `table`. The whole column decides what a comma means."""
    values = None
    # Among semicolons even a plain 1.286 may be a thousand and more.
    if not (table.delimiter == ";" and all(map(_WRITTEN_WITH[","].fullmatch, cells))):
        with suppress(ValueError):
            values = np.array(cells, dtype=float)
    if values is None:
        values = _parse_local(table, [cell.replace("−", "-") for cell in cells])
    bad = np.flatnonzero(~(np.abs(values) < LARGEST))
    if len(bad):
        raise _refusal(table, cells, bad.tolist(), f"not a finite number below {LARGEST:g}")
    return values


def _parse_local(table: Source, cells: list[str]) -> np.ndarray:
    misfits = {
        mark: [index for index, cell in enumerate(cells) if not pattern.fullmatch(cell)]
        for mark, pattern in _WRITTEN_WITH.items()
    }
    marks = [mark for mark in misfits if not misfits[mark]]
    if not marks:
        raise _refusal(table, cells, min(misfits.values(), key=len), "not a number written like the others")
    text = "\n".join(cells)
    readings = [
        np.array(re.sub(rf"[^\n\deE+\-{mark}]", "", text).replace(",", ".").split(), dtype=float)
        for mark in marks
    ]
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    settled = table.delimiter == ";" and any("," in cell for cell in cells)
    differing = np.flatnonzero(readings[0] != readings[-1])
    if len(differing) and not settled:
        index = differing[0]
        raise Refusal(
            f'{table.name}: "{cells[index]}" in row {table.rows[index]} could be {readings[0][index]:g} '
            f"or {readings[-1][index]:g}.\nSave it as comma-separated CSV, with no thousands separators."
        )
    return readings[-1]


def _refusal(table: Source, cells: list[str], bad: list[int], problem: str) -> Refusal:
    places = listing(f'"{abbreviate(cells[index])}" in row {table.rows[index]}' for index in bad)
    return Refusal(
        f"{table.name}: {counted(len(bad), 'value is', 'values are')} {problem}: {places}.\n"
        "Each cell needs one plain number, such as -12.5, with no unit."
    )
