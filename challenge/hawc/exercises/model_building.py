"""Checks for the lesson "Model building"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from challenge import hawc
from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="The derivative is the sum of N / a - b over the pixels. Solve for a.")
def best_normalisation(answer: Callable[..., Any]) -> str:
    counts, background = np.array([0.0, 4, 8]), np.array([1.0, 2, 7])
    found = answer(counts.copy(), background.copy())
    require(np.ndim(found) == 0, "Return one factor for the whole bin.")
    require(not close(found, np.mean(counts / background)), "That is the mean of the ratios. Add up first.")
    require(not close(found, 1 / 1.2), "That is upside down: more counts need a larger factor.")
    expect(answer, (counts, background), 1.2, "Find the factor at which the derivative is zero.")
    return "With a source there is no such formula, so the inner loop takes a few steps of Newton's method."


@exercise(
    hint="The variance of a sum is the two variances plus twice the covariance, correlation × both errors."
)
def error_of_sum(answer: Callable[..., Any]) -> str:
    found = answer(3.0, 4.0, -0.5)
    require(not close(found, 5), "That holds for independent values. Add the term with the correlation.")
    require(not close(found, 13), "That is the variance. Take its root.")
    require(not close(found, 19**0.5), "The covariance comes in twice.")
    for case, right in [((3.0, 4.0, -0.5), 13**0.5), ((5.0, 12.0, 0.0), 13), ((1.0, 2.0, 1.0), 3)]:
        expect(answer, case, right, "Add the two variances and twice the covariance, and take the root.")
    return "With a negative correlation, the total flux of a blend is known better than the shares suggest."


@exercise(
    hint="Call `hawc.ExtendedSource(ra, dec, spectrum, morphology)`, with `hawc.Gaussian(sigma=1)` last."
)
def blob(answer: Any, halos: hawc.Result) -> str:
    require(isinstance(answer, hawc.ExtendedSource), "`blob` should be a `hawc.ExtendedSource(...)`.")
    require(isinstance(answer.morphology, hawc.Gaussian), "Its morphology should be a `hawc.Gaussian(...)`.")
    require(answer.morphology.sigma.is_free, "Its width is fixed. Let the fit choose it.")
    require(
        type(answer.spectrum) is hawc.PowerLaw, "Give it a `hawc.PowerLaw`, so that only the shape differs."
    )
    geminga, neighbour = halos.sources
    place = [geminga.ra.value, geminga.dec.value]
    require(close([answer.ra.value, answer.dec.value], place, 0.002), f"Geminga is at RA and Dec {place}.")
    assert isinstance(neighbour.morphology, hawc.DiffusionHalo)
    neighbour.morphology.radius.fix()
    seen = halos.observation
    rival = hawc.fit([answer, neighbour], seen.maps, seen.response)
    return (
        f"The best Gaussian is {rival['sigma']:.1f}° wide, with TS {rival.ts:.1f} against {halos.ts:.1f} "
        "for diffusion. Neither model contains the other, so Wilks cannot turn the difference into sigmas."
    )
