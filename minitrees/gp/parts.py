"""The parts of a model that have parameters to infer: priors, means and likelihoods.

A mean says what f is expected to be where there is no data. A likelihood says how an observation
y arises from f. Kernels are parts too, and are in kernels.py.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Optional, TypeVar

from ..core.checks import check_choice, check_float
from ..core.compat import dot
from ..core.errors import InputError
from .numerics import LOG_ROOT_TWO_PI, Point, Vector, cdf, log_cdf, log_cdf_slope

_HUGE = 200.0  # moments stop growing at this logarithm, short of overflowing


class Prior:
    """A flat prior, and the base of the others. A positive parameter is seen as its logarithm."""

    sd = math.inf  # if it is known; a sampler sizes its first steps by it

    def log_density(self, x: float) -> tuple[float, float]:
        """The log density and its derivative."""
        return 0.0, 0.0


class Fixed(Prior):
    """The parameter keeps its value: it is neither sampled nor optimised."""


class Normal(Prior):
    """A normal prior with this `mean` and `sd`. For a positive parameter, it is on the log."""

    def __init__(self, mean: float, sd: float) -> None:
        self.mean = check_float("mean", mean, -math.inf, ends="()")
        self.sd = check_float("sd", sd, 0, ends="()")

    def log_density(self, x: float) -> tuple[float, float]:
        z = (x - self.mean) / self.sd
        return -0.5 * z * z - math.log(self.sd) - LOG_ROOT_TWO_PI, -z / self.sd


class Gamma(Prior):
    """A gamma prior with this `shape` and `rate`, on a positive parameter and not its log."""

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
    """A kernel, mean or likelihood. It never changes: `at` makes a copy with other values.

    `priors` maps the name of a parameter to its `Prior`, which is flat if left out.
    """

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


class Mean(Part):
    """The base of all means. Each is linear in its parameters."""

    positive = False

    def _basis(self, point: Point) -> Point:
        """What each parameter is multiplied by at this point."""
        return ()

    def means(self, points: Sequence[Point]) -> Vector:
        coefficients = [parameter.value for parameter in self.parameters()]
        return [dot(coefficients, self._basis(point)) for point in points]

    def gradient(self, points: Sequence[Point], weights: Vector) -> Vector:
        """The gradient of `weights . means`."""
        return [dot(weights, feature) for feature in zip(*map(self._basis, points))]


class ZeroMean(Mean):
    """The mean is 0 everywhere."""


class ConstantMean(Mean):
    """The mean is `level` everywhere. `priors` may hold a prior for it, under that name."""

    def __init__(self, level: float = 0.0, *, priors: Priors = None) -> None:
        super().__init__(priors, level=level)

    def _basis(self, point: Point) -> Point:
        return (1.0,)


class LinearMean(Mean):
    """The mean is `slope` . x + `level`, with a slope per feature. `priors` go by those names."""

    def __init__(
        self, slope: float | Iterable[float], level: float = 0.0, *, priors: Priors = None
    ) -> None:
        super().__init__(priors, slope=slope, level=level)

    def _basis(self, point: Point) -> Point:
        return (*point, 1.0)

    def check(self, n_features: int) -> None:
        if len(self.values["slope"]) != n_features:
            raise InputError(f"{len(self.values['slope'])} slopes do not fit {n_features} features")


class Likelihood(Part):
    """The base of all likelihoods. `Gaussian` needs no `log_density`: its f is integrated out."""

    def observation(self, y: Any) -> float:
        """`y` as a number, if this likelihood can produce it."""
        return check_float("each y", y, -math.inf, ends="()")

    def log_density(self, y: float, f: float) -> tuple[float, float, Vector]:
        """log p(y | f), its derivative by f, and its gradient by the parameters."""
        raise NotImplementedError

    def moments(self, mean: float, variance: float) -> tuple[float, float]:
        """The mean and variance of y, when f is normal with this mean and variance."""
        raise NotImplementedError


class Bernoulli(Likelihood):
    """y is 1 with probability Phi(f), and otherwise 0: the probit link."""

    def observation(self, y: Any) -> float:
        if y not in (0, 1):
            raise InputError(f"a Bernoulli likelihood needs each y to be 0 or 1, not {y!r}")
        return float(y)

    def log_density(self, y: float, f: float) -> tuple[float, float, Vector]:
        sign = 2 * y - 1
        return log_cdf(sign * f), sign * log_cdf_slope(sign * f), []

    def moments(self, mean: float, variance: float) -> tuple[float, float]:
        probability = cdf(mean / math.sqrt(1 + variance))
        return probability, probability * (1 - probability)


class Gaussian(Likelihood):
    """y is f plus normal noise with standard deviation `noise`, whose prior is in `priors`."""

    def __init__(self, noise: float = 1.0, *, priors: Priors = None) -> None:
        super().__init__(priors, noise=noise)

    def moments(self, mean: float, variance: float) -> tuple[float, float]:
        return mean, variance + self["noise"] ** 2


class StudentT(Likelihood):
    """y is f plus `noise` times Student's t with `df` degrees of freedom: outliers count little.

    `priors` may hold a prior for "noise". `df` stays as it is given.
    """

    def __init__(self, noise: float = 1.0, df: float = 4.0, *, priors: Priors = None) -> None:
        super().__init__(priors, noise=noise)
        self.df = check_float("df", df, 0, ends="()")

    def log_density(self, y: float, f: float) -> tuple[float, float, Vector]:
        df, noise = self.df, self["noise"]
        z = (y - f) / noise
        constant = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df * math.pi) / 2
        value = constant - math.log(noise) - (df + 1) / 2 * math.log1p(z * z / df)
        pull = (df + 1) * z / (df + z * z)
        return value, pull / noise, [pull * z - 1]

    def moments(self, mean: float, variance: float) -> tuple[float, float]:
        spread = self.df / (self.df - 2) if self.df > 2 else math.inf
        return mean, variance + spread * self["noise"] ** 2


class Poisson(Likelihood):
    """y is a count with the rate exp(f)."""

    def observation(self, y: Any) -> float:
        count = check_float("each y", y, 0)
        if not count.is_integer():
            raise InputError(f"a Poisson likelihood needs each y to be a count, not {y!r}")
        return count

    def log_density(self, y: float, f: float) -> tuple[float, float, Vector]:
        rate = math.exp(f)
        return y * f - rate - math.lgamma(y + 1), y - rate, []

    def moments(self, mean: float, variance: float) -> tuple[float, float]:
        rate = math.exp(min(mean + variance / 2, _HUGE))
        return rate, rate + math.expm1(min(variance, _HUGE)) * rate * rate
