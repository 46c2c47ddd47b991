"""The design optics on which the simulator runs: a user's model, or the built-in ring."""

from functools import cache

import numpy as np
import pandas as pd

from challenge import checks
from challenge.lhc.inputs import MIN_BPMS, PLANES, READ_MODEL, TUNE_NAMES, design
from challenge.lhc.optics import in_arc
from grader.errors import Refusal, counted

TUNES = {"x": 0.27, "y": 0.322}
"""The built-in ring's fractional tunes, which are those of the real acquisitions."""
_WHOLE_TUNES = {"x": 62, "y": 60}
_LENGTH = 26658.88
_COLUMNS = ["BETX", "MUX", "BETY", "MUY"]


@cache
def built_in_ring() -> pd.DataFrame:
    """512 BPMs at alternately focusing and defocusing magnets: eight arcs, each between two IRs."""
    labels = []
    for point in [2, 3, 4, 5, 6, 7, 8, 1]:
        labels += [f"{cell}R{point}" for cell in range(2, 34)]
        labels += [f"{cell}L{point % 8 + 1}" for cell in range(33, 1, -1)]
    names = pd.Index([f"sim-BPM.{label}.B1" for label in labels], name="NAME")
    model = pd.DataFrame({"S": np.arange(len(names)) * _LENGTH / len(names)}, names)
    irregular = np.random.RandomState(0)
    arc = in_arc(names).to_numpy()
    for parity, plane in enumerate(PLANES):
        tune = _WHOLE_TUNES[plane] + TUNES[plane]
        beta = np.where(np.arange(len(names)) % 2 == parity, 177.0, 34.0)
        beta *= np.where(arc, 1, np.exp(irregular.uniform(-0.9, 0.9, len(names))))
        advance = 1 / np.sqrt(beta * np.roll(beta, -1))
        advance *= tune / advance.sum()
        model[f"BET{plane.upper()}"] = beta
        model[f"MU{plane.upper()}"] = advance.cumsum() - advance
        model.attrs[TUNE_NAMES[plane]] = tune
    model.attrs["data"] = "simulated"
    return model


def monitors(model: pd.DataFrame) -> pd.DataFrame:
    """A copy of the model's optics at its BPMs, in ring order, under names that start with `sim-`."""
    checks.table(model, "model", _COLUMNS, READ_MODEL)
    if "KEYWORD" in model:
        model = model[model["KEYWORD"].astype(str).str.upper().str.endswith("MONITOR")]
    if len(model) < MIN_BPMS:
        raise Refusal(f"The model has {counted(len(model), 'BPM')}, and {MIN_BPMS} are needed.")
    checks.unique(model.index, "The index of model")
    ring = model.filter(["S"])
    for plane in PLANES:
        optics = design(model, plane, model.index)
        _require_one_turn(optics, plane)
        ring[f"BET{plane.upper()}"] = optics["beta"]
        ring[f"MU{plane.upper()}"] = optics["mu"]
    ring = ring.sort_values(["MUX", "MUY"])
    ring.index = pd.Index([f"sim-{str(name).removeprefix('sim-')}" for name in ring.index], name="NAME")
    ring.attrs = {name: float(model.attrs[name]) for name in TUNE_NAMES.values()}
    return ring


def _require_one_turn(optics: pd.DataFrame, plane: str) -> None:
    """The beam must be carried from the last BPM round to the first, and only the whole tune says how."""
    tune = optics.attrs["tune"]
    name = TUNE_NAMES[plane]
    if not tune > 0:
        raise Refusal(
            f"The model does not give its tune in {plane}. {READ_MODEL} "
            f'Or set model.attrs["{name}"] to the tune, with its whole part.'
        )
    span = np.ptp(optics["mu"].to_numpy())
    if not 0.5 * tune < span < tune + 1e-6:
        raise Refusal(
            f"The model's MU{plane.upper()} spans {span:g}, but its tune {name} is {tune:g}. "
            "Give the whole ring, with the phases in turns, and the tune with its whole part."
        )


def retune(ring: pd.DataFrame, tunes: dict[str, float]) -> None:
    """Give the ring these fractional tunes, in place, by stretching every phase advance alike."""
    for plane, fraction in tunes.items():
        before = ring.attrs[TUNE_NAMES[plane]]
        after = np.floor(before) + fraction
        ring[f"MU{plane.upper()}"] *= after / before
        ring.attrs[TUNE_NAMES[plane]] = float(after)
