"""Checks for the lesson "A primer on NumPy, pandas and plotting"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge.course.lessons import exercise, question
from grader.exercises.checks import close, expect, require

_ROWS = pd.DataFrame(
    {
        "ifo": ["H1", "H1", "L1", "H1", "L1", "H1"],
        "peakFreq": [90.0, 150.0, 110.0, 20.0, 25.0, 130.0],
        "snr": [500.0, 100.0, 300.0, 12.0, 9.0, 101.0],
        "duration": [0.1, 0.2, 0.9, 3.0, 5.0, 13.0],
        "label": ["Blip", "Blip", "Blip", "Tomte", "Tomte", "Tomte"],
    }
)


@exercise(hint="`values.mean(axis=0)` has one mean for each column. Subtract it, and NumPy broadcasts it.")
def centre(answer: Callable[..., Any]) -> str:
    square = np.array([[1.0, 10.0], [3.0, 50.0]])
    found = answer(square.copy())
    require(
        not close(found, square - 16), "That subtracts one mean of all the numbers. Give `mean` an `axis`."
    )
    require(
        not close(found, square - [5.5, 26.5]) and not close(found, square - [[5.5], [26.5]]),
        "Those are the rows' means. `axis=0` gives the columns'.",
    )
    for values in [square, np.array([[1.0, 0.0], [2.0, 0.0], [6.0, 3.0]])]:
        expect(answer, (values,), values - values.mean(axis=0), "Each column should end with a mean of 0.")
    return "Centring the columns is the first step in preparing data for many models."


@exercise(hint="Make two masks, each in round brackets, join them with `&`, and put that in `rows[...]`.")
def loud_in_hanford(answer: Callable[..., Any]) -> str:
    try:
        found = answer(_ROWS.copy())
    except (ValueError, TypeError) as error:
        require(
            "ambiguous" not in str(error) and "rand_" not in str(error),
            "Join the masks with `&`, and put each comparison in round brackets.",
        )
        raise
    require(isinstance(found, pd.DataFrame), "Return the rows themselves, not the mask: `rows[mask]`.")
    require(set(found["ifo"]) <= {"H1"}, "Some of your rows are from L1. Both conditions must hold: use `&`.")
    require(100 not in set(found["snr"]), "A glitch with an SNR of exactly 100 is not above 100.")
    require(
        sorted(found["snr"]) == [101, 500], "Keep just the rows of `rows` that are from H1 and above 100."
    )
    return "A mask in square brackets is how you will pick rows throughout the course."


@exercise(hint='Start with `rows.groupby("label")`, pick the column in square brackets, then summarise it.')
def typical_duration(answer: Callable[..., Any]) -> str:
    found = answer(_ROWS.copy())
    require(np.ndim(found) or isinstance(found, dict), "That is one number. Group the rows by `label` first.")
    if isinstance(found, pd.DataFrame):
        require("duration" in found, "Summarise the column `duration`.")
        found = (found.set_index("label") if "label" in found else found)["duration"]
    found = pd.Series(found).sort_index()
    require(list(found.index) == ["Blip", "Tomte"], "Give one value for each label in `rows`, named by it.")
    require(not close(found, [0.4, 7]), "Those are the means. Ask for the `median`.")
    require(close(found, [0.2, 5]), "Take the median of the column `duration` in each group.")
    return "If all three were right at the first try, go on to lesson 01."


@exercise(hint='`table.assign(loud=table["snr"] > 20)` adds the column. Follow it with `groupby` and `mean`.')
def loud_share(answer: Any, table: pd.DataFrame) -> str:
    loud = (table["snr"] > 20).groupby(table["label"])
    shares = loud.mean()
    require(
        not hasattr(answer, "figure"), "That is the plot. Name the Series first, and draw it on a new line."
    )
    require(isinstance(answer, pd.Series), "`loud_share` should be a Series: one number for each label.")
    require(set(answer.index) <= set(shares.index), "Its index should hold the labels. Group by `label`.")
    found = answer.reindex(shares.index).astype(float)
    require(not close(found.fillna(0), loud.sum()), "Those are counts. The mean of a mask gives a share.")
    require(
        not close(found.fillna(0), loud.sum() / loud.sum().sum()),
        "That is each class's share of the loud glitches. We want the loud glitches' share of each class.",
    )
    require(not found.hasnans, "Some classes are missing. One with no loud glitch should have a share of 0.")
    is_right = np.allclose(found, shares, atol=0.0051)  # it may be rounded to two places
    require(is_right, "For each label, give the share of its rows whose `snr` is above 20.")
    return f"{(shares > 0.9).sum()} classes are nearly always loud, and {(shares < 0.1).sum()} hardly ever."


@question(right="b")
def mean_shape() -> dict[str, str]:
    return {
        "a": "That is `axis=1`. The axis that you name is the one that is averaged away.",
        "b": "Axis 0, the 100 rows, is averaged away, and the 3 columns are left.",
        "c": "That is `mean()` with no axis at all.",
    }


@question(right="c")
def mask_mean() -> dict[str, str]:
    return {
        "a": "The comparison has turned the SNRs into `True` and `False`. Their values are no longer there.",
        "b": "That would be `.sum()`. The mean divides it by the number of rows.",
        "c": "`True` counts as 1 and `False` as 0. You will compute the share of right answers just like "
        "this.",
    }


@question(right="a")
def after_sorting() -> dict[str, str]:
    return {
        "a": "The sorted table was shown and then lost. To keep it, write `table = "
        'table.sort_values("snr")`.',
        "b": "The cell shows a sorted table, but it is a new one, and it was not given a name.",
        "c": "Sorting always moves whole rows, so a glitch keeps its own values.",
    }
