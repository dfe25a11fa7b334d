"""The numerical tools: a Cholesky factor, and the normal distribution far into its tails.

A symmetric matrix is *packed*: one flat list with each column from the diagonal down, which is
the order of `itertools.combinations_with_replacement`.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, combinations_with_replacement, repeat
from random import Random

from ..core.compat import dot
from ..core.errors import InputError

Vector = list[float]
Point = tuple[float, ...]

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
_ROOT_HALF = math.sqrt(0.5)
_FAR = -30.0  # erfc underflows not far past this


class SingularError(InputError, ArithmeticError):
    """A matrix has no Cholesky factor. A sampler rejects the proposal that led to it."""


def diagonal_positions(size: int) -> list[int]:
    """Where a packed matrix keeps its diagonal."""
    return list(accumulate(range(size, 0, -1), initial=0))[:-1]


def unpack(packed: Vector, size: int) -> list[Vector]:
    """The columns of a packed matrix, each from the diagonal down."""
    return [packed[start : start + size - j] for j, start in enumerate(diagonal_positions(size))]


def axpy(a: float, x: Iterable[float], y: Iterable[float]) -> Vector:
    """a x + y, by its name in BLAS."""
    return [y_i + a * x_i for x_i, y_i in zip(x, y)]


class _Rows:
    """Rows that grow a column at a time. All the cubic work is done by `subtract_from`."""

    def __init__(self, count: int) -> None:
        self.rows: list[Vector] = [[] for _ in range(count)]
        self.squares = [0.0] * count  # the squared length of each row

    def extend(self, column: Vector) -> None:
        for row, value in zip(self.rows, column):
            row.append(value)
        self.squares = [square + value * value for square, value in zip(self.squares, column)]

    def subtract_from(
        self, totals: Iterable[float], vector: Iterable[float], divisor: float
    ) -> Vector:
        """(total - row . vector) / divisor, for each row.

        `math.dist` is the one quick loop over two vectors that every Python has, and
        2 a.b = |a|^2 + |b|^2 - |a - b|^2. That is accurate when a and b are of like size.
        """
        other = tuple(vector)
        square = math.hypot(*other) ** 2
        distances = map(math.dist, self.rows, repeat(other))
        return [
            (total - 0.5 * (own + square - distance * distance)) / divisor
            for total, own, distance in zip(totals, self.squares, distances)
        ]


class Cholesky:
    """The lower triangular L for which L L' is a packed matrix.

    `diagonal[i]` is L[i][i], `rows[i]` is what stands left of it and `columns[i]` what is below.

    >>> factor = Cholesky([4.0, 2.0, 10.0], 2)  # [[4, 2], [2, 10]]
    >>> factor.diagonal, factor.rows
    ([2.0, 3.0], [[], [1.0]])
    """

    def __init__(self, packed: Vector, size: int) -> None:
        self.diagonal: Vector = []
        self.rows: list[Sequence[float]] = []
        self.columns: list[Sequence[float]] = []
        waiting = _Rows(size)
        for variance, *covariances in unpack(packed, size):
            row = waiting.rows.pop(0)
            unexplained = variance - waiting.squares.pop(0)
            if not 0 < unexplained < math.inf:
                raise SingularError("the covariance matrix is not positive definite")
            pivot = math.sqrt(unexplained)
            column = waiting.subtract_from(covariances, row, pivot)
            waiting.extend(column)
            self.diagonal.append(pivot)
            self.rows.append(row)
            self.columns.append(column)

    def compact(self) -> Cholesky:
        """Keep only what solving needs, in a quarter of the memory."""
        self.rows = [array("d", row) for row in self.rows]
        self.columns = []
        return self

    def times(self, x: Sequence[float]) -> Vector:
        """L x."""
        return [dot(row, x[:i]) + self.diagonal[i] * x[i] for i, row in enumerate(self.rows)]

    def transposed_times(self, x: Sequence[float]) -> Vector:
        """L' x."""
        return [
            self.diagonal[j] * x[j] + dot(column, x[j + 1 :])
            for j, column in enumerate(self.columns)
        ]

    def solve(self, b: Iterable[float]) -> Vector:
        """The x for which L x = b."""
        x: Vector = []
        for value, row, pivot in zip(b, self.rows, self.diagonal):
            x.append((value - dot(row, x)) / pivot)
        return x

    def transposed_solve(self, b: Sequence[float]) -> Vector:
        """The x for which L' x = b."""
        x: Vector = []
        for j in reversed(range(len(b))):
            x.insert(0, (b[j] - dot(self.columns[j], x)) / self.diagonal[j])
        return x

    def solve_covariances(self, matrix: Vector, count: int) -> tuple[list[Vector], Vector]:
        """`solve` for each of the `count` columns of a flat matrix; and the squared lengths."""
        solved = _Rows(count)
        for i, (row, pivot) in enumerate(zip(self.rows, self.diagonal)):
            solved.extend(solved.subtract_from(matrix[i * count : (i + 1) * count], row, pivot))
        return solved.rows, solved.squares

    def pull_back(self, left: Vector, right: Vector, on_diagonal: Vector) -> Vector:
        """Turn a gradient by the entries of L into one by the entries of the packed matrix.

        The gradient by L[i][j] is left[i] * right[j], or on_diagonal[i] where i = j. It equals
        the lower triangle of W L, where W is the symmetric answer with its diagonal doubled,
        so W can be solved for from its last column back.
        """
        known = _Rows(0)  # the finished corner of W, last row and column first
        columns = []
        for j in reversed(range(len(left))):
            below, pivot = self.columns[j][::-1], self.diagonal[j]
            balance = math.sqrt(max(known.squares, default=0.0)) or 1.0
            balance /= math.hypot(*below) + 1e-100 * pivot  # makes the vectors of like size
            weight = balance * right[j]
            column = known.subtract_from(
                [weight * value for value in left[:j:-1]],
                [balance * value for value in below],
                balance * pivot,
            )
            corner = (on_diagonal[j] - dot(column, below)) / pivot
            known.extend(column)
            known.rows.append([*column, corner])
            known.squares.append(math.hypot(*column, corner) ** 2)
            columns.append([corner / 2, *reversed(column)])
        return list(chain.from_iterable(reversed(columns)))


