"""Ranks auxiliary channels by the evidence that they drive a target, and can answer "none"."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from challenge import checks
from challenge.ligo import plots, selection
from challenge.ligo.names import parse_names
from challenge.ligo.streams import without_filled_gaps
from challenge.ligo.tidying import standardised, tidied
from challenge.ligo.trends import values_of
from challenge.stamps import stamped
from grader.display.blocks import Block, Displayable, Grid, Heading, Sentences, Stamp
from grader.errors import Refusal, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIN_ROWS = 100
DOWN_ROWS = 3
"""This many zeros in a row mean that the detector was down."""

GROUPED = 50
"""Leading channels whose near-duplicates are sought. Comparing all pairs would take quadratic time."""

_NO_GROUP = -1


@dataclass(frozen=True, repr=False, eq=False)
class ChannelRanking(Displayable):
    """What `rank_channels` found. It displays as a table of the leading channels.

    Attributes
    ----------
    selected : list
        The strongest channel of each selected group of near-duplicates, best first. It may be empty.
    table : DataFrame
        Every channel that was tested, best first: `z`, `selected`, `group`, `subsystem`, and the
        `coefficient` of a selected one, in the target's unit per the channel's.
    threshold : float
        The z that selection needs.
    score : float
        On the held-out time, the share of the squared error of the earlier mean that the selected channels
        remove. 1 is perfect, and 0 no use.
    series : DataFrame
        By time: the `target` without its spikes, what was `predicted`, and whether it was `held_out`.
    skipped : list
        Channels that are flat, or mostly missing, in the earlier rows.
    data : {"real", "simulated", None}

    Examples
    --------
    >>> from challenge import ligo
    >>> hunt = ligo.simulate_channels(linear=0, quadratic=0, channels=20)
    >>> ligo.rank_channels(hunt.target, hunt.channels).selected
    []
    """

    selected: list[Any]
    table: pd.DataFrame
    threshold: float
    score: float
    series: pd.DataFrame
    skipped: list[Any]
    data: str | None

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the target and its prediction on `ax`, or on new axes, with the held-out time shaded."""
        return plots.plot_prediction(self.series, self.score, bool(self.selected), ax)

    def blocks(self) -> list[Block]:
        """The summary that a notebook or a terminal shows."""
        leaders = self.table[self.table["group"] == self.table.index].head(len(self.selected) + 3)
        sizes = self.table["group"].value_counts()
        rows = [
            [str(name), row.subsystem, f"{row.z:.1f}", "yes" if row.selected else "no", str(sizes[name] - 1)]
            for name, row in leaders.iterrows()
        ]
        notes = [
            f"Tested {counted(len(self.table), 'channel')}, and skipped {len(self.skipped):,} as flat or "
            f"mostly missing. Selection needs z above {self.threshold:.1f}."
        ]
        if self.selected:
            notes.append(f"Score on held-out later time: {self.score:.2f} (1 is perfect, 0 is no use).")
        title = f"{counted(len(self.selected), 'channel')} selected" if self.selected else "Nothing found"
        stamp = [Stamp(self.data)] if self.data else []
        return [
            Heading(title),
            *stamp,
            Grid(["channel", "subsystem", "z", "selected", "near-duplicates"], rows),
            Sentences("", notes),
        ]


def rank_channels(
    target: pd.Series, channels: pd.DataFrame, *, held_out: float = 0.25, false_alarm: float = 0.002
) -> ChannelRanking:
    """Find the channels that a target follows linearly, or find that there is none.

    Parameters
    ----------
    target : Series
        By time, such as one band of `blrms` after `average_onto`. While the detector is down, it is NaN
        or 0. Runs of zeros count as measured only if the target holds nothing but whole numbers.
    channels : DataFrame
        A column for each channel, in any unit. Only the times that it shares with `target` are used, and
        100 are needed.
    held_out : float
        The last share of the time, at most 0.5, which is used only for the score.
    false_alarm : float
        The nominal chance of selecting anything when nothing is coupled.

    Returns
    -------
    ChannelRanking

    Examples
    --------
    >>> from challenge import ligo
    >>> hunt = ligo.simulate_channels(linear=2, quadratic=0, channels=20)
    >>> ranking = ligo.rank_channels(hunt.target, hunt.channels)
    >>> set(ranking.selected) == set(hunt.couplings)
    True
    """
    if not (0 < held_out <= 0.5 and 0 < false_alarm < 1):
        raise Refusal("held_out must be above 0 and at most 0.5, and false_alarm between 0 and 1.")
    target, channels = _aligned(target, channels)
    earlier = len(target) - max(2, round(held_out * len(target)))
    values = values_of(channels).T

    # Sorted by name, so that not even a tie depends on the order of the columns.
    by_name = np.argsort(channels.columns.map(str).to_numpy(), kind="stable")
    response = _standardised_target(target, earlier)
    candidates, usable = standardised(values[:, :earlier], by_name)
    if not len(usable):
        raise Refusal(
            f"Every channel is flat or mostly missing in the first {earlier:,} rows, so there is nothing to "
            "compare."
        )
    names = channels.columns[usable]

    # Each channel gets an equal share of the false alarms, in both tails (Bonferroni).
    threshold = -float(ndtri(false_alarm / 2 / len(candidates)))
    chosen = selection.select(response, candidates, threshold)
    table, leaders = _table(response, candidates, chosen, names)
    weights = selection.fit(response, candidates[leaders]).coefficients
    series, slopes = _prediction(target, values[usable[leaders]], weights, earlier)
    table["coefficient"] = pd.Series(slopes, names[leaders])

    data = _joint_stamp(target, channels)
    return ChannelRanking(
        selected=table.index[table["selected"]].tolist(),
        table=stamped(table, data),
        threshold=threshold,
        score=_held_out_score(series, earlier),
        series=stamped(series, data),
        skipped=channels.columns[by_name[~np.isin(by_name, usable)]].tolist(),
        data=data,
    )


