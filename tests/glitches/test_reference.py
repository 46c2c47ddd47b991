from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from challenge import glitches
from challenge.glitches.models import MODELS, random_forest
from challenge.glitches.reference import MAX_ROWS, ReferenceModel
from challenge.glitches.reference_features import Neighbours, describe, halvings
from grader import Refusal, compare

COLUMNS = [*glitches.FEATURES, "ifo"]


@pytest.fixture(scope="module")
def table():
    return glitches.simulate(3)


@pytest.fixture(scope="module")
def model(table):
    return ReferenceModel(trees=30).fit(table[COLUMNS][:600], table["label"][:600])


@given(st.integers(1_126_400_000, 1_137_300_000), st.integers(0, 127))
def test_halvings_recover_a_planted_grid(second, ticks):
    planted = Fraction(ticks, 128)
    assert 2 ** halvings([round(second + float(planted), 3)])[0] == planted.denominator
    assert halvings([round(second + float(planted) + 1 / 256, 3)])[0] == 8


def test_a_glitch_is_described_by_its_band_edges():
    glitch = pd.DataFrame([[1_130_000_000.25, 60, 16, 100, 2, 120, "H1"]], columns=COLUMNS)
    found = np.exp(describe(glitch)[["low", "high", "cycles", "tile cycles", "tiles"]])
    np.testing.assert_allclose(found, [[40, 160, 120, 15, 8]])


def test_votes_follow_their_formula(table):
    known, asked = table[:200], table[200:240]
    survey = Neighbours(known, known["label"]).survey(asked)
    for row, glitch in enumerate(asked.itertuples()):
        gaps = (known["GPStime"] - glitch.GPStime).abs().where(known["ifo"] == glitch.ifo, 1e9)
        votes = (1 / (1 + (gaps / 1e4) ** 2)).groupby(known["label"]).sum()
        np.testing.assert_allclose(survey["3 h"][row], votes, rtol=1e-4)
        np.testing.assert_allclose(survey["gap"][row], gaps.groupby(known["label"]).min(), rtol=1e-6)


@pytest.mark.parametrize("row", [0, 31, 32, 99])
def test_a_training_glitch_is_surveyed_as_if_it_were_new(table, row):
    known = table[table["label"].isin(["Blip", "Koi_Fish", "Helix"])][:100]
    others = known.drop(known.index[row])
    as_new = Neighbours(others, others["label"]).survey(known.iloc[[row]])
    for name, found in Neighbours(known, known["label"]).survey().items():
        np.testing.assert_allclose(found[row], as_new[name][0], rtol=1e-5, atol=1e-9, err_msg=name)


def test_a_prediction_depends_on_its_own_row_alone(table, model):
    new = table[600:700]
    together = model.predict_proba(new[COLUMNS])
    np.testing.assert_allclose(together.sum(axis=1), 1, atol=1e-5)
    alone = np.vstack([model.predict_proba(new[COLUMNS].iloc[[row]]) for row in range(5)])
    np.testing.assert_allclose(alone, together[:5], atol=1e-5)
    disguised = new.iloc[::-1, ::-1].assign(id="x", label="Blip").set_axis([0] * 100)
    np.testing.assert_allclose(model.predict_proba(disguised)[::-1], together, atol=1e-5)


def test_the_order_of_the_training_rows_does_not_matter(table, model):
    shuffled, new = table[:600].sample(frac=1, random_state=0), table[COLUMNS][600:700]
    again = clone(model).fit(shuffled[COLUMNS], shuffled["label"].tolist())
    np.testing.assert_allclose(again.predict_proba(new), model.predict_proba(new), atol=1e-6)


def test_it_finds_planted_episodes_that_shape_cannot_show(table):
    random = np.random.default_rng(0)
    episode = random.integers(100, size=700)
    rows = table[COLUMNS][:700].assign(GPStime=1.13e9 + 5e4 * episode + random.uniform(0, 60, 700), ifo="H1")
    labels = random.choice(["a", "b", "c"], 100)[episode]
    predicted = ReferenceModel(trees=30).fit(rows[:500], labels[:500]).predict(rows[500:])
    assert np.mean(predicted == labels[500:]) > 0.95


def test_a_class_of_one_row_and_a_glitch_unlike_any_other(table):
    model = ReferenceModel(trees=5).fit(table[COLUMNS][:4], ["a", "a", "a", "b"])
    odd = pd.DataFrame([[2e9, 1e6, 1, 1, 1e4, 1e5, "L1"]], columns=COLUMNS)
    assert model.predict_proba(odd).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda rows: rows.drop(columns="ifo"), "no column ifo"),
        (lambda rows: rows.to_numpy(), "must be a DataFrame"),
        (lambda rows: rows[:0], "no rows"),
        (lambda rows: rows.assign(snr=[9, np.nan, "loud"]), "snr must be a positive number.* 2 rows: 1, 2"),
        (lambda rows: rows.assign(duration=[1, 0, 1]), "duration must be a positive number"),
        (lambda rows: rows.assign(ifo="V1"), "H1 or L1"),
    ],
)
def test_bad_rows_are_refused(table, model, spoil, words):
    with pytest.raises(Refusal, match=words):
        model.predict(spoil(table[COLUMNS][:3]))


def test_bad_training_sets_are_refused(table):
    for labels in [["a", "b"], ["a", "a", "a"], ["a", None, "b"]]:
        with pytest.raises(Refusal, match="one label for each"):
            ReferenceModel().fit(table[:3], labels)
    many = table.sample(MAX_ROWS + 1, replace=True, random_state=0)
    with pytest.raises(Refusal, match="at most 30,000 rows"):
        ReferenceModel().fit(many, many["label"])


@pytest.mark.real_data("glitches")
def test_it_beats_the_forest_and_automl_on_the_fixed_split():
    task = glitches.load()
    ours, forest = (
        task.grade(make().fit(task.train[COLUMNS], task.train["label"]).predict(task.test[COLUMNS]))
        for make in (MODELS["reference"], random_forest)
    )
    # A few rows below the measured scores, since another platform's arithmetic can move that many.
    assert ours.metrics["f1_micro"].value > 0.905 and ours.metrics["f1_macro"].value > 0.80
    assert compare(ours, forest).verdict("f1_micro") == "better"
