"""Linear prediction filters: AR, MA and ARMA, with any number of inputs."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from challenge import checks
from challenge.dst.hours import (
    MAX_LAG,
    Lags,
    Timeline,
    as_table,
    known_r2,
    lag_list,
    target_for,
    term,
    values_of,
)
from challenge.stamps import by_row
from grader.errors import Refusal, abbreviate, counted, listing


class UnstableFilter(UserWarning):
    """A fitted filter whose free run grows without limit."""


@dataclass(frozen=True, repr=False)
class Equation:
    """dy/dt = sum of drive x + sum of rate dx/dt + constant - y / decay_time, with t in hours."""

    output: str
    decay_time: float
    drive: dict[Any, float]
    rate: dict[Any, float]
    constant: float

    def __repr__(self) -> str:
        terms = {**self.drive, **{f"d {name}/dt": value for name, value in self.rate.items()}}
        right = _sum([*terms.items(), ("", self.constant)])
        return f"d {self.output}/dt = {right} - {self.output} / ({self.decay_time:.1f} h)"


class LinearFilter(RegressorMixin, BaseEstimator):
    """y(t) = sum of a[i] y(t - i) + sum over the inputs x of b[j] x(t - j) + constant.

    `ar` gives the lags i, and `ma` the lags j: of every column, or by name, as `{"vbs": [0, 1]}`. A count n
    means 1 to n for `ar`, and 0 to n - 1 for `ma`. Rows are lagged by their index, and only then are the
    incomplete ones omitted. `solver="svd"` drops singular values below `cutoff` times the largest, with each
    term scaled to the same size.
    """

    def __init__(
        self,
        ar: Lags = 0,
        ma: Lags | Mapping[Any, Lags] = 1,
        fit_intercept: bool = True,
        solver: str = "lstsq",
        cutoff: float = 1e-8,
    ) -> None:
        self.ar, self.ma, self.fit_intercept, self.solver, self.cutoff = ar, ma, fit_intercept, solver, cutoff

    def fit(self, X: Any, y: Any) -> Self:
        design, target = self.complete_rows(X, y)[:2]
        weights = self.solve(design, target)
        self.coef_, self.intercept_ = weights[:-1], float(weights[-1])
        self.n_rows_ = len(target)
        inputs = slice(len(self.ar_lags_), None)
        self.mean_drive_ = float(self.coef_[inputs] @ design[inputs].mean(axis=1) + self.intercept_)
        self.poles_ = np.roots(self._denominator())
        self.stable_ = bool((np.abs(self.poles_) < 1 - 1e-12).all())
        if not self.stable_:
            warnings.warn(self._instability(), UnstableFilter, stacklevel=2)
        return self

    def complete_rows(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Set up the terms. Returns the design matrix (term, hour), its target, and which rows those are."""
        table = as_table(X)
        lags = self.ma if isinstance(self.ma, Mapping) else dict.fromkeys(table.columns, self.ma)
        self.ar_lags_ = lag_list(self.ar, first=1)
        self.ma_lags_ = {name: found for name, each in lags.items() if (found := lag_list(each))}
        self.output_ = "y" if getattr(y, "name", None) is None else y.name
        if 0 in self.ma_lags_.get(self.output_, []) and table[self.output_].equals(y):
            raise Refusal(
                f"{abbreviate(self.output_)} is both the target and an input. Name the inputs in `ma`."
            )
        inputs = [term(name, lag) for name, each in self.ma_lags_.items() for lag in each]
        self.terms_ = [*(term(self.output_, lag) for lag in self.ar_lags_), *inputs]
        if not self.terms_:
            raise Refusal("The filter has no terms. Give it lags in `ar` or `ma`.")
        target = target_for(table, y)
        design = self.design(table, target)
        complete = ~np.isnan(design.sum(axis=0) + target)
        return design.compress(complete, axis=1), target[complete], complete

    def design(self, table: pd.DataFrame, target: np.ndarray | None) -> np.ndarray:
        """Each term at each row's hour, with shape (term, row). With no target, the MA terms only."""
        series = list(zip(values_of(table, self.ma_lags_).T, self.ma_lags_.values(), strict=True))
        if target is not None and self.ar_lags_:
            series.insert(0, (target, self.ar_lags_))
        grid = Timeline.of(table.index, max((lags[-1] for _, lags in series), default=0))
        spread = [(grid.spread(values), lags) for values, lags in series]
        terms = [values[grid.places - lag] for values, lags in spread for lag in lags]
        return np.array(terms).reshape(-1, len(table))

    def solve(self, design: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The coefficients, and then the constant."""
        checks.one_of(self.solver, "solver", ["lstsq", "svd"])
        if not 0 <= self.cutoff < 1:
            raise Refusal(f"cutoff must be from 0 to below 1, not {self.cutoff}.")
        if len(target) <= len(design) + self.fit_intercept:
            raise Refusal(
                f"Gaps and lags leave {counted(len(target), 'complete hour')}, too few for "
                f"{counted(len(design), 'term')}. Give more hours, or fewer lags."
            )
        means, mean = design.mean(axis=1) * self.fit_intercept, target.mean() * self.fit_intercept
        design, target = design - means[:, None], target - mean
        gram = design @ design.T
        sizes = np.sqrt(gram.diagonal())
        if (flat := sizes <= 1e-12 * np.abs(means) * np.sqrt(len(target))).any():
            raise Refusal(
                f"{listing(np.array(self.terms_)[flat])} never varies in these hours. Leave it out."
            )
        gram = gram / np.outer(sizes, sizes)
        # The normal equations are several times faster, but square the condition number.
        if self.solver == "lstsq" and np.linalg.cond(gram) < 1e6:
            scaled = np.linalg.solve(gram, design @ target / sizes)
        else:
            cutoff = self.cutoff if self.solver == "svd" else None
            scaled, _, rank, _ = np.linalg.lstsq(design.T / sizes, target, rcond=cutoff)
            if self.solver == "lstsq" and rank < len(design):
                raise Refusal('Some terms are combinations of others. Remove them, or use solver="svd".')
        return np.append(scaled / sizes, mean - means @ (scaled / sizes))

    def predict(self, X: Any, y: Any = None) -> pd.Series:
        """One step from the measured past `y`, or with no `y` a free run. NaN where a term is missing."""
        check_is_fitted(self, "coef_")
        if y is None:
            return self.run(X)
        table = as_table(X)
        values = self.coef_ @ self.design(table, target_for(table, y)) + self.intercept_
        return by_row(table, values, self.output_)

    def run(self, X: Any, start: float | None = None) -> pd.Series:
        """Free running: the filter is fed its own output. `start` precedes the first complete hour.

        An hour with a missing term is NaN. The filter's state coasts through it on the training mean of the
        inputs, and with no `start` it begins at their steady state.
        """
        check_is_fitted(self, "coef_")
        if not self.stable_ and start is None:
            raise Refusal(f"{self._instability()} Predict one step with `predict(X, y)`, or give a `start`.")
        table, denominator = as_table(X), self._denominator()
        grid = Timeline.of(table.index, MAX_LAG)
        drive = grid.spread(self.coef_[len(self.ar_lags_) :] @ self.design(table, None) + self.intercept_)
        gaps = np.isnan(drive)
        if self.ar_lags_:
            before = self.mean_drive_ / denominator.sum() if start is None else checks.number(start, "start")
            state = -np.cumsum(denominator[:0:-1])[::-1] * before  # lfilter's, after a constant output
            first, drive[gaps] = gaps.argmin(), self.mean_drive_
            drive[first:] = lfilter([1.0], denominator, drive[first:], zi=state)[0]
            drive[gaps] = np.nan
        return by_row(table, drive[grid.places], self.output_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the one-step predictions, on the complete hours."""
        return known_r2(target_for(as_table(X), y), self.predict(X, y), sample_weight)

    @property
    def coefficients_(self) -> pd.Series:
        return pd.Series([*self.coef_, self.intercept_], [*self.terms_, "constant"], name=self.output_)

    @property
    def formula_(self) -> str:
        terms = [*zip(self.terms_, self.coef_, strict=True), ("", self.intercept_)]
        return f"{term(self.output_, 0)} = {_sum(terms)}"

    @property
    def decay_time_(self) -> float:
        """Hours in which the slowest free motion falls by e: 0 with no AR part, and infinite if unstable."""
        slowest = np.abs(self.poles_).max(initial=0)
        return float(-1 / np.log(slowest) if slowest else 0) if self.stable_ else np.inf

    def impulse_response(self, hours: int = 48) -> pd.DataFrame:
        """The Green's function: the output at each lag after one hour of a unit input, for each input."""
        pulse = np.arange(checks.whole(hours, "hours")) == 0
        responses = {name: lfilter(b, self._denominator(), pulse) for name, b in self._numerators().items()}
        return pd.DataFrame(responses, pd.RangeIndex(len(pulse), name="lag"))

    def equation(self) -> Equation:
        """The differential equation with the same decay, steady state and mean delay. It needs `ar=1`."""
        check_is_fitted(self, "coef_")
        if self.ar_lags_ != [1] or not 0 < self.coef_[0] < 1:
            raise Refusal(
                "A first-order equation needs `ar=1`, with a coefficient between 0 and 1. "
                "For another filter, read `poles_` and `decay_time_`."
            )
        factor = 1 / (self.decay_time_ * (1 - self.coef_[0]))
        inputs = self._numerators().items()
        drive = {name: float(factor * b.sum()) for name, b in inputs}
        # x(t - j) is x - j dx/dt, and an hour's mean acts half an hour before the step ends.
        rate = {name: float(factor * (0.5 - np.arange(len(b))) @ b) for name, b in inputs if len(b) > 1}
        return Equation(str(self.output_), self.decay_time_, drive, rate, float(factor * self.intercept_))

    def _denominator(self) -> np.ndarray:
        return np.bincount([0, *self.ar_lags_], [1, *-self.coef_[: len(self.ar_lags_)]])

    def _numerators(self) -> dict[Any, np.ndarray]:
        check_is_fitted(self, "coef_")
        weights = iter(self.coef_[len(self.ar_lags_) :])
        return {
            name: np.bincount(lags, [next(weights) for _ in lags]) for name, lags in self.ma_lags_.items()
        }

    def _instability(self) -> str:
        size = np.abs(self.poles_).max()
        return f"The filter is unstable: it has a pole of size {size:.4f}, so a free run never settles."


def _sum(terms: list[tuple[Any, float]]) -> str:
    text = " ".join(f"{'-' if value < 0 else '+'} {abs(value):.3f} {name}".strip() for name, value in terms)
    return text[2:] if text[0] == "+" else f"-{text[2:]}"
