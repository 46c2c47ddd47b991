"""One class name for each row."""

from typing import Any

import numpy as np

from grader.display.blocks import Block
from grader.errors import Refusal
from grader.reading.labels import FROM_PROBABILITIES
from grader.reading.tables import Table
from grader.scoring import confusion
from grader.scoring.kind import Kind
from grader.scoring.rows import Rows


class Classification(Kind):
    """Held as each class's position in `classes`."""

    has_classes = True
    default_metric = "f1_macro"
    stored_as = "u1"
    holds_names = True

    @property
    def instructions(self) -> str:
        return FROM_PROBABILITIES

    def read(self, table: Table, spare: list[str]) -> np.ndarray:
        if table.title_of(self.target) is not None:
            return self.read_truth(table, self.target)
        if len(spare) == 1:  # class names speak for themselves, whatever their column is called
            return self.read_truth(table, spare[0])
        if len(spare) == len(self.classes):
            raise Refusal(
                f"{table.name} has no {self.target} column, but one column for each of the "
                f"{len(spare)} classes, like probabilities.\n{FROM_PROBABILITIES}"
            )
        return self.read_truth(table, self.target)

    def to_columns(self, predicted: np.ndarray) -> dict[str, list[Any]]:
        return {self.target: [self.classes[code] for code in predicted.tolist()]}

    def constant(self, targets: Any, weights: Any = None) -> dict[str, Any]:
        sizes = confusion.class_sizes(targets, weights, self.classes)
        return {self.target: self.classes[sizes.argmax()]}

    def details(self, rows: Rows) -> dict[str, Any]:
        return confusion.details(rows)

    def blocks(self, details: dict[str, Any]) -> list[Block]:
        return confusion.blocks(details, self.classes)


KIND = Classification
