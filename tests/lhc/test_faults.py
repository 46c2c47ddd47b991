import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import minmax_scale

from challenge import lhc
from grader import Refusal

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(("turns", "seeds"), [(250, range(510, 514)), (6600, [514])])
def test_simulated_faults_are_found_and_named(turns, seeds):
    rings = [lhc.simulate(turns, seed) for seed in seeds]
    found = pd.concat(lhc.find_faults(r[p], r.model, p).assign(kind=r.faults[p]) for r in rings for p in "xy")
    faulty = found[found["kind"] != "good"]
    assert faulty["faulty"].mean() >= 0.95
    assert found.loc[found["kind"] == "good", "faulty"].mean() <= 0.01
    assert (faulty["reason"] == faulty["kind"]).mean() > 0.9
    assert found["probability"].between(0, 1).all()
    assert found["faulty"].equals(found["probability"] > 0.5)


@pytest.mark.parametrize("settings", [{}, {"noise": 0}, {"amplitude": 0.15}, {"turns": 64}])
def test_a_healthy_ring_is_almost_clean(settings):
    ring = lhc.simulate(**{"turns": 250, "seed": 520, "faulty": 0} | settings)
    assert sum(lhc.find_faults(ring[p], ring.model, p)["faulty"].sum() for p in "xy") <= 3


@pytest.mark.parametrize("drift", [0, 1e-3])
@pytest.mark.parametrize("lifetime", [np.inf, 300])
def test_decay_and_drift_of_the_beam_are_no_faults(healthy, lifetime, drift):
    n = np.arange(1000)
    model = healthy.model
    phase = model[["MUX"]].to_numpy() + 0.31 * n + drift * n**2 / 2000
    beam = np.sqrt(model[["BETX"]].to_numpy() / 100) * np.exp(-n / lifetime) * np.cos(2 * np.pi * phase)
    turns = pd.DataFrame(beam + np.random.default_rng(0).normal(0, 0.05, beam.shape), model.index)
    turns.iloc[40] *= -1
    turns.iloc[90, 500] += 1
    reasons = lhc.find_faults(turns, model, "x").query("faulty")["reason"]
    assert reasons.to_dict() == {model.index[40]: "reversed polarity", model.index[90]: "spikes"}


def test_holes_strangers_and_row_order_change_no_other_verdict(healthy):
    turns = healthy.y.copy()
    names = healthy.y.index
    turns.iloc[7, 3] = np.inf
    turns.iloc[8] = np.nan
    turns.iloc[31] += np.random.default_rng(0).normal(0, 1, 250)
    turns = turns.sample(frac=1, random_state=0)
    before = turns.copy()
    found = lhc.find_faults(turns, healthy.model.drop(names[30:32])[::-1], "y")
    assert found.index.equals(turns.index) and turns.equals(before)
    expected = {names[7]: "missing values", names[8]: "missing values", names[31]: "excess noise"}
    assert found.query("faulty")["reason"].to_dict() == expected


def test_two_faulty_neighbours_do_not_hide_each_other(healthy):
    turns = healthy.x.copy()
    turns.iloc[20] *= -1
    turns.iloc[21] *= 2
    assert list(np.flatnonzero(lhc.find_faults(turns, healthy.model, "x")["faulty"])) == [20, 21]


def test_what_cannot_be_judged_is_refused(healthy):
    turns = healthy.x
    model = healthy.model
    cases = {
        "plane is": (turns, model, "z"),
        "no column BETX, MUX": (turns, model[["S"]], "x"),
        "indexed by name": (turns, model.reset_index(), "x"),
        "positive BETX": (turns, model.assign(BETX=np.nan), "x"),
        "No BPM has a signal": (turns * 0, model, "x"),
        "beam excited": (turns * 0 + np.random.default_rng(0).normal(size=turns.shape), model, "x"),
        "in mm": (turns * 1000, model, "x"),
    }
    for words, arguments in cases.items():
        with pytest.raises(Refusal, match=words):
            lhc.find_faults(*arguments)


def test_classical_cleaning_names_each_planted_fault(healthy):
    turns = healthy.x.copy()
    random = np.random.default_rng(0)
    turns.iloc[1] = 1.0
    turns.iloc[2, 9] = 0
    turns.iloc[3, 9] = -20.1
    turns.iloc[4, 9] = np.nan
    turns.iloc[5] += 2 * np.cos(1.3 * np.arange(250))
    turns.iloc[6:30] += random.normal(0, 0.5, (24, 250))
    reasons = lhc.classical_cleaning(turns, known_bad=[turns.index[0]])["reason"]
    assert list(reasons[:6]) == ["known bad", "flat", "exact zeros", "spikes", "missing values", "SVD peak"]
    assert set(reasons[6:30]) <= {"Fourier noise", "SVD peak"} and set(reasons[30:]) == {""}


def test_svd_peaks_and_fourier_noise_match_their_definitions(ring):
    exact = np.linalg.svd(ring.x.sub(ring.x.mean(axis=1), axis=0), full_matrices=False)[0]
    assert np.allclose(lhc.svd_peaks(ring.x), np.abs(exact[:, :12]).max(axis=1), atol=0.02)
    white = pd.DataFrame(np.random.default_rng(0).normal(0, 0.3, (5, 4000))) + np.cos(1.7 * np.arange(4000))
    assert np.allclose(lhc.fourier_noise(white), 0.3, rtol=0.1)


