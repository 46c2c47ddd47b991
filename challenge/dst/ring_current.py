"""Two published equations for the ring current, and the recurrence that integrates them."""

import numpy as np
import pandas as pd

from challenge.dst.hours import Timeline, as_table, row_times
from challenge.dst.units import measured_wind
from challenge.stamps import by_row

QUIET_PRESSURE = 2.0
"""nPa, assumed until the first measurement."""

_VBS_HOLD = 3  # hours for which a gap keeps the last VBs
_MEMORY = 500  # hours after which nothing of a storm is left


def integrate(injection: np.ndarray, decay_time: np.ndarray | float) -> np.ndarray:
    """Solve dD/dt = injection - D / decay_time from D = 0, in Euler steps of an hour."""
    shares_kept = np.broadcast_to(1 - 1 / np.asarray(decay_time), injection.shape)
    current = 0.0
    history = []
    for kept, injected in zip(shares_kept.tolist(), injection.tolist(), strict=True):
        current = kept * current + injected
        history.append(current)
    return np.array(history)


def obrien(wind: pd.DataFrame) -> pd.Series:
    """Dst by O'Brien and McPherron 2000 (JGR 105, 7707), whose ring current decays faster while driven.

    Parameters
    ----------
    wind : DataFrame
        `vbs` in mV/m and `pressure` in nPa, indexed as for `lagged`. In a gap the pressure stays, and VBs
        stays for three hours and is then zero.

    Returns
    -------
    Series
        Dst in nT for every row. The ring current is zero before the first.

    Examples
    --------
    Twelve hours of a strong southward field make an intense storm:

    >>> import pandas as pd
    >>> from challenge import dst
    >>> wind = pd.DataFrame({"vbs": [5.0] * 12 + [0.0] * 24, "pressure": 4.0})
    >>> round(float(dst.obrien(wind).min()))
    -109
    """
    places, vbs, pressure = _drivers(wind)
    injection = -4.4 * np.maximum(vbs - 0.49, 0)
    decay_hours = 2.4 * np.exp(9.74 / (4.69 + vbs))
    dst = integrate(injection, decay_hours) + 7.26 * np.sqrt(pressure) - 11
    return by_row(wind, dst[places], "dst")


def burton(wind: pd.DataFrame) -> pd.Series:
    """Dst by Burton, McPherron and Russell 1975 (JGR 80, 4204), whose ring current decays in 7.7 hours.

    Parameters
    ----------
    wind : DataFrame
        `vbs` in mV/m and `pressure` in nPa, with gaps treated as by `obrien`.

    Returns
    -------
    Series
        Dst in nT for every row. The ring current is zero before the first.

    Examples
    --------
    Under a steady drive, Dst settles where decay balances injection:

    >>> import pandas as pd
    >>> from challenge import dst
    >>> wind = pd.DataFrame({"vbs": [2.5] * 100, "pressure": 4.0})
    >>> round(float(dst.burton(wind).iloc[-1]), 1)
    -71.6
    """
    places, vbs, pressure = _drivers(wind)
    injection = -5.4 * np.maximum(vbs - 0.5, 0)
    dst = integrate(injection, decay_time=7.7) + 15.8 * np.sqrt(pressure) - 20
    return by_row(wind, dst[places], "dst")


def _drivers(wind: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows' places on a timeline, and VBs and pressure for every hour of it."""
    names = ["vbs", "pressure"]
    # The clip turns a signed electric field into VBs.
    measured = measured_wind(as_table(wind), names, needed=["vbs"]).clip(0)
    timeline = Timeline.of(row_times(wind), _MEMORY)
    timeline.require_step(_VBS_HOLD)
    vbs, pressure = timeline.spread(measured).T
    vbs = pd.Series(vbs).ffill(limit=_VBS_HOLD).fillna(0)
    pressure = pd.Series(pressure).ffill(limit=_MEMORY).fillna(QUIET_PRESSURE)
    return timeline.places, vbs.to_numpy(), pressure.to_numpy()
