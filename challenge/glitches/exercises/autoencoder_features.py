"""Checks for the lesson "Autoencoders as feature extractors"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from challenge.course.lessons import exercise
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
        f"For the training glitches it predicts {answer(x_train, 2):.3f}. Compare that with the table above."
    )


@exercise(
    hint="Set `encoder.trainable`, and then follow the definition of `pretrained`, with this one encoder."
)
def frozen_classifier(answer: Callable[..., Any]) -> str:
    import keras

    encoder = keras.Sequential([keras.Input((6,)), keras.layers.Dense(5, "tanh")])
    network = answer(encoder)
    require(isinstance(network, keras.Model), "Return a `keras.Sequential([...])`.")
    require(
        encoder in network.layers, "Put the argument `encoder` itself in the list, so its weights are kept."
    )
    outputs = np.asarray(network(np.random.default_rng(0).normal(size=(4, 6))))
    require(outputs.shape == (4, 22), "End with a `Dense` layer of 22 units, one per class.")
    require(close(outputs.sum(axis=1), np.ones(4), 1e-4), 'The last layer needs `activation="softmax"`.')
    require(not encoder.trainable_weights, "The encoder would still learn. Set `encoder.trainable = False`.")
    require(network.trainable_weights, "Now nothing can learn. Freeze only the encoder.")
    return (
        "Fewer free weights need fewer labels. You can unfreeze the rest later, and go on with small steps."
    )
