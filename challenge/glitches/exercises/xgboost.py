"""Checks for the lesson "Boosted trees with XGBoost"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="Set the derivative with respect to w to zero. Sum each array before you divide.")
def leaf_value(answer: Callable[..., Any]) -> str:
    slopes, curvatures = np.array([-3.0, 1.0, -4.0]), np.array([1.0, 0.5, 1.5])
    found = answer(slopes, curvatures, 2.0)
    require(
        np.ndim(found) == 0, "A leaf has one value. Sum the slopes and the curvatures over its rows first."
    )
    require(not close(found, -1.2), "The sign is wrong: a step downhill goes against the slope.")
    require(not close(found, 2), "The penalty is missing. It adds to the total curvature.")
    require(not close(found, 6 / 9), "The penalty is added once for the leaf, not once for each row.")
    advice = "That is not the minimum. With G and H the two sums, solve G + w (H + penalty) = 0."
    expect(answer, (slopes, curvatures, 2.0), 1.2, advice)
    expect(answer, (-2 * slopes, curvatures, 1.0), -3, advice)
    return (
        "It is a Newton step. The penalty shrinks it most in leaves with few rows, which are trusted least."
    )


@exercise(hint="Keep the position of the best loss so far. Leave the loop when you are `patience` past it.")
def best_round(answer: Callable[..., Any]) -> str:
    losses = [0.9, 0.7, 0.8, 0.5, 0.6, 0.65, 0.4, 0.45]
    found = answer(losses, 2)
    require(not close(found, 0.5), "That is the best loss. Return its position in the list.")
    require(not close(found, 5), "That is where training stops. Return the best round before it.")
    advice = "Count from 0, and stop as soon as `patience` rounds in a row bring no new low."
    for patience, right in [(2, 3), (1, 1), (3, 6), (20, 6)]:
        expect(answer, (losses, patience), right, advice)
    expect(answer, ([0.5, 0.6, 0.7, 0.4], 2), 0, advice)
    return "Too little patience stops at the first wobble, and more only costs time."


@exercise(
    hint="`np.bincount(codes)[codes]` is the size of each row's class. Invert it, then fix the average."
)
def balanced_weights(answer: Callable[..., Any]) -> str:
    codes = np.array([0, 2, 0, 0, 1, 0, 2, 0, 0])
    weights = np.asarray(answer(codes.copy()), dtype=float)
    require(
        weights.shape == codes.shape, "Return one weight per row, not per class. Index them with `[codes]`."
    )
    require(weights[4] > weights[0], "A row of a rare class should weigh more than one of a common class.")
    totals = np.bincount(codes, weights)
    require(close(totals, np.full(3, totals[0])), f"The classes' total weights differ: {totals.round(2)}.")
    require(
        close(weights.mean(), 1), f"The classes are balanced, but the average weight is {weights.mean():.2f}."
    )
    return "The average of 1 keeps the loss in proportion to the penalties. scikit-learn has this ready-made:"
