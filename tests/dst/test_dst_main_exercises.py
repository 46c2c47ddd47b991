"""The checks of the storm lessons' main exercises, with sound answers and the usual mistakes."""

from itertools import accumulate

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from challenge import dst
from challenge.dst.exercises.linear_filters import fit_fir
from challenge.dst.exercises.local_filters import daily_slopes
from challenge.dst.exercises.network_probes import make_storm
from challenge.dst.exercises.storm_challenge import my_entry
from challenge.dst.exercises.storm_networks import my_network
from tests.verdicts import assert_verdicts


@pytest.fixture(scope="module")
def hours():
    return dst.load_omni([2001, 2003], "simulated")


def fir(first=0, constant=True, prepare=lambda x: x):
    def answer(x, y, lags):
        table = pd.concat([prepare(x).shift(first + lag).rename(lag) for lag in range(lags)], axis=1)
        table = table.assign(y=y).dropna()
        return LinearRegression(fit_intercept=constant).fit(table.to_numpy()[:, :-1], table["y"]).coef_

    return answer


def test_fit_fir():
    wrong = {
        "column of ones": fir(constant=False),
        "lag 0": fir(first=1),
        "reversed": lambda *given: fir()(*given)[::-1],
        "only after shifting": fir(prepare=pd.Series.dropna),
        "do not fill": fir(prepare=pd.Series.interpolate),
        "without the constant": lambda x, y, lags: np.ones(lags + 1),
        "NaN": lambda x, y, lags: np.full(lags, np.nan),
    }
    assert_verdicts(fit_fir, [fir(), lambda x, y, lags: dst.LinearFilter(ma=lags).fit(x, y).coef_], wrong)


def slopes(hour=lambda table: table["local_time"] // 1, x="dst", y="delta_h", prepare=pd.DataFrame.dropna):
    def answer(table):
        table = prepare(table)
        return table.groupby(hour(table)).apply(lambda rows: linregress(rows[x], rows[y]).slope)

    return answer


def test_daily_slopes():
    wrong = {
        "shifted": slopes(hour=lambda table: table.index.hour),
        "exchanged": slopes(x="delta_h", y="dst"),
        "NaN": slopes(prepare=lambda table: table),
        "without filling": slopes(prepare=lambda table: table.fillna(0)),
    }
    assert_verdicts(daily_slopes, [slopes(), slopes(hour=lambda table: table["local_time"])], wrong)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_my_network(hours):
    inputs = dst.lagged(hours, {"dst": [1], "vbs": [0], "pressure": [0, 1]}).dropna()
    change = hours["dst"][inputs.index] - inputs["dst(t-1)"]
    train = inputs.loc["2001"]

    def fitted(rows=train, target=change, **settings):
        network = MLPRegressor(hidden_layer_sizes=[4], solver="lbfgs", max_iter=60, random_state=0)
        return make_pipeline(StandardScaler(), network.set_params(**settings)).fit(rows, target[rows.index])

    wrong = {
        "`fit` method": MLPRegressor(),
        "validation year too": fitted(inputs),
        "validation year alone": fitted(inputs.loc["2003"]),
        "Dst itself": fitted(target=hours["dst"]),
        "unscaled rows": fitted()[-1],
        "enough steps": fitted(max_iter=1),
        "no network": LinearRegression().fit(train, change[train.index]),
        "kit's network": dst.Network(),
    }
    assert_verdicts(my_network, [fitted(), fitted(activation="tanh", random_state=1)], wrong, inputs, change)


def test_make_storm():
    def step(network, last, drive, pressure=3):
        return network.predict(np.array([[last, drive, pressure, pressure]])).iloc[0]

    def storm(network, vbs, start=0):
        return list(accumulate(vbs, lambda last, drive: step(network, last, drive), initial=start))

    wrong = {
        "starting 0": storm,
        "Feed each answer": lambda network, vbs: [step(network, 0, drive) for drive in vbs],
        "3 nPa": lambda network, vbs: [step(network, 0, drive, 2) for drive in vbs],
        "start from 0": lambda network, vbs: storm(network, vbs, -20)[1:],
    }
    assert_verdicts(make_storm, [lambda network, vbs: storm(network, vbs)[1:]], wrong)


def test_my_entry(hours):
    train, validation = hours.loc["2001"], hours.loc["2003"]

    def averaged(vbs):
        return vbs.ewm(halflife=10).mean()

    def entry(memory=lambda vbs: averaged(vbs.fillna(0)), model=None, rows=train):
        def features(table):
            return memory(table["vbs"]).to_frame().assign(b=table["b"])

        fitted = (Ridge() if model is None else model).fit(features(rows), rows["dst"])
        return lambda table: fitted.predict(features(table))

    honest = entry(model=DecisionTreeRegressor(max_depth=6, random_state=0))

    def half_remembered(table):
        predicted = pd.Series(honest(table), table.index)
        return predicted + 0.3 * (validation["dst"] - predicted).reindex(table.index).fillna(0)

    wrong = {
        "further ahead": half_remembered,
        "begin with NaN": lambda table: table["vbs"].fillna(0).shift(),
        "Fill the gaps": lambda table: table["vbs"],
        "reads the future": entry(lambda vbs: averaged(vbs.interpolate().fillna(0))),
        "centred": entry(lambda vbs: vbs.fillna(0).rolling(9, center=True, min_periods=1).mean()),
        "`train` alone": entry(rows=hours),
        "never have seen": entry(model=DecisionTreeRegressor(min_samples_split=3), rows=validation[:-50]),
        "Give each row a memory": entry(lambda vbs: vbs.fillna(0)),
        "Use only the wind": lambda table: table["dst"].shift().fillna(0),
        "dropping": lambda table: table["vbs"].dropna(),
        "published": dst.obrien,
        "should be a function": Ridge(),
    }
    assert_verdicts(my_entry, [entry(), honest], wrong, train, validation)
