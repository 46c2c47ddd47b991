"""Puts a column of times in order, or says why their order is in doubt."""

import re
from datetime import UTC, datetime

import numpy as np

from grader.errors import Refusal, abbreviate
from grader.reading.cells import Table
from grader.reading.numbers import mostly_numbers

_ADVICE = "Write times year first, as in 2024-03-08 17:41 or 2024-03, so that their order is certain."
_EPOCH = datetime(1970, 1, 1)
_LOOSELY_ISO = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ]+(\d\d?)(:.*?)?)?)?(?: ?UTC)?")

_DAY = r"(?P<day>0[1-9]|[12]\d|3[01])"
_MONTH = r"(?P<month>0[1-9]|1[0-2])"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SHORT_YEAR = r"(?P<year>\d\d)"
# A spreadsheet drops the zero that a number starts with.
_FIRST_DAY = r"(?P<day>0?[1-9]|[12]\d|3[01])"
_SHORT_MONTH = r"(?P<month>0?[1-9]|1[0-2])"
_DATES_LIKE_NUMBERS = [
    f"{_FIRST_DAY}{_MONTH}{_YEAR}(?:\\d{{4}}|\\d{{6}})?",
    f"{_SHORT_MONTH}{_DAY}{_YEAR}(?:\\d{{4}}|\\d{{6}})?",
    f"{_FIRST_DAY}{_MONTH}{_SHORT_YEAR}",
    f"{_SHORT_MONTH}{_DAY}{_SHORT_YEAR}",
    f"{_SHORT_MONTH}[.,]?{_YEAR}",
    f"{_YEAR}[.,]?{_SHORT_MONTH}",
]


def parse_times(table: Table, name: str) -> np.ndarray:
    """A number for each row that grows with its time: the cell's own, or the seconds since 1970 in UTC."""
    cells = table.filled(name)
    if mostly_numbers(cells):
        numbers = table.numbers(name)
        _refuse_dates_like_numbers(table, cells, numbers)
        return numbers
    seconds = []
    for row, cell in zip(table.rows, cells, strict=True):
        try:
            seconds.append(_seconds(cell))
        except ValueError as error:
            raise Refusal(
                f'{table.name}: "{abbreviate(cell)}" in row {row} is not an ISO time.\n{_ADVICE}'
            ) from error
    return np.array(seconds)


def _seconds(cell: str) -> float:
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        parts = _LOOSELY_ISO.fullmatch(cell)
        if not parts:
            raise
        year, month, day, hour, rest = parts.groups()
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day or 1:0>2}T{hour or 0:0>2}{rest or ''}")
    epoch = _EPOCH.replace(tzinfo=UTC) if moment.tzinfo else _EPOCH
    return (moment - epoch).total_seconds()


def _refuse_dates_like_numbers(table: Table, cells: list[str], numbers: np.ndarray) -> None:
    """Refuse cells such as 01102023 or 2020.10, if as dates they would come in another order."""
    for layout in map(re.compile, _DATES_LIKE_NUMBERS):
        if not all(map(layout.fullmatch, cells)):
            continue
        order = np.argsort(numbers, kind="stable")
        dates = np.array([_as_date(layout, cell) for cell in cells])[order]
        later_as_number = np.diff(numbers[order]) > 0
        disagree = np.where(later_as_number, np.diff(dates) < 0, np.diff(dates) != 0)
        if disagree.any():
            first, second = order[disagree.argmax() :][:2]
            raise Refusal(
                f'{table.name}: "{cells[first]}" in row {table.rows[first]} and "{cells[second]}" in row '
                f"{table.rows[second]} could be numbers or dates, which sort differently.\n{_ADVICE}"
            )


def _as_date(layout: re.Pattern[str], cell: str) -> int:
    """Such as 20231001."""
    match = layout.fullmatch(cell)
    assert match
    parts = match.groupdict()
    return int(parts["year"]) * 10_000 + int(parts["month"]) * 100 + int(parts.get("day", 0))
