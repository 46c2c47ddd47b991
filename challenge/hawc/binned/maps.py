"""Partial sky maps, and how to make them from a list of events."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from challenge import checks
from challenge.hawc.binned import healpix
from challenge.hawc.binned.regions import Region
from challenge.hawc.binned.saving import write_maps
from grader.display.blocks import Block, Displayable, Grid, Heading, Stamp
from grader.errors import Refusal, counted, listing

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 200_000_000


def bin_rows(held: Sequence[str], wanted: Iterable[object] | None, holder: str) -> list[int]:
    """Where the bins called `wanted` stand among those `held`. `None` means all."""
    names = list(held) if wanted is None else [str(name) for name in wanted]
    if missing := [name for name in names if name not in held]:
        raise Refusal(f"There is no bin {listing(missing)} in {holder}, only {listing(held, 12)}.")
    return [held.index(name) for name in names]


@dataclass(frozen=True, repr=False, eq=False)
class Maps(Displayable):
    """`counts` and expected `background`, each of shape (bins, pixels), over `transits` sidereal days.

    `pixels` are ascending RING numbers. A bin's name joins its place in each of `dimensions` with "/".
    """

    nside: int
    pixels: np.ndarray
    bins: tuple[str, ...]
    counts: np.ndarray
    background: np.ndarray
    transits: float
    data: str
    dimensions: tuple[str, ...] = ("bin",)

    def __post_init__(self) -> None:
        nside = healpix.checked_nside(self.nside)
        pixels = checks.numbers(self.pixels, "The list of pixels", 0, 12 * nside**2 - 1)
        if pixels.ndim != 1 or (np.diff(pixels) <= 0).any() or (pixels % 1).any():
            raise Refusal("The pixels must be whole numbers in ascending order, each listed once.")
        bins = tuple(map(str, self.bins))
        if not bins or len(set(bins)) < len(bins):
            raise Refusal(f"Maps need one or more bins, each listed once, not [{listing(bins, 12)}].")
        if any(name.count("/") != len(self.dimensions) - 1 for name in bins):
            raise Refusal(
                f'A bin\'s name needs a part for each of {listing(self.dimensions)}, joined by "/".'
            )
        checks.one_of(self.data, "data", ["real", "simulated"])
        arrays = {name: checks.numbers(getattr(self, name), name, 0) for name in ("counts", "background")}
        for name, array in arrays.items():
            if array.shape != (len(bins), len(pixels)):
                raise Refusal(
                    f"{name} has the shape {array.shape}, not {len(bins), len(pixels)}: bins, pixels."
                )
        arrays["pixels"] = pixels.astype(np.int64)
        for array in arrays.values():
            array.flags.writeable = False
        vars(self).update(arrays, nside=nside, bins=bins, transits=checks.positive(self.transits, "transits"))

    @cached_property
    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        """RA and Dec of the pixel centres, in degrees."""
        return healpix.position(self.nside, self.pixels)

    @cached_property
    def vectors(self) -> np.ndarray:
        return healpix.vector(*self.positions)

    def select(
        self, region: Region | None = None, bins: Iterable[object] | None = None, **places: Any
    ) -> Maps:
        """The part in a region, in some bins, or at places along a dimension: `select(energy=[2, 3])`."""
        rows = bin_rows(self.bins, bins, "the maps")
        for dimension, wanted in places.items():
            if dimension not in self.dimensions:
                raise Refusal(f"The maps have no dimension {dimension}, only {listing(self.dimensions, 12)}.")
            axis, kept = self.dimensions.index(dimension), np.atleast_1d(wanted).astype(str)
            rows = [row for row in rows if self.bins[row].split("/")[axis] in kept]
        inside = np.isin(self.pixels, self.pixels if region is None else region.pixels(self.nside))
        if not inside.any():
            raise Refusal(f"The maps have no pixel in {region}.")
        cells = np.ix_(np.array(rows, dtype=int), np.flatnonzero(inside))
        return replace(
            self,
            pixels=self.pixels[inside],
            bins=tuple(self.bins[row] for row in rows),
            counts=self.counts[cells],
            background=self.background[cells],
        )

    def __add__(self, other: Maps) -> Maps:
        """The maps of two periods together."""
        if not isinstance(other, Maps):
            return NotImplemented
        for name in ("data", "nside", "dimensions", "bins", "pixels"):
            if not np.array_equal(getattr(self, name), getattr(other, name)):
                raise Refusal(f"These maps cannot be added: they differ in their {name}.")
        names = ("counts", "background", "transits")
        return replace(self, **{name: getattr(self, name) + getattr(other, name) for name in names})

    def __radd__(self, other: object) -> Maps:
        return self if other == 0 else NotImplemented  # sum() starts from 0

    def save(self, path: str | Path) -> None:
        """Write a compressed file, of which `read_maps` can read any part."""
        write_maps(
            Path(path),
            settings={"nside": self.nside, "transits": self.transits, "data": self.data},
            names={"bins": self.bins, "dimensions": self.dimensions},
            arrays={"pixels": self.pixels, "counts": self.counts, "background": self.background},
        )

    def blocks(self) -> list[Block]:
        totals = zip(self.bins, self.counts.sum(axis=1), self.background.sum(axis=1), strict=True)
        rows = [[name, f"{n:,.0f}", f"{b:,.1f}", f"{b / len(self.pixels):,.2f}"] for name, n, b in totals]
        return [
            Heading(
                f"{counted(len(self.pixels), 'pixel')} of nside {self.nside}, {self.transits:g} transits"
            ),
            Stamp(self.data),
            Grid(["/".join(self.dimensions), "counts", "background", "background per pixel"], rows),
        ]


def bin_events(
    events: pd.DataFrame,
    region: Region,
    *,
    by: Mapping[str, ArrayLike],
    background: ArrayLike | Region,
    transits: float,
    nside: int = 1024,
    data: str | None = None,
) -> Maps:
    """Count a table of events, with the columns `ra` and `dec`, in the pixels of a region.

    `by` gives the bin edges of further columns. Bins are numbered from 0 and include their lower edge.
    Events outside the region or the edges are left out. `background` is the expected count in a pixel (one
    number, one for each bin, or bins by pixels), or a region free of sources whose mean count stands for it.
    `data` defaults to `events.attrs["data"]`, or else "real".
    """
    checks.table(events, "The table of events", ["ra", "dec", *by])
    if not by:
        raise Refusal('`by` needs the edges of at least one column, such as by={"quality": [0, 0.5, 1]}.')
    edges = {name: checks.ascending(values, f"The edges of {name}") for name, values in by.items()}
    shape, pixels = [len(values) - 1 for values in edges.values()], region.pixels(nside)
    if (size := int(np.prod(shape))) * len(pixels) > MAX_CELLS:
        raise Refusal(f"{size:,} bins of {len(pixels):,} pixels are past the limit of {MAX_CELLS:,} cells.")
    ra, dec = (
        checks.numbers(events["ra"], "The column ra"),
        checks.numbers(events["dec"], "The column dec", -90, 90),
    )
    places = np.array(
        [np.digitize(checks.numbers(events[name], f"The column {name}"), edges[name]) - 1 for name in by]
    )
    kept = ((places >= 0) & (shape > places.T).T).all(axis=0)
    row, hit = (
        np.ravel_multi_index(tuple(places[:, kept]), shape),
        healpix.pixel_at(nside, ra[kept], dec[kept]),
    )

    def count(pixels: np.ndarray) -> np.ndarray:
        if not len(pixels):
            raise Refusal(f"The region holds no pixel centre at nside {nside}. Make it larger.")
        column = np.searchsorted(pixels, hit) % len(pixels)
        cells = (row * len(pixels) + column)[pixels[column] == hit]
        return np.bincount(cells, minlength=size * len(pixels)).reshape(size, -1)

    counts = count(pixels)
    if isinstance(background, Region):
        background = count(background.pixels(nside)).mean(axis=1)
    level = checks.numbers(background, "background", 0)
    if level.shape in [(), (size,)]:
        level = np.broadcast_to(level.reshape(-1, 1), counts.shape)
    names = tuple("/".join(map(str, place)) for place in product(*map(range, shape)))
    data = data or events.attrs.get("data") or "real"
    return Maps(nside, pixels, names, counts, level, transits, data, tuple(by))
