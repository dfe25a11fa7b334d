"""Ridge regression and forward selection, for thousands of columns and far fewer cases.

A column is a small whole number for each case, as bytes: the step of a formula that it is on.
`targets` has a list for each output: the numbers to predict, or 1 for a class's cases and 0.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import add, mul, sub, truediv

from ..core.bits import from_flags, full_mask
from ..core.compat import popcount
from ..data.columns import pick
from .smoothing import mean

Vectors = Sequence[Sequence[float]]
HeldOut = dict[int, list[float]]  # for some cases, each output of a fit that did not see them

BLOCK = 500  # cases that are solved for together
_DOUBT = 100  # cases that say a column is useless; so a strong one leaves work for its likes
_ONE = 2**29  # in fixed point. A product of two such numbers leaves room in 64 bits for sums.
_FREE_INTERCEPT = 1000  # its prior variance, as a multiple of that of all the columns


def dot(left: Iterable[float], right: Iterable[float]) -> float:
    return math.fsum(map(mul, left, right))


def _packed(numbers: Sequence[int]) -> int:
    """One integer with 64 bits for each number, so that one operation adds or scales them all."""
    signs, raw = _signs(len(numbers)), struct.pack(f"<{len(numbers)}q", *numbers)
    return (int.from_bytes(raw, "little") ^ signs) - signs


def _unpacked(packed: int, count: int) -> Sequence[int]:
    """The first so many numbers."""
    signs = _signs(count)
    lanes = (packed + signs ^ signs) & full_mask(64 * count)
    return struct.unpack(f"<{count}q", lanes.to_bytes(8 * count, "little"))


def _signs(count: int) -> int:
    return int.from_bytes((bytes(7) + b"\x80") * count, "little")


class Rows:
    """Some cases' rows of a matrix, each of them also `_packed`."""

    def __init__(self, columns: Sequence[bytes], cases: Sequence[int]) -> None:
        joined = b"".join(bytes(pick(column, cases)) for column in columns)
        self.rows = [joined[at :: len(cases)] for at in range(len(cases))]
        self._packed, lanes = [], bytearray(8 * len(columns))
        for row in self.rows:
            lanes[::8] = row
            self._packed.append(int.from_bytes(lanes, "little"))

    def weighted_sum(self, weights: Sequence[float]) -> list[float]:
        """The sum of each row times its weight, in fixed point, for all columns at once."""
        unit = max(map(abs, weights)) / _ONE or 1.0
        total = sum(map(mul, [round(weight / unit) for weight in weights], self._packed))
        return list(map(mul, _unpacked(total, len(self.rows[0])), repeat(unit)))

    def gram(self) -> list[list[int]]:
        """The dot product of each row with those up to it, by counting bits that they share."""
        gram = [[0] * (at + 1) for at in range(len(self.rows))]
        bits = range(max(map(max, self.rows)).bit_length())
        tables = (bytes(byte >> bit & 1 for byte in range(256)) for bit in bits)
        planes = [[from_flags(row.translate(table)) for row in self.rows] for table in tables]
        for one, other in ((one, other) for one in bits for other in bits):
            for row, own in zip(gram, planes[one]):
                shared = map(popcount, map(own.__and__, planes[other]))
                row[:] = map(add, row, map(mul, shared, repeat(1 << one + other)))
        return gram


def ridge(
    columns: Sequence[bytes],
    cases: Sequence[int],
    targets: Vectors,
    weights: Sequence[float],
    penalty: float,
    n_left_out: int = 0,
) -> tuple[list[list[float]], HeldOut]:
    """For each output, the slope along each column. `penalty` is a share of their total variance.

    With them comes, for so many cases, what a fit without that case would add to the mean.

    It solves the dual problem, which has an unknown for each case. Many cases are dealt into
    blocks, whose answers are averaged (Zhang, Duchi and Wainwright, "Divide and conquer kernel
    ridge regression", 2013), so the time grows only as fast as they do.
    """
    slopes, n_blocks = [[0.0] * len(columns) for _ in targets], math.ceil(len(cases) / BLOCK)
    held_out: HeldOut = {}
    for block in (cases[first::n_blocks] for first in range(n_blocks if columns else 0)):
        rows, own = Rows(columns, block), pick(weights, block)
        gram, size = rows.gram(), len(block)
        trace = sum(row[-1] for row in gram)
        variance = trace / size - (2 * sum(map(sum, gram)) - trace) / size**2 or 1.0
        kernel = [[entry + _FREE_INTERCEPT * variance for entry in row] for row in gram]
        for row, weight in zip(kernel, own):
            row[-1] += penalty * variance * math.fsum(own) / size / weight
        lower = _cholesky(kernel)
        last = _inverse_diagonal(lower, min(n_left_out - len(held_out), size))
        for total, target in zip(slopes, targets):
            centre = mean(pick(target, block), own)
            duals = _solve(lower, [(target[case] - centre) / n_blocks for case in block])
            total[:] = map(add, total, rows.weighted_sum(duals))
            # Without a case, its error is its dual over the inverse's diagonal (Allen, 1974).
            for case, dual, entry in zip(block[::-1], duals[::-1], last[::-1]):
                fitted = target[case] - centre - n_blocks * dual / entry
                held_out.setdefault(case, []).append(fitted)
    return slopes, held_out


