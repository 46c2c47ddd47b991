"""A ring like the LHC at injection, with magnet errors and labelled BPM faults."""

import numpy as np
import pandas as pd

from challenge import checks
from challenge.lhc.acquisition import Acquisition
from challenge.lhc.injection import inject_faults
from challenge.lhc.inputs import MIN_TURNS, PLANES
from challenge.lhc.optics import in_arc
from challenge.stamps import simulator

TUNES = {"x": 0.27, "y": 0.322}
MAX_TURNS = 6600
FIRST_RECORDED = "sim-BPM.33L2.B1"
_WHOLE_TUNES = {"x": 62, "y": 60}
_LENGTH = 26658.88


def _design() -> pd.DataFrame:
    """512 BPMs at alternately focusing and defocusing magnets: eight arcs, each between two IRs."""
    right, left = range(2, 34), range(33, 1, -1)
    places = [
        (cell, side, (octant + 1 + (side == "L")) % 8 + 1)
        for octant in range(8)
        for side, cells in [("R", right), ("L", left)]
        for cell in cells
    ]
    names = pd.Index([f"sim-BPM.{cell}{side}{point}.B1" for cell, side, point in places], name="NAME")
    model = pd.DataFrame({"S": np.arange(len(names)) * _LENGTH / len(names)}, names)
    irregular, arc = np.random.RandomState(0), in_arc(names).to_numpy()
    for parity, plane in enumerate(PLANES):
        beta = np.where(np.arange(len(names)) % 2 == parity, 177.0, 34.0)
        beta *= np.where(arc, 1, np.exp(irregular.uniform(-0.9, 0.9, len(names))))
        advance = 1 / np.sqrt(beta * np.roll(beta, -1))
        advance *= (_WHOLE_TUNES[plane] + TUNES[plane]) / advance.sum()
        model[f"BET{plane.upper()}"], model[f"MU{plane.upper()}"] = beta, advance.cumsum() - advance
    return model


def _betatron(mu: np.ndarray, tune: float, kicks: np.ndarray) -> np.ndarray:
    """√(true beta / model beta) * exp(2πi true phase), with a thin quadrupole error at each BPM."""
    advances = 2 * np.pi * np.diff(mu, append=tune)
    maps = [np.eye(2)]
    for cosine, sine, kick in zip(np.cos(advances), np.sin(advances), kicks, strict=True):
        maps.append(np.array([[cosine - sine * kick, sine], [-sine - cosine * kick, cosine]]) @ maps[-1])
    values, vectors = np.linalg.eig(maps[-1])
    forward = (vectors[0].conj() * vectors[1]).imag
    mode = forward.argmax()
    motion = (np.array(maps[:-1]) @ vectors[:, mode])[:, 0] / np.sqrt(forward[mode])
    # The operators trim the tune back, a little in every cell.
    drift = np.angle(values[mode] * np.exp(-2j * np.pi * tune))
    return motion * abs(motion[0]) / motion[0] * np.exp(-1j * drift * mu / tune)


@simulator
def simulate(
    turns: int = MAX_TURNS,
    seed: int = 0,
    *,
    shot: int = 0,
    faulty: float = 0.1,
    amplitude: float = 1.0,
    noise: float = 0.1,
) -> Acquisition:
    """512 BPMs in two planes, of which a share is `faulty`. See data/lhc.md.

    `seed` draws the machine and its faults, and `shot` another acquisition of that same machine.
    `amplitude` is the oscillation where beta is 100 m, and `noise` an arc BPM's resolution, both in mm.
    """
    turns = checks.whole(turns, "turns", MIN_TURNS, MAX_TURNS)
    amplitude, noise = checks.positive(amplitude, "amplitude"), checks.number(noise, "noise", 0)
    machine, random = np.random.RandomState([seed, 0]), np.random.RandomState([seed, 1, shot])
    model = _design()
    names, count = model.index, len(model)
    late = np.arange(count) >= names.get_loc(FIRST_RECORDED)
    lines, true_beta = {}, pd.DataFrame(index=names)
    for plane in PLANES:
        beta, mu = (model[column + plane.upper()].to_numpy() for column in ("BET", "MU"))
        motion = _betatron(mu, _WHOLE_TUNES[plane] + TUNES[plane], 8e-5 * beta * machine.randn(count))
        true_beta[plane] = beta * np.abs(motion) ** 2
        phase = random.rand() - late * TUNES[plane]
        lines[plane] = amplitude * np.sqrt(beta / 100) * motion * np.exp(2j * np.pi * phase)

    readings, faults = {}, pd.DataFrame(index=names)
    carriers = {plane: np.exp(2j * np.pi * TUNES[plane] * np.arange(turns)) for plane in PLANES}
    for plane, other in [("x", "y"), ("y", "x")]:
        coupled = 0.04 * np.abs(lines[plane]) * np.exp(1j * np.angle(lines[other]))
        gain = 1 + 0.015 * machine.randn(count, 1)
        values = gain * (np.c_[lines[plane], coupled] @ np.array([carriers[plane], carriers[other]])).real
        resolution = noise * np.where(in_arc(names), 1, 1.3) * np.exp(0.08 * machine.randn(count))
        values += machine.randn(count, 1) + resolution[:, None] * random.randn(count, turns)
        healthy = pd.DataFrame(values, names, copy=False)
        readings[plane], faults[plane] = inject_faults(healthy, faulty, machine.randint(2**31))
    return Acquisition(readings["x"], readings["y"], model, "simulated", faults, true_beta)
