"""Strain from arrays, HDF5 files or gwpy's TimeSeries, as one stream of short pieces."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np

from challenge import checks
from challenge.ligo.files import read_pieces
from challenge.ligo.strain import Strain
from grader.errors import Refusal, abbreviate

PIECE = 2**18
"""Samples in a piece of a stream: few enough to stay in the processor's cache."""

MIN_ZEROS = 32
"""This many zeros in a row are a gap."""

MAX_GAP = 86_400
"""Seconds that may be missing between two pieces."""


def stream(
    source: Any, sample_rate: float | None, start: float = 0.0, quality: str = "CAT1"
) -> Iterator[Strain]:
    """Consecutive short pieces of one source or of many, with NaN for the time between two sources."""
    last: Strain | None = None
    for part, is_timed in _parts(source, sample_rate, start, quality):
        _check(part, last.sample_rate if last else sample_rate)
        if last is not None:
            end = last.start + last.duration
            part = part if is_timed else replace(part, start=end)
            missing = _missing(last, part)
            for done in range(0, missing, PIECE):
                gap = np.full(min(PIECE, missing - done), np.nan)
                yield replace(last, values=gap, start=end + done / last.sample_rate)
        for piece in _pieces(part):
            yield piece
            last = piece


def _pieces(part: Strain) -> Iterator[Strain]:
    for done in range(0, len(part.values), PIECE):
        values = np.ma.filled(part.values[done : done + PIECE].astype(float, copy=False), np.nan)
        yield replace(part, values=without_filled_gaps(values), start=part.start + done / part.sample_rate)


def without_filled_gaps(values: np.ndarray, run: int = MIN_ZEROS) -> np.ndarray:
    """With NaN for each `run` of zeros. A detector is never silent, so someone has filled a gap there."""
    if values[::run].all():  # no run can pass between these samples
        return values
    from scipy.ndimage import binary_opening

    return np.where(binary_opening(values == 0, np.ones(run)), np.nan, values)


def _parts(
    source: Any, sample_rate: float | None, start: float, quality: str
) -> Iterator[tuple[Strain, bool]]:
    """Each source, and whether it knows its own start."""
    if isinstance(source, Strain):
        yield replace(source, values=np.asanyarray(source.values)), True
    elif isinstance(source, str | os.PathLike):
        for piece in read_pieces(source, quality, size=PIECE):
            yield piece, True
    elif hasattr(source, "t0"):  # gwpy is under the GPL, so its TimeSeries is known only by its attributes
        yield Strain(source.value, source.sample_rate.to_value("Hz"), source.t0.to_value("s")), True
    elif isinstance(source, Iterable) and not _is_array(source):
        for each in source:
            yield from _parts(each, sample_rate, start, quality)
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
    checks.positive(part.sample_rate, "The sample rate")
    checks.number(part.start, "The start")
    if expected_rate and abs(part.sample_rate / expected_rate - 1) > 1e-9:
        raise Refusal(
            f"The strain from GPS {part.start:.0f} is sampled at {part.sample_rate:g} Hz, not at "
            f"{expected_rate:g} Hz. Use one rate throughout. Only an array needs sample_rate."
        )


def _missing(last: Strain, part: Strain) -> int:
    """The number of samples between two pieces."""
    if last.detector and part.detector and last.detector != part.detector:
        raise Refusal(
            f"The strain mixes {abbreviate(last.detector)} and {abbreviate(part.detector)}. Pass only one."
        )
    end = last.start + last.duration
    missing = round((part.start - end) * last.sample_rate)
    if not 0 <= missing <= MAX_GAP * last.sample_rate:
        raise Refusal(
            f"One piece of strain ends at GPS {end:.3f} and the next starts at {part.start:.3f}.\n"
            "Pass pieces in order of time, without overlap and at most a day apart."
        )
    return missing
