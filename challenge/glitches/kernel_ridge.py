"""A classifier that draws a smooth surface through the training rows, one for each class."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import euclidean_distances
from sklearn.utils import gen_batches

MOST_ROWS = 6000
"""The work grows as the cube of the rows, so a larger table is thinned out evenly."""

_SOFTNESS = 0.04  # of the corner at which a surface is cut off below zero
_SHARPNESS = 1.7  # the surfaces spread over more classes than the truth does


class KernelRidgeClassifier(ClassifierMixin, BaseEstimator):
    """Kernel ridge regression on each class's ones and zeros, turned into probabilities.

    Two rows at a distance d are alike by exp(-d / `width`). Unlike a vote, the fit allows for the training
    rows' likeness to each other, so a crowd of near copies counts little more than one of them. A larger
    `ridge` lets the surface miss them by more.
    """

    def __init__(self, width: float, ridge: float) -> None:
        self.width = width
        self.ridge = ridge

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        step = int(np.ceil(len(X) / MOST_ROWS))
        self.rows_ = np.asarray(X[::step], dtype=np.float32)
        is_of_class = (y[::step, None] == self.classes_).astype(np.float32)
        self.surfaces_ = KernelRidge(self.ridge, kernel="precomputed")
        self.surfaces_.fit(self._likeness(self.rows_), is_of_class)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        batches = gen_batches(len(X), 1000)
        heights = np.vstack([self.surfaces_.predict(self._likeness(X[batch])) for batch in batches])
        above_zero = _SOFTNESS * np.logaddexp(0, heights / _SOFTNESS) + 1e-4
        odds = above_zero**_SHARPNESS
        return odds / odds.sum(axis=1, keepdims=True)

    def _likeness(self, X: np.ndarray) -> np.ndarray:
        distances = euclidean_distances(np.asarray(X, dtype=np.float32), self.rows_)
        return np.exp(-distances / np.float32(self.width))
