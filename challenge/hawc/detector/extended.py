"""Folding for extended sources. Each part has the acceptance of its own declination, and the centre's PSF."""

from functools import lru_cache

import numpy as np
from scipy import sparse, special

from challenge.hawc.binned import healpix
from challenge.hawc.binned.maps import Maps
from challenge.hawc.detector.folding import Folding
from challenge.hawc.detector.response import Response
from challenge.hawc.model.morphologies import Image, Round
from challenge.hawc.model.sources import Source

ORDERS = range(4)
"""Harmonics of the bearing. A round source has them because the acceptance changes with declination."""

MARGIN = 6
"""How far outside the maps, in degrees, emission still scatters into them."""


class _Extended(Folding):
    """Samples the smeared sky at the centres of pixels, or of parts of pixels if the PSF is finer."""

    def __init__(self, source: Source, maps: Maps, response: Response) -> None:
        super().__init__(source, maps, response)
        self.sigma = max(float(np.sqrt(self.psf()[1].min())), 0.05)
        parts = int(np.ceil(np.sqrt(self.area) / (1.3 * self.sigma)))
        u, v = ((axis.ravel() + 0.5) / parts - 0.5 for axis in np.indices((parts, parts)))
        self.points = healpix.vector(*healpix.position(maps.nside, maps.pixels[:, None], u, v))
        self.blur = self.area / parts**2 / 12

    def acceptance(self, dec: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the bands that matter: their weights at each `dec`, and their (bands, bins, energies) table."""
        low, high = self.response.coverage
        weights = self.response.band_weights(dec) * ((dec >= low) & (dec <= high))
        bands = np.flatnonzero(weights.reshape(len(weights), -1).any(axis=1))
        return weights[bands], self.response.acceptance[bands][:, self.rows]


def _bessel(order: int, x: np.ndarray) -> np.ndarray:
    """By recurrence, which for low orders is ten times faster than `special.jv`."""
    x = np.maximum(x, 1e-4)
    lower, upper = special.j0(x), special.j1(x)
    for n in range(1, order):
        lower, upper = upper, 2 * n / x * upper - lower
    return upper if order else lower


class _Hankel:
    """Fourier-Bessel series on a disc of radius `reach`, in which smearing by a PSF is a multiplication."""

    def __init__(self, reach: int, highest: int) -> None:
        core = np.r_[0, np.geomspace(0.002, 0.1, 21)[:-1], np.geomspace(0.1, 1, 48)[:-1]]
        self.reach, self.edges = reach, np.r_[core, np.arange(20, 20 * reach + 1) / 20]
        self.middles = (self.edges[1:] + self.edges[:-1]) / 2
        self.radii = reach * np.linspace(0, 1, 100 + 15 * reach) ** 2
        zeros = np.array([special.jn_zeros(m, int(highest * reach / np.pi)) for m in ORDERS])
        self.k = zeros / reach
        norm = np.pi * (reach * special.jv(np.c_[ORDERS] + 1, zeros)) ** 2
        self.forward = np.array([_bessel(m, np.outer(self.middles, self.k[m])) / norm[m] for m in ORDERS])
        self.back = np.array([_bessel(m, np.outer(self.k[m], self.radii)) for m in ORDERS])


_hankel = lru_cache(maxsize=4)(_Hankel)


class RoundFolding(_Extended):
    """Works on radial profiles, so the cost of smearing does not grow with the number of pixels."""

    reach = 0

    def fold(self, flux: np.ndarray) -> np.ndarray:
        shape, dec = self.source.morphology, self.source.dec.value
        assert isinstance(shape, Round)
        series, to_pixels = self.remember("pixels", self.place, self._geometry)
        harmonics, acceptance = self.remember("bands", (dec, series), lambda: self._harmonics(series))
        transfer = self.remember("psf", (dec, series, self.response.state()), lambda: self._transfer(series))
        key = (shape.state(), series)
        rings = self.remember("rings", key, lambda: shape.rings(series.edges, self.response.energy))
        events = acceptance * flux if len(rings) > 1 else (acceptance @ flux)[..., None]
        profiles = np.einsum("dkm,dbk->mbk", harmonics, np.tensordot(events, rings, 1))
        smeared = (profiles @ series.forward * transfer) @ series.back
        return np.maximum(
            (to_pixels @ smeared.transpose(0, 2, 1).reshape(-1, len(self.rows))).T, 0, order="C"
        )

    def _geometry(self) -> tuple[_Hankel, sparse.csr_array]:
        """The series, and the matrix that takes its harmonics at `radii` to counts in pixels."""
        distance, bearing = healpix.polar(self.points, *self.place)
        if distance.max() + MARGIN - 1 > self.reach:  # with slack, so that a moving source keeps its series
            self.reach = int(np.ceil(distance.max())) + MARGIN
        series = _hankel(self.reach, 10 * int(np.ceil(0.55 / self.sigma)))
        size = len(series.radii)
        below = (np.sqrt(distance / series.reach) * (size - 1)).astype(int)
        upper = (distance - series.radii[below]) / np.diff(series.radii)[below]
        angular = np.cos(bearing[..., None, None] * ORDERS) * self.area / distance.shape[1]
        values = np.stack([1 - upper, upper], axis=-1)[..., None] * angular
        columns = (below[..., None] + [0, 1])[..., None] + size * np.array(ORDERS)
        starts = np.arange(len(distance) + 1) * values[0].size
        layout = (len(distance), len(ORDERS) * size)
        return series, sparse.csr_array((values.ravel(), columns.ravel(), starts), layout)

    def _harmonics(self, series: _Hankel) -> tuple[np.ndarray, np.ndarray]:
        bearing, radius = np.pi * (np.arange(12) + 0.5) / 12, series.middles[:, None]
        _, dec = healpix.displaced(
            0, self.source.dec.value, radius * np.sin(bearing), radius * np.cos(bearing)
        )
        weights, acceptance = self.acceptance(dec)
        return weights @ (
            np.cos(np.outer(bearing, ORDERS)) * np.where(ORDERS, 2, 1) / len(bearing)
        ), acceptance

    def _transfer(self, series: _Hankel) -> np.ndarray:
        share, variance = self.psf()
        exponent = np.minimum(np.multiply.outer(variance + self.blur, series.k**2 / 2), 60)
        return np.einsum("bg,bgmk->mbk", share, np.exp(-exponent))


class ImageFolding(_Extended):
    """Works on a square grid around the source, where each Gaussian of the PSF smears one axis at a time."""

    def fold(self, flux: np.ndarray) -> np.ndarray:
        shape, dec = self.source.morphology, self.source.dec.value
        assert isinstance(shape, Image)
        half = int(shape.extent / shape.step + 1e-9)
        axis = shape.step * np.arange(-half, half + 1)
        cells = self.remember("cells", shape.state(), lambda: shape.cells(axis, self.response.energy), 1)
        weights, acceptance = self.remember(
            "bands", dec, lambda: self.acceptance(healpix.displaced(0, dec, axis, axis[:, None])[1])
        )
        events = acceptance * flux if cells.shape[2] > 1 else (acceptance @ flux)[..., None]
        skies = np.einsum("dne,dbne->bne", weights, np.tensordot(events, cells, (2, 2)))
        distance, bearing = self.remember(
            "pixels", self.place, lambda: healpix.polar(self.points, *self.place)
        )
        targets = distance * np.array([np.cos(bearing), np.sin(bearing)])
        share, variance = self.psf()
        variance = np.maximum(variance + self.blur, shape.step**2 / 2)
        smeared = [_smear(*each, axis, targets) for each in zip(skies, share, variance, strict=True)]
        return np.maximum(np.mean(smeared, axis=-1) * self.area, 0)


def _smear(
    sky: np.ndarray, share: np.ndarray, variance: np.ndarray, axis: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """The density per deg², at (north, east) `targets`, of the events in a grid of cells."""
    from scipy.ndimage import map_coordinates

    step = np.sqrt(variance.min()) / 2
    half = int(min(axis[-1] + 6 * np.sqrt(variance.max()), np.abs(targets).max()) / step) + 6
    squared = np.subtract.outer(step * np.arange(-half, half + 1), axis) ** 2
    kernels = [np.exp(-np.minimum(squared / (2 * v), 60)) / np.sqrt(2 * np.pi * v) for v in variance]
    grid = sum(s * kernel @ sky @ kernel.T for s, kernel in zip(share, kernels, strict=True))
    return map_coordinates(grid, targets / step + half)
