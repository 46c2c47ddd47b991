"""Views of a whole field: TS maps, residual maps and radial profiles."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from challenge import checks
from challenge.hawc.binned import healpix
from challenge.hawc.binned.maps import Maps
from challenge.hawc.detector.response import Response
from challenge.hawc.likelihood import poisson
from challenge.hawc.likelihood.instruments import Observation
from challenge.hawc.minimiser.result import Result, frame
from challenge.hawc.model.sources import Sources
from challenge.hawc.model.spectra import PowerLaw, Spectrum
from challenge.stamps import stamped
from grader.errors import Refusal

if TYPE_CHECKING:
    import pandas as pd


def ts_map(
    maps: Maps, response: Response, spectrum: Spectrum | None = None, given: Sources = (), sigma: float = 0
) -> pd.DataFrame:
    """Fit the flux of a test source at every pixel centre, on top of the background and the `given` sources.

    It has the shape of `spectrum` (a power law of index 2.63 by default), and is a point or a Gaussian of
    `sigma` degrees. The columns are `ra`, `dec`, `K`, `ts`, and `residual`: the excess in standard
    deviations by Gaussian weighting, which unlike K may be negative.
    """
    seen = Observation(maps, response)
    return _scan(seen, seen.expected(given), spectrum, sigma)


def residual_map(result: Result, spectrum: Spectrum | None = None, sigma: float = 0) -> pd.DataFrame:
    """The `ts_map` of what a fit left unexplained."""
    seen = result.observation
    return stamped(_scan(seen, seen.expected(result.sources), spectrum, sigma), result.data)


def _scan(seen: Observation, expected: np.ndarray, spectrum: Spectrum | None, sigma: float) -> pd.DataFrame:
    """Pixels at like distances from the test source expect like signals, so they are added up first."""
    maps, response, (ra, dec) = seen.maps, seen.response, seen.maps.positions
    low, high = response.coverage
    if dec.min() < low or dec.max() > high:
        raise Refusal(
            f"The maps reach outside the response, which covers Dec {low:g} to {high:g}. Select a region."
        )
    flux = maps.transits * (spectrum or PowerLaw(index=2.63)).shape(response.energy)
    if not (np.isfinite(flux).all() and flux.min() >= 0 and flux.any()):
        raise Refusal("The test source's spectrum is zero, negative or NaN.")
    rows, extent = response.rows(maps.bins), checks.number(sigma, "sigma", 0, 10) ** 2
    width = np.sqrt(healpix.pixel_area(maps.nside))
    variance = response.psf(float(np.median(dec)), rows)[1] + extent
    inner = max(width / 2, 0.4 * np.sqrt(variance.min()))
    outer = min(max(2.5 * np.sqrt(variance.max()), 4 * np.sqrt(extent), 3 * width), 45)
    radii = np.geomspace(inner, outer, int(np.log(outer / inner) / 0.14) + 2)
    found = np.empty((3, len(ra)))
    for tested, sums in _annuli(
        maps, np.vstack([np.ones(len(ra)), maps.vectors.T, maps.counts, expected]), radii
    ):
        size, here = np.rint(sums[:, 0]), dec[tested][0]
        cosine = np.einsum("tir,ti->tr", sums[:, 1:4], maps.vectors[tested]) / np.maximum(size, 1)
        distance = np.degrees(np.sqrt(np.maximum(2 - 2 * cosine, 0)))
        share, variance = response.psf(here, rows)
        rate = response.rate(flux, here, rows)
        total = max(rate.sum(), poisson.TINY)
        curves = _pixel_shares(grid := outer * np.linspace(0, 1, 200) ** 2, share, variance + extent, width)
        template = np.hstack([size * np.interp(distance, grid, c) for c in curves * rate[:, None] / total])
        counts, base = np.maximum(sums[:, 4:], 0).reshape(len(size), 2, -1).transpose(1, 0, 2)
        base = np.maximum(base, 1e-9)  # the rounding error of the sums
        guess, error = poisson.gaussian_weighting(counts, base, template)
        events = poisson.best_amplitude(counts, base, template, guess)
        ts = 2 * poisson.log_ratio(counts, base, events[:, None] * template)
        found[:, tested] = events / total, np.maximum(ts, 0), guess / error
    ra, dec = (ra - response.ra_offset.value) % 360, dec - response.dec_offset.value
    columns = {"ra": ra, "dec": dec, "K": found[0], "ts": found[1], "residual": found[2]}
    table = frame(maps.data, columns, maps.pixels).rename_axis("pixel")
    table.attrs["nside"] = maps.nside
    return table


def _pixel_shares(distance: np.ndarray, share: np.ndarray, variance: np.ndarray, width: float) -> np.ndarray:
    """The share of the events in a square pixel at each distance, as (bins, distances)."""
    sigma = np.sqrt(variance)[..., None]
    along = special.ndtr((width / 2 - distance) / sigma) - special.ndtr((-width / 2 - distance) / sigma)
    return (share[..., None] * along * (2 * special.ndtr(width / 2 / sigma) - 1)).sum(axis=1)


def _annuli(maps: Maps, values: np.ndarray, radii: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """For each HEALPix ring's pixels, the sums of `values` in annuli around them: (pixels, values, annuli).

    A disc cuts one unbroken arc out of each ring, and the sum over an arc is a difference of running sums.
    """
    rings, starts = np.unique(healpix.ring_of(maps.nside, maps.pixels), return_index=True)
    first, length, _ = healpix.ring_layout(maps.nside, rings)
    spans = [slice(*ends) for ends in zip(starts, [*starts[1:], len(maps.pixels)], strict=True)]
    running, before, size = [], [], 0
    for span, start, count in zip(spans, first, length, strict=True):
        # Three turns of the ring, so that an arc may run past either end.
        running += [np.zeros((1, len(values))), np.tile(values[:, span].T, (3, 1)).cumsum(axis=0)]
        places = (maps.pixels[span] - start + count * np.arange(3)[:, None]).ravel()
        before.append((size + np.searchsorted(places, np.arange(3 * count + 1))).astype(np.int32))
        size += len(places) + 1
    table, lookup, origin = (
        np.vstack(running),
        np.concatenate(before),
        np.cumsum(3 * length + 1) - 2 * length - 1,
    )
    ra, dec = maps.positions
    for span in spans:
        here = dec[span.start]
        disc, ring = np.nonzero(np.abs(dec[starts] - here) < radii[:, None])
        ends = np.stack(healpix.arc(maps.nside, rings[ring], ra[span, None], here, radii[disc]), axis=-1)
        columns = lookup[ends + origin[ring, None]].ravel()
        pointers = np.r_[0, np.tile(2 * np.bincount(disc), len(ends)).cumsum()].astype(np.int32)
        signs = np.tile([-1.0, 1.0], len(columns) // 2)
        discs = sparse.csr_array((signs, columns, pointers), (len(pointers) - 1, size)) @ table
        yield span, np.diff(discs.reshape(len(ends), len(radii), -1), axis=1, prepend=0).transpose(0, 2, 1)


def radial_profile(result: Result, edges: ArrayLike, source: str | None = None) -> pd.DataFrame:
    """The `excess` over the background per deg², its `error`, and the `model`, in rings around a source.

    Bins are weighted by the source's signal over their background, scaled so that its events keep their sum.
    """
    edges, seen, centre = checks.ascending(edges, "The edges", 0), result.observation, result.source(source)
    maps, signal = seen.maps, seen.signal(result.sources)
    background = seen.normalisations(signal)[:, None] * seen.background
    own = seen.unit_counts(centre).sum(axis=1)
    weight = np.where(maps.background.any(axis=1), own / background.sum(axis=1), 0)
    weight *= own.sum() / (weight @ own)
    distance = healpix.polar(maps.vectors, centre.ra.value, centre.dec.value)[0]

    def in_rings(values: np.ndarray) -> np.ndarray:
        return np.histogram(distance, edges, weights=values)[0]

    area = in_rings(np.full(len(distance), healpix.pixel_area(maps.nside)))
    area[area == 0] = np.nan
    columns = {
        "angle": (edges[1:] + edges[:-1]) / 2,
        "excess": in_rings(weight @ (maps.counts - background)) / area,
        "error": np.sqrt(in_rings(weight**2 @ (background + signal))) / area,
        "model": in_rings(weight @ signal) / area,
    }
    return frame(result.data, columns).dropna()
