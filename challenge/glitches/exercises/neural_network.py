"""Checks for the lesson "A neural network in Keras"."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from challenge.course.lessons import exercise
from grader.exercises.checks import Wrong, close, require


@exercise(hint="`@` is the matrix product. For the softmax, divide by `.sum(axis=1, keepdims=True)`.")
def forward(answer: Callable[..., Any]) -> str:
    random = np.random.default_rng(0)
    x, w1, b1, w2, b2 = (random.normal(size=shape) for shape in [(5, 6), (6, 7), (7,), (7, 3), (3,)])
    try:
        found = np.asarray(answer(x, w1, b1, w2, b2))
    except ValueError as error:
        raise Wrong(
            f"The shapes do not fit: {str(error).strip()}. Multiply matrices with `@`, as in `x @ W1`, "
            "and give the softmax's sum `axis=1, keepdims=True`."
        ) from error
    scores = np.tanh(x @ w1 + b1) @ w2 + b2
    require(
        found.shape == (5, 3), f"5 glitches and 3 classes should give the shape (5, 3), not {found.shape}."
    )
    require(not close(found, scores), "Those are the scores. Turn them into probabilities with the softmax.")
    require(
        close(found.sum(axis=1), np.ones(5)), "Each row should add up to 1. Sum over the classes: `axis=1`."
    )
    require(
        not close(found, softmax((x @ w1 + b1) @ w2 + b2, axis=1)), "The hidden layer needs its `np.tanh`."
    )
    advice = "Each layer is a matrix product plus its bias, and then `np.tanh` or the softmax."
    require(close(found, softmax(scores, axis=1)), f"The probabilities are not the right ones. {advice}")
    return "That is all that Keras computes when it predicts."


@exercise(hint="Call `fit` on one array and `transform` on the other.")
def standardise(answer: Callable[..., Any]) -> str:
    random = np.random.default_rng(0)
    training, new = random.normal([0, 50], [1, 10], (2000, 2)), random.normal([3, 20], [2, 1], (40, 2))
    found = np.asarray(answer(training.copy(), new.copy()))
    require(found.shape == new.shape, "Return the scaled `new` rows, and only those.")
    require(
        np.abs(found.mean(axis=0)).max() > 1e-6,
        "That scales `new` by its own mean, so loud glitches would look ordinary. Fit on `training`.",
    )
    require(
        close(found, (new - training.mean(axis=0)) / training.std(axis=0), 1e-3),
        "Subtract each column's mean in `training`, and divide by that column's standard deviation there.",
    )
    return "A glitch now gets the same inputs, whichever other glitches it arrives with."


@exercise(hint="Copy the definition of `better`, and change the hidden layers. Keep the input and output.")
def my_network(answer: Any) -> str:
    import keras

    require(isinstance(answer, keras.Model), "`my_network` should be a `keras.Sequential([...])`.")
    require(answer.built, "Start the list with `keras.Input((8,))`, so that Keras knows the input's size.")
    require(
        answer.input_shape == (None, 8), f"It takes {answer.input_shape[-1]} inputs, but `prepared` gives 8."
    )
    require(answer.output_shape == (None, 22), "The last layer needs 22 units, one per class.")
    *hidden, last = [layer for layer in answer.layers if isinstance(layer, keras.layers.Dense)]
    outputs = np.asarray(answer(np.random.default_rng(0).normal(size=(4, 8))))
    require(close(outputs.sum(axis=1), np.ones(4), 1e-4), 'The last layer needs `activation="softmax"`.')
    require(len(hidden) >= 2, "Give it at least two `Dense` layers before the last one.")
    bends = [
        layer
        for layer in answer.layers[: answer.layers.index(last)]
        if getattr(layer, "activation", keras.activations.linear) is not keras.activations.linear
        or "LU" in type(layer).__name__
    ]
    require(len(bends) >= 2, "Each hidden layer needs an activation. Without one, two layers act as one.")
    return f"It has {answer.count_params():,} weights to learn. Train it, and watch its two curves."
