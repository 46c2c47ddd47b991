"""Beams with two lines at every BPM, and tunes anywhere."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from challenge import lhc
from grader import Refusal
from tests.lhc.tracking import tracked

pytestmark = pytest.mark.filterwarnings("error")


def accused(turns, model, plane):
    return lhc.find_faults(turns, model, plane).query("faulty")["reason"].to_dict()


@pytest.mark.parametrize(("share", "coupling"), [(0.04, 0.04), (0.2, 0), (0.6, 0)])
def test_a_plane_follows_its_own_line_where_the_others_is_stronger(share, coupling):
    a = lhc.simulate(200, faulty=0, amplitude=0.45)
    b = lhc.simulate(200, faulty=0, noise=0, amplitude=6, coupling=coupling)
    turns = a.x + share * b.y
    assert accused(turns, a.model, "x") == {}
    assert np.allclose(lhc.harmonics(turns, model=a.model, plane="x")["tune"], 0.27, atol=1e-4)
    assert np.allclose(lhc.features(turns, a.model, "x")["tune"], 0.27, atol=1e-3)


@pytest.mark.parametrize("tunes", [(0.28, 0.31), (0.31, 0.32), (0.31, 0.311), (0.69, 0.68), (0.18, 0.73)])
@pytest.mark.parametrize("kicks", [(1, 1), (0.5, 2)])
def test_a_tracked_coupled_beam_has_only_its_planted_faults(healthy, tunes, kicks):
    names = healthy.model.index
    for plane, turns in tracked(healthy.model, tunes, 0.004, kicks).items():
        turns.iloc[40] *= -1
        turns.iloc[90] *= 1.5
        assert accused(turns, healthy.model, plane) == {
            names[40]: "reversed polarity",
            names[90]: "wrong gain",
        }


@pytest.mark.real_data("lhc")
def test_a_real_beam_mixed_with_its_other_plane_is_accused_no_more():
    real = lhc.load_acquisitions()[0]
    bad = set(accused(real.x, real.model, "x")) | set(accused(real.y, real.model, "y"))
    for plane, other in ["xy", "yx"]:
        tune, amplitude, phase = lhc.harmonics(real[other]).fillna(0).to_numpy().T[..., None]
        mixed = real[plane] + 0.8 * amplitude * np.cos(2 * np.pi * (tune * np.arange(250) + phase))
        assert set(accused(mixed, real.model, plane)) <= bad


@pytest.mark.parametrize(
    "beam",
    [
        {"coupling": 1},
        {"coupling": 0.3, "amplitude": (0.5, 3)},
        {"coupling": 0.3, "tunes": (0.31, 0.314)},
        {"coupling": 0.2, "tunes": (0.31, 0.32), "driven": (0.27, 0.322)},
        {"coupling": 0.2, "tunes": (0.69, 0.58)},
    ],
)
def test_faults_are_found_and_named_in_any_beam(beam):
    rings = [lhc.simulate(250, seed, **beam) for seed in (530, 531)]
    found = pd.concat(lhc.find_faults(r[p], r.model, p).assign(kind=r.faults[p]) for r in rings for p in "xy")
    faulty = found[found["kind"] != "good"]
    assert faulty["faulty"].mean() >= 0.97
    assert found.loc[found["kind"] == "good", "faulty"].mean() < 0.005
    assert (faulty["reason"] == faulty["kind"]).mean() > 0.85


def perfect(model, tune, direction=1):
    """A beam that follows the model exactly, with a recorded turn that starts at the 100th BPM."""
    phase = direction * (model["MUX"] - tune * (np.arange(len(model)) >= 100)).to_numpy()[:, None]
    swing = np.cos(2 * np.pi * (phase + tune * np.arange(200)))
    return pd.DataFrame(np.sqrt(model[["BETX"]].to_numpy() / 100) * swing, model.index)


@settings(max_examples=10, deadline=None)
@given(st.floats(0.05, 0.45), st.booleans())
def test_the_model_tells_a_tune_from_its_mirror_image(healthy, tune, above):
    tune = 1 - tune if above else tune
    turns = perfect(healthy.model, tune)
    model = healthy.model.copy()
    model.attrs = {}
    lines = lhc.harmonics(turns, model=model, plane="x")
    assert np.allclose(lines["tune"], tune, atol=1e-6)
    for each in [lines, lhc.harmonics(turns)]:
        assert lhc.phase_beating(each, model, "x").abs().max() < 1e-4


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("tune", [0.27, 0.69])
def test_beam_2_may_travel_against_its_model(tune, direction):
    model = lhc.simulate(32, tunes=(tune, 0.32)).model.rename(lambda name: name.replace(".B1", ".B2"))
    turns = perfect(model, tune, direction)
    lines = lhc.harmonics(turns, model=model, plane="x")
    assert np.allclose(lines["tune"], tune, atol=1e-6)
    assert lhc.phase_beating(lines, model, "x").abs().max() < 1e-4
    assert accused(turns + 5, model, "x") == {}


def test_close_lines_do_not_pull_each_other():
    ring = lhc.simulate(250, faulty=0, noise=0.01, coupling=0.5, tunes=(0.31, 0.313))
    lines = lhc.harmonics(ring.x)
    assert np.allclose(lines["tune"], 0.31, atol=1e-5)
    assert (lines["amplitude"] / np.sqrt(ring.true_beta["x"] / 100) - 1).std() < 0.02


@pytest.mark.parametrize(
    "method",
    [
        lhc.find_faults,
        lhc.features,
        lambda turns, model, plane: lhc.harmonics(turns, model=model, plane=plane),
        lambda turns, model, plane: lhc.phase_beating(lhc.harmonics(turns), model, plane),
        lambda turns, model, plane: lhc.beta_beating(lhc.harmonics(turns), model, plane),
    ],
)
def test_the_other_planes_turns_are_refused(healthy, method):
    with pytest.raises(Refusal, match="does not follow the model's optics in x"):
        method(healthy.y, healthy.model, "x")


def with_tunes(model, tunes):
    """The same optics, said to have other fractional tunes."""
    model = model.copy()
    model.attrs = {"Q1": 62 + tunes[0], "Q2": 60 + tunes[1]}
    return model


def own_tune(turns, model, plane):
    return lhc.harmonics(turns, model=model, plane=plane)["tune"].median()


@pytest.mark.parametrize("tunes", [(0.31, 0.32), (0.32, 0.31), (0.69, 0.68)])
@pytest.mark.parametrize(("plane", "kicks"), [("x", (0.3, 6)), ("y", (6, 0.3))])
def test_a_stronger_line_that_follows_the_optics_too_is_not_taken(healthy, tunes, plane, kicks):
    turns = tracked(healthy.model, tunes, 0.003, kicks)[plane]
    own, other = tunes if plane == "x" else tunes[::-1]
    assert lhc.harmonics(turns)["tune"].median() == pytest.approx(min(other, 1 - other), abs=2e-3)
    model = with_tunes(healthy.model, tunes)
    for table in [lhc.features(turns, model, plane), lhc.diagnose(turns, model, plane)]:
        assert table["tune"].median() == pytest.approx(own, abs=2e-3)
    lines = lhc.harmonics(turns, model=model, plane=plane)
    assert lhc.beta_beating(lines, model, plane).std() < 0.15
    with pytest.raises(Refusal, match="Let the model choose"):
        lhc.beta_beating(lhc.harmonics(turns), model, plane)


def smoothly_coupled(model):
    """Coupling that is spread evenly: in x, both lines follow the optics, and that of y is the stronger."""
    return perfect(model, 0.31) + 3 * perfect(model, 0.32) + 10


def test_where_the_optics_cannot_choose_the_models_tunes_do(healthy):
    model = with_tunes(healthy.model, (0.31, 0.32))
    assert own_tune(smoothly_coupled(model), model, "x") == pytest.approx(0.31, abs=2e-4)


@pytest.mark.parametrize("said", [(0.27, 0.28), (np.nan, np.nan)])
def test_a_line_that_could_be_either_planes_gives_verdicts_but_no_tune(healthy, said):
    turns = smoothly_coupled(healthy.model)
    turns.iloc[40] *= -1
    model = with_tunes(healthy.model, said)
    for method in [own_tune, lhc.features, lhc.diagnose]:
        with pytest.raises(Refusal, match=r"line at 0\.3200 may be the other plane's"):
            method(turns, model, "x")
    assert accused(turns, model, "x") == {model.index[40]: "reversed polarity"}


def test_a_plane_that_was_not_kicked_is_not_given_the_others_tune():
    ring = lhc.simulate(250, faulty=0, amplitude=(1e-4, 3), coupling=0.3)
    with pytest.raises(Refusal, match="kicked too weakly"):
        own_tune(ring.x, ring.model, "x")


def test_a_tune_on_the_models_other_one_is_kept_if_the_lines_come_in_the_models_order():
    ring = lhc.simulate(250, coupling=0.1, tunes=(0.28, 0.31))
    assert own_tune(ring.y, with_tunes(ring.model, (0.31, 0.32)), "y") == pytest.approx(0.31, abs=1e-4)


@settings(max_examples=20, deadline=None)
@given(st.floats(0.1, 0.4), st.floats(0.01, 0.05), st.floats(-3, 3), st.floats(-0.04, 0.04), st.booleans())
def test_no_tracked_beam_gets_the_other_planes_tune(healthy, tune, split, log_ratio, model_error, x_is_lower):
    tunes = np.array([tune, tune + split if x_is_lower else tune - split])
    turns = tracked(healthy.model, tunes, 0.002, (1, np.exp(log_ratio)), turns=250)["x"]
    assert own_tune(turns, with_tunes(healthy.model, tunes), "x") == pytest.approx(tune, abs=3e-3)
    try:
        found = own_tune(turns, with_tunes(healthy.model, tunes + model_error), "x")
    except Refusal as refusal:
        assert log_ratio > 0 and "other plane's" in str(refusal)
    else:
        assert found == pytest.approx(tune, abs=3e-3)


def test_lines_too_close_to_part_are_refused_until_there_are_enough_turns():
    ring = lhc.simulate(4000, faulty=0, coupling=0.3, tunes=(0.31, 0.3102))
    with pytest.raises(Refusal, match="too close for 250 turns"):
        own_tune(ring.x.iloc[:, :250], ring.model, "x")
    beating = lhc.beta_beating(lhc.harmonics(ring.x, model=ring.model, plane="x"), ring.model, "x")
    assert (beating - ring.true_beta["x"] / ring.model["BETX"]).std() < 0.04


def test_a_tune_off_the_models_is_no_phase_error_at_the_first_bpm(healthy):
    turns = tracked(healthy.model, (0.22, 0.35), 0, (1, 1))["x"]
    assert lhc.phase_beating(lhc.harmonics(turns), healthy.model, "x").abs().max() < 0.01


@pytest.mark.parametrize(
    "beam",
    [
        {"tunes": (0.5, 0.3)},
        {"tunes": (62.3, 60.3)},
        {"driven": (0.4, 0.32)},
        {"amplitude": (1, 2, 3)},
    ],
)
def test_an_impossible_beam_is_refused(beam):
    with pytest.raises(Refusal, match=next(iter(beam))):
        lhc.simulate(32, **beam)
