"""Each kind and metric gives one score everywhere: Python, `grade`, `run`, the board, gradebooks, exports."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import BayesianRidge, LogisticRegression
from sklearn.model_selection import cross_val_predict

from grader import Challenge, Refusal, write_challenge
from grader.event.store import Event
from grader.event.teams import Member
from grader.event.web import create_app
from grader.scoring import metrics as metric_table
from grader.scoring.own_metric import describe
from tests.helpers import make_spec

OWN_METRIC = """
import pathlib
from sklearn.metrics import brier_score_loss

LOWER_IS_BETTER = True
pathlib.Path("the-metric-ran").touch()

def score(truth, predicted, sample_weight):
    return brier_score_loss(truth == "s", predicted, sample_weight=sample_weight)
"""
KAGGLE = """
import sys
sys.modules["grader"] = sys.modules["challenge"] = None
import pandas as pd, metric
solution, entry = pd.read_csv("solution.csv"), pd.read_csv(sys.argv[1])
print(metric.score(solution[solution["Usage"] == "Private"].drop(columns="Usage"), entry, "id"))
"""
TOTALS = {"b": 9000.0, "s": 600.0}


def ams(rows, entry):
    kept = rows["w"].where(entry["label"] == "s", 0).groupby(rows["label"]).sum()
    b, s = kept / rows.groupby("label")["w"].sum() * list(TOTALS.values())
    return np.sqrt(2 * ((s + b + 10) * np.log1p(s / (b + 10)) - s))


def crps(rows, entry):
    z = (rows["label"] - entry["label"]) / entry["sigma"]
    each = entry["sigma"] * (z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - np.pi**-0.5)
    return np.average(each, weights=rows["w"])


def weighted(metric, truth, predicted):
    return lambda rows, entry: metric(truth(rows["label"]), entry[predicted], sample_weight=rows["w"])


# The kind, the classes, and the score worked out without the kit.
CASES = {
    "auc": ("probabilities", ["b", "s"], weighted(metrics.roc_auc_score, lambda y: y == "s", "s")),
    "log_loss": ("probabilities", ["0", "1", "2"], weighted(metrics.log_loss, list, ["0", "1", "2"])),
    "ams": ("classification", ["b", "s"], ams),
    "crps": ("error_bars", [], crps),
    "mae": ("regression", [], weighted(metrics.mean_absolute_error, list, "label")),
    "brier": ("probabilities", ["b", "s"], weighted(metrics.brier_score_loss, lambda y: y == "s", "s")),
}


def predictions(model, rows, kind):
    x = rows[["x"]]
    if kind == "probabilities":
        return pd.DataFrame(model.predict_proba(x), rows.index, model.classes_)
    if kind == "error_bars":
        return pd.DataFrame(
            np.column_stack(model.predict(x, return_std=True)), rows.index, ["label", "sigma"]
        )
    return pd.DataFrame({"label": model.predict(x)}, rows.index)


@pytest.fixture(params=CASES)
def case(request, tmp_path, monkeypatch):
    """A weighted challenge of 60 runs, and a linear model's entry to it."""
    monkeypatch.chdir(tmp_path)
    (kind, classes, peer), random = CASES[request.param], np.random.default_rng(0)
    codes = random.integers(len(classes) or 9, size=900)
    table = pd.DataFrame({"id": [f"e{row}" for row in range(900)], "x": codes + random.normal(0, 0.6, 900)})
    table["run"], table["w"] = np.arange(900) // 15, random.exponential(size=900)
    table["label"] = np.array(classes)[codes] if classes else codes + 0.5
    keys, files = {"metric": request.param}, {}
    if request.param == "brier":
        (path := tmp_path / "brier.py").write_text(OWN_METRIC)
        keys, files = describe(path), {"metric_file": path}
    totals = TOTALS if request.param == "ams" else {}
    spec = make_spec(classes, kind=kind, weight="w", group="run", totals=totals, **keys)
    train, test = table[:300], table[300:]
    task = write_challenge(tmp_path / "task", spec, train, test, **files)
    estimator = LogisticRegression if classes else BayesianRidge
    entry = predictions(estimator().fit(train[["x"]], train["label"]), test, kind).assign(id=test["id"])
    entry[::-1].to_csv(file := tmp_path / "entry.csv", index=False)
    (tmp_path / "model.py").write_text(f"from sklearn.linear_model import {estimator.__name__} as make_model")
    return SimpleNamespace(**locals(), expected=pytest.approx(peer(test, entry), rel=1e-5))


