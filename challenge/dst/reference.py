"""The reference models: a fitted ring-current equation, a linear stage, and learned corrections."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from challenge.dst.coupling import SEARCH, Coupling
from challenge.dst.hours import as_table, check_varies, known_r2, target_for
from challenge.dst.reference_features import Features, forecast_features, physical_terms, wind_features
from challenge.dst.reference_wind import Wind, columns_used
from challenge.dst.series import earlier
from challenge.dst.units import check_unit
from challenge.estimators import fit_briefly
from challenge.stamps import by_row
from grader.errors import Refusal

MIN_HOURS = 500
NETWORKS = 6


def _require_enough(usable: np.ndarray) -> None:
    if usable.sum() < MIN_HOURS:
        raise Refusal(
            f"Found {usable.sum():,} hours with solar wind and Dst, away from gaps. Give {MIN_HOURS}."
        )


def _fit_coupling(wind: Wind, dst: np.ndarray, usable: np.ndarray) -> Coupling:
    """The coupling whose physical terms explain Dst best, in the `usable` hours."""
    ranges = [SEARCH[name] for name in Coupling._fields]
    guess, low, high, step = np.array(ranges).T

    def errors(in_steps: np.ndarray) -> np.ndarray:
        coupling = Coupling(*(in_steps * step))
        drive = coupling.drive(wind)
        drive = np.where(wind.field_unknown, drive[usable].mean(), drive)
        terms = physical_terms(wind, drive, coupling.ring_current(drive))
        design = np.array([*terms, np.ones(len(dst))]).compress(usable, axis=1)
        # The terms' weights follow by linear least squares, so only the coupling is searched.
        weights = np.linalg.lstsq(design @ design.T, design @ dst[usable])[0]
        return weights @ design - dst[usable]

    best = least_squares(errors, guess / step, bounds=(low / step, high / step), ftol=1e-4, max_nfev=12)
    return Coupling(*(best.x * step))


class _Stages(RegressorMixin, BaseEstimator):
    """What both models share: the equation, then a ridge regression, then corrections to that."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def _fit_equation(self, table: pd.DataFrame, dst: Any) -> tuple[Wind, np.ndarray, np.ndarray]:
        """Returns the wind, Dst on its timeline, and which hours to learn from."""
        measured = columns_used(table)
        target = target_for(table, dst)
        check_unit("dst", target)
        complete = ~np.isnan(measured.sum(axis=1) + target)
        _require_enough(complete)
        check_varies(target[complete])
        self.typical_ = np.median(measured[complete], axis=0)

        wind = Wind.of(table, self.typical_)
        target = wind.timeline.spread(target)
        usable = wind.trusted & ~np.isnan(target)
        _require_enough(usable)
        self.coupling_ = _fit_coupling(wind, target, usable)
        self.usual_drive_ = float(self.coupling_.drive(wind)[usable].mean())
        return wind, target, usable

    def _run_equation(self, wind: Wind) -> tuple[np.ndarray, np.ndarray]:
        """The drive and the ring current."""
        drive = np.where(wind.field_unknown, self.usual_drive_, self.coupling_.drive(wind))
        return drive, self.coupling_.ring_current(drive)

    def _fit_stages(self, features: Features, target: np.ndarray) -> None:
        """The linear stage carries a storm beyond those seen in training, where trees and networks cannot."""
        self.linear_ = make_pipeline(StandardScaler(), Ridge(alpha=5)).fit(features.linear, target)
        estimate = self.linear_.predict(features.linear)

        self.scaler_ = StandardScaler().fit(np.column_stack([features.nonlinear, estimate]))
        inputs = self._correction_inputs(features, estimate)
        self.miss_spread_ = float(np.std(target - estimate)) or 1.0
        misses = ((target - estimate) / self.miss_spread_).astype(np.float32)

        network = MLPRegressor(
            hidden_layer_sizes=[32], alpha=1.0, batch_size=256, learning_rate_init=0.002, max_iter=15
        )
        trees = HistGradientBoostingRegressor(
            max_iter=60,
            max_depth=5,
            min_samples_leaf=100,
            max_features=0.3,
            early_stopping=False,
            random_state=self.random_state,
        )
        seeds = range(self.random_state, self.random_state + NETWORKS)
        with threadpool_limits(1):  # too small to gain from threads
            self.networks_ = [
                fit_briefly(clone(network).set_params(random_state=seed), inputs, misses) for seed in seeds
            ]
            self.trees_ = trees.fit(inputs, misses)

    def _apply_stages(self, features: Features) -> np.ndarray:
        estimate = self.linear_.predict(features.linear)
        inputs = self._correction_inputs(features, estimate).astype(float)
        by_networks = np.mean([network.predict(inputs) for network in self.networks_], axis=0)
        correction = (by_networks + self.trees_.predict(inputs)) / 2
        return estimate + self.miss_spread_ * correction

    def _correction_inputs(self, features: Features, estimate: np.ndarray) -> np.ndarray:
        """The arcsinh draws in the long tails that storms give to every feature."""
        scaled = self.scaler_.transform(np.column_stack([features.nonlinear, estimate]))
        return np.arcsinh(scaled).astype(np.float32)


