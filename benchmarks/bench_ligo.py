"""Band power against gwpy, and the channel ranking against LassoCV: speed, memory and hit rates."""

import tempfile
import tracemalloc
import warnings
from pathlib import Path

import h5py
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from sklearn.linear_model import LassoCV
from sklearn.preprocessing import scale
from timing import report, seconds

from challenge import ligo
from challenge.ligo.slow_simulator import KINDS

try:
    from gwpy.timeseries import TimeSeries
except ImportError:
    TimeSeries = None
    print("gwpy is not installed, so band power is timed without its peer.")

RATE = 4096
CLEAN = {"remove_lines": True, "remove_glitches": True}


def with_gwpy(series: "TimeSeries") -> list[np.ndarray]:
    spectrogram = series.spectrogram2(5, overlap=2.5, window="hann")
    frequencies, psd = spectrogram.frequencies.value, spectrogram.value
    return [psd[:, slice(*frequencies.searchsorted(band))].sum(axis=1) / 5 for band in ligo.BANDS]


def bench_bands(duration: int, folder: Path) -> None:
    values = ligo.simulate_strain(duration, seed=duration).values
    series = TimeSeries(values, sample_rate=RATE) if TimeSeries else None
    peer = seconds(lambda: with_gwpy(series), 3) if TimeSeries else None
    report(f"{duration:,} s: blrms", plain := seconds(lambda: ligo.blrms(values, RATE), 7), peer)
    report(
        f"{duration:,} s: lines and glitches removed",
        seconds(lambda: ligo.blrms(values, RATE, **CLEAN)),
        peer,
    )
    frames = sliding_window_view(values, 5 * RATE)[:: 5 * RATE // 2]
    # In small batches, which is the FFTs' fastest case.
    bare = seconds(lambda: sum(len(fft.rfft(frames[i : i + 16])) for i in range(0, len(frames), 16)), 7)
    report(f"{duration:,} s: bare FFTs (blrms takes {plain / bare:.1f} times as long)", bare)
    with h5py.File(path := folder / f"{duration}.hdf5", "w") as file:
        file["strain/Strain"] = values
        file["strain/Strain"].attrs.update(Xstart=0, Xspacing=1 / RATE)
    report(f"{duration:,} s: blrms of an uncompressed file", seconds(lambda: ligo.blrms(path)))
    if TimeSeries:
        report(f"{duration:,} s: blrms of a TimeSeries", seconds(lambda: ligo.blrms(series)), peer)


def bench_day() -> None:
    piece = ligo.simulate_strain(600).values
    tracemalloc.start()
    time = seconds(lambda: ligo.blrms((piece for _ in range(144)), RATE, **CLEAN), 1)
    report(f"a day in pieces, cleaned (peak {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB)", time)
    tracemalloc.stop()


def bench_ranking(channels: int, lasso: LassoCV | None) -> None:
    hunt = ligo.simulate_channels(1000 + channels, 5, 0, channels)
    ours = seconds(lambda: ligo.rank_channels(hunt.target, hunt.channels), 3)
    chosen, peer = f"{len(ligo.rank_channels(hunt.target, hunt.channels).selected)}", None
    if lasso is not None:
        with warnings.catch_warnings(action="ignore"):
            x, y = scale(hunt.channels), scale(1e45 * hunt.target)
            peer = seconds(lambda: lasso.fit(x, y), 1)
        chosen += f", peer {np.count_nonzero(lasso.coef_)}"
    report(f"ranking {2 * channels:,} columns, 5 coupled (chose {chosen})", ours, peer)


def hit_rates(noise: str, channels: int) -> None:
    quiet = found = false = 0
    for seed in range(2000, 2020):
        hunt = ligo.simulate_channels(seed, 0, 0, channels, noise=noise)
        quiet += not ligo.rank_channels(hunt.target, hunt.channels).selected
        hunt = ligo.simulate_channels(seed, channels=channels, noise=noise)
        selected = [
            hunt.copies.get(name, name) for name in ligo.rank_channels(hunt.target, hunt.channels).selected
        ]
        found += sum(hunt.couplings.get(name) == "linear" for name in set(selected))
        false += len(selected) - len(hunt.couplings.keys() & set(selected))
    print(
        f"{noise} noise, {2 * channels:,} columns: nothing in {quiet} of 20 null runs, "
        f"{found} of 80 linear couplings found, {false / 20:.2f} false groups a run",
        flush=True,
    )


def glitch_rule() -> None:
    """What removing glitches does to 40,000 s of white noise, alone and with one row in a hundred raised."""
    bands = [(20, 20.2), (40, 41), (50, 52), (60, 65), (70, 120)]
    power = ligo.blrms(np.random.default_rng(1).normal(size=256 * 40_000), 256, bands)
    change = 100 * (ligo.remove_glitches(power).mean() / power.mean() - 1)
    print("change of the mean, in %:", change.round(2).to_dict())
    for height in [3, 10, 30]:
        glitchy = power.copy()
        glitchy.iloc[50::100] += height * power.mean()
        found = 100 * ligo.find_glitches(glitchy).iloc[50::100].mean()
        print(f"glitches of {height} times the mean that are found, in %:", found.round().to_dict())


def bench_files(folder: Path) -> None:
    for channels in [100, 2331]:
        ligo.simulate_channels(channels=channels).channels.to_csv(
            path := folder / "trends.csv", float_format="%.10g"
        )
        what = f"reading {2 * channels:,} trends from {path.stat().st_size / 1e6:.0f} MB of CSV"
        report(what, seconds(lambda: ligo.read_trends(folder / "trends.csv"), 1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for duration in [32, 3600]:
            bench_bands(duration, Path(scratch))
        bench_day()
        bench_files(Path(scratch))
    glitch_rule()
    bench_ranking(233, LassoCV())
    # With its default path and tolerance, LassoCV takes minutes on this table.
    bench_ranking(2331, LassoCV(eps=0.01, tol=1e-3))
    bench_ranking(23_310, None)
    for noise in KINDS:
        hit_rates(noise, 150)
    hit_rates("mixed", 2331)
