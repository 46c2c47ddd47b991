"""A unit is what is independent in a challenge: a row, a group, or a block of time.

Intervals, paired tests, cross-validation and an event's two parts all divide the rows by it.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

MIN_UNITS = 8
"""With fewer there is no interval, and no entry is called better than another."""

STRETCHES = 32
"""Rows in time order, with no block length given, are divided in this many stretches at most."""


def codes_of(column: np.ndarray) -> np.ndarray:
    """Numbers the different values from 0, in the order in which they first appear."""
    values = column.tolist()
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(codes.__getitem__, values), np.intp, len(values))


@dataclass(frozen=True, eq=False)
class Units:
    of_row: np.ndarray
    """Each row's unit, numbered from 0 with none left out."""
    in_time: bool
    """Whether they are in time order and neighbours may be alike, so that the data must set the blocks."""
    name: str
    """What to call them in a sentence."""

    @property
    def count(self) -> int:
        return int(self.of_row.max(initial=-1)) + 1

    def to_dict(self) -> dict[str, str | int | None]:
        """For a report or a receipt. In time, how many are independent depends on the entry."""
        return {"name": self.name, "count": None if self.in_time else self.count}

    def subset(self, keep: np.ndarray) -> "Units":
        return Units(np.unique(self.of_row[keep], return_inverse=True)[1], self.in_time, self.name)

    def pooled(self, most: int) -> np.ndarray:
        """Each row's pool, of `most` at most. Pools of whole units are as independent as the units are."""
        count = self.count
        if count <= most:
            return self.of_row
        order = np.arange(count) if self.in_time else _shuffled(count)
        return (order * most // count)[self.of_row]

    def indivisible(self) -> np.ndarray:
        """A number for each row. Rows that share one must stay on one side of any division."""
        return self.pooled(STRETCHES) if self.in_time else self.of_row


@lru_cache(maxsize=4)
def _shuffled(count: int) -> np.ndarray:
    # The same on every call. Unlike those of `Generator`, NumPy never changes these draws.
    return np.random.RandomState(0).permutation(count)
