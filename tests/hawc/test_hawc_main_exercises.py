"""The checks of the HAWC lessons' main exercises, with sound answers and the usual mistakes."""

import numpy as np
import pytest
from scipy import optimize, stats

from challenge import hawc
from challenge.course.diagrams import sky_pixels
from challenge.hawc.exercises.counting_photons import best_flux
from challenge.hawc.exercises.model_building import my_fit, profile
from challenge.hawc.exercises.source_shapes import blended_sky, my_pair
from tests.verdicts import assert_verdicts


@pytest.fixture(scope="module")
def blank():
    return hawc.blank_maps(hawc.DiscRegion(83.63, 22.02, 1.5)).select(bins=range(1, 10))


def minimised(sign=-1, lowest=0, share=1):
    def answer(counts, background, template):
        def cost(flux):
            return sign * stats.poisson.logpmf(counts, share * background + flux * template).sum()

        return optimize.minimize_scalar(cost, bounds=(lowest, 100))

    return answer


def test_best_flux():
    def by_simplex(n, b, s):
        def cost(flux):
            return np.sum(b + flux * s - n * np.log(b + flux * s))

        return optimize.minimize(cost, [1], method="Powell", bounds=[(0, 100)], tol=1e-8).x

    wrong = {
        "whole result": minimised(),
        "minus ln L": lambda *sky: minimised(sign=1)(*sky).x,
        "`background` too": lambda *sky: minimised(share=0)(*sky).x,
        "0 or above": lambda *sky: minimised(lowest=-0.5)(*sky).x,
        "place of the minimum": lambda *sky: minimised()(*sky).fun,
        "shortcut": lambda n, b, s: (s / b) @ (n - b) / ((s / b) @ s),
    }
    assert_verdicts(best_flux, [lambda *sky: minimised()(*sky).x, by_simplex], wrong)


def test_profile():
    def searched(part="fun", shift=1):
        def answer(cost, values, start):
            found = [optimize.minimize_scalar(lambda other, at=at: cost(at, other))[part] for at in values]
            return np.array(found) - shift * min(found)

        return answer

    def on_a_grid(cost, values, start):
        lowest = cost(values[:, None], np.linspace(-20, 20, 4001)).min(axis=1)
        return list(lowest - lowest.min())

    wrong = {
        "held at `start`": lambda cost, values, start: cost(values, start),
        "not its place": searched("x"),
        "Subtract": searched(shift=0),
    }
    assert_verdicts(profile, [searched(), on_a_grid], wrong)


def test_my_fit(blank, response):
    maps = hawc.simulate(hawc.true_sources("crab"), blank, response)

    def fitted(spectrum, maps=maps):
        return hawc.fit([hawc.PointSource(83.63, 22.02, spectrum)], maps, response)

    def broken(energy, below, above):
        return (energy / 7) ** -np.where(energy < 7, below, above)

    straight = fitted(hawc.PowerLaw())
    sound = [fitted(hawc.CutoffPowerLaw()), fitted(hawc.FunctionSpectrum(broken, 1e-13, below=2, above=3))]
    wrong = {
        "should gain 80": straight,
        "same data": fitted(hawc.LogParabola(), maps.select(bins=[3, 5, 7, 9])),
        "result of `hawc.fit`": hawc.LogParabola(),
    }
    assert_verdicts(my_fit, sound, wrong, straight)


def test_my_pair(blank, response):
    blend = blended_sky(blank, response)

    def fitted(*places, free=True):
        sources = [hawc.PointSource(ra, 22, hawc.PowerLaw(), str(ra)) for ra in places]
        for source in sources if free else []:
            source.ra.free()
            source.dec.free()
        return hawc.fit(sources, blend, response)

    single = fitted(83.6)
    wrong = {"two point sources": single, "still fixed": fitted(83.5, 83.8, free=False), "not the list": []}
    assert_verdicts(my_pair, [fitted(83.4, 83.9), fitted(83.8, 83.55)], wrong, single)


def test_the_drawing_marks_one_patch_in_twelve():
    *_, others, marked = sky_pixels.draw().lines
    assert (len(others.get_xdata()), len(marked.get_xdata())) == (11 * 16, 16)
