import json
import shutil
import subprocess
import sys
import zipfile
from importlib import import_module
from inspect import signature
from pathlib import Path

import jupytext
import nbformat
import pytest

from challenge.course.lessons import sources
from challenge.course.rerun import EARLIER_KEYS, editions, key_for
from grader.exercises.key import Key
from grader.exercises.notebooks import build_notebook, solutions
from grader.handins.judge import call_of
from grader.handins.notebook_file import read_notebook
from tests.handins.samples import SOURCE, edited, needs_confinement, table, write

pytestmark = needs_confinement

STORED = Path(__file__).parent / "stored"
BLANK = "# %%\n# BEGIN SOLUTION\nx = 5\n# END SOLUTION\n"
SECRETS = ["height * width", "add.reduce", "x + x", "1234", "4321", "HIDDEN", "SOLUTION"]


def everything_in(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


def test_students_get_no_solution_and_no_hidden_check(assignment):
    given = everything_in(assignment / "student")
    assert not [secret for secret in SECRETS if secret in given]
    assert "That is the sum." in given and (assignment / "student/counts.csv").exists()
    nbformat.validate(nbformat.read(assignment / "student/week1.ipynb", 4))


@pytest.mark.parametrize(
    ("options", "shown"), [([], "has not given"), (["--with-solutions"], "height * width")]
)
def test_a_notebook_as_source_with_its_outputs(glitchlab, tmp_path, options, shown):
    notebook = jupytext.reads(SOURCE, "py:percent")
    notebook.cells[0].outputs = [nbformat.v4.new_output("stream", text="the total is 777")]
    nbformat.write(notebook, tmp_path / "w.ipynb")
    write(tmp_path / "counts.csv", "1\n2\n")
    write(tmp_path / "salaries.csv", "777")
    assert glitchlab("assign", tmp_path / "w.ipynb", "--out", tmp_path / "a", *options).status == 0
    assert "777" not in everything_in(tmp_path / "a/student")
    code = "import checks_w; print(checks_w.area.solution())"
    assert shown in subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path / "a/student", text=True
    )


def test_checks_in_a_file_beside_it_may_be_wholly_hidden(glitchlab, tmp_path):
    checks = """
        from challenge.course.lessons import exercise, question
        from grader.exercises.checks import require

        @question(right="b")
        def shape():
            return {"a": "No.", "b": "Yes."}

        @exercise(hint="")
        def secret(answer, truth):
            require(answer == truth, "Not the measured value.")
            return "Right."
    """
    source = """
        # %%
        import checks
        # %%
        # BEGIN SOLUTION
        answer = "b"
        # END SOLUTION
        checks.shape.check(answer)
        # %%
        # BEGIN SOLUTION
        answer = "42"
        # END SOLUTION
        # BEGIN HIDDEN TESTS
        truth = open("truth.txt").read()
        checks.secret.check(answer, truth)  # points: 2.5
        # END HIDDEN TESTS
    """
    for name, text in {"checks.py": checks, "w.py": source, "truth.txt": "42", "w.py~": source}.items():
        write(tmp_path / "source" / name, text)
    made = glitchlab("assign", tmp_path / "source", "--out", tmp_path / "a")
    assert made.status == 0 and "2 exercises, 3.5 points" in made.out, made.err
    given = everything_in(tmp_path / "a/student")
    assert not any(word in given for word in ["42", "truth", "measured"])

    # The second answer is blank, and the first, which has the same name, does not stand in for it.
    hand_in = (tmp_path / "a/student/w.ipynb").read_text().replace("answer = ...", "answer = 'b'", 1)
    result = glitchlab("run", write(tmp_path / "x.ipynb", hand_in), "--assignment", tmp_path / "a", "--json")
    assert [each["status"] for each in json.loads(result.out)["exercises"].values()] == ["right", "not tried"]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"w.py": BLANK + "assert x == 6, 'Six.'"}, "the solution of x earns 0 of 1. A test failed: Six."),
        ({"w.py": BLANK + "assert x is not None"}, "x earns points when left blank"),
        ({"w.py": BLANK}, "nothing to mark"),
        ({"w.py": BLANK + "# BEGIN HIDDEN TESTS\nassert x == 5"}, "no END HIDDEN TESTS"),
        ({"w.py": BLANK + "assert x == 5", "w.html": BLANK}, "which students would get"),
        ({"w.py": BLANK + "assert x == 5", "w.ipynb": "{}"}, "both as .py and as .ipynb"),
        ({"w.py": BLANK + "import missing\nmissing.x.check(x)"}, "No module named 'missing'"),
        ({"w.py": BLANK + "assert x ="}, "not valid Python"),
        ({"w.ipynb": "{"}, "cannot be read"),
        ({"w.ipynb": "[]"}, "cannot be read"),
    ],
)
def test_an_unsound_source_is_refused_and_leaves_nothing(glitchlab, tmp_path, files, words):
    for name, text in files.items():
        write(tmp_path / "source" / name, text)
    result = glitchlab("assign", tmp_path / "source", "--out", tmp_path / "a", "--jobs", 1)
    assert result.status == 1 and words in result.err, result.err
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


def test_a_copy_of_a_lesson_becomes_an_assignment(glitchlab, tmp_path):
    assert glitchlab("assign", "measuring", "--copy", "--out", tmp_path / "mine").status == 0
    made = glitchlab("assign", tmp_path / "mine", "--out", tmp_path / "a", "--simulated", "--jobs", 1)
    assert made.status == 0 and f"{len(solutions(sources()['measuring']))} exercises" in made.out, made.err
    assert "challenge.glitches.exercises import measuring" not in everything_in(tmp_path / "a/student")


