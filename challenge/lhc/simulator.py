"""A beam in any ring, with magnet errors and labelled BPM faults."""

import numpy as np
import pandas as pd

from challenge import checks
from challenge.lhc.acquisition import Acquisition
from challenge.lhc.injection import inject_faults
from challenge.lhc.inputs import MIN_TURNS, OTHER_PLANE, PLANES, TUNE_NAMES
from challenge.lhc.lattice import built_in_ring, monitors, retune
from challenge.lhc.optics import in_insertion
from challenge.stamps import simulator
from grader.errors import Refusal

MAX_TURNS = 6600
FIRST_RECORDED = ".33L2.B1"
"""How the name ends of the BPM at which the LHC starts to record a turn."""
DRIVER = ".6L4.B1"
"""The same, for the BPM beside the magnet that drives the beam."""


def _place(names: pd.Index, ending: str) -> int:
    """The row of the first BPM whose name ends so. At another machine, the first row."""
    return int(np.argmax(names.str.endswith(ending)))


def _betatron(mu: np.ndarray, tune: float, kicks: np.ndarray, seen_tune: float) -> np.ndarray:
    """√(true beta / model beta) * exp(2πi true phase), with a thin quadrupole error at each BPM.

    `tune` is the model's, with its whole part. The phases are made to close at `seen_tune`.
    """
    advances = 2 * np.pi * np.diff(mu, append=mu[0] + tune)
    transfers = [np.eye(2)]  # from the first BPM to each one, and last, once around
    for cosine, sine, kick in zip(np.cos(advances), np.sin(advances), kicks, strict=True):
        cell = np.array([[cosine - sine * kick, sine], [-sine - cosine * kick, cosine]])
        transfers.append(cell @ transfers[-1])
    one_turn = transfers.pop()
    if abs(np.trace(one_turn)) >= 2:
        raise Refusal(
            "This seed's magnet errors make the beam unstable. "
            "Lower magnet_errors, or move the tunes away from 0 and 0.5."
        )
    eigenvalues, modes = np.linalg.eig(one_turn)
    position, angle = modes
    rotation = (position.conj() * angle).imag  # positive for the mode that turns forwards
    forwards = rotation.argmax()
    motion = (np.array(transfers) @ modes[:, forwards])[:, 0] / np.sqrt(rotation[forwards])
    # The operators trim the tune back, a little in every cell.
    drift = np.angle(eigenvalues[forwards] * np.exp(-2j * np.pi * seen_tune))
    return motion * abs(motion[0]) / motion[0] * np.exp(-1j * drift * mu / tune)


def _machine(model: pd.DataFrame, plane: str, driven: float, errors: np.ndarray) -> np.ndarray:
    """√(true beta) * exp(2πi true phase) at each BPM, for magnet `errors` in standard deviations."""
    beta = model[f"BET{plane.upper()}"].to_numpy()
    tune = model.attrs[TUNE_NAMES[plane]]
    natural_angle = 2 * np.pi * tune
    # The beating grows with the betas, added in quadrature. Every ring gets as much as the built-in one.
    strength = 8e-5 * np.linalg.norm(built_in_ring()[f"BET{plane.upper()}"]) / np.linalg.norm(beta)
    # Near a resonance, errors cause more beating, so a machine that runs there is corrected better.
    kicks = strength * beta * errors * min(1, abs(np.sin(natural_angle)) / 0.85) ** 2
    # The driving magnet acts like the thin quadrupole that would move the tune to the driven one.
    driver = _place(model.index, DRIVER)
    kicks[driver] += 2 * (np.cos(natural_angle) - np.cos(2 * np.pi * driven)) / np.sin(natural_angle)
    return np.sqrt(beta) * _betatron(model[f"MU{plane.upper()}"].to_numpy(), tune, kicks, driven)


def _by_plane(value: float | tuple[float, float], what: str) -> dict[str, float]:
    values = checks.numbers(value, what, 0)
    if values.shape not in [(), (2,)] or not values.all():
        raise Refusal(f"{what} must be above 0: one number for both planes, or a pair for x and y.")
    return dict(zip(PLANES, np.broadcast_to(values, 2).tolist(), strict=True))


def _fractional_tunes(value: tuple[float, float], what: str) -> dict[str, float]:
    tunes = _by_plane(value, what)
    if not all(0.0199 < tune % 0.5 < 0.4801 and tune < 1 for tune in tunes.values()):
        raise Refusal(
            f"{what} must be fractional tunes, at least 0.02 from the resonances at 0, 0.5 and 1, "
            f"not {tunes['x']:g} and {tunes['y']:g}. Give others as {what}=(x, y)."
        )
    return tunes


