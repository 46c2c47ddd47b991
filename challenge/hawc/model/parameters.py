"""Numbers that a fit may change, and the base of everything that holds some."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from challenge import checks
from challenge.hawc.units import in_unit
from grader.errors import Refusal

UNBOUNDED = (-np.inf, np.inf)


class Parameter:
    """A number that is free, fixed, or linked to another. Its methods return it, so that they can be chained.

    Parameters
    ----------
    value : float
        Where it stands, and where a fit starts.
    free : bool
        Whether a fit may change it.
    bounds : (float, float)
        Its least and greatest value.
    step : float, optional
        A change that would be modest. By default, a tenth of the value.
    unit, name : str
        For tables and messages. An astropy quantity is converted to that unit.

    Examples
    --------
    >>> from challenge import hawc
    >>> first, second = hawc.PowerLaw(), hawc.PowerLaw()
    >>> _ = second.index.link(first.index, lambda index: index + 0.5)
    >>> first.index = 2
    >>> second.index
    2.5 (linked)
    """

    def __init__(
        self,
        value: float,
        free: bool = True,
        bounds: tuple[float, float] = UNBOUNDED,
        step: float | None = None,
        unit: str = "",
        name: str = "The parameter",
    ) -> None:
        self.is_free = free
        self.step = step
        self.unit = unit
        self.name = name
        self.leader: Parameter | None = None
        self.bounds = tuple(in_unit(bound, unit, name) for bound in bounds)
        self._value = self._checked(value)
        self.bound(*self.bounds)

    def _checked(self, value: float) -> float:
        return checks.number(in_unit(value, self.unit, self.name), self.name, *self.bounds)

    @property
    def value(self) -> float:
        """Where it stands now. It can be set, unless it is linked."""
        return self._value if self.leader is None else float(self._rule(self.leader.value))

    @value.setter
    def value(self, value: float) -> None:
        if self.leader is not None:
            raise Refusal(
                f"{self.name} is linked. Set the parameter that it follows, or call fix() or free()."
            )
        self._value = self._checked(value)

    def fix(self, value: float | None = None) -> Parameter:
        """Hold it, where it is or at `value`."""
        self._value = self._checked(self.value if value is None else value)
        self.is_free = False
        self.leader = None
        return self

    def free(self, value: float | None = None) -> Parameter:
        """Let a fit change it, starting where it is or at `value`."""
        self.fix(value)
        self.is_free = True
        return self

    def bound(self, low: float = -np.inf, high: float = np.inf) -> Parameter:
        """Keep a fit from `low` to `high`. A value outside them moves to the nearer one."""
        low, high = (in_unit(bound, self.unit, self.name) for bound in (low, high))
        if not low < high:
            raise Refusal(f"{self.name}: the lower bound {low} is not below the upper bound {high}.")
        self.bounds = (low, high)
        self._value = min(max(self._value, low), high)
        return self

    def link(self, leader: Parameter, rule: float | Callable[[float], float] = 1) -> Parameter:
        """Make it follow the parameter `leader`. The `rule` is a factor, or a function of its value."""
        if not isinstance(leader, Parameter):
            raise Refusal(
                f"{self.name} can follow only another parameter. To hold it at a number, use fix()."
            )
        if self in leader._chain():
            raise Refusal(f"{self.name} cannot follow itself, directly or through other links.")
        self._rule = rule if callable(rule) else partial(operator.mul, checks.number(rule, "The factor"))
        self.is_free = False
        self.leader = leader
        return self

    @property
    def root(self) -> Parameter:
        """The parameter at the end of its links, which is itself if it has none."""
        return self._chain()[-1]

    def _chain(self) -> list[Parameter]:
        """Itself, the parameter that it follows, and so on."""
        return [self, *self.leader._chain()] if self.leader else [self]

    def __repr__(self) -> str:
        state = "linked" if self.leader else "free" if self.is_free else "fixed"
        return f"{self.value:.5g} {self.unit}".strip() + f" ({state})"


Value = float | Parameter


def as_parameter(value: Value, name: str, **defaults: Any) -> Parameter:
    """A number with the usual settings for its role, or a user's own `Parameter`."""
    if not isinstance(value, Parameter):
        return Parameter(value, name=name, **defaults)
    value.unit = value.unit or defaults.get("unit", "")
    least, _ = defaults.get("bounds", UNBOUNDED)
    if value.bounds == UNBOUNDED and least >= 0:  # a flux or a size, which has no meaning below zero
        checks.number(value.value, name, least)
        value.bound(least)
    return value


class Component:
    """Holds parameters, and other components, as attributes. Assigning a number sets a parameter's value."""

    def __setattr__(self, name: str, value: Any) -> None:
        current = vars(self).get(name)
        if isinstance(current, Parameter) and not isinstance(value, Parameter):
            current.value = value
        else:
            super().__setattr__(name, value)

    def parameters(self) -> Iterator[tuple[str, Parameter]]:
        """Each parameter with its name, those of its parts included."""
        for name, attribute in vars(self).items():
            if isinstance(attribute, Parameter):
                yield name, attribute
            elif isinstance(attribute, Component):
                yield from attribute.parameters()

    def state(self) -> tuple[float, ...]:
        """Changes whenever the component does, so it can key a cache."""
        return tuple(parameter.value for _, parameter in self.parameters())

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={parameter}" for name, parameter in self.parameters())
        return f"{type(self).__name__}({listed})"


class UserFunction(Component):
    """A user's function, whose keyword arguments are parameters."""

    def _adopt(self, function: Callable[..., Any], keywords: dict[str, Value]) -> None:
        self._function = function
        self._keywords = list(keywords)
        for name, value in keywords.items():
            if hasattr(self, name):
                raise Refusal(f"The name {name} is taken. Call that parameter something else.")
            setattr(self, name, as_parameter(value, name))

    def _call(self, *arguments: Any) -> Any:
        return self._function(*arguments, **{name: getattr(self, name).value for name in self._keywords})
