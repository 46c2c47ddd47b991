import numpy as np
from scipy.signal import lfilter
from scipy.stats import linregress
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error as mse

from challenge.dst.exercises import linear_filters, storm_challenge, storm_networks
from tests.helpers import assert_checks


def test_linear_filters():
    cases = {
        "decay_time": (
            lambda a, step: step / np.log(1 / a),
            {"sign": lambda a, s: s / np.log(a), "approximation": lambda a, s: s / (1 - a)},
        ),
        "free_run": (
            lambda a, b, x, start: lfilter([b], [1, -a], x, zi=[a * start])[0],
            {
                "back in": lambda a, b, x, s: a * s + b * x,
                "not zero": lambda a, b, x, s: lfilter([b], [1, -a], x),
            },
        ),
        "hour_before": (
            lambda s: s.asfreq("h").shift()[s.index],
            {
                "bridges": lambda s: s.shift(),
                "same timestamps": lambda s: s.shift(freq="h"),
                "later": lambda s: s.shift(-1),
            },
        ),
    }
    assert_checks(linear_filters, cases, elsewhere=["fit_fir"])


def test_storm_networks():
    def step(jacobian, errors, damping):
        return Ridge(damping, fit_intercept=False).fit(jacobian, -errors).coef_

    def line(states, changes):
        slope, intercept, *_ = linregress(changes, states)
        return -slope, intercept

    cases = {
        "lm_step": (
            step,
            {
                "uphill": lambda *a: -step(*a),
                "diagonal": lambda j, e, d: np.linalg.solve(j.T @ j + d, -j.T @ e),
            },
        ),
        "most_units": (
            lambda rows, n: max(h for h in range(999) if 10 * (h * n + h + h + 1) <= rows),
            {"also has a bias": lambda r, n: r // 10 // n, "of its own": lambda r, n: r // 10 // (n + 2)},
        ),
        "read_trajectory": (
            line,
            {
                "comes first": lambda *a: line(*a)[::-1],
                "Dst = 0": lambda s, c: (12.5, c[-1]),
                "between": lambda s, c: (12.5, s[abs(c).argmin()]),
            },
        ),
    }
    assert_checks(storm_networks, cases, elsewhere=["my_network"])


def test_storm_challenge():
    def states(x, w, u, b):
        h = np.zeros(3)
        return [h := np.tanh(w.T @ row + u.T @ h + b) for row in x]

    def ratio(measured, forecast):
        return mse(measured[1:], forecast[1:]) / mse(measured[1:], measured[:-1])

    cases = {
        "recent_peak": (
            lambda v: v.rolling("6h").max(),
            {
                "future": lambda v: v.rolling(6, 1, center=True).max(),
                "NaN": lambda v: v.rolling(6).max(),
                "before it happens": lambda v: v.interpolate().rolling(6, 1).max(),
                "do not fill": lambda v: v.ffill().rolling(6, 1).max(),
                "late": lambda v: v.shift().rolling(6, 1).max(),
            },
        ),
        "elman_states": (
            states,
            {
                "no memory": lambda x, w, u, b: np.tanh(x @ w + b),
                "right": lambda x, w, u, b: states(x, w, u.T, b),
            },
        ),
        "skill": (
            lambda *a: 1 - ratio(*a),
            {
                "Subtract": ratio,
                "no root": lambda *a: 1 - ratio(*a) ** 0.5,
                "upside": lambda *a: 1 - 1 / ratio(*a),
                "first hour": lambda m, f: 1 - mse(m, f) / mse(m[1:], m[:-1]),
            },
        ),
    }
    assert_checks(storm_challenge, cases, elsewhere=["my_entry"])
