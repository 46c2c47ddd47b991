"""Boxes and arrows for the diagrams. Positions are in inches from the bottom left."""

from __future__ import annotations

from typing import TYPE_CHECKING

from grader.figures import BLUE, axes, stamp

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Point = tuple[float, float]


def canvas(ax: Axes | None, width: float, height: float) -> Axes:
    """Bare axes of that size, which carry no stamp since they show no data."""
    ax = axes(ax, (width, height))
    ax.set(xlim=(0, width), ylim=(0, height), aspect="equal")
    ax.set_axis_off()
    return stamp(ax, None)


def box(ax: Axes, centre: Point, text: str = "", size: Point = (1.3, 0.5), colour: str = BLUE) -> None:
    from matplotlib.colors import to_rgba
    from matplotlib.patches import FancyBboxPatch

    corner = (centre[0] - size[0] / 2, centre[1] - size[1] / 2)
    style = "round,pad=0,rounding_size=0.05"
    ax.add_patch(FancyBboxPatch(corner, *size, style, facecolor=to_rgba(colour, 0.2), edgecolor=colour))
    label(ax, centre, text)


def label(ax: Axes, place: Point, text: str, align: str = "center", bold: bool = False) -> None:
    ax.text(*place, text, ha=align, va="center", size=9.5, weight="bold" if bold else "normal")


def arrow(ax: Axes, start: Point, end: Point, colour: str = "0.3") -> None:
    ax.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": colour, "shrinkA": 1, "shrinkB": 1})
