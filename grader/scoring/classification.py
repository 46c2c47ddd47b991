"""Intervals on classification scores, and on the difference between two submissions.

Rows with the same truth and predictions are interchangeable, so resampling them needs one gamma
draw per kind of row (Rubin's Bayesian bootstrap), whatever the size of the test set.

Resampling alone is too sure of a rare class: a lone row that was right is right in every resample.
So the low end is computed with one imaginary wrong row added, and the high end with one imaginary
right row, shared among the classes in inverse proportion to their size. For the error rate this is
the Clopper-Pearson interval, and for its paired difference McNemar's exact test.
"""

import numpy as np

from grader.scoring.answers import AnswerKey
from grader.scoring.confusion import averaged
from grader.scoring.score import RESAMPLES, TAILS, Score, fixed_random
from grader.scoring.spec import LOWER_IS_BETTER

_KINDS_AT_ONCE = 1000  # bounds the memory that the weights take


class _Tallies:
    """Right, true and predicted rows per class for each submission: as observed, and resampled."""

    def __init__(self, truth: np.ndarray, submissions: list[np.ndarray], size: int) -> None:
        shape = (size,) * (1 + len(submissions))
        kinds, counts = np.unique(np.ravel_multi_index([truth, *submissions], shape), return_counts=True)
        one_hot, random = np.eye(size), fixed_random()
        totals = np.zeros((1 + RESAMPLES, len(submissions) * 3 * size))
        for start in range(0, len(kinds), _KINDS_AT_ONCE):
            some = slice(start, start + _KINDS_AT_ONCE)
            actual, *called = (one_hot[codes] for codes in np.unravel_index(kinds[some], shape))
            adds = np.hstack([part for calls in called for part in (actual * calls, actual, calls)])
            totals[0] += counts[some] @ adds
            totals[1:] += random.standard_gamma(counts[some], (RESAMPLES, len(adds))) @ adds
        # Axes: submission, tally, resample, class.
        shaped = totals.reshape(1 + RESAMPLES, len(submissions), 3, size).transpose(1, 2, 0, 3)
        self.observed, self.resampled = shaped[:, :, 0], shaped[:, :, 1:]
        rarity = (self.observed.sum((0, 1)) > 0) / np.maximum(self.observed[0, 1], 1)
        self.imaginary = random.standard_gamma(rarity / rarity.sum(), (RESAMPLES, size))

    def scores(self, submission: int, right: bool, unseen: np.ndarray | float = 0) -> dict[str, np.ndarray]:
        """Resampled scores, with the imaginary row right or wrong."""
        hits, actual, called = self.resampled[submission]
        extra = self.imaginary + unseen
        return averaged(hits + right * extra, actual + extra, called + right * extra)


def _interval(metric: str, value: float, worse: np.ndarray, better: np.ndarray, bias: float = 0) -> Score:
    below, above = (better, worse) if metric in LOWER_IS_BETTER else (worse, better)
    low, high = np.quantile(below, TAILS[0]), np.quantile(above, TAILS[1]) + bias
    return Score(float(value), float(min(low, value)), float(max(high, value)))


def values(key: AnswerKey, predicted: np.ndarray) -> dict[str, float]:
    """The headline scores alone, which take a hundredth of the time that their intervals do."""
    tallied = [key.truth[key.truth == predicted], key.truth, predicted]
    observed = averaged(*(np.bincount(codes, minlength=len(key.spec.classes)) for codes in tallied))
    return {metric: observed[metric].item() for metric in key.spec.titles}


def scores(key: AnswerKey, predicted: np.ndarray) -> dict[str, Score]:
    """The headline scores, each with an interval for its value on endless test rows."""
    tallies = _Tallies(key.truth, [predicted], len(key.spec.classes))
    observed = values(key, predicted)
    # Nothing is known of a class that never appears: it could score 0 or 1. It weighs only on macro F1.
    unseen = 1e-12 * (tallies.observed[0].sum(0) == 0)
    worse, better = (tallies.scores(0, right, unseen) for right in (False, True))
    # F1 of a small class runs low, once in the test set and once more in a resample of it.
    sag = observed["f1_macro"] - averaged(*tallies.resampled[0])["f1_macro"].mean()
    bias = {"f1_macro": min(2 * max(sag, 0), 1 - np.quantile(better["f1_macro"], TAILS[1]))}
    return {
        metric: _interval(metric, observed[metric], worse[metric], better[metric], bias.get(metric, 0))
        for metric in key.spec.titles
    }


def differences(key: AnswerKey, first: np.ndarray, second: np.ndarray) -> dict[str, Score]:
    """The first submission's scores minus the second's, resampled on the same rows."""
    tallies = _Tallies(key.truth, [first, second], len(key.spec.classes))

    def gap(one: dict[str, np.ndarray], other: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {metric: one[metric] - other[metric] for metric in one}

    observed = gap(*(averaged(*tally) for tally in tallies.observed))
    worse, better = (gap(tallies.scores(0, right), tallies.scores(1, not right)) for right in (False, True))
    return {m: _interval(m, observed[m].item(), worse[m], better[m]) for m in key.spec.titles}
