"""The best threshold on a numeric column.

Missing values sort last, so at first they go right, and the last cut asks "is it missing?". If the
node has any, the search runs again with them on the left.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, Optional, cast

from ..core.text import short_between
from ..data.columns import pick
from ..data.table import Table
from .binning import AT_MOST, MOST_BINS, BinnedColumn, BinnedNumbers, BinnedTable
from .bisection import bisect_codes, bisect_exactly, contenders
from .choice import BinaryTest
from .fast import CountingNode, TwoClassNode
from .node import ANY_GAIN, Bin, Cut, Node, Objective
from .predicates import MISSING_FAILS, MISSING_PASSES, Interval, Predicate

_FEW_CODES = 8  # counting each of them is quicker than bisection
_MISSING = 2  # beside a random threshold, a row's code is 0 below it, 1 above it, or this

# Takes a node, a column, the gain to beat, and whether missing values go left.
_Search = Callable[[Any, BinnedNumbers, float, bool], Optional[Cut]]


class Threshold(BinaryTest):
    """A cut between two values. `missing_left` is None if the node has no missing value."""

    __slots__ = ("cut", "missing_left")
    column: BinnedNumbers

    def __init__(self, column: BinnedNumbers, cut: Cut, missing_left: bool | None) -> None:
        self.column, self.gain, self.cut, self.missing_left = column, cut.gain, cut, missing_left

    def branch_weights(self, node: Node) -> Sequence[float]:
        return self.cut.left_weight, node.stats.weight - self.cut.left_weight

    def sides(self, node: Node) -> tuple[tuple[Predicate, Predicate], bytes]:
        column, below, above, inf = self.column, self.cut.below, self.cut.above, math.inf
        name, keys, missing_left = column.name, column.keys, self.missing_left
        if above == inf or below == inf:
            flags = bytes([keys[row] == inf for row in node.rows])
            return (Interval(name, inf, inf, MISSING_PASSES), Interval(name)), flags
        if missing_left:
            flags = bytes([not below < keys[row] < inf for row in node.rows])
        elif node.joined_codes and below in column.code_of_top:
            flags = node.codes(column).translate(AT_MOST[column.code_of_top[below]])
        else:
            flags = bytes([keys[row] <= below for row in node.rows])
        if missing_left is None:  # one that turns up later follows the larger branch
            missing_left = 2 * node.weight_of(flags) >= node.stats.weight
        key = below, above, missing_left
        if key not in column.predicates:
            threshold, passes = short_between(below, above), column.passes
            column.predicates[key] = (
                Interval(name, -inf, threshold, passes if missing_left else MISSING_FAILS),
                Interval(name, threshold, inf, MISSING_FAILS if missing_left else passes),
            )
        return column.predicates[key], flags


class ThresholdSearch:
    """Finds thresholds by the quickest way for a node's size: a sweep, a histogram or bisection.

    The search is exact, except that with `max_bins` a node of at least `bin_factor * max_bins`
    rows is cut only between bins. `keep_orders` says that nodes will inherit sorted rows.
    """

    def __init__(
        self,
        objective: Objective,
        max_bins: int | None = None,
        bin_factor: float = 0.0,
        keep_orders: bool = True,
    ) -> None:
        kind, self.max_bins = objective.node_type, max_bins
        self.exact_below = bin_factor * max_bins if max_bins else math.inf
        # The sizes below which sorted rows beat counted codes were found by timing.
        self.sweep_below = 2000 if max_bins else math.inf
        if issubclass(kind, CountingNode) and not objective.weights:
            self.sweep_below = (250 if keep_orders else 80) if kind.sweeps_quickly else 40
        self.bisects = issubclass(kind, TwoClassNode) and not objective.weights
        self._inside_bins: _Search = bisect_exactly if self.bisects else _between_rows

    def bin(self, table: Table, pool_rare: bool = False) -> BinnedTable:
        """The table, with codes for its numbers if any node is large enough to use them."""
        needs_codes = len(table) >= min(self.sweep_below, self.exact_below)
        return BinnedTable(table, (self.max_bins or MOST_BINS) if needs_codes else None, pool_rare)

    def shortlist(
        self, node: Node, columns: list[BinnedColumn]
    ) -> tuple[list[BinnedColumn], float]:
        """The columns that could have the most gain, and a gain that the best of them beats."""
        if self.bisects and self.sweep_below <= len(node.rows) < self.exact_below:
            return contenders(cast(TwoClassNode, node), columns, ANY_GAIN)
        return columns, ANY_GAIN

    def best(
        self, node: Node, column: BinnedNumbers, to_beat: float = ANY_GAIN
    ) -> Threshold | None:
        """The best threshold on a column, if it gains more than `to_beat`."""
        size = len(node.rows)
        search: _Search
        if column.coarse and size >= self.exact_below:
            search = self._between_bins
        elif size < self.sweep_below:
            search = _between_rows
        elif column.coarse:
            search = self._inside_bins
        else:
            search = self._between_bins
        cut = search(node, column, to_beat, False)
        if not (column.has_missing and node.has_missing(column)):
            return Threshold(column, cut, None) if cut else None
        if better := search(node, column, cut.gain + node.tolerance if cut else to_beat, True):
            return Threshold(column, better, True)
        return Threshold(column, cut, False) if cut else None

    def _between_bins(
        self, node: Any, column: BinnedNumbers, to_beat: float, missing_left: bool
    ) -> Cut | None:
        if self.bisects and column.missing > _FEW_CODES:
            cut, _ = bisect_codes(node, column, to_beat, missing_left)
        else:
            bins = node.histogram(node.codes(column))
            cut = node.scan(_code_first(bins, column.missing) if missing_left else bins, to_beat)
        if cut:
            cut.below, cut.above = column.tops[cut.below], column.bottoms[cut.above]
        return cut


def _between_rows(
    node: Node, column: BinnedNumbers, to_beat: float, missing_left: bool
) -> Cut | None:
    order, keys = node.sorted_by(column), column.keys
    highest = keys[order[-1]]
    if keys[order[0]] == highest:
        return None
    if highest < math.inf:
        return node.sweep(order, keys, to_beat)
    # No cut falls among the missing values. With them on the left, walk down from the top.
    present = pick(keys, order).index(math.inf)
    if not missing_left:
        return node.sweep(order[: present + 1], keys, to_beat)
    cut = node.sweep(order[present - 1 :: -1], keys, to_beat)
    return Cut(cut.gain, cut.above, cut.below, node.stats.weight - cut.left_weight) if cut else None


def _code_first(bins: list[Bin], code: int) -> list[Bin]:
    return sorted(bins, key=lambda bin_: bin_[0] != code)


def random_threshold(
    rng: Random, node: Node, column: BinnedNumbers, to_beat: float
) -> Threshold | None:
    """A cut drawn evenly between the lowest and highest value (Geurts et al., 2006)."""
    keys = pick(column.keys, node.rows)
    low, high = min(keys), max(keys)
    if low == high:
        return None
    has_missing = high == math.inf
    if has_missing:
        high = max(filter(math.isfinite, keys))
    # The threshold is a short decimal within a random thousandth of the range.
    share = 0.999 * rng.random()
    ends = [min(high, max(low, low * (1 - s) + high * s)) for s in (share, share + 0.001)]
    threshold = short_between(ends[0], ends[1], leeway=0.5) if ends[0] < high else low
    codes = bytes([0 if key <= threshold else 1 if key <= high else _MISSING for key in keys])
    bins, best = node.histogram(codes), None
    for missing_left in (False, True) if has_missing else (None,):
        if cut := node.scan(_code_first(bins, _MISSING) if missing_left else bins, to_beat):
            above = math.inf if _MISSING in (cut.below, cut.above) else threshold
            cut.below, cut.above = threshold, above
            best, to_beat = Threshold(column, cut, missing_left), cut.gain + node.tolerance
    return best