class FromWind(_Stages):
    """Dst from the solar wind of the same hour and of earlier ones. Every row gets a value, gaps too."""

    def fit(self, wind: pd.DataFrame, dst: Any) -> Self:
        hourly, target, usable = self._fit_equation(as_table(wind), dst)
        features = wind_features(hourly, *self._run_equation(hourly))
        self._fit_stages(features.rows(usable), target[usable])
        return self

    def predict(self, wind: pd.DataFrame) -> pd.Series:
        check_is_fitted(self, "trees_")
        hourly = Wind.of(as_table(wind), self.typical_)
        features = wind_features(hourly, *self._run_equation(hourly))
        return by_row(wind, self._apply_stages(features.rows(hourly.timeline.places)), "dst")


class HourAhead(_Stages):
    """A true forecast: each hour's Dst from the wind and the Dst of earlier hours only."""

    def fit(self, wind: pd.DataFrame, dst: Any) -> Self:
        hourly, target, usable = self._fit_equation(as_table(wind), dst)
        features = forecast_features(hourly, *self._run_equation(hourly), target)
        change = target - earlier(target)
        usable &= ~np.isnan(change)
        _require_enough(usable)
        self._fit_stages(features.rows(usable), change[usable])
        return self

    def predict(self, wind: pd.DataFrame, dst: Any) -> pd.Series:
        """NaN where the hour before has no Dst. To forecast the coming hour, add an empty row for it."""
        check_is_fitted(self, "trees_")
        hourly = Wind.of(as_table(wind), self.typical_)
        measured = hourly.timeline.spread(target_for(wind, dst))
        check_unit("dst", measured)
        features = forecast_features(hourly, *self._run_equation(hourly), measured)
        places = hourly.timeline.places
        change = self._apply_stages(features.rows(places))
        return by_row(wind, measured[places - 1] + change, "dst")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the hours that have a forecast."""
        return known_r2(target_for(X, y), self.predict(X, y), sample_weight)


def reference_model() -> FromWind:
    """The challenge's model to beat: Dst from the solar wind of the same hour and of earlier ones.

    Returns
    -------
    estimator
        Unfitted, with `fit(wind, dst)` and `predict(wind)`. `wind` has the columns and units of `read_omni`,
        indexed by time or by the challenge's ids, and a fit needs 500 hours. The prediction is a Series in nT
        with a value for every row, gaps too.

    Examples
    --------
    >>> from challenge import dst
    >>> train, later = dst.simulate_omni(2000), dst.simulate_omni(2001)
    >>> model = dst.reference_model().fit(train[dst.WIND], train["dst"])
    >>> bool(model.score(later[dst.WIND], later["dst"]) > 0.7)
    True
    """
    return FromWind()


def forecast_model() -> HourAhead:
    """The one-hour forecast to beat: each hour's Dst from the wind and the Dst of earlier hours.

    Returns
    -------
    estimator
        Unfitted, with `fit(wind, dst)` and `predict(wind, dst)`, on tables as for `reference_model`. The
        forecast is a Series in nT, and NaN where the hour before has no Dst.

    Examples
    --------
    To forecast the coming hour, add an empty row for it:

    >>> import pandas as pd
    >>> from challenge import dst
    >>> past = dst.simulate_omni().iloc[:1500]
    >>> model = dst.forecast_model().fit(past, past["dst"])
    >>> table = past.reindex(past.index.union(past.index + pd.Timedelta(hours=1)))
    >>> forecast = model.predict(table, table["dst"]).iloc[-1]
    >>> bool(abs(forecast - past["dst"].iloc[-1]) < 15)
    True
    """
    return HourAhead()
