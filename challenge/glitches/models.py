"""The standard models and the reference, as scikit-learn estimators that take a challenge's table."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from challenge import libraries
from challenge.classroom import quiet_tensorflow
from challenge.estimators import NamedClasses
from challenge.glitches.data import FEATURES
from challenge.glitches.reference import ReferenceModel


class Perceptron(BaseEstimator):
    """A Keras network with one hidden layer of 70 tanh units and a softmax output, on class codes."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Perceptron":
        quiet_tensorflow()
        import keras

        keras.utils.set_random_seed(7)
        hidden = keras.layers.Dense(70, "tanh")
        output = keras.layers.Dense(int(y.max()) + 1, "softmax")
        self.network_ = keras.Sequential([keras.Input(X.shape[1:]), hidden, output])
        # A step of so small a network costs less than the call from Python that starts it.
        self.network_.compile(
            "adam", "sparse_categorical_crossentropy", steps_per_execution=256, jit_compile=True
        )
        self.network_.fit(X, y, epochs=100, verbose=0)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.network_(X))


def _six_features() -> Any:
    return make_column_transformer(("passthrough", FEATURES))


def random_forest() -> Pipeline:
    """Make the baseline `random-forest`: 100 trees with scikit-learn's defaults, on the six numeric features.

    Returns
    -------
    Pipeline
        Unfitted. It takes a table such as `task.train`, and picks its own columns.

    Examples
    --------
    >>> from challenge import glitches
    >>> from challenge.glitches.models import random_forest
    >>> task = glitches.load("simulated")
    >>> few = task.train[:500]
    >>> forest = random_forest().fit(few[task.features], few["label"])
    >>> task.grade(forest.predict(task.test)).metrics["f1_micro"].value > 0.6
    True
    """
    return make_pipeline(_six_features(), RandomForestClassifier(n_jobs=-1, random_state=7))


def xgboost() -> Pipeline:
    """100 rounds, with XGBoost's defaults."""
    return make_pipeline(
        _six_features(), NamedClasses(libraries.load("xgboost").XGBClassifier(random_state=7))
    )


def mlp() -> Pipeline:
    """The 6-70-22 network, on the time and the logarithms of the other features, standardised."""
    logarithms = make_column_transformer(
        ("passthrough", FEATURES[:1]), (FunctionTransformer(np.log10), FEATURES[1:])
    )
    return make_pipeline(logarithms, StandardScaler(), NamedClasses(Perceptron()))


MODELS: dict[str, Callable[[], Any]] = {
    "random-forest": random_forest,
    "xgboost": xgboost,
    "mlp": mlp,
    "reference": ReferenceModel,
}
