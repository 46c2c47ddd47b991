"""What the built-in models of several instruments share."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split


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


class StandardisedTarget(RegressorMixin, BaseEstimator):
    """Shows a regressor its target with a mean of 0 and a variance of 1, whatever the unit.

    scikit-learn's `TransformedTargetRegressor` would scale XGBoost's answers back in their own 32 bits,
    which hold neither 1e42 nor the seconds of a GPS time.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        y = np.asarray(y, dtype=float)
        self.mean_ = y.mean()
        self.spread_ = y.std()
        self.estimator_ = clone(self.estimator).fit(X, (y - self.mean_) / (self.spread_ or 1))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.mean_ + self.spread_ * self.estimator_.predict(X).astype(float)


class WithErrorBars(RegressorMixin, BaseEstimator):
    """Gives a regressor one error bar for all rows: its error on the last fifth of the training rows."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        earlier, later, y_earlier, y_later = train_test_split(X, y, test_size=0.2, shuffle=False)
        misses = clone(self.estimator).fit(earlier, y_earlier).predict(later) - np.asarray(y_later)
        self.sigma_ = max(float(np.sqrt(np.mean(misses**2))), 1e-99)
        self.estimator_ = clone(self.estimator).fit(X, y)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        estimates = self.estimator_.predict(X)
        return (estimates, np.full(len(estimates), self.sigma_)) if return_std else estimates


def fit_briefly(network: Any, X: Any, y: Any) -> Any:
    """Fit a network whose `max_iter` stops it early on purpose, without the warning that it did."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return network.fit(X, y)
