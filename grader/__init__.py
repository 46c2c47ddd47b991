"""Scores predictions against a challenge folder. Knows no physics.

>>> task = Challenge("my-challenge")
>>> report = task.grade("predictions.csv")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from grader.errors import Refusal

if TYPE_CHECKING:
    from grader.event.client import submit
    from grader.folder import Challenge, write_challenge
    from grader.ranking import Comparison, Ranking, compare
    from grader.report import Report
    from grader.spec import Spec

__all__ = [
    "Challenge",
    "Comparison",
    "Ranking",
    "Refusal",
    "Report",
    "Spec",
    "compare",
    "submit",
    "write_challenge",
]

_HOMES = {
    "Challenge": "folder",
    "write_challenge": "folder",
    "Comparison": "ranking",
    "Ranking": "ranking",
    "compare": "ranking",
    "Report": "report",
    "Spec": "spec",
    "submit": "event.client",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `glitchlab --help` does not wait for NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'grader' has no attribute {name!r}")
    return getattr(import_module(f"grader.{_HOMES[name]}"), name)
