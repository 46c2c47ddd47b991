"""Of the lines that one plane's BPMs share, which is that plane's own?

Strength does not tell, for the other plane may have been kicked harder. Nor do the optics always: between
two skew magnets, whatever moves in x follows the optics of x, at either tune. A coupled line does jump at
each of those magnets, but the closer the tunes, the less that shows. So the model's tunes have a say too.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

SMOOTH = 0.3
"""The `roughness` below which a line may well be the plane's own, whatever the others' is."""
CLEARLY = 1.5
"""How many times rougher than another a line must be, for that to count against it."""
COMPARABLE = 0.1
"""The share of the strongest line's amplitude from which another is its rival."""
SAME_TUNE = 0.003
"""How close a line must be to a tune of the model, to be taken for it."""
CLOSEST = 0.2
"""The Fourier bins within which two lines spoil each other's amplitudes."""


class Line(NamedTuple):
    column: int
    tune: float
    amplitude: float
    roughness: float


def roughness(line: np.ndarray, optics: pd.DataFrame) -> tuple[float, float]:
    """How badly a line's phasors, in ring order, follow the optics: 0 if perfectly, about 1.8 if not at all.

    It is the median error of the step from one BPM to the next, in the log of the size and in radians. The
    first number is for a phase that advances as the model's does, and the second for one that falls.
    """
    seen = np.abs(line) > 0
    if seen.sum() < 2:
        return np.inf, np.inf
    size_errors = np.diff(np.log(np.abs(line[seen]) / np.sqrt(optics["beta"].to_numpy()[seen])))
    advances = np.diff(np.angle(line[seen]))
    expected = 2 * np.pi * np.diff(optics["mu"].to_numpy()[seen])
    phase_errors = (np.array([advances - expected, advances + expected]) + np.pi) % (2 * np.pi) - np.pi
    forwards, backwards = np.median(np.hypot(size_errors, phase_errors), axis=1)
    return forwards, backwards


def choose_line(tunes: np.ndarray, phasors: np.ndarray, optics: pd.DataFrame) -> tuple[int, bool]:
    """The column of `phasors` (BPM, in ring order, by line) that is the plane's own, and whether surely."""
    lines = [
        Line(column, _as_seen(tunes[column]), np.median(np.abs(line)), min(roughness(line, optics)))
        for column, line in enumerate(phasors.T)
    ]
    # Noise makes a weak line rough, and no line is much smoother than 0.1.
    lines.sort(key=lambda line: line.amplitude / max(line.roughness, 0.1) ** 2, reverse=True)
    best, *rivals = lines
    own_tune = _as_seen(optics.attrs["tune"])
    other_tune = _as_seen(optics.attrs["other_tune"])

    is_suspect = _sits_at(best, other_tune, own_tune)
    roughest = max(SMOOTH, CLEARLY * best.roughness)
    if not is_suspect:
        weakest = COMPARABLE * best.amplitude
        rivals = [line for line in rivals if line.amplitude > weakest and line.roughness < roughest]
    if not rivals:
        return best.column, not is_suspect
    rival = rivals[0]
    # A beam's tunes may be far from the model's, but they usually come in the same order.
    if (best.tune - rival.tune) * (own_tune - other_tune) > 0:
        return best.column, True
    wins_by_tune = is_suspect and _sits_at(rival, own_tune, other_tune) and rival.roughness < roughest
    wins_by_optics = CLEARLY * rival.roughness < best.roughness
    if wins_by_tune or wins_by_optics:
        return rival.column, True
    return best.column, False


def are_merged(tune: float, optics: pd.DataFrame, length: int) -> bool:
    """Whether the model puts both planes' lines at this tune, too close for `length` turns to part them."""
    model_tunes = np.array([_as_seen(optics.attrs[name]) for name in ["tune", "other_tune"]])
    return bool((np.abs(model_tunes - _as_seen(tune)) * length < CLOSEST).all())


def _as_seen(tune: float) -> float:
    """Where a tune shows in a spectrum: between 0 and 0.5."""
    return abs(tune - np.round(tune))


def _sits_at(line: Line, tune: float, other_tune: float) -> bool:
    """Whether the line is at the one tune and not the other. A rough line need only be nearer to it."""
    distance = abs(line.tune - tune)
    return distance < abs(line.tune - other_tune) and (distance < SAME_TUNE or line.roughness > SMOOTH)
