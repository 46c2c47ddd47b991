"""From an observatory's whole field to its disturbance, delta H."""

import numpy as np
import pandas as pd

from challenge import checks
from challenge.dst.hours import as_table, columns_of, hours_of, target_for, times_of
from challenge.stamps import by_row
from grader.errors import Refusal

SAN_JUAN = 293.85
"""East longitude, in degrees."""

QUIET_DAYS = 5
_WHOLE_DAY = 20  # hours
_LEAST_SPREAD = 0.5  # nT. On the quietest day, H and Dst both vary by more.
_STRONGEST_FIELD = 70_000  # nT, more than anywhere on the Earth's surface


def local_time(index: pd.Index, longitude: float = SAN_JUAN) -> pd.Series:
    """Local time at the middle of each UTC hour.

    Parameters
    ----------
    index : Index
        Timestamps, or the challenge's ids.
    longitude : float
        Degrees east. By default, San Juan's.

    Returns
    -------
    Series
        Hours from 0 to 24, on that index.

    Examples
    --------
    >>> import pandas as pd
    >>> from challenge import dst
    >>> dst.local_time(pd.to_datetime(["2003-11-20 20:00"]), longitude=90).tolist()
    [2.5]
    """
    hours = times_of(index).hour.to_numpy()
    longitude = checks.number(longitude, "longitude")
    return pd.Series((hours + 0.5 + longitude / 15) % 24, index, name="local_time")


def delta_h(h: pd.Series, dst: pd.Series) -> pd.Series:
    """An observatory's disturbance: H minus its quiet level.

    The level is a mean over each month's five days of smallest Dst, in size, for each hour of the day. So it
    holds both the slow drift of the main field and the daily variation. What remains of Dst on those days is
    taken out of it first.

    Parameters
    ----------
    h : Series
        The horizontal field in nT, indexed by time, as from `read_wdc`.
    dst : Series
        Dst in nT, matched to `h` by its index.

    Returns
    -------
    Series
        In nT, on the index of `h`. A month with fewer than five whole days of both is NaN.

    Examples
    --------
    A station that sees all of Dst, on top of the main field:

    >>> from challenge import dst
    >>> index = dst.simulate_omni()["dst"]
    >>> dst.delta_h(27_000 + index, index).equals(index)
    True
    """
    if not isinstance(h, pd.Series) or not isinstance(dst, pd.Series):
        raise Refusal('Give two Series indexed by time: `delta_h(read_wdc(...), read_omni(...)["dst"])`.')
    hours = hours_of(h.index)
    times = times_of(h.index)
    month = (12 * times.year + times.month).to_numpy()
    day = hours // 24

    table = as_table(h.rename("h"))
    field = pd.Series(columns_of(table, ["h"])["h"])
    storm_index = pd.Series(target_for(table, dst))
    _check_nanotesla(field, "h")
    _check_nanotesla(storm_index, "dst")
    undisturbed = field - storm_index

    activity = storm_index.abs().where(undisturbed.notna())
    is_quiet = np.isin(day, _quiet_days(activity, month, day))
    quiet_level = undisturbed.where(is_quiet).groupby([month, hours % 24]).transform("mean")
    return by_row(h, (field - quiet_level).to_numpy(), "delta_h")


def _quiet_days(activity: pd.Series, month: np.ndarray, day: np.ndarray) -> pd.Index:
    """Each month's whole days of least activity, if it has enough."""
    daily = activity.groupby([month, day]).agg(["mean", "count"]).rename_axis(["month", "day"])
    whole_days = daily["mean"].where(daily["count"] >= _WHOLE_DAY).groupby(level="month")
    chosen = (whole_days.rank(method="first") <= QUIET_DAYS) & (whole_days.transform("count") >= QUIET_DAYS)
    if not chosen.any():
        raise Refusal(f"No month has {QUIET_DAYS} whole days of both H and Dst, which its quiet level needs.")
    return daily.index.get_level_values("day")[chosen]


def _check_nanotesla(values: pd.Series, name: str) -> None:
    largest = values.abs().max()
    if largest > _STRONGEST_FIELD:
        raise Refusal(
            f"{name} reaches {largest:,.0f}, which no field on Earth does in nT. "
            "Replace fill values such as 99999 with NaN, and give the rest in nT."
        )
    if values.std() < _LEAST_SPREAD:
        raise Refusal(
            f"{name} varies by only {values.std():.2g}. Is it in µT, gauss or tesla? Give it in nT."
        )
