"""Loads the glitch challenge, or the whole labelled table behind it."""

import pandas as pd

from challenge import registry
from challenge.builtin import open_challenge
from challenge.choice import Choice, choose
from challenge.glitches.simulator import simulate
from challenge.stamps import stamped
from grader.scoring.folder import Challenge

FEATURES = ["GPStime", "peakFreq", "snr", "centralFreq", "duration", "bandwidth"]
"""The six numeric features. The detector, `ifo`, is a seventh column that a model may use."""


def load(data: Choice = "real") -> Challenge:
    """The challenge on its fixed split, with `.train`, `.test` and `.grade()`."""
    return choose(data, lambda: open_challenge("glitches"), lambda: open_challenge("glitches-sim"))


def load_table(data: Choice = "real") -> pd.DataFrame:
    """All 6,667 rows in file order, test labels included. For studying splits, not for training an entry."""
    return choose(data, read_real, simulate)


def read_real() -> pd.DataFrame:
    (path,) = registry.fetch("glitches")
    return stamped(pd.read_csv(path, dtype={"id": "str"}), "real")
