"""What a kind of prediction must know: how it is read, stored, asked of a model, and drawn."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from grader.display.blocks import Block
from grader.errors import Refusal, abbreviate, counted, listing
from grader.reading.labels import parse_labels
from grader.reading.tables import Table
from grader.scoring.rows import Rows


@dataclass(frozen=True)
class Kind(ABC):
    """One challenge's predictions. They are held as an array with an entry, or a row, for each test row."""

    target: str
    classes: list[str]
    unit: str

    has_classes: ClassVar[bool]
    default_metric: ClassVar[str]
    stored_as: ClassVar[str] = "<f8"
    """The NumPy type in an event's database."""
    asks_for_spread: ClassVar[bool] = False
    """Whether a model must also say how far off it may be."""
    holds_names: ClassVar[bool] = False
    """Whether a submission's cells are class names, and not numbers."""

    @property
    def columns(self) -> list[str]:
        """What a submission holds beside the id."""
        return [self.target]

    def check_names(self, id_column: str) -> None:
        """Refuse an id column whose name a submission needs for its predictions."""
        if id_column in self.columns:
            raise Refusal(
                f"a submission needs the column {abbreviate(id_column)} for its predictions, so the ids "
                "cannot have that name. Rename their column in your table."
            )

    @property
    def headings(self) -> list[str]:
        """What marks a submission's header, even one that lacks some of the `columns`."""
        return list(dict.fromkeys([self.target, *self.columns]))

    @property
    @abstractmethod
    def instructions(self) -> str:
        """Tells participants what those columns hold."""

    @abstractmethod
    def read(self, table: Table, spare: list[str]) -> np.ndarray:
        """The predictions in the table's order. `spare` are its columns that are neither id nor feature."""

    def read_truth(self, table: Table, title: str) -> np.ndarray:
        """A column of class names as positions in `classes`, or one of numbers."""
        if not self.has_classes:
            return table.numbers(title)
        return parse_labels(table, table.filled(title), self.classes)

    @staticmethod
    def faults(predicted: np.ndarray) -> dict[str, np.ndarray]:
        """For each thing that finite numbers can still get wrong, the rows that do.

        The exports carry this function's source, so it may use nothing but NumPy.
        """
        return {}

    def from_array(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """The columns of what a model returned, which has one entry or one row for each test row."""
        values = values.reshape(len(values), -1)
        if values.shape[1] != len(self.columns):
            raise Refusal(
                f"The submission has {counted(values.shape[1], 'value')} for each test row, and needs "
                f"{len(self.columns)}.\n{self.instructions}"
            )
        return dict(zip(self.columns, values.T, strict=True))

    def to_columns(self, predicted: np.ndarray) -> dict[str, list[Any]]:
        """What `read` would read back as these predictions."""
        return dict(zip(self.columns, predicted.reshape(len(predicted), -1).T.tolist(), strict=True))

    @abstractmethod
    def constant(self, targets: Any, weights: Any = None) -> dict[str, Any]:
        """The best guess that ignores the features, by column, from the training rows."""

    def ask(self, model: Any, features: Any) -> np.ndarray:
        """A fitted scikit-learn model's predictions, as an array that serves as a submission."""
        return np.asarray(model.predict(features))

    def imaginary_predictions(self, classes: np.ndarray) -> np.ndarray:
        """A sure prediction of each of those classes. See `jackknife.py`."""
        return classes

    @abstractmethod
    def details(self, rows: Rows) -> dict[str, Any]:
        """What a report holds beside the scores, as plain JSON."""

    @abstractmethod
    def blocks(self, details: dict[str, Any]) -> list[Block]:
        """The tables and pictures of those details."""

    def refuse_faults(self, table: Table, predicted: np.ndarray) -> None:
        for fault, wrong in self.faults(predicted).items():
            indices = np.flatnonzero(wrong)
            if len(indices):
                rows = listing(f"row {table.rows[index]}" for index in indices[:4])
                raise Refusal(
                    f"{abbreviate(table.name, 200)}: {fault} in {counted(len(indices), 'row')}: {rows}.\n"
                    + self.instructions
                )
