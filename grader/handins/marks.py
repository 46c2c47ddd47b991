"""What came of marking one notebook."""

from dataclasses import dataclass, field
from typing import Any

from grader.display.blocks import Block, Displayable, Grid, Heading, Sentences, Stamp
from grader.gradebook.students import plain


@dataclass(frozen=True)
class Mark:
    exercise: str
    status: str
    """One of "right", "partly right", "wrong", "not tried", "needs a human" and "marked by hand"."""
    message: str
    points: float | None
    """`None` until a human has marked it."""
    out_of: float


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
        exercises = {
            mark.exercise: {name: value for name, value in vars(mark).items() if name != "exercise"}
            for mark in self.marks
        }
        about = {"name": self.name, "lesson": self.lesson, "data": self.data}
        totals = {"right": self.right, "points": self.points, "out_of": self.out_of}
        return about | totals | {"exercises": exercises, "errors": self.errors, "notes": self.notes}

    def blocks(self) -> list[Block]:
        return [Heading(f"{self.name}: {self.points} of {self.out_of} points"), *self.details()]

    def details(self) -> list[Block]:
        def messages(*statuses: str) -> list[str]:
            return [f"{mark.exercise}: {mark.message}" for mark in self.marks if mark.status in statuses]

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
            Sentences("Mistakes", messages("wrong", "partly right")),
            Sentences("Not tried", messages("not tried")),
            Sentences("Still to be marked by hand", messages("needs a human")),
            Sentences("Right", messages("right")),
            Sentences("Errors", self.errors),
            Sentences("Notes", self.notes),
        ]
