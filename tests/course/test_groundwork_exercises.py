"""The checks of the primer, and of the two lessons on gradients."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import softmax
from sklearn.model_selection import train_test_split

from challenge import glitches
from challenge.course.exercises import backpropagation, linear_models, primer
from tests.helpers import assert_checks


def test_primer():
    table = glitches.load("simulated").train
    loud = table["snr"] > 20
    cases = {
        "centre": (
            lambda values: values - np.mean(values, 0, keepdims=True),
            {"one mean": lambda v: v - v.mean(), "rows' means": lambda v: v - v.mean(axis=1)},
        ),
        "loud_in_hanford": (
            lambda rows: rows.query("ifo == 'H1' and snr > 100"),
            {
                "Join the masks": lambda rows: rows[(rows["ifo"] == "H1") and (rows["snr"] > 100)],
                "not the mask": lambda rows: rows["snr"] > 100,
                "from L1": lambda rows: rows[(rows["ifo"] == "H1") | (rows["snr"] > 100)],
                "exactly 100": lambda rows: rows.query("ifo == 'H1' and snr >= 100"),
            },
        ),
        "typical_duration": (
            lambda rows: rows.groupby("label", as_index=False)[["duration"]].median(),
            {
                "one number": lambda rows: rows["duration"].median(),
                "the means": lambda rows: rows.groupby("label")["duration"].mean(),
            },
        ),
        "loud_share": (
            ((table[loud]["label"].value_counts() / table["label"].value_counts()).fillna(0), table),
            {
                "counts": (table[loud]["label"].value_counts(), table),
                "share of the loud": (table[loud]["label"].value_counts(normalize=True), table),
            },
        ),
    }
    assert_checks(primer, cases)
    shares = loud.groupby(table["label"]).mean()
    assert primer.loud_share.check(shares.round(2), table).status == "right"
    assert primer.loud_share.check(shares.round(1), table).status == "wrong"
    assert "the plot" in primer.loud_share.check(Figure().subplots(), table).message


@pytest.fixture(params=["simulated", pytest.param("real", marks=pytest.mark.real_data("glitches"))])
def prepared(request):
    task = glitches.load(request.param)
    parts = train_test_split(task.train, test_size=0.25, random_state=0)
    logs = [np.log(rows[["peakFreq", "snr", "duration", "bandwidth", "centralFreq"]]) for rows in parts]
    X = [((each - logs[0].mean()) / logs[0].std()).assign(one=1.0).to_numpy() for each in logs]
    Y = [(rows[["label"]].to_numpy() == np.array(task.spec.classes)).astype(float) for rows in parts]
    return list(zip(X, Y, strict=True))


def descend(X, Y, rate, steps):
    weights = np.zeros((6, 22))
    for _ in range(steps):
        weights -= rate * X.T @ (softmax(X @ weights, axis=1) - Y) / len(X)
    return weights


def test_linear_models(prepared):
    train, validation = prepared
    cases = {
        "gradient": (
            lambda w, X, y: 2 * np.mean((X @ w - y)[:, None] * X, axis=0),
            {
                "downhill": lambda w, X, y: 2 * X.T @ (y - X @ w) / len(X),
                "the sum": lambda w, X, y: 2 * X.T @ (X @ w - y),
                "factor of 2": lambda w, X, y: X.T @ (X @ w - y) / len(X),
            },
        ),
        "softmax": (
            lambda z: np.exp(z) / np.exp(z).sum(1)[:, None],
            {"whole array": lambda z: softmax(z), "keepdims": lambda z: np.exp(z) / np.exp(z).sum(1)},
        ),
        "weights": (
            (descend(*train, 1, 500), *validation),
            {
                "all zero": (np.zeros((6, 22)), *validation),
                "has the shape": (np.ones((22, 6)), *validation),
                "subtract the gradient": (descend(*train, -1, 9), *validation),
                "more steps": (descend(*train, 0.1, 100), *validation),
                "too exactly": (descend(*validation, 1, 500), *validation),
            },
        ),
    }
    assert_checks(linear_models, cases)


def gradients(W1, W2, X, Y, slope=lambda H: 1 - H**2):
    H = np.tanh(X @ W1)
    E = (softmax(H @ W2, axis=1) - Y) / len(X)
    return X.T @ (E @ W2.T * slope(H)), H.T @ E


def network(X, Y, steps, seed=0, size=0.3):
    random = np.random.default_rng(seed)
    W1, W2 = random.normal(0, size, (6, 32)), random.normal(0, size, (32, 22))
    for _ in range(steps):
        batch = random.integers(len(X), size=128)
        first, second = gradients(W1, W2, X[batch], Y[batch])
        W1, W2 = W1 - 0.5 * first, W2 - 0.5 * second
    return W1, W2


def test_backpropagation(prepared):
    train, validation = prepared
    cases = {
        "hidden_error": (
            lambda E, W, H: (W @ E.T).T * (1 - H) * (1 + H),
            {
                "blame alone": lambda E, W, H: E @ W.T,
                "tanh already": lambda E, W, H: E @ W.T * (1 - np.tanh(H) ** 2),
                "transpose": lambda E, W, H: E @ W * (1 - H**2),
            },
        ),
        "gradients": (
            gradients,
            {
                "`W1` first": lambda *given: gradients(*given)[::-1],
                "sums over": lambda *given: [5 * each for each in gradients(*given)],
                "that for `W1` disagrees": lambda *given: gradients(*given, slope=lambda H: 1),
            },
        ),
        "trained": (
            (*network(*train, 2000), *validation),
            {
                "alike": (*network(*train, 9, size=0), *validation),
                "more steps": (*network(*train, 50), *validation),
                "never have seen": (*network(*validation, 4000), *validation),
            },
        ),
    }
    assert_checks(backpropagation, cases)
    for seed in range(1, 5):
        assert backpropagation.trained.check(*network(*train, 2000, seed), *validation).status == "right"
