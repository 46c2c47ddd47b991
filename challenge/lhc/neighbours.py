"""Asks whether a BPM reads what its neighbours say it should.

Any two BPMs fix the beam's position and angle, and the model carries those to a third. That needs the model
to be right only between them, whatever the beta-beating. In terms of `optics.against_model`, the signal
`size * exp(2πi lead)` is `A + B exp(-4πi mu)` over any stretch without a magnet error.
"""

from itertools import combinations, product

import numpy as np
import pandas as pd

FLOOR = 0.03
"""The relative error of a good BPM's reading and its prediction, from calibration alone."""
LIMIT = 3.0
"""The mismatch at which a BPM is accused."""

_LEFT, _RIGHT = list(combinations([0, 1, 2], 2)), list(combinations([3, 4, 5], 2))
_BOTH = [left + right for left, right in product(_LEFT, _RIGHT)]


def compare_with_neighbours(ring: pd.DataFrame, tune: float, trusted: np.ndarray) -> pd.DataFrame:
    """Each BPM's `gain` and phase `slip` (turns) against its neighbours, and the `mismatch` in errors.

    The worst BPM of each neighbourhood stops being a witness, and the others are judged again.
    """
    signal = ring["size"].to_numpy() * np.exp(2j * np.pi * ring["lead"].to_numpy())
    mu, error, trusted = ring["mu"].to_numpy(), ring["error"].to_numpy(), trusted.copy()
    for _ in range(4):
        ratio, mismatch = _judge(signal, error, mu, tune, np.flatnonzero(trusted))
        standing = np.where(trusted, mismatch, 0)
        nearby = np.max([np.roll(standing, step) for step in range(-3, 4)], axis=0)
        worst = (standing > LIMIT) & (standing == nearby)
        if not worst.any():
            break
        trusted &= ~worst
    slip = np.angle(ratio) / (2 * np.pi)
    return pd.DataFrame({"gain": np.abs(ratio), "slip": slip, "mismatch": mismatch}, ring.index)


def _judge(
    signal: np.ndarray, error: np.ndarray, mu: np.ndarray, tune: float, witnesses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    own = np.arange(len(signal))
    before, after = np.searchsorted(witnesses, own), np.searchsorted(witnesses, own, side="right")
    laps, places = np.divmod(
        np.c_[before[:, None] + [-3, -2, -1], after[:, None] + [0, 1, 2]], len(witnesses)
    )
    near = witnesses[places]
    seen, beat = signal[near], np.exp(-4j * np.pi * (mu[near] + laps * tune - mu[:, None]))

    # Two witnesses from each side, out of three, in case one of them is faulty too.
    predicted, scatter, leverage = _fit(seen[:, _BOTH], beat[:, _BOTH])
    best = scatter.argmin(axis=1)
    predicted, scatter, leverage = predicted[own, best], scatter[own, best], leverage[own, best]
    # A magnet error next to a good BPM leaves it an alibi from the other side.
    alibis = _fit(seen[:, _LEFT + _RIGHT], beat[:, _LEFT + _RIGHT])[0]
    distance = np.abs(np.log(signal[:, None] / np.c_[predicted, alibis])).min(axis=1)
    # The best of nine fits looks better than it is, and no witness is more precise than its noise.
    scatter = np.maximum(1.5 * scatter, np.median((error * np.abs(signal))[near], axis=1))
    doubt = np.sqrt(FLOOR**2 + error**2 + (scatter / np.abs(predicted)) ** 2 * (1 + leverage))
    return signal / predicted, distance / doubt


def _fit(seen: np.ndarray, beat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit `A + B beat` along the last axis. Returns it at beat = 1, the RMS residual, and the leverage."""
    middle, level = beat.mean(axis=-1), seen.mean(axis=-1)
    beat, seen = beat - middle[..., None], seen - level[..., None]
    spread = (np.abs(beat) ** 2).sum(axis=-1) + 1e-4
    slope = (beat.conj() * seen).sum(axis=-1) / spread
    scatter = np.sqrt((np.abs(seen - slope[..., None] * beat) ** 2).mean(axis=-1))
    return level + slope * (1 - middle), scatter, np.abs(1 - middle) ** 2 / spread
