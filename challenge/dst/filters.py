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
    check_target_is_no_input,
    check_varies,
    columns_of,
    known_r2,
    lag_list,
    lagged_terms,
    row_times,
    target_for,
    term,
)
from challenge.dst.units import FittedUnits
from challenge.stamps import by_row
from grader.errors import Refusal, counted, listing

_TARGET = "The target"


class UnstableFilter(UserWarning):
    """A fitted filter whose free run grows without limit."""


@dataclass(frozen=True, repr=False)
class Equation:
    """A filter as a differential equation, from `LinearFilter.equation`.

    With t in hours, dy/dt = sum of drive x + sum of rate dx/dt + constant - y / decay_time.

    Attributes
    ----------
    output : str
        The name of y.
    decay_time : float
        In hours.
    drive : dict
        For each input x, in units of y per hour and per unit of x.
    rate : dict
        For each input with a lag, in units of y per unit of x.
    constant : float
        In units of y per hour.

    Examples
    --------
    >>> from challenge import dst
    >>> dst.Equation("dst", decay_time=14, drive={"vbs": -2.4}, rate={}, constant=0.5)
    d dst/dt = -2.400 vbs + 0.500 - dst / (14.0 h)
    """

    output: str
    decay_time: float
    drive: dict[Any, float]
    rate: dict[Any, float]
    constant: float

    def __repr__(self) -> str:
        terms = {**self.drive, **{f"d {name}/dt": value for name, value in self.rate.items()}}
        right = _written_sum([*terms.items(), ("", self.constant)])
        return f"d {self.output}/dt = {right} - {self.output} / ({self.decay_time:.1f} h)"


