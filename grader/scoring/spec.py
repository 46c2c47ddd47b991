"""What challenge.toml holds."""

import tomllib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from grader.errors import Refusal, listing

FORMAT = 1
MAX_CLASSES = 200
SIMULATED_ID_PREFIX = "sim-"

Kind = Literal["classification", "regression"]
Data = Literal["real", "simulated"]

METRICS: dict[str, dict[str, str]] = {
    "classification": {
        "f1_macro": "Macro F1",
        "f1_micro": "Micro F1",
        "f1_weighted": "Weighted F1",
        "error_rate": "Error rate",
    },
    "regression": {"rmse": "RMSE", "mae": "MAE", "r2": "R²"},
}
LOWER_IS_BETTER = {"error_rate", "rmse", "mae"}


@dataclass(frozen=True)
class Spec:
    """The definition of a challenge. docs/grading.md describes each key."""

    name: str
    title: str
    kind: Kind
    data: Data
    id: str
    target: str
    features: list[str]
    metric: str
    classes: list[str] = field(default_factory=list)
    unit: str = ""
    instrument: str = ""
    """For a challenge made from a built-in one, the track whose models suit it."""
    block: int = 1
    """Consecutive test rows that are resampled together. Above 1 for a regression on a time series."""
    slices: dict[str, list[float]] = field(default_factory=dict)
    """Ranges [from, below) of a regression's true target that are also scored apart."""
    split: dict[str, Any] = field(default_factory=dict)
    rules: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        allowed = {"kind": get_args(Kind), "data": get_args(Data), "metric": METRICS.get(self.kind, {})}
        for key, choices in allowed.items():
            if getattr(self, key) not in choices:
                raise Refusal(f"{key} is {getattr(self, key)!r}. Use one of {listing(choices, 9)}.")
        if self.kind == "classification":
            if not isinstance(self.classes, list) or not all(isinstance(c, str) for c in self.classes):
                raise Refusal('classes must be a list of quoted names, such as ["0", "1"].')
            if not 2 <= len(set(self.classes)) == len(self.classes) <= MAX_CLASSES:
                raise Refusal(f"found {len(self.classes):,} classes. List 2 to {MAX_CLASSES}, each once.")
        if not isinstance(self.block, int) or self.block < 1:
            raise Refusal(f"block is {self.block!r}. Give a whole number of rows, 1 or more.")
        if self.kind == "classification" and (self.block > 1 or self.slices):
            raise Refusal("block and slices are for regression only. Remove them.")

    @property
    def titles(self) -> dict[str, str]:
        """The headline metrics' names as printed, the ranking metric first."""
        titles = METRICS[self.kind]
        unit = f" ({self.unit})" if self.unit else ""
        return {key: titles[key] + unit * (key in ("rmse", "mae")) for key in [self.metric, *titles]}

    @classmethod
    def read(cls, path: Path) -> "Spec":
        try:
            keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            version = keys.pop("format", None)
            if version != FORMAT:
                raise Refusal(
                    f"its format is {version}, and this release reads format {FORMAT}. "
                    "If a newer Glitchlab wrote it, upgrade this one."
                )
            return cls(**keys)
        except (ValueError, TypeError) as error:
            raise Refusal(f"{path}: {str(error).removeprefix('Spec.__init__() ')}") from error

    def write(self, path: Path) -> None:
        import tomlkit

        keys = {key: value for key, value in asdict(self).items() if value or key == "features"}
        path.write_text(tomlkit.dumps({"format": FORMAT, **keys}), encoding="utf-8")
