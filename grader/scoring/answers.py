"""The true targets of a challenge's test rows, with their weights and units."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np

from grader.errors import Refusal, listing
from grader.reading.tables import Table
from grader.scoring.rows import Rows, class_labels
from grader.scoring.spec import Spec
from grader.scoring.units import Units


@dataclass(frozen=True, eq=False)
class AskedRows:
    """What a submission is checked against. It holds no answers, so a participant's machine can have it."""

    spec: Spec
    ids: list[str] = field(repr=False)
    """In the order of test.csv."""
    training_ids: Callable[[], Collection[str]] = field(default=frozenset, repr=False, kw_only=True)
    """Called only to explain a refusal."""

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))


@dataclass(frozen=True, eq=False)
class AnswerKey(AskedRows):
    truth: np.ndarray = field(repr=False)
    """Numbers, or each class as its position in `spec.classes`."""
    weights: np.ndarray = field(repr=False)
    units: Units = field(repr=False)
    metric_file: Path | None = None

    @classmethod
    def from_table(cls, spec: Spec, table: Table, order: np.ndarray, asked: AskedRows) -> "AnswerKey":
        """`order` gives the table's row for each of the asked ids."""
        weights = table.numbers(spec.weight) if spec.weight else np.ones(len(order))
        negative = np.flatnonzero(weights < 0)
        if len(negative):
            rows = listing(table.rows[index] for index in negative.tolist())
            raise Refusal(f"{table.name}: the weight {spec.weight} is negative in row {rows}.")
        groups = table.require(spec.group) if spec.group else None
        units = spec.units(len(order), groups and [groups[index] for index in order.tolist()])
        truth = spec.prediction.read_truth(table, spec.target)
        return cls(spec, asked.ids, truth[order], weights[order], units, training_ids=asked.training_ids)

    def targets(self) -> list[str] | list[float]:
        """The class names, or the numbers."""
        values = self.truth.tolist()
        return [self.spec.classes[code] for code in values] if self.spec.classes else values

    def subset(self, keep: np.ndarray) -> "AnswerKey":
        """The rows where the boolean array `keep` is true."""
        ids = list(compress(self.ids, keep.tolist()))
        units = self.units.subset(keep)
        return replace(self, ids=ids, truth=self.truth[keep], weights=self.weights[keep], units=units)

    def rows(self, predicted: np.ndarray) -> Rows:
        """What a metric's formula takes."""
        spec = self.spec
        # Where no class is the signal, the one that sorts last stands in, as in scikit-learn.
        last = int(class_labels(spec.classes).argmax()) if spec.classes else -1
        signal = spec.classes.index(spec.signal_class) if spec.signal_class else last
        totals = [spec.totals[name] for name in spec.classes] if spec.totals else []
        return Rows(self.truth, predicted, self.weights, spec.classes, signal, totals)
