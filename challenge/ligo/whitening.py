"""Whitening: divides strain by the noise's amplitude at each frequency."""

import numpy as np
from scipy import fft

from challenge import checks
from challenge.ligo.streams import without_filled_gaps
from grader.errors import Refusal

SEGMENT = 2.0
"""Seconds in each FFT of the noise estimate."""


def whiten(
    values: np.ndarray,
    sample_rate: float,
    noise: np.ndarray | None = None,
    band: tuple[float, float] = (20, 400),
) -> np.ndarray:
    """Divide strain by the noise's amplitude at each frequency.

    Parameters
    ----------
    values : array of shape (samples,) or (series, samples)
        At least 3 s of strain, with no NaN.
    sample_rate : float
        In Hz.
    noise : array, optional
        A longer stretch at the same rate, whose median spectrum is used. By default, each series itself.
        It holds no run of zeros.
    band : (low, high)
        The frequencies to keep, in Hz.

    Returns
    -------
    array
        Of the same shape, in standard deviations of the noise. The filter spoils the first and last second.

    Examples
    --------
    >>> from challenge import ligo
    >>> white = ligo.whiten(ligo.simulate_strain(32).values, 4096)
    >>> round(float(white[4096:-4096].std()))
    1
    """
    from scipy import signal

    sample_rate = checks.positive(sample_rate, "sample_rate")
    values = _checked(values, sample_rate, "strain")
    noise = values if noise is None else _checked(noise, sample_rate, "noise")
    if noise.ndim == 2 and len(noise) != 1 and noise.shape[:-1] != values.shape[:-1]:
        raise Refusal(f"The noise has {len(noise):,} rows. Give one series, or one for each of the strain's.")
    if np.isnan(without_filled_gaps(noise.ravel())).any():
        raise Refusal(
            "The noise has a run of zeros, which would lower its spectrum. Is it constant, or was a gap "
            "filled? Give as `noise` a stretch without one."
        )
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
    bad = (~np.isfinite(values)).any(axis=-1).sum()
    if bad:
        raise Refusal(
            f"The {name} has NaN or infinity in {bad:,} series. A Fourier transform would spread one such "
            "sample over its whole series, so discard those first, or cut around their gaps."
        )
    return values
