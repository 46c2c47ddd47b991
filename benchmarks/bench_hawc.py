"""HAWC fits, maps and files. The peer's times are those stated for hawc_hal 1.1, which is not on PyPI."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from timing import process_seconds, report, seconds

from challenge import hawc
from challenge.choice import Choice
from challenge.hawc.detector.extended import _hankel

HAL_CRAB, HAL_GEMINGA = 17, 53
CRAB_SCRIPT = """
import sys
from challenge import hawc
crab = hawc.PointSource(ra=83.63, dec=22.02, spectrum=hawc.LogParabola(pivot=7))
print(hawc.fit([crab], hawc.load_maps("crab", sys.argv[1]), hawc.load_response(sys.argv[1])).ts)
"""

crab_maps = hawc.load_maps("crab", "auto")
data: Choice = "real" if crab_maps.data == "real" else "simulated"
field, response = hawc.load_maps("geminga", data), hawc.load_response(data)
crab = hawc.PointSource(83.63, 22.02, hawc.LogParabola(pivot=7))
print(f"On {data} data. hawc_hal is not run: its times are the stated ones.")


def fit_geminga() -> None:
    _hankel.cache_clear()  # as in a fresh process
    first, second = hawc.DiffusionHalo(2), hawc.DiffusionHalo()
    halos = {(98.5, 17.76): first, (104.95, 14.24): second}
    second.radius.link(first.radius, 250 / 288)
    model = [hawc.ExtendedSource(*at, hawc.PowerLaw(index=2, pivot=20), halo) for at, halo in halos.items()]
    hawc.fit(model, field, response)


def bench_region(radius: float) -> None:
    source = hawc.PointSource(hawc.Parameter(300), hawc.Parameter(40), hawc.PowerLaw())
    blank = hawc.blank_maps(hawc.DiscRegion(300, 40, radius)).select(bins=range(1, 10))
    maps = hawc.simulate(source, blank, response)
    size = f"{len(maps.pixels):,} pixels"
    report(f"Point source with free position, {size}", seconds(lambda: hawc.fit(source, maps, response), 1))
    report(f"TS map, {size}", seconds(lambda: hawc.ts_map(maps, response), 1))


def bench_file(radius: float, folder: Path) -> None:
    maps = hawc.blank_maps(hawc.DiscRegion(300, 40, radius)).select(bins=[1, 5, 9])
    maps.save(path := folder / "maps.h5")
    part = seconds(lambda: hawc.read_maps(path, hawc.DiscRegion(300, 40, 3)))
    report(f"Read a 3 degree disc from a file of {len(maps.pixels):,} pixels", part)


whole = process_seconds(sys.executable, "-c", CRAB_SCRIPT, data, repeats=3)
report("Crab, from process start to result", whole, HAL_CRAB)
report("Crab, the fit alone", seconds(lambda: hawc.fit(crab, crab_maps, response)))
report("Geminga and B0656, the fit alone", seconds(fit_geminga, 3), HAL_GEMINGA)
report("TS map of the Crab field", seconds(lambda: hawc.ts_map(crab_maps, response), 3))
picture = hawc.ExtendedSource(98.5, 17.76, hawc.PowerLaw(), hawc.TableShape(np.ones((40, 60)), 0.1))
report("A picture as a source in the Geminga field", seconds(lambda: hawc.fit(picture, field, response), 1))
for degrees in (2, 8):
    bench_region(degrees)
with tempfile.TemporaryDirectory() as name:
    for degrees in (4, 40):
        bench_file(degrees, Path(name))
columns = np.random.default_rng(0).uniform([80, 19, 0], [87, 25, 10], (2_000_000, 3))
events, disc = pd.DataFrame(columns, columns=["ra", "dec", "quality"]), hawc.DiscRegion(83.63, 22.02, 3)
settings: dict[str, Any] = {"by": {"quality": range(11)}, "background": 1, "transits": 1, "data": "simulated"}
report("Bin 2,000,000 events", seconds(lambda: hawc.bin_events(events, disc, **settings), 3))
