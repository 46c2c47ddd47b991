"""The true targets of a challenge's test rows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from grader.errors import Refusal, abbreviate, counted, listing
from grader.reading.labels import parse_labels
from grader.reading.numbers import parse_numbers
from grader.reading.tables import Table
from grader.scoring.spec import Spec


@dataclass(frozen=True, eq=False)
class AnswerKey:
    """Ids and targets in the order of test.csv. A class is held as its position in `spec.classes`."""

    spec: Spec
    ids: list[str] = field(repr=False)
    truth: np.ndarray = field(repr=False)
    training_ids: Callable[[], Collection[str]] = field(default=frozenset, repr=False)
    """Called only to explain a refusal."""

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    def targets(self) -> list[str] | list[float]:
        """The class names, or the numbers."""
        values = self.truth.tolist()
        return [self.spec.classes[code] for code in values] if self.spec.classes else values

    def subset(self, keep: np.ndarray) -> "AnswerKey":
        """The rows where the boolean array `keep` is true."""
        return replace(self, ids=list(compress(self.ids, keep)), truth=self.truth[keep])


def parse_targets(table: Table, ids: list[str], cells: list[str], spec: Spec) -> np.ndarray:
    """A column of targets or predictions, as class numbers or floats."""
    if "" in cells:
        empty = [index for index, cell in enumerate(cells) if not cell]
        places = listing(f"row {table.rows[index]} (id {abbreviate(ids[index])})" for index in empty)
        raise Refusal(
            f"{table.name}: {counted(len(empty), 'row has', 'rows have')} an empty {spec.target}: {places}.\n"
            "Every row needs a value. A NaN, or a join that did not match, leaves such holes."
        )
    if spec.kind == "classification":
        return parse_labels(table, cells, spec.classes)
    return parse_numbers(table, cells)
