import matplotlib.pyplot as plt
import numpy as np
from ipywidgets import IntSlider

from challenge import glitches
from challenge.classroom import live
from challenge.glitches.plots import plot_extent


def test_the_box_spans_the_glitchs_duration_and_band():
    table = glitches.simulate().assign(duration=6.0, centralFreq=100.0, bandwidth=40.0, peakFreq=90.0)
    ax = plot_extent(table.iloc[0])
    np.testing.assert_allclose(ax.collections[0].get_paths()[0].get_extents().extents, [-3, 80, 3, 120])
    assert ax.lines[0].get_xydata().tolist() == [[0, 90]] and ax.get_xlim()[1] > 3
    assert "SIMULATED" in ax.figure.texts[0].get_text()


def test_a_live_figure_follows_its_slider(monkeypatch):
    shown, slider = [], IntSlider(1)
    for method in ["display", "update"]:  # an ordinary output, which outlives the kernel
        monkeypatch.setattr(
            f"IPython.display.DisplayHandle.{method}", lambda _, image: shown.append(image.data)
        )
    live(power=slider)(lambda power: plt.plot(np.arange(5) ** power))
    slider.value = 3
    slider.value = 1
    first, moved, back = shown
    assert first.startswith(b"\x89PNG") and moved != first and back == first
    assert slider.description == "power" and not plt.get_fignums()
