"""Trains and asks a student's model file in a child process that is handed only the public files."""

import os
import runpy
import shutil
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from grader.errors import Refusal, abbreviate, listing
from grader.handins.process import Limits, hand_back, run_job
from grader.scoring.fitting import fit_and_ask
from grader.scoring.folder import Challenge
from grader.scoring.report import Report


def run_model_file(path: Path, task: Challenge, limits: Limits, cv: bool = False, **variables: str) -> Report:
    """Grade what the file's `make_model()` predicts for the test rows, or with `cv` in cross-validation.

    `variables` go into the child's environment.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        shutil.copytree(task.public, folder / "public", copy_function=shutil.copyfile)
        task.spec.for_participants().write(folder / "challenge.toml")
        result = run_job(__name__, [str(path.resolve()), "cv" if cv else "test"], folder, limits, **variables)
    try:
        if "error" in result:
            raise Refusal(abbreviate(result["error"], 600))
        answers = [np.array(each, dtype=object) for each in result.get("predictions") or [None]]
        return task.grade_folds(answers, path.name) if cv else task.grade(answers[0], path.name)
    except Refusal as refusal:
        cause = str(refusal).replace("The submission", "The result of predict()")
        raise Refusal(f"{abbreviate(path.name)}: {cause}") from refusal


def _predict(path: str, task: Challenge, cv: bool) -> list[Any]:
    names = runpy.run_path(path, run_name="model")
    if not callable(names.get("make_model")):
        raise Refusal("it defines no make_model(). See starter_model.py among the lessons.")
    numeric = task.train[task.features].select_dtypes(["number", "bool"]).columns
    features = list(names.get("FEATURES", numeric))
    if unknown := [name for name in features if name not in task.features]:
        raise Refusal(f"FEATURES names {listing(unknown)}, but the features are {listing(task.features, 9)}.")

    def make_model() -> Any:
        model = names["make_model"]()
        if isinstance(model, type):
            raise Refusal(f"make_model() returned the class itself. Add brackets: {model.__name__}().")
        if not (hasattr(model, "fit") and (hasattr(model, "predict") or hasattr(model, "predict_proba"))):
            raise Refusal(
                f"make_model() returned a {type(model).__name__}, which has no fit() and predict()."
            )
        return model

    try:
        answers = fit_and_ask(make_model, task, features, cv, bool(names.get("USE_WEIGHTS")))
    except Exception as error:
        if left_out := [name for name in task.features if name not in features and repr(name) in str(error)]:
            raise Refusal(f"it uses {listing(left_out)}. List the columns it needs in FEATURES.") from error
        raise
    return [each.tolist() for each in answers]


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
    here = Path.cwd()
    file, scored_on = sys.argv[1:]
    del sys.argv[1:]
    sys.path.append(str(Path(file).parent))
    try:
        hand_back(here, {"finished": True, "predictions": _predict(file, Challenge(here), scored_on == "cv")})
    except BaseException as problem:
        hand_back(here, {"finished": True, "error": _describe(problem, file)})
    os._exit(0)  # without waiting for threads that the model left running
