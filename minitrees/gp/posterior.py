"""Predictions from a fitted process, however it was fitted."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

from ..core.checks import check_int
from ..core.compat import dot
from ..core.seeds import stream
from .diagnostics import Diagnostics
from .kernels import Pairs, Point
from .linalg import Cholesky, Vector, diagonal_positions
from .process import JITTER, Covariance, Process, as_points
from .samplers import normals

_BLOCK = 200  # points predicted at once, which bounds the memory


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
        return self.process.kernel.covariances(Pairs("between", self.process.points, points))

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
            before = self.process.kernel.covariances(Pairs("itself", block))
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

    def spread(self, points: Sequence[Point]) -> Cholesky:
        """The factor of the covariance of f at the points."""
        before = self.process.kernel.covariances(Pairs("within", points))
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
        """The mean and variance of the function at each row, for one draw or over all."""
        points = self._points(X)
        return mixture([one.f(points) for one in self._chosen(draw)])

    def predict_y(self, X: Iterable[Any], draw: int | None = None) -> Moments:
        """The same for a new observation. For a Bernoulli y, the mean is its probability."""
        points = self._points(X)
        return mixture([one.y(points) for one in self._chosen(draw)])

    def functions(self, X: Iterable[Any], count: int = 1, *, random_state: int = 0) -> list[Vector]:
        """Whole functions that could have produced the data, each as its values at the rows."""
        points, rng = self._points(X), stream(check_int("random_state", random_state), "functions")
        chosen = rng.choices(self.draws, k=check_int("count", count, 1))
        if not points:
            return [[] for _ in chosen]
        known = {draw: (draw.f_given_each(points), draw.spread(points)) for draw in set(chosen)}
        functions = []
        for centres, spread in map(known.__getitem__, chosen):
            wiggle = spread.times(normals(len(points), rng))
            functions.append([m + w for m, w in zip(rng.choice(centres).mean, wiggle)])
        return functions
