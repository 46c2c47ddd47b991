"""The likelihood of one instrument's data. A joint fit adds up several."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from challenge import checks
from challenge.hawc.binned import healpix
from challenge.hawc.binned.maps import Maps
from challenge.hawc.detector.extended import ImageFolding, RoundFolding
from challenge.hawc.detector.folding import Folding, PointFolding
from challenge.hawc.detector.response import Response
from challenge.hawc.likelihood import poisson
from challenge.hawc.model.morphologies import Round
from challenge.hawc.model.sources import Source, Sources, as_model
from challenge.hawc.units import FLUX_UNIT, check_brightness, energies, in_unit
from grader.display import data_in_use
from grader.errors import Refusal, abbreviate, listing


class Instrument(Protocol):
    """All that a joint fit asks of an instrument."""

    @property
    def data(self) -> str | None:
        """Whether its data is "real" or "simulated"."""

    def log_likelihood(self, sources: Sequence[Source]) -> float:
        """Up to a constant, with its own nuisance parameters at their best. `sources` may be empty."""


def _kind_of_folding(source: Source) -> type[Folding]:
    if source.morphology is None:
        return PointFolding
    return RoundFolding if isinstance(source.morphology, Round) else ImageFolding


class Observation:
    """Maps with their response: one instrument of a `joint_fit`.

    Parameters
    ----------
    maps : Maps
        With an nside of 32 or more.
    response : Response
        It has every bin of the maps. Only simulated maps go with a simulated one.
    free_background : bool
        Whether each bin's background has a fitted normalisation.

    Examples
    --------
    The likelihood prefers the source that the maps hold to an empty sky:

    >>> from challenge import hawc
    >>> observation = hawc.Observation(hawc.load_maps("crab", "simulated"), hawc.load_response("simulated"))
    >>> observation.log_likelihood(hawc.true_sources("crab")) > observation.log_likelihood([])
    True
    """

    def __init__(self, maps: Maps, response: Response, free_background: bool = False) -> None:
        if not (isinstance(maps, Maps) and isinstance(response, Response)):
            found = f"{type(maps).__name__} and {type(response).__name__}"
            raise Refusal(f"Pass the maps and then the response, not {found}.")
        if maps.data != "simulated" and response.data != "real":
            raise Refusal(
                "The response is simulated, and the maps are real or do not say. Load the real response, "
                'or, if the maps are simulated too, make them with data="simulated".'
            )
        if maps.nside < 32:
            raise Refusal(f"Pixels of nside {maps.nside} are too coarse for a PSF. Use 32 or more.")
        response.rows(maps.bins)
        unexplained = ((maps.background == 0) & (maps.counts > 0)).any(axis=1)
        if unexplained.any():
            names = listing(np.array(maps.bins)[unexplained])
            raise Refusal(f"Bin {names} has counts where its background is 0, which would make TS infinite.")
        self.maps = maps
        self.response = response
        self.free_background = free_background
        self.data = maps.data
        self.background = np.maximum(maps.background, poisson.TINY)
        self._foldings: dict[Source, Folding] = {}

    def check(self, source: Source) -> None:
        """Refuse a `source` that these data cannot measure."""
        ra = source.ra.value
        dec = source.dec.value
        low, high = self.response.coverage
        which = f"The source {abbreviate(source.name)}, at RA {ra:g} and Dec {dec:g},"
        if not low <= dec <= high:
            raise Refusal(f"{which} is outside the response, which covers Dec {low:g} to {high:g}.")
        if healpix.pixel_at(self.maps.nside, ra, dec) not in self.maps.pixels:
            gap = healpix.polar(self.maps.vectors, ra, dec)[0].min()
            raise Refusal(f"{which} is outside the maps: their nearest pixel is {gap:.2f} degrees away.")
        counts = self.unit_counts(source)
        if not (np.isfinite(counts).all() and counts.min() >= 0 and counts.any()):
            raise Refusal(f"{which} gives no usable counts. Is its spectrum or shape zero, negative or NaN?")

    def unit_counts(self, source: Source) -> np.ndarray:
        """What one `source` would add to each (bin, pixel) if its K were 1."""
        if source not in self._foldings:
            self._foldings[source] = _kind_of_folding(source)(source, self.maps, self.response)
        return self._foldings[source].unit_counts()

    def signal(self, sources: Sequence[Source]) -> np.ndarray:
        """The counts that the `sources` add, as (bins, pixels)."""
        if not sources:
            return np.zeros_like(self.background)
        total = sources[0].spectrum.K.value * self.unit_counts(sources[0])
        for source in sources[1:]:
            total += source.spectrum.K.value * self.unit_counts(source)
        return total

    def normalisations(self, signal: np.ndarray) -> np.ndarray:
        """The inner loop: each bin's best background normalisation, given the `signal`."""
        ones = np.ones(len(signal))
        if not self.free_background:
            return ones
        start = (self.maps.counts.sum(axis=1) - signal.sum(axis=1)) / self.background.sum(axis=1)
        start = np.where(start > 0, start, ones)
        return np.maximum(poisson.best_amplitude(self.maps.counts, signal, self.background, start), 1e-12)

    def expected(self, sources: Sources = ()) -> np.ndarray:
        """The background and the signal of the `sources` together, as (bins, pixels)."""
        model = as_model(sources)
        for source in model:
            self.check(source)
        signal = self.signal(model)
        return self.normalisations(signal)[:, None] * self.background + signal

    def log_likelihood(self, sources: Sequence[Source]) -> float:
        """ln L of the `sources`, less `baseline`. Without that large constant, small changes stay precise."""
        excess = self.signal(sources)
        if self.free_background:
            excess += (self.normalisations(excess) - 1)[:, None] * self.background
        return float(poisson.log_ratio(self.maps.counts, self.background, excess).sum())

    @cached_property
    def baseline(self) -> float:
        """ln L of the background as it stands in the maps."""
        return float(poisson.log_poisson(self.maps.counts, self.maps.background).sum())


