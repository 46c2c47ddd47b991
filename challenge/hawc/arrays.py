"""Arrays on their way in from a user, and tables on their way out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from grader.errors import Refusal, shown

if TYPE_CHECKING:
    import pandas as pd

Array = NDArray[Any]


def numbers(values: Any, what: str, low: float = -np.inf, high: float = np.inf) -> Array:
    """A copy as floats, if there are any and all are finite and within the limits."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise Refusal(f"{what} must be numeric, not {shown(values)}.") from None
    if not array.size:
        raise Refusal(f"{what} is empty.")
    bad = ~(np.isfinite(array) & (array >= low) & (array <= high))
    if bad.any():
        limits = [f"{word} {x:g}" for word, x in [("at least", low), ("at most", high)] if np.isfinite(x)]
        raise Refusal(f"{what} must be {' and '.join(['finite', *limits])}, but holds {array[bad][0]:g}.")
    return array


def number(value: Any, what: str, low: float = -np.inf, high: float = np.inf) -> float:
    array = numbers(value, what, low, high)
    if array.ndim:
        raise Refusal(f"{what} must be one number, not an array of shape {array.shape}.")
    return float(array)


def positive(value: Any, what: str, high: float = np.inf) -> float:
    if (found := number(value, what, high=high)) <= 0:
        raise Refusal(f"{what} must be above 0, not {found:g}.")
    return found


def ascending(values: Any, what: str, low: float = -np.inf) -> Array:
    array = numbers(values, what, low)
    if array.ndim != 1 or len(array) < 2 or (np.diff(array) <= 0).any():
        raise Refusal(f"{what} must be a list of two or more numbers, each above the one before.")
    return array


def frame(data: str, *arguments: Any) -> pd.DataFrame:
    """A DataFrame that says which data it is from. A plain fit never waits for pandas to be imported."""
    import pandas as pd

    table = pd.DataFrame(*arguments)
    table.attrs["data"] = data
    return table
