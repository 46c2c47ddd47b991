"""Places rows in time, so that a lag is counted in hours and never bridges a gap."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from challenge import checks
from challenge.dst.files import FILLS
from challenge.stamps import stamped
from grader.errors import Refusal, abbreviate, listing

MAX_LAG = 1000

Lags = int | Iterable[int]
"""A list of lags in hours, or how many there are, counted from the first possible one."""

_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d")
_ID = re.compile(r"(ut|sim)-\d{8}-\d\d$")


def times_of(index: pd.Index) -> pd.DatetimeIndex:
    """The UTC times of timestamps, or of the challenge's ids.

    Parameters
    ----------
    index : Index
        Timestamps, or their text as in `2003-11-20 20:00`, taken as UTC if they have no zone. Or ids that
        end in `YYYYMMDD-HH`.

    Returns
    -------
    DatetimeIndex
        In UTC, in the same order.

    Examples
    --------
    >>> import pandas as pd
    >>> from challenge import dst
    >>> print(dst.times_of(pd.Index(["ut-20031120-20"]))[0])
    2003-11-20 20:00:00+00:00
    """
    if not isinstance(index, pd.DatetimeIndex):
        text = index.astype(str)
        if len(text) and _ISO_TIME.match(str(text[0])):
            times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        else:
            times = pd.to_datetime(text.str[-11:], format="%Y%m%d-%H", errors="coerce")
        if times.hasnans:
            raise Refusal(
                f"The row {abbreviate(index[times.isna()][0])} does not say when it is. "
                "Index the table by time, as `read_omni` does, "
                'or by the challenge\'s ids: `table.set_index("id")`.'
            )
        index = times
    return (index.tz_localize("UTC") if index.tz is None else index.tz_convert("UTC")).rename("time")


def row_times(table: pd.DataFrame) -> pd.Index:
    """What says when each row is: the index, or the column to which `reset_index` has moved it.

    Row numbers would hide every gap from which rows were dropped. A CSV file turns that column into text.
    """
    if table.index.dtype.kind not in "iu" or not len(table):
        return table.index
    clocks = [name for name, dtype in table.dtypes.items() if dtype.kind in "MO" and _is_clock(table[name])]
    if len(clocks) > 1:
        readings = [hours_of(pd.Index(table[name])) for name in clocks]
        if np.ptp(readings - readings[0], axis=1).any():
            raise Refusal(f"The times in {listing(clocks)} disagree. Choose one with `set_index`.")
    return pd.Index(table[clocks[0]]) if clocks else table.index


def _is_clock(column: pd.Series) -> bool:
    first = str(column.iloc[0])
    return column.dtype.kind == "M" or bool(_ISO_TIME.match(first) or _ID.match(first))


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
        ticks_per_hour = np.timedelta64(1, "h") // np.timedelta64(1, times.unit)
        hours = times.asi8 // ticks_per_hour
        past_the_hour = times.asi8 - hours * ticks_per_hour
        if np.ptp(past_the_hour):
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
        steps = np.diff(hours[order], prepend=hours[order[0]])
        places = np.empty_like(hours)
        places[order] = memory + np.minimum(steps, memory + 1).cumsum()
        return cls(places, size=int(places[order[-1]]) + 1)

    def require_step(self, hours: int) -> None:
        """Refuse rows that are always further apart. Filling such gaps would invent most of the wind."""
        if len(self.places) > 2 and np.diff(np.sort(self.places)).min() > hours:
            raise Refusal(
                f"No two rows are within {hours} h of each other. Give hourly means, indexed by timestamps. "
                "An index of whole numbers counts hours, and not seconds."
            )

    def spread(self, values: np.ndarray) -> np.ndarray:
        """The rows' values in their places, and NaN between them."""
        hourly = np.full((self.size, *values.shape[1:]), np.nan)
        hourly[self.places] = values
        return hourly


