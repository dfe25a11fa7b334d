"""From a process on the training points to its predictions, however it was fitted."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain, product, repeat
from operator import mul
from random import Random
from typing import Any, NamedTuple, TypeVar

from ..core.checks import check_float, check_int
from ..core.compat import dot
from ..core.errors import InputError
from ..core.seeds import stream
from .diagnostics import Diagnostics
from .kernels import Kernel, Pairs, itself, within
from .numerics import (
    Cholesky,
    Point,
    Vector,
    axpy,
    cdf,
    diagonal_positions,
    log_standard_normal,
    normals,
    quantile,
)
from .parts import Fixed, Likelihood, Mean, Parameter

JITTER = 1e-10  # the least noise variance, as a share of the kernel's mean variance
_BLOCK = 200  # points predicted at once, which bounds the memory
_SIMULATIONS = 400  # for each interval of a probability

Bounds = tuple[float, float]
T = TypeVar("T")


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

    def across(self, others: Sequence[Point]) -> Vector:
        """The flat matrix of each point's covariances with the `others`."""
        return self.kernel.covariances(Pairs(product, self.points, others))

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

    def white(self, values: Vector) -> Vector:
        """The inverse of `values`, for all the points or the first few."""
        return self.factor.solve(axpy(-1, self.means, values))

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
        white = self.white(targets)
        weights, pivots = self.factor.transposed_solve(white), self.factor.diagonal
        by_pivot = [a * e - 1 / pivot for a, e, pivot in zip(weights, white, pivots)]
        value = log_standard_normal(white) - sum(map(math.log, pivots))
        by_parameter, by_noise = self.gradient(weights, white, by_pivot)
        # The gradients hold the inverse matrix's diagonal (Rasmussen and Williams, 5.9 and 5.12).
        variances = [1 / (weight * weight - 2 * slope) for weight, slope in zip(weights, by_noise)]
        left_out = Moments(axpy(-1, map(mul, weights, variances), targets), variances)
        return Evidence(value, by_parameter, by_noise, left_out)


class Evidence(NamedTuple):
    """A log marginal likelihood, with its gradients."""

    value: float
    by_parameter: Vector
    by_noise: Vector
    left_out: Moments  # of each observation, as all the others predict it


class Estimate(NamedTuple):
    value: float
    interval: Bounds


class Moments(NamedTuple):
    """A mean and a variance for each point."""

    mean: Vector
    variance: Vector


def mixture(parts: Sequence[Moments]) -> Moments:
    """The moments of an equal mixture: the mean variance plus the variance of the means."""
    mixed = Moments([], [])
    for means, variances in zip(zip(*(p.mean for p in parts)), zip(*(p.variance for p in parts))):
        mean = sum(means) / len(parts)
        mixed.mean.append(mean)
        mixed.variance.append((sum(variances) + sum((m - mean) ** 2 for m in means)) / len(parts))
    return mixed


def blocks(points: Sequence[T]) -> list[Sequence[T]]:
    return [points[start : start + _BLOCK] for start in range(0, len(points), _BLOCK)]


class Draw:
    """The process at one value of `theta`, given normal observations at the training points.

    With K the kernel's matrix plus the noise, and k the covariances with a new point x, f(x) has
    the mean m(x) + k' K^-1 (targets - m) and the variance k(x, x) - k' K^-1 k (Rasmussen and
    Williams, 2006, algorithm 2.1).

    Every way of fitting ends here. The observations may be the data, the sites of EP, or sampled
    values. Several sets of them in `targets` share one factorisation, which is made once.

    At low rank the points are only a basis, and the targets are the mean of f there. `precision`
    is then the packed inverse covariance of L^-1 f, whose doubt adds to every variance.
    """

    def __init__(
        self,
        prior: Process,
        theta: Vector,
        noise: Vector,
        targets: list[Vector],
        precision: Vector | None = None,
    ) -> None:
        self.process, self.theta = prior.at(theta), theta
        self.noise, self.targets, self.precision = noise, targets, precision

    @cached_property
    def _doubt(self) -> Cholesky | None:
        return Cholesky(self.precision, len(self.noise)).compact() if self.precision else None

    @cached_property
    def _solved(self) -> tuple[Cholesky, list[Vector], Vector]:
        """K's factor L; L^-1 (targets - m) for each set; and the rows' weights in the mean."""
        covariance = Covariance(self.process, self.noise)
        factor, whites = covariance.factor, list(map(covariance.white, self.targets))
        weights = factor.transposed_solve([sum(white) / len(whites) for white in zip(*whites)])
        return factor.compact(), whites, weights

    def means(self, points: Sequence[Point]) -> Vector:
        """The mean of f at the points. Without the variance, it is linear in the training rows."""
        means, (_, _, weights) = [], self._solved
        for block in blocks(points):
            across = self.process.across(block)
            for i, level in enumerate(self.process.mean.means(block)):
                means.append(level + dot(across[i :: len(block)], weights))
        return means

    def f_given_each(self, points: Sequence[Point]) -> list[Moments]:
        """The normal distribution of f at the points, for each set of targets."""
        means: list[Vector] = [[] for _ in self.targets]
        variances, (factor, whites, _) = [], self._solved
        for block in blocks(points):
            across = self.process.across(block)
            projections, explained = factor.solve_covariances(across, len(block))
            if self._doubt:
                _, doubts = self._doubt.solve_covariances([*chain(*zip(*projections))], len(block))
                explained = axpy(-1, doubts, explained)
            before = self.process.kernel.covariances(Pairs(itself, block))
            variances += [max(prior - known, 0.0) for prior, known in zip(before, explained)]
            levels = self.process.mean.means(block)
            for mean, white in zip(means, whites):
                mean += [level + dot(row, white) for level, row in zip(levels, projections)]
        return [Moments(mean, variances) for mean in means]

    def y_given_each(self, points: Sequence[Point]) -> list[Moments]:
        """As `f_given_each`, for a new observation."""
        by_set = [list(map(self.process.likelihood.moments, *f)) for f in self.f_given_each(points)]
        return [Moments([m for m, _ in pairs], [v for _, v in pairs]) for pairs in by_set]

    def functions(self, points: list[Point], count: int, rng: Random) -> list[Vector]:
        """Draws of f at the points: the prior's draws, continued from the observations."""
        joint = self.process._replace(points=[*self.process.points, *points])
        covariance = Covariance(joint, self.noise + [0.0] * len(points))
        functions = []
        for targets in rng.choices(self.targets, k=count):
            white = covariance.white(targets)
            functions.append(covariance.values(white + normals(len(points), rng))[len(white) :])
        return functions


