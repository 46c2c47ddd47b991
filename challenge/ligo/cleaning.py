"""Finds what stands out from a running median: lines in a spectrum, and glitches in a time series."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from challenge import checks
from challenge.ligo.trends import Timed, labelled_as, seconds_of, values_of
from grader.errors import Refusal

WINDOW = 40.0
"""Seconds in the note's running median."""

NEIGHBOURS = 5
"""Windows on either side whose dispersions are pooled."""

MAD_TO_SD = 1.4826
"""The standard deviation of a Gaussian, in units of its median absolute deviation."""

LINE_BINS = 9
FLOOR_BINS = 61
"""Widths of two running medians: one that follows a bump but not a line, and one that follows neither."""

_CACHED_VALUES = 2**16


def noise_floor(psd: np.ndarray) -> np.ndarray:
    """The spectrum without its lines and bumps."""
    return ndimage.median_filter(psd, FLOOR_BINS, mode="nearest")


def find_lines(psd: np.ndarray) -> np.ndarray:
    """Find the spectral lines in an averaged PSD.

    A line is as narrow as the FFT allows, and stands four dispersions, and a factor of two, above its
    neighbours. Its skirts go with it. A broader bump is part of the noise under study, and stays.

    Parameters
    ----------
    psd : array of shape (bins,)
        Powers at evenly spaced frequencies, in any unit.

    Returns
    -------
    array of shape (bins,)
        True in a line, and in the bin on either side.

    Examples
    --------
    >>> import numpy as np
    >>> from challenge import ligo
    >>> psd = np.ones(200)
    >>> psd[60] = 50
    >>> np.flatnonzero(ligo.find_lines(psd)).tolist()
    [59, 60, 61]
    """
    psd = checks.numbers(psd, "The PSD", 0)
    if psd.ndim != 1 or len(psd) < LINE_BINS or not psd.any():
        raise Refusal(f"find_lines needs one PSD: a row of {LINE_BINS} or more powers, not all zero.")
    level = np.log(np.maximum(psd, 1e-30 * psd.max()))
    excess = level - noise_floor(level)
    dispersion = MAD_TO_SD * np.median(np.abs(excess))
    sharpness = level - ndimage.median_filter(level, LINE_BINS, mode="nearest")
    peaks = np.minimum(sharpness, excess) > max(4 * dispersion, np.log(2))
    with_skirts = ndimage.binary_propagation(peaks, mask=excess > max(2 * dispersion, np.log(2)))
    return ndimage.binary_dilation(with_skirts)


def find_glitches(series: Timed, window: float = WINDOW, threshold: float = 4, dips: bool = False) -> Timed:
    """Find the points that stand out from a running median, by more than ordinary scatter does.

    A column that is always positive, such as a power, is judged by its cube root. The power of Gaussian noise
    has a long upper tail, and its cube root is nearly Gaussian (Wilson and Hilferty 1931).

    Parameters
    ----------
    series : Series or DataFrame
        Indexed by time in seconds.
    window : float
        The length of the running median, in seconds. It must span several rows.
    threshold : float
        How far above that median a glitch is, in robust standard deviations.
    dips : bool
        Count points that far below it too: a glitch adds to a power, but can move a sensor either way.

    Returns
    -------
    Series or DataFrame
        True at each glitch.

    Examples
    --------
    >>> import pandas as pd
    >>> from challenge import ligo
    >>> power = pd.Series([1.0, 2, 3, 900, 5, 6, 7])
    >>> ligo.find_glitches(power).tolist()
    [False, False, False, True, False, False, False]
    """
    return labelled_as(series, _glitches(series, window, threshold, dips))


