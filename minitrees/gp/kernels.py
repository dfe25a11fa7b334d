"""Covariance functions (Rasmussen and Williams, 2006, chapter 4).

Each gives its values on many pairs of points at once, and their gradient.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations_with_replacement, product, starmap, zip_longest
from math import exp
from operator import add, mul
from typing import NamedTuple

from ..core.compat import dot
from ..core.errors import InputError
from .numerics import Point, Vector, unpack
from .parts import Parameter, Part, Priors

_ROOT_3, _ROOT_5 = math.sqrt(3), math.sqrt(5)


class Pairs(NamedTuple):
    """The pairs of points that `pairing` forms: `within`, `product` or `itself`."""

    pairing: Callable[[Sequence[Point], Sequence[Point]], Iterable[tuple[Point, Point]]]
    points: Sequence[Point]
    others: Sequence[Point] = ()

    def apply(self, function: Callable[[Point, Point], float]) -> Iterable[float]:
        return starmap(function, self.pairing(self.points, self.others))


def within(points: Sequence[Point], _: Sequence[Point]) -> Iterable[tuple[Point, Point]]:
    """All pairs in one set, in the order of a packed matrix."""
    return combinations_with_replacement(points, 2)


def itself(points: Sequence[Point], _: Sequence[Point]) -> Iterable[tuple[Point, Point]]:
    return zip(points, points)


class Kernel(Part):
    """The base of all kernels. They can be added and multiplied."""

    def covariances(self, pairs: Pairs) -> Vector:
        raise NotImplementedError

    def gradient(self, pairs: Pairs, weights: Vector) -> Vector:
        """The gradient of `weights . covariances` by the parameters, for pairs `within` a set."""
        raise NotImplementedError

    def __call__(self, a: Iterable[float], b: Iterable[float]) -> float:
        """The covariance of two cases."""
        first, second = tuple(a), tuple(b)
        self.check(len(first))
        self.check(len(second))
        return self.covariances(Pairs(product, [first], [second]))[0]

    def __add__(self, other: Kernel) -> Kernel:
        return _Combination(self, "+", other) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, other: Kernel) -> Kernel:
        return _Combination(self, "*", other) if isinstance(other, Kernel) else NotImplemented


class Stationary(Kernel):
    """scale^2 * shape(r), where r is the distance measured in length scales.

    >>> round(Matern12(length_scale=5, scale=2)([0, 0], [3, 4]), 3)  # 4 exp(-1)
    1.472
    """

    def __init__(
        self,
        length_scale: float | Iterable[float] = 1.0,
        scale: float = 1.0,
        *,
        priors: Priors = None,
        groups: Sequence[int] | None = None,
    ) -> None:
        """`length_scale` is one number, or one per feature, and `scale` is f's standard deviation.

        `priors` go by those two names. With `groups`, feature i takes the length scale numbered
        `groups[i]`, which lets the indicators of one categorical column share theirs.
        """
        super().__init__(priors, length_scale=length_scale, scale=scale)
        self.groups = groups

    def _shape(self, distances: Iterable[float], height: float) -> Vector:
        """height * shape(r)."""
        raise NotImplementedError

    def _slope_over_r(self, distances: Iterable[float]) -> Vector:
        """-shape'(r) / r."""
        raise NotImplementedError

    def _groups(self, n_features: int) -> Sequence[int]:
        if self.groups is not None:
            return self.groups
        count = len(self.values["length_scale"])
        return [0] * n_features if count == 1 else range(count)

    def check(self, n_features: int) -> None:
        groups, count = self._groups(n_features), len(self.values["length_scale"])
        if len(groups) != n_features or not set(groups) <= set(range(count)):
            raise InputError(f"{count} length scales do not fit {n_features} features")

    def _scaled(self, pairs: Pairs) -> Pairs:
        origin = pairs.points[0]  # subtracted first, so that a large offset costs no digits
        lengths = [self.values["length_scale"][group] for group in self._groups(len(origin))]

        def scaled(points: Sequence[Point]) -> list[Point]:
            return [tuple([(x - o) / s for x, o, s in zip(p, origin, lengths)]) for p in points]

        return Pairs(pairs.pairing, scaled(pairs.points), scaled(pairs.others))

    def covariances(self, pairs: Pairs) -> Vector:
        return self._shape(self._scaled(pairs).apply(math.dist), self["scale"] ** 2)

    def gradient(self, pairs: Pairs, weights: Vector) -> Vector:
        scaled, variance = self._scaled(pairs), self["scale"] ** 2
        distances = list(scaled.apply(math.dist))
        slopes = self._slope_over_r(distances)
        spreads = _weighted_spreads(scaled.points, list(map(mul, weights, slopes)))
        by_length = [0.0] * len(self.values["length_scale"])
        for group, spread in zip(self._groups(len(spreads)), spreads):
            by_length[group] += variance * spread
        return [*by_length, 2 * dot(weights, self._shape(distances, variance))]


