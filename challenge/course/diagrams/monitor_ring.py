"""The LHC from above: arcs, insertion regions, and the monitors that watch the beam swing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from challenge.course.diagrams.shapes import canvas, label
from grader.figures import BLUE, GREY, ORANGE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

REGIONS = ["ATLAS", "ALICE", "cleaning", "acceleration", "CMS", "beam dump", "cleaning", "LHCb"]
EXPERIMENTS = {"ATLAS", "ALICE", "CMS", "LHCb"}
RADIUS = 1.5


def _place(lap: ArrayLike, radius: ArrayLike) -> np.ndarray:
    """The x and y of a share of a lap, clockwise from the bottom."""
    angle = 2 * np.pi * np.asarray(lap)
    return np.array([3 - radius * np.sin(angle), 2.2 - radius * np.cos(angle)])


def draw(ax: Axes | None = None) -> Axes:
    """Draw the LHC from above, with the monitors that watch the beam swing.

    Not to scale: the real ring has far more monitors and swings, and a swing is about a millimetre.

    Parameters
    ----------
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from challenge.course.diagrams import monitor_ring
    >>> monitor_ring.draw().figure.savefig("slide.svg")
    """
    ax = canvas(ax, 8.2, 4.4)
    for number, purpose in enumerate(REGIONS):
        stretch = number / 8 + np.linspace(-0.02, 0.02, 10)
        (region,) = ax.plot(
            *_place(stretch, RADIUS), color=GREY, linewidth=22, alpha=0.5, solid_capstyle="butt"
        )
        x, y = _place(number / 8, RADIUS + 0.45)
        align = "center" if number % 4 == 0 else "right" if number < 4 else "left"
        label(ax, (x, y), f"IR{number + 1}\n{purpose}", align, bold=purpose in EXPERIMENTS)

    lap = np.linspace(0, 1, 600)
    (ideal,) = ax.plot(*_place(lap, RADIUS), color=GREY, linewidth=1)
    (beam,) = ax.plot(*_place(lap, RADIUS + 0.1 * np.sin(2 * np.pi * 9 * lap)), color=BLUE)
    monitors = np.arange(48) / 48
    readings = RADIUS + 0.1 * np.sin(2 * np.pi * 9 * monitors)
    faulty = np.arange(48) == 33
    (good,) = ax.plot(*_place(monitors, readings)[:, ~faulty], "o", color=BLUE, markersize=4)
    (bad,) = ax.plot(*_place(monitors, RADIUS - 0.4)[:, faulty], "X", color=ORANGE, markersize=9)

    label(ax, (3, 2.2), "27 km around\n(not to scale)")
    names = ["insertion region (IR)", "ideal path", "beam on one turn", "a BPM's reading", "a faulty reading"]
    ax.legend([region, ideal, beam, good, bad], names, loc="center right", frameon=False, labelspacing=1.2)
    return ax
