"""Checks for the lesson "Glitches as time series"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="`np.fft.rfft` goes to frequencies and `np.fft.irfft` comes back. Divide in between.")
def flatten(answer: Callable[..., Any]) -> str:
    white, psd = np.random.default_rng(0).normal(size=64), np.linspace(1, 30, 33) ** 2
    coloured = np.fft.irfft(np.fft.rfft(white) * np.sqrt(psd))
    found = np.asarray(answer(coloured.copy(), psd.copy()))
    require(found.shape == (64,), "Return a time series as long as the input: end with `np.fft.irfft`.")
    require(
        not close(found, np.fft.irfft(np.fft.rfft(coloured) / psd)),
        "The PSD is a power, and the transform is an amplitude. Divide by the square root of the PSD.",
    )
    require(close(found, white), "Divide the transform by `np.sqrt(psd)`, and keep its phase.")
    return "Every frequency now carries the same noise, so what sticks out is worth a look."


@exercise(hint="`np.isnan(strain)` marks samples. `.any(axis=1)` makes that one mark per clip.")
def complete(answer: Callable[..., Any]) -> str:
    strain = np.ones((4, 6))
    strain[1, 2] = strain[3] = np.nan
    found = np.asarray(answer(strain))
    require(
        found.shape == (4,), f"4 clips need 4 answers, not the shape {found.shape}. Reduce over `axis=1`."
    )
    require(found.dtype == bool, "Return True and False, so that the result can pick rows.")
    require(
        found.tolist() != [False, True, False, True], "Those are the clips to discard. `~` turns it round."
    )
    require(not found.all(), "That keeps every clip. `==` and `!=` cannot find a NaN: use `np.isnan`.")
    require(found.tolist() == [True, False, True, False], "One NaN is enough to spoil a clip: use `any`.")
    return "The same mask picks the clips and their labels, so the two stay in step."


@exercise(hint="Output `i` is `values[i : i + len(kernel)] @ kernel`. Stop while the kernel still fits.")
def slide(answer: Callable[..., Any]) -> str:
    series, kernel = np.random.default_rng(0).normal(size=12), np.array([1.0, -2, 0.5, 3])
    found = np.asarray(answer(series.copy(), kernel.copy()))
    require(
        found.shape == (9,), f"4 weights fit into 12 samples at 9 places, not in the shape {found.shape}."
    )
    require(
        not close(found, np.convolve(series, kernel, "valid")),
        "`np.convolve` reverses the kernel. A network's layer, in spite of its name, does not.",
    )
    advice = "Multiply each stretch by the kernel, and add it up."
    expect(answer, (np.array([1.0, 4, 2, 0]), np.array([2.0, -1])), [-2, 6, 4], advice)
    expect(answer, (series, kernel), np.correlate(series, kernel), advice)
    return "With a waveform as its kernel, this is the matched filter with which LIGO finds mergers."


@exercise(hint="A filter has one weight for each sample of each input channel, and one bias.")
def weight_count(answer: Callable[..., Any]) -> str:
    found = answer(16, 9, 8)
    require(found != 16 * 9 * 8, "Nearly. Each filter has a bias too.")
    require(found not in (16 * 9, 16 * 10), "Each filter looks at all the input channels at once.")
    for case, right in [((16, 9, 8), 1168), ((3, 5, 1), 18)]:
        expect(answer, case, right, "Count one filter's weights, then multiply by `filters`.")
    return "The length of the series does not enter. That is why a convolution needs so few examples."
