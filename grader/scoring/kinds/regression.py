"""One number for each row."""

import re
from typing import Any

import numpy as np

from grader.display.blocks import Block, Pictures
from grader.display.charts import Chart, Curve
from grader.reading.tables import Table, match_key
from grader.scoring.kind import Kind
from grader.scoring.rows import Rows

BINS = 30


class Regression(Kind):
    has_classes = False
    default_metric = "rmse"

    @property
    def instructions(self) -> str:
        return f"Give one number for each row, in the column {self.target}."

    def read(self, table: Table, spare: list[str]) -> np.ndarray:
        # Stray numbers could be anything. They need a title such as "prediction", or pandas' own 0.
        telling = rf"pred|hat|^[0y]$|{re.escape(match_key(self.target))}"
        if (
            table.title_of(self.target) is None
            and len(spare) == 1
            and re.search(telling, match_key(spare[0]))
        ):
            return table.numbers(spare[0])
        return table.numbers(self.target)

    def constant(self, targets: Any, weights: Any = None) -> dict[str, Any]:
        return {self.target: float(np.average(np.asarray(targets, dtype=float), weights=weights))}

    def details(self, rows: Rows) -> dict[str, Any]:
        reach = 4 * float(np.mean(np.abs(rows.errors))) or 1.0
        return {"errors": histogram(rows.errors, rows.weights, reach)}

    def blocks(self, details: dict[str, Any]) -> list[Block]:
        return [Pictures([self.error_chart(details)])]

    def error_chart(self, details: dict[str, Any]) -> Chart:
        errors = details["errors"]
        across = "predicted minus true" + (f" ({self.unit})" if self.unit else "")
        steps = Curve("this entry", errors["edges"], errors["shares"], "steps")
        return Chart(
            "errors", "Errors (the end bins hold all beyond them)", across, "share of the rows", [steps]
        )


def histogram(values: np.ndarray, weights: np.ndarray, reach: float) -> dict[str, list[float]]:
    """Each bin's share of the rows, from -reach to reach. Those outside count in the end bins."""
    bins = ((values / reach + 1) * (BINS / 2)).clip(0, BINS - 1).astype(int)
    shares = np.bincount(bins, weights, BINS) / (weights.sum() or 1)
    return {"edges": np.linspace(-reach, reach, BINS + 1).tolist(), "shares": shares.tolist()}


KIND = Regression
