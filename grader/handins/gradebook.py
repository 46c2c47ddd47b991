"""The results of a folder of hand-ins, as one row per student."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.display.blocks import Block, Displayable, Grid, Heading, Sentences, Stamp
from grader.exercises.checks import Outcome
from grader.scoring.report import Report
from grader.scoring.score import significant
from grader.scoring.spec import Spec


@dataclass(frozen=True, repr=False)
class Marks(Displayable):
    """What came of re-running one lesson notebook."""

    name: str
    lesson: str
    data: str
    outcomes: list[Outcome]
    errors: list[str] = field(default_factory=list)

    @property
    def right(self) -> int:
        return sum(outcome.status == "right" for outcome in self.outcomes)

    def to_dict(self) -> dict[str, Any]:
        exercises = {
            each.exercise: {"status": each.status, "message": each.message} for each in self.outcomes
        }
        about = {"name": self.name, "lesson": self.lesson, "data": self.data}
        return about | {"right": self.right, "exercises": exercises, "errors": self.errors}

    def blocks(self) -> list[Block]:
        mistakes = [f"{each.exercise}: {each.message}" for each in self.outcomes if each.status == "wrong"]
        return [
            Heading(f"{self.name}: {self.right} of {len(self.outcomes)} exercises right"),
            Stamp(self.data),
            Grid(["Exercise", "Result"], [[each.exercise, each.status] for each in self.outcomes]),
            Sentences("Mistakes", mistakes),
            Sentences("Errors", self.errors),
        ]


Result = Report | Marks | str
"""A model's report, a notebook's marks, or the reason why a hand-in gave neither."""


def student_of(file: Path) -> str:
    """The subfolder's name, or for a loose file its own."""
    return file.parts[0] if len(file.parts) > 1 else file.stem


def gradebook(results: dict[Path, Result], spec: Spec) -> list[list[Any]]:
    """A header and rows. Two hand-ins that would fill the same cells get a row each, named by their path."""

    def slot(file: Path) -> tuple[str, str]:
        result = results[file]
        kind = result.lesson if isinstance(result, Marks) else "" if isinstance(result, Report) else str(file)
        return student_of(file), kind

    slots = Counter(map(slot, results))
    rows: dict[str, dict[str, Any]] = {}
    for file, result in results.items():
        student = student_of(file) if slots[slot(file)] == 1 else file.as_posix()
        row = rows.setdefault(student, {"student": student, "data": spec.data, "problems": []})
        if isinstance(result, Report):
            row |= {metric: significant(score.value) for metric, score in result.metrics.items()}
        elif isinstance(result, Marks):
            row["right"] = row.get("right", 0) + result.right
            for each in result.outcomes:
                row[column := f"{result.lesson}.{each.exercise}"] = int(each.status == "right")
                if each.status != "right":
                    row["problems"].append(
                        f"{column}: {each.message if each.status == 'wrong' else each.status}"
                    )
            row["problems"] += [f"{file.name}: {error}" for error in result.errors]
        else:
            row["problems"].append(result.replace("\n", " "))
    marks = sorted(
        (each for each in results.values() if isinstance(each, Marks)), key=lambda each: each.lesson
    )
    exercises = dict.fromkeys(f"{each.lesson}.{one.exercise}" for each in marks for one in each.outcomes)
    scores = [metric for metric in spec.titles if any(metric in row for row in rows.values())]
    header = ["student", "data", *scores, *["right"] * bool(marks), *exercises]
    body = [[*(row.get(name, "") for name in header), " | ".join(row["problems"])] for row in rows.values()]
    return [[*header, "problems"], *body]
