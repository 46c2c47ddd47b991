"""Shapes of extended sources: the share of the flux that comes from each place. Angles are in degrees."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from challenge import checks
from challenge.hawc.model.parameters import Component, UserFunction, Value, parameter
from grader.errors import Refusal

MAX_EXTENT = 30


class Round(Component, ABC):
    """A shape that depends only on the angle from its centre, and on energy."""

    @abstractmethod
    def rings(self, edges: np.ndarray, energy: np.ndarray) -> np.ndarray:
        """The share between each pair of edges: (energies, rings), or one row for all energies."""


class Disc(Round):
    """Evenly bright out to `radius`."""

    def __init__(self, radius: Value = 0.5) -> None:
        self.radius = parameter(radius, "radius", bounds=(0.001, MAX_EXTENT), unit="deg")

    def rings(self, edges: np.ndarray, energy: np.ndarray) -> np.ndarray:
        return np.diff(np.minimum(edges / self.radius.value, 1) ** 2)[None]


class Gaussian(Round):
    """Brightness proportional to exp(-angle² / 2 sigma²)."""

    def __init__(self, sigma: Value = 0.5) -> None:
        self.sigma = parameter(sigma, "sigma", bounds=(0.001, MAX_EXTENT), unit="deg")

    def rings(self, edges: np.ndarray, energy: np.ndarray) -> np.ndarray:
        return -np.diff(np.exp(-0.5 * (edges / self.sigma.value) ** 2))[None]


class DiffusionHalo(Round):
    """Light from electrons that diffuse away from a pulsar (Abeysekara et al. 2017, Science 358, 911).

    `radius` is the diffusion radius for photons of 20 TeV. The diffusion coefficient grows as energy^delta.
    """

    def __init__(self, radius: Value = 3, delta: Value = 0.3333) -> None:
        self.radius = parameter(radius, "radius", bounds=(0.05, MAX_EXTENT), unit="deg")
        self.delta = parameter(delta, "delta", free=False, bounds=(0, 2), step=0.1)

    def _range(self, energy: ArrayLike) -> np.ndarray:
        """How far the parent electrons get before they cool, up to a constant."""
        electron = 17 * np.power(energy, 0.54 + 0.046 * np.log10(energy))
        return electron ** ((self.delta.value - 1) / 2) / np.sqrt(1 + 1.12 * (1 + 0.0107 * electron) ** -1.5)

    def rings(self, edges: np.ndarray, energy: np.ndarray) -> np.ndarray:
        x = edges / (self.radius.value * self._range(energy) / self._range(20.0))[:, None]
        middle = (x[:, 1:] + x[:, :-1]) / 2
        fading = np.exp(-np.minimum(middle**2, 100))
        return 2 * 1.2154 / np.sqrt(np.pi) * fading * middle / (middle + 0.06) * np.diff(x)


class Image(Component, ABC):
    """Any shape, within `extent` east and north of its centre. It is sampled every `step` degrees."""

    def __init__(self, extent: float, step: float = np.inf) -> None:
        self.extent = checks.positive(extent, "The shape's extent", MAX_EXTENT)
        self.step = max(self.extent / 150, min(self.extent / 40, 0.08, step))

    @abstractmethod
    def brightness(self, east: np.ndarray, north: np.ndarray, energy: np.ndarray) -> ArrayLike:
        """In any unit. The arguments broadcast to (north, east, energies)."""

    def cells(self, axis: np.ndarray, energy: np.ndarray) -> np.ndarray:
        """The share in each cell of a square grid: (north, east, energies or 1)."""
        values = np.asarray(self.brightness(axis[None, :, None], axis[:, None, None], energy), dtype=float)
        values = values * np.ones((len(axis), len(axis), 1))
        return values / np.maximum(np.abs(values).sum(axis=(0, 1)), 1e-300)


class FunctionShape(Image, UserFunction):
    """Brightness proportional to `function(east, north, energy, **parameters)`, out to `extent`."""

    def __init__(self, function: Callable[..., ArrayLike], extent: float, **parameters: Value) -> None:
        super().__init__(extent)
        self.adopt(function, parameters)

    def brightness(self, east: np.ndarray, north: np.ndarray, energy: np.ndarray) -> ArrayLike:
        return self.call(east, north, energy)


class TableShape(Image):
    """A picture of (north, east) cells, each `cell` degrees wide, or of (north, east, `energy`) in TeV.

    The first row is the southernmost and the first column the westernmost. Values are interpolated.
    """

    def __init__(self, values: ArrayLike, cell: float, energy: ArrayLike | None = None) -> None:
        self.values, self.cell = checks.numbers(values, "The picture", 0), checks.positive(cell, "cell")
        self.energy = None if energy is None else checks.ascending(energy, "energy", 1e-9)
        depth = () if self.energy is None else self.energy.shape
        if self.values.ndim < 2 or self.values.shape[2:] != depth:
            wanted = ", ".join(["north", "east", *map(str, depth)])
            raise Refusal(f"The picture has the shape {self.values.shape}, and needs ({wanted}).")
        super().__init__((max(self.values.shape[:2]) + 1) * cell / 2, cell)

    def _weights(self, axis: np.ndarray, size: int) -> np.ndarray:
        """Linear interpolation, widened for a picture finer than the grid so that no cell is missed."""
        centres = (np.arange(size) - (size - 1) / 2) * self.cell
        return np.maximum(1 - np.abs(axis.reshape(-1, 1) - centres) / max(self.cell, self.step), 0)

    def brightness(self, east: np.ndarray, north: np.ndarray, energy: np.ndarray) -> np.ndarray:
        layers = np.atleast_3d(self.values)
        down, across = self._weights(north, layers.shape[0]), self._weights(east, layers.shape[1])
        sampled = np.einsum("ai,bj,ijk->abk", down, across, layers, optimize=True)
        if self.energy is None:
            return sampled
        return sampled @ [np.interp(np.log(energy), np.log(self.energy), e) for e in np.eye(len(self.energy))]
