"""What the reference model knows of a glitch: its own description, and the training glitches near it."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from challenge import checks
from challenge.glitches.data import FEATURES
from challenge.glitches.simulator import DAY, START
from grader.errors import Refusal, counted, listing

SHAPE_WIDTHS = {"peak": 0.3, "snr": 0.4, "duration": 0.6, "low": 0.5, "high": 1.2, "tile cycles": 1.2}
"""The columns of `describe` that make up a shape, and the difference in each that counts as one unit."""

TIME_SCALES = {"10 s": 10.0, "5 min": 300.0, "3 h": 1e4, "2 d": 2e5}

_FINEST = 8  # the table's times have three decimals, which cannot show a grid finer than 2**-7 s
_CHUNK = 32  # rows at a time, so that the tables of pairs stay in the processor's cache
_FAR = np.float32(1e9)


def halvings(seconds: np.ndarray) -> np.ndarray:
    """The least k for which each time is a multiple of 2**-k s, to the millisecond. 8 if none below it is.

    The search that found the glitches reports the centre of the loudest tile in a time-frequency grid.
    Tiles last a power of two of a second, so k tells how short that tile was.
    """
    steps = 2.0 ** -np.arange(_FINEST)
    fraction = np.asarray(seconds, dtype=float)[:, None] % 1
    on_grid = np.abs(fraction - steps * np.round(fraction / steps)) < 0.00056
    return np.where(on_grid.any(axis=1), on_grid.argmax(axis=1), _FINEST)


def checked(rows: pd.DataFrame) -> pd.DataFrame:
    """The six features and the detector, or a refusal that names what is wrong with them."""
    remedy = "The reference model needs glitches, such as task.train[task.features]."
    checks.table(rows, "The table", [*FEATURES, "ifo"], remedy)
    numbers = rows[FEATURES].apply(pd.to_numeric, errors="coerce").astype(float)
    good = (np.isfinite(numbers) & (numbers > 0)).assign(ifo=rows["ifo"].isin(["H1", "L1"]).to_numpy())
    for name in good.columns[~good.all()]:
        raise Refusal(
            f"{name} must be {'H1 or L1' if name == 'ifo' else 'a positive number'}, and is not in "
            f"{counted((~good[name]).sum(), 'row')}: {listing(rows.index[~good[name]])}. Correct them first."
        )
    return numbers.assign(ifo=rows["ifo"].to_numpy())


def describe(rows: pd.DataFrame) -> pd.DataFrame:
    """Sixteen numbers that each glitch gives by itself. All but the last four are natural logarithms."""
    rows = checked(rows)
    time, peak, snr, centre, duration, bandwidth = rows[FEATURES].to_numpy().T
    low, high = np.maximum(centre - bandwidth / 2, 1), centre + bandwidth / 2
    tile = 2.0 ** -halvings(time)
    positive = {
        "peak": peak,
        "snr": np.maximum(snr - 6, 0.5),  # spreads out the crowd just above the threshold of 7.5
        "duration": duration,
        "low": low,
        "high": high,
        "bandwidth": bandwidth,
        "peak / low": peak / low,
        "high / peak": high / peak,
        "cycles": duration * peak,
        "power": snr**2 / duration,
        "tile cycles": tile * peak,
        "tiles": duration / tile,
    }
    return np.log(pd.DataFrame(positive, rows.index)).assign(
        time_halvings=halvings(time),
        duration_halvings=halvings(duration),
        hanford=(rows["ifo"] == "H1").to_numpy(float),
        day=(time - START) / DAY,
    )


def _coordinates(rows: pd.DataFrame) -> np.ndarray:
    """Columns: time, detector, peak frequency, lower band edge, and then the shape."""
    described, rows = describe(rows), checked(rows)
    shape = described[list(SHAPE_WIDTHS)] / list(SHAPE_WIDTHS.values())
    low = rows["centralFreq"] - rows["bandwidth"] / 2
    return np.column_stack([rows["GPStime"], described["hanford"], rows["peakFreq"], low, shape])


def shares(votes: np.ndarray) -> np.ndarray:
    """Votes as shares of each row's total. With hardly any votes, all shares fall to zero."""
    return votes / (votes.sum(axis=1, keepdims=True) + 1e-3)


class Neighbours:
    """Labelled glitches, which vote on a glitch's class with weights that fall with distance."""

    def __init__(self, rows: pd.DataFrame, labels: np.ndarray) -> None:
        self.classes, codes, self.sizes = np.unique(labels, return_inverse=True, return_counts=True)
        order = np.argsort(codes, kind="stable")
        self._known, self._place = np.asfortranarray(_coordinates(rows)[order]), np.argsort(order)
        self._starts = np.cumsum(self.sizes) - self.sizes

    def survey(self, rows: pd.DataFrame | None = None) -> dict[str, np.ndarray]:
        """Arrays with a row per glitch and a column per class. Each row depends on that glitch alone.

        "gap" (s) and "distance" (squared, in shape) are to the class's nearest glitch, and the others
        are summed votes. With no `rows`, surveys the labelled glitches, each left out of its own vote.
        """
        asked = self._known[self._place] if rows is None else _coordinates(rows)
        parts = [
            self._survey(asked[at : at + _CHUNK], self._place[at : at + _CHUNK] if rows is None else None)
            for at in range(0, len(asked), _CHUNK)
        ]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _survey(self, asked: np.ndarray, itself: np.ndarray | None) -> dict[str, np.ndarray]:
        any_gap, detector, peak, low = (
            np.abs(asked[:, [column]] - self._known[:, column]).astype(np.float32) for column in range(4)
        )
        distance = cdist(asked[:, 4:], self._known[:, 4:], "sqeuclidean").astype(np.float32)
        alike, similar = 1 / (1 + distance / 2), 1 / (1 + distance / 8)
        alike, similar = alike * np.square(np.square(alike)), np.square(np.square(similar))
        if itself is not None:
            own = np.arange(len(asked)), itself
            alike[own], similar[own], any_gap[own], distance[own] = 0, 0, _FAR, _FAR
        gap = np.maximum(any_gap, _FAR * detector)

        def within(scale: float, gaps: np.ndarray = gap) -> np.ndarray:
            return 1 / (1 + np.square(gaps / scale))

        weights = {
            "shape": alike,
            "shape, detector": alike * (1 - detector),
            "shape, 9 d": alike * within(8e5),
            "shape, 3 h, either detector": similar * within(1e4, any_gap),
            # Frequencies lie on the search's grids, so equal values mean the same kind of tile.
            "same peak": similar * (peak < 0.002),
            "same low": similar * (low < 0.003),
        }
        for name, scale in TIME_SCALES.items():
            weights[name] = within(scale)
            weights[f"shape, {name}"] = similar * weights[name]
        return {
            **{name: np.add.reduceat(each, self._starts, axis=1) for name, each in weights.items()},
            "gap": np.minimum.reduceat(gap, self._starts, axis=1),
            "distance": np.minimum.reduceat(distance, self._starts, axis=1),
        }
