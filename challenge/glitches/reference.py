"""The reference model of the glitch challenge: the score to beat. docs/glitches.md gives its design."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.impute import KNNImputer
from sklearn.utils.validation import check_is_fitted

from challenge.estimators import fit_briefly
from challenge.glitches.catalogue import checked
from challenge.glitches.reference_features import SHAPE_WIDTHS, band_edges, describe
from challenge.glitches.reference_members import Member, members
from challenge.glitches.simulator import DAY
from challenge.glitches.tiles import qualities
from grader.errors import Refusal, counted

__all__ = ["ReferenceModel"]

MAX_ROWS = 30_000
"""The limit on training rows. Every glitch is compared with every other, so the work grows as the square."""

_MAINS = 60  # Hz
_BOTTOM = 10  # Hz. Some of `tiles.SEARCHES` begin here, so lower edges cannot be compared between runs
_EARLY_BOTTOM = 32  # Hz, where the search began in the first weeks


class ReferenceModel(ClassifierMixin, BaseEstimator):
    """The glitch challenge's score to beat: an average of trees, a network and kernel ridge regression.

    Some members see the votes of the training glitches nearby in time. The further a glitch is from all of
    them, the more the members count that know only its shape.

    Parameters
    ----------
    rarity : float
        `predict` divides each probability by its class's size to this power, which trades micro F1 for
        macro F1. With 0 it picks the most probable class.
    trees : int
        The size of each forest. The boosting rounds grow in proportion.
    random_state : int
        The seed of all members.

    Examples
    --------
    >>> from challenge import glitches
    >>> from challenge.glitches.reference import ReferenceModel
    >>> table = glitches.simulate()
    >>> model = ReferenceModel(trees=20).fit(table[:300], table["label"][:300])
    >>> model.predict(table[300:305]).shape
    (5,)
    """

    def __init__(self, rarity: float = 0.3, trees: int = 400, random_state: int = 7) -> None:
        self.rarity = rarity
        self.trees = trees
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: Any) -> "ReferenceModel":
        """Learn from glitches `X` and their class names `y`, and return the model.

        `X` has the six `FEATURES` and `ifo`, under those names or a Gravity Spy catalogue's. Other columns
        are not read.
        """
        rows, labels = _in_fixed_order(checked(X), np.asarray(y))
        self.classes_, codes, self.sizes_ = np.unique(labels, return_inverse=True, return_counts=True)
        self.times_ = KDTree(_days_and_detectors(rows))
        self.has_decimals_ = not _is_in_whole_seconds(rows)
        self.days_ = describe(rows)["day"].agg(["min", "max"]).to_numpy()
        self.guess_qualities_ = KNNImputer(keep_empty_features=True).fit(_shapes_and_qualities(rows))
        self.members_ = members(self.trees, len(rows), self.random_state)
        self.voters_ = {
            name: member.poll.voters(rows, labels) for name, member in self.members_.items() if member.poll
        }

        features = self._features(rows)
        for name, member in self.members_.items():
            fit_briefly(member.model, self._inputs(name, features, rows=None), codes)
        return self

    def opinions(self, X: pd.DataFrame) -> dict[str, np.ndarray]:
        """Each member's probabilities by its name, with a row per glitch of `X` and a column per class."""
        check_is_fitted(self)
        return self._opinions(checked(X), self.members_)

    def trust(self, X: pd.DataFrame) -> pd.DataFrame:
        """Each member's share in the average, with a row per glitch of `X` and a column per member."""
        check_is_fitted(self)
        days_away, _ = self.times_.query(_days_and_detectors(checked(X)))
        weights = pd.DataFrame({name: each.trust(days_away) for name, each in self.members_.items()})
        return weights.div(weights.sum(axis=1), axis=0).set_axis(X.index)

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """The members' weighted mean, with a row per glitch of `X` and a column for each of `classes_`."""
        trust = self.trust(X)
        trusted = {name: member for name, member in self.members_.items() if trust[name].any()}
        opinions = self._opinions(checked(X), trusted)
        return np.sum([trust[[name]].to_numpy() * opinion for name, opinion in opinions.items()], axis=0)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """A class name for each glitch of `X`."""
        favouring_the_rare = self.predict_proba(X) / self.sizes_**self.rarity
        return self.classes_[favouring_the_rare.argmax(axis=1)]

    def _opinions(self, rows: pd.DataFrame, asked: dict[str, Member]) -> dict[str, np.ndarray]:
        if self.has_decimals_ and _is_in_whole_seconds(rows):
            raise Refusal(
                "GPStime has lost its decimals, as it does in a spreadsheet or as float32. The model reads "
                "the shape of a glitch from them. Give the times to the millisecond."
            )
        features = self._features(rows)
        return {
            name: member.model.predict_proba(self._inputs(name, features, rows))
            for name, member in asked.items()
        }

    def _inputs(self, name: str, features: pd.DataFrame, rows: pd.DataFrame | None) -> np.ndarray:
        """What one member is shown. No `rows` means the training rows, each left out of its own votes."""
        member = self.members_[name]
        votes = [member.poll.inputs(self.voters_[name], rows)] if member.poll else []
        return np.hstack([features[member.columns].to_numpy(), *votes], dtype=np.float32)

    def _features(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`describe`, and what the tiles add to it. A difference of logarithms is a ratio's logarithm."""
        features = describe(rows)
        # Where the search's settings are unknown, glitches of the same shape lend their Q.
        filled = self.guess_qualities_.transform(_shapes_and_qualities(rows))
        features[["peak Q", "low Q", "high Q"]] = filled[:, len(SHAPE_WIDTHS) :]
        features["tile seconds"] = features["peak Q"] - features["peak"]
        features["tile amplitude"] = features["snr"] - features["tile seconds"] / 2
        features["low cycles"] = features["duration"] + features["low"] - features["low Q"]
        features["own tiles"] = features["duration"] - features["tile seconds"]
        span = (features["high"] - features["low"]).clip(lower=0) + 0.02
        features["octaves"] = np.log(span)
        features["place of the peak"] = (features["peak / low"] / span).clip(0, 1)
        # A louder glitch stands above the noise for longer and over a wider band. These take that out.
        features["duration for its snr"] = features["duration"] - 0.6 * features["snr"]
        features["high for its snr"] = features["high / peak"] - 0.5 * features["snr"]
        features["low for its snr"] = features["low"] + 0.35 * features["snr"]
        features["off the mains"] = np.abs(features["peak"] - np.log(_MAINS))
        features["low above 10 Hz"] = features["low"].clip(lower=np.log(_BOTTOM))
        features["peak / low above 10 Hz"] = features["peak"] - features["low above 10 Hz"]
        low = band_edges(rows)[0].round(2)
        features["reaches the bottom"] = ((low <= _BOTTOM) | (low == _EARLY_BOTTOM)).astype(float)
        features["day"] = features["day"].clip(*self.days_)  # a network would carry a trend on for ever
        return features


def _in_fixed_order(rows: pd.DataFrame, labels: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Sorted, so that the order in which the training rows came cannot change the model."""
    if len(rows) > MAX_ROWS:
        raise Refusal(f"The reference model learns from at most {MAX_ROWS:,} rows, not {len(rows):,}.")
    if labels.shape != (len(rows),) or pd.isna(labels).any() or len(set(labels)) < 2:
        raise Refusal(f"Give one label for each of the {counted(len(rows), 'row')}, in two or more classes.")
    table = rows.assign(label=labels).reset_index(drop=True)
    order = table.sort_values(list(table.columns)).index
    return rows.iloc[order], labels[order]


def _is_in_whole_seconds(rows: pd.DataFrame) -> bool:
    """Hardly any glitch peaks on a whole second, so ten together have been rounded."""
    return len(rows) >= 10 and not (rows["GPStime"] % 1).any()


def _days_and_detectors(rows: pd.DataFrame) -> np.ndarray:
    """Points whose distance is in days. The other detector is further off than any member reaches."""
    return np.column_stack([rows["GPStime"] / DAY, 1e6 * (rows["ifo"] == "H1")])


def _shapes_and_qualities(rows: pd.DataFrame) -> np.ndarray:
    shapes = describe(rows)[list(SHAPE_WIDTHS)].to_numpy() / list(SHAPE_WIDTHS.values())
    return np.hstack([shapes, np.log(qualities(rows["peakFreq"].to_numpy(), *band_edges(rows)))])
