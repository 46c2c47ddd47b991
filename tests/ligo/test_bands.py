import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from challenge import ligo, registry
from grader.errors import Refusal

RATE, BANDS = 256, [(10, 13), (47, 49), (56, 62), (62, 120)]


def noise(seconds, seed=0):
    return 1e-21 * np.random.default_rng(seed).normal(size=seconds * RATE)


def tone(frequency, amplitude, seconds):
    return amplitude * np.sin(2 * np.pi * frequency * np.arange(seconds * RATE) / RATE)


def by_scipy(values, rate, bands):
    f, t, psd = signal.spectrogram(values, rate, "hann", int(5 * rate), int(2.5 * rate))
    inside = [(f > low - 0.01) & (f < high + 0.01) for low, high in bands]
    return t, np.transpose([np.trapezoid(psd[rows], f[rows], axis=0) for rows in inside])


def write_gwosc(path, values, start, detector="H1"):
    with h5py.File(path, "w") as file:
        file["strain/Strain"], file["meta/Detector"] = values, detector
        file["strain/Strain"].attrs.update(Xstart=start, Xspacing=1 / RATE)
    return path


def test_a_sine_and_white_noise_have_their_known_powers():
    power = ligo.blrms(noise(2000) + tone(48.03, 3e-20, 2000), RATE, [*BANDS, (20.05, 20.35)]).mean()
    assert power["47-49"] == pytest.approx(4.5e-40, rel=2e-3, abs=0)
    per_hertz = 1e-42 / (RATE / 2)
    np.testing.assert_allclose(power.drop("47-49") / per_hertz, [3, 6, 58, 0.3], rtol=0.08)


def test_defaults_match_scipy():
    strain = ligo.simulate_strain(100)
    power = ligo.blrms(strain.values, 4096)
    times, expected = by_scipy(strain.values, 4096, ligo.BANDS)
    assert power.shape == (39, 23)
    np.testing.assert_allclose(power.index, times)
    np.testing.assert_allclose(power, expected, rtol=1e-8)


def test_an_offset_does_not_reach_the_lowest_band():
    bands = [(0.2, 1)]
    np.testing.assert_allclose(
        ligo.blrms(noise(20) + 1e-18, RATE, bands), by_scipy(noise(20), RATE, bands)[1]
    )


@pytest.mark.real_data("ligo")
def test_real_files_match_scipy():
    for path in registry.fetch("ligo"):
        with h5py.File(path) as file:
            times, expected = by_scipy(file["strain/Strain"][:], 4096, ligo.BANDS)
            start = file["meta/GPSstart"][()]
        power = ligo.blrms(path)
        np.testing.assert_allclose(power, expected, rtol=1e-7)
        np.testing.assert_array_equal(power.index, start + times)


@pytest.mark.parametrize("data", [pytest.param("real", marks=pytest.mark.real_data("ligo")), "simulated"])
def test_the_mains_line_and_the_livingston_glitch_are_removed(data):
    hanford = ligo.load_strain("GW150914", "H1", data)
    plain, cleaned = ligo.blrms(hanford).mean(), ligo.blrms(hanford, remove_lines=True).mean()
    assert plain["56-62"] / 6 > 50 * plain["44-56"] / 12
    assert 0.5 < (cleaned["56-62"] / 6) / (plain["44-56"] / 12) < 2
    livingston = ligo.load_strain("GW170817", "L1", data)
    plain, cleaned = (ligo.blrms(livingston, remove_glitches=flag)["62-86"] for flag in [False, True])
    assert abs(plain.idxmax() - ligo.GLITCH) < 1.25
    touched = np.abs(plain.index.to_numpy() - ligo.GLITCH) < 2.5
    assert plain.max() > 100 * plain.median() and cleaned[touched].max() < 2 * plain.median()
    assert cleaned.attrs["data"] == data


