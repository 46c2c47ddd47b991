"""Small challenges for tests, and the trial that every exercise's check must pass."""

import inspect
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from grader import Spec, write_challenge
from grader.exercises.checks import OUTCOME_TYPE, Exercise, Outcome
from grader.scoring.answers import AnswerKey
from grader.scoring.kinds import KINDS


def needs_program(*names):
    """Skip the test if one is missing, but fail it in CI."""
    for name in names:
        if not shutil.which(name):
            (pytest.fail if os.environ.get("GLITCHLAB_REQUIRE_DATA") else pytest.skip)(f"needs {name}")


def make_spec(classes=(), **keys):
    kind = keys.pop("kind", "classification" if classes else "regression")
    defaults = {
        "name": "toy",
        "title": "Toy",
        "data": "real",
        "id": "id",
        "target": "label",
        "metric": KINDS[kind].default_metric,
        "split": {"method": "random"},
    }
    return Spec(kind=kind, features=["x"], classes=list(classes), **defaults | keys)


def make_key(truth, classes=0, weights=None, groups=None, **keys):
    """An answer key in memory: of `classes` classes called c0, c1, ..., or else of numbers."""
    spec = make_spec([f"c{code}" for code in range(classes)], **keys)
    ids = [f"r{row}" for row in range(len(truth))]
    weights = np.ones(len(ids)) if weights is None else np.asarray(weights, float)
    units = spec.units(len(ids), None if groups is None else list(groups))
    return AnswerKey(spec, ids, np.asarray(truth, int if classes else float), weights, units)


def make_challenge(folder, answers, **keys):
    """A challenge folder from {id: target}. Its training ids are those with `t` in front."""
    test = pd.DataFrame({"id": list(answers), "x": 1.5, "label": list(answers.values())})
    classes = sorted({value for value in answers.values() if isinstance(value, str)})
    return write_challenge(folder, make_spec(classes, **keys), test.assign(id="t" + test["id"]), test)


def assert_checks(module, cases, elsewhere=()):
    """Try each exercise of a lesson with a blank, a right and some plausibly wrong answers.

    `cases[name]` is `(right, {words of the message: wrong answer})`. A tuple is several arguments.
    `elsewhere` names the exercises that have a test of their own.
    """
    exercises = {name: each for name, each in vars(module).items() if isinstance(each, Exercise)}
    # tests/test_lessons.py tries the questions, and an exercise from another lesson is tried with that one.
    own = re.findall(r"^@exercise\(.*?^def (\w+)", inspect.getsource(module), re.MULTILINE | re.DOTALL)
    assert set(own) - set(elsewhere) <= set(cases) <= set(exercises)
    for name, (right, wrongs) in cases.items():

        def check(answer, exercise=exercises[name]):
            return exercise.check(*answer) if isinstance(answer, tuple) else exercise.check(answer)

        assert check(...).status == "not tried"
        assert check(right).status == "right", (name, check(right))
        assert wrongs
        for words, wrong in wrongs.items():
            outcome = check(wrong)
            assert outcome.status == "wrong" and words in outcome.message, (name, words, outcome)


def outcomes(notebook):
    """The last result of each check in an executed notebook."""
    outputs = (output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", []))
    found = [Outcome(**data[OUTCOME_TYPE]) for data in outputs if OUTCOME_TYPE in data]
    return {outcome.exercise: outcome for outcome in found}
