"""Checks for the lesson "Ensembles"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="All three are right with probability p**3. In how many ways can exactly one be wrong?")
def majority_of_three(answer: Callable[..., Any]) -> str:
    found = answer(0.8)
    require(not close(found, 0.512), "That is all three being right. Two out of three win the vote as well.")
    require(not close(found, 0.384), "That is exactly two being right. Add the case of all three.")
    require(not close(found, 0.64), "Any of the three can be the one that is wrong. Count that case 3 times.")
    for p, right in [(0.8, 0.896), (0.5, 0.5), (0.3, 0.216)]:
        expect(answer, (p,), right, "Add the chances that exactly two, and that all three, are right.")
    return (
        "Three independent members at 0.8 make 0.896, which nearly halves the errors. "
        "Three copies of one member would stay at 0.8."
    )


@exercise(
    hint="The error is `weights[wrong].sum()`, and the factor is `(1 - error) / error`. See `np.where`."
)
def reweight(answer: Callable[..., Any]) -> str:
    weights, wrong = np.array([0.1, 0.1, 0.2, 0.25, 0.35]), np.array([True, False, True, False, False])
    found = np.asarray(answer(weights.copy(), wrong.copy()), dtype=float)
    require(found.shape == (5,), "Return one weight for each row.")
    require(close(found.sum(), 1), f"The new weights add up to {found.sum():.2f}. Divide them by their sum.")
    by_say = np.where(wrong, np.log(0.7 / 0.3) * weights, weights)
    require(
        not close(found, by_say / by_say.sum()), "That multiplies by the say α. The factor is e to the α."
    )
    require(found[0] > found[1], "The mistakes should gain weight, and the other rows lose it.")
    unweighted = np.where(wrong, 1.5 * weights, weights)
    require(
        not close(found, unweighted / unweighted.sum()),
        "The error is the total weight of the mistakes, not their share of the rows.",
    )
    advice = (
        "Multiply only the mistakes' weights, by `(1 - error) / error`, and then divide all by their sum."
    )
    expect(answer, (weights, wrong), np.where(wrong, weights / 0.6, weights / 1.4), advice)
    return "The mistakes now hold exactly half of the weight, so repeating the last member would be useless."


@exercise(hint="Start from `np.empty_like(y)`. For each pair, fit on the first rows and fill in the second.")
def unseen_predictions(answer: Callable[..., Any]) -> str:
    from sklearn.model_selection import KFold, cross_val_predict
    from sklearn.neighbors import KNeighborsClassifier

    random = np.random.default_rng(0)
    X, y = random.normal(size=(30, 2)), random.integers(3, size=30)
    folds = list(KFold(3, shuffle=True, random_state=0).split(X))
    expected = cross_val_predict(KNeighborsClassifier(1), X, y, cv=folds)
    labels = y.copy()
    found = np.asarray(answer(KNeighborsClassifier(1), X, labels, folds))
    require(
        close(labels, y), "That overwrites `y`, which later folds learn from. Fill in `y.copy()` instead."
    )
    require(found.shape == y.shape, f"Return one label for each of the 30 rows, not the shape {found.shape}.")
    require(not close(found, y), "Every random label came out right, so the model saw the rows it predicted.")
    require(
        not close(found, np.concatenate([expected[rows] for _, rows in folds])),
        "Those are in the order of the folds. Put each prediction at its own row's position.",
    )
    require(close(found, expected), "For each pair, fit on its first array of rows and predict its second.")
    return "Every row now has a prediction from a model that never saw it."
