"""Checks for the lesson "Random forests"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(
    hint="Divide `counts` by `counts.sum()` to get the shares. Then square, add up, and subtract from 1."
)
def gini(answer: Callable[..., Any]) -> str:
    counts = np.array([6, 3, 1])
    found = answer(counts.copy())
    require(np.ndim(found) == 0, "Return one number for the whole group: add up over the classes.")
    require(not close(found, -45), "Those are squared counts. Divide by the total first, to get shares.")
    require(not close(found, 0.46), "That is the chance of drawing the same class twice. Subtract it from 1.")
    require(not close(found, 0), "That is always zero. Square each share before you add them up.")
    for group, right in [(counts, 0.54), (np.array([5, 5]), 0.5), (np.array([0, 9, 0, 0]), 0)]:
        expect(answer, (group,), right, "The impurity is one minus the sum of the squared shares.")
    return (
        "A pure group scores 0, and an even mix of two classes 0.5. A tree picks the cut that lowers it most."
    )


@exercise(
    hint="`votes.mode(axis=1)` finds each row's commonest values. Its column `0` holds the first of them."
)
def majority(answer: Callable[..., Any], votes: pd.DataFrame, truth: pd.Series) -> str:
    found = np.asarray(answer(votes.copy()))
    require(found.shape[-1:] != votes.shape[1:], "That is one label per tree. Vote along each row: `axis=1`.")
    require(
        found.shape == (len(votes),),
        f"Return one label per glitch, not the shape {found.shape}. Where labels tie, keep the first.",
    )
    most = votes.apply(lambda row: row.value_counts().max(), axis=1)
    beaten = (votes.eq(found, axis=0).sum(axis=1) < most).sum()
    require(beaten == 0, f"In {beaten} rows another label has more votes than the one that you return.")
    single, voted = votes.eq(truth, axis=0).mean(axis=None), (truth == found).mean()
    return f"The average tree scores {single:.3f}, and their vote {voted:.3f}, from the very same data."


@exercise(hint="One draw misses the row with probability 1 - 1/n, and the n draws are independent.")
def out_of_bag_share(answer: Callable[..., Any]) -> str:
    found = answer(4)
    require(not close(found, 0.75), "That is the chance that one draw misses the row. All `n` must miss it.")
    require(not close(found, 1 - 0.75**4), "That is the chance that the row is picked. We want the opposite.")
    require(not close(found, np.exp(-1), 0.01), "That is the limit for large `n`. Give the exact chance.")
    for rows in (2, 4, 1000):
        expect(answer, (rows,), (1 - 1 / rows) ** rows, "Each of the `n` draws must miss the row.")
    return "It tends to 1/e, so about 37 of every 100 trees have never seen a given glitch."


@exercise(hint='Set `n_estimators`, then call `.fit(task.train[features], task.train["label"])`.')
def my_forest(answer: Any, training: pd.DataFrame) -> str:
    from sklearn.ensemble import RandomForestClassifier

    require(
        isinstance(answer, RandomForestClassifier), "`my_forest` should be a `RandomForestClassifier(...)`."
    )
    require(
        answer.n_estimators >= 200, f"It has {answer.n_estimators} trees. Ask for more with `n_estimators`."
    )
    require(hasattr(answer, "estimators_"), "It has not learned anything yet. Call its `fit` method.")
    require(
        hasattr(answer, "feature_names_in_"), "Fit it on the DataFrame, so that it knows the columns' names."
    )
    require(set(answer.classes_) <= set(training["label"]), 'Its target should be the column "label".')
    seen = max(sample.max() for sample in answer.estimators_samples_) + 1
    require(
        seen == len(training),
        f"It learned from {seen:,} rows. `task.train` has {len(training):,}: use them all.",
    )
    return "More rows help the rare classes most. Run the next cell to grade it."
