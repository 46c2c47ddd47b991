"""What the built-in models of several instruments share."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning


class NamedClasses(ClassifierMixin, BaseEstimator):
    """Lets a classifier that wants the codes 0, 1, 2, ... learn and predict class names."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = clone(self.estimator).fit(X, codes)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def fit_briefly(network: Any, X: Any, y: Any) -> Any:
    """Fit a network whose `max_iter` stops it early on purpose, without the warning that it did."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return network.fit(X, y)
