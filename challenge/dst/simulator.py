"""A synthetic solar wind, the Dst that a known equation makes of it, and a station that sees it."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from challenge import checks
from challenge.dst.files import WIND, electric_field
from challenge.dst.ground import local_time
from challenge.dst.ring_current import integrate
from challenge.stamps import simulator, stamped

# Dst = ring + COMPRESSION sqrt(P) + OFFSET, where d ring/dt = INJECTION VBs - ring / DECAY_TIME.
DECAY_TIME = 14.0  # hours
INJECTION = -2.4  # nT per hour, for each mV/m
COMPRESSION = 8.0  # nT for each root of a nPa
OFFSET = -8.0  # nT

NOISE = 2.5
"""nT added to the ring current in each hour, at random."""


def asymmetry(hour: np.ndarray) -> np.ndarray:
    """The share of Dst that the simulated station sees at each local time."""
    return 0.87 + 0.2 * np.cos(2 * np.pi * (hour - 18) / 24)


@simulator
def simulate_omni(year: int = 2003, seed: int = 7) -> pd.DataFrame:
    """A year of synthetic solar wind, with storms and gaps, and the Dst of a known equation.

    Parameters
    ----------
    year : int
        Sets the index. Each year has another wind.
    seed : int
        Each seed has another wind too.

    Returns
    -------
    DataFrame
        With the index, columns and units of `read_omni`.

    Examples
    --------
    >>> from challenge import dst
    >>> omni = dst.simulate_omni(2003)
    >>> len(omni), bool(omni["dst"].min() < -100)
    (8760, True)
    """
    year = checks.whole(year, "year", 1000, 9999)
    random = np.random.RandomState([seed, year])
    index = pd.date_range(f"{year}", f"{year}-12-31 23:00", freq="h", tz="UTC", unit="s", name="time")
    size = len(index)

    def red_noise(memory_hours: float) -> np.ndarray:
        kept = np.exp(-1 / memory_hours)
        return lfilter([np.sqrt(1 - kept**2)], [1, -kept], random.normal(size=size))

    cloud_field, cloud_angle, shock = _magnetic_clouds(random, size)
    stream = red_noise(50)  # fast streams are also thin
    field_scale = 3 * np.exp(0.25 * red_noise(30))
    speed = 440 * np.exp(0.18 * stream) + 220 * shock
    density = 4.5 * np.exp(0.5 * red_noise(8) - 0.3 * stream) * (1 + 2 * shock**2)
    bx = field_scale * red_noise(20)
    by = field_scale * red_noise(10) + cloud_field * np.sin(cloud_angle)
    bz = 0.9 * field_scale * red_noise(2.5) + cloud_field * np.cos(cloud_angle)
    sigma_bz = 0.45 * field_scale * np.exp(0.4 * red_noise(3))
    b = np.sqrt(bx**2 + by**2 + bz**2 + 3 * sigma_bz**2)

    # Each column has as many digits as in OMNI2.
    columns = {"b": b, "bx": bx, "by": by, "bz": bz, "sigma_bz": sigma_bz, "density": density}
    table = pd.DataFrame(columns, index).round(1)
    table["speed"] = speed.round()
    table["pressure"] = (2e-6 * density * speed**2).round(2)
    table["temperature"] = (0.45 * speed**2 * np.exp(0.5 * red_noise(6))).round()
    table["vbs"] = electric_field(table["speed"].to_numpy(), table["bz"].to_numpy())

    injection = INJECTION * table["vbs"].to_numpy() + random.normal(0, NOISE, size)
    ring_current = integrate(injection, DECAY_TIME)
    table["dst"] = (ring_current + COMPRESSION * np.sqrt(table["pressure"]) + OFFSET).round()

    lacks_plasma = _gaps(random, size) & (cloud_field == 0)
    table.loc[lacks_plasma, ["temperature", "density", "speed", "pressure", "vbs"]] = np.nan
    return stamped(table[[*WIND, "dst"]], "simulated")


def _magnetic_clouds(random: np.random.RandomState, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each hour's cloud field in nT, its angle from north, and the strength of the shock.

    A shock of fast, dense wind comes first. Six hours later, a strong field turns through half a circle.
    """
    field, angle, shock = np.zeros((3, size))
    for start in random.randint(size - 48, size=16):
        hours = random.randint(14, 36)
        strength = min(5 + random.exponential(9), 38)
        inside = slice(start + 6, start + 6 + hours)
        phase = np.linspace(0, np.pi, hours)
        field[inside] = strength * np.sin(phase) ** 0.5
        angle[inside] = phase + random.uniform(0, np.pi)
        shock[start : start + 48] = strength / 20 * np.exp(-np.arange(48) / 16)
    return field, angle, shock


@simulator
def simulate_h(dst: pd.Series) -> pd.Series:
    """H in nT at San Juan's longitude: a drifting main field, a bump at noon, and its share of Dst."""
    random = np.random.RandomState([7, len(dst)])
    hour = local_time(dst.index).to_numpy()
    years = (dst.index - dst.index[0]) / pd.Timedelta(days=365)
    quiet = 27000 - 20 * years.to_numpy() + 25 * np.exp(-(((hour - 11) / 3) ** 2))
    h = (quiet + asymmetry(hour) * dst + random.normal(0, 6, len(dst))).round()
    return stamped(h.mask(_gaps(random, len(dst))).rename("h"), "simulated")


def _gaps(random: np.random.RandomState, size: int) -> np.ndarray:
    """About one hour in a hundred, in runs."""
    missing = np.zeros(size, dtype=bool)
    for start in random.randint(size, size=size // 600):
        missing[start : start + random.geometric(1 / 6)] = True
    return missing
