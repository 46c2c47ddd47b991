"""Pictures of glitches: Gravity Spy's Q-scans, or Q-scans of simulated clips."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from challenge import checks, registry
from grader.errors import Refusal

DATASET = "glitch-pictures"
BAND = (10.0, 2048.0)
"""The frequencies at the bottom and the top of a Gravity Spy picture, in Hz."""
FULL_COLOUR = 25
"""The energy, in units of the noise's, at the top of a simulated picture's colour scale."""


@dataclass(frozen=True, eq=False)
class Picture:
    """`pixels` is an RGBA image, `seconds` wide, whose rows go down logarithmically through `BAND`."""

    pixels: np.ndarray = field(repr=False)
    seconds: float
    data: str


def catalogue() -> pd.DataFrame:
    """Each real picture's `label`, glitch `id`, width in `seconds` and registry `path`."""
    rows = []
    for file in registry.files(DATASET):
        path = PurePosixPath(file.path)
        _, glitch, _, seconds = path.stem.split("_")
        rows.append({"label": path.parent.name, "id": glitch, "seconds": float(seconds), "path": file.path})
    return pd.DataFrame(rows)


def checked_classes(classes: Sequence[str] | None) -> list[str]:
    """The class names as a list. `None` is all of them."""
    known = list(catalogue()["label"].unique())
    if classes is None:
        return known
    names = [classes] if isinstance(classes, str) else list(classes)
    if not names:
        raise Refusal('The list of classes is empty. Name at least one, such as ["Blip"].')
    for name in names:
        checks.one_of(name, "A class", known)
    return names


def pictured_rows(table: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """For each class, the row of the glitch in its real picture.

    Where the table does not hold that glitch, as a simulated one never does, a row of the class with the
    median duration stands in.

    Parameters
    ----------
    table : DataFrame
        Labelled glitches, such as `task.train`.
    classes : list of str
        The classes' names.

    Returns
    -------
    DataFrame
        A row of `table` for each class, in that order.

    Examples
    --------
    >>> from challenge import glitches
    >>> glitches.pictured_rows(glitches.simulate(), ["Tomte", "Blip"])["label"].tolist()
    ['Tomte', 'Blip']
    """
    checks.table(table, "The table", ["id", "label", "duration"])
    ids = catalogue().groupby("label")["id"].first()
    positions = []
    for name in checked_classes(classes):
        candidates = np.flatnonzero(table["id"] == ids[name])
        if not len(candidates):
            candidates = np.flatnonzero(table["label"] == name)
        if not len(candidates):
            raise Refusal(f"The table has no row of the class {name}.")
        by_duration = candidates[np.argsort(table["duration"].to_numpy()[candidates])]
        positions.append(by_duration[len(by_duration) // 2])
    return table.iloc[positions]


def read_real(classes: Sequence[str], seconds: float) -> dict[str, Picture]:
    """Each class's picture whose width is nearest to `seconds`. Only those files are fetched."""
    from matplotlib.image import imread

    files = catalogue()
    pictures = {}
    for name in classes:
        widths = files.loc[files["label"] == name, "seconds"]
        nearest = (widths - seconds).abs().idxmin()
        (path,) = registry.fetch(DATASET, containing=files["path"][nearest])
        pictures[name] = Picture(imread(path), widths[nearest], "real")
    return pictures


def simulate(classes: Sequence[str], seconds: float) -> dict[str, Picture]:
    """A picture of a loud simulated glitch, for each of the classes that the simulator knows."""
    from matplotlib import colormaps

    from challenge.glitches import series

    clips = series.simulate(per_class=4, damaged=0)
    loudest = clips.table.groupby("label")["snr"].idxmax()
    seconds = min(seconds, series.DURATION - 2)  # whitening fades the ends
    unfaded = np.abs(series.TIMES) < series.DURATION / 2 - 0.5
    in_picture = np.abs(series.TIMES[unfaded]) <= seconds / 2
    frequencies = np.geomspace(BAND[1], BAND[0], 120)
    pictures = {}
    for name in [name for name in classes if name in loudest]:
        white = series.whiten(clips.strain[loudest[name]])
        scans = [
            q_scan(white[unfaded], series.SAMPLE_RATE, frequencies, q)[:, in_picture] for q in (6, 16, 40)
        ]
        sharpest = max(scans, key=np.max)
        pictures[name] = Picture(colormaps["viridis"](sharpest / FULL_COLOUR), seconds, "simulated")
    return pictures


def q_scan(white: np.ndarray, sample_rate: float, frequencies: np.ndarray, q: float) -> np.ndarray:
    """The energy of whitened strain, with a row for each frequency and a column for each sample.

    Each row passes a Gaussian band around its frequency, narrower for a higher `q`. Noise averages 1.
    """
    from scipy import fft

    centres = frequencies[:, None]
    offsets = fft.fftfreq(len(white), 1 / sample_rate) - centres
    passed = np.exp(-((q * offsets / (2 * centres)) ** 2))
    energy = np.abs(fft.ifft(fft.fft(white) * passed)) ** 2
    # The median ignores the glitch. For noise, it is ln 2 times the mean.
    return energy * np.log(2) / np.median(energy, axis=1, keepdims=True)
