"""What a team is told about its own entries. All of it comes from the public part of the test rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from grader.display.blocks import Block, Displayable, Heading, Sentences, Stamp
from grader.errors import counted
from grader.scoring.report import Report, describe, plain_scores, read_scores
from grader.scoring.score import Score
from grader.scoring.spec import Spec

if TYPE_CHECKING:
    from grader.event.store import Event
    from grader.event.teams import Team


@dataclass(frozen=True, repr=False)
class Receipt(Displayable):
    """The server's answer to an upload."""

    spec: Spec
    answer: dict[str, Any]

    @property
    def metrics(self) -> dict[str, Score]:
        return read_scores(self.spec, self.answer["metrics"])

    def to_dict(self) -> dict[str, Any]:
        return self.answer

    def blocks(self) -> list[Block]:
        answer = self.answer
        notes = [
            f"{answer['name']}, received from {answer['team']} at {answer['received'].replace('T', ' ')}. "
            f"{counted(answer['remaining'], 'entry', 'entries')} left today."
        ]
        notes += [
            "You sent these predictions before. This is the first receipt, and it cost nothing."
        ] * answer["repeat"]
        notes += ["The organiser has withdrawn this entry."] * answer["withdrawn"]
        top: list[Block] = [
            Heading(f"Receipt {answer['receipt']}"),
            Stamp(self.spec.data),
            Sentences("", notes),
        ]
        return top + describe(self.spec, answer, "public test row")


def history(event: Event, team: Team) -> list[dict[str, Any]]:
    """The team's entries, oldest first."""
    entries, rules = event.entries(team), event.rules
    final = event.final_entry(team, entries)
    return [
        {
            "id": entry["id"],
            "receipt": entry["receipt"],
            "team": team.name,
            "name": entry["file_name"],
            "received": rules.local(entry["received"]).isoformat(timespec="seconds"),
            "data": event.spec.data,
            "metrics": plain_scores(event.public_scores(entry["id"], entry["public_metrics"])),
            "withdrawn": bool(entry["withdrawn"]),
            "final": entry is final,
        }
        for entry in entries
    ]


def receipt(
    event: Event, team: Team, entry: int, report: Report | None = None, repeat: bool = False
) -> Receipt:
    """`report` is the entry's public one, if the caller has it already."""
    listed = next(each for each in history(event, team) if each["id"] == entry)
    scores = (report or event.report(entry, "public")).to_dict()
    return Receipt(event.spec, scores | listed | {"remaining": event.remaining(team), "repeat": repeat})
