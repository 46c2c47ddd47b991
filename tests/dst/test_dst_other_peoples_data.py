"""Other units, other formats, and tables that have lost their index."""

import gzip

import numpy as np
import pandas as pd
import pytest

from challenge import dst
from challenge.dst.units import QUANTITIES, FittedUnits, measured_wind
from grader import Refusal


@pytest.fixture(scope="module")
def omni():
    return dst.simulate_omni(2003).iloc[:2000]


@pytest.fixture(scope="module")
def reference(omni):
    return dst.reference_model().fit(omni, omni["dst"])


@pytest.mark.parametrize(
    ("name", "factor", "words"),
    [
        ("speed", 1e3, "m/s"),
        ("speed", -1, "negative"),
        ("density", 1e6, "m⁻³"),
        ("pressure", 1e-9, "Pa"),
        ("b", 1e-9, "tesla"),
        ("bz", 1e-5, "gauss"),
        ("by", 1e3, "pT"),
        ("bz", np.nan, "missing in every row"),
    ],
)
def test_the_reference_refuses_other_units(omni, reference, name, factor, words):
    spoiled = omni.assign(**{name: factor * omni[name]})
    with pytest.raises(Refusal, match=f"^{name} .*{words}"):
        reference.predict(spoiled)
    with pytest.raises(Refusal, match=f"^{name} .*{words}"):
        dst.forecast_model().fit(spoiled, omni["dst"])


@pytest.mark.parametrize("equation", [dst.burton, dst.obrien])
@pytest.mark.parametrize(("name", "factor"), [("vbs", 1e3), ("vbs", 1e-3), ("pressure", 1e-9)])
def test_the_published_equations_refuse_other_units(omni, equation, name, factor):
    with pytest.raises(Refusal, match=f"{name} is typically"):
        equation(omni.assign(**{name: factor * omni[name]}))


def test_fill_values_are_not_taken_for_wind(omni, reference):
    with pytest.raises(Refusal, match="speed holds 9999"):
        reference.predict(omni.fillna({"speed": 9999}))
    with pytest.raises(Refusal, match="dst holds 99999"):
        dst.reference_model().fit(omni, omni["dst"].mask(omni["vbs"].isna(), 99999))
    with pytest.raises(Refusal, match=r"pressure holds 99\.99"):
        dst.obrien(omni.fillna({"pressure": 99.99}).astype("float32"))


def test_a_signed_electric_field_and_a_calm_wind_are_taken(omni):
    signed = omni.assign(vbs=-omni["speed"] * omni["bz"] / 1000)
    np.testing.assert_allclose(dst.obrien(signed), dst.obrien(omni))
    np.testing.assert_allclose(dst.burton(omni.assign(vbs=0, pressure=4)), 15.8 * 2 - 20)


@pytest.mark.real_data("omni")
def test_no_real_day_is_taken_for_another_unit():
    omni = dst.load_omni(dst.TRAINING_YEARS + dst.TEST_YEARS)
    days = [omni.iloc[start : start + 24] for start in range(0, len(omni), 24)]
    assert sum(len(measured_wind(day, QUANTITIES, needed=[])) for day in days) == len(omni)


def test_a_ground_field_in_other_units_is_refused(omni):
    h = 27_000 + omni["dst"]
    with pytest.raises(Refusal, match="µT"):
        dst.delta_h(h / 1000, omni["dst"])
    with pytest.raises(Refusal, match="fill values"):
        dst.delta_h(h.mask(omni["vbs"].isna(), 99999), omni["dst"])


@pytest.mark.parametrize("times_in", ["time", "id"])
def test_times_that_were_moved_into_a_column_still_show_the_gaps(omni, times_in):
    indexed = omni.sample(frac=0.8, random_state=0).sort_index().dropna()
    if times_in == "id":
        indexed = indexed.set_axis(indexed.index.strftime("sim-%Y%m%d-%H").rename("id"))
    lags = {"vbs": [0, 1]}
    loop = dst.OutputRecurrent(dst.Network(2, starts=1, max_iter=5), lags)
    methods = [
        dst.obrien,
        lambda table: dst.lagged(table, lags),
        lambda table: dst.LinearFilter(1, lags).fit(table, table["dst"]).run(table),
        lambda table: loop.fit(table, table["dst"]).run(table),
        lambda table: dst.SlidingFilter(dst.LinearFilter(0, lags)).fit(table, table["dst"]).predict(table),
    ]
    for method in methods:
        np.testing.assert_array_equal(method(indexed.reset_index()), method(indexed))


