"""Strain from an array, an HDF5 file or a gwpy TimeSeries, whole or as a stream of short pieces."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any

import h5py
import numpy as np

from grader.errors import Refusal, listing, shown

PIECE = 2**18
"""Samples in a piece of a stream: few enough to stay in the processor's cache."""

LONGEST_GAP = 86_400
"""Seconds that may be missing between two pieces."""


@dataclass(frozen=True, eq=False)
class Strain:
    """Evenly spaced samples, with NaN in the gaps. `start` is the GPS time of the first one."""

    values: np.ndarray = field(repr=False)
    sample_rate: float
    start: float = 0.0
    detector: str = ""
    data: str | None = None

    @property
    def duration(self) -> float:
        return len(self.values) / self.sample_rate

    @property
    def times(self) -> np.ndarray:
        return self.start + np.arange(len(self.values)) / self.sample_rate


@contextmanager
def open_hdf5(path: str | os.PathLike[str]) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r") as file:
            yield file
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "not a complete HDF5 file"
        raise Refusal(f"{shown(path, 200)}: {cause}. Check the name, or download the file again.") from error


def read_strain(path: str | os.PathLike[str]) -> Strain:
    """A whole file, in GWOSC's HDF5 format or in that of the Braga school's glitch series."""
    with open_hdf5(path) as file:
        stored = _stored(file)
        return replace(stored, values=np.asarray(stored.values, dtype=float))


def _stored(file: h5py.File) -> Strain:
    """The strain of an open file, with its values still on disk."""
    try:
        if "Strain/Strain" in file:
            values = file["Strain/Strain"]
            rate, start, detector = (values.attrs[key] for key in ["Sample_Rate", "GPSstart", "Ifo"])
        else:
            values = file["strain/Strain"]
            rate, start = 1 / values.attrs["Xspacing"], values.attrs["Xstart"]
            detector = file["meta/Detector"][()] if "meta/Detector" in file else ""
    except KeyError as error:
        raise Refusal(
            f"{shown(file.filename, 200)} is not a strain file. It holds: {listing(file) or 'nothing'}.\n"
            "It needs strain/Strain with the attributes Xstart and Xspacing, or Strain/Strain with "
            "GPSstart, Sample_Rate and Ifo."
        ) from error
    detector = detector.decode() if isinstance(detector, bytes) else str(detector)
    return Strain(values, float(rate), float(start), detector)


def stream(source: Any, sample_rate: float | None, start: float = 0.0) -> Iterator[Strain]:
    """Consecutive short pieces of one source or of many, with NaN for the time between two sources."""
    last: Strain | None = None
    for part, is_timed in _parts(source, sample_rate, start):
        _check(part, last.sample_rate if last else sample_rate)
        if last is not None:
            end = last.start + last.duration
            part = part if is_timed else replace(part, start=end)
            for done in range(0, missing := _missing(last, part), PIECE):
                gap = np.full(min(PIECE, missing - done), np.nan)
                yield replace(last, values=gap, start=end + done / last.sample_rate)
        for done in range(0, len(part.values), PIECE):
            values = np.ma.filled(part.values[done : done + PIECE].astype(float, copy=False), np.nan)
            yield (last := replace(part, values=values, start=part.start + done / part.sample_rate))


def _parts(source: Any, sample_rate: float | None, start: float) -> Iterator[tuple[Strain, bool]]:
    """Each source, and whether it knows its own start."""
    if isinstance(source, Strain):
        yield replace(source, values=np.asanyarray(source.values)), True
    elif isinstance(source, str | os.PathLike):
        with open_hdf5(source) as file:
            yield _stored(file), True
    elif hasattr(source, "t0"):  # gwpy is under the GPL, so its TimeSeries is known only by its attributes
        yield Strain(source.value, source.sample_rate.to_value("Hz"), source.t0.to_value("s")), True
    elif isinstance(source, Iterable) and not _is_array(source):
        for each in source:
            yield from _parts(each, sample_rate, start)
    elif sample_rate is None:
        raise Refusal("An array does not say how fast it was sampled. Pass sample_rate, in Hz.")
    else:
        yield Strain(np.asanyarray(source), sample_rate, start), False


def _is_array(source: Any) -> bool:
    listed = isinstance(source, list | tuple) and len(source) > 0 and isinstance(source[0], Number)
    return listed or hasattr(source, "__array__")


def _check(part: Strain, expected_rate: float | None) -> None:
    if part.values.ndim != 1 or part.values.dtype.kind not in "fiu":
        raise Refusal(
            f"Strain must be one row of real numbers, not {part.values.dtype} of shape {part.values.shape}."
        )
    if not 0 < part.sample_rate < np.inf:
        raise Refusal(f"The sample rate is {part.sample_rate}. It must be a positive number of Hz.")
    if expected_rate and not np.isclose(part.sample_rate, expected_rate, rtol=1e-9):
        raise Refusal(
            f"The strain from GPS {part.start:.0f} is sampled at {part.sample_rate:g} Hz, not at "
            f"{expected_rate:g} Hz. Use one rate throughout. Only an array needs sample_rate."
        )


def _missing(last: Strain, part: Strain) -> int:
    """The number of samples between two pieces."""
    if last.detector and part.detector and last.detector != part.detector:
        raise Refusal(f"The strain mixes {shown(last.detector)} and {shown(part.detector)}. Pass only one.")
    end = last.start + last.duration
    missing = round((part.start - end) * last.sample_rate)
    if not 0 <= missing <= LONGEST_GAP * last.sample_rate:
        raise Refusal(
            f"One piece of strain ends at GPS {end:.3f} and the next starts at {part.start:.3f}.\n"
            "Pass pieces in order of time, without overlap and at most a day apart."
        )
    return missing
