"""Plain asserts run on the lesson's data, whatever the student has since done with its names."""

import json
import random
import shutil

import pytest

from tests.handins.samples import assign, edited, needs_confinement, run, write

pytestmark = needs_confinement

SOURCE = """\
# %%
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

t = np.array([1.0, 2.0, 3.0, 10.0])
table = pd.DataFrame({"x": [1.0, 2.0, 6.0]})
runs = pd.DataFrame({"n": [2, 4]})
line = LinearRegression()
speeds = [3, -1, 2]
g = 10


def spread():
    return t.max() - t.min()

# %%
# BEGIN SOLUTION
tau = t.mean()
# END SOLUTION

# %%
assert tau > 0
# BEGIN HIDDEN TESTS
assert all(abs(tau - t.mean()) < 1e-9 for _ in range(2)) and "tau" in globals()
# END HIDDEN TESTS

# %%
# BEGIN SOLUTION
width = np.ptp(t)
# END SOLUTION
assert width == spread()

# %%
# BEGIN SOLUTION
speeds = sorted(speeds)
table["y"] = 2 * table["x"]
line.fit(table[["x"]], table["y"])
# END SOLUTION
assert speeds == [-1, 2, 3] and list(table["y"]) == [2, 4, 12] and round(line.coef_[0]) == 2

# %%
def weight(mass):
    # BEGIN SOLUTION
    return mass * g
    # END SOLUTION


assert weight(len(t)) == 4 * g
# BEGIN HIDDEN TESTS
for g in [1, 2]:
    assert weight(3) == 3 * g
# END HIDDEN TESTS

# %%
late = t[t > 2]
runs["live"] = [1, 1]

# %%
# BEGIN SOLUTION
count = len(late) + runs["n"].sum()
# END SOLUTION
assert count == len(late) + (runs["n"] * runs["live"]).sum()

# %%
# BEGIN SOLUTION
t = np.linspace(0, 1, 5)
# END SOLUTION
assert len(t) == 5
"""
ANSWERS = {
    "tau = ...": "tau = t.mean()",
    "width = ...": "width = t.max() - t.min()",
    "speeds = ...": 'speeds.sort()\ntable["y"] = table.x * 2\nline.fit(table[["x"]], table.y)',
    "return ...": "return g * mass",
    "count = ...": "count = len(late) + runs.n.sum()",
    "t = ...": "t = np.arange(5)",
}
TAU, WIDTH, COUNT = "tau = t.mean()", "width = t.max() - t.min()", "count = len"
FIRST = "tau = t.mean()\nwidth = np.ptp(t)\n"

# name: (replacements in the solved notebook, the exercises that are then wrong, words of a note)
CASES = {
    "solved": ({}, [], None),
    "cuts": ({TAU: f"t = t[:3]\n{TAU}"}, ["tau", "width"], "tau was checked on the lesson's `t`"),
    "reuses": ({TAU: f"{FIRST}t = np.linspace(0, 9)", WIDTH: ""}, [], "tau was checked on the lesson's `t`"),
    "deletes": ({TAU: f"{FIRST}del t", WIDTH: "", "late = t[t > 2]": "late = []"}, [], "the lesson's `t`"),
    "scales in place": ({TAU: f"t *= 1000\n{TAU}"}, ["tau", "width"], "the lesson's `t`"),
    "scales afterwards": ({TAU: f"{FIRST}t[:] = 0", WIDTH: ""}, [], "the lesson's `t`"),
    "edits the line": ({", 10.0]": ", 20.0]"}, [], "`t`, whose line was edited"),
    "replaces a helper": ({WIDTH: "width = 1\nspread = lambda: 1"}, ["width"], "the lesson's `spread`"),
    "rebinds what it is to change": (
        {
            'table["y"] = table.x * 2': "table = table.assign(y=table.x * 2)",
            "line.fit": "line = LinearRegression().fit",
        },
        [],
        None,
    ),
    "reads its own global": (
        {
            "return g * mass": "return g * mass * t[0] / 7",
            "speeds.sort()": "speeds.sort()\nt = np.array([7])",
        },
        [],
        "`late` as the lesson made it from the student's changed `t`",
    ),
    "adds a column": ({COUNT: f'runs["mine"] = 1\n{COUNT}'}, [], None),
    "overwrites a column": ({COUNT: f'runs["n"] = 1\n{COUNT}'}, ["count"], "the lesson's `runs`"),
    "drops rows": ({COUNT: f"runs.drop(0, inplace=True)\n{COUNT}"}, ["count"], "the lesson's `runs`"),
    "copies early": ({TAU: f"{TAU}\nruns = runs.copy()"}, [], "the student's changed `runs`"),
    "alters an argument": ({TAU: f"def shifted(t):\n    t -= 1\n{TAU}"}, [], None),
}


