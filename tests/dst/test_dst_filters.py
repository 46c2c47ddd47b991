import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

from challenge import dst
from challenge.dst import BinnedFilter, LinearFilter, SlidingFilter
from grader import Refusal


def system(ar=(0.9,), size=400, noise=0.0, seed=0):
    """y = AR part + 2 u(t) - u(t-2) + 0.5 v(t) + 1."""
    random = np.random.RandomState(seed)
    u, v, e = random.normal(size=(3, size))
    y = lfilter([1], [1, *-np.array(ar)], lfilter([2, 0, -1], [1], u) + 0.5 * v + 1 + noise * e)
    return pd.DataFrame({"u": u, "v": v, "y": y}, pd.date_range("2003", periods=size, freq="h", tz="UTC"))


LAGS = {"u": [0, 2], "v": [0]}


@given(st.integers(0, 1000), st.sampled_from(["lstsq", "svd"]), st.booleans())
def test_gaps_of_either_kind_match_scikit_learn_on_shifted_columns(seed, solver, intercept):
    table, random = system((0.5,), noise=1, seed=seed), np.random.RandomState(seed)
    table.loc[random.rand(400) < 0.2] = np.nan
    y, u = table["y"], table["u"]
    rows = pd.concat([y.shift(1), y.shift(3), u, u.shift(2), table["v"], y], axis=1).dropna().to_numpy()
    peer = LinearRegression(fit_intercept=intercept).fit(rows[:, :-1], rows[:, -1])
    for given_rows in (table, table.dropna().sample(frac=1, random_state=seed), table.reset_index().dropna()):
        model = LinearFilter([1, 3], LAGS, intercept, solver).fit(given_rows, given_rows["y"])
        np.testing.assert_allclose(model.coefficients_, [*peer.coef_, peer.intercept_], atol=1e-8)
        predicted = model.predict(given_rows, given_rows["y"]).sort_index().dropna()
        np.testing.assert_allclose(predicted, peer.predict(rows[:, :-1]), atol=1e-8)


def test_a_free_run_and_the_impulse_response_follow_the_closed_form():
    table = system()
    model = LinearFilter(1, LAGS).fit(table, table["y"])
    assert model.formula_ == "y(t) = 0.900 y(t-1) + 2.000 u(t) - 1.000 u(t-2) + 0.500 v(t) + 1.000"
    np.testing.assert_allclose(model.run(table, start=table["y"].iloc[1]).iloc[2:], table["y"].iloc[2:])
    np.testing.assert_allclose(model.impulse_response(9)["v"], 0.5 * 0.9 ** np.arange(9))
    second = LinearFilter(2, LAGS).fit(table := system((1.2, -0.5)), table["y"])
    steady = second.run(pd.DataFrame({"u": 1.0, "v": 0.0}, range(9)), start=2 / 0.3)
    np.testing.assert_allclose(steady.iloc[2:], 2 / 0.3)
    assert second.decay_time_ == pytest.approx(-2 / np.log(0.5))


def test_time_passes_in_a_gap_of_a_free_run():
    table = system()
    model = LinearFilter(1, LAGS).fit(table, table["y"])
    table.iloc[100:130] = np.nan
    with_nan = model.run(table)
    assert with_nan.iloc[100:132].isna().all()
    pd.testing.assert_series_equal(model.run(table.dropna()).dropna(), with_nan.dropna(), check_freq=False)
    drive = (2 * table["u"] - table["u"].shift(2) + 0.5 * table["v"] + 1).fillna(model.mean_drive_)
    coasted = with_nan.iloc[99] * 0.9**33 + drive.iloc[100:133] @ 0.9 ** np.arange(32, -1, -1)
    assert with_nan.iloc[132] == pytest.approx(coasted)


def test_the_equation_is_that_of_a_finely_integrated_system():
    """dy/dt = -3 x - y / 10, in steps of a minute with x steady within each hour."""
    x = np.random.RandomState(0).normal(size=300)
    y = lfilter([-3 / 60], [1, -(1 - 1 / 600)], np.repeat(x, 60))[59::60]
    equation = LinearFilter(1, 1).fit(x, y).equation()
    assert (equation.decay_time, equation.drive[0]) == pytest.approx((10, -3), rel=2e-3)


