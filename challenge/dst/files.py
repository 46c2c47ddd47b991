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
FILLS = {name: fill for name, (_, fill) in _OMNI.items()} | {"vbs": 999.99}
_OMNI_COLUMNS = 55
_HIGH_RESOLUTION_COLUMNS = (46, 49)  # of the files with a row each minute, and each five minutes

_WDC_WIDTH = 120
_WDC_MINUTE_WIDTH = 400
_WDC_FILL = 9999

WIND = [*(name for name in _OMNI if name != "dst"), "vbs"]
"""The solar-wind columns of a `read_omni` table."""


def electric_field(speed: np.ndarray, bz: np.ndarray) -> np.ndarray:
    """VBs in mV/m, from km/s and nT: zero while the field points north, and NaN if either is missing."""
    return speed * np.maximum(-bz, 0) / 1000 + 0.0  # adding zero turns -0.0 into 0.0


def read_omni(path: str | Path) -> pd.DataFrame:
    """Read an hourly OMNI2 file, as NASA serves it.

    Parameters
    ----------
    path : str or Path
        An `omni2_YYYY.dat` file, or several years in one, of up to 250 MB.

    Returns
    -------
    DataFrame
        Indexed by the UTC hour at which each mean starts. `b`, `bx`, `by`, `bz` (GSM), `sigma_bz` and `dst`
        are in nT, `temperature` in K, `density` in cm⁻³, `speed` in km/s, `pressure` in nPa and `vbs` in
        mV/m. Gaps are NaN.

    Examples
    --------
    A made-up hour, whose speed has the fill value:

    >>> from pathlib import Path
    >>> from challenge import dst
    >>> numbers = ["2004", "60", "12"] + ["1.0"] * 21 + ["9999."] + ["1.0"] * 30
    >>> _ = Path("omni2_2004.dat").write_text(" ".join(numbers))
    >>> dst.read_omni("omni2_2004.dat")[["bz", "speed"]]
                                bz  speed
    time
    2004-02-29 12:00:00+00:00  1.0    NaN
    """
    with checks.reading(path, "an hourly OMNI2 file"):
        return _omni(_lines(path))


def read_wdc(path: str | Path) -> pd.Series:
    """Read an observatory's horizontal field H: as recorded, or else from X and Y.

    Parameters
    ----------
    path : str or Path
        One station's hourly means in the WDC format, of up to 250 MB.

    Returns
    -------
    Series
        H in nT for every UTC hour from the first to the last. Gaps are NaN.

    Examples
    --------
    A made-up day, with a base of 265 hundred nT:

    >>> from pathlib import Path
    >>> from challenge import dst
    >>> _ = Path("abc2003.wdc").write_text("ABC0311H20    20 265" + "  13" * 25)
    >>> h = dst.read_wdc("abc2003.wdc")
    >>> len(h), float(h["2003-11-20 19:00"])
    (24, 26513.0)
    """
    with checks.reading(path, "a file of WDC hourly records"):
        return _wdc(_lines(path))


def _omni(lines: dict[int, str]) -> pd.DataFrame:
    for number, line in lines.items():
        width = len(line.split())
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

    days_in_year = np.where(year % 4 == 0, 366, 365)
    valid = (year >= 1900) & (year < 2200) & (day >= 1) & (day <= days_in_year) & np.isin(hour, range(24))
    if not valid.all():
        raise Refusal(
            f"Line {list(lines)[valid.argmin()]:,} does not start with a year, a day of the year and "
            "an hour. Is it an hourly OMNI2 file?"
        )
    if len(set(day)) > 1 and not hour.any():
        raise Refusal("It holds OMNI2's means over a day or longer. Use the hourly file, omni2_YYYY.dat.")
    new_year = (year - 1970).astype("datetime64[Y]")
    times = new_year + (24 * (day - 1) + hour).astype("timedelta64[h]")

    table = {
        name: np.where(column == FILLS[name], np.nan, column)
        for name, column in zip(_OMNI, values, strict=True)
    }
    table["vbs"] = electric_field(table["speed"], table["bz"])
    return _in_order(pd.DataFrame(table, index=_index(times))[[*WIND, "dst"]])


