"""Compares measured lines with the optics model."""

import numpy as np
import pandas as pd

from challenge import checks
from challenge.lhc.inputs import design, signals
from challenge.lhc.ownership import choose_line
from challenge.lhc.planes import LINE, live_optics, own_lines, phasors_of, runs_backwards, unfolded
from challenge.stamps import stamped
from grader.errors import Refusal

FEATURES = ["tune", "amplitude", "phase_beating"]
"""The columns of `features` by which the clustering methods compare BPMs."""

FIRST_ARC_CELL = 15


def in_arc(names: pd.Index) -> pd.Series:
    """Whether each BPM is in an arc of the LHC: its cell number, the 33 of BPM.33L2.B1, is 15 or more.

    Parameters
    ----------
    names : Index or list of str
        A name with no cell number, as at another machine, counts as outside the arcs.

    Returns
    -------
    Series
        True or False, by name.

    Examples
    --------
    >>> from challenge import lhc
    >>> lhc.in_arc(["BPM.33L2.B1", "BPMSW.1R5.B1"]).tolist()
    [True, False]
    """
    names = pd.Index(names)
    cells = names.astype(str).str.extract(r"\.[A-Z]?(\d+)[LR]\d", expand=False)
    return pd.Series(cells.astype(float) >= FIRST_ARC_CELL, names, name="arc")


def in_insertion(names: pd.Index) -> np.ndarray:
    """Whether each BPM of a whole ring is in an insertion region of the LHC. Another machine has none."""
    arc = in_arc(names).to_numpy()
    return ~arc & arc.any()


def wrapped(phase: np.ndarray) -> np.ndarray:
    """The same phase, between -0.5 and 0.5 turns."""
    return (phase + 0.5) % 1 - 0.5


def against_model(lines: pd.DataFrame, optics: pd.DataFrame) -> pd.DataFrame:
    """In ring order: the model's `mu`, `size` = amplitude / √beta, and `lead` = phase - mu.

    In a perfect machine `size` and `lead` are the same everywhere. `lines` must be `unfolded`. BPMs with
    no line, or absent from the model, are left out.

    `attrs["lead_per_turn"]` is how far the beam gets ahead of the model in one turn, or 0 if that is unknown.
    """
    direction = -1 if runs_backwards(lines, optics) else 1
    tune, amplitude, phase = lines[LINE].to_numpy(float)[lines.index.get_indexer(optics.index)].T
    known = ~np.isnan(tune)
    ring_tune = np.median(tune[known])
    mu = optics["mu"].to_numpy()[known]
    size = (amplitude / np.sqrt(optics["beta"].to_numpy()))[known]
    lead = direction * phase[known] - mu
    lead[_first_recorded(lead, ring_tune) :] += ring_tune
    ring = pd.DataFrame({"mu": mu, "size": size, "lead": wrapped(lead)}, optics.index[known])
    ring.attrs["lead_per_turn"] = np.nan_to_num(ring_tune - optics.attrs["tune"])
    return ring


def _first_recorded(lead: np.ndarray, tune: float, reach: int = 24) -> int:
    """Where the acquisition starts its turn. From there on, BPMs lag the model by one tune.

    It is the cut that, once mended, best lines up the BPMs within `reach` on its two sides. If no cut
    helps, the turn starts where the model does.
    """
    arrows = np.exp(2j * np.pi * lead)
    mending = np.exp(2j * np.pi * tune) - 1
    # A pair of BPMs counts for every cut between them: from where its gain is added to where it is taken.
    steps = np.zeros(len(lead) + 1)
    for lag in range(1, min(reach, len(lead))):
        gain_of_pair = (arrows[lag:] * arrows[:-lag].conj() * mending).real
        steps[1 : 1 + len(gain_of_pair)] += gain_of_pair
        steps[1 + lag :] -= gain_of_pair
    gain_of_cut = steps.cumsum()
    return int(gain_of_cut.argmax()) if gain_of_cut.max() > 1e-6 else len(lead)


def _compared(lines: pd.DataFrame, model: pd.DataFrame, plane: str) -> pd.DataFrame:
    """`against_model`, for a user's tables."""
    remedy = "Give what lhc.harmonics(turns) returns."
    checks.table(lines, "lines", LINE, remedy)
    checks.unique(lines.index, "The index of lines")
    lines = lines.dropna(subset=LINE)
    if not (lines["amplitude"] > 0).any():
        raise Refusal(f"lines has no BPM that oscillates. {remedy}")
    optics = design(model, plane, lines.index)
    ring = against_model(unfolded(lines, optics), optics)
    if lines.attrs.get("plane") != plane:  # then `harmonics` took the strongest line, whichever plane's
        tune = lines["tune"].median()
        _, is_sure = choose_line(np.array([tune]), phasors_of(lines, optics)[:, None], optics)
        if not is_sure:
            raise Refusal(
                f"These lines are at {tune:.4f}, which the model has nearer the other plane's tune. "
                f'Let the model choose the line: lhc.harmonics(turns, model=model, plane="{plane}").'
            )
    return ring


