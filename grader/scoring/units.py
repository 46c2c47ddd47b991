"""A unit is what is independent in a challenge: a row, a group, or a block of time.

Intervals, paired tests, cross-validation and an event's two parts all divide the rows by it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

MIN_UNITS = 8
"""With fewer there is no interval, and no entry is called better than another."""

STRETCHES = 32
"""Rows in time order, with no block length given, are divided in this many stretches at most."""


@dataclass(frozen=True, eq=False)
class Units:
    of_row: np.ndarray
    """Each row's unit, numbered from 0 with none left out."""
    in_time: bool
    """Whether they are in time order and neighbours may be alike, so that the data must set the blocks."""
    name: str
    """What to call them in a sentence."""

    @classmethod
    def from_groups(cls, groups: Sequence[str], in_time: bool) -> "Units":
        numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
        return cls(np.fromiter(map(numbers.__getitem__, groups), np.intp, len(groups)), in_time, "groups")

    @property
    def count(self) -> int:
        return int(self.of_row.max(initial=-1)) + 1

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
