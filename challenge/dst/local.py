"""Localised filters: a set of coefficients for each local time, region of state space, or recent past."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from challenge import checks
from challenge.dst.filters import LinearFilter
from challenge.dst.hours import as_table, hours_of, target_for, values_of
from challenge.stamps import by_row
from grader.errors import Refusal, abbreviate

ROWS_PER_TERM = 10


class _Localised(BaseEstimator):
    filter_: LinearFilter

    def _apply(self, weights: np.ndarray, table: pd.DataFrame, y: Any) -> pd.Series:
        if y is None and self.filter_.ar_lags_:
            raise Refusal("A localised filter with an AR part predicts one step: call `predict(X, y)`.")
        design = self.filter_.design(table, None if y is None else target_for(table, y))
        values = (weights[:, :-1] * design.T).sum(axis=1) + weights[:, -1]
        return by_row(table, values, self.filter_.output_)


class BinnedFilter(_Localised):
    """One copy of `filter` for each bin of a column, or for each cell of several.

    `bins` maps columns to their edges: `{"local_time": range(25)}`, or a state space such as
    `{"vbs": [0, 1, 3, np.inf], "dst(t-1)": [-np.inf, -50, np.inf]}`. A bin includes its lower edge. Rows are
    lagged before they are binned. A cell with under ten complete hours per term has NaN coefficients.
    """

    def __init__(self, filter: LinearFilter, bins: dict[Any, Any]) -> None:
        self.filter, self.bins = filter, bins

    def fit(self, X: Any, y: Any) -> Self:
        table, self.filter_ = as_table(X), clone(self.filter)
        design, target, complete = self.filter_.complete_rows(table, y)
        cells, intervals = self._cells(table)[complete], self._intervals()
        index = pd.MultiIndex.from_product(intervals) if len(intervals) > 1 else intervals[0]
        counts = np.bincount(cells[cells >= 0], minlength=len(index))
        if not len(enough := np.flatnonzero(counts >= ROWS_PER_TERM * len(design))):
            raise Refusal(f"No bin has {ROWS_PER_TERM} complete hours for each term. Use wider bins.")
        weights = np.full((len(index), len(design) + 1), np.nan)
        for cell in enough:
            try:
                weights[cell] = self.filter_.solve(design[:, cells == cell], target[cells == cell])
            except Refusal as refusal:
                raise Refusal(f"In the bin {index[cell]}: {refusal}") from refusal
        self.coefficients_ = pd.DataFrame(weights, index, [*self.filter_.terms_, "constant"])
        self.n_rows_ = pd.Series(counts, index, name="hours")
        return self

    def predict(self, X: Any, y: Any = None) -> pd.Series:
        """One step ahead. NaN outside the bins, and where a term is missing."""
        check_is_fitted(self, "coefficients_")
        table = as_table(X)
        cells = self._cells(table)
        return self._apply(
            np.where(cells[:, None] < 0, np.nan, self.coefficients_.to_numpy()[cells]), table, y
        )

    def _intervals(self) -> list[pd.IntervalIndex]:
        edges = {name: np.asarray(each) for name, each in dict(self.bins).items()}
        if not edges or not all(
            e.ndim == 1 and len(e) > 1 and (np.diff(e) > 0).all() for e in edges.values()
        ):
            raise Refusal(
                f'bins is {abbreviate(self.bins)}. Give rising edges, as in {{"local_time": range(25)}}.'
            )
        return [pd.IntervalIndex.from_breaks(each, closed="left", name=name) for name, each in edges.items()]

    def _cells(self, table: pd.DataFrame) -> np.ndarray:
        """Each row's cell, or -1."""
        cells = np.zeros(len(table), dtype=int)
        for intervals, values in zip(self._intervals(), values_of(table, self.bins).T, strict=True):
            place = np.searchsorted(intervals.left, values, side="right") - 1
            inside = (cells >= 0) & (place >= 0) & (values < intervals.right[-1])
            cells = np.where(inside, cells * len(intervals) + place, -1)
        return cells


class SlidingFilter(_Localised):
    """Refits `filter` every `step` hours, on the `window` hours before. No hour is fitted to itself.

    `coefficients_` has a row for each hour. It is NaN while the window holds under ten complete hours per
    term, or a term does not vary in it.
    """

    def __init__(self, filter: LinearFilter, window: int = 720, step: int = 24) -> None:
        self.filter, self.window, self.step = filter, window, step

    def fit(self, X: Any, y: Any) -> Self:
        window, step = checks.whole(self.window, "window"), checks.whole(self.step, "step")
        table, self.filter_ = as_table(X), clone(self.filter)
        design, target, complete = self.filter_.complete_rows(table, y)
        self.filter_.solve(design, target)  # refuses what no window could fit
        hours = hours_of(table.index)
        order = np.argsort(hours[complete], kind="stable")
        known, design, target = hours[complete][order], design[:, order], target[order]
        refits, which = np.unique(hours - hours % step, return_inverse=True)
        weights = np.full((len(refits), len(design) + 1), np.nan)
        for row, (first, end) in enumerate(known.searchsorted(refits[:, None] - [window, 0])):
            if end - first >= ROWS_PER_TERM * len(design):
                try:
                    weights[row] = self.filter_.solve(design[:, first:end], target[first:end])
                except Refusal:
                    continue
        if np.isnan(weights).all():
            raise Refusal(f"No window has {ROWS_PER_TERM} complete hours for each term. Use a longer one.")
        self.coefficients_ = pd.DataFrame(weights[which], table.index, [*self.filter_.terms_, "constant"])
        return self

    def predict(self, X: Any, y: Any = None) -> pd.Series:
        """One step ahead, with the latest coefficients that were known at each hour."""
        check_is_fitted(self, "coefficients_")
        table = as_table(X)
        weights = self.coefficients_.set_axis(hours_of(self.coefficients_.index)).sort_index()
        latest = weights.index.searchsorted(hours_of(table.index), side="right") - 1
        return self._apply(np.where(latest[:, None] < 0, np.nan, weights.to_numpy()[latest]), table, y)