def _wdc(lines: dict[int, str]) -> pd.Series:
    days: dict[str, list[np.datetime64]] = {element: [] for element in "HXY"}
    fields: dict[str, list[float]] = {element: [] for element in "HXY"}
    for number, line in lines.items():
        try:
            if len(line.rstrip()) != _WDC_WIDTH:
                raise ValueError(f"it has {len(line.rstrip())} characters, not {_WDC_WIDTH}")
            element = line[7]
            if element in days:
                days[element].append(_wdc_day(line))
                fields[element] += _wdc_means(line)
        except ValueError as error:
            raise Refusal(
                f"Line {number:,} is not a WDC hourly record: {abbreviate(error, 120)}. "
                "Use the file as the data centre serves it."
            ) from error
    stations = {line[:3] for line in lines.values()}
    if len(stations) > 1:
        raise Refusal(f"It mixes {len(stations)} stations. Give each a file of its own.")
    if not (days["H"] or (days["X"] and days["Y"])):
        raise Refusal("It has neither H nor both X and Y, so the horizontal field is unknown.")

    def hourly(element: str) -> pd.Series:
        hours = np.array(days[element], "datetime64[h]")[:, None] + np.arange(24)
        return _in_order(pd.Series(fields[element], _index(hours), dtype=float))

    from_x_and_y = (hourly("X") ** 2 + hourly("Y") ** 2) ** 0.5
    return hourly("H").combine_first(from_x_and_y).sort_index().asfreq("h").rename("h")


def _wdc_day(line: str) -> np.datetime64:
    century = line[14:16]
    if century not in ("19", "20"):
        # Old files keep a quiet-day flag where the century now stands, then an 8 for the 1800s.
        century = "18" if century.endswith("8") else "19"
    year = int(line[3:5])
    month = int(line[5:7])
    day = int(line[8:10])
    return np.datetime64(f"{century}{year:02}-{month:02}-{day:02}", "h")


def _wdc_means(line: str) -> list[float]:
    """A day's 24 means in nT. The numbers can touch, so they are cut out by position."""
    base = 100.0 * int(line[16:20])
    offsets = [int(line[start : start + 4]) for start in range(20, 116, 4)]
    return [np.nan if offset == _WDC_FILL else base + offset for offset in offsets]


def _refuse_related_formats(first_line: str) -> None:
    """Name the sound files that are most easily taken for ours."""
    words = first_line.split()
    if "IAGA-2002" in first_line.upper():
        raise Refusal(
            "It is in the IAGA-2002 format, which the kit does not read. Download hourly means in the WDC "
            "format, or load it with pandas and give `delta_h` a Series of hourly H."
        )
    if len(first_line.rstrip()) == _WDC_MINUTE_WIDTH and first_line[21:24].isalpha():
        raise Refusal("It holds WDC one-minute values, which the kit does not read. Download hourly means.")
    starts_with_a_minute = all(word.isdigit() for word in words[:4])
    if len(words) in _HIGH_RESOLUTION_COLUMNS and starts_with_a_minute:
        raise Refusal(
            "It is high-resolution OMNI, with a row every minute or five, and has no Dst. "
            "Use the hourly file, omni2_YYYY.dat."
        )


def _lines(path: str | Path) -> dict[int, str]:
    """The lines that are not blank, by their number."""
    if Path(path).stat().st_size > MAX_BYTES:
        raise Refusal(f"It is larger than {MAX_BYTES // 10**6} MB. Read one year at a time.")
    text = Path(path).read_text(encoding="utf-8-sig")
    lines = {number: line for number, line in enumerate(text.splitlines(), 1) if line.strip()}
    if not lines:
        raise Refusal("It is empty. Download it again.")
    _refuse_related_formats(next(iter(lines.values())))
    return lines


def _index(hours: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(hours.ravel().astype("datetime64[s]"), tz="UTC", name="time")


def _in_order(table: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    if table.index.has_duplicates:
        twice = table.index[table.index.duplicated()][0]
        raise Refusal(f"It holds {twice:%Y-%m-%d %H} UT twice. Remove one of the lines.")
    return table.sort_index()
