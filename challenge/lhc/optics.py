"""Compares measured lines with the optics model."""

import numpy as np
import pandas as pd

from challenge import checks
from challenge.lhc.inputs import design
from challenge.lhc.spectra import harmonics
from challenge.stamps import stamped

FEATURES = ["tune", "amplitude", "phase_beating"]
FIRST_ARC_CELL = 15


def in_arc(names: pd.Index) -> pd.Series:
    """Whether each BPM's cell number, the 33 of BPM.33L2.B1, is 15 or more."""
    names = pd.Index(names)
    cells = names.astype(str).str.extract(r"\.[A-Z]?(\d+)[LR]\d", expand=False)
    return pd.Series(cells.astype(float) >= FIRST_ARC_CELL, names, name="arc")


def wrapped(phase: np.ndarray) -> np.ndarray:
    return (phase + 0.5) % 1 - 0.5


def against_model(lines: pd.DataFrame, model: pd.DataFrame, plane: str) -> pd.DataFrame:
    """In ring order: the model's `mu`, `size` = amplitude / √beta, and `lead` = phase - mu.

    In a perfect machine `size` and `lead` are the same everywhere. BPMs with no line, or absent from the
    model, are left out.
    """
    checks.table(lines, "lines", ["tune", "amplitude", "phase"], "Give what lhc.harmonics(turns) returns.")
    ring = design(model, plane, lines.dropna(subset=["tune", "amplitude", "phase"]).index)
    lines = lines.loc[ring.index]
    lead, tune = (lines["phase"] - ring["mu"]).to_numpy(copy=True), lines["tune"].median()
    lead[_first_recorded(lead, tune) :] += tune
    return ring.assign(size=lines["amplitude"] / np.sqrt(ring["beta"]), lead=wrapped(lead))


def _first_recorded(lead: np.ndarray, tune: float, reach: int = 24) -> int:
    """Where the acquisition starts its turn. From there on, BPMs lag the model by one tune.

    It is the cut that, once mended, best lines up the BPMs within `reach` on its two sides. If no cut
    helps, the turn starts where the model does.
    """
    arrows, gain = np.exp(2j * np.pi * lead), np.zeros(len(lead) + 1)
    for lag in range(1, min(reach, len(lead))):
        change = (arrows[lag:] * arrows[:-lag].conj() * (np.exp(2j * np.pi * tune) - 1)).real
        gain[1 : 1 + len(change)] += change
        gain[1 + lag :] -= change
    gain = gain.cumsum()
    return int(gain.argmax()) if gain.max() > 1e-6 else len(lead)


def phase_beating(lines: pd.DataFrame, model: pd.DataFrame, plane: str) -> pd.Series:
    """The phase advance from the previous BPM, measured less model, in turns. NaN where unknown.

    One wrong phase spoils two advances, into its BPM and out of it. `features` blames only the first.
    """
    lead = against_model(lines, model, plane)["lead"]
    beating = pd.Series(wrapped(lead.to_numpy() - np.roll(lead, 1)), lead.index, name="phase_beating")
    return stamped(beating.reindex(lines.index), lines)


def beta_beating(lines: pd.DataFrame, model: pd.DataFrame, plane: str) -> pd.Series:
    """Measured beta over the model's, less 1, from the amplitudes. Drop faulty BPMs from `lines` first.

    The strength of the kick is unknown, and is taken to be what makes the mean beating zero.
    """
    action = against_model(lines, model, plane)["size"] ** 2
    return stamped((action / action.mean() - 1).rename("beta_beating").reindex(lines.index), lines)


def features(turns: pd.DataFrame, model: pd.DataFrame, plane: str) -> pd.DataFrame:
    """`FEATURES` and `arc`, in ring order, for the BPMs that have a line and are in the model.

    The tune is each BPM's own. The phase beating is taken against four neighbours, and the second
    smallest is kept, so that a BPM is not blamed for one or two of them.
    """
    lines = harmonics(turns, pool=False)
    lead = against_model(lines, model, plane)["lead"]
    beatings = wrapped(np.array([lead - np.roll(lead, step) for step in (-2, -1, 1, 2)]))
    own = np.take_along_axis(beatings, np.abs(beatings).argsort(axis=0), axis=0)[1]
    return lines.loc[lead.index, FEATURES[:2]].assign(phase_beating=own, arc=in_arc(lead.index))