def remove_glitches(series: Timed, window: float = WINDOW, threshold: float = 4, dips: bool = False) -> Timed:
    """Draw straight lines across what `find_glitches` finds.

    Parameters
    ----------
    series : Series or DataFrame
        Indexed by time in seconds.
    window : float
        The length of the running median, in seconds. It must span several rows.
    threshold : float
        How far above that median a glitch is, in robust standard deviations.
    dips : bool
        Count points that far below it too: a glitch adds to a power, but can move a sensor either way.

    Returns
    -------
    Series or DataFrame
        A copy, in which gaps stay gaps.

    Examples
    --------
    >>> import pandas as pd
    >>> from challenge import ligo
    >>> power = pd.Series([1.0, 2, 3, 900, 5, 6, 7])
    >>> ligo.remove_glitches(power).tolist()
    [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]
    """
    flags = _glitches(series, window, threshold, dips)
    values = np.array(values_of(series), order="F")
    times = seconds_of(series)
    for column, is_glitch in zip(values.T, flags.T, strict=True):
        is_sound = ~(is_glitch | np.isnan(column))
        if is_sound.any():
            column[is_glitch] = np.interp(times[is_glitch], times[is_sound], column[is_sound])
    return labelled_as(series, values)


def _glitches(series: Timed, window: float, threshold: float, dips: bool) -> np.ndarray:
    """The flags, time by column."""
    values = values_of(series)
    times = seconds_of(series)
    step = np.median(np.diff(times)) if len(times) > 1 else window / 4
    threshold = checks.positive(threshold, "threshold")
    if not 3 * step < window < np.inf:
        raise Refusal(
            f"The rows are {step:g} s apart, and the window is {window:g} s. "
            f"Use a window of several rows, such as {16 * step:g}."
        )
    half = min(round(window / step / 2), len(times))
    flags = np.empty(values.shape[::-1], bool)
    at_once = 1 + _CACHED_VALUES // (len(times) * half)
    for first in range(0, len(flags), at_once):
        rows = values.T[first : first + at_once]
        is_power = ~(rows <= 0).any(axis=1, keepdims=True)
        excess, dispersion = _scatter(np.cbrt(rows, out=rows.copy(), where=is_power), half)
        flags[first : first + at_once] = (np.abs(excess) if dips else excess) > threshold * dispersion
    return flags.T


def _scatter(rows: np.ndarray, half: int) -> tuple[np.ndarray, np.ndarray]:
    """How far each value lies above the median of its window, and the ordinary size of that."""
    windows, counts = _windows(rows, half)
    median = _median(windows, counts)
    excess = rows - median
    own = _median(np.abs(windows - median[..., None]), counts)

    # One window has so few points that its dispersion is often too small by chance. Its neighbours' is not.
    pooled = _median(*_windows(own[:, ::half], 2 * NEIGHBOURS)).repeat(half, axis=1)[:, : rows.shape[1]]
    # A series of only a few points has no such neighbours, so a glitch there must stand out further.
    caution = 1 + 50 / np.maximum(np.isfinite(rows).sum(axis=1, keepdims=True), 1) ** 2
    dispersion = MAD_TO_SD * caution * np.fmax(own, pooled)

    # A coarsely digitised sensor mostly repeats itself, and has no dispersion. Its usual flicker stands in.
    for row in np.flatnonzero((dispersion == 0).any(axis=1)):
        dispersion[row, dispersion[row] == 0] = np.nanquantile(np.abs(excess[row]), 0.95)
    return excess, dispersion


def _windows(rows: np.ndarray, half: int) -> tuple[np.ndarray, np.ndarray]:
    """Each value with `half` others on either side, along a new axis, and how many of those are not NaN."""
    width = 2 * half + 1
    padded = np.full((len(rows), rows.shape[1] + width), np.nan)
    padded[:, half + 1 : -half] = rows
    known_so_far = np.cumsum(~np.isnan(padded), axis=1)
    counts = known_so_far[:, width:] - known_so_far[:, :-width]
    return sliding_window_view(padded[:, 1:], width, axis=1), counts


def _median(windows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each window's median over its `counts` numbers. Sorting puts NaN last, and is faster than nanmedian."""
    ordered = np.sort(windows).ravel()
    starts = windows.shape[-1] * np.arange(counts.size).reshape(counts.shape)
    return (ordered[starts + np.maximum(counts - 1, 0) // 2] + ordered[starts + counts // 2]) / 2
