"""Simulated data is never stamped real, in any order of loading, simulating and drawing."""

import io
import pickle
from itertools import permutations

import matplotlib.pyplot as plt
import pandas as pd
import pytest
import seaborn as sns

import grader
from challenge import dst, glitches, hawc, lhc, ligo, open_challenge, start_lesson
from challenge.choice import choose
from challenge.classroom import mark_figures, stamp_figures
from challenge.glitches import series
from grader.figures import stamp
from tests.helpers import make_challenge

REAL, SIMULATED, PERHAPS = "Real data", "SIMULATED data, not a measurement", "May include SIMULATED data"

SIMULATORS = {
    "glitches.simulate": glitches.simulate,
    "series.simulate": lambda: series.simulate(1),
    "ligo.simulate_strain": lambda: ligo.simulate_strain(4),
    "ligo.simulate_channels": lambda: ligo.simulate_channels(200, 20),
    "ligo.slow_noise": lambda: ligo.slow_noise(10, 1),
    "lhc.simulate": lambda: lhc.simulate(64),
    "dst.simulate_omni": dst.simulate_omni,
    "hawc.blank_maps": lambda: hawc.blank_maps(hawc.DiscRegion(83, 22, 1), 64),
    "hawc.FluxPoints": lambda: hawc.FluxPoints("A", [1], [1], [1], "simulated"),
    "hawc.load_response": lambda: hawc.load_response("simulated"),
    "glitches.load, falling back": lambda: glitches.load("auto"),
    "open_challenge": lambda: open_challenge("glitches-sim"),
}


@pytest.fixture(autouse=True)
def lesson():
    with plt.rc_context():
        start_lesson()
        yield


def load_real():
    choose("real", lambda: None, lambda: None)


def plain(ax=None):
    return sns.lineplot(x=[1, 2], y=[3, 4], ax=ax or plt.subplots()[1])


def extent(data, ax=None):
    """One of the kit's own plots."""
    glitch = pd.Series({"peakFreq": 50, "centralFreq": 60, "bandwidth": 40, "duration": 1, "snr": 9})
    glitch.attrs["data"] = data
    return glitches.plot_extent(glitch, ax)


def stamp_of(ax):
    (text,) = ax.figure.texts
    return text.get_text()


@pytest.mark.parametrize("name", SIMULATORS)
def test_a_plain_figure_stops_being_real_with_any_simulator(name):
    load_real()
    opened_before = plain()
    assert stamp_of(opened_before) == REAL
    SIMULATORS[name]()
    assert stamp_of(plain(opened_before)) == stamp_of(plain()) == PERHAPS


@pytest.mark.parametrize(
    "steps", list(permutations([load_real, lambda: ligo.slow_noise(10, 1), lambda: mark_figures("real")]))
)
def test_no_order_makes_a_simulation_real(steps):
    for step in steps:
        step()
    assert stamp_of(plain()) == PERHAPS


def test_every_public_simulator_is_decorated():
    found = [
        each
        for instrument in [glitches, series, ligo, lhc, dst, hawc]
        for name, each in vars(instrument).items()
        if name.startswith(("simulate", "inject_"))
    ]
    assert len(found) >= 8 and all(hasattr(each, "__wrapped__") for each in found)


@pytest.mark.real_data("glitches", "ligo")
def test_real_files_are_stamped_real_until_the_simulator_runs():
    table = glitches.load().train
    ligo.load_strain()
    assert stamp_of(sns.histplot(table, x="snr", bins=5)) == REAL
    plt.figure()
    assert stamp_of(sns.histplot(glitches.simulate(), x="snr", bins=5)) == PERHAPS


def test_a_folder_or_a_file_counts_too(tmp_path):
    load_real()
    (tmp_path / "mine.csv").write_text("time,H1:A\n0,1\n60,2\n")
    ligo.read_trends(tmp_path / "mine.csv")
    assert stamp_of(plain()) == ""
    make_challenge(tmp_path / "toy", {"a": 1.0, "b": 2.0}, data="simulated")
    grader.Challenge(tmp_path / "toy")
    assert stamp_of(plain()) == PERHAPS


def test_a_plot_of_the_kit_speaks_only_for_its_own_drawing():
    load_real()
    ligo.slow_noise(10, 1)
    assert stamp_of(extent("real")) == REAL
    assert stamp_of(plain(extent("real"))) == stamp_of(extent("real", plain())) == PERHAPS
    assert stamp_of(extent("real", extent(None))) == ""
    for order in permutations(["real", "simulated"]):
        panels = plt.subplots(1, 2)[1]
        assert [stamp_of(extent(data, ax)) for data, ax in zip(order, panels, strict=True)][-1] == SIMULATED


def test_the_user_can_say_what_a_figure_shows():
    load_real()
    assert stamp_of(stamp(plain(), None)) == ""
    assert stamp_of(plain(stamp(plt.subplots()[1], "simulated"))) == SIMULATED
    assert stamp_of(stamp(extent("simulated"), "real")) == SIMULATED
    stamp_figures("simulated")
    assert stamp_of(plain()) == SIMULATED
    assert stamp_of(stamp(plain(), "real")) == REAL
    stamp_figures(None)
    assert stamp_of(plain()) == ""
    load_real()
    assert stamp_of(plain()) == PERHAPS


def test_faults_planted_in_real_signals_are_simulated():
    turns = lhc.simulate(64).x
    turns.attrs["data"] = "real"
    assert lhc.inject_faults(turns)[0].attrs["data"] == "simulated"


def test_the_stamp_is_in_the_saved_picture_and_survives_a_pickle():
    figure = pickle.loads(pickle.dumps(stamp(plain(), "simulated").figure))
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture := io.StringIO(), format="svg")
    assert f">{SIMULATED}</text>" in picture.getvalue()
