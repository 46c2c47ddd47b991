"""The outer loop: Minuit moves the free parameters, and the instruments say how well each choice does."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from iminuit import Minuit

from challenge.hawc.likelihood.instruments import Instrument, Observation
from challenge.hawc.likelihood.poisson import gaussian_weighting
from challenge.hawc.model.parameters import Component, Parameter
from challenge.hawc.model.sources import Source
from grader.errors import Refusal

NEGLIGIBLE = 1e-4
"""A change in -2 ln L that is within the minimiser's tolerance."""


class FitFailed(Refusal):
    """The minimiser did not reach a minimum that can be trusted."""


@dataclass(frozen=True)
class Minimum:
    """`covariance` is over `varied`. The other free parameters ended `at_bound`, or `idle`: of no effect."""

    cost: float
    varied: list[Parameter]
    covariance: np.ndarray
    at_bound: list[Parameter]
    idle: list[Parameter]


class Search:
    """A model and its instruments. Searching moves the model's parameters."""

    def __init__(self, sources: list[Source], instruments: Sequence[Instrument]) -> None:
        self.sources, self.instruments = sources, instruments
        self.observations = [each for each in instruments if isinstance(each, Observation)]
        owners: list[tuple[str, Component]] = [(source.name, source) for source in sources]
        owners += [
            (f"response{n + 1 if n else ''}", each.response) for n, each in enumerate(self.observations)
        ]
        self.named = {f"{owner}.{name}": held for owner, part in owners for name, held in part.parameters()}
        for name, held in list(self.named.items()):
            if (leader := held.chain()[-1]) not in self.named.values():
                self.named[f"{name}_leader"] = leader
        self.names = {held: name for name, held in reversed(self.named.items())}
        self.free = [held for held in dict.fromkeys(self.named.values()) if held.is_free]
        self.steps = {held: held.step or 0.1 * abs(held.value) or 0.1 for held in self.free}

    def cost(self) -> float:
        """-2 ln L, up to a constant. A model that cannot be computed counts as a very bad one."""
        with np.errstate(all="ignore"):
            cost = -2 * sum(instrument.log_likelihood(self.sources) for instrument in self.instruments)
        return cost if np.isfinite(cost) else 1e30

    @contextmanager
    def trying(self, values: Mapping[Parameter, float]) -> Iterator[None]:
        """Move some parameters for a while. Afterwards every free one is back where it was."""
        before = {held: held.value for held in [*self.free, *values]}
        try:
            _move(values.items())
            yield
        finally:
            _move(before.items())

    def cost_at(self, held: Parameter, value: float) -> float:
        with self.trying({held: value}):
            return self.cost()

    def first_guess(self) -> None:
        """Set each free K by Gaussian weighting, in turn, so that overlapping sources share their events."""
        guessed = [source for source in self.sources if source.spectrum.K.is_free]
        if not (guessed and self.observations):
            return
        _move((source.spectrum.K, 0) for source in guessed)
        seen = self.observations[0]
        for source in guessed * (3 if len(guessed) > 1 else 1):
            signal = seen.signal([other for other in self.sources if other is not source])
            rest = signal + seen.normalisations(signal)[:, None] * seen.background
            unit = seen.unit_counts(source)
            size = unit.sum()
            guess, error = gaussian_weighting(seen.maps.counts.ravel(), rest.ravel(), unit.ravel() / size)
            error = np.clip(error, 1, 1 + np.sqrt(rest.sum())) / size  # in events, then in units of K
            # Never from zero, where the source's other parameters would have no say.
            _move([(source.spectrum.K, max(guess / size, error))])
            self.steps[source.spectrum.K] = max(error, 0.02 * guess / size)

    def minimise(self, hold: Iterable[Parameter] = (), errors: bool = True) -> Minimum:
        """Leave the parameters at the minimum, or raise `FitFailed`."""
        start = {held: held.value for held in self.free}
        varied = [held for held in self.free if held not in hold]
        at_bound: list[Parameter] = []
        idle: list[Parameter] = []
        while varied:
            minuit = self._migrad(varied)
            # Minuit's errors mean nothing at a bound or along a flat direction, so those are taken out.
            if stuck := next((held for held in varied if self._settles_at_bound(held)), None):
                at_bound.append(stuck)
            flat = [held for held in varied if held is not stuck and self._is_idle(held)]
            _move((held, start[held]) for held in flat)
            idle += flat
            if stuck or flat:
                varied = [held for held in varied if held not in at_bound + idle]
                continue
            if errors:
                with self.trying({}):
                    minuit.hesse()
            self._require_success(minuit, varied, errors)
            steps = np.array([self.steps[held] for held in varied])
            covariance = np.array(minuit.covariance) * np.outer(steps, steps) if errors else np.empty((0, 0))
            return Minimum(self.cost(), varied, covariance, at_bound, idle)
        return Minimum(self.cost(), [], np.empty((0, 0)), at_bound, idle)

    def _migrad(self, varied: list[Parameter]) -> Minuit:
        # Minuit works in units of each parameter's step, where a flux of 1e-14 is as tame as an index.
        steps = np.array([self.steps[held] for held in varied])

        def cost(scaled: np.ndarray) -> float:
            if not np.isfinite(scaled).all():
                return 1e30
            _move(zip(varied, scaled * steps, strict=True))
            return self.cost()

        bounds = np.array([held.bounds for held in varied]) / steps[:, None]
        # Minuit cannot leave a bound that it starts on.
        inset = np.minimum(0.1, np.diff(bounds)[:, 0] / 100)
        start = np.clip([held.value for held in varied] / steps, bounds[:, 0] + inset, bounds[:, 1] - inset)
        minuit = Minuit(cost, start)
        minuit.errors, minuit.limits, minuit.tol = 1, bounds, 0.02
        minuit.migrad(ncall=500 * len(varied), iterate=3)
        _move(zip(varied, np.array(minuit.values) * steps, strict=True))
        return minuit

    def _settles_at_bound(self, held: Parameter) -> bool:
        """Move it to a bound if the fit is as good there."""
        bound = min(held.bounds, key=lambda bound: abs(bound - held.value))
        if not np.isfinite(bound) or self.cost_at(held, bound) > self.cost() + NEGLIGIBLE:
            return False
        if self._is_idle(held):
            return False
        held.value = bound
        return True

    def _is_idle(self, held: Parameter) -> bool:
        step = self.steps[held] if held.value < held.bounds[1] else -self.steps[held]
        return self.cost_at(held, held.value + step) == self.cost()

    def _require_success(self, minuit: Minuit, varied: list[Parameter], errors: bool) -> None:
        state = minuit.fmin
        assert state is not None
        if state.fval >= 1e30:
            cause = "the likelihood is not a number"
        elif state.has_reached_call_limit or (state.is_above_max_edm and not state.edm < 0.01):
            cause = "Minuit did not converge"
        elif errors and not (state.has_accurate_covar and np.linalg.eigvalsh(_correlation(minuit))[0] > 1e-5):
            cause = "the data do not determine all the parameters, so there are no errors"
        else:
            return
        where = ", ".join(f"{self.names[held]} = {held.value:.4g}" for held in varied)
        raise FitFailed(
            f"The fit failed: {cause}. It stopped at {where}.\n"
            "Start nearer to the answer, or fix, link or bound what the data cannot tell apart."
        )


def _correlation(minuit: Minuit) -> np.ndarray:
    assert minuit.covariance is not None
    return np.array(minuit.covariance.correlation())


def _move(values: Iterable[tuple[Parameter, float]]) -> None:
    for held, value in values:
        held.value = min(max(value, held.bounds[0]), held.bounds[1])
