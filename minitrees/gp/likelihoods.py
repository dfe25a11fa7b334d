"""Likelihoods: how an observation y arises from the value f of the process."""

from __future__ import annotations

import math
from typing import Any

from ..core.checks import check_float
from ..core.errors import InputError
from . import normal
from .linalg import Vector
from .parameters import Part, Priors

_HUGE = 200.0  # moments stop growing at this logarithm, short of overflowing


class Likelihood(Part):
    """The base of all likelihoods."""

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
        return normal.log_cdf(sign * f), sign * normal.log_cdf_slope(sign * f), []

    def moments(self, mean: float, variance: float) -> tuple[float, float]:
        probability = normal.cdf(mean / math.sqrt(1 + variance))
        return probability, probability * (1 - probability)


class Gaussian(Likelihood):
    """y is f plus normal noise, whose standard deviation is `noise`."""

    def __init__(self, noise: float = 1.0, *, priors: Priors = None) -> None:
        super().__init__(priors, noise=noise)

    def log_density(self, y: float, f: float) -> tuple[float, float, Vector]:
        z = (y - f) / self["noise"]
        value = -0.5 * z * z - math.log(self["noise"]) - normal.LOG_ROOT_TWO_PI
        return value, z / self["noise"], [z * z - 1]

    def moments(self, mean: float, variance: float) -> tuple[float, float]:
        return mean, variance + self["noise"] ** 2


class StudentT(Likelihood):
    """y is f plus `noise` times Student's t with `df` degrees of freedom: outliers count little."""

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
