"""Holds for every lesson in notebooks/source. The runs are marked `lesson`: see `make lessons`."""

import json
import re
from itertools import pairwise
from pathlib import Path

import pytest
from nbclient import NotebookClient

from challenge import paths
from challenge.course.lessons import exercises_of, sources, student_notebook
from grader.exercises.notebooks import build_notebook, solutions
from tests.helpers import outcomes

RELEASED = json.loads((Path(__file__).parent / "stored/exercises_0.1.json").read_text(encoding="utf-8"))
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


@each_lesson
def test_each_exercise_has_a_hint_and_shows_what_the_source_holds(name):
    text, exercises = sources()[name].read_text(encoding="utf-8"), exercises_of(name)
    blocks = re.findall(
        r"# BEGIN SOLUTION\n(.*?) *# END SOLUTION.*?^exercises\.(\w+)\.check", text, re.S | re.M
    )
    assert [exercise for _, exercise in blocks] == list(solutions(sources()[name]))
    for code, exercise in blocks:
        assert code.rstrip() in exercises[exercise].solution().text
        assert len(exercises[exercise].hint().text) > 30


@each_lesson
def test_a_question_judges_just_the_options_that_the_lesson_lists(name):
    cells, exercises = build_notebook(sources()[name]).cells, exercises_of(name)
    for asked, answered in pairwise(cells):
        if asked.source.count("**Question"):
            letters = re.findall(r"^- \*\*([a-e])\.\*\* ", asked.source, re.M)
            check = exercises[answered.id.removeprefix("exercise-")].check
            verdicts = {letter: check(letter) for letter in "abcde"}
            assert [
                letter for letter, each in verdicts.items() if "one letter" not in each.message
            ] == letters
            assert sum(each.status == "right" for each in verdicts.values()) == 1 < len(letters) - 1


@pytest.mark.parametrize("name", [name for name in sources() if name != "start"])
def test_a_lesson_has_all_its_parts(name):
    source = sources()[name]
    text, root = source.read_text(encoding="utf-8"), paths.NOTEBOOKS.parent
    assert "**Your turn.**" in text and 3 <= text.count("**Question ") <= 5
    assert 1 <= text.count("**To discuss.**") == text.count("<summary>A model answer</summary>")
    assert re.search("Corizzo|Vajente|Fol |O'Brien|framework", text), "credit the source text"
    page = (root / "docs/tutoring" / f"{source.stem}.md").read_text(encoding="utf-8")
    assert re.findall("^## (.*)", page, re.M) == ["Timings", "Where students stick", "When late"]
    for index in [root / "README.md", sources()["start"]]:
        assert f"{source.stem}.ipynb" in index.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", RELEASED)
def test_the_released_notebooks_still_find_their_checks(name):
    assert set(RELEASED[name]) <= set(exercises_of(name))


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
