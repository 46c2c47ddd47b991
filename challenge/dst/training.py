"""Two ways to find the weights of a network with one hidden layer of tanh units.

Arrays have one column per sample, and the inputs end in a row of ones. The weights are one vector: each
hidden unit's input weights and bias, then the output weights, then the output's bias. A trainer yields
(weights, mean squared error), which ends when it can do no better.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from grader.errors import Refusal

Steps = Iterator[tuple[np.ndarray, float]]

_CHUNK = 2048  # samples whose Jacobian fits in the processor's cache
_MAX_DAMPING = 1e8


def split(weights: np.ndarray, inputs: int) -> tuple[np.ndarray, np.ndarray, float]:
    """The hidden layer's matrix, the output weights, and the output's bias."""
    units = (len(weights) - 1) // (inputs + 1)
    return weights[: units * inputs].reshape(units, inputs), weights[units * inputs : -1], weights[-1]


def forward(weights: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The output, and the hidden units."""
    first, second, bias = split(weights.astype(x.dtype), len(x))
    hidden = np.tanh(first @ x)
    return second @ hidden + bias, hidden


def jacobian(weights: np.ndarray, x: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """The derivative of each sample's output by each weight, with shape (weight, sample)."""
    first, second, _ = split(weights.astype(x.dtype), len(x))
    result = np.empty((len(weights), x.shape[1]), x.dtype)
    slopes = second[:, None] * (1 - hidden * hidden)
    np.multiply(slopes[:, None], x, out=result[: first.size].reshape(*first.shape, -1))
    result[first.size : -1], result[-1] = hidden, 1
    return result


def _errors(
    weights: np.ndarray, x: np.ndarray, y: np.ndarray, scale: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, float]:
    output, hidden = forward(weights, x)
    errors = output - y if scale is None else (output - y) * scale
    return errors, hidden, float(np.square(errors).mean(dtype=float))


def levenberg_marquardt(weights: np.ndarray, x: np.ndarray, y: np.ndarray, scale: np.ndarray | None) -> Steps:
    """Each step solves (J J' + damping) step = -J errors. `scale` multiplies each sample's error."""
    errors, hidden, loss = _errors(weights, x, y, scale)
    damping, identity = 0.01, np.eye(len(weights))
    while True:
        yield weights, loss
        curvature, gradient = np.zeros_like(identity), np.zeros_like(weights)
        for start in range(0, len(y), _CHUNK):
            part = slice(start, start + _CHUNK)
            slopes = jacobian(weights, x[:, part], hidden[:, part])
            if scale is not None:
                slopes *= scale[part]
            curvature += slopes @ slopes.T
            gradient += slopes @ errors[part]
        while True:
            if damping > _MAX_DAMPING:
                return
            try:
                factors = cho_factor(curvature + damping * len(y) * identity, check_finite=False)
                trial = weights - cho_solve(factors, gradient, check_finite=False)
                if (found := _errors(trial, x, y, scale))[2] < loss:
                    break
            except LinAlgError:
                pass  # rounding made the matrix indefinite, which more damping cures
            damping *= 4
        weights, (errors, hidden, loss), damping = trial, found, max(damping / 5, 1e-12)


def gradient_descent(
    weights: np.ndarray, x: np.ndarray, y: np.ndarray, scale: np.ndarray | None, rate: float, momentum: float
) -> Steps:
    """A step is `momentum` times the last, minus `rate` times the gradient of half the mean square error."""
    step, initial = np.zeros_like(weights), None
    while True:
        errors, hidden, loss = _errors(weights, x, y, scale)
        initial = initial or loss
        if not loss <= 1e4 * initial:
            raise Refusal(f"Gradient descent diverged with learning_rate={rate}. Use a smaller one.")
        yield weights, loss
        pull = (errors if scale is None else errors * scale) / len(y)
        by_input = split(weights, len(x))[1][:, None] * ((1 - hidden * hidden) @ (x * pull).T)
        step = momentum * step - rate * np.concatenate([by_input.ravel(), hidden @ pull, [pull.sum()]])
        weights = weights + step
