"""Gives the times of a column one format, since `pandas.to_datetime` reads no mixture.

Spreadsheets and Parquet files store times as numbers, and each comes out as text only as long as it needs:
a bare date at midnight, and a fraction only between the seconds.
"""

import re

from grader.reading.numbers import MISSING

# These match a cell's shape, which is the cell with a 0 for each digit.
_CLOCK = r"00:00(?::00(?:\.0+)?)?"
_ZONE = r"(?P<zone>Z|[+-]00:?00|)"
_DATE = re.compile(rf"(?P<time>0000-00-00(?:[T ]{_CLOCK})?){_ZONE}")
_TIME_OF_DAY = re.compile(rf"(?P<time>{_CLOCK}){_ZONE}")
_TO_SHAPE = str.maketrans("123456789", "0" * 9)


def in_one_format(cells: list[str]) -> list[str]:
    """ISO times, each filled up with zeros to the format of the longest. Other cells stay as they are.

    If there is nothing to change, or the column does not start with a time, the same list comes back.
    """
    first = next((cell for cell in cells if cell.casefold() not in MISSING), "").translate(_TO_SHAPE)
    pattern = _DATE if _DATE.fullmatch(first) else _TIME_OF_DAY
    if not pattern.fullmatch(first):
        return cells
    shapes = "\0".join(cells).translate(_TO_SHAPE).split("\0")
    times = {shape: match["time"] for shape in dict.fromkeys(shapes) if (match := pattern.fullmatch(shape))}
    if len(times) == 1 or len(shapes) != len(cells):
        return cells
    longest = max(times.values(), key=len)
    separator = "T" if "T" in longest else " "

    def filled_up(cell: str, length: int) -> str:
        time = cell[:length].replace(" ", "T").replace("T", separator)
        zone = cell[length:].replace("Z", "+00:00")
        return time + longest[length:] + zone

    return [
        filled_up(cell, len(times[shape])) if shape in times else cell
        for cell, shape in zip(cells, shapes, strict=True)
    ]
