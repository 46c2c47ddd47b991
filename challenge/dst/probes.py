"""Questions a trained network with artificial inputs, and counts the training hours that back each answer."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.utils.validation import check_is_fitted

from challenge import checks
from challenge.dst.hours import MAX_LAG, lag_list, lagged, term
from challenge.dst.network import Network
from challenge.dst.recurrent import OutputRecurrent
from challenge.stamps import stamped
from grader.errors import Refusal, listing

RADIUS = 1.0
"""A training hour is near a point if it is within this many standard deviations, over all inputs together."""

DENSE = 10
"""With fewer training hours near it than this, an answer is an extrapolation."""

MAX_POINTS = 100_000


def sweep(
    model: Network | OutputRecurrent,
    vary: Mapping[Any, Iterable[float]],
    fixed: Mapping[Any, float] | None = None,
) -> pd.DataFrame:
    """The `output` on a grid of one or two inputs, with the `density` of training hours at each point.

    The other inputs are `fixed`, or else at their training medians.
    """
    network, axes = network_of(model), {name: list(values) for name, values in vary.items()}
    if len(axes) not in (1, 2) or not 0 < np.prod([len(each) for each in axes.values()]) <= MAX_POINTS:
        raise Refusal(f"Vary one or two inputs, over 1 to {MAX_POINTS:,} points in all.")
    _require_inputs([*axes, *(fixed or {})], network.inputs_)
    grid = pd.MultiIndex.from_product(axes.values(), names=list(axes)).to_frame(index=False)
    for name, median in network.training_.median().items():
        if name not in axes:
            grid[name] = (fixed or {}).get(name, median)
    return stamped(
        grid.assign(output=network.predict(grid), density=density(network, grid)), network.training_
    )


def pulse(
    model: OutputRecurrent,
    name: Any,
    height: float,
    hours: int = 6,
    length: int = 72,
    fixed: Mapping[Any, float] | None = None,
) -> pd.DataFrame:
    """The closed loop's `output` and `density`, when the input `name` is `height` from hour 0 for `hours`.

    Before and after, that input is zero. The others are `fixed`, or at their training medians.
    """
    network = network_of(model)
    _require_inputs([name, *(fixed or {})], list(getattr(model, "lags", {})))
    length = checks.whole(length, "length", 1, MAX_LAG)
    checks.positive(hours, "hours", length)
    usual = network.training_.median()
    medians = {each: usual[term(each, lag)] for each, lags in model.lags.items() for lag in lag_list(lags)}
    # The loop gets a long quiet spell in which to settle.
    table = pd.DataFrame(
        {**medians, name: 0.0, **(fixed or {})}, pd.RangeIndex(-MAX_LAG, length, name="hour")
    )
    table[name] = np.where((table.index >= 0) & (table.index < hours), height, table[name])
    output = model.run(table)
    inputs = lagged(table.assign(**{model.output_: output}), {model.output_: [1], **model.lags}).loc[-6:]
    return stamped(table.loc[-6:].assign(output=output, density=density(network, inputs)), network.training_)


def density(model: Network | OutputRecurrent, points: pd.DataFrame) -> np.ndarray:
    """How many training hours are near each row of `points`."""
    network = network_of(model)
    checks.table(points, "points", network.inputs_)
    wanted = checks.numbers(points[network.inputs_], "An artificial input") / network.spread_
    tree = KDTree(network.training_.to_numpy() / network.spread_, leafsize=64, balanced_tree=False)
    return tree.query_ball_point(wanted, RADIUS, return_length=True)


def network_of(model: Network | OutputRecurrent) -> Network:
    check_is_fitted(model)
    return model.network_ if isinstance(model, OutputRecurrent) else model


def _require_inputs(names: list[Any], known: list[Any]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise Refusal(
            f"{listing(unknown)} is not among the inputs: {listing(known, 12) or 'there are none'}."
        )
