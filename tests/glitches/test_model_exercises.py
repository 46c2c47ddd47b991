import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import scale

from challenge.glitches.exercises import neural_network
from tests.helpers import assert_checks


def test_neural_network():
    import keras

    def network(hidden="relu", last="softmax"):
        layers = [keras.layers.Dense(9, hidden), keras.layers.Dense(9, hidden), keras.layers.Dense(22, last)]
        return keras.Sequential([keras.Input((8,)), *layers])

    def forward(bend=np.tanh, axis=1):
        return lambda x, w1, b1, w2, b2: softmax(bend(x @ w1 + b1) @ w2 + b2, axis=axis)

    cases = {
        "forward": (
            forward(),
            {
                "add up to 1": forward(axis=None),
                "tanh": forward(bend=np.array),
                "shapes do not fit": lambda x, w1, *rest: x * w1,
            },
        ),
        "standardise": (
            lambda old, new: (new - old.mean(0)) / old.std(0, ddof=1),
            {
                "its own mean": lambda old, new: scale(new),
                "column": lambda old, new: (new - old.mean()) / old.std(),
            },
        ),
        "my_network": (network(), {"softmax": network(last="sigmoid"), "activation": network(hidden=None)}),
    }
    assert_checks(neural_network, cases)
