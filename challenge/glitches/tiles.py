"""What a glitch's time and frequencies tell of the tiles in which the search found it.

The search, Omicron, lays several planes of tiles over time and frequency. All tiles of a plane have one
quality factor Q, which is about the number of cycles that they last. A click is loudest at a low Q, and a
hum at a high one. The table does not give Q. But each plane has its own rows of frequencies, so a
frequency that is known to the millihertz shows which plane it came from.

The tiling is that of Robinet and others, arXiv:2007.11374.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

_LOWEST_Q = np.sqrt(11)
_SPACING = 2 * np.sqrt(0.2 / 3)  # of tiles, such that a signal between them loses at most 20% of its energy
_PEAK_TOLERANCE = 0.0007  # Hz: the table gives three decimals
_EDGE_TOLERANCE = 0.002  # Hz: an edge is the sum of two rounded numbers
_FINEST = 8  # three decimals cannot show a grid of times that is finer than 2**-7 s


@dataclass(frozen=True)
class Search:
    """One setting of the search. Frequencies are in Hz."""

    lowest_frequency: float
    nyquist_frequency: float
    highest_q: float
    lowest_frequency_per_q: float = 0.0  # an early version left out tiles too long for its stretch of data

    def planes(self) -> np.ndarray:
        """Each plane's Q. They are evenly spaced in the logarithm."""
        span = np.log(self.highest_q / _LOWEST_Q)
        count = np.ceil(span / np.sqrt(2) / _SPACING)
        return _LOWEST_Q * np.exp(span * (np.arange(count) + 0.5) / count)

    def edges(self, q: float) -> np.ndarray:
        """The frequencies between the rows of one plane, from its bottom to its top."""
        bottom = max(self.lowest_frequency, self.lowest_frequency_per_q * q)
        top = self.nyquist_frequency / (1 + _LOWEST_Q / q)
        rows = np.ceil(np.log(top / bottom) * np.sqrt(2 + q**2) / 2 / _SPACING)
        return np.geomspace(bottom, top, int(rows) + 1)


SEARCHES = [
    Search(32, 4096, 100),  # the first observing run, until 25 October 2015
    Search(4, 8192, 150, lowest_frequency_per_q=50 / (2 * np.pi * 64)),  # the rest of that run
    Search(4, 8192, 150),  # the third run has both of these
    Search(10, 8192, 150),
]


def qualities(peak: np.ndarray, low: np.ndarray, high: np.ndarray) -> pd.DataFrame:
    """The Q of each glitch's loudest, lowest and highest tile.

    Parameters
    ----------
    peak, low, high : ndarray
        Each glitch's `peakFreq` and its `band_edges`, in Hz, to three decimals or more.

    Returns
    -------
    DataFrame
        `peak Q`, `low Q` and `high Q`, with a row per glitch. All three are NaN unless one of the known
        settings of the search explains all three frequencies. Where planes share an edge, as they do at
        the bottom, the lowest Q is given.

    Examples
    --------
    The first glitch is a single tile. The second has frequencies that the search never gives.

    >>> import numpy as np
    >>> from challenge.glitches.tiles import qualities
    >>> found = qualities(np.array([27.358, 100]), np.array([26.509, 90]), np.array([28.234, 110]))
    >>> found["peak Q"].round().tolist()
    [16.0, nan]
    """
    found = np.full((len(peak), 3), np.nan)
    for search in SEARCHES:
        here = np.full((len(peak), 3), np.nan)
        for q in search.planes()[::-1]:
            edges = search.edges(q)
            centres = np.sqrt(edges[:-1] * edges[1:])
            here[_is_among(peak, centres, _PEAK_TOLERANCE), 0] = q
            here[_is_among(low, edges[:-1], _EDGE_TOLERANCE), 1] = q
            here[_is_among(high, edges[1:], _EDGE_TOLERANCE), 2] = q
        explained = np.isfinite(here).all(axis=1)
        found[explained] = here[explained]
    return pd.DataFrame(found, columns=["peak Q", "low Q", "high Q"])


def _is_among(values: np.ndarray, ascending: np.ndarray, tolerance: float) -> np.ndarray:
    below_the_range = np.searchsorted(ascending, values - tolerance)
    below_its_top = np.searchsorted(ascending, values + tolerance)
    return below_its_top > below_the_range


def halvings(seconds: np.ndarray) -> np.ndarray:
    """The least k for which each time is a multiple of 2**-k s, to the millisecond. 8 if none below it is.

    The search reports the centre of the loudest tile. Tiles are spaced by a power of two of a second, so k
    tells how short that tile was.
    """
    steps = 2.0 ** -np.arange(_FINEST)
    fraction = np.asarray(seconds, dtype=float)[:, None] % 1
    on_grid = np.abs(fraction - steps * np.round(fraction / steps)) < 0.00056
    return np.where(on_grid.any(axis=1), on_grid.argmax(axis=1), _FINEST)