def gram(vectors: Sequence[Point]) -> Vector:
    """The packed matrix of all dot products, found from distances as in `_Rows`."""
    squares = [math.hypot(*vector) ** 2 for vector in vectors]
    return [
        0.5 * (squares[i] + squares[j] - math.dist(vectors[i], vectors[j]) ** 2)
        for i, j in combinations_with_replacement(range(len(vectors)), 2)
    ]


def cdf(x: float) -> float:
    """Phi, the distribution function of the standard normal."""
    return 0.5 * math.erfc(-x * _ROOT_HALF)


def log_cdf(x: float) -> float:
    if x > 0:
        return math.log1p(-cdf(-x))
    if x > _FAR:
        return math.log(cdf(x))
    return -0.5 * x * x - LOG_ROOT_TWO_PI - math.log(log_cdf_slope(x))


def log_cdf_slope(x: float) -> float:
    """The derivative of `log_cdf`: the density over the distribution function."""
    if x > _FAR:
        return math.exp(-0.5 * x * x - LOG_ROOT_TWO_PI) / cdf(x)
    slope = -x
    for depth in range(8, 0, -1):  # Laplace's continued fraction
        slope = -x + depth / slope
    return slope


def quantile(p: float) -> float:
    return log_quantile(math.log(p))


def log_quantile(log_p: float) -> float:
    """The inverse of `log_cdf`."""
    if log_p > -0.69:  # past a half, where the mirror image is more accurate
        return -log_quantile(math.log(max(-math.expm1(log_p), 1e-300)))
    t = math.sqrt(-2 * log_p)  # a first guess by Abramowitz and Stegun, 26.2.23
    above = 2.515517 + t * (0.802853 + t * 0.010328)
    below = 1 + t * (1.432788 + t * (0.189269 + t * 0.001308))
    x = above / below - t
    error, slope = log_cdf(x) - log_p, log_cdf_slope(x)
    return x - error / (slope + error * (x + slope) / 2)  # one step of Halley's method


def log_standard_normal(x: Vector) -> float:
    """The log density of independent standard normals."""
    return -0.5 * dot(x, x) - len(x) * LOG_ROOT_TWO_PI


def normals(count: int, rng: Random) -> Vector:
    return [rng.gauss(0.0, 1.0) for _ in range(count)]
