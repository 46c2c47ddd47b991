"""Fits one cosine to each BPM's signal, at the strongest line of its spectrum."""

import numpy as np
import pandas as pd

from challenge.lhc.inputs import MIN_BPMS

AGREEMENT = 5.0
"""Standard errors within which a BPM's own tune counts as the ring's."""

_AROUND = np.arange(-5, 6)


def fit_lines(centred: np.ndarray, pool: bool = True) -> pd.DataFrame:
    """Each row's `tune` (below 0.5), `amplitude` and `phase`, and the standard `error` of its own tune.

    Nearly all of a line's power falls in the few Fourier bins around it, so a least-squares fit to those
    is as good as one to every turn, at the price of a single FFT.
    """
    from scipy.fft import rfft

    columns = ["tune", "amplitude", "phase", "error"]
    table = np.tile([np.nan, 0, np.nan, np.nan], (len(centred), 1))  # for a row that has no line
    length = centred.shape[1]
    spectrum = rfft(centred)
    heights = np.abs(spectrum)
    heights[:, [0, -1]] = -1  # a peak needs a bin on either side
    peaks = heights.argmax(axis=1)
    rows = np.flatnonzero(spectrum[np.arange(len(centred)), peaks])
    if len(rows) == 0:
        return pd.DataFrame(table, columns=columns)
    peaks = peaks[rows]
    bins = np.clip(peaks, 6, length // 2 - 5)[:, None] + _AROUND
    seen = spectrum[rows[:, None], bins].astype(complex)

    tune = interpolate_peaks(spectrum, rows, peaks) / length
    for _ in range(3):
        tune = _improved(tune, seen, bins, length)

    shapes = _shapes(tune, bins, length)
    weights = _solve(shapes, seen)
    amplitude = np.hypot(*weights.T)
    # The noise is what the line leaves of the variance, or of the bins around it if they show more.
    variance = np.vecdot(centred, centred)[rows].astype(float) / length
    left_nearby = (np.abs(seen - (shapes @ weights[..., None])[..., 0]) ** 2).mean(axis=1) / length
    noise = np.sqrt(np.max([variance - amplitude**2 / 2, left_nearby, 1e-10 * variance], axis=0))
    error = np.sqrt(24) / (2 * np.pi) * noise / amplitude / length**1.5  # the Cramér-Rao bound
    if pool:
        tune, error = _pooled(tune, error)
        weights = _solve(_shapes(tune, bins, length), seen)
    cosine, sine = weights.T
    phase = np.arctan2(sine, cosine) / (2 * np.pi)
    table[rows] = np.column_stack([tune, np.hypot(cosine, sine), phase, error])
    return pd.DataFrame(table, columns=columns)


def interpolate_peaks(spectrum: np.ndarray, rows: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Where each row's line lies, in bins, from its peak and the two bins beside it (Jacobsen)."""
    below, top, above = (spectrum[rows, peaks + step].astype(complex) for step in (-1, 0, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        shift = np.nan_to_num(((below - above) / (2 * top - below - above)).real)
    return peaks + np.clip(shift, -0.5, 0.5)


def stepped(tune: np.ndarray, bins: np.ndarray, length: int) -> np.ndarray:
    """The tunes moved by so many Fourier bins, but not far, and not to the very ends of the spectrum."""
    return np.clip(tune + np.clip(bins, -0.3, 0.3) / length, 0.25 / length, 0.5 - 0.25 / length)


def _improved(tune: np.ndarray, seen: np.ndarray, bins: np.ndarray, length: int) -> np.ndarray:
    """One Gauss-Newton step: fit the line and its slope with the tune, whose weight is the step to take."""
    nudge = 1e-5  # of a bin
    shapes = _shapes(tune, bins, length)
    change = _shapes(tune + nudge / length, bins, length) - shapes
    slope = change @ _solve(shapes, seen)[..., None] / nudge
    _, _, step = _solve(np.concatenate([shapes, slope], axis=2), seen).T
    return stepped(tune, step, length)


def _pooled(tune: np.ndarray, error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tunes, with those that agree replaced by their weighted mean, and their errors."""
    distance = np.abs(tune - np.median(tune))
    if len(tune) >= MIN_BPMS:
        # Sidebands pull each BPM its own way, so a real ring can scatter more than noise explains.
        scatter = 1.4826 * np.median(distance / error)
        error = error * np.clip(scatter, 1, 5)
    agree = distance < AGREEMENT * error
    if agree.any():
        tune = np.where(agree, np.average(tune[agree], weights=error[agree] ** -2), tune)
    return tune, error


def _shapes(tune: np.ndarray, bins: np.ndarray, length: int) -> np.ndarray:
    """The discrete Fourier transforms of cos(2π tune n) and -sin(2π tune n): BPM by bin by 2."""
    place = length * tune[:, None]
    place[place == place.round()] += 1e-9  # exactly on a bin, the formula is 0 / 0

    def transform(place: np.ndarray) -> np.ndarray:
        """Of exp(2πi place n / length), which is a geometric series."""
        angle = np.pi * (place - place.round())
        return np.exp(1j * angle) * np.sin(angle) * (1 / np.tan(np.pi * (place - bins) / length) - 1j)

    line = transform(place) / 2
    mirror = transform(-place) / 2
    return np.stack([line + mirror, 1j * (line - mirror)], axis=2)


def _solve(shapes: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """For each BPM, the real weights with which the shapes come closest to what was seen."""
    adjoint = shapes.conj().swapaxes(1, 2)
    return np.linalg.solve((adjoint @ shapes).real, (adjoint @ seen[..., None]).real)[..., 0]


def waves(lines: pd.DataFrame, length: int) -> np.ndarray:
    """The fitted oscillations, BPM by turn, in single precision. Zero where there is no line."""
    result = np.zeros((len(lines), length), np.float32)
    amplitude = lines["amplitude"].to_numpy()
    phase = 2 * np.pi * lines["phase"].to_numpy()
    weights = np.column_stack([amplitude * np.cos(phase), -amplitude * np.sin(phase)]).astype(np.float32)
    for tune, rows in lines.groupby("tune").indices.items():
        result[rows] = weights[rows] @ carriers(np.array([tune]), length)
    return result


def carriers(tunes: np.ndarray, length: int) -> np.ndarray:
    """cos(2π tune n) for each tune, and then the sines: a row each, in single precision."""
    cycles = np.outer(tunes, np.arange(length))
    angles = (2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32)
    return np.concatenate([np.cos(angles), np.sin(angles)])
