"""Bagging grows its trees side by side, and boosting one after another."""

from __future__ import annotations

from typing import TYPE_CHECKING

from challenge.course.diagrams.shapes import arrow, box, canvas, label
from grader.figures import GREY, ORANGE

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(ax: Axes | None = None) -> Axes:
    """Draw bagging, whose trees grow side by side, next to boosting, whose trees grow in turn.

    Parameters
    ----------
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from challenge.course.diagrams import bagging_and_boosting
    >>> bagging_and_boosting.draw().figure.savefig("slide.svg")
    """
    ax = canvas(ax, 10, 3.4)
    _bagging(ax)
    _boosting(ax)
    return ax


def _bagging(ax: Axes) -> None:
    label(ax, (2, 3.2), "Bagging: side by side", bold=True)
    box(ax, (2, 2.65), "training rows", colour=GREY)
    for number, across in enumerate([0.7, 2, 3.3], 1):
        arrow(ax, (2, 2.4), (across, 1.85))
        box(ax, (across, 1.5), f"deep tree {number}\non sample {number}", (1.15, 0.7))
        arrow(ax, (across, 1.15), (2 + (across - 2) / 3, 0.6))
    box(ax, (2, 0.35), "average", colour=ORANGE)


def _boosting(ax: Axes) -> None:
    label(ax, (7.3, 3.2), "Boosting: one after another", bold=True)
    box(ax, (5.3, 2.65), "training rows", colour=GREY)
    arrow(ax, (5.3, 2.4), (5.3, 1.85))
    for number, across in enumerate([5.3, 7.3, 9.3], 1):
        box(ax, (across, 1.5), f"small tree {number}", (1.1, 0.7))
        arrow(ax, (across, 1.15), (7.3 + (across - 7.3) / 4, 0.6))
    for across in [6.3, 8.3]:
        arrow(ax, (across - 0.45, 1.5), (across + 0.45, 1.5))
        label(ax, (across, 1.75), "errors\nso far")
    box(ax, (7.3, 0.35), "sum", colour=ORANGE)
