"""Checks the two tables that every method takes: the turns and the optics model."""

import numpy as np
import pandas as pd

from grader.errors import Refusal, counted, listing, shown

PLANES = ("x", "y")
FEWEST_TURNS = 32
FEWEST_BPMS = 20


def positions(turns: pd.DataFrame) -> np.ndarray:
    """The readings as an array of BPM by turn. It may share memory with `turns`."""
    if not isinstance(turns, pd.DataFrame):
        raise Refusal(
            f"turns is a {type(turns).__name__}. Give a DataFrame with a row per BPM and a column per turn, "
            "such as acquisition.x."
        )
    if len(turns) == 0 or turns.shape[1] < FEWEST_TURNS:
        raise Refusal(
            f"turns has {counted(len(turns), 'row')} and {counted(turns.shape[1], 'column')}. "
            f"Give a row per BPM, and a column for each of at least {FEWEST_TURNS} turns."
        )
    if turns.columns.inferred_type == "string" and turns.index.inferred_type == "integer":
        raise Refusal(
            f"turns has numbered rows and named columns ({listing(turns.columns)}). "
            "Put the BPMs' names in the index: use turns.T, or turns.set_index(...)."
        )
    _require_unique(turns.index, "turns")
    try:
        return turns.to_numpy(float)
    except (TypeError, ValueError) as error:
        raise Refusal(f"turns must hold only positions in mm: {shown(error, 100)}.") from error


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
    if plane not in PLANES:
        raise Refusal(f'plane is {shown(repr(plane))}. Use "x" or "y".')
    columns = [f"BET{plane.upper()}", f"MU{plane.upper()}"]
    if not isinstance(model, pd.DataFrame) or not set(columns) <= set(model.columns):
        raise Refusal(
            f"model must be a twiss DataFrame with the columns {' and '.join(columns)}. "
            "Read one with lhc.read_model(path)."
        )
    known = pd.DataFrame(model.loc[model.index.isin(names), columns]).set_axis(["beta", "mu"], axis=1)
    if len(known) < FEWEST_BPMS:
        raise Refusal(
            f"The model has {counted(len(known), 'BPM')} of those with a signal ({listing(names)}), and "
            f"{FEWEST_BPMS} are needed. Is it indexed by name, and for this beam? "
            f"Its rows are {listing(model.index)}."
        )
    _require_unique(known.index, "model")
    known = known.apply(pd.to_numeric, errors="coerce").astype(float)
    unusable = known.index[~(np.isfinite(known).all(axis=1) & (known["beta"] > 0))]
    if len(unusable):
        raise Refusal(
            f"The model needs a positive {columns[0]} and a finite {columns[1]} at {listing(unusable)}. "
            "Correct those rows, or drop them."
        )
    return known.sort_values("mu", kind="stable")


def _require_unique(names: pd.Index, table: str) -> None:
    if names.has_duplicates:
        raise Refusal(f"{table} has several rows for {listing(names[names.duplicated()])}. Keep one of each.")
