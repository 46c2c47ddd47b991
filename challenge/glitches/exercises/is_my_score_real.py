"""Checks for the lesson "Is my score real?"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="Set `margin` equal to 1.96 times the standard error, and solve for n.")
def rows_needed(answer: Callable[..., Any]) -> str:
    found = answer(0.9, 0.01)
    require(not close(found, 900, 0.01), "That makes `margin` one standard error. It should be 1.96 of them.")
    require(not close(found, 1764, 0.01), "The 1.96 gets squared too.")
    for case, right in [((0.9, 0.01), 3457), ((0.5, 0.02), 2401)]:
        expect(answer, case, right, "Solve `margin = 1.96 * sqrt(p * (1 - p) / n)` for n.", 0.005)
    return "Knowing 0.9 to ±0.01 takes about 3,500 rows, and to ±0.001 a hundred times as many."


@exercise(hint="`np.percentile(scores, [a, b])` takes per cent. Leave out the same share at each end.")
def interval(answer: Callable[..., Any]) -> str:
    scores = np.random.default_rng(0).beta(8, 2, 4000)
    found = answer(scores.copy())
    require(np.shape(found) == (2,), "Return two numbers: the low end, and then the high end.")
    require(
        not close(found, np.percentile(scores, [5, 95]), 0.003),
        "That is the middle 90%. Leave out 2.5% at each end.",
    )
    require(
        not close(found, np.percentile(scores, [0.025, 0.975]), 0.003),
        "`np.percentile` takes per cent, from 0 to 100.",
    )
    advice = "Use the 2.5th and the 97.5th percentile. Scores need not be symmetric about their mean."
    expect(answer, (scores,), np.percentile(scores, [2.5, 97.5]), advice, 0.003)
    return "The same recipe puts an error bar on any score that you can compute."


@exercise(
    hint="The throws are the rows where `first != second`. The heads are those where only `first` is right."
)
def mcnemar(answer: Callable[..., Any], right: np.ndarray, rival_right: np.ndarray) -> str:
    first, second = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [70, 3, 12, 15], axis=1).astype(bool)
    found = answer(first, second)
    require(not hasattr(found, "pvalue"), "That is the whole result of the test. Return its `.pvalue`.")
    require(
        not any(close(found, binomtest(heads, 100).pvalue) for heads in (3, 12, 73, 82)),
        "That counts every row as a throw. Only those on which the two disagree are.",
    )
    require(
        close(found, binomtest(3, 15).pvalue),
        f"With 3 rows won by the first and 12 by the second, the p-value is 0.035. You return {found}.",
    )
    p = answer(right, rival_right)
    verdict = "more than luck would explain" if p < 0.05 else "within the reach of luck"
    return f"For the forest and its rival p = {p:.2g}, so their difference is {verdict}."


@exercise(hint='Use `table.sort_values("GPStime")`, and slice the result at two thirds of its length.')
def split_by_time(answer: Callable[..., Any]) -> str:
    table = pd.DataFrame({"GPStime": np.random.default_rng(0).permutation(90) ** 2.0, "label": "Blip"})
    found = answer(table.copy())
    require(
        len(found) == 2 and all(isinstance(part, pd.DataFrame) for part in found),
        "Return two tables: the earlier rows, and the later ones.",
    )
    earlier, later = (part["GPStime"] for part in found)
    require(
        sorted([*earlier, *later]) == sorted(table["GPStime"]), "Put every row in exactly one of the two."
    )
    require(earlier.max() < later.min(), "Some of the first table's rows are later. Sort by `GPStime` first.")
    require(abs(len(earlier) - 60) <= 1, f"Two thirds of 90 rows are 60, but you keep {len(earlier)}.")
    return "`train_test_split` does the same on a sorted table, with `shuffle=False`."
