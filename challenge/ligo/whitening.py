"""Whitening: divides strain by the noise's amplitude at each frequency."""

import numpy as np
from scipy import fft

from challenge import checks
from grader.errors import Refusal

SEGMENT = 2.0
"""Seconds in each FFT of the noise estimate."""


def whiten(
    values: np.ndarray,
    sample_rate: float,
    noise: np.ndarray | None = None,
    band: tuple[float, float] = (20, 400),
) -> np.ndarray:
    """Strain in units of its noise's standard deviation, with only `band` (in Hz) kept.

    `values` is one series, or one in each row. The spectrum is the median one of `noise`, a longer stretch
    at the same rate, or else of each series itself. The first and last second are spoilt by the filter.
    """
    from scipy import signal

    sample_rate = checks.positive(sample_rate, "sample_rate")
    values = _checked(values, sample_rate, "strain")
    noise = values if noise is None else _checked(noise, sample_rate, "noise")
    low, high = band
    if not 0 < low < high <= sample_rate / 2:
        raise Refusal(f"The band {low:g}-{high:g} Hz must lie between 0 and {sample_rate / 2:g} Hz.")
    size = values.shape[-1]
    segment = round(min(SEGMENT * sample_rate, noise.shape[-1] / 4))
    known, psd = signal.welch(noise, sample_rate, nperseg=segment, average="median")
    frequencies = fft.rfftfreq(size, 1 / sample_rate)
    # Soft edges: a sharp one would make every loud glitch ring at its frequency.
    passed = np.interp(frequencies, [0.8 * low, low, 0.9 * high, high], [0, 1, 1, 0])
    asd = np.apply_along_axis(lambda row: np.interp(frequencies, known, np.sqrt(row)), -1, psd)
    if not (asd > 0).all():
        raise Refusal("The noise is constant for most of its length, so there is no spectrum to divide by.")
    taper = signal.windows.tukey(size, 2 * sample_rate / size)
    spectrum = fft.rfft((values - values.mean(axis=-1, keepdims=True)) * taper)
    return fft.irfft(spectrum * (passed / asd), size) / np.sqrt(passed.dot(passed) * sample_rate / size)


def _checked(values: np.ndarray, sample_rate: float, name: str) -> np.ndarray:
    values = np.asarray(values, dtype=float)
    if values.ndim not in (1, 2) or not values.size or values.shape[-1] < 3 * sample_rate:
        raise Refusal(f"The {name} has the shape {values.shape}. Each row needs 3 s at {sample_rate:g} Hz.")
    if bad := (~np.isfinite(values)).any(axis=-1).sum():
        raise Refusal(
            f"The {name} has NaN or infinity in {bad:,} series. A Fourier transform would spread one such "
            "sample over its whole series, so discard those first."
        )
    return values
