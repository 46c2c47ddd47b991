"""Reads single columns of an organiser's table.

Each becomes an array: of numbers, with NaN for a hole, or of Python strings.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from grader.errors import Refusal, abbreviate, listing
from grader.reading.cells import Table, match_key
from grader.reading.numbers import LARGEST, MISSING, looks_rounded, mostly_numbers, parse_numbers

_ERROR = re.compile(r"#N/A|#NAME\?|#[A-Z/0]+!|nan|NaN")
_WHOLE = re.compile(r"-?\d+(\.0)?")
_EXACT_BELOW = 2**53
"""Floats hold every whole number up to this."""


def is_text(column: np.ndarray) -> bool:
    return column.dtype == object


def texts(cells: Sequence[str]) -> np.ndarray:
    """With each accent in one of its two Unicode forms, which look the same."""
    if not all(map(str.isascii, cells)):
        cells = [unicodedata.normalize("NFC", cell) for cell in cells]
    return np.array(cells, dtype=object)


def read_feature(table: Table, name: str) -> np.ndarray:
    """Text as it is, or numbers. Their spelling is not kept, since it may tell one source from another."""
    numbers = _plain_feature(table, name)
    if numbers is None:
        cells = table.require(name)
        if not mostly_numbers(cells):
            return texts(cells)
        holes = [cell.casefold() in MISSING for cell in cells]
        try:
            numbers = parse_numbers(
                table, ["0" if hole else cell for cell, hole in zip(cells, holes, strict=True)]
            )
        except Refusal as refusal:
            raise Refusal(
                f"{refusal} Or leave the column out, with --drop {abbreviate(name)!r}."
            ) from refusal
        numbers[holes] = np.nan
    if _are_serial_numbers(table, name, numbers):
        return np.where(np.isnan(numbers), "", texts(table.require(name)))
    return numbers


def _plain_feature(table: Table, name: str) -> np.ndarray | None:
    """The quick way, for a column of nothing but plain numbers and holes."""
    (first,) = table.cells_at(name, np.array([0]))
    if first.casefold() not in MISSING and not mostly_numbers([first]):
        return None
    numbers = table.plain_numbers(name)
    if numbers is None:
        return None
    odd = np.flatnonzero(~(np.abs(numbers) < LARGEST))
    only_holes = MISSING.issuperset(map(str.casefold, set(table.cells_at(name, odd))))
    return numbers if only_holes and len(odd) < len(numbers) else None


def _are_serial_numbers(table: Table, name: str, numbers: np.ndarray) -> bool:
    """Whether they are whole numbers that floats would spoil: 007, or one of 20 digits."""
    if (np.abs(numbers - np.rint(numbers)) > 0).any():
        return False
    extremes = np.array(
        [np.nanargmin(np.where(numbers == 0, np.inf, np.abs(numbers))), np.nanargmax(np.abs(numbers))]
    )
    smallest, largest = (cell.removeprefix("-") for cell in table.cells_at(name, extremes))
    padded = smallest.isdigit() and len(smallest) > 1 and smallest.startswith("0")
    return padded or (largest.isdigit() and int(largest) >= _EXACT_BELOW)


def holds_classes(table: Table, name: str) -> bool:
    """Text does, and so do up to 30 whole numbers with five rows for each."""
    cells = _target_cells(table, name)
    distinct = set(cells)
    few = len(distinct) <= min(30, len(cells) / 5)
    return (few and all(map(_WHOLE.fullmatch, distinct))) or not mostly_numbers(cells)


def read_classes(table: Table, name: str) -> np.ndarray:
    cells = _target_cells(table, name)
    if all(map(_WHOLE.fullmatch, set(cells))):  # a class called 1 comes out of a column of floats as 1.0
        cells = [cell.removesuffix(".0") for cell in cells]
    return texts(cells)


def _target_cells(table: Table, name: str) -> list[str]:
    cells = _filled(table, name)
    errors = set(filter(_ERROR.fullmatch, set(cells)))
    if errors:
        rows = listing(row for row, cell in zip(table.rows, cells, strict=True) if cell in errors)
        raise Refusal(f"{table.name}: {name} is an error value in row {rows}.\nCorrect or delete those rows.")
    return cells


def _filled(table: Table, name: str) -> list[str]:
    cells = table.require(name)
    if "" in cells:
        rows = listing(row for row, cell in zip(table.rows, cells, strict=True) if not cell)
        raise Refusal(f"{table.name}: {name} is empty in row {rows}.\nFill those cells, or delete the rows.")
    return cells


def read_ids(table: Table, name: str) -> np.ndarray:
    cells = _filled(table, name)
    if len(set(cells)) < len(cells):
        repeated = [cell for cell, count in Counter(cells).items() if count > 1]
        if all(map(looks_rounded, cells)):
            advice = "These were rounded, as a spreadsheet does to long numbers. To keep them, save as text."
        else:
            advice = f"If rows with one {name} belong together, add --group {abbreviate(name)!r}."
        raise Refusal(
            f"{table.name}: {name} repeats {listing(repeated)}.\n"
            f"Leave out --id, and ids are made for you. {advice}"
        )
    return np.array(cells, dtype=object)


def one_spelling(groups: np.ndarray) -> np.ndarray:
    """`Run 7` and `run 7` are one group, as are 7 and 7.0. Each takes the spelling that came first."""
    by_key: dict[str, str] = {}
    spelling = {
        cell: by_key.setdefault(match_key(cell.removesuffix(".0")), cell)
        for cell in dict.fromkeys(groups.tolist())
    }
    return np.array([spelling[cell] for cell in groups.tolist()], dtype=object)


def read_groups(table: Table, name: str) -> np.ndarray:
    return texts(_filled(table, name))


def read_weights(table: Table, name: str) -> np.ndarray:
    weights = table.numbers(name)
    negative = np.flatnonzero(weights < 0)
    if len(negative):
        rows = listing(table.rows[index] for index in negative.tolist())
        raise Refusal(
            f"{table.name}: {name} is negative in row {rows}.\n"
            "A score would reward mistakes on those rows. Delete them, or give each a weight of 0 or more."
        )
    if not weights.any():
        raise Refusal(f"{table.name}: {name} is 0 in every row, so nothing would be scored.")
    return weights
