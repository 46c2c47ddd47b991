from functools import partial as call

import numpy as np

from challenge import lhc
from tests.calls.outcomes import all_zero, same_numbers


def calls(size):
    ring = lhc.simulate(max(int(660 * size), 100), seed=11)
    turns = ring.x
    model = ring.model
    lines = lhc.harmonics(turns)
    table = lhc.features(turns, model, "x")
    return {
        "simulate": call(lhc.simulate, turns.shape[1], 11, shot=1, faulty=0.1, amplitude=1.0, noise=0.1),
        "inject_faults": call(lhc.inject_faults, turns, 0.1, 11, turns.index),
        "harmonics": call(lhc.harmonics, turns),
        "cuts": call(lhc.cuts, turns, turns.index[:2]),
        "svd_peaks": call(lhc.svd_peaks, turns, 12),
        "fourier_noise": call(lhc.fourier_noise, turns, [(0.05, 0.15)]),
        "classical_cleaning": call(lhc.classical_cleaning, turns),
        "features": call(lhc.features, turns, model, "x"),
        "find_faults": call(lhc.find_faults, turns, model, "x"),
        "deep_autoencoder_faults": call(lhc.deep_autoencoder_faults, turns, 2.0, 11),
        "phase_beating": call(lhc.phase_beating, lines, model, "x"),
        "beta_beating": call(lhc.beta_beating, lines, model, "x"),
        "in_arc": call(lhc.in_arc, turns.index),
        "scale": call(lhc.scale, table),
        "kmeans_faults": call(lhc.kmeans_faults, table, 3, 11),
        "dbscan_faults": call(lhc.dbscan_faults, table, 0.3, 80),
        "forest_faults": call(lhc.forest_faults, table, 0.6, 11),
        "autoencoder_faults": call(lhc.autoencoder_faults, table, 5.0, 11),
        "cluster_classifier": call(lhc.cluster_classifier, [table] * max(int(3 * size), 1), 11),
        "bad_in_any": call(lhc.bad_in_any, [table["arc"]] * max(int(3 * size), 1)),
        "plot_ring": call(lhc.plot_ring, lines["amplitude"], model, table["arc"]),
    }


def same_table(result, sound):
    return result.equals(sound)


def close_for_most(column, within):
    """One turn fewer moves a measurement a little, but for the few BPMs whose fault lay in that turn."""

    def check(result, sound):
        change = result - sound if column is None else result[column] - sound[column]
        return (change.abs() < within).mean() > 0.9

    return check


def same_for_most(result, sound):
    return (result == sound).to_numpy().mean() > 0.98


def same_verdicts_for_most(result, sound):
    return same_for_most(result["faulty"], sound["faulty"])


def first_row_within(share):
    return lambda result, sound: np.allclose(result, sound[:1], rtol=share, atol=0.02)


def all_cut_as(reason):
    """But for the two that the call lists as known to be bad."""
    return lambda result, sound: (result[2:] == reason).all()


def all_faulty_as(reason):
    return lambda result, sound: result["faulty"].all() and (result["reason"] == reason).all()


def drawn(ax):
    return np.concatenate([line.get_ydata() for line in ax.lines])


# A table of turns that is a column short lacks one turn. The model then lacks S, which only plots need.
ACCEPTED = {
    "inject_faults: turns": {"a column short": lambda result, sound: result[1].equals(sound[1])},
    "harmonics: turns": {
        "one row": first_row_within(0.05),
        "a column short": close_for_most("amplitude", 0.02),
    },
    "cuts: turns": {
        "one row": lambda result, sound: result.tolist() == ["known bad"],
        "NaN": all_cut_as("missing values"),
        "zeros": all_cut_as("flat"),
        "a column short": same_for_most,
    },
    "svd_peaks: turns": {
        "one row": lambda result, sound: np.allclose(result, [1]),
        "a column short": close_for_most(None, 0.05),
    },
    "fourier_noise: turns": {"one row": first_row_within(0), "a column short": close_for_most(None, 0.02)},
    "classical_cleaning: turns": {
        "one row": lambda result, sound: result["reason"].tolist() == [""],
        "NaN": all_faulty_as("missing values"),
        "zeros": all_faulty_as("flat"),
        "a column short": same_verdicts_for_most,
    },
    "features: turns": {"a column short": close_for_most("phase_beating", 0.02)},
    "features: model": {"a column short": same_table},
    "find_faults: turns": {"a column short": same_verdicts_for_most},
    "find_faults: model": {"a column short": same_table},
    "deep_autoencoder_faults: turns": {"a column short": same_for_most},
    "phase_beating: model": {"a column short": same_numbers},
    "beta_beating: model": {"a column short": same_numbers},
    "scale: table": {"one row": lambda result, sound: all_zero(result, sound[:1])},
    "plot_ring: values": {
        "one row": lambda ax, sound: np.isfinite(drawn(ax)).sum() == 1,
        "zeros": lambda ax, sound: all_zero(drawn(ax), drawn(sound)),
    },
    "plot_ring: flagged": dict.fromkeys(["one row", "zeros"], lambda ax, sound: len(ax.lines) == 1),
}
