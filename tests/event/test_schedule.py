"""The start, the deadline, and slips in setting them."""

import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from grader.event.rules import Rules, parse_time, time_until, update_rules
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


def from_now(days):
    return f"{datetime.now(UTC) + timedelta(days, hours=1):%F %H:%M} UTC"


@pytest.mark.parametrize(
    ("deadline", "words", "is_doubted"),
    [
        ("2027-02-01 12:05 UTC", "5 min", False),
        ("2027-02-02 14:05 Europe/Paris", "25 h 5 min", False),
        ("2027-02-10 17:30 UTC", "9 days", False),
        ("2028-01-31 12:00 UTC", "364 days", False),
        ("2028-02-01 12:05 UTC", "1.0 years", True),
        ("2072-02-10 17:30 UTC", "45.0 years", True),
    ],
)
def test_how_far_off_a_deadline_is(deadline, words, is_doubted):
    now = datetime(2027, 2, 1, 12, tzinfo=UTC).timestamp()
    assert time_until(parse_time(deadline), now) == words
    for rules in [Rules(deadline), Rules(start=deadline)]:
        assert (f"{deadline}, is {words} from now" in rules.doubt(now)) == is_doubted


def test_new_says_how_far_off_the_deadline_is(glitchlab, tmp_path):
    near = glitchlab("new", tmp_path / "near", "--challenge", "showers", "--deadline", from_now(30))
    assert "in 30 days" in near.out and not near.err
    far = glitchlab("new", tmp_path / "far", "--challenge", "showers", "--deadline", from_now(45 * 365.25))
    assert far.status == 0 and "is 45.0 years from now. Is the year right?" in far.err


def test_the_organisers_page_questions_a_far_deadline_until_it_is_corrected(web, event):
    web.as_organiser()
    page = web.form("/organiser/deadline", deadline=from_now(45 * 365.25)).text
    assert "is 45.0 years from now. Is the year right?" in page
    board = web.get("/").text
    assert "in 45.0 years" in board and "Is the year right?" not in board
    assert "Is the year right?" not in web.form("/organiser/deadline", deadline=from_now(30)).text


def test_the_servers_terminal_questions_a_far_deadline(serve, event):
    update_rules(event.task.folder, deadline=from_now(400))
    server = serve("--no-baselines")
    stop_waiting = threading.Timer(30, server.kill)
    stop_waiting.start()
    assert any("is 1.1 years from now" in line for line in server.stdout)
    stop_waiting.cancel()
