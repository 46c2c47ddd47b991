"""The simulator on any model, against closed forms and the real files."""

import numpy as np
import pandas as pd
import pytest
import tfs
from hypothesis import given, settings
from hypothesis import strategies as st

from challenge import lhc
from challenge.lhc.optics import wrapped
from grader import Refusal

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def small_ring(count=96, tunes=(14.19, 8.37)):
    """Nothing like the LHC: betas of a few metres, uneven steps, and no BPM at the start."""
    random = np.random.default_rng(0)
    model = pd.DataFrame({"S": 1 + 3.0 * np.arange(count)}, [f"PU{number}" for number in range(count)])
    for parity, (letter, tune) in enumerate(zip("XY", tunes, strict=True)):
        steps = random.uniform(0.5, 1.5, count + 1).cumsum()
        model[f"BET{letter}"] = np.where(np.arange(count) % 2 == parity, 20, 4) * random.uniform(1, 2, count)
        model[f"MU{letter}"] = tune * steps[:-1] / steps[-1]
    model.attrs = {"Q1": tunes[0], "Q2": tunes[1]}
    return model


@pytest.fixture(params=["built in", "small", pytest.param("real", marks=pytest.mark.real_data("lhc"))])
def model(request):
    if request.param == "small":
        return small_ring()
    return lhc.load_model("real" if request.param == "real" else "simulated")


def fitted(turns, tune):
    """amplitude * exp(2πi phase) of each BPM, with none of the kit's analysis."""
    angles = 2 * np.pi * tune * np.arange(turns.shape[1])
    basis = np.column_stack([np.cos(angles), np.sin(angles), np.ones_like(angles)])
    cosine, sine, _ = np.linalg.lstsq(basis, turns.T)[0]
    return pd.Series(cosine - 1j * sine, turns.index)


def phases(turns, tune):
    return np.angle(fitted(turns, tune)) / (2 * np.pi)


def test_without_a_model_a_seed_keeps_its_numbers():
    ring = lhc.simulate(64, 3)
    assert np.allclose(
        ring.x.iloc[[0, 300], [0, 63]], [[0.256399, 0.250371], [0.932703, 0.856949]], atol=1e-6
    )
    assert ring.y.equals(lhc.simulate(64, 3, model=lhc.load_model("simulated")).y)


@pytest.mark.parametrize(("plane", "tune_name"), [("x", "Q1"), ("y", "Q2")])
def test_with_no_errors_the_beam_is_the_models(model, plane, tune_name):
    ring = lhc.simulate(64, model=model, magnet_errors=0, faulty=0, noise=0, coupling=0)
    beta = model[f"BET{plane.upper()}"].to_numpy()
    tune = model.attrs[tune_name]
    assert np.allclose(ring.true_beta[plane], beta)
    gains = fitted(ring[plane], tune).abs() / np.sqrt(beta / 100)
    assert gains.mean() == pytest.approx(1, abs=0.005) and gains.std() < 0.02
    late = model.index[1:].str.endswith("BPM.33L2.B1")
    expected = np.diff(model[f"MU{plane.upper()}"]) - tune * late
    assert np.allclose(wrapped(np.diff(phases(ring[plane], tune)) - expected), 0, atol=1e-8)


def test_any_ring_gets_about_as_much_beating(model):
    rings = [lhc.simulate(32, seed, model=model, faulty=0) for seed in range(12)]
    beating = np.concatenate([ring.true_beta["x"] / ring.model["BETX"] - 1 for ring in rings])
    assert 0.05 < beating.std() < 0.12


def test_simulated_phases_and_betas_belong_to_one_machine(model):
    """Three phases give beta with no amplitude: the three-BPM method."""
    ring = lhc.simulate(64, seed=3, model=model, faulty=0, noise=0, coupling=0)
    measured = 1 / np.tan(2 * np.pi * np.diff(phases(ring.x, model.attrs["Q1"])))
    design = 1 / np.tan(2 * np.pi * np.diff(model["MUX"]))
    from_phase = (measured[1:] + measured[:-1]) / (design[1:] + design[:-1])
    truth = (ring.true_beta["x"] / ring.model["BETX"]).to_numpy()[1:-1]
    assert np.median(np.abs(from_phase - truth)) < 0.3 * truth.std()


def test_driving_the_beam_makes_the_beating_of_an_ac_dipole(model):
    """Beta swings between (1 - λ) / (1 + λ) and its inverse, with λ = sin π(Qd - Q) / sin π(Qd + Q)."""
    ring = lhc.simulate(32, model=model, magnet_errors=0, tunes=(0.31, 0.32), driven=(0.27, 0.32))
    strength = abs(np.sin(np.pi * (0.27 - 0.31)) / np.sin(np.pi * (0.27 + 0.31)))
    ratio = ring.true_beta["x"] / ring.model["BETX"]
    assert [ratio.max(), 1 / ratio.min()] == pytest.approx(2 * [(1 + strength) / (1 - strength)], rel=0.01)


