"""Spectra, in photons per TeV per cm2 per second at energies in TeV. Each is `K` times a shape."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from challenge import checks
from challenge.hawc.model.parameters import Component, UserFunction, Value, parameter
from grader.errors import Refusal

FLUX_UNIT = "/TeV/cm²/s"


class Spectrum(Component, ABC):
    def __init__(self, K: Value, unit: str = FLUX_UNIT) -> None:
        self.K = parameter(K, "K", bounds=(0, np.inf), unit=unit)

    @abstractmethod
    def shape(self, energy: np.ndarray) -> np.ndarray: ...

    def __call__(self, energy: ArrayLike) -> np.ndarray:
        return self.K.value * self.shape(np.asarray(energy, dtype=float))


class PowerLaw(Spectrum):
    """K (E / pivot)^-index."""

    def __init__(self, K: Value = 1e-13, index: Value = 2.5, pivot: float = 7) -> None:
        super().__init__(K)
        self.index = parameter(index, "index", bounds=(-2, 8), step=0.1)
        self.pivot = checks.positive(pivot, "pivot")

    def shape(self, energy: np.ndarray) -> np.ndarray:
        return (energy / self.pivot) ** -self.index.value


class CutoffPowerLaw(PowerLaw):
    """K (E / pivot)^-index exp(-E / cutoff)."""

    def __init__(self, K: Value = 1e-13, index: Value = 2.5, cutoff: Value = 50, pivot: float = 7) -> None:
        super().__init__(K, index, pivot)
        self.cutoff = parameter(cutoff, "cutoff", bounds=(0.01, 1e4), unit="TeV")

    def shape(self, energy: np.ndarray) -> np.ndarray:
        return super().shape(energy) * np.exp(-energy / self.cutoff.value)


class LogParabola(Spectrum):
    """K (E / pivot)^(-alpha - beta ln(E / pivot))."""

    def __init__(self, K: Value = 1e-13, alpha: Value = 2.5, beta: Value = 0.1, pivot: float = 7) -> None:
        super().__init__(K)
        self.alpha = parameter(alpha, "alpha", bounds=(-2, 8), step=0.1)
        self.beta = parameter(beta, "beta", bounds=(-1, 3), step=0.02)
        self.pivot = checks.positive(pivot, "pivot")

    def shape(self, energy: np.ndarray) -> np.ndarray:
        log = np.log(energy / self.pivot)
        return np.exp(-(self.alpha.value + self.beta.value * log) * log)


class TableSpectrum(Spectrum):
    """K times a table of fluxes, joined by power laws. It is zero outside the table."""

    def __init__(self, energy: ArrayLike, flux: ArrayLike, K: Value = 1) -> None:
        super().__init__(K, unit="")
        self.energy, self.flux = checks.ascending(energy, "energy", 1e-9), checks.numbers(flux, "The flux", 0)
        if self.flux.shape != self.energy.shape:
            raise Refusal(f"The table has {self.energy.size} energies and {self.flux.size} fluxes.")

    def shape(self, energy: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(self.flux, 1e-300))
        return np.exp(np.interp(np.log(energy), np.log(self.energy), logs, -np.inf, -np.inf))


class FunctionSpectrum(Spectrum, UserFunction):
    """K times `function(energy, **parameters)`. Leave the normalisation to K."""

    def __init__(self, function: Callable[..., ArrayLike], K: Value = 1, **parameters: Value) -> None:
        super().__init__(K, unit="")
        self.adopt(function, parameters)

    def shape(self, energy: np.ndarray) -> np.ndarray:
        flux = np.asarray(self.call(energy), dtype=float)
        if flux.shape != energy.shape:
            raise Refusal(f"The spectrum's function gives the shape {flux.shape} for {energy.size} energies.")
        return flux
