"""Right answers here take another route than the lessons' solutions, through a library where one exists."""

import numpy as np
import pandas as pd
from scipy import stats

from challenge.glitches import reference_features
from challenge.glitches.exercises import (
    reference_model,
)
from tests.helpers import assert_checks


def test_reference_model():
    def blip_share(own):
        def answer(times, is_blip, tau):
            weights = [stats.cauchy.pdf(times, time, tau) * ((times != time) | own) for time in times]
            return pd.Series([np.average(is_blip, weights=each) for each in weights])

        return answer

    cases = {
        "halvings": (
            lambda time: reference_features.halvings([time])[0],
            {"either side": lambda time: next((k for k in range(8) if time % 2.0**-k < 0.0006), 8)},
        ),
        "blip_share": (blip_share(own=False), {"leaks": blip_share(own=True)}),
        "choose": (
            lambda p, sizes, rarity: np.argmax(np.log(p) - rarity * np.log(sizes), axis=1),
            {
                "common": lambda p, s, r: (p * s**r).argmax(1),
                "power": lambda p, s, r: (p / s).argmax(1),
                "values": lambda p, s, r: (p / s**r).max(1),
            },
        ),
    }
    assert_checks(reference_model, cases)
