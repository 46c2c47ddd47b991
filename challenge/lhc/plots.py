"""A quantity around the ring."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from challenge import checks
from challenge.lhc.inputs import READ_MODEL
from challenge.lhc.optics import in_arc
from grader.errors import Refusal
from grader.figures import BLUE, ORANGE, axes, stamp

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_ring(
    values: pd.Series,
    model: pd.DataFrame,
    flagged: pd.Series | None = None,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One value per BPM against the model's `S`, with the IRs shaded and `flagged` BPMs crossed."""
    checks.table(model, "model", ["S"], READ_MODEL)
    checks.numbers(model["S"], "The model's S")
    for each in [values] if flagged is None else [values, flagged]:
        if not isinstance(each, pd.Series) or not each.index.isin(model.index).any():
            raise Refusal('Give Series that are indexed by BPM, as the model is, such as lines["amplitude"].')
    ax = axes(ax, (9, 3.2))
    km = model["S"].sort_values() / 1000
    values = values.reindex(km.index)
    marked = pd.Series(False, km.index) if flagged is None else flagged.reindex(km.index).eq(True)
    inside, height = ~in_arc(km.index), ax.get_xaxis_transform()
    ax.fill_between(km, 0, 1, inside, step="mid", transform=height, color="0.92", label="insertion region")
    ax.plot(km[~marked], values[~marked], ".", color=BLUE, markersize=4)
    if marked.any():
        ax.plot(km[marked], values[marked], "x", color=ORANGE, markersize=5, label="flagged")
    ax.set(xlabel="position in the ring (km)", xlim=(km.iloc[0] - 0.1, km.iloc[-1] + 0.1))
    ax.set_ylabel(label or str(values.name), parse_math=False)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)
    return stamp(ax, values.attrs.get("data") or model.attrs.get("data"))
