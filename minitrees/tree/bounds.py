"""Ruling out most cuts at a large regression node, without sorting its rows.

A cut gains e^2 / n_left + e^2 / n_right, where e is the sum of the residuals on its left. Some of a
bin's n residuals add up to half their total, give or take sqrt(n * their sum of squares) / 2. A
bin that cannot beat some cut between bins even then needs no search. Rows have no weights here.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, islice
from operator import sub
from typing import cast

from ..data.columns import pick
from .binning import BinnedColumn, BinnedNumbers
from .fast import VarianceNode
from .node import ANY_GAIN, Bin, Cut

_DIGITS = 72  # binary ones, to which the largest target is kept
_COUNT, _SUM = 32, 32 + _DIGITS + 1  # the bits of these two fields of `Moments`
_BLOCK = 2048  # rows, whose moments stay in the processor's cache from column to column
_LEAST_SPREAD = 2**40  # units; where targets differ less, rounding could matter


class Moments:
    """For each row, one integer that holds a 1, its target and the target's square side by side.

    One addition then keeps all three totals. They are exact, so a node's are its parent's less its
    sibling's, and only the smaller of the two need be added up.
    """

    def __init__(self, targets: Sequence[float]) -> None:
        self.targets = targets
        self.unit = math.ldexp(1.0, math.frexp(max(map(abs, targets)))[1] - _DIGITS)

    @cached_property
    def packed(self) -> list[int]:
        unit, lift = self.unit, 1 << _DIGITS  # so that none is negative
        wholes = (int(target / unit) + lift for target in self.targets)
        return [(x * x << _SUM | x) << _COUNT | 1 for x in wholes]

    def contenders(
        self, node: VarianceNode, columns: list[BinnedColumn]
    ) -> tuple[list[BinnedColumn], float]:
        """The columns that could win, and a gain that the winner beats."""
        if math.sqrt(node.stats.impurity) < _LEAST_SPREAD * self.unit:
            return columns, ANY_GAIN
        if node.parent_and_sibling:
            whole, sibling = node.parent_and_sibling
            part = self._added_up(sibling, columns)
            node.moments = {at: list(map(sub, whole[at], part[at])) for at in whole}
        bounds, to_beat = {}, ANY_GAIN
        for at, moments in self._added_up(node, columns).items():
            gain, node.bounded[at] = self._gain_and_bins(node, moments)
            coarse = cast(BinnedNumbers, columns[at]).coarse
            bounds[at] = (max(node.bounded[at])[0] if coarse else gain) + node.tolerance
            to_beat = max(to_beat, gain - node.tolerance)
        return [c for c in columns if bounds.get(c.index, math.inf) > to_beat], to_beat

    def _added_up(self, node: VarianceNode, columns: list[BinnedColumn]) -> dict[int, list[int]]:
        """The moments of each bin, for each column of numbers that lacks no value."""
        if node.moments is None:
            whole = [c for c in columns if isinstance(c, BinnedNumbers) and not c.has_missing]
            node.moments = {column.index: [0] * column.missing for column in whole}
            by_row = columns[0].by_row
            for start in range(0, len(node.rows), _BLOCK):
                rows = node.rows[start : start + _BLOCK]
                packed, codes = pick(self.packed, rows), b"".join(pick(by_row.rows, rows))
                for at, totals in node.moments.items():
                    for code, amount in zip(codes[at :: by_row.width], packed):
                        totals[code] += amount
        return node.moments

    def _gain_and_bins(
        self, node: VarianceNode, moments: list[int]
    ) -> tuple[float, list[tuple[float, int, float]]]:
        """The best gain between bins, and each bin's bound on the gain, count and residual."""
        size, fewest, unit = len(node.rows), node.objective.min_samples_leaf, self.unit
        count_mask, sum_mask = (1 << _COUNT) - 1, (1 << _SUM) - 1
        mean = (sum(moments) >> _COUNT & sum_mask) // size
        bins = [(ANY_GAIN, 0, 0.0)] * len(moments)
        best, excess, left = ANY_GAIN, 0.0, 0
        for code, packed in compress(enumerate(moments), moments):
            count, total = packed & count_mask, packed >> _COUNT & sum_mask
            centred, right = total - count * mean, size - left - count
            norm = math.sqrt((packed >> _COUNT + _SUM) - mean * (total + centred)) * unit
            residual = centred * unit
            reach = abs(excess + residual / 2) + norm * math.sqrt(count) / 2
            # At either end there may be just a few rows, but e^2 / n is at most their squares.
            on_left = reach * reach / left if left else norm * norm
            on_right = reach * reach / right if right else norm * norm
            bins[code] = on_left + on_right, count, residual
            excess, left = excess + residual, left + count
            if left >= fewest <= right and (gain := excess * excess * size / (left * right)) > best:
                best = gain
        return best, bins


def within_bounds(node: VarianceNode, column: BinnedNumbers, to_beat: float) -> Cut | None:
    """The exact search, which sorts the rows of just those bins that could win."""
    bounded = node.bounded[column.index]
    is_open = bytes([bound + node.tolerance > to_beat for bound, _, _ in bounded])
    rows = compress(node.rows, node.codes(column).translate(is_open.ljust(256)))
    opened = iter(node.row_bins(sorted(rows, key=column.keys.__getitem__), column.keys))
    bins: list[Bin] = []
    for wanted, (_, count, residual) in zip(is_open, bounded):
        if wanted:
            bins += islice(opened, count)
        elif count:  # It joins the bin before it, since no cut beside it can win.
            bins.append((bins[-1][0] if bins else None, count, count, residual))
    return node.scan(bins, to_beat)
