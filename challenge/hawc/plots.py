"""Figures of the tables that `ts_map`, `residual_map`, `radial_profile` and `Result.spectrum` return."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from challenge import checks
from challenge.hawc.binned import healpix
from challenge.hawc.model.sources import Sources, as_model
from grader.errors import Refusal
from grader.figures import axes, stamp

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


def _check_sky(table: pd.DataFrame, column: str) -> None:
    remedy = "Give what hawc.ts_map or hawc.residual_map returns."
    checks.table(table, "The table", ["ra", "dec", column], remedy)
    checks.numbers(table[["ra", "dec"]], "A position")
    if "nside" not in table.attrs:
        raise Refusal(f'The table does not say how large its pixels are, in attrs["nside"]. {remedy}')


def _sky(
    table: pd.DataFrame, column: str, label: str, sources: Sources, ax: Axes | None, **style: Any
) -> Axes:
    """As on the sky, east is to the left."""
    ax, nside = axes(ax, (6, 4.8)), table.attrs["nside"]
    middle = np.angle(np.exp(1j * np.radians(table["ra"])).mean(), deg=True) % 360

    def unwrapped(ra: Any) -> Any:
        return (ra - middle + 180) % 360 - 180 + middle

    ra, dec, pad = unwrapped(table["ra"]), table["dec"], np.sqrt(healpix.pixel_area(nside))
    box = (ra.max() + pad, ra.min() - pad, max(dec.min() - pad, -90), min(dec.max() + pad, 90))
    # A fitted pointing offset moves the table's positions away from those of its pixels.
    shift = np.ravel(healpix.position(nside, table.index.to_numpy()[:1])) - [ra.iloc[0], dec.iloc[0]]
    grid = np.meshgrid(np.linspace(*box[:2], 600) + shift[0], np.linspace(*box[2:], 600) + shift[1])
    picture = table[column].reindex(healpix.pixel_at(nside, *grid).ravel()).to_numpy().reshape(600, 600)
    image = ax.imshow(picture, origin="lower", extent=box, aspect=1 / np.cos(np.radians(dec.mean())), **style)
    ax.figure.colorbar(image, ax=ax, label=label)
    box_style = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
    for source in as_model(sources):
        at = (unwrapped(source.ra.value), source.dec.value)
        ax.plot(*at, "o", color="white", markeredgecolor="black", markersize=5)
        ax.annotate(source.name, at, (8, 8), textcoords="offset points", bbox=box_style, parse_math=False)
    ax.xaxis.set_major_formatter(lambda value, _: f"{value % 360:g}")
    ax.set(xlabel="right ascension (deg)", ylabel="declination (deg)")
    return stamp(ax, table.attrs.get("data"))


def plot_ts_map(table: pd.DataFrame, sources: Sources = (), ax: Axes | None = None) -> Axes:
    """Colour follows the root of TS, which is the significance. `sources` are marked."""
    from matplotlib.colors import PowerNorm

    _check_sky(table, "ts")
    norm = PowerNorm(0.5, 0, max(table["ts"].max(), 25))
    return _sky(table, "ts", "test statistic TS", sources, ax, cmap="viridis", norm=norm)


def plot_residuals(table: pd.DataFrame, sources: Sources = (), ax: Axes | None = None) -> Axes:
    from matplotlib.colors import CenteredNorm

    _check_sky(table, "residual")
    norm = CenteredNorm(halfrange=max(table["residual"].abs().max(), 5))
    return _sky(table, "residual", "residual (standard deviations)", sources, ax, cmap="RdBu_r", norm=norm)


def plot_radial_profile(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    checks.table(table, "The table", ["angle", "excess", "error", "model"], "Use hawc.radial_profile.")
    ax = axes(ax)
    ax.axhline(0, color="0.6", linewidth=0.8)
    ax.errorbar(table["angle"], table["excess"], table["error"], fmt="o", color="black", ms=4, label="data")
    ax.plot(table["angle"], table["model"], label="model")
    ax.set(xlabel="angle from the source (deg)", ylabel="weighted excess (events / deg²)")
    ax.legend()
    return stamp(ax, table.attrs.get("data"))


def plot_spectrum(table: pd.DataFrame, label: str | None = None, ax: Axes | None = None) -> Axes:
    """E² times the flux, with its error band."""
    checks.table(table, "The table", ["energy", "flux", "low", "high"], "Use result.spectrum(energy).")
    ax, energy = axes(ax), table["energy"]
    (line,) = ax.loglog(energy, energy**2 * table["flux"], label=label)
    low, high = energy**2 * table["low"], energy**2 * table["high"]
    ax.fill_between(energy, low, high, color=line.get_color(), alpha=0.3, linewidth=0)
    ax.set(xlabel="energy (TeV)", ylabel="E² × flux (TeV / cm² / s)")
    if label:
        ax.legend()
    return stamp(ax, table.attrs.get("data"))
