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
from challenge.ligo.trends import values_of
from grader.display.blocks import Block, Displayable, Grid, Heading, Sentences, Stamp
from grader.errors import Refusal, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIN_ROWS = 100
GROUPED = 50
"""Leading channels whose near-duplicates are sought. Comparing all pairs would take quadratic time."""


@dataclass(frozen=True, repr=False, eq=False)
class ChannelRanking(Displayable):
    selected: list[Any]
    """The strongest channel of each selected group, best first."""
    table: pd.DataFrame
    """Every channel that was tested, best first: z, selected, group, subsystem and coefficient."""
    threshold: float
    score: float
    """The share of the later squared error of the earlier mean that the selected channels remove."""
    series: pd.DataFrame
    """By time: the target without its spikes, the prediction, and whether the row was held out."""
    skipped: list[Any]
    """Channels that are flat, or mostly missing, in the earlier rows."""
    data: str | None

    def plot(self, ax: Axes | None = None) -> Axes:
        """The target and its prediction, with the held-out time shaded."""
        return plots.plot_prediction(self.series, self.score, bool(self.selected), ax)

    def blocks(self) -> list[Block]:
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
        return [
            Heading(
                f"{counted(len(self.selected), 'channel')} selected" if self.selected else "Nothing found"
            ),
            *([Stamp(self.data)] if self.data else []),
            Grid(["channel", "subsystem", "z", "selected", "near-duplicates"], rows),
            Sentences("", notes),
        ]


def rank_channels(
    target: pd.Series, channels: pd.DataFrame, *, held_out: float = 0.25, false_alarm: float = 0.002
) -> ChannelRanking:
    """Find the columns of `channels` that `target` follows linearly, on the times that the two share.

    The last `held_out` share of the time is used only for the score. `false_alarm` is the nominal chance of
    selecting anything when nothing is coupled.
    """
    if not (0 < held_out <= 0.5 and 0 < false_alarm < 1):
        raise Refusal("held_out must be above 0 and at most 0.5, and false_alarm between 0 and 1.")
    target, channels = _aligned(target, channels)
    split = len(target) - max(2, round(held_out * len(target)))
    # Sorted by name, so that not even a tie depends on the order of the columns.
    order = np.argsort(channels.columns.map(str).to_numpy(), kind="stable")
    values, wanted = values_of(channels).T, values_of(target).T
    x, usable = _standardised(values[:, :split], order)
    y, varies = _standardised(wanted[:, :split], np.array([0]))
    if not len(varies) or not len(usable):
        what = "Every channel is flat or mostly missing" if len(varies) else "The target is constant"
        raise Refusal(f"{what} in the first {split:,} rows, so there is nothing to compare.")
    # A trace of white noise keeps the filter from magnifying the rounding errors of a very smooth target.
    y = y[0] + 1e-5 * np.random.RandomState(0).standard_normal(split)
    threshold = -float(ndtri(false_alarm / 2 / len(x)))
    chosen = selection.select(y, x, threshold)
    table, chosen = _table(y, x, chosen, channels.columns[usable])

    tidy = _tidied(np.vstack([wanted, values[usable[chosen]]]))
    tidy -= tidy[:, :split].mean(axis=1, keepdims=True) * (np.arange(len(tidy)) > 0)[:, None]
    spread = tidy[:, :split].std(axis=1)
    slopes = selection.fit(y, x[chosen]).coefficients * spread[0] / spread[1:]
    mean = tidy[0, :split].mean()
    predicted = mean + slopes @ tidy[1:]
    score = 1 - np.sum((tidy[0] - predicted)[split:] ** 2) / np.sum((tidy[0] - mean)[split:] ** 2)
    table["coefficient"] = pd.Series(slopes, channels.columns[usable[chosen]])
    later = np.arange(len(target)) >= split
    series = pd.DataFrame({"target": tidy[0], "predicted": predicted, "held_out": later}, target.index)
    stamps = {target.attrs.get("data"), channels.attrs.get("data")}
    data = "simulated" if "simulated" in stamps else "real" if stamps == {"real"} else None
    table.attrs["data"] = series.attrs["data"] = data
    skipped = channels.columns[order[~np.isin(order, usable)]].tolist()
    return ChannelRanking(
        table.index[table["selected"]].tolist(), table, threshold, score, series, skipped, data
    )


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
    known = target.index[~np.isnan(values_of(target)[:, 0])]
    times = known.intersection(channels.index).sort_values()
    if len(times) < MIN_ROWS:
        raise Refusal(
            f"The target and the channels share {counted(len(times), 'time')} with data, and a ranking needs "
            f"{MIN_ROWS}.\nIf their clocks differ, use average_onto(target, channels.index)."
        )
    return target.loc[times], channels if times.equals(channels.index) else channels.loc[times]


