"""Brings series onto one clock: centred averages, and minute trends (LIGO-T1900398, section 5)."""

import re
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from challenge import checks
from challenge.stamps import stamped
from grader.errors import Refusal, abbreviate, listing

Timed = TypeVar("Timed", pd.Series, pd.DataFrame)
"""Indexed by time in seconds."""

_FIRST_LIGHT = 6e8  # a GPS time before any of LIGO's data. Smaller times count from some other start
_RMS = re.compile(r"\.rms(?=,|$)")


def values_of(series: pd.Series | pd.DataFrame) -> np.ndarray:
    """The values as floats, time by column, with NaN for anything that is not finite."""
    if not isinstance(series, pd.Series | pd.DataFrame) or series.empty:
        found = "an empty one" if hasattr(series, "empty") else type(series).__name__
        raise Refusal(f"Expected a pandas Series or DataFrame with a row for each time, not {found}.")
    values = checks.floats(series, "The table").reshape(len(series), -1)
    infinite = np.isinf(values)
    if infinite.any():
        values = np.where(infinite, np.nan, values)
    return values


def seconds_of(series: pd.Series | pd.DataFrame) -> np.ndarray:
    """The index as floats, if it is a clock."""
    if series.index.dtype.kind not in "fiu" or not (np.diff(series.index.to_numpy(float)) > 0).all():
        raise Refusal("The index must be time in seconds, rising from row to row. Is a sort_index() missing?")
    return series.index.to_numpy(float)


def labelled_as(series: Timed, values: np.ndarray, index: pd.Index | None = None) -> Timed:
    """`values`, time by column, with the type, names and stamp of `series`."""
    index = series.index if index is None else index
    if isinstance(series, pd.Series):
        result = pd.Series(values[:, 0], index, name=series.name)
    else:
        result = pd.DataFrame(values, index, series.columns, copy=False)
    result.attrs = series.attrs
    return result


def average_onto(series: Timed, times: Any, width: float = 60.0) -> Timed:
    """Bring a series onto another clock, by centred averages.

    Parameters
    ----------
    series : Series or DataFrame
        Indexed by time in seconds.
    times : array of shape (rows,)
        The middle of each average, in the same seconds, or the index of a table of trends. LIGO stamps a
        minute trend with its start, so an index of whole GPS minutes stands for the minutes that follow.
    width : float
        The length of each average, in seconds.

    Returns
    -------
    Series or DataFrame
        Indexed by `times`. NaN where over half of the width is missing.

    Examples
    --------
    >>> import pandas as pd
    >>> from challenge import ligo
    >>> ligo.average_onto(pd.Series(range(120)), [30, 90, 150]).tolist()
    [29.5, 89.5, nan]
    """
    values = values_of(series)
    own = seconds_of(series)
    index = pd.Index(times, name="time")
    width = checks.positive(width, "width")
    if index.dtype.kind not in "fiu" or index.empty:
        raise Refusal("Give the times in seconds, such as `channels.index`.")
    expected = _rows_in(width, own)
    centres = index.to_numpy(float)
    if isinstance(times, pd.Index) and width == 60 and _are_whole_gps_minutes(centres):
        centres = centres + 30
    starts = np.searchsorted(own, centres - width / 2)
    stops = np.searchsorted(own, centres + width / 2)
    has_rows = starts < stops
    if not has_rows.any():
        raise Refusal(
            f"The series runs from {own[0]:.0f} to {own[-1]:.0f} s, but the times from {centres.min():.0f} "
            f"to {centres.max():.0f} s. Are both in GPS seconds?"
        )
    # Not differences of a running sum, in which one spike of 1e15 would spoil every later average.
    padded = np.vstack([values, np.zeros(values.shape[1])])
    present = ~np.isnan(padded)
    edges = np.column_stack([starts, stops]).ravel()  # every second sum runs from a start to its stop
    sums = np.add.reduceat(np.where(present, padded, 0), edges)[::2]
    counts = np.add.reduceat(present, edges, dtype=int)[::2]
    counts[~has_rows] = 0
    return labelled_as(series, sums / np.where(counts >= expected / 2, counts, np.nan), index)


def _rows_in(width: float, times: np.ndarray) -> float:
    """How many rows `width` seconds hold, if there is no gap."""
    if len(times) < 2:
        raise Refusal("The series has one row, so nothing tells how much of an average it covers.")
    return width / np.median(np.diff(times))


def _are_whole_gps_minutes(times: np.ndarray) -> bool:
    return bool((times > _FIRST_LIGHT).all() and (times % 60 == 0).all())


def minute_trends(series: pd.Series | pd.DataFrame) -> pd.DataFrame:
    """Reduce fast channels to a mean and a standard deviation for each GPS minute.

    Parameters
    ----------
    series : Series or DataFrame
        Indexed by time in seconds.

    Returns
    -------
    DataFrame
        The columns NAME.mean and NAME.sd, in each channel's unit, indexed by the middle of the minute.

    Examples
    --------
    >>> import pandas as pd
    >>> from challenge import ligo
    >>> ligo.minute_trends(pd.Series(30 * [4, 6], name="tilt")).loc[30].to_dict()
    {'tilt.mean': 5.0, 'tilt.sd': 1.0}
    """
    values = values_of(series)
    times = seconds_of(series)
    minute = (times // 60).astype(int)
    by_minute = labelled_as(pd.DataFrame(series), values).groupby(minute)
    half_present = by_minute.count() >= _rows_in(60, times) / 2
    mean = by_minute.mean().where(half_present).add_suffix(".mean")
    sd = by_minute.std(ddof=0).where(half_present).add_suffix(".sd")
    trends = pd.concat([mean, sd], axis=1).reindex(range(minute[0], minute[-1] + 1))
    return stamped(trends.set_axis(pd.Index(60.0 * trends.index + 30, name="time")), series)


def with_sd(trends: pd.DataFrame) -> pd.DataFrame:
    """Replace each RMS trend by the standard deviation, the root of RMS² - mean².

    Parameters
    ----------
    trends : DataFrame
        Each column NAME.rms needs its NAME.mean.

    Returns
    -------
    DataFrame
        A copy, with NAME.sd in place of NAME.rms.

    Examples
    --------
    >>> import pandas as pd
    >>> from challenge import ligo
    >>> ligo.with_sd(pd.DataFrame({"tilt.mean": [3], "tilt.rms": [5]})).iloc[0].to_dict()
    {'tilt.mean': 3.0, 'tilt.sd': 4.0}
    """
    checks.table(trends, "trends")
    checks.unique(trends.columns, "The header")
    values = np.array(values_of(trends), order="F")
    rms_names = [name for name in trends if _RMS.search(str(name))]
    mean_names = [_RMS.sub(".mean", name) for name in rms_names]
    missing = [name for name in mean_names if name not in trends]
    if missing:
        raise Refusal(f"An SD needs the mean as well as the RMS. Missing: {listing(missing)}.")
    rms_columns = trends.columns.get_indexer(rms_names)
    mean_columns = trends.columns.get_indexer(mean_names)
    for name, rms_column, mean_column in zip(rms_names, rms_columns, mean_columns, strict=True):
        rms = values[:, rms_column]
        mean = values[:, mean_column]
        if (rms < 0.999 * np.abs(mean)).any():
            raise Refusal(f"{abbreviate(name, 140)} is smaller than its mean, which no RMS can be.")
        # Rounding can leave the RMS of a steady channel just under its mean.
        values[:, rms_column] = np.sqrt(np.maximum((rms - mean) * (rms + mean), 0))
    return labelled_as(trends, values).rename(columns={name: _RMS.sub(".sd", name) for name in rms_names})
