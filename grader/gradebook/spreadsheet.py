"""Writes tables that people open in a spreadsheet, where a name must never become a formula."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Rows = Sequence[Sequence[Any]]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]")


def _clean(cell: Any) -> Any:
    return _CONTROL.sub(" ", cell) if isinstance(cell, str) else cell


def as_csv(rows: Rows) -> str:
    """Text that starts like a formula gets an apostrophe in front."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell

    text = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons cannot find a formula inside a cell.
    for row in rows:
        cells = [inert(_clean(cell)) for cell in row]
        risky = any(isinstance(cell, str) and re.search("[;\t]", cell) for cell in cells)
        csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC if risky else 0).writerow(cells)
    return text.getvalue()


def save(rows: Rows, path: Path) -> None:
    """Write a new file: xlsx if the name says so, or else CSV with the mark that tells Excel it is UTF-8."""
    if path.suffix.lower() != ".xlsx":
        with path.open("x", encoding="utf-8-sig") as text:
            text.write(as_csv(rows))
        return
    import openpyxl

    book = openpyxl.Workbook()
    for down, row in enumerate(rows, 1):
        for across, value in enumerate(row, 1):
            cell = book.active.cell(down, across, _clean(value))
            if isinstance(value, str):
                cell.data_type = "s"
    with path.open("xb") as file:
        book.save(file)
