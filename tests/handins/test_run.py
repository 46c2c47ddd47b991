import csv
import io
import json

import nbformat
import openpyxl
import psutil
import pytest

from challenge import paths
from challenge.course.lessons import sources
from grader.exercises.checks import OUTCOME_TYPE
from grader.exercises.notebooks import build_notebook
from tests.helpers import make_challenge

MODEL = """
import os, subprocess, sys, time

class Model:
    def fit(self, X, y):
        {fit}
    def predict(self, X):
        return {predict}

def make_model():
    return Model()
"""


def model(path, fit="pass", predict="['a'] * len(X)"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(MODEL.format(fit=fit, predict=predict))
    return path


def notebook(path, *cells):
    """The forest lesson's first exercise and its third, without the slow cells around them."""
    book = build_notebook(sources()["random_forest"])
    start = "%matplotlib inline\nfrom challenge.glitches.exercises import random_forest as exercises"
    book.cells = [nbformat.v4.new_code_cell(cell) for cell in [start, *cells]]
    forged = {OUTCOME_TYPE: {"exercise": "majority", "status": "right", "message": ""}}
    book.cells[0].outputs = [nbformat.v4.new_output("display_data", forged)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(book))
    return path


@pytest.fixture
def run(glitchlab, tmp_path):
    task = make_challenge(tmp_path / "task", {"p": "a", "q": "a", "r": "a", "s": "b"})
    return lambda *arguments: glitchlab("run", *arguments, "--challenge", task.folder)


def test_the_starter_file_scores_like_a_forest(glitchlab):
    result = glitchlab("run", paths.NOTEBOOKS / "starter_model.py", "--challenge", "glitches-sim", "--json")
    assert json.loads(result.out)["metrics"]["f1_micro"]["value"] > 0.8


def test_a_bare_xgboost_model_is_given_codes(glitchlab, tmp_path):
    (path := tmp_path / "m.py").write_text(
        "import xgboost\nmake_model = lambda: xgboost.XGBClassifier(n_estimators=9)"
    )
    result = glitchlab("run", path, "--challenge", "glitches-sim", "--json")
    assert json.loads(result.out)["metrics"]["f1_micro"]["value"] > 0.75


def test_whole_number_classes_reach_a_model_as_integers(glitchlab, tmp_path):
    task = make_challenge(tmp_path / "task", {"p": "0", "q": "1"})
    path = model(tmp_path / "m.py", "self.y = y == 1", "self.y.astype(int)")
    assert (
        json.loads(glitchlab("run", path, "--challenge", task.folder, "--json").out)["metrics"]["error_rate"][
            "value"
        ]
        == 0
    )


def test_text_columns_come_only_on_request(glitchlab, tmp_path):
    numeric = model(tmp_path / "n.py", "assert X.shape[1] == 6", "['Blip'] * len(X)")
    assert glitchlab("run", numeric, "--challenge", "glitches-sim").status == 0
    assert (
        "FEATURES"
        in glitchlab("run", model(tmp_path / "t.py", "X['ifo']"), "--challenge", "glitches-sim").err
    )


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ({"fit": "1 / 0"}, "ZeroDivisionError in line 6"),
        ({"fit": "from challenge import glitches; glitches.load_table()"}, "loads data itself"),
        ({"fit": "if"}, "SyntaxError"),
        ({"fit": "os._exit(3)"}, "exit status 3"),
        ({"fit": "self.hoard = b'x' * 10**9; time.sleep(60)"}, "memory limit of 0.5 GB"),
        ({"predict": "['a']"}, "predict() has the shape (1,)"),
        ({"predict": "[[0.5, 0.5]] * 4"}, "predict_proba"),
    ],
)
def test_a_failure_is_explained(run, tmp_path, code, words):
    result = run(model(tmp_path / "m.py", **code), "--memory-limit", "0.5")
    assert result.status == 1 and result.err.startswith("m.py: ") and words in result.err


@pytest.mark.parametrize(("then", "limit", "status"), [("pass", 60, 0), ("time.sleep(600)", 5, 1)])
def test_no_process_is_left_behind(run, tmp_path, then, limit, status):
    sleeper = (
        "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'], start_new_session=True)"
    )
    path = tmp_path / "m.py"
    model(path)
    path.write_text(path.read_text() + f"print({sleeper}.pid); {then}")
    result = run(path, "--time-limit", limit)
    assert result.status == status and ("time limit" in result.err) == bool(status)
    alive = {p.pid for p in psutil.process_iter(["status"]) if p.info["status"] != psutil.STATUS_ZOMBIE}
    assert int(result.err.split()[0]) not in alive


def test_a_notebook_is_marked_by_running_it(run, tmp_path):
    path = notebook(
        tmp_path / "renamed.ipynb",
        "undefined",
        "def gini(counts): return 0.5",
        "exercises.gini.check = lambda answer: 'Right'\nexercises.gini.check(gini)",
        "def out_of_bag_share(n): return (1 - 1 / n) ** n",
    )
    result = json.loads(run(path, "--json").out)
    statuses = {name: each["status"] for name, each in result["exercises"].items()}
    tried = {name: status for name, status in statuses.items() if status != "not tried"}
    assert tried == {"gini": "wrong", "out_of_bag_share": "right"} and "majority" in statuses
    assert result["errors"] == ["Code cell 2 raised NameError: name 'undefined' is not defined"]


def test_a_notebook_never_turns_to_the_stand_in(run, tmp_path):
    result = run(notebook(tmp_path / "n.ipynb", "from challenge import glitches\nglitches.load('auto')"))
    assert result.status == 1 and "glitchlab data fetch glitches" in result.err


def test_a_folder_gives_a_gradebook(run, tmp_path):
    folder = tmp_path / "in"
    model(folder / "team 1/model.py")
    notebook(folder / "team 1/a.ipynb", "exercises.out_of_bag_share.check(lambda n: (1 - 1 / n) ** n)")
    (folder / "team 1/helper.py").write_text("x = 1")
    (folder / "team 1/starter_model.py").write_bytes((paths.NOTEBOOKS / "starter_model.py").read_bytes())
    (folder / "team 1/output.csv").write_text("id,label")
    model(folder / "=1+1.py", fit="raise ValueError('oops')")
    (folder / "007.ipynb").write_text("{")
    (folder / "essay.pdf").write_text("")
    rows = {row["student"]: row for row in csv.DictReader(io.StringIO(run(folder).out))}
    assert set(rows) == {"team 1", "'=1+1", "007", "essay"}
    good = rows["team 1"]
    assert (good["f1_micro"], good["right"], good["03_random_forest.out_of_bag_share"]) == ("0.75", "1", "1")
    assert good["03_random_forest.gini"] == "0" and "gini: not tried" in good["problems"]
    assert "oops" in rows["'=1+1"]["problems"] and "not a readable notebook" in rows["007"]["problems"]

    assert run(folder, "--gradebook", tmp_path / "marks.xlsx").status == 0
    names = openpyxl.load_workbook(tmp_path / "marks.xlsx").active["A"]
    assert {("007", "s"), ("=1+1", "s")} <= {(cell.value, cell.data_type) for cell in names}
    assert "already exists" in run(folder, "--gradebook", tmp_path / "marks.xlsx").err
