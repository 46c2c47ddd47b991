"""HEALPix: twelve patches of equal area, each cut into nside by nside pixels."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from challenge.course.diagrams.shapes import canvas, label
from challenge.hawc.binned import healpix
from grader.figures import BLUE, GREY, ORANGE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NSIDE = 4


def _flattened(ra: np.ndarray, dec: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hammer's projection, which keeps areas, in inches on the canvas."""
    half_longitude = np.radians(ra % 360 - 180) / 2
    latitude = np.radians(dec)
    scale = 1.6 / np.sqrt(1 + np.cos(latitude) * np.cos(half_longitude))
    return 3.4 + 2 * scale * np.cos(latitude) * np.sin(half_longitude), 2 + scale * np.sin(latitude)


def draw(ax: Axes | None = None) -> Axes:
    """Draw the whole sky in HEALPix's twelve patches, and its pixels at an nside of 4.

    Parameters
    ----------
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from challenge.course.diagrams import sky_pixels
    >>> sky_pixels.draw().figure.savefig("slide.svg")
    """
    ax = canvas(ax, 6.8, 3.8)
    ra, dec = np.meshgrid(np.linspace(0.01, 359.99, 720), np.linspace(-89.99, 89.99, 360))
    patches = healpix.pixel_at(1, ra, dec)
    (x, y) = _flattened(ra, dec)
    for patch in range(12):
        ax.contour(x, y, patches == patch, levels=[0.5], colors=GREY, linewidths=1)
    for side in (0, -1):
        ax.plot(x[:, side], y[:, side], color=GREY, linewidth=1)

    centres = healpix.position(NSIDE, np.arange(12 * NSIDE**2))
    chosen = healpix.pixel_at(1, *centres) == 6
    x, y = _flattened(*centres)
    ax.plot(x[~chosen], y[~chosen], ".", color=BLUE)
    ax.plot(x[chosen], y[chosen], "D", color=ORANGE, markersize=5)
    label(ax, (3.4, 0.15), f"The whole sky. The diamonds are the {NSIDE} by {NSIDE} pixels of one patch.")
    return ax