def _standardised(values: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The usable rows in that order, tidied and with mean 0 and variance 1, and which rows those are."""
    result = np.empty(values.shape, np.float32)
    kept: list[int] = []
    for rows in np.split(order, range(selection.CHUNK, len(order), selection.CHUNK)):
        part = values[rows]
        present = np.isnan(part).mean(axis=1) < 0.5
        tidy = _tidied(part[present])
        level = tidy.mean(axis=1, keepdims=True)
        tidy -= level
        spread = np.sqrt(np.vecdot(tidy, tidy) / tidy.shape[1])[:, None]
        varies = (spread > 1e-13 * np.abs(level))[:, 0]
        result[len(kept) : len(kept) + varies.sum()] = tidy[varies] / spread[varies]
        kept += rows[present][varies].tolist()
    return result[: len(kept)], np.array(kept, dtype=int)


def _tidied(rows: np.ndarray) -> np.ndarray:
    """Rows with gaps bridged, spikes of one or two samples removed, and longer bursts cut down to size.

    This is `remove_glitches` made coarser and faster: only gross outliers matter here.
    """
    rows, steps = np.array(rows, order="C"), np.arange(rows.shape[1])
    for index in np.flatnonzero(np.isnan(rows).any(axis=1)):
        known = ~np.isnan(rows[index])
        rows[index] = np.interp(steps, steps[known], rows[index, known])
    sample = np.sort(rows[:, ::3])
    low, high = (sample[:, [round(share * (sample.shape[1] - 1))]] for share in [0.05, 0.95])
    reach = np.where(high > low, 2 * (high - low), np.inf)
    np.clip(rows, low - reach, high + reach, out=rows)
    changes = np.abs(np.diff(rows))
    sample = np.sort(changes[:, ::3])
    limit = 5 * sample[:, [sample.shape[1] * 9 // 10]]
    # Only a sample beside a large jump can be a spike, so only those need their median of five.
    row, at = np.nonzero(changes > limit)
    row, at = np.tile(row, 2), np.concatenate([at, at + 1])
    around = np.clip(at, 2, len(steps) - 3)[:, None] + np.arange(-2, 3)
    median = np.sort(rows[row[:, None], around])[:, 2]
    spike = np.abs(rows[row, at] - median) > limit[row, 0]
    rows[row[spike], at[spike]] = median[spike]
    return rows


def _table(
    y: np.ndarray, x: np.ndarray, chosen: list[int], names: pd.Index
) -> tuple[pd.DataFrame, list[int]]:
    """Each channel's z beside the selected ones, its own group's aside, and the best of each such group."""
    model = selection.fit(y, x[chosen])
    z = selection.scores(model, x)
    group = np.full(len(x), -1)
    for index, alike in zip(chosen, selection.duplicates(x, chosen), strict=True):
        group[alike & (group < 0)] = index
    group[chosen] = chosen
    groups, leaders = [np.flatnonzero(group == index) for index in chosen], []
    for members, standing in zip(groups, selection.standings(y, x, chosen, groups), strict=True):
        leaders.append(int(members[standing.argmax()]))
        z[members], group[members] = standing, leaders[-1]
    selected, in_selected_group = np.isin(np.arange(len(x)), leaders), group >= 0
    rest = np.argsort(-z, kind="stable")
    rest = rest[~in_selected_group[rest]][:GROUPED]
    if len(rest):
        z[rest] = selection.evidence(model, x, rest)
        rest = rest[np.argsort(-z[rest], kind="stable")]
    for index, alike in zip(rest, selection.duplicates(x, rest.tolist()), strict=True):
        if group[index] < 0:
            group[alike & (group < 0)] = index
    table = pd.DataFrame({"z": z, "selected": selected}, names.rename("channel"))
    table["group"] = np.where(group >= 0, names.to_numpy(object)[group], None)
    table["subsystem"] = parse_names(names)["subsystem"].to_numpy()
    strength = np.where(group >= 0, z[group], z)
    return table.iloc[np.lexsort([-z, ~selected, -strength, group < 0, ~in_selected_group])], leaders
