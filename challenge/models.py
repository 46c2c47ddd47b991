"""The built-in models for any challenge: an instrument's own where it has them, otherwise general ones."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from challenge import libraries
from grader.scoring.fitting import fit_and_ask
from grader.scoring.folder import Challenge
from grader.scoring.report import Report

NAMES = ["random-forest", "xgboost", "mlp", "reference"]
_INSTRUMENTS = ["glitches", "lhc", "dst"]


def _general(name: str, classify: bool) -> Any:
    """A model for a table of numbers and categories, with holes, that has the same skill in any unit.

    Trees work in 32-bit floats, and take values within 1e-7 of each other for equal. That would wipe out a
    charge in coulombs or the seconds of a GPS time, so they are shown each number's quantile instead.
    """
    from sklearn import ensemble, neural_network, tree
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, QuantileTransformer, StandardScaler

    from challenge.estimators import NamedClasses, StandardisedTarget

    def make(module: Any, family: str, **settings: Any) -> Any:
        return getattr(module, family + ("Classifier" if classify else "Regressor"))(**settings)

    def boosted() -> Any:
        return make(libraries.load("xgboost"), "XGB", random_state=7)

    def network() -> Any:
        layers = make(neural_network, "MLP", hidden_layer_sizes=[70], activation="tanh", random_state=7)
        return make_pipeline(StandardScaler(), layers)

    def blend() -> Any:
        members = [("boosted", boosted()), ("extra", make(ensemble, "ExtraTrees", n_jobs=-1, random_state=7))]
        return make(ensemble, "Voting", estimators=members, **{"voting": "soft"} if classify else {})

    makers: dict[str, Callable[[], Any]] = {
        "small-tree": partial(
            make, tree, "DecisionTree", max_leaf_nodes=8, min_samples_leaf=10, random_state=7
        ),
        "random-forest": partial(make, ensemble, "RandomForest", n_jobs=-1, random_state=7),
        "xgboost": boosted,
        "mlp": network,
        "reference": blend,
    }
    model = makers[name]()
    numbers = make_pipeline(
        SimpleImputer(strategy="median", add_indicator=True),
        QuantileTransformer(n_quantiles=50, subsample=None),
    )
    categories = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=30, sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=categories
    )
    return make_pipeline(columns, NamedClasses(model) if classify else StandardisedTarget(model))


def _own_models(task: Challenge) -> dict[str, Callable[[], Any]]:
    instrument = task.spec.instrument
    if instrument == "glitch-clips":  # whose models need the attached files as well as the rows
        return import_module("challenge.glitches.clips.models").models_for(task)
    return import_module(f"challenge.{instrument}.models").MODELS if instrument in _INSTRUMENTS else {}


def _maker(name: str, task: Challenge) -> Callable[[], Any]:
    from challenge.estimators import WithErrorBars

    spec = task.spec
    make = _own_models(task).get(name) or partial(_general, name, spec.prediction.has_classes)
    return (lambda: WithErrorBars(make())) if spec.prediction.asks_for_spread else make


def predict_with(name: str, task: Challenge) -> np.ndarray:
    """Train one of `NAMES` on the challenge's training rows, and predict its test rows."""
    return fit_and_ask(_maker(name, task), task, task.features, cv=False)[0]


def cross_validate(name: str, task: Challenge) -> Report:
    """Score one of `NAMES`, or a "small-tree", on the training rows alone."""
    return task.grade_folds(fit_and_ask(_maker(name, task), task, task.features, cv=True), name)
