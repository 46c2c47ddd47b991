"""Re-runs a student's lesson notebook in a child process, and records what the kit's own checks say."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any, cast

from challenge import choice, paths
from challenge.course.lessons import exercises_of, sources
from challenge.registry import Unavailable
from grader.errors import Refusal, abbreviate
from grader.exercises.checks import Exercise, Outcome
from grader.handins.gradebook import Marks
from grader.handins.process import Limits, hand_back, run_job
from grader.reading.tables import MAX_BYTES

_IMPORT = re.compile(r"challenge\.\w+\.exercises import (\w+)")


def _read(path: Path) -> tuple[str, list[str]]:
    """Which lesson a notebook is, and its code cells. Its saved outputs are never looked at."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Refusal(f"{path.name} is over the limit of {MAX_BYTES // 10**6} MB. Clear its outputs.")
        notebook = json.loads(path.read_bytes())
        cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
        stated = notebook.get("metadata", {}).get("glitchlab", {}).get("lesson", "").partition("_")[2]
    except (json.JSONDecodeError, UnicodeError, LookupError, TypeError, AttributeError) as error:
        raise Refusal(f"{path.name} is not a readable notebook. Save it again from JupyterLab.") from error
    # Some editors drop the metadata, but a lesson still imports its exercises.
    for lesson in [stated, *_IMPORT.findall("\n".join(cells))]:
        if lesson in sources():
            return lesson, cells
    raise Refusal(f"{path.name} is not one of the lessons. Start from a copy that `glitchlab lab` made.")


def run_notebook(path: Path, data: str, limits: Limits) -> Marks:
    """Mark every exercise of the lesson, on "real" or "simulated" data. A failed cell stops no other."""
    lesson, _ = _read(path)
    places = {"GLITCHLAB_DATA": paths.mirror(), "GLITCHLAB_CACHE": paths.cache()}
    variables = {name: str(folder.resolve()) for name, folder in places.items() if folder}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        result = run_job(__name__, [str(path.resolve()), data], Path(scratch), limits, **variables)
    if "unavailable" in result:
        raise Unavailable(result["unavailable"])
    checked = result.get("outcomes", {})
    outcomes = [
        Outcome(name, *checked.get(name, ["not tried", "Never reached."])) for name in exercises_of(lesson)
    ]
    errors = result.get("errors", []) + ([f"It {result['error']}"] if "error" in result else [])
    return Marks(path.name, sources()[lesson].stem, data, outcomes, errors)


def _execute(path: Path, here: Path) -> dict[str, Any]:
    from IPython.core.interactiveshell import InteractiveShell

    from grader.exercises.notebooks import solutions

    lesson, cells = _read(path)
    state: dict[str, Any] = {"outcomes": {}, "errors": []}

    def recording(exercise: Exercise) -> Any:
        original = Exercise(**{name.lstrip("_"): value for name, value in vars(exercise).items()}).check

        def check(*answers: Any) -> Outcome:
            outcome = original(*answers)
            state["outcomes"][outcome.exercise] = outcome.status, abbreviate(outcome.message, 300)
            return outcome

        return check

    checks = {name: recording(exercise) for name, exercise in exercises_of(lesson).items()}
    for name, exercise in exercises_of(lesson).items():
        vars(exercise)["check"] = checks[name]
    calls = {
        name: cell.rpartition(f"exercises.{name}.")[2] for name, cell in solutions(sources()[lesson]).items()
    }

    shell = InteractiveShell.instance(ipython_dir=str(here))
    # So that `%matplotlib inline` and `exit()` are harmless.
    vars(shell).update(enable_gui=lambda gui=None: None, ask_exit=lambda: None)
    for number, cell in enumerate(cells, 1):
        ran = shell.run_cell(cell, silent=True)
        if isinstance(error := ran.error_before_exec or ran.error_in_exec, Unavailable):
            return {"unavailable": str(error)}
        if error is not None and len(state["errors"]) < 5:
            state["errors"].append(
                f"Code cell {number} raised {type(error).__name__}: {abbreviate(error, 200)}"
            )
        hand_back(here, state)
    # An answer whose check was deleted, or never reached, still counts.
    for name in checks.keys() - state["outcomes"].keys():
        try:
            eval(calls[name], shell.user_ns | {"check": checks[name]})
        except Exception as error:
            state["outcomes"][name] = "not tried", f"It was never checked ({abbreviate(error, 200)})."
    return state


if __name__ == "__main__":
    folder, notebook_path = Path.cwd(), Path(sys.argv[1])
    choice.pinned = cast(choice.Choice, sys.argv[2])
    sys.path.append(str(notebook_path.parent))
    hand_back(folder, _execute(notebook_path, folder) | {"finished": True})
    os._exit(0)  # without waiting for threads that the notebook left running
