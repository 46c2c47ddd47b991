"""What teams are told before the close, and after it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.event.feedback import Disclosure
from grader.event.rules import update_rules
from grader.event.store import Event
from grader.event.web import create_app
from grader.scoring.score import Score
from tests.helpers import make_spec

DETAILS = {"confusion", "per_class", "averages", "worst_confusions", "slices", "private"}


def test_until_the_close_no_page_has_details_or_further_digits(web, entry, event):
    receipt = web.upload("A", entry(7, 30)).json
    assert list(receipt["metrics"]) == ["f1_macro", "f1_micro"] and not receipt.keys() & DETAILS
    assert receipt["metrics"]["f1_micro"]["value"] == 0.953  # 143 of 150
    web.form("/team/sign-in", token=event.tokens["A"])
    code = receipt["receipt"]
    for path in [
        "/api/leaderboard",
        "/api/submissions",
        f"/api/submissions/{code}",
        "/team",
        f"/team/entries/{code}",
    ]:
        text = web.get(path, headers=web.bearer("A")).text
        assert "0.953" in text and not re.search(r'\d\.\d{4}|gl-heat">|f1_weighted|Weighted', text), path
    ((_, plotted),) = web.app.extensions["glitchlab"].board.standings().progress[1]
    assert plotted == round(plotted, 3)
    assert web.get(f"/api/submissions/{code}", headers=web.bearer("B")).status_code == 404


def test_after_the_close_every_entry_has_its_private_score_and_full_report(web, entry, event):
    codes = [web.upload("A", entry(7, wrong)).json["receipt"] for wrong in (30, 60)]
    event.schedule.close_now()
    for code, right in zip(codes, [0.8, 0.6], strict=True):
        receipt = web.get(f"/api/submissions/{code}", headers=web.bearer("A")).json
        assert receipt.keys() >= DETAILS and receipt["metrics"]["f1_micro"]["value"] == 143 / 150
        assert receipt["private"]["metrics"]["f1_micro"]["value"] == right
    assert "final entry's private Macro F1" in web.form("/team/sign-in", token=event.tokens["A"]).text
    assert "150 private test rows" in web.get(f"/team/entries/{codes[1]}").text
    assert event.schedule.revealed


def test_public_answers_give_the_full_report_at_once(web, entry, event):
    update_rules(event.task.folder, public_answers=True)
    assert web.upload("A", entry(7)).json.keys() & DETAILS == DETAILS - {"private"}


@given(st.lists(st.floats(1e-30, 1e30), min_size=3, max_size=3))
def test_rounding_keeps_four_digits_and_never_narrows_an_interval(numbers):
    low, value, high = sorted(numbers)
    exact = Score(value, low, high)
    shown = Disclosure(False, False).of(make_spec(), {"rmse": exact, "mae": exact})["rmse"]
    assert shown.value == pytest.approx(value, rel=5.1e-4, abs=0) and shown.value == float(
        f"{shown.value:.4g}"
    )
    assert shown.low <= low and high <= shown.high and shown.high == float(f"{shown.high:.3g}")


def test_practice_entries_come_after_the_close_and_change_no_rank(web, entry, event):
    update_rules(event.task.folder, total_quota=1)
    assert web.upload("A", entry(), practice="1").status_code == 422
    assert web.upload("A", entry(9, 9)).json["remaining_in_all"] == 0
    assert "no entries left" in (refusal := web.upload("A", entry()).json["error"]) and "day" not in refusal
    event.schedule.close_now()
    board = web.board()
    assert "practice" in web.upload("A", entry()).json["error"]
    for team in "AB":
        receipt = web.upload(team, entry(), practice="1").json
        assert receipt["practice"] and not receipt["final"]
        assert receipt["private"]["metrics"]["f1_macro"]["value"] == 1
    assert web.board() == board


def test_nothing_public_follows_the_order_of_the_solution(event):

    path = event.task.folder / "private/solution.csv"
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([header, *sorted(rows, key=lambda row: row[::-1])]))
    answer = create_app(Event(event.task.folder)).test_client().get("/api/challenge").json
    assert answer["test_ids"] == [f"r{row}" for row in range(300)]
