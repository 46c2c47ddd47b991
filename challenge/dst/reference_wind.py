"""The solar wind as the reference models see it: every hour, with gaps filled from the past."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from challenge.dst.hours import Timeline, hours_of, times_of
from challenge.dst.series import average, last_known
from challenge.dst.units import measured_wind

SPIN_UP = 1000
"""Hours of typical wind that are assumed before the first row."""

RELAXATION_HOURS = {"speed": 48, "density": 12, "pressure": 12, "b": 12, "by": 6, "bz": 3, "sigma_bz": 12}
"""The columns used. In a gap each drifts from its last value to its typical one, in that many hours."""

_DAYS_A_YEAR = 365.25
_SOLSTICE_DAY = 172
_DIPOLE_NOON = 16.7  # the UTC hour at which the north end of the Earth's dipole leans towards the Sun
_AXIS_TILT = 23.44  # degrees between the axis of rotation and that of the orbit
_DIPOLE_TILT = 10.5  # degrees between the dipole and the axis of rotation


def columns_used(table: pd.DataFrame) -> np.ndarray:
    """The columns of `RELAXATION_HOURS`, as (rows, columns)."""
    return measured_wind(table, RELAXATION_HOURS, needed=["bz"])


@dataclass(frozen=True)
class Wind:
    """Each array has a value for every hour of `timeline`."""

    timeline: Timeline
    filled: dict[str, np.ndarray]
    field_unknown: np.ndarray
    """Whether the field has been missing for a day, or was never measured."""
    trusted: np.ndarray
    """Whether the last ten hours or so were measured."""
    year_angle: np.ndarray
    """Radians since the June solstice."""
    day_angle: np.ndarray
    """Radians that the Earth has turned since its dipole leaned towards the Sun."""
    tilt: np.ndarray
    """Radians by which the dipole leans towards the Sun."""

    @classmethod
    def of(cls, table: pd.DataFrame, typical: np.ndarray) -> "Wind":
        """`typical` has the training median of each column used."""
        times = times_of(table.index)
        timeline = Timeline.of(times, SPIN_UP)
        timeline.require_step(1)
        measured = timeline.spread(columns_used(table))
        columns = dict(zip(RELAXATION_HOURS, measured.T, strict=True))
        filled = {
            name: _fill_gaps(columns[name], usual, RELAXATION_HOURS[name])
            for name, usual in zip(columns, typical, strict=True)
        }

        last_bz, age_of_bz = last_known(columns["bz"])
        field_unknown = np.isnan(last_bz) | (age_of_bz > 24)
        incomplete = np.isnan(measured).any(axis=1).astype(float)
        trusted = average(incomplete, hours=10) < 0.2

        hour = _hours_since_1970(timeline, times)
        year_angle = 2 * np.pi * (hour / (_DAYS_A_YEAR * 24) - _SOLSTICE_DAY / _DAYS_A_YEAR)
        day_angle = 2 * np.pi * (hour - _DIPOLE_NOON) / 24
        tilt = np.radians(_AXIS_TILT * np.cos(year_angle) + _DIPOLE_TILT * np.cos(day_angle))
        return cls(timeline, filled, field_unknown, trusted, year_angle, day_angle, tilt)


def _fill_gaps(values: np.ndarray, usual: float, relaxation_hours: float) -> np.ndarray:
    last, age = last_known(values)
    drifting = usual + (last - usual) * np.exp(-age / relaxation_hours)
    return np.where(np.isnan(last), usual, drifting)


def _hours_since_1970(timeline: Timeline, times: pd.DatetimeIndex) -> np.ndarray:
    """At the middle of each hour. The clock runs on through gaps, and through the spin-up."""
    last_row, age = last_known(timeline.spread(hours_of(times) + 0.5))
    start_of_spin_up = last_row[SPIN_UP] - SPIN_UP
    return np.where(np.isnan(last_row), start_of_spin_up, last_row) + age
