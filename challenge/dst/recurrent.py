"""Networks with a memory: of their own output, or of their hidden units."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from challenge import checks
from challenge.classroom import quiet_tensorflow
from challenge.dst.hours import MAX_LAG, Timeline, as_table, known_r2, lagged, target_for, values_of
from challenge.dst.network import Network
from challenge.stamps import by_row
from grader.errors import Refusal, abbreviate


class OutputRecurrent(RegressorMixin, BaseEstimator):
    """A `Network` whose first input is the output of an hour ago. `lags` gives the rest, as for `lagged`.

    In training that input is the measured value, so the loop is only implicit. `run` closes it.
    """

    def __init__(self, network: Network, lags: dict[Any, Any]) -> None:
        self.network, self.lags = network, lags

    def fit(self, X: Any, y: Any) -> Self:
        table = as_table(X)
        self.output_ = getattr(y, "name", None) or "y"
        if self.output_ in self.lags:
            raise Refusal(f"{abbreviate(self.output_)} is fed back already. Leave it out of `lags`.")
        target = pd.Series(target_for(table, y), table.index, name=self.output_)
        self.network_ = clone(self.network).fit(self._inputs(table, target), target)
        return self

    def predict(self, X: Any, y: Any = None) -> pd.Series:
        """One step from the measured past `y`, or with no `y` a free run. NaN where an input is missing."""
        check_is_fitted(self, "network_")
        return self.run(X) if y is None else self.network_.predict(self._inputs(as_table(X), y))

    def run(self, X: Any, start: float | None = None) -> pd.Series:
        """Free running, as for `LinearFilter.run`, with the training medians in place of the means."""
        check_is_fitted(self, "network_")
        table, network = as_table(X), self.network_
        grid = Timeline.of(table.index, MAX_LAG)
        rows = self._inputs(table, np.zeros(len(table))).to_numpy(copy=True)
        rows[:, 0] = 0
        inputs, usual = grid.spread(rows), network.training_.median().to_numpy()
        gaps = np.isnan(inputs).any(axis=1)
        inputs[gaps] = usual
        output, first = np.empty(grid.size), gaps.argmin()
        before = usual[0] if start is None else checks.number(start, "start")
        output[first:] = network.feed_back(inputs[first:], before)
        output[gaps] = np.nan
        return by_row(table, output[grid.places], self.output_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the one-step predictions, on the complete hours."""
        return known_r2(target_for(as_table(X), y), self.predict(X, y), sample_weight)

    def _inputs(self, table: pd.DataFrame, y: Any) -> pd.DataFrame:
        table = table.copy()
        table[self.output_] = target_for(table, y)
        return lagged(table, {self.output_: [1], **self.lags})


def sequences(X: pd.DataFrame, y: Any, length: int = 96, step: int = 24) -> tuple[np.ndarray, np.ndarray]:
    """Unbroken stretches for a recurrent layer, shaped (stretch, hour, input) and (stretch, hour, 1).

    One starts every `step` hours. Those that touch a gap are left out.
    """
    length, step = checks.whole(length, "length", 1, MAX_LAG), checks.whole(step, "step")
    table = as_table(X)
    grid = Timeline.of(table.index, 1)
    full = grid.spread(np.column_stack([values_of(table, table.columns), target_for(table, y)]))[1:]
    hours = np.arange(0, len(full) - length + 1, step)[:, None] + np.arange(length)
    stretches = full[hours[~np.isnan(full.sum(axis=1))[hours].any(axis=1)]].astype(np.float32)
    if not len(stretches):
        raise Refusal(f"No stretch of {length:,} hours is free of gaps. Use a shorter length.")
    return stretches[..., :-1], stretches[..., -1:]


def elman(inputs: int, hidden: int = 8, seed: int = 0) -> Any:
    """An uncompiled Keras model with an output for every hour. Each hidden unit sees all of an hour ago."""
    quiet_tensorflow()
    import keras

    keras.utils.set_random_seed(seed)
    # Units that start out remembering themselves learn a decay of many hours much sooner.
    memory = keras.initializers.Identity(0.9)
    small = keras.initializers.RandomNormal(stddev=0.05)
    layer = keras.layers.SimpleRNN(
        hidden, return_sequences=True, kernel_initializer=small, recurrent_initializer=memory
    )
    return keras.Sequential([keras.Input((None, inputs)), layer, keras.layers.Dense(1)])
