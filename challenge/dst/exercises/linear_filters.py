"""Checks for the lesson "Linear filters and the ring current"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge.course.lessons import exercise, question
from challenge.dst.exercises.local_filters import hour_before  # noqa: F401
from grader.exercises.checks import close, expect, require

# Notebooks of release 0.1 look for `hour_before` here.


@exercise(
    hint=(
        "Build the columns with `x.shift(lag)`, and add a column of ones. Keep the rows in which "
        "every column and `y` are known, and give those to `np.linalg.lstsq`."
    )
)
def fit_fir(answer: Callable[..., Any]) -> str:
    random = np.random.RandomState(0)
    times = pd.date_range("2003-01-01", periods=2000, freq="h", tz="UTC")
    for planted in [np.array([-1, -3, -2, -0.5]), np.array([2, 1.5, 1, 0, -1, 0.5])]:
        drive = random.exponential(size=len(times))
        output = np.convolve(drive, planted)[: len(times)] - 20 + random.normal(0, 0.02, len(times))
        x = pd.Series(drive, times).mask(random.rand(len(times)) < 0.1)
        y = pd.Series(output, times).mask(random.rand(len(times)) < 0.05)
        x.iloc[: len(planted)] = np.nan
        try:
            found = np.asarray(answer(x, y, len(planted)), dtype=float)
        except np.linalg.LinAlgError:
            found = np.full(len(planted), np.nan)
        require(
            found.shape == planted.shape,
            f"For {len(planted)} lags, return {len(planted)} numbers, without the constant.",
        )
        require(
            np.isfinite(found).all(),
            "A NaN got into the fit. Keep only the rows where all lags and `y` are known.",
        )
        misses = found - planted
        require(np.abs(found[::-1] - planted).max() > 0.02, "The order is reversed. Lag 0 comes first.")
        require(
            np.abs(found[:-1] - planted[1:]).max() > 0.3,
            "Your lags start at 1. The first is this very hour: lag 0.",
        )
        require(misses.max() > -1, "Every coefficient is too low. Add a column of ones, for the constant.")
        require(
            np.abs(misses).max() < 0.02,
            f"The planted response is {planted.tolist()}, and you find {found.round(2).tolist()}. "
            "Shift by positive lags. Drop the incomplete rows only after shifting, and do not fill them.",
        )
    return "You recovered both responses, gaps and all. Any linear filter is fitted in just this way."


@exercise(hint="In one step the content falls by the factor `a = exp(-step / tau)`. Solve for `tau`.")
def decay_time(answer: Callable[..., Any]) -> str:
    a = np.exp(-3 / 10)
    found = answer(a, 3.0)
    require(not close(found, -10), "The logarithm of a number below 1 is negative. Mind the sign.")
    require(not close(found, 10 / 3), "That is the time in samples. Multiply by `step`.")
    require(not close(found, 3 / (1 - a)), "`1 - a` is only an approximation. Take the logarithm of `a`.")
    for case, right in [((a, 3.0), 10), ((np.exp(-0.4), 1.0), 2.5)]:
        expect(answer, case, right, "Solve `a = exp(-step / tau)` for `tau`.")
    return "Near 1, a small change in `a` is a large one in time: 0.90 is 9.5 hours, and 0.95 is 19.5."


@exercise(hint="Loop over `x`. Keep the last output in a variable, and append each new one to a list.")
def free_run(answer: Callable[..., Any]) -> str:
    found = answer(0.5, -2.0, np.array([1.0, 0, 0, 3]), 8.0)
    require(np.shape(found) == (4,), "Return one output for each element of `x`, without `start` itself.")
    require(not close(found, [2, 4, 4, -2]), "Feed each output back in. Yours uses `start` every time.")
    require(not close(found, [-2, -1, -0.5, -6.25]), "The output before the first one is `start`, not zero.")
    require(not close(np.ravel(found)[0], 8), "`start` comes before the first output, and is not one itself.")
    advice = "Each output is `a` times the last, plus `b` times this input."
    expect(answer, (0.5, -2.0, np.array([1.0, 0, 0, 3]), 8.0), [2, 1, 0.5, -5.75], advice)
    expect(answer, (0.9, 3.0, np.array([0.0, 1]), -10.0), [-9, -5.1], advice)
    return "The start is forgotten within a few decay times. `scipy.signal.lfilter` runs this loop in C."


@question(right="a")
def long_memory() -> dict[str, str]:
    return {
        "a": "A series that resembles its past changes slowly, and slow changes are low frequencies.",
        "b": "Fast swings would make the series differ from itself after a short lag.",
        "c": "That is white noise, whose autocorrelation is zero at every lag but the first.",
    }


@question(right="c")
def fir_or_arx() -> dict[str, str]:
    return {
        "a": "That holds for the FIR filter. The ARX filter feeds its own output back.",
        "b": "The ARX filter looks back one hour, but that hour's output holds all the earlier ones.",
        "c": "Each hour keeps the share a of the last, so the response fades but never stops.",
    }


@question(right="b")
def small_step_error() -> dict[str, str]:
    return {
        "a": "The test is fair, but easy: every hour it is handed the last measured Dst.",
        "b": "Dst changes slowly. The free run, which gets only the wind, is the test of the physics.",
        "c": "In a free run the small errors add up, over a whole decay time.",
    }
