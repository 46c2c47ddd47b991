"""From an observatory's whole field to its disturbance, delta H."""

import numpy as np
import pandas as pd

from challenge import checks
from challenge.dst.hours import as_table, hours_of, target_for, times_of, values_of
from challenge.stamps import by_row
from grader.errors import Refusal

SAN_JUAN = 293.85
"""East longitude, in degrees."""

QUIET_DAYS = 5
_WHOLE_DAY = 20  # hours


def local_time(index: pd.Index, longitude: float = SAN_JUAN) -> pd.Series:
    """Local time in hours, at the middle of each UTC hour."""
    hours, longitude = times_of(index).hour.to_numpy(), checks.number(longitude, "longitude")
    return pd.Series((hours + 0.5 + longitude / 15) % 24, index, name="local_time")


def delta_h(h: pd.Series, dst: pd.Series) -> pd.Series:
    """H minus its quiet level, in nT.

    The level is a mean over each month's five days of smallest |Dst|, for each hour of the day, so it holds
    both the slow drift of the main field and the daily variation. What remains of Dst on those days is taken
    out of it first. A month with fewer such days is NaN.
    """
    if not isinstance(h, pd.Series) or not isinstance(dst, pd.Series):
        raise Refusal('Give two Series indexed by time: `delta_h(read_wdc(...), read_omni(...)["dst"])`.')
    hours, times = hours_of(h.index), times_of(h.index)
    table = as_table(h.rename("h"))
    field, index = pd.Series(values_of(table, ["h"])[:, 0]), pd.Series(target_for(table, dst))
    level, month, day = field - index, (12 * times.year + times.month).to_numpy(), hours // 24
    daily = index.abs().where(level.notna()).groupby([month, day]).agg(["mean", "count"])
    usable = daily["mean"].where(daily["count"] >= _WHOLE_DAY).groupby(level=0)
    chosen = (usable.rank(method="first") <= QUIET_DAYS) & (usable.transform("count") >= QUIET_DAYS)
    if not chosen.any():
        raise Refusal(f"No month has {QUIET_DAYS} whole days of both H and Dst, which its quiet level needs.")
    quiet = np.isin(day, daily.index.get_level_values(1)[chosen])
    baseline = level.where(quiet).groupby([month, hours % 24]).transform("mean")
    return by_row(h, (field - baseline).to_numpy(), "delta_h")
