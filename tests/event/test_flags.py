"""Planted copies are flagged. Honest entries, even very similar ones, are not."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from grader.event.board import Board
from grader.event.flags import FAR_ABOVE, Flags, shared_mistakes
from grader.event.store import Event
from tests.helpers import make_challenge


def pairs(errors, tolerance=0, units=None):
    errors = np.array(errors)
    units = np.arange(errors.shape[1]) if units is None else units
    return {frozenset(found[:2]) for found in shared_mistakes(errors, units, tolerance)}


def test_a_copy_is_flagged_to_the_organiser_alone(web, entry, event):
    event.submit(event.teams.baseline("reference"), entry(50), "reference")
    web.upload("A", entry(52, 9))
    web.upload("B", entry(50, start=60))
    page = web.as_organiser().text
    assert page.count("shares") == 1 and "shares 50 of 50 mistakes with the baseline reference" in page
    assert "shares 50" in web.get("/organiser/gradebook.csv").text
    assert "shares" not in web.get("/").text + web.form("/team/sign-in", token=event.tokens["A"]).text


def test_forests_that_differ_in_their_seed_are_not_copies():
    rows, truth = make_classification(2000, n_informative=8, n_classes=4, flip_y=0.1, random_state=0)
    called = [
        RandomForestClassifier(40, random_state=seed).fit(rows[:1000], truth[:1000]).predict(rows[1000:])
        for seed in range(6)
    ]
    disguised = np.where(np.random.default_rng(0).random(1000) < 0.02, 0, called[2])
    assert pairs([np.where(each == truth[1000:], 0, each + 1) for each in [*called, disguised]]) == {
        frozenset([2, 6])
    }


def test_mistakes_that_everyone_makes_or_that_are_few_prove_nothing():
    assert not pairs([np.arange(500) < 200] * 5 * np.array(1))
    assert not pairs(np.array([np.arange(500) < 4, np.arange(500) < 4, np.arange(500) > 400]) * 1)
    twins = np.array([np.arange(500) < 100] * 2) * 1
    assert pairs(twins) and not pairs(twins, units=np.arange(500) // 50)


def test_copied_numbers():
    random = np.random.default_rng(0)
    errors = random.normal(size=500) + 0.2 * random.normal(size=(6, 500))
    assert pairs([*errors, errors[0].round(2)], 0.02) == {frozenset([0, 6])}


@pytest.mark.parametrize(("rows", "flagged"), [(80, False), (2000, True)])
def test_only_a_gap_beyond_chance_is_far_above_the_reference(tmp_path, rows, flagged):
    event = Event(make_challenge(tmp_path, {f"r{row}": "ab"[row % 2] for row in range(rows)}).folder)
    event.teams.register({"A": []})
    public = event.is_public.nonzero()[0]
    for team, wrong in [
        (event.teams.named("A"), public[1::20]),
        (event.teams.baseline("reference"), public[::4]),
    ]:
        lines = "".join(f"r{row},{'ab'[(row + (row in wrong)) % 2]}\n" for row in range(rows))
        event.submit(team, f"id,label\n{lines}".encode(), "p.csv")
    assert Flags(Board(event)).by_entry() == ({1: [FAR_ABOVE]} if flagged else {})