class LinearFilter(RegressorMixin, BaseEstimator):
    """A linear prediction filter: FIR (moving average), autoregressive, or both (ARX).

    y(t) = sum of a[i] y(t - i) + sum over the inputs x of b[j] x(t - j) + constant.
    Rows are lagged by their index, as in `lagged`, and only then are the incomplete ones omitted.
    It is fitted in any units, and afterwards refuses a column that is in another.

    Parameters
    ----------
    ar : int or list of int
        The lags i, in hours. A count n means 1 to n.
    ma : int, list of int or dict
        The lags j: of every column, or by name, as in `{"vbs": [0, 1]}`. A count n means 0 to n - 1.
    fit_intercept : bool
        Whether there is a constant.
    solver : {"lstsq", "svd"}
        "lstsq" refuses terms that depend on each other, and "svd" shares the weight between them.
    cutoff : float
        "svd" drops singular values below this share of the largest, with all terms scaled to one size.

    Attributes
    ----------
    poles_ : ndarray
        Each free motion is multiplied by its pole in every hour.
    stable_ : bool
        Whether all poles are smaller than 1. If not, `fit` warns with `UnstableFilter`.
    n_rows_ : int
        The complete hours that were fitted.

    Examples
    --------
    The simulated ring current keeps 13/14 of itself in each hour:

    >>> from challenge import dst
    >>> omni = dst.simulate_omni()
    >>> omni["root_p"] = omni["pressure"] ** 0.5
    >>> arx = dst.LinearFilter(ar=1, ma={"vbs": [0], "root_p": [0, 1]}).fit(omni, omni["dst"])
    >>> round(float(arx.coefficients_["dst(t-1)"]), 2)
    0.93
    """

    def __init__(
        self,
        ar: Lags = 0,
        ma: Lags | Mapping[Any, Lags] = 1,
        fit_intercept: bool = True,
        solver: str = "lstsq",
        cutoff: float = 1e-8,
    ) -> None:
        self.ar = ar
        self.ma = ma
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.cutoff = cutoff

    def fit(self, X: Any, y: Any) -> Self:
        """Fit by least squares. `X` has a row for each hour, and a Series `y` is matched by its index."""
        design, target, _ = self._complete_rows(X, y)
        weights = self._solve(design, target)
        self.coef_ = weights[:-1]
        self.intercept_ = float(weights[-1])
        self.n_rows_ = len(target)
        mean_inputs = design[len(self.ar_lags_) :].mean(axis=1)
        self.mean_drive_ = float(self._input_weights() @ mean_inputs + self.intercept_)
        self.poles_ = np.roots(self._denominator())
        self.stable_ = bool((np.abs(self.poles_) < 1 - 1e-12).all())
        if not self.stable_:
            warnings.warn(self._instability(), UnstableFilter, stacklevel=2)
        return self

    def _complete_rows(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Set up the terms. Returns the design matrix (term, hour), its target, and which rows those are."""
        table = as_table(X)
        lags = self.ma if isinstance(self.ma, Mapping) else dict.fromkeys(table.columns, self.ma)
        self.ar_lags_ = lag_list(self.ar, first=1)
        listed = {name: lag_list(each) for name, each in lags.items()}
        self.ma_lags_ = {name: each for name, each in listed.items() if each}
        self.output_ = "y" if getattr(y, "name", None) is None else y.name
        check_target_is_no_input(table, y, [name for name, each in self.ma_lags_.items() if 0 in each])
        inputs = [term(name, lag) for name, each in self.ma_lags_.items() for lag in each]
        self.terms_ = [*(term(self.output_, lag) for lag in self.ar_lags_), *inputs]
        if not self.terms_:
            raise Refusal("The filter has no terms. Give it lags in `ar` or `ma`.")
        target = target_for(table, y)
        series = self._series(table, target)
        self.units_ = FittedUnits(series)
        design = self._lagged(series, row_times(table))
        complete = ~np.isnan(design.sum(axis=0) + target)
        check_varies(target[complete])
        return design.compress(complete, axis=1), target[complete], complete

    def _design(self, table: pd.DataFrame, target: np.ndarray | None) -> np.ndarray:
        """Each term at each row's hour, with shape (term, row). With no target, the MA terms only."""
        series = self._series(table, target)
        self.units_.check(series)
        return self._lagged(series, row_times(table))

    def _series(self, table: pd.DataFrame, target: np.ndarray | None) -> dict[Any, np.ndarray]:
        """What is lagged, by name: the target, if it is given and fed back, and then the inputs."""
        past = {_TARGET: target} if target is not None and self.ar_lags_ else {}
        return past | columns_of(table, self.ma_lags_)

    def _lagged(self, series: dict[Any, np.ndarray], times: pd.Index) -> np.ndarray:
        lags = {_TARGET: self.ar_lags_, **self.ma_lags_}
        terms = lagged_terms(series, {name: lags[name] for name in series}, times)
        return np.array(terms).reshape(-1, len(times))

    def _solve(self, design: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The coefficients, and then the constant."""
        checks.one_of(self.solver, "solver", ["lstsq", "svd"])
        if not 0 <= self.cutoff < 1:
            raise Refusal(f"cutoff must be from 0 to below 1, not {self.cutoff}.")
        if len(target) <= len(design) + int(self.fit_intercept):
            raise Refusal(
                f"Gaps and lags leave {counted(len(target), 'complete hour')}, too few for "
                f"{counted(len(design), 'term')}. Give more hours, or fewer lags."
            )

        # With the means taken out, the constant needs no term of its own.
        term_means = design.mean(axis=1) if self.fit_intercept else np.zeros(len(design))
        target_mean = target.mean() if self.fit_intercept else 0.0
        design = design - term_means[:, None]
        target = target - target_mean

        products = design @ design.T
        term_sizes = np.sqrt(products.diagonal())
        is_flat = term_sizes <= 1e-12 * np.abs(term_means) * np.sqrt(len(target))
        if is_flat.any():
            names = listing(np.array(self.terms_)[is_flat])
            raise Refusal(f"{names} never varies in these hours. Leave it out.")
        correlations = products / np.outer(term_sizes, term_sizes)

        # The normal equations are several times faster, but square the condition number.
        if self.solver == "lstsq" and np.linalg.cond(correlations) < 1e6:
            scaled_weights = np.linalg.solve(correlations, design @ target / term_sizes)
        else:
            cutoff = self.cutoff if self.solver == "svd" else None
            scaled_weights, _, rank, _ = np.linalg.lstsq(design.T / term_sizes, target, rcond=cutoff)
            if self.solver == "lstsq" and rank < len(design):
                raise Refusal('Some terms are combinations of others. Remove them, or use solver="svd".')
        weights = scaled_weights / term_sizes
        return np.append(weights, target_mean - term_means @ weights)

    def predict(self, X: Any, y: Any = None) -> pd.Series:
        """A Series for the rows of `X`: one step from the measured past `y`, or with no `y` a free run.

        It is NaN where a term is missing.
        """
        check_is_fitted(self, "coef_")
        if y is None:
            return self.run(X)
        table = as_table(X)
        values = self.coef_ @ self._design(table, target_for(table, y)) + self.intercept_
        return by_row(table, values, self.output_)

    def run(self, X: Any, start: float | None = None) -> pd.Series:
        """A Series for the rows of `X`, running freely: the filter is fed its own output.

        `start` is the output before the first complete hour. By default it is the steady state under the
        inputs' training mean. An hour with a missing term is NaN, and the state coasts through on that mean.
        """
        check_is_fitted(self, "coef_")
        if not self.stable_ and start is None:
            raise Refusal(f"{self._instability()} Predict one step with `predict(X, y)`, or give a `start`.")
        table = as_table(X)
        timeline = Timeline.of(row_times(table), MAX_LAG)
        drive = timeline.spread(self._input_weights() @ self._design(table, None) + self.intercept_)
        output = self._feed_back(drive, start) if self.ar_lags_ else drive
        return by_row(table, output[timeline.places], self.output_)

    def _feed_back(self, drive: np.ndarray, start: float | None) -> np.ndarray:
        """Add the AR part to `drive`, which is the sum of all the other terms in each hour."""
        denominator = self._denominator()
        before = self.mean_drive_ / denominator.sum() if start is None else checks.number(start, "start")
        # What `lfilter` holds after a long spell of that output: the sums of the AR weights from each lag on.
        state = -np.cumsum(denominator[:0:-1])[::-1] * before

        gaps = np.isnan(drive)
        first_complete = gaps.argmin()
        output = np.where(gaps, self.mean_drive_, drive)
        output[first_complete:], _ = lfilter([1.0], denominator, output[first_complete:], zi=state)
        output[gaps] = np.nan
        return output

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the one-step predictions of `y` from `X`, on the complete hours, by any `sample_weight`."""
        return known_r2(target_for(as_table(X), y), self.predict(X, y), sample_weight)

    @property
    def coefficients_(self) -> pd.Series:
        """The weight of each term, such as `vbs(t-1)`, and the `constant`."""
        return pd.Series([*self.coef_, self.intercept_], [*self.terms_, "constant"], name=self.output_)

    @property
    def formula_(self) -> str:
        """The fitted filter, written out."""
        terms = [*zip(self.terms_, self.coef_, strict=True), ("", self.intercept_)]
        return f"{term(self.output_, 0)} = {_written_sum(terms)}"

    @property
    def decay_time_(self) -> float:
        """Hours in which the slowest free motion falls by e: 0 with no AR part, and infinite if unstable."""
        slowest = np.abs(self.poles_).max(initial=0)
        if not self.stable_:
            return np.inf
        return float(-1 / np.log(slowest)) if slowest else 0.0

    def impulse_response(self, hours: int = 48) -> pd.DataFrame:
        """The Green's function: the output in the `hours` after one hour of a unit input, for each input."""
        pulse = np.zeros(checks.whole(hours, "hours"))
        pulse[0] = 1
        responses = {
            name: lfilter(weights, self._denominator(), pulse) for name, weights in self._numerators().items()
        }
        return pd.DataFrame(responses, pd.RangeIndex(len(pulse), name="lag"))

    def equation(self) -> Equation:
        """The differential equation with the same decay, steady state and mean delay. It needs `ar=1`."""
        check_is_fitted(self, "coef_")
        if self.ar_lags_ != [1] or not 0 < self.coef_[0] < 1:
            raise Refusal(
                "A first-order equation needs `ar=1`, with a coefficient between 0 and 1. "
                "For another filter, read `poles_` and `decay_time_`."
            )
        share_kept = self.coef_[0]
        # This factor gives the equation the filter's steady state.
        per_hour = 1 / (self.decay_time_ * (1 - share_kept))
        drive = {}
        rate = {}
        for name, weights in self._numerators().items():
            drive[name] = float(per_hour * weights.sum())
            if len(weights) > 1:
                # x(t - j) is x - j dx/dt, and an hour's mean acts half an hour before the step ends.
                lead = 0.5 - np.arange(len(weights))
                rate[name] = float(per_hour * lead @ weights)
        return Equation(str(self.output_), self.decay_time_, drive, rate, float(per_hour * self.intercept_))

    def _input_weights(self) -> np.ndarray:
        return self.coef_[len(self.ar_lags_) :]

    def _denominator(self) -> np.ndarray:
        """Of the transfer function, as `lfilter` takes it: 1, then minus the AR weight of each lag."""
        denominator = np.zeros(max(self.ar_lags_, default=0) + 1)
        denominator[0] = 1
        denominator[self.ar_lags_] = -self.coef_[: len(self.ar_lags_)]
        return denominator

    def _numerators(self) -> dict[Any, np.ndarray]:
        """For each input, its weight at every lag up to the longest."""
        check_is_fitted(self, "coef_")
        weights = iter(self._input_weights())
        numerators = {}
        for name, lags in self.ma_lags_.items():
            numerators[name] = np.zeros(max(lags) + 1)
            numerators[name][lags] = [next(weights) for _ in lags]
        return numerators

    def _instability(self) -> str:
        size = np.abs(self.poles_).max()
        return f"The filter is unstable: it has a pole of size {size:.4f}, so a free run never settles."


def _written_sum(terms: list[tuple[Any, float]]) -> str:
    text = " ".join(f"{'-' if value < 0 else '+'} {abs(value):.3f} {name}".strip() for name, value in terms)
    return text[2:] if text[0] == "+" else f"-{text[2:]}"
