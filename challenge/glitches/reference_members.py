"""The models that the glitch reference averages: what each is shown, and how far in time it is trusted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

from challenge import libraries
from challenge.glitches import reference_polls as polls
from challenge.glitches.kernel_ridge import KernelRidgeClassifier
from challenge.glitches.reference_polls import Poll

_ANY_RUN = [
    *["peak", "snr", "duration", "high", "bandwidth", "high / peak", "cycles", "power", "tile cycles"],
    *["time_halvings", "duration_halvings", "peak Q", "low Q", "high Q", "tile seconds", "tile amplitude"],
    *["duration for its snr", "high for its snr", "off the mains"],
    *["low above 10 Hz", "peak / low above 10 Hz", "reaches the bottom"],
]
"""Features that mean the same in every observing run."""

_THIS_RUN = [*_ANY_RUN, "low", "peak / low", "low cycles", "low for its snr", "hanford"]
"""The search's lowest frequency changes between runs, and so does which detector has which glitches."""

_WITH_DAY = [*_THIS_RUN, "tiles", "own tiles", "octaves", "place of the peak", "day"]

_RUN = 365  # days, about the length of an observing run


@dataclass(frozen=True)
class Member:
    """One model of the average.

    Its `weight` holds for a glitch in the midst of the training glitches, and falls in a straight line to
    zero for one that is `reach` days from the nearest of them in its detector.
    """

    model: Any
    columns: list[str]
    poll: Poll | None
    weight: float
    reach: float

    def trust(self, days_away: np.ndarray) -> np.ndarray:
        return self.weight * np.maximum(1 - days_away / self.reach, 0)


def members(trees: int, rows: int, seed: int) -> dict[str, Member]:
    """Unfitted members by name, for that many training `rows`."""

    def extra_trees(**settings: Any) -> Any:
        return ExtraTreesClassifier(trees, criterion="entropy", n_jobs=-1, random_state=seed, **settings)

    def boosted_trees(total_rate: float, **settings: Any) -> Any:
        rounds = max(trees // 4, 1)
        return libraries.load("xgboost").XGBClassifier(
            n_estimators=rounds,
            learning_rate=total_rate / max(rounds, 30),
            max_depth=3,
            colsample_bynode=0.15,
            min_child_weight=0.5,
            random_state=seed,
            **settings,
        )

    network = make_pipeline(
        _smooth_inputs(numbers=0.85, bumps=0.45, votes=1.7),
        MLPClassifier(
            [512],
            alpha=0.06,
            learning_rate_init=6e-4,
            batch_size=min(128, rows),
            max_iter=20,
            random_state=seed,
        ),
    )
    kernel_ridge = make_pipeline(
        _smooth_inputs(numbers=1, bumps=2.9, votes=2.3), KernelRidgeClassifier(width=47, ridge=0.045)
    )
    return {
        "network, with votes": Member(network, _WITH_DAY, polls.NETWORK, weight=2.0, reach=_RUN),
        "kernel ridge, with votes": Member(kernel_ridge, _WITH_DAY, polls.KERNEL_RIDGE, weight=1.0, reach=3),
        "boosted trees, with votes": Member(
            boosted_trees(7.5, subsample=0.8, max_bin=64), _WITH_DAY, polls.BOOSTED_TREES, weight=1.0, reach=3
        ),
        "extra trees, with votes": Member(
            extra_trees(max_features=0.13, min_samples_leaf=3, class_weight="balanced"),
            _WITH_DAY,
            polls.EXTRA_TREES,
            weight=0.8,
            reach=_RUN,
        ),
        "extra trees, for this run": Member(
            extra_trees(max_features=0.5), _THIS_RUN, poll=None, weight=0.5, reach=_RUN
        ),
        "boosted trees, for any run": Member(
            boosted_trees(11, subsample=0.5), _ANY_RUN, poll=None, weight=0.4, reach=np.inf
        ),
        "extra trees, for any run": Member(
            extra_trees(max_features=0.25, min_samples_leaf=2), _ANY_RUN, poll=None, weight=0.3, reach=np.inf
        ),
    }


def _smooth_inputs(numbers: float, bumps: float, votes: float) -> ColumnTransformer:
    """The standardised features, the first three again as bumps, and the votes, each with its weight.

    A smooth model finds it hard to single out one value of an input, such as the frequency of a line. Each
    bump covers a quarter of the glitches.
    """
    steps = [
        ("numbers", StandardScaler(), slice(len(_WITH_DAY))),
        ("bumps", SplineTransformer(n_knots=5, degree=1, knots="quantile"), slice(3)),
        ("votes", "passthrough", slice(len(_WITH_DAY), None)),
    ]
    return ColumnTransformer(steps, transformer_weights={"numbers": numbers, "bumps": bumps, "votes": votes})
