"""A kernel of three weights slides along a short series."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from challenge.course.diagrams.shapes import arrow, box, canvas, label
from grader.figures import BLUE, COLOURS, ORANGE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SERIES = [0, 0, 0, 1, 3, 1, 0, 0, 0]
_KERNEL = [1, 2, 1]
_POSITION = 3
_CELL = 0.55


def draw(ax: Axes | None = None) -> Axes:
    """Draw a kernel of three weights as it slides along a short series.

    Parameters
    ----------
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from challenge.course.diagrams import convolution
    >>> convolution.draw().figure.savefig("slide.svg")
    """
    ax = canvas(ax, 7, 2.9)
    covered = range(_POSITION, _POSITION + len(_KERNEL))

    def across(position: float) -> float:
        return 1.7 + _CELL * position

    def cell(position: int, height: float, value: int, colour: str) -> None:
        box(ax, (across(position), height), str(value), (0.5, 0.42), colour)

    for position, value in enumerate(_SERIES):
        cell(position, 2.5, value, ORANGE if position in covered else BLUE)
    for position, weight in zip(covered, _KERNEL, strict=True):
        label(ax, (across(position), 2.1), "×")
        cell(position, 1.7, weight, COLOURS[2])
        arrow(ax, (across(position), 1.47), (across(_POSITION + 1), 0.75))
    for position, value in enumerate(np.correlate(_SERIES, _KERNEL).tolist()):
        cell(position + 1, 0.5, value, ORANGE if position == _POSITION else BLUE)
    arrow(ax, (across(covered.stop) - 0.15, 1.7), (across(covered.stop + 1), 1.7))
    label(ax, (across(covered.stop + 1) + 0.1, 1.7), "slides on", align="left")
    label(ax, (across(_POSITION) - 0.1, 1.1), "add up", align="right")
    for name, height in [("series $x$", 2.5), ("kernel $k$", 1.7), ("output $y$", 0.5)]:
        label(ax, (0.3, height), name, align="left", bold=True)
    return ax
