"""One submission's scores."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from grader.display.blocks import Block, Displayable, Grid, Heading, HeatMap, Pictures, Sentences, Stamp
from grader.errors import Refusal, counted, listing
from grader.scoring import own_metric
from grader.scoring.answers import AnswerKey
from grader.scoring.intervals import Estimate, interval
from grader.scoring.jackknife import jackknife
from grader.scoring.score import Score
from grader.scoring.spec import Spec
from grader.scoring.units import MIN_UNITS

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Report(Displayable):
    """One submission's scores, with 95% intervals. `Challenge.grade` makes it, and Jupyter displays it.

    Attributes
    ----------
    name : str
        What the submission is called.
    key : AnswerKey
        The rows that were scored, with their answers.
    predicted : array of shape (rows,) or (rows, columns)
        In the order of test.csv. A class is given as its position in `spec.classes`.
    estimates : dict
        For each metric, what its interval and paired tests are made from.
    slices : dict
        For each range of the target that is scored apart, its `rows` and `metrics`.
    row_name : str
        What the page calls a row.

    Examples
    --------
    >>> from challenge import open_challenge
    >>> task = open_challenge("glitches-sim")
    >>> report = task.grade(["Blip"] * len(task.test))
    >>> float(report.per_class.loc["Blip", "recall"])
    1.0
    >>> report.confusion.shape
    (22, 22)
    >>> report.to_html("always-blip.html")
    """

    name: str
    key: AnswerKey
    predicted: np.ndarray
    estimates: dict[str, Estimate]
    slices: dict[str, Slice] = field(default_factory=dict)
    row_name: str = "test row"

    @property
    def data(self) -> str:
        """Whether the challenge is "real" or "simulated"."""
        return self.key.spec.data

    @cached_property
    def metrics(self) -> dict[str, Score]:
        """The headline scores by name, the ranking one first."""
        return with_intervals(self.key.spec, self.estimates)

    @property
    def score(self) -> Score:
        """The score that the challenge ranks by."""
        return self.metrics[self.key.spec.metric]

    @cached_property
    def _details(self) -> dict[str, Any]:
        return self.key.spec.prediction.details(self.key.rows(self.predicted))

    def _class_detail(self, name: str) -> Any:
        if name not in self._details:
            raise Refusal(f"{self.key.spec.name} predicts numbers: it has no classes. See .metrics instead.")
        return self._details[name]

    @property
    def per_class(self) -> pd.DataFrame:
        """Precision, recall, F1 and support, one row per class."""
        import pandas as pd

        return pd.DataFrame.from_dict(self._class_detail("per_class"), orient="index")

    @property
    def confusion(self) -> pd.DataFrame:
        """Counts, or sums of weights, with true classes as rows and predicted classes as columns."""
        import pandas as pd

        matrix = self._class_detail("confusion")
        counts = pd.DataFrame(matrix["counts"], matrix["labels"], matrix["labels"])
        return counts.rename_axis(index="true", columns="predicted")

    def plot_confusion(self, ax: Axes | None = None, normalise: bool = True) -> Axes:
        """Draw the confusion matrix on `ax`, and return that. `normalise` gives shares of each true class."""
        from grader.figures import stamp
        from grader.scoring.plots import plot_heat_map

        return stamp(
            plot_heat_map(HeatMap(**self._class_detail("confusion"), normalise=normalise), ax), self.data
        )

    def plot(self, picture: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw the `picture` of that name on `ax`, and return that. By default it is the report's first.

        Probabilities have "roc" and "calibration", error bars "pulls", numbers "errors", and classes
        "confusion".
        """
        from grader.figures import stamp
        from grader.scoring.plots import plot_chart

        blocks = self.key.spec.prediction.blocks(self._details)
        charts = {chart.name: chart for each in blocks if isinstance(each, Pictures) for chart in each.charts}
        names = [*charts, "confusion"] if "confusion" in self._details else list(charts)
        picture = picture or names[0]
        if picture not in names:
            raise Refusal(f"This report has no picture called {picture!r}. It has {listing(names, 9)}.")
        return (
            stamp(plot_chart(charts[picture], ax), self.data)
            if picture in charts
            else self.plot_confusion(ax)
        )

    def to_dict(self) -> dict[str, Any]:
        """What `glitchlab grade --json` prints."""
        return {
            "challenge": self.key.spec.name,
            "data": self.data,
            "name": self.name,
            **Slice(len(self.predicted), self.metrics).to_dict(),
            "units": self.key.units.to_dict(),
            **self._details,
            "slices": {title: each.to_dict() for title, each in self.slices.items()},
        }

    def blocks(self) -> list[Block]:
        spec = self.key.spec
        return [Heading(f"{spec.title}: {self.name}"), Stamp(spec.data), *self.details()]

    def details(self) -> list[Block]:
        """The page without its heading."""
        return describe(self.key.spec, self.to_dict(), self.row_name)


