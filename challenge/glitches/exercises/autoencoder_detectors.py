"""Checks for the lesson "Autoencoders as detectors"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="`np.quantile(values, q)` is the value below which a share `q` of them lie.")
def threshold_for(answer: Callable[..., Any]) -> str:
    errors = np.random.default_rng(0).lognormal(size=2000)
    for rate in (0.05, 0.2):
        found = answer(errors.copy(), rate)
        require(np.ndim(found) == 0, "Return one number, the threshold.")
        above = np.mean(errors > found)
        require(abs(above - (1 - rate)) > 0.002, "That leaves a share `rate` below it. Alarms are above it.")
        require(
            abs(above - rate) <= 0.002, f"For a rate of {rate:.0%}, {above:.1%} of the errors exceed yours."
        )
    return "A quantile assumes nothing about the errors' distribution, which is far from Gaussian."


@exercise(hint="True alarms are `recall` times the new share. False ones are `rate` times all the rest.")
def alarm_precision(answer: Callable[..., Any]) -> str:
    found = answer(0.9, 0.05, 0.2)
    require(
        not close(found, 0.9 / 0.95), "That takes new and known glitches as equally common. Use `share_new`."
    )
    require(not close(found, 0.18 / 0.23), "False alarms come only from the known glitches, `1 - share_new`.")
    for case, right in [((0.9, 0.05, 0.2), 0.18 / 0.22), ((0.5, 0.1, 0.5), 5 / 6)]:
        expect(answer, case, right, "Divide the true alarms by all the alarms, true and false.")
    return (
        f"If one glitch in 1,000 is new, a recall of 90% at a false-alarm rate of 5% makes only "
        f"{answer(0.9, 0.05, 0.001):.0%} of the alarms real."
    )


@exercise(
    hint="`table.idxmin(axis=1)` names each row's lowest column, and `table.min(axis=1)` gives its value."
)
def recognise(answer: Callable[..., Any]) -> str:
    table = pd.DataFrame({"Blip": [0.1, 0.9, 0.7, 0.3], "Tomte": [0.8, 0.2, 0.6, 0.1]})
    found = np.asarray(answer(table.copy(), 0.5))
    require(found.shape == (4,), "Return one name per glitch. Look along each row: `axis=1`.")
    require(found[0] != "Tomte", "The best expert is the one with the lowest error.")
    require(found[2] == "unknown", 'Where every error is above the threshold, answer `"unknown"`.')
    require(
        list(found) == ["Blip", "Tomte", "unknown", "Tomte"],
        "Where the lowest error is within the threshold, answer with that column's name.",
    )
    require("unknown" not in list(answer(table.copy(), 1.0)), "Use the argument `threshold`.")
    return "Unlike a softmax, this classifier can say that it does not know."
