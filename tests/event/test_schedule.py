"""The start, the deadline, and slips in setting them."""

import time
from datetime import UTC, datetime

import pytest

from grader.event.rules import parse_time, update_rules
from grader.event.store import Event, NotOpen

LATER, LAST_YEAR = "2999-01-01 12:00 UTC", "2001-01-01 12:00 UTC"


@pytest.mark.parametrize("running", [True, False])
def test_a_deadline_edited_into_the_past_is_ignored_and_reported(web, entry, event, running):
    update_rules(event.task.folder, deadline=LATER)
    web.upload("A", entry(5, 5))
    update_rules(event.task.folder, deadline=LAST_YEAR, daily_quota=7)
    seen = event if running else Event(event.task.folder)
    assert (seen.rules.deadline, seen.rules.daily_quota) == (LATER, 7)
    assert not web.get("/api/leaderboard").json["closed"]
    assert "is ignored" in web.as_organiser().text
    assert "has passed" in web.form("/organiser/deadline", deadline="2002-01-01 12:00 UTC").text
    assert not event.schedule.revealed


def test_a_deadline_that_passes_while_the_server_is_down_holds(event):
    update_rules(event.task.folder, deadline=f"{datetime.fromtimestamp(time.time() + 0.3, UTC):%F %T.%f} UTC")
    time.sleep(0.4)
    assert Event(event.task.folder).rules.phase() == "closed"


def test_an_entrys_time_is_its_arrival(event, entry):
    event.schedule.close_now()
    deadline, team = event.rules.closes.timestamp(), event.teams.all()[0]
    event.submit(team, entry(), "p.csv", arrived=deadline - 0.001)
    assert event.entries(team)[0]["received"] == deadline - 0.001
    with pytest.raises(NotOpen):
        event.submit(team, entry(1), "p.csv", arrived=deadline)


def test_an_exported_gradebook_guards_against_reopening(web, entry, event, glitchlab):
    web.upload("A", entry())
    event.schedule.close_now()
    assert not event.schedule.revealed
    glitchlab("export", event.task.folder, "--to", "gradebook")
    web.as_organiser()
    assert "have been shown" in web.form("/organiser/deadline", deadline=LATER).text
    update_rules(event.task.folder, deadline=LATER)
    assert event.rules.closed() and "have been shown" in event.schedule.ignored


def test_nothing_is_handed_out_or_taken_before_the_start(web, entry, event):
    web.as_organiser()
    web.form("/organiser/deadline", start="2998-01-01 9:00 Europe/Lisbon", deadline=LATER)
    for path in [
        "/files/train.csv",
        "/files/challenge.toml",
        "/api/challenge",
        "/api/files",
        "/starter.ipynb",
    ]:
        assert web.get(path).status_code == 403
    assert "opens at 2998" in web.upload("A", b"id,label\nr1,a").json["error"]
    assert "not before" in web.form("/organiser/deadline", start=LATER, deadline="2998-01-01 9:00 UTC").text

    def phases():
        pages = [
            web.get(path).text for path in ["/", "/standings", "/data", "/team", "/organiser", "/nothing"]
        ]
        return {page.partition('class="phase ')[2].partition('"')[0] for page in pages}

    assert phases() == {"waiting"}
    web.form("/organiser/deadline", start="", deadline=LATER)
    assert phases() == {"open"} and web.upload("A", entry()).status_code == 201
    web.form("/organiser/deadline", close="on")
    assert phases() == {"closed"}


def test_an_hour_needs_no_leading_zero():
    assert parse_time("2027-02-10 9:00 UTC") == datetime(2027, 2, 10, 9, tzinfo=UTC)


def test_a_syntax_error_is_named_by_its_line(web, event):
    web.as_organiser()
    path = event.task.folder / "challenge.toml"
    path.write_text("format = 2\ntitle = oops\n")
    answer = web.form("/organiser/deadline", deadline=LATER)
    assert answer.status_code == 422 and "line 2" in answer.text
    assert event.rules.deadline is None and event.db.setting("deadline") == ""
