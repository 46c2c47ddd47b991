"""Helps a check to judge a trained model by what it does, whichever way the student built it.

A model is a scikit-learn or XGBoost estimator, a pipeline, a search or a Keras model. The usual mistakes
raise `Wrong`, with a message that names them.
"""

import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from grader.errors import abbreviate, listing
from grader.exercises.checks import Wrong, require

__all__ = [
    "class_losses",
    "classes_from",
    "columns_used",
    "find",
    "is_keras",
    "output_of",
    "parts",
    "rebuilt_by",
    "require_no_better_held_out",
    "require_score",
    "require_trained",
    "require_unseen",
]


def is_keras(model: Any) -> bool:
    """Whether it is a Keras model. Asking does not import Keras, which takes seconds.

    Parameters
    ----------
    model : object
        The student's answer.

    Returns
    -------
    bool

    Examples
    --------
    >>> from sklearn.neural_network import MLPClassifier
    >>> from grader.exercises.models import is_keras
    >>> is_keras(MLPClassifier())
    False
    """
    keras = sys.modules.get("keras")  # a student who has a Keras model has imported Keras
    return keras is not None and isinstance(model, keras.Model)


def parts(model: Any) -> Iterator[Any]:
    """The model and all that it is made of.

    Parameters
    ----------
    model : object
        The student's answer.

    Yields
    ------
    object
        The model, and then a search's winner, a pipeline's steps, a vote's or a stack's members, or a
        network's layers, each with its own parts. A forest's trees are left out.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from sklearn.svm import SVC
    >>> from grader.exercises.models import parts
    >>> [type(part).__name__ for part in parts(make_pipeline(StandardScaler(), SVC()))]
    ['Pipeline', 'StandardScaler', 'SVC']
    """
    yield model
    inner = [getattr(model, "best_estimator_", None), getattr(model, "regressor_", None)]
    inner += [step[1] for name in ("steps", "transformers_") for step in getattr(model, name, [])]
    inner += [*getattr(model, "named_estimators_", {}).values(), getattr(model, "final_estimator_", None)]
    inner += getattr(model, "layers", [])
    if not hasattr(model, "estimators_"):  # an ensemble's `estimator_` is only the pattern for its members
        inner.append(getattr(model, "estimator_", None))
    for each in inner:
        if each is not None:
            yield from parts(each)


def find(model: Any, *kinds: type) -> Any:
    """Find the estimator that an exercise asks for, even inside a pipeline or a search.

    Parameters
    ----------
    model : object
        The student's answer.
    *kinds : class
        The classes that will do.

    Returns
    -------
    object or None
        The first of its `parts` that is of one of them.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from sklearn.svm import SVC
    >>> from grader.exercises.models import find
    >>> find(make_pipeline(StandardScaler(), SVC(C=10)), SVC).C
    10
    >>> find(SVC(), StandardScaler) is None
    True
    """
    return next((part for part in parts(model) if isinstance(part, kinds)), None)


def columns_used(model: Any) -> list[Any] | None:
    """The columns that a model learned from.

    Parameters
    ----------
    model : object
        The student's answer.

    Returns
    -------
    list or None
        Those of the DataFrame that it was fitted on, less any that a `ColumnTransformer` drops unread. None
        if it is not fitted, or was fitted on an array.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from challenge import glitches
    >>> from grader.exercises.models import columns_used
    >>> train = glitches.load("simulated").train
    >>> columns_used(DecisionTreeClassifier().fit(train[["snr", "duration"]], train["label"]))
    ['snr', 'duration']
    """
    if not hasattr(model, "feature_names_in_"):
        return None
    first = next(part for part in parts(model) if not {"steps", "best_estimator_"} & set(dir(part)))
    entries = getattr(first, "transformers_", [])
    # scikit-learn 1.6 lists the remaining columns by number, and warns that this will change.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        listed = [each for _, step, columns in entries if step != "drop" for each in np.atleast_1d(columns)]
    by_name = listed and all(isinstance(each, str) for each in listed)
    return [name for name in model.feature_names_in_ if name in listed or not by_name]


def require_trained(model: Any) -> None:
    """Fail whatever is not a trained model, such as its class, its predictions or its history.

    Parameters
    ----------
    model : object
        The student's answer.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from grader.exercises.models import require_trained
    >>> require_trained(Ridge())
    Traceback (most recent call last):
    grader.exercises.checks.Wrong: The model has not learned anything yet. Call its `fit` method.
    """
    require(not isinstance(model, type), "That is the class itself. Add brackets to make a model of it.")
    require(
        type(model).__name__ != "History",
        "That is the history that Keras's `fit` returns. Call `fit` on its own line, and keep the model.",
    )
    require(
        hasattr(model, "fit"),
        f"That is a `{type(model).__name__}`. The check needs the model, not its predictions or score.",
    )
    if is_keras(model):
        require(
            model.compiled, "The network is not compiled. Give `compile` an optimiser and a loss, then `fit`."
        )
        steps = model.optimizer is not None and int(model.optimizer.iterations)
        require(steps, "The network has not been trained since it was compiled. Call its `fit` method.")
        return
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        if hasattr(model, "__sklearn_tags__"):
            check_is_fitted(model)
    except NotFittedError:
        raise Wrong("The model has not learned anything yet. Call its `fit` method.") from None


