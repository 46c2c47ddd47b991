import h5py
import numpy as np
import pytest
from scipy import signal

from challenge import ligo, registry
from challenge.glitches import series
from challenge.glitches.exercises import convolutions, time_series
from challenge.ligo.simulator import floor_asd
from grader.errors import Refusal
from tests.helpers import assert_checks

RATE, MIDDLE = series.SAMPLE_RATE, np.abs(series.TIMES) < 1
real_and_simulated = pytest.mark.parametrize(
    "data", [pytest.param("real", marks=pytest.mark.real_data("ligo")), "simulated"]
)


def write_school(path, values):
    with h5py.File(path, "w") as file:
        file["Strain/Strain"] = values
        file["Strain/Strain"].attrs.update(GPSstart=1e9, Sample_Rate=4096.0, Ifo=np.bytes_("L1"))


@real_and_simulated
def test_whitened_noise_is_flat_with_unit_variance(data):
    white = ligo.whiten(ligo.load_strain("GW170817", "H1", data).values, 4096)[4096:-4096]
    frequencies, psd = signal.welch(white, 4096, nperseg=1024)
    assert white.std() == pytest.approx(1, abs=0.1)
    assert np.std(np.log(psd[(frequencies > 25) & (frequencies < 350)])) < 0.15
    assert psd[frequencies > 420].max() < 1e-4 * psd.max()


@real_and_simulated
@pytest.mark.parametrize(
    ("event", "detector", "time", "height"),
    [("GW150914", "H1", ligo.EVENTS["GW150914"], 5), ("GW170817", "L1", ligo.GLITCH, 100)],
)
def test_whitening_shows_the_chirp_and_the_glitch(data, event, detector, time, height):
    strain = ligo.load_strain(event, detector, data)
    white = np.abs(ligo.whiten(series.cut(strain, time), RATE, series.resample(strain).values))[MIDDLE]
    assert white.max() > height and abs(series.TIMES[MIDDLE][white.argmax()]) < 0.03


@pytest.mark.real_data("ligo")
def test_the_simulated_noise_has_hanfords_spectrum():
    real, simulated = (ligo.load_strain(data=data) for data in ["real", "simulated"])
    ratio = ligo.blrms(simulated).median() / ligo.blrms(real).median()
    assert ratio.between(0.4, 2.5).all() and ratio.median() == pytest.approx(1, abs=0.15)


def test_simulated_clips_have_their_stated_snr_and_pitch():
    clips = series.simulate(per_class=12, damaged=0)
    white = ligo.whiten(clips.strain, RATE, ligo.simulate_strain(400, RATE, seed=1).values)[:, MIDDLE]
    frequencies, psd = signal.welch(white, RATE, nperseg=256)
    table = clips.table.assign(pitch=frequencies[psd.argmax(axis=1)], energy=(white**2).sum(axis=1))
    quiet = table["energy"][table["label"] == "No_Glitch"].mean()
    loud = table[table["snr"] > 25]
    assert np.median(np.sqrt((loud["energy"] - quiet) * 2 * 360 / RATE) / loud["snr"]) == pytest.approx(
        1, abs=0.2
    )
    pitch = table.groupby("label")["pitch"].median()
    assert pitch["Scattered_Light"] < 48 < pitch["Power_Line"] < 70 and pitch["Tomte"] < 60 < pitch["Blip"]
    assert len(pitch) == 8 and clips.data == "simulated" and table["id"].str.startswith("sim-").all()


def test_a_planted_glitch_has_its_matched_filter_snr():
    blip = ligo.simulate_strain(8, glitches={4: 50}).values - ligo.simulate_strain(8).values
    spectrum = np.fft.rfft(blip) / 4096 / floor_asd(np.fft.rfftfreq(len(blip), 1 / 4096))
    assert np.sqrt(4 * np.sum(np.abs(spectrum) ** 2) / 8) == pytest.approx(50, rel=0.01)


def test_the_seed_decides_and_damaged_clips_are_refused():
    first, again, other = (series.simulate(5, seed, damaged=0.1).strain for seed in [0, 0, 1])
    assert np.array_equal(first, again, equal_nan=True) and not np.array_equal(first, other, equal_nan=True)
    with pytest.raises(Refusal, match="NaN or infinity in 4 series"):
        ligo.whiten(first, RATE)


