"""A process on the training points, and its covariance matrix there."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..core.checks import check_float
from ..core.compat import dot
from ..core.errors import InputError
from .kernels import Kernel, Pairs, within
from .numerics import (
    Cholesky,
    Point,
    Vector,
    axpy,
    diagonal_positions,
    log_standard_normal,
)
from .parts import Fixed, Likelihood, Mean, Parameter

JITTER = 1e-10  # the least noise variance, as a share of the kernel's mean variance


def as_points(X: Iterable[Any], n_features: int | None = None) -> list[Point]:
    """Rows of finite numbers, all of one length. A bare number is a row of one."""
    points = []
    for row, values in enumerate(X):
        cells = enumerate(values if isinstance(values, Iterable) else [values])
        point = tuple(
            check_float(f"X[{row}][{i}]", value, -math.inf, ends="()") for i, value in cells
        )
        n_features = len(point) if n_features is None else n_features
        if len(point) != n_features:
            raise InputError(f"X[{row}] has {len(point)} features, not {n_features}")
        points.append(point)
    return points


class Process(NamedTuple):
    """y | f ~ likelihood and f ~ GP(mean, kernel), at some points.

    Its free parameters, those of the kernel, the mean and the likelihood in turn, form `theta`.
    """

    points: Sequence[Point]
    kernel: Kernel
    mean: Mean
    likelihood: Likelihood

    def _all_parameters(self) -> list[Parameter]:
        return self.kernel.parameters() + self.mean.parameters() + self.likelihood.parameters()

    def parameters(self) -> list[Parameter]:
        return [p for p in self._all_parameters() if not isinstance(p.prior, Fixed)]

    def theta(self) -> Vector:
        return [parameter.value for parameter in self.parameters()]

    def at(self, theta: Iterable[float]) -> Process:
        free = iter(theta)
        values = (
            p.value if isinstance(p.prior, Fixed) else next(free) for p in self._all_parameters()
        )
        kernel, mean = self.kernel.at(values), self.mean.at(values)
        return Process(self.points, kernel, mean, self.likelihood.at(values))

    def log_prior(self) -> float:
        return sum(p.prior.log_density(p.value)[0] for p in self.parameters())

    def add_prior(self, value: float, gradient: Vector) -> tuple[float, Vector]:
        """From a log likelihood with its gradient by all parameters, to the log posterior."""
        by_theta = []
        for parameter, slope in zip(self._all_parameters(), gradient):
            if not isinstance(parameter.prior, Fixed):
                log_prior, prior_slope = parameter.prior.log_density(parameter.value)
                value += log_prior
                by_theta.append(slope + prior_slope)
        return value, by_theta


class Covariance:
    """The kernel's matrix on the training points, with noise on its diagonal, factorised."""

    def __init__(self, process: Process, noise: Sequence[float]) -> None:
        self.process, self.pairs = process, Pairs(within, process.points)
        self.means = process.mean.means(process.points)
        matrix = process.kernel.covariances(self.pairs)
        self.positions = diagonal_positions(len(noise))
        jitter = JITTER * sum(matrix[position] for position in self.positions) / len(noise)
        self.jittered = [variance < jitter for variance in noise]
        for position, variance in zip(self.positions, noise):
            matrix[position] += max(variance, jitter)
        self.factor = Cholesky(matrix, len(noise))

    def values(self, white: Vector) -> Vector:
        """means + L white: a draw from this distribution, if `white` is standard normal."""
        return axpy(1.0, self.factor.times(white), self.means)

    def gradient(self, by_value: Vector, white: Vector, by_pivot: Vector) -> tuple[Vector, Vector]:
        """The chain rule for `values(white)`.

        From the gradients by the values and by L's diagonal, it finds those by the parameters
        of the kernel and the mean, and by each noise variance.
        """
        weights = self.factor.pull_back(by_value, white, by_pivot)
        by_noise = [weights[position] for position in self.positions]
        through_jitter = JITTER * dot(by_noise, self.jittered) / len(by_noise)
        for position in self.positions:
            weights[position] += through_jitter
        by_kernel = self.process.kernel.gradient(self.pairs, weights)
        return by_kernel + self.process.mean.gradient(self.process.points, by_value), by_noise

    def evidence(self, targets: Vector) -> Evidence:
        """The marginal likelihood of normal observations with this covariance."""
        white = self.factor.solve(y - mean for y, mean in zip(targets, self.means))
        weights, pivots = self.factor.transposed_solve(white), self.factor.diagonal
        by_pivot = [a * e - 1 / pivot for a, e, pivot in zip(weights, white, pivots)]
        value = log_standard_normal(white) - sum(map(math.log, pivots))
        return Evidence(value, *self.gradient(weights, white, by_pivot), weights)


class Evidence(NamedTuple):
    """A log marginal likelihood, with its gradients."""

    value: float
    by_parameter: Vector
    by_noise: Vector
    by_mean: Vector
