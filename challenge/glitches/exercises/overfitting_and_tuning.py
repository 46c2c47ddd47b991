"""Checks for the lesson "Overfitting and tuning"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="Deal like cards: with `rows = np.arange(n)`, row `i` belongs to the fold `i % k`.")
def split(answer: Callable[..., Any]) -> str:
    for n, k in [(12, 4), (23, 5)]:
        held_out: list[int] = []
        for fold in range(k):
            found = answer(n, k, fold)
            require(len(found) == 2, "Return two arrays: the rows to fit on, and the rows to validate on.")
            fitted, validated = (list(np.asarray(part)) for part in found)
            require(np.asarray(found[0]).dtype != bool, "Those are masks. Return the row numbers.")
            require(not set(fitted) & set(validated), "Some rows are both fitted and validated on: a leak.")
            require(sorted(fitted + validated) == list(range(n)), f"Use each of the {n} rows, from 0, once.")
            require(len(fitted) > len(validated), "The larger part is to fit on, and comes first.")
            held_out += validated
        require(
            sorted(held_out) == list(range(n)),
            f"With {n} rows and {k} folds, every row should be validated on exactly once over all the folds.",
        )
    return "scikit-learn's `KFold` does the same, and can shuffle the rows first."


@exercise(hint="Every value of one setting is tried with every value of the others. See `grid.values()`.")
def count_fits(answer: Callable[..., Any]) -> str:
    grid = {"depth": [2, 4, 8], "leaf": [1, 2, 5, 10], "criterion": ["gini", "entropy"]}
    found = answer(grid, 5)
    require(not close(found, 24), "That is the number of combinations. Each is fitted once per fold.")
    require(not close(found, 45), "That varies one setting at a time. Multiply the lengths of the lists.")
    for case, right in [((grid, 5), 120), (({"depth": [1, 2]}, 3), 6)]:
        expect(answer, case, right, "Every combination of the values in `grid` is fitted `k` times.")
    return "Six settings with five values each, on five folds, would need 78,125 fits."


@exercise(hint='Follow `neighbours` above: `Pipeline([("select", ...), ("vote", ...)])`. Do not fit it.')
def sealed(answer: Any, channels: np.ndarray, labels: Any) -> str:
    from sklearn.base import clone, is_classifier
    from sklearn.model_selection import KFold, cross_val_score
    from sklearn.pipeline import Pipeline

    require(isinstance(answer, Pipeline), "`sealed` should be a `Pipeline([...])` of two steps.")
    require(
        all(isinstance(step, tuple | list) for step in answer.steps),
        'Each step needs a name. Write it as a pair, such as `("select", SelectKBest(k=20))`.',
    )
    require(
        is_classifier(answer), "The last step should be a classifier, such as `KNeighborsClassifier(15)`."
    )
    require(
        any(hasattr(step, "get_support") for _, step in answer.steps),
        "The selection is missing. Make `SelectKBest(k=20)` the first step.",
    )
    kept = clone(answer)[:-1].fit_transform(channels, labels).shape[1]
    require(kept == 20, f"It keeps {kept} channels. Ask for 20 with `k`.")
    score = cross_val_score(answer, channels, labels, cv=KFold(4, shuffle=True, random_state=0)).mean()
    return f"The accuracy is now {score:.3f}, about that of a coin, as it must be for noise."