def test_python_and_the_commands(case, glitchlab):
    task, name = case.task, case.spec.metric
    report = task.grade(case.entry)
    assert report.score.value == case.expected and report.score.low < report.score.value < report.score.high
    assert task.grade(case.entry.drop(columns="id").to_numpy()).score == report.score
    assert "w" not in task.test and "w" not in task.features
    for command in [("grade", case.file), ("run", "model.py")]:
        printed = json.loads(glitchlab(*command, "--challenge", task.folder, "--json").out)
        assert printed["metrics"][name]["value"] == case.expected
    ranking = task.rank({"constant": task.public / "sample_submission.csv", "model": case.file}).to_dict()
    assert list(ranking) == ["model", "constant"]
    assert ranking["constant"]["against_best"][name]["verdict"] == "worse"


def test_the_picture_fits_the_kind(case):
    report = case.task.grade(case.file)
    words = {
        "probabilities": "ROC curve",
        "error_bars": "Pulls",
        "regression": "Errors",
        "classification": "",
    }
    assert report.plot().get_title().startswith(words[case.kind])
    assert words[case.kind] in report._repr_html_()
    assert ('gl-heat">' in report._repr_html_()) == bool(case.classes)


def test_a_built_in_model_beats_the_constant_guess(case, glitchlab):
    printed = json.loads(glitchlab("run", "random-forest", "--challenge", case.task.folder, "--json").out)
    constant = case.task.grade(case.task.public / "sample_submission.csv")
    name = {"log_loss": "auc", "brier": "auc"}.get(case.spec.metric, case.spec.metric)
    assert case.spec.direction(name) * (printed["metrics"][name]["value"] - constant.metrics[name].value) > 0


def test_cross_validation_needs_only_the_public_folder(case, glitchlab, tmp_path):
    handed_out = shutil.copytree(case.task.public, tmp_path / "downloads")
    (tmp_path / "the-metric-ran").unlink(missing_ok=True)
    printed = json.loads(glitchlab("run", "model.py", "--cv", "--challenge", handed_out, "--json").out)
    assert printed["rows"] == 300 and printed["units"] == {"name": "groups", "count": 20}
    train, folds = case.train, Challenge(handed_out).folds()
    called = cross_val_predict(case.estimator(), train[["x"]], train["label"], cv=folds)
    name, peer = (
        ("f1_micro", metrics.accuracy_score) if case.classes else ("mae", metrics.mean_absolute_error)
    )
    assert printed["metrics"][name]["value"] == pytest.approx(
        peer(train["label"], called, sample_weight=train["w"])
    )
    assert not (tmp_path / "the-metric-ran").exists() and not list(handed_out.rglob("*.py"))
    assert "--cv" in glitchlab("run", "model.py", "--challenge", handed_out).err


