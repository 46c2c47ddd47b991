"""Stacking: a second model learns from the predictions of several first ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

from challenge.course.diagrams.shapes import arrow, box, canvas, label
from grader.figures import GREY, ORANGE

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(ax: Axes | None = None) -> Axes:
    """Draw a stack: a second model that learns from the predictions of several first ones.

    Parameters
    ----------
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from challenge.course.diagrams import stacking
    >>> stacking.draw().figure.savefig("slide.svg")
    """
    ax = canvas(ax, 9.4, 2.8)
    box(ax, (0.6, 1.2), "features", (1, 0.5), GREY)
    label(ax, (2.5, 2.55), "members", bold=True)
    label(ax, (4.7, 2.55), "out-of-fold\npredictions", bold=True)
    for member, height in [("forest", 1.95), ("boosted trees", 1.2), ("neighbours", 0.45)]:
        arrow(ax, (1.1, 1.2), (1.85, height))
        box(ax, (2.5, height), member)
        arrow(ax, (3.15, height), (3.9, height))
        box(ax, (4.7, height), "a probability\nfor each class", (1.6, 0.55), GREY)
        arrow(ax, (5.5, height), (6.3, 1.2 + (height - 1.2) / 4))
    box(ax, (7, 1.2), "second model", (1.4, 0.7), ORANGE)
    arrow(ax, (7.7, 1.2), (8.3, 1.2))
    box(ax, (8.8, 1.2), "class", (1, 0.5), GREY)
    return ax
