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
from challenge.stamps import stamped
from grader.display.blocks import Block, Displayable, Grid, Heading, Sentences, Stamp
from grader.errors import Refusal, abbreviate, listing

if TYPE_CHECKING:
    import pandas as pd


def frame(data: str, *arguments: Any) -> pd.DataFrame:
    """A DataFrame that says which data it is from. A plain fit never waits for pandas to be imported."""
    import pandas as pd

    return stamped(pd.DataFrame(*arguments), data)


class Result(Displayable):
    """A parameter is named in full, "Crab.alpha", or as "alpha" if only one source has it.

    `ts` is twice the gain in ln L over no sources at all. `result["alpha"]` is a best value.
    """

    def __init__(self, search: Search, minimum: Minimum) -> None:
        self._search, self._minimum = search, minimum
        self.ts = Search([], search.instruments).cost() - minimum.cost
        self.data = "real" if all(each.data == "real" for each in search.instruments) else "simulated"

    @property
    def significance(self) -> float:
        """In sigmas, by Wilks' theorem, with a degree of freedom for each free parameter of the sources."""
        own = {held.chain()[-1] for source in self._search.sources for _, held in source.parameters()}
        return significance(self.ts, max(sum(held.is_free for held in own), 1))

    @property
    def sources(self) -> list[Source]:
        """Copies of the sources at their best values, to look at or to start another fit from."""
        return deepcopy(self._search.sources)

    @property
    def observation(self) -> Observation:
        """The first maps of the fit, with a copy of their response at its best values."""
        if not self._search.observations:
            raise Refusal("This fit had no maps.")
        seen = self._search.observations[0]
        return Observation(seen.maps, deepcopy(seen.response), seen.free_background)

    def source(self, name: str | None = None) -> Source:
        """A copy of one source at its best values. The name is needed only if there are several."""
        return deepcopy(self._source(name))

    def _source(self, name: str | None) -> Source:
        model = {source.name: source for source in self._search.sources}
        if name is None and len(model) == 1:
            return self._search.sources[0]
        if name not in model:
            raise Refusal(f"Name one of the model's sources: {listing(model, 9)}.")
        return model[name]

    def _parameter(self, name: str, free: bool = False) -> Parameter:
        named = self._search.named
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
        minimum, slopes = self._minimum, []
        for held, variance in zip(minimum.varied, minimum.covariance.diagonal(), strict=True):
            ends = np.clip(held.value + np.sqrt(variance) * np.array([-1e-3, 1e-3]), *held.bounds)
            values = []
            for end in ends:
                with self._search.trying({held: end}):
                    values.append(quantity())
            slopes.append(np.subtract(values[1], values[0]) / (ends[1] - ends[0]))
        return np.sqrt(np.einsum("i...,ij,j...->...", slopes, minimum.covariance, slopes))

    def error(self, name: str) -> float:
        """The standard error. It is NaN for a parameter that was fixed, ended at a bound or had no effect."""
        held = self._parameter(name)
        return (
            float(self._propagated(lambda: held.value))
            if held.chain()[-1] in self._minimum.varied
            else np.nan
        )

    def _rows(self) -> dict[str, tuple[float, float, str]]:
        fitted = {name: held for name, held in self._search.named.items() if held.chain()[-1].is_free}
        return {name: (held.value, self.error(name), held.unit) for name, held in fitted.items()}

    @property
    def table(self) -> pd.DataFrame:
        """Value, error and unit of each free parameter, and of each that follows one."""
        rows = self._rows()
        return frame(self.data, list(rows.values()), list(rows), ["value", "error", "unit"])

    @property
    def correlation(self) -> pd.DataFrame:
        covariance = self._minimum.covariance
        names, errors = (
            [self._search.names[held] for held in self._minimum.varied],
            covariance.diagonal() ** 0.5,
        )
        return frame(self.data, covariance / np.outer(errors, errors), names, names)

    @property
    def backgrounds(self) -> pd.DataFrame:
        """Each bin's background normalisation in the first maps."""
        seen = self.observation
        return frame(
            self.data, {"normalisation": seen.normalisations(seen.signal(self.sources))}, seen.maps.bins
        )

    def source_ts(self, name: str) -> float:
        """The TS of one source: twice the loss in ln L when the others are fitted again without it."""
        left_out, search = self._source(name), self._search
        others = Search([source for source in search.sources if source is not left_out], search.instruments)
        with search.trying({}):
            others.first_guess()
            return others.minimise(errors=False).cost - self._minimum.cost

    def _rise(self, held: Parameter, value: float) -> float:
        with self._search.trying({held: value}):
            return self._search.minimise([held, *self._minimum.idle], errors=False).cost - self._minimum.cost

    def profile(self, name: str, values: ArrayLike) -> np.ndarray:
        """The rise in -2 ln L with one parameter held at each of `values`, and the others fitted again."""
        held = self._parameter(name, free=True)
        return np.array(
            [self._rise(held, value) for value in checks.numbers(values, name, *held.bounds).ravel()]
        )

    def _crossing(self, name: str, sigmas: float) -> float:
        """Where the profile has risen by `sigmas` squared, on the side of their sign. Or else the bound."""
        from scipy.optimize import brentq

        held = self._parameter(name, free=True)
        best, error = held.value, self.error(name)
        scale = self._search.steps[held] if np.isnan(error) else error

        @cache
        def short(value: float) -> float:  # the root of the rise is nearly a straight line
            if (rise := 0 if value == best else self._rise(held, value)) < -0.05:
                raise FitFailed(
                    f"The fit missed a better minimum, at {name} = {value:.4g}. Start from there."
                )
            return abs(sigmas) - np.sqrt(max(rise, 0))

        inner = best
        for stretch in 1.1 * 2.0 ** np.arange(20):
            outer = float(np.clip(best + stretch * sigmas * scale, *held.bounds))
            if short(outer) < 0:
                return brentq(short, inner, outer, xtol=1e-3 * scale)
            inner = outer
        return held.bounds[sigmas > 0]

    def interval(self, name: str, level: float = 0.6827) -> tuple[float, float]:
        """The profile-likelihood interval. An end that the data do not set is the parameter's bound."""
        sigmas = float(special.ndtri(0.5 + checks.number(level, "level", 0.01, 1 - 1e-9) / 2))
        return self._crossing(name, -sigmas), self._crossing(name, sigmas)

    def upper_limit(self, name: str = "K", level: float = 0.95) -> float:
        """The one-sided profile-likelihood limit: at 95%, where -2 ln L has risen by 2.71."""
        return self._crossing(name, float(special.ndtri(checks.number(level, "level", 0.51, 1 - 1e-9))))

    def spectrum(self, energy: ArrayLike, source: str | None = None) -> pd.DataFrame:
        """The `flux` at each `energy`, and its band from `low` to `high`: one standard error in ln(flux)."""
        energy, spectrum = checks.numbers(energy, "energy", 1e-12).ravel(), self._source(source).spectrum
        flux = spectrum(energy)
        error = self._propagated(lambda: spectrum(energy)) if self._minimum.varied else np.nan
        factor = np.exp(np.divide(error, flux, out=np.full_like(flux, np.nan), where=flux > 0))
        return frame(self.data, {"energy": energy, "flux": flux, "low": flux / factor, "high": flux * factor})

    def blocks(self) -> list[Block]:
        rows = [
            [name, f"{value:.5g}", "" if np.isnan(error) else f"{error:.2g}", unit]
            for name, (value, error, unit) in self._rows().items()
        ]
        names, minimum = self._search.names, self._minimum
        notes = [
            f"{names[held]} is at a bound, so it has no error. See interval()." for held in minimum.at_bound
        ]
        notes += [f"{names[held]} has no effect here, and keeps its starting value." for held in minimum.idle]
        return [
            Heading(f"TS = {self.ts:,.1f}, or {self.significance:.1f} sigma"),
            Stamp(self.data),
            Grid(["parameter", "value", "error", "unit"], rows),
            Sentences("", notes),
        ]
