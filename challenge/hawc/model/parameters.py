"""Numbers that a fit may change, and the base of everything that holds some."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from challenge import checks
from grader.errors import Refusal


class Parameter:
    """A number that is free, fixed or linked to another. `step` is a change that would be modest."""

    def __init__(
        self,
        value: float,
        free: bool = True,
        bounds: tuple[float, float] = (-np.inf, np.inf),
        step: float | None = None,
        unit: str = "",
        name: str = "The parameter",
    ) -> None:
        self.is_free, self.step, self.unit, self.name = free, step, unit, name
        self.leader: Parameter | None = None
        self._value = checks.number(value, name, *bounds)
        self.bound(*bounds)

    @property
    def value(self) -> float:
        return self._value if self.leader is None else float(self._rule(self.leader.value))

    @value.setter
    def value(self, value: float) -> None:
        if self.leader is not None:
            raise Refusal(
                f"{self.name} is linked. Set the parameter that it follows, or call fix() or free()."
            )
        self._value = checks.number(value, self.name, *self.bounds)

    def fix(self, value: float | None = None) -> Parameter:
        """Hold it, where it is or at `value`."""
        self._value = checks.number(self.value if value is None else value, self.name, *self.bounds)
        self.is_free, self.leader = False, None
        return self

    def free(self, value: float | None = None) -> Parameter:
        """Let a fit change it, starting where it is or at `value`."""
        self.fix(value).is_free = True
        return self

    def bound(self, low: float = -np.inf, high: float = np.inf) -> Parameter:
        """Keep a fit within limits. A value outside them moves to the nearer one."""
        if not low < high:
            raise Refusal(f"{self.name}: the lower bound {low} is not below the upper bound {high}.")
        self.bounds, self._value = (low, high), min(max(self._value, low), high)
        return self

    def link(self, leader: Parameter, rule: float | Callable[[float], float] = 1) -> Parameter:
        """Make it follow another parameter: times a factor, or through a function."""
        if not isinstance(leader, Parameter):
            raise Refusal(
                f"{self.name} can follow only another parameter. To hold it at a number, use fix()."
            )
        if self in leader.chain():
            raise Refusal(f"{self.name} cannot follow itself, directly or through other links.")
        self._rule = rule if callable(rule) else checks.number(rule, "The factor").__mul__
        self.is_free, self.leader = False, leader
        return self

    def chain(self) -> list[Parameter]:
        """Itself, the parameter that it follows, and so on."""
        return [self, *(self.leader.chain() if self.leader else [])]

    def __repr__(self) -> str:
        state = "linked" if self.leader else "free" if self.is_free else "fixed"
        return f"{self.value:.5g} {self.unit}".strip() + f" ({state})"


Value = float | Parameter


def parameter(value: Value, name: str, **defaults: Any) -> Parameter:
    """A user's own `Parameter` as it is, or a number with the usual settings for its role."""
    return value if isinstance(value, Parameter) else Parameter(value, name=name, **defaults)


class Component:
    """Holds parameters, and other components, as attributes. Assigning a number sets a parameter's value."""

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(held := vars(self).get(name), Parameter) and not isinstance(value, Parameter):
            held.value = value
        else:
            super().__setattr__(name, value)

    def parameters(self) -> Iterator[tuple[str, Parameter]]:
        for name, held in vars(self).items():
            if isinstance(held, Parameter):
                yield name, held
            elif isinstance(held, Component):
                yield from held.parameters()

    def state(self) -> tuple[float, ...]:
        """Changes whenever the component does, so it can key a cache."""
        return tuple(held.value for _, held in self.parameters())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={held}' for name, held in self.parameters())})"


class UserFunction(Component):
    """A user's function, whose keyword arguments are parameters."""

    def adopt(self, function: Callable[..., Any], keywords: dict[str, Value]) -> None:
        self._function, self._keywords = function, list(keywords)
        for name, value in keywords.items():
            if hasattr(self, name):
                raise Refusal(f"The name {name} is taken. Call that parameter something else.")
            setattr(self, name, parameter(value, name))

    def call(self, *arguments: Any) -> Any:
        return self._function(*arguments, **{name: getattr(self, name).value for name in self._keywords})
