"""The test rows as a metric's formula sees them. Needs only NumPy, since the exports carry this file."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """`top / bottom`, and 0 where `bottom` is 0, as scikit-learn has it."""
    return top / np.where(bottom > 0, bottom, 1)


def are_whole_numbers(classes: list[str]) -> bool:
    """Whether pandas would read these class names as integers."""
    return bool(classes) and all(re.fullmatch(r"0|-?[1-9]\d{0,8}", name) for name in classes)


def class_labels(classes: list[str]) -> np.ndarray:
    """The classes as scikit-learn is given them. It orders them by sorting these."""
    return np.array(classes, dtype=int if are_whole_numbers(classes) else object)


@dataclass(frozen=True, eq=False)
class Rows:
    """Truth and predictions, and weighted sums over them.

    A formula reaches the rows only through the sums, whose first axis runs over versions of the test set.
    Here there is one version. `jackknife.Resampled` has many, so the same formula gives an interval too.
    """

    truth: np.ndarray
    """Numbers, or each class as its position in `classes`."""
    predicted: np.ndarray
    weights: np.ndarray
    classes: list[str]
    signal: int
    """The position of the class that is searched for."""
    totals: list[float]
    """For each class, what its weights add up to in the whole experiment. Empty if they are not rescaled."""

    def for_scikit_learn(self) -> tuple[np.ndarray, np.ndarray]:
        """Truth and predictions as its metrics take them, and so an organiser's own."""
        if not self.classes:
            return self.truth, self.predicted
        names = class_labels(self.classes)
        if self.predicted.ndim == 1:
            return names[self.truth], names[self.predicted]
        columns = self.signal if len(names) == 2 else np.argsort(names)
        return names[self.truth], self.predicted[:, columns]

    def sum(self, values: np.ndarray | float = 1.0) -> np.ndarray:
        """The weighted sum of a value for each row. Shape (versions,)."""
        return np.array([np.sum(self.weights * values)])

    def sum_by_class(self, classes: np.ndarray, values: np.ndarray | float = 1.0) -> np.ndarray:
        """The same, apart for each class. `classes` gives each row's. Shape (versions, classes)."""
        return np.bincount(classes, self.weights * values, len(self.classes))[None]

    @cached_property
    def total(self) -> np.ndarray:
        return self.sum()

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.sum(values) / self.total

    @cached_property
    def called(self) -> np.ndarray:
        """The predicted class, or of probabilities the likeliest."""
        return self.predicted if self.predicted.ndim == 1 else self.predicted.argmax(axis=1)

    @cached_property
    def errors(self) -> np.ndarray:
        """The predicted number minus the true one, leaving any error bar aside."""
        return (self.predicted if self.predicted.ndim == 1 else self.predicted[:, 0]) - self.truth

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return self.sum_by_class(self.truth)

    @cached_property
    def hits(self) -> np.ndarray:
        """How much of each class was called by its name."""
        return self.sum_by_class(self.truth, self.called == self.truth)

    @cached_property
    def true_or_called(self) -> np.ndarray:
        """For each class, its size plus how much was called by its name: the denominator of F1."""
        return self.class_sizes + self.sum_by_class(self.called)

    @cached_property
    def class_f1(self) -> np.ndarray:
        return ratio(2 * self.hits, self.true_or_called)
