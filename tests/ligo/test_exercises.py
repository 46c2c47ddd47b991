import math

import numpy as np
from scipy.stats import median_abs_deviation, pearsonr
from sklearn.preprocessing import StandardScaler, scale

from challenge.ligo.exercises import band_power, noise_hunting
from tests.helpers import assert_checks


def test_band_power():
    def integral(f, psd, low, high):
        inside = (f >= low) & (f <= high)
        return np.trapezoid(psd[inside], f[inside])

    cases = {
        "band_power": (
            integral,
            {
                "width of a bin": lambda f, p, a, b: p[(f > a) & (f < b)].sum(),
                "0.2 Hz": lambda f, p, a, b: p[(f > a) & (f < b)].sum() * 0.2,
                "only the bins": lambda f, p, a, b: integral(f, p, 0, b),
                "root": lambda *a: integral(*a) ** 0.5,
            },
        ),
        "line_share": (
            lambda a, asd, w: 1 / (1 + 2 * w * (asd / a) ** 2),
            {
                "half": lambda a, s, w: a**2 / (a**2 + s**2 * w),
                "together": lambda a, s, w: a**2 / 2 / s**2 / w,
            },
        ),
        "glitch_threshold": (
            lambda v: np.median(v) + 3 * median_abs_deviation(v, scale="normal"),
            {
                "medians": lambda v: v.mean() + 3 * v.std(),
                "1.4826": lambda v: 11 + 3 * median_abs_deviation(v),
            },
        ),
        "standard_deviation": (
            lambda m, r: math.sqrt((r - m) * (r + m)),
            {"variance": lambda m, r: r**2 - m**2, "Squares subtract": lambda m, r: r - m},
        ),
    }
    assert_checks(band_power, cases, elsewhere=["power_in_time"])


def test_noise_hunting():
    cases = {
        "normal_equation": (lambda x, y: np.linalg.pinv(x) @ y, {"inverse": lambda x, y: x.T @ y}),
        "split_and_scale": (
            lambda t: np.split(StandardScaler().fit(t[:200]).transform(t), 2),
            {
                "earlier half only": lambda t: np.split(scale(t), 2),
                "later half must": lambda t: (scale(t[:200]), scale(t[200:])),
            },
        ),
        "change_correlation": (
            lambda a, b: pearsonr(a[1:] - a[:-1], b[1:] - b[:-1])[0],
            {
                "levels": lambda a, b: pearsonr(a, b)[0],
                "one number": lambda a, b: np.corrcoef(a, b),
                "between -1": lambda a, b: np.diff(a) @ np.diff(b),
            },
        ),
        "with_squares": (
            lambda t: t.join((t - t.mean()).pow(2).add_prefix("2")),
            {"mean first": lambda t: t.join(t.pow(2).add_prefix("2")), "old columns": lambda t: t**2},
        ),
    }
    assert_checks(noise_hunting, cases, elsewhere=["my_lasso"])
