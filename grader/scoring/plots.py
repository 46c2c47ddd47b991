"""Draws a report's pictures with matplotlib."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from grader.display.blocks import HeatMap
from grader.display.charts import COLOURS, Chart
from grader.figures import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_chart(chart: Chart, ax: Axes | None = None) -> Axes:
    ax = axes(ax, (5.5, 4.5))
    for curve, colour in zip(chart.curves, cycle(COLOURS)):
        if curve.style == "steps":
            ax.stairs(curve.y, curve.x, color=colour, linewidth=1.5)
        else:
            style = {"line": "-", "dots": "o-", "guide": "--"}[curve.style]
            ax.plot(curve.x, curve.y, style, color="0.45" if curve.style == "guide" else colour)
    drawn = [*ax.patches, *ax.lines][-len(chart.curves) :]
    legend = ax.legend(drawn, [curve.name for curve in chart.curves])
    labels = [ax.set_title(chart.title), ax.set_xlabel(chart.x_label), ax.set_ylabel(chart.y_label)]
    for text in [*labels, *legend.get_texts()]:
        text.set_parse_math(False)
    return ax


def plot_heat_map(matrix: HeatMap, ax: Axes | None = None) -> Axes:
    """Cells are coloured by their share of the true class, and labelled with it or with the count."""
    size = len(matrix.labels)
    ax = axes(ax, (3.5 + 0.27 * size, 2.5 + 0.27 * size))
    shares = np.zeros((size, size))
    for true, cells in enumerate(matrix.cells()):
        for called, (share, text) in cells.items():
            shares[true, called] = share
            ax.text(
                called,
                true,
                text,
                ha="center",
                va="center",
                size=8,
                color="white" if share > 0.55 else "black",
            )
    image = ax.imshow(100 * shares, cmap="Blues", vmin=0, vmax=100)
    rows = [f"{label} ({matrix.total(row)})" for row, label in enumerate(matrix.labels)]
    ax.set_xticks(
        range(size), matrix.labels, rotation=55, ha="right", rotation_mode="anchor", parse_math=False
    )
    ax.set_yticks(range(size), rows, parse_math=False)
    ax.set(xlabel="predicted class", ylabel="true class (rows)")
    ax.tick_params(labelsize=9)
    ax.grid(False)
    ax.figure.colorbar(image, ax=ax, shrink=0.6, label="share of the true class (%)")
    return ax
