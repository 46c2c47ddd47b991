"""What the reference model knows of a glitch: its own description, and the training glitches near it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from challenge.glitches.catalogue import checked
from challenge.glitches.simulator import DAY, START
from challenge.glitches.tiles import halvings

SHAPE_WIDTHS = {"peak": 0.3, "snr": 0.4, "duration": 0.6, "low": 0.5, "high": 1.2, "tile cycles": 1.2}
"""The columns of `describe` that make up a shape, and the difference in each that counts as one unit."""

_CHUNK = 32  # rows at a time, so that the tables of pairs stay in the processor's cache
_NEVER = np.float32(1e9)  # a gap in seconds at which a vote has no weight
_SAME_FREQUENCY = 0.003  # Hz: an edge of the band is the sum of two rounded numbers


def band_edges(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each glitch's lowest and highest frequency.

    Parameters
    ----------
    rows : DataFrame
        Glitches, with `centralFreq` and `bandwidth` in Hz.

    Returns
    -------
    low, high : ndarray
        In Hz, with a number per glitch.

    Examples
    --------
    >>> import pandas as pd
    >>> from challenge.glitches.reference_features import band_edges
    >>> band_edges(pd.DataFrame({"centralFreq": [100.0], "bandwidth": [136.0]}))
    (array([32.]), array([168.]))
    """
    centre = rows["centralFreq"].to_numpy()
    half_width = rows["bandwidth"].to_numpy() / 2
    return centre - half_width, centre + half_width


def describe(rows: pd.DataFrame) -> pd.DataFrame:
    """Sixteen numbers that each glitch gives by itself.

    Parameters
    ----------
    rows : DataFrame
        Glitches, with the six `FEATURES` and `ifo`.

    Returns
    -------
    DataFrame
        A row per glitch. Twelve columns are natural logarithms: of frequencies in Hz, the duration in
        seconds, the SNR less 6, and their ratios and products. Then come `time_halvings` and
        `duration_halvings` (0 to 8), `hanford` (0 or 1) and the `day` of the first observing run.

    Examples
    --------
    >>> from challenge import glitches
    >>> from challenge.glitches.reference_features import describe
    >>> one = glitches.simulate()[:1].assign(duration=0.5, GPStime=1126400000.25)
    >>> describe(one)[["duration", "time_halvings"]].round(2).to_dict("records")
    [{'duration': -0.69, 'time_halvings': 2}]
    """
    rows = checked(rows)
    time = rows["GPStime"].to_numpy()
    peak = rows["peakFreq"].to_numpy()
    snr = rows["snr"].to_numpy()
    duration = rows["duration"].to_numpy()
    low, high = band_edges(rows)
    low = np.maximum(low, 1)
    tile_seconds = 2.0 ** -halvings(time)
    positive = {
        "peak": peak,
        "snr": np.maximum(snr - 6, 0.5),  # spreads out the crowd just above the threshold of 7.5
        "duration": duration,
        "low": low,
        "high": high,
        "bandwidth": rows["bandwidth"].to_numpy(),
        "peak / low": peak / low,
        "high / peak": high / peak,
        "cycles": duration * peak,
        "power": snr**2 / duration,
        "tile cycles": tile_seconds * peak,
        "tiles": duration / tile_seconds,
    }
    return np.log(pd.DataFrame(positive, rows.index)).assign(
        time_halvings=halvings(time),
        duration_halvings=halvings(duration),
        hanford=(rows["ifo"] == "H1").to_numpy(float),
        day=(time - START) / DAY,
    )


def shares(votes: np.ndarray) -> np.ndarray:
    """Votes as shares of each row's total.

    Parameters
    ----------
    votes : ndarray of shape (glitches, classes)
        One kind of vote, from `Neighbours.survey`.

    Returns
    -------
    ndarray of shape (glitches, classes)
        Each row adds up to nearly 1. With hardly any votes, all its shares fall to zero.

    Examples
    --------
    >>> import numpy as np
    >>> from challenge.glitches.reference_features import shares
    >>> shares(np.array([[3, 1], [0, 1e-6]])).round(2).tolist()
    [[0.75, 0.25], [0.0, 0.0]]
    """
    return votes / (votes.sum(axis=1, keepdims=True) + 1e-3)


@dataclass(frozen=True)
class Vote:
    """How a neighbour's weight falls. It is the product of the factors that are given.

    Parameters
    ----------
    shape : float, optional
        For shapes at a distance d, the factor is (1 + d² / `shape`) to the power -4.
    seconds : float, optional
        For a gap Δt in time, the factor is 1 / (1 + (Δt / `seconds`)²).
    either_detector : bool
        Whether a glitch of the other detector can be near in time.
    same : {"peak", "low", "high"}, optional
        Only glitches that share this frequency vote. Frequencies lie on the search's grids, so an equal
        one means the same kind of tile.

    Examples
    --------
    >>> from challenge import glitches
    >>> from challenge.glitches.reference_features import Neighbours, Vote
    >>> two = glitches.simulate()[:2].assign(GPStime=[1126400000.5, 1126400002.5], ifo=["H1", "L1"])
    >>> votes = {"coincident": Vote(seconds=2, either_detector=True)}
    >>> Neighbours(two, ["Chirp", "Chirp"], votes).survey()["coincident"].tolist()
    [[0.5], [0.5]]
    """

    shape: float | None = None
    seconds: float | None = None
    either_detector: bool = False
    same: str | None = None