@settings(max_examples=10)
@given(st.floats(0.05, 0.45), st.booleans())
def test_a_model_moves_to_any_tune_and_is_itself_left_alone(tune, above):
    tune = 1 - tune if above else tune
    model = small_ring()
    ring = lhc.simulate(250, model=model, tunes=(tune, 0.37), amplitude=3, coupling=0, faulty=0)
    assert ring.model.attrs["Q1"] == pytest.approx(14 + tune)
    assert lhc.harmonics(ring.x)["tune"].median() == pytest.approx(min(tune, 1 - tune), abs=1e-4)
    assert model.equals(small_ring()) and model.attrs == small_ring().attrs


def test_a_whole_twiss_file_gives_what_its_monitors_give(tmp_path):
    model = small_ring()
    drifts = model.set_axis(["DRIFT_0"] * len(model)).assign(KEYWORD="DRIFT")
    whole = pd.concat([drifts, model.assign(KEYWORD="MONITOR")]).sample(frac=1, random_state=0)
    tfs.write(tmp_path / "twiss.dat", whole, model.attrs, save_index="NAME")
    ring = lhc.simulate(64, model=lhc.read_model(tmp_path / "twiss.dat"))
    assert list(ring.x.index) == list("sim-" + model.index)
    assert np.allclose(ring.x, lhc.simulate(64, model=model).x, atol=1e-4)


def test_the_noise_is_as_asked_at_another_machine():
    ring = lhc.simulate(500, model=small_ring(), amplitude=1e-3, faulty=0, noise=0.05)
    assert ring.x.std(axis=1).median() == pytest.approx(0.05, rel=0.05)


def with_attrs(**attrs):
    model = small_ring()
    model.attrs = attrs
    return model


@pytest.mark.parametrize(
    ("spoiled", "words"),
    [
        ("twiss.dat", "read_model"),
        (small_ring().drop(columns="MUY"), "no column MUY"),
        (small_ring(12), "12 BPMs, and 20"),
        (small_ring().assign(KEYWORD="QUADRUPOLE"), "0 BPMs"),
        (small_ring().rename({"PU1": "PU0"}), "twice: PU0"),
        (small_ring().assign(BETY=0.0), "positive BETY"),
        (small_ring().assign(MUX=lambda model: 2 * np.pi * model["MUX"]), "phases in turns"),
        (small_ring()[:30], "the whole ring"),
        (with_attrs(Q1=14.19), "does not give its tune in y"),
        (with_attrs(Q1=0.19, Q2=0.37), "whole part"),
        (small_ring(tunes=(14.005, 8.37)), r"not 0.005 and 0.37. Give others as tunes="),
    ],
)
def test_a_model_that_is_no_ring_is_refused(spoiled, words):
    with pytest.raises(Refusal, match=words):
        lhc.simulate(32, model=spoiled)


@pytest.mark.real_data("lhc")
@pytest.mark.parametrize(("plane", "tune"), [("x", 0.27), ("y", 0.322)])
def test_on_the_injection_model_it_is_like_the_real_files_but_marked(plane, tune):
    real = lhc.load_acquisitions()[0]
    ring = lhc.simulate(250, model=lhc.load_model(), tunes=(0.27, 0.322), faulty=0)
    assert {ring.data, ring[plane].attrs["data"], ring.model.attrs["data"]} == {"simulated"}
    assert ring[plane].index.str.startswith("sim-").all()
    made = ring[plane].rename(lambda name: name.removeprefix("sim-"))
    assert list(real[plane].index.difference(made.index)) == ["BPMSI.A4R6.B1", "BPMSI.B4R6.B1"]

    # The real and the simulated phase advances agree, and so both turns start at the same BPM.
    names = made.index.intersection(real[plane].index, sort=False)
    errors = wrapped(np.diff(phases(made.loc[names], tune) - phases(real[plane].loc[names], tune)))
    errors = pd.Series(np.abs(errors), names[1:])
    assert errors.median() < 0.02 and errors["BPM.33L2.B1"] < 0.05
    assert (errors > 0.2).sum() < 25  # into and out of the real files' faulty BPMs


@pytest.mark.real_data("lhc")
@pytest.mark.parametrize(
    "beam",
    [
        {},
        {"coupling": 1},
        {"coupling": 0.3, "amplitude": (0.5, 3)},
        {"coupling": 0.3, "tunes": (0.31, 0.314)},
        {"coupling": 0.2, "driven": (0.27, 0.322)},
        {"coupling": 0.2, "tunes": (0.69, 0.58)},
    ],
)
def test_faults_are_found_on_the_injection_model(beam):
    model = lhc.load_model()
    rings = [lhc.simulate(250, seed, model=model, **beam) for seed in range(540, 544)]
    found = pd.concat(lhc.find_faults(r[p], r.model, p).assign(kind=r.faults[p]) for r in rings for p in "xy")
    is_good = found["kind"] == "good"
    assert found.loc[~is_good, "faulty"].mean() >= 0.97
    assert found.loc[is_good, "faulty"].mean() < 0.005
