import json
import sqlite3
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import yaml

from grader import Challenge
from grader.event.database import Database
from grader.event.rules import update_rules
from grader.event.store import Event
from tests.helpers import make_challenge

# Kaggle's side of the contract. The kit is made unimportable, and pandas reads the files with its defaults.
KAGGLE = """
import sys
sys.modules["grader"] = sys.modules["challenge"] = sys.modules["sklearn"] = None
import pandas as pd, metric
assert metric.score.__annotations__["solution"] is pd.DataFrame
solution, entry = pd.read_csv("solution.csv"), pd.read_csv(sys.argv[1])
for usage in ["Public", "Private"]:
    part = solution[solution["Usage"] == usage].drop(columns="Usage")
    print(metric.score(part, entry[entry["id"].isin(part["id"])], "id"))
"""


@pytest.fixture(params=["names", "codes", "numbers"])
def scored(request, tmp_path):
    """An event, an entry's file, and the grader's reports on its two parts."""
    random = np.random.default_rng(0)
    pool = {
        "names": ["é", "b,c", "d", "e"],
        "codes": ["0", "1", "02", "3"],
        "numbers": random.normal(size=99),
    }
    values = random.choice(pool[request.param], (2, 80)).tolist()
    values[0][0] = "9" if request.param != "numbers" else 9.0  # a class that only one part has
    ids = [f"{row:03}" for row in range(80)]
    event = Event(make_challenge(tmp_path / "event", dict(zip(ids, values[0], strict=True))).folder)
    pd.DataFrame({"id": ids, "label": values[1]})[::-1].to_csv(path := tmp_path / "entry.csv", index=False)
    number, _ = event.submit(event.teams.baseline("x"), path.read_bytes(), "entry.csv")
    return event, path, [event.report(number, part) for part in ["public", "private"]]


def test_the_kaggle_metric_gives_the_graders_numbers(glitchlab, scored, tmp_path):
    event, entry, reports = scored
    assert glitchlab("export", event.task.folder, "--to", "kaggle", "--out", tmp_path / "k").status == 0
    assert (tmp_path / "k/data/test.csv").read_text().startswith("id,x\n000,")
    printed = subprocess.check_output([sys.executable, "-c", KAGGLE, entry], cwd=tmp_path / "k/host")
    assert list(map(float, printed.split())) == pytest.approx([report.score.value for report in reports])


def test_kaggle_is_not_given_classes_that_it_would_misread(glitchlab, tmp_path):
    task = make_challenge(tmp_path, {"a": "None", "b": "NA"})
    assert "misread" in glitchlab("export", task.folder, "--to", "kaggle").err


def test_the_codabench_scorer_gives_the_graders_numbers(glitchlab, scored, tmp_path):
    event, entry, reports = scored
    update_rules(event.task.folder, deadline="2999-07-01 17:30 Europe/Paris")
    with zipfile.ZipFile(glitchlab("export", event.task.folder, "--to", "codabench").out.strip()) as bundle:
        bundle.extractall(root := tmp_path / "bundle")
    definition = yaml.safe_load((root / "competition.yaml").read_text())
    first, final = definition["phases"]
    assert first["end"] == "2999-07-01 15:30:00" < final["start"]
    assert all((root / name).stat().st_size for name in [definition["image"], definition["terms"]])
    for task, report in zip(definition["tasks"], reports, strict=True):
        given = tmp_path / task["name"]
        (given / "res/folder").mkdir(parents=True)
        (root / task["reference_data"]).rename(given / "ref")
        (given / "res/folder/p.csv").write_bytes(entry.read_bytes())
        (given / "res/._p.csv").write_bytes(b"debris")
        command = [
            sys.executable,
            "-E",
            root / task["scoring_program"] / "score.py",
            given,
            given / "out",
        ]
        subprocess.run(command, check=True, cwd=tmp_path)
        scores = json.loads((given / "out/scores.json").read_text())
        assert scores == pytest.approx({name: score.value for name, score in report.metrics.items()})
        assert list(scores) == [column["key"] for column in definition["leaderboards"][0]["columns"]]

        (given / "res/folder/p.csv").write_bytes(entry.read_bytes().rsplit(b"\n", 2)[0])
        assert "missing: 000" in subprocess.run(command, capture_output=True, text=True).stderr


def test_both_exports_carry_every_public_file_and_a_current_definition(glitchlab, event, tmp_path):
    (event.task.public / "challenge.toml").write_text("stale")
    (event.task.public / "more").mkdir()
    (event.task.public / "more/notes.txt").write_text("notes")
    glitchlab("export", event.task.folder, "--to", "kaggle", "--out", tmp_path / "k")
    with zipfile.ZipFile(glitchlab("export", event.task.folder, "--to", "codabench").out.strip()) as bundle:
        bundle.extractall(tmp_path / "c")
    for folder in [tmp_path / "k/data", tmp_path / "c/public_data"]:
        assert Challenge(folder).files.keys() == event.task.files.keys() >= {"more/notes.txt"}


@pytest.mark.parametrize("size", [1e15, 1e-21])
def test_codabench_can_store_every_score_and_takes_no_late_entrant(glitchlab, tmp_path, size):
    task = make_challenge(tmp_path / "event", {f"r{row}": row * size for row in range(20)})
    with zipfile.ZipFile(glitchlab("export", task.folder, "--to", "codabench").out.strip()) as bundle:
        bundle.extractall(root := tmp_path / "bundle")
    definition = yaml.safe_load((root / "competition.yaml").read_text())
    final = definition["phases"][1]
    assert pd.Timestamp(final["end"]) - pd.Timestamp(final["start"]) == pd.Timedelta("1s")
    assert definition["leaderboards"][0]["columns"][0]["title"] == f"RMSE / 1e{np.log10(size):.0f}"
    (root / "reference_public").rename(root / "ref")
    (root / "res").mkdir()
    for error, expected in [(2, 2), (1e20, 9_999_999_999)]:
        (root / "res/p.csv").write_text(
            "id,label\n" + "".join(f"r{n},{(n + error) * size}\n" for n in range(20))
        )
        subprocess.run([sys.executable, root / "scoring_program/score.py", root, root / "out"], check=True)
        scores = json.loads((root / "out/scores.json").read_text())
        assert scores["rmse"] == pytest.approx(expected) and max(map(abs, scores.values())) < 1e10


def test_nothing_is_exported_to_where_anyone_can_download_it(glitchlab, event):
    for name in ["public/x.csv", "private/../public/new/x.csv"]:
        assert (
            "Anyone can"
            in glitchlab(
                "export", event.task.folder, "--to", "gradebook", "--out", event.task.folder / name
            ).err
        )
    assert len(list(event.task.public.iterdir())) == 5


def test_a_backup_is_whole_or_absent(glitchlab, event, monkeypatch):
    def full_disk(*_):
        raise sqlite3.OperationalError("database or disk is full")

    backups = event.task.folder / "backups"
    with monkeypatch.context() as patch:
        patch.setattr(Database, "back_up", full_disk)
        assert (
            "Nothing was exported"
            in glitchlab("export", event.task.folder, "--to", "backup", "--out", backups / "1").err
        )
    assert not list(backups.iterdir())
    glitchlab("export", event.task.folder, "--to", "backup", "--out", backups / "1")
    assert len(Event(backups / "1").teams.all()) == 3
