"""Checks for the lesson "Convolutional networks"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from challenge.course.lessons import exercise, question
from grader.exercises import models
from grader.exercises.checks import close, expect, require

TARGET = 0.9


@exercise(hint="Output `i` is `values[i : i + len(kernel)] @ kernel`. Stop while the kernel still fits.")
def slide(answer: Callable[..., Any]) -> str:
    series, kernel = np.random.default_rng(0).normal(size=12), np.array([1.0, -2, 0.5, 3])
    found = np.asarray(answer(series.copy(), kernel.copy()))
    require(
        found.shape == (9,), f"4 weights fit into 12 samples at 9 places, not in the shape {found.shape}."
    )
    require(
        not close(found, np.convolve(series, kernel, "valid")),
        "`np.convolve` reverses the kernel. A network's layer, in spite of its name, does not.",
    )
    advice = "Multiply each stretch by the kernel, and add it up."
    expect(answer, (np.array([1.0, 4, 2, 0]), np.array([2.0, -1])), [-2, 6, 4], advice)
    expect(answer, (series, kernel), np.correlate(series, kernel), advice)
    return "With a waveform as its kernel, this is the matched filter with which LIGO finds mergers."


@exercise(hint="A filter has one weight for each sample of each input channel, and one bias.")
def weight_count(answer: Callable[..., Any]) -> str:
    found = answer(16, 9, 8)
    require(found != 16 * 9 * 8, "Nearly. Each filter has a bias too.")
    require(found not in (16 * 9, 16 * 10), "Each filter looks at all the input channels at once.")
    for case, right in [((16, 9, 8), 1168), ((3, 5, 1), 18)]:
        expect(answer, case, right, "Count one filter's weights, then multiply by `filters`.")
    return "The length of the series does not enter. That is why a convolution needs so few examples."


def _judge(network: Any, training: tuple[Any, Any], validation: tuple[Any, Any], advice: str) -> str:
    clips, truth = validation
    shape, classes = models.output_of(network, clips[:2]).shape[1:], len(np.unique(truth))
    require(
        shape == (classes,),
        f"For one clip it gives the shape {shape}, and should give {classes} probabilities. Put a global "
        f"pooling, or `Flatten()`, before a last `Dense` layer of {classes} units.",
    )
    require(
        any("Conv" in type(part).__name__ for part in models.parts(network)),
        "It has no convolutional layer. A dense network must learn each shape again at every position.",
    )
    score = np.mean(models.classes_from(network, clips, truth) == truth)
    require(
        score > 0.3,
        "It has learned hardly anything. Did you fit it to the prepared clips and `y_train`, with a softmax "
        "at the end?",
    )
    require(
        score < 1,
        "It makes no mistake at all, though some glitches are lost in the noise. Did it learn from these "
        "clips?",
    )
    models.require_no_better_held_out(
        models.class_losses(network, *training), models.class_losses(network, *validation)
    )
    models.require_score("share of right answers on the validation clips", score, TARGET, advice)
    return f"It gets {score:.1%} of the validation clips right, with {network.count_params():,} weights."


@exercise(
    hint="Use three `Conv1D` layers of 16 to 32 filters, with strides or pooling between them, and then the "
    "global pooling. Train for about 15 epochs, with a learning rate of 0.003."
)
def cnn_1d(network: Any, training: tuple[Any, Any], validation: tuple[Any, Any]) -> str:
    advice = (
        "Add layers with strides or pooling between them, end with a global pooling, or train for longer."
    )
    return _judge(network, training, validation, advice)


@exercise(
    hint="Use two `Conv2D` layers of 12 to 24 filters, then a `MaxPooling2D((1, n))` with `n` as large as "
    "the time axis still is. `cnn_2d.summary()` shows each layer's shape."
)
def cnn_2d(network: Any, training: tuple[Any, Any], validation: tuple[Any, Any]) -> str:
    return _judge(
        network, training, validation, "Pool over time but not over frequency, or train for longer."
    )


@question(right="a")
def longer_clips() -> dict[str, str]:
    return {
        "a": "The same kernels are tried at more positions. Only the output grows.",
        "b": "That is true of a dense layer, which has a weight for each input. A kernel is shared by all "
        "positions.",
        "c": "Only the number of filters, their width and the number of channels count.",
    }


@question(right="c")
def why_keep_frequency() -> dict[str, str]:
    return {
        "a": "Their numbers do not matter. The question is which of the two a class depends on.",
        "b": "It can work along both, and does in networks for photographs.",
        "c": "A hum at 60 Hz is the mains, and one at 20 Hz is not. Pool only over what should not matter.",
    }


@question(right="b")
def simulated_score() -> dict[str, str]:
    return {
        "a": "They were held out from training, but came from the same simulator, with the same "
        "simplifications.",
        "b": "The score measures the simulator as much as the network. Real glitches have shapes that it "
        "never drew.",
        "c": "A softmax shares its belief among the classes that it knows. It can be sure, and wrong, about "
        "anything unfamiliar.",
    }
