"""Regions of the sky. A region holds the pixels whose centres lie inside it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from challenge import checks
from challenge.hawc.binned import healpix
from challenge.hawc.units import in_unit
from grader.errors import Refusal

MAX_PIXELS = 12 * 1024**2


@dataclass(frozen=True)
class DiscRegion:
    """Everything within a radius of a point.

    Attributes
    ----------
    ra, dec : float
        The centre, in degrees.
    radius : float
        In degrees. A region holds at most 12.6 million pixels.

    Examples
    --------
    >>> from challenge import hawc
    >>> len(hawc.DiscRegion(83.63, 22.02, radius=3).pixels(1024))
    8629
    """

    ra: float
    dec: float
    radius: float

    def __post_init__(self) -> None:
        # The class is frozen, so the converted values cannot simply be assigned.
        vars(self).update({name: in_unit(angle, "deg", name) for name, angle in vars(self).items()})
        checks.number(self.ra, "The region's RA")
        checks.number(self.dec, "The region's Dec", -90, 90)
        checks.positive(self.radius, "The region's radius", 180)

    def pixels(self, nside: int) -> np.ndarray:
        """The ascending RING numbers of the pixels of that `nside` whose centres lie inside."""
        rings = np.arange(1, 4 * healpix.checked_nside(nside))
        first, length, _ = healpix.ring_layout(nside, rings)
        start, stop = healpix.arc(nside, rings, self.ra, self.dec, self.radius)
        size = stop - start
        if size.sum() > MAX_PIXELS:
            raise Refusal(
                f"The region has {size.sum():,} pixels, and the limit is {MAX_PIXELS:,}. "
                "Use a smaller region or nside."
            )
        # Every ring's arc from start to stop, end to end. An arc may run past RA 0, and so wraps round.
        place = np.arange(size.sum()) + np.repeat(stop - size.cumsum(), size)
        return np.sort(np.repeat(first, size) + place % np.repeat(length, size))


class PolygonRegion:
    """The inside of the great-circle arcs that join some corners. It need not be convex.

    Parameters
    ----------
    corners : array of shape (corners, 2)
        Three or more (RA, Dec) pairs in degrees, in order, all within 85 degrees of their centre.

    Examples
    --------
    An eighth of the sky:

    >>> from challenge import hawc
    >>> octant = hawc.PolygonRegion([(0, 0), (90, 0), (0, 90)])
    >>> round(12 * 64**2 / len(octant.pixels(64)))
    8
    """

    def __init__(self, corners: ArrayLike) -> None:
        self.corners = checks.numbers(in_unit(corners, "deg", "corners"), "The polygon's corners")
        if self.corners.ndim != 2 or self.corners.shape[1] != 2 or len(self.corners) < 3:
            raise Refusal(
                f"A polygon needs three or more (RA, Dec) pairs, not the shape {self.corners.shape}."
            )
        checks.numbers(self.corners[:, 1], "The polygon's Dec", -90, 90)
        self._vectors = healpix.vector(*self.corners.T)
        x, y, z = self._vectors.mean(axis=0)
        ra, dec = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        radius = healpix.polar(self._vectors, ra, dec)[0].max()
        if radius > 85:
            raise Refusal("The polygon's corners must lie within 85 degrees of their centre.")
        self._enclosing_disc = DiscRegion(ra, dec, radius + 1e-6)

    def __repr__(self) -> str:
        return f"PolygonRegion({self.corners.tolist()})"

    def _projected(self, vectors: np.ndarray) -> np.ndarray:
        """The gnomonic projection, in which great circles are straight."""
        local = vectors @ healpix.local_axes(self._enclosing_disc.ra, self._enclosing_disc.dec).T
        return local[:, :2] / local[:, 2:]

    def pixels(self, nside: int) -> np.ndarray:
        """The ascending RING numbers of the pixels of that `nside` whose centres lie inside."""
        from matplotlib.path import Path

        near = self._enclosing_disc.pixels(nside)
        centres = self._projected(healpix.vector(*healpix.position(nside, near)))
        return near[Path(self._projected(self._vectors)).contains_points(centres)]


Region = DiscRegion | PolygonRegion