VOTES = {
    "10 s": Vote(seconds=10),
    "shape": Vote(shape=2),
    "shape, 5 min": Vote(shape=8, seconds=300),
    "shape, 3 h": Vote(shape=8, seconds=1e4),
    "shape, 9 d": Vote(shape=2, seconds=8e5),
}
"""The kinds of vote that `Neighbours` takes, unless it is given others."""


class Neighbours:
    """Labelled glitches, which vote on a glitch's class with weights that fall with distance.

    Parameters
    ----------
    rows : DataFrame
        The voters, with the six `FEATURES` and `ifo`.
    labels : array of str
        Their classes.
    votes : dict of str to Vote
        The kinds of vote, by name.
    widths : dict of str to float
        The columns of `describe` that make up a shape, and the difference in each that counts as one unit.

    Attributes
    ----------
    classes, sizes : ndarray
        The classes in the order of the votes' columns, and the number of voters in each.

    Examples
    --------
    Two glitches, ten seconds apart, each get half a vote from the other and none from themselves.

    >>> from challenge import glitches
    >>> from challenge.glitches.reference_features import Neighbours
    >>> two = glitches.simulate()[:2].assign(GPStime=[1126400000.5, 1126400010.5], ifo="H1")
    >>> Neighbours(two, ["Blip", "Tomte"]).survey()["10 s"].tolist()
    [[0.0, 0.5], [0.5, 0.0]]
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        labels: np.ndarray,
        votes: dict[str, Vote] = VOTES,
        widths: dict[str, float] = SHAPE_WIDTHS,
    ) -> None:
        self._votes = votes
        self._widths = widths
        self.classes, codes, self.sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self._known = _coordinates(rows, widths)
        self._ballots = np.eye(len(self.classes), dtype=np.float32)[codes]

    def survey(self, rows: pd.DataFrame | None = None) -> dict[str, np.ndarray]:
        """Each kind of vote by name, as an array with a row per glitch and a column per class.

        A row depends on that glitch alone. With no `rows`, the labelled glitches are surveyed, each left
        out of its own vote.
        """
        asked = self._known if rows is None else _coordinates(rows, self._widths)
        chunks = []
        for start in range(0, len(asked["time"]), _CHUNK):
            some = {name: values[start : start + _CHUNK] for name, values in asked.items()}
            weights = self._weights(some)
            if rows is None:
                for each in weights.values():
                    np.fill_diagonal(each[:, start : start + _CHUNK], 0)
            chunks.append({name: each @ self._ballots for name, each in weights.items()})
        return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}

    def _weights(self, asked: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """For each kind of vote, an array with a row per asked glitch and a column per labelled one."""

        def difference(name: str) -> np.ndarray:
            return np.abs(asked[name][:, None] - self._known[name]).astype(np.float32)

        squared_distance = cdist(asked["shape"], self._known["shape"], "sqeuclidean").astype(np.float32)
        shapes = {vote.shape for vote in self._votes.values() if vote.shape}
        likeness = {shape: _fourth_power(1 / (1 + squared_distance / shape)) for shape in shapes}
        gap_in_either_detector = difference("time")
        gap = np.maximum(gap_in_either_detector, _NEVER * difference("detector"))

        def weights_of(vote: Vote) -> np.ndarray:
            weights = likeness[vote.shape].copy() if vote.shape else np.ones_like(gap)
            if vote.seconds:
                weights *= _within(gap_in_either_detector if vote.either_detector else gap, vote.seconds)
            if vote.same:
                weights *= difference(vote.same) < _SAME_FREQUENCY
            return weights

        return {name: weights_of(vote) for name, vote in self._votes.items()}


def _coordinates(rows: pd.DataFrame, widths: dict[str, float]) -> dict[str, np.ndarray]:
    rows = checked(rows)
    described = describe(rows)
    low, high = band_edges(rows)
    return {
        "time": rows["GPStime"].to_numpy(),
        "detector": described["hanford"].to_numpy(),
        "peak": rows["peakFreq"].to_numpy(),
        "low": low,
        "high": high,
        "shape": described[list(widths)].to_numpy() / list(widths.values()),
    }


def _within(gaps: np.ndarray, seconds: float) -> np.ndarray:
    return 1 / (1 + np.square(gaps / np.float32(seconds)))


def _fourth_power(values: np.ndarray) -> np.ndarray:
    return np.square(np.square(values))  # several times faster than `values**4`
