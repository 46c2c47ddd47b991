import csv
import io
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from sklearn.metrics import f1_score

from grader import Refusal
from grader.event.rules import Rules, parse_time, update_rules
from grader.event.store import Event
from grader.event.web import create_app
from tests.helpers import make_challenge


def test_a_receipt_scores_the_public_rows(web, entry, event):
    response = web.upload("A", entry(public=30, private=99))
    predicted = [row["label"] for row in csv.DictReader(io.StringIO(entry(30).decode()))]
    pairs = [
        (t, p) for t, p, keep in zip(event.key.targets(), predicted, event.is_public, strict=True) if keep
    ]
    receipt = response.json
    assert (response.status_code, receipt["rows"], receipt["remaining"]) == (201, 150, 19)
    assert receipt["metrics"]["f1_macro"]["value"] == pytest.approx(
        f1_score(*zip(*pairs, strict=True), average="macro"), abs=5e-4
    )
    assert [each["receipt"] for each in web.get("/api/submissions", headers=web.bearer("A")).json] == [
        receipt["receipt"]
    ]
    assert web.get("/api/submissions", headers=web.bearer("B")).json == []


def test_before_the_close_nothing_depends_on_the_private_answers(web, entry, event, tmp_path):
    receipt = web.upload("A", entry(10, 50)).json["receipt"]
    web.upload("B", entry(12))
    event.submit(event.teams.baseline("reference"), entry(40, 40), "reference")
    update_rules(event.task.folder, deadline="2999-01-01 00:00 UTC")
    organiser = event.teams.replace_organiser_token()
    twin = shutil.copytree(event.task.folder, tmp_path / "twin")
    rows = zip(event.key.ids, event.key.targets(), event.is_public, strict=True)
    (twin / "private/solution.csv").write_text(
        "id,label\n" + "".join(f"{i},{t if p else 'a'}\n" for i, t, p in rows)
    )

    def everything(folder):
        app = create_app(Event(folder))
        client = app.test_client()
        with client.session_transaction() as session:
            session["csrf"] = "x"
        for who, token in {"team": event.tokens["A"], "organiser": organiser}.items():
            assert client.post(f"/{who}/sign-in", data={"csrf": "x", "token": token}).status_code == 303
        values = {"code": receipt, "number": 1, "name": "test.csv", "filename": "site.css"}
        rules = [
            rule for rule in app.url_map.iter_rules() if "GET" in rule.methods and rule.rule != "/api/files"
        ]
        answers = [client.get(rule.build(values, False)[1], headers=web.bearer("A")) for rule in rules]
        assert {answer.status_code for answer in answers} == {200}
        for content in [entry(10, 50), entry()[:-9]]:
            data = {"file": (io.BytesIO(content), "p.csv")}
            answers.append(client.post("/api/submissions", data=data, headers=web.bearer("A")))
        return [
            re.sub(r"(?s)<svg.*</svg>", "", answer.text) for answer in answers
        ]  # the plot's axis moves with time

    assert everything(event.task.folder) == everything(twin)


def test_ranks_ties_and_the_final_board(web, entry, event):
    web.upload("B", entry(3, 60))
    web.upload("A", entry(3, 60))
    careful = web.upload("A", entry(5, 0)).json["receipt"]
    web.upload("C", entry(70, 30))
    assert [(row["rank"], row["team"], row["group"]) for row in web.board()] == [
        (1, "B", 1),
        (2, "A", 1),
        (3, "C", 2),
    ]
    assert web.client.post(f"/api/submissions/{careful}/final", headers=web.bearer("B")).status_code == 422
    assert web.client.post(f"/api/submissions/{careful}/final", headers=web.bearer("A")).status_code == 200

    event.schedule.close_now()
    rows = web.board()
    assert [(row["team"], row["public_rank"], row["group"]) for row in rows] == [
        ("A", 2, 1),
        ("C", 3, 2),
        ("B", 1, 3),
    ]
    assert [rows[1][part]["f1_micro"]["value"] for part in ["public", "metrics", "whole"]] == [
        80 / 150,
        0.8,
        2 / 3,
    ]
    assert "▼2" in web.get("/").text
    assert web.upload("C", entry()).status_code == 403
    assert web.client.post(f"/api/submissions/{careful}/final", headers=web.bearer("A")).status_code == 403


def test_refused_and_repeated_files_cost_nothing(web, entry, event):
    update_rules(event.task.folder, daily_quota=1)
    refused = web.upload("A", entry().replace(b"r7,b\n", b""))
    assert refused.status_code == 422 and "missing: r7" in refused.json["error"]
    first = web.upload("A", entry(2)).json
    header, *rows = entry(2).replace(b",", b";").splitlines()
    again = web.upload("A", b"\r\n".join([header, *reversed(rows)]))
    assert (again.status_code, again.json) == (200, first | {"repeat": True})
    assert web.upload("A", entry(3)).status_code == 429


def test_quotas_hold_under_simultaneous_uploads(web, entry, event):
    update_rules(event.task.folder, total_quota=3)
    with ThreadPoolExecutor(12) as pool:
        different = sorted(pool.map(lambda n: web.upload("A", entry(n)).status_code, range(12)))
        same = set(pool.map(lambda _: web.upload("B", entry()).json["receipt"], range(12)))
    assert different == [201] * 3 + [429] * 9 and len(same) == 1


def test_a_day_ends_at_midnight_in_the_deadlines_zone():
    noon = datetime(2027, 7, 1, 12, tzinfo=UTC).timestamp()
    assert noon - Rules("2027-07-09 17:30 Asia/Tokyo").day_start(noon) == 21 * 3600
    assert parse_time("2027-07-01T13:00 Europe/Lisbon").timestamp() == noon


@pytest.mark.parametrize(
    "text",
    ["2027-02-10 17:30", "2027-02-10T17:30+01:00", "2027-02-10 17:30 EST", "2027-02-10 UTC",
     "10/02/2027 17:30 UTC", "2027-02-10 17:30 Europe/Braga",
     "2027-02-10 17:30 ../x", "2027-03-28 01:30 Europe/Lisbon", ""],
)  # fmt: skip
def test_an_unclear_deadline_is_refused(text):
    with pytest.raises(Refusal, match=r"time zone|clocks change"):
        parse_time(text)


def test_a_time_series_is_divided_in_whole_blocks_and_ranked_upwards(tmp_path):
    event = Event(
        make_challenge(tmp_path, {f"h{row}": row / 2 * 1e-21 for row in range(200)}, block=10).folder
    )
    assert sorted(event.is_public.reshape(20, 10).sum(1)) == [0] * 10 + [10] * 10
    event.teams.register({"far": [], "near": []})
    for team, error in zip(event.teams.all(), [3, 1], strict=True):
        rows = "".join(f"h{row},{(row / 2 + error) * 1e-21}\n" for row in range(200))
        event.submit(team, f"id,label\n{rows}".encode(), "p.csv")
    client = create_app(event).test_client()
    assert [
        (r["team"], r["metrics"]["rmse"]["value"]) for r in client.get("/api/leaderboard").json["rows"]
    ] == [
        ("near", pytest.approx(1e-21, rel=1e-9, abs=0)),
        ("far", pytest.approx(3e-21, rel=1e-9, abs=0)),
    ]
    assert "RMSE" in client.get("/").text
