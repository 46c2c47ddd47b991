"""Loads three acquisitions of beam 1, taken a minute apart, their optics model, or the challenge."""

from dataclasses import replace

import pandas as pd

from challenge import checks, registry
from challenge.builtin import open_challenge
from challenge.choice import Choice, choose
from challenge.lhc.acquisition import Acquisition
from challenge.lhc.files import read_acquisition, read_model
from challenge.lhc.lattice import built_in_ring
from challenge.lhc.simulator import simulate
from challenge.stamps import stamped
from grader.display import data_in_use
from grader.errors import Refusal
from grader.scoring.folder import Challenge


def load_model(data: Choice = "real") -> pd.DataFrame:
    """Load the design optics of the LHC's beam 1 at injection, for `simulate`.

    Parameters
    ----------
    data : {"real", "simulated", "auto"}
        The stand-in is the simulator's built-in ring. "auto" turns to it, with a banner, if the real file
        cannot be had.

    Returns
    -------
    DataFrame
        As from `read_model`. The real one has 551 BPMs, and tunes of 62.31 and 60.32.

    Examples
    --------
    >>> from challenge import lhc
    >>> model = lhc.load_model("simulated")
    >>> lhc.simulate(100, model=model).x.shape
    (512, 100)
    """

    def real() -> pd.DataFrame:
        (path,) = registry.fetch("lhc", containing="twiss_injection")
        return stamped(read_model(path), "real")

    with data_in_use.unrecorded():
        return choose(data, real, lambda: built_in_ring().copy())


def load_acquisitions(data: Choice = "real") -> list[Acquisition]:
    """Load three acquisitions of the LHC's beam 1, from March 2024.

    Parameters
    ----------
    data : {"real", "simulated", "auto"}
        "auto" turns to the stand-in, with a banner, if the real files cannot be had. That is one simulated
        ring, kicked three times.

    Returns
    -------
    list of Acquisition
        250 turns each, with the injection optics as their model. The model's own tunes, 0.31 and 0.32, are
        not this beam's: measure those with `harmonics`.

    Examples
    --------
    >>> from challenge import lhc
    >>> first, second, third = lhc.load_acquisitions("simulated")
    >>> first.x.shape
    (512, 250)
    """

    def real() -> list[Acquisition]:
        model = load_model()
        paths = registry.fetch("lhc", containing=".sdds")
        return [replace(read_acquisition(path), model=model.copy(), data="real") for path in paths]

    return choose(data, real, lambda: [simulate(turns=250, seed=2024, shot=shot) for shot in range(3)])


def load(data: Choice = "auto") -> Challenge:
    """Open the challenge `bpm-faults`.

    Its readings are always simulated, since no one knows the true faults of a real acquisition.

    Parameters
    ----------
    data : {"auto", "simulated"}
        "auto" takes the LHC's injection optics. If those cannot be had, it turns with a banner to
        `bpm-faults-sim`, on the built-in ring, which is also what "simulated" opens.

    Returns
    -------
    grader.Challenge
        With `train`, `test`, `features`, `folds` and `grade`. A row is one plane of one BPM.

    Examples
    --------
    >>> from challenge import lhc
    >>> lhc.load("simulated").train["ring"].nunique()
    8
    """
    if data == "real":
        raise Refusal("No one knows the true faults of a real acquisition, so bpm-faults is only simulated.")
    checks.one_of(data, "data", ["auto", "simulated"])
    with data_in_use.unrecorded():  # `choose` would take the first of these for real data
        task = choose(data, lambda: open_challenge("bpm-faults"), lambda: open_challenge("bpm-faults-sim"))
    data_in_use.record(task.spec.data)
    return task
