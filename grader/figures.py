"""Matplotlib figures of results, and the stamp that says which data a figure shows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:  # matplotlib is slow to import, so only the first figure does
    from matplotlib.axes import Axes

    from grader.display.figure_stamp import FigureStamp
    from grader.scoring.confusion import Confusion

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
"""Okabe and Ito's, which colour-blind readers can tell apart."""
BLUE, ORANGE, GREY = COLOURS[0], COLOURS[1], "0.65"


def stamp(ax: Axes, data: str | None) -> Axes:
    """Say that what is drawn in the figure of `ax` is "real" or "simulated", or with `None` a diagram.

    A plot that got `ax` from `axes` speaks only for what it has drawn since.
    """
    _stamp_of(ax).vouch(data)
    return ax


def axes(ax: Axes | None, size: tuple[float, float] = (7, 4)) -> Axes:
    """`ax`, or the axes of a new figure of that size in inches, for a plot that ends with `stamp`."""
    import matplotlib.pyplot as plt

    if ax is None:
        ax = plt.subplots(figsize=size, layout="constrained")[1]
    _stamp_of(ax).begin_plot()
    return ax


def _stamp_of(ax: Axes) -> FigureStamp:
    from grader.display.figure_stamp import FigureStamp

    figure = ax.get_figure(root=True)
    assert figure is not None
    return FigureStamp.of(figure)


def plot_confusion(matrix: Confusion, ax: Axes | None = None, normalise: bool = True) -> Axes:
    """Cells are coloured by their share of the true class, and labelled with it or with the count."""
    size = len(matrix.labels)
    ax = axes(ax, (3.5 + 0.27 * size, 2.5 + 0.27 * size))
    shares = matrix.shares
    image = ax.imshow(100 * shares, cmap="Blues", vmin=0, vmax=100)
    for i, j in np.argwhere(matrix.counts):
        percent = "<1" if shares[i, j] < 0.005 else f"{100 * shares[i, j]:.0f}"
        text = percent if normalise else str(matrix.counts[i, j])
        ax.text(
            j, i, text, ha="center", va="center", size=8, color="white" if shares[i, j] > 0.55 else "black"
        )
    rows = [f"{label} ({total:,})" for label, total in zip(matrix.labels, matrix.counts.sum(1), strict=True)]
    ax.set_xticks(
        range(size), matrix.labels, rotation=55, ha="right", rotation_mode="anchor", parse_math=False
    )
    ax.set_yticks(range(size), rows, parse_math=False)
    ax.set(xlabel="predicted class", ylabel="true class (rows)")
    ax.tick_params(labelsize=9)
    ax.grid(False)
    ax.figure.colorbar(image, ax=ax, shrink=0.6, label="share of the true class (%)")
    return ax
