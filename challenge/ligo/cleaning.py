"""Finds what stands out from a running median: lines in a spectrum, and glitches in a time series."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from challenge import checks
from challenge.ligo.trends import Timed, like, seconds_of, values_of
from grader.errors import Refusal

WINDOW = 40.0
"""Seconds in the note's running median."""

MAD_TO_SD = 1.4826
"""The standard deviation of a Gaussian, in units of its median absolute deviation."""

LINE_BINS, FLOOR_BINS = 9, 61
"""Widths of two running medians: one that follows a bump but not a line, and one that follows neither."""


def noise_floor(psd: np.ndarray) -> np.ndarray:
    return ndimage.median_filter(psd, FLOOR_BINS, mode="nearest")


def find_lines(psd: np.ndarray) -> np.ndarray:
    """Which bins of an averaged PSD belong to a spectral line.

    A line is as narrow as the FFT allows, and stands four dispersions, and a factor of two, above its
    neighbours. Its skirts go with it. A broader bump is part of the noise under study, and stays.
    """
    psd = checks.numbers(psd, "The PSD", 0)
    if psd.ndim != 1 or not psd.any():
        raise Refusal("find_lines needs one PSD: a row of powers that are not all zero.")
    level = np.log(np.maximum(psd, 1e-30 * psd.max()))
    excess = level - noise_floor(level)
    dispersion = MAD_TO_SD * np.median(np.abs(excess))
    sharpness = level - ndimage.median_filter(level, LINE_BINS, mode="nearest")
    peaks = np.minimum(sharpness, excess) > max(4 * dispersion, np.log(2))
    with_skirts = ndimage.binary_propagation(peaks, mask=excess > max(2 * dispersion, np.log(2)))
    return ndimage.binary_dilation(with_skirts)


def find_glitches(series: Timed, window: float = WINDOW, threshold: float = 3, dips: bool = False) -> Timed:
    """True above the running median plus `threshold` robust dispersions, over `window` seconds.

    With `dips`, also that far below it: a glitch adds to a power, but can move a sensor either way.
    """
    return like(series, _glitches(series, window, threshold, dips)[0])


def remove_glitches(series: Timed, window: float = WINDOW, threshold: float = 3, dips: bool = False) -> Timed:
    """A copy with straight lines across what `find_glitches` finds. Gaps stay gaps."""
    flags, medians = _glitches(series, window, threshold, dips)
    values, times = values_of(series).copy(), seconds_of(series)
    rows = np.arange(len(values), dtype=np.int32)[:, None]
    at, column = np.nonzero(flags)
    before = np.maximum.accumulate(np.where(flags, 0, rows))[at, column]
    after = np.minimum.accumulate(np.where(flags, len(rows) - 1, rows)[::-1])[::-1][at, column]
    values[flags] = np.nan
    share = (times[at] - times[before]) / (times[after] - times[before])
    line = (1 - share) * values[before, column] + share * values[after, column]
    # Beside a gap or an end, the line has nothing to hold on to.
    values[at, column] = np.where(np.isnan(line), medians[at, column], line)
    return like(series, values)


def _glitches(series: Timed, window: float, threshold: float, dips: bool) -> tuple[np.ndarray, np.ndarray]:
    """The flags and the running median, both time by column."""
    values, times = values_of(series), seconds_of(series)
    step = np.median(np.diff(times)) if len(times) > 1 else window / 4
    threshold = checks.positive(threshold, "threshold")
    if not 3 * step < window < np.inf:
        raise Refusal(
            f"The rows are {step:g} s apart, and the window is {window:g} s. "
            f"Use a window of several rows, such as {16 * step:g}."
        )
    half = min(round(window / step / 2), len(times))
    flags, medians = np.empty(values.shape[::-1], bool), np.empty(values.shape[::-1])
    padded = np.full(len(times) + 2 * half, np.nan)
    windows = sliding_window_view(padded, 2 * half + 1)
    for index, column in enumerate(values.T):
        padded[half:-half] = column
        counts = np.convolve(~np.isnan(padded), np.ones(2 * half + 1, int), "valid")
        medians[index] = _median(windows, counts)
        dispersion = MAD_TO_SD * _median(np.abs(windows - medians[index, :, None]), counts)
        excess = column - medians[index]
        flags[index] = (np.abs(excess) if dips else excess) > threshold * dispersion
    return flags.T, medians.T


def _median(windows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each row's median over its `counts` numbers. Sorting puts NaN last, and is faster than nanmedian."""
    ordered, rows = np.sort(windows), np.arange(len(windows))
    return (ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2
