"""Measures how well the test targets can be copied from training rows, for the leak checks."""

import re
from dataclasses import dataclass

import numpy as np

from grader.authoring.columns import is_text
from grader.scoring.units import codes_of

HOLE = -1e300
"""Where a missing number stands in a column's order: apart from all others."""


@dataclass(frozen=True)
class Answers:
    """The targets, and which rows are which."""

    values: np.ndarray
    """A code for each row's class, or the rank of its number, so that no outlier decides a check."""
    classes: int
    """0 for numbers."""
    train: np.ndarray
    test: np.ndarray

    @classmethod
    def of(cls, targets: np.ndarray, train: np.ndarray, test: np.ndarray) -> "Answers":
        if is_text(targets):
            codes = codes_of(targets)
            return cls(codes, int(codes.max()) + 1, train, test)
        return cls(np.searchsorted(np.sort(targets), targets).astype(float), 0, train, test)

    def chance_loss(self, guess: np.ndarray, actual: np.ndarray) -> float:
        """The mean loss if the same guesses were dealt out at random."""
        if self.classes:
            shares = [np.bincount(codes, minlength=self.classes) / len(codes) for codes in (guess, actual)]
            return float(1 - shares[0] @ shares[1])
        return float(guess.var() + actual.var() + (guess.mean() - actual.mean()) ** 2)

    def skill(self, sources: np.ndarray, rows: np.ndarray) -> float:
        """How well the targets of the rows `sources` predict those of `rows`: 0 by chance, and 1 at best.

        It is Cohen's kappa for classes, and Lin's concordance of the ranks for numbers.
        """
        if not len(rows):
            return 0.0
        guess = self.values[sources]
        actual = self.values[rows]
        chance = self.chance_loss(guess, actual)
        loss = np.mean(guess != actual) if self.classes else np.mean((guess - actual) ** 2)
        return float(1 - loss / chance) if chance > 0 else 0.0

    def nearest(self, places: np.ndarray, other_value: bool = False) -> np.ndarray:
        """For each test row the training row that is nearest in `places`, or the nearest that differs."""
        ordered = self.train[np.argsort(places[self.train])]
        known = places[ordered]
        wanted = places[self.test]
        below = np.searchsorted(known, wanted, "left") - 1
        above = np.searchsorted(known, wanted, "right") if other_value else below + 1
        below = np.where(below < 0, above, below).clip(0, len(known) - 1)
        above = np.where(above == len(known), below, above)
        return ordered[np.where(wanted - known[below] < np.abs(known[above] - wanted), below, above)]

    def order_tells(self, places: np.ndarray) -> bool:
        """Whether copying from the nearest training row is far better than chance."""
        beyond_chance = min(0.8, max(0.3, 4 / np.sqrt(len(self.test))))
        return self.skill(self.nearest(places), self.test) > beyond_chance


def natural_places(names: np.ndarray) -> np.ndarray:
    """Where each name stands among them: by its value if all are numbers, and else with run9 before run10."""
    try:
        return np.nan_to_num(names.astype(float), nan=HOLE)
    except ValueError:
        cells = names.tolist()
        ordered = sorted(
            set(cells), key=lambda cell: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), cell), cell)
        )
        place = {cell: position for position, cell in enumerate(ordered)}
        return np.array([place[cell] for cell in cells], dtype=float)
