import pytest

from challenge import cli
from tests.handins.samples import SOURCE, edited, write


@pytest.fixture(scope="session")
def assignment(tmp_path_factory, offline):
    folder = tmp_path_factory.mktemp("assignment")
    write(folder / "source/week1.py", SOURCE)
    write(folder / "source/counts.csv", "1\n2\n4\n")
    assert cli.main(["assign", str(folder / "source"), "--out", str(folder / "week1")]) == 0
    return folder / "week1"


@pytest.fixture(scope="session")
def blank(assignment):
    return (assignment / "student/week1.ipynb").read_text()


@pytest.fixture(scope="session")
def solved(blank):
    answers = {
        "return ...": "return width * height",
        "total = ...": "total = rows.sum()",
        "double = ...": "double = lambda x: 2 * x",
    }
    return edited(blank, answers)
