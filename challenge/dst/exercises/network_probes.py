"""Checks for the lesson "Opening a network's black box"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge.course.lessons import exercise, question
from grader.exercises.checks import close, require


@exercise(hint="`slope, intercept = np.polyfit(states, changes, 1)`. At rest, the change is zero.")
def read_trajectory(answer: Callable[..., Any]) -> str:
    states = np.linspace(-100, 0, 11)
    found = answer(states, -5 - states / 12.5)
    require(np.shape(found) == (2,), "Return two numbers: the decay time, then the Dst at rest.")
    exact = -1 / np.log(1 - 1 / 12.5)  # from the AR coefficient, as in the lesson on linear filters
    require(
        close(found[0], 12.5) or close(found[0], exact),
        "The slope is `-1 / tau`, and the decay time comes first.",
    )
    require(not close(found[1], -5), "That is the change at Dst = 0. Find the Dst at which the change is 0.")
    require(
        close(found[1], -62.5),
        "The rest point may lie between two of the states. Solve `slope * state + intercept = 0` for it.",
    )
    return (
        "The depth at rest is the injection times the decay time. Few storms are driven long enough for it."
    )


class _Bucket:
    """Stands in for a network, with a known equation."""

    def __init__(self, kept: float) -> None:
        self.kept = kept
        self.inputs_ = ["dst(t-1)", "vbs(t)", "pressure(t)", "pressure(t-1)"]

    def __repr__(self) -> str:
        return "<a test network>"

    def predict(self, table: Any) -> pd.Series:
        if not isinstance(table, pd.DataFrame):
            table = pd.DataFrame(table, columns=self.inputs_)
        require(set(self.inputs_) <= set(table), f"The table needs the columns {self.inputs_}.")
        require((table[self.inputs_[2:]] == 3).all(axis=None), "Hold both of the pressures at 3 nPa.")
        return self.kept * table["dst(t-1)"] - 2 * table["vbs(t)"]


@exercise(
    hint=(
        "Loop over the hours. For each, make a table of one row with `pd.DataFrame([{...}])`, and "
        "keep `network.predict(row).iloc[0]` as the next hour's `dst(t-1)`."
    )
)
def make_storm(answer: Callable[..., Any]) -> str:
    for kept, vbs, storm in [(0.5, [4, 4, 0, 0], [-8, -12, -6, -3]), (0.9, [0, 5, 0], [0, -10, -9])]:
        found = np.ravel(answer(_Bucket(kept), vbs))
        require(len(found) == len(vbs), "Return one Dst for each hour of `vbs`, without the starting 0.")
        require(
            not close(found, -2 * np.array(vbs)),
            "Every hour starts from 0. Feed each answer in as the next `dst(t-1)`.",
        )
        require(
            close(found, storm),
            f"With a test network and the driver {vbs}, the storm should be {storm}. Use the `network` "
            "that you are given, and start from 0. Its output is the new Dst, not the change.",
        )
    return "Try `plt.plot(make_storm(network, [5] * 6 + [0] * 48))` in a new cell."


@question(right="a")
def steeper_line() -> dict[str, str]:
    return {
        "a": "The slope is -1/τ. A steeper line loses a larger share of the current in each hour.",
        "b": "The slope is -1/τ, so a long decay time gives a shallow line.",
        "c": "In a leaky bucket the driver shifts the line down, and leaves its slope alone.",
    }


@question(right="c")
def smooth_curve() -> dict[str, str]:
    return {
        "a": "A few tanh units are smooth everywhere, whether they are right or wrong.",
        "b": "That year is nearly all quiet hours too. It tests the network only where it has data.",
        "c": "Nothing held the curve in place out there. Always draw the data with the answer.",
    }


@question(right="b")
def seeds_disagree() -> dict[str, str]:
    return {
        "a": "A tiny gain in training error is no evidence about hours that are so rare.",
        "b": "The spread is the least uncertainty that you can claim.",
        "c": "Then the answer comes from the theory, and the networks have tested nothing.",
    }
