"""HEALPix pixels in RING order (Gorski et al. 2005, ApJ 622, 759), and directions on the sky.

Angles are in degrees. Rings of constant declination are numbered 1 to 4 nside - 1 from the north.
healpy is under the GPL, and importing astropy-healpix takes about as long as a whole fit.
"""

import numpy as np
from numpy.typing import ArrayLike

from grader.errors import Refusal


def checked_nside(nside: float) -> int:
    if nside not in [2**power for power in range(14)]:
        raise Refusal(f"nside is {nside}. It must be a power of two, up to 8192.")
    return int(nside)


def pixel_area(nside: int) -> float:
    """In square degrees."""
    return 4 * 180**2 / np.pi / (12 * nside**2)


def ring_layout(nside: int, ring: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each ring's first pixel, its number of pixels, and the first one's RA in pixel widths."""
    quarter = np.minimum(np.minimum(ring, 4 * nside - ring), nside)
    cap = 2 * quarter * (quarter - 1)
    first = np.where(ring > 3 * nside, 12 * nside**2 - cap - 4 * quarter, cap + 4 * nside * (ring - quarter))
    return first, 4 * quarter, np.where((quarter == nside) & ((ring - nside) % 2 == 1), 0, 0.5)


def ring_of(nside: int, pixels: np.ndarray) -> np.ndarray:
    return np.searchsorted(ring_layout(nside, np.arange(1, 4 * nside))[0], pixels, side="right")


def position(
    nside: int, pixels: np.ndarray, u: ArrayLike = 0, v: ArrayLike = 0
) -> tuple[np.ndarray, np.ndarray]:
    """RA and Dec of pixel centres, or of the points `u` and `v` (-1/2 to 1/2) along the pixels' two sides."""
    ring = ring_of(nside, pixels)
    first, length, shift = ring_layout(nside, ring)
    face, place = np.divmod(pixels - first, length // 4)
    # In the HEALPix projection, in units of 45 degrees, every pixel is the same diamond.
    middle = 2 * face + 1
    x = middle + (2 * (place + shift) - length // 4 + np.subtract(u, v)) / nside
    y = (2 * nside - ring + np.add(u, v)) / nside
    squeeze = np.minimum(2 - np.abs(y), 1)
    sine = np.where(squeeze < 1, np.sign(y) * (1 - squeeze**2 / 3), 2 * y / 3)
    return 45 * (middle + (x - middle) / squeeze) % 360, np.degrees(np.arcsin(sine))


def pixel_at(nside: int, ra: ArrayLike, dec: ArrayLike) -> np.ndarray:
    """The pixels that hold these directions. A pixel is found by counting the edges on its two diagonals."""
    sine, turn = np.sin(np.radians(dec)), np.mod(ra, 360) / 90 % 4
    rising, falling = (np.floor(nside * (0.5 + turn + s * 0.75 * sine)).astype(np.int64) for s in (-1, 1))
    belt_ring = 2 * nside + rising - falling
    belt_place = (rising + falling - nside + 1 + (belt_ring - nside) % 2) // 2
    height = nside * np.sqrt(3 * (1 - np.abs(sine)))
    from_pole = (np.floor(turn % 1 * height) + np.floor((1 - turn % 1) * height) + 1).astype(np.int64)
    in_belt = np.abs(sine) <= 2 / 3
    ring = np.where(in_belt, belt_ring, np.where(sine > 0, from_pole, 4 * nside - from_pole))
    first, length, _ = ring_layout(nside, ring)
    return first + np.where(in_belt, belt_place, (turn * from_pole).astype(np.int64)) % length


def arc(
    nside: int, ring: np.ndarray, ra: ArrayLike, dec: float, radius: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Start and stop of the places in each ring within `radius` of a point. They may run past either end."""
    first, length, shift = ring_layout(nside, ring)
    here, there = np.radians(dec), np.radians(position(nside, first)[1])
    cosine = (np.cos(np.radians(radius)) - np.sin(here) * np.sin(there)) / (np.cos(here) * np.cos(there))
    half = np.arccos(np.clip(cosine, -1, 1)) / (2 * np.pi) * length
    centre = np.mod(ra, 360) / 360 * length - shift
    start, stop = np.ceil(centre - half).astype(np.int64), np.ceil(centre + half).astype(np.int64)
    return start, stop


def vector(ra: ArrayLike, dec: ArrayLike) -> np.ndarray:
    """Unit vectors, along a new last axis."""
    ra, dec = np.broadcast_arrays(np.radians(ra), np.radians(dec))
    return np.stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)], axis=-1)


def local_axes(ra: float, dec: float) -> np.ndarray:
    """Rows that point east, north and up at a place on the sky."""
    return vector([ra + 90, ra, ra], [0, dec + 90, dec])


def polar(vectors: np.ndarray, ra: float, dec: float) -> tuple[np.ndarray, np.ndarray]:
    """Distance from a point in degrees, and bearing from north through east in radians."""
    east, north, up = np.moveaxis(vectors @ local_axes(ra, dec).T, -1, 0)
    return np.degrees(np.arctan2(np.sqrt(east**2 + north**2), up)), np.arctan2(east, north)


def displaced(ra: float, dec: float, east: ArrayLike, north: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """RA and Dec at the end of a great-circle step from a point."""
    east, north = np.broadcast_arrays(np.radians(east), np.radians(north))
    angle = np.hypot(east, north)
    along = np.sinc(angle / np.pi)
    ends = np.stack([east * along, north * along, np.cos(angle)], axis=-1) @ local_axes(ra, dec)
    x, y, z = np.moveaxis(ends, -1, 0)
    return np.degrees(np.arctan2(y, x)) % 360, np.degrees(np.arctan2(z, np.hypot(x, y)))
