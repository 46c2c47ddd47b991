"""Checks for the lesson "Autoencoders as feature extractors"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from challenge.course.lessons import exercise, question
from challenge.glitches.exercises.pretraining import frozen_classifier as frozen_classifier
from grader.exercises import models
from grader.exercises.checks import close, expect, require


@exercise(hint="Subtract, square, and then average over the features, which are along `axis=1`.")
def reconstruction_errors(answer: Callable[..., Any]) -> str:
    x, rebuilt = np.random.default_rng(0).normal(size=(2, 4, 6))
    squares = (x - rebuilt) ** 2
    found = answer(x, rebuilt)
    require(np.shape(found) == (4,), "Return one error per glitch: average along `axis=1`.")
    require(not close(found, squares.sum(axis=1)), "That is the sum over the features. Take their mean.")
    case = np.array([[1.0, 2, 3], [0, 0, 0]]), np.array([[2.0, 1, 5], [3, 0, 0]])
    expect(answer, case, [2, 3], "Each error is the mean of a row's squared differences, with no root.")
    return 'The mean over all glitches is the loss that Keras calls "mse".'


@exercise(
    hint="`np.linalg.eigvalsh` returns the eigenvalues from smallest to largest. Add up the dropped ones."
)
def pca_error(answer: Callable[..., Any], x_train: np.ndarray) -> str:
    random = np.random.default_rng(0)
    x = random.normal(size=(2000, 5)) @ random.normal(size=(5, 5))
    variances = np.linalg.eigvalsh(np.cov(x.T))
    found = answer(x.copy(), 2)
    require(not close(found, variances[3:].sum() / 5, 0.01), "That is the variance that is kept, not lost.")
    require(
        not close(found, variances[2:].sum() / 5, 0.01), "PCA keeps the largest. `eigvalsh` puts them last."
    )
    require(
        not close(found, variances[:3].sum(), 0.01) and not close(found, variances[:3].mean(), 0.01),
        "The error is a mean over all the features. Divide the lost variance by `x.shape[1]`.",
    )
    advice = "Add up all but the `kept` largest eigenvalues, and divide by the number of features."
    for kept in (2, 1):
        expect(answer, (x, kept), variances[:-kept].sum() / 5, advice, 0.01)
    return (
        f"For the training glitches it predicts {answer(x_train, 2):.3f}. Compare that with the errors above."
    )


@exercise(
    hint="Put two ReLU layers, of 64 and 32 units, before the code, and the same two in reverse after it. "
    "Train for about 50 epochs, with a learning rate of 0.005."
)
def deep_autoencoder(autoencoder: Any, encoder: Any, training: np.ndarray, rows: np.ndarray) -> str:
    rebuilt = models.rebuilt_by(autoencoder, rows)
    require(models.is_keras(encoder), "`encoder` should be a `keras.Model`, from the inputs to the code.")
    shared = {id(weights) for weights in autoencoder.weights}
    require(
        encoder.weights and all(id(weights) in shared for weights in encoder.weights),
        "`encoder` has layers of its own, which were not trained. Make it from the autoencoder's own input "
        "and code.",
    )
    width = np.shape(encoder.predict_on_batch(rows))[-1]
    require(width == 2, f"`encoder` gives {width} numbers for each glitch. The code should have 2.")
    error = np.mean((rebuilt - rows) ** 2)
    require(error > 0.02, "No code of 2 numbers is that good. Does the decoder get anything beside the code?")
    losses = [np.mean((models.output_of(autoencoder, x) - x) ** 2, axis=1) for x in (training, rows)]
    models.require_no_better_held_out(*losses)
    advice = "Has it hidden layers with activations on both sides of the code? If so, train it for longer."
    models.require_score(
        "reconstruction error on the validation rows", error, 0.12, advice, lower_is_better=True
    )
    return f"Two numbers rebuild a glitch with an error of {error:.3f}."


@question(right="c")
def wide_code() -> dict[str, str]:
    return {
        "a": "It would rebuild six random numbers just as well, so the low error says nothing about "
        "glitches.",
        "b": "It does just as well on new rows. Copying works for any row.",
        "c": "Only the narrow layer forced it to learn where glitches lie. Compare errors at one code size.",
    }


@question(right="a")
def no_activation() -> dict[str, str]:
    return {
        "a": "Linear layers in a row are one linear map, so the decoder reaches only a plane. PCA finds the "
        "best one.",
        "b": "The extra weights multiply out to one matrix on each side. Only an activation lets the "
        "surface bend.",
        "c": "PCA is given no labels either. Both minimise the same error.",
    }


@question(right="b")
def code_for_classes() -> dict[str, str]:
    return {
        "a": "Two classes may differ by a hair in one feature. Losing that costs the autoencoder almost "
        "nothing.",
        "b": "The autoencoder has never seen a label. Always compare with a model on the original features.",
        "c": "It can, as the forest did. The question is how much they have kept.",
    }