def as_table(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if np.ndim(X) not in (1, 2):
        raise Refusal(f"The inputs have {np.ndim(X)} dimensions. Give a table with one row per hour.")
    return pd.DataFrame(X)


def columns_of(table: pd.DataFrame, names: Iterable[Any]) -> dict[Any, np.ndarray]:
    """Those columns as floats, by name. NaN is allowed, and infinity is not."""
    names = list(names)
    checks.table(table, "The table", names)
    if table.columns.has_duplicates:
        checks.unique(table[names].columns, "The header")
    return {name: _finite(table[name]) for name in names}


def stacked(columns: Mapping[Any, np.ndarray]) -> np.ndarray:
    """With shape (rows, columns)."""
    return np.array(list(columns.values())).T


def _finite(column: pd.Series) -> np.ndarray:
    values = checks.floats(column, "The table")
    if np.isinf(values).any():
        raise Refusal(f"{abbreviate(column.name)} holds an infinite value. Mark a missing value as NaN.")
    refuse_fill(column.name, values)
    return values


def refuse_fill(name: Any, values: np.ndarray) -> None:
    """Refuse a column of OMNI's that still holds its mark of a gap, which is above any measurement."""
    fill = FILLS.get(name)
    if fill and abs(np.fmax.reduce(values) - fill) < 1e-4:
        raise Refusal(f"{name} holds {fill:.7g}, which is OMNI's mark of a gap. Replace it with NaN.")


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


def check_varies(target: np.ndarray) -> None:
    if len(target) > 1 and not np.ptp(target):
        raise Refusal(f"The target is {target[0]:g} in every hour, so there is nothing to learn.")


def check_target_is_no_input(table: pd.DataFrame, y: Any, inputs: Iterable[Any]) -> None:
    name = getattr(y, "name", None)
    if name in inputs and table[name].equals(y):
        raise Refusal(f"{abbreviate(name)} is both the target and an input. Leave it out of the inputs.")


def known_r2(target: np.ndarray, predicted: pd.Series, weights: Any = None) -> float:
    """R² on the rows that have both."""
    known = ~np.isnan(predicted.to_numpy() + target)
    weights = None if weights is None else np.asarray(weights)[known]
    return float(r2_score(target[known], predicted[known], sample_weight=weights))


def lag_list(lags: Lags, first: int = 0) -> list[int]:
    """The lags in ascending order. A count starts from `first`."""
    is_count = isinstance(lags, int | np.integer) and lags >= 0
    wanted: Any = range(first, first + lags) if is_count else lags  # type: ignore[operator]
    if isinstance(wanted, Iterable):
        listed = list(islice(wanted, MAX_LAG + 2))  # enough to see that a huge range is past the limit
        if all(isinstance(lag, int | np.integer) and first <= lag <= MAX_LAG for lag in listed):
            return sorted({int(lag) for lag in listed})
    raise Refusal(
        f"The lags are {abbreviate(lags)}. Give a count, or whole hours from {first} to {MAX_LAG:,}."
    )


def term(name: Any, lag: int) -> str:
    return f"{name}(t-{lag})" if lag else f"{name}(t)"


def lagged(table: pd.DataFrame, lags: Mapping[Any, Lags]) -> pd.DataFrame:
    """Columns of earlier values. A lag is counted in hours of the index, so it never bridges a gap.

    Parameters
    ----------
    table : DataFrame
        Indexed by timestamps, by the challenge's ids, or by whole numbers of hours. With whole numbers,
        a column of timestamps or of those ids takes the place of the index.
    lags : dict
        For each column, a list of lags from 0 to 1,000 hours, or a count n for 0 to n - 1.

    Returns
    -------
    DataFrame
        The same rows, with columns such as `dst(t-1)`. An hour that the table lacks gives NaN.

    Examples
    --------
    >>> import pandas as pd
    >>> from challenge import dst
    >>> table = pd.DataFrame({"dst": [-10, -20, -80]}, index=[0, 1, 5])
    >>> dst.lagged(table, {"dst": [1]})["dst(t-1)"].tolist()
    [nan, -10.0, nan]
    """
    table = as_table(table)
    listed = {name: lag_list(each) for name, each in lags.items()}
    names = [term(name, lag) for name, each in listed.items() for lag in each]
    terms = lagged_terms(columns_of(table, listed), listed, row_times(table))
    return stamped(pd.DataFrame(dict(zip(names, terms, strict=True)), table.index), table)


def lagged_terms(
    columns: Mapping[Any, np.ndarray], lags: Mapping[Any, list[int]], times: pd.Index
) -> list[np.ndarray]:
    """Each of the `columns` at each of its `lags`, for every row."""
    timeline = Timeline.of(times, max((lag for each in lags.values() for lag in each), default=0))
    terms = []
    for name, each in lags.items():
        hourly = timeline.spread(columns[name])
        terms += [hourly[timeline.places - lag] for lag in each]
    return terms
