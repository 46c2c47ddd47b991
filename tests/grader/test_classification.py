import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from grader import Refusal, compare
from grader.scoring.report import score_predictions
from grader.scoring.units import MIN_UNITS
from tests.helpers import make_key

# Few rows and eight classes, so that absent and never-predicted classes are the rule.
rows = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=40)


def report(truth, predicted, classes=8):
    return score_predictions(make_key(truth, classes), np.asarray(predicted), "entry")


@pytest.mark.filterwarnings("ignore:A single label", "ignore:The number of unique classes")
@given(rows)
def test_values_equal_scikit_learns(rows):
    truth, predicted, _ = np.array(rows).T
    result = report(truth, predicted).to_dict()
    assert result["metrics"]["error_rate"]["value"] == pytest.approx(metrics.zero_one_loss(truth, predicted))
    for average in ["micro", "macro", "weighted"]:
        expected = metrics.precision_recall_fscore_support(truth, predicted, average=average, zero_division=0)
        assert list(result["averages"][average].values()) == pytest.approx(expected[:3])
        assert result["metrics"][f"f1_{average}"]["value"] == pytest.approx(expected[2])
    per_class = np.array([list(row.values()) for row in result["per_class"].values()]).T
    np.testing.assert_allclose(
        per_class, metrics.precision_recall_fscore_support(truth, predicted, zero_division=0)
    )
    assert result["confusion"]["counts"] == metrics.confusion_matrix(truth, predicted).tolist()
    for score in result["metrics"].values():
        if len(truth) < MIN_UNITS:
            assert score["low"] is score["high"] is None
        else:
            assert 0 <= score["low"] <= score["value"] <= score["high"] <= 1 + 1e-12


@given(rows)
def test_numbers_do_not_depend_on_the_run_or_the_row_order(rows):
    truth, predicted, _ = np.array(rows).T
    forwards, backwards = report(truth, predicted).metrics, report(truth[::-1], predicted[::-1]).metrics
    for name, score in forwards.items():
        assert score.to_dict() == pytest.approx(backwards[name].to_dict())


@given(rows)
def test_swapping_two_submissions_only_changes_the_sign(rows):
    truth, *predictions = np.array(rows).T
    first, second = (report(truth, each) for each in predictions)
    forward, backward = compare(first, second), compare(second, first)
    for metric, gap in forward.differences.items():
        back = backward.differences[metric]
        mirrored = (-back.value, -back.high, -back.low)
        assert (gap.value, gap.low, gap.high) == pytest.approx(mirrored, nan_ok=True)
        assert gap.value == pytest.approx(first.metrics[metric].value - second.metrics[metric].value)


def test_the_four_class_example():
    # One of two calls is right for three classes, and 10 of 100 for the fourth.
    predicted = [0] * 2 + [1] * 100 + [2] * 2 + [3] * 2
    truth = [0, 1] + [1] * 10 + [0] * 90 + [2, 1] + [3, 1]
    averages = report(truth, predicted, 4).to_dict()["averages"]
    assert averages["macro"]["precision"] == pytest.approx(0.4)
    assert averages["micro"]["precision"] == pytest.approx(13 / 106)


@pytest.mark.parametrize(("wrong", "size"), [(3, 50), (20, 200), (300, 2201), (47, 50)])
def test_the_error_rate_has_nearly_the_clopper_pearson_interval(wrong, size):
    truth = np.arange(size) % 2
    score = report(truth, truth ^ (np.arange(size) < wrong), 2).metrics["error_rate"]
    exact = stats.binomtest(wrong, size).proportion_ci()
    assert (score.low, score.high) == pytest.approx(tuple(exact), abs=0.1 * np.ptp(exact))


def test_no_mistakes_leave_room_for_some():
    truth = np.arange(50) % 2
    score = report(truth, truth, 2).metrics["error_rate"]
    assert (score.low, score.high) == pytest.approx(
        (0, stats.beta.ppf(0.975, 0.5, 50.5)), abs=0.005
    )  # Jeffreys's


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (4, 0), (8, 0), (30, 20), (40, 15), (10, 30)])
def test_the_verdict_on_accuracy_is_mcnemars(wins, losses):
    truth, row = np.arange(500) % 2, np.arange(500)
    comparison = compare(
        report(truth, truth ^ (row < losses), 2), report(truth, truth ^ (row >= 500 - wins), 2)
    )
    significant = stats.binomtest(wins, wins + losses).pvalue < 0.05
    expected = "tied" if not significant else "better" if wins > losses else "worse"
    assert comparison.verdict("f1_micro") == comparison.verdict("error_rate") == expected


def test_one_lucky_row_of_a_rare_class_wins_nothing():
    truth = np.append(np.arange(2000) % 7, 7)
    lucky, unlucky = report(truth, truth), report(truth, np.append(truth[:-1], 0))
    assert lucky.score.value - unlucky.score.value > 0.12
    assert compare(lucky, unlucky).verdict() == "tied"
    assert lucky.score.low < 0.92


def test_intervals_cover_with_rare_classes():
    shares = np.array([500, 300, 150, 40, 6, 3, 1]) / 1000
    cells = shares[:, None] * (0.8 * np.eye(7) + 0.2 * shares)
    true = np.mean(2 * cells.diagonal() / (cells.sum(0) + cells.sum(1)))
    random = np.random.default_rng(0)
    scores = [report(*np.divmod(random.choice(49, 1000, p=cells.ravel()), 7), 7).score for _ in range(200)]
    assert np.mean([score.low <= true <= score.high for score in scores]) >= 0.9
    ideal_width = 2 * 1.96 * np.std([score.value for score in scores])
    assert np.mean([score.high - score.low for score in scores]) < 1.5 * ideal_width


def test_worst_confusions_in_words():
    worst = report([0] * 4 + [1] * 2, [1, 1, 1, 0, 0, 1]).to_dict()["worst_confusions"]
    assert worst == ["3 of 4 c0 (75%) were called c1.", "1 of 2 c1 (50%) was called c0."]


def test_reports_on_different_rows_are_not_compared():
    with pytest.raises(Refusal, match="different rows"):
        compare(report([0, 1], [0, 1]), report([1, 0], [0, 1]))
