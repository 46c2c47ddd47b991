"""Checks for the lesson "Is my score real?"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from challenge.course.lessons import exercise, question
from challenge.glitches.data import FEATURES
from challenge.glitches.exercises.judging import predictions, rows_fitted
from grader.exercises.checks import close, expect, require
from grader.exercises.models import require_score, require_trained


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


def _right_by_time(model: Any, name: str, columns: list[str], ordered: pd.DataFrame) -> np.ndarray:
    """Where the model is right, along the rows in order of time. It must have learned from the early ones."""
    require_trained(model)
    learned_from = list(getattr(model, "feature_names_in_", columns))
    require(
        set(learned_from) == set(columns) and model.n_features_in_ == len(columns),
        f"`{name}` should learn from just these columns: {', '.join(columns)}.",
    )
    right = predictions(model, ordered[columns], ordered["label"]) == ordered["label"].to_numpy()
    on_later = right[2 * len(right) // 3 :].mean()
    require(
        on_later < 0.8,
        f"`{name}` scores {on_later:.2f} on the latest third, so it has learned from some of those rows. "
        "Sort by `GPStime`, and split without shuffling.",
    )
    seen = rows_fitted(model)
    require(
        seen is None or abs(seen / len(right) - 2 / 3) < 0.01,
        f"`{name}` learned from {seen} rows. Use two thirds of all {len(right):,} in `task.train`.",
    )
    require_score("accuracy on the latest third", on_later, 0.55, f"Let the trees of `{name}` grow deep.")
    return right


def _p_value(first: np.ndarray, second: np.ndarray) -> float:
    disagreements = (first != second).sum()
    return float(binomtest((first & ~second).sum(), disagreements).pvalue) if disagreements else 1.0


@exercise(
    hint="Use your `split_by_time` on `task.train`, and fit both forests on the first part. For each, "
    "`predict(...) == labels` on the second part is an array for your `mcnemar`."
)
def later_glitches(with_time: Any, without_time: Any, p_value: Any, training: pd.DataFrame) -> str:
    ordered = training.sort_values("GPStime")
    first = _right_by_time(with_time, "with_time", FEATURES, ordered)
    second = _right_by_time(without_time, "without_time", FEATURES[1:], ordered)
    require(not hasattr(p_value, "pvalue"), "That is the whole result of the test. Take its `.pvalue`.")
    cut = 2 * len(ordered) // 3
    # "Two thirds" may have been rounded either way, or written as 0.66 or 0.67.
    cuts = range(int(0.659 * len(ordered)), int(0.671 * len(ordered)))
    require(
        any(close(p_value, _p_value(first[each:], second[each:]), 0.01) for each in cuts),
        "The two models are sound, but that is not their p-value. Compare where each is right on the "
        "latest third, and count only the rows on which just one of them is.",
    )
    verdict = "more than luck would explain" if p_value < 0.05 else "within the reach of luck"
    return (
        f"On later glitches the accuracy is {first[cut:].mean():.3f} with the time and "
        f"{second[cut:].mean():.3f} without. With p = {p_value:.2g}, that difference is {verdict}."
    )


@question(right="b")
def overlap() -> dict[str, str]:
    return {
        "a": "Failing to see a difference does not show that there is none.",
        "b": "Much of each interval is luck that they share, which cancels in the difference.",
        "c": "Perhaps, but a paired comparison can often tell them apart on these same rows.",
    }


@question(right="c")
def small_p() -> dict[str, str]:
    return {
        "a": "The p-value assumes that they are equal. It cannot give the chance that they are.",
        "b": "A p-value is not the size of the gain. With enough rows, a tiny gain has a small one.",
        "c": "So luck is an unlikely explanation, unless you ran many such tests.",
    }


@question(right="a")
def covered() -> dict[str, str]:
    return {
        "a": "It is the statistical error from having a limited number of rows, and nothing else.",
        "b": "That is distribution shift. Our split by time fell far outside the interval.",
        "c": "Choosing by the score pushes it up, and one score's interval knows nothing of the other 199.",
    }
