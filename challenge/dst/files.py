"""Reads NASA's hourly OMNI2 files, and observatory hourly means in the WDC format."""

from pathlib import Path

import numpy as np
import pandas as pd

from challenge import checks
from grader.errors import Refusal, abbreviate

MAX_BYTES = 250_000_000
"""OMNI2 has 2.9 MB a year, and starts in 1963."""

# Each quantity's column, counted from 1, and the number that stands for "missing" in it.
_OMNI = {
    "b": (9, 999.9),
    "bx": (13, 999.9),
    "by": (16, 999.9),
    "bz": (17, 999.9),
    "sigma_bz": (22, 999.9),
    "temperature": (23, 9999999.0),
    "density": (24, 999.9),
    "speed": (25, 9999.0),
    "pressure": (29, 99.99),
    "dst": (41, 99999.0),
}
_OMNI_COLUMNS = 55
_WDC_WIDTH = 120

WIND = [*(name for name in _OMNI if name != "dst"), "vbs"]
"""The solar-wind columns of a `read_omni` table."""


def electric_field(speed: np.ndarray, bz: np.ndarray) -> np.ndarray:
    """VBs in mV/m, from km/s and nT: zero while the field points north, and NaN if either is missing."""
    return speed * np.maximum(-bz, 0) / 1000 + 0.0  # adding zero turns -0.0 into 0.0


def read_omni(path: str | Path) -> pd.DataFrame:
    """An omni2_YYYY.dat file as `WIND` and `dst`, by the UTC hour at which each mean starts. Gaps are NaN."""
    with checks.reading(path, "an hourly OMNI2 file"):
        return _omni(_lines(path))


def read_wdc(path: str | Path) -> pd.Series:
    """The horizontal field H in nT, by UTC hour: as recorded, or else from X and Y. Gaps are NaN."""
    with checks.reading(path, "a file of WDC hourly records"):
        return _wdc(_lines(path))


def _omni(lines: dict[int, str]) -> pd.DataFrame:
    widths = {number: len(line.split()) for number, line in lines.items()}
    for number, width in widths.items():
        if width < _OMNI_COLUMNS:
            raise Refusal(
                f"Line {number:,}: found {width} of the {_OMNI_COLUMNS} blank-separated numbers of "
                "an OMNI2 hour. Use the whole omni2_YYYY.dat file, as NASA serves it."
            )
    try:
        columns = [0, 1, 2, *(column - 1 for column, _ in _OMNI.values())]
        year, day, hour, *values = np.loadtxt(list(lines.values()), usecols=columns, ndmin=2, comments=None).T
    except ValueError as error:
        raise Refusal(f"It must hold only numbers, with no header: {abbreviate(error, 120)}") from error
    valid = (year >= 1900) & (year < 2200) & (day >= 1) & (day <= 365 + (year % 4 == 0))
    if not (valid := valid & np.isin(hour, range(24))).all():
        raise Refusal(
            f"Line {list(lines)[valid.argmin()]:,} does not start with a year, a day of the year and "
            "an hour. Is it an hourly OMNI2 file?"
        )
    starts = (year - 1970).astype("datetime64[Y]") + (24 * (day - 1) + hour).astype("timedelta64[h]")
    table = {
        name: np.where(column == fill, np.nan, column)
        for (name, (_, fill)), column in zip(_OMNI.items(), values, strict=True)
    }
    table["vbs"] = electric_field(table["speed"], table["bz"])
    return _in_order(pd.DataFrame(table, index=_index(starts))[[*WIND, "dst"]])


def _wdc(lines: dict[int, str]) -> pd.Series:
    days: dict[str, list[np.datetime64]] = {element: [] for element in "HXY"}
    fields: dict[str, list[float]] = {element: [] for element in "HXY"}
    for number, line in lines.items():
        try:
            if len(line.rstrip()) != _WDC_WIDTH:
                raise ValueError(f"it has {len(line.rstrip())} characters, not {_WDC_WIDTH}")
            if (element := line[7]) in days:
                # Old files keep a quiet-day flag where the century now stands, then an 8 for the 1800s.
                century = line[14:16] if line[14:16] in ("19", "20") else "18" if line[15] == "8" else "19"
                year, month, day = (int(line[start : start + 2]) for start in (3, 5, 8))
                days[element].append(np.datetime64(f"{century}{year:02}-{month:02}-{day:02}", "h"))
                base, *means = (int(line[start : start + 4]) for start in range(16, 116, 4))
                fields[element] += [np.nan if mean == 9999 else 100.0 * base + mean for mean in means]
        except ValueError as error:
            raise Refusal(
                f"Line {number:,} is not a WDC hourly record: {abbreviate(error, 120)}. "
                "Use the file as the data centre serves it."
            ) from error
    if len(stations := {line[:3] for line in lines.values()}) > 1:
        raise Refusal(f"It mixes {len(stations)} stations. Give each a file of its own.")
    if not (days["H"] or (days["X"] and days["Y"])):
        raise Refusal("It has neither H nor both X and Y, so the horizontal field is unknown.")
    h, x, y = (
        _in_order(pd.Series(fields[e], _index(np.array(days[e], "M8[h]")[:, None] + np.arange(24)), float))
        for e in "HXY"
    )
    return h.combine_first((x**2 + y**2) ** 0.5).sort_index().asfreq("h").rename("h")


def _lines(path: str | Path) -> dict[int, str]:
    """The lines that are not blank, by their number."""
    if Path(path).stat().st_size > MAX_BYTES:
        raise Refusal(f"It is larger than {MAX_BYTES // 10**6} MB. Read one year at a time.")
    text = Path(path).read_text(encoding="utf-8-sig")
    lines = {number: line for number, line in enumerate(text.splitlines(), 1) if line.strip()}
    if not lines:
        raise Refusal("It is empty. Download it again.")
    return lines


def _index(hours: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(hours.ravel().astype("datetime64[s]"), tz="UTC", name="time")


def _in_order(table: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    if table.index.has_duplicates:
        twice = table.index[table.index.duplicated()][0]
        raise Refusal(f"It holds {twice:%Y-%m-%d %H} UT twice. Remove one of the lines.")
    return table.sort_index()