def _weighted_spreads(points: Sequence[Point], weights: Vector) -> Vector:
    """For each feature, the sum over packed pairs (a, b) of weight * (a - b)^2.

    The square is multiplied out, so that the work on pairs is all in dot products.
    """
    columns = [column[:0:-1] for column in unpack(weights, len(points))]  # last point first
    as_second = [*map(sum, zip_longest(*columns, fillvalue=0.0)), 0.0][::-1]
    totals = list(map(add, map(sum, columns), as_second))
    spreads = []
    for feature in zip(*points):
        backwards = feature[::-1]
        cross = sum(x * dot(c, backwards[: len(c)]) for x, c in zip(feature, columns) if x)
        spreads.append(dot(totals, map(mul, feature, feature)) - 2 * cross)
    return spreads


class Matern12(Stationary):
    """exp(-r): continuous but rough functions."""

    def _shape(self, distances: Iterable[float], height: float) -> Vector:
        return [height * exp(-r) for r in distances]

    def _slope_over_r(self, distances: Iterable[float]) -> Vector:
        # The pole at zero is cancelled by the squared differences that this multiplies.
        return [exp(-r) / r if r > 1e-8 else 0.0 for r in distances]


class Matern32(Stationary):
    """(1 + s) exp(-s) with s = sqrt(3) r: functions with one derivative."""

    def _shape(self, distances: Iterable[float], height: float) -> Vector:
        return [height * (1.0 + _ROOT_3 * r) * exp(-_ROOT_3 * r) for r in distances]

    def _slope_over_r(self, distances: Iterable[float]) -> Vector:
        return [3.0 * exp(-_ROOT_3 * r) for r in distances]


class Matern52(Stationary):
    """(1 + s + s^2 / 3) exp(-s) with s = sqrt(5) r: functions with two derivatives."""

    def _shape(self, distances: Iterable[float], height: float) -> Vector:
        return [height * (1.0 + r * (_ROOT_5 + 5 / 3 * r)) * exp(-_ROOT_5 * r) for r in distances]

    def _slope_over_r(self, distances: Iterable[float]) -> Vector:
        return [5 / 3 * (1.0 + _ROOT_5 * r) * exp(-_ROOT_5 * r) for r in distances]


class SquaredExponential(Stationary):
    """exp(-r^2 / 2): very smooth functions."""

    def _shape(self, distances: Iterable[float], height: float) -> Vector:
        return [height * exp(-0.5 * r * r) for r in distances]

    def _slope_over_r(self, distances: Iterable[float]) -> Vector:
        return [exp(-0.5 * r * r) for r in distances]


