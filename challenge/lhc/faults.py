"""The best combination of tests for a faulty BPM."""

import numpy as np
import pandas as pd

from challenge.lhc import neighbours
from challenge.lhc.classical import cuts
from challenge.lhc.inputs import MIN_BPMS, signals
from challenge.lhc.optics import against_model, wrapped
from challenge.lhc.planes import LINE, live_optics, own_lines
from challenge.lhc.spectra import waves
from challenge.stamps import stamped
from grader.errors import Refusal

LIMITS = {"tune_error": 7.0, "spike": 6.5, "noise_ratio": 1.8, "mismatch": neighbours.LIMIT}
"""The value of each measure at which a BPM is as likely faulty as not."""
NEGLIGIBLE = 0.01
"""The share of the amplitude below which noise harms no measurement, however unusual it is."""


def find_faults(turns: pd.DataFrame, model: pd.DataFrame, plane: str) -> pd.DataFrame:
    """Say which BPMs should not be believed, and why.

    A BPM is faulty if it fails `cuts`, or if a measure of `diagnose` passes its limit.

    Parameters
    ----------
    turns : DataFrame
        Positions in mm, BPM by turn.
    model : DataFrame
        The optics, as from `read_model`. A BPM that it lacks is judged on its signal alone.
    plane : {"x", "y"}

    Returns
    -------
    DataFrame
        For each row of `turns`: `faulty`, `probability`, and the `reason`, which is "" for a good BPM.
        The probability is 1 for a failed cut, and otherwise a logistic function of the measure that is
        furthest past its limit.

    Examples
    --------
    >>> from challenge import lhc
    >>> ring = lhc.simulate(250, faulty=0)
    >>> ring.x.loc["sim-BPM.20R3.B1"] *= -1
    >>> lhc.find_faults(ring.x, ring.model, "x").query("faulty")["reason"].to_dict()
    {'sim-BPM.20R3.B1': 'reversed polarity'}
    """
    # Any line that follows the optics can judge the BPMs, so it need not be clear whose it is.
    table = _measures(turns, model, plane, either_plane=True)
    excess = {name: np.nan_to_num(table[name].to_numpy()) / limit for name, limit in LIMITS.items()}
    over = {name: ratio > 1 for name, ratio in excess.items()}
    slip = np.abs(table["slip"].to_numpy())
    slip_of_one_turn = abs(wrapped(table["tune"].median()))
    faint = table["amplitude"].to_numpy() < _faintest(table["noise"].to_numpy(), turns.shape[1])
    reasons = {
        "spikes": over["spike"],
        "noise only": over["tune_error"] & faint,
        "excess noise": over["noise_ratio"],
        "wrong tune": over["tune_error"],
        "reversed polarity": over["mismatch"] & (slip > 0.42),
        "out of step": over["mismatch"] & (np.abs(slip - slip_of_one_turn) < 0.08),
        "wrong gain": over["mismatch"] & (slip < 0.05),
        "wrong phase": over["mismatch"],
    }
    cut = table["cut"].to_numpy()
    reason = np.where(cut != "", cut, np.select(list(reasons.values()), list(reasons), ""))
    worst = np.max(list(excess.values()), axis=0)
    probability = np.where(cut != "", 1.0, 1 - 1 / (1 + worst.clip(max=1e6) ** 10))
    verdicts = {"faulty": reason != "", "probability": probability, "reason": reason}
    return stamped(pd.DataFrame(verdicts, turns.index), turns)


def diagnose(turns: pd.DataFrame, model: pd.DataFrame, plane: str) -> pd.DataFrame:
    """Take the measures behind `find_faults`.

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
        By BPM: the columns of `harmonics`, and the `cut` that it fails. `noise` is the RMS, in mm, of what
        it shares with no other BPM, `noise_ratio` that over its neighbours', and `spike` its largest
        sample in standard deviations. `tune_error` is its distance from the ring's tune, and `mismatch`
        from the signal that its neighbours predict, both in standard errors. Against that signal, it has
        a `gain` and a phase `slip` in turns.

    Examples
    --------
    >>> from challenge import lhc
    >>> ring = lhc.simulate(250, faulty=0)
    >>> ring.x.loc["sim-BPM.20R3.B1"] *= 2
    >>> round(float(lhc.diagnose(ring.x, ring.model, "x").loc["sim-BPM.20R3.B1", "gain"]))
    2
    """
    return _measures(turns, model, plane, either_plane=False)


