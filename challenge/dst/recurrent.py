"""Networks with a memory: of their own output, or of their hidden units."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from challenge import checks
from challenge.classroom import quiet_tensorflow
from challenge.dst.hours import (
    MAX_LAG,
    Timeline,
    as_table,
    columns_of,
    known_r2,
    lagged,
    row_times,
    target_for,
)
from challenge.dst.network import Network
from challenge.stamps import by_row
from grader.errors import Refusal, abbreviate


class OutputRecurrent(RegressorMixin, BaseEstimator):
    """A network whose first input is its output of an hour ago.

    In training that input is the measured value, so the loop is only implicit. `run` closes it.

    Parameters
    ----------
    network : Network
        The network to copy and train.
    lags : dict
        The other inputs, as for `lagged`: `{"vbs": [0], "pressure": [0, 1]}`.

    Attributes
    ----------
    network_ : Network
        The trained copy. Its inputs have names such as `dst(t-1)` and `vbs(t)`.

    Examples
    --------
    One step ahead is far easier than a free run:

    >>> from challenge import dst
    >>> omni = dst.simulate_omni()
    >>> loop = dst.OutputRecurrent(dst.Network(2, starts=1), {"vbs": [0]}).fit(omni, omni["dst"])
    >>> one_step = loop.predict(omni, omni["dst"]) - omni["dst"]
    >>> free = loop.run(omni) - omni["dst"]
    >>> bool(one_step.std() < free.std())
    True
    """

    def __init__(self, network: Network, lags: dict[Any, Any]) -> None:
        self.network = network
        self.lags = lags

    def fit(self, X: Any, y: Any) -> Self:
        """Train on `X`, which has a row for each hour, and on the measured output `y`."""
        table = as_table(X)
        self.output_ = getattr(y, "name", None) or "y"
        if self.output_ in self.lags:
            raise Refusal(f"{abbreviate(self.output_)} is fed back already. Leave it out of `lags`.")
        target = pd.Series(target_for(table, y), table.index, name=self.output_)
        self.network_ = clone(self.network).fit(self._inputs(table, target), target)
        return self

    def predict(self, X: Any, y: Any = None) -> pd.Series:
        """A Series for the rows of `X`: one step from the measured past `y`, or with no `y` a free run.

        It is NaN where an input is missing.
        """
        check_is_fitted(self, "network_")
        return self.run(X) if y is None else self.network_.predict(self._inputs(as_table(X), y))

    def run(self, X: Any, start: float | None = None) -> pd.Series:
        """A Series for the rows of `X`, running freely from the output `start`, or its training median.

        An hour with a missing input is NaN, and the loop coasts through it on the inputs' training medians.
        """
        check_is_fitted(self, "network_")
        table = as_table(X)
        timeline = Timeline.of(row_times(table), MAX_LAG)
        rows = self._inputs(table, np.zeros(len(table))).to_numpy(copy=True)
        rows[:, 0] = 0  # the loop supplies this input, so it is never missing
        self.network_.units_.check(dict(zip(self.network_.inputs_, rows.T, strict=True)))
        inputs = timeline.spread(rows)
        medians = self.network_.training_.median().to_numpy()
        gaps = np.isnan(inputs).any(axis=1)
        inputs[gaps] = medians

        before = medians[0] if start is None else checks.number(start, "start")
        first_complete = gaps.argmin()
        output = np.empty(timeline.size)
        output[first_complete:] = self.network_.feed_back(inputs[first_complete:], before)
        output[gaps] = np.nan
        return by_row(table, output[timeline.places], self.output_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the one-step predictions of `y` from `X`, on the complete hours, by any `sample_weight`."""
        return known_r2(target_for(as_table(X), y), self.predict(X, y), sample_weight)

    def _inputs(self, table: pd.DataFrame, y: Any) -> pd.DataFrame:
        table = table.copy()
        table[self.output_] = target_for(table, y)
        return lagged(table, {self.output_: [1], **self.lags})


def sequences(X: pd.DataFrame, y: Any, length: int = 96, step: int = 24) -> tuple[np.ndarray, np.ndarray]:
    """Cut a table into unbroken stretches, for a recurrent layer. Those that touch a gap are left out.

    Parameters
    ----------
    X : DataFrame
        The inputs, indexed as for `lagged`.
    y : Series or array of shape (rows,)
        The target.
    length : int
        Hours in a stretch, up to 1,000.
    step : int
        Hours from the start of one stretch to the next.

    Returns
    -------
    inputs : ndarray of shape (stretches, length, inputs)
        In single precision.
    targets : ndarray of shape (stretches, length, 1)
        The target in the same hours.

    Examples
    --------
    >>> import pandas as pd
    >>> from challenge import dst
    >>> table = pd.DataFrame({"vbs": [1, 2, 3, None, 5, 6], "dst": range(6)})
    >>> inputs, targets = dst.sequences(table[["vbs"]], table["dst"], length=2, step=2)
    >>> inputs[..., 0].tolist()
    [[1.0, 2.0], [5.0, 6.0]]
    """
    length = checks.whole(length, "length", 1, MAX_LAG)
    step = checks.whole(step, "step")
    table = as_table(X)
    rows = np.column_stack([*columns_of(table, table.columns).values(), target_for(table, y)])
    timeline = Timeline.of(row_times(table), memory=1)
    hourly = timeline.spread(rows)[1:]  # without the empty hour that comes first
    is_gap = np.isnan(hourly.sum(axis=1))

    starts = np.arange(0, len(hourly) - length + 1, step)
    hours = starts[:, None] + np.arange(length)
    unbroken = ~is_gap[hours].any(axis=1)
    if not unbroken.any():
        raise Refusal(f"No stretch of {length:,} hours is free of gaps. Use a shorter length.")
    stretches = hourly[hours[unbroken]].astype(np.float32)
    return stretches[..., :-1], stretches[..., -1:]


def elman(inputs: int, hidden: int = 8, seed: int = 0) -> Any:
    """An Elman network: each hidden unit sees the inputs, and all the hidden units of an hour ago.

    Parameters
    ----------
    inputs : int
        Columns in each hour.
    hidden : int
        How many tanh units. Each starts out keeping 0.9 of itself.
    seed : int
        Seeds Keras.

    Returns
    -------
    keras.Model
        Not compiled. It takes what `sequences` makes, and gives (stretches, hours, 1).

    Examples
    --------
    >>> from challenge import dst
    >>> dst.elman(inputs=2, hidden=4).count_params()
    33
    """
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
