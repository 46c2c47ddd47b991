import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import scale
from sklearn.utils.class_weight import compute_sample_weight

from challenge.glitches.exercises import neural_network, random_forest, xgboost
from tests.helpers import assert_checks


def test_random_forest():
    votes = pd.DataFrame([list("abb"), list("abc"), list("cca"), list("aaa")]), pd.Series(list("bbca"))
    table = pd.DataFrame({"x": range(20), "label": list("ab") * 10})

    def forest(trees=200, rows=20):
        return RandomForestClassifier(trees, random_state=0).fit(
            table[["x"]][:rows], table["label"][:rows]
        ), table

    cases = {
        "gini": (
            lambda c: sum(p * (1 - p) for p in c / sum(c)),
            {"squared counts": lambda c: 1 - sum(c**2), "Subtract": lambda c: sum((c / sum(c)) ** 2)},
        ),
        "majority": (
            (lambda v: [max(reversed(row), key=list(row).count) for row in v.to_numpy()], *votes),
            {"per tree": (lambda v: v.mode().iloc[0], *votes), "more votes": (lambda v: v[0], *votes)},
        ),
        "out_of_bag_share": (
            lambda n: ((n - 1) / n) ** n,
            {"one draw": lambda n: 1 - 1 / n, "limit": lambda n: 0.368},
        ),
        "my_forest": (
            forest(),
            {"5 trees": forest(5), "15 rows": forest(rows=15), "fit": (RandomForestClassifier(200), table)},
        ),
    }
    assert_checks(random_forest, cases)


def test_xgboost():
    def stop(losses, patience):
        ends = [n for n in range(len(losses)) if n - np.argmin(losses[: n + 1]) >= patience]
        return np.argmin(losses[: min(ends, default=len(losses)) + 1])

    cases = {
        "leaf_value": (
            lambda g, h, penalty: -sum(g) / (penalty + sum(h)),
            {"sign": lambda g, h, p: sum(g) / (sum(h) + p), "once": lambda g, h, p: -sum(g) / sum(h + p)},
        ),
        "best_round": (stop, {"give `3`, and yours gives `6`": lambda losses, patience: np.argmin(losses)}),
        "balanced_weights": (
            lambda codes: compute_sample_weight("balanced", codes),
            {"per row": lambda c: 1 / np.bincount(c), "average weight": lambda c: 1 / np.bincount(c)[c]},
        ),
    }
    assert_checks(xgboost, cases)


def test_neural_network():
    import keras

    def network(hidden="relu", last="softmax"):
        layers = [keras.layers.Dense(9, hidden), keras.layers.Dense(9, hidden), keras.layers.Dense(22, last)]
        return keras.Sequential([keras.Input((8,)), *layers])

    def forward(bend=np.tanh, axis=1):
        return lambda x, w1, b1, w2, b2: softmax(bend(x @ w1 + b1) @ w2 + b2, axis=axis)

    cases = {
        "forward": (
            forward(),
            {
                "add up to 1": forward(axis=None),
                "tanh": forward(bend=np.array),
                "shapes do not fit": lambda x, w1, *rest: x * w1,
            },
        ),
        "standardise": (
            lambda old, new: (new - old.mean(0)) / old.std(0, ddof=1),
            {
                "its own mean": lambda old, new: scale(new),
                "column": lambda old, new: (new - old.mean()) / old.std(),
            },
        ),
        "my_network": (network(), {"softmax": network(last="sigmoid"), "activation": network(hidden=None)}),
    }
    assert_checks(neural_network, cases)