def test_other_ids_leave_the_index_in_charge():
    table = pd.DataFrame({"id": ["a", "b", "c"], "x": [1, 2, 3]}, index=[0, 1, 5])
    np.testing.assert_array_equal(dst.lagged(table, {"x": [1]})["x(t-1)"], [np.nan, 1, np.nan])


IAGA = " Format                 IAGA-2002                                    |\n IAGA Code              ABC"
OMNI_MINUTE = "2003 324 20 1 " + "9.9 " * 42


@pytest.mark.parametrize("read", [dst.read_omni, dst.read_wdc])
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (IAGA.encode(), "IAGA-2002"),
        (OMNI_MINUTE.encode(), "high-resolution OMNI"),
        ((OMNI_MINUTE + "9.9 " * 3).encode(), "high-resolution OMNI"),
        (("071883293850031120H19ABC 0" + " " * 8 + " 26513" * 61).encode(), "one-minute"),
        (gzip.compress(b"2003 324 20"), "gzip format"),
        (b"\xcd\xf3\x00\x01\x00\x00\xff\xff" + bytes(400), "CDF format"),
    ],
    ids=["iaga", "omni 1", "omni 5", "wdc minutes", "gzip", "cdf"],
)
def test_a_sound_file_of_another_kind_is_named(read, content, words, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(Refusal, match=words) as refusal:
        read(tmp_path / "file")
    assert "damaged" not in str(refusal.value)


def test_daily_means_are_not_taken_for_hours(tmp_path):
    (tmp_path / "omni_01_av.dat").write_text("".join(f"2003 {day} 0 {'1.0 ' * 52}\n" for day in (1, 2, 3)))
    with pytest.raises(Refusal, match="means over a day"):
        dst.read_omni(tmp_path / "omni_01_av.dat")


LAGS = {"speed": [0], "bz": [0], "vbs": [0], "pressure": [0, 1]}


def forecasters(train):
    """Each way to ask a fitted filter or network for Dst, as a function of a table."""
    arx = dst.LinearFilter(1, LAGS)
    network = dst.Network(2, starts=1, max_iter=10)
    binned = dst.BinnedFilter(arx, {"speed": [0, 450, np.inf]})
    loop = dst.OutputRecurrent(network, LAGS)
    one_step = [
        model.fit(train, train["dst"]) for model in [arx, binned, dst.SlidingFilter(arx, step=500), loop]
    ]
    network.fit(train[list(LAGS)], train["dst"])
    return [
        *(lambda table, model=model: model.predict(table, table["dst"]) for model in one_step),
        arx.run,
        loop.run,
        network.predict,
    ]


@pytest.mark.parametrize("data", [pytest.param("real", marks=pytest.mark.real_data("omni")), "simulated"])
@pytest.mark.parametrize(
    ("name", "factor"),
    [("speed", 1e3), ("bz", 1e-9), ("bz", 1e-3), ("vbs", 1e3), ("vbs", 1e-3), ("pressure", 1e-9)],
)
def test_a_change_of_unit_after_the_fit_is_refused(data, name, factor):
    def converted(table):
        return table.assign(**{name: factor * table[name]})

    train, later = dst.load_omni(2001, data), dst.load_omni(2015, data)
    for forecast, in_other_unit in zip(forecasters(train), forecasters(converted(train)), strict=True):
        for table in [later, later.loc["2015-03-15":"2015-03-21"]]:
            with pytest.raises(Refusal, match=f"^{name}.* another unit"):
                forecast(converted(table))
            with pytest.raises(Refusal, match=f"^{name}.* another unit"):
                in_other_unit(table)
            assert in_other_unit(converted(table)).notna().mean() > 0.5


def test_the_past_the_bins_and_a_single_hour_are_checked_too(omni):
    arx = dst.LinearFilter(1, {"vbs": [0]})
    with pytest.raises(Refusal, match=r"The target .* another unit"):
        arx.fit(omni, omni["dst"]).predict(omni, 1e-9 * omni["dst"])
    binned = dst.BinnedFilter(arx, {"speed": [0, 450, np.inf]}).fit(omni, omni["dst"])
    with pytest.raises(Refusal, match=r"speed .* another unit"):
        binned.predict(omni.assign(speed=1e3 * omni["speed"]), omni["dst"])
    network = dst.Network(1, starts=1).fit(omni[["speed", "bz"]], omni["dst"])
    for hour in [[450e3, -5], [0.45, -5], [450, -5e-9]]:
        with pytest.raises(Refusal, match="another unit"):
            network.predict([hour])
    assert network.predict([[450, -0.01]]).notna().all()


@pytest.mark.real_data("omni")
def test_a_great_storm_is_forecast_by_models_that_saw_only_calm():
    omni = dst.load_omni(dst.TRAINING_YEARS + dst.TEST_YEARS)
    calm = omni.loc["2004-05":"2004-06"]
    storm = omni.loc["2003-11-20 12:00":"2003-11-20 22:00"].shift(freq="365D")  # after the fit
    assert storm["dst"].min() < 5 * calm["dst"].min() and storm["vbs"].max() > 5 * calm["vbs"].max()
    thrice = storm.assign(**{name: 3 * storm[name] for name in ["bz", "vbs", "pressure", "dst"]})
    for forecast in forecasters(calm):
        assert all(forecast(table).iloc[1:].notna().all() for table in [storm, thrice])
    arx = dst.LinearFilter(1, {"vbs": [0]}).fit(calm, calm["dst"])
    assert arx.run(storm).min() < 3 * calm["dst"].min()


@pytest.mark.real_data("omni")
def test_no_real_stretch_is_taken_for_another_unit_than_a_real_month():
    omni = dst.load_omni(dst.TRAINING_YEARS + dst.TEST_YEARS)
    columns = {name: omni[name].to_numpy() for name in omni}
    sizes = omni.abs().mask(omni == 0).to_numpy()
    extremes = [*np.nanargmax(sizes, axis=0), *np.nanargmin(sizes, axis=0)]
    stretches = [slice(hour, hour + length) for hour in extremes for length in (1, 6, 24)]
    for start in range(0, len(omni), 2 * 720):
        month = FittedUnits({name: column[start : start + 720] for name, column in columns.items()})
        for stretch in stretches:
            month.check({name: column[stretch] for name, column in columns.items()})
    with pytest.raises(Refusal, match="another unit"):
        month.check({"speed": 1e3 * columns["speed"][:1]})


def test_filters_and_networks_refuse_fill_values_and_the_target_among_the_inputs(omni):
    filled = omni.fillna({"speed": 9999})
    with pytest.raises(Refusal, match="speed holds 9999"):
        dst.LinearFilter(1, {"speed": [0]}).fit(filled, omni["dst"])
    with pytest.raises(Refusal, match="speed holds 9999"):
        dst.lagged(filled, {"speed": [1]})
    with pytest.raises(Refusal, match="both the target and an input"):
        dst.Network(2).fit(omni, omni["dst"])


def test_times_that_a_csv_file_turned_into_text_still_show_the_gaps(omni, tmp_path):
    indexed = omni.sample(frac=0.8, random_state=0).sort_index()
    indexed.to_csv(tmp_path / "wind.csv")
    for saved in [pd.read_csv(tmp_path / "wind.csv"), pd.read_csv(tmp_path / "wind.csv", index_col="time")]:
        np.testing.assert_allclose(dst.obrien(saved), dst.obrien(indexed))
        np.testing.assert_allclose(dst.lagged(saved, {"bz": [1]}), dst.lagged(indexed, {"bz": [1]}))


def test_two_columns_of_times_must_agree(omni):
    indexed = omni.iloc[[0, 1, 5, 6]]
    table = indexed.reset_index()
    ends = table.assign(end=table["time"] + pd.Timedelta("1h"))
    np.testing.assert_array_equal(dst.lagged(ends, {"bz": [1]}), dst.lagged(indexed, {"bz": [1]}))
    with pytest.raises(Refusal, match="time, other disagree"):
        dst.lagged(table.assign(other=omni.index[:4]), {"bz": [1]})
    with pytest.raises(Refusal, match="no time"):
        dst.lagged(table.assign(time=table["time"].shift()), {"bz": [1]})


def test_models_that_fill_gaps_refuse_daily_means_and_an_index_of_seconds(omni, reference):
    daily = omni.resample("D").mean()
    seconds = omni.set_axis(3600 * np.arange(len(omni)))
    for model, table in [(dst.burton, daily), (dst.obrien, seconds), (reference.predict, daily)]:
        with pytest.raises(Refusal, match="Give hourly means"):
            model(table)


def test_a_zero_with_a_rounding_error_is_no_other_unit(omni):
    inputs = pd.DataFrame({"vbs": omni["vbs"], "cos": np.cos(np.pi * dst.local_time(omni.index) / 12)})
    network = dst.Network(1, starts=1).fit(inputs, omni["dst"])
    at_dusk = dst.sweep(network, {"vbs": range(30)}, {"cos": np.cos(1.5 * np.pi)})
    np.testing.assert_allclose(
        at_dusk["output"], dst.sweep(network, {"vbs": range(30)}, {"cos": 0})["output"]
    )
