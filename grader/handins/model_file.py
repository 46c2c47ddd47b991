"""Trains and asks a student's model file in a child process that is handed only the public files."""

import os
import re
import runpy
import shutil
import sys
import tempfile
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from grader.errors import Refusal, abbreviate, listing
from grader.handins.process import Limits, hand_back, run_job
from grader.scoring.folder import Challenge
from grader.scoring.report import Report


def run_model_file(path: Path, task: Challenge, limits: Limits, **variables: str) -> Report:
    """Grade what the file's `make_model()` predicts. `variables` go into the child's environment."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        shutil.copytree(task.folder / "public", folder / "public", copy_function=shutil.copyfile)
        replace(task.spec, split={}, rules={}).write(folder / "challenge.toml")
        result = run_job(__name__, [str(path.resolve())], folder, limits, **variables)
    try:
        if "error" in result:
            raise Refusal(abbreviate(result["error"], 600))
        return task.grade(np.array(result.get("predictions"), dtype=object), path.name)
    except Refusal as refusal:
        cause = str(refusal).replace("The submission", "The result of predict()")
        raise Refusal(f"{abbreviate(path.name)}: {cause}") from refusal


def _predict(path: str, task: Challenge) -> Any:
    names = runpy.run_path(path, run_name="model")
    if not callable(names.get("make_model")):
        raise Refusal("it defines no make_model(). See starter_model.py among the lessons.")
    train, test = (table.set_index(task.spec.id) for table in (task.train, task.test))
    features = list(names.get("FEATURES", train[task.features].select_dtypes(["number", "bool"]).columns))
    if unknown := [name for name in features if name not in task.features]:
        raise Refusal(f"FEATURES names {listing(unknown)}, but the features are {listing(task.features, 9)}.")
    model = names["make_model"]()
    if isinstance(model, type):
        raise Refusal(f"make_model() returned the class itself. Add brackets: {model.__name__}().")
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise Refusal(f"make_model() returned a {type(model).__name__}, which has no fit() and predict().")
    targets = train[task.spec.target]
    if task.spec.classes and all(re.fullmatch(r"0|-?[1-9]\d{0,8}", name) for name in task.spec.classes):
        targets = targets.astype(int)  # as pandas would have read them
    try:
        return _fit_and_predict(model, train[features], targets, test[features]).tolist()
    except Exception as error:
        if left_out := [name for name in task.features if name not in features and repr(name) in str(error)]:
            raise Refusal(f"it uses {listing(left_out)}. List the columns it needs in FEATURES.") from error
        raise


def _fit_and_predict(model: Any, features: Any, targets: Any, asked: Any) -> np.ndarray:
    try:
        model.fit(features, targets)
    except ValueError as error:
        if "Invalid classes inferred" not in str(error):
            raise
        # XGBoost takes only the codes 0, 1, 2, ..., and a pipeline cannot encode its target.
        classes, codes = np.unique(targets, return_inverse=True)
        model.fit(features, codes)
        return classes[model.predict(asked)]
    return np.asarray(model.predict(asked))


def _describe(error: BaseException, path: str) -> str:
    if isinstance(error, Refusal):
        # The kit's loaders find no data in this process, on purpose.
        loaded = "GLITCHLAB_OFFLINE" in str(error)
        return (
            "it loads data itself. A model gets its rows from fit()."
            if loaded
            else " ".join(str(error).split())
        )
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    return f"{type(error).__name__}{f' in line {lines[-1]}' if lines else ''}: {' '.join(str(error).split())}"


if __name__ == "__main__":
    here, file = Path.cwd(), sys.argv.pop()
    sys.path.append(str(Path(file).parent))
    try:
        hand_back(here, {"finished": True, "predictions": _predict(file, Challenge(here))})
    except BaseException as problem:
        hand_back(here, {"finished": True, "error": _describe(problem, file)})
    os._exit(0)  # without waiting for threads that the model left running
