"""A lesson's marking key: all that marking needs from the source. It holds no solution."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

Kind = Literal["check", "asserts", "nbgrader", "by hand"]


@dataclass(frozen=True)
class Item:
    """One thing that earns points."""

    name: str
    kind: Kind
    points: float
    cell: str
    """The id of the cell where it stands. That of an nbgrader cell is its `grade_id`."""
    code: str = ""
    """The check's call, or the test. For an item that is marked by hand, the blank cell."""
    answers: list[str] = field(default_factory=list)
    """The names that the student gives a value."""
    module: str = ""
    """Where a check is defined."""
    setup: str = ""
    """Hidden code that a hidden check's call needs."""
    data: dict[str, str] = field(default_factory=dict)
    """The lesson's own names that it reads, each with the fingerprint of the statement that makes it."""
    visible: list[str] = field(default_factory=list)
    """The fingerprints of those statements of a test that students see."""


@dataclass(frozen=True)
class Key:
    lesson: str
    items: list[Item]
    given: list[str]
    """The fingerprints of the statements that students get ready-made."""
    blanks: list[str]
    """And of those that they are to replace."""
    reused: list[str]
    """The names that stand for an answer in one place, and for something else in another."""
    imports: list[str]
    cells: list[str] = field(default_factory=list)
    """The id of every cell, if some are marked by hand."""
    locked: dict[str, str] = field(default_factory=dict)
    """The code of nbgrader's read-only cells."""
    modules: dict[str, str] = field(default_factory=dict)
    """The lecturer's own modules of checks, hidden parts included."""
    hidden: list[str] = field(default_factory=list)
    """The lines of code that students must never see."""
    constants: list[str] = field(default_factory=list)
    """The lesson's own names whose values no solution alters in place."""
    inputs: dict[str, list[str]] = field(default_factory=dict)
    """The lesson's own names that each statement makes data from, by its fingerprint."""

    @property
    def points(self) -> float:
        return sum(item.points for item in self.items)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        items = [Item(**item) for item in stored["items"]]
        return cls(**{**stored, "items": items})
