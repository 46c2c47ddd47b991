"""What the checks of several lessons ask of a glitch classifier, and of a submission."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from grader.errors import abbreviate
from grader.exercises.checks import require
from grader.exercises.models import classes_from, parts, require_score, require_unseen

BEYOND_BELIEF = 0.95
"""An accuracy that no model of the table's features reaches on rows that it has not seen."""


def macro_f1(truth: Any, predicted: Any) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(truth, predicted, average="macro"))


def predictions(model: Any, rows: pd.DataFrame, truth: Any) -> np.ndarray:
    """Its classes for these rows. A model that was fitted on class numbers is read in alphabetical order."""
    return classes_from(model, rows, truth, names=np.unique(truth).tolist())


def rows_fitted(model: Any) -> int | None:
    """How many rows it learned from, if any of its parts keeps a record."""
    for part in parts(model):
        if hasattr(part, "n_samples_fit_"):
            return int(part.n_samples_fit_)
        if hasattr(part, "tree_"):
            return int(part.tree_.n_node_samples[0])
        if hasattr(part, "estimators_samples_"):
            return int(max(sample.max() for sample in part.estimators_samples_)) + 1
    return None


def require_held_out(model: Any, train: pd.DataFrame, validation: pd.DataFrame) -> None:
    """Fail a model that learned from just as many rows as `validation` has, alone or with `train`."""
    seen = rows_fitted(model) or 0
    for name, count in {"validation": len(validation), "task.train": len(train) + len(validation)}.items():
        require(
            not count - 3 < seen <= count,  # a forest's samples may all miss the last row or two
            f"It learned from the {count:,} rows of `{name}`. "
            "Keep the validation rows out of `fit`, or they cannot judge it.",
        )


def require_only(model: Any, train: pd.DataFrame, validation: pd.DataFrame) -> None:
    """Fail a model that learned from the validation rows, or from more rows than `train` has."""
    require_held_out(model, train, validation)
    seen = rows_fitted(model) or 0
    require(
        seen <= len(train),
        f"It learned from {seen:,} rows, but `train` has only {len(train):,}. "
        "Keep the validation rows out of `fit`, or they cannot judge it.",
    )


def validated_f1(model: Any, rows: pd.DataFrame, truth: Any, target: float, advice: str) -> float:
    """Its macro F1 on validation rows, which must reach the target without a leak."""
    predicted = predictions(model, rows, truth)
    require_unseen(np.mean(predicted == np.asarray(truth)), BEYOND_BELIEF)
    score = macro_f1(truth, predicted)
    require_score("macro F1 on the validation rows", score, target, advice)
    return score


def submitted_labels(file: Any, test: pd.DataFrame, classes: Any) -> np.ndarray:
    """The labels of a well-formed submission file, in the order of `test`."""
    require(
        file is not None, "`to_csv` returns `None`. Call it on its own line, and give the check the name."
    )
    require(isinstance(file, str | Path), "Save the table with `to_csv`, and give the check the file's name.")
    require(Path(file).is_file(), f"There is no file `{abbreviate(file)}` yet. Write it with `to_csv`.")
    table = pd.read_csv(file, dtype=str, keep_default_na=False)
    require({"id", "label"} <= set(table.columns), "The file needs the two columns `id` and `label`.")
    require(
        sorted(table["id"]) == sorted(test["id"]),
        f"It should have each of the {len(test):,} ids of `task.test` once. "
        "Did you use training or validation rows, or drop some?",
    )
    labels = table.set_index("id")["label"][test["id"]]
    require(not labels.str.isdigit().any(), "The labels are class numbers. Turn them back into names.")
    require((labels != "").all(), "Some labels are empty. Were they predicted for the rows of `task.test`?")
    for stranger in set(labels) - set(classes):
        require(False, f"There is no class `{abbreviate(stranger)}`.")
    return labels.to_numpy()
