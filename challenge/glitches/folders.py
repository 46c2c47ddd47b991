"""Builds the challenge folders `glitches`, `glitches-sim` and `glitches-sealed`."""

import secrets
from pathlib import Path

import pandas as pd

from challenge.glitches.data import FEATURES, read_real
from challenge.glitches.simulator import shifted, simulate
from grader.authoring.writing import write_challenge
from grader.scoring.folder import Challenge
from grader.scoring.spec import Spec

SEED = 7
TEST_SIZE = 0.33
SEALED = "glitches-sealed"

_COLUMNS = """
Each row is a glitch: a short burst of noise in one of LIGO's two detectors.

| Column | Meaning |
|---|---|
| `GPStime` | When it peaked, in GPS seconds |
| `peakFreq` | Frequency at which it was loudest, in Hz |
| `snr` | Signal-to-noise ratio |
| `centralFreq`, `bandwidth` | Middle and width of its frequency range, in Hz |
| `duration` | Length, in seconds |
| `ifo` | Detector: H1 (Hanford) or L1 (Livingston) |
"""
_CREDIT = {
    "real": "The labels are from Gravity Spy and its volunteers (Zevin et al. 2017, arXiv:1611.04596).",
    "simulated": "The rows are drawn from summary figures of the Gravity Spy table (Zevin et al. 2017).",
}


def build_real(folder: Path, seed: int = SEED) -> Challenge:
    return build(folder, "glitches", read_real(), seed)


def build_simulated(folder: Path, seed: int = SEED) -> Challenge:
    return build(folder, "glitches-sim", simulate(seed), seed)


def build_sealed(folder: Path) -> Challenge:
    """Simulated glitches that nobody can draw again: the 256-bit seed is never stored."""
    return build(folder, SEALED, simulate(secrets.randbits(256), shifted(secrets.randbits(256))), SEED)


def build(folder: Path, name: str, table: pd.DataFrame, seed: int) -> Challenge:
    """Split the rows as the 2019 Braga school did: in file order, not stratified."""
    from sklearn.model_selection import train_test_split

    data = table.attrs["data"]
    spec = Spec(
        name=name,
        title="LIGO glitch classification",
        kind="classification",
        data=data,
        id="id",
        target="label",
        features=[*FEATURES, "ifo"],
        metric="f1_macro",
        instrument="glitches",
        classes=sorted(set(table["label"])),
        split={"method": "random", "test_size": TEST_SIZE, "seed": seed},
        rules={"public_answers": name != SEALED},
    )
    train, test = train_test_split(table, test_size=TEST_SIZE, random_state=seed)
    return write_challenge(folder, spec, train, test, about=f"{_COLUMNS}\n{_CREDIT[data]}")
