"""Checks for the lesson "The storm challenge"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge.lessons import exercise
from grader.exercises import close, require


@exercise(hint="`vbs.rolling` takes the length of the window, and `min_periods`.")
def recent_peak(answer: Callable[..., Any]) -> str:
    times = pd.date_range("2003-11-20", periods=12, freq="h", tz="UTC")
    found = answer(pd.Series([1, 0, 0, 9, 0, np.nan, 2, 0, 0, 0, 0, 0], times))
    require(np.shape(found) == (12,), "Return one value for each hour.")
    values = np.asarray(found, dtype=float)
    require(not (values[:3] == 9).any(), "The peak shows before it happens, so your window reads the future.")
    require(not np.isnan(values).any(), "Some hours are NaN. Allow incomplete windows, with `min_periods=1`.")
    require(close(values, [1] * 3 + [9] * 6 + [2] * 3), "The window is six hours: this one and five before.")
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
    require(close(found, np.tanh(x @ w + before @ u + b)), "Put all three terms inside the `tanh`.")
    return "For small values the `tanh` does nothing, and this is a bank of coupled AR filters."


@exercise(
    hint="The errors of persistence are `np.diff(measured)`. Compare with `forecast[1:] - measured[1:]`."
)
def skill(answer: Callable[..., Any]) -> str:
    found = answer(np.array([0.0, -4, -8, -4]), np.array([9.0, -3, -9, -3]))
    require(not close(found, 3 / 4), "That compares the RMSEs. Use the mean squared errors, with no root.")
    require(not close(found, 1 / 16), "That is the ratio. Subtract it from one, so that higher is better.")
    require(
        close(found, 15 / 16), "Leave the first hour out of both errors: persistence has no forecast for it."
    )
    return "Persistence scores 0 and a perfect forecast 1. A good R² can hide a skill below zero."