@pytest.mark.parametrize("dips", [False, True])
def test_removing_glitches_leaves_the_level_of_the_noise_in_a_band_of_any_width(dips):
    widths = np.array([0.2, 0.5, 1, 2, 5, 20])
    bands = [(20 + 10 * place, 20 + 10 * place + width) for place, width in enumerate(widths)]
    quiet = noise(20_000, seed=5)
    loud = quiet.copy()
    loud[50 * RATE :: 333 * RATE] += 1e-18
    measured = ligo.blrms(quiet, RATE, bands)
    np.testing.assert_allclose(ligo.remove_glitches(measured, dips=dips).mean(), measured.mean(), rtol=0.004)
    glitchy = ligo.blrms(loud, RATE, bands)
    planted = 1e-42 / (RATE / 2) * widths
    standard_errors = 1.4 / np.sqrt(20_000 * widths)
    assert (glitchy.mean() > 5 * planted).all()
    assert (abs(ligo.remove_glitches(glitchy, dips=dips).mean() / planted - 1) < 3 * standard_errors).all()


def test_removing_glitches_leaves_the_level_of_half_a_minute():
    pieces = noise(32 * 100, seed=6).reshape(100, -1)
    powers = [ligo.blrms(piece, RATE, [(40, 41)]) for piece in pieces]
    cleaned = pd.concat(map(ligo.remove_glitches, powers))
    np.testing.assert_allclose(cleaned.mean(), pd.concat(powers).mean(), rtol=0.01)


def test_whitening_refuses_noise_with_a_gap_filled_with_zeros():
    filled = np.concatenate([np.zeros(12 * RATE), noise(20)])
    with pytest.raises(Refusal, match="run of zeros"):
        ligo.whiten(filled, RATE, band=(20, 100))
    white = ligo.whiten(filled, RATE, noise(60, seed=1), band=(20, 100))
    assert white[14 * RATE : -RATE].std() == pytest.approx(1, abs=0.1)


def test_single_precision_does_not_underflow():
    faint = noise(20) / 1000
    np.testing.assert_allclose(
        ligo.blrms(faint.astype("f4"), RATE, BANDS), by_scipy(faint, RATE, BANDS)[1], 1e-5
    )


@pytest.mark.parametrize("clean", [False, True])
@pytest.mark.parametrize("missing", [np.nan, np.inf])
@pytest.mark.filterwarnings("error")
def test_gaps_stay_gaps(clean, missing):
    values = noise(200)
    values[100 * RATE + 1 : 110 * RATE] = missing
    power = ligo.blrms(values, RATE, BANDS, remove_lines=clean, remove_glitches=clean)
    assert power.index[power.isna().all(axis=1)].tolist() == [100, 102.5, 105, 107.5, 110]
    assert power.isna().sum().tolist() == [5] * 4


@given(st.lists(st.integers(0, 40 * RATE), max_size=6), st.booleans())
def test_where_the_pieces_are_cut_does_not_matter(cuts, lines):
    values = noise(40) + tone(60, 1e-20, 40)
    pieces = iter(np.split(values, sorted(cuts)))
    whole, cut = (ligo.blrms(each, RATE, BANDS, start=7, remove_lines=lines) for each in [values, pieces])
    pd.testing.assert_frame_equal(whole, cut, atol=0, rtol=1e-10)


