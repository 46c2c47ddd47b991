"""Each layout of turn-by-turn data, told from the file's contents alone."""

import h5py
import numpy as np
import pandas as pd
import pytest
import sdds
import tfs
import turn_by_turn as tbt

from challenge import lhc
from grader import Refusal

NAMES = ["BPM1", "BPM2", "BPM3"]
X, Y = (pd.DataFrame(each, NAMES) for each in np.random.default_rng(0).normal(size=(2, 3, 40)).round(5))


def by_library(layout, scale=1):
    def write(path):
        record = tbt.TbtData([tbt.TransverseData(X * scale, Y * scale)], nturns=40)
        tbt.write_tbt(path, record, datatype=layout)

    return write


def iota(path):
    with h5py.File(path, "w") as file:
        for name in NAMES:
            file[f"{name}/Horizontal"] = X.loc[name]
            file[f"{name}/Vertical"] = Y.loc[name]


def first_iota(path):
    with h5py.File(path, "w") as file:
        for name in NAMES:
            file[f"N:IB{name}H"] = X.loc[name]
            file[f"N:IB{name}V"] = Y.loc[name]


def superkekb(path):
    def braced(values):
        return "{" + ",".join(map(str, values)) + "}"

    rows = [f'("{name}"->{braced(map(braced, [X.loc[name], Y.loc[name], [0]]))})' for name in NAMES]
    path.write_text("{03/08/2024 17:41:48," + ",".join(rows) + "}")


def tracking(path):
    lines = ['@ DATE %08s "08/03/24"', '@ TIME %08s "17.41.48"', "* NUMBER TURN X PX Y PY T PT S E"]
    lines += ["#segment 1 41 1 0 start", "1 0 0 0 0 0 0 0 0 450"]
    for turn in range(40):
        for name in NAMES:
            x = X.at[name, turn] / 1000
            y = Y.at[name, turn] / 1000
            lines += [f"#segment 2 41 1 1 {name}", f"1 {turn + 1} {x} 0 {y} 0 0 0 0 450"]
        lines += ["#segment 3 41 1 9 end", f"1 {turn + 1} 0 0 0 0 0 0 0 450"]
    path.write_text("\n".join(lines))


WRITERS = {name: by_library(name) for name in ["lhc", "sps", "doros", "doros_positions", "ascii"]}
WRITERS |= {"madng": by_library("madng", 1e-3)}
WRITERS |= {write.__name__: write for write in [iota, first_iota, superkekb, tracking]}


@pytest.mark.parametrize("layout", WRITERS)
def test_every_layout_gives_the_same_millimetres(tmp_path, layout):
    WRITERS[layout](tmp_path / "turns.sdds")
    (path,) = tmp_path.iterdir()
    read = lhc.read_acquisition(path)
    assert np.allclose(read.x, X, atol=1e-5)
    assert np.allclose(read.y, Y, atol=1e-5)
    assert "no model" in repr(read)


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_the_ascii_layout_may_have_any_line_ending(tmp_path, ending):
    WRITERS["ascii"](tmp_path / "turns.sdds")
    (path,) = tmp_path.iterdir()
    path.write_bytes(ending.join(path.read_bytes().splitlines()))
    assert np.allclose(lhc.read_acquisition(path).x, X, atol=1e-5)


def test_the_layout_can_be_named(tmp_path):
    tracking(tmp_path / "trackone")
    assert np.allclose(lhc.read_acquisition(tmp_path / "trackone", layout="trackone").x, X)
    with pytest.raises(Refusal, match="layout is 'cern'"):
        lhc.read_acquisition(tmp_path / "trackone", layout="cern")


def test_the_real_sps_file_is_read(unregistered):
    path = unregistered("sps_200turns.sdds")
    read = lhc.read_acquisition(path)
    assert (read.x.shape, read.y.shape) == ((113, 201), (114, 201))
    assert np.array_equal(read.x.loc["BPH.30208"], sdds.read(path).values["BPH.30208.H"])
    assert lhc.harmonics(read.x)["tune"].median() == pytest.approx(0.12, abs=1e-3)
    with pytest.raises(Refusal, match="read_model"):
        lhc.find_faults(read.x, read.model, "x")


def test_sound_files_of_other_layouts_are_not_called_damaged(tmp_path, healthy):
    sdds.write(sdds.SddsFile("SDDS1", None, [sdds.classes.Parameter("a", "long")], [1]), tmp_path / "sdds")
    tfs.write(tmp_path / "twiss", healthy.model)
    with h5py.File(tmp_path / "hdf5", "w") as file:
        file["strain"] = [1]
    X.to_csv(tmp_path / "csv")
    for name, words in {"sdds": "is SDDS", "twiss": "TFS", "hdf5": "is HDF5", "csv": "pandas"}.items():
        with pytest.raises(Refusal, match=words) as refusal:
            lhc.read_acquisition(tmp_path / name)
        assert "is damaged" not in str(refusal.value)
