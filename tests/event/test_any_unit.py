"""The built-in models, the starter notebook and the scores do not hang on the units of a table."""

import json
from decimal import Decimal, localcontext

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from challenge import models
from challenge.commands.serve import add_baselines
from grader import write_challenge
from grader.event.board import Board
from grader.event.flags import Flags
from grader.event.starter import starter_notebook
from grader.event.store import Event
from grader.scoring.kinds import KINDS
from grader.scoring.report import score_predictions
from grader.scoring.submission import as_csv
from tests.helpers import make_key, make_spec

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

# The factor and the offset of the feature, and those of the target.
UNITS = {
    "plain": (1, 0, 1, 0),
    "strain from luminosity": (1e42, 0, 1e-21, 0),
    "luminosity from strain": (1e-21, 0, 1e42, 0),
    "GPS seconds": (1, 1.2e9, 1, 1.2e9),
}


def planted(folder, kind, units):
    """The target is the feature, with a noise that allows an R² of 0.96. Some features are missing."""
    x_factor, x_offset, y_factor, y_offset = UNITS[units]
    random = np.random.default_rng(0)
    x = random.normal(size=450)
    y = x + random.normal(0, 0.2, 450)
    x[::150] = np.nan
    classes = ["b", "s"] if KINDS[kind].has_classes else []
    table = pd.DataFrame({"id": [f"r{row}" for row in range(450)], "x": x * x_factor + x_offset})
    table["label"] = np.where(y > 0, "s", "b") if classes else y * y_factor + y_offset
    table["w"] = random.uniform(0.5, 2, 450) * y_factor
    return write_challenge(
        folder / units, make_spec(classes, kind=kind, weight="w"), table[:300], table[300:]
    )


def skills(task, report):
    """Measures that have no unit, from scikit-learn where it has them."""
    truth, predicted = task.key.truth, report.predicted
    if task.spec.kind == "classification":
        return [np.mean(truth == predicted)]
    if task.spec.kind == "probabilities":
        return [roc_auc_score(truth, predicted[:, 1])]
    if task.spec.kind == "regression":
        return [r2_score(truth, predicted)]
    return [r2_score(truth, predicted[:, 0]), report.metrics["crps"].value / truth.std()]


def assert_same_skill(tmp_path, kind, enter, tolerance):
    tasks = [planted(tmp_path, kind, units) for units in UNITS]
    plain, *others = (skills(task, enter(task)) for task in tasks)
    assert plain[0] > 0.85
    for other in others:
        assert other == pytest.approx(plain, abs=tolerance)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, "regression") for name in [*models.NAMES, "small-tree"]),
        ("small-tree", "classification"),
        ("xgboost", "probabilities"),
        ("xgboost", "error_bars"),
    ],
)
def test_built_in_models(tmp_path, name, kind):
    assert_same_skill(tmp_path, kind, lambda task: task.grade(models.predict_with(name, task)), 0.005)


@pytest.mark.parametrize("kind", KINDS)
def test_the_starter_notebook(tmp_path, kind):
    def run_notebook(task):
        cells = json.loads(starter_notebook(task.spec, "unused"))["cells"]
        _opening, *steps, _validation, submitting = (c["source"] for c in cells if c["cell_type"] == "code")
        np.random.seed(0)
        names = {"task": task, "ask": task.spec.prediction.ask}
        *fitting, handing_in = submitting.splitlines()
        exec("\n".join([*steps, *fitting]), names)
        return eval(handing_in, names)

    assert_same_skill(tmp_path, kind, run_notebook, 0.01)


def test_a_feature_over_forty_decades_keeps_its_smallest_values(tmp_path):
    exponents = np.random.default_rng(0).uniform(-40, 0, 600)
    table = pd.DataFrame({"id": [f"r{row}" for row in range(600)], "x": 10**exponents, "label": exponents})
    task = write_challenge(tmp_path / "flux", make_spec(), table[:400], table[400:])
    assert r2_score(exponents[400:], models.predict_with("xgboost", task)) > 0.999


def test_an_honest_team_is_not_far_above_the_reference(tmp_path):
    event = Event(planted(tmp_path, "regression", "strain from luminosity").folder)
    add_baselines(event)
    event.teams.register({"Line": []})
    line = event.task.test["x"].fillna(0).to_numpy() * 1e-63
    event.submit(event.teams.named("Line"), as_csv(line, event.key).encode(), "line.csv")
    board = Board(event)
    assert len(board.finals()) == 4
    assert Flags(board).by_entry() == {}


@pytest.mark.parametrize("factor", [1e-21, 1e42])
@pytest.mark.parametrize("method", ["random", "time"])
def test_scores_and_intervals_scale_with_the_unit(factor, method):
    random = np.random.default_rng(0)
    truth = random.normal(size=400)
    weights = random.exponential(size=400)
    predicted = np.column_stack([truth + random.normal(0, 0.3, 400), random.uniform(0.2, 0.4, 400)])

    def scores(unit):
        key = make_key(truth * unit, weights=weights * unit, kind="error_bars", split={"method": method})
        return score_predictions(key, predicted * unit, "entry").metrics

    scaled = scores(factor)
    for name, plain in scores(1).items():
        unit = factor if name in ("crps", "rmse", "mae") else 1
        ends = np.array([scaled[name].value, scaled[name].low, scaled[name].high]) / unit
        assert ends == pytest.approx([plain.value, plain.low, plain.high])
        assert float(str(scaled[name]).split()[0]) / unit == pytest.approx(plain.value, rel=1e-3)


@pytest.mark.parametrize("weight", [1e-21, 1e-9, 1e-6, 1e-5, 1.0, 1e42])
def test_ams_keeps_its_digits_at_any_weight(weight):
    truth = np.arange(100) % 2
    key = make_key(truth, 2, np.full(100, weight), metric="ams", signal="c1")
    with localcontext(prec=100):
        signal = 50 * Decimal(weight)
        exact = (2 * ((signal + 10) * (1 + signal / 10).ln() - signal)).sqrt()
    assert score_predictions(key, truth, "entry").score.value / float(exact) == pytest.approx(1, rel=1e-9)
