"""An autoencoder: layers that narrow to a code, and widen again."""

from __future__ import annotations

from typing import TYPE_CHECKING

from challenge.course.diagrams.shapes import arrow, box, canvas, label
from grader.figures import BLUE, ORANGE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LAYERS = [
    ("6\nfeatures", 1.3),
    ("hidden\nlayers", 1.9),
    ("code:\n2", 0.55),
    ("hidden\nlayers", 1.9),
    ("6\nrebuilt", 1.3),
]


def draw(ax: Axes | None = None) -> Axes:
    """Draw an autoencoder that rebuilds 6 features from a code of 2 numbers.

    Parameters
    ----------
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from challenge.course.diagrams import autoencoder
    >>> autoencoder.draw().figure.savefig("slide.svg")
    """
    ax = canvas(ax, 7, 3)
    for number, (name, height) in enumerate(_LAYERS):
        across = 0.7 + 1.4 * number
        box(ax, (across, 1.5), name, (0.85, height), ORANGE if number == 2 else BLUE)
        if number:
            arrow(ax, (across - 0.97, 1.5), (across - 0.43, 1.5))
    label(ax, (2.1, 2.7), "encoder", bold=True)
    label(ax, (4.9, 2.7), "decoder", bold=True)
    ax.plot([0.7, 0.7, 6.3, 6.3], [0.8, 0.35, 0.35, 0.8], "--", color="0.4", linewidth=1)
    label(ax, (3.5, 0.17), "the loss compares the two ends")
    return ax
