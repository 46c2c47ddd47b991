"""A number with its interval."""

import math
from dataclasses import dataclass, field


def significant(value: float, digits: int = 6) -> float:
    """Rounded whatever its size: an error on strain is about 1e-21."""
    return float(f"{value:.{digits}g}")


@dataclass(frozen=True)
class Score:
    """A value and its 95% interval.

    Attributes
    ----------
    value : float
        An error such as RMSE is in the target's unit.
    low, high : float
        The interval's ends. NaN where the independent units are too few to give one.
    decimals : int or None
        How it is printed. None for four significant digits.

    Examples
    --------
    >>> from grader import Score
    >>> Score(0.8614, 0.8461, 0.8752)
    0.861 (0.846 to 0.875)
    """

    value: float
    low: float
    high: float
    decimals: int | None = field(default=3, compare=False)

    @property
    def has_interval(self) -> bool:
        """Whether there were enough independent units for one."""
        return math.isfinite(self.low + self.high)

    @property
    def may_be_zero(self) -> bool:
        """For a difference: a tie. So is one with no interval."""
        return not (self.low > 0 or self.high < 0)

    def __format__(self, sign: str) -> str:
        """`0.861 (0.846 to 0.875)`. The format "+" signs the numbers."""
        if math.isnan(self.value):
            return "undefined"
        style = sign + self._style()
        if not self.has_interval:
            return f"{self.value:{style}} (no interval)"
        return f"{self.value:{style}} ({self.low:{style}} to {self.high:{style}})"

    def _style(self) -> str:
        size = max((abs(end) for end in (self.value, self.low, self.high) if math.isfinite(end)), default=0)
        if size == 0 or (self.decimals and 5 * 10 ** -(self.decimals + 1) < size < 1000):
            return f".{self.decimals or 3}f"
        if 1e-4 < size < 1e6:
            return f".{max(0, 3 - math.floor(math.log10(size)))}f"
        return ".3e"

    def __repr__(self) -> str:
        return format(self)

    @classmethod
    def from_dict(cls, keys: dict[str, float | None], decimals: int | None = 3) -> "Score":
        """The score whose `to_dict` gave these `keys`, printed with that many `decimals`."""

        def number(name: str) -> float:
            found = keys[name]
            return math.nan if found is None else found

        return cls(number("value"), number("low"), number("high"), decimals)

    def to_dict(self) -> dict[str, float | None]:
        """`value`, `low` and `high` for JSON, with None for NaN."""
        ends = {"value": self.value, "low": self.low, "high": self.high}
        return {key: end if math.isfinite(end) else None for key, end in ends.items()}
