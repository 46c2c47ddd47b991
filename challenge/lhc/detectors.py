"""Single methods of unsupervised learning. Each returns whether it flags each BPM."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from challenge import checks
from challenge.lhc.inputs import MIN_BPMS, oscillations, positions
from challenge.lhc.optics import FEATURES
from challenge.stamps import by_row
from grader.errors import Refusal, counted

SMALLEST_RANGE = {"tune": 0.01, "amplitude": 0.5, "phase_beating": 0.25}
"""Differences that are worth calling large: in tune units, mm and turns."""


def scale(table: pd.DataFrame) -> pd.DataFrame:
    """The three features in [0, 1], arcs and IRs apart.

    A range below `SMALLEST_RANGE` is not stretched to fill the interval: in a healthy ring, that would turn
    the last digits of equal tunes into outliers.
    """
    checks.table(
        table, "The table", [*FEATURES, "arc"], "Give what lhc.features(turns, model, plane) returns."
    )
    if not np.isfinite(checks.floats(table[FEATURES], "The table")).all():
        raise Refusal("The table of features has holes. Drop those rows: table.dropna().")
    regions = table[FEATURES].groupby(table["arc"].to_numpy())
    low, high = regions.transform("min"), regions.transform("max")
    return (table[FEATURES] - low) / (high - low).clip(lower=pd.Series(SMALLEST_RANGE), axis=1)


def _by_region(table: pd.DataFrame, fewest: int, flag: Callable[[np.ndarray], np.ndarray]) -> pd.Series:
    points, flags = scale(table).to_numpy(), np.zeros(len(table), bool)
    for arc in table["arc"].unique():
        rows = (table["arc"] == arc).to_numpy()
        if rows.sum() < fewest:
            raise Refusal(
                f"The {'arcs' if arc else 'IRs'} have {counted(rows.sum(), 'BPM')}, and this method needs "
                f"{fewest} in a region. Give it the whole ring."
            )
        flags[rows] = flag(points[rows])
    return by_row(table, flags, "faulty")


def kmeans_faults(table: pd.DataFrame, clusters: int = 3, seed: int = 0) -> pd.Series:
    """The smallest cluster of each region. There always is one, in a healthy ring too."""
    from sklearn.cluster import KMeans

    clusters = checks.whole(clusters, "clusters")

    def flag(points: np.ndarray) -> np.ndarray:
        labels = KMeans(clusters, random_state=seed).fit_predict(points)
        return labels == np.bincount(labels).argmin()

    return _by_region(table, clusters, flag)


def dbscan_faults(table: pd.DataFrame, eps: float = 0.3, min_samples: int = 80) -> pd.Series:
    """The points that belong to no dense cluster, with the settings of Fol and Tomás (2018)."""
    from sklearn.cluster import DBSCAN

    min_samples = checks.whole(min_samples, "min_samples")
    clustering = DBSCAN(checks.positive(eps, "eps"), min_samples=min_samples)
    return _by_region(table, min_samples, lambda points: clustering.fit_predict(points) == -1)


def forest_faults(table: pd.DataFrame, limit: float = 0.6, seed: int = 0) -> pd.Series:
    """The points whose isolation score is above `limit`. An ordinary point scores 0.5 or less."""
    from sklearn.ensemble import IsolationForest

    forest, limit = IsolationForest(random_state=seed), checks.positive(limit, "limit")
    return _by_region(table, MIN_BPMS, lambda points: -forest.fit(points).score_samples(points) > limit)


def autoencoder_faults(table: pd.DataFrame, limit: float = 5.0, seed: int = 0) -> pd.Series:
    """The points that a 3-8-1-8-3 network rebuilds `limit` times worse than the median one."""
    limit = checks.positive(limit, "limit")

    def flag(points: np.ndarray) -> np.ndarray:
        centred = points - np.median(points, axis=0)
        errors = np.linalg.norm(_unexplained(centred, (8, 1, 8), 0.01, seed), axis=1)
        return errors > limit * np.median(errors)

    return _by_region(table, MIN_BPMS, flag)


def deep_autoencoder_faults(turns: pd.DataFrame, limit: float = 2.0, seed: int = 0) -> pd.Series:
    """The signals that a turns-32-4-32-turns network rebuilds `limit` times worse than the median one."""
    centred, limit = oscillations(positions(turns)), checks.positive(limit, "limit")
    sizes = np.linalg.norm(centred, axis=1)
    flags = sizes == 0
    if (~flags).sum() < MIN_BPMS:
        raise Refusal(f"Only {(~flags).sum()} BPMs have a signal, and a network needs {MIN_BPMS}.")
    # Each signal has unit length in training, so that the loudest faults are not what it learns best.
    shapes = centred[~flags] / sizes[~flags, None]
    errors = sizes[~flags] * np.linalg.norm(_unexplained(shapes, (32, 4, 32), 0.003, seed), axis=1)
    flags[~flags] = errors > limit * np.median(errors)
    return by_row(turns, flags, "faulty")


def _unexplained(rows: np.ndarray, layers: tuple[int, ...], rate: float, seed: int) -> np.ndarray:
    from sklearn.neural_network import MLPRegressor

    from challenge.estimators import fit_briefly

    settings = {"batch_size": min(64, len(rows)), "max_iter": 40, "tol": 0, "random_state": seed}
    network = MLPRegressor(hidden_layer_sizes=layers, activation="tanh", learning_rate_init=rate, **settings)
    # Training stops early on purpose: given time, the network would learn the faults too.
    return rows - fit_briefly(network, rows, rows).predict(rows)


def bad_in_any(flags: Iterable[pd.Series]) -> pd.Series:
    """Over several measurements, a BPM is bad if it is bad in one."""
    if not (measurements := list(flags)):
        raise Refusal("There are no measurements. Give one Series of flags for each.")
    return pd.concat(measurements, axis=1).eq(True).any(axis=1).rename("faulty")


def cluster_classifier(tables: Iterable[pd.DataFrame], seed: int = 0) -> Any:
    """A random forest that has learned DBSCAN's verdicts on these tables of features.

    `predict_proba(table)[:, 1]` is the probability that DBSCAN would flag a BPM, which is not the truth.
    """
    from sklearn.ensemble import RandomForestClassifier

    tables = list(tables)
    flags = [dbscan_faults(table) for table in tables]
    if not any(each.any() for each in flags):
        raise Refusal("DBSCAN flags no BPM in these tables, so there is no fault to learn from. Add others.")
    return RandomForestClassifier(random_state=seed).fit(pd.concat(tables), pd.concat(flags))
