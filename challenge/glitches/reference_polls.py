"""The votes that each member of the glitch reference is shown.

The numbers come from a search by cross-validation on the training rows, and no single one matters much.
What helps is that they differ: members with other ideas of a neighbour make other mistakes.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from challenge.glitches.reference_features import Neighbours, Vote
from challenge.glitches.simulator import DAY

_MINUTE = 60
_HOUR = 3600


@dataclass(frozen=True)
class Poll:
    """Several kinds of vote, and how they become a model's inputs."""

    widths: dict[str, float]
    """The difference in each column of `describe` that counts as one unit of shape."""
    votes: list[Vote]
    balance: float
    """A class's votes are divided by its size to this power."""
    doubt: float
    """Added to a vote's total, so that a few faint votes give small shares."""
    power: float
    """Of the shares. Below 1 it spreads out the small ones, where the rare classes are."""

    def voters(self, rows: pd.DataFrame, labels: np.ndarray) -> Neighbours:
        return Neighbours(rows, labels, {repr(vote): vote for vote in self.votes}, self.widths)

    def inputs(self, voters: Neighbours, rows: pd.DataFrame | None) -> np.ndarray:
        """For each vote, every class's share, and the total, which tells a lone neighbour from a crowd."""
        columns = []
        for votes in voters.survey(rows).values():
            balanced = votes / (voters.sizes / voters.sizes.mean()) ** self.balance
            total = balanced.sum(axis=1, keepdims=True) + self.doubt
            columns += [(balanced / total) ** self.power, np.log(total) / 4]
        return np.hstack(columns)


NETWORK = Poll(
    widths={"peak": 0.85, "snr": 0.55, "duration": 0.45, "low": 0.6, "high": 2.8, "tile cycles": 2.3},
    votes=[
        Vote(shape=23, same="peak"),
        Vote(shape=23, same="low"),
        Vote(shape=23, same="high"),
        Vote(seconds=6),
        Vote(seconds=20 * _MINUTE),
        Vote(shape=23, seconds=8),
        Vote(shape=2, seconds=5 * DAY),
    ],
    balance=0.1,
    doubt=0.25,
    power=0.6,
)

KERNEL_RIDGE = Poll(
    widths={"peak": 0.4, "snr": 0.55, "duration": 1.2, "low": 0.5, "high": 1.7, "tile cycles": 0.45},
    votes=[
        Vote(shape=38, same="high"),
        Vote(seconds=3),
        Vote(seconds=3.5 * _HOUR),
        Vote(shape=38, seconds=12),
        Vote(shape=38, seconds=2.5 * _MINUTE),
        Vote(shape=38, seconds=10 * _HOUR),
        Vote(shape=38, seconds=35, either_detector=True),
    ],
    balance=0.5,
    doubt=5e-4,
    power=1,
)

BOOSTED_TREES = Poll(
    widths={"peak": 0.22, "snr": 0.22, "duration": 0.35, "low": 0.7, "high": 3.5, "tile cycles": 1},
    votes=[Vote(seconds=_HOUR), Vote(shape=15, seconds=5), Vote(shape=15, seconds=2.5 * _MINUTE)],
    balance=0.05,
    doubt=2e-5,
    power=0.5,
)

EXTRA_TREES = Poll(
    widths={"peak": 0.23, "snr": 0.15, "duration": 0.6, "low": 1.2, "high": 2.4, "tile cycles": 2.4},
    votes=[
        Vote(shape=2),
        Vote(shape=38, same="peak"),
        Vote(seconds=9),
        Vote(shape=38, seconds=28),
        Vote(shape=2, seconds=18 * DAY),
        Vote(shape=38, seconds=7, either_detector=True),
    ],
    balance=0.2,
    doubt=2e-4,
    power=0.35,
)
