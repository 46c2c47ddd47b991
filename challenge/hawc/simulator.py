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
    """Maps like `maps`, drawn from their background plus `sources`. `transits` changes the exposure."""
    transits = maps.transits if transits is None else checks.positive(transits, "transits")
    background = maps.background * (transits / maps.transits)
    blank = replace(maps, counts=0 * background, background=background, transits=transits, data="simulated")
    counts = np.random.RandomState(seed).poisson(Observation(blank, response).expected(sources))
    return replace(blank, counts=counts)


def true_sources(field: str) -> list[Source]:
    """What the stand-in for "crab" or "geminga" holds."""
    checks.one_of(field, "field", FIELDS)
    if field == "crab":
        return [PointSource(83.63, 22.02, LogParabola(2.8e-13, 2.68, 0.16, 7), "Crab")]
    return [
        ExtendedSource(98.5, 17.76, PowerLaw(1.4e-14, 2.34, 20), DiffusionHalo(5.4), "Geminga"),
        ExtendedSource(104.95, 14.24, PowerLaw(6e-15, 2.14, 20), DiffusionHalo(5.4 * 250 / 288), "B0656"),
    ]


def _figures() -> dict[str, Any]:
    figures = json.loads((paths.DATA / "hawc-sim.json").read_text(encoding="utf-8"))
    return figures | {name: np.array(column)[:, None] for name, column in figures["bins"].items()}


def _visibility(dec: Any, figures: dict[str, Any]) -> Any:
    return np.exp(-0.5 * ((dec - figures["zenith_dec"]) / figures["dec_width"]) ** 2)


@simulator
def simulate_response() -> Response:
    """Each bin sees a log-normal range of energies, and less of a source that passes far from overhead."""
    figures, dec, log_energy = _figures(), np.arange(-35, 76, 5), np.arange(-2.175, 2.7, 0.05)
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
    """Bins 0 to 9 anywhere on the sky, with the stand-in's background and no counts, to `simulate` from."""
    figures, pixels = _figures(), region.pixels(nside)
    seen = _visibility(healpix.position(nside, pixels)[1], figures)
    background = figures["background_per_deg2"] * healpix.pixel_area(nside) * seen
    bins = tuple(map(str, range(len(background))))
    return Maps(nside, pixels, bins, 0 * background, background, figures["transits"], "simulated")


@simulator
def simulate_maps(field: str, seed: int = 7) -> Maps:
    """The stand-in for a field, with the pixels and bins of the real one."""
    sources = true_sources(field)
    blank = blank_maps(*FIELDS[field]).select(bins=range(0 if field == "crab" else 1, 10))
    return simulate(sources, blank, simulate_response(), seed)
