"""Harmonic analysis: the strongest line in each BPM's spectrum."""

import numpy as np
import pandas as pd

from challenge.lhc.inputs import oscillations, positions
from challenge.stamps import stamped

AGREEMENT = 5.0
"""Standard errors within which a BPM's own tune counts as the ring's."""

_AROUND = np.arange(-5, 6)


def harmonics(turns: pd.DataFrame, pool: bool = True) -> pd.DataFrame:
    """Fit `amplitude * cos(2π (tune * n + phase))` to each row, with n = 0 in the first column.

    `tune` is between 0 and 0.5, `amplitude` in the unit of `turns`, and `phase` between -0.5 and 0.5.
    A beam has one tune, so with `pool` the BPMs that agree on it share their weighted mean, which is far
    more precise than any one of them. The others keep their own. A row with a hole gives NaN, and a
    constant row an amplitude of 0.
    """
    values = positions(turns)
    table = fit_lines(oscillations(values), pool).set_axis(turns.index)[["tune", "amplitude", "phase"]]
    table.loc[~np.isfinite(values).all(axis=1), "amplitude"] = np.nan
    return stamped(table, turns)


def fit_lines(centred: np.ndarray, pool: bool = True) -> pd.DataFrame:
    """As `harmonics`, with each own tune's standard `error`.

    Nearly all of a line's power falls in the few Fourier bins around it, so a least-squares fit to those
    is as good as one to every turn, at the price of a single FFT.
    """
    from scipy.fft import rfft

    table = pd.DataFrame(np.nan, range(len(centred)), ["tune", "amplitude", "phase", "error"])
    table["amplitude"] = 0.0
    length = centred.shape[1]
    spectrum = rfft(centred)
    peaks = 1 + np.abs(spectrum[:, 1:-1]).argmax(axis=1)
    rows = np.flatnonzero(spectrum[np.arange(len(centred)), peaks])
    if len(rows) == 0:
        return table
    peaks = peaks[rows]
    bins = np.clip(peaks, 6, length // 2 - 5)[:, None] + _AROUND
    seen = spectrum[rows[:, None], bins].astype(complex)

    # Jacobsen's three-bin interpolation starts Gauss-Newton within its reach.
    below, top, above = (spectrum[rows, peaks + step].astype(complex) for step in (-1, 0, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        shift = np.nan_to_num(((below - above) / (2 * top - below - above)).real)
    tune = (peaks + np.clip(shift, -0.5, 0.5)) / length
    for _ in range(3):
        shapes, tiny = _shapes(tune, bins, length), 1e-5 / length
        slope = (_shapes(tune + tiny, bins, length) - shapes) @ _solve(shapes, seen)[..., None] / 1e-5
        step = _solve(np.concatenate([shapes, slope], axis=2), seen)[:, 2]
        tune = np.clip(tune + np.clip(step, -0.3, 0.3) / length, 0.25 / length, 0.5 - 0.25 / length)

    shapes = _shapes(tune, bins, length)
    weights = _solve(shapes, seen)
    amplitude = np.hypot(*weights.T)
    # The noise is what the line leaves of the variance, or of the bins around it if they show more.
    variance = np.einsum("ij,ij->i", centred, centred)[rows].astype(float) / length
    nearby = (np.abs(seen - (shapes @ weights[..., None])[..., 0]) ** 2).mean(axis=1) / length
    noise = np.sqrt(np.max([variance - amplitude**2 / 2, nearby, 1e-10 * variance], axis=0))
    error = np.sqrt(24) / (2 * np.pi) * noise / amplitude / length**1.5  # the Cramér-Rao bound
    if pool:
        agree = np.abs(tune - np.median(tune)) < AGREEMENT * error
        if agree.any():
            tune[agree] = np.average(tune[agree], weights=error[agree] ** -2)
    cosine, sine = _solve(_shapes(tune, bins, length), seen).T
    table.iloc[rows] = np.c_[tune, np.hypot(cosine, sine), np.arctan2(sine, cosine) / (2 * np.pi), error]
    return table


def _shapes(tune: np.ndarray, bins: np.ndarray, length: int) -> np.ndarray:
    """The discrete Fourier transforms of cos(2π tune n) and -sin(2π tune n): BPM by bin by 2."""

    def dirichlet(offset: np.ndarray) -> np.ndarray:
        return (
            np.exp(1j * np.pi * offset * (length - 1)) * length * np.sinc(length * offset) / np.sinc(offset)
        )

    line, mirror = dirichlet(tune[:, None] - bins / length), dirichlet(-tune[:, None] - bins / length)
    return np.stack([line + mirror, 1j * (line - mirror)], axis=2) / 2


def _solve(shapes: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """For each BPM, the real weights with which the shapes come closest to what was seen."""
    adjoint = shapes.conj().swapaxes(1, 2)
    return np.linalg.solve((adjoint @ shapes).real, (adjoint @ seen[..., None]).real)[..., 0]


def waves(lines: pd.DataFrame, length: int) -> np.ndarray:
    """The fitted oscillations, BPM by turn, in single precision. Zero where there is no line."""
    result = np.zeros((len(lines), length), np.float32)
    amplitude, phase = lines["amplitude"].to_numpy(), 2 * np.pi * lines["phase"].to_numpy()
    weights = np.c_[amplitude * np.cos(phase), -amplitude * np.sin(phase)].astype(np.float32)
    for tune, rows in lines.groupby("tune").indices.items():
        angles = (2 * np.pi * (tune * np.arange(length) % 1)).astype(np.float32)
        result[rows] = weights[rows] @ np.array([np.cos(angles), np.sin(angles)])
    return result
