"""Localised filters: a set of coefficients for each local time, region of state space, or recent past."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from challenge import checks
from challenge.dst.filters import LinearFilter
from challenge.dst.hours import as_table, columns_of, hours_of, row_times, target_for
from challenge.dst.units import FittedUnits
from challenge.stamps import by_row
from grader.errors import Refusal, abbreviate

ROWS_PER_TERM = 10


class _Localised(BaseEstimator):
    filter_: LinearFilter

    def _apply(self, weights: np.ndarray, table: pd.DataFrame, y: Any) -> pd.Series:
        """Predict one step, with a row of `weights` for each row of the table."""
        if y is None and self.filter_.ar_lags_:
            raise Refusal("A localised filter with an AR part predicts one step: call `predict(X, y)`.")
        design = self.filter_._design(table, None if y is None else target_for(table, y))
        term_weights = weights[:, :-1]
        constants = weights[:, -1]
        values = (term_weights * design.T).sum(axis=1) + constants
        return by_row(table, values, self.filter_.output_)


class BinnedFilter(_Localised):
    """One copy of a filter for each bin of a column, or for each cell of several.

    Parameters
    ----------
    filter : LinearFilter
        The filter to copy. Rows are lagged before they are binned.
    bins : dict
        Each column's rising edges: `{"local_time": range(25)}`, or a state space such as
        `{"vbs": [0, 1, 3, np.inf], "dst(t-1)": [-np.inf, -50, np.inf]}`. A bin includes its lower edge.

    Attributes
    ----------
    coefficients_ : DataFrame
        A row for each cell, and a column for each term. NaN with under ten complete hours per term.
    n_rows_ : Series
        The complete hours in each cell.

    Examples
    --------
    A station sees more of a storm after noon than before:

    >>> from challenge import dst
    >>> station = dst.load_station(2003, "simulated")
    >>> halves = dst.BinnedFilter(dst.LinearFilter(ma={"dst": [0]}), {"local_time": [0, 12, 24]})
    >>> before, after = halves.fit(station, station["delta_h"]).coefficients_["dst(t)"]
    >>> after > before + 0.2
    True
    """

    def __init__(self, filter: LinearFilter, bins: dict[Any, Any]) -> None:
        self.filter = filter
        self.bins = bins

    def fit(self, X: Any, y: Any) -> Self:
        """Fit each cell to its own hours of `X` and `y`. `X` also holds the columns of `bins`."""
        table = as_table(X)
        self.filter_ = clone(self.filter)
        design, target, complete = self.filter_._complete_rows(table, y)
        intervals = self._intervals()
        binned = columns_of(table, self.bins)
        self.units_ = FittedUnits(binned)
        cells = self._cells(binned)[complete]
        index = pd.MultiIndex.from_product(intervals) if len(intervals) > 1 else intervals[0]
        counts = np.bincount(cells[cells >= 0], minlength=len(index))
        enough = np.flatnonzero(counts >= ROWS_PER_TERM * len(design))
        if not len(enough):
            raise Refusal(f"No bin has {ROWS_PER_TERM} complete hours for each term. Use wider bins.")
        weights = np.full((len(index), len(design) + 1), np.nan)
        for cell in enough:
            try:
                weights[cell] = self.filter_._solve(design[:, cells == cell], target[cells == cell])
            except Refusal as refusal:
                raise Refusal(f"In the bin {index[cell]}: {refusal}") from refusal
        self.coefficients_ = pd.DataFrame(weights, index, [*self.filter_.terms_, "constant"])
        self.n_rows_ = pd.Series(counts, index, name="hours")
        return self

    def predict(self, X: Any, y: Any = None) -> pd.Series:
        """One step for each row of `X`, from the measured past `y`. NaN outside the bins, and in gaps."""
        check_is_fitted(self, "coefficients_")
        table = as_table(X)
        binned = columns_of(table, self.bins)
        self.units_.check(binned)
        cells = self._cells(binned)
        weights = self.coefficients_.to_numpy()[cells]
        weights[cells < 0] = np.nan
        return self._apply(weights, table, y)

    def _intervals(self) -> list[pd.IntervalIndex]:
        edges = {name: np.asarray(each) for name, each in dict(self.bins).items()}
        if not edges or not all(
            values.ndim == 1 and len(values) > 1 and (np.diff(values) > 0).all() for values in edges.values()
        ):
            raise Refusal(
                f'bins is {abbreviate(self.bins)}. Give rising edges, as in {{"local_time": range(25)}}.'
            )
        return [pd.IntervalIndex.from_breaks(each, closed="left", name=name) for name, each in edges.items()]

    def _cells(self, binned: dict[Any, np.ndarray]) -> np.ndarray:
        """Each row's cell, or -1."""
        cells = np.array(0)
        for intervals, values in zip(self._intervals(), binned.values(), strict=True):
            place = np.searchsorted(intervals.left, values, side="right") - 1
            inside = (cells >= 0) & (place >= 0) & (values < intervals.right[-1])
            cells = np.where(inside, cells * len(intervals) + place, -1)
        return cells


