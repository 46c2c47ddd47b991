import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import median_abs_deviation

from challenge import ligo
from challenge.ligo import trend_files
from grader.errors import Refusal

TRENDS = pd.DataFrame(
    {"H1:ASC-A.mean": [1.5, np.nan, -3e15], "H1:PEM-B.rms,m-trend": [0.25, 2, 3]},
    pd.Index([1243393020.0, 1243393080, 1243393140], name="time"),
)


def power(values):
    return pd.Series(values, 2.5 * np.arange(len(values)), dtype=float)


@given(st.integers(0, 999), st.integers(1, 300))
def test_glitches_follow_the_definition(seed, length):
    random = np.random.default_rng(seed)
    series = power(np.where(random.random(length) < 0.1, np.nan, random.lognormal(size=length)))
    roots = np.cbrt(series)
    windows = roots.rolling(17, center=True, min_periods=1)
    own = windows.apply(lambda w: median_abs_deviation(w[~np.isnan(w)], scale="normal"), raw=True)
    pooled = own.iloc[::8].rolling(21, center=True, min_periods=1).median().reindex(own.index, method="ffill")
    dispersion = np.fmax(own, pooled) * (1 + 50 / max(series.count(), 1) ** 2)
    flags, cleaned = ligo.find_glitches(series, threshold=1), ligo.remove_glitches(series, threshold=1)
    assert flags.equals(roots > windows.median() + dispersion)
    assert cleaned[~flags].equals(series[~flags]) and cleaned.isna().equals(series.isna())


def test_a_glitch_is_bridged_but_a_gap_is_not():
    ramp = power(np.arange(60))
    spoilt = ramp.copy()
    spoilt.iloc[[10, 11, 29]], spoilt.iloc[30:45], spoilt.iloc[52] = 1e15, np.nan, -1e15
    cleaned = ligo.remove_glitches(spoilt, dips=True)
    np.testing.assert_allclose(cleaned.iloc[[10, 11, 29, 52]], [10, 11, 29, 52])
    assert cleaned.iloc[30:45].isna().all()
    assert ligo.remove_glitches(spoilt).iloc[52] == -1e15 == spoilt.iloc[52]


def test_a_coarse_sensor_keeps_its_flicker_and_loses_its_spike():
    flicker = power(np.random.default_rng(0).random(2000) < 0.2)
    spoilt = pd.DataFrame({"flicker": flicker, "flat": 0.0})
    spoilt.iloc[700] = 50
    flags = ligo.find_glitches(spoilt, dips=True)
    assert flags.iloc[700].all() and flags.sum().tolist() == [1, 1]


def test_averages_are_centred_keep_gaps_and_forget_spikes():
    series = power(2.5 * np.arange(400))
    series.loc[100], series.loc[380:460] = 1e30, np.nan
    found = ligo.average_onto(series, [201.25, 421.25, 601.25, 5000])
    np.testing.assert_allclose(found, [201.25, np.nan, 601.25, np.nan])


