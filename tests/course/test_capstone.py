"""The capstone's checks, on a table with text and gaps, for each usual kind, and with no private file."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from challenge.course.exercises import capstone
from grader import Challenge, Spec, write_challenge
from tests.helpers import assert_checks


@pytest.mark.parametrize(
    ("kind", "metric", "scoring"),
    [
        ("classification", "f1_macro", "f1_macro"),
        ("probabilities", "auc", "roc_auc"),
        ("regression", "rmse", "neg_root_mean_squared_error"),
    ],
)
def test_capstone(kind, metric, scoring, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"id": np.arange(900), "x": random.normal(size=900), "site": random.choice(["N", "S"], 900)}
    )
    value = table["x"] + 2 * (table["site"] == "N") + random.normal(0, 0.7, 900)
    classes = [] if kind == "regression" else ["high", "low"]
    table["y"] = np.where(value > 2, *classes) if classes else value
    table["x"] = table["x"].mask(random.random(900) < 0.05)
    spec = Spec(
        "t", "T", kind, "simulated", "id", "y", ["x", "site"], metric, classes, split={"method": "random"}
    )
    shutil.rmtree(write_challenge(tmp_path, spec, table[:800], table[800:]).folder / "private")
    task = Challenge(tmp_path)
    X, y = task.train[task.features], task.train["y"]
    Dummy, Forest = (
        (DummyClassifier, RandomForestClassifier) if classes else (DummyRegressor, RandomForestRegressor)
    )

    def pipeline(text=None, **settings):
        columns = make_column_transformer((text or OneHotEncoder(), ["site"]), remainder=SimpleImputer())
        return make_pipeline(columns, Forest(20, random_state=0, **{"min_samples_leaf": 10} | settings))

    def score(model, scoring=scoring):
        return cross_val_score(model, X, y, cv=task.folds(), scoring=scoring).mean()

    good = pipeline().fit(X, y)
    asked = task.test[task.features]
    answers = (
        pd.DataFrame(good.predict_proba(asked), columns=classes)
        if metric == "auc"
        else {"y": good.predict(asked)}
    )
    entry = task.test[["id"]].assign(**answers)
    cases = {
        "baseline_score": ((score(Dummy()), task), {"ranked by": (score(Dummy(), scoring=None), task)}),
        "model": (
            (good, score(good), task),
            {
                "does not clearly beat": (Dummy(), 0, task),
                "small decision tree": (pipeline("drop"), 0, task),
                "OneHotEncoder": (Forest(), 0, task),
                "had learned from": (good, 1.0 if classes else 0.3, task),
                "test rows do not have": (Dummy().fit(X.assign(ratio=1), y), 0, task),
            },
        ),
        "entry": ((entry, task), {"missing": (entry[1:], task), "DataFrame": (good.predict(asked), task)}),
    }
    assert_checks(capstone, cases)
