"""Checks for the lesson "Overfitting with thousands of channels"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="`X.T` is the transpose, `@` the matrix product, and `np.linalg.solve(A, b)` gives A⁻¹ b.")
def normal_equation(answer: Callable[..., Any]) -> str:
    random = np.random.default_rng(0)
    x, y = random.normal(size=(30, 4)), random.normal(size=30)
    found = np.asarray(answer(x.copy(), y.copy()))
    require(found.shape == (4,), f"4 channels need 4 coefficients, not the shape {found.shape}.")
    require(not close(found, x.T @ y), "That is Xᵀy. It still needs the inverse of XᵀX in front.")
    require(close(found, np.linalg.lstsq(x, y)[0]), "Solve `(X.T @ X) @ beta = X.T @ y` for `beta`.")
    return "It fails as soon as two channels are copies, or channels outnumber times. `pinv` does not."


@exercise(hint="Cut at `len(table) // 2` with `.iloc`. Both halves use the first half's mean and spread.")
def split_and_scale(answer: Callable[..., Any]) -> str:
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)).cumsum(axis=0))
    halves = answer(table.copy())
    require(isinstance(halves, tuple | list) and len(halves) == 2, "Return two tables: earlier, later.")
    earlier, later = map(np.asarray, halves)
    require(
        earlier.shape == later.shape == (200, 3), "Each half should have half the rows, and every column."
    )
    require(np.abs(earlier.mean(axis=0)).max() < 1e-6, "Take the mean from the earlier half only.")
    require(np.abs(later.mean(axis=0)).max() > 1e-6, "The later half must use the earlier half's mean too.")
    require(
        close(np.vstack(halves), (table - table[:200].mean()) / table[:200].std(), 5e-3),
        "Keep the rows in order, and divide both halves by the earlier half's standard deviation.",
    )
    return "A shuffled split would put each test minute between two nearly identical training minutes."


@exercise(hint="`np.diff` gives the changes, and `np.corrcoef(a, b)[0, 1]` their correlation.")
def change_correlation(answer: Callable[..., Any]) -> str:
    a, b = np.random.default_rng(0).normal(size=(2, 300)).cumsum(axis=1)
    found = answer(a.copy(), b.copy())
    require(np.ndim(found) == 0, "Return one number: the entry `[0, 1]` of the matrix.")
    require(not close(found, np.corrcoef(a, b)[0, 1]), "That correlates the levels. Take differences first.")
    require(abs(found) <= 1, "A correlation coefficient lies between -1 and 1. Use `np.corrcoef`.")
    right = np.corrcoef(np.diff(a), np.diff(b))[0, 1]
    expect(answer, (a, b), right, "Correlate the differences of one series with those of the other.")
    expect(answer, (a, -b), -right, "Keep the sign: a channel may fall when the target rises.")
    return "If y = βx, then Δy = βΔx: a real coupling survives the filter, and a chance one does not."


@exercise(hint="Subtract each column's mean, square, and rename with `.add_suffix`. Then `.join` the two.")
def with_squares(answer: Callable[..., Any]) -> str:
    table = pd.DataFrame({"a": [9.0, 10, 14], "b": [1.0, 4, 1]})
    found = answer(table.copy())
    require(
        isinstance(found, pd.DataFrame) and found.shape == (3, 4),
        "Return a table with the old columns, and one new column for each.",
    )
    require(found.columns.is_unique and set(table) < set(found), "Give the new columns names of their own.")
    squares = found.drop(columns=list(table))
    require(
        not close(squares, table**2),
        "Subtract the mean first. Far from zero, x² is almost a straight line in x, and adds nothing.",
    )
    require(close(squares, (table - table.mean()) ** 2), "Square each column's distance from its own mean.")
    return "Now try `ligo.rank_channels(hunt.target, with_squares(channels))` in a new cell."
