"""One submission's scores."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from grader.display.blocks import Block, Displayable, Folded, Grid, Heading, HeatMap, Sentences, Stamp
from grader.errors import Refusal, counted, listing
from grader.scoring import classification, regression
from grader.scoring.answers import AnswerKey
from grader.scoring.confusion import Confusion
from grader.scoring.score import Score
from grader.scoring.spec import Spec

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

STATISTICS = {"classification": classification, "regression": regression}
"""For each kind of challenge, the module with its `values`, `scores` and `differences`."""


@dataclass(frozen=True, eq=False, repr=False)
class Report(Displayable):
    """Scores with 95% intervals: `report.metrics["f1_macro"].value`, `.low` and `.high`."""

    name: str
    key: AnswerKey
    predicted: np.ndarray
    metrics: dict[str, Score]
    matrix: Confusion | None = None
    slices: dict[str, Slice] = field(default_factory=dict)

    @property
    def data(self) -> str:
        """Whether the challenge is "real" or "simulated"."""
        return self.key.spec.data

    @property
    def score(self) -> Score:
        """The score that the challenge ranks by."""
        return self.metrics[self.key.spec.metric]

    @property
    def per_class(self) -> pd.DataFrame:
        """Precision, recall, F1 and support, one row per class."""
        import pandas as pd

        return pd.DataFrame.from_dict(self._matrix().per_class(), orient="index")

    @property
    def confusion(self) -> pd.DataFrame:
        """Counts, with true classes as rows and predicted classes as columns."""
        import pandas as pd

        matrix = self._matrix()
        return pd.DataFrame(matrix.counts, matrix.labels, matrix.labels).rename_axis(
            index="true", columns="predicted"
        )

    def plot_confusion(self, ax: Axes | None = None, normalise: bool = True) -> Axes:
        """The confusion matrix as a heat map: shares of each true class, or counts."""
        from grader.figures import plot_confusion, stamp

        return stamp(plot_confusion(self._matrix(), ax, normalise), self.data)

    def _matrix(self) -> Confusion:
        if self.matrix is None:
            raise Refusal(f"{self.key.spec.name} is a regression: it has no classes. See .metrics instead.")
        return self.matrix

    def to_dict(self) -> dict[str, Any]:
        """What `glitchlab grade --json` prints."""
        result = {"challenge": self.key.spec.name, "data": self.data, "name": self.name}
        result_of_all = Slice(len(self.predicted), self.metrics).to_dict()
        if self.matrix is None:
            return result | result_of_all | {"slices": {n: s.to_dict() for n, s in self.slices.items()}}
        return {
            **result,
            **result_of_all,
            "averages": self.matrix.averages(),
            "per_class": self.matrix.per_class(),
            "confusion": {"labels": self.matrix.labels, "counts": self.matrix.counts.tolist()},
            "worst_confusions": self.matrix.worst(),
        }

    def blocks(self) -> list[Block]:
        spec = self.key.spec
        return [Heading(f"{spec.title}: {self.name}"), Stamp(spec.data), *self.details()]

    def details(self) -> list[Block]:
        """The page without its heading."""
        return describe(self.key.spec, self.to_dict())


def describe(spec: Spec, result: dict[str, Any], rows: str = "test row") -> list[Block]:
    """Tables and heat maps for what `Report.to_dict` returns."""
    parts = {"On all": result} | {f"{name}:": part for name, part in result.get("slices", {}).items()}
    header = [f"{name} {counted(part['rows'], rows)} (95% interval)" for name, part in parts.items()]
    scores = [
        [title, *(f"{Score.from_dict(part['metrics'][metric])}" for part in parts.values())]
        for metric, title in spec.titles.items()
    ]
    headline = Grid(["Score", *header], scores)
    if "confusion" not in result:
        return [headline]
    matrix = Confusion(result["confusion"]["labels"], np.array(result["confusion"]["counts"]))
    unseen = [name for name in spec.classes if name not in matrix.labels]
    caveat = f"Neither in these rows nor predicted, which widens macro F1's interval: {listing(unseen)}."
    return [
        headline,
        Sentences("", [caveat] if unseen else []),
        _measures("Average", matrix.averages()),
        Sentences("Worst confusions", matrix.worst()),
        HeatMap(matrix, normalise=True),
        Folded("Confusion matrix as counts", [HeatMap(matrix, normalise=False)]),
        Folded("Scores per class", [_measures("Class", matrix.per_class())]),
    ]


@dataclass(frozen=True)
class Slice:
    """The scores on some of the test rows."""

    rows: int
    metrics: dict[str, Score]

    def to_dict(self) -> dict[str, Any]:
        return {"rows": self.rows, "metrics": {name: each.to_dict() for name, each in self.metrics.items()}}


def _measures(title: str, table: dict[str, dict[str, float]]) -> Grid:
    columns = [name.capitalize() for name in next(iter(table.values()))]
    rows = [
        [name, *(f"{value:,}" if isinstance(value, int) else f"{value:.3f}" for value in row.values())]
        for name, row in table.items()
    ]
    return Grid([title, *columns], rows)


def score_predictions(key: AnswerKey, predicted: np.ndarray, name: str) -> Report:
    """Score what `read_submission` returned. Every interface of the kit comes through here."""
    spec = key.spec
    if spec.kind == "classification":
        matrix = Confusion.count(key.truth, predicted, spec.classes)
        return Report(name, key, predicted, classification.scores(key, predicted), matrix)
    masks = {title: (low <= key.truth) & (key.truth < high) for title, (low, high) in spec.slices.items()}
    slices = {
        title: Slice(int(keep.sum()), regression.scores(key, predicted, keep))
        for title, keep in masks.items()
        if keep.any()
    }
    return Report(name, key, predicted, regression.scores(key, predicted), slices=slices)
