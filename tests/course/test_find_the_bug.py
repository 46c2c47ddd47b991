"""Each case's check passes several true cures, and tells them from the bug and from cures that are none."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from challenge.course.exercises import find_the_bug as exercises

FEATURES, WIND = ["peakFreq", "snr", "duration", "bandwidth"], ["speed", "density", "b"]


def neighbours(scalers):
    def label_new(train, new):
        old, fresh = np.log(train[FEATURES]), np.log(new[FEATURES])
        for_old, for_new = scalers(old, fresh)
        return KNeighborsClassifier().fit(for_old(old), train["label"]).predict(for_new(fresh))

    return label_new


def forest(**settings):
    return RandomForestClassifier(30, random_state=1, **settings)


def with_feature(extra):
    return lambda rows: cross_val_score(
        forest(), rows[FEATURES].assign(extra=extra(rows)), rows["label"] == "Blip"
    ).mean()


def storms(folds):
    return lambda hours: cross_val_score(
        RandomForestRegressor(10, random_state=0), hours[WIND], hours["dst"], cv=folds
    ).mean()


def balanced(before=0, after=0, **settings):
    def score(rows):
        rows = rows.groupby("label").sample(before, replace=True, random_state=0) if before else rows
        train, validation = train_test_split(rows, stratify=rows["label"], random_state=3)
        train = train.groupby("label").sample(after, replace=True, random_state=0) if after else train
        called = forest(**settings).fit(train[FEATURES], train["label"]).predict(validation[FEATURES])
        return metrics.f1_score(validation["label"], called, average="macro")

    return score


def hold_out(X, y):
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    return make_pipeline(SelectKBest(k=20), LogisticRegression()).fit(X_train, y_train).score(X_test, y_test)


def fitted(scaler, rows):
    return scaler().fit(rows).transform


# For each cause: what to say of each attempt, or None for a cure.
CASES = {
    "scaling": [
        (None, neighbours(lambda old, new: [fitted(StandardScaler, old)] * 2)),
        (None, neighbours(lambda old, new: [fitted(MinMaxScaler, old)] * 2)),
        (
            "by themselves",
            neighbours(lambda old, new: [fitted(StandardScaler, old), fitted(StandardScaler, new)]),
        ),
        ("Closer", neighbours(lambda old, new: [fitted(StandardScaler, pd.concat([old, new]))] * 2)),
        ("labels badly", neighbours(lambda old, new: [np.asarray] * 2)),
    ],
    "target": [
        (None, with_feature(lambda rows: rows["snr"] / rows["snr"].median())),
        (
            "own label",
            with_feature(lambda rows: rows["snr"] - rows.groupby("label")["snr"].transform("median")),
        ),
        (
            "own label",
            with_feature(lambda rows: rows["label"].map(rows[:99].groupby("label")["snr"].median())),
        ),
        ("easy to tell apart", lambda rows: 0.5),
    ],
    "time": [
        (None, storms(TimeSeriesSplit(3))),
        (None, storms(KFold(3))),
        ("neighbouring hours", storms(KFold(3, shuffle=True, random_state=5))),
        ("really does follow", lambda hours: 0.0),
    ],
    "copies": [
        (None, balanced(after=500)),
        (None, balanced(class_weight="balanced")),
        ("both sides", balanced(before=500)),
        ("both sides", balanced(before=100)),
    ],
    "selection": [
        (None, hold_out),
        (
            None,
            lambda X, y: cross_val_score(make_pipeline(SelectKBest(k=5), LogisticRegression()), X, y).mean(),
        ),
        (
            "inside each fold",
            lambda X, y: cross_val_score(
                LogisticRegression(), SelectKBest(k=5).fit_transform(X, y), y
            ).mean(),
        ),
        ("really do tell", lambda X, y: cross_val_score(LogisticRegression(), X[:, :20], y).mean()),
    ],
    "metric": [
        (None, lambda *pair: metrics.f1_score(*pair, average="macro")),
        (None, lambda *pair: metrics.balanced_accuracy_score(*pair)),
        (None, lambda *pair: metrics.matthews_corrcoef(*pair)),
        ("no Tomte", lambda *pair: metrics.accuracy_score(*pair)),
        ("recall alone", lambda *pair: metrics.recall_score(*pair)),
        ("precision alone", lambda *pair: metrics.precision_score(*pair)),
    ],
}


@pytest.mark.parametrize(("number", "cause"), list(enumerate(CASES, 1)))
def test_the_cures_are_told_apart(number, cause):
    check = getattr(exercises, f"case_{number}").check
    for words, attempt in CASES[cause]:
        outcome = check(cause, attempt)
        assert outcome.status == ("wrong" if words else "right") and (words or "") in outcome.message, outcome
    cure = CASES[cause][0][1]
    assert "not the cause" in check("overfitting", cure).message
    assert "one word" in check("leak", cure).message
