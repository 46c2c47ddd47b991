"""Converts astropy's quantities to the kit's units, and refuses bare energies that cannot be in TeV."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from challenge import checks
from grader.errors import Refusal

FLUX_UNIT = "/TeV/cm²/s"

PEV = 1000
"""In TeV. Few photons have been seen above it, so no list of energies in TeV is centred there."""

HIGHEST_MEASURED = 100
"""In TeV. HAWC has few events above it, so it is no place for a pivot, or for a table to start."""

BRIGHTEST = 3e-10
"""E² times the flux, in TeV/cm²/s, that nothing reaches above 30 TeV. It is about 80 times the Crab's."""

_REMEDY = "Is it in GeV, MeV or keV? Give energies in TeV, and fluxes per TeV, or as astropy quantities."


def in_unit(value: Any, unit: str, what: str) -> Any:
    """A quantity or a table's column of astropy's, converted to `unit`. A bare number is in it already."""
    own_unit: Any = getattr(value, "unit", None)
    if not hasattr(own_unit, "to"):
        return value
    try:
        return own_unit.to("TeV-1 cm-2 s-1" if unit == FLUX_UNIT else unit, np.asarray(value))
    except ValueError:
        raise Refusal(f"{what} is in {own_unit}, and needs {unit or 'a bare number'}.") from None


def energies(values: ArrayLike, what: str = "energy") -> np.ndarray:
    """In TeV."""
    energy = checks.numbers(in_unit(values, "TeV", what), what, 1e-12)
    if np.median(energy) >= PEV:
        raise Refusal(f"{what} is around {np.median(energy):,.4g}, which in TeV is a PeV or more. {_REMEDY}")
    return energy


def pivot_energy(value: float) -> float:
    """In TeV."""
    pivot = checks.positive(in_unit(value, "TeV", "pivot"), "pivot")
    if pivot > HIGHEST_MEASURED:
        raise Refusal(f"pivot is {pivot:,.4g}, and HAWC sees little above {HIGHEST_MEASURED} TeV. {_REMEDY}")
    return pivot


def table_energies(values: ArrayLike) -> np.ndarray:
    """In TeV, and rising. A table in GeV that spans HAWC's energies starts or ends far too high."""
    energy = checks.ascending(energies(values), "energy")
    if energy[0] >= HIGHEST_MEASURED or energy[-1] > 10 * PEV:
        raise Refusal(
            f"energy runs from {energy[0]:,.4g} to {energy[-1]:,.4g}, but a table must start below "
            f"{HIGHEST_MEASURED} TeV and end by {10 * PEV:,} TeV. {_REMEDY}"
        )
    return energy


def check_brightness(energy: np.ndarray, flux: np.ndarray) -> None:
    """Measurements in GeV, taken for TeV, make a source a thousand times too bright or more."""
    too_bright = (energy >= 30) & (energy**2 * flux > BRIGHTEST)
    if too_bright.any():
        raise Refusal(
            f"A flux of {flux[too_bright][0]:.3g} at {energy[too_bright][0]:.4g} TeV is far above that of "
            f"any known source. {_REMEDY}"
        )
