"""Builds the challenge folders `bpm-faults` and `bpm-faults-sim`."""

from pathlib import Path

import numpy as np
import pandas as pd

from challenge.lhc.acquisition import Acquisition
from challenge.lhc.data import load_model
from challenge.lhc.faults import diagnose
from challenge.lhc.injection import GOOD
from challenge.lhc.inputs import PLANES
from challenge.lhc.optics import features, in_arc
from challenge.lhc.simulator import simulate
from grader.authoring.writing import write_challenge
from grader.scoring.folder import Challenge
from grader.scoring.spec import Spec

SEED = 7
TURNS = 250
TRAIN_RINGS = 8
TEST_RINGS = 16

COLUMNS = {
    "arc": "1 in an arc, 0 in an insertion region",
    "tune_offset": "Its tune less the ring's median",
    "amplitude": "Of its line, in mm",
    "phase_beating": "Its phase against its neighbours', measured less model, in turns",
    "beta": "The model's beta function, in m",
    "mu": "The model's phase, in turns. It grows around the ring, so it tells who is next to whom",
    "noise": "RMS of what it shares with no other BPM, in mm",
    "spike": "The largest sample of that, in units of the noise",
    "zeros": "Number of readings that are exactly 0",
}


def signal_table(acquisition: Acquisition, plane: str) -> pd.DataFrame:
    """The challenge's columns for one plane. Those that a flat signal lacks are 0."""
    turns = acquisition[plane]
    model = acquisition.model
    lines = features(turns, model, plane)
    table = diagnose(turns, model, plane).assign(
        arc=in_arc(turns.index).astype(int),
        tune_offset=lines["tune"] - lines["tune"].median(),
        phase_beating=lines["phase_beating"],
        beta=model[f"BET{plane.upper()}"],
        mu=model[f"MU{plane.upper()}"],
        zeros=(turns == 0).sum(axis=1),
    )
    return table[list(COLUMNS)].fillna(0).round(7)


def build(folder: Path, seed: int = SEED) -> Challenge:
    optics = "The optics are the LHC's at injection, from a model by CERN's OMC Team (MIT licence)."
    return _build(folder, seed, "bpm-faults", load_model("real"), optics)


def build_stand_in(folder: Path, seed: int = SEED) -> Challenge:
    optics = "The optics are made up too, to be like the LHC's at injection."
    return _build(folder, seed, "bpm-faults-sim", load_model("simulated"), optics)


def _build(folder: Path, seed: int, challenge: str, model: pd.DataFrame, about_optics: str) -> Challenge:
    """Whole rings go to one side of the split, for BPMs of one ring share its optics and its kick."""
    random = np.random.RandomState(seed)
    rings = []
    for number in range(TRAIN_RINGS + TEST_RINGS):
        amplitude = random.uniform(0.4, 1.2)
        noise = random.uniform(0.05, 0.2)
        ring = simulate(TURNS, random.randint(2**31), model=model, amplitude=amplitude, noise=noise)
        assert ring.faults is not None
        planes = [
            signal_table(ring, plane)
            .assign(plane=plane, ring=number, label=np.where(ring.faults[plane] == GOOD, GOOD, "faulty"))
            .rename(lambda name, plane=plane, number=number: f"{name}-{plane}-{number}")
            for plane in PLANES
        ]
        rings.append(pd.concat(planes).rename_axis("id").reset_index())
    spec = Spec(
        name=challenge,
        title="Faulty beam position monitors at the LHC",
        kind="classification",
        data="simulated",
        id="id",
        target="label",
        features=list(COLUMNS),
        metric="f1_macro",
        instrument="lhc",
        group="ring",
        classes=["faulty", GOOD],
        split={"method": "group", "column": "ring", "seed": seed},
        rules={"public_answers": True},
    )
    about = [
        f"Each row is one plane of one beam position monitor (BPM), in {TURNS} turns of a simulated ring.",
        about_optics,
        "Rings differ in their kick and their noise. None is in both tables, so validate by `ring` too.\n",
        "| Column | Meaning |\n|---|---|",
        "| `plane`, `ring` | Which signals were taken together. The id ends with both |",
        *(f"| `{name}` | {meaning} |" for name, meaning in COLUMNS.items()),
    ]
    train = pd.concat(rings[:TRAIN_RINGS])
    test = pd.concat(rings[TRAIN_RINGS:])
    return write_challenge(folder, spec, train, test, about="\n".join(about))
