"""Shapes of extended sources: the share of the flux that comes from each place. Angles are in degrees."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from challenge import checks
from challenge.hawc.model.parameters import Component, UserFunction, Value, as_parameter
from challenge.hawc.units import in_unit, table_energies
from grader.errors import Refusal

MAX_EXTENT = 30


class Round(Component, ABC):
    """A shape that depends only on the angle from its centre, and on energy."""

    @abstractmethod
    def rings(self, edges: np.ndarray, energy: np.ndarray) -> np.ndarray:
        """The share between each pair of `edges` at each `energy`: (energies, rings), or one row for all."""


class Disc(Round):
    """A shape that is evenly bright out to a radius.

    Parameters
    ----------
    radius : float or Parameter
        In degrees, up to 30. It starts free.

    Examples
    --------
    A quarter of the flux comes from within half the radius:

    >>> import numpy as np
    >>> from challenge import hawc
    >>> hawc.Disc(radius=1).rings(edges=np.array([0, 0.5, 1]), energy=np.array([7])).tolist()
    [[0.25, 0.75]]
    """

    def __init__(self, radius: Value = 0.5) -> None:
        self.radius = as_parameter(radius, "radius", bounds=(0.001, MAX_EXTENT), unit="deg")

    def rings(self, edges: np.ndarray, energy: np.ndarray) -> np.ndarray:
        return np.diff(np.minimum(edges / self.radius.value, 1) ** 2)[None]


class Gaussian(Round):
    """A shape whose brightness is proportional to exp(-angle² / 2 sigma²).

    Parameters
    ----------
    sigma : float or Parameter
        In degrees, up to 30. It starts free.

    Examples
    --------
    On the sky, one sigma holds 39% of the flux, and not 68%:

    >>> import numpy as np
    >>> from challenge import hawc
    >>> hawc.Gaussian(sigma=1).rings(edges=np.array([0, 1]), energy=np.array([7])).round(2).tolist()
    [[0.39]]
    """

    def __init__(self, sigma: Value = 0.5) -> None:
        self.sigma = as_parameter(sigma, "sigma", bounds=(0.001, MAX_EXTENT), unit="deg")

    def rings(self, edges: np.ndarray, energy: np.ndarray) -> np.ndarray:
        return -np.diff(np.exp(-0.5 * (edges / self.sigma.value) ** 2))[None]


class DiffusionHalo(Round):
    """Light from electrons that diffuse away from a pulsar (Abeysekara et al. 2017, Science 358, 911).

    Parameters
    ----------
    radius : float or Parameter
        The diffusion radius for photons of 20 TeV, in degrees. It starts free.
    delta : float or Parameter
        The diffusion coefficient grows as energy^delta. It starts fixed.

    Examples
    --------
    Faster electrons cool sooner, so the halo is smaller at high energies:

    >>> import numpy as np
    >>> from challenge import hawc
    >>> shares = hawc.DiffusionHalo(radius=5).rings(np.linspace(0, 2, 50), energy=np.array([5, 50]))
    >>> at_5_tev, at_50_tev = shares.sum(axis=1)
    >>> bool(at_50_tev > at_5_tev)
    True
    """

    def __init__(self, radius: Value = 3, delta: Value = 0.3333) -> None:
        self.radius = as_parameter(radius, "radius", bounds=(0.05, MAX_EXTENT), unit="deg")
        self.delta = as_parameter(delta, "delta", free=False, bounds=(0, 2), step=0.1)

    def _range(self, energy: ArrayLike) -> np.ndarray:
        """How far the parent electrons get before they cool, up to a constant."""
        electron_tev = 17 * np.power(energy, 0.54 + 0.046 * np.log10(energy))
        # They cool by synchrotron light, and by scattering photons, which weakens at high energy.
        cooling = 1 + 1.12 * (1 + 0.0107 * electron_tev) ** -1.5
        return electron_tev ** ((self.delta.value - 1) / 2) / np.sqrt(cooling)

    def rings(self, edges: np.ndarray, energy: np.ndarray) -> np.ndarray:
        radius = self.radius.value * self._range(energy) / self._range(20.0)
        x = edges / radius[:, None]
        middle = (x[:, 1:] + x[:, :-1]) / 2
        # The paper's brightness, 1.2154 exp(-x²) / (pi^1.5 (x + 0.06)), times each ring's area, 2 pi x dx.
        fading = np.exp(-np.minimum(middle**2, 100))
        return 2 * 1.2154 / np.sqrt(np.pi) * fading * middle / (middle + 0.06) * np.diff(x)


class Image(Component, ABC):
    """Any shape, within `extent` east and north of its centre. It is sampled every `step` degrees."""

    def __init__(self, extent: float, step: float = np.inf) -> None:
        self.extent = checks.positive(in_unit(extent, "deg", "extent"), "The shape's extent", MAX_EXTENT)
        self.step = max(self.extent / 150, min(self.extent / 40, 0.08, step))

    @abstractmethod
    def brightness(self, east: np.ndarray, north: np.ndarray, energy: np.ndarray) -> ArrayLike:
        """In any unit. `east`, `north` and `energy` broadcast to (north, east, energies)."""

    def cells(self, axis: np.ndarray, energy: np.ndarray) -> np.ndarray:
        """The share in each cell of the grid `axis` by `axis`, at each `energy`: (north, east, energies).

        The last axis has one entry if the shape does not depend on energy.
        """
        values = np.asarray(self.brightness(axis[None, :, None], axis[:, None, None], energy), dtype=float)
        values = values * np.ones((len(axis), len(axis), 1))
        return values / np.maximum(np.abs(values).sum(axis=(0, 1)), 1e-300)


class FunctionShape(Image, UserFunction):
    """A shape whose brightness is proportional to a function of your own.

    Parameters
    ----------
    function : callable
        `function(east, north, energy, **parameters)` takes arrays that broadcast: offsets from the centre in
        degrees, and energies in TeV. Its result is normalised for you.
    extent : float
        How far the shape reaches along each axis, in degrees, up to 30.
    **parameters : float or Parameter
        The first guess of each further argument. They start free.

    Examples
    --------
    >>> import numpy as np
    >>> from challenge import hawc
    >>> def streak(east, north, energy, length):
    ...     return np.exp(-((east / length) ** 2) - (north / 0.2) ** 2)
    >>> hawc.FunctionShape(streak, extent=3, length=1)
    FunctionShape(length=1 (free))
    """

    def __init__(self, function: Callable[..., ArrayLike], extent: float, **parameters: Value) -> None:
        super().__init__(extent)
        self._adopt(function, parameters)

    def brightness(self, east: np.ndarray, north: np.ndarray, energy: np.ndarray) -> ArrayLike:
        return self._call(east, north, energy)


class TableShape(Image):
    """A shape from a picture, or from one for each energy. Values are interpolated, and normalised for you.

    Parameters
    ----------
    values : array of shape (north, east) or (north, east, energies)
        The brightness. The first row is the southernmost, and the first column the westernmost.
    cell : float
        The width of a cell, in degrees. The picture is centred on the source.
    energy : array of shape (energies,), optional
        Rising, in TeV.

    Examples
    --------
    >>> import numpy as np
    >>> from challenge import hawc
    >>> shape = hawc.TableShape([[1, 3]], cell=1)
    >>> shape.brightness(east=np.array([-0.5, 0, 0.5]), north=np.array([0]), energy=None).ravel().tolist()
    [1.0, 2.0, 3.0]
    """

    def __init__(self, values: ArrayLike, cell: float, energy: ArrayLike | None = None) -> None:
        self.values = checks.numbers(values, "The picture", 0)
        self.cell = checks.positive(in_unit(cell, "deg", "cell"), "cell")
        self.energy = None if energy is None else table_energies(energy)
        depth = () if self.energy is None else self.energy.shape
        if self.values.ndim < 2 or self.values.shape[2:] != depth:
            wanted = ", ".join(["north", "east", *map(str, depth)])
            raise Refusal(f"The picture has the shape {self.values.shape}, and needs ({wanted}).")
        super().__init__((max(self.values.shape[:2]) + 1) * self.cell / 2, self.cell)

    def _weights(self, axis: np.ndarray, size: int) -> np.ndarray:
        """Linear interpolation, widened for a picture finer than the grid so that no cell is missed."""
        centres = (np.arange(size) - (size - 1) / 2) * self.cell
        return np.maximum(1 - np.abs(axis.reshape(-1, 1) - centres) / max(self.cell, self.step), 0)

    def brightness(self, east: np.ndarray, north: np.ndarray, energy: np.ndarray) -> np.ndarray:
        layers = np.atleast_3d(self.values)
        north_weights = self._weights(north, layers.shape[0])
        east_weights = self._weights(east, layers.shape[1])
        sampled = np.einsum("ai,bj,ijk->abk", north_weights, east_weights, layers, optimize=True)
        if self.energy is None:
            return sampled
        layer_weights = [
            np.interp(np.log(energy), np.log(self.energy), row) for row in np.eye(len(self.energy))
        ]
        return sampled @ layer_weights