def phase_beating(lines: pd.DataFrame, model: pd.DataFrame, plane: str) -> pd.Series:
    """The phase advance from the previous BPM, measured less model.

    One wrong phase spoils two advances, into its BPM and out of it. `features` blames only that BPM.

    Parameters
    ----------
    lines : DataFrame
        From `harmonics`. The model settles whether the tune is above one half.
    model : DataFrame
        The optics, as from `read_model`.
    plane : {"x", "y"}

    Returns
    -------
    Series
        In turns, by BPM. NaN for a BPM that has no line, or that the model lacks.

    Examples
    --------
    >>> from challenge import lhc
    >>> ring = lhc.simulate(250, faulty=0)
    >>> beating = lhc.phase_beating(lhc.harmonics(ring.x), ring.model, "x")
    >>> bool(beating.abs().max() < 0.05)
    True
    """
    ring = _compared(lines, model, plane)
    lead = ring["lead"].to_numpy()
    # The first BPM follows the last one of the turn before.
    advances = np.diff(lead, prepend=lead[-1] - ring.attrs["lead_per_turn"])
    beating = pd.Series(wrapped(advances), ring.index, name="phase_beating")
    return stamped(beating.reindex(lines.index), lines)


def beta_beating(lines: pd.DataFrame, model: pd.DataFrame, plane: str) -> pd.Series:
    """Measured beta over the model's, less 1, from the amplitudes.

    The strength of the kick is unknown, and is taken to be what makes the mean beating zero.

    Parameters
    ----------
    lines : DataFrame
        From `harmonics`. Drop faulty BPMs first: through the mean, one of them moves all the others.
    model : DataFrame
        The optics, as from `read_model`.
    plane : {"x", "y"}

    Returns
    -------
    Series
        A share of the model's beta, by BPM. NaN for a BPM that has no line, or that the model lacks.

    Examples
    --------
    >>> from challenge import lhc
    >>> ring = lhc.simulate(250, faulty=0)
    >>> measured = lhc.beta_beating(lhc.harmonics(ring.x), ring.model, "x")
    >>> bool(measured.corr(ring.true_beta["x"] / ring.model["BETX"]) > 0.8)
    True
    """
    action = _compared(lines, model, plane)["size"] ** 2
    beating = pd.Series(action.to_numpy() / action.mean() - 1, action.index, name="beta_beating")
    return stamped(beating.reindex(lines.index), lines)


def features(turns: pd.DataFrame, model: pd.DataFrame, plane: str) -> pd.DataFrame:
    """Describe each BPM by three numbers, for the clustering methods.

    Parameters
    ----------
    turns : DataFrame
        Positions in mm, BPM by turn.
    model : DataFrame
        The optics, as from `read_model`.
    plane : {"x", "y"}

    Returns
    -------
    DataFrame
        In ring order, for the BPMs that have a line and are in the model: each one's own `tune`,
        `amplitude` in mm, `phase_beating` in turns, and `arc`. The phase beating is the second smallest
        against four neighbours, so that a BPM is not blamed for one or two of them.

    Examples
    --------
    >>> from challenge import lhc
    >>> ring = lhc.simulate(250, faulty=0)
    >>> ring.x.loc["sim-BPM.20R3.B1"] *= -1
    >>> lhc.features(ring.x, ring.model, "x")["phase_beating"].abs().idxmax()
    'sim-BPM.20R3.B1'
    """
    centred = signals(turns)
    optics = live_optics(centred, turns.index, model, plane)
    lines = own_lines(centred, turns.index, optics, pool=False)
    lead = against_model(lines, optics)["lead"]
    beatings = wrapped(np.array([lead.to_numpy() - np.roll(lead, step) for step in (-2, -1, 1, 2)]))
    second_smallest = np.take_along_axis(beatings, np.abs(beatings).argsort(axis=0), axis=0)[1]
    table = lines.loc[lead.index, ["tune", "amplitude"]]
    return stamped(table.assign(phase_beating=second_smallest, arc=in_arc(lead.index)), turns)