def test_the_schools_files(tmp_path):
    times = np.arange(4 * 4096) / 4096
    values = np.sin(2 * np.pi * 100 * times) + np.sin(2 * np.pi * 1000 * times)
    write_school(tmp_path / "L1_abcDEF1234_1000000000.0_7.hdf5", values)
    write_school(tmp_path / "gap.hdf5", np.where(times == 1, np.nan, values))
    clips = series.read(tmp_path)
    assert clips.table.iloc[0].tolist()[1:] == ["L1", 1e9 + 2, "abcDEF1234"] and clips.data is None
    np.testing.assert_allclose(
        clips.strain[0, MIDDLE], np.sin(2 * np.pi * 100 * times[::4])[MIDDLE], atol=1e-4
    )
    assert np.isnan(clips.strain).any(axis=1).tolist() == [False, True]
    write_school(tmp_path / "short.hdf5", values[:99])
    with pytest.raises(Refusal, match=r"short\.hdf5: .* does not hold the 4 s"):
        series.read(tmp_path)


@pytest.mark.real_data("ligo")
def test_gwosc_files():
    clips = series.read(registry.fetch("ligo", containing="1126259447"))
    assert clips.table["ifo"].tolist() == ["H1", "L1"] and set(clips.table["GPStime"]) == {1126259463}
    assert clips.strain.shape == (2, 4096)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ligo.whiten(np.ones(4096), RATE), "constant"),
        (lambda: ligo.whiten(np.ones(100), RATE), "needs 3 s"),
        (lambda: ligo.whiten(np.ones(4096), 256), "between 0 and 128"),
        (lambda: series.read([]), "no .hdf5"),
        (lambda: series.simulate(0), "at least 1"),
        (lambda: ligo.load_strain("GW1"), "one of 'GW150914'"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(Refusal, match=words):
        call()


def test_exercises():
    def flatten(power):
        return lambda values, psd: np.fft.irfft(np.fft.rfft(values) * psd**power)

    def features(*summaries):
        def answer(strain, noise):
            power = signal.spectrogram(
                ligo.whiten(strain, RATE, noise)[:, MIDDLE], RATE, nperseg=64, noverlap=32
            )[2]
            return np.hstack([summary(power, axis=2) for summary in summaries])

        return answer

    cases = {
        "flatten": (flatten(-0.5), {"square root": flatten(-1), "Divide the transform": flatten(0.5)}),
        "complete": (
            lambda s: np.isfinite(s).all(axis=1),
            {
                "discard": lambda s: np.isnan(s).any(axis=1),
                "One NaN": lambda s: ~np.isnan(s).all(axis=1),
                "cannot find": lambda s: (s != np.nan).all(axis=1),
            },
        ),
        "clip_features": (
            features(np.max, np.mean, np.std),
            {
                "Whiten": lambda strain, noise: strain[:, :100],
                "200 or fewer": lambda strain, noise: ligo.whiten(strain, RATE, noise),
                "frequencies apart": lambda strain, noise: ligo.whiten(strain, RATE, noise).max(
                    1, keepdims=True
                ),
            },
        ),
    }
    assert_checks(time_series, cases)


def test_the_checks_of_convolutions():
    import keras
    from keras import layers

    random = np.random.default_rng(0)
    y = random.integers(3, size=900)
    x = np.sin(np.outer(0.4 + 0.9 * y, np.arange(32)) + random.uniform(0, 6, (900, 1)))
    x = (x + random.normal(0, 0.5, x.shape))[..., None]
    truth = np.where(np.arange(200) < 5, (y[700:] + 1) % 3, y[700:])  # a few that no network can get

    def attempts(rows, convolution, pooling):
        def trained(*body, labels=y, epochs=8):
            keras.utils.set_random_seed(0)
            network = keras.Sequential([keras.Input(rows.shape[1:]), *body, layers.Dense(3, "softmax")])
            network.compile(keras.optimizers.Adam(0.03), "sparse_categorical_crossentropy")
            network.fit(rows[:700], labels[:700], epochs=epochs, batch_size=128, verbose=0)
            return network, (rows[:700], y[:700]), (rows[700:], truth)

        sound = network, _, validation = trained(convolution(), pooling())
        return sound, {
            # Training clips that it cannot label stand for ones that it never learned from.
            "better on the validation rows": (network, (rows[:700], y[:700][::-1]), validation),
            "no convolutional": trained(layers.Flatten(), epochs=1),
            "hardly anything": trained(convolution(), pooling(), labels=(y + 1) % 3),
        }

    cases = {
        "slide": (
            lambda v, k: signal.correlate(v, k, "valid"),
            {"reverses": lambda v, k: np.convolve(v, k, "valid"), "9 places": lambda v, k: np.convolve(v, k)},
        ),
        "weight_count": (
            lambda f, w, c: f * w * c + f,
            {"bias": lambda f, w, c: f * w * c, "channels": lambda f, w, c: f * (w + 1)},
        ),
        "cnn_1d": attempts(x, lambda: layers.Conv1D(6, 12), layers.GlobalMaxPooling1D),
        "cnn_2d": attempts(x[:, None], lambda: layers.Conv2D(6, (1, 12)), layers.GlobalMaxPooling2D),
    }
    assert_checks(convolutions, cases)
