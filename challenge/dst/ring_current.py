"""Two published equations for the ring current, and the recurrence that integrates them."""

import numpy as np
import pandas as pd

from challenge.dst.hours import Timeline, values_of
from challenge.stamps import by_row

QUIET_PRESSURE = 2.0
"""nPa, assumed until the first measurement."""

_HOLD = 3  # hours for which a gap keeps the last VBs
_MEMORY = 500


def integrate(injection: np.ndarray, decay_time: np.ndarray | float) -> np.ndarray:
    """Solve dD/dt = injection - D / decay_time from D = 0, in Euler steps of an hour."""
    kept = np.broadcast_to(1 - 1 / np.asarray(decay_time), injection.shape)
    state = 0.0
    return np.array([state := k * state + q for k, q in zip(kept.tolist(), injection.tolist(), strict=True)])


def obrien_ring(vbs: np.ndarray) -> np.ndarray:
    """The ring current's part of Dst, in nT. It decays faster while it is driven hard."""
    return integrate(-4.4 * np.maximum(vbs - 0.49, 0), 2.4 * np.exp(9.74 / (4.69 + vbs)))


def obrien(wind: pd.DataFrame) -> pd.Series:
    """Dst in nT from `vbs` and `pressure`, by O'Brien and McPherron 2000 (JGR 105, 7707)."""
    places, vbs, pressure = _drivers(wind)
    return by_row(wind, (obrien_ring(vbs) + 7.26 * np.sqrt(pressure) - 11)[places], "dst")


def burton(wind: pd.DataFrame) -> pd.Series:
    """Dst in nT from `vbs` and `pressure`, by Burton, McPherron and Russell 1975 (JGR 80, 4204)."""
    places, vbs, pressure = _drivers(wind)
    ring = integrate(-5.4 * np.maximum(vbs - 0.5, 0), 7.7)
    return by_row(wind, (ring + 15.8 * np.sqrt(pressure) - 20)[places], "dst")


def _drivers(wind: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """VBs and pressure for every hour. In a gap the pressure stays, and the injection soon stops."""
    drivers, grid = values_of(wind, ["vbs", "pressure"]).clip(0), Timeline.of(wind.index, _MEMORY)
    vbs, pressure = (pd.Series(each) for each in grid.spread(drivers).T)
    vbs, pressure = vbs.ffill(limit=_HOLD).fillna(0), pressure.ffill(limit=_MEMORY).fillna(QUIET_PRESSURE)
    return grid.places, vbs.to_numpy(), pressure.to_numpy()
