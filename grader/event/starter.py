"""The notebook that an event hands out. Run unchanged, it makes a valid entry."""

import json

from grader.scoring.spec import Spec

_OPEN = """\
import os
from getpass import getpass

from challenge import open_challenge

token = os.environ.get("GLITCHLAB_TOKEN") or getpass("Your team's token: ")
task = open_challenge({address}, token=token)
task"""

_PREPARE = """\
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer

numbers = make_pipeline(SimpleImputer(strategy="median"), QuantileTransformer(n_quantiles=50))
prepare = make_column_transformer(
    (numbers, make_column_selector(dtype_include="number")),
    remainder=OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=30, sparse_output=False),
)
X, y = task.train[task.features], task.train[task.spec.target]"""

_FOR_CLASSES = """\
from sklearn.ensemble import RandomForestClassifier

model = make_pipeline(prepare, RandomForestClassifier(n_estimators=30, n_jobs=-1))"""

_FOR_NUMBERS = """\
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import StandardScaler

forest = RandomForestRegressor(n_estimators=30, n_jobs=-1)
# The forest learns the target in standard deviations from its mean, and answers in the target's own unit.
regressor = TransformedTargetRegressor(forest, transformer=StandardScaler(), check_inverse=False)
model = make_pipeline(prepare, regressor)"""

_ADD_ERROR_BARS = """\
from challenge.estimators import WithErrorBars

model = make_pipeline(prepare, WithErrorBars(regressor))"""

_VALIDATE = """\
ask = task.spec.prediction.ask  # predict or predict_proba, as this challenge needs
by_fold = [ask(model.fit(X.iloc[fit], y.iloc[fit]), X.iloc[held_out]) for fit, held_out in task.folds()]
task.grade_folds(by_fold)"""

_SUBMIT = """\
model.fit(X, y)
task.submit(ask(model, task.test[task.features]))"""


def _modelling_steps(spec: Spec) -> list[tuple[str, str]]:
    """The prose and the code that lead to an unfitted `model`."""
    kind = spec.prediction
    steps = [
        (
            "First prepare the features. This fills in holes, turns categories into numbers, and replaces "
            "each number by its quantile, from 0 to 1. Without that last step the units would matter: to a "
            "tree, all charges in coulombs look like zero.",
            _PREPARE,
        ),
        ("A simple model, for you to improve.", _FOR_CLASSES if kind.has_classes else _FOR_NUMBERS),
    ]
    if kind.asks_for_spread:
        steps.append(
            (
                "This challenge also asks for error bars. The simplest is one for all rows: the model's "
                "error on training rows that were held back from it. Can you tell which rows are harder?",
                _ADD_ERROR_BARS,
            )
        )
    return steps


def starter_notebook(spec: Spec, address: str) -> str:
    """The text of the .ipynb file. It asks for the token in a way that leaves it out of the saved file."""
    steps = [
        (
            "# Your first entry\n\nRun every cell, and your team is on the leaderboard. The first asks for "
            "your token, which is not saved in this notebook, and downloads the data. Later it also works "
            "with no network.",
            _OPEN.format(address=json.dumps(address)),
        ),
        (
            "These are the rows to learn from. `task.public` is the folder with all the files.",
            "task.train.head()",
        ),
    ]
    if spec.features:
        steps += [
            *_modelling_steps(spec),
            (
                "Cross-validation costs you no entry, and gives a full report. Choose your models by it.",
                _VALIDATE,
            ),
            ("Now learn from all the rows, and hand in. This uses one of your team's entries.", _SUBMIT),
        ]
    else:
        steps.append(
            (
                "`README.md` in that folder says what to learn from. Start with a constant guess.",
                'task.submit(task.public / "sample_submission.csv")',
            )
        )
    cells: list[dict[str, object]] = []
    for prose, code in steps:
        cells.append({"cell_type": "markdown", "source": prose})
        cells.append({"cell_type": "code", "source": code, "outputs": [], "execution_count": None})
    closing = (
        "After the close, `task.receipt()` displays your final entry's full report. "
        "`task.receipt().private` holds its scores on the private rows, by metric."
    )
    cells.append({"cell_type": "markdown", "source": closing})
    notebook = {
        "cells": [cell | {"id": f"cell-{number}", "metadata": {}} for number, cell in enumerate(cells)],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1)
