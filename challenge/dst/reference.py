"""The reference models: a fitted ring-current equation, a linear stage, and learned corrections."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from challenge.dst.hours import as_table, known_r2, target_for, values_of
from challenge.dst.reference_features import RELAX, SHAPE, Wind, average, earlier, last_known
from challenge.estimators import fit_briefly
from challenge.stamps import by_row
from grader.errors import Refusal

MIN_HOURS = 500


class _Stages(RegressorMixin, BaseEstimator):
    def __init__(self, networks: int = 6, random_state: int = 0) -> None:
        self.networks, self.random_state = networks, random_state

    def _fit_equation(self, wind: Any, dst: Any) -> tuple[Wind, np.ndarray, np.ndarray]:
        """Returns the wind, Dst on its grid, and the hours to learn from."""
        table = as_table(wind)
        measured, target = values_of(table, RELAX), target_for(table, dst)
        whole = ~np.isnan(measured.sum(axis=1) + target)
        self._require(whole)
        self.typical_ = np.median(measured[whole], axis=0)
        hours = Wind.of(table, self.typical_)
        target = hours.grid.spread(target)
        rows = self._require(hours.trusted & ~np.isnan(target))

        def errors(shape: np.ndarray) -> np.ndarray:
            # The terms' weights follow from the shape by linear least squares, so only the shape is searched.
            terms = hours.physical(*hours.ring(shape, hours.drive(shape)[rows].mean()))
            design = np.array([*terms, np.ones(len(rows))]).compress(rows, axis=1)
            return np.linalg.lstsq(design @ design.T, design @ target[rows])[0] @ design - target[rows]

        guess, low, high = np.array(SHAPE).T
        self.shape_ = least_squares(errors, guess, bounds=(low, high), ftol=1e-4, max_nfev=12).x
        self.usual_drive_ = float(hours.drive(self.shape_)[rows].mean())
        return hours, target, rows

    def _require(self, rows: np.ndarray) -> np.ndarray:
        if rows.sum() < MIN_HOURS:
            raise Refusal(
                f"Found {rows.sum():,} hours with solar wind and Dst, away from gaps. Give {MIN_HOURS}."
            )
        return rows

    def _fit_stages(self, linear: np.ndarray, bent: np.ndarray, target: np.ndarray) -> None:
        """The linear stage carries a storm beyond those seen in training, where trees and networks cannot."""
        self.linear_scaler_ = StandardScaler().fit(linear)
        self.linear_ = Ridge(5).fit(self.linear_scaler_.transform(linear), target)
        first = self.linear_.predict(self.linear_scaler_.transform(linear))
        self.scaler_ = StandardScaler().fit(np.column_stack([bent, first]))
        self.unit_ = float(np.std(target - first)) or 1.0
        x, rest = self._squeezed(bent, first), ((target - first) / self.unit_).astype(np.float32)
        layers = {"alpha": 1.0, "batch_size": 256, "learning_rate_init": 0.002, "max_iter": 15}
        trees = {"max_depth": 5, "min_samples_leaf": 100, "max_features": 0.3, "early_stopping": False}
        seeds = range(self.random_state, self.random_state + self.networks)
        with threadpool_limits(1):  # too small to gain from threads
            self.networks_ = [
                fit_briefly(MLPRegressor(hidden_layer_sizes=[32], random_state=s, **layers), x, rest)
                for s in seeds
            ]
            self.trees_ = HistGradientBoostingRegressor(
                max_iter=60, random_state=self.random_state, **trees
            ).fit(x, rest)

    def _apply_stages(self, linear: np.ndarray, bent: np.ndarray) -> np.ndarray:
        first = self.linear_.predict(self.linear_scaler_.transform(linear))
        x = self._squeezed(bent, first).astype(float)
        by_trees = self.trees_.predict(x)
        by_networks = np.mean([each.predict(x) for each in self.networks_] or [by_trees], axis=0)
        return first + self.unit_ * (by_networks + by_trees) / 2

    def _squeezed(self, bent: np.ndarray, first: np.ndarray) -> np.ndarray:
        return np.arcsinh(self.scaler_.transform(np.column_stack([bent, first]))).astype(np.float32)


class FromWind(_Stages):
    """Dst from the solar wind of the same hour and of earlier ones. Every row gets a value, gaps too."""

    def fit(self, wind: pd.DataFrame, dst: Any) -> Self:
        hours, target, rows = self._fit_equation(wind, dst)
        linear, bent = self._features(hours)
        self._fit_stages(linear[rows], bent[rows], target[rows])
        return self

    def predict(self, wind: pd.DataFrame) -> pd.Series:
        check_is_fitted(self, "trees_")
        hours = Wind.of(as_table(wind), self.typical_)
        linear, bent = (each[hours.grid.places] for each in self._features(hours))
        return by_row(wind, self._apply_stages(linear, bent), "dst")

    def _features(self, hours: Wind) -> list[np.ndarray]:
        return [np.array(each).T for each in hours.features(*hours.ring(self.shape_, self.usual_drive_))]


class HourAhead(_Stages):
    """A true forecast: each hour's Dst from the wind and the Dst of earlier hours only."""

    def fit(self, wind: pd.DataFrame, dst: Any) -> Self:
        hours, target, rows = self._fit_equation(wind, dst)
        linear, bent = self._past(hours, target)
        change = target - earlier(target)
        rows = self._require(rows & ~np.isnan(change))
        self._fit_stages(linear[rows], bent[rows], change[rows])
        return self

    def predict(self, wind: pd.DataFrame, dst: Any) -> pd.Series:
        """NaN where the hour before has no Dst. To forecast the coming hour, add an empty row for it."""
        check_is_fitted(self, "trees_")
        hours = Wind.of(as_table(wind), self.typical_)
        target, places = hours.grid.spread(target_for(wind, dst)), hours.grid.places
        linear, bent = (each[places] for each in self._past(hours, target))
        return by_row(wind, target[places - 1] + self._apply_stages(linear, bent), "dst")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the hours that have a forecast."""
        return known_r2(target_for(X, y), self.predict(X, y), sample_weight)

    def _past(self, hours: Wind, dst: np.ndarray) -> list[np.ndarray]:
        wind, level = hours.filled, np.nan_to_num(last_known(dst)[0])
        steps, root = np.nan_to_num(dst - earlier(dst)), np.sqrt(wind["pressure"])
        drive, ring = hours.ring(self.shape_, self.usual_drive_)
        own = [level, steps, level * np.sqrt(drive), *(level - average(level, span) for span in (6, 24, 100))]
        own += [earlier(steps, lag) for lag in (1, 2, 3, 4, 22, 23, 24, 47)]
        # Dst rests on four stations, so some of it repeats with the turning of the Earth.
        own += [np.mean([earlier(steps, 24 * days - 1) for days in range(1, 15)], axis=0)]
        own += [level * wave(turns * hours.day) for wave in (np.sin, np.cos) for turns in (1, 2)]
        moving = [drive, earlier(drive), ring, root, earlier(root), np.sqrt(wind["density"])]
        own += [each - earlier(each) for each in (*moving, wind["bz"], wind["b"], wind["speed"])]
        return [earlier(np.column_stack([*each, *own])) for each in hours.features(drive, ring)]


def reference_model() -> FromWind:
    """The challenge's model to beat, with `fit(wind, dst)` and `predict(wind)`."""
    return FromWind()


def forecast_model() -> HourAhead:
    """The one-hour forecast to beat, with `fit(wind, dst)` and `predict(wind, dst)`."""
    return HourAhead()
