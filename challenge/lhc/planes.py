"""Harmonic analysis of one plane: which line is its own, and on which side of one half its tune lies."""

import numpy as np
import pandas as pd

from challenge.lhc.inputs import design, has_hole, is_live, signals
from challenge.lhc.ownership import are_merged, choose_line, roughness
from challenge.lhc.shared_lines import phasors, shared_tunes, subtract
from challenge.lhc.spectra import fit_lines
from challenge.stamps import stamped
from grader.errors import Refusal

LINE = ["tune", "amplitude", "phase"]
MAX_ROUGHNESS = 1.0
"""The `roughness` beyond which a line is no oscillation of the model's beam."""


def harmonics(
    turns: pd.DataFrame, pool: bool = True, *, model: pd.DataFrame | None = None, plane: str = ""
) -> pd.DataFrame:
    """Fit `amplitude * cos(2π (tune * n + phase))` to each BPM, with n = 0 in the first column.

    Other lines that the BPMs share, such as the other plane's, are taken out first.

    Parameters
    ----------
    turns : DataFrame
        Positions, BPM by turn, for at least 32 turns.
    pool : bool
        A beam has one tune, so by default the BPMs that agree on it share their weighted mean, which is
        far more precise than any one of them. The others keep their own.
    model : DataFrame, optional
        The optics, as from `read_model`. They and their tunes then say which line is the plane's own, and
        its tune can be above 0.5. Without them, it is the strongest line around the ring, and a tune Q
        above 0.5 reads as 1 - Q: no single BPM can tell the two apart.
    plane : {"x", "y"}
        Needed with `model`.

    Returns
    -------
    DataFrame
        By BPM: the fractional `tune`, `amplitude` in the unit of `turns`, and `phase` in turns, from -0.5
        to 0.5. A row with a hole gives NaN, and a constant row an amplitude of 0.

    Examples
    --------
    >>> from challenge import lhc
    >>> ring = lhc.simulate(250, faulty=0, tunes=(0.69, 0.32))
    >>> lines = lhc.harmonics(ring.x, model=ring.model, plane="x")
    >>> round(float(lines["tune"].median()), 4)
    0.69
    """
    centred = signals(turns)
    holes = has_hole(turns, centred)
    optics = None if model is None else live_optics(centred, turns.index, model, plane)
    lines = own_lines(centred, turns.index, optics, pool)[LINE]
    lines.iloc[holes] = np.nan
    if model is not None:
        lines.attrs["plane"] = plane
    return stamped(lines, turns)


def live_optics(centred: np.ndarray, names: pd.Index, model: pd.DataFrame, plane: str) -> pd.DataFrame:
    """The model's `design` at the BPMs that have a signal."""
    return design(model, plane, names[is_live(centred)])


def own_lines(
    centred: np.ndarray, names: pd.Index, optics: pd.DataFrame | None, pool: bool, either_plane: bool = False
) -> pd.DataFrame:
    """As `fit_lines`, by name, for the plane's own line. The other lines are taken out of `centred`.

    A line that may be the other plane's is refused, unless that of `either_plane` will do.

    A line within a Fourier bin of its own takes some of the signal with it. `dilution` is how many times
    less precise that makes the amplitude and the phase.
    """
    tunes = shared_tunes(centred)
    overlap = 0.0
    is_sure = True
    if len(tunes) > 1 or (len(tunes) == 1 and optics is not None):
        lines = phasors(centred, tunes)
        if optics is None:
            own = int(np.median(np.abs(lines[lines.any(axis=1)]), axis=0).argmax())
        else:
            own, is_sure = choose_line(tunes, lines[names.get_indexer(optics.index)], optics)
        others = np.arange(len(tunes)) != own
        subtract(centred, lines[:, others], tunes[others])
        overlap = np.abs(np.sinc((tunes[others] - tunes[own]) * centred.shape[1])).max(initial=0)
    table = fit_lines(centred, pool).set_axis(names)
    table["dilution"] = 1 / np.sqrt(max(1 - overlap**2, 1e-6))
    if optics is None:
        return table
    table = unfolded(table, optics)
    if not either_plane:
        _require_own(table["tune"].median(), is_sure, optics, centred.shape[1])
    return table


def _require_own(tune: float, is_sure: bool, optics: pd.DataFrame, length: int) -> None:
    if are_merged(tune, optics, length):
        raise Refusal(
            f"The model has both planes' tunes at {tune:.4f}, too close for {length:,} turns to tell their "
            "lines apart. Take more turns. If only this plane was kicked, use harmonics without the model."
        )
    if not is_sure:
        raise Refusal(
            f"The line at {tune:.4f} may be the other plane's, brought into {optics.attrs['plane']} by "
            "coupling: neither the model's optics nor its tunes rule that out. "
            'Set model.attrs["Q1"] and model.attrs["Q2"] to the tunes of this beam in x and y, the driven '
            "ones if it was driven. If they are so already, this plane was kicked too weakly."
        )


def phasors_of(lines: pd.DataFrame, optics: pd.DataFrame) -> np.ndarray:
    """amplitude * exp(2πi phase), in ring order."""
    rows = lines.index.get_indexer(optics.index)
    return (lines["amplitude"].to_numpy(float) * np.exp(2j * np.pi * lines["phase"].to_numpy(float)))[rows]


def runs_backwards(lines: pd.DataFrame, optics: pd.DataFrame) -> bool:
    """Whether the phase falls from BPM to BPM where the model's rises. It must do one or the other."""
    forwards, backwards = roughness(phasors_of(lines, optics), optics)
    if min(forwards, backwards) > MAX_ROUGHNESS:
        raise Refusal(
            f"The oscillation does not follow the model's optics in {optics.attrs['plane']}. "
            "Are the plane and the model the right ones, and was the beam excited in this plane?"
        )
    return backwards < forwards


def unfolded(lines: pd.DataFrame, optics: pd.DataFrame) -> pd.DataFrame:
    """The lines, with the tune on the right side of one half.

    One BPM cannot tell (Q, phase) from (1 - Q, -phase). A ring can, since the phase must advance with the
    beam. But the LHC's beam 2 may travel against its model, so there the model's own tune decides.
    """
    mirrored = runs_backwards(lines, optics)
    if str(optics.index[0]).endswith(".B2"):
        mirrored = (lines["tune"].median() > 0.5) != (optics.attrs["tune"] % 1 > 0.5)
    return lines.assign(tune=1 - lines["tune"], phase=-lines["phase"]) if mirrored else lines
