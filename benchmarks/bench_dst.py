"""Storm filters against statsmodels, the network against SciPy, and the reference models' errors."""

import time
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits
from timing import report, seconds

from challenge import dst, registry
from challenge.dst import training
from challenge.dst.data import simulate_years

try:
    from statsmodels.tsa.ardl import ARDL
except ImportError:
    ARDL = None
    print("statsmodels is not installed, so the filter is timed without its peer.")

LAGS = {"vbs": [0], "root_p": [0, 1]}


def bench_filter(omni: pd.DataFrame) -> None:
    table = omni.assign(root_p=np.sqrt(omni["pressure"]))
    # statsmodels takes no gaps, so its rows are made ready beforehand and off the clock.
    whole = table[["dst", *LAGS]].dropna().reset_index(drop=True)
    y, x = whole["dst"], whole[list(LAGS)]
    peer = seconds(lambda: ARDL(y, 1, x, LAGS).fit(), 31) if ARDL else None
    model = dst.LinearFilter(1, LAGS)
    report(
        f"{len(table):,} hours: fit the ARMA filter",
        seconds(lambda: model.fit(table, table["dst"]), 31),
        peer,
    )
    report(f"{len(table):,} hours: run it freely", seconds(lambda: model.run(table), 31))


def bench_network(omni: pd.DataFrame, seed: int) -> None:
    """From the same weights to the same error: 1% above the worse of the two at which they end."""
    inputs = dst.lagged(omni, {"dst": [0, 1], "vbs": [0], "pressure": [0, 1]}).dropna()
    y = inputs.pop("dst(t)")
    network = dst.Network(8, starts=1, held_out=0, random_state=seed)
    curve = network.fit(inputs, y).curve_
    x, goal, unit = np.vstack([scale(inputs).T, np.ones(len(y))]), scale(y), y.std(ddof=0)
    start, trace = np.random.RandomState(seed).normal(0, 0.3 / np.sqrt(5), 49), []

    def errors(weights: np.ndarray) -> np.ndarray:
        found = training.forward(weights, x)[0] - goal
        trace.append((time.perf_counter(), unit * np.sqrt(np.mean(found**2))))
        return found

    def slopes(weights: np.ndarray) -> np.ndarray:
        return training.jacobian(weights, x, training.forward(weights, x)[1]).T

    for x_scale in ("jac", 1.0):
        trace.clear()
        least_squares(errors, start, slopes, method="lm", x_scale=x_scale, max_nfev=80)
        times, reached = np.array(trace).T
        error = 1.01 * max(curve[-1], reached.min())
        network.set_params(max_iter=int(np.argmax(curve <= error)))
        what = f"{len(y):,} hours: network to {error:.2f} nT, start {seed}, x_scale {x_scale}"
        report(
            what, seconds(lambda: network.fit(inputs, y), 3), times[np.argmax(reached <= error)] - times[0]
        )


def bench_models(train: pd.DataFrame, test: pd.DataFrame) -> None:
    reference, forecast, wind = dst.reference_model(), dst.forecast_model(), test[dst.WIND]
    report("reference_model: fit", seconds(lambda: reference.fit(train[dst.WIND], train["dst"]), 1))
    report("reference_model: predict", seconds(lambda: reference.predict(wind), 3))
    forecast.fit(train[dst.WIND], train["dst"])
    predictions = {
        "Burton": dst.burton(wind),
        "O'Brien-McPherron": dst.obrien(wind),
        "reference_model": reference.predict(wind),
        "persistence": dst.lagged(test, {"dst": [1]}).squeeze(),
        "forecast_model": forecast.predict(wind, test["dst"]),
    }
    squares = pd.DataFrame(predictions).sub(test["dst"], axis=0) ** 2
    parts = {"all": squares, "with wind": squares[wind[["vbs", "pressure"]].notna().all(axis=1)]}
    parts |= {"storms": squares[test["dst"] < -100], **dict(list(squares.groupby(test.index.year)))}
    print("RMSE in nT on the test years")
    print(pd.DataFrame({name: part.mean() ** 0.5 for name, part in parts.items()}).round(2))


if __name__ == "__main__":
    threadpool_limits(1)
    train = dst.load_omni(data="auto")
    print(f"On {train.attrs['data']} data")
    if train.attrs["data"] == "real":
        for read, name in [(dst.read_omni, "omni"), (dst.read_wdc, "san-juan")]:
            path = registry.fetch(name, containing="2003")[0]
            report(f"{read.__name__}, one year", seconds(partial(read, path)))
    for table in (train.iloc[:720], train.loc["2003"], train, simulate_years(range(1964, 2024))):
        bench_filter(table)
    for seed in range(3):
        bench_network(train, seed)
    bench_network(train.iloc[:2000], 0)
    bench_models(train, dst.load_omni(dst.TEST_YEARS, train.attrs["data"]))
