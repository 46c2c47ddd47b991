"""Reads a table that was sent to the server, in only those formats whose cost the size limit bounds.

A small Parquet or ROOT file can unpack to far more than its size inside its library, where no limit reaches.
"""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from grader.errors import Refusal
from grader.reading.cells import Table
from grader.reading.delimited import as_utf8, parse_text
from grader.reading.headers import HEADER_WITHIN
from grader.reading.tables import PARQUET, ROOT, ZIP, unpacked

MOST_COLUMNS = 2000
"""The CSV reader sets memory aside for each column, so a header of nothing but commas could exhaust it."""


def parse_upload(content: bytes, name: str, expected: Sequence[str], limit: int) -> Table:
    """CSV (plain, zipped or gzipped) or xlsx."""
    content = unpacked(content, name, limit)
    if content.startswith((PARQUET, ROOT)):
        raise Refusal(
            f"{name} is Parquet or ROOT, and the server takes only CSV and xlsx.\n"
            "Save it as CSV, or send it with `glitchlab submit` or from a notebook, which convert it."
        )
    if content.startswith(ZIP):
        from grader.reading.workbooks import parse_workbook

        return parse_workbook(content, name, expected, limit)
    content, notes = as_utf8(content, name, None)
    if max(_columns(content, delimiter) for delimiter in ",;\t|") > MOST_COLUMNS:
        raise Refusal(f"{name} has over {MOST_COLUMNS:,} columns. Keep only the columns needed.")
    return replace(parse_text(content, name, expected, None), notes=notes)


def _columns(content: bytes, delimiter: str) -> int:
    """The width of the widest row that could be the header."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    widest = 0
    with suppress(csv.Error):  # the reader explains that, if this is the file's delimiter
        for row in islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), HEADER_WITHIN):
            widest = max(widest, len(row))
    return widest
