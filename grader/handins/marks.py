"""What came of marking one notebook."""

from dataclasses import dataclass, field
from typing import Any

from grader.display.blocks import Block, Displayable, Grid, Heading, Sentences, Stamp
from grader.gradebook.students import plain
from grader.handins.pictures import Picture, illustrated


@dataclass(frozen=True)
class Mark:
    exercise: str
    status: str
    """One of "right", "partly right", "wrong", "not tried", "needs a human" and "marked by hand"."""
    message: str
    points: float | None
    """`None` until a human has marked it."""
    out_of: float
    pictures: list[Picture] | None = None
    """Those of a written answer, whose text is the `message`. `None` for any other mark."""

    def to_dict(self) -> dict[str, Any]:
        about = {"status": self.status, "message": self.message, "points": self.points, "out_of": self.out_of}
        return about | ({"pictures": [each.caption for each in self.pictures]} if self.pictures else {})


@dataclass(frozen=True, repr=False)
class Marks(Displayable):
    name: str
    lesson: str
    data: str
    """Whether the kit's data was "real" or "simulated". Empty for a lesson that uses none."""
    marks: list[Mark]
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def right(self) -> int:
        return sum(mark.status == "right" for mark in self.marks)

    @property
    def points(self) -> float:
        return plain(sum(mark.points or 0 for mark in self.marks))

    @property
    def out_of(self) -> float:
        return plain(sum(mark.out_of for mark in self.marks))

    @property
    def for_a_human(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.points is None]

    def to_dict(self) -> dict[str, Any]:
        exercises = {mark.exercise: mark.to_dict() for mark in self.marks}
        about = {"name": self.name, "lesson": self.lesson, "data": self.data}
        totals = {"right": self.right, "points": self.points, "out_of": self.out_of}
        return about | totals | {"exercises": exercises, "errors": self.errors, "notes": self.notes}

    def blocks(self) -> list[Block]:
        return [Heading(f"{self.name}: {self.points} of {self.out_of} points"), *self.details()]

    def details(self) -> list[Block]:
        def having(*statuses: str) -> list[Mark]:
            return [mark for mark in self.marks if mark.status in statuses]

        written = [mark for mark in having("marked by hand") if mark.pictures is not None]
        rows = [
            [
                mark.exercise,
                mark.status,
                f"{'?' if mark.points is None else plain(mark.points)} of {plain(mark.out_of)}",
            ]
            for mark in self.marks
        ]
        return [
            *([Stamp(self.data)] if self.data else []),
            Grid(["Exercise", "Result", "Points"], rows),
            _messages("Mistakes", having("wrong", "partly right")),
            _messages("Not tried", having("not tried")),
            _messages("Still to be marked by hand", having("needs a human")),
            _messages("Marked by hand", written),
            _messages("Right", having("right")),
            Sentences("Errors", self.errors),
            Sentences("Notes", self.notes),
        ]


def _messages(title: str, marks: list[Mark]) -> Sentences:
    texts = [f"{mark.exercise}: {mark.message}" for mark in marks]
    return illustrated(title, texts, [mark.pictures or [] for mark in marks])
