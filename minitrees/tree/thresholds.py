"""The best threshold on a numeric column, and the branches that it makes.

Gaps sort last, so they first go right, and the last cut asks "is it missing?". If the node has
any, the search runs again with them at the front.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate, compress
from random import Random

from ..core.text import short_between
from .bisection import Block, bisect_cuts
from .cases import Cases, distinct, pick
from .coding import Numbers
from .criteria import Cell, Cut, Judge, Scan, SumJudge
from .predicates import GAPS_FAIL, GAPS_PASS, GAPS_PASS_SILENTLY, Interval, Predicate
from .sweeps import sweep_classes, sweep_sums

# A cut's `test`: the values on both sides of it, where the gaps go, and the last code on the left.
_NO_GAPS, _GAPS_LEFT, _GAPS_RIGHT = range(3)
_FEW_CODES = 8  # counting each of them is quicker than bisection
_FLAG_AT_MOST = [b"\1" * (code + 1) + b"\0" * (255 - code) for code in range(256)]


def best_threshold(
    cases: Cases, column: Numbers, judge: Judge, bar: float, rough: bool = False
) -> Cut | None:
    """The best cut that beats the bar. A `rough` search stays with bins that it could open."""
    sheet, size = cases.sheet, len(cases.rows)
    if not column.binned:
        exact, by_sweep = False, size < sheet.sweep_below
    else:
        exact = size < sheet.exact_below and not rough
        by_sweep = exact and (size < sheet.sweep_below or not (sheet.by_counts and sheet.by_sums))
    if by_sweep:
        return _search_rows(cases, column, judge, bar)
    return _search_codes(cases, column, judge, bar, exact)


def _search_rows(cases: Cases, column: Numbers, judge: Judge, bar: float) -> Cut | None:
    order, keys = cases.order(column), column.keys
    highest = keys[order[-1]]
    if keys[order[0]] == highest:
        return None
    best = sweep(cases, order, keys, judge, bar)
    gaps = _NO_GAPS
    if highest == math.inf:
        first_gap = pick(keys, order).index(math.inf)
        bar = best[0] + judge.slack if best else bar
        better = sweep(cases, order[first_gap:] + order[:first_gap], keys, judge, bar)
        best, gaps = (better, _GAPS_LEFT) if better else (best, _GAPS_RIGHT)
    return best and Cut(best[0], (best[1], best[2], gaps, None), (best[3], judge.weight - best[3]))


def sweep(cases: Cases, order: list[int], keys: Sequence[float], judge: Judge, bar: float) -> Scan:
    """The best cut between rows in this order, by the quickest loop that fits."""
    sheet = cases.sheet
    if sheet.by_entropy or (sheet.weights and not sheet.by_sums):
        return judge.scan(cases.cells(pick(keys, order), order), bar)
    if sheet.weights:
        lefts = accumulate(pick(sheet.weights, order), initial=0.0)
        scales = sheet.scales(lefts, judge.weight, len(order))
    else:
        scales = cases.scales = cases.scales or sheet.even_scales(len(order))
    if sheet.by_sums:
        return sweep_sums(order, keys, scales, cases.centred(), bar, judge.slack)
    return sweep_classes(order, keys, scales, sheet.targets, cases.counts, bar, judge.slack)


def _search_codes(
    cases: Cases, column: Numbers, judge: Judge, bar: float, exact: bool
) -> Cut | None:
    codes = cases.codes(column)
    present = distinct(codes)
    bisecting = cases.sheet.by_counts and (exact or len(present) > _FEW_CODES)
    cells: list[Cell] = []
    cut = None
    for gaps in (_GAPS_RIGHT, _GAPS_LEFT) if present[-1] == column.gap else (_NO_GAPS,):
        if not (bisecting and isinstance(judge, SumJudge)):
            cells = cells or cases.tally(codes)
            best = judge.scan(_gaps_first(cells, column.gap) if gaps == _GAPS_LEFT else cells, bar)
        elif gaps != _GAPS_LEFT or len(present) > 1:
            zeros, ones = codes[: cases.counts[0]], codes[cases.counts[0] :]
            head = 0, 0
            if gaps == _GAPS_LEFT:
                present, head = present[:-1], (zeros.count(column.gap), ones.count(column.gap))
            best, blocks = bisect_cuts(zeros, ones, present, head, judge, bar)
            if exact:
                best = (
                    _open_bins(cases, column, codes, present, blocks, judge, bar)
                    if blocks
                    else None
                )
        if best:
            gain, below, above, weight = best
            if exact:
                test = below, above, gaps, None
            else:
                test = column.tops[below], column.bottoms[above], gaps, below
            cut, bar = Cut(gain, test, (weight, judge.weight - weight)), gain + judge.slack
    return cut


def _gaps_first(cells: list[Cell], gap: int) -> list[Cell]:
    return sorted(cells, key=lambda cell: cell[0] != gap)


def _open_bins(
    cases: Cases,
    column: Numbers,
    codes: bytes,
    present: bytes,
    blocks: list[Block],
    judge: Judge,
    bar: float,
) -> Scan:
    """The exact search, over the rows of just those bins that bisection could not rule out."""
    start, _, zeros_before, ones_before, _, _ = min(blocks)
    low, high = present[start], present[max(blocks)[0]]
    flags = codes.translate((b"\0" * low + b"\1" * (high + 1 - low)).ljust(256, b"\0"))
    order = sorted(compress(cases.rows, flags), key=column.keys.__getitem__)
    keys, before = pick(column.keys, order), zeros_before + ones_before
    return judge.scan([(keys[0], before, before, ones_before), *cases.cells(keys, order)], bar)


def random_threshold(
    cases: Cases, column: Numbers, judge: Judge, bar: float, rng: Random
) -> Cut | None:
    """A cut drawn evenly between the lowest and highest value, as extremely random trees do."""
    keys = pick(column.keys, cases.rows)
    low, high = min(keys), max(keys)
    if low == high:
        return None
    has_gaps = high == math.inf
    if has_gaps:
        high = max(filter(math.isfinite, keys))
    # The threshold is a short decimal within a random thousandth of the range.
    share = 0.999 * rng.random()
    ends = [min(high, max(low, low * (1 - s) + high * s)) for s in (share, share + 0.001)]
    threshold = short_between(ends[0], ends[1], leeway=0.5) if ends[0] < high else low
    sides = bytes([0 if key <= threshold else 1 if key <= high else 2 for key in keys])
    cells = cases.tally(sides)
    cut = None
    for gaps in (_GAPS_RIGHT, _GAPS_LEFT) if has_gaps else (_NO_GAPS,):
        if best := judge.scan(_gaps_first(cells, 2) if gaps == _GAPS_LEFT else cells, bar):
            gain, below, above, weight = best
            test = threshold, math.inf if 2 in (below, above) else threshold, gaps, None
            cut, bar = Cut(gain, test, (weight, judge.weight - weight)), gain + judge.slack
    return cut


def threshold_test(cases: Cases, column: Numbers, cut: Cut) -> tuple[Predicate, Predicate, bytes]:
    """The predicates of the two branches, and a flag for each row that takes the first."""
    below, above, gaps, code = cut.test
    name, keys, inf = column.name, column.keys, math.inf
    if above == inf or below == inf:
        flags = bytes([keys[row] == inf for row in cases.rows])
        return Interval(name, inf, inf, GAPS_PASS), Interval(name), flags
    threshold = short_between(below, above)
    if gaps == _GAPS_LEFT:
        flags = bytes([not threshold < keys[row] < inf for row in cases.rows])
    elif code is None:
        flags = bytes([keys[row] <= threshold for row in cases.rows])
    else:
        flags = cases.codes(column).translate(_FLAG_AT_MOST[code])
    gaps_left = gaps == _GAPS_LEFT if gaps else cases.is_larger(flags)
    passing = GAPS_PASS if gaps else GAPS_PASS_SILENTLY
    left = Interval(name, -inf, threshold, passing if gaps_left else GAPS_FAIL)
    return left, Interval(name, threshold, inf, GAPS_FAIL if gaps_left else passing), flags
