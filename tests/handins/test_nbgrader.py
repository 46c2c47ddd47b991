"""A source that was made for nbgrader. `POINTS` is what nbgrader gives, as the last test confirms."""

import json
import os
import sqlite3
import subprocess
import sys
import sysconfig

import nbformat
import pytest

from tests.handins.samples import edited, needs_confinement, table, write

pytestmark = needs_confinement

STUB = "# YOUR CODE HERE\n    raise NotImplementedError()"
RIGHT = "return [i * i for i in range(n)]"
CHANGES = {
    "blank": {},
    "right": {STUB: RIGHT, "YOUR ANSWER HERE": "Because n is small."},
    "hard-coded": {STUB: "return [0, 1, 4]"},
    "warns": {STUB: f"import sys; print('oh', file=sys.stderr); {RIGHT}"},
    "edits tests": {STUB: "return []", "assert": "# assert", "* 1.5": "* 0 + 3"},
    "edits locked": {STUB: "return [i * i for i in range(n * SIZE // 3)]", "SIZE = 3": "SIZE = 9"},
}
POINTS = {"blank": 0, "right": 5, "hard-coded": 1.5, "warns": 0, "edits tests": 0, "edits locked": 5}


def cell(source, name, kind="code", **roles):
    made = (nbformat.v4.new_code_cell if kind == "code" else nbformat.v4.new_markdown_cell)(source)
    plain = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    made.metadata.nbgrader = plain | {"grade_id": name} | roles
    return made


@pytest.fixture
def source(tmp_path):
    test = {"grade": True, "locked": True}
    hidden = "### BEGIN HIDDEN TESTS\nassert squares(5)[-1] == 16\n### END HIDDEN TESTS"
    cells = [
        cell("SIZE = 3", "given", locked=True),
        cell(
            f"def squares(n):\n    ### BEGIN SOLUTION\n    {RIGHT}\n    ### END SOLUTION", "f", solution=True
        ),
        cell(f"assert squares(SIZE) == [0, 1, 4]\n{hidden}", "correct", points=2, **test),
        cell("sum(len(squares(n)) == n for n in (3, 4)) * 1.5", "partial", points=3, **test),
        cell("It is quadratic.", "why", "markdown", solution=True, grade=True, points=4),
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    return write(
        tmp_path / "source/ps1/p.ipynb",
        nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata=kernel)),
    )


def hand_in(folder, released):
    for student, changes in CHANGES.items():
        write(folder / student / "ps1/p.ipynb", edited(released.read_text(), changes))


def test_its_marks_and_what_needs_a_human(glitchlab, source, tmp_path):
    assert glitchlab("assign", source, "--out", tmp_path / "a").status == 0
    given = tmp_path / "a/student/p.ipynb"
    assert not any(secret in given.read_text() for secret in ["i * i", "== 16", "quadratic"])
    hand_in(tmp_path / "in", given)

    def run(name, *options):
        files = ["--gradebook", tmp_path / f"{name}.csv", "--canvas", tmp_path / f"{name}-canvas.csv"]
        result = glitchlab("run", tmp_path / "in", "--assignment", tmp_path / "a", *files, *options)
        return (
            result.err,
            (tmp_path / f"{name}.csv").read_text(),
            (tmp_path / f"{name}-canvas.csv").read_text(),
        )

    said, gradebook, canvas = run("first")
    rows = table(gradebook)
    assert {name: float(row["points"]) for name, row in rows.items()} == POINTS
    assert (rows["right"]["by_hand"], rows["right"]["p.why"], rows["blank"]["p.why"]) == ("p.why", "", "0")
    assert "by hand: 1 answer" in said and "right" not in canvas
    assert "Because n is small." in (tmp_path / "first-feedback/right.html").read_text()

    typed = write(tmp_path / "typed.csv", gradebook.replace("p.why,2,3,,", "p.why,2,3,3.5,"))
    _, gradebook, canvas = run("second", "--by-hand", typed)
    assert table(gradebook)["right"]["points"] == "8.5" and "right,,,,,8.5" in canvas


def test_nbgrader_agrees_on_the_notebooks_that_it_released(glitchlab, source, tmp_path):
    pytest.importorskip("nbgrader")

    # nbgrader calls `jupyter` by name, and the environment may not be activated.
    environment = os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}

    def nbgrader(verb):
        command = [sys.executable, "-m", "nbgrader", verb, "ps1"]
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    nbgrader("generate_assignment")
    hand_in(tmp_path / "submitted", tmp_path / "release/ps1/p.ipynb")
    nbgrader("autograde")
    query = """select student_id, sum(coalesce(auto_score, 0)) from grade
        join submitted_notebook as n on n.id = grade.notebook_id
        join submitted_assignment as a on a.id = n.assignment_id group by student_id"""
    assert dict(sqlite3.connect(tmp_path / "gradebook.db").execute(query)) == POINTS

    assert glitchlab("assign", source, "--out", tmp_path / "a").status == 0
    marked = json.loads(
        glitchlab("run", tmp_path / "submitted", "--assignment", tmp_path / "a", "--json").out
    )
    assert {name.partition("/")[0]: each["points"] for name, each in marked.items()} == POINTS
