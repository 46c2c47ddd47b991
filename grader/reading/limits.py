"""How large a table may be."""

from grader.errors import Refusal

MAX_BYTES = 100_000_000
MAX_OWN_BYTES = 500_000_000
"""For an organiser's table, and the files of the challenge that is made from it."""
MAX_ROWS = 2_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 20_000_000

SAVE_AGAIN = "Save it again as CSV (UTF-8) or xlsx."


def refuse_many_cells(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Refusal(f"{name} is over the limit of {MAX_COLUMNS:,} columns.")
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise Refusal(f"{name} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells.")


def refuse_unpacked_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise Refusal(
            f"{name} unpacks to over the limit of {limit / 1e6:g} MB. Keep only the columns needed."
        )
