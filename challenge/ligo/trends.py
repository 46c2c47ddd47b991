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


def values_of(series: pd.Series | pd.DataFrame) -> np.ndarray:
    """The values as floats, time by column, with NaN for anything that is not finite."""
    if not isinstance(series, pd.Series | pd.DataFrame) or series.empty:
        found = "an empty one" if hasattr(series, "empty") else type(series).__name__
        raise Refusal(f"Expected a pandas Series or DataFrame with a row for each time, not {found}.")
    values = checks.floats(series, "The table").reshape(len(series), -1)
    return np.where(infinite, np.nan, values) if (infinite := np.isinf(values)).any() else values


def seconds_of(series: pd.Series | pd.DataFrame) -> np.ndarray:
    if series.index.dtype.kind not in "fiu" or not (np.diff(series.index.to_numpy(float)) > 0).all():
        raise Refusal("The index must be time in seconds, rising from row to row. Is a sort_index() missing?")
    return series.index.to_numpy(float)


def like(series: Timed, values: np.ndarray, index: pd.Index | None = None) -> Timed:
    """`values`, time by column, with the type, names and stamp of `series`."""
    index = series.index if index is None else index
    if isinstance(series, pd.Series):
        result = pd.Series(values[:, 0], index, name=series.name)
    else:
        result = pd.DataFrame(values, index, series.columns, copy=False)
    result.attrs = series.attrs
    return result


def average_onto(series: Timed, times: Any, width: float = 60.0) -> Timed:
    """The mean over `width` seconds centred on each of `times`. NaN where over half of that is missing."""
    values, own = values_of(series), seconds_of(series)
    index, width = pd.Index(times, name="time"), checks.positive(width, "width")
    if index.dtype.kind not in "fiu" or index.empty:
        raise Refusal("Give the times in seconds, such as `channels.index`.")
    centres = index.to_numpy(float)
    edges = np.searchsorted(own, np.column_stack([centres - width / 2, centres + width / 2]))
    if not (inside := edges[:, 0] < edges[:, 1]).any():
        raise Refusal(
            f"The series runs from {own[0]:.0f} to {own[-1]:.0f} s, but the times from {centres.min():.0f} "
            f"to {centres.max():.0f} s. Are both in GPS seconds?"
        )
    # Not differences of a running sum, in which one spike of 1e15 would spoil every later average.
    padded = np.vstack([values, np.zeros(values.shape[1])])
    present = ~np.isnan(padded)
    sums = np.add.reduceat(np.where(present, padded, 0), edges.ravel())[::2]
    counts = np.add.reduceat(present, edges.ravel(), dtype=int)[::2] * inside[:, None]
    expected = width / np.median(np.diff(own)) if len(own) > 1 else 1
    return like(series, sums / np.where(counts >= expected / 2, counts, np.nan), index)


def minute_trends(series: pd.Series | pd.DataFrame) -> pd.DataFrame:
    """The columns NAME.mean and NAME.sd for each fast channel, at the middle of each GPS minute."""
    values, times = values_of(series), seconds_of(series)
    middles = 60 * np.arange(times[0] // 60, times[-1] // 60 + 1) + 30
    table = stamped(like(pd.DataFrame(series), values), series)
    # The SD does not depend on an offset, but a large one would swamp it in RMS² - mean².
    offset = table.median()
    mean, square = (average_onto((table - offset) ** power, middles) for power in [1, 2])
    parts = [(mean + offset).add_suffix(".mean"), _sd(mean, square**0.5).add_suffix(".sd")]
    return pd.concat(parts, axis=1)


def with_sd(trends: pd.DataFrame) -> pd.DataFrame:
    """A copy in which each NAME.rms gives way to NAME.sd, the root of RMS² - mean²."""
    checks.table(trends, "trends")
    checks.unique(trends.columns, "The header")
    values = np.array(values_of(trends), order="F")
    rms = [name for name in trends if re.search(r"\.rms(,|$)", str(name))]
    means, sds = ([re.sub(r"\.rms(?=,|$)", kind, name) for name in rms] for kind in [".mean", ".sd"])
    if missing := [name for name in means if name not in trends]:
        raise Refusal(f"An SD needs the mean as well as the RMS. Missing: {listing(missing)}.")
    for at, mean_at in zip(*map(trends.columns.get_indexer, [rms, means]), strict=True):
        if (values[:, at] < 0.999 * np.abs(values[:, mean_at])).any():
            raise Refusal(
                f"{abbreviate(trends.columns[at], 140)} is smaller than its mean, which no RMS can be."
            )
        values[:, at] = _sd(values[:, mean_at], values[:, at])
    return like(trends, values).rename(columns=dict(zip(rms, sds, strict=True)))


def _sd(mean: Any, rms: Any) -> Any:
    """Rounding can leave the RMS of a steady channel just under its mean."""
    return np.sqrt(np.maximum((rms - mean) * (rms + mean), 0))