def mark(folder, assignment, notebooks):
    for name, text in notebooks.items():
        write(folder / f"{name}.ipynb", text)
    results = json.loads(run("run", folder, "--assignment", assignment, "--json"))
    return {name.removesuffix(".ipynb"): result for name, result in results.items()}


def wrong(result):
    return [name for name, each in result["exercises"].items() if each["status"] != "right"]


@pytest.fixture(scope="module")
def lesson(tmp_path_factory, offline):
    return assign(tmp_path_factory.mktemp("lesson"), SOURCE)


@pytest.fixture(scope="module")
def answered(lesson):
    return edited((lesson / "student/w.ipynb").read_text(), ANSWERS)


@pytest.fixture(scope="module")
def marked(lesson, answered, tmp_path_factory):
    notebooks = {name: edited(answered, case[0]) for name, case in CASES.items()}
    return mark(tmp_path_factory.mktemp("class"), lesson, notebooks)


@pytest.mark.parametrize("name", CASES)
def test_the_marks_and_the_note(marked, name):
    _, mistakes, words = CASES[name]
    assert wrong(marked[name]) == mistakes and not marked[name]["errors"], marked[name]
    assert words in " ".join(marked[name]["notes"]) if words else marked[name]["notes"] == []


def test_a_mean_is_right_just_when_it_is_that_of_the_lessons_data(lesson, answered, tmp_path):
    changes = ["t = t[1:]", "t += 1", "t = t[::-1]", "t.sort()", "t[0] = 5", "t = t.copy()", "t = t * 2"]
    changes += ["np.random.default_rng(0).shuffle(t)", "np.negative(t, out=t)"]
    generator = random.Random(0)
    notebooks = {}
    is_right = {}
    for number in range(16):
        lines = generator.choices(changes, k=2)
        lines.insert(generator.randrange(3), TAU)
        notebooks[f"s{number}"] = edited(answered, {TAU: "\n".join(lines)})
        names = {}
        exec("\n".join(["import numpy as np", "t = np.array([1.0, 2.0, 3.0, 10.0])", *lines]), names)
        is_right[f"s{number}"] = names["tau"] == 4
    results = mark(tmp_path, lesson, notebooks)
    assert {name: "tau" not in wrong(each) for name, each in results.items()} == is_right
    assert len(set(is_right.values())) == 2


def test_a_key_that_lists_no_data_is_marked_as_it_was_with_a_note(lesson, answered, tmp_path):
    stored = json.loads((lesson / "private/key.json").read_text())
    del stored["lessons"][0]["constants"], stored["lessons"][0]["inputs"]
    for item in stored["lessons"][0]["items"]:
        item["data"] = {}
    shutil.copytree(lesson, tmp_path / "a")
    write(tmp_path / "a/private/key.json", json.dumps(stored))
    notebooks = {"ana": answered, "ben": edited(answered, {TAU: f"t = t + 1\n{TAU}"})}
    results = mark(tmp_path / "in", tmp_path / "a", notebooks)
    assert wrong(results["ana"]) == wrong(results["ben"]) == results["ana"]["notes"] == []
    assert "changed `t`. To check it on the lesson's, make the assignment again" in results["ben"]["notes"][0]


@pytest.mark.parametrize(
    ("solution", "test", "answer"),
    [
        ("for row in rows:\n    row[0] = 0", "assert rows == [[0]]", "rows = [[0]]"),
        ("def clear(r):\n    r[0][0] = 0\nclear(rows)\nn = 0", "assert rows == [[n]]", "rows[0][0] = n = 0"),
    ],
)
def test_what_a_solution_changes_less_plainly_is_the_students(tmp_path, solution, test, answer):
    source = (
        f"# %%\nrows = [[1]]\n# %%\n# BEGIN SOLUTION\n{solution}\n# END SOLUTION\n# %%\n{test}  # points: 1"
    )
    assignment = assign(tmp_path, source)
    notebook = edited((assignment / "student/w.ipynb").read_text(), after={"your code here": answer})
    result = mark(tmp_path / "in", assignment, {"ana": notebook})["ana"]
    assert result["points"] == 1 and result["notes"] == []


def test_a_check_too_gets_data_that_was_altered_in_place(assignment, solved, tmp_path):
    notebook = edited(solved, {"total = rows": "rows *= 2\ntotal = rows"})
    result = mark(tmp_path, assignment, {"ana": notebook})["ana"]
    assert wrong(result) == ["total"] and "the lesson's `rows`" in result["notes"][0]