def output_of(model: Any, rows: Any) -> np.ndarray:
    """What a trained model gives for some rows, whichever of their columns the student chose.

    Parameters
    ----------
    model : object
        The student's answer. It must pass `require_trained`.
    rows : DataFrame or array of shape (rows, ...)
        Of a DataFrame, a model that was fitted on one gets the columns that it learned from. It fails if it
        learned from any other, so leave the target out.

    Returns
    -------
    array of shape (rows,) or (rows, outputs)
        What its `predict` returns.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LinearRegression
    >>> from grader.exercises.models import output_of
    >>> train = pd.DataFrame({"volts": [1, 2, 3], "night": [7, 7, 8], "amps": [2, 4, 6]})
    >>> new = pd.DataFrame({"volts": [10], "night": [9]})
    >>> output_of(LinearRegression().fit(train[["volts"]], train["amps"]), new).round(3).tolist()
    [20.0]
    >>> output_of(LinearRegression().fit(train, train["amps"]), new)
    Traceback (most recent call last):
    grader.exercises.checks.Wrong: It learned from the column amps, which new rows do not offer.
    """
    require_trained(model)
    if is_keras(model):
        rows = np.asarray(rows, dtype="float32")
        try:
            return np.asarray(model.predict_on_batch(rows))
        except Exception as error:
            shape = getattr(model, "input_shape", ("?",))[1:]
            raise Wrong(
                f"The network takes rows of shape {shape}, and these have {rows.shape[1:]}."
            ) from error
    require(hasattr(model, "predict"), f"A `{type(model).__name__}` has no `predict` method.")
    learned_from = columns_used(model)
    expected = getattr(model, "n_features_in_", None)
    if learned_from is not None and hasattr(rows, "columns"):
        strangers = [name for name in learned_from if name not in rows.columns]
        require(
            not strangers, f"It learned from the column {listing(strangers)}, which new rows do not offer."
        )
        rows = rows[learned_from]
    elif expected is not None and np.ndim(rows) == 2:
        given = np.shape(rows)[1]
        require(
            expected == given, f"It learned from {expected} columns, and the rows to predict have {given}."
        )
    with warnings.catch_warnings(action="ignore"):  # such as of column names, if it was fitted on an array
        return np.asarray(model.predict(rows))


def classes_from(model: Any, rows: Any, truth: Any, names: Sequence[Any] | None = None) -> np.ndarray:
    """The class that a trained model predicts for each row. A network's highest score decides.

    Parameters
    ----------
    model : object
        The student's answer. It must pass `require_trained`.
    rows : DataFrame or array of shape (rows, ...)
        As for `output_of`.
    truth : array of shape (rows,)
        The true classes. A model that predicts none of them fails, as one fitted to another target.
    names : list, optional
        The class that each of the numbers 0, 1, 2, ... stands for, in case the model was fitted on those.

    Returns
    -------
    array of shape (rows,)
        Spelled as in `truth`.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from grader.exercises.models import classes_from
    >>> on_numbers = DecisionTreeClassifier().fit([[30], [40], [150], [200]], [1, 1, 0, 0])
    >>> classes_from(on_numbers, [[35], [180]], ["Tomte", "Blip"], names=["Blip", "Tomte"]).tolist()
    ['Tomte', 'Blip']
    """
    output = output_of(model, rows)
    truth = np.asarray(truth)
    if output.ndim == 2:
        output = output.argmax(axis=1) if output.shape[1] > 1 else (output[:, 0] > 0.5).astype(int)
    require(
        output.dtype.kind != "f" or (output % 1 == 0).all(),
        "It predicts numbers in between the classes. Use a classifier, not a regressor.",
    )
    if names is not None and output.dtype.kind in "iuf" and truth.dtype.kind not in "iuf":
        require(
            0 <= output.min() <= output.max() < len(names), "It predicts numbers that stand for no class."
        )
        output = np.asarray(names)[output.astype(int)]
    require(
        set(output.tolist()) & set(truth.tolist()),
        f"It predicts `{abbreviate(output[0])}`, where a class looks like `{abbreviate(truth[0])}`. "
        "Was it fitted to the right target?",
    )
    return output


def rebuilt_by(autoencoder: Any, rows: np.ndarray) -> np.ndarray:
    """What a trained autoencoder makes of some rows. It fails if that has the wrong shape or range, or NaN.

    Parameters
    ----------
    autoencoder : object
        The student's answer. It must pass `require_trained`.
    rows : array of shape (rows, inputs)
        Standardised.

    Returns
    -------
    array of shape (rows, inputs)

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from grader.exercises.models import rebuilt_by
    >>> rows = np.random.default_rng(0).normal(size=(50, 3))
    >>> rebuilt_by(Ridge().fit(rows, rows), rows).shape
    (50, 3)
    >>> rebuilt_by(Ridge().fit(rows, rows[:, :2]), rows)
    Traceback (most recent call last):
    grader.exercises.checks.Wrong: It gives rows of shape (2,). An autoencoder gives back its input's, (3,).
    """
    rebuilt = output_of(autoencoder, rows)
    require(
        rebuilt.shape == rows.shape,
        f"It gives rows of shape {rebuilt.shape[1:]}. An autoencoder gives back its input's, "
        f"{rows.shape[1:]}.",
    )
    require(np.isfinite(rebuilt).all(), "It gives NaN. Lower the learning rate, and build it again.")
    require(
        (rebuilt.min() < 0 or rows.min() >= 0) and (np.abs(rebuilt).max() > 1 or np.abs(rows).max() <= 1),
        "Its outputs cannot reach the range of its inputs. Give the last layer no activation, and train it "
        "for longer.",
    )
    return rebuilt


