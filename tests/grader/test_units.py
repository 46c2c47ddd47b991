"""Intervals, rankings and folds divide by what is independent: rows, groups or blocks of time."""

import numpy as np
import pytest
from scipy import signal, special

from grader import Refusal, compare
from grader.scoring.folds import make_folds
from grader.scoring.ranking import rank
from grader.scoring.report import score_predictions
from tests.helpers import make_key, make_spec

ROWS = 2000
IN_TIME = {"split": {"method": "time"}}


def independent(random):
    return random.normal(size=ROWS)


def grouped(random):
    return np.sqrt(0.5) * (random.normal(size=ROWS) + random.normal(size=ROWS // 50).repeat(50))


def drifting(random):
    return signal.lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], random.normal(size=ROWS + 200))[200:]


STRUCTURES = {
    "independent": (independent, {}),
    "independent, in time order": (independent, IN_TIME),
    "grouped": (grouped, {"groups": np.arange(ROWS) // 50, "group": "run"}),
    "drifting": (drifting, IN_TIME),
    "drifting, in given blocks": (drifting, {"block": 200}),
}


def coverage(noise, keys, trials=300):
    """Each row has a standard normal difficulty. All the true scores below follow from that."""
    random, held = np.random.default_rng(0), []
    for _ in range(trials):
        truth, difficulty = random.integers(2, size=ROWS), noise(random)
        evidence = special.expit(2 * truth - 1 + difficulty * (1 - 2 * truth))
        probabilities = np.column_stack([1 - evidence, evidence])
        classes = score_predictions(make_key(truth, 2, kind="probabilities", **keys), probabilities, "")
        bars = np.column_stack([difficulty, np.ones(ROWS)])
        numbers = score_predictions(make_key(np.zeros(ROWS), kind="error_bars", **keys), bars, "")
        true = {"auc": special.ndtr(np.sqrt(2)), "f1_macro": special.ndtr(1), "error_rate": special.ndtr(-1)}
        true |= {"rmse": 1, "mae": np.sqrt(2 / np.pi), "crps": 1 / np.sqrt(np.pi), "coverage": 0.6827}
        scores = classes.metrics | numbers.metrics
        held.append([scores[name].low <= value <= scores[name].high for name, value in true.items()])
    return np.mean(held, axis=0)


@pytest.mark.parametrize("structure", STRUCTURES)
def test_intervals_cover(structure):
    shares = coverage(*STRUCTURES[structure])
    assert shares.min() >= 0.9 and shares.max() <= 0.98, shares


@pytest.mark.parametrize("noise", [grouped, drifting])
def test_they_would_not_if_the_rows_were_taken_as_independent(noise):
    assert coverage(noise, {}, trials=60).max() < 0.8


def test_too_few_groups_give_no_interval_and_no_winner():
    key = make_key(np.zeros(700), groups=np.arange(700) // 100, group="run")
    good, poor = (
        score_predictions(key, size * independent(np.random.default_rng(0))[:700], "") for size in (1, 2)
    )
    assert not good.score.has_interval and good.to_dict()["metrics"]["rmse"]["low"] is None
    assert "Too few independent groups (run) for an interval: 7, where it takes 8" in str(good)
    assert compare(good, poor).verdict() == "tied"


def test_one_long_trend_gives_no_interval():
    report = score_predictions(make_key(np.zeros(ROWS), **IN_TIME), np.linspace(0, 5, ROWS), "")
    assert not report.score.has_interval
    assert "Too few independent stretches of time" in str(report)


def forty_entries(random, noise, keys, errors=0.15):
    truth = random.choice(5, ROWS, p=[0.6, 0.25, 0.1, 0.045, 0.005])
    key = make_key(truth, 5, **keys)
    for number in range(40):
        wrong = special.ndtr(noise(random)) < (errors if number == 0 else 0.15)
        yield score_predictions(key, np.where(wrong, random.permutation(truth), truth), f"entry {number}")


@pytest.mark.parametrize("structure", ["independent", "grouped", "drifting"])
def test_forty_equal_entries_form_one_group(structure):
    random, together = np.random.default_rng(0), []
    for _ in range(20):
        reports = list(forty_entries(random, *STRUCTURES[structure]))
        ranking = rank(reports[0].key.spec, reports, {})
        together.append(set(ranking.groups) == {1})
        assert together[-1] == all(each.verdict() == "tied" for each in ranking.against_best)
    assert sum(together) >= 18


def test_a_clearly_better_entry_still_wins_among_forty():
    reports = list(forty_entries(np.random.default_rng(0), independent, {"metric": "f1_micro"}, errors=0.05))
    ranking = rank(reports[0].key.spec, reports, {})
    assert ranking.reports[0].name == "entry 0"
    assert ranking.groups == [1] + [2] * 39


def test_identical_entries_share_a_place():
    key = make_key(np.arange(100.0))
    reports = [
        score_predictions(key, key.truth + miss, name) for name, miss in [("a", 1), ("b", 2), ("c", 1)]
    ]
    ranking = rank(key.spec, reports, {})
    assert {name: each["rank"] for name, each in ranking.to_dict().items()} == {"a": 1, "c": 1, "b": 3}
    assert "1. a" in str(ranking) and "1. c" in str(ranking)


def test_folds_keep_groups_whole_and_predict_each_row_once():
    spec, groups = make_spec(group="run"), np.random.default_rng(0).integers(23, size=400)
    folds = make_folds(spec, spec.units(400, groups.tolist()), 5)
    assert len(folds) == 5 and sorted(np.concatenate([asked for _, asked in folds])) == list(range(400))
    for fitted, asked in folds:
        assert len(fitted) + len(asked) == 400 and not set(groups[fitted]) & set(groups[asked])


@pytest.mark.parametrize("block", [None, 50])
def test_folds_of_a_time_series_predict_the_future(block):
    spec = make_spec(block=block, **IN_TIME)
    folds = make_folds(spec, spec.units(600), 5)
    assert len(folds) == 5 and folds[-1][1][-1] == 599
    assert all(fitted.tolist() == list(range(asked.min())) for fitted, asked in folds)


def test_one_group_cannot_be_cross_validated():
    spec = make_spec(group="run")
    with pytest.raises(Refusal, match="have 1 groups"):
        make_folds(spec, spec.units(9, ["a"] * 9), 5)
