import functools

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier

from challenge import glitches
from challenge.glitches.models import MODELS, random_forest
from challenge.glitches.reference import MAX_ROWS, ReferenceModel
from challenge.glitches.reference_features import SHAPE_WIDTHS, Neighbours, Vote, band_edges, describe
from grader import Refusal, compare

COLUMNS = [*glitches.FEATURES, "ifo"]


@pytest.fixture(scope="module")
def table():
    return glitches.simulate(3)


@pytest.fixture(scope="module")
def model(table):
    return ReferenceModel(trees=30).fit(table[COLUMNS][:600], table["label"][:600])


def test_a_glitch_is_described_by_its_band_edges():
    glitch = pd.DataFrame([[1_130_000_000.25, 60, 16, 100, 2, 120, "H1"]], columns=COLUMNS)
    found = np.exp(describe(glitch)[["low", "high", "cycles", "tile cycles", "tiles"]])
    np.testing.assert_allclose(found, [[40, 160, 120, 15, 8]])


def test_votes_follow_their_formula(table):
    known, asked = table[:200], table[200:240]
    survey = Neighbours(known, known["label"]).survey(asked)
    for row, glitch in enumerate(asked.itertuples()):
        gaps = (known["GPStime"] - glitch.GPStime).abs().where(known["ifo"] == glitch.ifo, 1e9)
        differences = (describe(known) - describe(asked).iloc[row])[list(SHAPE_WIDTHS)] / SHAPE_WIDTHS
        weights = (1 + (differences**2).sum(axis=1) / 8) ** -4 / (1 + (gaps / 1e4) ** 2)
        np.testing.assert_allclose(
            survey["shape, 3 h"][row], weights.groupby(known["label"]).sum(), rtol=1e-4
        )


@pytest.mark.parametrize("same", ["peak", "low", "high"])
def test_a_vote_for_the_same_frequency_counts_those_glitches(table, same):
    random = np.random.default_rng(1)
    grids = {"peakFreq": [60, 60.01], "centralFreq": [100, 110, 120], "bandwidth": [100, 120, 140]}
    rows = table[:90].assign(**{name: random.choice(values, 90) for name, values in grids.items()})
    frequency = dict(zip(["peak", "low", "high"], [rows["peakFreq"], *band_edges(rows)], strict=True))[same]
    counts = pd.crosstab(frequency, rows["label"]).loc[frequency] - pd.get_dummies(rows["label"]).to_numpy(
        int
    )
    survey = Neighbours(rows, rows["label"], {"mine": Vote(same=same)}).survey()
    np.testing.assert_array_equal(survey["mine"], counts)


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


def test_far_from_the_training_rows_only_the_shape_counts(table, model):
    new = table[600:700]
    later = new.assign(GPStime=new["GPStime"] + 2**27)  # four years on
    later_still = later.assign(GPStime=later["GPStime"] + 2**27, ifo="L1")
    np.testing.assert_allclose(model.predict_proba(later), model.predict_proba(later_still), atol=1e-6)
    assert (model.trust(later).filter(like="any run").sum(axis=1) > 0.999).all()
    assert (model.trust(new).filter(like="with votes").sum(axis=1) > 0.5).all()


def test_one_detector_does_not_lend_its_episodes_to_the_other(table):
    hanford = table[table["ifo"] == "H1"][:100]
    model = ReferenceModel(trees=5).fit(hanford, hanford["label"])
    assert not model.trust(hanford.assign(ifo="L1")).filter(like="with votes").any(axis=None)


def as_catalogue(rows):
    """Under the names of Gravity Spy's catalogues, among the other columns that those have."""
    names = {"GPStime": "event_time", "peakFreq": "peak_frequency", "centralFreq": "central_freq"}
    seconds, milliseconds = np.divmod((rows["GPStime"] * 1000).round().astype("int64"), 1000)
    others = {"peak_time": seconds, "peak_time_ns": milliseconds * 10**6, "q_value": 1e20, "Blip": 0.5}
    return rows.rename(columns=names | {"label": "ml_label"}).assign(**others)


@pytest.mark.parametrize(
    "saved",
    [
        lambda rows: rows,
        lambda rows: rows.drop(columns=["peak_time", "peak_time_ns"]),
        lambda rows: rows.assign(event_time=rows["event_time"].round()),
    ],
    ids=["whole", "only event_time", "rounded by a spreadsheet"],
)
def test_a_catalogue_is_read_as_it_comes(table, model, saved):
    catalogue = saved(as_catalogue(table[:700]))
    again = clone(model).fit(catalogue[:600], catalogue["ml_label"][:600])
    np.testing.assert_allclose(
        again.predict_proba(catalogue[600:]), model.predict_proba(table[600:700]), atol=1e-5
    )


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


def test_times_that_lost_their_decimals_are_refused(table, model):
    with pytest.raises(Refusal, match="lost its decimals"):
        model.predict(table[:50].astype({"GPStime": "float32"}))


def test_bad_training_sets_are_refused(table):
    for labels in [["a", "b"], ["a", "a", "a"], ["a", None, "b"]]:
        with pytest.raises(Refusal, match="one label for each"):
            ReferenceModel().fit(table[:3], labels)
    many = table.sample(MAX_ROWS + 1, replace=True, random_state=0)
    with pytest.raises(Refusal, match="at most 30,000 rows"):
        ReferenceModel().fit(many, many["label"])


@functools.cache
def fitted_to_real_glitches():
    task = glitches.load()
    return task, MODELS["reference"]().fit(task.train, task.train["label"])


def forest_without_time(train, test):
    shape = glitches.FEATURES[1:]
    return RandomForestClassifier(random_state=7).fit(train[shape], train["label"]).predict(test[shape])


@pytest.mark.real_data("glitches")
def test_it_beats_the_forest_and_automl_on_the_fixed_split():
    task, model = fitted_to_real_glitches()
    ours = task.grade(model.predict(task.test))
    forest = task.grade(random_forest().fit(task.train, task.train["label"]).predict(task.test))
    # A few rows below the measured scores, since another platform's arithmetic can move that many.
    assert ours.metrics["f1_micro"].value > 0.905 and ours.metrics["f1_macro"].value > 0.80
    assert compare(ours, forest).verdict("f1_micro") == "better"


@pytest.mark.real_data("glitches")
@pytest.mark.parametrize(
    ("change", "at_least"),
    [
        (lambda rows: rows.assign(GPStime=rows["GPStime"] + 1300 * 86_400), 0.875),
        (lambda rows: rows.assign(GPStime=rows["GPStime"] + 150 * 86_400), 0.86),
        (lambda rows: rows.assign(GPStime=rows["GPStime"] + 1300 * 86_400).round({"peakFreq": 1}), 0.84),
    ],
    ids=["years later", "months later", "from an unknown search"],
)
def test_on_moved_rows_it_is_no_worse_than_a_forest_without_the_time(change, at_least):
    task, model = fitted_to_real_glitches()
    moved = change(task.test)
    ours, forest = task.grade(model.predict(moved)), task.grade(forest_without_time(task.train, moved))
    assert ours.metrics["f1_micro"].value > at_least
    assert compare(ours, forest).verdict("f1_micro") != "worse"


@pytest.mark.real_data("glitches")
def test_it_holds_in_the_third_observing_run(unregistered):
    task, model = fitted_to_real_glitches()
    rows = pd.read_csv(unregistered("h1-o3a-glitch-rows.csv"))
    rows = rows[rows["label"].isin(model.classes_)]
    ours = np.mean(model.predict(rows) == rows["label"])
    assert ours >= max(0.40, np.mean(forest_without_time(task.train, rows) == rows["label"]))
