"""One acquisition: the turns of both planes, and the optics model."""

from dataclasses import dataclass

import pandas as pd

from grader.display.blocks import Block, Displayable, Grid, Heading, Stamp
from grader.errors import listing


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
        stamp: list[Block] = [Stamp(self.data)] if self.data else []
        return [Heading("LHC turn-by-turn data"), *stamp, Grid(["BPMs", f"{len(self.x):,}"], rows)]
