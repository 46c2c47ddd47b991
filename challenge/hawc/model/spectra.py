"""Spectra, in photons per TeV per cm2 per second at energies in TeV. Each is `K` times a shape."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from challenge import checks
from challenge.hawc.model.parameters import Component, UserFunction, Value, as_parameter
from challenge.hawc.units import FLUX_UNIT, in_unit, pivot_energy, table_energies
from grader.errors import Refusal


class Spectrum(Component, ABC):
    def __init__(self, K: Value, unit: str = FLUX_UNIT) -> None:
        self.K = as_parameter(K, "K", bounds=(0, np.inf), unit=unit)

    @abstractmethod
    def shape(self, energy: np.ndarray) -> np.ndarray:
        """The flux at each `energy` in TeV, if K were 1."""

    def __call__(self, energy: ArrayLike) -> np.ndarray:
        return self.K.value * self.shape(np.asarray(in_unit(energy, "TeV", "energy"), dtype=float))


class PowerLaw(Spectrum):
    """The spectrum K (E / pivot)^-index. Call it with energies in TeV to get the flux.

    Parameters
    ----------
    K : float or Parameter
        The flux at the pivot, per TeV per cm² per second. It cannot be negative.
    index : float or Parameter
        From -2 to 8. It is positive for a falling spectrum.
    pivot : float
        In TeV, up to 100. It is never fitted.

    Examples
    --------
    >>> from challenge import hawc
    >>> hawc.PowerLaw(K=1, index=2, pivot=1)([1, 2]).tolist()
    [1.0, 0.25]
    """

    def __init__(self, K: Value = 1e-13, index: Value = 2.5, pivot: float = 7) -> None:
        super().__init__(K)
        self.index = as_parameter(index, "index", bounds=(-2, 8), step=0.1)
        self.pivot = pivot_energy(pivot)

    def shape(self, energy: np.ndarray) -> np.ndarray:
        return (energy / self.pivot) ** -self.index.value


class CutoffPowerLaw(PowerLaw):
    """The spectrum K (E / pivot)^-index exp(-E / cutoff).

    Parameters
    ----------
    K : float or Parameter
        The flux at the pivot with no cutoff, per TeV per cm² per second.
    index : float or Parameter
        From -2 to 8. It is positive for a falling spectrum.
    cutoff : float or Parameter
        In TeV, from 0.01 to 10,000.
    pivot : float
        In TeV, up to 100. It is never fitted.

    Examples
    --------
    At the cutoff, the flux is 1/e of the power law's:

    >>> from challenge import hawc
    >>> round(float(hawc.CutoffPowerLaw(cutoff=50)(50) / hawc.PowerLaw()(50)), 3)
    0.368
    """

    def __init__(self, K: Value = 1e-13, index: Value = 2.5, cutoff: Value = 50, pivot: float = 7) -> None:
        super().__init__(K, index, pivot)
        self.cutoff = as_parameter(cutoff, "cutoff", bounds=(0.01, 1e4), unit="TeV")

    def shape(self, energy: np.ndarray) -> np.ndarray:
        return super().shape(energy) * np.exp(-energy / self.cutoff.value)


class LogParabola(Spectrum):
    """The spectrum K (E / pivot)^(-alpha - beta ln(E / pivot)), whose slope changes steadily.

    Parameters
    ----------
    K : float or Parameter
        The flux at the pivot, per TeV per cm² per second.
    alpha : float or Parameter
        The index at the pivot, from -2 to 8.
    beta : float or Parameter
        The curvature, from -1 to 3, for the natural logarithm.
    pivot : float
        In TeV, up to 100. It is never fitted.

    Examples
    --------
    It lies below the power law on both sides of the pivot:

    >>> from challenge import hawc
    >>> energy = [0.7, 7, 70]
    >>> (hawc.LogParabola(beta=0.1)(energy) / hawc.PowerLaw()(energy)).round(2).tolist()
    [0.59, 1.0, 0.59]
    """

    def __init__(self, K: Value = 1e-13, alpha: Value = 2.5, beta: Value = 0.1, pivot: float = 7) -> None:
        super().__init__(K)
        self.alpha = as_parameter(alpha, "alpha", bounds=(-2, 8), step=0.1)
        self.beta = as_parameter(beta, "beta", bounds=(-1, 3), step=0.02)
        self.pivot = pivot_energy(pivot)

    def shape(self, energy: np.ndarray) -> np.ndarray:
        log_energy = np.log(energy / self.pivot)
        return np.exp(-(self.alpha.value + self.beta.value * log_energy) * log_energy)


class TableSpectrum(Spectrum):
    """K times a table of fluxes, joined by power laws. It is zero outside the table.

    Parameters
    ----------
    energy : array of shape (points,)
        Rising, in TeV: from below 100 to at most 10,000.
    flux : array of shape (points,)
        Per TeV per cm² per second.
    K : float or Parameter
        The factor that a fit changes.

    Examples
    --------
    >>> from challenge import hawc
    >>> hawc.TableSpectrum([1, 100], [1, 1e-4])([10, 200]).round(4).tolist()
    [0.01, 0.0]
    """

    def __init__(self, energy: ArrayLike, flux: ArrayLike, K: Value = 1) -> None:
        super().__init__(K, unit="")
        self.energy = table_energies(energy)
        self.flux = checks.numbers(in_unit(flux, FLUX_UNIT, "The flux"), "The flux", 0)
        if self.flux.shape != self.energy.shape:
            raise Refusal(f"The table has {self.energy.size} energies and {self.flux.size} fluxes.")

    def shape(self, energy: np.ndarray) -> np.ndarray:
        log_flux = np.log(np.maximum(self.flux, 1e-300))
        return np.exp(np.interp(np.log(energy), np.log(self.energy), log_flux, left=-np.inf, right=-np.inf))


class FunctionSpectrum(Spectrum, UserFunction):
    """K times a function of your own.

    Parameters
    ----------
    function : callable
        `function(energy, **parameters)` gives a value for each energy in TeV. Leave the normalisation to K.
    K : float or Parameter
        The factor that makes it a flux per TeV per cm² per second.
    **parameters : float or Parameter
        The first guess of each further argument. They start free.

    Examples
    --------
    >>> from challenge import hawc
    >>> broken = hawc.FunctionSpectrum(lambda energy, knee: 1 / (1 + energy / knee), knee=10)
    >>> broken([10, 30]).tolist(), broken.knee
    ([0.5, 0.25], 10 (free))
    """

    def __init__(self, function: Callable[..., ArrayLike], K: Value = 1, **parameters: Value) -> None:
        super().__init__(K, unit="")
        self._adopt(function, parameters)

    def shape(self, energy: np.ndarray) -> np.ndarray:
        flux = np.asarray(self._call(energy), dtype=float)
        if flux.shape != energy.shape:
            raise Refusal(f"The spectrum's function gives the shape {flux.shape} for {energy.size} energies.")
        return flux
