"""What a fit found, and the questions that can be asked of it afterwards."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from challenge import checks
from challenge.hawc.likelihood.instruments import Observation
from challenge.hawc.likelihood.poisson import significance
from challenge.hawc.minimiser.search import FitFailed, Minimum, Search
from challenge.hawc.model.parameters import Parameter
from challenge.hawc.model.sources import Source
from challenge.hawc.units import energies, in_unit
from challenge.stamps import stamped
from grader.display.blocks import Block, Displayable, Grid, Heading, Sentences, Stamp
from grader.errors import Refusal, abbreviate, listing

if TYPE_CHECKING:
    import pandas as pd


def stamped_table(data: str | None, *arguments: Any) -> pd.DataFrame:
    """A DataFrame that says which data it is from. A plain fit never waits for pandas to be imported."""
    import pandas as pd

    return stamped(pd.DataFrame(*arguments), data)


class Result(Displayable):
    """What `fit` or `joint_fit` found. `result["alpha"]` is a best value.

    A parameter is named in full, "Crab.alpha", or as "alpha" if only one source has it.

    Parameters
    ----------
    search, minimum : object
        The minimiser's state. Only a fit makes these.

    Attributes
    ----------
    ts : float
        Twice the gain in ln L over no sources at all.
    data : {"real", "simulated"} or None
        "simulated" if any instrument is, and "real" if all are.

    Examples
    --------
    With one Gaussian measurement, the profile's interval is its error bar:

    >>> from challenge import hawc
    >>> source = hawc.PointSource(83.63, 22.02, hawc.PowerLaw(pivot=7), "Crab")
    >>> _ = source.spectrum.index.fix()
    >>> result = hawc.joint_fit([source], [hawc.FluxPoints("Crab", [7], [5e-13], [1e-13], "simulated")])
    >>> round(result.ts), [round(1e13 * float(end), 1) for end in result.interval("K")]
    (25, [4.0, 6.0])
    """

    def __init__(self, search: Search, minimum: Minimum) -> None:
        self._search = search
        self._minimum = minimum
        self.ts = Search([], search.instruments).cost() - minimum.cost
        kinds = {instrument.data for instrument in search.instruments}
        self.data: str | None = None
        if "simulated" in kinds:
            self.data = "simulated"
        elif kinds == {"real"}:
            self.data = "real"

    @property
    def significance(self) -> float:
        """In sigmas, by Wilks' theorem, with a degree of freedom for each free parameter of the sources."""
        independent = {
            parameter.root for source in self._search.sources for _, parameter in source.parameters()
        }
        return significance(self.ts, max(sum(parameter.is_free for parameter in independent), 1))

    @property
    def sources(self) -> list[Source]:
        """Copies of the sources at their best values, to look at or to start another fit from."""
        return deepcopy(self._search.sources)

    @property
    def observation(self) -> Observation:
        """The first maps of the fit, with a copy of their response at its best values."""
        if not self._search.observations:
            raise Refusal("This fit had no maps.")
        observation = self._search.observations[0]
        return Observation(observation.maps, deepcopy(observation.response), observation.free_background)

    def source(self, name: str | None = None) -> Source:
        """A copy of one source at its best values. Its `name` is needed only if there are several."""
        return deepcopy(self._source(name))

    def _source(self, name: str | None) -> Source:
        model = {source.name: source for source in self._search.sources}
        if name is None and len(model) == 1:
            return self._search.sources[0]
        if name not in model:
            raise Refusal(f"Name one of the model's sources: {listing(model, 9)}.")
        return model[name]

    def _parameter(self, name: str, free: bool = False) -> Parameter:
        named = self._search.by_name
        found = [name] if name in named else [full for full in named if full.endswith(f".{name}")]
        if len({named[full] for full in found}) != 1:
            raise Refusal(
                f"{abbreviate(name)} does not name one parameter. Use {listing(found or named, 20)}."
            )
        if free and not named[found[0]].is_free:
            raise Refusal(f"{found[0]} was not free in this fit.")
        return named[found[0]]

    def __getitem__(self, name: str) -> float:
        return self._parameter(name).value

    def _propagated(self, quantity: Callable[[], ArrayLike]) -> np.ndarray:
        """The standard error of any function of the parameters, to first order."""
        minimum = self._minimum
        slopes = []
        for parameter, variance in zip(minimum.varied, minimum.covariance.diagonal(), strict=True):
            nudge = 1e-3 * np.sqrt(variance)
            below, above = np.clip([parameter.value - nudge, parameter.value + nudge], *parameter.bounds)
            with self._search.trying({parameter: below}):
                from_below = quantity()
            with self._search.trying({parameter: above}):
                from_above = quantity()
            slopes.append(np.subtract(from_above, from_below) / (above - below))
        return np.sqrt(np.einsum("i...,ij,j...->...", slopes, minimum.covariance, slopes))

    def error(self, name: str) -> float:
        """The standard error of `name`. It is NaN if that was fixed, ended at a bound or had no effect."""
        parameter = self._parameter(name)
        if parameter.root not in self._minimum.varied:
            return np.nan
        return float(self._propagated(lambda: parameter.value))

    def _rows(self) -> dict[str, tuple[float, float, str]]:
        fitted = {
            name: parameter for name, parameter in self._search.by_name.items() if parameter.root.is_free
        }
        return {
            name: (parameter.value, self.error(name), parameter.unit) for name, parameter in fitted.items()
        }

    @property
    def table(self) -> pd.DataFrame:
        """Value, error and unit of each free parameter, and of each that follows one."""
        rows = self._rows()
        return stamped_table(self.data, list(rows.values()), list(rows), ["value", "error", "unit"])

    @property
    def correlation(self) -> pd.DataFrame:
        """The correlation of each pair of parameters that have errors."""
        covariance = self._minimum.covariance
        names = [self._search.names[parameter] for parameter in self._minimum.varied]
        errors = covariance.diagonal() ** 0.5
        return stamped_table(self.data, covariance / np.outer(errors, errors), names, names)

    @property
    def backgrounds(self) -> pd.DataFrame:
        """Each bin's background normalisation in the first maps."""
        observation = self.observation
        return stamped_table(
            self.data,
            {"normalisation": observation.normalisations(observation.signal(self.sources))},
            observation.maps.bins,
        )

    def source_ts(self, name: str) -> float:
        """The TS of the source `name`: twice the loss in ln L when the others are fitted again without it."""
        left_out = self._source(name)
        search = self._search
        others = Search([source for source in search.sources if source is not left_out], search.instruments)
        with search.trying({}):
            others.first_guess()
            return others.minimise(errors=False).cost - self._minimum.cost

    def _rise(self, parameter: Parameter, value: float) -> float:
        with self._search.trying({parameter: value}):
            refitted = self._search.minimise(hold=[parameter, *self._minimum.idle], errors=False)
        return refitted.cost - self._minimum.cost

    def profile(self, name: str, values: ArrayLike) -> np.ndarray:
        """The rise in -2 ln L with the parameter `name` held at each of `values`, and the others refitted."""
        parameter = self._parameter(name, free=True)
        held = checks.numbers(in_unit(values, parameter.unit, name), name, *parameter.bounds)
        return np.array([self._rise(parameter, value) for value in held.ravel()])

    def _crossing(self, name: str, sigmas: float) -> float:
        """Where the profile has risen by `sigmas` squared, on the side of their sign. Or else the bound."""
        from scipy.optimize import brentq

        parameter = self._parameter(name, free=True)
        best = parameter.value
        error = self.error(name)
        scale = self._search.steps[parameter] if np.isnan(error) else error

        @cache
        def sigmas_to_go(value: float) -> float:  # the root of the rise is nearly a straight line
            rise = 0 if value == best else self._rise(parameter, value)
            if rise < -0.05:
                raise FitFailed(
                    f"The fit missed a better minimum, at {name} = {value:.4g}. Start from there."
                )
            return abs(sigmas) - np.sqrt(max(rise, 0))

        # Step outwards, twice as far each time, until the crossing is bracketed.
        inner = best
        for stretch in 1.1 * 2.0 ** np.arange(20):
            outer = float(np.clip(best + stretch * sigmas * scale, *parameter.bounds))
            if sigmas_to_go(outer) < 0:
                return brentq(sigmas_to_go, inner, outer, xtol=1e-3 * scale)
            inner = outer
        low, high = parameter.bounds
        return high if sigmas > 0 else low

    def interval(self, name: str, level: float = 0.6827) -> tuple[float, float]:
        """The profile-likelihood interval of `name` at that `level`. An end that is not set is its bound."""
        sigmas = float(special.ndtri(0.5 + checks.number(level, "level", 0.01, 1 - 1e-9) / 2))
        return self._crossing(name, -sigmas), self._crossing(name, sigmas)

    def upper_limit(self, name: str = "K", level: float = 0.95) -> float:
        """The one-sided profile-likelihood limit on `name`. At a `level` of 95%, -2 ln L rises by 2.71."""
        return self._crossing(name, float(special.ndtri(checks.number(level, "level", 0.51, 1 - 1e-9))))

    def spectrum(self, energy: ArrayLike, source: str | None = None) -> pd.DataFrame:
        """A table of the `flux` of a `source` at each `energy` in TeV, per TeV per cm² per second.

        Its band, from `low` to `high`, is one standard error in ln(flux).
        """
        energy = energies(energy).ravel()
        spectrum = self._source(source).spectrum
        flux = spectrum(energy)
        error = self._propagated(lambda: spectrum(energy)) if self._minimum.varied else np.nan
        factor = np.exp(np.divide(error, flux, out=np.full_like(flux, np.nan), where=flux > 0))
        return stamped_table(
            self.data, {"energy": energy, "flux": flux, "low": flux / factor, "high": flux * factor}
        )

    def blocks(self) -> list[Block]:
        """What a notebook or `print` shows: the TS, and the parameters with their errors."""
        rows = [
            [name, f"{value:.5g}", "" if np.isnan(error) else f"{error:.2g}", unit]
            for name, (value, error, unit) in self._rows().items()
        ]
        names = self._search.names
        minimum = self._minimum
        notes = [
            f"{names[parameter]} is at a bound, so it has no error. See interval()."
            for parameter in minimum.at_bound
        ]
        notes += [
            f"{names[parameter]} has no effect here, and keeps its starting value."
            for parameter in minimum.idle
        ]
        return [
            Heading(f"TS = {self.ts:,.1f}, or {self.significance:.1f} sigma"),
            *([Stamp(self.data)] if self.data else []),
            Grid(["parameter", "value", "error", "unit"], rows),
            Sentences("", notes),
        ]
