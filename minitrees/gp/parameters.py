"""Priors, and the named parameters that kernels, means and likelihoods have in common."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Optional, TypeVar

from ..core.checks import check_choice, check_float
from ..core.errors import InputError
from .linalg import Vector
from .normal import LOG_ROOT_TWO_PI


class Prior:
    """A flat prior, and the base of the others. A positive parameter is seen as its logarithm."""

    sd = math.inf  # if it is known; a sampler sizes its first steps by it

    def log_density(self, x: float) -> tuple[float, float]:
        """The log density and its derivative."""
        return 0.0, 0.0


class Fixed(Prior):
    """The parameter keeps its value: it is neither sampled nor optimised."""


class Normal(Prior):
    """A normal prior on a parameter or, if that is positive, on its logarithm."""

    def __init__(self, mean: float, sd: float) -> None:
        self.mean = check_float("mean", mean, -math.inf, ends="()")
        self.sd = check_float("sd", sd, 0, ends="()")

    def log_density(self, x: float) -> tuple[float, float]:
        z = (x - self.mean) / self.sd
        return -0.5 * z * z - math.log(self.sd) - LOG_ROOT_TWO_PI, -z / self.sd


class Gamma(Prior):
    """A gamma prior on a positive parameter itself, carried over to the log scale."""

    def __init__(self, shape: float, rate: float) -> None:
        self.shape = check_float("shape", shape, 0, ends="()")
        self.rate = check_float("rate", rate, 0, ends="()")

    def log_density(self, x: float) -> tuple[float, float]:
        scaled = self.rate * math.exp(x)
        log_density = self.shape * (x + math.log(self.rate)) - scaled - math.lgamma(self.shape)
        return log_density, self.shape - scaled


Priors = Optional[Mapping[str, Prior]]
AnyPart = TypeVar("AnyPart", bound="Part")


class Parameter(NamedTuple):
    """One number to infer. `value` is the logarithm, if the parameter is positive."""

    name: str
    value: float
    prior: Prior


def _positive(log_value: float) -> float:
    if abs(log_value) > 300:  # a sampler rejects this; under a flat prior it can stray so far
        raise OverflowError("the square of a parameter is out of range")
    return math.exp(log_value)


class Part:
    """A kernel, mean or likelihood. It never changes: `at` makes a copy with other values."""

    positive = True

    def __init__(self, priors: Priors = None, **values: Any) -> None:
        self.values = {name: self._checked(name, value) for name, value in values.items()}
        self.priors = dict(priors or {})
        for name, prior in self.priors.items():
            check_choice(f"a key of the priors of {type(self).__name__}", name, list(values))
            if not isinstance(prior, Prior):
                raise InputError(f"the prior of {name} must be a Prior, such as Normal(0, 2)")
            if isinstance(prior, Gamma) and not self.positive:
                raise InputError(f"{name} may be negative, so it cannot have a gamma prior")

    def _checked(self, name: str, value: Any) -> Vector:
        several = name in ("length_scale", "slope") and isinstance(value, Iterable)
        low = 0 if self.positive else -math.inf
        return [
            check_float(name, number, low, ends="()") for number in (value if several else [value])
        ]

    def __getitem__(self, name: str) -> float:
        return self.values[name][0]

    def parameters(self) -> list[Parameter]:
        """The parameters, in the order that gradients and `at` use."""
        found = []
        for name, numbers in self.values.items():
            for index, number in enumerate(numbers):
                label = name if len(numbers) == 1 else f"{name}[{index}]"
                if self.positive:
                    label, number = f"log {label}", math.log(number)
                found.append(Parameter(label, number, self.priors.get(name, Prior())))
        return found

    def at(self: AnyPart, values: Iterator[float]) -> AnyPart:
        """A copy that takes its parameters from the front of `values`."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        natural = map(_positive, values) if self.positive else values
        copy.values = {name: [next(natural) for _ in old] for name, old in self.values.items()}
        return copy

    def check(self, n_features: int) -> None:
        """Refuse data with a number of features that does not fit."""

    def __repr__(self) -> str:
        shown = []
        for name, numbers in self.values.items():
            text = ", ".join(f"{number:.4g}" for number in numbers)
            shown.append(f"{name}={text}" if len(numbers) == 1 else f"{name}=[{text}]")
        return f"{type(self).__name__}({', '.join(shown)})"
