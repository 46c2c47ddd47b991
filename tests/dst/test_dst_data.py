import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from challenge import dst
from challenge.dst import folders, simulator
from grader import Refusal


def omni_line(hour, day=60, **columns):
    fields = ["2004", str(day), str(hour)] + ["1.0"] * 52
    for column, value in columns.items():
        fields[int(column[1:]) - 1] = value
    return " ".join(fields)


def wdc_line(element, base, values, day=9, century="20"):
    return f"ABC0302{element}{day:02}    {century}{base:4}" + "".join(f"{v:4}" for v in [*values, 9999])


@pytest.fixture
def saved(tmp_path):
    def save(*lines, end="\n", encoding="utf-8"):
        (path := tmp_path / "file").write_bytes("".join(line + end for line in lines).encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    ("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), (" 0.1 0.2\n\n", "ascii")]
)
def test_omni_fills_are_masked_column_by_column(saved, end, encoding):
    lines = [
        omni_line(0, c17="-5.0", c25="400.", c41="-99"),
        omni_line(1, c17="999.9", c25="999.9", c29="99.99"),
        omni_line(2, c17="3.0", c25="9999.", c24="99.99", c41="99999"),
    ]
    table = dst.read_omni(saved(*lines, end=end, encoding=encoding))
    assert list(table) == [*dst.WIND, "dst"]
    assert table.index[1] == pd.Timestamp("2004-02-29 01:00", tz="UTC")
    expected = [[2, 400, 1, 1, -99], [np.nan, 999.9, 1, np.nan, 1], [np.nan, np.nan, 99.99, 1, np.nan]]
    np.testing.assert_array_equal(table[["vbs", "speed", "density", "pressure", "dst"]], expected)


def test_wdc_takes_h_or_else_x_and_y(saved):
    h = wdc_line("H", 265, [-672, -670, 9999] + [13] * 21)
    x, y = wdc_line("X", 30, [0] * 24, day=11), wdc_line("Y", -40, [0] * 23 + [9999], day=11)
    field = dst.read_wdc(saved(x, h, wdc_line("D", -11, [5] * 24), y, end="\r\n"))
    assert field.index[0] == pd.Timestamp("2003-02-09", tz="UTC")
    np.testing.assert_array_equal(
        field.iloc[[0, 1, 2, 3, 30, 48, 71]], [25828, 25830, np.nan, 26513, np.nan, 5000, np.nan]
    )
    assert dst.read_wdc(saved(wdc_line("H", 1, [0] * 24, century="1 "))).index[0].year == 1903


@pytest.mark.parametrize(
    ("read", "lines", "words"),
    [
        (dst.read_omni, [], "empty"),
        (dst.read_omni, [omni_line(0), omni_line(1)[:90]], "Line 2"),
        (dst.read_omni, [omni_line(0), omni_line(0)], "twice"),
        (dst.read_omni, [omni_line(24)], "an hour"),
        (dst.read_omni, [omni_line(0, c17="north")], "only numbers"),
        (dst.read_wdc, [omni_line(0)], "not a WDC"),
        (dst.read_wdc, [wdc_line("H", 1, [0] * 24, day=30)], "Line 1"),
        (dst.read_wdc, [wdc_line("X", 1, [0] * 24)], "neither H"),
        (dst.read_wdc, [wdc_line("H", 1, [0] * 24)] * 2, "twice"),
    ],
)
def test_a_broken_file_is_refused(saved, read, lines, words):
    with pytest.raises(Refusal, match=words):
        read(saved(*lines))


def test_the_stand_in_gives_up_its_equation_and_its_asymmetry():
    station = dst.load_station(data="simulated").assign(root_p=lambda table: table["pressure"] ** 0.5)
    assert station.attrs["data"] == "simulated"
    arma = dst.LinearFilter(1, {"vbs": [0], "root_p": [0, 1]}).fit(station, station["dst"])
    kept = 1 - 1 / simulator.DECAY_TIME
    truth = [kept, simulator.INJECTION, simulator.COMPRESSION, -kept * simulator.COMPRESSION]
    np.testing.assert_allclose(arma.coef_, truth, rtol=0.02)
    local = dst.BinnedFilter(dst.LinearFilter(ma={"dst": 1}), {"local_time": range(25)})
    b0 = local.fit(station, station["delta_h"]).coefficients_["dst(t)"]
    np.testing.assert_allclose(b0, simulator.asymmetry(b0.index.mid.to_numpy()), atol=0.04)
    with pytest.raises(Refusal, match="whole days"):
        dst.delta_h(station["h"].iloc[:72], station["dst"])


def test_the_simulated_challenge(tmp_path):
    task, other = (
        folders.build_simulated(tmp_path / "a"),
        folders.build_simulated(tmp_path / "b", seed=2**32 - 1),
    )
    assert list(task.test) == ["id", *dst.WIND]
    assert task.test["id"].str.startswith("sim-").all()
    assert set(dst.times_of(pd.Index(task.test["id"])).year) == {2004, 2015}
    assert not task.train["dst"].equals(other.train["dst"])
    report = task.grade(dst.obrien(task.test.set_index("id"))).to_dict()
    assert report["slices"]["Storm hours"]["rows"] == (task.key.truth < -100).sum() > 0
    with pytest.raises(Refusal, match="split by year"):
        folders.build_real(tmp_path / "c", seed=1)
    with pytest.raises(Refusal, match="2002"):
        dst.load_omni(2002, "simulated")


def test_importing_loads_no_heavy_library():
    code = "import sys, challenge.dst.models; print({'tensorflow', 'keras', 'xgboost'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.real_data("omni", "san-juan")
def test_the_published_figures_of_the_real_files():
    station = dst.load_station().assign(root_p=lambda table: table["pressure"] ** 0.5)
    assert station["h"].isna().groupby(station.index.year).sum().tolist() == [330, 206, 311, 64]
    assert station.loc["2003-11-20 19:00", "h"] == 26513
    assert station["dst"].idxmin() == pd.Timestamp("2003-11-20 20:00", tz="UTC")
    local = dst.BinnedFilter(dst.LinearFilter(ma={"dst": 1}), {"local_time": range(25)})
    b0 = local.fit(station, station["delta_h"]).coefficients_["dst(t)"]
    np.testing.assert_allclose([b0.max(), b0[18], b0.min(), b0[5]], [1.07, 1.07, 0.67, 0.67], atol=0.01)

    omni = station.loc[:"2003"]
    arma = dst.LinearFilter(1, {"vbs": [0], "root_p": [0, 1]}).fit(omni, omni["dst"])
    np.testing.assert_allclose(arma.coefficients_, [0.933, -2.288, 8.954, -9.857, 1.451], atol=0.003)
    assert arma.decay_time_ == pytest.approx(14.4, abs=0.05)
    assert dst.LinearFilter(ma={"vbs": 48}).fit(omni, omni["dst"]).impulse_response()["vbs"].idxmin() == 1
