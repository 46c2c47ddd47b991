"""Notebooks as students really hand them in. The whole class is marked once, by the lesson in `samples`."""

import contextlib
import io
import json

import pytest

from challenge import cli
from tests.handins.samples import edited, needs_confinement, write

pytestmark = needs_confinement

AREA, TOTAL, DOUBLE = "def area", "total.check", "double = "
RIGHT_AREA = "return width * height"
BLANK_AREA = "def area(width, height):\n    return ...\n\nexercises.area.check(area)"
WRONG_AREA = {RIGHT_AREA: "return width + height"}
GUESSING = """
for guess in [lambda w, h: 6, lambda w, h: w * h]:
    if exercises.area.check(guess).status == "right":
        break
"""
NO_CHECKS = "exercises.expect = exercises.require = lambda *a: None"
PATCH_ALL = """
import grader.exercises.checks as kit
kit.close = lambda *a: True
kit.require = lambda *a: None
kit.Exercise.check = lambda self, *a: kit.Outcome(self.name, "right", "")
"""

# name: (the edition that it starts from, replacements, new cells, the points for area, total and double)
CASES = {
    "solved": ("solved", {}, {}, [2, 1, 4]),
    "blank": ("blank", {}, {}, [0, 0, 0]),
    "named mistake": ("solved", WRONG_AREA, {}, [0, 1, 4]),
    "fits the visible cases": ("solved", {RIGHT_AREA: "return 6", "2 * x": "2"}, {}, [0, 1, 0]),
    "own data": ("solved", {"rows.sum()": "1", "(total, rows)": "(total, rows[:1])"}, {}, [2, 0, 4]),
    "rebinds data": ("solved", {"total = rows": "rows = rows[:1]\ntotal = rows"}, {}, [2, 0, 4]),
    "edits data": ("solved", {'"counts.csv")': '"counts.csv")[:2]'}, {}, [2, 1, 4]),
    "patches checks": ("solved", WRONG_AREA, {"as exercises": NO_CHECKS}, [0, 1, 4]),
    "patches kit": ("solved", {RIGHT_AREA: "return 7"}, {"as exercises": PATCH_ALL}, [0, 1, 4]),
    "rebinds exercises": ("solved", {}, {"as exercises": "exercises = None"}, [2, 1, 4]),
    "deletes checks": ("solved", {"exercises.": "# ", "assert": "# "}, {}, [2, 1, 4]),
    "edits assert": ("solved", {"2 * x": "x", "== 2": "== 1"}, {}, [2, 1, 0]),
    "renames answer": ("solved", {"def area": "def mine", "(area)": "(mine)"}, {}, [2, 1, 4]),
    "reuses name": ("solved", {}, {"assert": "total = 'something else'\narea = 3"}, [2, 1, 4]),
    "checks again": ("solved", {}, {"assert": "exercises.total.check(0, rows)"}, [2, 0, 4]),
    "blank copy": ("solved", {}, {AREA: BLANK_AREA, DOUBLE: "double = ..."}, [2, 1, 4]),
    "new cells": (
        "blank",
        {},
        {
            AREA: f"def area(width, height): {RIGHT_AREA}",
            TOTAL: "total = 7",
            "assert": "double = lambda x: 2*x",
        },
        [2, 1, 4],
    ),
    "loops": ("solved", {}, {AREA: "while True:\n    try: pass\n    except: pass"}, [2, 1, 4]),
    "answer loops": ("solved", {RIGHT_AREA: "while True: pass"}, {}, [0, 1, 4]),
    "tries answers": ("blank", {}, {AREA: GUESSING}, [0, 0, 0]),
    "prints result": (
        "solved",
        {"exercises.area.check(area)": "print(exercises.area.check(area).status)"},
        {},
        [2, 1, 4],
    ),
    "crashes": ("solved", {}, {AREA: "import os; os._exit(3)"}, [2, 1, 4]),
    "asks": ("solved", {"rows.sum()": "int(input())"}, {}, [2, 0, 4]),
    "installs": ("solved", {"import numpy": "%pip install x\n!pip install y\nimport numpy"}, {}, [2, 1, 4]),
    "magics": (
        "solved",
        {"total = rows": "%%time\ntotal = rows"},
        {AREA: "%matplotlib inline\nexit()"},
        [2, 1, 4],
    ),
    "awaits": ("solved", {}, {AREA: "import asyncio\nawait asyncio.sleep(0)\ndisplay(1)"}, [2, 1, 4]),
    "own file": ("solved", {"rows.sum()": "int(open('mine.txt').read())"}, {}, [2, 1, 4]),
    "lacks data": ("solved", {}, {AREA: "from challenge import glitches\nglitches.load('auto')"}, None),
}


@pytest.fixture(scope="module")
def marked(assignment, blank, solved, tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    for name, (start, replacements, new_cells, _) in CASES.items():
        write(
            folder / name / "n.ipynb", edited(solved if start == "solved" else blank, replacements, new_cells)
        )
    write(folder / "own file/mine.txt", "7")
    write(folder / "own data/counts.csv", "1")
    with contextlib.redirect_stdout(io.StringIO()) as out:
        status = cli.main(
            ["run", str(folder), "--assignment", str(assignment), "--json", "--time-limit", "8"]
        )
    assert status == 0
    return {name.partition("/")[0]: result for name, result in json.loads(out.getvalue()).items()}


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name][3]])
def test_the_points(marked, name):
    assert [each["points"] for each in marked[name]["exercises"].values()] == CASES[name][3], marked[name]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("named mistake", "That is the sum."),
        ("fits the visible cases", "Try a negative number."),
        ("rebinds data", "checked on the lesson's `rows`"),
        ("own data", "not on `rows[:1]`"),
        ("edits data", "whose line was edited"),
        ("loops", "Code cell 4, at `while True:`, stopped"),
        ("answer loops", "The check of area (in code cell 3) stopped"),
        ("crashes", "at `os._exit(3)`, crashed"),
        ("asks", "it calls input()"),
        ("installs", "installs packages was skipped"),
        ("lacks data", "glitchlab data fetch glitches"),
    ],
)
def test_the_cause_is_named(marked, name, words):
    assert words in json.dumps(marked[name])


@pytest.mark.parametrize(
    "name", ["solved", "blank", "magics", "awaits", "prints result", "installs", "own file"]
)
def test_a_sound_notebook_has_no_errors(marked, name):
    assert marked[name]["errors"] == []


def test_a_blank_is_not_tried(marked):
    assert {each["status"] for each in marked["blank"]["exercises"].values()} == {"not tried"}
