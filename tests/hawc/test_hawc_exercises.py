import numpy as np
from scipy import stats

from challenge import hawc
from challenge.hawc.exercises import counting_photons, model_building
from tests.helpers import assert_checks


def test_counting_photons():
    def full(n, mu):
        return stats.poisson.logpmf(n, mu).sum()

    cases = {
        "log_likelihood": (
            lambda n, mu: np.log(np.prod(mu**n * np.exp(-mu))),
            {"ln N!": full, "Subtract": lambda n, mu: n @ np.log(mu), "one number": lambda n, mu: n - mu},
        ),
        "gaussian_weighting": (
            lambda n, b, s: np.average((n - b) / s, weights=s**2 / b),
            {
                "as signal": lambda n, b, s: np.average(n / s, weights=s**2 / b),
                "noisy": lambda n, b, s: np.average((n - b) / s, weights=s**2),
            },
        ),
        "ts_of": (
            lambda n, b, s: 2 * (full(n, b + s) - full(n, b)),
            {
                "twice": lambda n, b, s: full(n, b + s) - full(n, b),
                "not just": lambda n, b, s: 2 * (full(n, s) - full(n, b)),
                "cancel": lambda n, b, s: 2 * n @ np.log(1 + s / b),
            },
        ),
        "p_value": (
            lambda ts: (1 - stats.chi2.cdf(ts, 1)) / 2,
            {
                "Half": lambda ts: stats.chi2.sf(ts, 1),
                "upper tail": lambda ts: stats.chi2.cdf(ts, 1),
                "square root": lambda ts: stats.norm.sf(ts),
            },
        ),
    }
    assert_checks(counting_photons, cases, elsewhere=["best_flux"])


def test_model_building(response):
    blank = hawc.blank_maps(hawc.DiscRegion(101.7, 16, 7), 256).select(bins=[5, 7, 9])
    truth = hawc.true_sources("geminga")
    halos = hawc.fit(truth, hawc.simulate(truth, blank, response), response)

    def blob(shape, ra=98.5):
        return hawc.ExtendedSource(ra, 17.76, hawc.PowerLaw(), shape), halos

    cases = {
        "best_normalisation": (
            lambda n, b: n.mean() / b.mean(),
            {"mean of the ratios": lambda n, b: (n / b).mean(), "upside": lambda n, b: b.sum() / n.sum()},
        ),
        "error_of_sum": (
            lambda a, b, r: np.sum([[a * a, r * a * b], [r * a * b, b * b]]) ** 0.5,
            {
                "independent": lambda a, b, r: np.hypot(a, b),
                "root": lambda a, b, r: a * a + b * b + 2 * r * a * b,
            },
        ),
        "blob": (
            blob(hawc.Gaussian()),
            {
                "hawc.Gaussian": blob(hawc.Disc()),
                "fixed": blob(hawc.Gaussian(hawc.Parameter(1, free=False))),
                "Geminga is at": blob(hawc.Gaussian(), 104.95),
            },
        ),
    }
    assert_checks(model_building, cases, elsewhere=["profile", "my_fit"])
