"""Checks for the lesson "Opening a network's black box"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="Build `J.T @ J + damping * np.eye(weights)`, and give it to `np.linalg.solve`.")
def lm_step(answer: Callable[..., Any]) -> str:
    random = np.random.RandomState(0)
    jacobian, errors = random.normal(size=(12, 3)), random.normal(size=12)
    curvature, downhill = jacobian.T @ jacobian, -jacobian.T @ errors
    found, expected = answer(jacobian, errors, 5.0), np.linalg.solve(curvature + 5 * np.eye(3), downhill)
    require(np.shape(found) == (3,), "Return one number for each weight.")
    require(not close(found, -expected), "That step goes uphill. Mind the minus sign.")
    require(
        not close(found, np.linalg.solve(curvature + 5, downhill)), "Add the damping to the diagonal only."
    )
    for damping in (5.0, 0.1):
        right = np.linalg.solve(curvature + damping * np.eye(3), downhill)
        advice = "Solve the equation above, with `damping` times the identity matrix."
        expect(answer, (jacobian, errors, damping), right, advice)
    return "With no damping this is the normal equation, so LM solves a linear filter in one step."


@exercise(hint="Each unit has a weight for each input, a bias and an output weight. The output has one bias.")
def most_units(answer: Callable[..., Any]) -> str:
    found = answer(2400, 4)
    require(found not in (59, 60), "Each unit also has a bias, and a weight that leads to the output.")
    require(found not in (47, 48), "Each unit has both a bias and a weight that leads to the output.")
    require(found != 40, "Nearly. The output has a bias of its own, and a part of a unit must round down.")
    advice = "Find the largest whole number of units whose weights, times ten, do not exceed `rows`."
    for case, right in [((2400, 4), 39), ((2405, 4), 39), ((490, 4), 8), ((1000, 1), 33)]:
        expect(answer, case, right, advice)
    return "It is an upper limit. Neighbouring hours are alike, so they are worth fewer independent samples."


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
