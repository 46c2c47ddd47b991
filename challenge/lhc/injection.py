"""Spoils good signals in known ways, so that a method can be scored against the truth."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from challenge import checks
from challenge.lhc.inputs import oscillations, positions
from challenge.lhc.spectra import fit_lines, waves
from challenge.stamps import simulator, stamped
from grader.errors import Refusal, listing

GOOD = "good"
FAULTS = [
    "flat",
    "exact zeros",
    "spikes",
    "noise only",
    "excess noise",
    "wrong tune",
    "reversed polarity",
    "out of step",
    "wrong gain",
]


@simulator
def inject_faults(
    turns: pd.DataFrame, share: float = 0.1, seed: int = 0, among: Iterable[str] | None = None
) -> tuple[pd.DataFrame, pd.Series]:
    """A copy of `turns` with a `share` of the BPMs `among` spoiled, and each BPM's fault or "good".

    The copy counts as simulated, even if `turns` is real. The kinds take turns.
    data/lhc.md gives the range of each one's size.
    """
    values = positions(turns).copy()
    share = checks.number(share, "The faulty share", 0, 1)
    names = turns.index if among is None else pd.Index(list(among))
    if len(unknown := names.difference(turns.index)):
        raise Refusal(f"among names BPMs that turns lacks: {listing(unknown)}.")
    random = np.random.RandomState(seed)
    rows = random.permutation(np.flatnonzero(turns.index.isin(names)))
    rows = rows[: round(share * len(rows))]
    labels = pd.Series(GOOD, turns.index, name="fault")
    labels.iloc[rows] = np.resize(random.permutation(FAULTS), len(rows))
    lines = fit_lines(oscillations(values[rows]), pool=False)
    seeds = random.randint(2**31, size=len(rows))
    for number, row in enumerate(rows):
        values[row] = _spoil(values[row], lines.iloc[[number]], labels.iloc[row], seeds[number])
    return stamped(pd.DataFrame(values, turns.index, turns.columns, copy=False), "simulated"), labels


def _spoil(signal: np.ndarray, line: pd.DataFrame, kind: str, seed: int) -> np.ndarray:
    random, length, orbit = np.random.RandomState(seed), len(signal), signal.mean()
    wave = waves(line, length)[0]
    rest = signal - wave
    noise, sign = rest.std(), random.choice([-1, 1])
    some = random.choice(length, random.randint(1, 6), replace=False)

    def size(subtle: float, blatant: float) -> float:
        return subtle * (blatant / subtle) ** random.rand()

    signal = signal.copy()
    match kind:
        case "flat":
            signal[:] = orbit
        case "exact zeros":
            signal[some] = 0
        case "spikes":
            signal[some] += size(8, 400) * noise * random.choice([-1, 1], len(some))
        case "noise only":
            signal = orbit + size(1, 10) * noise * random.randn(length)
        case "excess noise":
            signal += np.sqrt(size(2, 20) ** 2 - 1) * noise * random.randn(length)
        case "wrong tune":
            signal = rest + waves(line.assign(tune=line["tune"] + sign * size(3e-4, 5e-2)), length)[0]
        case "reversed polarity":
            signal = -signal
        case "out of step":
            # Rolling the whole signal would leave a telltale jump at one end.
            shifted = line.assign(phase=line["phase"] + sign * line["tune"])
            signal = np.roll(rest, -sign) + waves(shifted, length)[0]
        case "wrong gain":
            signal *= size(1.2, 3) ** sign
    return signal
