import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tfs
import turn_by_turn

from challenge import lhc, open_challenge
from challenge.lhc.folders import build_stand_in
from challenge.registry import Unavailable
from grader import Refusal
from grader.display import data_in_use


def test_importing_loads_no_heavy_library():
    code = "import sys, challenge.lhc.models; sys.exit(bool({'tensorflow', 'xgboost'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_only_auto_turns_to_the_stand_in(capsys):
    with pytest.raises(Unavailable):
        lhc.load_acquisitions()
    first, second, _ = lhc.load_acquisitions("auto")
    assert "SIMULATED" in capsys.readouterr().err and "SIMULATED" in repr(first)
    assert first.x.index.str.startswith("sim-").all()
    assert lhc.find_faults(first.x, first.model, "x").attrs["data"] == "simulated"
    assert first.faults.equals(second.faults) and not first.x.equals(second.x)


def test_the_simulator_is_seeded_and_has_every_fault(ring):
    assert ring.y.equals(lhc.simulate(250, seed=500).y) and ring.faults.shape == (512, 2)
    counts = ring.faults["x"].value_counts()
    assert set(counts.index) == {"good", *lhc.FAULTS} and counts["good"] == 461
    with pytest.raises(Refusal, match="6,600"):
        lhc.simulate(10**9)


def test_injection_changes_only_what_it_labels(healthy):
    among = healthy.x.index[100:190]
    turns, kinds = lhc.inject_faults(healthy.x, share=0.5, seed=1, among=among)
    assert (turns != healthy.x).any(axis=1).equals(kinds != "good")
    assert (kinds != "good").sum() == (kinds[among] != "good").sum() == 45
    for name in kinds.index[kinds == "out of step"]:
        before = healthy.x.loc[name].to_numpy()
        after = turns.loc[name].to_numpy()
        assert any(np.allclose(np.roll(before, step)[1:-1], after[1:-1], atol=1e-5) for step in (1, -1))


def test_cerns_files_are_read_and_damaged_ones_refused(ring, tmp_path):
    path = tmp_path / "turns.sdds"
    model = tmp_path / "twiss.dat"
    bunches = [turn_by_turn.TransverseData(X=ring.x * sign, Y=ring.y) for sign in (1, -1)]
    turn_by_turn.write_tbt(path, turn_by_turn.TbtData(bunches, nturns=250, bunch_ids=[0, 7]))
    tfs.write(model, ring.model, save_index="NAME")
    read = lhc.read_acquisition(path, model, bunch=7)
    assert np.allclose(read.x, -ring.x, atol=1e-5) and np.allclose(read.model, ring.model)
    assert list(read.model.index) == list(read.x.index) == list(ring.x.index)
    with pytest.raises(Refusal, match="bunches 0, 7"):
        lhc.read_acquisition(path, model)
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(Refusal, match="is damaged"):
        lhc.read_acquisition(path, model)
    with pytest.raises(Refusal, match="twiss file"):
        lhc.read_model(path)


@pytest.mark.parametrize(
    ("name", "bpms"),
    [("bpm-faults-sim", 512), pytest.param("bpm-faults", 551, marks=pytest.mark.real_data("lhc"))],
)
def test_the_challenge_splits_by_ring_and_the_reference_does_well(glitchlab, name, bpms):
    task = lhc.load()
    assert (task.spec.name, len(task.train), len(task.test)) == (name, 8 * 2 * bpms, 16 * 2 * bpms)
    assert not set(task.train["ring"]) & set(task.test["ring"])
    assert task.train["id"].str.startswith("sim-").all()
    result = json.loads(glitchlab("run", "reference", "--challenge", name, "--json").out)
    assert result["data"] == "simulated" and result["metrics"]["f1_macro"]["value"] > 0.95


def test_another_seed_draws_other_faults(tmp_path):
    other = build_stand_in(tmp_path / "other", seed=8)
    assert not other.train["label"].equals(lhc.load("simulated").train["label"])


def test_without_the_optics_only_the_loaders_turn_to_the_built_in_ring(glitchlab, capsys):
    for load in [lambda: lhc.load_model("auto").index[0], lambda: lhc.load().train["id"].min()]:
        assert load().startswith("sim-") and "Using SIMULATED data" in capsys.readouterr().err
    with pytest.raises(Unavailable):
        lhc.load_model()
    refused = glitchlab("run", "reference", "--challenge", "bpm-faults")
    assert refused.status and "--challenge bpm-faults-sim" in refused.err


@pytest.mark.real_data("lhc")
def test_a_folder_made_on_the_built_in_ring_stays_as_it_is(tmp_path, monkeypatch):
    """As `bpm-faults` was made before it had the injection optics: an organiser's copy, and the cache's."""
    made = lhc.load("simulated")
    monkeypatch.setenv("GLITCHLAB_CACHE", str(tmp_path))
    old = shutil.copytree(made.folder, tmp_path / "challenges" / "bpm-faults.3")
    spec = old / "challenge.toml"
    spec.write_text(spec.read_text("utf-8").replace("bpm-faults-sim", "bpm-faults"), "utf-8")

    def contents():
        return {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}

    before = contents()
    assert len(open_challenge("bpm-faults").train) == 8816
    task = open_challenge(old)
    assert task.spec.name == "bpm-faults" and task.train.equals(made.train) and task.test.equals(made.test)
    assert task.grade(old / "private" / "solution.csv").score.value == 1
    assert contents() == before


def test_the_ring_plot_crosses_the_flagged(ring):
    flagged = ring.faults["x"] != "good"
    ax = lhc.plot_ring(pd.Series(1.0, ring.x.index), ring.model, flagged, "size (mm)")
    assert np.allclose(ax.lines[1].get_xdata(), ring.model["S"][flagged] / 1000)
    assert "SIMULATED" in ax.figure.texts[0].get_text()


def test_another_machine_has_no_insertion_regions_to_shade(ring):
    model = ring.model.set_axis([f"pickup{number}" for number in range(512)])
    assert len(lhc.plot_ring(ring.model["BETX"], ring.model).collections) == 1
    assert not lhc.plot_ring(model["BETX"], model).collections


@pytest.mark.real_data("lhc")
def test_real_optics_do_not_make_simulated_readings_real():
    optics = lhc.load_model("auto")
    assert len(optics) == 551 and not data_in_use.presumed()
    assert lhc.load("auto").spec.name == "bpm-faults"
    assert data_in_use.is_all_simulated() and data_in_use.presumed() == {"simulated"}
    lhc.load_acquisitions()
    assert data_in_use.presumed() == {"real", "simulated"}
