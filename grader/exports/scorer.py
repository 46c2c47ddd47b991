"""Scores a Glitchlab challenge on another platform, with the standard library of Python 3.7 or later."""

from __future__ import annotations

import math
from collections import Counter


class ParticipantVisibleError(Exception):
    """Something that the entrant can fix."""


def plain(value: object) -> str:
    """A cell as text. Tools that read it as a number turn the class 1 into 1.0."""
    text = str(value).strip()
    return text[:-2] if text.endswith(".0") else text


def match(truth: dict[str, str], rows: list[tuple[str, str]], test_ids: set[str]) -> list[str]:
    """Predictions in the order of `truth`. The rows must cover `test_ids`, and nothing else."""
    predicted = dict(rows)
    problems = {
        "conflicting": [name for name, value in rows if predicted[name] != value],
        "not test ids": [name for name in predicted if name not in test_ids],
        "missing": sorted(test_ids - set(predicted)),
    }
    for problem, names in problems.items():
        if names:
            raise ParticipantVisibleError(f"{len(names)} ids are {problem}: {', '.join(names[:3])}.")
    return [predicted[name] for name in truth]


def check(values: list[str], classes: list[str]) -> None:
    for value in dict.fromkeys(values):
        try:
            valid = value in classes if classes else abs(float(value)) < 1e50
        except ValueError:
            valid = False
        if not valid:
            raise ParticipantVisibleError(
                f"{value[:60]!r} is not {'a class' if classes else 'a finite number'}."
            )


def scores(truth: list[str], predicted: list[str], classes: list[str]) -> dict[str, float]:
    """A regression has no classes."""
    rows = len(truth)
    if not classes:
        targets = [float(value) for value in truth]
        errors = [float(predicted[row]) - targets[row] for row in range(rows)]
        mean, squared = math.fsum(targets) / rows, math.fsum(error**2 for error in errors)
        spread = math.fsum((target - mean) ** 2 for target in targets)
        r2 = 1 - squared / spread if spread else 0.0
        return {"rmse": math.sqrt(squared / rows), "mae": math.fsum(map(abs, errors)) / rows, "r2": r2}
    actual, called = Counter(truth), Counter(predicted)
    hits = Counter(truth[row] for row in range(rows) if truth[row] == predicted[row])
    f1 = {name: 2 * hits[name] / total for name, total in (actual + called).items()}
    return {
        "f1_macro": math.fsum(f1.values()) / len(f1),
        "f1_micro": sum(hits.values()) / rows,
        "f1_weighted": math.fsum(f1[name] * actual[name] for name in f1) / rows,
        "error_rate": 1 - sum(hits.values()) / rows,
    }
