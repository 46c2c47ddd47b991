import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from grader import compare
from grader.scoring.report import score_predictions
from tests.helpers import make_key


def report(truth, predicted, **keys):
    return score_predictions(make_key(truth, **keys), np.asarray(predicted, float), "entry")


@given(st.integers(0, 999), st.integers(2, 900), st.sampled_from([1e-21, 1, 1e9]), st.sampled_from([0, 1e6]))
def test_values_equal_scikit_learns_at_any_scale(seed, size, scale, offset):
    truth, error = np.random.default_rng(seed).normal(size=(2, size)) * scale
    truth += offset * scale
    scores = report(truth, truth + error).metrics
    peers = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    for name, peer in peers.items():
        assert scores[name].value == pytest.approx(peer(truth, truth + error), rel=1e-7, abs=0)
        assert size < 8 or scores[name].low < scores[name].value < scores[name].high


def test_the_interval_of_gaussian_errors_is_the_chi_squared_one():
    truth, error = np.random.default_rng(0).normal(size=(2, 5000))
    score = report(truth, truth + error).score
    expected = score.value * np.sqrt(5000 / stats.chi2.ppf([0.975, 0.025], 5000))
    assert (score.low, score.high) == pytest.approx(expected, abs=0.003)


def test_pairing_sees_a_gain_that_separate_intervals_hide():
    truth, error = np.random.default_rng(0).normal(size=(2, 300))
    good, poor = report(truth, truth + error), report(truth, truth + 1.03 * error)
    assert good.score.high > poor.score.low
    assert [compare(good, poor).verdict(metric) for metric in good.metrics] == ["better"] * 3
    assert compare(good, report(truth, truth + error[::-1])).verdict() == "tied"


def test_a_slice_is_scored_apart():
    truth = np.arange(-200.0, 0)
    slices = {"Storms": [-np.inf, -100], "None": [5, 6]}
    result = report(truth, truth + np.where(truth < -100, 3, 1), slices=slices)
    assert list(result.slices) == ["Storms"]
    assert (result.slices["Storms"].rows, result.slices["Storms"].metrics["rmse"].value) == (100, 3)
    assert "Storms: 100 test rows" in str(result)
    (r2_line,) = [line for line in str(result).splitlines() if line.startswith("R²")]
    assert str(result.metrics["r2"]) in r2_line and r2_line.endswith("does not apply")


@pytest.mark.filterwarnings("error")
def test_degenerate_cases_give_valid_json():
    perfect, constant, tiny = (
        report(range(20), range(20)),
        report([1] * 20, range(20)),
        report([1, 2], [2, 2]),
    )
    assert perfect.score.to_dict() == {"value": 0, "low": 0, "high": 0}
    assert json.loads(json.dumps(constant.to_dict(), allow_nan=False))["metrics"]["r2"]["value"] is None
    assert "no interval" in str(tiny)
