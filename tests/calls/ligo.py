from functools import partial as call

import numpy as np
import pandas as pd

from challenge import ligo
from tests.calls.outcomes import all_nan, all_zero, first_row, same_numbers


def calls(size):
    strain = ligo.simulate_strain(max(600 * size, 60), seed=11)
    power, channels = ligo.blrms(strain), max(int(2331 * size**2 if size < 1 else 2331 * size), 10)
    hunt = ligo.simulate_channels(11, channels=channels, minutes=2000 if size >= 1 else 200)
    trends = hunt.channels.abs().rename(columns=lambda name: name.replace(".sd", ".rms"))
    trends.iloc[:, 1::2] += trends.iloc[:, ::2].to_numpy()
    return {
        "simulate_strain": call(ligo.simulate_strain, strain.duration, 4096, 11, [0, 1e-45], {9: 50}),
        "simulate_channels": call(ligo.simulate_channels, 11, 4, 1, channels, len(trends), "mixed"),
        "slow_noise": call(ligo.slow_noise, len(trends), channels, "red", 11),
        "blrms": call(ligo.blrms, strain.values, 4096, ligo.BANDS, fft_length=5.0, step=2.5, start=0.0),
        "whiten": call(ligo.whiten, strain.values, 4096, strain.values, (20, 400)),
        "find_lines": call(ligo.find_lines, np.random.default_rng(11).gamma(99, size=int(10_000 * size))),
        "find_glitches": call(ligo.find_glitches, power, 40.0, 4),
        "remove_glitches": call(ligo.remove_glitches, hunt.channels, 960.0, 4),
        "average_onto": call(ligo.average_onto, power, power.index[::24], 60.0),
        "minute_trends": call(ligo.minute_trends, pd.Series(strain.values, strain.times)[::16]),
        "with_sd": call(ligo.with_sd, trends),
        "parse_names": call(ligo.parse_names, hunt.channels.columns),
        "rank_channels": call(ligo.rank_channels, hunt.target, hunt.channels, held_out=0.2, false_alarm=0.01),
        "plot_lines": call(ligo.plot_lines, strain.values, 4096, fft_length=5.0),
        "plot_glitches": call(ligo.plot_glitches, power["47-49"], window=40.0),
    }


def other_columns_unchanged(result, sound):
    return result.equals(sound.iloc[:, 1:])


ACCEPTED = {
    "whiten: values": {"zeros": all_zero},
    "find_glitches: series": {
        "one row": lambda result, sound: all_zero(result, sound.iloc[:1]),
        "NaN": all_zero,  # a gap is no glitch
        "zeros": all_zero,
        "a column short": other_columns_unchanged,
    },
    "remove_glitches: series": {
        "one row": lambda result, sound: (result.iloc[0] == sound.iloc[0]).mean() > 0.9,
        "NaN": all_nan,
        "zeros": all_zero,
        "a column short": other_columns_unchanged,
    },
    "average_onto: series": {"NaN": all_nan, "zeros": all_zero, "a column short": other_columns_unchanged},
    "minute_trends: series": {"NaN": all_nan, "zeros": all_zero, "as a table": same_numbers},
    "with_sd: trends": {"one row": first_row, "NaN": all_nan, "zeros": all_zero},
    "rank_channels: channels": {"a column short": lambda result, sound: result.selected == sound.selected},
    "plot_glitches: power": {
        "one row": lambda ax, sound: [len(x.get_xdata()) for x in ax.lines] == [1, 1, 0]
    },
}
