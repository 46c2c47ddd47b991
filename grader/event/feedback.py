"""How much of a score teams may see. Every further number, and every further digit, gives labels away."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from functools import lru_cache

from grader.event.rules import Rules
from grader.scoring.score import Score
from grader.scoring.spec import Spec

SIGNIFICANT_DIGITS = 4


def headline(spec: Spec) -> list[str]:
    """The metrics of the board: the ranking one, and the next."""
    return list(spec.titles)[:2]


@dataclass(frozen=True)
class Disclosure:
    private: bool
    """Whether scores on the private rows are shown."""
    in_full: bool
    """Whether reports are whole: every metric to all its digits, and the tables and pictures."""

    @classmethod
    def at(cls, rules: Rules, now: float) -> "Disclosure":
        return cls(rules.closed(now), rules.closed(now) or rules.public_answers)

    def of(self, spec: Spec, scores: dict[str, Score]) -> dict[str, Score]:
        if self.in_full:
            return scores
        return {name: _coarse(scores[name], spec.decimals(name)) for name in headline(spec)}

    def of_value(self, spec: Spec, value: float) -> float:
        """A ranking score that stands alone."""
        return value if self.in_full else _rounded(value, spec.decimals(spec.metric), 0, ROUND_HALF_EVEN)


@lru_cache(maxsize=8192)
def _coarse(score: Score, decimals: int | None) -> Score:
    """The value as it is printed. The interval has one digit fewer, and is rounded outwards."""
    return Score(
        _rounded(score.value, decimals, 0, ROUND_HALF_EVEN),
        _rounded(score.low, decimals, 1, ROUND_FLOOR),
        _rounded(score.high, decimals, 1, ROUND_CEILING),
        decimals,
    )


@lru_cache(maxsize=8192)
def _rounded(value: float, decimals: int | None, fewer: int, direction: str) -> float:
    if not math.isfinite(value):
        return value
    exact = Decimal(repr(float(value)))
    last_place = exact.adjusted() - SIGNIFICANT_DIGITS + 1
    if decimals is not None:
        last_place = max(last_place, -decimals)
    return float(exact.quantize(Decimal(1).scaleb(last_place + fewer), direction)) + 0
