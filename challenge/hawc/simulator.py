"""Poisson simulation, and the stand-ins for the real maps and response that are made with it."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from challenge import checks, paths
from challenge.hawc.binned import healpix
from challenge.hawc.binned.maps import Maps
from challenge.hawc.binned.regions import DiscRegion, Region
from challenge.hawc.detector.response import Response
from challenge.hawc.likelihood.instruments import Observation
from challenge.hawc.model.morphologies import DiffusionHalo
from challenge.hawc.model.sources import ExtendedSource, PointSource, Source, Sources
from challenge.hawc.model.spectra import LogParabola, PowerLaw
from challenge.stamps import simulator

FIELDS = {"crab": (DiscRegion(83.63, 22.02, 3), 1024), "geminga": (DiscRegion(101.7, 16, 9), 512)}
"""The region and nside of each set of maps."""


@simulator
def simulate(
    sources: Sources, maps: Maps, response: Response, seed: int = 0, transits: float | None = None
) -> Maps:
    """Draw Poisson counts from a background and some sources.

    Parameters
    ----------
    sources : source or list of sources
        What the sky holds. An empty list gives background alone.
    maps : Maps
        They give the pixels, bins and background. Their counts are not used.
    response : Response
        The detector that sees the sources.
    seed : int
        Seeds the draw.
    transits : float, optional
        Another exposure, to which the background is scaled.

    Returns
    -------
    Maps
        Marked as simulated.

    Examples
    --------
    >>> from challenge import hawc
    >>> blank = hawc.blank_maps(hawc.DiscRegion(150, 30, 1)).select(bins=[9])
    >>> source = hawc.PointSource(150, 30, hawc.PowerLaw(K=1e-12))
    >>> maps = hawc.simulate([source], blank, hawc.load_response("simulated"))
    >>> bool(maps.counts.sum() > 2 * maps.background.sum())
    True
    """
    transits = maps.transits if transits is None else checks.positive(transits, "transits")
    background = maps.background * (transits / maps.transits)
    blank = replace(maps, counts=0 * background, background=background, transits=transits, data="simulated")
    counts = np.random.RandomState(seed).poisson(Observation(blank, response).expected(sources))
    return replace(blank, counts=counts)


def true_sources(field: str) -> list[Source]:
    """The sources that a field's simulated stand-in holds.

    Parameters
    ----------
    field : {"crab", "geminga"}
        As for `load_maps`.

    Returns
    -------
    list of sources
        Their parameters are rounded from the fits to the real maps.

    Examples
    --------
    >>> from challenge import hawc
    >>> [source.name for source in hawc.true_sources("geminga")]
    ['Geminga', 'B0656']
    """
    checks.one_of(field, "field", FIELDS)
    if field == "crab":
        return [PointSource(83.63, 22.02, LogParabola(K=2.8e-13, alpha=2.68, beta=0.16, pivot=7), "Crab")]
    # The two halos are taken to be equally large, at 250 and 288 parsecs.
    geminga_halo = DiffusionHalo(radius=5.4)
    b0656_halo = DiffusionHalo(radius=5.4 * 250 / 288)
    return [
        ExtendedSource(98.5, 17.76, PowerLaw(K=1.4e-14, index=2.34, pivot=20), geminga_halo, "Geminga"),
        ExtendedSource(104.95, 14.24, PowerLaw(K=6e-15, index=2.14, pivot=20), b0656_halo, "B0656"),
    ]


def _figures() -> dict[str, Any]:
    """The stand-in's summary figures. Those for each analysis bin are columns, of shape (bins, 1)."""
    figures = json.loads((paths.DATA / "hawc-sim.json").read_text(encoding="utf-8"))
    return figures | {name: np.array(column)[:, None] for name, column in figures["bins"].items()}


def _visibility(dec: Any, figures: dict[str, Any]) -> Any:
    return np.exp(-0.5 * ((dec - figures["zenith_dec"]) / figures["dec_width"]) ** 2)


@simulator
def simulate_response() -> Response:
    """Each bin sees a log-normal range of energies, and less of a source that passes far from overhead."""
    figures = _figures()
    dec = np.arange(-35, 76, 5)
    log_energy = np.arange(-2.175, 2.7, 0.05)
    events = np.exp(-0.5 * ((log_energy - figures["log_energy_mean"]) / figures["log_energy_width"]) ** 2)
    events *= figures["events_per_transit"] / events.sum(axis=1, keepdims=True)
    acceptance = events / PowerLaw(**figures["reference_flux"])(10**log_energy)
    share = np.hstack([figures["core_share"], 1 - figures["core_share"]])
    variance = np.hstack([figures["core_sigma"], figures["tail_sigma"]]) ** 2
    acceptance = np.multiply.outer(_visibility(dec, figures), acceptance)
    share, variance = (np.tile(table, (len(dec), 1, 1)) for table in (share, variance))
    return Response(dec, range(len(events)), 10**log_energy, acceptance, share, variance, "simulated")


@simulator
def blank_maps(region: Region, nside: int = 1024) -> Maps:
    """Maps anywhere on the sky, with the stand-in's background and no counts, to `simulate` from.

    Parameters
    ----------
    region : DiscRegion or PolygonRegion
        The part of the sky.
    nside : int
        The HEALPix resolution: a power of two.

    Returns
    -------
    Maps
        With bins 0 to 9, and the exposure of the public maps.

    Examples
    --------
    >>> from challenge import hawc
    >>> maps = hawc.blank_maps(hawc.DiscRegion(150, 30, 1))
    >>> len(maps.bins), round(maps.transits), float(maps.counts.sum())
    (10, 508, 0.0)
    """
    figures = _figures()
    pixels = region.pixels(nside)
    visibility = _visibility(healpix.position(nside, pixels)[1], figures)
    background = figures["background_per_deg2"] * healpix.pixel_area(nside) * visibility
    bins = tuple(map(str, range(len(background))))
    return Maps(nside, pixels, bins, 0 * background, background, figures["transits"], "simulated")


@simulator
def simulate_maps(field: str) -> Maps:
    """The stand-in for a field, with the pixels and bins of the real one."""
    sources = true_sources(field)
    blank = blank_maps(*FIELDS[field]).select(bins=range(0 if field == "crab" else 1, 10))
    return simulate(sources, blank, simulate_response(), seed=7)