def test_minute_trends_match_pandas_despite_an_offset():
    times = 1243393020 + np.arange(0, 300, 0.25)
    series = pd.Series(1e9 + np.random.default_rng(0).normal(size=len(times)), times, name="x")
    trends, minutes = ligo.minute_trends(series), series.groupby(times // 60 * 60 + 30)
    np.testing.assert_array_equal(trends.index, minutes.mean().index)
    np.testing.assert_allclose(trends["x.mean"], minutes.mean(), rtol=1e-14)
    np.testing.assert_allclose(trends["x.sd"], minutes.std(ddof=0), rtol=1e-6)


def test_sd_from_mean_and_rms():
    trends = pd.DataFrame({"A.mean,m-trend": [-3.0, 1.0000001], "A.rms,m-trend": [5.0, 1]})
    assert ligo.with_sd(trends)["A.sd,m-trend"].tolist() == [4, 0]
    assert trends["A.rms,m-trend"].tolist() == [5, 1]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ligo.with_sd(TRENDS), "Missing: H1:PEM-B.mean,m-trend"),
        (lambda: ligo.with_sd(pd.DataFrame({"A.mean": [2], "A.rms": [1]})), "smaller than its mean"),
        (lambda: ligo.remove_glitches(TRENDS), "60 s apart"),
        (lambda: ligo.remove_glitches(TRENDS[::-1]), "rising"),
        (lambda: ligo.remove_glitches(np.ones(9)), "not ndarray"),
        (lambda: ligo.minute_trends(TRENDS.assign(note="a")), "drop the column note"),
        (lambda: ligo.average_onto(power(range(99)), TRENDS.index), "both in GPS seconds"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(Refusal, match=words):
        call()


def test_names():
    names = ligo.parse_names(["H1:ASC-AS_D_DC_YAW_OUTPUT", "L1:OAF-RANGE_1.mean,m-trend", "V1:SQZ_X.sd", 7])
    assert names.iloc[0].tolist()[:3] == ["H1", "ASC", "AS_D_DC_YAW_OUTPUT"]
    assert names["trend"].tolist() == ["", "mean", "sd", ""]
    assert names["purpose"].tolist() == ["alignment sensing and control", "", "squeezed light", ""]
    assert names["site"].tolist() == ["LIGO Hanford", "LIGO Livingston", "Virgo", ""]


@pytest.mark.parametrize(
    "save",
    [
        lambda path: TRENDS.to_csv(path),
        lambda path: TRENDS[::-1].rename_axis("GPS Time").to_csv(path, na_rep="NaN"),
        lambda path: TRENDS.assign(remark=["locked", "", "wind"]).to_csv(path),
        lambda path: TRENDS.reset_index().to_csv(path),
        lambda path: TRENDS.to_csv(path, sep=";", decimal=",", encoding="utf-16"),
    ],
)
def test_csv_as_people_save_it(save, tmp_path):
    save(tmp_path / "trends.csv")
    pd.testing.assert_frame_equal(ligo.read_trends(tmp_path / "trends.csv"), TRENDS)


def test_csv_too_large_for_the_forgiving_reader(tmp_path, monkeypatch):
    monkeypatch.setattr(trend_files, "MAX_BYTES", 10)
    TRENDS.to_csv(path := tmp_path / "trends.csv")
    pd.testing.assert_frame_equal(ligo.read_trends(path), TRENDS)
    TRENDS.to_csv(path, sep=";")
    with pytest.raises(Refusal, match="plain CSV"):
        ligo.read_trends(path)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("time,a\n", "holds no trends"),
        ("time,a\n0,1\n0,2", "repeated: 0"),
        ("time,a,a\n0,1,2", "twice: a"),
        ("time,a\n0,1\n60,off", 'column a: .*"off" in row 3'),
        ("time,gps,a\n0,1,2", "exactly one column"),
    ],
)
def test_bad_csv(text, words, tmp_path):
    (tmp_path / "trends.csv").write_text(text)
    with pytest.raises(Refusal, match=words):
        ligo.read_trends(tmp_path / "trends.csv")


def test_hdf5_that_gwpy_wrote(tmp_path):
    gwpy = pytest.importorskip("gwpy.timeseries")
    series = {name: gwpy.TimeSeries(TRENDS[name].to_numpy(), t0=TRENDS.index[0], dt=60) for name in TRENDS}
    gwpy.TimeSeriesDict(series).write(tmp_path / "trends.hdf5")
    pd.testing.assert_frame_equal(ligo.read_trends(tmp_path / "trends.hdf5"), TRENDS)


@pytest.mark.real_data("ligo")
def test_real_livingston_trends(unregistered):
    trends = ligo.read_trends(unregistered("l1-minute-trends-june-2019.hdf5"))
    assert trends.shape == (11_460, 14) and trends.index[1] == 1244246460 and trends.max().max() > 1e15
    assert set(ligo.parse_names(trends.columns)["subsystem"]) == {"DMT", "ISI", "OAF"}
    # The OAF channels are band powers of the strain, so the range follows them, in spite of their spikes.
    reach = trends.pop("L1:DMT-SNSH_EFFECTIVE_RANGE_MPC.mean")
    ranking = ligo.rank_channels(reach.where(reach > 0), trends)
    assert "OAF-RANGE" in ranking.selected[0] and ranking.score > 0.2
    # Three days later, the ground has the same daily rhythm but none of the same events.
    ground = trends["L1:ISI-GND_STS_ETMY_Y_BLRMS_1_3.mean,m-trend"]
    assert ligo.rank_channels(ground.shift(3 * 1440), trends).selected == []


@pytest.mark.parametrize("stamp", [0, 30], ids=["at the start, as LIGO has it", "in the middle"])
def test_an_average_covers_the_same_minute_as_the_trend_beside_it(stamp):
    seconds = 1_244_246_400 + np.arange(600)
    fast = pd.Series(np.random.default_rng(0).normal(size=600), seconds)
    trend = pd.Series(fast.to_numpy().reshape(10, 60).mean(axis=1), seconds[::60] + stamp)
    pd.testing.assert_series_equal(ligo.average_onto(fast, trend.index), trend, check_names=False)