class Posterior:
    """What the data has taught: one or more `draws`, with `diagnostics` if they were sampled.

    `tuned_on` is the number of rows that chose the parameters, if not all did.
    """

    def __init__(
        self, draws: list[Draw], diagnostics: Diagnostics | None = None, tuned_on: int | None = None
    ) -> None:
        self.draws, self.diagnostics, self.tuned_on = draws, diagnostics, tuned_on

    def _points(self, X: Iterable[Any]) -> list[Point]:
        return as_points(X, len(self.draws[0].process.points[0]))

    def _chosen(self, draw: int | None) -> list[Draw]:
        if draw is None:
            return self.draws
        return [self.draws[check_int("draw", draw, 0, len(self.draws) - 1)]]

    def predict_f(self, X: Iterable[Any], draw: int | None = None) -> Moments:
        """The mean and variance of f at each row of `X`, for the numbered `draw` or over all."""
        points = self._points(X)
        return mixture([f for one in self._chosen(draw) for f in one.f_given_each(points)])

    def predict_y(self, X: Iterable[Any], draw: int | None = None) -> Moments:
        """As `predict_f`, for a new observation. For a Bernoulli y, the mean is its probability."""
        points = self._points(X)
        return mixture([y for one in self._chosen(draw) for y in one.y_given_each(points)])

    def functions(self, X: Iterable[Any], count: int = 1, *, random_state: int = 0) -> list[Vector]:
        """Draw `count` whole functions, seeded by `random_state`, as their values at `X`."""
        points, rng = self._points(X), stream(check_int("random_state", random_state), "functions")
        chosen = rng.choices(self.draws, k=check_int("count", count, 1))
        return [f for one, n in Counter(chosen).items() for f in one.functions(points, n, rng)]


def class_probabilities(posteriors: Sequence[Posterior], points: list[Point]) -> list[Vector]:
    """For each point, each class's probability against the rest, scaled to add up to 1."""
    if not posteriors:  # training saw only one class
        return [[1.0] for _ in points]
    by_point = zip(*(posterior.predict_y(points).mean for posterior in posteriors))
    return [[p / sum(unscaled) for p in unscaled] for unscaled in map(_for_each_class, by_point)]


def class_estimates(posteriors: Sequence[Posterior], points: list[Point]) -> list[list[Estimate]]:
    """For each point and class, the probability with a 95% interval, found by simulation.

    Each simulation draws f for every class, and scales the probabilities to add up to 1. It is
    weighted by their sum before scaling, so that the weighted mean is the predicted probability.
    """
    if not posteriors:
        return [[Estimate(1.0, (1.0, 1.0))] for _ in points]
    simulated = [_simulate(posterior, points, seed) for seed, posterior in enumerate(posteriors)]
    estimates = []
    for predicted, *by_process in zip(class_probabilities(posteriors, points), *simulated):
        simulations = list(map(_for_each_class, zip(*by_process)))
        weights = list(map(sum, simulations))
        estimates.append(list(map(_estimate, predicted, zip(*simulations), repeat(weights))))
    return estimates


def _for_each_class(by_process: Sequence[float]) -> Vector:
    """A single process gives the probabilities of two classes. None is ever quite 0."""
    every = [1 - by_process[0], by_process[0]] if len(by_process) == 1 else by_process
    return [max(probability, 1e-12) for probability in every]


def _estimate(mean: float, unscaled: Iterable[float], weights: Vector) -> Estimate:
    shares, ordered = zip(*sorted((p / weight, weight) for p, weight in zip(unscaled, weights)))
    below = list(accumulate(ordered))
    low, high = (shares[bisect_left(below, tail * below[-1])] for tail in (0.025, 0.975))
    # The mean of a lopsided distribution can lie outside these quantiles.
    return Estimate(mean, (min(low, mean), max(high, mean)))


def _simulate(posterior: Posterior, points: list[Point], seed: int) -> list[Vector]:
    """For each point, draws of Phi(f). All points share the random numbers, so bands are smooth."""
    parts = [part for draw in posterior.draws for part in draw.f_given_each(points)]
    rng = stream(seed, "intervals")
    zs = [quantile((i + 0.5) / _SIMULATIONS) for i in range(_SIMULATIONS)]
    simulations = [(rng.choice(parts), z) for z in rng.sample(zs, _SIMULATIONS)]
    return [
        [cdf(f.mean[i] + z * math.sqrt(f.variance[i])) for f, z in simulations]
        for i in range(len(points))
    ]