def _measures(turns: pd.DataFrame, model: pd.DataFrame, plane: str, either_plane: bool) -> pd.DataFrame:
    centred = signals(turns)
    length = turns.shape[1]
    optics = live_optics(centred, turns.index, model, plane)
    lines = own_lines(centred, turns.index, optics, pool=True, either_plane=either_plane)
    amplitude = lines["amplitude"].to_numpy()
    centred -= waves(lines, length)
    floor = NEGLIGIBLE * np.maximum(amplitude, np.median(amplitude))
    noise, spike = _own_noise(centred, floor + 1e-30)
    driven = amplitude > _faintest(noise, length)
    _require_beam(driven, lines)

    tune = np.median(lines["tune"].to_numpy()[driven])
    # A tune that drifts during the acquisition shifts each BPM's estimate by a small part of a bin.
    tune_error = np.abs(lines["tune"].to_numpy() - tune) / np.hypot(lines["error"].to_numpy(), 2e-3 / length)

    ring = against_model(lines, optics)
    in_order = turns.index.get_indexer(ring.index)
    cut = cuts(turns)
    sound = (cut == "").to_numpy() & (tune_error < LIMITS["tune_error"])
    usual_noise = np.maximum(_usual_noise(noise, in_order[sound[in_order]]), floor)
    noise_ratio = noise / usual_noise
    trusted = (sound & (noise_ratio < 3 * LIMITS["noise_ratio"]))[in_order]
    if trusted.sum() < MIN_BPMS:
        raise Refusal(
            f"Only {trusted.sum():,} BPMs of the model share a tune and pass the cuts, and {MIN_BPMS} are "
            "needed. Are the positions in mm, and unrounded? lhc.cuts(turns) shows what each one fails."
        )
    amplitude_error = noise * np.sqrt(2 / length) * lines["dilution"].to_numpy()
    ring["error"] = amplitude_error[in_order] / amplitude[in_order]
    compared = neighbours.compare_with_neighbours(ring, tune, trusted).reindex(turns.index)

    # Where the beam itself swings too little to be seen, a BPM that shows no line is right.
    expected_amplitude = amplitude / compared["gain"].to_numpy()
    excused = ~driven & (expected_amplitude < 1.5 * _faintest(usual_noise, length))
    table = lines[LINE].assign(
        cut=cut,
        noise=noise,
        spike=spike,
        tune_error=np.where(excused, np.nan, tune_error),
        noise_ratio=noise_ratio,
        gain=compared["gain"],
        slip=compared["slip"],
        mismatch=compared["mismatch"].mask(excused),
    )
    return stamped(table, turns)


def _require_beam(driven: np.ndarray, lines: pd.DataFrame) -> None:
    """Refuse to judge unless most BPMs show an oscillation."""
    if driven.sum() < max(MIN_BPMS, (lines["amplitude"] > 0).sum() / 2):
        raise Refusal(
            f"Only {driven.sum():,} of {len(lines):,} BPMs show an oscillation. At least {MIN_BPMS}, and "
            "half of the live ones, are needed to judge the rest. Was the beam excited in this plane?"
        )


def _faintest(noise: np.ndarray, length: int) -> np.ndarray:
    """The amplitude that a line needs to stand above the highest bin of a noise spectrum."""
    return noise * np.sqrt(4 * (np.log(length) + 8) / length)


def _own_noise(residuals: np.ndarray, floor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The RMS of what a BPM shares with no other, and its largest sample over a robust estimate of that.

    Coupling and drifts move many BPMs together. Their modes are learned from one half of the BPMs and taken
    from the other, so that no fault can become a mode and explain itself away.
    """
    length = residuals.shape[1]
    halves = [residuals[0::2], residuals[1::2]]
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
    noise = np.sqrt(np.vecdot(residuals, residuals).astype(float) / length)
    sizes = np.abs(residuals, out=residuals)
    robust = np.sqrt(np.pi / 2) * sizes.mean(axis=1).astype(float)
    return np.maximum(noise, floor), sizes.max(axis=1) / np.maximum(robust, floor)


def _usual_noise(noise: np.ndarray, in_order: np.ndarray) -> np.ndarray:
    """The median noise of the BPMs nearby, for wide pickups are noisier.

    `in_order` has the rows of the sound BPMs, in ring order. The others get the noise of a noisy place.
    """
    local = pd.Series(noise[in_order]).rolling(7, center=True, min_periods=1).median()
    local = np.maximum(local, np.median(noise))
    usual = np.full(len(noise), local.quantile(0.95))
    usual[in_order] = local
    return usual
