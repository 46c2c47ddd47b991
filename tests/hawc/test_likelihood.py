from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from challenge import hawc
from challenge.hawc.likelihood import poisson


@given(st.integers(0, 3000), st.floats(1e-30, 1e4))
def test_log_poisson_agrees_with_scipy(count, mean):
    assert hawc.log_poisson(count, mean) == pytest.approx(stats.poisson.logpmf(count, mean), rel=1e-10)


@pytest.mark.parametrize("shift", [0, 1, -30_000])
def test_log_poisson_keeps_its_digits_at_1e8(shift):
    n, mu = Decimal(10**8), Decimal(10**8 + shift)
    log_factorial = n * n.ln() - n + (2 * Decimal(np.pi) * n).ln() / 2 + 1 / (12 * n)
    assert hawc.log_poisson(1e8, 1e8 + shift) == pytest.approx(
        float(n * mu.ln() - mu - log_factorial), abs=1e-10
    )


def test_nothing_expected():
    assert hawc.log_poisson([0, 1], [0, 0]).tolist() == [0, -np.inf]


@given(st.integers(0, 10**6), st.floats(-3, 8), st.sampled_from([0, 0.01, 30]), st.sampled_from([0, 1, 1e9]))
def test_the_best_amplitude_is_the_maximum(seed, power, truth, start):
    random = np.random.default_rng(seed)
    base, template = 10**power * random.random((2, 40)) ** 3
    counts = random.poisson(base + truth * template).astype(float)

    def slope(amplitude):
        return counts @ (template / (base + amplitude * template)) - template.sum()

    best = optimize.brentq(slope, 0, 1e6, xtol=1e-14) if slope(0) > 0 else 0
    found = poisson.best_amplitude(counts, base, template, np.array(float(start)))
    assert poisson.log_ratio(counts, base + best * template, (found - best) * template) > -1e-6


def test_gaussian_weighting_is_weighted_least_squares():
    counts, background, template = np.random.default_rng(0).uniform(1, 9, (3, 30))
    (best,), ((variance,),) = optimize.curve_fit(
        lambda t, a: a * t, template, counts - background, sigma=background**0.5, absolute_sigma=True
    )
    assert poisson.gaussian_weighting(counts, background, template) == pytest.approx((best, variance**0.5))


def test_wilks_significance():
    assert [hawc.significance(ts) for ts in (0, 25, 1e4)] == pytest.approx([0, 5, 100])
    assert hawc.significance(20, 3) == pytest.approx(stats.norm.isf(stats.chi2.sf(20, 3) / 2))
    assert stats.norm.logsf(hawc.significance(5000, 2)) + np.log(2) == pytest.approx(-2500)


def test_profiled_backgrounds_match_a_direct_search(blank, response):
    source = hawc.PointSource(80, 22, hawc.PowerLaw(2e-13))
    drawn = hawc.simulate(source, replace(blank, background=blank.background * [[1.1], [0.8], [1]]), response)
    seen = hawc.Observation(replace(drawn, background=blank.background), response, free_background=True)
    signal = seen.signal([source])

    def cost(norms):
        return -stats.poisson.logpmf(drawn.counts, norms[:, None] * blank.background + signal).sum()

    best = optimize.minimize(cost, np.ones(3), bounds=[(0.5, 2)] * 3, tol=1e-13)
    assert seen.normalisations(signal) == pytest.approx(best.x, abs=1e-4)
    assert seen.baseline + seen.log_likelihood([source]) == pytest.approx(-best.fun, abs=1e-5)


def test_flux_points_with_a_scale_error_have_correlated_errors():
    source, energy = hawc.PointSource(0, 0, hawc.PowerLaw(2, 1, 1), "A"), np.array([1.0, 2, 4])
    model, flux, error = 2 / energy, np.array([2.5, 1.1, 0.7]), np.array([0.1, 0.2, 0.1])
    chi2 = (flux - model) @ np.linalg.solve(np.diag(error**2) + 0.04 * np.outer(model, model), flux - model)
    points = hawc.FluxPoints("A", energy, flux, error, "simulated", scale_error=0.2)
    assert points.log_likelihood([source]) == pytest.approx(-chi2 / 2)
