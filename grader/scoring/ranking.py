"""Which of several submissions is best, and whether it really is."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from grader.display.blocks import Block, Displayable, Folded, Grid, Heading, Sentences, Stamp
from grader.errors import Refusal
from grader.scoring.intervals import RISK, Estimate, paired_interval
from grader.scoring.report import Report, how_scored
from grader.scoring.score import Score, significant
from grader.scoring.spec import Spec

Verdict = Literal["better", "worse", "tied", "different"]

_TIES = (
    '"Tied" means that the interval of the difference includes zero: these test rows cannot tell them apart.'
)


def merit(spec: Spec, value: float | None) -> float:
    """A ranking score turned so that more is better."""
    if value is None or math.isnan(value):
        return -math.inf
    return spec.direction(spec.metric) * significant(value, 13)  # so that rounding errors break no tie


def difference(first: Estimate, second: Estimate, entries: int = 2, decimals: int | None = 3) -> Score:
    """The first score minus the second, with a paired interval.

    Among many equally good entries, the luckiest and the unluckiest lie far apart. So the risk of a false
    verdict is shared among all pairs of the `entries` (Bonferroni's rule).
    """
    gap = first - second
    if gap.value == 0 and not gap.influence.any():
        return Score(0.0, 0.0, 0.0, decimals)
    return Score(gap.value, *paired_interval(gap, RISK / max(math.comb(entries, 2), 1)), decimals)


def tied_groups(best_first: Sequence[Estimate]) -> list[int]:
    """A number for each entry, from 1. A new group begins at one that is clearly behind its group's first."""
    groups: list[int] = []
    for each in best_first:
        if not groups:
            groups.append(1)
            continue
        leader = best_first[groups.index(groups[-1])]
        groups.append(groups[-1] if difference(leader, each, len(best_first)).may_be_zero else groups[-1] + 1)
    return groups


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayable):
    """The first report's scores minus the second's, with paired 95% intervals. `compare` makes it.

    Attributes
    ----------
    first, second : Report
        The two that are compared.
    differences : dict of Score
        By metric.

    Examples
    --------
    >>> from challenge import open_challenge
    >>> task = open_challenge("glitches-sim")
    >>> from grader import compare
    >>> blips, tomtes = (task.grade([name] * len(task.test)) for name in ["Blip", "Tomte"])
    >>> compare(blips, tomtes).differences["f1_micro"].low > 0
    True
    """

    first: Report
    second: Report
    differences: dict[str, Score]

    def verdict(self, metric: str | None = None) -> Verdict:
        """Whether the first is "better", "worse" or "tied" on `metric`, by default the ranking one.

        A metric that ranks nothing, such as coverage, gives "different" or "tied".
        """
        spec = self.first.key.spec
        gap = self.differences[metric or spec.metric]
        direction = spec.direction(metric or spec.metric)
        if gap.may_be_zero:
            return "tied"
        if not direction:
            return "different"
        return "better" if direction * gap.value > 0 else "worse"

    def to_dict(self) -> dict[str, Any]:
        """For each metric, the difference's `value`, `low`, `high` and `verdict`."""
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


