"""Right answers here take another route than the lessons' solutions, through a library where one exists."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, ParameterGrid, cross_val_predict, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.class_weight import compute_sample_weight

from challenge.glitches.exercises import (
    ensembles,
    overfitting_and_tuning,
    pipelines_and_searches,
    random_forest,
    rare_classes,
    xgboost,
)
from tests.helpers import assert_checks


def test_random_forest():
    votes = pd.DataFrame([list("abb"), list("abc"), list("cca"), list("aaa")]), pd.Series(list("bbca"))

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
    }
    assert_checks(random_forest, cases, elsewhere=["my_forest"])


def test_overfitting_and_tuning():
    cases = {
        "split": (
            lambda n, k, fold: list(KFold(k).split(range(n)))[fold],
            {
                "a leak": lambda n, k, fold: (np.arange(n), np.arange(fold, n, k)),
                "exactly once": lambda n, k, fold: train_test_split(np.arange(n), random_state=fold),
                "comes first": lambda n, k, fold: list(KFold(k).split(range(n)))[fold][::-1],
            },
        ),
    }
    assert_checks(overfitting_and_tuning, cases, elsewhere=["tuned_tree"])


def test_pipelines_and_searches():
    noise = np.random.default_rng(0).normal(size=(40, 50)), np.arange(40) % 2

    def pipeline(*steps):
        return make_pipeline(*steps, LogisticRegression()), *noise

    cases = {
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
    assert_checks(pipelines_and_searches, cases, elsewhere=["my_search"])


def test_xgboost():
    def stop(losses, patience):
        ends = [n for n in range(len(losses)) if n - np.argmin(losses[: n + 1]) >= patience]
        return np.argmin(losses[: min(ends, default=len(losses)) + 1])

    def against_the_last(losses, patience):
        best, rises = 0, 0
        for position in range(1, len(losses)):
            rises = 0 if losses[position] < losses[position - 1] else rises + 1
            best = position if losses[position] < losses[best] else best
            if rises >= patience:
                break
        return best

    cases = {
        "leaf_value": (
            lambda g, h, penalty: -sum(g) / (penalty + sum(h)),
            {"sign": lambda g, h, p: sum(g) / (sum(h) + p), "once": lambda g, h, p: -sum(g) / sum(h + p)},
        ),
        "best_round": (
            stop,
            {
                "give `3`, and yours gives `6`": lambda losses, patience: np.argmin(losses),
                "one before it": against_the_last,
            },
        ),
    }
    assert_checks(xgboost, cases, elsewhere=["booster", "my_entry"])


def test_rare_classes():
    cases = {
        "recall_at": (
            lambda chance, wanted, cut: metrics.recall_score(wanted, chance >= cut),
            {
                "precision": lambda chance, wanted, cut: metrics.precision_score(wanted, chance > cut),
                "all the glitches": lambda chance, wanted, cut: np.mean(wanted & (chance > cut)),
            },
        ),
        "balanced_weights": (
            lambda codes: compute_sample_weight("balanced", codes),
            {
                "per row": lambda c: 1 / np.bincount(c),
                "average weight": lambda c: 1 / np.bincount(c)[c],
                "average weight is 0.82": lambda c: len(np.bincount(c)) / np.bincount(c)[c],
            },
        ),
    }
    assert_checks(rare_classes, cases, elsewhere=["my_finder"])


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
    assert_checks(ensembles, cases, elsewhere=["my_stack"])
