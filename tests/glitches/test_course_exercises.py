"""Right answers here take another route than the lessons' solutions, through a library where one exists."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics
from sklearn.decomposition import PCA

from challenge.glitches import reference_features
from challenge.glitches.exercises import (
    autoencoder_detectors,
    autoencoder_features,
    reference_model,
)
from tests.helpers import assert_checks


def test_autoencoder_features():
    import keras

    def pca_error(x, kept):
        pca = PCA(kept).fit(x)
        return np.mean((x - pca.inverse_transform(pca.transform(x))) ** 2)

    def classifier(freeze=True, last="softmax"):
        def build(encoder):
            encoder.trainable = not freeze
            return keras.Sequential([encoder, keras.layers.Dense(22, last)])

        return build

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
        "frozen_classifier": (
            classifier(),
            {"still learn": classifier(freeze=False), "softmax": classifier(last=None)},
        ),
    }
    assert_checks(autoencoder_features, cases)


def test_autoencoder_detectors():
    cases = {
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


def test_reference_model():
    def blip_share(own):
        def answer(times, is_blip, tau):
            weights = [stats.cauchy.pdf(times, time, tau) * ((times != time) | own) for time in times]
            return pd.Series([np.average(is_blip, weights=each) for each in weights])

        return answer

    cases = {
        "halvings": (
            lambda time: reference_features.halvings([time])[0],
            {"either side": lambda time: next((k for k in range(8) if time % 2.0**-k < 0.0006), 8)},
        ),
        "blip_share": (blip_share(own=False), {"leaks": blip_share(own=True)}),
        "choose": (
            lambda p, sizes, rarity: np.argmax(np.log(p) - rarity * np.log(sizes), axis=1),
            {
                "common": lambda p, s, r: (p * s**r).argmax(1),
                "power": lambda p, s, r: (p / s).argmax(1),
                "values": lambda p, s, r: (p / s**r).max(1),
            },
        ),
    }
    assert_checks(reference_model, cases)