def test_scaling_is_min_max_but_never_magnifies_rounding(ring, healthy):
    table = lhc.features(ring.x, ring.model, "x")
    arcs = table.loc[table["arc"], lhc.FEATURES]
    assert np.allclose(lhc.scale(table)[table["arc"]], minmax_scale(arcs))
    clean = lhc.features(healthy.x, healthy.model, "x")
    clean["tune"] = 0.27 + 1e-9 * (np.arange(512) % 7 == 0)
    assert lhc.dbscan_faults(clean).sum() <= 5 and lhc.kmeans_faults(clean).sum() > 50


@pytest.mark.parametrize("method", [lhc.dbscan_faults, lhc.forest_faults, lhc.autoencoder_faults])
def test_feature_methods_find_reversed_cables(healthy, method):
    turns = healthy.x.copy()
    turns.iloc[[5, 20, 300]] *= -1
    table = lhc.features(turns, healthy.model, "x")
    flags = method(table)
    assert flags.iloc[[5, 20, 300]].all() and flags.sum() < 20
    with pytest.raises(Refusal, match="whole ring"):
        method(table[:15])


def test_the_deep_autoencoder_finds_noise_with_no_features(ring):
    shares = lhc.deep_autoencoder_faults(ring.x).groupby(ring.faults["x"]).mean()
    assert shares["excess noise"] >= 0.8 and shares["flat"] == 1 and shares["good"] < 0.02


def test_the_classifier_predicts_the_clustering_of_another_ring(ring):
    others = [lhc.simulate(250, seed) for seed in range(3)]
    classifier = lhc.cluster_classifier(lhc.features(each.x, each.model, "x") for each in others)
    table = lhc.features(ring.x, ring.model, "x")
    assert roc_auc_score(lhc.dbscan_faults(table), classifier.predict_proba(table)[:, 1]) > 0.95


def test_bad_in_one_measurement_is_bad():
    flags = [pd.Series({"a": True, "b": False}), pd.Series({"b": False, "c": True, "d": False})]
    assert lhc.bad_in_any(flags).to_dict() == {"a": True, "b": False, "c": True, "d": False}


@pytest.mark.real_data("lhc")
@pytest.mark.parametrize("plane", ["x", "y"])
def test_faults_injected_into_real_files_are_found(plane):
    real = lhc.load_acquisitions()
    bad = lhc.bad_in_any(lhc.classical_cleaning(each[plane])["faulty"] for each in real)
    good = bad.index[~bad]
    results = []
    for seed, each in enumerate(3 * real, 600):
        turns, kinds = lhc.inject_faults(each[plane], seed=seed, among=good)
        results.append(lhc.find_faults(turns, each.model, plane).assign(true=kinds != "good").loc[good])
    shares = pd.concat(results).groupby("true")["faulty"].mean()
    assert shares[True] >= 0.95 and shares[False] <= 0.01


@pytest.mark.real_data("lhc")
@pytest.mark.parametrize(("plane", "tune"), [("x", 0.270), ("y", 0.322)])
def test_the_traps_of_the_real_files(plane, tune):
    for each in lhc.load_acquisitions():
        assert each.data == "real" and each.faults is None and each[plane].shape == (536, 250)
        lines = lhc.harmonics(each[plane])
        assert lines["tune"].median() == pytest.approx(tune, abs=1e-4)
        assert abs(lhc.phase_beating(lines, each.model, plane)["BPM.33L2.B1"]) < 0.1
        faulty = lhc.find_faults(each[plane], each.model, plane)["faulty"]
        assert not faulty[["BPM.33L2.B1", "BPMSI.A4R6.B1"]].any() and faulty["BPMSX.7R1.B1"]
        assert 2 <= lhc.dbscan_faults(lhc.features(each[plane], each.model, plane)).sum() <= 9


@pytest.mark.real_data("lhc")
@pytest.mark.parametrize("plane", ["x", "y"])
def test_the_model_of_the_real_files_has_their_optics(plane):
    for each in lhc.load_acquisitions():
        sound = each[plane][~lhc.find_faults(each[plane], each.model, plane)["faulty"]]
        assert lhc.beta_beating(lhc.harmonics(sound), each.model, plane).std() < 0.25


def test_a_line_inside_a_noise_window_is_no_noise():
    ring = lhc.simulate(250, faulty=0, tunes=(0.12, 0.17))
    assert lhc.fourier_noise(ring.x).median() == pytest.approx(0.11, rel=0.15)
    assert not lhc.classical_cleaning(ring.x)["faulty"].any()


@pytest.mark.parametrize("measure", [lhc.svd_peaks, lhc.fourier_noise])
def test_a_row_with_a_hole_has_no_measure(healthy, measure):
    turns = healthy.x.copy()
    turns.iloc[3, 9] = np.nan
    assert list(np.flatnonzero(measure(turns).isna())) == [3]


@pytest.mark.parametrize("decimals", [2, 3, 4])
def test_the_zeros_of_rounded_positions_are_no_fault_but_dropouts_still_are(decimals):
    ring = lhc.simulate(seed=1, faulty=0)
    turns = ring.x.round(decimals)
    assert (turns == 0).any(axis=1).sum() > 20
    turns.iloc[7, 100:140] = 0
    verdicts = lhc.find_faults(turns, ring.model, "x")
    assert np.flatnonzero(verdicts["faulty"]).tolist() == [7]


@pytest.mark.real_data("lhc")
@pytest.mark.parametrize("decimals", [3, 4])
def test_real_positions_that_are_rounded_get_no_more_accusations(decimals):
    real = lhc.load_acquisitions()[0]
    exact, rounded = (lhc.find_faults(each, real.model, "x") for each in [real.x, real.x.round(decimals)])
    assert not (rounded["faulty"] & ~exact["faulty"]).any()
    assert (exact["faulty"] & ~rounded["faulty"]).sum() <= 3  # a few stray zeros cannot be told from rounding
