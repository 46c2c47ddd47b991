"""What the reference models know of each hour. Nothing here looks at a later one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from challenge.dst.hours import Timeline, hours_of, times_of, values_of
from challenge.dst.ring_current import integrate
from grader.errors import Refusal

SPIN_UP = 1000
"""Hours of typical wind that are assumed before the first row."""

RELAX = {"speed": 48, "density": 12, "pressure": 12, "b": 12, "by": 6, "bz": 3, "sigma_bz": 12}
"""The columns used. In a gap each drifts from its last value to its typical one, in that many hours."""

SHAPE = [
    (1.8, 0, 4),
    (1.0, 0.3, 2),
    (6.0, 1, 12),
    (0.3, -1, 1),
    (2.0, -6, 8),
    (0.2, -1, 2),
    (2.0, 0.1, 9),
    (0.3, 0, 9),
]
"""First guess, least and greatest value of each parameter of `Wind.ring`."""

_YEAR = 365.25 * 24


def average(values: np.ndarray, hours: float) -> np.ndarray:
    """An exponential average of the past, which starts at the first value."""
    kept = np.exp(-1 / hours)
    return values[0] + lfilter([1 - kept], [1, -kept], values - values[0])


def last_known(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The latest value that is not NaN, and its age in hours."""
    now = np.arange(len(values))
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, now))
    return values[latest], now - latest


@dataclass(frozen=True)
class Wind:
    """The solar wind on an unbroken grid of hours, with its gaps filled from the past."""

    grid: Timeline
    filled: dict[str, np.ndarray]
    blind: np.ndarray
    """Whether the field has been missing for a day, or was never measured."""
    trusted: np.ndarray
    """Whether the last ten hours or so were measured."""
    season: np.ndarray
    day: np.ndarray
    tilt: np.ndarray
    """The angles of the year and of the day, and the tilt of the Earth's dipole towards the Sun."""

    @classmethod
    def of(cls, table: pd.DataFrame, typical: np.ndarray) -> "Wind":
        grid = Timeline.of(times_of(table.index), SPIN_UP)
        measured, filled = grid.spread(values_of(table, RELAX)), {}
        for (name, hours), values, usual in zip(RELAX.items(), measured.T, typical, strict=True):
            if name not in ("by", "bz") and (values < 0).any():
                raise Refusal(f"{name} has a negative value. Give it unscaled, and mark a gap as NaN.")
            last, age = last_known(values)
            filled[name] = np.where(np.isnan(last), usual, usual + (last - usual) * np.exp(-age / hours))
            if name == "bz":
                blind = np.isnan(last) | (age > 24)
        trusted = average(np.isnan(measured).any(axis=1) * 1.0, 10) < 0.2
        hour, age = last_known(grid.spread(hours_of(times_of(table.index)) + 0.5))
        hour = np.where(np.isnan(hour), hour[SPIN_UP] - SPIN_UP, hour) + age
        season, day = 2 * np.pi * (hour / _YEAR - 172 / 365.25), 2 * np.pi * (hour - 16.7) / 24
        tilt = np.radians(23.44 * np.cos(season) + 10.5 * np.cos(day))
        return cls(grid, filled, blind, trusted, season, day, tilt)

    def drive(self, shape: np.ndarray) -> np.ndarray:
        """A coupling function: powers of speed, field, its angle from north, density and dipole tilt."""
        w = self.filled
        # A field that swings within the hour spends part of it further south than its mean.
        north = w["bz"] - shape[5] * w["sigma_bz"]
        across = np.hypot(w["by"], north) + 1e-6
        opening = np.sqrt((1 - north / across) / 2)
        factors = [w["speed"] / 450, across / 5, opening, w["density"] / 5 + 1e-3, np.cos(self.tilt)]
        return np.prod([factor**power for factor, power in zip(factors, shape, strict=False)], axis=0)

    def ring(self, shape: np.ndarray, usual_drive: float) -> tuple[np.ndarray, np.ndarray]:
        """The drive, and a ring current that decays faster while it is driven."""
        drive = np.where(self.blind, usual_drive, self.drive(shape))
        return drive, integrate(drive, 1 + 10 * shape[6] / (1 + shape[7] * drive))

    def physical(self, drive: np.ndarray, ring: np.ndarray) -> list[np.ndarray]:
        """The few terms whose weighted sum is most of Dst."""
        root, weak = np.sqrt(self.filled["pressure"]), drive**0.6
        memories = [
            average(weak, 3),
            average(weak, 60),
            average(weak, 240),
            average(drive, 60),
            average(root, 20),
        ]
        return [
            ring,
            earlier(ring),
            root,
            self.filled["bz"],
            *memories,
            np.sin(self.season),
            np.cos(self.season),
        ]

    def features(self, drive: np.ndarray, ring: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Columns for the linear stage, and for the models that correct it."""
        w, physical = self.filled, self.physical(drive, ring)
        root, weak = np.sqrt(w["pressure"]), np.sqrt(drive)
        plasma = [w["speed"], w["b"], np.sqrt(w["density"]), w["bz"]]
        clock = [wave(angle) for angle in (2 * self.season, self.day) for wave in (np.sin, np.cos)]
        shared = [drive, self.tilt, *clock, *_averages([weak], (1, 3, 9, 27, 81))]
        linear = _averages([drive, root], (1, 3, 9, 27, 81)) + _averages([*plasma, w["sigma_bz"]], (1, 4, 16))
        linear += [np.sqrt(ring), np.log1p(ring), *_averages([np.sqrt(ring)], (30, 150))]
        linear += _averages([w["by"] * wave(self.season) for wave in (np.sin, np.cos)], (2, 12, 60))
        bent = _averages([*plasma, root], (0.3, 2, 12)) + _averages([w["by"], w["sigma_bz"]], (2,))
        return physical + shared + linear, physical[:4] + physical[-2:] + shared + bent


def earlier(values: np.ndarray, hours: int = 1) -> np.ndarray:
    return np.concatenate([np.repeat(values[:1], hours, axis=0), values[:-hours]])


def _averages(series: list[np.ndarray], spans: tuple[float, ...]) -> list[np.ndarray]:
    return [average(values, span) for values in series for span in spans]
