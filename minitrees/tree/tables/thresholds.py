"""The best threshold on a numeric column, and the branches that it makes.

Gaps sort last, so they first go right, and the last cut asks "is it missing?". If the node has
any, the search runs again with them on the left.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from ...core.text import short_between
from ...data.columns import pick
from ..predicates import MISSING_FAILS, MISSING_PASSES, MISSING_PASSES_SILENTLY, Interval, Predicate
from .bisection import bisect_codes, bisect_exactly
from .cases import Cases
from .coding import Numbers
from .judges import Cell, Cut, Judge, Scan
from .sweeps import out_of_reach, sweep_classes, sweep_sums
from .tallies import AT_MOST

# A cut's `test` is the values on both sides of it, and where the node's gaps go.
_NO_GAPS, _GAPS_LEFT, _GAPS_RIGHT = range(3)
_GAP = 2  # beside a random threshold, a row's code is 0 below it, 1 above it, or this
_FEW_CODES = 8  # counting each of them is quicker than bisection
_SHORTEST_STRIDE, _MOST_CLASSES_TO_STRIDE = 8, 32  # past these, a plain sweep is quicker


def best_threshold(cases: Cases, column: Numbers, judge: Judge, bar: float) -> Cut | None:
    """The best cut that beats the bar: among sorted rows in a small node, else among codes."""
    sheet, size = cases.sheet, len(cases.rows)
    if not column.binned:
        search = _search_rows if size < sheet.sweep_below else _search_codes
    elif size >= sheet.exact_below:
        search = _search_codes
    else:
        search = bisect_exactly if size >= sheet.bisect_from else _search_rows
    best, gaps = search(cases, column, judge, bar, False), _NO_GAPS
    if column.has_gaps and cases.has_gaps(column):
        better = search(cases, column, judge, best[0] + judge.slack if best else bar, True)
        best, gaps = (better, _GAPS_LEFT) if better else (best, _GAPS_RIGHT)
    return best and judge.cut(best[0], (best[1], best[2], gaps), best[3])


def _search_rows(cases: Cases, column: Numbers, judge: Judge, bar: float, gaps_first: bool) -> Scan:
    order, keys = cases.order(column), column.keys
    if keys[order[0]] == keys[order[-1]]:
        return None
    if keys[order[-1]] < math.inf:
        return sweep(cases, order, keys, judge, bar)
    # No cut falls among the gaps. With them on the left, walk down from the top instead.
    present = pick(keys, order).index(math.inf)
    if not gaps_first:
        return sweep(cases, order[: present + 1], keys, judge, bar)
    best = sweep(cases, order[present - 1 :: -1], keys, judge, bar)
    return best and (best[0], best[2], best[1], judge.weight - best[3])


def sweep(cases: Cases, order: list[int], keys: Sequence[float], judge: Judge, bar: float) -> Scan:
    """The best cut between rows in this order, by the quickest loop that fits."""
    sheet = cases.sheet
    if sheet.by_entropy or (sheet.weights and not sheet.by_sums):
        return judge.scan(cases.cells(pick(keys, order), order), bar)
    if sheet.weights:
        lefts = accumulate(pick(sheet.weights, order), initial=0.0)
        scales = sheet.scales(lefts, judge.weight, len(cases.rows))
    else:
        scales = cases.scales = cases.scales or sheet.even_scales(len(cases.rows))
    if sheet.by_sums:
        return sweep_sums(order, keys, scales, cases.centred(), bar, judge.slack)
    stride = _SHORTEST_STRIDE + 2 * len(cases.counts)
    if bar > 3 * stride and len(cases.counts) <= _MOST_CLASSES_TO_STRIDE:
        labels = bytes(pick(sheet.targets, order))
        if out_of_reach(labels, cases.counts, bar, stride):
            return None
    return sweep_classes(order, keys, scales, sheet.targets, *cases.class_terms(), bar, judge.slack)


def _search_codes(
    cases: Cases, column: Numbers, judge: Judge, bar: float, gaps_first: bool
) -> Scan:
    if column.gap > _FEW_CODES and cases.sheet.by_counts and cases.sheet.by_sums:
        best, _ = bisect_codes(cases, column, judge, bar, gaps_first)
    else:
        cells = cases.tally(cases.codes(column))
        best = judge.scan(_gaps_first(cells, column.gap) if gaps_first else cells, bar)
    return best and (best[0], column.tops[best[1]], column.bottoms[best[2]], best[3])


def _gaps_first(cells: list[Cell], gap: int) -> list[Cell]:
    return sorted(cells, key=lambda cell: cell[0] != gap)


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
    sides = bytes([0 if key <= threshold else 1 if key <= high else _GAP for key in keys])
    cells = cases.tally(sides)
    cut = None
    for gaps in (_GAPS_RIGHT, _GAPS_LEFT) if has_gaps else (_NO_GAPS,):
        if best := judge.scan(_gaps_first(cells, _GAP) if gaps == _GAPS_LEFT else cells, bar):
            gain, below, above, weight = best
            test = threshold, math.inf if _GAP in (below, above) else threshold, gaps
            cut, bar = judge.cut(gain, test, weight), gain + judge.slack
    return cut


def threshold_test(cases: Cases, column: Numbers, cut: Cut) -> tuple[Predicate, Predicate, bytes]:
    """The predicates of the two branches, and a flag for each row that takes the first."""
    below, above, gaps = cut.test
    name, keys, inf = column.name, column.keys, math.inf
    if above == inf or below == inf:
        flags = bytes([keys[row] == inf for row in cases.rows])
        return Interval(name, inf, inf, MISSING_PASSES), Interval(name), flags
    if gaps == _GAPS_LEFT:
        flags = bytes([not below < keys[row] < inf for row in cases.rows])
    elif cases.is_packed and column.codes and below in column.code_of_top:
        flags = cases.codes(column).translate(AT_MOST[column.code_of_top[below]])
    else:
        flags = bytes([keys[row] <= below for row in cases.rows])
    gaps_left = gaps == _GAPS_LEFT if gaps else cases.is_larger(flags)
    test = below, above, gaps_left, gaps
    if test not in column.predicates:
        threshold = short_between(below, above)
        passing = MISSING_PASSES if gaps else MISSING_PASSES_SILENTLY
        left = Interval(name, -inf, threshold, passing if gaps_left else MISSING_FAILS)
        right = Interval(name, threshold, inf, MISSING_FAILS if gaps_left else passing)
        column.predicates[test] = left, right
    left, right = column.predicates[test]
    return left, right, flags
