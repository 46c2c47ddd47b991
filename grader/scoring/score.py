"""A number with its interval, and the settings that all intervals share."""

import math
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

RESAMPLES = 2000
TAILS = (0.025, 0.975)

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def fixed_random() -> np.random.RandomState:
    """The same draws on every call. Unlike `Generator`, NumPy never changes these streams."""
    return np.random.RandomState(np.random.PCG64(0))


def on_all_cores(job: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """`map` for resampling, which NumPy does without the GIL. BLAS's own threads would only compete."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"), ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return list(pool.map(job, items))


def significant(value: float, digits: int = 6) -> float:
    """Rounded whatever its size: an error on strain is about 1e-21."""
    return float(f"{value:.{digits}g}")


@dataclass(frozen=True)
class Score:
    """A value and its 95% interval. An end is not finite where the rows are too few to give one."""

    value: float
    low: float
    high: float

    @property
    def may_be_zero(self) -> bool:
        """For a difference: a tie. So is one with no interval."""
        return not (self.low > 0 or self.high < 0)

    def __neg__(self) -> "Score":
        return Score(0 - self.value, 0 - self.high, 0 - self.low)

    def __format__(self, sign: str) -> str:
        """`0.861 (0.846 to 0.875)`. The format "+" signs the numbers."""
        size = max(abs(number) for number in (1e-300, self.value, self.low, self.high) if number == number)
        style = sign + (".3f" if 5e-4 < size < 1e3 or size == 1e-300 else ".4g")
        if math.isnan(self.value):
            return "undefined"
        if not math.isfinite(self.low + self.high):
            return f"{self.value:{style}} (no interval)"
        return f"{self.value:{style}} ({self.low:{style}} to {self.high:{style}})"

    def __repr__(self) -> str:
        return format(self)

    @classmethod
    def from_dict(cls, keys: dict[str, float | None]) -> "Score":
        return cls(**{key: math.nan if value is None else value for key, value in keys.items()})

    def to_dict(self) -> dict[str, float | None]:
        return {key: value if math.isfinite(value) else None for key, value in vars(self).items()}
