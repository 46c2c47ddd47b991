"""Challenge folders of format 1 and event databases of schema 1 open whole.

Releases wrote everything in version_1/ from made-up rows: dbc19d3 by_time, d8d2d97 the rest. Each database
is kept as its SQL dump, and NAME.json holds that event's tokens and what the release answered.
Never write them again.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score, mean_absolute_error

from grader import Challenge
from grader.event.rules import update_rules
from grader.event.store import Event
from grader.event.teams import token_hash
from grader.event.web import create_app

STORED = Path(__file__).with_name("version_1")


@pytest.fixture(params=["classes", "numbers", "by_time"])
def folder(request, tmp_path):
    folder = shutil.copytree(STORED / request.param, tmp_path / request.param)
    with closing(sqlite3.connect(folder / "private/event.sqlite")) as database:
        database.executescript((folder / "private/event.sql").read_text(encoding="utf-8"))
    return folder


@pytest.fixture
def released(folder):
    return json.loads((STORED / f"{folder.name}.json").read_text(encoding="utf-8"))


def test_the_challenge_opens(folder):
    task = Challenge(folder)
    spec = task.spec
    truth, sample = (
        pd.read_csv(folder / name, keep_default_na=False)[spec.target]
        for name in ["private/solution.csv", "public/sample_submission.csv"]
    )
    report = task.grade(folder / "public/sample_submission.csv")
    if folder.name == "classes":
        assert report.score.value == pytest.approx(f1_score(truth, sample, average="macro"))
        assert set(task.train["kind"]) == {"None", "muon", "π+"} and "NA" in set(task.train["site"])
        assert (task.train.shape, task.test.shape) == ((24, 4), (12, 3))
    elif folder.name == "by_time":
        assert report.score.value == pytest.approx(f1_score(truth, sample, average="macro"))
        assert spec.block is None and task.key.units.in_time
    else:
        assert report.score.value == pytest.approx(mean_absolute_error(truth, sample))
        assert (spec.unit, spec.block, spec.instrument) == ("nT", 2, "dst")
        assert report.slices["Deep"].rows == (truth < -10).sum()
    assert task.data == "simulated"


@pytest.mark.parametrize("rescored", [False, True])
def test_the_event_answers_as_it_did(folder, released, rescored):
    event = Event(folder, rescore=False)
    assert not event.needs_rescoring
    if rescored:  # which reads every stored upload again
        event.db.set("answers", "others")
    app = create_app(Event(folder))
    client, bearer = app.test_client(), {"Authorization": f"Bearer {released['team']}"}
    for now, then in [
        (client.get("/api/leaderboard").json["rows"], released["leaderboard"]),
        (client.get("/api/submissions", headers=bearer).json, released["submissions"]),
    ]:
        # The scores and ranks, and not their intervals: those follow the units, and these rows are few.
        then = pd.json_normalize(then).filter(regex="(?<!low)(?<!high)$")
        pd.testing.assert_frame_equal(pd.json_normalize(now)[then.columns], then)
    assert event.teams.is_organiser(token_hash(released["organiser"]))


def test_the_gradebook_is_the_same(folder, released, glitchlab):
    path = Path(glitchlab("export", folder, "--to", "gradebook").out.strip())
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    # Four columns came later, and on twenty rows chance explains a gap to the reference.
    expected = [line.removesuffix("far above the reference") for line in released["gradebook"]]
    assert [line.rsplit(",", 4)[0] for line in lines] == expected


def test_the_event_goes_on(folder):
    event = Event(folder)
    event.schedule.move(None, "2999-01-01 00:00 UTC", reopen=True)
    team = event.teams.all()[0]
    assert event.submit(team, event.upload(2), "again.csv") == (2, None)
    entry, _ = event.submit(team, (folder / "public/sample_submission.csv").read_bytes(), "new.csv")
    assert [each["id"] for each in event.entries(team)] == [2, 4, entry]


def test_its_receipts_keep_the_answers_until_the_close(folder, released):
    event = Event(folder)
    event.schedule.move(None, "2999-01-01 00:00 UTC", reopen=True)
    client, bearer = create_app(event).test_client(), {"Authorization": f"Bearer {released['team']}"}
    receipt = client.get(f"/api/submissions/{released['submissions'][0]['receipt']}", headers=bearer).json
    assert "private" not in receipt and ("slices" in receipt) == event.rules.public_answers


def test_a_deadline_mistyped_before_the_upgrade_does_not_close_it(folder):
    update_rules(folder, deadline="2022-11-15 12:00 UTC")
    event = Event(folder)
    assert event.rules.phase() == "open" and "had already passed" in event.schedule.ignored
