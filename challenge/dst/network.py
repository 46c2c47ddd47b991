"""A regressor with one hidden layer, and the means of keeping it from overfitting."""

import warnings
from collections.abc import Iterable
from itertools import islice
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from challenge import checks
from challenge.dst import training
from challenge.dst.hours import as_table, known_r2, target_for, values_of
from challenge.stamps import by_row, stamped
from grader.errors import Refusal, listing

SAMPLES_PER_WEIGHT = 10
MAX_WEIGHTS = 2000
_PATIENCE = 10


class FewSamples(UserWarning):
    """A network with fewer than ten training samples for each weight."""


class Network(RegressorMixin, BaseEstimator):
    """y = v . tanh(W x + b) + c, with `hidden` units. It scales its own inputs, and omits rows with a NaN.

    `solver` is "lm" (Levenberg-Marquardt), or "gd" (gradient descent with `learning_rate` and `momentum`).
    Either stops after `max_iter` steps, and "lm" also when ten steps gain less than the share `tol`.
    `loss="relative"` divides each error by |y|, or by `floor` if that is larger.

    The last rows, the share `held_out`, are not trained on. Of `starts` random beginnings, the one with the
    smallest error on them is kept.
    """

    def __init__(
        self,
        hidden: int = 8,
        solver: str = "lm",
        loss: str = "squared",
        starts: int = 5,
        held_out: float = 0.25,
        max_iter: int = 100,
        tol: float = 1e-3,
        learning_rate: float = 0.1,
        momentum: float = 0.9,
        floor: float = 10.0,
        random_state: int | None = 0,
    ) -> None:
        self.hidden, self.solver, self.loss, self.floor = hidden, solver, loss, floor
        self.starts, self.held_out, self.max_iter, self.tol = starts, held_out, max_iter, tol
        self.learning_rate, self.momentum, self.random_state = learning_rate, momentum, random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._check_settings()
        table = as_table(X)
        self.inputs_, self.output_ = list(table.columns), getattr(y, "name", None) or "y"
        values, target = values_of(table, self.inputs_), target_for(table, y)
        complete = ~np.isnan(values.sum(axis=1) + target)
        values, target = values[complete], target[complete]
        size = len(target) - int(np.ceil(self.held_out * len(target)))
        self.n_weights_ = self.hidden * (len(self.inputs_) + 2) + 1
        self._check_size(size)
        self.training_ = pd.DataFrame(values[:size], table.index[complete][:size], self.inputs_)
        self.training_.attrs, self.target_ = table.attrs, target[:size]
        if flat := [n for n, each in zip(self.inputs_, values[:size].T, strict=True) if not np.ptp(each)]:
            raise Refusal(f"{listing(flat)} never varies in the training rows. Leave it out.")
        self.mean_, self.spread_ = values[:size].mean(axis=0), values[:size].std(axis=0)
        self.level_, self.unit_ = target[:size].mean(), target[:size].std() or 1.0

        # Single precision halves the time, and is far finer than any measurement here.
        x = self._scaled(values[:size]).astype(np.float32)
        goal = ((target[:size] - self.level_) / self.unit_).astype(np.float32)
        relative = self.loss == "relative"
        divisor = np.maximum(np.abs(target), self.floor) if relative else np.ones(len(target))
        typical = np.mean(divisor[:size] ** -2.0) ** -0.5
        scale = (typical / divisor[:size]).astype(np.float32) if relative else None
        random, runs = check_random_state(self.random_state), []
        for _ in range(self.starts):
            weights, losses = self._train(random, x, goal, scale)
            curve = np.sqrt(losses) * self.unit_ / typical
            errors = (self._output(weights, values[size:]) - target[size:]) / divisor[size:]
            runs.append((weights, curve, np.sqrt(np.mean(errors**2)) if len(errors) else np.nan))
        scores = [(curve[-1], held_out, len(curve) - 1) for _, curve, held_out in runs]
        self.starts_ = pd.DataFrame(scores, columns=["training", "held out", "steps"]).rename_axis("start")
        self.best_ = int(self.starts_["held out" if self.held_out else "training"].argmin())
        self.weights_, self.curve_, _ = runs[self.best_]
        return self

    def predict(self, X: Any) -> pd.Series:
        """NaN where an input is missing."""
        check_is_fitted(self, "weights_")
        table = as_table(X)
        if not isinstance(X, pd.DataFrame | pd.Series):
            if table.shape[1] != len(self.inputs_):
                raise Refusal(
                    f"Found {table.shape[1]} columns, but the inputs are {listing(self.inputs_, 9)}."
                )
            table = table.set_axis(self.inputs_, axis=1)
        return by_row(table, self.evaluate(values_of(table, self.inputs_)), self.output_)

    def evaluate(self, values: np.ndarray) -> np.ndarray:
        """`predict` on a bare array of shape (rows, inputs), with no checks."""
        return self._output(self.weights_, values)

    def feed_back(self, values: np.ndarray, start: float) -> np.ndarray:
        """`evaluate`, with the output of the row before in place of the first input."""
        x = self._scaled(values)
        first, second, bias = training.split(self.weights_, len(x))
        # Only the first input has to wait for the loop.
        gain, second, level = (
            first[:, 0] / self.spread_[0],
            self.unit_ * second,
            self.level_ + self.unit_ * bias,
        )
        drives = (first[:, 1:] @ x[1:]).T - gain * self.mean_[0]
        return np.array([start := level + second.dot(np.tanh(drive + gain * start)) for drive in drives])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the complete rows."""
        return known_r2(target_for(as_table(X), y), self.predict(X), sample_weight)

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        x = np.ones((values.shape[1] + 1, len(values)))
        x[:-1] = ((values - self.mean_) / self.spread_).T
        return x

    def _output(self, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self.level_ + self.unit_ * training.forward(weights, self._scaled(values))[0]

    def _train(
        self, random: np.random.RandomState, x: np.ndarray, y: np.ndarray, scale: np.ndarray | None
    ) -> tuple[np.ndarray, list[float]]:
        # Small weights start every unit on the straight part of its tanh, even in a storm.
        weights = random.normal(0, 0.3 / np.sqrt(len(x)), self.n_weights_)
        if self.solver == "lm":
            steps = training.levenberg_marquardt(weights, x, y, scale)
        else:
            steps = training.gradient_descent(weights, x, y, scale, self.learning_rate, self.momentum)
        losses = []
        for step in islice(steps, self.max_iter + 1):
            weights = step[0]
            losses.append(step[1])
            if self.solver == "lm" and len(losses) > _PATIENCE:
                earlier = losses[-1 - _PATIENCE]
                if earlier - losses[-1] < self.tol * earlier:
                    break
        return weights, losses

    def _check_settings(self) -> None:
        checks.one_of(self.solver, "solver", ["lm", "gd"])
        checks.one_of(self.loss, "loss", ["squared", "relative"])
        for name in ["hidden", "starts", "max_iter"]:
            if not isinstance(count := getattr(self, name), Integral) or count < 1:
                raise Refusal(f"{name} must be a whole number, 1 or more, not {count!r}.")
        for name in ["held_out", "momentum"]:
            if not 0 <= (share := getattr(self, name)) < 1:
                raise Refusal(f"{name} must be from 0 to below 1, not {share}.")
        for name in ["learning_rate", "floor"]:
            checks.positive(getattr(self, name), name)

    def _check_size(self, rows: int) -> None:
        if not self.inputs_:
            raise Refusal("The table has no columns.")
        if self.n_weights_ > MAX_WEIGHTS:
            raise Refusal(f"{self.n_weights_:,} weights are past the limit of {MAX_WEIGHTS:,}. Use Keras.")
        found = f"{rows:,} complete training rows for {self.n_weights_:,} weights"
        if rows < self.n_weights_:
            raise Refusal(f"Found only {found}. Give more rows, or fewer hidden units.")
        if rows < SAMPLES_PER_WEIGHT * self.n_weights_:
            warnings.warn(
                f"Found {found}. With under ten each, expect overfitting.", FewSamples, stacklevel=3
            )


def starve(network: Network, X: Any, y: Any, sizes: Iterable[int] = (8, 4, 2, 1)) -> pd.DataFrame:
    """The errors of the best start for each number of hidden units."""
    rows = {}
    for size in sizes:
        fitted = clone(network).set_params(hidden=size).fit(X, y)
        rows[size] = {
            "weights": fitted.n_weights_,
            "samples per weight": len(fitted.training_) // fitted.n_weights_,
            **fitted.starts_.loc[fitted.best_, ["training", "held out"]],
        }
    return stamped(pd.DataFrame.from_dict(rows, orient="index").rename_axis("hidden units"), as_table(X))
