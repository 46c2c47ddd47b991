"""Figures of the glitch lessons that no library draws."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from challenge.choice import Choice, choose
from challenge.glitches import pictures
from grader.errors import Refusal
from grader.figures import BLUE, axes, stamp

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BOX = ["peakFreq", "snr", "centralFreq", "duration", "bandwidth"]


def plot_extent(glitch: pd.Series, ax: Axes | None = None) -> Axes:
    """One row of the table as the box that it fills in time and frequency, with its peak frequency marked.

    The table does not say when in the box the peak came, so the box is centred on it.

    Parameters
    ----------
    glitch : Series
        One row of the table.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from challenge import glitches
    >>> ax = glitches.plot_extent(glitches.simulate().iloc[0])
    >>> ax.get_ylabel()
    'frequency (Hz)'
    """
    if not isinstance(glitch, pd.Series) or not set(_BOX) <= set(glitch.index):
        raise Refusal("plot_extent draws one glitch. Give a whole row of the table, such as train.iloc[0].")
    ax = axes(ax, (3.5, 3.5))
    half_time = glitch["duration"] / 2
    half_band = glitch["bandwidth"] / 2
    low = glitch["centralFreq"] - half_band
    high = glitch["centralFreq"] + half_band
    ax.fill_between([-half_time, half_time], low, high, facecolor=(BLUE, 0.2), edgecolor=BLUE)
    ax.plot(0, glitch["peakFreq"], "o", color="black")
    reach = max(2, 1.2 * half_time)
    ax.set(xlim=(-reach, reach), yscale="log", ylim=(3, 10_000), xlabel="time (s)", ylabel="frequency (Hz)")
    ax.set_title(f"{glitch.get('label', 'glitch')}, SNR {glitch['snr']:.0f}", parse_math=False)
    return stamp(ax, glitch.attrs.get("data"))


def plot_gallery(
    classes: Sequence[str] | None = None, data: Choice = "real", seconds: float = 1, named: bool = True
) -> Figure:
    """A picture of one glitch from each class: its energy against time and frequency.

    Parameters
    ----------
    classes : list of str, optional
        By default all 22, or all that the simulator knows. Any other gets a panel that says so.
    data : str
        "real", "simulated", or "auto" for the stand-in only where the real data cannot be had.
    seconds : 1 or 4
        The pictures' width. A class that has only the other width is drawn at that one.
    named : bool
        If false the panels are numbered, for a quiz.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from challenge import glitches
    >>> figure = glitches.plot_gallery(["Blip", "Whistle"], "simulated")
    >>> [ax.get_title() for ax in figure.axes]
    ['Blip', 'Whistle']
    """
    import matplotlib.pyplot as plt

    wanted = pictures.checked_classes(classes)
    if seconds not in (1, 4):
        raise Refusal(f"seconds is {seconds!r}. The pictures are 1 or 4 seconds wide.")
    found = choose(
        data, lambda: pictures.read_real(wanted, seconds), lambda: pictures.simulate(wanted, seconds)
    )
    names = list(found) if classes is None else wanted
    rows = math.ceil(len(names) / 5)
    columns = math.ceil(len(names) / rows)
    figure = plt.figure(figsize=(2.1 * columns + 0.6, 2 * rows + 0.6), layout="constrained")
    for position, name in enumerate(names):
        ax = axes(figure.add_subplot(rows, columns, position + 1))
        ax.set_title(name if named else str(position + 1), size=10)
        if name in found:
            _draw_picture(found[name], ax)
        else:
            ax.text(0.5, 0.5, "The simulator cannot\ndraw this class.", ha="center", va="center", size=9)
            ax.set_axis_off()
            stamp(ax, "simulated")
        if position % columns == 0:
            ax.set_ylabel("frequency (Hz)")
        if position + columns >= len(names):
            ax.set_xlabel("time (s)")
    return figure


def _draw_picture(picture: pictures.Picture, ax: Axes) -> None:
    # The rows of pixels are already spaced logarithmically, so the image just fills the panel.
    ax.imshow(picture.pixels, extent=(0, 1, 0, 1), transform=ax.transAxes, aspect="auto")
    half = picture.seconds / 2
    ax.set(xlim=(-half, half), xticks=[-half, 0, half], ylim=pictures.BAND, yscale="log")
    ticks = [10, 30, 100, 300, 1000]
    ax.set_yticks(ticks, [str(hertz) for hertz in ticks])
    ax.tick_params(labelsize=8)
    stamp(ax, picture.data)
