"""Glitches as strain: clips of 4 s at 4,096 Hz, simulated with labels or cut from files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import fft

from challenge import checks
from challenge.glitches.clips.attached import attached
from challenge.glitches.clips.noise import Detectors
from challenge.glitches.clips.rows import SAMPLE_RATE
from challenge.glitches.clips.spectrograms import spectrograms
from challenge.glitches.clips.whitening import LOWEST, whiten
from challenge.glitches.morphologies import MORPHOLOGIES, background
from challenge.ligo.files import read_strain
from challenge.ligo.strain import Strain
from challenge.stamps import simulator, stamped
from grader.errors import Refusal, abbreviate

if TYPE_CHECKING:
    from challenge.glitches.clips.network import ClipNetwork

__all__ = [
    "DURATION",
    "SAMPLE_RATE",
    "TIMES",
    "Clips",
    "attached",
    "cut",
    "read",
    "reference_model",
    "resample",
    "simulate",
    "spectrograms",
    "whiten",
]

MIN_SAMPLE_RATE = 1024
DURATION = 4
"""Seconds in a clip."""
SIZE = DURATION * SAMPLE_RATE
TIMES = np.arange(SIZE) / SAMPLE_RATE - DURATION / 2
"""Seconds from the middle of a clip."""


@dataclass(frozen=True, eq=False)
class Clips:
    """Clips of strain, and what is known of each. `simulate` and `read` make them.

    Attributes
    ----------
    strain : array of shape (clips, 16384)
        Raw strain at 4,096 Hz. A gap is NaN.
    table : DataFrame
        A row for each clip, with its `id`.
    data : str or None
        "real", "simulated", or None for files that could be either.

    Examples
    --------
    >>> from challenge.glitches import series
    >>> clips = series.simulate(per_class=2)
    >>> clips.strain[clips.table["label"] == "Blip"].shape
    (2, 16384)
    """

    strain: np.ndarray = field(repr=False)
    table: pd.DataFrame
    data: str | None = None


@simulator
def simulate(per_class: int = 300, seed: int = 0, damaged: float = 0.02, loudness: float = 1) -> Clips:
    """Draw raw clips of nine classes, each in the noise of a detector of its own.

    Parameters
    ----------
    per_class : int
        Clips of each class. A thousand clips take 131 MB.
    seed : int
        The same seed gives the same clips. It may have any number of bits.
    damaged : float
        The share of clips with a run of NaN, of up to 0.5 s, outside their middle 1.5 s.
    loudness : float
        Multiplies every glitch's signal-to-noise ratio.

    Returns
    -------
    Clips
        In random order. `strain` has the shape (9 * per_class, 16384), with each glitch within 0.1 s of the
        middle. `table` has `id`, `label`, and `snr`: the signal-to-noise ratio of a matched filter.

    Examples
    --------
    >>> from challenge.glitches import series
    >>> clips = series.simulate(per_class=2)
    >>> clips.strain.shape, clips.table["label"].nunique()
    ((18, 16384), 9)
    """
    per_class = checks.whole(per_class, "per_class")
    damaged = checks.number(damaged, "damaged", 0, 1)
    loudness = checks.positive(loudness, "loudness")
    checks.whole(seed, "seed", 0)
    random = np.random.RandomState(np.random.SeedSequence(int(seed)).generate_state(8))
    labels = random.permutation(np.repeat(list(MORPHOLOGIES), per_class))
    frequencies = fft.rfftfreq(SIZE, 1 / SAMPLE_RATE)
    detectors = Detectors(frequencies)
    calibrated = np.interp(frequencies, [0.8 * LOWEST, LOWEST], [0, 1])
    strain = np.empty((len(labels), SIZE))
    snr = np.zeros(len(labels))
    for row, label in enumerate(labels):
        # All is added up as if whitened, with noise of unit size, and then given the detector's colour.
        floor = detectors.floor(random)
        white = detectors.noise(floor, random) * np.sqrt(SIZE)
        kind = MORPHOLOGIES[label]
        if kind.loudest:
            snr[row] = loudness * kind.snr(random)
            glitch = fft.rfft(kind.draw(TIMES - random.uniform(-0.1, 0.1), random)) * calibrated
            white += snr[row] * np.sqrt(SIZE / 2) * glitch / np.linalg.norm(glitch)
        if random.rand() < 0.4:
            white += fft.rfft(background(TIMES, random)) * calibrated
        strain[row] = fft.irfft(white * floor) * np.sqrt(SAMPLE_RATE / 2)
    for row in random.choice(len(labels), round(damaged * len(labels)), replace=False):
        outwards = random.choice([-1, 1]) * TIMES
        start = random.uniform(0.75, 1.5)
        strain[row, (outwards > start) & (outwards < start + random.uniform(0.05, 0.5))] = np.nan
    table = pd.DataFrame({"id": [f"sim-{row}" for row in range(len(labels))], "label": labels, "snr": snr})
    return Clips(strain, stamped(table, "simulated"), "simulated")


def reference_model(epochs: int = 16, random_state: int = 7) -> ClipNetwork:
    """Make the model to beat on clips: small CNNs and trees on their `spectrograms`. It needs TensorFlow.

    Parameters
    ----------
    epochs : int
        Passes over the training clips.
    random_state : int
        Seed of the first weights, and of the order of the clips.

    Returns
    -------
    ClipNetwork
        An unfitted scikit-learn classifier of whitened clips. It looks at their middle 2 s.

    Examples
    --------
    >>> from challenge.glitches import series
    >>> series.reference_model(epochs=4)
    ClipNetwork(epochs=4)
    """
    from challenge.glitches.clips.network import ClipNetwork

    return ClipNetwork(epochs, random_state)


def _rate(strain: Strain) -> float:
    if not isinstance(strain, Strain):
        raise Refusal(f"Give a Strain, not {type(strain).__name__}: ligo.Strain(values, sample_rate, start).")
    return checks.number(strain.sample_rate, "The strain's sample rate", MIN_SAMPLE_RATE)


def resample(strain: Strain) -> Strain:
    """Bring strain to the clips' rate, filtered first so that higher frequencies do not fold down.

    Parameters
    ----------
    strain : ligo.Strain
        At 1,024 Hz or more. Below 4,096 Hz it lacks the frequencies at which most Whistles lie.

    Returns
    -------
    ligo.Strain
        The same stretch of time at 4,096 Hz.

    Examples
    --------
    >>> from challenge import ligo
    >>> from challenge.glitches import series
    >>> series.resample(ligo.simulate_strain(2, sample_rate=16384)).values.shape
    (8192,)
    """
    from scipy import signal

    ratio = Fraction(SAMPLE_RATE, round(_rate(strain)))
    values = np.asarray(strain.values, dtype=float)
    values = signal.resample_poly(values, *ratio.as_integer_ratio(), window=("kaiser", 10), padtype="edge")
    return Strain(values, SAMPLE_RATE, strain.start, strain.detector, strain.data)


def cut(strain: Strain, time: float) -> np.ndarray:
    """Cut the clip around a moment from longer strain.

    Parameters
    ----------
    strain : ligo.Strain
        At 1,024 Hz or more.
    time : float
        In GPS seconds, at least 2 s from either end.

    Returns
    -------
    array of shape (16384,)
        4 s at 4,096 Hz, with `time` at the middle.

    Examples
    --------
    >>> from challenge import ligo
    >>> from challenge.glitches import series
    >>> series.cut(ligo.simulate_strain(10), time=6.5).shape
    (16384,)
    """
    rate = _rate(strain)
    time = checks.number(time, "time")
    first = round((time - DURATION / 2 - strain.start) * rate)
    size = round(DURATION * rate)
    if not 0 <= first <= len(strain.values) - size:
        raise Refusal(
            f"The strain runs from GPS {strain.start:.2f} to {strain.start + strain.duration:.2f}, so it "
            f"does not hold the {DURATION} s around {time:.2f}."
        )
    return resample(Strain(strain.values[first : first + size], rate)).values


def read(files: str | os.PathLike[str] | Iterable[str | os.PathLike[str]], quality: str = "CAT1") -> Clips:
    """Read the middle 4 s of each of some HDF5 files, from the Braga school, GWOSC or gwpy.

    Parameters
    ----------
    files : path, or list of paths
        A file, several, or a folder of .hdf5 and .h5 files.
    quality : {"DATA", "CAT1", "CAT2", "CAT3"}
        Seconds of a GWOSC file that fail this level are NaN, as in `ligo.read_strain`.

    Returns
    -------
    Clips
        `strain` has the shape (files, 16384). `table` has `file`, `ifo`, `GPStime`, and `id` if the name is
        the school's, as in L1_ID_TIME_N.hdf5.

    Examples
    --------
    >>> import h5py
    >>> from challenge import ligo
    >>> from challenge.glitches import series
    >>> with h5py.File("mine.hdf5", "w") as file:  # as gwpy would write it
    ...     file["H1:STRAIN"] = ligo.simulate_strain(8).values
    ...     file["H1:STRAIN"].attrs.update(x0=1_000_000_000, dx=1 / 4096)
    >>> series.read("mine.hdf5").strain.shape
    (1, 16384)
    """
    if isinstance(files, str | os.PathLike):
        files = sorted(Path(files).glob("*.h*5"), key=str) if Path(files).is_dir() else [files]
    clips = []
    rows = []
    for path in map(Path, files):
        strain = read_strain(path, quality)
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
