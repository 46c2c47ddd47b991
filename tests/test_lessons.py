"""Holds for every lesson in notebooks/source. The runs are marked `lesson`: see `make lessons`."""

import re
from importlib import import_module
from pathlib import Path

import pytest
from nbclient import NotebookClient

import challenge
from challenge import paths
from challenge.course.lessons import sources, student_notebook
from grader.exercises.checks import Exercise
from grader.exercises.notebooks import build_notebook, outcomes, solutions

each_lesson = pytest.mark.parametrize("name", sources())


def test_every_notebook_has_a_source():
    assert {path.stem for path in paths.NOTEBOOKS.glob("*.ipynb")} == {
        path.stem for path in sources().values()
    }


@each_lesson
def test_the_notebook_is_made_from_its_source(name):
    source = sources()[name]
    committed = (paths.NOTEBOOKS / f"{source.stem}.ipynb").read_text(encoding="utf-8")
    assert committed == student_notebook(source), "run `make notebooks`"
    assert "SOLUTION" not in committed


@pytest.mark.parametrize(
    "path", sorted(Path(challenge.__file__).parent.glob("*/exercises/[a-z]*.py")), ids=str
)
def test_each_check_is_in_its_lesson_and_shows_the_code_that_runs(path):
    module = import_module(f"challenge.{path.parent.parent.name}.exercises.{path.stem}")
    exercises = {name: each for name, each in vars(module).items() if isinstance(each, Exercise)}
    cells = solutions(sources()[path.stem])
    assert set(cells) == set(exercises)
    for name, exercise in exercises.items():
        assert cells[name] in exercise.solution().text
        assert len(exercise.hint().text) > 30


@pytest.mark.lesson
@pytest.mark.parametrize(
    ("data", "solved"),
    [
        pytest.param("real", True, marks=pytest.mark.real_data, id="real"),
        pytest.param("simulated", True, id="simulated"),
        pytest.param("simulated", False, id="untouched"),
    ],
)
@each_lesson
def test_run_all(name, data, solved, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    source = sources()[name]
    notebook = build_notebook(source, solved)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    statuses = {exercise: outcome.status for exercise, outcome in outcomes(notebook).items()}
    assert statuses == dict.fromkeys(solutions(source), "right" if solved else "not tried")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    text = "\n".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs)
    assert not re.findall(r"\w*Warning.*|WARNING.*", text)
    assert not re.findall(r"<Axes.*|Text\(.*|<matplotlib.*|<seaborn.*", text), "end the cell with plt.show()"
    assert ("Using SIMULATED data" in text) == (data == "simulated" and '"auto"' in source.read_text("utf-8"))
