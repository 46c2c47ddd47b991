"""Divides a challenge's training rows for cross-validation, as the test rows were divided from them."""

import numpy as np

from grader.errors import Refusal
from grader.scoring.spec import Spec
from grader.scoring.units import Units

Fold = tuple[np.ndarray, np.ndarray]
"""The positions of the rows to fit on, and of those to predict."""


def make_folds(spec: Spec, units: Units, count: int) -> list[Fold]:
    """No unit is on both sides of a fold. In a time series, each fold predicts rows later than it fits."""
    forwards = spec.split.get("method") not in (None, "random", "group")
    number = units.indivisible()
    available = int(number.max(initial=-1)) + 1
    parts = min(count + 1 if forwards else count, available)  # the first stretch of time is never predicted
    if parts < 2:
        raise Refusal(
            f"Cross-validation needs 2 folds or more, and the training rows have {available} {units.name}."
        )
    order = np.arange(available) if forwards else np.random.RandomState(0).permutation(available)
    part = (order * parts // available)[number]
    if forwards:
        return [(np.flatnonzero(part < each), np.flatnonzero(part == each)) for each in range(1, parts)]
    return [(np.flatnonzero(part != each), np.flatnonzero(part == each)) for each in range(parts)]
