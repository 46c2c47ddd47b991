"""Every built-in metric: its formula, and its entry in `METRICS`. Nothing else lists metrics.

Needs only NumPy and rows.py, since the exports carry this file.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grader.scoring.rows import Rows, ratio

AMS_REGULARISER = 10
SMALLEST_PROBABILITY = float(np.finfo(float).eps)
"""Log loss counts a smaller one as this, as scikit-learn does, so that one row costs 36 at most."""


def accuracy(rows: Rows) -> np.ndarray:
    """With one class to a row, this is also the micro average of precision, recall and F1."""
    return rows.mean(rows.called == rows.truth)


def error_rate(rows: Rows) -> np.ndarray:
    return rows.mean(rows.called != rows.truth)


def macro_f1(rows: Rows) -> np.ndarray:
    """The plain mean over the classes that are present or predicted."""
    seen = rows.true_or_called > 0
    # A class is still there when resampling leaves its only row out. Then nothing is known of its F1.
    emptied = seen[0] & ~seen
    return (rows.class_f1 + 0.5 * emptied).sum(axis=1) / (seen | emptied).sum(axis=1)


def weighted_f1(rows: Rows) -> np.ndarray:
    return (rows.class_f1 * rows.class_sizes).sum(axis=1) / rows.total


def ams(rows: Rows) -> np.ndarray:
    """The approximate median significance of the HiggsML challenge, for the rows that are called signal."""
    selected = rows.sum_by_class(rows.truth, rows.called == rows.signal)
    if rows.totals:
        selected = ratio(selected, rows.class_sizes) * rows.totals
    signal = selected[:, rows.signal]
    background = np.delete(selected, rows.signal, axis=1).sum(axis=1) + AMS_REGULARISER
    share = signal / background
    squared = 2 * ((signal + background) * np.log1p(share) - signal)
    series = signal * share * (1 - share / 3)  # for a signal so faint that the two terms above cancel
    return np.sqrt(np.where(share < 1e-5, series, squared).clip(0))


def log_loss(rows: Rows) -> np.ndarray:
    given_to_truth = rows.predicted[np.arange(len(rows.truth)), rows.truth]
    return rows.mean(-np.log(given_to_truth.clip(SMALLEST_PROBABILITY, 1)))


def auc(rows: Rows) -> np.ndarray:
    """The area under the ROC curve. For many classes, the plain mean of each one's against the rest."""
    classes = [rows.signal] if len(rows.classes) == 2 else range(len(rows.classes))
    areas = np.array([_area_of_class(rows, code) for code in classes])
    return np.nansum(areas, axis=0) / np.isfinite(areas).sum(axis=0)


def _area_of_class(rows: Rows, code: int) -> np.ndarray:
    """The chance that a row of the class outranks a row of another, a tie counting half. NaN if either lacks.

    Each row wins a share of its pairs (DeLong et al. 1988). The mean share is the area, whether it is taken
    inside the class or outside, and to first order a change of the rows moves the area by the sum of both.
    """
    inside = rows.truth == code
    level = np.unique(rows.predicted[:, code], return_inverse=True)[1]

    def share_below(chosen: np.ndarray) -> np.ndarray:
        at_level = np.bincount(level, rows.weights * chosen)
        return ((at_level.cumsum() - at_level / 2) / at_level.sum())[level]

    wins = np.where(inside, share_below(~inside), 1 - share_below(inside))
    size = rows.class_sizes[:, code]
    from_inside = rows.sum(wins * inside) / np.where(size > 0, size, np.nan)
    from_outside = rows.sum(wins * ~inside) / (rows.total - size)
    return from_inside + (from_outside - from_outside[0])


def rmse(rows: Rows) -> np.ndarray:
    return np.sqrt(rows.mean(rows.errors**2))


def mae(rows: Rows) -> np.ndarray:
    return rows.mean(np.abs(rows.errors))


def r2(rows: Rows) -> np.ndarray:
    shifted = rows.truth - rows.truth[0]  # so that a large offset costs no digits
    variance = rows.mean(shifted**2) - rows.mean(shifted) ** 2
    return 1 - rows.mean(rows.errors**2) / np.where(variance > 0, variance, np.nan)


def crps(rows: Rows) -> np.ndarray:
    """The continuous ranked probability score of a Gaussian forecast (Gneiting and Raftery 2007)."""
    sigma = rows.predicted[:, 1]
    pull = rows.errors / sigma
    erf = np.fromiter(map(math.erf, (pull / math.sqrt(2)).tolist()), float, len(pull))
    density = np.exp(-(pull**2) / 2) / math.sqrt(2 * math.pi)
    return rows.mean(rows.errors * erf + sigma * (2 * density - 1 / math.sqrt(math.pi)))


def coverage(rows: Rows) -> np.ndarray:
    """How often the truth lies within one sigma. Honest Gaussian error bars give 0.683."""
    return rows.mean(np.abs(rows.errors) <= rows.predicted[:, 1])


@dataclass(frozen=True)
class Metric:
    title: str
    kinds: tuple[str, ...]
    """The kinds of prediction that it scores. Ranking by it implies the first."""
    formula: Callable[[Rows], np.ndarray]
    better: str | None = "higher"
    """ "higher", "lower", or None for a check that cannot rank entries."""
    limits: tuple[float, float] = (0, 1)
    decimals: int | None = 3
    """None for four significant digits."""
    has_unit: bool = False
    """Whether it is in the unit of the target."""
    counts_events: bool = False
    """Whether it needs a signal class, and weights that add up to a whole experiment's. It is then reported
    only where it ranks."""


_CLASSES = ("classification", "probabilities")
_NUMBERS = ("regression", "error_bars")
_POSITIVE = (0, math.inf)

METRICS = {
    "auc": Metric("AUC", ("probabilities",), auc, decimals=4),
    "log_loss": Metric("Log loss", ("probabilities",), log_loss, "lower", _POSITIVE, decimals=4),
    "ams": Metric("AMS", ("classification",), ams, "higher", _POSITIVE, counts_events=True),
    "f1_macro": Metric("Macro F1", _CLASSES, macro_f1),
    "f1_micro": Metric("Micro F1", _CLASSES, accuracy),
    "f1_weighted": Metric("Weighted F1", _CLASSES, weighted_f1),
    "error_rate": Metric("Error rate", _CLASSES, error_rate, "lower"),
    "crps": Metric("CRPS", ("error_bars",), crps, "lower", _POSITIVE, decimals=None, has_unit=True),
    "coverage": Metric("Coverage of the 68% interval", ("error_bars",), coverage, None),
    "rmse": Metric("RMSE", _NUMBERS, rmse, "lower", _POSITIVE, decimals=None, has_unit=True),
    "mae": Metric("MAE", _NUMBERS, mae, "lower", _POSITIVE, decimals=None, has_unit=True),
    "r2": Metric("R²", _NUMBERS, r2, "higher", (-math.inf, 1)),
}
"""In the order in which reports list them."""
