"""The classical cleaning: cuts, a known-bad list, SVD and Fourier noise (Calaga and Tomás, for RHIC)."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from challenge import checks
from challenge.lhc.inputs import oscillations, positions
from challenge.stamps import by_row, stamped
from grader.errors import Refusal

FLAT = 1e-5
"""The smallest peak-to-peak of a live BPM, in mm. This and the next three are omc3's defaults."""
SPIKE = 20.0
MODES = 12
DOMINANCE = 0.925

WINDOWS = ((0.05, 0.15), (0.36, 0.46))
"""Ranges of frequency, in tune units, that are clear of the LHC's tunes."""
NOISY = 3.0


def cuts(turns: pd.DataFrame, known_bad: Iterable[str] = ()) -> pd.Series:
    """The first cut that each BPM fails, or "". Positions are in mm."""
    values = positions(turns)
    low, high = values.min(axis=1), values.max(axis=1)
    failed = {
        "known bad": turns.index.isin([known_bad] if isinstance(known_bad, str) else list(known_bad)),
        "missing values": ~(np.isfinite(low) & np.isfinite(high)),
        "flat": high < low + FLAT,
        "exact zeros": (values == 0).any(axis=1),
        "spikes": np.maximum(high, -low) > SPIKE,
    }
    return by_row(turns, np.select(list(failed.values()), list(failed), ""), "reason")


def svd_peaks(turns: pd.DataFrame, modes: int = MODES) -> pd.Series:
    """Each BPM's largest |U| in the leading modes. Near 1, a mode moves that BPM alone: it is no beam."""
    from sklearn.utils.extmath import randomized_svd

    centred, modes = oscillations(positions(turns)), checks.whole(modes, "modes")
    vectors, strengths, _ = randomized_svd(centred, min(modes, *centred.shape), n_iter=4, random_state=0)
    present = strengths > 1e-5 * strengths[0]
    return by_row(turns, np.abs(vectors[:, present]).max(axis=1, initial=0), "svd_peak")


def fourier_noise(turns: pd.DataFrame, windows: Iterable[tuple[float, float]] = WINDOWS) -> pd.Series:
    """The RMS of the spectrum inside the windows, scaled so that white noise gives its own RMS in mm."""
    from scipy.fft import rfft

    centred = oscillations(positions(turns))
    taper, frequencies = np.hanning(centred.shape[1]).astype(np.float32), np.fft.rfftfreq(centred.shape[1])
    inside = np.any([(low <= frequencies) & (frequencies <= high) for low, high in windows], axis=0)
    if not np.any(inside):
        raise Refusal("The windows hold no frequency. Give (low, high) pairs between 0 and 0.5.")
    power = np.abs(rfft(centred * taper)[:, inside]) ** 2
    return by_row(turns, np.sqrt(power.mean(axis=1) / (taper**2).sum()), "noise")


def classical_cleaning(turns: pd.DataFrame, known_bad: Iterable[str] = ()) -> pd.DataFrame:
    """`faulty` and `reason` for each BPM: the cuts, then SVD and Fourier noise on those that pass."""
    reason = cuts(turns, known_bad)
    if len(rest := turns[reason == ""]) > MODES:  # with fewer BPMs than modes, each has a mode to itself
        noise = fourier_noise(rest)
        reason[rest.index[noise > NOISY * noise.median()]] = "Fourier noise"
        reason[rest.index[svd_peaks(rest) > DOMINANCE]] = "SVD peak"
    return stamped(pd.DataFrame({"faulty": reason != "", "reason": reason}), turns)