@dataclass(frozen=True)
class Slice:
    """The scores on some of the test rows."""

    rows: int
    metrics: dict[str, Score]

    def to_dict(self) -> dict[str, Any]:
        return {"rows": self.rows, "metrics": plain_scores(self.metrics)}


def plain_scores(scores: dict[str, Score]) -> dict[str, Any]:
    return {name: score.to_dict() for name, score in scores.items()}


def read_scores(spec: Spec, plain: dict[str, Any]) -> dict[str, Score]:
    """The inverse of `plain_scores`."""
    return {name: Score.from_dict(score, spec.decimals(name)) for name, score in plain.items()}


def describe(spec: Spec, result: dict[str, Any], row_name: str) -> list[Block]:
    """Tables and pictures for what `Report.to_dict` returns."""
    parts = {"On all": result} | {f"{name}:": part for name, part in result["slices"].items()}
    header = [f"{name} {counted(part['rows'], row_name)} (95% interval)" for name, part in parts.items()]
    scores = [read_scores(spec, part["metrics"]) for part in parts.values()]
    cells = {metric: [f"{each[metric]}" for each in scores] for metric in spec.titles}
    if "r2" in cells:
        # Its baseline, the best constant, would know the range of the truth that a slice was picked by.
        cells["r2"][1:] = ["does not apply"] * len(result["slices"])
    lines = [[title, *cells[metric]] for metric, title in spec.titles.items()]
    notes = how_scored(spec, result["units"], scores[0][spec.metric])
    return [Grid(["Score", *header], lines), Sentences("", notes), *spec.prediction.blocks(result)]


def how_scored(spec: Spec, units: dict[str, Any], ranking_score: Score) -> list[str]:
    """What a reader must know of the weights and the units."""
    notes = [f"Each row counts by its {spec.weight}."] if spec.weight else []
    which = f"{units['name']} ({spec.group})" if spec.group else units["name"]
    if ranking_score.has_interval:
        if units["name"] != "rows":
            notes.append(f"The intervals allow for errors that come in whole {which}.")
    elif units["count"] is not None and units["count"] < MIN_UNITS:
        notes.append(
            f"Too few independent {which} for an interval: {units['count']}, where it takes {MIN_UNITS}."
        )
    else:
        notes.append(f"Too few independent {which} for an interval: the score hangs on a handful of them.")
    return notes


def estimate(key: AnswerKey, predicted: np.ndarray) -> dict[str, Estimate]:
    """Each headline metric, the ranking one first."""
    spec = key.spec
    own = {spec.metric: own_metric.estimate(key, predicted)} if spec.metric_file else {}
    return own | jackknife(key, predicted, spec.built_in_metrics)


def with_intervals(spec: Spec, estimates: dict[str, Estimate]) -> dict[str, Score]:
    scores = {}
    for name, each in estimates.items():
        built_in = spec.built_in_metrics.get(name)
        ends = interval(each, built_in.limits) if built_in else interval(each)
        scores[name] = Score(
            each.value if math.isfinite(each.value) else math.nan, *ends, spec.decimals(name)
        )
    return scores


def score_predictions(key: AnswerKey, predicted: np.ndarray, name: str, row_name: str = "test row") -> Report:
    """Score what `read_submission` returned. Every interface of the kit comes through here."""
    slices = {}
    for title, (low, high) in key.spec.slices.items():
        keep = (low <= key.truth) & (key.truth < high)
        if keep.any():
            estimates = estimate(key.subset(keep), predicted[keep])
            slices[title] = Slice(int(keep.sum()), with_intervals(key.spec, estimates))
    return Report(name, key, predicted, estimate(key, predicted), slices, row_name)
