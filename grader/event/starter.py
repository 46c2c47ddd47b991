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

_MODEL = """\
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.{module} import {estimator}
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

prepare = make_column_transformer(
    (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
    remainder=OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=30, sparse_output=False),
)
model = make_pipeline(prepare, {estimator}({settings}))
X, y = task.train[task.features], task.train[task.spec.target]"""

_VALIDATE = """\
ask = task.spec.prediction.ask  # predict or predict_proba, as this challenge needs
by_fold = [ask(model.fit(X.iloc[fit], y.iloc[fit]), X.iloc[held_out]) for fit, held_out in task.folds()]
task.grade_folds(by_fold)"""

_SUBMIT = """\
model.fit(X, y)
task.submit(ask(model, task.test[task.features]))"""


def _model(spec: Spec) -> str:
    if spec.prediction.asks_for_spread:
        return _MODEL.format(module="linear_model", estimator="BayesianRidge", settings="")
    estimator = "RandomForestClassifier" if spec.prediction.has_classes else "RandomForestRegressor"
    return _MODEL.format(module="ensemble", estimator=estimator, settings="n_estimators=30, n_jobs=-1")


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
            (
                "A simple model, for you to improve. It fills in holes, and turns categories into numbers.",
                _model(spec),
            ),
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
    closing = "After the close, `task.receipt()` gives your final entry's private score and its full report."
    cells.append({"cell_type": "markdown", "source": closing})
    notebook = {
        "cells": [cell | {"id": f"cell-{number}", "metadata": {}} for number, cell in enumerate(cells)],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1)
