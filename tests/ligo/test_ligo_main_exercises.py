"""The checks of the LIGO lessons' main exercises, with sound answers and the usual mistakes."""

import numpy as np
import pytest
from scipy import signal
from sklearn.linear_model import Lasso, LassoLars, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from challenge import ligo
from challenge.ligo.exercises.band_power import power_in_time
from challenge.ligo.exercises.channel_ranking import suspects
from challenge.ligo.exercises.noise_hunting import my_lasso
from tests.verdicts import assert_verdicts


def by_welch(seconds=4, factor=1, window="hann"):
    def answer(values, rate, low, high):
        stretches = values[: len(values) // (10 * rate) * 10 * rate].reshape(-1, 10 * rate)
        frequencies, psd = signal.welch(stretches, rate, window, int(seconds * rate))
        return factor * psd[:, (frequencies >= low) & (frequencies <= high)].sum(axis=1) / seconds

    return answer


def test_power_in_time():
    wrong = {
        "width of a bin": by_welch(factor=4),
        "no root": lambda *given: by_welch()(*given) ** 0.5,
        "whole stretches": lambda *given: by_welch()(*given).mean(),
        "same power": lambda *given: 0 * by_welch()(*given) + 1,
        "nperseg": by_welch(0.25),
    }
    assert_verdicts(power_in_time, [by_welch(2), by_welch(5), by_welch(10, window="boxcar")], wrong)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_my_lasso():
    hunt = ligo.simulate_channels(seed=0, channels=500, noise="red")
    varying = hunt.channels.loc[:, hunt.channels.nunique() > 1]
    sensors = ligo.remove_glitches(varying, window=16 * 60, threshold=5, dips=True)
    power = (hunt.target / hunt.target.iloc[:1000].std()).to_numpy()

    def fitted(model, rows=1000, table=sensors):
        return make_pipeline(StandardScaler(), model).fit(table[:rows], power[:rows])

    values = sensors.to_numpy()
    sound = [fitted(Lasso(0.05), table=values), fitted(LassoLars(alpha=0.03), table=values)]
    wrong = {
        "`fit` method": Lasso(),
        "later half too": fitted(Lasso(0.05), 2000, values),
        "own units": Lasso(0.05).fit(StandardScaler().fit_transform(values[:1000]), power[:1000]),
        "too high": fitted(Lasso(), table=values),
        "no LASSO": fitted(Ridge(), table=values),
        "Raise `alpha`": fitted(Lasso(0.0003, max_iter=200), table=values),
    }
    assert_verdicts(my_lasso, sound, wrong, sensors, power)


def search(bar, prepare=lambda series: series.diff(), size=np.abs, scale=np.sqrt):
    def answer(target, channels):
        z = prepare(channels).corrwith(prepare(target)) * scale(len(target))
        return z.index[size(z) > bar]

    return answer


def test_suspects():
    wrong = {
        "their changes": search(5, prepare=lambda series: series),
        "tries": search(2.5),
        "absolute value": search(5, size=lambda z: z),
        "not on r": search(0.3, scale=lambda rows: 1),
        "names": lambda target, channels: [7],
    }
    assert_verdicts(suspects, [search(3.9), search(5), search(6)], wrong)