@pytest.mark.parametrize("lesson", sources())
def test_each_of_the_kits_lessons_has_a_key_and_is_known_by_it(lesson, tmp_path):
    today = editions(lesson)[0]
    assert [item.name for item in today.items] == list(solutions(sources()[lesson]))
    notebook = build_notebook(sources()[lesson], solved=True)
    nbformat.write(notebook, tmp_path / "n.ipynb")
    assert key_for(read_notebook(tmp_path / "n.ipynb", "n"), "n").items == today.items


def test_a_notebook_of_the_first_release_is_marked_on_the_lessons_own_data(glitchlab, tmp_path):
    released = (STORED / "03_random_forest.ipynb").read_text()
    forest = "my_forest = RandomForestClassifier(200).fit({0}[features], {0}['label'])"
    honest = edited(released, {"my_forest = ...": forest.format("task.train")})
    few = {"my_forest = ...": "few = task.train[:50]\n" + forest.format("few"), "t, task.train)": "t, few)"}
    write(tmp_path / "in/honest.ipynb", honest)
    write(tmp_path / "in/few.ipynb", edited(released, few))
    rows = table(glitchlab("run", tmp_path / "in", "--challenge", "glitches-sim").out)
    assert [(rows[name]["points"], rows[name]["out_of"]) for name in ["honest", "few"]] == [
        ("1", "4"),
        ("0", "4"),
    ]


def test_a_moodle_zip_gives_the_gradebook_the_worksheet_and_feedback(
    glitchlab, assignment, solved, blank, tmp_path
):
    hostile = "raise ValueError('<script> assert double(-4321) == -8642, \"Try a negative number.\"')"
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("Ana Silva_501_assignsubmission_file/week1.ipynb", solved)
        archive.writestr("Ana Silva_501_assignsubmission_file/week1-Copy1.ipynb", blank)
        archive.writestr(
            "Ben_502_assignsubmission_file/x.ipynb", edited(solved, {"2 * x": "2"}, {"assert": hostile})
        )
        archive.writestr("Cy_503_assignsubmission_file/essay.pdf", "")
    sheet = "Identifier,Full name,Grade,Maximum Grade\nParticipant 501,Ana Silva,{},7.00\n"
    sheet += "Participant 502,Ben,{},7.00\nParticipant 503,Cy,,7.00\n"
    files = [
        "--gradebook",
        tmp_path / "marks.csv",
        "--canvas",
        tmp_path / "canvas.csv",
        "--html",
        tmp_path / "a.html",
    ]
    files += ["--moodle", write(tmp_path / "sheet.csv", sheet.format("", ""))]
    assert glitchlab("run", tmp_path / "all.zip", "--assignment", assignment, *files).status == 0

    rows = table((tmp_path / "marks.csv").read_text())
    assert {name: row["points"] for name, row in rows.items()} == {"Ana Silva": "7", "Ben": "3", "Cy": ""}
    assert (tmp_path / "sheet-marked.csv").read_text() == sheet.format(7, 3)
    assert (tmp_path / "canvas.csv").read_text().splitlines()[2:] == ["Ana Silva,501,,,,7", "Ben,502,,,,3"]
    page = (tmp_path / "marks-feedback/Ben_502.html").read_text()
    assert "Ben: 3 of 7 points" in page and "Try a negative number." in page and "&lt;script&gt;" in page
    assert "4321" not in page and "Ana" not in page
    assert "essay.pdf" in (tmp_path / "marks-feedback/Cy_503.html").read_text()


def test_a_run_in_which_every_hand_in_fails_says_so(glitchlab, assignment, tmp_path):
    write(tmp_path / "in/ana.ipynb", "{")
    shutil.copy(STORED / "03_random_forest.ipynb", tmp_path / "in/ben.ipynb")
    result = glitchlab("run", tmp_path / "in", "--assignment", assignment)
    assert result.status == 1 and "not one of this assignment's" in table(result.out)["ben"]["problems"]


def test_every_exercise_of_an_earlier_release_can_still_be_checked():
    keys = [Key.from_dict(json.loads(line)) for line in EARLIER_KEYS.read_text().splitlines()]
    items = [item for key in keys for item in key.items]
    assert len(items) == 73
    for item in items:
        exercise = getattr(import_module(item.module), item.name)
        signature(exercise._judge).bind(*call_of(item).args)


def test_the_manuals_example(glitchlab, tmp_path):
    page = (Path(__file__).parents[2] / "docs/assignments.md").read_text(encoding="utf-8")
    source = write(tmp_path / "decay.py", page.partition("```python\n")[2].partition("```")[0])
    made = glitchlab("assign", source, "--out", tmp_path / "a", "--jobs", 1)
    assert "3 exercises, 9 points" in made.out and "written: 4, to be marked by hand" in made.out, made.err
    assert not any(secret in everything_in(tmp_path / "a/student") for secret in ["nucleus", "== 7", "0.5"])


def test_files_that_a_hidden_test_names_by_a_pattern_stay_private(glitchlab, tmp_path):
    hidden = """
        # %%
        rows = open("truth_example.txt").read()
        # BEGIN SOLUTION
        x = 5
        # END SOLUTION
        # %%
        # BEGIN HIDDEN TESTS
        assert all(x == int(open(f"truth{n}.txt").read()) for n in (1, 2))
        # END HIDDEN TESTS
    """
    for name, text in {
        "w.py": hidden,
        "truth1.txt": "5",
        "truth2.txt": "5",
        "truth_example.txt": "0",
    }.items():
        write(tmp_path / "source" / name, text)
    made = glitchlab("assign", tmp_path / "source", "--out", tmp_path / "a")
    assert made.status == 0, made.err
    assert {path.name for path in (tmp_path / "a/student").iterdir()} == {"w.ipynb", "truth_example.txt"}
