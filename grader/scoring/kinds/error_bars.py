"""A number and its standard deviation, `sigma`, for each row."""

import inspect
from typing import Any

import numpy as np

from grader.display.blocks import Block, Pictures
from grader.display.charts import Chart, Curve
from grader.errors import Refusal
from grader.reading.tables import Table, match_key
from grader.scoring.kinds.regression import BINS, Regression, histogram
from grader.scoring.rows import Rows

SIGMA = "sigma"
PULL_REACH = 5


class ErrorBars(Regression):
    """Held as two columns: the number and sigma."""

    default_metric = "crps"
    asks_for_spread = True

    @property
    def columns(self) -> list[str]:
        return [self.target, SIGMA]

    @property
    def instructions(self) -> str:
        return (
            f"Give the best estimate in the column {self.target}, and its standard deviation, above 0, "
            f"in the column {SIGMA}."
        )

    def check_names(self, id_column: str) -> None:
        if SIGMA in (self.target, id_column):
            role = "target" if self.target == SIGMA else "id"
            raise Refusal(
                f"The {role} cannot be called {SIGMA}: in a submission, the error bars take that name.\n"
                f"Rename that column in your table, such as to {SIGMA}_{role}."
            )
        super().check_names(id_column)

    def read(self, table: Table, spare: list[str]) -> np.ndarray:
        if table.title_of(SIGMA) is None:
            table.require(SIGMA, self.instructions)
        # Case is forgiven in titles, but a target called Sigma must not pass for its own error bar.
        if match_key(self.target) == SIGMA and not set(self.columns) <= set(table.header):
            raise Refusal(f"{table.name} needs both {self.target} and {SIGMA}.\n{self.instructions}")
        others = [title for title in spare if match_key(title) != SIGMA]
        return np.column_stack([super().read(table, others), table.numbers(SIGMA)])

    @staticmethod
    def faults(predicted: np.ndarray) -> dict[str, np.ndarray]:
        return {"sigma is not above 0": predicted[:, 1] < 1e-100}

    def constant(self, targets: Any, weights: Any = None) -> dict[str, Any]:
        guess = super().constant(targets, weights)
        misses = np.asarray(targets, dtype=float) - guess[self.target]
        return guess | {SIGMA: float(np.sqrt(np.average(misses**2, weights=weights))) or 1.0}

    def ask(self, model: Any, features: Any) -> np.ndarray:
        final_step = model[-1] if hasattr(model, "steps") else model
        takes_request = "return_std" in inspect.signature(final_step.predict).parameters
        answer = model.predict(features, return_std=True) if takes_request else model.predict(features)
        answer = np.column_stack(answer) if isinstance(answer, tuple) else np.asarray(answer)
        if answer.shape[1:] != (2,):
            raise Refusal(
                "this challenge needs error bars. Let predict() return two columns, the estimate and its "
                "standard deviation, or take return_std=True as BayesianRidge's does."
            )
        return answer

    def details(self, rows: Rows) -> dict[str, Any]:
        pulls = rows.errors / rows.predicted[:, 1]
        return {"pulls": histogram(pulls, rows.weights, PULL_REACH), **super().details(rows)}

    def blocks(self, details: dict[str, Any]) -> list[Block]:
        across = np.linspace(-PULL_REACH, PULL_REACH, 81)
        gaussian = np.exp(-(across**2) / 2) / np.sqrt(2 * np.pi) * (2 * PULL_REACH / BINS)
        curves = [
            Curve("this entry", details["pulls"]["edges"], details["pulls"]["shares"], "steps"),
            Curve("honest error bars", across.tolist(), gaussian.tolist(), "guide"),
        ]
        pulls = Chart("pulls", "Pulls", "(predicted minus true) / sigma", "share of the rows", curves)
        return [Pictures([pulls, self.error_chart(details)])]


KIND = ErrorBars
