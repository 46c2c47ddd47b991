"""What challenge.toml holds."""

import tomllib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from grader.errors import Refusal, listing
from grader.scoring.kind import Kind
from grader.scoring.kinds import KINDS
from grader.scoring.metrics import METRICS, Metric
from grader.scoring.units import Units, codes_of

FORMAT = 2
MAX_CLASSES = 200
SIMULATED_ID_PREFIX = "sim-"
SIGNAL_NAMES = ["s", "sig", "signal", "1", "true"]

Data = Literal["real", "simulated"]


@dataclass(frozen=True)
class Spec:
    """The definition of a challenge: what challenge.toml holds.

    Parameters
    ----------
    name, title : str
        A short name, and the heading of reports.
    kind : str
        "classification", "probabilities", "regression" or "error_bars".
    data : str
        "real" or "simulated". Simulated ids start with "sim-".
    id, target : str
        The columns that name a row, and that are to be predicted.
    features : list of str
        The columns that a model may use.
    metric : str
        The one that ranks entries, such as "f1_macro", "auc" or "rmse".
    classes : list of str
        Every allowed label, for the first two kinds.
    unit : str
        The physical unit of a numeric target.
    instrument : str
        For a challenge made from a built-in one, the instrument whose models suit it.
    block : int, optional
        Consecutive rows that count as one independent unit. By default the data decides.
    slices : dict
        By name, ranges [from, below) of a numeric target that are also scored apart.
    split : dict
        How the rows were divided. Unless its "method" is "random" or "group", they are taken to be in time
        order.
    rules : dict
        For a hosted event, such as its "deadline".
    group : str
        The column whose rows belong together, such as a run or a patient.
    weight : str
        The column that weighs each row in every score.
    signal : str
        The class that is searched for.
    totals : dict
        For AMS: what each class's weights add up to in the whole experiment.
    metric_file : str
        The organiser's own metric, in private/.
    lower_is_better : bool
        Of that metric. Kept here so that nobody need run the file to order a board.

    Examples
    --------
    >>> from challenge import open_challenge
    >>> task = open_challenge("glitches-sim")
    >>> task.spec.target, task.spec.metric, len(task.spec.classes)
    ('label', 'f1_macro', 22)
    """

    name: str
    title: str
    kind: str
    data: Data
    id: str
    target: str
    features: list[str]
    metric: str
    classes: list[str] = field(default_factory=list)
    unit: str = ""
    instrument: str = ""
    block: int | None = None
    slices: dict[str, list[float]] = field(default_factory=dict)
    split: dict[str, Any] = field(default_factory=dict)
    rules: dict[str, Any] = field(default_factory=dict)
    group: str = ""
    weight: str = ""
    signal: str = ""
    totals: dict[str, float] = field(default_factory=dict)
    metric_file: str = ""
    lower_is_better: bool = False

    def __post_init__(self) -> None:
        self._require_one_of("kind", list(KINDS))
        self._require_one_of("data", get_args(Data))
        if not self.metric_file:
            fitting = [name for name, each in METRICS.items() if self.kind in each.kinds and each.better]
            self._require_one_of("metric", fitting)
        elif Path(self.metric_file).name != self.metric_file:
            raise Refusal("metric_file must be the bare name of a file in private/.")
        if KINDS[self.kind].has_classes:
            self._check_classes()
        if self.block is not None and (not isinstance(self.block, int) or self.block < 1):
            raise Refusal(f"block is {self.block!r}. Give a whole number of rows, 1 or more.")
        if self.group and self.block:
            raise Refusal("group and block both say which rows belong together. Keep one.")
        if self.weight and self.weight in (self.id, self.target, self.group, *self.features):
            raise Refusal(
                f"{self.weight} is the weight, so it can be nothing else. Above all, not a feature."
            )
        self.prediction.check_names(self.id)

    def _require_one_of(self, key: str, choices: Sequence[str]) -> None:
        if getattr(self, key) not in choices:
            raise Refusal(f"{key} is {getattr(self, key)!r}. Use one of {listing(choices, 12)}.")

    def _check_classes(self) -> None:
        if not isinstance(self.classes, list) or not all(isinstance(c, str) for c in self.classes):
            raise Refusal('classes must be a list of quoted names, such as ["0", "1"].')
        if not 2 <= len(set(self.classes)) == len(self.classes) <= MAX_CLASSES:
            raise Refusal(f"found {len(self.classes):,} classes. List 2 to {MAX_CLASSES}, each once.")
        if self.slices:
            raise Refusal("slices are for a numeric target only. Remove them.")
        if self.signal:
            self._require_one_of("signal", self.classes)
        if self.signal_class is None and any(each.counts_events for each in self.built_in_metrics.values()):
            raise Refusal(
                f"{self.metric} needs to know the signal. Name one of {listing(self.classes)} with --signal."
            )
        if self.totals and self.totals.keys() != set(self.classes):
            raise Refusal("totals must give a sum of weights for each class, and nothing else.")

    @cached_property
    def prediction(self) -> Kind:
        """Reads, stores and draws this challenge's predictions."""
        return KINDS[self.kind](self.target, self.classes, self.unit)

    @property
    def signal_class(self) -> str | None:
        """`signal`, or else the one class that has a usual name for it."""
        usual = [name for name in self.classes if name.casefold() in SIGNAL_NAMES]
        return self.signal or (usual[0] if len(usual) == 1 else None)

    @cached_property
    def built_in_metrics(self) -> dict[str, Metric]:
        """The built-in metrics that its reports give, a ranking one first."""
        suited = {
            name: metric
            for name, metric in METRICS.items()
            if self.kind in metric.kinds and (name == self.metric or not metric.counts_events)
        }
        if self.metric_file:  # which may have taken a built-in one's name
            return {name: metric for name, metric in suited.items() if name != self.metric}
        return {self.metric: suited[self.metric]} | suited

    @cached_property
    def titles(self) -> dict[str, str]:
        """The headline metrics' names as printed, the ranking metric first."""
        titles = {self.metric: self.metric}
        for name, metric in self.built_in_metrics.items():
            titles[name] = f"{metric.title} ({self.unit})" if metric.has_unit and self.unit else metric.title
        return titles

    def direction(self, metric: str) -> int:
        """1 if more of `metric` is better, -1 if less is, and 0 for a check that ranks nothing."""
        if metric not in self.built_in_metrics:
            return -1 if self.lower_is_better else 1
        return {"higher": 1, "lower": -1, None: 0}[self.built_in_metrics[metric].better]

    def decimals(self, metric: str) -> int | None:
        """How many decimals `metric` is printed with. None for four significant digits."""
        return self.built_in_metrics[metric].decimals if metric in self.built_in_metrics else None

    def units(self, rows: int, groups: Sequence[str] | None = None) -> Units:
        """How that many `rows` of train.csv or test.csv hang together. `groups` is their group column."""
        shuffled = self.split.get("method") in ("random", "group")
        if groups is not None:
            return Units(
                codes_of(np.array(groups, dtype=object)), self.split.get("method") == "time", "groups"
            )
        if self.block:
            return Units(np.arange(rows) // self.block, False, "rows" if self.block == 1 else "blocks")
        return Units(np.arange(rows), not shuffled, "rows" if shuffled else "stretches of time")

    def for_participants(self) -> "Spec":
        """Without the event's rules and the split's seed."""
        method = {key: value for key, value in self.split.items() if key == "method"}
        return replace(self, split=method, rules={})

    def without_own_metric(self) -> "Spec":
        """For wherever private/ is not: ranked by the kind's usual metric in place of the organiser's."""
        if not self.metric_file:
            return self
        return replace(self, metric=self.prediction.default_metric, metric_file="", lower_is_better=False)

    @classmethod
    def read(cls, path: Path) -> "Spec":
        """The definition in the challenge.toml at `path`, of any released format."""
        try:
            keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            version = keys.pop("format", None)
            if version not in range(1, FORMAT + 1):
                raise Refusal(
                    f"its format is {version}, and this release reads formats 1 to {FORMAT}. "
                    "If a newer Glitchlab wrote it, upgrade this one."
                )
            if version == 1 and keys.get("block") == 1:  # which it wrote wherever nobody had chosen
                del keys["block"]
            return cls(**keys)
        except (ValueError, TypeError) as error:
            raise Refusal(f"{path}: {str(error).removeprefix('Spec.__init__() ')}") from error

    def to_dict(self) -> dict[str, Any]:
        """The keys that are set."""
        return {key: value for key, value in asdict(self).items() if value or key == "features"}

    def write(self, path: Path) -> None:
        """Save it as TOML at `path`."""
        import tomlkit

        path.write_text(tomlkit.dumps({"format": FORMAT, **self.to_dict()}), encoding="utf-8")
