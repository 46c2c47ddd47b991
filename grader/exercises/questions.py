"""Multiple-choice questions. The notebook's text holds the options, so they need no widget."""

from collections.abc import Callable, Mapping
from typing import Any

from grader.exercises.checks import require

HINT = "For each option, look in the lesson for a figure or a number that would contradict it."


def multiple_choice(right: str, reasons: Mapping[str, str]) -> Callable[[Any], str]:
    """A judge for an exercise whose answer is one letter. `reasons` says why each is right or wrong."""
    if right not in reasons:
        raise ValueError(f"The right option, {right}, needs a reason too.")

    def judge(answer: Any) -> str:
        letter = answer.strip(" ().").lower() if isinstance(answer, str) else ""
        options = ", ".join(f'`"{option}"`' for option in reasons)
        require(letter in reasons, f"Answer with one letter in quotes: {options}.")
        require(letter == right, reasons[letter])
        return reasons[right]

    return judge
