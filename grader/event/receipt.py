"""A receipt, as the team reads it. The server and the client both show the same JSON through it."""

from dataclasses import dataclass
from typing import Any

from grader.display.blocks import Block, Displayable, Folded, Grid, Heading, Sentences, Stamp
from grader.errors import counted
from grader.scoring.report import describe, how_scored, read_scores
from grader.scoring.score import Score
from grader.scoring.spec import Spec


def entries_left(quota: dict[str, Any]) -> str:
    """A sentence, from `remaining` and `remaining_in_all`."""
    today = quota["remaining"]
    in_all = quota.get("remaining_in_all")
    if in_all == 0:
        return "No entries are left."
    if in_all == today:
        return f"{counted(today, 'entry', 'entries')} left in all."
    return f"{counted(today, 'entry', 'entries')} left today" + (f", and {in_all} in all." if in_all else ".")


@dataclass(frozen=True, repr=False)
class Receipt(Displayable):
    """The server's answer about one entry. `HostedChallenge.submit` returns it, and Jupyter displays it.

    While the answers are secret it has the first two metrics alone, rounded. The rest come after the close.

    Attributes
    ----------
    spec : Spec
        The challenge's definition.
    answer : dict
        The JSON that the server sent. It has the entry's code as "receipt", how many entries are left today
        as "remaining", and whether these predictions were sent before as "repeat".

    Examples
    --------
    With the `address` of an event of `glitches-sim`, and the team's `token`:

    >>> from challenge import open_challenge
    >>> task = open_challenge(address, token=token)
    >>> receipt = task.submit(["Blip"] * len(task.test))
    >>> receipt.metrics["f1_micro"].value > receipt.score.value  # macro F1 ranks the entries
    True
    >>> receipt.answer["remaining"]
    19
    >>> receipt.private is None  # until the close
    True
    """

    spec: Spec
    answer: dict[str, Any]

    @property
    def metrics(self) -> dict[str, Score]:
        """A `Score` for each metric, by name, on the public test rows."""
        return read_scores(self.spec, self.answer["metrics"])

    @property
    def score(self) -> Score:
        """The `Score` that the event ranks by, on the public test rows."""
        return self.metrics[self.spec.metric]

    @property
    def private(self) -> dict[str, Score] | None:
        """Like `metrics`, a dict of a `Score` by name, on the private test rows. None until the close.

        The full report on those rows is what the receipt itself displays, and is in `to_dict()["private"]`.
        """
        return read_scores(self.spec, self.answer["private"]["metrics"]) if "private" in self.answer else None

    def to_dict(self) -> dict[str, Any]:
        """The JSON that the server sent."""
        return self.answer

    def blocks(self) -> list[Block]:
        answer = self.answer
        when = answer["received"].replace("T", " ")
        notes = [f"{answer['name']}, received from {answer['team']} at {when}."]
        if answer.get("practice"):
            notes.append("This is a practice entry. It is not ranked.")
        if answer["repeat"]:
            notes.append("You sent these predictions before. This is the first receipt, and it cost nothing.")
        if answer["withdrawn"]:
            notes.append("The organiser has withdrawn this entry.")
        if "private" not in answer:
            notes.append(entries_left(answer))
        return [
            Heading(f"Receipt {answer['receipt']}"),
            Stamp(self.spec.data),
            Sentences("", notes),
            *self._scores(),
        ]

    def _scores(self) -> list[Block]:
        spec = self.spec
        answer = self.answer
        if "private" in answer:
            public = Folded("On the public test rows", describe(spec, answer, "public test row"))
            return [*describe(spec, answer["private"], "private test row"), public]
        if "slices" in answer:  # which only a full report has
            return describe(spec, answer, "public test row")
        header = ["Score", f"On {counted(answer['rows'], 'public test row')} (95% interval)"]
        lines = [[spec.titles[name], f"{score}"] for name, score in self.metrics.items()]
        notes = how_scored(spec, answer["units"], self.score)
        notes.append("The full report, and the score on the private rows, come after the close.")
        return [Grid(header, lines), Sentences("", notes)]
