"""A network's answers to artificial inputs, always drawn with the training hours that back them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from challenge.dst.network import Network
from challenge.dst.probes import DENSE, network_of, pulse, sweep
from challenge.dst.recurrent import OutputRecurrent
from grader.errors import Refusal
from grader.figures import COLOURS, axes, stamp

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_UNITS = {"vbs": "mV/m", "pressure": "nPa", "speed": "km/s", "density": "cm⁻³", "local_time": "h"}
_UNITS |= dict.fromkeys(["dst", "delta_h", "b", "bx", "by", "bz"], "nT")

Fixed = Mapping[Any, float] | None


def plot_sweep(
    model: Network | OutputRecurrent,
    vary: Mapping[Any, Iterable[float]],
    fixed: Fixed = None,
    ax: Axes | None = None,
) -> Axes:
    """The output against the first input of `vary`, with a curve for each value of any second one."""
    network = network_of(model)
    return _curves(network, sweep(network, vary, fixed), list(vary), False, ax)


def plot_phase_space(
    model: OutputRecurrent,
    states: Iterable[float],
    drive: Mapping[Any, Iterable[float]],
    fixed: Fixed = None,
    ax: Axes | None = None,
) -> Axes:
    """The output's change in an hour against its value: one trajectory for each steady value of `drive`."""
    if not isinstance(model, OutputRecurrent):
        raise Refusal("A phase space needs a network that is fed its own output: use OutputRecurrent.")
    network = network_of(model)
    vary = {network.inputs_[0]: states, **drive}
    return _curves(network, sweep(network, vary, fixed), list(vary), True, ax)


def plot_pulse(
    model: OutputRecurrent,
    name: Any,
    heights: Iterable[float],
    hours: int = 6,
    fixed: Fixed = None,
    ax: Axes | None = None,
) -> Axes:
    """The closed loop's response to a square pulse of each height."""
    ax = axes(ax, (8, 4))
    ax.axvspan(0, hours, color="0.92")
    for number, height in enumerate(np.atleast_1d(np.asarray(heights))):
        response = pulse(model, name, height, hours, fixed=fixed)
        _curve(ax, response.index, response["output"], response["density"], number, _setting(name, height))
    ax.set(xlabel="hours after the pulse begins", ylabel=_label(model.output_))
    return _finish(ax, model.network_)


def _curves(network: Network, table: pd.DataFrame, names: list[Any], change: bool, ax: Axes | None) -> Axes:
    ax, across = axes(ax, (8, 4.5)), names[0]
    groups = table.groupby(names[1], sort=False) if len(names) > 1 else [(None, table)]
    for number, (value, rows) in enumerate(groups):
        label = "network" if value is None else _setting(names[1], value)
        _curve(ax, rows[across], rows["output"] - change * rows[across], rows["density"], number, label)
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    measured = network.training_[across]
    output = network.target_ - change * measured.to_numpy()
    extent = (*ax.get_xlim(), *ax.get_ylim())
    # Few rows, because Dst is a whole number of nT, and finer ones would show stripes.
    look: dict[str, Any] = {"bins": "log", "mincnt": 1, "cmap": "Greys", "alpha": 0.55, "lw": 0, "zorder": 0}
    cells = ax.hexbin(measured, output, gridsize=(40, 12), extent=extent, **look)
    if cells.get_array().size:  # type: ignore[union-attr]
        cells.set_clim(0.3, None)
        ax.figure.colorbar(cells, ax=ax, label="training hours")
    ax.set_xlabel(_label(across), parse_math=False)
    ax.set_ylabel("change in an hour of " * change + _label(network.output_), parse_math=False)
    return _finish(ax, network)


def _curve(ax: Axes, x: Any, y: pd.Series, density: pd.Series, number: int, label: str) -> None:
    colour = COLOURS[number % len(COLOURS)]
    ax.plot(x, y, ":", color=colour, linewidth=1.3)
    ax.plot(x, y.where(density >= DENSE), color=colour, linewidth=2.2, label=label)


def _finish(ax: Axes, network: Network) -> Axes:
    if (note := f"under {DENSE} training hours near") not in ax.get_legend_handles_labels()[1]:
        ax.plot([], [], ":", color="0.3", label=note)
    for text in ax.legend(fontsize="small").get_texts():
        text.set_parse_math(False)
    return stamp(ax, network.training_.attrs.get("data"))


def _unit(name: Any) -> str:
    return _UNITS.get(str(name).partition("(")[0], "")


def _label(name: Any) -> str:
    return f"{name} ({_unit(name)})" if _unit(name) else str(name)


def _setting(name: Any, value: Any) -> str:
    return f"{name} = {value:.3g} {_unit(name)}".strip()
