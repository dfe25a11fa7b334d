"""Predictions from a fitted process, however it was fitted, and from one for each class."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import (
    accumulate,
    combinations_with_replacement,
    product,
    repeat,
)
from typing import Any, NamedTuple

from ..core.checks import check_int
from ..core.compat import dot
from ..core.seeds import stream
from .diagnostics import Diagnostics
from .kernels import Pairs, itself, within
from .numerics import (
    Cholesky,
    Point,
    Vector,
    axpy,
    cdf,
    diagonal_positions,
    normals,
    quantile,
)
from .process import JITTER, Covariance, Process, as_points

_BLOCK = 200  # points predicted at once, which bounds the memory
_SIMULATIONS = 400  # for each interval of a probability

Bounds = tuple[float, float]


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


def _blocks(points: Sequence[Point]) -> list[Sequence[Point]]:
    return [points[start : start + _BLOCK] for start in range(0, len(points), _BLOCK)]


class _Solved(NamedTuple):
    factor: Cholesky
    whites: list[Vector]  # L^-1 (targets - mean), for each set of targets
    weights: Vector  # of the training rows in the predicted mean


class Draw:
    """The process at one value of `theta`, given normal observations at the training points.

    With K the kernel's matrix plus the noise, and k the covariances with a new point x, f(x) has
    the mean m(x) + k' K^-1 (targets - m) and the variance k(x, x) - k' K^-1 k (Rasmussen and
    Williams, 2006, algorithm 2.1).

    Every way of fitting ends here. The observations may be the data, the sites of EP, or sampled
    values. Several sets of them in `targets` share one factorisation, which is made once.
    """

    def __init__(self, prior: Process, theta: Vector, noise: Vector, targets: list[Vector]) -> None:
        self.process, self.theta = prior.at(theta), theta
        self.noise, self.targets = noise, targets

    @cached_property
    def _solved(self) -> _Solved:
        covariance = Covariance(self.process, self.noise)
        factor, means = covariance.factor, covariance.means
        whites = [factor.solve(y - m for y, m in zip(targets, means)) for targets in self.targets]
        weights = factor.transposed_solve([sum(white) / len(whites) for white in zip(*whites)])
        return _Solved(factor.compact(), whites, weights)

    def _across(self, points: Sequence[Point]) -> Vector:
        return self.process.kernel.covariances(Pairs(product, self.process.points, points))

    def _project(self, points: Sequence[Point]) -> tuple[list[Vector], Vector]:
        return self._solved.factor.solve_covariances(self._across(points), len(points))

    def means(self, points: Sequence[Point]) -> Vector:
        """The mean of f at the points. Without the variance, it is linear in the training rows."""
        means = []
        for block in _blocks(points):
            across = self._across(block)
            for i, level in enumerate(self.process.mean.means(block)):
                means.append(level + dot(across[i :: len(block)], self._solved.weights))
        return means

    def f_given_each(self, points: Sequence[Point]) -> list[Moments]:
        """The normal distribution of f at the points, for each set of targets."""
        means: list[Vector] = [[] for _ in self.targets]
        variances = []
        for block in _blocks(points):
            projections, explained = self._project(block)
            before = self.process.kernel.covariances(Pairs(itself, block))
            variances += [max(prior - known, 0.0) for prior, known in zip(before, explained)]
            levels = self.process.mean.means(block)
            for mean, white in zip(means, self._solved.whites):
                mean += [level + dot(row, white) for level, row in zip(levels, projections)]
        return [Moments(mean, variances) for mean in means]

    def f(self, points: Sequence[Point]) -> Moments:
        return mixture(self.f_given_each(points))

    def y(self, points: Sequence[Point]) -> Moments:
        parts = []
        for f in self.f_given_each(points):
            pairs = list(map(self.process.likelihood.moments, f.mean, f.variance))
            parts.append(Moments([mean for mean, _ in pairs], [variance for _, variance in pairs]))
        return mixture(parts)

    def covariance_factor(self, points: Sequence[Point]) -> Cholesky:
        """The factor of the covariance of f at the points."""
        before = self.process.kernel.covariances(Pairs(within, points))
        projections = combinations_with_replacement(self._project(points)[0], 2)
        after = [prior - dot(a, b) for prior, (a, b) in zip(before, projections)]
        positions = diagonal_positions(len(points))
        jitter = 100 * JITTER * (max(before[position] for position in positions) or JITTER)
        for position in positions:
            after[position] += jitter
        return Cholesky(after, len(points))


class Posterior:
    """What the data has taught: one or more `draws`, with `diagnostics` if they were sampled."""

    def __init__(self, draws: list[Draw], diagnostics: Diagnostics | None = None) -> None:
        self.draws, self.diagnostics = draws, diagnostics

    def _points(self, X: Iterable[Any]) -> list[Point]:
        return as_points(X, len(self.draws[0].process.points[0]))

    def _chosen(self, draw: int | None) -> list[Draw]:
        if draw is None:
            return self.draws
        return [self.draws[check_int("draw", draw, 0, len(self.draws) - 1)]]

    def predict_f(self, X: Iterable[Any], draw: int | None = None) -> Moments:
        """The mean and variance of f at each row of `X`, for the numbered `draw` or over all."""
        points = self._points(X)
        return mixture([one.f(points) for one in self._chosen(draw)])

    def predict_y(self, X: Iterable[Any], draw: int | None = None) -> Moments:
        """As `predict_f`, for a new observation. For a Bernoulli y, the mean is its probability."""
        points = self._points(X)
        return mixture([one.y(points) for one in self._chosen(draw)])

    def functions(self, X: Iterable[Any], count: int = 1, *, random_state: int = 0) -> list[Vector]:
        """Draw `count` whole functions, seeded by `random_state`, as their values at `X`."""
        points, rng = self._points(X), stream(check_int("random_state", random_state), "functions")
        chosen = rng.choices(self.draws, k=check_int("count", count, 1))
        if not points:
            return [[] for _ in chosen]
        known = {
            draw: (draw.f_given_each(points), draw.covariance_factor(points))
            for draw in set(chosen)
        }
        functions = []
        for centres, factor in map(known.__getitem__, chosen):
            wiggle = factor.times(normals(len(points), rng))
            functions.append(axpy(1.0, wiggle, rng.choice(centres).mean))
        return functions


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
