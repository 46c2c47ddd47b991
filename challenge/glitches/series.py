"""Glitches as strain: clips of 4 s at 1,024 Hz, simulated with labels or cut from files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd

from challenge import checks
from challenge.glitches.morphologies import MORPHOLOGIES
from challenge.ligo.files import read_strain
from challenge.ligo.simulator import as_strain, simulate_strain
from challenge.ligo.strain import Strain
from challenge.stamps import simulator, stamped
from grader.errors import Refusal, abbreviate

SAMPLE_RATE = 1024
DURATION = 4
SIZE = DURATION * SAMPLE_RATE
TIMES = np.arange(SIZE) / SAMPLE_RATE - DURATION / 2
"""Seconds from the middle of a clip."""


@dataclass(frozen=True, eq=False)
class Clips:
    """`strain` has a row of 4,096 samples for each row of `table`. Rows may hold NaN."""

    strain: np.ndarray = field(repr=False)
    table: pd.DataFrame
    data: str | None = None


@simulator
def simulate(per_class: int = 300, seed: int = 0, damaged: float = 0.02) -> Clips:
    """Eight classes in noise with Hanford's spectrum. The table has `id`, `label` and `snr`.

    Each glitch lies within 0.1 s of the middle. A share `damaged` of the clips has a run of NaN.
    """
    per_class, damaged = checks.whole(per_class, "per_class"), checks.number(damaged, "damaged", 0, 1)
    random = np.random.RandomState([seed, 2])
    labels = random.permutation(np.repeat(list(MORPHOLOGIES), per_class))
    shapes, snr = np.empty((len(labels), SIZE)), np.zeros(len(labels))
    for row, label in enumerate(labels):
        draw, low, high = MORPHOLOGIES[label]
        shapes[row] = draw(TIMES - random.uniform(-0.1, 0.1), random)
        snr[row] = low and low * (high / low) ** random.rand()
    strain = simulate_strain(DURATION * len(labels), SAMPLE_RATE, seed).values.reshape(-1, SIZE)
    strain += as_strain(shapes, snr[:, None], SAMPLE_RATE)
    for row in random.choice(len(labels), round(damaged * len(labels)), replace=False):
        strain[row, random.randint(SIZE) :][: SAMPLE_RATE // 2] = np.nan
    table = pd.DataFrame({"id": [f"sim-{row}" for row in range(len(labels))], "label": labels, "snr": snr})
    return Clips(strain, stamped(table, "simulated"), "simulated")


def _rate(strain: Strain) -> float:
    if not isinstance(strain, Strain):
        raise Refusal(f"Give a Strain, not {type(strain).__name__}: ligo.Strain(values, sample_rate, start).")
    return checks.number(strain.sample_rate, "The strain's sample rate", SAMPLE_RATE)


def resample(strain: Strain) -> Strain:
    """The strain at the clips' rate, filtered first so that the violin modes do not fold down."""
    from scipy import signal

    ratio = Fraction(SAMPLE_RATE, round(_rate(strain)))
    values = np.asarray(strain.values, dtype=float)
    values = signal.resample_poly(values, *ratio.as_integer_ratio(), window=("kaiser", 10), padtype="edge")
    return Strain(values, SAMPLE_RATE, strain.start, strain.detector, strain.data)


def cut(strain: Strain, time: float) -> np.ndarray:
    """The clip centred on a GPS time."""
    rate, time = _rate(strain), checks.number(time, "time")
    first, size = round((time - DURATION / 2 - strain.start) * rate), round(DURATION * rate)
    if not 0 <= first <= len(strain.values) - size:
        raise Refusal(
            f"The strain runs from GPS {strain.start:.2f} to {strain.start + strain.duration:.2f}, so it "
            f"does not hold the {DURATION} s around {time:.2f}."
        )
    return resample(Strain(strain.values[first : first + size], rate)).values


def read(files: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> Clips:
    """The middle of each HDF5 file in a folder or a list, in the Braga school's format or in GWOSC's.

    The table has `file`, `ifo`, `GPStime`, and `id` if the name is the school's, as in L1_ID_TIME_N.hdf5.
    """
    if isinstance(files, str | os.PathLike):
        files = sorted(Path(files).glob("*.h*5"), key=str) if Path(files).is_dir() else [files]
    clips, rows = [], []
    for path in map(Path, files):
        strain = read_strain(path)
        middle = strain.start + strain.duration / 2
        try:
            clips.append(cut(strain, middle))
        except Refusal as reason:
            raise Refusal(f"{abbreviate(path.name)}: {reason} Leave that file out.") from reason
        rows.append({"file": path.name, "ifo": strain.detector, "GPStime": middle})
    if not clips:
        raise Refusal("There are no .hdf5 or .h5 files to read. Check the folder's name.")
    table = pd.DataFrame(rows)
    table["id"] = table["file"].str.extract(r"^[A-Z]\d_([^_]+)_\d", expand=False)
    return Clips(np.array(clips), table)
