"""A synthetic solar wind, the Dst that a known equation makes of it, and a station that sees it."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from challenge import checks
from challenge.dst.files import WIND, electric_field
from challenge.dst.ground import local_time
from challenge.dst.ring_current import integrate
from challenge.stamps import simulator, stamped

DECAY_TIME, INJECTION, COMPRESSION, OFFSET = 14.0, -2.4, 8.0, -8.0
"""Dst = ring + COMPRESSION sqrt(P) + OFFSET, where d ring/dt = INJECTION VBs - ring / DECAY_TIME."""

NOISE = 2.5
"""nT added to the ring current in each hour, at random."""


def asymmetry(hour: np.ndarray) -> np.ndarray:
    """The share of Dst that the simulated station sees at each local time."""
    return 0.87 + 0.2 * np.cos(2 * np.pi * (hour - 18) / 24)


@simulator
def simulate_omni(year: int = 2003, seed: int = 7) -> pd.DataFrame:
    """One year shaped like `read_omni`'s, with storms and, between them, gaps. Years and seeds differ."""
    year = checks.whole(year, "year", 1000, 9999)
    random = np.random.RandomState([seed, year])
    index = pd.date_range(f"{year}", f"{year}-12-31 23:00", freq="h", tz="UTC", unit="s", name="time")
    size = len(index)

    def wander(memory: float) -> np.ndarray:
        kept = np.exp(-1 / memory)
        return lfilter([np.sqrt(1 - kept**2)], [1, -kept], random.normal(size=size))

    # A magnetic cloud: a shock of fast, dense wind, then a strong field that turns through half a circle.
    cloud, angle, shock = np.zeros((3, size))
    for start in random.randint(size - 48, size=16):
        length, strength = random.randint(14, 36), min(5 + random.exponential(9), 38)
        phase = np.linspace(0, np.pi, length)
        cloud[start + 6 : start + 6 + length] = strength * np.sin(phase) ** 0.5
        angle[start + 6 : start + 6 + length] = phase + random.uniform(0, np.pi)
        shock[start : start + 48] = strength / 20 * np.exp(-np.arange(48) / 16)
    stream, scale = wander(50), 3 * np.exp(0.25 * wander(30))
    speed = 440 * np.exp(0.18 * stream) + 220 * shock
    density = 4.5 * np.exp(0.5 * wander(8) - 0.3 * stream) * (1 + 2 * shock**2)
    bx, by = scale * wander(20), scale * wander(10) + cloud * np.sin(angle)
    bz = 0.9 * scale * wander(2.5) + cloud * np.cos(angle)
    sigma = 0.45 * scale * np.exp(0.4 * wander(3))
    table = pd.DataFrame({"bx": bx, "by": by, "bz": bz, "sigma_bz": sigma, "density": density}, index)
    table["b"] = np.sqrt(bx**2 + by**2 + bz**2 + 3 * sigma**2)
    table = table.round(1).assign(speed=speed.round(), pressure=(2e-6 * density * speed**2).round(2))
    table["temperature"] = (0.45 * speed**2 * np.exp(0.5 * wander(6))).round()
    table["vbs"] = electric_field(table["speed"].to_numpy(), table["bz"].to_numpy())
    ring = integrate(INJECTION * table["vbs"].to_numpy() + random.normal(0, NOISE, size), DECAY_TIME)
    table["dst"] = (ring + COMPRESSION * np.sqrt(table["pressure"]) + OFFSET).round()
    table.loc[_gaps(random, size) & (cloud == 0), ["temperature", "density", "speed", "pressure", "vbs"]] = (
        np.nan
    )
    return stamped(table[[*WIND, "dst"]], "simulated")


@simulator
def simulate_h(dst: pd.Series, seed: int = 7) -> pd.Series:
    """H in nT at San Juan's longitude: a drifting main field, a bump at noon, and its share of Dst."""
    random = np.random.RandomState([seed, len(dst)])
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
