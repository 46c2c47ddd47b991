"""Checks for the lesson "Anomaly detection for beam optics"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="`flagged[faulty]` keeps the verdicts on faulty BPMs, and `flagged[~faulty]` the others.")
def two_rates(answer: Callable[..., Any]) -> str:
    faulty = pd.Series([True] * 4 + [False] * 10)
    found = answer(pd.Series([True] * 3 + [False] + [True] * 2 + [False] * 8), faulty)
    require(np.shape(found) == (2,), "Return two numbers: the recall, then the share of good BPMs accused.")
    require(not close(found[0], 0.6), "The first is the precision. Recall divides by the truly faulty BPMs.")
    require(close(found[0], 0.75), "With 3 of 4 faulty BPMs flagged, the first number should be 0.75.")
    require(close(found[1], 0.2), "Divide the false alarms by the number of good BPMs: here, 2 of 10.")
    return "Either is easy alone: flag everything, or nothing. Always quote both."


@exercise(hint="Square `rows - rebuilt`, take the mean with `axis=1`, and then the root.")
def rebuild_error(answer: Callable[..., Any]) -> str:
    rows = np.array([[3.0, -3.0], [1.0, 7.0], [2.0, 2.0]])
    found = answer(rows + 1, np.ones((3, 2)))
    require(np.shape(found) == (3,), "Return one number per row: average with `axis=1`.")
    require(not close(found, [9, 25, 4]), "That is the mean square. Take its root.")
    advice = "Square the differences, average them, and take the root, in that order."
    expect(answer, (rows + 1, np.ones((3, 2))), [3, 5, 2], advice)
    return "Training made the average of these small. The rows where it stayed large are the anomalies."


@exercise(hint="Compute `amplitude**2 / beta`, divide it by its own mean, and subtract 1.")
def beating(answer: Callable[..., Any]) -> str:
    beta, truth = np.array([30.0, 180.0, 100.0]), np.array([0.2, -0.3, 0.1])
    amplitude = 0.1 * np.sqrt(beta * (1 + truth))
    found, root = answer(amplitude, beta), np.sqrt(1 + truth)
    require(not close(found, 1 + truth), "That is the ratio of the betas. Subtract 1.")
    require(not close(found, root / root.mean() - 1), "Beta goes with the square of the amplitude.")
    advice = "Divide `amplitude**2 / beta` by its mean over the ring, to remove the kick, and subtract 1."
    expect(answer, (amplitude, beta), truth, advice)
    return (
        "A gain that is 20% too high reads as 44% of beta-beating. And through the mean, it moves every BPM."
    )


@exercise(
    hint="Make a classifier, and call `.fit(train[columns], train['label'])` with columns of your choice."
)
def my_classifier(answer: Any, train: pd.DataFrame, validation: pd.DataFrame) -> str:
    from sklearn.base import clone
    from sklearn.metrics import f1_score

    require(hasattr(answer, "feature_names_in_"), "Fit a scikit-learn classifier on columns of `train`.")
    require(set(answer.classes_) == {"faulty", "good"}, 'Its target should be the column "label".')
    # Fitted again, so that an answer that has seen the validation rings gains nothing.
    columns = answer.feature_names_in_
    predicted = clone(answer).fit(train[columns], train["label"]).predict(validation[columns])
    score = f1_score(validation["label"], predicted, average="macro")
    require(score >= 0.93, f"Its macro F1 is {score:.3f}. Which faults can its columns not show? Add more.")
    return f"Its macro F1 on the validation rings is {score:.3f}. Run the next cell to grade it."
