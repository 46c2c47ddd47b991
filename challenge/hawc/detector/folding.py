"""The counts that a source adds to each pixel of some maps.

A fit changes one thing at a time, so each step of the calculation remembers its last few results.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from challenge.hawc.binned import healpix
from challenge.hawc.binned.maps import Maps
from challenge.hawc.detector.response import Response
from challenge.hawc.model.sources import Source

Kept = TypeVar("Kept")


def gaussians(squared: np.ndarray, share: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The density per deg² of a mixture of Gaussians, at squared angles."""
    exponent = np.multiply.outer(squared, -0.5 / variance)
    # Underflow is slow, and nothing so faint matters.
    return np.exp(np.maximum(exponent, -60, out=exponent), out=exponent) @ (share / (2 * np.pi * variance))


class Folding(ABC):
    """One source, seen through a response in the pixels of some maps."""

    def __init__(self, source: Source, maps: Maps, response: Response) -> None:
        self.source, self.maps, self.response = source, maps, response
        self.rows, self.area = response.rows(maps.bins), healpix.pixel_area(maps.nside)
        self._kept: dict[str, dict[Hashable, Any]] = {}

    def remember(self, step: str, key: Hashable, compute: Callable[[], Kept], most: int = 3) -> Kept:
        kept = self._kept.setdefault(step, {})
        kept[key] = kept.pop(key) if key in kept else compute()
        if len(kept) > most:
            del kept[next(iter(kept))]
        return kept[key]

    @property
    def place(self) -> tuple[float, float]:
        """Where the detector sees the source."""
        source, response = self.source, self.response
        return source.ra.value + response.ra_offset.value, source.dec.value + response.dec_offset.value

    def psf(self) -> tuple[np.ndarray, np.ndarray]:
        return self.response.psf(self.source.dec.value, self.rows)

    def unit_counts(self) -> np.ndarray:
        """Expected counts for K = 1, as (bins, pixels)."""
        source = self.source
        flux = self.maps.transits * source.spectrum.shape(self.response.energy)
        shape = source.morphology.state() if source.morphology else ()
        key = (source.ra.value, source.dec.value, self.response.state(), shape, flux.tobytes())
        return self.remember("counts", key, lambda: self.fold(flux))

    @abstractmethod
    def fold(self, flux: np.ndarray) -> np.ndarray: ...


class PointFolding(Folding):
    def fold(self, flux: np.ndarray) -> np.ndarray:
        dec = self.source.dec.value
        image = self.remember("image", (self.place, dec, self.response.state()), self._image)
        return self.response.rate(flux, dec, self.rows)[:, None] * image

    def _image(self) -> np.ndarray:
        """The PSF, integrated over each pixel."""
        maps, (share, variance), width = self.maps, self.psf(), np.sqrt(self.area)
        centre = healpix.vector(*self.place)

        def squared(vectors: np.ndarray) -> np.ndarray:
            # With chords for angles, a Gaussian adds up to one on the sphere too.
            return (2 - 2 * vectors @ centre) * np.degrees(1) ** 2

        # Gaussians much wider than a pixel need only its centre, and its variance added to theirs. The others
        # get Gauss-Legendre quadrature. The split ignores psf_scale, so that the image is smooth in it.
        sigma = np.sqrt(variance) / self.response.psf_scale.value
        narrow, distance = sigma < 2.5 * width, squared(maps.vectors)
        image = np.array(
            [
                gaussians(distance, s[~n], v[~n] + self.area / 12)
                for s, v, n in zip(share, variance, narrow, strict=True)
            ]
        )
        if narrow.any():
            near = np.flatnonzero(distance < (6 * np.sqrt(variance[narrow].max()) + 1.5 * width) ** 2)
            nodes, weights = np.polynomial.legendre.leggauss(min(int(2.5 * width / sigma.min()) + 2, 64))
            u, v = (axis.ravel() / 2 for axis in np.meshgrid(nodes, nodes))
            inside = squared(healpix.vector(*healpix.position(maps.nside, maps.pixels[near, None], u, v)))
            for row in np.flatnonzero(narrow.any(axis=1)):
                density = gaussians(inside, share[row, narrow[row]], variance[row, narrow[row]])
                image[row, near] += density @ np.outer(weights, weights).ravel() / 4
        return image * self.area
