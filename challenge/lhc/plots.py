"""A quantity around the ring."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from challenge import checks
from challenge.lhc.inputs import READ_MODEL
from challenge.lhc.optics import in_insertion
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
    """Draw one value per BPM around the ring, with the LHC's insertion regions shaded.

    Parameters
    ----------
    values : Series
        By BPM.
    model : DataFrame
        The optics, with each BPM's place `S` in m.
    flagged : Series, optional
        True for the BPMs to cross.
    label : str, optional
        For the vertical axis. By default, the name of `values`.
    ax : Axes, optional
        By default, a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from challenge import lhc
    >>> ring = lhc.simulate(100)
    >>> amplitude = lhc.harmonics(ring.x)["amplitude"]
    >>> ax = lhc.plot_ring(amplitude, ring.model, ring.faults["x"] != "good", "amplitude (mm)")
    """
    checks.table(model, "model", ["S"], READ_MODEL)
    if np.ptp(checks.numbers(model["S"], "The model's S")) == 0:
        raise Refusal(f"The model's S is the same for every BPM. {READ_MODEL}")
    for each in [values] if flagged is None else [values, flagged]:
        if not isinstance(each, pd.Series) or not each.index.isin(model.index).any():
            raise Refusal('Give Series that are indexed by BPM, as the model is, such as lines["amplitude"].')
    if values.isna().all():
        raise Refusal("Every value is NaN, so there is nothing to draw.")
    if flagged is not None and not (flagged.notna().any() and flagged.dropna().isin([0, 1]).all()):
        raise Refusal('flagged must be True or False for each BPM, such as verdict["faulty"].')
    ax = axes(ax, (9, 3.2))
    km = model["S"].sort_values() / 1000
    values = values.reindex(km.index)
    marked = pd.Series(False, km.index) if flagged is None else flagged.reindex(km.index).eq(True)
    insertion = in_insertion(km.index)
    if insertion.any():
        shading: dict[str, Any] = {"step": "mid", "transform": ax.get_xaxis_transform(), "color": "0.92"}
        ax.fill_between(km, 0, 1, insertion.tolist(), label="insertion region", **shading)
    ax.plot(km[~marked], values[~marked], ".", color=BLUE, markersize=4)
    if marked.any():
        ax.plot(km[marked], values[marked], "x", color=ORANGE, markersize=5, label="flagged")
    ax.set_xlabel("position in the ring (km)")
    ax.margins(x=0.005)
    ax.set_ylabel(label or str(values.name), parse_math=False)
    if insertion.any() or marked.any():
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)
    return stamp(ax, values.attrs.get("data") or model.attrs.get("data"))
