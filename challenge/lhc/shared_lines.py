"""Finds the lines that the BPMs have in common, which are the beam's, and fits them together.

Coupling puts each plane's line into the other plane too. Lines that are close in tune overlap in the
spectrum, so they can be told apart only by fitting them all at once.
"""

import numpy as np

from challenge.lhc.inputs import MIN_BPMS, is_live
from challenge.lhc.spectra import carriers, interpolate_peaks, stepped

SAMPLE = 23
"""BPMs, spread over the table, in which lines are sought."""
MAX_LINES = 4
WEAKEST = 0.02
"""The share of the strongest line's amplitude below which another line is left in the signals."""


def shared_tunes(centred: np.ndarray) -> np.ndarray:
    """The tunes, below 0.5, of the lines that a quarter or more of the BPMs show. With few BPMs, none."""
    from scipy.fft import rfft

    sample = _sample(centred)
    tunes = np.empty(0)
    if len(sample) < MIN_BPMS:
        return tunes
    length = sample.shape[1]
    unexplained = sample
    strongest = 0.0
    searched = np.ones(length // 2 + 1, bool)
    searched[[0, -1]] = False
    for _ in range(MAX_LINES):
        spectrum = rfft(unexplained)
        upper_quartile = np.sort(np.abs(spectrum), axis=0)[3 * len(sample) // 4]
        peak = (upper_quartile * searched).argmax()
        height = upper_quartile[peak]
        strongest = max(strongest, height)
        if height <= max(WEAKEST * strongest, 2 * np.median(upper_quartile)):
            break
        places = interpolate_peaks(spectrum, np.arange(len(sample)), np.full(len(sample), peak))
        trial = _refined(sample, np.append(tunes, np.median(places) / length))
        if _is_one_oscillation(sample, trial):
            searched[max(0, peak - 3) : peak + 4] = False
        else:
            tunes = trial
            unexplained = sample.copy()
            subtract(unexplained, phasors(sample, tunes), tunes)
    return tunes


def phasors(centred: np.ndarray, tunes: np.ndarray) -> np.ndarray:
    """amplitude * exp(2πi phase) of each line (column) at each BPM (row), by least squares."""
    basis = _basis(tunes, centred.shape[1])
    weights = (centred @ basis.T) @ np.linalg.pinv(basis @ basis.T, rtol=1e-6, hermitian=True)
    cosine, sine = np.split(weights, 2, axis=1)
    return cosine - 1j * sine


def subtract(centred: np.ndarray, lines: np.ndarray, tunes: np.ndarray) -> None:
    """Take the lines that have these `phasors` out of the signals, in place."""
    weights = np.hstack([lines.real, -lines.imag])
    basis = _basis(tunes, centred.shape[1])
    for start in range(0, len(centred), 16):  # a few rows at a time stay in the processor's cache
        rows = slice(start, start + 16)
        centred[rows] -= weights[rows] @ basis


def _basis(tunes: np.ndarray, length: int) -> np.ndarray:
    """The cosines and sines less their means, as the signals are."""
    basis = carriers(tunes, length)
    return basis - basis.mean(axis=1, keepdims=True)


def _sample(centred: np.ndarray) -> np.ndarray:
    """Some of the signals, each scaled to unit length, so that a loud fault counts for no more."""
    live = np.flatnonzero(is_live(centred))
    rows = live[np.linspace(0, len(live) - 1, min(SAMPLE, len(live)), dtype=int)]
    sample = centred[rows]
    return sample / np.sqrt(np.vecdot(sample, sample))[:, None]


def _refined(sample: np.ndarray, tunes: np.ndarray) -> np.ndarray:
    """The tunes that fit all the signals best, by Gauss-Newton steps from these."""
    length = sample.shape[1]
    ramp = np.linspace(-np.pi, np.pi, length, dtype=np.float32)  # the phase that one bin more would add
    for _ in range(12):
        basis = _basis(tunes, length)
        projector = np.linalg.pinv(basis @ basis.T, rtol=1e-6, hermitian=True) @ basis
        weights = sample @ projector.T
        residuals = sample - weights @ basis
        # A faulty BPM fits badly, and so has little say.
        misfit = np.vecdot(residuals, residuals)
        trust = 1 / (misfit + np.median(misfit) + 1e-12)

        # Raising a tune adds ramp * (b cos - a sin) to a cos + b sin. Only what new weights could not
        # imitate tells on the tune.
        ramped = ramp * basis
        ramped -= (ramped @ projector.T) @ basis
        cosine, sine = np.split(weights, 2, axis=1)
        turned = np.hstack([sine, -cosine])
        curvature = (ramped @ ramped.T) * ((trust * turned.T) @ turned)
        gradient = trust @ (turned * (residuals @ ramped.T))
        by_line = np.tile(np.eye(len(tunes)), 2)  # adds each line's cosine and sine terms
        step = np.linalg.lstsq(by_line @ curvature @ by_line.T, by_line @ gradient)[0]
        tunes = stepped(tunes, step, length)
        if np.abs(step).max() < 0.01:
            break
    return tunes


def _is_one_oscillation(sample: np.ndarray, tunes: np.ndarray) -> bool:
    """Whether the last line only describes how an earlier one decays or drifts.

    It then lies beside that line, and is the same multiple of it at every BPM.
    """
    beside = np.flatnonzero(np.abs(tunes[:-1] - tunes[-1]) * sample.shape[1] < 2)
    if not len(beside):
        return False
    lines = phasors(sample, tunes)
    ratios = lines[:, [-1]] / (lines[:, beside] + 1e-30)
    typical = np.median(ratios.real, axis=0) + 1j * np.median(ratios.imag, axis=0)
    return bool((np.median(np.abs(ratios - typical), axis=0) < 0.15 * np.abs(typical)).any())
