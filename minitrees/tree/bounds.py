"""Ruling out columns at a large regression node, without sorting them.

A cut gains e^2 / n_left + e^2 / n_right, where e is the sum of the residuals on its left. Inside a
bin, e is most extreme when all the bin's residuals of one sign go left. A column whose bins cannot
beat some cut between bins even then needs no search.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import compress, repeat

from ..data.columns import pick
from .binning import NOT, BinnedColumn, BinnedNumbers
from .node import ANY_GAIN, Node


def regression_contenders(
    node: Node, columns: list[BinnedColumn]
) -> tuple[list[BinnedColumn], float]:
    """The columns that could win, and a gain that the winner beats. Rows have no weights."""
    residuals, by_row = pick(node.scratch, node.rows), columns[0].by_row
    is_high, largest = bytes(map((0.0).__lt__, residuals)), max(map(abs, residuals))
    # For each sign: the codes, and complex numbers that add up a residual and a count at once.
    halves = [
        (
            b"".join(pick(by_row.rows, list(compress(node.rows, flags)))),
            list(map(complex, compress(residuals, flags), repeat(1.0))),
        )
        for flags in (is_high.translate(NOT), is_high)
    ]
    bounds, to_beat = {}, ANY_GAIN
    for column in columns:
        if isinstance(column, BinnedNumbers) and not column.has_missing:
            lows, highs = (_sums(codes[column.index :: by_row.width], own) for codes, own in halves)
            gain, bound = _gain_and_bound(node, lows, highs, largest)
            bounds[column.index] = (bound if column.coarse else gain) + node.tolerance
            to_beat = max(to_beat, gain - node.tolerance)
    return [column for column in columns if bounds.get(column.index, math.inf) > to_beat], to_beat


def _sums(codes: bytes, amounts: Sequence[complex]) -> list[complex]:
    sums = [0j] * 256
    for code, amount in zip(codes, amounts):
        sums[code] += amount
    return sums


def _gain_and_bound(
    node: Node, lows: list[complex], highs: list[complex], largest: float
) -> tuple[float, float]:
    """The best gain between bins, and the most that any cut could gain."""
    size, fewest = len(node.rows), node.objective.min_samples_leaf
    best, bound, excess, left = ANY_GAIN, 0.0, 0.0, 0.0
    for low, high in zip(lows, highs):
        both = low + high
        if both.imag:
            reach = excess + high.real if excess + excess > -both.real else -excess - low.real
            right = size - left - both.imag
            # At either end there may be just a few rows, but e / n is at most the largest residual.
            most = reach * (
                (reach / left if left else largest) + (reach / right if right else largest)
            )
            if most > bound:
                bound = most
            excess, left = excess + both.real, left + both.imag
            if (
                min(left, right) >= fewest
                and (gain := excess * excess * size / (left * right)) > best
            ):
                best = gain
    return best, bound
