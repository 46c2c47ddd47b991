"""The checks of the lessons on dense networks. Right answers take another route than the solutions."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler, scale

from challenge import glitches
from challenge.glitches.exercises import (
    autoencoder_detectors,
    autoencoder_features,
    neural_network,
    pretraining,
)
from tests.helpers import assert_checks


@pytest.fixture(scope="module")
def rows():
    task = glitches.load("simulated")
    table = task.train
    logs = np.log10(table[glitches.FEATURES[1:]].assign(edge=table["centralFreq"] - table["bandwidth"] / 2))
    raw = np.column_stack([logs, table["GPStime"], table["ifo"] == "H1"])
    codes = np.searchsorted(task.spec.classes, table["label"])
    parts = train_test_split(raw, StandardScaler().fit_transform(raw), codes, table["label"], random_state=0)
    names = ["raw", "_", "X", "X_new", "y", "y_new", "labels", "labels_new"]
    return SimpleNamespace(**dict(zip(names, parts, strict=True)), x=parts[2][:, :6], x_new=parts[3][:, :6])


def trained(widths, x, target, loss="mse", last=None, epochs=15):
    """A network whose layer of 2, if any, has no activation."""
    import keras

    keras.utils.set_random_seed(0)
    hidden = [keras.layers.Dense(units, "tanh" if units > 2 else None) for units in widths[:-1]]
    network = keras.Sequential([keras.Input(x.shape[1:]), *hidden, keras.layers.Dense(widths[-1], last)])
    network.compile(keras.optimizers.Adam(0.01), loss, steps_per_execution=64)
    if epochs:
        network.record = network.fit(x, target, epochs=epochs, batch_size=64, verbose=0)
    return network


def test_neural_network(rows):
    import keras

    def network(hidden="relu", last="softmax"):
        layers = [keras.layers.Dense(9, hidden), keras.layers.Dense(9, hidden), keras.layers.Dense(22, last)]
        return keras.Sequential([keras.Input((8,)), *layers])

    def forward(bend=np.tanh, axis=1):
        return lambda x, w1, b1, w2, b2: softmax(bend(x @ w1 + b1) @ w2 + b2, axis=axis)

    both = (rows.X, rows.y), (rows.X_new, rows.y_new)

    def classifier(x, epochs, y=rows.y):
        fitted = trained([64, 64, 22], x, y, "sparse_categorical_crossentropy", "softmax", epochs)
        return fitted, getattr(fitted, "record", None), *both

    cases = {
        "trained_network": (
            classifier(rows.X, 20),
            {
                "not compiled": (network(), None, *both),
                "better on the validation rows": classifier(rows.X_new, 15, rows.y_new),
                "not been trained": classifier(rows.X, 0),
                "scaled": classifier(rows.raw, 1),
                "more epochs": classifier(rows.X, 1),
            },
        ),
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


def test_autoencoder_features(rows):
    import keras

    def pca_error(x, kept):
        pca = PCA(kept).fit(x)
        return np.mean((x - pca.inverse_transform(pca.transform(x))) ** 2)

    def halves(network, layers=2):
        return network, keras.Sequential(network.layers[:layers]), rows.x, rows.x_new

    deep = trained([32, 2, 32, 6], rows.x, rows.x, epochs=25)
    blips = rows.x_new[rows.labels_new == "Blip"]
    x = np.random.default_rng(0).normal(size=(50, 6))
    cases = {
        "reconstruction_errors": (
            lambda a, b: metrics.mean_squared_error(a.T, b.T, multioutput="raw_values"),
            {
                "per glitch": lambda a, b: np.mean((a - b) ** 2),
                "squared differences": lambda a, b: abs(a - b).mean(1),
            },
        ),
        "pca_error": (
            (pca_error, x),
            {"puts them last": (lambda x, kept: np.linalg.eigvalsh(np.cov(x.T))[kept:].sum() / 5, x)},
        ),
        "deep_autoencoder": (
            halves(deep),
            {
                "hidden layers with activations": halves(trained([2, 6], rows.x, rows.x, epochs=3), 1),
                "no activation": halves(trained([8, 2, 6], rows.x, rows.x, last="sigmoid", epochs=1)),
                "gives 32 numbers": halves(deep, 1),
                "layers of its own": (deep, trained([2], rows.x, None, epochs=0), rows.x, rows.x_new),
                "better on the validation rows": (
                    *halves(trained([32, 2, 32, 6], blips, blips, epochs=30))[:3],
                    blips,
                ),
            },
        ),
    }
    assert_checks(autoencoder_features, cases)


def test_autoencoder_detectors(rows):
    def expert(x, share=0.9):
        network = trained([16, 2, 16, 6], x, x, epochs=30 if len(x) < 1000 else 5)
        return network, np.quantile(np.mean((network.predict_on_batch(fish) - fish) ** 2, axis=1), share)

    fish, held_out = rows.x[rows.labels == "Koi_Fish"], (rows.x_new, rows.labels_new)
    network, threshold = expert(fish)
    cases = {
        "expert": (
            (network, threshold, *held_out),
            {
                "Koi Fish alone": (*expert(rows.x), *held_out),
                "nine in ten": (network, threshold / 5, *held_out),
            },
        ),
        "threshold_for": (
            lambda errors, rate: np.sort(errors)[-int(rate * len(errors))],
            {"below it": lambda e, rate: np.quantile(e, rate), "exceed": lambda e, rate: e.mean() + e.std()},
        ),
        "alarm_precision": (
            lambda recall, rate, new: 1 / (1 + rate / recall * (1 / new - 1)),
            {"equally common": lambda recall, rate, new: recall / (recall + rate)},
        ),
        "recognise": (
            lambda table, threshold: table.assign(unknown=threshold).idxmin(axis=1),
            {
                "unknown": lambda table, _: table.idxmin(axis=1),
                "lowest": lambda table, _: table.idxmax(axis=1),
            },
        ),
    }
    assert_checks(autoencoder_detectors, cases)


def test_pretraining(rows):
    import keras

    def classifier(freeze=True, last="softmax"):
        def build(encoder):
            encoder.trainable = not freeze
            return keras.Sequential([encoder, keras.layers.Dense(22, last)])

        return build

    random = np.random.default_rng(0)
    held_out = rows.x, random.normal(rows.x_new, 0.5), rows.x_new
    cases = {
        "denoiser": (
            (trained([32, 6], random.normal(rows.x, 0.5), rows.x, epochs=8), *held_out),
            {
                "noise and all": (trained([32, 6], rows.x, rows.x, epochs=8), *held_out),
                "better on the validation rows": (trained([64, 64, 6], *held_out[1:], epochs=30), *held_out),
            },
        ),
        "frozen_classifier": (
            classifier(),
            {"still learn": classifier(freeze=False), "softmax": classifier(last=None)},
        ),
    }
    assert_checks(pretraining, cases)
