"""Checks for the lesson "Linear filters and the ring current"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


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


@exercise(hint='`series.shift(freq="1h")` moves the timestamps. Then `reindex` to the original ones.')
def hour_before(answer: Callable[..., Any]) -> str:
    times = pd.Timestamp("2003-11-20", tz="UTC") + pd.to_timedelta([0, 1, 2, 7, 8], unit="h")
    found = answer(pd.Series([1.0, 2, 3, 4, 5], times))
    require(
        found.index.equals(times) if isinstance(found, pd.Series) else np.shape(found) == (5,),
        "Return a Series with the same timestamps as `series`. `reindex` does that.",
    )
    require(
        not close(found, [np.nan, 1, 2, 3, 4]), "That bridges the gap: `shift(1)` counts rows, not hours."
    )
    later = close(found, [2, 3, np.nan, 5, np.nan]) or close(found, [2, 3, 4, 5, np.nan])
    require(not later, "Those are later values. Shift the other way, so that the past moves forward.")
    advice = "Each row needs the value of exactly one hour earlier. The test's hours are 0, 1, 2, 7 and 8."
    expect(answer, (pd.Series([1.0, 2, 3, 4, 5], times),), [np.nan, 1, 2, np.nan, 4], advice)
    return "`dst.lagged` does this for any columns and lags."
