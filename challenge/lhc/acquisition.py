"""One acquisition, and CERN's files that hold it."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from grader.display import Block, Displayable, Grid, Heading, Origin
from grader.errors import Refusal, listing, shown


@dataclass(frozen=True, repr=False, eq=False)
class Acquisition(Displayable):
    x: pd.DataFrame
    """Horizontal positions in mm, BPM by turn."""
    y: pd.DataFrame
    model: pd.DataFrame
    """The design optics, indexed by name."""
    data: str | None = None
    faults: pd.DataFrame | None = None
    """Simulated only: "good" or the kind of fault, BPM by plane."""
    true_beta: pd.DataFrame | None = None
    """Simulated only: the machine's beta in m, BPM by plane."""

    def __post_init__(self) -> None:
        for table in (self.x, self.y, self.model):
            table.attrs["data"] = self.data

    def __getitem__(self, plane: str) -> pd.DataFrame:
        return {"x": self.x, "y": self.y}[plane]

    def blocks(self) -> list[Block]:
        rows = [
            ["Turns", f"{self.x.shape[1]:,}"],
            ["BPMs that the model lacks", listing(self.x.index.difference(self.model.index)) or "none"],
            ["True faults", "unknown" if self.faults is None else "known"],
        ]
        origin: list[Block] = [Origin(self.data)] if self.data else []
        return [Heading("LHC turn-by-turn data"), *origin, Grid(["BPMs", f"{len(self.x):,}"], rows)]


def read_model(path: str | Path) -> pd.DataFrame:
    """A MAD-X twiss file in TFS format, indexed by name."""
    import tfs

    try:
        return pd.DataFrame(tfs.read(path, index="NAME")).rename(columns=str)
    except Exception as error:  # the reader has no error type of its own for a damaged file
        raise Refusal(
            f"{path} cannot be read as a twiss file with a NAME column ({shown(error, 120)}). "
            "Give the TFS file as MAD-X wrote it."
        ) from error


def read_acquisition(path: str | Path, model: str | Path, bunch: int | None = None) -> Acquisition:
    """An LHC SDDS file in mm, and its twiss file. `bunch` is a bunch's id, needed if there are several."""
    import turn_by_turn

    try:
        record = turn_by_turn.read_tbt(path, datatype="lhc")
    except Exception as error:
        raise Refusal(
            f"{path} cannot be read as LHC turn-by-turn data ({shown(error, 120)}). "
            "Give a whole SDDS file, as the acquisition wrote it."
        ) from error
    ids = [int(each) for each in record.bunch_ids]
    if bunch not in ids and (bunch is not None or len(ids) != 1):
        raise Refusal(f"{path} holds the bunches {listing(ids, 12)}. Choose one with bunch=.")
    planes = record.matrices[0 if bunch is None else ids.index(bunch)]
    return Acquisition(planes.X, planes.Y, read_model(model))