def require_unseen(score: float, beyond_belief: float, lower_is_better: bool = False) -> None:
    """Fail a score that no honest model reaches on held-out rows.

    Parameters
    ----------
    score : float
        The model's, on rows that it should not have learned from.
    beyond_belief : float
        A score this good fails. Set it well beyond the best honest model that you can make.
    lower_is_better : bool
        True for an error or a loss.

    Examples
    --------
    >>> from grader.exercises.models import require_unseen
    >>> require_unseen(0.84, beyond_belief=0.95)
    >>> require_unseen(1.0, beyond_belief=0.95)
    Traceback (most recent call last):
    grader.exercises.checks.Wrong: It scores 1.00 on rows that it should never have seen, ...
    """
    require(
        score > beyond_belief if lower_is_better else score < beyond_belief,
        f"It scores {score:.2f} on rows that it should never have seen, which no honest model does. "
        "Were they among those that you gave to `fit`, or is the target among the features?",
    )


def class_losses(network: Any, rows: Any, truth: Any) -> np.ndarray:
    """The cross-entropy of each row, for `require_no_better_held_out`.

    Parameters
    ----------
    network : object
        The student's trained Keras model, which ends in a softmax.
    rows : array of shape (rows, ...)
        Its inputs.
    truth : array of shape (rows,)
        Each row's class, as a number from 0.

    Returns
    -------
    array of shape (rows,)
        Minus the natural logarithm of the probability that it gives the true class, and 16.1 at most.

    Examples
    --------
    A network that knows nothing of two classes loses ln 2 on every row.

    >>> import keras
    >>> import numpy as np
    >>> from grader.exercises.models import class_losses
    >>> rows = np.zeros((2, 1))
    >>> truth = np.array([0, 1])
    >>> network = keras.Sequential([keras.Input((1,)), keras.layers.Dense(2, "softmax")])
    >>> network.compile("sgd", "sparse_categorical_crossentropy")
    >>> history = network.fit(rows, truth, verbose=0)
    >>> [round(float(loss), 2) for loss in class_losses(network, rows, truth)]
    [0.69, 0.69]
    """
    belief = output_of(network, rows)[np.arange(len(rows)), truth]
    return -np.log(np.clip(belief, 1e-7, 1))


def require_no_better_held_out(training_losses: np.ndarray, validation_losses: np.ndarray) -> None:
    """Fail a network that does clearly better on the validation rows than on the training rows.

    A network keeps no record of its rows, but it does best on those that it learned from. The bar is three
    standard errors of the difference between the mean losses.

    Parameters
    ----------
    training_losses, validation_losses : array of shape (rows,)
        The loss of each row, such as its squared error or its `class_losses`.

    Examples
    --------
    >>> import numpy as np
    >>> from grader.exercises.models import require_no_better_held_out
    >>> losses = np.random.default_rng(0).exponential(size=500)
    >>> require_no_better_held_out(losses, 1.2 * losses)
    >>> require_no_better_held_out(losses, 0.5 * losses)
    Traceback (most recent call last):
    grader.exercises.checks.Wrong: It does clearly better on the validation rows ...
    """
    lead = training_losses.mean() - validation_losses.mean()
    error = np.sqrt(sum(each.var() / len(each) for each in (training_losses, validation_losses)))
    require(
        lead <= 3 * error,
        "It does clearly better on the validation rows than on the training rows, so it seems to have "
        "learned from them. Build it again, and fit it to the training rows.",
    )


def require_score(what: str, score: float, target: float, advice: str, lower_is_better: bool = False) -> None:
    """Fail a score that misses its target, and tell the student both.

    Parameters
    ----------
    what : str
        The score's name, as it reads after "Its".
    score : float
        The model's.
    target : float
        The worst score that passes.
    advice : str
        What the student should try next.
    lower_is_better : bool
        True for an error or a loss.

    Examples
    --------
    >>> from grader.exercises.models import require_score
    >>> require_score("RMSE in nT", 14.27, 12, "Add the wind's speed.", lower_is_better=True)
    Traceback (most recent call last):
    grader.exercises.checks.Wrong: Its RMSE in nT is 14.3, and should be at most 12. Add the wind's speed.
    """
    reached = score <= target if lower_is_better else score >= target
    bound = "at most" if lower_is_better else "at least"
    require(reached, f"Its {what} is {score:.3g}, and should be {bound} {target:.3g}. {advice}")
