import numpy as np
import pandas as pd
import pytest
from scipy import signal

from challenge import ligo
from grader.errors import Refusal

# Made here, so that the method is not tested only on the kit's own simulator.
SLOW = {
    "autoregressive": lambda white: signal.lfilter([1], [1, -0.98], white, axis=0),
    "low-pass": lambda white: signal.filtfilt(*signal.butter(4, 0.05), white, axis=0),
    "walk": lambda white: white.cumsum(axis=0),
    "skewed": lambda white: np.exp(signal.lfilter([0.2], [1, -0.98], white, axis=0)),
}


def slow(kind, seed, count=100):
    """Channels, and slow noise for a target."""
    random = np.random.default_rng(seed)
    values = SLOW[kind](random.normal(size=(2000, count + 1)))
    table = pd.DataFrame(values / values.std(axis=0))
    return table.iloc[:, :count].copy(), table[count] + 0.1 * random.normal(size=2000)


@pytest.mark.parametrize("kind", SLOW)
def test_twenty_seeds_with_and_without_couplings(kind):
    alarms = found = false = 0
    for seed in range(20):
        channels, noise = slow(kind, seed)
        alarms += bool(ligo.rank_channels(noise, channels).selected)
        selected = set(
            ligo.rank_channels(channels[[0, 1, 2]] @ [1, -0.7, 0.5] + noise / 2, channels).selected
        )
        found, false = found + len(selected & {0, 1, 2}), false + len(selected - {0, 1, 2})
    assert alarms <= 1 and found >= 0.9 * 60 and false <= 3


def test_the_notes_setting():
    hunt = ligo.simulate_channels(seed=1)
    assert hunt.channels.shape == (2000, 4662) and (hunt.channels.filter(like=".sd") > 0).all().all()
    assert set(ligo.parse_names(hunt.channels.columns)["subsystem"]) == set(ligo.SUBSYSTEMS)
    ranking = ligo.rank_channels(hunt.target, hunt.channels)
    linear = [name for name, kind in hunt.couplings.items() if kind == "linear"]
    assert set(ranking.table.loc[linear, "group"]) <= set(ranking.selected)
    assert {hunt.copies.get(name, name) for name in ranking.selected} <= set(hunt.couplings)
    assert ranking.score > 0.5 and 130 < len(ranking.skipped) < 150
    assert "SIMULATED" in repr(ranking) and "SIMULATED" in ranking.plot().figure.texts[0].get_text()


def test_nothing_found():
    hunt = ligo.simulate_channels(linear=0, quadratic=0, channels=100)
    ranking = ligo.rank_channels(hunt.target, hunt.channels)
    assert ranking.selected == [] and ranking.score == 0 and repr(ranking).startswith("Nothing found")
    assert np.ptp(ranking.plot().lines[1].get_ydata()) == 0


def test_from_strain_to_the_culprit():
    channels = slow("autoregressive", 0)[0][:400].set_axis(60.0 * np.arange(400))
    strain = ligo.simulate_strain(60 * 399, 128, bump=1e-45 * (5 + channels[7]), glitches={999: 500})
    power = ligo.blrms(strain, bands=[(47, 49)], remove_lines=True, remove_glitches=True)
    assert ligo.rank_channels(ligo.average_onto(power["47-49"], channels.index), channels).selected == [7]


def test_near_duplicates_are_one_group_whatever_the_order():
    channels, noise = slow("walk", 0)
    channels = channels.add_prefix("c").assign(
        twin=channels[3], close=-1e6 * (channels[3] + 0.02 * channels[4])
    )
    channels["noisy"] = channels["c3"] + 0.1 * np.random.default_rng(1).normal(size=2000)
    target = 2 * channels["c3"] - channels["c9"] + noise / 3
    ranking = ligo.rank_channels(target, channels)
    groups = ranking.table["group"]
    assert len(ranking.selected) == 2
    assert set(groups.index[groups == groups["c3"]]) == {"c3", "twin", "close", "noisy"}
    assert ranking.table.loc["c9", "coefficient"] == pytest.approx(-1, rel=0.2)
    for seed in range(3):
        shuffled = channels.sample(frac=1, axis=1, random_state=seed).sample(frac=1, random_state=seed)
        pd.testing.assert_frame_equal(ligo.rank_channels(target, shuffled).table, ranking.table)


