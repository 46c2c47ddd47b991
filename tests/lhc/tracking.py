"""A beam by tracking, as a truth that owes nothing to the simulator."""

import numpy as np
import pandas as pd


def tracked(model, tunes, skew, kicks, turns=500, seed=0):
    """A kicked beam, carried element by element through the model and a skew quadrupole at every BPM.

    It shares nothing with the simulator. Each plane is one complex number, whose real part is x / √beta.
    """
    random = np.random.default_rng(seed)
    mu = model[["MUX", "MUY"]].to_numpy()
    root_beta = np.sqrt(model[["BETX", "BETY"]].to_numpy())
    total = np.floor([model.attrs["Q1"], model.attrs["Q2"]]) + tunes
    mu = mu * total / [model.attrs["Q1"], model.attrs["Q2"]]
    rotations = np.exp(-2j * np.pi * np.diff(mu, axis=0, append=[mu[0] + total]))
    state = np.hstack([np.eye(2), 1j * np.eye(2)])  # the four unit starts
    seen = []
    for rotation, strength in zip(rotations, random.normal(0, skew, len(mu)), strict=True):
        seen.append(state.real)
        state = (state + 1j * strength * state.real[::-1]) * rotation[:, None]
    one_turn = np.vstack([state.real, state.imag])
    # Each kick excites one normal mode, as a driving magnet does: the mode that lies most in that plane.
    modes = np.linalg.eig(one_turn)[1]
    modes = modes[:, [np.abs(modes[0]).argmax(), np.abs(modes[1]).argmax()]]
    starts = [(modes / modes.diagonal()).real @ kicks / 10]
    for _ in range(turns - 1):
        starts.append(one_turn @ starts[-1])
    beam = root_beta[..., None] * (np.array(seen) @ np.transpose(starts))
    beam += random.normal(0, 0.05, beam.shape)
    return {plane: pd.DataFrame(beam[:, number], model.index) for number, plane in enumerate("xy")}
