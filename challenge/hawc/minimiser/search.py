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

IMPOSSIBLE = 1e30
"""The cost of a model that cannot be computed."""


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


def _named_parameters(sources: list[Source], observations: list[Observation]) -> dict[str, Parameter]:
    """Every parameter by its full name, such as "Crab.alpha" or "response2.psf_scale"."""
    owners: list[tuple[str, Component]] = [(source.name, source) for source in sources]
    for number, observation in enumerate(observations, start=1):
        owners.append(("response" if number == 1 else f"response{number}", observation.response))
    by_name = {
        f"{owner_name}.{name}": parameter
        for owner_name, owner in owners
        for name, parameter in owner.parameters()
    }
    # A link may lead to a parameter that belongs to no source.
    for name, parameter in list(by_name.items()):
        if parameter.root not in by_name.values():
            by_name[f"{name}_leader"] = parameter.root
    return by_name


class Search:
    """A model and its instruments. Searching moves the model's parameters."""

    def __init__(self, sources: list[Source], instruments: Sequence[Instrument]) -> None:
        self.sources = sources
        self.instruments = instruments
        self.observations = [each for each in instruments if isinstance(each, Observation)]
        self.by_name = _named_parameters(sources, self.observations)
        # A parameter that several sources share goes by the first of its names.
        self.names: dict[Parameter, str] = {}
        for name, parameter in self.by_name.items():
            self.names.setdefault(parameter, name)
        self.free = [parameter for parameter in self.names if parameter.is_free]
        self.steps = {
            parameter: parameter.step or 0.1 * abs(parameter.value) or 0.1 for parameter in self.free
        }

    def cost(self) -> float:
        """-2 ln L, up to a constant. A model that cannot be computed counts as a very bad one."""
        with np.errstate(all="ignore"):
            cost = -2 * sum(instrument.log_likelihood(self.sources) for instrument in self.instruments)
        return cost if np.isfinite(cost) else IMPOSSIBLE

    @contextmanager
    def trying(self, values: Mapping[Parameter, float]) -> Iterator[None]:
        """Move some parameters for a while. Afterwards every free one is back where it was."""
        before = {parameter: parameter.value for parameter in [*self.free, *values]}
        try:
            _move(values.items())
            yield
        finally:
            _move(before.items())

    def cost_at(self, parameter: Parameter, value: float) -> float:
        with self.trying({parameter: value}):
            return self.cost()

    def first_guess(self) -> None:
        """Set each free K by Gaussian weighting, in turn, so that overlapping sources share their events."""
        guessed = [source for source in self.sources if source.spectrum.K.is_free]
        if not (guessed and self.observations):
            return
        _move((source.spectrum.K, 0) for source in guessed)
        observation = self.observations[0]
        rounds = 3 if len(guessed) > 1 else 1
        for source in guessed * rounds:
            signal = observation.signal([other for other in self.sources if other is not source])
            without_source = signal + observation.normalisations(signal)[:, None] * observation.background
            unit_counts = observation.unit_counts(source)
            events_per_k = unit_counts.sum()
            template = unit_counts.ravel() / events_per_k
            events, error = gaussian_weighting(
                observation.maps.counts.ravel(), without_source.ravel(), template
            )
            error_of_k = np.clip(error, 1, 1 + np.sqrt(without_source.sum())) / events_per_k
            # Never from zero, where the source's other parameters would have no say.
            _move([(source.spectrum.K, max(events / events_per_k, error_of_k))])
            self.steps[source.spectrum.K] = max(error_of_k, 0.02 * events / events_per_k)

    def minimise(self, hold: Iterable[Parameter] = (), errors: bool = True) -> Minimum:
        """Leave the parameters at the minimum, or raise `FitFailed`."""
        start = {parameter: parameter.value for parameter in self.free}
        varied = [parameter for parameter in self.free if parameter not in hold]
        at_bound: list[Parameter] = []
        idle: list[Parameter] = []
        while varied:
            minuit = self._migrad(varied)
            # Minuit's errors mean nothing at a bound or along a flat direction, so those are taken out.
            stuck = next(filter(self._settles_at_bound, varied), None)
            if stuck:
                at_bound.append(stuck)
            flat = [parameter for parameter in varied if parameter is not stuck and self._is_idle(parameter)]
            _move((parameter, start[parameter]) for parameter in flat)
            idle += flat
            if stuck or flat:
                varied = [parameter for parameter in varied if parameter not in at_bound + idle]
                continue
            if errors:
                with self.trying({}):
                    minuit.hesse()
            self._require_success(minuit, varied, errors)
            steps = np.array([self.steps[parameter] for parameter in varied])
            covariance = np.array(minuit.covariance) * np.outer(steps, steps) if errors else np.empty((0, 0))
            return Minimum(self.cost(), varied, covariance, at_bound, idle)
        return Minimum(self.cost(), [], np.empty((0, 0)), at_bound, idle)

    def _migrad(self, varied: list[Parameter]) -> Minuit:
        # Minuit works in units of each parameter's step, where a flux of 1e-14 is as tame as an index.
        steps = np.array([self.steps[parameter] for parameter in varied])

        def cost(scaled: np.ndarray) -> float:
            if not np.isfinite(scaled).all():
                return IMPOSSIBLE
            _move(zip(varied, scaled * steps, strict=True))
            return self.cost()

        bounds = np.array([parameter.bounds for parameter in varied]) / steps[:, None]
        low, high = bounds.T
        # Minuit cannot leave a bound that it starts on.
        inset = np.minimum(0.1, (high - low) / 100)
        start = np.clip([parameter.value for parameter in varied] / steps, low + inset, high - inset)
        minuit = Minuit(cost, start)
        minuit.errors = 1
        minuit.limits = bounds
        minuit.tol = 0.02
        minuit.migrad(ncall=500 * len(varied), iterate=3)
        _move(zip(varied, np.array(minuit.values) * steps, strict=True))
        return minuit

    def _settles_at_bound(self, parameter: Parameter) -> bool:
        """Move it to a bound if the fit is as good there."""
        bound = min(parameter.bounds, key=lambda bound: abs(bound - parameter.value))
        if not np.isfinite(bound) or self.cost_at(parameter, bound) > self.cost() + NEGLIGIBLE:
            return False
        if self._is_idle(parameter):
            return False
        parameter.value = bound
        return True

    def _is_idle(self, parameter: Parameter) -> bool:
        _, high = parameter.bounds
        step = self.steps[parameter] if parameter.value < high else -self.steps[parameter]
        return self.cost_at(parameter, parameter.value + step) == self.cost()

    def _require_success(self, minuit: Minuit, varied: list[Parameter], errors: bool) -> None:
        state = minuit.fmin
        assert state is not None
        if state.fval >= IMPOSSIBLE:
            cause = "the likelihood is not a number"
        elif state.has_reached_call_limit or (state.is_above_max_edm and not state.edm < 0.01):
            cause = "Minuit did not converge"
        elif errors and not (state.has_accurate_covar and _are_distinct(minuit)):
            cause = "the data do not determine all the parameters, so there are no errors"
        else:
            return
        where = ", ".join(f"{self.names[parameter]} = {parameter.value:.4g}" for parameter in varied)
        raise FitFailed(
            f"The fit failed: {cause}. It stopped at {where}.\n"
            "Start nearer to the answer, or fix, link or bound what the data cannot tell apart."
        )


def _are_distinct(minuit: Minuit) -> bool:
    """Whether no parameter can be wholly made up for by the others."""
    assert minuit.covariance is not None
    return np.linalg.eigvalsh(minuit.covariance.correlation()).min() > 1e-5


def _move(values: Iterable[tuple[Parameter, float]]) -> None:
    for parameter, value in values:
        low, high = parameter.bounds
        parameter.value = min(max(value, low), high)
