"""Scores a submission on another platform, with NumPy and Python 3.9 or later.

`standalone.py` puts this file under the kit's own rows.py and metrics.py, so the formulas are the same.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.scoring.metrics import METRICS
from grader.scoring.rows import Rows


class ParticipantVisibleError(Exception):
    """Something that the entrant can fix."""


def plain(value: object) -> str:
    """A cell as text. Tools that read it as a number turn the class 1 into 1.0."""
    text = str(value).strip()
    return text[:-2] if text.endswith(".0") else text


def match(
    scored_ids: list[str], entry: dict[str, list[Any]], task: dict[str, Any], allowed: set[str]
) -> np.ndarray:
    """The entry's predictions for the scored ids. It must hold every allowed id, and no other."""
    columns = task["columns"]
    if not {task["id"], *columns} <= set(entry):
        raise ParticipantVisibleError(f"The header must be {','.join([task['id'], *columns])}, with commas.")
    ids = [plain(name) for name in entry[task["id"]]]
    values = np.column_stack([_read(entry[name], task) for name in columns])
    row_of = {name: row for row, name in enumerate(ids)}
    problems = {
        "conflicting": [name for row, name in enumerate(ids) if (values[row] != values[row_of[name]]).any()],
        "not test ids": [name for name in row_of if name not in allowed],
        "missing": sorted(allowed - set(row_of)),
    }
    for problem, names in problems.items():
        if names:
            raise ParticipantVisibleError(f"{len(names)} ids are {problem}: {', '.join(names[:3])}.")
    predicted = values[[row_of[name] for name in scored_ids]]
    return predicted if len(columns) > 1 else predicted[:, 0]


def _read(cells: list[Any], task: dict[str, Any]) -> np.ndarray:
    read = class_codes if task["holds_names"] else _numbers
    return read(cells, task)


def class_codes(cells: list[Any], task: dict[str, Any]) -> np.ndarray:
    codes = {plain(name): code for code, name in enumerate(task["classes_as_read"])}
    for cell in cells:
        if plain(cell) not in codes:
            raise ParticipantVisibleError(f"{plain(cell)[:60]!r} is not a class.")
    return np.array([codes[plain(cell)] for cell in cells], dtype=int)


def _numbers(cells: list[Any], task: dict[str, Any]) -> np.ndarray:
    for cell in cells:
        try:
            valid = abs(float(cell)) < 1e50
        except ValueError:
            valid = False
        if not valid:
            raise ParticipantVisibleError(f"{str(cell)[:60]!r} is not a finite number.")
    return np.array(cells, dtype=float)


def checked_rows(
    truth: list[Any],
    weights: list[float],
    predicted: np.ndarray,
    task: dict[str, Any],
    faults: Callable[..., Any],
) -> Rows:
    for fault, wrong in faults(predicted).items():
        if wrong.any():
            raise ParticipantVisibleError(f"In some rows {fault}.")
    targets = class_codes(truth, task) if task["classes"] else np.array(truth, dtype=float)
    return Rows(
        targets, predicted, np.array(weights, dtype=float), task["classes"], task["signal"], task["totals"]
    )


def evaluate(metric: str, rows: Rows, task: dict[str, Any]) -> float:
    if metric == task["metric"] and task["own_metric"]:
        names: dict[str, Any] = {"__name__": "metric"}
        exec(task["own_metric"], names)
        weights = {task["weight_argument"]: rows.weights} if task["weight_argument"] else {}
        try:
            return float(names["score"](*rows.for_scikit_learn(), **weights))
        except Exception:  # whose words may quote the answers
            raise ParticipantVisibleError("The challenge's own metric failed on these predictions.") from None
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(METRICS[metric].formula(rows)[0])
