"""The reference model for clips: three small convolutional networks, and boosted trees."""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils.validation import check_is_fitted

from challenge import checks
from challenge.classroom import quiet_tensorflow
from challenge.glitches.clips.spectrograms import spectrograms
from grader.errors import Refusal

BATCH = 32
MEMBERS = 3
"""Networks that agree on simulated clips often differ on real ones. Their mean is steadier."""
_DOUBT = 0.005
"""Added to the trees' probabilities, which come closer to zero than they deserve."""


class ClipNetwork(ClassifierMixin, BaseEstimator):
    """Classifies whitened clips, with three small CNNs and boosted trees. `series.reference_model` makes one.

    Parameters
    ----------
    epochs : int
        Passes over the training clips.
    random_state : int
        Seed of the first weights, and of the order of the clips.

    Attributes
    ----------
    classes_ : array of shape (classes,)
        After `fit`, the classes in the order of the columns of `predict_proba`.

    Examples
    --------
    >>> from challenge.glitches import series
    >>> clips = series.simulate(per_class=2)  # the default, 300, makes a good model
    >>> white = series.whiten(clips.strain)
    >>> model = series.reference_model(epochs=1).fit(white, clips.table["label"])
    >>> model.classes_[:3].tolist()
    ['Blip', 'Chirp', 'Extremely_Loud']
    >>> model.predict_proba(white).shape
    (18, 9)
    """

    def __init__(self, epochs: int = 16, random_state: int = 7) -> None:
        self.epochs = epochs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from labelled clips.

        Parameters
        ----------
        X : array of shape (clips, samples)
            Whitened strain at 4,096 Hz, 1 s or longer, with each glitch within 0.5 s of the middle.
        y : array of shape (clips,)
            Each clip's class.

        Returns
        -------
        ClipNetwork
            Itself.
        """
        epochs = checks.whole(self.epochs, "epochs")
        inputs = _inputs(X)
        labels = np.asarray(y)
        if labels.shape != (len(inputs),):
            raise Refusal(f"{len(inputs):,} clips need one label each, not the shape {labels.shape}.")
        classes, codes = np.unique(labels, return_inverse=True)
        quiet_tensorflow()
        import keras

        keras.utils.set_random_seed(self.random_state)
        network = _network(inputs.shape[1:], len(classes))
        steps = epochs * math.ceil(len(inputs) / BATCH)
        rate = keras.optimizers.schedules.CosineDecay(
            0.0, 0.9 * steps, warmup_target=0.004, warmup_steps=0.1 * steps
        )
        # Smoothed labels keep it from growing sure of details that only the simulator has.
        loss = keras.losses.CategoricalCrossentropy(label_smoothing=0.05)
        network.compile(keras.optimizers.Adam(rate), loss, jit_compile=False)
        targets = np.eye(len(classes))[codes, None].repeat(MEMBERS, axis=1)
        batches = _shifted_batches(inputs, targets, self.random_state)
        network.fit(batches, steps_per_epoch=steps, shuffle=False, verbose=0)
        self.trees_ = _trees(self.random_state).fit(_summaries(inputs), codes)
        self.classes_ = classes
        self.network_ = network
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """For clips `X` as in `fit`, the probability of each of `classes_`, of shape (clips, classes)."""
        check_is_fitted(self)
        inputs = _inputs(X)
        parts = [self.network_(inputs[first : first + 256]) for first in range(0, len(inputs), 256)]
        by_shape = np.concatenate(parts, dtype=float).mean(axis=1)
        by_loudness = self.trees_.predict_proba(_summaries(inputs))
        # A geometric mean, so that a class needs the support of both.
        probabilities = np.sqrt(by_shape * (by_loudness + _DOUBT))
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """For clips `X` as in `fit`, the most probable class of each, of shape (clips,)."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def _inputs(white: ArrayLike) -> np.ndarray:
    """Spectrograms in which noise is all but zero, so that a quiet band looks like an empty one."""
    return np.maximum(spectrograms(white) - 1, 0) / 2


def _summaries(inputs: np.ndarray) -> np.ndarray:
    """How loud each clip is, at its peak and on average: in each of 16 bands and 4 windows, and overall."""
    bands = inputs.reshape(len(inputs), 16, -1, inputs.shape[-1])
    peaks = bands.max(axis=2)
    means = bands.mean(axis=2)
    parts = [peaks, means, peaks.max(axis=1), peaks.max(axis=(1, 2))]
    return np.hstack([part.reshape(len(inputs), -1) for part in parts])


def _trees(seed: int) -> HistGradientBoostingClassifier:
    """Networks guess wildly at a shape that they have never seen. Trees on its loudness do not."""
    return HistGradientBoostingClassifier(
        max_iter=60,
        max_leaf_nodes=8,
        max_bins=63,
        l2_regularization=1,
        early_stopping=False,
        random_state=seed,
    )


def _shifted_batches(inputs: np.ndarray, targets: np.ndarray, seed: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Batches without end, each shifted in time so that none is learned by heart."""
    random = np.random.default_rng(seed)
    while True:
        for rows in np.array_split(random.permutation(len(inputs)), math.ceil(len(inputs) / BATCH)):
            yield np.roll(inputs[rows], random.integers(-12, 13), axis=2), targets[rows]


def _network(shape: tuple[int, ...], classes: int) -> Any:
    """The members side by side, each with its own loss. It gives the shape (clips, members, classes)."""
    import keras

    pictures = keras.Input(shape)
    return keras.Model(
        pictures, keras.ops.stack([_member(pictures, classes) for _ in range(MEMBERS)], axis=1)
    )


def _member(pictures: Any, classes: int) -> Any:
    from keras import layers

    features = pictures
    for filters, size, strides in [(16, (3, 4), (1, 4)), (24, 3, 2), (32, 3, (1, 2)), (48, 3, 2)]:
        features = layers.Conv2D(filters, size, strides, padding="same", activation="relu")(features)
    # It does not matter when a glitch came, but it does matter at which frequency.
    all_times = (1, features.shape[2])
    pooled = [layers.MaxPooling2D(all_times)(features), layers.AveragePooling2D(all_times)(features)]
    features = layers.Dropout(0.2)(layers.Flatten()(layers.Concatenate()(pooled)))
    features = layers.Dense(64, activation="relu")(features)
    return layers.Dense(classes, activation="softmax")(features)
