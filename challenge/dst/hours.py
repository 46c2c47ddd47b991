"""Places rows in time, so that a lag is counted in hours and never bridges a gap."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from challenge import checks
from challenge.stamps import stamped
from grader.errors import Refusal, abbreviate

MAX_LAG = 1000

Lags = int | Iterable[int]
"""A list of lags in hours, or how many there are, counted from the first possible one."""


def times_of(index: pd.Index) -> pd.DatetimeIndex:
    """The UTC times of timestamps, or of the challenge's ids. Timestamps with no zone are taken as UTC."""
    if not isinstance(index, pd.DatetimeIndex):
        times = pd.to_datetime(index.astype(str).str[-11:], format="%Y%m%d-%H", errors="coerce")
        if times.hasnans:
            raise Refusal(
                f"The row {abbreviate(index[times.isna()][0])} does not say when it is. "
                "Index the table by time, as `read_omni` does, "
                'or by the challenge\'s ids: `table.set_index("id")`.'
            )
        index = times
    return (index.tz_localize("UTC") if index.tz is None else index.tz_convert("UTC")).rename("time")


def hours_of(index: pd.Index) -> np.ndarray:
    """Each row's hour as a whole number. An index of whole numbers already counts hours."""
    if len(index) == 0:
        raise Refusal("The table has no rows.")
    if index.dtype.kind in "iu":
        hours = index.to_numpy(np.int64)
    else:
        times = times_of(index)
        if times.hasnans:
            raise Refusal("Some rows have no time (NaT). Remove them.")
        per_hour = np.timedelta64(1, "h") // np.timedelta64(1, times.unit)
        hours = times.asi8 // per_hour
        if np.ptp(times.asi8 - hours * per_hour):
            raise Refusal('The rows are not whole hours apart. Average them: `table.resample("h").mean()`.')
    if (hours[1:] <= hours[:-1]).any():
        checks.unique(index, "The index")
    return hours


@dataclass(frozen=True)
class Timeline:
    """An unbroken run of hours, on which a table's rows have their `places`."""

    places: np.ndarray
    size: int

    @classmethod
    def of(cls, index: pd.Index, memory: int) -> "Timeline":
        """`memory` empty hours come first. Longer gaps shrink to that, so a decade's gap costs nothing."""
        hours = hours_of(index)
        order = np.argsort(hours, kind="stable")
        places = np.empty_like(hours)
        places[order] = (
            memory + np.minimum(np.diff(hours[order], prepend=hours[order[0]]), memory + 1).cumsum()
        )
        return cls(places, int(places[order[-1]]) + 1)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """The rows' values in their places, and NaN between them."""
        full = np.full((self.size, *values.shape[1:]), np.nan)
        full[self.places] = values
        return full


def as_table(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if np.ndim(X) not in (1, 2):
        raise Refusal(f"The inputs have {np.ndim(X)} dimensions. Give a table with one row per hour.")
    return pd.DataFrame(X)


def values_of(table: pd.DataFrame, names: Iterable[Any]) -> np.ndarray:
    """Those columns as floats, with shape (rows, columns). NaN is allowed, and infinity is not."""
    checks.table(table, "The table", names := list(names))
    if table.columns.has_duplicates:
        checks.unique(table[names].columns, "The header")
    return np.array([_finite(table[name]) for name in names]).reshape(len(names), len(table)).T


def _finite(column: pd.Series) -> np.ndarray:
    if np.isinf(values := checks.floats(column, "The table")).any():
        raise Refusal(f"{abbreviate(column.name)} holds an infinite value. Mark a missing value as NaN.")
    return values


def target_for(table: pd.DataFrame, y: Any) -> np.ndarray:
    """One float for each row. A Series is matched by its index, so hours that it lacks are NaN."""
    if isinstance(y, pd.Series) and not y.index.equals(table.index):
        if y.index.has_duplicates or not table.index.isin(y.index).any():
            raise Refusal("The target's index does not match the inputs'. Take both from one table.")
        y = y.reindex(table.index)
    if np.shape(y) != (len(table),):
        raise Refusal(
            f"The target has the shape {np.shape(y)}. Give one value for each of {len(table):,} rows."
        )
    return _finite(y if isinstance(y, pd.Series) else pd.Series(y, name="y"))


def known_r2(target: np.ndarray, predicted: pd.Series, weights: Any = None) -> float:
    """R² on the rows that have both."""
    known = ~np.isnan(predicted.to_numpy() + target)
    weights = None if weights is None else np.asarray(weights)[known]
    return float(r2_score(target[known], predicted[known], sample_weight=weights))


def lag_list(lags: Lags, first: int = 0) -> list[int]:
    found: Any = range(first, first + lags) if isinstance(lags, int | np.integer) and lags >= 0 else lags
    found = list(islice(found, MAX_LAG + 2)) if isinstance(found, Iterable) else [None]
    if not all(isinstance(lag, int | np.integer) and first <= lag <= MAX_LAG for lag in found):
        raise Refusal(
            f"The lags are {abbreviate(lags)}. Give a count, or whole hours from {first} to {MAX_LAG:,}."
        )
    return sorted({int(lag) for lag in found})


def term(name: Any, lag: int) -> str:
    return f"{name}(t-{lag})" if lag else f"{name}(t)"


def lagged(table: pd.DataFrame, lags: Mapping[Any, Lags]) -> pd.DataFrame:
    """Columns such as `dst(t-1)`, from `{"dst": [1]}`. An hour that the table lacks gives NaN."""
    table = as_table(table)
    terms = [(name, lag) for name, each in lags.items() for lag in lag_list(each)]
    grid = Timeline.of(table.index, max((lag for _, lag in terms), default=0))
    full = dict(zip(lags, grid.spread(values_of(table, lags)).T, strict=True))
    columns = {term(name, lag): full[name][grid.places - lag] for name, lag in terms}
    return stamped(pd.DataFrame(columns, table.index), table)
