"""A network with one hidden layer: scores go forwards, and errors backwards."""

from __future__ import annotations

from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np

from challenge.course.diagrams.shapes import arrow, canvas, label
from grader.figures import BLUE, ORANGE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LAYERS = {"features": 3, "hidden units": 5, "a score for each class": 4}


def draw(ax: Axes | None = None, backwards: bool = False) -> Axes:
    """Draw a network with one hidden layer.

    Parameters
    ----------
    ax : Axes, optional
        Where to draw. By default, a new figure.
    backwards : bool
        Also show the way that backpropagation takes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from challenge.course.diagrams import network
    >>> network.draw(backwards=True).figure.savefig("slide.svg")
    """
    ax = canvas(ax, 7, 3.7)
    layers = []
    for across, (name, size) in zip([1.2, 3.5, 5.8], _LAYERS.items(), strict=True):
        heights = 1.85 + 0.45 * (np.arange(size) - (size - 1) / 2)
        layers.append([(across, height) for height in heights])
        ax.scatter([across] * size, heights, s=330, color="white", edgecolor=BLUE, linewidth=1.5, zorder=3)
        label(ax, (across, 3.1), name, bold=True)
    for number, (left, right) in enumerate(pairwise(layers), 1):
        for start, end in product(left, right):
            ax.plot(*zip(start, end, strict=True), color="0.7", linewidth=0.7)
        label(ax, ((left[0][0] + right[0][0]) / 2, 0.85), f"weights $W_{number}$")
    arrow(ax, (1.2, 3.35), (5.8, 3.35), BLUE)
    label(ax, (3.5, 3.52), "forwards: each unit takes a weighted sum of the layer before it")
    if backwards:
        arrow(ax, (5.8, 0.45), (1.2, 0.45), ORANGE)
        label(ax, (3.5, 0.25), "backwards: each unit takes a weighted sum of the errors after it")
    return ax
