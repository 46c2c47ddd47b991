"""Checks the two tables that every method takes: the turns and the optics model."""

import numpy as np
import pandas as pd

from challenge import checks
from grader.errors import Refusal, counted, listing

PLANES = ("x", "y")
OTHER_PLANE = {"x": "y", "y": "x"}
TUNE_NAMES = {"x": "Q1", "y": "Q2"}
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
        means = values @ np.ones(values.shape[1]) / values.shape[1]  # twice as fast as values.mean(axis=1)
        np.subtract(values, means[:, None], out=centred, casting="same_kind")
        power = np.vecdot(centred, centred)
        centred[~np.isfinite(power) | (power == 0)] = 0
    maybe_constant = np.flatnonzero(centred[:, 0] == centred[:, 1])
    centred[maybe_constant[np.ptp(centred[maybe_constant], axis=1) == 0]] = 0
    return centred


def signals(turns: pd.DataFrame) -> np.ndarray:
    """The `oscillations` of a user's table, which must have some."""
    centred = oscillations(positions(turns))
    if not is_live(centred).any():
        raise Refusal("No BPM has a signal: every row is constant, or has a hole.")
    return centred


def has_hole(turns: pd.DataFrame, centred: np.ndarray) -> np.ndarray:
    """Whether each row has a reading that is not finite. Only one with no signal can."""
    holes = ~is_live(centred)
    holes[holes] = ~np.isfinite(turns[holes].to_numpy(float, na_value=np.nan)).all(axis=1)
    return holes


def is_live(centred: np.ndarray) -> np.ndarray:
    """Whether each row of `oscillations` has a signal."""
    live = centred[:, 0] != 0  # the first turn nearly always settles it
    live[~live] = centred[~live].any(axis=1)
    return live


def design(model: pd.DataFrame, plane: str, names: pd.Index) -> pd.DataFrame:
    """`beta` (m) and `mu` (turns) at those of `names` that the model has, in the order of the ring.

    `attrs` has the `plane`, its `tune` and the other plane's `other_tune`: NaN if the model does not say.
    """
    checks.one_of(plane, "plane", PLANES)
    beta_column = f"BET{plane.upper()}"
    mu_column = f"MU{plane.upper()}"
    checks.table(model, "model", [beta_column, mu_column], READ_MODEL)
    wanted = np.flatnonzero(names.get_indexer(model.index) >= 0)
    known = model.index[wanted]
    if len(known) < MIN_BPMS:
        raise Refusal(
            f"The model has {counted(len(known), 'BPM')} of those with a signal ({listing(names)}), and "
            f"{MIN_BPMS} are needed. Is it indexed by name, and for this beam? "
            f"Its rows are {listing(model.index)}."
        )
    checks.unique(known, "The index of model")
    beta = pd.to_numeric(model[beta_column], errors="coerce").to_numpy(float)[wanted]
    mu = pd.to_numeric(model[mu_column], errors="coerce").to_numpy(float)[wanted]
    usable = np.isfinite(beta) & np.isfinite(mu) & (beta > 0)
    if not usable.all():
        raise Refusal(
            f"The model needs a positive {beta_column} and a finite {mu_column} at "
            f"{listing(known[~usable])}. Correct those rows, or drop them."
        )
    order = np.argsort(mu, kind="stable")
    optics = pd.DataFrame({"beta": beta[order], "mu": mu[order]}, known[order])
    tunes = {each: float(model.attrs.get(name, np.nan)) for each, name in TUNE_NAMES.items()}
    optics.attrs = {"plane": plane, "tune": tunes[plane], "other_tune": tunes[OTHER_PLANE[plane]]}
    return optics