def test_the_event_and_its_exports(case, glitchlab, tmp_path):
    folder, name = case.task.folder, case.spec.metric
    event = Event(folder)
    assert case.test.groupby("run").apply(lambda run: len(set(event.is_public[run.index - 300]))).max() == 1
    public, private = (
        pytest.approx(case.peer(case.test[part], case.entry[part]), rel=1e-5)
        for part in (event.is_public, ~event.is_public)
    )
    app, tokens = create_app(event), event.teams.register({"Model": [Member("one")], "Constant": []})
    for team, file in [("Constant", case.task.public / "sample_submission.csv"), ("Model", case.file)]:
        upload, bearer = {"file": (io.BytesIO(file.read_bytes()), "p.csv")}, f"Bearer {tokens[team]}"
        receipt = app.test_client().post("/api/submissions", data=upload, headers={"Authorization": bearer})
    assert receipt.json["metrics"][name]["value"] == pytest.approx(public.expected, rel=5e-4, abs=5e-4)
    assert len(receipt.json["metrics"]) == 2
    assert not receipt.json.keys() & {
        "confusion",
        "per_class",
        "roc",
        "calibration",
        "errors",
        "pulls",
        "slices",
    }
    assert case.spec.titles[name] in app.test_client().get("/").text

    glitchlab("export", folder, "--to", "kaggle", "--out", tmp_path / "k")
    assert (
        float(subprocess.check_output([sys.executable, "-c", KAGGLE, case.file], cwd=tmp_path / "k/host"))
        == private
    )
    with zipfile.ZipFile(glitchlab("export", folder, "--to", "codabench").out.strip()) as bundle:
        bundle.extractall(root := tmp_path / "bundle")
    (root / "reference_public").rename(root / "ref")
    (root / "res").mkdir()
    shutil.copy(case.file, root / "res")
    subprocess.run([sys.executable, root / "scoring_program/score.py", root, root / "out"], check=True)
    assert json.loads((root / "out/scores.json").read_text())[name] == public
    assert not [*(root / "public_data").rglob("*.py"), *(tmp_path / "k/data").rglob("*.py")]

    event.schedule.close_now()
    rows = app.extensions["glitchlab"].board.standings().rows
    assert [(row.team.name, row.group) for row in rows] == [("Model", 1), ("Constant", 2)]
    book = pd.read_csv(glitchlab("export", folder, "--to", "gradebook").out.strip()).iloc[0]
    assert (book[f"public_{name}"], book[f"private_{name}"], book[f"whole_{name}"]) == (
        public,
        private,
        case.expected,
    )


def test_a_new_metric_is_one_entry_and_reaches_an_existing_event(event, entry, glitchlab, monkeypatch):
    event.submit(event.teams.all()[0], entry(public=30), "p.csv")
    recall = metric_table.Metric(
        "Recall", ("classification",), lambda rows: (rows.hits / rows.class_sizes).mean(1)
    )
    monkeypatch.setitem(metric_table.METRICS, "recall", recall)
    book = pd.read_csv(glitchlab("export", event.task.folder, "--to", "gradebook").out.strip())
    truth, called = event.keys["public"].truth, event.predictions(1, "public")
    assert book["public_recall"][0] == pytest.approx(metrics.recall_score(truth, called, average="macro"))


@pytest.mark.parametrize("case", ["auc"], indirect=True)
def test_probabilities_as_people_hand_them_in(case):
    task, entry = case.task, case.entry
    for same in [
        entry[["id", "s"]],
        entry[["b", "id"]],
        entry.rename(columns=str.upper),
        entry.set_index("id")["s"],
    ]:
        assert task.grade(same).score.value == case.expected
    for words, wrong in {
        "do not add up to 1": entry.assign(b=entry["s"]),
        "outside 0 to 1": entry[["id"]].assign(s=100 * entry["s"]),
        "no column is called b, s": entry[["id"]].assign(label="s"),
        "could be the probability of b or of s": entry["s"].to_numpy(),
    }.items():
        with pytest.raises(Refusal, match=words):
            task.grade(wrong)


@pytest.mark.parametrize("case", ["crps"], indirect=True)
def test_error_bars_as_people_hand_them_in(case):
    task, entry = case.task, case.entry
    assert task.grade((entry["label"].to_numpy(), entry["sigma"].to_numpy())).score.value == case.expected
    for words, wrong in {
        "sigma is not above 0": entry.assign(sigma=0),
        "no column is called sigma": entry.drop(columns="sigma"),
        "has 1 value for each test row, and needs 2": entry["label"].to_numpy(),
    }.items():
        with pytest.raises(Refusal, match=words):
            task.grade(wrong)
