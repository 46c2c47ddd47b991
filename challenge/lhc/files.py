"""Reads turn-by-turn data in the layouts that turn_by_turn knows, and optics in TFS."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from challenge import checks
from challenge.lhc.acquisition import Acquisition
from grader.display import data_in_use
from grader.errors import Refusal, listing

PATTERNS = {
    "sps": rb"name=MonNames",
    "psb": rb"name=acqStampMilli",
    "lhc": rb"name=nbOfCapTurns",
    "ptc": rb"#segment",
    "madng": rb"(?m)^\*.* turn\b",
    "superkekb": rb'"->\s*\{',
    "ascii": rb"(^|[\r\n])[01]\s+[A-Za-z]\S*\s+-?\d",
}
"""By turn_by_turn's name for each layout, what only that layout has near the start of a file."""

IN_METRES = {"ptc", "trackone", "madng"}
"""The layouts of tracking codes."""


def read_model(path: str | Path) -> pd.DataFrame:
    """Read the optics from a MAD-X twiss file.

    Parameters
    ----------
    path : str or Path
        A table in TFS format, with a `NAME` column.

    Returns
    -------
    DataFrame
        The file's columns, by name. The kit uses `BETX`, `BETY` and `S` in m, and `MUX` and `MUY` in
        turns. The model's tunes are `attrs["Q1"]` and `attrs["Q2"]`, if the file has them.

    Examples
    --------
    >>> import tfs
    >>> from challenge import lhc
    >>> tfs.write("twiss.dat", lhc.simulate(32).model, {"Q1": 62.27}, save_index="NAME")
    >>> float(lhc.read_model("twiss.dat").attrs["Q1"])
    62.27
    """
    import tfs

    with data_in_use.unrecorded(), checks.reading(path, "a MAD-X twiss file with a NAME column"):
        twiss = tfs.read(path, index="NAME")
    model = pd.DataFrame(twiss).rename(columns=str)
    model.attrs = {name: twiss.headers[name] for name in ["Q1", "Q2"] if name in twiss.headers}
    return model


def read_acquisition(
    path: str | Path, model: str | Path | None = None, bunch: int | None = None, layout: str | None = None
) -> Acquisition:
    """Read a file of turn-by-turn positions.

    Parameters
    ----------
    path : str or Path
        From the LHC, the SPS or the PS Booster (SDDS), DOROS or IOTA (HDF5), SuperKEKB, CERN's ASCII
        layout, or the tracking of MAD-X, PTC or MAD-NG.
    model : str or Path, optional
        Its twiss file. Without one, only the methods that take no model can be used.
    bunch : int, optional
        The id of a bunch, or of a tracked particle. Needed if the file has several.
    layout : str, optional
        A `datatype` of turn_by_turn, such as "doros_positions". By default, the file's contents tell. Of
        DOROS' two records, the default is the oscillations, if the file has them.

    Returns
    -------
    Acquisition
        Tracking is converted from m to mm. Measurements stay in the file's own unit.

    Examples
    --------
    >>> import turn_by_turn as tbt
    >>> from challenge import lhc
    >>> ring = lhc.simulate(32)
    >>> tbt.write_tbt("turns.sdds", tbt.TbtData([tbt.TransverseData(ring.x, ring.y)], nturns=32))
    >>> lhc.read_acquisition("turns.sdds").x.shape
    (512, 32)
    """
    from turn_by_turn.io import TBT_MODULES

    if layout is not None:
        checks.one_of(layout, "layout", TBT_MODULES)
    with checks.reading(path, "turn-by-turn data in SDDS, HDF5 or text"):
        layout = layout or _layout(Path(path))
        record = _read(Path(path), layout)
        ids = [int(each) for each in record.bunch_ids]
        if bunch is None and len(ids) == 1:
            (bunch,) = ids
        if bunch not in ids:
            raise Refusal(f"It holds the bunches {listing(ids, 12)}. Choose one with bunch=.")
        planes = record.matrices[ids.index(bunch)]
        if planes.X.empty and planes.Y.empty:
            raise Refusal("It holds no positions.")
    x, y = (1000 * each if layout in IN_METRES else each for each in (planes.X, planes.Y))
    return Acquisition(x, y, pd.DataFrame() if model is None else read_model(model))


def _read(path: Path, layout: str) -> Any:
    import turn_by_turn

    if layout == "iota_1":  # the library reads IOTA's first layout only when asked for it
        return turn_by_turn.iota.read_tbt(path, version=1)
    return turn_by_turn.read_tbt(path, datatype=layout)


def _layout(path: Path) -> str:
    """Which layout the file has. Most are called .sdds, whatever they hold."""
    with path.open("rb") as file:
        head = file.read(2**16)
    if head.startswith(b"\x89HDF"):
        return _hdf5_layout(path)
    for layout, pattern in PATTERNS.items():
        if re.search(pattern, head):
            return layout
    if head.startswith(b"SDDS") and b"&data" in head:
        raise Refusal("It is SDDS, but not in the turn-by-turn layout of the LHC, the SPS or the PS Booster.")
    if head.lstrip().startswith((b"@", b"*")):
        raise Refusal("It is a TFS table with no tracked turns. Give the turns first, then the twiss file.")
    if head and head.isascii() and not head.startswith(b"SDDS"):
        raise Refusal("It is text, but in no turn-by-turn layout. Read it with pandas, a row for each BPM.")
    raise ValueError("its first bytes are of no known layout")


def _hdf5_layout(path: Path) -> str:
    import h5py

    with h5py.File(path, "r") as file:
        groups = [item for item in file.values() if isinstance(item, h5py.Group)]
        counts = {"doros_oscillations": "nbOscillationSamplesRead", "doros_positions": "nbOrbitSamplesRead"}
        for layout, count in counts.items():
            if any(count in group and np.any(group[count]) for group in groups):
                return layout
        if any("Horizontal" in group for group in groups):
            return "iota"
        if any(name.startswith("N:") for name in file):
            return "iota_1"
        raise Refusal(f"It is HDF5, but not from DOROS or IOTA. It holds: {listing(file) or 'nothing'}.")