def forward_selection(
    columns: Sequence[bytes], cases: Sequence[int], targets: Vectors, most: float
) -> list[int]:
    """The columns, one at a time, that most lower the loss of a ridge regression on those so far.

    Each choice is a step of a Cholesky factorisation, which takes what the column explains out of
    all the others: orthogonal least squares (Chen, Billings and Luo, 1989).
    """
    rows, size = Rows(columns, cases), len(cases)

    def covariances(values: Sequence[float]) -> list[float]:
        centre = math.fsum(values) / size
        return rows.weighted_sum([value - centre for value in values])

    own = (pick(column, cases) for column in columns)
    squares = [sum(map(mul, column, column)) - sum(column) ** 2 / size for column in own]
    unexplained = [square * (1 + _DOUBT / size) or math.inf for square in squares]
    residuals = [covariances(pick(target, cases)) for target in targets]
    chosen: dict[int, list[float]] = {}
    while len(chosen) < min(most, len(columns)):
        gains = list(map(truediv, (dot(each, each) for each in zip(*residuals)), unexplained))
        if not max(gains):
            break
        best = gains.index(max(gains))
        shared, pivot = covariances([row[best] for row in rows.rows]), math.sqrt(unexplained[best])
        for earlier in chosen.values():
            shared = _less(shared, earlier, earlier[best])
        shared = chosen[best] = [entry / pivot for entry in shared]
        residuals = [_less(residual, shared, residual[best] / pivot) for residual in residuals]
        unexplained = list(map(sub, unexplained, map(mul, shared, shared)))
        unexplained[best] = math.inf
    return list(chosen)


def _less(vector: Sequence[float], other: Sequence[float], times: float) -> list[float]:
    return list(map(sub, vector, map(mul, other, repeat(times))))


def _cholesky(triangle: Vectors) -> list[list[float]]:
    """The lower factor, a column at a time. Each is the matrix's own less the earlier ones.

    Scaled to ones on the diagonal, no entry is larger than 1, so fixed point serves. The columns
    are `_packed` from the bottom up, as later ones need only their lower ends.
    """
    size, scales = len(triangle), [math.sqrt(row[-1]) / _ONE for row in triangle]
    lower: list[list[int]] = [[] for _ in triangle]
    columns: list[int] = []
    for at in range(size):
        rows = range(size - 1, at - 1, -1)
        explained = _unpacked(sum(map(mul, lower[at], columns)), len(rows))
        rest = [triangle[r][at] / (scales[r] * scales[at]) - e for r, e in zip(rows, explained)]
        pivot = math.sqrt(max(rest[-1], 1))
        column = [round(entry / pivot) for entry in rest]
        columns.append(_packed(column))
        for row, entry in zip(rows, column):
            lower[row].append(entry)
    return [list(map(mul, row, repeat(scale))) for row, scale in zip(lower, scales)]


def _inverse_diagonal(lower: Vectors, n: int) -> list[float]:
    """The last n entries on the diagonal of the inverse. They need only a corner of the factor."""
    corners = ([row[at:] for row in lower[at:]] for at in range(len(lower) - n, len(lower)))
    columns = (_substituted(corner, [1.0] + [0.0] * n) for corner in corners)
    return [dot(column, column) for column in columns]


def _substituted(lower: Vectors, right: Sequence[float]) -> list[float]:
    solved: list[float] = []
    for row, entry in zip(lower, right):
        solved.append((entry - dot(row, solved)) / row[-1])
    return solved


def _solve(lower: Vectors, right: Sequence[float]) -> list[float]:
    rest, solved = _substituted(lower, right), []
    for row in reversed(lower):
        solved.append(rest.pop() / row[-1])
        rest = _less(rest, row, solved[-1])
    return solved[::-1]
