"""Finding thresholds by the quickest way for a node's size: a sweep, a histogram or bisection."""

from __future__ import annotations

import math
from typing import Any, cast

from ..core.events import wanted
from ..core.parts import has
from ..data.table import Table
from .binning import MOST_BINS, BinnedColumn, BinnedNumbers, BinnedTable, keep_by_row
from .bisection import bisect_codes, bisect_exactly, contenders
from .bounds import Moments, within_bounds
from .criteria import Criterion
from .fast import CountingNode, CountingTwoClassNode, QuickObjective, VarianceNode, objective_for
from .node import ANY_GAIN, Cut, Node, Objective
from .target import Target
from .thresholds import ThresholdSearch, between_rows

_FEW_CODES = 8  # counting each of them is quicker than bisection
_TINY_NODE = 8  # rows
_LARGE_TABLE, _LARGE_NODE = 20_000, 1500  # rows, from which bounds are quicker than sweeps


def objective_and_search(target: Target, criterion: Criterion) -> tuple[Objective, ThresholdSearch]:
    """The quickest pair that this copy of the package has. All find the same thresholds."""
    if not has("speed"):
        return Objective(target, criterion), ThresholdSearch()
    objective = objective_for(target, criterion)
    return objective, QuickSearch(objective)


class QuickSearch(ThresholdSearch):
    """It finds the thresholds that the plain search would."""

    def __init__(
        self, objective: QuickObjective, max_bins: int | None = None, bin_factor: float = 0.0
    ) -> None:
        super().__init__(max_bins, bin_factor)
        kind, self.exact_below = objective.node_type, self.coded_from
        # The sizes below which sorted rows beat counted codes were found by timing.
        self.sweep_below = 2000 if max_bins else math.inf
        if issubclass(kind, CountingNode) and not objective.weights:
            after_sweeps = 250 if objective.keeps_orders else 80
            self.sweep_below = after_sweeps if kind.sweeps_quickly else 40
        self.bisects = issubclass(kind, CountingTwoClassNode) and not objective.weights
        plain_regression = not (objective.classes or objective.weights or max_bins)
        large = len(objective.values) >= _LARGE_TABLE and objective.keeps_orders
        self.bounds = Moments(objective.values) if plain_regression and large else None
        self.max_bins = max_bins or MOST_BINS
        self.coded_from = _LARGE_NODE if self.bounds else min(self.sweep_below, self.exact_below)

    def bin(self, table: Table, pool_rare: bool = False) -> BinnedTable:
        """A search that can only sweep a column of many values needs no codes for it."""
        needs_all = self.bisects or self.bounds or self.exact_below < math.inf
        if needs_all or len(table) < self.coded_from:
            return super().bin(table, pool_rare)
        binned = BinnedTable(table, None, pool_rare)
        for column in binned.columns:
            if isinstance(column, BinnedNumbers):
                column.coarse = len(set(column.keys[: 4 * MOST_BINS])) > MOST_BINS + 1
                if not column.coarse:
                    column.encode(MOST_BINS)
        keep_by_row(binned.columns, len(table))
        return binned

    def worth_testing(self, node: Node, columns: list[BinnedColumn]) -> list[BinnedColumn]:
        needs_every_gain = node.objective.criterion.by_ratio or wanted("trace")
        return columns if needs_every_gain else self.shortlist(node, columns)[0]

    def shortlist(
        self, node: Node, columns: list[BinnedColumn]
    ) -> tuple[list[BinnedColumn], float]:
        """The columns that could have the most gain, and a gain that the best of them beats."""
        if self.bisects and self.sweep_below <= len(node.rows) < self.exact_below:
            return contenders(cast(CountingTwoClassNode, node), columns, ANY_GAIN)
        if self.bounds and len(node.rows) >= _LARGE_NODE:
            return self.bounds.contenders(cast(VarianceNode, node), columns)
        return columns, ANY_GAIN

    def ceiling(self, node: Node) -> float:
        """A gain that no test can pass. In a tiny node, some column often reaches it."""
        rows, targets = node.rows, node.objective.values
        ideal, is_free = None, node.objective.min_samples_leaf == 1
        if is_free and 2 < len(rows) <= _TINY_NODE and isinstance(node, VarianceNode):
            ideal = node.sweep(sorted(rows, key=targets.__getitem__), targets, 0.0)
        return ideal.gain if ideal else node.stats.weight * node.stats.impurity

    def by_codes(
        self, node: Any, column: BinnedNumbers, to_beat: float, missing_left: bool
    ) -> Cut | None:
        if self.bounds and column.index in node.bounded:
            return within_bounds(node, column, to_beat)
        if column.coarse and len(node.rows) < self.exact_below:
            search = bisect_exactly if self.bisects else between_rows
            return search(node, column, to_beat, missing_left)
        if not column.coarse and len(node.rows) < self.sweep_below:
            return between_rows(node, column, to_beat, missing_left)
        if not self.bisects or column.missing <= _FEW_CODES:
            return super().by_codes(node, column, to_beat, missing_left)
        cut, _ = bisect_codes(node, column, to_beat, missing_left)
        if cut:
            cut.below, cut.above = column.tops[cut.below], column.bottoms[cut.above]
        return cut
