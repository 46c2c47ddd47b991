"""Loads the public Crab and Geminga maps, and the detector response."""

from collections.abc import Iterable
from dataclasses import replace

from challenge import checks, registry
from challenge.choice import Choice, choose
from challenge.hawc.binned.files import read_maps
from challenge.hawc.binned.maps import Maps
from challenge.hawc.binned.regions import Region
from challenge.hawc.detector.response import Response, read_response
from challenge.hawc.simulator import FIELDS, simulate_maps, simulate_response


def load_maps(
    field: str, data: Choice = "real", region: Region | None = None, bins: Iterable[object] = range(1, 10)
) -> Maps:
    """The maps of "crab" or "geminga". The Crab's also have a bin 0, with no cut against cosmic rays."""
    checks.one_of(field, "field", FIELDS)
    bins = list(bins)

    def read(containing: str) -> Maps:
        (path,) = registry.fetch("hawc", containing)
        return read_maps(path, region, bins)

    def real() -> Maps:
        registry.fetch("hawc")  # All or nothing: real maps from "auto" promise a real response too.
        if field == "crab":
            return read("crab")
        # Each Geminga file has one column with toy sources added. These are the two that are untouched.
        return replace(read("test_residual"), background=read("test_model").background)

    return choose(data, real, lambda: simulate_maps(field).select(region, bins))


def load_response(data: Choice = "real") -> Response:
    """The response of HAWC's Geminga analysis.

    It is not the one released with the Crab maps: with it, the Crab's flux lies 11% above the published one.
    """
    return choose(data, lambda: read_response(*registry.fetch("hawc", "response")), simulate_response)
