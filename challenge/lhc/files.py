"""Reads CERN's files: turn-by-turn data in SDDS, and optics in TFS."""

from pathlib import Path

import pandas as pd

from challenge import checks
from challenge.lhc.acquisition import Acquisition
from grader.errors import Refusal, listing


def read_model(path: str | Path) -> pd.DataFrame:
    """A MAD-X twiss file in TFS format, indexed by name."""
    import tfs

    with checks.reading(path, "a MAD-X twiss file with a NAME column"):
        return pd.DataFrame(tfs.read(path, index="NAME")).rename(columns=str)


def read_acquisition(path: str | Path, model: str | Path, bunch: int | None = None) -> Acquisition:
    """An LHC SDDS file in mm, and its twiss file. `bunch` is a bunch's id, needed if there are several."""
    import turn_by_turn

    with checks.reading(path, "LHC turn-by-turn data in SDDS"):
        record = turn_by_turn.read_tbt(path, datatype="lhc")
        ids = [int(each) for each in record.bunch_ids]
        if bunch not in ids and (bunch is not None or len(ids) != 1):
            raise Refusal(f"It holds the bunches {listing(ids, 12)}. Choose one with bunch=.")
    planes = record.matrices[0 if bunch is None else ids.index(bunch)]
    return Acquisition(planes.X, planes.Y, read_model(model))