def compare(first: Report, second: Report, entries: int = 2) -> Comparison:
    """Say whether one submission really beats another on the same test rows.

    Parameters
    ----------
    first, second : Report
        Graded on one challenge.
    entries : int
        If the two were picked from more, such as the best of 40 models, give that number.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from challenge import open_challenge
    >>> task = open_challenge("glitches-sim")
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit(task.train[["peakFreq", "snr"]], task.train["label"])
    >>> by_tree = tree.predict(task.test[["peakFreq", "snr"]])
    >>> always_blip = ["Blip"] * len(task.test)
    >>> from grader import compare
    >>> compare(task.grade(by_tree), task.grade(always_blip)).verdict()
    'better'
    """
    one = first.key
    other = second.key
    if one is not other and not (
        (one.spec, one.ids) == (other.spec, other.ids)
        and np.array_equal(one.truth, other.truth)
        and np.array_equal(one.weights, other.weights)
    ):
        raise Refusal(f"{first.name} and {second.name} were graded on different rows. Use one challenge.")
    gaps = {
        metric: difference(each, second.estimates[metric], entries, one.spec.decimals(metric))
        for metric, each in first.estimates.items()
    }
    return Comparison(first, second, gaps)


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Displayable):
    """Several submissions from best to worst. `Challenge.rank` makes it.

    Attributes
    ----------
    spec : Spec
        The challenge's.
    reports : list of Report
        Best first.
    against_best : list of Comparison
        Each report minus the best, in the same order.
    refused : dict of str
        By name, why a submission could not be graded.

    Examples
    --------
    >>> from challenge import open_challenge
    >>> task = open_challenge("glitches-sim")
    >>> ranking = task.rank({"tomte": ["Tomte"] * 2201, "blip": ["Blip"] * 2201, "short": ["Blip"]})
    >>> [report.name for report in ranking.reports], list(ranking.refused)
    (['blip', 'tomte'], ['short'])
    """

    spec: Spec
    reports: list[Report]
    against_best: list[Comparison]
    refused: dict[str, str]

    @property
    def places(self) -> list[int]:
        """Equal scores share a place: 1, 1, 3."""
        merits = [merit(self.spec, report.score.value) for report in self.reports]
        return [merits.index(each) + 1 for each in merits]

    @property
    def groups(self) -> list[int]:
        """Entries share a number if the paired test cannot tell them from the first of them."""
        return tied_groups([report.estimates[self.spec.metric] for report in self.reports])

    def to_dict(self) -> dict[str, Any]:
        """Keyed by name, best first. A refused submission has only `error`."""
        graded = {
            each.first.name: each.first.to_dict()
            | {"rank": place, "group": group, "against_best": each.to_dict()}
            for each, place, group in zip(self.against_best, self.places, self.groups, strict=True)
        }
        return graded | {name: {"error": reason} for name, reason in self.refused.items()}

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [Heading(self.spec.title), Stamp(self.spec.data)]
        if self.reports:
            blocks += self._standings()
        blocks.append(Sentences("Not graded", list(self.refused.values())))
        for report in self.reports:
            is_best = report is self.reports[0]
            blocks.append(
                Folded(f"Full report: {report.name}", report.details(), in_terminal=False, open=is_best)
            )
        return blocks

    def _standings(self) -> list[Block]:
        best = self.reports[0]
        titles = dict(list(self.spec.titles.items())[:2])
        standings = [
            [f"{place}. {report.name}", *(f"{report.metrics[metric]}" for metric in titles)]
            for place, report in zip(self.places, self.reports, strict=True)
        ]
        blocks: list[Block] = [
            Grid(["Submission", *(f"{title} (95% interval)" for title in titles.values())], standings),
            Sentences("", how_scored(self.spec, best.to_dict()["units"], best.score)),
        ]
        gaps = [
            [each.first.name, *(f"{each.differences[m]:+} {each.verdict(m)}" for m in titles)]
            for each in self.against_best[1:]
        ]
        if gaps:
            many = (
                f" The intervals allow for there being {len(self.reports)} entries." if len(gaps) > 1 else ""
            )
            blocks += [Grid([f"Against {best.name}", *titles.values()], gaps), Sentences("", [_TIES + many])]
        return blocks


def rank(spec: Spec, reports: Iterable[Report], refused: Mapping[str, str]) -> Ranking:
    """Order by the ranking metric. Equal scores keep the order that they were given in."""
    ordered = sorted(reports, key=lambda report: -merit(spec, report.score.value))
    against_best = [compare(report, ordered[0], len(ordered)) for report in ordered]
    return Ranking(spec, ordered, against_best, dict(refused))
