"""Mean functions: what a process expects where it has seen no data."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..core.compat import dot
from ..core.errors import InputError
from .kernels import Point
from .linalg import Vector
from .parameters import Part, Priors


class Mean(Part):
    """The base of all means. Each is its parameters times some features of the point."""

    positive = False

    def _basis(self, point: Point) -> Point:
        raise NotImplementedError

    def means(self, points: Sequence[Point]) -> Vector:
        coefficients = [parameter.value for parameter in self.parameters()]
        return [dot(coefficients, self._basis(point)) for point in points]

    def gradient(self, points: Sequence[Point], weights: Vector) -> Vector:
        """The gradient of `weights . means`."""
        return [dot(weights, feature) for feature in zip(*map(self._basis, points))]


class ZeroMean(Mean):
    """0."""

    def _basis(self, point: Point) -> Point:
        return ()


class ConstantMean(Mean):
    """level."""

    def __init__(self, level: float = 0.0, *, priors: Priors = None) -> None:
        super().__init__(priors, level=level)

    def _basis(self, point: Point) -> Point:
        return (1.0,)


class LinearMean(Mean):
    """slope . x + level, with one slope per feature."""

    def __init__(
        self, slope: float | Iterable[float], level: float = 0.0, *, priors: Priors = None
    ) -> None:
        super().__init__(priors, slope=slope, level=level)

    def _basis(self, point: Point) -> Point:
        return (*point, 1.0)

    def check(self, n_features: int) -> None:
        if len(self.values["slope"]) != n_features:
            raise InputError(f"{len(self.values['slope'])} slopes do not fit {n_features} features")
