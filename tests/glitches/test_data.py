import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from challenge import glitches, start_lesson
from challenge.glitches import estimate, simulator
from grader import Refusal

real_data = pytest.mark.real_data("glitches")


def forest_scores(table):
    """Micro F1 on the fixed split, and on the split by time."""
    splits = [
        train_test_split(table, test_size=0.33, random_state=7),
        train_test_split(table.sort_values("GPStime"), test_size=0.33, shuffle=False),
    ]
    forest, features = RandomForestClassifier(random_state=0), glitches.FEATURES
    return [forest.fit(a[features], a["label"]).score(b[features], b["label"]) for a, b in splits]


@real_data
def test_the_split_is_the_schools():
    task, table = glitches.load(), glitches.load_table()
    assert (len(task.train), len(task.test), len(task.spec.classes)) == (4466, 2201, 22)
    assert task.test["id"][:5].tolist() == table["id"][[6592, 1698, 2930, 5818, 2109]].tolist()
    train, test = train_test_split(table, test_size=0.33, random_state=7)
    pd.testing.assert_frame_equal(task.train, train.reset_index(drop=True), check_exact=True)
    assert task.grade(test).score.value == 1


@real_data
def test_the_stand_in_is_like_the_real_table_and_copies_no_row():
    real, simulated = glitches.load_table(), glitches.simulate()
    assert real.dtypes.equals(simulated.dtypes)
    assert pd.crosstab(real["label"], real["ifo"]).equals(pd.crosstab(simulated["label"], simulated["ifo"]))
    for columns in [["id"], ["GPStime"], ["peakFreq", "snr", "duration"]]:
        assert real.merge(simulated, on=columns).empty
    (real_fixed, real_by_time), (fixed, by_time) = forest_scores(real), forest_scores(simulated)
    assert abs(fixed - real_fixed) < 0.04
    assert fixed - by_time > 0.5 * (real_fixed - real_by_time)


def test_the_estimator_recovers_planted_classes():
    table = glitches.simulate().query("label in ['Helix', 'Tomte']")
    again = glitches.simulate(1, json.loads(json.dumps(estimate.estimate(table))))
    medians = [each.groupby("label")[["peakFreq", "snr", "duration"]].median() for each in (table, again)]
    np.testing.assert_allclose(*medians, rtol=0.3)


@pytest.mark.parametrize("seed", [0, 7, 2**200])
def test_simulated_glitches_could_exist(seed):
    table = glitches.simulate(seed)
    assert table.equals(glitches.simulate(seed)) and not table.equals(glitches.simulate(seed + 1))
    assert table.shape == (6667, 9) and table["label"].nunique() == 22
    assert table["id"].is_unique and table["id"].str.startswith("sim-").all()
    assert table["snr"].min() >= 7.5 and (table[glitches.FEATURES] > 0).all(axis=None)
    assert ((table["peakFreq"] - table["centralFreq"]).abs() <= table["bandwidth"] / 2 + 0.002).all()
    assert np.isfinite(simulator.to_shape(table)).all()


def test_only_auto_falls_back_and_everything_says_so(capsys):
    with pytest.raises(Refusal, match="glitchlab data fetch"):
        glitches.load()
    with plt.rc_context():
        start_lesson()
        task = glitches.load("auto")
        assert "SIMULATED" in plt.figure().texts[0].get_text()
    assert "Using SIMULATED data" in capsys.readouterr().err
    assert task.data == task.train.attrs["data"] == task.test.attrs["data"] == "simulated"
    assert "SIMULATED" in (task.folder / "public/README.md").read_text()


@real_data
def test_the_demo_reaches_the_known_scores(glitchlab, tmp_path):
    results = json.loads(glitchlab("demo", "--json", "--html", tmp_path / "report.html").out)
    for name, (micro, macro) in {
        "random-forest": (0.86, 0.75),
        "xgboost": (0.876, 0.768),
        "mlp": (0.8, 0.65),
    }.items():
        assert results[name]["data"] == "real"
        assert results[name]["metrics"]["f1_micro"]["value"] == pytest.approx(micro, abs=0.015)
        assert results[name]["metrics"]["f1_macro"]["value"] == pytest.approx(macro, abs=0.05)
