"""Checks for the lesson "From strain to band power"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="Pick the bins with a mask, add them up, and multiply by `frequencies[1] - frequencies[0]`.")
def band_power(answer: Callable[..., Any]) -> str:
    frequencies = np.arange(0, 100, 0.25)
    psd = np.where(np.abs(frequencies - 30) < 5, 3.0, 0) + 7.0 * (np.abs(frequencies - 35) > 25)
    found, expected = answer(frequencies, psd, 20, 40), 39 * 3 * 0.25
    require(np.ndim(found) == 0, "Return one number: add up the bins of the band.")
    require(not close(found, 4 * expected), "That is a sum of densities. Multiply by the width of a bin.")
    require(not close(found, expected**0.5), "In spite of the name BLRMS, we take no square root.")
    require(not close(found, 0.8 * expected), "These bins are not 0.2 Hz wide. Get that from `frequencies`.")
    advice = "Add up only the bins between `low` and `high`, and multiply by the spacing of `frequencies`."
    expect(answer, (frequencies, psd, 20, 40), expected, advice, 0.03)
    expect(answer, (frequencies[4:], psd[4:], 50, 80), 20 * 7, advice, 0.03)
    return "Over all frequencies, the same sum gives the variance of the series."


@exercise(hint="A sine of amplitude A has the variance A² / 2. The floor's power is its PSD times the width.")
def line_share(answer: Callable[..., Any]) -> str:
    found = answer(6.0, 2.0, 3.0)
    require(not close(found, 36 / 48), "The power of a sine is half its amplitude squared.")
    require(not close(found, 18 / 24), "`asd` is an amplitude. Square it to get the PSD.")
    require(not close(found, 18 / 12), "That compares line and floor. Divide by the two together.")
    for case, right in [((6.0, 2.0, 3.0), 0.6), ((3.0, 1.0, 18.0), 0.2)]:
        expect(answer, case, right, "Divide the line's power by the sum of the line's and the floor's.")
    return "For the mains, `line_share(6e-22, 1.4e-23, 6)` is over 99%: the floor could double unnoticed."


@exercise(hint="The dispersion is `1.4826 * np.median(np.abs(values - np.median(values)))`.")
def glitch_threshold(answer: Callable[..., Any]) -> str:
    values = np.array([9.0, 12, 10, 500, 8, 11, 14])
    found = answer(values.copy())
    require(np.ndim(found) == 0, "Return one number for the whole window.")
    require(found < 100, "The glitch of 500 has pulled your threshold up. Use medians, not `mean` or `std`.")
    require(not close(found, 17), "Multiply the median distance by 1.4826, to make it a standard deviation.")
    advice = "The threshold is the median plus three dispersions."
    expect(answer, (values,), 11 + 6 * 1.4826, advice, 2e-3)
    return "The glitch could be a million times louder, and the threshold would not move."


@exercise(hint="RMS² is the mean of x², and the variance is that minus the square of the mean.")
def standard_deviation(answer: Callable[..., Any]) -> str:
    mean, rms = np.array([3.0, -5, 0]), np.array([5.0, 13, 2])
    found = list(map(answer, mean, rms))
    require(not close(found, [16, 144, 4]), "That is the variance. Take its square root.")
    require(not close(found, rms - mean), "Squares subtract, not the values themselves.")
    for case, right in [((3.0, 5.0), 4), ((-5.0, 13.0), 12), ((0.0, 2.0), 2)]:
        expect(answer, case, right, "Subtract the squared mean from the squared RMS, then take the root.")
    return "`ligo.with_sd` does this for every channel of a table."