def test_later_time_decides_only_the_score():
    channels, noise = slow("autoregressive", 0)
    target = channels[5] + noise / 3
    kept, broken = (
        ligo.rank_channels(each, channels) for each in [target, target.where(target.index < 1500, -target)]
    )
    assert kept.selected == broken.selected == [5] and kept.score > 0.7 and broken.score < 0
    pd.testing.assert_series_equal(kept.table["z"], broken.table["z"])
    predicted = kept.series["predicted"]
    errors = [((target - guess)[1500:] ** 2).mean() for guess in [predicted, target[:1500].mean()]]
    assert kept.score == pytest.approx(1 - errors[0] / errors[1], abs=1e-3)


@pytest.mark.filterwarnings("error")
def test_spikes_gaps_and_units_do_not_matter():
    channels, noise = slow("low-pass", 0)
    target = 1e-46 * (channels[5] + noise / 3)
    channels.loc[[100, 700, 701, 1800], [5, 6]] = 1e15
    channels.loc[300:310, 5], channels[7], channels[8], channels.loc[40, 9] = np.nan, np.nan, 0.1, np.inf
    target[[100, 900]], target[1000:1100] = 1e-30, np.nan
    before = channels.copy()
    ranking = ligo.rank_channels(target, channels)
    assert ranking.selected == [5] and ranking.score > 0.7 and ranking.skipped == [7, 8]
    assert channels.equals(before)


def test_one_channel_that_is_the_target():
    channels, _ = slow("walk", 0)
    ranking = ligo.rank_channels(3 * channels[0], channels[[0]].set_axis(["<b>x</b>"], axis=1))
    assert ranking.selected == ["<b>x</b>"] and ranking.score == pytest.approx(1)
    assert "<b>x" not in ranking._repr_html_()


def test_a_very_slow_cause_is_found_if_it_fits_closely():
    white = np.random.default_rng(0).normal(size=(2000, 101))
    channels = pd.DataFrame(signal.filtfilt(*signal.butter(4, 0.01), white[:, 1:], axis=0))
    assert ligo.rank_channels(channels[3] / channels[3].std() + 0.1 * white[:, 0], channels).selected == [3]


def test_a_quadratic_coupling_is_found_among_squares():
    hunt = ligo.simulate_channels(linear=0, quadratic=1, channels=50, noise="red")
    squares = (hunt.channels - hunt.channels.median()) ** 2
    (name,) = ligo.rank_channels(hunt.target, squares).selected
    assert hunt.couplings == {hunt.copies.get(name, name): "quadratic"}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda y, x: (y.to_frame(), x), "pick one band"),
        (lambda y, x: (y * 0 + 0.1, x), "target is constant"),
        (lambda y, x: (y, x * 0), "Every channel is flat"),
        (lambda y, x: (y, x[[]]), "an empty one"),
        (lambda y, x: (y * np.nan, x), "share 0 times"),
        (lambda y, x: (y.set_axis(y.index + 0.5), x), "average_onto"),
        (lambda y, x: (y, x[[0, 0]]), "header has these twice: 0"),
        (lambda y, x: (y, x.assign(note="a")), "drop the column note"),
    ],
)
def test_refusals(change, words):
    channels, noise = slow("walk", 0, 3)
    with pytest.raises(Refusal, match=words):
        ligo.rank_channels(*change(noise, channels))


def test_zeros_while_the_detector_is_down_are_a_gap():
    hunt = ligo.simulate_channels(3, linear=2, quadratic=0, channels=50)
    down = np.arange(2000) % 500 > 400
    channels = hunt.channels.assign(locked=np.random.default_rng(0).normal(~down, 0.01))
    with_zeros = ligo.rank_channels(hunt.target.mask(down, 0), channels)
    assert with_zeros.table.equals(ligo.rank_channels(hunt.target.mask(down), channels).table)
    assert {hunt.copies.get(name, name) for name in with_zeros.selected} == set(hunt.couplings)


def test_zeros_in_a_count_are_measurements():
    random = np.random.default_rng(0)
    channels = pd.DataFrame(random.normal(size=(600, 5)))
    counts = pd.Series(random.poisson(0.5 * np.exp(0.6 * channels[2])))
    ranking = ligo.rank_channels(counts, channels)
    assert ranking.selected == [2] and len(ranking.series) == 600
