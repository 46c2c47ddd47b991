"""RMSE, MAE and R², with intervals from a studentised bootstrap over blocks of rows.

Squared errors have a long tail, which makes plain percentile intervals too short. Each resample is
therefore divided by its own standard error (Efron and Tibshirani 1993, chapter 12). Every score is a
function of a few sums, so a block of rows is resampled as its sums.
"""

from collections.abc import Callable

import numpy as np

from grader.scoring.answers import AnswerKey
from grader.scoring.score import RESAMPLES, TAILS, Score, fixed_random

MIN_BLOCKS = 5
_MAX_GROUPS = 500  # more blocks than this are pooled at random, which keeps the groups independent

_Statistic = Callable[[np.ndarray], dict[str, np.ndarray]]


def _metrics(sums: np.ndarray, submission: int = 0) -> dict[str, np.ndarray]:
    rows, total, squares = sums[:3]
    squared_error, absolute_error = sums[3 + 2 * submission : 5 + 2 * submission]
    return {
        "rmse": np.sqrt(squared_error / rows),
        "mae": absolute_error / rows,
        "r2": 1 - squared_error / (squares - total**2 / rows),
    }


def _group_sums(key: AnswerKey, submissions: list[np.ndarray], keep: np.ndarray) -> np.ndarray:
    """Shape (sum, group). Blocks are cut before `keep` selects rows, so they stay stretches of time."""
    truth = key.truth[keep]
    block = np.unique(np.flatnonzero(keep) // key.spec.block, return_inverse=True)[1]
    group = (fixed_random().permutation(block[-1] + 1) % _MAX_GROUPS)[block]
    centred = truth - np.median(truth)
    terms = [np.ones_like(truth), centred, centred**2]
    for predicted in submissions:
        error = predicted[keep] - truth
        terms += [error**2, np.abs(error)]
    return np.array([np.bincount(group, term) for term in terms])


@np.errstate(divide="ignore", invalid="ignore")
def _bootstrap(sums: np.ndarray, statistic: _Statistic) -> dict[str, Score]:
    terms, groups = sums.shape
    picks = fixed_random().randint(groups, size=(RESAMPLES, groups), dtype=np.int32)
    picks += groups * np.arange(RESAMPLES, dtype=np.int32)[:, None]
    weights = np.vstack(
        [np.ones(groups), np.bincount(picks.ravel(), minlength=picks.size).reshape(-1, groups)]
    )
    totals = sums @ weights.T
    moments = ((sums[:, None] * sums).reshape(-1, groups) @ weights.T).reshape(terms, terms, -1)
    # The delta method, with each derivative taken exactly by a step along the imaginary axis.
    steps = 1e-20 * np.where(sums.any(axis=1), np.abs(sums).sum(axis=1), 1)
    nudged = [statistic(totals + 1j * step[:, None]) for step in np.diag(steps)]
    results = {}
    for metric, values in statistic(totals).items():
        slope = np.array([each[metric].imag for each in nudged]) / steps[:, None]
        errors = np.sqrt(np.einsum("ir,ijr,jr->r", slope, moments, slope).clip(0))
        value, shifts = values[0], values[1:] - values[0]
        pivots = np.where(np.abs(shifts) > 1e-9 * abs(value), shifts / errors[1:], 0)
        pivots[np.isnan(pivots)] = np.inf  # R² of a resample in which the target never varies
        high, low = value - errors[0] * np.quantile(pivots, TAILS, method="nearest")
        if groups < MIN_BLOCKS or not np.isfinite(value):
            low = high = np.nan
        value = value if np.isfinite(value) else np.nan
        results[metric] = Score(float(value), float(min(low, value)), float(max(high, value)))
    return results


@np.errstate(divide="ignore", invalid="ignore")
def values(key: AnswerKey, predicted: np.ndarray) -> dict[str, float]:
    """The headline scores without their intervals."""
    observed = _metrics(_group_sums(key, [predicted], np.ones(len(predicted), dtype=bool)).sum(axis=1))
    return {m: float(observed[m]) if np.isfinite(observed[m]) else np.nan for m in key.spec.titles}


def scores(key: AnswerKey, predicted: np.ndarray, keep: np.ndarray | None = None) -> dict[str, Score]:
    """The headline scores on all rows, or where `keep` is true. R² of a constant target is undefined."""
    keep = np.ones(len(predicted), dtype=bool) if keep is None else keep
    results = _bootstrap(_group_sums(key, [predicted], keep), _metrics)
    limits = {"rmse": (0, np.inf), "mae": (0, np.inf), "r2": (-np.inf, 1)}
    return {m: Score(*np.clip(list(vars(results[m]).values()), *limits[m]).tolist()) for m in key.spec.titles}


def differences(key: AnswerKey, first: np.ndarray, second: np.ndarray) -> dict[str, Score]:
    """The first submission's scores minus the second's, resampled on the same blocks."""

    def gap(sums: np.ndarray) -> dict[str, np.ndarray]:
        one, other = _metrics(sums, 0), _metrics(sums, 1)
        return {metric: one[metric] - other[metric] for metric in key.spec.titles}

    return _bootstrap(_group_sums(key, [first, second], np.ones(len(first), dtype=bool)), gap)
