"""Views of a whole field: TS maps, residual maps and radial profiles."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from challenge import checks
from challenge.hawc.binned import healpix
from challenge.hawc.binned.annuli import annulus_sums
from challenge.hawc.binned.maps import Maps
from challenge.hawc.detector.response import Response
from challenge.hawc.likelihood import poisson
from challenge.hawc.likelihood.instruments import Observation
from challenge.hawc.minimiser.result import Result, stamped_table
from challenge.hawc.model.sources import Sources
from challenge.hawc.model.spectra import PowerLaw, Spectrum
from challenge.hawc.units import in_unit
from challenge.stamps import stamped
from grader.errors import Refusal

if TYPE_CHECKING:
    import pandas as pd


def ts_map(
    maps: Maps, response: Response, spectrum: Spectrum | None = None, given: Sources = (), sigma: float = 0
) -> pd.DataFrame:
    """Fit the flux of a test source at every pixel centre.

    Parameters
    ----------
    maps : Maps
        They lie within the response's declinations.
    response : Response
        It has every bin of the maps.
    spectrum : spectrum, optional
        The shape of the test source's spectrum. By default, a power law of index 2.63, with K at 7 TeV.
    given : list of sources
        Known sources, which count as background.
    sigma : float
        The test source's Gaussian width in degrees, or 0 for a point.

    Returns
    -------
    DataFrame
        For each pixel: `ra` and `dec` in degrees, the best `K`, its `ts`, and the `residual`. That is the
        excess in standard deviations by Gaussian weighting, which unlike K may be negative.

    Examples
    --------
    >>> from challenge import hawc
    >>> maps = hawc.load_maps("crab", "simulated", hawc.DiscRegion(83.5, 22, 0.6))
    >>> table = hawc.ts_map(maps, hawc.load_response("simulated"))
    >>> table.loc[table["ts"].idxmax(), ["ra", "dec"]].round(1).tolist()
    [83.6, 22.0]
    """
    observation = Observation(maps, response)
    return _scan(observation, observation.expected(given), spectrum, sigma)


def residual_map(result: Result, spectrum: Spectrum | None = None, sigma: float = 0) -> pd.DataFrame:
    """The `ts_map` of what a fit left unexplained.

    Parameters
    ----------
    result : Result
        A fit. Its first maps are scanned, with its sources as background.
    spectrum : spectrum, optional
        As for `ts_map`.
    sigma : float
        As for `ts_map`.

    Returns
    -------
    DataFrame
        With the columns of `ts_map`.

    Examples
    --------
    The right model leaves nothing significant:

    >>> from challenge import hawc
    >>> maps = hawc.load_maps("crab", "simulated", hawc.DiscRegion(83.5, 22, 0.6))
    >>> result = hawc.fit(hawc.true_sources("crab"), maps, hawc.load_response("simulated"))
    >>> bool(hawc.residual_map(result)["ts"].max() < 25)
    True
    """
    observation = result.observation
    return stamped(_scan(observation, observation.expected(result.sources), spectrum, sigma), result.data)


def _scan(
    observation: Observation, expected: np.ndarray, spectrum: Spectrum | None, sigma: float
) -> pd.DataFrame:
    """Fit a test source at each pixel, on top of the `expected` counts.

    Pixels at about the same distance from it expect about the same signal, so they are added up first.
    """
    maps = observation.maps
    response = observation.response
    ra, dec = maps.positions
    low, high = response.coverage
    if dec.min() < low or dec.max() > high:
        raise Refusal(
            f"The maps reach outside the response, which covers Dec {low:g} to {high:g}. Select a region."
        )
    sigma = checks.number(in_unit(sigma, "deg", "sigma"), "sigma", 0, 10)
    source = _TestSource(observation, spectrum or PowerLaw(index=2.63), sigma)

    best_k, ts, residual = np.empty((3, len(ra)))
    per_pixel = np.vstack([np.ones(len(ra)), maps.vectors.T, maps.counts, expected])
    for tested, sums in annulus_sums(maps, per_pixel, source.radii):
        # The sums come back in the order of `per_pixel`.
        pixel_count, vectors, counts, background = np.split(sums, np.cumsum([1, 3, len(maps.bins)]), axis=1)
        pixel_count = np.rint(pixel_count[:, 0])
        distance = _mean_distance(vectors, pixel_count, maps.vectors[tested])
        template, events_per_k = source.template(dec[tested.start], distance, pixel_count)

        # Each test source is a row, of all its bins and annuli. The floors hide the sums' rounding errors.
        counts = np.maximum(counts, 0).reshape(template.shape)
        background = np.maximum(background, 1e-9).reshape(template.shape)
        guess, error = poisson.gaussian_weighting(counts, background, template)
        events = poisson.best_amplitude(counts, background, template, guess)
        best_k[tested] = events / events_per_k
        ts[tested] = 2 * poisson.log_ratio(counts, background, events[:, None] * template)
        residual[tested] = guess / error

    columns = {
        "ra": (ra - response.ra_offset.value) % 360,
        "dec": dec - response.dec_offset.value,
        "K": best_k,
        "ts": np.maximum(ts, 0),
        "residual": residual,
    }
    table = stamped_table(maps.data, columns, maps.pixels).rename_axis("pixel")
    table.attrs["nside"] = maps.nside
    return table


class _TestSource:
    """How the events of a point, or of a Gaussian of `sigma` degrees, fall into annuli around it."""

    def __init__(self, observation: Observation, spectrum: Spectrum, sigma: float) -> None:
        maps = observation.maps
        self.response = observation.response
        self.rows = self.response.rows(maps.bins)
        self.sigma = sigma
        self.pixel_width = np.sqrt(healpix.pixel_area(maps.nside))
        self.flux = maps.transits * spectrum.shape(self.response.energy)
        if not (np.isfinite(self.flux).all() and self.flux.min() >= 0 and self.flux.any()):
            raise Refusal("The test source's spectrum is zero, negative or NaN.")

        # The annuli run from inside the narrowest Gaussian to past the widest, and grow by 15% at most.
        _, dec = maps.positions
        _, variance = self.response.psf(float(np.median(dec)), self.rows)
        widths = np.sqrt(variance + sigma**2)
        inner = max(self.pixel_width / 2, 0.4 * widths.min())
        outer = min(max(2.5 * widths.max(), 4 * sigma, 3 * self.pixel_width), 45)
        self.radii = np.geomspace(inner, outer, int(np.log(outer / inner) / 0.14) + 2)
        self.profile_distances = outer * np.linspace(0, 1, 200) ** 2

    def template(self, dec: float, distance: np.ndarray, pixel_count: np.ndarray) -> tuple[np.ndarray, float]:
        """The share of its events in each annulus of each bin, and how many events it has for K = 1.

        `distance` and `pixel_count` are (sources, annuli). The shares are (sources, bins times annuli).
        """
        events = self.response.rate(self.flux, dec, self.rows)
        all_events = max(events.sum(), poisson.TINY)
        share, variance = self.response.psf(dec, self.rows)
        profiles = _pixel_shares(self.profile_distances, share, variance + self.sigma**2, self.pixel_width)
        profiles = profiles * events[:, None] / all_events
        by_bin = [pixel_count * np.interp(distance, self.profile_distances, profile) for profile in profiles]
        return np.hstack(by_bin), all_events


def _mean_distance(vector_sums: np.ndarray, pixel_count: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """In degrees, from each centre to the pixels of each annulus: the root of their mean squared chord."""
    # The axes are c: centre, x: component of a vector, and a: annulus.
    mean_cosine = np.einsum("cxa,cx->ca", vector_sums, centres) / np.maximum(pixel_count, 1)
    return np.degrees(np.sqrt(np.maximum(2 - 2 * mean_cosine, 0)))


def _pixel_shares(distance: np.ndarray, share: np.ndarray, variance: np.ndarray, width: float) -> np.ndarray:
    """The share of the events in a square pixel at each distance, as (bins, distances)."""
    sigma = np.sqrt(variance)[..., None]
    along = special.ndtr((width / 2 - distance) / sigma) - special.ndtr((-width / 2 - distance) / sigma)
    across = 2 * special.ndtr(width / 2 / sigma) - 1
    return (share[..., None] * along * across).sum(axis=1)


def radial_profile(result: Result, edges: ArrayLike, source: str | None = None) -> pd.DataFrame:
    """Compare a fit with the data, in rings around a source.

    Bins are weighted by the source's signal over their background, scaled so that its events keep their sum.

    Parameters
    ----------
    result : Result
        A fit. Its first maps are used.
    edges : array of shape (rings + 1,)
        Rising, in degrees from the source.
    source : str, optional
        Its name, if the fit has several.

    Returns
    -------
    DataFrame
        For each ring that has pixels: its `angle` in degrees, and per deg² the `excess` over the background,
        its `error`, and the `model`.

    Examples
    --------
    >>> from challenge import hawc
    >>> maps = hawc.load_maps("crab", "simulated", hawc.DiscRegion(83.5, 22, 0.6))
    >>> result = hawc.fit(hawc.true_sources("crab"), maps, hawc.load_response("simulated"))
    >>> rings = hawc.radial_profile(result, edges=[0, 0.2, 0.4])
    >>> ((rings["excess"] - rings["model"]).abs() < 3 * rings["error"]).tolist()
    [True, True]
    """
    edges = checks.ascending(in_unit(edges, "deg", "edges"), "The edges", 0)
    observation = result.observation
    centre = result.source(source)
    maps = observation.maps
    signal = observation.signal(result.sources)
    background = observation.normalisations(signal)[:, None] * observation.background
    source_events = observation.unit_counts(centre).sum(axis=1)
    # This weighting gives the best ratio of signal to noise. A bin with no background is left out.
    bin_weights = np.where(maps.background.any(axis=1), source_events / background.sum(axis=1), 0)
    bin_weights *= source_events.sum() / (bin_weights @ source_events)
    distance = healpix.polar(maps.vectors, centre.ra.value, centre.dec.value)[0]

    def in_rings(values: np.ndarray) -> np.ndarray:
        return np.histogram(distance, edges, weights=values)[0]

    area = in_rings(np.full(len(distance), healpix.pixel_area(maps.nside)))
    area[area == 0] = np.nan
    columns = {
        "angle": (edges[1:] + edges[:-1]) / 2,
        "excess": in_rings(bin_weights @ (maps.counts - background)) / area,
        "error": np.sqrt(in_rings(bin_weights**2 @ (background + signal))) / area,
        "model": in_rings(bin_weights @ signal) / area,
    }
    return stamped_table(result.data, columns).dropna()