def test_an_unstable_filter_is_reported():
    table = system((1.02,), size=200)
    with pytest.warns(dst.UnstableFilter, match="1.02"):
        model = LinearFilter(1, LAGS).fit(table, table["y"])
    assert not model.stable_ and model.decay_time_ == np.inf
    with pytest.raises(Refusal, match="unstable"):
        model.predict(table)


def test_svd_shares_a_coefficient_between_twins_and_a_search_finds_the_lags():
    table = system(()).assign(twin=lambda t: t["v"])
    model = LinearFilter(ma={**LAGS, "twin": [0]}, solver="svd").fit(table, table["y"])
    np.testing.assert_allclose(model.coef_, [2, -1, 0.25, 0.25])
    with pytest.raises(Refusal, match="svd"):
        model.set_params(solver="lstsq").fit(table, table["y"])
    search = GridSearchCV(LinearFilter(), {"ma": [1, 2, 3]}, cv=TimeSeriesSplit(3))
    assert search.fit(table[["u", "v"]], table["y"]).best_params_ == {"ma": 3}


@pytest.mark.parametrize(
    ("change", "settings", "words"),
    [
        (lambda t: t.iloc[:0], {}, "no rows"),
        (lambda t: t.iloc[:4], {}, "too few"),
        (lambda t: t.assign(u=np.nan), {}, "too few"),
        (lambda t: t.assign(v=0.1), {}, "never varies"),
        (lambda t: t.assign(v=np.inf), {}, "infinite"),
        (lambda t: t.assign(v="a"), {}, "numbers"),
        (lambda t: t.drop(columns="v"), {}, "no column v"),
        (lambda t: pd.concat([t, t]), {}, "twice"),
        (lambda t: t.resample("30min").ffill(), {}, "whole hours"),
        (lambda t: t, {"ar": [0]}, "whole hours from 1"),
        (lambda t: t, {"ar": 10**12}, "1,000"),
        (lambda t: t, {"ma": 1}, "both the target"),
    ],
)
def test_bad_input_is_refused(change, settings, words):
    table = change(system())
    with pytest.raises(Refusal, match=words):
        LinearFilter(**{"ar": 1, "ma": LAGS} | settings).fit(table, table["y"])


def test_cells_of_state_space_find_their_own_gains():
    table = system(size=2000)
    table["y"] = (1 + (table["u"] >= 0) + 2 * (table["v"] >= 0)) * table["u"].shift(1)
    bins = {"u": [-np.inf, 0, np.inf], "v": [-2, 0, 9, 10]}
    model = BinnedFilter(LinearFilter(ma={"u": [1]}), bins).fit(table, table["y"])
    np.testing.assert_allclose(model.coefficients_["u(t-1)"], [1, 3, np.nan, 2, 4, np.nan])
    np.testing.assert_allclose(model.predict(table), table["y"].where(table["v"] >= -2), atol=1e-9)


def test_a_sliding_filter_follows_a_change_and_never_sees_its_own_hour():
    table = system()
    y = table["u"] * np.where(np.arange(400) < 200, 1, 3)
    model = SlidingFilter(LinearFilter(ma={"u": 1}), window=50, step=1).fit(table, y)
    gains = model.coefficients_["u(t)"].to_numpy()
    np.testing.assert_allclose(gains[[9, 10, 200, 250]], [np.nan, 1, 1, 3])
    assert 1 < gains[225] < 3
    np.testing.assert_allclose(model.predict(table).iloc[250:], y.iloc[250:])


def test_the_published_equations_settle_where_they_should():
    wind = pd.DataFrame({"vbs": 5.0, "pressure": 4.0}, range(300))
    assert dst.burton(wind).iloc[-1] == pytest.approx(-5.4 * 4.5 * 7.7 + 31.6 - 20)
    assert dst.obrien(wind).iloc[-1] == pytest.approx(-4.4 * 4.51 * 2.4 * np.exp(9.74 / 9.69) + 14.52 - 11)
    wind.iloc[100:] = np.nan
    assert dst.burton(wind).iloc[-1] == pytest.approx(11.6)
