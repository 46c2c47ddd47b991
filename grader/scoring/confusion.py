"""Precision, recall and F-measure, from the counts of a confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """`top / bottom`, and 0 where `bottom` is 0, as scikit-learn has it."""
    return top / np.where(bottom > 0, bottom, 1)


def averaged(hits: np.ndarray, actual: np.ndarray, called: np.ndarray) -> dict[str, np.ndarray]:
    """The headline scores. The last axis runs over classes: right, true and predicted rows of each."""
    f1 = ratio(2 * hits, actual + called)
    rows = actual.sum(-1)
    accuracy = hits.sum(-1) / rows
    return {
        "f1_macro": f1.sum(-1) / (actual + called > 0).sum(-1),
        "f1_micro": accuracy,
        "f1_weighted": (f1 * actual).sum(-1) / rows,
        "error_rate": 1 - accuracy,
    }


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts[i, j]` rows are truly `labels[i]` and were called `labels[j]`.

    As in scikit-learn, a class that is neither in the test rows nor predicted is left out.
    """

    labels: list[str]
    counts: np.ndarray

    @classmethod
    def count(cls, truth: np.ndarray, predicted: np.ndarray, classes: Sequence[str]) -> "Confusion":
        size = len(classes)
        counts = np.bincount(truth * size + predicted, minlength=size * size).reshape(size, size)
        seen = np.flatnonzero(counts.sum(0) + counts.sum(1))
        return cls([classes[code] for code in seen.tolist()], counts[np.ix_(seen, seen)])

    @property
    def shares(self) -> np.ndarray:
        """Each row divided by its sum, so that the diagonal is recall."""
        return ratio(self.counts, self.counts.sum(1, keepdims=True))

    def _measures(self) -> dict[str, np.ndarray]:
        hits, actual, called = self.counts.diagonal(), self.counts.sum(1), self.counts.sum(0)
        return {
            "precision": ratio(hits, called),
            "recall": ratio(hits, actual),
            "f1": ratio(2 * hits, actual + called),
        }

    def per_class(self) -> dict[str, dict[str, float]]:
        """Precision, recall, F1 and the number of true rows, by class."""
        columns = {**self._measures(), "support": self.counts.sum(1)}
        return {
            label: {name: values[index].item() for name, values in columns.items()}
            for index, label in enumerate(self.labels)
        }

    def averages(self) -> dict[str, dict[str, float]]:
        """Precision, recall and F1 under the micro, macro and weighted averages."""
        measures, support = self._measures(), self.counts.sum(1)
        return {
            "micro": dict.fromkeys(measures, float(self.counts.trace() / support.sum())),
            "macro": {name: float(values.mean()) for name, values in measures.items()},
            "weighted": {name: float(values @ support / support.sum()) for name, values in measures.items()},
        }

    def worst(self, most: int = 5) -> list[str]:
        """The commonest mistakes, as sentences."""
        mistakes = self.counts - np.diag(self.counts.diagonal())
        order = np.argsort(-mistakes, axis=None, kind="stable")[:most]
        return [
            f"{mistakes[i, j]:,} of {self.counts[i].sum():,} {self.labels[i]} ({self.shares[i, j]:.0%}) "
            f"{'was' if mistakes[i, j] == 1 else 'were'} called {self.labels[j]}."
            for i, j in zip(*np.unravel_index(order, mistakes.shape), strict=True)
            if mistakes[i, j]
        ]
