"""Checks for the lesson "Autoencoders as detectors"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge.course.lessons import exercise, question
from grader.exercises import models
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


@exercise(
    hint="Fit a small autoencoder to the Koi Fish of `train`, for about 60 epochs. Take the threshold as a "
    "quantile of its errors on the Koi Fish of `calibration`."
)
def expert(network: Any, threshold: Any, rows: np.ndarray, labels: pd.Series) -> str:
    require(np.ndim(threshold) == 0, "`threshold` should be one number.")
    errors = np.mean((models.rebuilt_by(network, rows) - rows) ** 2, axis=1)
    is_fish = (labels == "Koi_Fish").to_numpy()
    recall, others = (np.mean(errors[which] < threshold) for which in (is_fish, ~is_fish))
    at_best = np.mean(errors[~is_fish] < np.quantile(errors[is_fish], 0.75))
    require(
        at_best <= 0.25,
        "It rebuilds other glitches nearly as well as Koi Fish, so no threshold can part them. Did it learn "
        "from Koi Fish alone, after `prepared`, and through a narrow code?",
    )
    require(
        0.75 <= recall <= 0.98,
        f"It accepts {recall:.0%} of the Koi Fish. Set the threshold so that nine in ten of the errors of "
        "held-out Koi Fish lie below it.",
    )
    advice = "Train it for longer, or narrow its code."
    models.require_score("share of other glitches accepted", others, 0.25, advice, lower_is_better=True)
    precision = is_fish[errors < threshold].mean()
    return (
        f"It accepts {recall:.0%} of the Koi Fish and {others:.0%} of the rest. Precision: {precision:.2f}."
    )


@question(right="b")
def low_error() -> dict[str, str]:
    return {
        "a": "The Tomtes were a new class, and most had low errors.",
        "b": "That is all that the error measures. A new class may well lie there too.",
        "c": "Most known glitches that the network has never seen have low errors too.",
    }


@question(right="c")
def which_rows() -> dict[str, str]:
    return {
        "a": "The network does a little better on those, so new ordinary rows would raise more alarms than "
        "you planned.",
        "b": "You have none yet, and they could not tell you how many ordinary glitches pass the threshold.",
        "c": "They are the best stand-in for the ordinary glitches of tomorrow.",
    }


@question(right="a")
def most_alarms() -> dict[str, str]:
    return {
        "a": "Among 1,000 glitches, about 50 ordinary ones raise an alarm, and at most one new one.",
        "b": "That is the chance of an alarm, given a new glitch. We want the reverse.",
        "c": "The 5% is a share of the ordinary glitches, not of the alarms, and ordinary ones are far "
        "commoner.",
    }
