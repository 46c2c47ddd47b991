import csv
import io
import re
import sqlite3

import pytest

from grader import Refusal
from grader.event import database, site
from grader.event.store import DATABASE, Event
from grader.event.teams import Member


def test_teams_can_be_added_and_tokens_replaced_while_it_runs(glitchlab, web, entry, event, tmp_path):
    (roster := tmp_path / "roster.csv").write_text("team,members\na,three\n=HYPERLINK(1),x\n")
    known, row = csv.DictReader(io.StringIO(glitchlab("teams", event.task.folder, roster).out))
    assert known == {"team": "A", "token": event.tokens["A"]}
    assert row["team"] == "'=HYPERLINK(1)" and web.upload(row["token"], entry()).status_code == 201
    assert "20 entries left" in web.form("/team/sign-in", token=event.tokens["A"]).text
    new = glitchlab("teams", event.task.folder, "--replace", "A").out.split(",")[-1].strip()
    assert [web.upload(token, entry()).status_code for token in ["A", new]] == [401, 201]
    assert "Sign in" in web.get("/team").text
    assert new.encode() not in (event.task.folder / DATABASE).read_bytes()

    roster.write_text("team,members\nD,x\n,y\n")
    assert "no team in row 3" in glitchlab("teams", event.task.folder, roster).err
    assert len(event.teams.all()) == 4


def test_organiser_pages_need_their_own_token_and_forms_their_own_page(web, event):
    assert web.form("/organiser/sign-in", token="").status_code == 401
    assert web.form("/organiser/sign-in", token=event.tokens["A"]).status_code == 401
    web.form("/team/sign-in", token=event.tokens["A"])
    rules = [rule for rule in web.app.url_map.iter_rules() if not rule.endpoint.startswith(("api", "static"))]
    paths = [
        (rule.build({"number": 1, "code": "x", "name": "x"}, False)[1], "POST" in rule.methods)
        for rule in rules
    ]
    for path, posts in paths:
        if path.startswith("/organiser"):
            assert (web.form(path) if posts else web.get(path)).status_code == 401
    assert web.get("/api/submissions").status_code == 401
    assert web.as_organiser().status_code == 200
    assert {web.client.post(path, data={"csrf": "é"}).status_code for path, posts in paths if posts} == {403}


def test_nothing_private_can_be_downloaded(web, event):
    (event.task.folder / "public/link.csv").symlink_to("../private/solution.csv")
    assert web.get("/files/test.csv").status_code == 200
    for path in [
        "files/link.csv",
        "files/../private/solution.csv",
        "files/..%2Fchallenge.toml",
        "private/solution.csv",
    ]:
        assert web.get(f"/{path}").status_code == 404


def test_one_noisy_team_locks_nobody_else_out(web, entry, event, monkeypatch):
    monkeypatch.setattr(site, "UPLOADS_A_MINUTE", 5)
    assert web.upload("C", b"x" * (event.upload_limit + 20_000)).status_code == 413
    assert [web.upload("A", b"junk").status_code for _ in range(6)] == [422] * 5 + [429]
    assert {web.upload("guess", entry()).status_code for _ in range(20)} == {401}
    assert web.upload("B", entry()).status_code == 201


def test_withdrawal_flags_and_the_gradebook(web, entry, event):
    event.submit(event.teams.baseline("reference"), entry(30, 30), "reference")
    web.upload("A", entry(25, 15, start=40))
    perfect = web.upload("A", entry()).json["receipt"]
    page = web.as_organiser().text
    assert "far above the reference" in page and page.count("has not submitted") == 2
    assert "far above" not in web.get("/").text
    web.form("/organiser/teams/1/withdraw", receipt=perfect)
    assert "far above" not in web.get("/organiser").text
    web.form("/organiser/deadline", close="on")
    rows = list(csv.DictReader(io.StringIO(web.get("/organiser/gradebook.csv").data.decode("utf-8-sig"))))
    assert [(r["student"], r["team"], r["rank"], r["private_f1_micro"], r["note"]) for r in rows] == [
        ("one", "A", "1", "0.9", ""),
        ("two", "A", "1", "0.9", ""),
        ("", "B", "", "", "no entry"),
        ("", "C", "", "", "no entry"),
    ]


def test_extending_the_deadline(web, entry, event):
    path, later = event.task.folder / "challenge.toml", "2999-01-01 12:00 Europe/Lisbon"
    path.write_text("# my note\n" + path.read_text())
    web.upload("B", entry())
    event.schedule.close_now()
    web.as_organiser()
    assert "time zone" in web.form("/organiser/deadline", deadline="2999-01-01 12:00").text
    web.get("/")
    assert "have been shown" in web.form("/organiser/deadline", deadline=later).text
    web.form("/organiser/deadline", deadline=later, reopen="on")
    assert web.upload("A", entry()).status_code == 201
    assert path.read_text().startswith("# my note") and Event(event.task.folder).rules.deadline == later


def test_names_stay_text_in_pages(web, entry, event):
    web.as_organiser()
    token = re.search(r"gl\w{32}", web.form("/organiser/teams", name="<img src=x>'", members="<img>").text)[0]
    web.form("/team/sign-in", token=token)
    receipt = web.form("/team/entries", file=(io.BytesIO(entry()), "<img>.csv")).text
    for page in [
        receipt,
        *(web.get(path).text for path in ["/", "/team", "/organiser", "/organiser/teams/4"]),
    ]:
        assert "<img" not in page and "&lt;img" in page


def test_a_corrected_answer_rescores_every_upload_at_the_next_start(glitchlab, web, entry, event):
    web.upload("A", entry(15))
    (event.task.folder / "private/solution.csv").write_bytes(entry(15))
    assert glitchlab("teams", event.task.folder, "--add", "D").status == 0
    assert "Restart" in glitchlab("export", event.task.folder, "--to", "gradebook").err
    assert event.entries(event.teams.all()[0])[0]["public_score"] < 1
    reopened = Event(event.task.folder)
    assert reopened.entries(reopened.teams.all()[0])[0]["public_score"] == 1
    assert (reopened.is_public == event.is_public).all() and reopened.upload(1) == entry(15)


def test_a_late_joiner_is_added_to_the_members(event):
    one, two, three = map(Member, ["one", "two", "three"])
    event.teams.register({"a": [two, three]})
    assert event.teams.all()[0].members == [one, two, three]
    event.teams.register({"a": [two]}, reset_members=True)
    assert event.teams.all()[0].members == [two]


def test_a_backup_opens_whole(glitchlab, web, entry, event):
    receipt = web.upload("A", entry()).json["receipt"]
    copy = Event(glitchlab("export", event.task.folder, "--to", "backup").out.strip())
    assert copy.entries(copy.teams.all()[0])[0]["receipt"] == receipt


def test_the_schema_is_versioned(event, monkeypatch):
    monkeypatch.setattr(
        database, "MIGRATIONS", [*database.MIGRATIONS, ["ALTER TABLE teams ADD COLUMN motto"]]
    )
    assert len(Event(event.task.folder).teams.all()) == 3
    assert (
        sqlite3.connect(event.task.folder / DATABASE).execute("SELECT motto FROM teams").fetchall()
        == [(None,)] * 3
    )
    monkeypatch.undo()
    with pytest.raises(Refusal, match="newer Glitchlab"):
        Event(event.task.folder)
