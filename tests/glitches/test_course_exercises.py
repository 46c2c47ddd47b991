"""Right answers here take another route than the lessons' solutions, through a library where one exists."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, ParameterGrid, cross_val_predict, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline

from challenge import glitches
from challenge.glitches import reference_features
from challenge.glitches.exercises import (
    autoencoder_detectors,
    autoencoder_features,
    ensembles,
    is_my_score_real,
    measuring,
    meet_the_glitches,
    overfitting_and_tuning,
    reference_model,
)
from tests.helpers import assert_checks


def test_meet_the_glitches():
    train = glitches.simulate()[:300]
    by_id = train.set_index("id")["label"]
    cases = {
        "loudest": (
            (sorted(train["snr"])[-1], train),
            {"average": (train["snr"].mean(), train), "`()`": (train["snr"].max, train)},
        ),
        "lower_edge": (
            lambda rows: rows.eval("centralFreq - 0.5 * bandwidth"),
            {"half": lambda r: r.eval("centralFreq - bandwidth"), "each row": lambda r: train["snr"]},
        ),
        "class_shares": (
            (lambda rows: rows.groupby("label").size() / len(rows), train),
            {"counts": (lambda rows: rows["label"].value_counts(), train)},
        ),
        "my_rule": (
            (lambda glitch: by_id[glitch["id"]], train),
            {
                "biggest loss": (lambda glitch: "Blip", train),
                "mean `Koi_Fish`": (lambda glitch: "koi fish", train),
                "may not read": (lambda glitch: glitch["label"], train),
                "peakfreq": (lambda glitch: glitch["peakfreq"], train),
            },
        ),
    }
    assert_checks(meet_the_glitches, cases)


def test_measuring():
    def by(metric, **options):
        return lambda counts: metric(
            *np.indices(counts.shape).reshape(2, -1), sample_weight=counts.ravel(), **options
        )

    cases = {
        "error_rate": (
            by(metrics.zero_one_loss),
            {"accuracy": by(metrics.accuracy_score), "[[8, 2], [4, 1]]": lambda counts: 8 / 27},
        ),
        "precisions": (
            by(metrics.precision_score, average=None),
            {"That is recall": by(metrics.recall_score, average=None)},
        ),
        "two_averages": ((0.12, 0.4), {"macro average": (0.4, 0.12), "plain mean": (13 / 106, 1.6)}),
        "macro_f1": (
            by(metrics.f1_score, average="macro"),
            {f"is {how} F1": by(metrics.f1_score, average=how) for how in ["micro", "weighted"]},
        ),
    }
    assert_checks(measuring, cases)


def test_overfitting_and_tuning():
    noise = np.random.default_rng(0).normal(size=(40, 50)), np.arange(40) % 2

    def pipeline(*steps):
        return make_pipeline(*steps, LogisticRegression()), *noise

    cases = {
        "split": (
            lambda n, k, fold: list(KFold(k).split(range(n)))[fold],
            {
                "a leak": lambda n, k, fold: (np.arange(n), np.arange(fold, n, k)),
                "exactly once": lambda n, k, fold: train_test_split(np.arange(n), random_state=fold),
                "comes first": lambda n, k, fold: list(KFold(k).split(range(n)))[fold][::-1],
            },
        ),
        "count_fits": (
            lambda grid, k: k * len(ParameterGrid(grid)),
            {"per fold": lambda g, k: len(ParameterGrid(g)), "Multiply": lambda g, k: k * 9},
        ),
        "sealed": (
            pipeline(SelectKBest(k=20)),
            {
                "missing": pipeline(),
                "keeps 10": pipeline(SelectKBest()),
                "needs a name": (Pipeline([SelectKBest(k=20), LogisticRegression()]), *noise),
            },
        ),
    }
    assert_checks(overfitting_and_tuning, cases)


def test_ensembles():
    def reweight(weights, wrong, error=None):
        error = error or weights @ wrong
        raised = weights * np.exp(np.log(1 / error - 1) * (wrong - 0.5))
        return raised / raised.sum()

    def by_say(weights, wrong):
        raised = weights * np.log(1 / (weights @ wrong) - 1) ** wrong
        return raised / raised.sum()

    def in_place(model, X, y, folds):
        for seen, unseen in folds:
            y[unseen] = model.fit(X[seen], y[seen]).predict(X[unseen])
        return y

    cases = {
        "majority_of_three": (
            lambda p: stats.binom.sf(1, 3, p),
            {"as well": lambda p: p**3, "3 times": lambda p: p**3 + p**2 * (1 - p)},
        ),
        "reweight": (
            reweight,
            {
                "total weight": lambda w, bad: reweight(w, bad, bad.mean()),
                "add up": lambda w, bad: w + bad,
                "by the say": by_say,
            },
        ),
        "unseen_predictions": (
            lambda model, X, y, folds: cross_val_predict(model, X, y, cv=folds),
            {
                "overwrites": in_place,
                "saw the rows": lambda model, X, y, folds: model.fit(X, y).predict(X),
                "order": lambda m, X, y, folds: np.hstack(
                    [m.fit(X[a], y[a]).predict(X[b]) for a, b in folds]
                ),
            },
        ),
    }
    assert_checks(ensembles, cases)


def test_is_my_score_real():
    results = np.repeat([[1, 0, 1], [0, 1, 1]], [2, 9, 30], axis=1).astype(bool)
    cases = {
        "rows_needed": (
            lambda p, margin: np.ceil((stats.norm.ppf(0.975) * stats.bernoulli.std(p) / margin) ** 2),
            {"one standard error": lambda p, margin: p * (1 - p) / margin**2},
        ),
        "interval": (
            lambda scores: tuple(np.sort(scores)[[100, -100]]),
            {
                "90%": lambda scores: np.quantile(scores, [0.05, 0.95]),
                "symmetric": lambda scores: stats.norm.interval(0.95, scores.mean(), scores.std()),
            },
        ),
        "mcnemar": (
            (lambda a, b: 2 * stats.binom.cdf(min(sum(a > b), sum(b > a)), sum(a ^ b), 0.5), *results),
            {"every row": (lambda a, b: stats.binomtest(sum(a > b), len(a)).pvalue, *results)},
        ),
        "split_by_time": (
            lambda table: train_test_split(table.sort_values("GPStime"), test_size=0.33, shuffle=False),
            {"Sort": lambda table: (table[:60], table[60:]), "exactly one": lambda table: (table, table)},
        ),
    }
    assert_checks(is_my_score_real, cases)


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
