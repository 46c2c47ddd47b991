"""Cross-validation: each fold in turn is held out, while the test rows stay apart."""

from __future__ import annotations

from typing import TYPE_CHECKING

from challenge.course.diagrams.shapes import arrow, box, canvas, label
from grader.figures import BLUE, GREY, ORANGE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FOLDS = 5


def draw(ax: Axes | None = None) -> Axes:
    """Draw five-fold cross-validation, with the test rows kept apart.

    Parameters
    ----------
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from challenge.course.diagrams import folds
    >>> folds.draw().figure.savefig("slide.svg")
    """
    ax = canvas(ax, 9, 3.2)
    label(ax, (3.4, 3), "the training rows, in five folds", bold=True)
    for turn in range(FOLDS):
        height = 2.55 - 0.48 * turn
        label(ax, (0.5, height), f"model {turn + 1}")
        for fold in range(FOLDS):
            text, colour = ("validate", ORANGE) if fold == turn else ("fit", BLUE)
            box(ax, (1.5 + 0.95 * fold, height), text, (0.9, 0.38), colour)
        arrow(ax, (5.8, height), (6.2, height))
        label(ax, (6.6, height), f"score {turn + 1}")
    label(ax, (6.6, 0.2), "their mean", bold=True)
    label(ax, (8.1, 3), "the test rows", bold=True)
    box(ax, (8.1, 1.59), "not used\nuntil the end", (1.4, 2.3), GREY)
    return ax
