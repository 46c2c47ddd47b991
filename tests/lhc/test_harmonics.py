import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit

from challenge import lhc
from challenge.lhc.optics import wrapped
from grader import Refusal


def cosine(n, tune, amplitude, phase, orbit):
    return orbit + amplitude * np.cos(2 * np.pi * (tune * n + phase))


@given(st.floats(0.05, 0.45), st.floats(1e-6, 1e3), st.floats(-0.5, 0.5), st.integers(32, 700))
def test_a_pure_cosine_is_recovered(tune, amplitude, phase, length):
    turns = pd.DataFrame([cosine(np.arange(length), tune, amplitude, phase, 5 * amplitude)])
    found = lhc.harmonics(turns).iloc[0]
    assert found["tune"] == pytest.approx(tune, abs=1e-7)
    assert found["amplitude"] == pytest.approx(amplitude, rel=1e-5)
    assert abs(wrapped(found["phase"] - phase)) < 1e-5


def test_own_tunes_agree_with_a_fit_to_every_turn(healthy):
    lines = lhc.harmonics(healthy.x.iloc[:20], pool=False)
    for name, line in lines.iterrows():
        best, covariance = curve_fit(cosine, np.arange(250), healthy.x.loc[name], [*line, 0])
        assert (np.abs(best[:3] - line) < 1.5 * np.sqrt(covariance.diagonal()[:3])).all()


def test_pooling_beats_one_bpm_and_spares_a_wrong_tune():
    random = np.random.default_rng(0)
    tunes = np.r_[0.28124, np.full(99, 0.281234)][:, None]
    signals = cosine(np.arange(6600), tunes, 0.5, random.random((100, 1)), 0)
    turns = pd.DataFrame(signals + random.normal(0, 0.1, signals.shape))
    pooled, own = (lhc.harmonics(turns, pool)["tune"] - tunes[:, 0] for pool in (True, False))
    assert pooled[1:].abs().max() < 2e-7 < own.std() < 4e-7
    assert abs(pooled[0]) < 1.5e-6


def test_holes_and_constants_spoil_only_their_own_rows(healthy):
    turns = healthy.x.copy()
    turns.iloc[0, 5] = np.nan
    turns.iloc[1, 5] = np.inf
    turns.iloc[2] = 0.1
    before = turns.copy()
    lines = lhc.harmonics(turns, pool=False)
    assert lines[:2].isna().all(axis=None)
    assert lines["amplitude"].iloc[2] == 0 and np.isnan(lines["tune"].iloc[2])
    assert np.allclose(lines[3:], lhc.harmonics(healthy.x, pool=False)[3:], atol=1e-3)
    assert turns.equals(before)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("length", [32, 33, 250])
def test_lines_at_the_edges_of_the_spectrum_give_numbers(length):
    n = np.arange(length)
    turns = pd.DataFrame([n, (-1.0) ** n, n == 0, n > 10, np.cos(np.pi * n / 2)], dtype=float)
    lines = lhc.harmonics(turns)
    assert lines["tune"].dropna().between(0, 0.5).all()
    assert lines["tune"].iloc[-1] == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda turns: turns.to_numpy(), "DataFrame"),
        (lambda turns: turns[:0], "no rows"),
        (lambda turns: turns.iloc[:, :5], "5 columns"),
        (lambda turns: turns.T, "turns.T"),
        (lambda turns: turns.assign(note="fine"), "drop the column note"),
        (lambda turns: pd.concat([turns, turns[:1]]), "twice: sim-BPM"),
    ],
)
def test_bad_turns_are_refused(healthy, spoil, words):
    with pytest.raises(Refusal, match=words):
        lhc.harmonics(spoil(healthy.x))


@pytest.mark.parametrize("start", [3, 200, 481, 512])
def test_the_start_of_the_acquisition_is_no_phase_error(healthy, start):
    model = healthy.model
    phase = model["MUY"] + 0.4 - 0.322 * (np.arange(512) >= start)
    phase.iloc[100] += 0.1
    lines = pd.DataFrame({"tune": 0.322, "amplitude": 1.0, "phase": wrapped(phase)})
    beating = lhc.phase_beating(lines.sample(frac=1, random_state=0), model, "y")[model.index]
    assert np.allclose(beating.iloc[100:102], [0.1, -0.1])
    assert np.allclose(beating.drop(model.index[100:102]), 0)


def test_the_features_blame_one_bpm_for_one_phase(healthy):
    turns = healthy.x.copy()
    turns.iloc[20] *= -1
    beating = lhc.features(turns, healthy.model, "x")["phase_beating"]
    assert list(beating.index[beating.abs() > 0.1]) == [turns.index[20]]


def test_beta_beating_is_the_simulated_machines(healthy):
    truth = healthy.true_beta["x"] / healthy.model["BETX"] - 1
    measured = lhc.beta_beating(lhc.harmonics(healthy.x), healthy.model, "x")
    assert (measured - truth).std() < 0.045 < truth.std()


def test_arcs_start_at_cell_15():
    names = pd.Index(["BPM.14L2.B1", "BPM.15R8.B2", "BPMWI.A5L4.B1", "BPM_A.33R1.B1", "IP1"])
    assert list(lhc.in_arc(names)) == [False, True, False, True, False]
