"""Figures of the glitch lessons that no library draws."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from grader.errors import Refusal
from grader.figures import BLUE, axes, stamp

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BOX = ["peakFreq", "snr", "centralFreq", "duration", "bandwidth"]


def plot_extent(glitch: pd.Series, ax: Axes | None = None) -> Axes:
    """One row of the table as the box that it fills in time and frequency, with its peak frequency marked.

    The table does not say when in the box the peak came, so the box is centred on it.
    """
    if not isinstance(glitch, pd.Series) or not set(_BOX) <= set(glitch.index):
        raise Refusal("plot_extent draws one glitch. Give a whole row of the table, such as train.iloc[0].")
    ax = axes(ax, (3.5, 3.5))
    half_time, half_band = glitch["duration"] / 2, glitch["bandwidth"] / 2
    low, high = glitch["centralFreq"] - half_band, glitch["centralFreq"] + half_band
    ax.fill_between([-half_time, half_time], low, high, facecolor=(BLUE, 0.2), edgecolor=BLUE)
    ax.plot(0, glitch["peakFreq"], "o", color="black")
    reach = max(2, 1.2 * half_time)
    ax.set(xlim=(-reach, reach), yscale="log", ylim=(3, 10_000), xlabel="time (s)", ylabel="frequency (Hz)")
    ax.set_title(f"{glitch.get('label', 'glitch')}, SNR {glitch['snr']:.0f}", parse_math=False)
    return stamp(ax, glitch.attrs.get("data"))