def _standardised_target(target: pd.Series, earlier: int) -> np.ndarray:
    rows, usable = standardised(values_of(target).T[:, :earlier], np.array([0]))
    if not len(usable):
        raise Refusal(
            f"The target is constant in the first {earlier:,} rows, so there is nothing to compare."
        )
    # A trace of white noise keeps the filter from magnifying the rounding errors of a very smooth target.
    return rows[0] + 1e-5 * np.random.RandomState(0).standard_normal(earlier)


def _prediction(
    target: pd.Series, causes: np.ndarray, weights: np.ndarray, earlier: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """`ChannelRanking.series`, and the standardised `weights` as slopes in the series' own units."""
    (measured,) = tidied(values_of(target).T)
    causes = tidied(causes)
    causes -= causes[:, :earlier].mean(axis=1, keepdims=True)
    slopes = weights * measured[:earlier].std() / causes[:, :earlier].std(axis=1)
    columns = {
        "target": measured,
        "predicted": measured[:earlier].mean() + slopes @ causes,
        "held_out": np.arange(len(target)) >= earlier,
    }
    return pd.DataFrame(columns, target.index), slopes


def _held_out_score(series: pd.DataFrame, earlier: int) -> float:
    measured = series["target"].to_numpy()
    error_of_channels = (measured - series["predicted"].to_numpy())[earlier:]
    error_of_mean = measured[earlier:] - measured[:earlier].mean()
    return float(1 - np.sum(error_of_channels**2) / np.sum(error_of_mean**2))


def _joint_stamp(target: pd.Series, channels: pd.DataFrame) -> str | None:
    """Simulated if either is, and real only if both are."""
    stamps = {target.attrs.get("data"), channels.attrs.get("data")}
    if "simulated" in stamps:
        return "simulated"
    return "real" if stamps == {"real"} else None


def _is_known(target: pd.Series) -> np.ndarray:
    """A range or a power is stored as 0 while the detector is down. In a count, 0 is a measurement."""
    values = values_of(target)[:, 0]
    is_count = not (values % 1 > 0).any()
    return ~np.isnan(values if is_count else without_filled_gaps(values, DOWN_ROWS))


def _aligned(target: pd.Series, channels: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """Both on the times at which the target is known, in order."""
    if not isinstance(target, pd.Series) or not isinstance(channels, pd.DataFrame):
        raise Refusal(
            f"rank_channels takes a Series and a DataFrame, not {type(target).__name__} and "
            f'{type(channels).__name__}. From band power, pick one band: power["47-49"].'
        )
    checks.unique(target.index, "The target's index")
    checks.unique(channels.index, "The channels' index")
    checks.unique(channels.columns, "The channels' header")
    known = target.index[_is_known(target)]
    times = known.intersection(channels.index).sort_values()
    if len(times) < MIN_ROWS:
        raise Refusal(
            f"The target and the channels share {counted(len(times), 'time')} with data, and a ranking needs "
            f"{MIN_ROWS}.\nIf their clocks differ, use average_onto(target, channels.index)."
        )
    return target.loc[times], channels if times.equals(channels.index) else channels.loc[times]


def _table(
    response: np.ndarray, candidates: np.ndarray, chosen: list[int], names: pd.Index
) -> tuple[pd.DataFrame, list[int]]:
    """The ranked table, and the leader of each chosen channel's group of near-duplicates.

    A channel's z is what it adds to the chosen channels, but for the one in its own group.
    """
    model = selection.fit(response, candidates[chosen])
    z = selection.scores(model, candidates)
    leader_of = np.full(len(candidates), _NO_GROUP)

    # A near-duplicate may do better than the channel that happened to be chosen, and then leads the group.
    for channel, copies in zip(chosen, selection.duplicates(candidates, chosen), strict=True):
        leader_of[copies & (leader_of == _NO_GROUP)] = channel
    leader_of[chosen] = chosen
    groups = [np.flatnonzero(leader_of == channel) for channel in chosen]
    standings = selection.standings(response, candidates, chosen, groups)
    leaders = []
    for members, standing in zip(groups, standings, strict=True):
        leader = int(members[standing.argmax()])
        leaders.append(leader)
        leader_of[members] = leader
        z[members] = standing
    in_selected_group = leader_of != _NO_GROUP

    # The runners-up get the careful z too, and groups of their own.
    best_first = np.argsort(-z, kind="stable")
    runners_up = best_first[~in_selected_group[best_first]][:GROUPED]
    if len(runners_up):
        z[runners_up] = selection.evidence(model, candidates, runners_up)
        runners_up = runners_up[np.argsort(-z[runners_up], kind="stable")]
    for channel, copies in zip(
        runners_up, selection.duplicates(candidates, runners_up.tolist()), strict=True
    ):
        if leader_of[channel] == _NO_GROUP:
            leader_of[copies & (leader_of == _NO_GROUP)] = channel

    selected = np.isin(np.arange(len(candidates)), leaders)
    grouped = leader_of != _NO_GROUP
    table = pd.DataFrame({"z": z, "selected": selected}, names.rename("channel"))
    table["group"] = np.where(grouped, names.to_numpy(object)[leader_of], None)
    table["subsystem"] = parse_names(names)["subsystem"].to_numpy()
    z_of_group = np.where(grouped, z[leader_of], z)
    sort_keys = [~in_selected_group, ~grouped, -z_of_group, ~selected, -z]
    return table.iloc[np.lexsort(sort_keys[::-1])], leaders  # lexsort takes the main key last
