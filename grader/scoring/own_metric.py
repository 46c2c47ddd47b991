"""An organiser's own metric: a Python file that defines `score(truth, predicted)`.

It lives in private/, and is run only where the answers are.
"""

import inspect
import math
import runpy
import traceback
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from grader.errors import Refusal, abbreviate
from grader.scoring.answers import AnswerKey
from grader.scoring.intervals import Estimate
from grader.scoring.units import MIN_UNITS

HALVES = 64
"""How many halves of the test rows the function is called on, for its interval."""

_DIRECTIONS = {"lower_is_better": True, "higher_is_better": False, "greater_is_better": False}
_WEIGHT_NAMES = ["sample_weight", "weights", "weight"]


@lru_cache(maxsize=8)
def _load(path: Path, _source: bytes) -> dict[str, Any]:
    try:
        names = runpy.run_path(str(path), run_name="metric")
    except (Exception, SystemExit) as error:
        raise Refusal(
            f"{path.name} cannot be run: {_place(error, path)}: {abbreviate(error, 200)}"
        ) from error
    if not callable(names.get("score")):
        raise Refusal(f"{path.name} defines no function score(truth, predicted).")
    return names


def _names_in(path: Path) -> dict[str, Any]:
    try:
        return _load(path.resolve(), path.read_bytes())
    except OSError as error:
        raise Refusal(f"The metric's file {path} cannot be read: {error.strerror}.") from error


def _place(error: BaseException, path: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename).name == path.name]
    return type(error).__name__ + (f" in line {lines[-1]}" if lines else "")


def describe(path: Path) -> dict[str, Any]:
    """Check the file, and return the keys of challenge.toml that stand for it."""
    said = {
        bool(value) == _DIRECTIONS[name.lower()]
        for name, value in _names_in(path).items()
        if name.lower() in _DIRECTIONS
    }
    if len(said) > 1:
        raise Refusal(f"{path.name} says both that higher and that lower is better. Keep one.")
    return {"metric": path.stem, "metric_file": path.name, "lower_is_better": said == {True}}


def weight_argument(path: Path) -> str:
    """The name under which the file's `score` takes the rows' weights."""
    parameters = inspect.signature(_names_in(path)["score"]).parameters
    for name in _WEIGHT_NAMES:
        if name in parameters:
            return name
    raise Refusal(
        f"The rows have weights, so {path.name} must define score(truth, predicted, sample_weight)."
    )


def _scorer(key: AnswerKey, predicted: np.ndarray, path: Path) -> Callable[[np.ndarray], float]:
    """Scores the rows at the given positions. Each call gets copies, which the function may change."""
    score = _names_in(path)["score"]
    truth, given = key.rows(predicted).for_scikit_learn()
    weights = {weight_argument(path): key.weights} if key.spec.weight else {}

    def score_rows(chosen: np.ndarray) -> float:
        chosen_weights = {name: values[chosen] for name, values in weights.items()}
        try:
            return float(score(truth[chosen], given[chosen], **chosen_weights))
        except Exception as error:
            # Without the error's own words: they may quote the answers, and a team may read this.
            raise Refusal(
                f"The challenge's metric, {path.name}, failed on these predictions: {_place(error, path)}."
            ) from error

    return score_rows


def estimate(key: AnswerKey, predicted: np.ndarray) -> Estimate:
    """The score, and each unit's influence on it, by balanced half-samples (McCarthy 1969).

    The jackknife would need a smooth function, and an organiser's may hold a median or a threshold. Each
    half is counted twice, so that a sum keeps its size.
    """
    if key.metric_file is None:
        raise Refusal(f"Only the organiser has {key.spec.metric_file}, so only they can score by it.")
    score_rows = _scorer(key, predicted, key.metric_file)
    every_row = np.arange(len(predicted))
    value = score_rows(every_row)
    pool = key.units.pooled(HALVES - 1)
    influence = np.full(pool.max() + 1, math.nan)
    if len(influence) >= MIN_UNITS and math.isfinite(value):
        signs = _balanced_signs(len(influence))
        try:
            halves = [score_rows(np.repeat(every_row, 2 * (sign > 0)[pool])) for sign in signs[1:]]
        except Refusal:  # such as for a half that lacks a class. The score stands, with no interval
            halves = [math.nan] * (len(signs) - 1)
        # The first line of signs keeps every row, and so moves nothing.
        influence = np.append(0, np.array(halves) - value) @ signs / len(signs)
        influence *= len(influence) / (len(influence) - 1)  # as leaving a unit out would measure it
    return Estimate(value, influence, key.units.in_time)


def _balanced_signs(pools: int) -> np.ndarray:
    """Columns of a Hadamard matrix: each pool is in half of the samples, and each pair in a quarter."""
    signs = np.ones((1, 1))
    while len(signs) <= pools:
        signs = np.block([[signs, signs], [signs, -signs]])
    return signs[:, 1 : pools + 1]
