"""Checks the two tables that every method takes: the turns and the optics model."""

import numpy as np
import pandas as pd

from challenge import checks
from grader.errors import Refusal, counted, listing

PLANES = ("x", "y")
MIN_TURNS = 32
MIN_BPMS = 20
READ_MODEL = "Read a twiss file with lhc.read_model(path)."


def positions(turns: pd.DataFrame) -> np.ndarray:
    """The readings as an array of BPM by turn. It may share memory with `turns`."""
    remedy = f"Give a row per BPM, and a column for each of at least {MIN_TURNS} turns, as in acquisition.x."
    checks.table(turns, "turns", remedy=remedy)
    if turns.shape[1] < MIN_TURNS:
        raise Refusal(f"turns has {counted(turns.shape[1], 'column')}. {remedy}")
    if turns.columns.inferred_type == "string" and turns.index.inferred_type == "integer":
        raise Refusal(
            f"turns has numbered rows and named columns ({listing(turns.columns)}). "
            "Put the BPMs' names in the index: use turns.T, or turns.set_index(...)."
        )
    checks.unique(turns.index, "The index of turns")
    return checks.floats(turns, "turns")


def oscillations(values: np.ndarray) -> np.ndarray:
    """Each row less its mean, in single precision. A constant row, or one with a hole, becomes zeros."""
    with np.errstate(invalid="ignore", over="ignore"):
        centred = np.empty(values.shape, np.float32)
        np.subtract(values, values.mean(axis=1, keepdims=True), out=centred, casting="same_kind")
        span = np.ptp(centred, axis=1)
    centred[~(np.isfinite(span) & (span > 0))] = 0
    return centred


def design(model: pd.DataFrame, plane: str, names: pd.Index) -> pd.DataFrame:
    """`beta` (m) and `mu` (turns) at those of `names` that the model has, in the order of the ring."""
    checks.one_of(plane, "plane", PLANES)
    columns = [f"BET{plane.upper()}", f"MU{plane.upper()}"]
    checks.table(model, "model", columns, READ_MODEL)
    known = pd.DataFrame(model.loc[model.index.isin(names), columns]).set_axis(["beta", "mu"], axis=1)
    if len(known) < MIN_BPMS:
        raise Refusal(
            f"The model has {counted(len(known), 'BPM')} of those with a signal ({listing(names)}), and "
            f"{MIN_BPMS} are needed. Is it indexed by name, and for this beam? "
            f"Its rows are {listing(model.index)}."
        )
    checks.unique(known.index, "The index of model")
    known = known.apply(pd.to_numeric, errors="coerce").astype(float)
    unusable = known.index[~(np.isfinite(known).all(axis=1) & (known["beta"] > 0))]
    if len(unusable):
        raise Refusal(
            f"The model needs a positive {columns[0]} and a finite {columns[1]} at {listing(unusable)}. "
            "Correct those rows, or drop them."
        )
    return known.sort_values("mu", kind="stable")
