"""Precision, recall and F-measure from a confusion matrix, for the kinds that predict classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.display.blocks import Block, Folded, Grid, HeatMap, Sentences, amount
from grader.errors import listing
from grader.scoring.rows import Rows, ratio


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts[i, j]` rows are truly `labels[i]` and were called `labels[j]`. With weights, their sum.

    As in scikit-learn, a class that is neither in the test rows nor predicted is left out.
    """

    labels: list[str]
    counts: np.ndarray

    @classmethod
    def count(cls, rows: Rows) -> "Confusion":
        size = len(rows.classes)
        counts = np.bincount(rows.truth * size + rows.called, rows.weights, size * size).reshape(size, size)
        if (rows.weights == 1).all():
            counts = counts.astype(int)
        seen = np.flatnonzero(counts.sum(0) + counts.sum(1))
        return cls([rows.classes[code] for code in seen.tolist()], counts[np.ix_(seen, seen)])

    def _measures(self) -> dict[str, np.ndarray]:
        hits = self.counts.diagonal()
        actual = self.counts.sum(1)
        called = self.counts.sum(0)
        return {
            "precision": ratio(hits, called),
            "recall": ratio(hits, actual),
            "f1": ratio(2 * hits, actual + called),
        }

    def per_class(self) -> dict[str, dict[str, float]]:
        """Precision, recall, F1 and the number of true rows, by class."""
        columns = {**self._measures(), "support": self.counts.sum(1)}
        lines = zip(*(values.tolist() for values in columns.values()), strict=True)
        return {
            label: dict(zip(columns, line, strict=True))
            for label, line in zip(self.labels, lines, strict=True)
        }

    def averages(self) -> dict[str, dict[str, float]]:
        """Precision, recall and F1 under the micro, macro and weighted averages."""
        measures = self._measures()
        support = self.counts.sum(1)
        return {
            "micro": dict.fromkeys(measures, float(self.counts.trace() / support.sum())),
            "macro": {name: float(values.mean()) for name, values in measures.items()},
            "weighted": {name: float(values @ support / support.sum()) for name, values in measures.items()},
        }

    def worst(self) -> list[str]:
        """The five commonest mistakes, as sentences."""
        mistakes = self.counts - np.diag(self.counts.diagonal())
        order = np.argsort(-mistakes, axis=None, kind="stable")[:5]
        sentences = []
        for true, called in zip(*np.unravel_index(order, mistakes.shape), strict=True):
            wrong = mistakes[true, called].item()
            size = self.counts[true].sum().item()
            if wrong:
                sentences.append(
                    f"{amount(wrong)} of {amount(size)} {self.labels[true]} ({wrong / size:.0%}) "
                    f"{'was' if wrong == 1 else 'were'} called {self.labels[called]}."
                )
        return sentences


def class_sizes(targets: Any, weights: Any, classes: Sequence[str]) -> np.ndarray:
    """The number, or the weight, of the training rows of each class."""
    position = {name: code for code, name in enumerate(classes)}
    codes = np.array(
        [position.get(str(name), len(classes)) for name in np.asarray(targets).tolist()], dtype=int
    )
    return np.bincount(codes, weights, len(classes) + 1)[:-1]


def details(rows: Rows) -> dict[str, Any]:
    if not rows.weights.any():
        return {}
    matrix = Confusion.count(rows)
    return {
        "averages": matrix.averages(),
        "per_class": matrix.per_class(),
        "confusion": {"labels": matrix.labels, "counts": matrix.counts.tolist()},
        "worst_confusions": matrix.worst(),
    }


def blocks(details: dict[str, Any], classes: Sequence[str]) -> list[Block]:
    if "confusion" not in details:
        return []
    labels = details["confusion"]["labels"]
    counts = details["confusion"]["counts"]
    unseen = [name for name in classes if name not in labels]
    caveat = f"Neither in these rows nor predicted, so left out of the macro average: {listing(unseen)}."
    return [
        Sentences("", [caveat] if unseen else []),
        _grid("Average", details["averages"]),
        Sentences("Worst confusions", details["worst_confusions"]),
        HeatMap(labels, counts, normalise=True),
        Folded("Confusion matrix as counts", [HeatMap(labels, counts, normalise=False)]),
        Folded("Scores per class", [_grid("Class", details["per_class"])]),
    ]


def _grid(title: str, table: dict[str, dict[str, float]]) -> Grid:
    columns = [name.capitalize() for name in next(iter(table.values()))]
    rows = [
        [name, *(amount(value) if measure == "support" else f"{value:.3f}" for measure, value in row.items())]
        for name, row in table.items()
    ]
    return Grid([title, *columns], rows)
