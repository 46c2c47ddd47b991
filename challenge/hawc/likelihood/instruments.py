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
from grader.display import data_in_use
from grader.errors import Refusal, abbreviate, listing


class Instrument(Protocol):
    """All that a joint fit asks of an instrument."""

    data: str

    def log_likelihood(self, sources: Sequence[Source]) -> float:
        """Up to a constant, with its own nuisance parameters at their best. `sources` may be empty."""


class Observation:
    """Maps with their response. With `free_background`, each bin's background has a fitted normalisation."""

    def __init__(self, maps: Maps, response: Response, free_background: bool = False) -> None:
        if not (isinstance(maps, Maps) and isinstance(response, Response)):
            found = f"{type(maps).__name__} and {type(response).__name__}"
            raise Refusal(f"Pass the maps and then the response, not {found}.")
        if maps.data == "real" and response.data != "real":
            raise Refusal("The maps are real and the response is simulated. Load the real response.")
        if maps.nside < 32:
            raise Refusal(f"Pixels of nside {maps.nside} are too coarse for a PSF. Use 32 or more.")
        response.rows(maps.bins)
        if (unexplained := ((maps.background == 0) & (maps.counts > 0)).any(axis=1)).any():
            names = listing(np.array(maps.bins)[unexplained])
            raise Refusal(f"Bin {names} has counts where its background is 0, which would make TS infinite.")
        self.maps, self.response, self.free_background, self.data = maps, response, free_background, maps.data
        self.background = np.maximum(maps.background, poisson.TINY)
        self._foldings: dict[Source, Folding] = {}

    def check(self, source: Source) -> None:
        """Refuse a source that these data cannot measure."""
        ra, dec, (low, high) = source.ra.value, source.dec.value, self.response.coverage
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
        """What one source would add to each (bin, pixel) if its K were 1."""
        if source not in self._foldings:
            shape = source.morphology
            kind = (
                PointFolding if shape is None else RoundFolding if isinstance(shape, Round) else ImageFolding
            )
            self._foldings[source] = kind(source, self.maps, self.response)
        return self._foldings[source].unit_counts()

    def signal(self, sources: Sequence[Source]) -> np.ndarray:
        if not sources:
            return np.zeros_like(self.background)
        total = sources[0].spectrum.K.value * self.unit_counts(sources[0])
        for source in sources[1:]:
            total += source.spectrum.K.value * self.unit_counts(source)
        return total

    def normalisations(self, signal: np.ndarray) -> np.ndarray:
        """The inner loop: each bin's best background normalisation, given the signal."""
        ones = np.ones(len(signal))
        if not self.free_background:
            return ones
        start = (self.maps.counts.sum(axis=1) - signal.sum(axis=1)) / self.background.sum(axis=1)
        start = np.where(start > 0, start, ones)
        return np.maximum(poisson.best_amplitude(self.maps.counts, signal, self.background, start), 1e-12)

    def expected(self, sources: Sources = ()) -> np.ndarray:
        """Background and signal together, as (bins, pixels)."""
        model = as_model(sources)
        for source in model:
            self.check(source)
        signal = self.signal(model)
        return self.normalisations(signal)[:, None] * self.background + signal

    def log_likelihood(self, sources: Sequence[Source]) -> float:
        """Relative to `baseline`. Leaving that large constant out keeps small changes precise."""
        excess = self.signal(sources)
        if self.free_background:
            excess += (self.normalisations(excess) - 1)[:, None] * self.background
        return float(poisson.log_ratio(self.maps.counts, self.background, excess).sum())

    @cached_property
    def baseline(self) -> float:
        """ln L of the background as it stands in the maps."""
        return float(poisson.log_poisson(self.maps.counts, self.maps.background).sum())


class FluxPoints:
    """Another instrument's measurements of the source called `source`, with Gaussian errors.

    `scale_error` is the relative error of its flux scale, which is profiled.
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
        self.source, self.data, self.scale_error = source, data, checks.number(scale_error, "scale_error", 0)
        self.energy, self.flux = checks.numbers(energy, "energy", 1e-12), checks.numbers(flux, "flux")
        self.error = checks.numbers(error, "error", 1e-100)
        if not (self.energy.ndim == 1 and self.energy.shape == self.flux.shape == self.error.shape):
            raise Refusal("energy, flux and error must be lists of the same length.")
        data_in_use.record(data)

    def log_likelihood(self, sources: Sequence[Source]) -> float:
        spectra = [source.spectrum for source in sources if source.name == self.source]
        model = (spectra[0](self.energy) if spectra else 0) / self.error
        pulls, lever = self.flux / self.error - model, self.scale_error * model
        return float(-0.5 * (pulls @ pulls - (pulls @ lever) ** 2 / (1 + lever @ lever)))
