"""Checks for the lesson "Measuring a classifier"."""

from collections.abc import Callable
from typing import Any

import numpy as np

from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require

_PETS = np.array([[5, 3, 0], [2, 3, 1], [0, 2, 11]])
_PAIR = np.array([[8, 2], [4, 1]])


@exercise(
    hint="`confusion.diagonal()` holds the right answers, and `confusion.sum()` counts all the answers."
)
def error_rate(answer: Callable[..., Any]) -> str:
    found = answer(_PETS.copy())
    require(np.ndim(found) == 0, "Return one number for the whole matrix.")
    require(not close(found, 19 / 27), "That is the accuracy. The error rate counts the wrong answers.")
    require(not close(found, 8), "That is the number of mistakes. Divide it by the number of animals.")
    for confusion, right in [(_PETS, 8 / 27), (_PAIR, 0.4)]:
        expect(answer, (confusion,), right, "Divide what is off the diagonal of `confusion` by its total.")
    return "8 of the 27 animals are wrong. Every score in this lesson can be read off the matrix."


@exercise(hint="`confusion.sum(axis=0)` adds up each column, and `confusion.sum(axis=1)` each row.")
def precisions(answer: Callable[..., Any]) -> str:
    found = answer(_PETS.copy())
    require(np.shape(found) == (3,), "Return one number per class. Start from `confusion.diagonal()`.")
    require(
        not close(found, [5 / 8, 3 / 6, 11 / 13]),
        "That is recall. Precision divides by how many were called that class: the column sums.",
    )
    for confusion, right in [(_PETS, [5 / 7, 3 / 8, 11 / 12]), (_PAIR, [2 / 3, 1 / 3])]:
        expect(answer, (confusion,), right, "Divide the diagonal of `confusion` by its column sums.")
    return 'Only 3 in 8 of the answers "dog" can be trusted. Sum along the other axis, and you have recall.'


@exercise(hint="For micro, add up the TP column and the FP column first. For macro, average the last column.")
def two_averages(micro: Any, macro: Any) -> str:
    require(not close(micro, 0.4, 0.03), "That is the macro average. Micro adds up the counts first.")
    require(not close(micro, 13 / 93, 0.01), "Micro precision divides by TP + FP, not by FP alone.")
    require(close(micro, 13 / 106, 0.03), "For `micro`, divide all the TP by all the TP and FP together.")
    require(close(macro, 0.4, 0.01), "For `macro`, take the plain mean of the four precisions.")
    return (
        "Micro is 13/106 = 0.12 and macro 0.4. B makes 100 of the 106 predictions, but is one class in four."
    )


@exercise(hint="A row sums to TP + FN and a column to TP + FP. Find each class's F1, and then their mean.")
def macro_f1(answer: Callable[..., Any]) -> str:
    hits, actual, called = _PETS.diagonal(), _PETS.sum(axis=1), _PETS.sum(axis=0)
    each, precision, recall = 2 * hits / (actual + called), (hits / called).mean(), (hits / actual).mean()
    found = answer(_PETS.copy())
    require(np.ndim(found) == 0, "Those are the classes' own scores. Return their mean.")
    require(not close(found, 19 / 27), "That is micro F1. Find each class's F1 before you average.")
    require(not close(found, each @ actual / 27), "That is weighted F1. Give every class the same weight.")
    require(
        not close(found, 2 * precision * recall / (precision + recall)),
        "That is the F1 of the averages. Take each class's F1 first, and average last.",
    )
    require(
        not close(found, (precision + recall) / 2), "F1 is the harmonic mean of the two, not the plain mean."
    )
    for confusion, right in [(_PETS, each.mean()), (_PAIR, 43 / 88)]:
        expect(answer, (confusion,), right, "Find each class's F1 from `confusion`, and take their mean.")
    return "That is the score that the challenge ranks by."