class FluxPoints:
    """Another instrument's measurements of a source's flux, with Gaussian errors, for a `joint_fit`.

    Parameters
    ----------
    source : str
        The name of the source in the model.
    energy : array of shape (points,)
        In TeV.
    flux, error : array of shape (points,)
        Per TeV per cm² per second: not multiplied by the energy squared.
    data : {"real", "simulated"}
        Which the measurements are.
    scale_error : float
        The relative error of the instrument's flux scale, which is profiled.

    Examples
    --------
    A point that lies two errors above the model costs 2 in ln L:

    >>> from challenge import hawc
    >>> source = hawc.PointSource(83.63, 22.02, hawc.PowerLaw(K=1e-13, pivot=7), "Crab")
    >>> points = hawc.FluxPoints("Crab", [7], [1.2e-13], [1e-14], "simulated")
    >>> round(points.log_likelihood([source]), 3)
    -2.0
    """

    def __init__(
        self,
        source: str,
        energy: ArrayLike,
        flux: ArrayLike,
        error: ArrayLike,
        data: str,
        scale_error: float = 0,
    ) -> None:
        self.source = source
        self.data = data
        self.scale_error = checks.number(scale_error, "scale_error", 0)
        self.energy = energies(energy)
        self.flux = checks.numbers(in_unit(flux, FLUX_UNIT, "flux"), "flux")
        self.error = checks.numbers(in_unit(error, FLUX_UNIT, "error"), "error", 1e-100)
        if not (self.energy.ndim == 1 and self.energy.shape == self.flux.shape == self.error.shape):
            raise Refusal("energy, flux and error must be lists of the same length.")
        check_brightness(self.energy, self.flux)
        data_in_use.record(data)

    def log_likelihood(self, sources: Sequence[Source]) -> float:
        """Minus half of chi-squared for the named one of the `sources`, at the best flux scale."""
        spectra = [source.spectrum for source in sources if source.name == self.source]
        model = (spectra[0](self.energy) if spectra else 0) / self.error
        pulls = self.flux / self.error - model
        # How the pulls move when the flux scale is off by its error. Its best value is known in closed form.
        scale_shift = self.scale_error * model
        explained_by_scale = (pulls @ scale_shift) ** 2 / (1 + scale_shift @ scale_shift)
        return float(-0.5 * (pulls @ pulls - explained_by_scale))