@simulator
def simulate(
    turns: int = MAX_TURNS,
    seed: int = 0,
    *,
    model: pd.DataFrame | None = None,
    shot: int = 0,
    faulty: float = 0.1,
    amplitude: float | tuple[float, float] = 1.0,
    noise: float = 0.1,
    coupling: float = 0.04,
    magnet_errors: float = 1.0,
    tunes: tuple[float, float] | None = None,
    driven: tuple[float, float] | None = None,
) -> Acquisition:
    """Simulate the readings of a ring's BPMs, in two planes.

    Parameters
    ----------
    turns : int
        From 32 to 6,600.
    seed : int
        Draws the machine and its faults.
    model : DataFrame, optional
        The design optics, with their tunes, as from `load_model` or `read_model`. Every row is a BPM, unless
        its `KEYWORD` says otherwise. By default, a built-in ring of 512 BPMs, like the LHC at injection.
    shot : int
        Draws another acquisition of that same machine.
    faulty : float
        The share of each plane's BPMs that get one of `FAULTS`.
    amplitude : float, or a pair for x and y
        The oscillation where beta is 100 m, in mm.
    noise : float
        A BPM's resolution, in mm. In the LHC's insertion regions, it is 1.3 times that.
    coupling : float
        The share of each plane's oscillation that shows in the other, from 0 to 1. Around the ring, it
        varies by half of that.
    magnet_errors : float
        Scales the errors of the quadrupoles. At 1, they make about 8% of beta-beating, RMS.
    tunes : pair of floats, optional
        Fractional tunes in x and y to which the model is moved, at least 0.02 from 0, 0.5 and 1. By default,
        its own: 0.27 and 0.322 for the built-in ring.
    driven : pair of floats, optional
        The tunes at which the beam is shaken, within 0.05 of the model's. By default, the model's own.

    Returns
    -------
    Acquisition
        With the truth in `faults` and `true_beta`. Its BPMs' names start with `sim-`, in its `model` too.

    Examples
    --------
    >>> from challenge import lhc
    >>> ring = lhc.simulate(250, coupling=0.3, tunes=(0.28, 0.31), driven=(0.27, 0.32))
    >>> round(float(lhc.harmonics(ring.y)["tune"].median()), 4)
    0.32
    >>> int((ring.faults["y"] != "good").sum())
    51
    """
    turns = checks.whole(turns, "turns", MIN_TURNS, MAX_TURNS)
    amplitudes = _by_plane(amplitude, "amplitude")
    noise = checks.number(noise, "noise", 0)
    coupling = checks.number(coupling, "coupling", 0, 1)
    magnet_errors = checks.number(magnet_errors, "magnet_errors", 0)
    model = monitors(built_in_ring() if model is None else model)
    if tunes is None:
        tunes = (round(model.attrs["Q1"] % 1, 12), round(model.attrs["Q2"] % 1, 12))
    natural = _fractional_tunes(tunes, "tunes")
    retune(model, natural)
    seen = natural if driven is None else _fractional_tunes(driven, "driven")
    for plane in PLANES:
        if abs(seen[plane] - natural[plane]) > 0.0501 or (seen[plane] > 0.5) != (natural[plane] > 0.5):
            raise Refusal("driven must be within 0.05 of tunes, and on the same side of 0.5.")
    machine = np.random.RandomState([seed, 0])
    random = np.random.RandomState([seed, 1, shot])
    names = model.index
    count = len(names)

    late = np.arange(count) >= _place(names, FIRST_RECORDED)
    motions = {}
    for plane in PLANES:
        phase = random.rand() - late * seen[plane]
        errors = magnet_errors * machine.randn(count)
        motions[plane] = _machine(model, plane, seen[plane], errors) * np.exp(2j * np.pi * phase)
    true_beta = pd.DataFrame(motions, names).abs() ** 2

    readings = {}
    faults = pd.DataFrame(index=names)
    carriers = {plane: np.exp(2j * np.pi * seen[plane] * np.arange(turns)) for plane in PLANES}
    usual_resolution = noise * np.where(in_insertion(names), 1.3, 1)
    for plane, other in OTHER_PLANE.items():
        own_line = amplitudes[plane] / 10 * motions[plane]
        # The difference resonance gives a steady share, and the sum resonance one that beats against it.
        share = coupling * (1 + 0.5 * np.exp(-4j * np.pi * model[f"MU{plane.upper()}"].to_numpy()))
        other_line = amplitudes[other] / 10 * share * np.abs(motions[plane]) * np.sign(motions[other])
        beam = (np.column_stack([own_line, other_line]) @ np.array([carriers[plane], carriers[other]])).real
        gain = 1 + 0.015 * machine.randn(count, 1)
        resolution = usual_resolution * np.exp(0.08 * machine.randn(count))
        orbit = machine.randn(count, 1)
        values = gain * beam + orbit + resolution[:, None] * random.randn(count, turns)
        healthy = pd.DataFrame(values, names, copy=False)
        readings[plane], faults[plane] = inject_faults(healthy, faulty, machine.randint(2**31))
    return Acquisition(readings["x"], readings["y"], model, "simulated", faults, true_beta)
