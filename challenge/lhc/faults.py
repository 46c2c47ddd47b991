"""The best combination of tests for a faulty BPM."""

import numpy as np
import pandas as pd

from challenge.lhc import neighbours
from challenge.lhc.classical import cuts
from challenge.lhc.inputs import MIN_BPMS, oscillations, positions
from challenge.lhc.optics import against_model, wrapped
from challenge.lhc.spectra import fit_lines, waves
from challenge.stamps import stamped
from grader.errors import Refusal

LIMITS = {"tune_error": 7.0, "spike": 6.5, "noise_ratio": 1.8, "mismatch": neighbours.LIMIT}
"""The value of each measure at which a BPM is as likely faulty as not."""
NEGLIGIBLE = 0.01
"""The share of the amplitude below which noise harms no measurement, however unusual it is."""


def find_faults(turns: pd.DataFrame, model: pd.DataFrame, plane: str) -> pd.DataFrame:
    """`faulty`, `probability` and `reason` for each BPM of `turns`, which are in mm.

    `model` is a twiss table indexed by name, and `plane` is "x" or "y". A BPM that the model lacks is
    judged on its signal alone. The probability is 1 for a failed cut, and otherwise a logistic function of
    the measure that is furthest past its limit. The reason is "" for a good BPM.
    """
    table = diagnose(turns, model, plane)
    excess = (table[list(LIMITS)] / pd.Series(LIMITS)).fillna(0)
    probability = (1 - 1 / (1 + excess.max(axis=1) ** 10)).mask(table["cut"] != "", 1.0)
    over, slip, tune = excess > 1, table["slip"].abs().to_numpy(), table["tune"].median()
    reasons = {
        "spikes": over["spike"],
        "noise only": over["tune_error"] & (table["amplitude"] < _faintest(table["noise"], turns.shape[1])),
        "excess noise": over["noise_ratio"],
        "wrong tune": over["tune_error"],
        "reversed polarity": over["mismatch"] & (np.abs(wrapped(slip - 0.5)) < 0.08),
        "out of step": over["mismatch"] & (np.abs(slip - tune) < 0.08),
        "wrong gain": over["mismatch"] & (slip < 0.05),
        "wrong phase": over["mismatch"],
    }
    reason = table["cut"].where(table["cut"] != "", np.select(list(reasons.values()), list(reasons), ""))
    return stamped(
        pd.DataFrame({"faulty": reason != "", "probability": probability, "reason": reason}), turns
    )


def diagnose(turns: pd.DataFrame, model: pd.DataFrame, plane: str) -> pd.DataFrame:
    """The measures behind `find_faults`, a row per BPM. docs/lhc.md describes the columns."""
    centred, length = oscillations(positions(turns)), turns.shape[1]
    table = fit_lines(centred).set_axis(turns.index).assign(cut=cuts(turns))
    centred -= waves(table, length)
    floor = NEGLIGIBLE * table["amplitude"].clip(lower=table["amplitude"].median()).to_numpy()
    table["noise"], table["spike"] = _own_noise(centred, floor + 1e-30)
    driven = table["amplitude"] > _faintest(table["noise"], length)
    if driven.sum() < max(MIN_BPMS, (table["amplitude"] > 0).sum() / 2):
        raise Refusal(
            f"Only {driven.sum():,} of {len(table):,} BPMs show an oscillation. At least {MIN_BPMS}, and "
            "half of the live ones, are needed to judge the rest. Was the beam excited in this plane?"
        )
    tune = table.loc[driven, "tune"].median()
    # A tune that drifts during the acquisition shifts each BPM's estimate by a small part of a bin.
    table["tune_error"] = (table["tune"] - tune).abs() / np.hypot(table["error"], 2e-3 / length)

    ring = against_model(table, model, plane)
    sound = (table["cut"] == "") & (table["tune_error"] < LIMITS["tune_error"])
    usual = _usual_noise(table["noise"], ring.index[sound[ring.index]]).clip(lower=floor)
    table["noise_ratio"] = table["noise"] / usual
    trusted = (sound & (table["noise_ratio"] < 3 * LIMITS["noise_ratio"]))[ring.index].to_numpy()
    if trusted.sum() < MIN_BPMS:
        raise Refusal(
            f"Only {trusted.sum():,} BPMs of the model share a tune and pass the cuts, and {MIN_BPMS} are "
            "needed. Are the positions in mm, and unrounded? lhc.cuts(turns) shows what each one fails."
        )
    ring["error"] = table["noise"] / table["amplitude"] * np.sqrt(2 / length)
    table = table.join(neighbours.compare_with_neighbours(ring, tune, trusted)).drop(columns="error")
    # Where the beam itself swings too little to be seen, a BPM that shows no line is right.
    excused = ~driven & (table["amplitude"] / table["gain"] < 1.5 * _faintest(usual, length))
    table.loc[excused, ["tune_error", "mismatch"]] = np.nan
    return stamped(table, turns)


def _faintest(noise: pd.Series, length: int) -> pd.Series:
    """The amplitude that a line needs to stand above the highest bin of a noise spectrum."""
    return noise * np.sqrt(4 * (np.log(length) + 8) / length)


def _own_noise(residuals: np.ndarray, floor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The RMS of what a BPM shares with no other, and its largest sample over a robust estimate of that.

    Coupling and drifts move many BPMs together. Their modes are learned from one half of the BPMs and taken
    from the other, so that no fault can become a mode and explain itself away.
    """
    length = residuals.shape[1]
    halves = residuals[0::2], residuals[1::2]
    modes = []
    for half in halves:
        sample = half[:: 1 + len(half) // 96]
        sample = sample / (np.linalg.norm(sample, axis=1, keepdims=True) + 1e-30)
        strengths, vectors = np.linalg.eigh(sample @ sample.T)
        # Noise alone gives strengths up to the Marchenko-Pastur edge.
        shared = strengths > 2 * (1 + np.sqrt(len(sample) / length)) ** 2
        modes.append((vectors[:, shared] / np.sqrt(strengths[shared])).T @ sample)
    for half, others in zip(halves, reversed(modes), strict=True):
        half -= (half @ others.T) @ others
    noise = np.sqrt(np.einsum("ij,ij->i", residuals, residuals).astype(float) / length)
    sizes = np.abs(residuals, out=residuals)
    robust = np.sqrt(np.pi / 2) * sizes.mean(axis=1).astype(float)
    return np.maximum(noise, floor), sizes.max(axis=1) / np.maximum(robust, floor)


def _usual_noise(noise: pd.Series, in_order: pd.Index) -> pd.Series:
    """The median noise of the BPMs nearby, for wide pickups are noisier. Elsewhere, that of a noisy place."""
    local = noise[in_order].rolling(7, center=True, min_periods=1).median().clip(lower=noise.median())
    return local.reindex(noise.index).fillna(local.quantile(0.95))
