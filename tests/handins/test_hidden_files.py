import pytest

from tests.handins.samples import needs_confinement, write

pytestmark = needs_confinement

START = """\
# %%
from pathlib import Path
DATA = Path("data")
given = (DATA / "given.txt").read_text()
# BEGIN SOLUTION
x = str(6 * 7)
# END SOLUTION
# %%
"""
HIDDEN = "# BEGIN HIDDEN TESTS\n{}\n# END HIDDEN TESTS\n"
CHECKS = """\
# BEGIN CHECKS
from challenge.course.lessons import exercise
from grader.exercises.checks import require

@exercise(hint="")
def secret(answer):
    require(answer == open("data/truth.txt").read(), "No.")
    return "Yes."
# END CHECKS
# %%
"""


@pytest.mark.parametrize(
    ("source", "test"),
    [
        ("source/w.py", HIDDEN.format('assert x == open("data/truth.txt").read()')),
        (
            "source",
            HIDDEN.format('assert x == (DATA / "truth.txt").read_text() != open("data/given.txt").read()'),
        ),
        ("source", CHECKS + HIDDEN.format("exercises.secret.check(x)")),
    ],
    ids=["by its path", "in pieces", "in a hidden exercise"],
)
def test_a_hidden_tests_file_is_withheld_from_a_folder_that_students_get(glitchlab, tmp_path, source, test):
    write(tmp_path / "source/w.py", START + test)
    for name, text in {"given.txt": "1", "other.txt": "2", "truth.txt": "42"}.items():
        write(tmp_path / "source/data" / name, text)
    made = glitchlab("assign", tmp_path / source, "--out", tmp_path / "a")
    assert made.status == 0, made.err
    assert {path.name for path in (tmp_path / "a/student/data").iterdir()} == {"given.txt", "other.txt"}
    assert "data/given.txt" in made.out and "Only the hidden tests get data/truth.txt." in made.out