class Periodic(Kernel):
    """scale^2 exp(-2 sum(sin^2(pi (a - b) / period)) / smoothness^2), summed over the features.

    f repeats after `period`, wiggles less within it for a larger `smoothness`, and has the standard
    deviation `scale`. `priors` go by those names.
    """

    def __init__(
        self,
        period: float = 1.0,
        smoothness: float = 1.0,
        scale: float = 1.0,
        *,
        priors: Priors = None,
    ) -> None:
        super().__init__(priors, period=period, smoothness=smoothness, scale=scale)

    def _angles(self, a: Point, b: Point) -> Vector:
        return [math.pi * (x - y) / self["period"] for x, y in zip(a, b)]

    def _exponent(self, a: Point, b: Point) -> float:
        return 2 * sum(math.sin(t) ** 2 for t in self._angles(a, b)) / self["smoothness"] ** 2

    def _by_period(self, a: Point, b: Point) -> float:
        return 2 * sum(t * math.sin(2 * t) for t in self._angles(a, b)) / self["smoothness"] ** 2

    def covariances(self, pairs: Pairs) -> Vector:
        variance = self["scale"] ** 2
        return [variance * exp(-exponent) for exponent in pairs.apply(self._exponent)]

    def gradient(self, pairs: Pairs, weights: Vector) -> Vector:
        weighted = list(map(mul, weights, self.covariances(pairs)))
        by_period = dot(weighted, pairs.apply(self._by_period))
        return [by_period, 2 * dot(weighted, pairs.apply(self._exponent)), 2 * sum(weighted)]


class _ScaleOnly(Kernel):
    def __init__(self, scale: float = 1.0, *, priors: Priors = None) -> None:
        """`scale` is a standard deviation. `priors` may hold a prior for it, under that name."""
        super().__init__(priors, scale=scale)

    def _unscaled(self, pairs: Pairs) -> Iterable[float]:
        raise NotImplementedError

    def covariances(self, pairs: Pairs) -> Vector:
        variance = self["scale"] ** 2
        return [variance * value for value in self._unscaled(pairs)]

    def gradient(self, pairs: Pairs, weights: Vector) -> Vector:
        return [2 * dot(weights, self.covariances(pairs))]


class Linear(_ScaleOnly):
    """scale^2 (a . b): straight lines through the origin."""

    def _unscaled(self, pairs: Pairs) -> Iterable[float]:
        return pairs.apply(dot)


class Constant(_ScaleOnly):
    """scale^2: an unknown offset."""

    def _unscaled(self, pairs: Pairs) -> Iterable[float]:
        return pairs.apply(lambda a, b: 1.0)


class Noise(_ScaleOnly):
    """scale^2 for a case with itself, and 0 for two cases, even at the same place."""

    def _unscaled(self, pairs: Pairs) -> Iterable[float]:
        ids: list[Point] = [(i,) for i in range(len(pairs.points))]
        other_ids: list[Point] = [(-1,)] * len(pairs.others)
        return Pairs(pairs.pairing, ids, other_ids).apply(lambda a, b: float(a == b))


class _Combination(Kernel):
    """`left + right` or `left * right`."""

    def __init__(self, left: Kernel, sign: str, right: Kernel) -> None:
        super().__init__()
        self.left, self.sign, self.right = left, sign, right

    def parameters(self) -> list[Parameter]:
        return self.left.parameters() + self.right.parameters()

    def at(self, values: Iterator[float]) -> _Combination:
        return _Combination(self.left.at(values), self.sign, self.right.at(values))

    def check(self, n_features: int) -> None:
        self.left.check(n_features)
        self.right.check(n_features)

    def covariances(self, pairs: Pairs) -> Vector:
        combine = add if self.sign == "+" else mul
        return list(map(combine, self.left.covariances(pairs), self.right.covariances(pairs)))

    def gradient(self, pairs: Pairs, weights: Vector) -> Vector:
        for_left = for_right = weights
        if self.sign == "*":  # the product rule
            for_left = list(map(mul, weights, self.right.covariances(pairs)))
            for_right = list(map(mul, weights, self.left.covariances(pairs)))
        return self.left.gradient(pairs, for_left) + self.right.gradient(pairs, for_right)

    def __repr__(self) -> str:
        return f"({self.left} {self.sign} {self.right})"
