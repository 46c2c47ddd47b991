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
from challenge.dst.hours import (
    as_table,
    check_target_is_no_input,
    check_varies,
    columns_of,
    known_r2,
    stacked,
    target_for,
)
from challenge.dst.units import FittedUnits
from challenge.stamps import by_row, stamped
from grader.errors import Refusal, listing

SAMPLES_PER_WEIGHT = 10
MAX_WEIGHTS = 2000
_PATIENCE = 10


class FewSamples(UserWarning):
    """A network with fewer than ten training samples for each weight."""


class Network(RegressorMixin, BaseEstimator):
    """A network with one hidden layer, y = v . tanh(W x + b) + c. It scales its own inputs.

    It is fitted in any units, and afterwards refuses a column that is in another.

    Parameters
    ----------
    hidden : int
        How many tanh units. A network has at most 2,000 weights.
    solver : {"lm", "gd"}
        Levenberg-Marquardt, or gradient descent.
    loss : {"squared", "relative"}
        "relative" divides each error by the size of y, or by `floor` if that is larger.
    starts : int
        How many random beginnings. The one with the smallest error on the held-out rows is kept.
    held_out : float
        The share of the rows, the last ones, that is not trained on. With 0, the training error decides.
    max_iter : int
        The most steps from each start.
    tol : float
        "lm" also stops when ten steps gain less than this share of the loss.
    learning_rate, momentum : float
        For "gd": the step for a unit gradient, and the share of the last step that is repeated.
    floor : float
        For the relative loss, in the unit of y.
    random_state : int or None
        Seeds the beginnings.

    Attributes
    ----------
    starts_ : DataFrame
        Each start's root mean square error, in `training` and `held out`, and its `steps`.
    curve_ : ndarray
        The best start's training error after each step.
    n_weights_ : int
        With under ten training rows for each, `fit` warns with `FewSamples`.

    Examples
    --------
    >>> import numpy as np
    >>> from challenge import dst
    >>> x = np.random.RandomState(0).uniform(-3, 3, (400, 1))
    >>> network = dst.Network(hidden=4).fit(x, np.sin(x[:, 0]))
    >>> network.predict([[np.pi / 2]]).round(1).tolist()
    [1.0]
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
        self.hidden = hidden
        self.solver = solver
        self.loss = loss
        self.floor = floor
        self.starts = starts
        self.held_out = held_out
        self.max_iter = max_iter
        self.tol = tol
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train on the rows of `X`, of shape (rows, inputs), and on `y`. Rows with a NaN are omitted."""
        self._check_settings()
        table = as_table(X)
        self.inputs_ = list(table.columns)
        self.output_ = getattr(y, "name", None) or "y"
        self.n_weights_ = self.hidden * (len(self.inputs_) + 2) + 1

        if not self.inputs_:
            raise Refusal("The table has no columns.")
        columns = columns_of(table, self.inputs_)
        check_target_is_no_input(table, y, self.inputs_)
        self.units_ = FittedUnits(columns)
        values = stacked(columns)
        target = target_for(table, y)
        complete = np.flatnonzero(~np.isnan(values.sum(axis=1) + target))
        training_size = len(complete) - int(np.ceil(self.held_out * len(complete)))
        self._check_size(training_size)
        training_rows, held_out_rows = np.split(complete, [training_size])

        self.training_ = pd.DataFrame(values[training_rows], table.index[training_rows], self.inputs_)
        self.training_.attrs = table.attrs
        self.target_ = target[training_rows]
        self._fit_scaling(values[training_rows], self.target_)
        self._try_starts(values[training_rows], values[held_out_rows], target[held_out_rows])
        return self

    def _fit_scaling(self, values: np.ndarray, target: np.ndarray) -> None:
        flat = [name for name, column in zip(self.inputs_, values.T, strict=True) if not np.ptp(column)]
        if flat:
            raise Refusal(f"{listing(flat)} never varies in the training rows. Leave it out.")
        check_varies(target)
        self.mean_ = values.mean(axis=0)
        self.spread_ = values.std(axis=0)
        self.target_mean_ = target.mean()
        self.target_spread_ = target.std()

    def _error_divisors(self, target: np.ndarray) -> np.ndarray:
        return np.maximum(np.abs(target), self.floor) if self.loss == "relative" else np.ones(len(target))

    def _try_starts(self, values: np.ndarray, held_out: np.ndarray, held_out_target: np.ndarray) -> None:
        """Train from each random beginning, and keep the best."""
        # Single precision halves the time, and is far finer than any measurement here.
        x = self._scaled(values).astype(np.float32)
        y = ((self.target_ - self.target_mean_) / self.target_spread_).astype(np.float32)
        divisors = self._error_divisors(self.target_)
        # The errors' scales have a mean square of 1, so that one learning rate suits both losses.
        typical_divisor = np.mean(divisors**-2.0) ** -0.5
        scale = (typical_divisor / divisors).astype(np.float32) if self.loss == "relative" else None

        random = check_random_state(self.random_state)
        runs = []
        scores = []
        for _ in range(self.starts):
            weights, losses = self._train(random, x, y, scale)
            curve = np.sqrt(losses) * self.target_spread_ / typical_divisor
            misses = self._output(weights, held_out) - held_out_target
            errors = misses / self._error_divisors(held_out_target)
            held_out_error = np.sqrt(np.mean(errors**2)) if len(errors) else np.nan
            runs.append((weights, curve))
            scores.append({"training": curve[-1], "held out": held_out_error, "steps": len(curve) - 1})
        self.starts_ = pd.DataFrame(scores).rename_axis("start")
        self.best_ = int(self.starts_["held out" if self.held_out else "training"].argmin())
        self.weights_, self.curve_ = runs[self.best_]

    def predict(self, X: Any) -> pd.Series:
        """A Series with the output for each row of `X`. It is NaN where an input is missing."""
        check_is_fitted(self, "weights_")
        table = as_table(X)
        if not isinstance(X, pd.DataFrame | pd.Series):
            if table.shape[1] != len(self.inputs_):
                raise Refusal(
                    f"Found {table.shape[1]} columns, but the inputs are {listing(self.inputs_, 9)}."
                )
            table = table.set_axis(self.inputs_, axis=1)
        columns = columns_of(table, self.inputs_)
        self.units_.check(columns)
        return by_row(table, self._output(self.weights_, stacked(columns)), self.output_)

    def feed_back(self, values: np.ndarray, start: float) -> np.ndarray:
        """The outputs for `values`, of shape (rows, inputs), with each as the next row's first input.

        `start` is the first row's first input.
        """
        x = self._scaled(values)
        layers = training.split(self.weights_, len(x))
        # Only the first input has to wait for the loop. The scaling is folded into the weights.
        feedback_weights = layers.hidden[:, 0] / self.spread_[0]
        other_inputs = (layers.hidden[:, 1:] @ x[1:]).T - feedback_weights * self.mean_[0]
        output_weights = self.target_spread_ * layers.output
        output_bias = self.target_mean_ + self.target_spread_ * layers.output_bias

        outputs = []
        output = start
        for drive in other_inputs:
            output = output_bias + output_weights.dot(np.tanh(drive + feedback_weights * output))
            outputs.append(output)
        return np.array(outputs)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the predictions of `y` from `X`, on the complete rows, by any `sample_weight`."""
        return known_r2(target_for(as_table(X), y), self.predict(X), sample_weight)

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        """As `training` takes them: a row for each standardised input, and then a row of ones."""
        x = np.ones((values.shape[1] + 1, len(values)))
        x[:-1] = ((values - self.mean_) / self.spread_).T
        return x

    def _output(self, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        scaled_output, _ = training.forward(weights, self._scaled(values))
        return self.target_mean_ + self.target_spread_ * scaled_output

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
        for latest_weights, loss in islice(steps, self.max_iter + 1):
            weights = latest_weights
            losses.append(loss)
            if self.solver == "lm" and len(losses) > _PATIENCE:
                earlier = losses[-1 - _PATIENCE]
                if earlier - losses[-1] < self.tol * earlier:
                    break
        return weights, losses

    def _check_settings(self) -> None:
        checks.one_of(self.solver, "solver", ["lm", "gd"])
        checks.one_of(self.loss, "loss", ["squared", "relative"])
        for name in ["hidden", "starts", "max_iter"]:
            count = getattr(self, name)
            if not isinstance(count, Integral) or count < 1:
                raise Refusal(f"{name} must be a whole number, 1 or more, not {count!r}.")
        for name in ["held_out", "momentum"]:
            share = getattr(self, name)
            if not 0 <= share < 1:
                raise Refusal(f"{name} must be from 0 to below 1, not {share}.")
        for name in ["learning_rate", "floor"]:
            checks.positive(getattr(self, name), name)

    def _check_size(self, rows: int) -> None:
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
    """Fit a network with fewer and fewer hidden units, to find how many the data need.

    Parameters
    ----------
    network : Network
        Gives every setting but `hidden`. It is left as it is.
    X : DataFrame or array of shape (rows, inputs)
        The inputs.
    y : Series or array of shape (rows,)
        The target.
    sizes : list of int
        The numbers of hidden units to try.

    Returns
    -------
    DataFrame
        For each size, its `weights`, `samples per weight`, and the best start's root mean square error in
        `training` and `held out`.

    Examples
    --------
    One tanh unit cannot make a parabola, and two can:

    >>> import numpy as np
    >>> from challenge import dst
    >>> x = np.random.RandomState(0).uniform(-1, 1, (400, 1))
    >>> errors = dst.starve(dst.Network(), x, x[:, 0] ** 2, sizes=[2, 1])["held out"]
    >>> (errors < 0.05).tolist()
    [True, False]
    """
    rows = {}
    for size in sizes:
        fitted = clone(network).set_params(hidden=size).fit(X, y)
        rows[size] = {
            "weights": fitted.n_weights_,
            "samples per weight": len(fitted.training_) // fitted.n_weights_,
            **fitted.starts_.loc[fitted.best_, ["training", "held out"]],
        }
    return stamped(pd.DataFrame.from_dict(rows, orient="index").rename_axis("hidden units"), as_table(X))
