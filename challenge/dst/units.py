"""Refuses columns in other units: than the equations expect, or than a filter or a network was fitted in."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from challenge.dst.hours import columns_of, refuse_fill, stacked
from grader.errors import Refusal, abbreviate

LEAP = 200
"""The ratio of sizes that tells a unit from weather. Units differ by 1,000 or more."""


class Quantity(NamedTuple):
    """The median size in any stretch of real hours, a great storm included, lies from `low` to `high`."""

    unit: str
    low: float
    high: float
    likely_mistake: str
    may_be_zero_or_negative: bool = False


_FIELD_COMPONENT = Quantity("nT", 0.01, 200, "tesla, gauss or pT", may_be_zero_or_negative=True)

QUANTITIES = {
    "speed": Quantity("km/s", 100, 3000, "m/s"),
    "density": Quantity("cm⁻³", 0.01, 300, "m⁻³"),
    "pressure": Quantity("nPa", 0.001, 300, "Pa"),
    "b": Quantity("nT", 0.1, 200, "tesla, gauss or pT"),
    "by": _FIELD_COMPONENT,
    "bz": _FIELD_COMPONENT,
    "sigma_bz": _FIELD_COMPONENT,
    "dst": Quantity("nT", 0.1, 2000, "µT or tesla", may_be_zero_or_negative=True),
    "vbs": Quantity("mV/m", 0.005, 300, "V/m, or km/s times nT", may_be_zero_or_negative=True),
}


def measured_wind(table: pd.DataFrame, names: Collection[str], needed: Collection[str]) -> np.ndarray:
    """The columns `names` as (rows, columns), once checked. Those that are `needed` cannot be all gaps."""
    wind = columns_of(table, names)
    for name, column in wind.items():
        if name in needed and np.isnan(column).all():
            raise Refusal(f"{name} is missing in every row, so nothing can be said of Dst.")
        check_unit(name, column)
    return stacked(wind)


def check_unit(name: str, column: np.ndarray) -> None:
    """Refuse a column that cannot be the quantity of that name. It may have gaps."""
    refuse_fill(name, column)
    quantity = QUANTITIES[name]
    if not quantity.may_be_zero_or_negative and (np.fmin.reduce(column) < 0 or np.fmax.reduce(column) == 0):
        raise Refusal(f"{name} is negative, or always zero. Give it unscaled, and mark a gap as NaN.")
    sizes = _sizes(column)
    if len(sizes) and not quantity.low <= _typical(sizes) <= quantity.high:
        raise Refusal(
            f"{name} is typically {_typical(sizes):.3g}, which it never is in {quantity.unit}. "
            f"Is it in {quantity.likely_mistake}? Convert it to {quantity.unit}."
        )


class FittedUnits:
    """The sizes of the columns that a model was fitted to, by which it can tell if their units change.

    A great storm lies far outside the training range too, but by a factor of ten, and not of a thousand.
    """

    def __init__(self, columns: Mapping[Any, np.ndarray]) -> None:
        self.sizes = {name: _sizes(column) for name, column in columns.items()}

    def check(self, columns: Mapping[Any, np.ndarray]) -> None:
        for name, column in columns.items():
            fitted = self.sizes[name]
            given = _sizes(column)
            if len(fitted) and len(given) and (_far_larger(given, fitted) or _far_smaller(given, fitted)):
                raise Refusal(
                    f"{abbreviate(name)} is typically {_typical(given):.3g}, but was {_typical(fitted):.3g} "
                    "in the fit. Is it in another unit? Give it in the unit that `fit` had."
                )


def _far_larger(given: np.ndarray, fitted: np.ndarray) -> bool:
    return _typical(given) > max(LEAP * _typical(fitted), fitted.max())


def _far_smaller(given: np.ndarray, fitted: np.ndarray) -> bool:
    if _typical(given) > _typical(fitted) / LEAP or given.max() > _typical(fitted):
        return False
    # A few values can be near zero by chance, so they must also be far below the least that the fit saw.
    # And a zero may come with a rounding error, as the cosine of 90 degrees does.
    rounding_error = 1e-12 * _typical(fitted)
    return len(np.unique(given)) >= 10 or rounding_error < _typical(given) < fitted.min() / 100


def _sizes(column: np.ndarray) -> np.ndarray:
    """In rising order, without zeros and gaps. Some hundreds of hours are enough to tell a unit."""
    sizes = np.abs(column[:: len(column) // 500 + 1])
    return np.sort(sizes[sizes > 0])


def _typical(sizes: np.ndarray) -> float:
    """The median, which one wild hour does not move."""
    return sizes[len(sizes) // 2]
