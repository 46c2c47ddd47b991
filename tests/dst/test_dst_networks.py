from itertools import islice

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist

from challenge import dst
from challenge.dst import Network, OutputRecurrent, training
from grader import Refusal


def bent(size=1200):
    x = pd.DataFrame(np.random.RandomState(0).normal(size=(size, 2)), columns=["a", "b"])
    return x, 3 * np.tanh(2 * x["a"]) - 2 * np.tanh(x["a"] + 2 * x["b"]) + 100


@pytest.fixture(scope="module")
def ring():
    omni = dst.load_omni(2003, "simulated")
    lags = {"vbs": [0], "pressure": [0, 1]}
    return omni, OutputRecurrent(Network(3, starts=2), lags).fit(omni, omni["dst"])


@pytest.mark.parametrize("seed", range(3))
def test_the_jacobian_and_the_momentum_step_match_finite_differences(seed):
    random = np.random.RandomState(seed)
    x, (y, scale), weights = random.normal(size=(3, 20)), random.rand(2, 20), random.normal(size=9)
    numeric = approx_fprime(weights, lambda w: training.forward(w, x)[0])
    np.testing.assert_allclose(
        training.jacobian(weights, x, training.forward(weights, x)[1]).T, numeric, atol=1e-5
    )
    w0, w1, w2 = (w for w, _ in islice(training.gradient_descent(weights, x, y, scale, 0.1, 0.5), 3))
    slope = approx_fprime(w1, lambda w: np.mean(((training.forward(w, x)[0] - y) * scale) ** 2) / 2)
    np.testing.assert_allclose(w2 - w1, 0.5 * (w1 - w0) - 0.1 * slope, atol=1e-6)


def test_levenberg_marquardt_finds_a_planted_network_and_starving_finds_its_size():
    x, y = bent()
    x.iloc[5, 0] = np.nan
    network = Network(2).fit(x, y)
    assert (np.diff(network.curve_) < 0).all()
    assert network.predict(x).isna().sum() == 1
    assert (network.predict(x[["b", "a"]]) - y).abs().max() < 1e-3
    assert network.curve_[-1] < Network(2, solver="gd").fit(x, y).curve_[-1] / 100
    errors = dst.starve(Network(), x, y, [3, 2, 1])["held out"]
    assert errors[3] < 0.01 and errors[2] < 0.01 and errors[1] > 0.5


def test_the_best_start_is_chosen_on_rows_that_were_not_trained_on():
    x, y = bent()
    network = Network(3, max_iter=3).fit(x, y)
    assert list(network.training_.index) == list(range(900))
    error = np.sqrt(((network.predict(x) - y).iloc[900:] ** 2).mean())
    assert error == pytest.approx(network.starts_["held out"].min())
    assert network.starts_["held out"].nunique() == 5


@pytest.mark.parametrize("solver", ["lm", "gd"])
def test_relative_error_gives_the_weighted_mean(solver):
    x, y = np.repeat([0.0, 1], 200), np.tile([20.0, 100], 200)
    network = Network(1, solver, "relative", starts=1, held_out=0, max_iter=300).fit(x, y)
    np.testing.assert_allclose(network.predict([0, 1]), np.average(y, weights=y**-2), rtol=1e-3)


def test_bad_input_and_too_few_samples():
    x, y = bent(100)
    with pytest.warns(dst.FewSamples, match="75 complete training rows for 9 weights"):
        Network(2).fit(x, y)
    cases = {
        "never varies": (Network(1), x.assign(b=0.1), y),
        "Found only 0": (Network(1), x * np.nan, y),
        "one value for each": (Network(1), x, y.to_numpy()[:5]),
        "solver": (Network(1, "adam"), x, y),
        "limit": (Network(10**6), x, y),
        "diverged": (Network(1, "gd", learning_rate=50), x, y),
    }
    for words, (network, inputs, target) in cases.items():
        with pytest.raises(Refusal, match=words):
            network.fit(inputs, target)


def test_the_closed_loop_is_one_step_fed_its_own_output(ring):
    omni, model = ring
    part = omni.iloc[:1500].drop(omni.index[200:203])
    run = model.run(part.drop(columns="dst"))
    again = model.predict(part, run).dropna()
    assert len(again) > 1400 and np.isnan(run.iloc[200])
    np.testing.assert_allclose(run[again.index], again)
    assert np.sqrt(((run - part["dst"]) ** 2).mean()) < 9


def test_artificial_inputs_recover_the_planted_equation(ring):
    _, model = ring
    grid = dst.sweep(model, {"dst(t-1)": [-40, -20], "vbs(t)": [0, 2]})
    output = grid["output"].to_numpy()
    assert (output[2] - output[0]) / 20 == pytest.approx(1 - 1 / 14, abs=0.02)
    assert (output[1] - output[0]) / 2 == pytest.approx(-2.4, abs=0.25)
    network = model.network_
    near = cdist(grid[network.inputs_], network.training_, "seuclidean", V=network.spread_**2) <= 1
    assert grid["density"].tolist() == near.sum(axis=1).tolist()
    response = dst.pulse(model, "vbs", 3)["output"]
    assert response.idxmin() == 5
    assert response[5] - response[-1] == pytest.approx(-2.4 * 3 * 14 * (1 - (13 / 14) ** 6), rel=0.15)
    with pytest.raises(Refusal, match="not among the inputs"):
        dst.sweep(model, {"vbs": [0]})


def test_every_plot_shows_where_it_extrapolates(ring):
    _, model = ring
    plots = [
        dst.plot_sweep(model, {"vbs(t)": np.linspace(0, 60, 30)}),
        dst.plot_phase_space(model, np.linspace(-900, 0, 50), {"vbs(t)": [0]}),
        dst.plot_pulse(model, "vbs", [60]),
    ]
    for ax in plots:
        dotted, solid = (np.isfinite(np.asarray(line.get_ydata(), float)) for line in ax.lines[:2])
        assert dotted.all() and solid.any() and not solid.all()
        assert "nT" in ax.get_ylabel()
        assert "simulated" in ax.figure.texts[0].get_text().lower()


def test_sequences_never_span_a_gap():
    hours = pd.Series(np.arange(100.0)).drop(30).mask(lambda each: each == 71)
    x, y = dst.sequences(hours.to_frame(), -hours, length=10, step=5)
    assert (np.diff(x, axis=1) == 1).all() and (y == -x).all()
    assert len(x) == 15


def test_the_elman_network_follows_its_equation():
    model, x = dst.elman(2, hidden=3), np.random.RandomState(0).normal(size=(1, 6, 2))
    w, u, b, v, c = model.get_weights()
    state, outputs = np.zeros(3), []
    for row in x[0]:
        state = np.tanh(row @ w + state @ u + b)
        outputs.append(state @ v + c)
    np.testing.assert_allclose(model(x)[0], outputs, atol=1e-5)
