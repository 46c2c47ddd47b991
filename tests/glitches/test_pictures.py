import numpy as np
import pytest

from challenge import glitches
from challenge.glitches import pictures
from challenge.registry import Unavailable
from grader import Refusal


def brightest(ax):
    """The time and the frequency of the middle of the brightest pixels, as the axes would have them read."""
    green = np.asarray(ax.images[0].get_array())[..., 1]
    row, column = np.median(np.argwhere(green >= 0.97 * green.max()), axis=0) + 0.5
    place = column / green.shape[1], 1 - row / green.shape[0]
    return ax.transData.inverted().transform(ax.images[0].get_transform().transform(place))


@pytest.mark.real_data("glitches", "glitch-pictures")
def test_a_real_tone_is_drawn_at_the_frequency_that_the_table_gives():
    names = ["Power_Line", "Air_Compressor", "1400Ripples"]
    figure = glitches.plot_gallery(names)
    rows = glitches.pictured_rows(glitches.load().train, names)
    for ax, peak in zip(figure.axes, rows["peakFreq"], strict=True):
        time, frequency = brightest(ax)
        assert abs(time) < 0.05 and frequency == pytest.approx(peak, rel=0.05)
    assert "Real" in figure.texts[0].get_text()


@pytest.mark.real_data("glitches", "glitch-pictures")
def test_every_class_is_pictured_and_no_test_row_is():
    task, files = glitches.load(), pictures.catalogue()
    assert set(files["label"]) == set(task.spec.classes)
    assert not files["id"].isin(task.test["id"]).any()
    assert glitches.pictured_rows(task.train, ["No_Glitch"])["label"].tolist() == ["None_of_the_Above"]
    figure = glitches.plot_gallery(["Blip", "Koi_Fish"], seconds=4)
    assert [ax.get_xlim() for ax in figure.axes] == [(-2, 2), (-0.5, 0.5)]


def test_with_no_network_the_gallery_is_simulated_and_says_so():
    with pytest.raises(Unavailable):
        glitches.plot_gallery()
    figure = glitches.plot_gallery(["Power_Line", "Paired_Doves"], "auto", named=False)
    assert brightest(figure.axes[0])[1] == pytest.approx(60, rel=0.1)
    assert [ax.get_title() for ax in figure.axes] == ["1", "2"]
    assert "cannot" in figure.axes[1].texts[0].get_text()
    assert "SIMULATED" in figure.texts[0].get_text()


@pytest.mark.parametrize("seed", range(4))
def test_a_q_scan_finds_a_planted_burst_in_noise_of_energy_one(seed):
    random, times = np.random.default_rng(seed), np.arange(8192) / 1024
    when, pitch = random.uniform(2, 6), random.uniform(50, 300)
    burst = 8 * np.exp(-(((times - when) / 0.03) ** 2)) * np.sin(2 * np.pi * pitch * times)
    frequencies = np.geomspace(30, 400, 80)
    energy = pictures.q_scan(random.normal(size=8192) + burst, 1024, frequencies, 16)
    row, column = np.unravel_index(energy.argmax(), energy.shape)
    assert frequencies[row] == pytest.approx(pitch, rel=0.05) and abs(times[column] - when) < 0.02
    assert energy[:, abs(times - when) > 0.5].mean() == pytest.approx(1, abs=0.1)


def test_a_table_without_the_pictured_glitch_gives_a_typical_row():
    table = glitches.simulate()
    (duration,) = glitches.pictured_rows(table, ["Blip"])["duration"]
    assert duration == table.loc[table["label"] == "Blip", "duration"].median()
    with pytest.raises(Refusal, match="no row of the class Chirp"):
        glitches.pictured_rows(table[table["label"] == "Blip"], ["Chirp"])


@pytest.mark.parametrize(
    ("options", "words"),
    [({"classes": ["blip"]}, "Use one of"), ({"classes": []}, "empty"), ({"seconds": 2}, "1 or 4")],
)
def test_bad_requests_are_refused(options, words):
    with pytest.raises(Refusal, match=words):
        glitches.plot_gallery(data="simulated", **options)
