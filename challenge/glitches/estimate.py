"""Estimates the stand-in's parameters from the real table: `python -m challenge.glitches.estimate`."""

import json
from typing import Any

import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture

from challenge.glitches.data import read_real
from challenge.glitches.simulator import BURST, DAY, PARAMETERS, START, to_shape

MIN_ROWS = 4
"""No Gaussian is fitted to fewer rows, so no parameter gives a row away."""


def _mixture(points: np.ndarray, most: int, floor: float) -> list[dict[str, Any]]:
    """Up to `most` Gaussians, each at least `floor` wide, their number chosen by BIC."""
    fits = [
        GaussianMixture(parts, reg_covar=floor**2, n_init=3, random_state=0).fit(points)
        for parts in range(1, max(most, 1) + 1)
    ]
    broad = [fit for fit in fits if np.round(fit.weights_.min() * len(points)) >= MIN_ROWS]
    best = min(broad, key=lambda fit: fit.bic(points))
    return [
        {"weight": round(weight, 3), "mean": mean.round(2).tolist(), "cholesky": root.round(3).tolist()}
        for weight, mean, root in zip(
            best.weights_, best.means_, np.linalg.cholesky(best.covariances_), strict=True
        )
    ]


def _detector(times: pd.Series, of_class: pd.Series) -> dict[str, Any]:
    source = times if len(times) >= MIN_ROWS else of_class
    days = (source.to_numpy()[:, None] - START) / DAY
    return {
        "rows": len(times),
        "in_burst": round(float(np.mean(np.diff(np.sort(times), prepend=0) < BURST)), 2),
        "days": _mixture(days, most=min(6, len(days) // 10), floor=0.1),
    }


def estimate(table: pd.DataFrame) -> dict[str, Any]:
    """Summary parameters for each class, as `simulate` takes them."""
    return {
        label: {
            "shape": _mixture(to_shape(rows), most=min(6, len(rows) // 30), floor=0.03),
            "detectors": {
                ifo: _detector(times, rows["GPStime"]) for ifo, times in rows.groupby("ifo")["GPStime"]
            },
        }
        for label, rows in table.groupby("label")
    }


if __name__ == "__main__":
    lines = [
        f" {json.dumps(label)}: {json.dumps(summary)}" for label, summary in estimate(read_real()).items()
    ]
    PARAMETERS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