def test_damage_in_the_middle_of_a_file_is_refused_by_name(tmp_path):
    with h5py.File(path := tmp_path / "long.hdf5", "w") as file:
        stored = file.create_dataset("strain/Strain", data=noise(2000), compression="gzip")
        stored.attrs.update(Xstart=0, Xspacing=1 / RATE)
        middle = stored.id.get_chunk_info(stored.id.get_num_chunks() * 3 // 4).byte_offset
    with path.open("r+b") as file:
        file.seek(middle)
        file.write(bytes(100))
    with pytest.raises(Refusal, match=r"long\.hdf5 is damaged"):
        ligo.blrms(path, bands=BANDS)


def test_files_keep_their_times_and_the_gap_between_them(tmp_path):
    values = noise(100)
    files = [write_gwosc(tmp_path / f"{a}.hdf5", values[a * RATE :][: 40 * RATE], 10**9 + a) for a in [0, 60]]
    values[40 * RATE : 60 * RATE] = np.nan
    expected = ligo.blrms(values, RATE, BANDS, start=10**9)
    pd.testing.assert_frame_equal(ligo.blrms(files, bands=BANDS), expected, atol=0)
    with pytest.raises(Refusal, match="in order of time"):
        ligo.blrms(files[::-1], bands=BANDS)
    with pytest.raises(Refusal, match="mixes H1 and L1"):
        ligo.blrms([files[0], write_gwosc(tmp_path / "l.hdf5", values, 10**9 + 40, "L1")], bands=BANDS)


def test_gwpy_series():
    series = pytest.importorskip("gwpy.timeseries").TimeSeries(noise(20), t0=10**9, sample_rate=RATE)
    expected = ligo.blrms(noise(20), RATE, BANDS, start=10**9)
    pd.testing.assert_frame_equal(ligo.blrms(series, bands=BANDS), expected, atol=0)


def test_a_day_in_pieces_takes_little_memory():
    piece = noise(600)
    tracemalloc.start()
    power = ligo.blrms((piece for _ in range(144)), RATE, BANDS, remove_lines=True, remove_glitches=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(power) == 34_559 and peak < 144 * piece.nbytes / 5


def test_lines_go_and_leave_the_floor_even_if_they_move():
    lines = np.append(tone(58.13, 1e-19, 602), tone(80.5, 1e-20, 1198))
    found = ligo.blrms(noise(1800) + lines, RATE, BANDS, remove_lines=True).drop(np.arange(595, 610, 2.5))
    np.testing.assert_allclose(found.mean(), ligo.blrms(noise(1800), RATE, BANDS).mean(), rtol=0.06)


@pytest.mark.parametrize("bump", [1e-45, 1e-43])
def test_the_bump_is_not_taken_for_a_line(bump):
    strain = ligo.simulate_strain(1200, RATE, bump=[bump])
    power = ligo.blrms(strain, bands=[(47, 49)], remove_lines=True)
    assert power.mean().item() == pytest.approx(bump + 2 * 1.55e-23**2, rel=0.07, abs=0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((noise(9), 1024), "521-583, 630-823, 870-970, 1120-1400 Hz reach above the Nyquist frequency, 512"),
        ((noise(9), RATE, [(9, 5)]), "9-5 Hz do not run"),
        ((noise(9), RATE, [(5, 5.1)]), "narrower"),
        ((noise(9), RATE, (47, 49)), "pairs"),
        ((noise(9), RATE, []), "pairs"),
        ((noise(9),), "Pass sample_rate"),
        ((noise(9), -1), "above 0"),
        ((noise(4), RATE, BANDS), "no run of 1,280 samples"),
        ((noise(9) * np.nan, RATE, BANDS), "without NaN"),
        ((np.ones(9000), RATE, BANDS), "constant"),
        (([], RATE), "empty"),
        ((np.ones((2, 9000)), RATE), "one row"),
        ((ligo.Strain(noise(9), RATE), 4096), "sampled at 256 Hz"),
        (("absent.hdf5",), "No such file"),
        ((__file__,), "not an HDF5 file of strain"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(Refusal, match=words):
        ligo.blrms(*arguments)


def test_the_plots_mark_what_is_removed():
    strain = ligo.simulate_strain(300, RATE, glitches={100: 200})
    frequencies, marked = ligo.plot_lines(strain).lines[1].get_data()
    assert set(frequencies[~np.isnan(marked)].round()) >= {36, 41, 60, 120}
    assert np.isnan(marked[(frequencies > 62) & (frequencies < 118)]).all()
    ax = ligo.plot_glitches(ligo.blrms(strain, bands=BANDS)["62-120"])
    assert 97.5 in ax.lines[2].get_xdata()
    assert "SIMULATED" in ax.figure.texts[0].get_text()


def test_a_gap_filled_with_zeros_is_a_gap():
    values = ligo.simulate_strain(120, seed=3).values
    in_gap = (np.arange(len(values)) // 4096 % 60) > 40
    filled, empty = (ligo.blrms(np.where(in_gap, each, values), 4096) for each in [0, np.nan])
    assert empty.isna().any(axis=None) and filled.equals(empty)
