"""The best threshold on a numeric column.

Missing values sort last, so at first they go right, and the last cut asks "is it missing?". If the
node has any, the search runs again with them on the left. It then walks down from the top.
"""

from __future__ import annotations

import math
from random import Random

from ..core.text import short_between
from ..data.columns import pick
from ..data.table import Table
from .binning import BinnedColumn, BinnedNumbers, BinnedTable
from .choice import ColumnTest
from .node import ANY_GAIN, Cut, Node
from .predicates import MISSING_FAILS, MISSING_PASSES, Interval, Predicate

_MISSING = 2  # beside a random threshold, a row's code is 0 below it, 1 above it, or this


class Threshold(ColumnTest):
    """A cut between two values. `missing_left` is None if the node has no missing value."""

    __slots__ = ("above", "below", "missing_left")
    column: BinnedNumbers

    def __init__(self, column: BinnedNumbers, cut: Cut, missing_left: bool | None) -> None:
        self.column, self.gain, self.left_weight = column, cut.gain, cut.left_weight
        self.below, self.above, self.missing_left = cut.below, cut.above, missing_left

    def sides(self, node: Node) -> tuple[tuple[Predicate, Predicate], bytes]:
        column, below, above, inf = self.column, self.below, self.above, math.inf
        name, keys, missing_left = column.name, column.keys, self.missing_left
        if above == inf or below == inf:
            flags = bytes([keys[row] == inf for row in node.rows])
            return (Interval(name, inf, inf, MISSING_PASSES), Interval(name)), flags
        if missing_left:
            flags = bytes([not below < keys[row] < inf for row in node.rows])
        else:
            flags = node.at_most(column, below)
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
    """Finds thresholds by a sweep over the sorted rows, which is exact.

    With `max_bins`, a node of at least `bin_factor * max_bins` rows is cut only between bins.
    """

    def __init__(self, max_bins: int | None = None, bin_factor: float = 0.0) -> None:
        self.max_bins = max_bins
        self.coded_from = bin_factor * max_bins if max_bins else math.inf  # rows

    def bin(self, table: Table, pool_rare: bool = False) -> BinnedTable:
        """The table, with codes for its numbers if any node is large enough to use them."""
        needs_codes = len(table) >= self.coded_from
        return BinnedTable(table, self.max_bins if needs_codes else None, pool_rare)

    def worth_testing(self, node: Node, columns: list[BinnedColumn]) -> list[BinnedColumn]:
        """All of them. A quicker search can tell that some cannot have the best test."""
        return columns

    def best(
        self, node: Node, column: BinnedNumbers, to_beat: float = ANY_GAIN
    ) -> Threshold | None:
        """The best threshold on a column, if it gains more than `to_beat`."""
        search = between_rows if len(node.rows) < self.coded_from else self.by_codes
        cut = search(node, column, to_beat, False)
        if not (column.has_missing and node.has_missing(column)):
            return Threshold(column, cut, None) if cut else None
        if better := search(node, column, cut.gain + node.tolerance if cut else to_beat, True):
            return Threshold(column, better, True)
        return Threshold(column, cut, False) if cut else None

    def by_codes(
        self, node: Node, column: BinnedNumbers, to_beat: float, missing_left: bool
    ) -> Cut | None:
        """The best cut between bins."""
        bins = node.histogram(node.codes(column))
        if missing_left:
            bins = [bin_ for bin_ in reversed(bins) if bin_[0] != column.missing]
        if cut := node.scan(bins, to_beat):
            cut = cut.mirrored(node.stats.weight) if missing_left else cut
            cut.below, cut.above = column.tops[cut.below], column.bottoms[cut.above]
        return cut


def between_rows(
    node: Node, column: BinnedNumbers, to_beat: float, missing_left: bool
) -> Cut | None:
    order, keys = node.sorted_by(column), column.keys
    highest = keys[order[-1]]
    if keys[order[0]] == highest:
        return None
    if highest < math.inf:
        return node.sweep(order, keys, to_beat)
    # No cut falls among the missing values.
    present = pick(keys, order).index(math.inf)
    if not missing_left:
        return node.sweep(order[: present + 1], keys, to_beat)
    cut = node.sweep(order[present - 1 :: -1], keys, to_beat)
    return cut.mirrored(node.stats.weight) if cut else None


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
        if missing_left:
            bins.sort(key=lambda bin_: bin_[0] != _MISSING)
        if cut := node.scan(bins, to_beat):
            above = math.inf if _MISSING in (cut.below, cut.above) else threshold
            cut.below, cut.above = threshold, above
            best, to_beat = Threshold(column, cut, missing_left), cut.gain + node.tolerance
    return best
