"""Branch and bound over the cuts of a coded column, for two classes.

Gain is convex in the counts on the left. So no cut inside a block of codes beats the better of
two ideal ones: all the block's 0s on the left and its 1s on the right, or the reverse. Blocks
that cannot beat the bar are dropped, and the others are halved. A dozen cuts usually decide.
"""

from __future__ import annotations

import math
from itertools import compress
from typing import Any

from ...data.columns import pick
from .cases import Cases
from .coding import Coded, Numbers
from .judges import Cell, Scan
from .tallies import AT_MOST, count_ones, distinct

# A bin that was not ruled out: its code, the most that a cut in or beside it can gain, the rows
# and the 1s on the left before it, and its own rows.
Bin = tuple[int, float, int, int, int]


def bisect_codes(
    cases: Cases, column: Numbers, judge: Any, bar: float, gaps_first: bool
) -> tuple[Scan, list[Bin]]:
    """The best cut between codes that beats the bar, and the bins that may hide a better one."""
    codes, gain_of = cases.codes(column), judge.gain
    zeros, ones, present = codes[: cases.counts[0]], codes[cases.counts[0] :], distinct(codes)
    gap_zeros = gap_ones = 0
    if gaps_first:
        present, gap_zeros, gap_ones = present[:-1], zeros.count(column.gap), ones.count(column.gap)
    best, to_beat, bins = None, bar, []
    blocks = [(0, len(present), gap_zeros, gap_ones, len(zeros), len(ones))] if present else []
    for start, end, zeros_before, ones_before, zeros_after, ones_after in blocks:
        zeros_first = gain_of(zeros_after + ones_before, ones_before)
        ones_first = gain_of(zeros_before + ones_after, ones_after)
        if zeros_first <= bar and ones_first <= bar:
            continue
        if end - start == 1:
            if present[start] == column.gap:  # no cut falls among the gaps
                continue
            before, after = zeros_before + ones_before, zeros_after + ones_after
            bound = max(zeros_first, ones_first)
            bins.append((present[start], bound, before, ones_before, after - before))
            continue
        middle = (start + end) >> 1
        at_most = AT_MOST[present[middle - 1]]
        left_zeros = gap_zeros + count_ones(zeros.translate(at_most))
        left_ones = gap_ones + count_ones(ones.translate(at_most))
        gain = gain_of(left_zeros + left_ones, left_ones)
        if gain > to_beat and judge.fewest <= left_zeros + left_ones <= judge.most:
            best = gain, present[middle - 1], present[middle], left_zeros + left_ones
            # The bar stays just below it, to keep the bins on both its sides.
            to_beat, bar = gain + judge.slack, gain - judge.slack
        blocks.append((start, middle, zeros_before, ones_before, left_zeros, left_ones))
        blocks.append((middle, end, left_zeros, left_ones, zeros_after, ones_after))
    return best, [found for found in bins if found[1] > bar]


def bisect_exactly(cases: Cases, column: Numbers, judge: Any, bar: float, gaps_first: bool) -> Scan:
    """The exact search, which sorts the rows of just those bins that were not ruled out."""
    bins = sorted(bisect_codes(cases, column, judge, bar, gaps_first)[1])
    if not bins:
        return None
    is_open = bytearray(256)
    for code, *_ in bins:
        is_open[code] = 1
    rows = compress(cases.rows, cases.codes(column).translate(is_open))
    order = sorted(rows, key=column.keys.__getitem__)
    keys = pick(column.keys, order)
    opened = list(cases.cells(keys, order))
    cells: list[Cell] = []
    start = passed = ones_passed = 0
    for _, _, before, ones_before, size in bins:
        # One cell stands for the closed bins before this one, where no cut can win.
        skipped = before - passed
        cells.append((keys[max(0, start - 1)], skipped, skipped, ones_before - ones_passed))
        cells += opened[start : start + size]
        ones_passed = ones_before + sum([cell[3] for cell in opened[start : start + size]])
        start, passed = start + size, before + size
    if not gaps_first and passed + cases.codes(column).count(column.gap) == len(cases.rows):
        cells.append((math.inf, 0, 0, 0))  # the cut just before the gaps
    best: Scan = judge.scan(cells, bar)
    return best


def contenders(
    cases: Cases, columns: list[Coded], judge: Any, bar: float
) -> tuple[list[Coded], float]:
    """Before any bin is opened: the columns that could win, and a bar that the winner beats."""
    bounds = {}
    for column in columns:
        if isinstance(column, Numbers) and column.binned:
            bins: list[Bin] = []
            for gaps_first in (False, True) if cases.has_gaps(column) else (False,):
                best, found = bisect_codes(cases, column, judge, bar, gaps_first)
                bins += found
                bar = max(bar, best[0] - judge.slack) if best else bar
            bounds[column.index] = max([found[1] for found in bins], default=bar)
    return [c for c in columns if c.index not in bounds or bounds[c.index] > bar], bar
