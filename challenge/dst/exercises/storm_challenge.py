"""Checks for the lesson "The storm challenge"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="`vbs.rolling` takes the length of the window, and `min_periods`.")
def recent_peak(answer: Callable[..., Any]) -> str:
    times = pd.date_range("2003-11-20", periods=12, freq="h", tz="UTC")
    vbs = pd.Series([1, 0, np.nan, 9, np.nan, 0, 2, 0, 0, 0, 0, 0], times)
    found = answer(vbs.copy())
    require(np.shape(found) == (12,), "Return one value for each hour.")
    values = np.asarray(found, dtype=float)
    require(not values[2] > 1, "The peak shows before it happens, so your feature reads the future.")
    require(values[3] != 1, "The peak shows an hour late. The window includes this very hour.")
    require(not np.isnan(values).any(), "Some hours are NaN. Allow incomplete windows, with `min_periods=1`.")
    advice = "Take the largest value of this hour and the five before it. Skip the NaN, and do not fill them."
    expect(answer, (vbs,), [1] * 3 + [9] * 6 + [2] * 3, advice)
    return "To test any feature, cut off the end of the table. The rows that remain must not change."


@exercise(hint="Loop over the rows of `x`, with `h = np.tanh(row @ W + h @ U + b)`, and collect each `h`.")
def elman_states(answer: Callable[..., Any]) -> str:
    random = np.random.RandomState(0)
    x, w, u, (b,) = (random.normal(0, 0.5, shape) for shape in [(5, 2), (2, 3), (3, 3), (1, 3)])
    found = answer(x, w, u, b)
    require(np.shape(found) == (5, 3), "Return one row for each hour, without the zeros that you start from.")
    require(not close(found, np.tanh(x @ w + b)), "These units have no memory. Add the last hour's `h @ U`.")
    before = np.vstack([np.zeros(3), np.asarray(found)[:-1]])
    require(not close(found, np.tanh(x @ w + before @ u.T + b)), "Multiply from the right: `h @ U`.")
    require(np.any(found[0]), "The first hour has inputs too. The zeros are the state before it.")
    advice = "Each hour's state is the `tanh` of all three terms: the inputs', the last state's, and `b`."
    require(close(found, np.tanh(x @ w + before @ u + b)), f"The states are not the right ones. {advice}")
    return "For small values the `tanh` does nothing, and this is a bank of coupled AR filters."


@exercise(
    hint="The errors of persistence are `np.diff(measured)`. Compare with `forecast[1:] - measured[1:]`."
)
def skill(answer: Callable[..., Any]) -> str:
    measured, forecast = np.array([0.0, -4, -6, 0]), np.array([9.0, -3, -7, -3])
    found, ratio = answer(measured.copy(), forecast.copy()), 11 / 56
    require(
        not close(found, 1 - ratio**0.5),
        "That compares the RMSEs. Use the mean squared errors, with no root.",
    )
    require(not close(found, ratio), "That is the ratio. Subtract it from one, so that higher is better.")
    require(not close(found, 1 - 1 / ratio), "The ratio is upside down. The forecast's error goes on top.")
    require(
        not close(found, 1 - 23 * 3 / 56), "Leave the first hour out: persistence has no forecast for it."
    )
    advice = "From the second hour on, compare `measured` with `forecast`, and with itself an hour before."
    expect(answer, (measured, forecast), 1 - ratio, advice)
    return "Persistence scores 0 and a perfect forecast 1. A good R² can hide a skill below zero."
