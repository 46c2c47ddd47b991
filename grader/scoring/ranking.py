"""Which of several submissions is best, and whether it really is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from grader.display.blocks import Block, Displayable, Folded, Grid, Heading, Sentences, Stamp
from grader.errors import Refusal
from grader.scoring.answers import AnswerKey
from grader.scoring.report import STATISTICS, Report
from grader.scoring.score import Score, on_all_cores
from grader.scoring.spec import LOWER_IS_BETTER, Spec

Verdict = Literal["better", "worse", "tied"]

_TIES = (
    '"Tied" means that the interval of the difference includes zero: these test rows cannot tell them apart.'
)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayable):
    """The first report's scores minus the second's, with paired 95% intervals."""

    first: Report
    second: Report
    differences: dict[str, Score]

    def verdict(self, metric: str | None = None) -> Verdict:
        """How the first stands to the second, on the ranking metric unless another is named."""
        metric = metric or self.first.key.spec.metric
        gain = -self.differences[metric] if metric in LOWER_IS_BETTER else self.differences[metric]
        return "tied" if gain.may_be_zero else "better" if gain.low > 0 else "worse"

    def to_dict(self) -> dict[str, Any]:
        return {m: {**gap.to_dict(), "verdict": self.verdict(m)} for m, gap in self.differences.items()}

    def blocks(self) -> list[Block]:
        spec = self.first.key.spec
        rows = [[title, f"{self.differences[m]:+}", self.verdict(m)] for m, title in spec.titles.items()]
        return [
            Heading(f"{self.first.name} minus {self.second.name}"),
            Stamp(spec.data),
            Grid(["Score", "Difference (95% interval)", f"{self.first.name} is"], rows),
            Sentences("", [_TIES]),
        ]


def compare(first: Report, second: Report) -> Comparison:
    """Say whether one submission really beats another on the same test rows."""
    key = first.key
    if key.ids != second.key.ids or not np.array_equal(key.truth, second.key.truth):
        raise Refusal(f"{first.name} and {second.name} were graded on different rows. Use one challenge.")
    return Comparison(first, second, differences(key, first.predicted, second.predicted))


def differences(key: AnswerKey, first: np.ndarray, second: np.ndarray) -> dict[str, Score]:
    """The scores of the first predictions minus those of the second, with paired intervals."""
    if np.array_equal(first, second):
        return dict.fromkeys(key.spec.titles, Score(0.0, 0.0, 0.0))
    # Always computed in one order, so that swapping the two changes the signs and nothing else.
    if first.tobytes() > second.tobytes():
        return {metric: -gap for metric, gap in differences(key, second, first).items()}
    return STATISTICS[key.spec.kind].differences(key, first, second)


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Displayable):
    """Reports from best to worst, each compared with the best, and the reason for each refusal."""

    spec: Spec
    reports: list[Report]
    against_best: list[Comparison]
    refused: dict[str, str]

    def to_dict(self) -> dict[str, Any]:
        """Keyed by name, best first. A refused submission has only `error`."""
        graded = {
            each.first.name: {**each.first.to_dict(), "rank": place, "against_best": each.to_dict()}
            for place, each in enumerate(self.against_best, 1)
        }
        return graded | {name: {"error": reason} for name, reason in self.refused.items()}

    def blocks(self) -> list[Block]:
        titles = dict(list(self.spec.titles.items())[:2])
        standings = [
            [f"{place}. {report.name}", *(f"{report.metrics[metric]}" for metric in titles)]
            for place, report in enumerate(self.reports, 1)
        ]
        gaps = [
            [each.first.name, *(f"{each.differences[m]:+} {each.verdict(m)}" for m in titles)]
            for each in self.against_best[1:]
        ]
        blocks: list[Block] = [Heading(self.spec.title), Stamp(self.spec.data)]
        if standings:
            blocks.append(Grid(["Submission", *(f"{t} (95% interval)" for t in titles.values())], standings))
        if gaps:
            blocks += [
                Grid([f"Against {self.reports[0].name}", *titles.values()], gaps),
                Sentences("", [_TIES]),
            ]
        blocks.append(Sentences("Not graded", list(self.refused.values())))
        return blocks + [
            Folded(
                f"Full report: {report.name}",
                report.details(),
                in_terminal=False,
                open=report is self.reports[0],
            )
            for report in self.reports
        ]


def rank(spec: Spec, reports: Iterable[Report], refused: Mapping[str, str] | None = None) -> Ranking:
    """Order by the ranking metric. Equal scores keep the order that they were given in."""
    ordered = sorted(
        reports, key=lambda report: report.score.value, reverse=spec.metric not in LOWER_IS_BETTER
    )
    against_best = on_all_cores(lambda report: compare(report, ordered[0]), ordered)
    return Ranking(spec, ordered, against_best, dict(refused or {}))
