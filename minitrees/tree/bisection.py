"""Branch and bound over the cuts of a binned column, for two classes without weights.

Gini and entropy gains are convex in the counts on the left. So no cut inside a block of codes
beats the better of two ideal ones: all the block's 0s on the left and its 1s on the right, or the
reverse. Blocks that cannot win are dropped, and the others are halved. A dozen cuts usually decide.
"""

from __future__ import annotations

import math
from itertools import compress
from typing import NamedTuple

from .binning import AT_MOST, BinnedColumn, BinnedNumbers, count_ones, distinct
from .fast import CountingTwoClassNode
from .node import Bin, Cut


class OpenBin(NamedTuple):
    """A bin that was not ruled out."""

    code: int
    bound: float  # the most that a cut in it or beside it can gain
    rows_before: int
    ones_before: int
    size: int


def bisect_codes(
    node: CountingTwoClassNode, column: BinnedNumbers, to_beat: float, missing_left: bool
) -> tuple[Cut | None, list[OpenBin]]:
    """The best cut between codes, and the bins that may hide a better one."""
    codes, gain_of, fewest = node.codes(column), node.gain_of, node.objective.min_samples_leaf
    zeros, ones, present = codes[: node.counts[0]], codes[node.counts[0] :], distinct(codes)
    first_zeros = first_ones = 0
    if missing_left:
        present = present[:-1]
        first_zeros, first_ones = zeros.count(column.missing), ones.count(column.missing)
    best, floor, bins = None, to_beat, []
    blocks = [(0, len(present), first_zeros, first_ones, len(zeros), len(ones))] if present else []
    for start, end, zeros_before, ones_before, zeros_after, ones_after in blocks:
        zeros_first = gain_of(zeros_after + ones_before, ones_before)
        ones_first = gain_of(zeros_before + ones_after, ones_after)
        if zeros_first <= floor and ones_first <= floor:
            continue
        if end - start == 1:
            if column.coarse and present[start] != column.missing:
                before, after = zeros_before + ones_before, zeros_after + ones_after
                bound = max(zeros_first, ones_first)
                bins.append(OpenBin(present[start], bound, before, ones_before, after - before))
            continue
        middle = (start + end) >> 1
        at_most = AT_MOST[present[middle - 1]]
        left_zeros = first_zeros + count_ones(zeros.translate(at_most))
        left_ones = first_ones + count_ones(ones.translate(at_most))
        left = left_zeros + left_ones
        gain = gain_of(left, left_ones)
        # Of equal cuts, a sweep keeps the lowest or, with missing values on the left, the highest.
        wins_tie = best is not None and gain > floor and (left > best.left_weight) == missing_left
        if (gain > to_beat or wins_tie) and fewest <= left <= len(codes) - fewest:
            best = Cut(gain, present[middle - 1], present[middle], left)
            # The floor stays just below this cut, to keep the bins on both its sides.
            to_beat, floor = gain + node.tolerance, gain - node.tolerance
        blocks.append((start, middle, zeros_before, ones_before, left_zeros, left_ones))
        blocks.append((middle, end, left_zeros, left_ones, zeros_after, ones_after))
    return best, [found for found in bins if found.bound > floor]


def bisect_exactly(
    node: CountingTwoClassNode, column: BinnedNumbers, to_beat: float, missing_left: bool
) -> Cut | None:
    """The exact search, which sorts the rows of just those bins that were not ruled out."""
    _, open_bins = bisect_codes(node, column, to_beat, missing_left)
    if not open_bins:
        return None
    codes, is_open = node.codes(column), bytearray(256)
    for found in open_bins:
        is_open[found.code] = 1
    order = sorted(compress(node.rows, codes.translate(is_open)), key=column.keys.__getitem__)
    row_bins = list(node.row_bins(order, column.keys))
    bins: list[Bin] = []
    start = passed = ones_passed = 0
    for _, _, before, ones_before, size in sorted(open_bins):
        # One bin stands for all the closed ones before this, where no cut can win.
        last_key, skipped = column.keys[order[max(0, start - 1)]], before - passed
        opened = row_bins[start : start + size]
        bins += [(last_key, skipped, skipped, ones_before - ones_passed), *opened]
        ones_passed = ones_before + sum([label for _, _, _, label in opened])
        start, passed = start + size, before + size
    if missing_left:  # Walk down from the top, as a sweep does.
        above = len(codes) - passed
        bins.append((column.keys[order[-1]], above, above, node.counts[1] - ones_passed))
        cut = node.scan(reversed(bins), to_beat)
        return cut.mirrored(len(codes)) if cut else None
    if passed + codes.count(column.missing) == len(codes):
        bins.append((math.inf, 0, 0, 0))  # the cut just before the missing values
    return node.scan(bins, to_beat)


def contenders(
    node: CountingTwoClassNode, columns: list[BinnedColumn], to_beat: float
) -> tuple[list[BinnedColumn], float]:
    """Before any bin is opened: the columns that could win, and a gain that the winner beats."""
    bounds = {}
    for column in columns:
        if isinstance(column, BinnedNumbers) and column.coarse:
            bins: list[OpenBin] = []
            for missing_left in (False, True) if node.has_missing(column) else (False,):
                best, open_bins = bisect_codes(node, column, to_beat, missing_left)
                bins += open_bins
                to_beat = max(to_beat, best.gain - node.tolerance) if best else to_beat
            bounds[column.index] = max([found.bound for found in bins], default=to_beat)
    return [column for column in columns if bounds.get(column.index, math.inf) > to_beat], to_beat