class SlidingFilter(_Localised):
    """A filter that is fitted again and again to the recent past. No hour is fitted to itself.

    Parameters
    ----------
    filter : LinearFilter
        The filter to fit.
    window : int
        How many earlier hours each fit uses.
    step : int
        Hours from one fit to the next.

    Attributes
    ----------
    coefficients_ : DataFrame
        A row for each hour, and a column for each term. NaN while the window holds under ten complete hours
        per term, or a term does not vary in it.

    Examples
    --------
    It follows a gain that doubles in July:

    >>> from challenge import dst
    >>> wind = dst.simulate_omni(2003)[["vbs"]]
    >>> output = wind["vbs"].where(wind.index.month < 7, 2 * wind["vbs"])
    >>> gain = dst.SlidingFilter(dst.LinearFilter()).fit(wind, output).coefficients_["vbs(t)"]
    >>> gain.loc[["2003-06-01", "2003-09-01"]].round(3).tolist()
    [1.0, 2.0]
    """

    def __init__(self, filter: LinearFilter, window: int = 720, step: int = 24) -> None:
        self.filter = filter
        self.window = window
        self.step = step

    def fit(self, X: Any, y: Any) -> Self:
        """Fit every window of `X` and `y`."""
        window = checks.whole(self.window, "window")
        step = checks.whole(self.step, "step")
        table = as_table(X)
        self.filter_ = clone(self.filter)
        design, target, complete = self.filter_._complete_rows(table, y)
        self.filter_._solve(design, target)  # refuses what no window could fit
        hours = hours_of(row_times(table))
        order = np.argsort(hours[complete], kind="stable")
        complete_hours = hours[complete][order]
        design = design[:, order]
        target = target[order]

        fit_hours, fit_of_row = np.unique(hours - hours % step, return_inverse=True)
        firsts = complete_hours.searchsorted(fit_hours - window)
        ends = complete_hours.searchsorted(fit_hours)
        weights = np.full((len(fit_hours), len(design) + 1), np.nan)
        for row, (first, end) in enumerate(zip(firsts, ends, strict=True)):
            if end - first >= ROWS_PER_TERM * len(design):
                try:
                    weights[row] = self.filter_._solve(design[:, first:end], target[first:end])
                except Refusal:
                    continue
        if np.isnan(weights).all():
            raise Refusal(f"No window has {ROWS_PER_TERM} complete hours for each term. Use a longer one.")
        self.hours_ = hours
        self.coefficients_ = pd.DataFrame(
            weights[fit_of_row], table.index, [*self.filter_.terms_, "constant"]
        )
        return self

    def predict(self, X: Any, y: Any = None) -> pd.Series:
        """One step for each row of `X`, from the measured past `y`, with the latest coefficients by then."""
        check_is_fitted(self, "coefficients_")
        table = as_table(X)
        weights = self.coefficients_.set_axis(self.hours_).sort_index()
        latest = weights.index.searchsorted(hours_of(row_times(table)), side="right") - 1
        return self._apply(np.where(latest[:, None] < 0, np.nan, weights.to_numpy()[latest]), table, y)
