"""Quicker nodes for Gini, entropy and variance. They find the cuts that node.py would find.

Each uses the algebra of one criterion, so that moving a row across the cut costs a few
multiplications instead of two calls of the impurity. `objective_for` chooses among them, and
gives any other criterion the plain scan. All keep their rows sorted and count with built-ins.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, compress, repeat
from operator import mul, sub, truediv
from typing import Any, cast

from ..data.columns import pick
from .binning import AT_MOST, NOT, BinnedColumn, BinnedNumbers, count_each, count_ones, distinct
from .criteria import ENTROPY, GAIN_RATIO, GINI, VARIANCE, Criterion
from .node import TIE, Bin, Cut, Node, Objective, RegressionNode, Totals, TwoClassNode
from .target import NodeStats, Target

_LARGEST_CACHED_NODE = 200
_TINY = 9  # rows; so few are sorted afresh, since the search usually stops after a few columns


def objective_for(
    target: Target, criterion: Criterion, min_samples_leaf: int = 1
) -> QuickObjective:
    """The objective whose nodes search most quickly for this criterion."""
    two_classes = len(target.classes or ()) == 2
    node_type: type[Node] = _FastNode
    if criterion == VARIANCE:
        node_type = VarianceNode
    elif criterion == GINI:
        node_type = _TwoClassGiniNode if two_classes else _GiniNode
    elif criterion in (ENTROPY, GAIN_RATIO):
        node_type = _TwoClassEntropyNode if two_classes else _ManyClassNode
    return QuickObjective(target, criterion, min_samples_leaf, node_type)


class QuickObjective(Objective):
    """An objective that keeps what many of its nodes would otherwise work out again."""

    keeps_orders = True  # whether children take over their parent's sorted rows

    def __init__(
        self, target: Target, criterion: Criterion, min_samples_leaf: int, node_type: type[Node]
    ) -> None:
        super().__init__(target, criterion, min_samples_leaf)
        self.node_type = node_type
        self.stats_by_counts: dict[tuple[int, ...], NodeStats] = {}
        self.scales_by_size: dict[int, list[float]] = {}

    @cached_property
    def terms(self) -> Any:
        """`terms[x]` is x squared for Gini and x log x for entropy. Counts are looked up."""
        terms = _Squares() if self.criterion == GINI else _XLogX()
        return terms if self.weights else [terms[n] for n in range(len(self.values) + 1)]


class _Squares:
    def __getitem__(self, x: float) -> float:
        return x * x


class _XLogX:
    def __getitem__(self, x: float) -> float:
        return x * math.log2(x) if x > 0 else 0.0


class _FastNode(Node):
    objective: QuickObjective
    _scale_factor = 1.0
    _scales: list[float] | None = None

    def __init__(
        self,
        objective: QuickObjective,
        scratch: list[float],
        rows: list[int],
        counts: tuple[int, ...],
    ) -> None:
        self.objective, self.scratch, self.rows, self.counts = objective, scratch, rows, counts
        self.orders: dict[int, list[int]] = {}  # the rows sorted by a column, by its index
        self.joined_codes = b""

    def measure(self) -> NodeStats:
        self.stats = stats = self._stats()
        if stats.impurity:
            self.tolerance = TIE * stats.weight * stats.impurity
            self._prepare()
        return stats

    def _prepare(self) -> None:
        """A subclass works out here whatever is the same for all of the node's cuts."""

    def sorted_by(self, column: BinnedNumbers) -> list[int]:
        order = self.orders.get(column.index)
        if order is None:
            order = self.orders[column.index] = sorted(self.rows, key=column.keys.__getitem__)
        return order

    def codes(self, column: BinnedColumn) -> Any:
        """They are bytes, unless the column has over 255 categories."""
        if not isinstance(column.codes, bytes):
            return super().codes(column)
        if not self.joined_codes:
            self.joined_codes = b"".join(pick(column.by_row.rows, self.rows))
        return self.joined_codes[column.index :: column.by_row.width]

    def has_missing(self, column: BinnedNumbers) -> bool:
        if not column.has_missing:
            return False
        if column.index in self.orders:
            return column.keys[self.orders[column.index][-1]] == math.inf
        return column.missing in self.codes(column)

    def at_most(self, column: BinnedNumbers, limit: float) -> bytes:
        if self.joined_codes and limit in column.code_of_top:
            flags: bytes = self.codes(column).translate(AT_MOST[column.code_of_top[limit]])
            return flags
        return Node.at_most(self, column, limit)

    def weight_of(self, flags: bytes) -> float:
        return super().weight_of(flags) if self.objective.weights else count_ones(flags)

    def divide(self, flags: bytes) -> tuple[Node, Node]:
        """The rows are already in order of class, so they need only be counted."""
        kind, objective, scratch, rows = type(self), self.objective, self.scratch, self.rows
        on_left, start = [], 0
        for count in self.counts:
            on_left.append(count_ones(flags[start : start + count]))
            start += count
        on_right = tuple(map(sub, self.counts, on_left))
        left = kind(objective, scratch, list(compress(rows, flags)), tuple(on_left))
        right = kind(objective, scratch, list(compress(rows, flags.translate(NOT))), on_right)
        if len(rows) > _TINY and objective.keeps_orders and self.orders:
            self._hand_down_orders(flags, left, right)
        return left, right

    def _hand_down_orders(self, flags: bytes, left: _FastNode, right: _FastNode) -> None:
        """Dividing sorted rows keeps them sorted, at a quarter of the cost of sorting."""
        goes_left = self.scratch
        for row, flag in zip(self.rows, flags):
            goes_left[row] = flag == 1
        while self.orders:
            index, order = self.orders.popitem()
            lefts = left.orders[index] = []
            rights = right.orders[index] = []
            for row in order:
                if goes_left[row]:
                    lefts.append(row)
                else:
                    rights.append(row)

    def _scales_for(self, order: Sequence[int]) -> list[float]:
        """For the cut before each row, W / (W_left * W_right), which turns a square into a gain.

        A cut that would leave too few rows gets NaN, which beats nothing.
        """
        objective, size = self.objective, len(self.rows)
        lefts: Iterable[float] = range(size)
        if objective.weights:
            lefts = accumulate(pick(objective.weights, order), initial=0.0)
        elif size in objective.scales_by_size:
            self._scales = objective.scales_by_size[size]
            return self._scales
        weight, fewest = self.stats.weight, objective.min_samples_leaf
        factor = self._scale_factor * weight
        scales = [factor / ((left * (weight - left)) or math.nan) for left in lefts]
        scales[:fewest] = [math.nan] * fewest
        del scales[max(0, size - fewest + 1) :]
        if not objective.weights:  # then the scales are the same in any order
            self._scales = scales
            if size <= _LARGEST_CACHED_NODE:
                objective.scales_by_size[size] = scales
        return scales


class SumNode(_FastNode):
    """A node in which the gain depends only on the weight and the sum of targets on the left."""

    by_sums = True
    gain_of: Callable[[Any, Any], float]

    def scan(self, bins: Iterable[Bin], to_beat: float) -> Cut | None:
        gain_of, fewest = self.gain_of, self.objective.min_samples_leaf
        most = len(self.rows) - fewest
        best = last_key = None
        left_count = left_weight = left_sum = 0
        for key, count, weight, total in bins:
            if key != last_key and fewest <= left_count <= most:
                gain = gain_of(left_weight, left_sum)
                if gain > to_beat:
                    best, to_beat = (gain, last_key, key, left_weight), gain + self.tolerance
            left_count += count
            left_weight += weight
            left_sum += total
            last_key = key
        return None if best is None else Cut(*best)


class _SquaredErrorNode(SumNode):
    """A node whose gain is (the sum of the residuals on the left)^2 times a scale."""

    _has_residuals = True

    def _prepare_gain(self, mean: float) -> None:
        weight = self.stats.weight
        scale = self._scale_factor * weight

        def gain_of(left_weight: float, left_sum: float) -> float:
            excess, span = left_sum - mean * left_weight, left_weight * (weight - left_weight)
            return excess * excess * scale / span if span > 0.0 else 0.0

        self.gain_of = gain_of

    def _write_residuals(self) -> None:
        labels, weights, residuals = self.objective.values, self.objective.weights, self.scratch
        mean, self._has_residuals = self.stats.value[1], True
        for row in self.rows:
            residuals[row] = (labels[row] - mean) * weights[row] if weights else labels[row] - mean

    def sweep(self, order: Sequence[int], keys: Sequence[float], to_beat: float) -> Cut | None:
        if not self._has_residuals:
            self._write_residuals()
        residuals, tolerance = self.scratch, self.tolerance
        best = None
        excess, previous = 0.0, 0
        for row, scale in zip(order, self._scales or self._scales_for(order)):
            # Equal keys are ruled out last, since few cuts get that far.
            if excess * excess * scale > to_beat and keys[row] != keys[previous]:
                best, below, above = excess * excess * scale, previous, row
                to_beat = best + tolerance
            excess += residuals[row]
            previous = row
        return None if best is None else Cut(best, keys[below], keys[above])


class VarianceNode(_SquaredErrorNode, RegressionNode):
    """A node whose targets are numbers."""

    # What bounds.py knows of the bins of a large node, by column.
    bounded: dict[int, list[tuple[float, int, float]]]
    moments: dict[int, list[int]] | None = None
    parent_and_sibling: tuple[dict[int, list[int]], VarianceNode] | None = None

    def _prepare(self) -> None:
        self._prepare_gain(0.0)
        self.bounded = {}

    def divide(self, flags: bytes) -> tuple[Node, Node]:
        children: Any = _FastNode.divide(self, flags)
        if self.moments:
            smaller, larger = sorted(children, key=lambda child: len(child.rows))
            larger.parent_and_sibling = self.moments, smaller
        return cast("tuple[Node, Node]", children)


class CountingNode(_FastNode):
    """A node of classes, which built-ins can count as long as all rows weigh the same."""

    sweeps_quickly = False  # whether `sweep` has a loop of its own

    def _stats(self) -> NodeStats:
        if self.objective.weights:
            return super()._stats()
        self.totals, known = self.counts, self.objective.stats_by_counts
        stats = known.get(self.counts)
        if stats is None:
            stats = super()._stats()
            known[stats.counts] = stats
        return stats

    def histogram(self, codes: Sequence[int]) -> list[Bin]:
        if self.objective.weights or not isinstance(codes, bytes):
            return super().histogram(codes)
        bins: list[Bin] = []
        start = 0
        for label, count in enumerate(self.counts):
            if count:
                own = codes[start : start + count]
                counts = count_each(own, present := distinct(own))
                bins += zip(present, counts, counts, repeat(label))
                start += count
        return sorted(bins)


class CountingTwoClassNode(SumNode, CountingNode, TwoClassNode):
    """Two classes, whose 1s stand at the end of the rows."""

    def gain(self, left: Totals) -> float:
        return self.gain_of(left[0] + left[1], left[1])

    def histogram(self, codes: Sequence[int]) -> list[Bin]:
        if isinstance(codes, bytes) and not self.objective.weights:
            counts = count_each(codes, present := distinct(codes))
            return list(zip(present, counts, counts, count_each(codes[self.counts[0] :], present)))
        return TwoClassNode.histogram(self, codes)


class _TwoClassGiniNode(CountingTwoClassNode, _SquaredErrorNode):
    """With two classes, the Gini impurity is twice the variance of the 0s and 1s."""

    sweeps_quickly = True
    _scale_factor = 2.0
    _has_residuals = False  # until the first sweep, which a large node never needs

    def _prepare(self) -> None:
        self._prepare_gain(self.stats.value[1])


class _TwoClassEntropyNode(CountingTwoClassNode):
    """Weight times entropy is W log W - sum(w log w), and each term is looked up."""

    gain = Node.gain  # `gain_of` takes only whole numbers where rows have no weights

    def _prepare(self) -> None:
        (zeros, ones), terms = self.totals, self.objective.terms
        whole = zeros + ones
        before = terms[whole] - terms[zeros] - terms[ones]

        def gain_of(left_weight: float, left_ones: float) -> float:
            left_zeros = left_weight - left_ones
            left = terms[left_weight] - terms[left_zeros] - terms[left_ones]
            right = terms[whole - left_weight] - terms[zeros - left_zeros] - terms[ones - left_ones]
            gain: float = before - left - right
            return gain

        self.gain_of = gain_of


class _ManyClassNode(CountingNode):
    """Gini and entropy are sums of one term per class, and a bin changes one term on each side."""

    def scan(self, bins: Iterable[Bin], to_beat: float) -> Cut | None:
        terms, totals, fewest = self.objective.terms, self.totals, self.objective.min_samples_leaf
        most, is_gini = len(self.rows) - fewest, self.objective.criterion == GINI
        whole = self.stats.weight if self.objective.weights else len(self.rows)
        left_terms, right_terms = 0.0, math.fsum([terms[total] for total in totals])
        before = right_terms / whole if is_gini else right_terms - terms[whole]
        left = [0] * len(totals)
        best = last_key = None
        left_count = left_weight = 0
        for key, count, weight, label in bins:
            if key != last_key and fewest <= left_count <= most and 0 < left_weight < whole:
                right_weight = whole - left_weight
                if is_gini:
                    after = left_terms / left_weight + right_terms / right_weight
                else:
                    after = left_terms + right_terms - terms[left_weight] - terms[right_weight]
                gain = after - before
                if gain > to_beat:
                    best, to_beat = (gain, last_key, key, left_weight), gain + self.tolerance
            on_left = left[label]
            on_right = totals[label] - on_left
            left_terms += terms[on_left + weight] - terms[on_left]
            right_terms += terms[on_right - weight] - terms[on_right]
            left[label] = on_left + weight
            left_count += count
            left_weight += weight
            last_key = key
        return None if best is None else Cut(*best)


class _GiniNode(_ManyClassNode):
    """The Gini gain is sum((left[c] - W_left * share[c])^2) * W / (W_left * W_right)."""

    sweeps_quickly = True

    def _prepare(self) -> None:
        size, squares = len(self.rows), math.fsum(map(mul, self.totals, self.totals))
        # What a row of each class adds to `sweep`'s running sum. Whole numbers add up exactly.
        self._steps = [2 * size * total - squares for total in self.totals]
        self._parts: list[float] = []

    def gain(self, left: Totals) -> float:
        weight, left_weight, squares = self.stats.weight, math.fsum(left), 0.0
        for on_left, share in zip(left, self.stats.value):
            excess = on_left - left_weight * share
            squares += excess * excess
        span = left_weight * (weight - left_weight)
        return squares * weight / span if span > 0.0 else 0.0

    def sweep(self, order: Sequence[int], keys: Sequence[float], to_beat: float) -> Cut | None:
        """Multiplied out, the sum of squares is sum(left[c]^2) - W_left / W^2 * a running sum."""
        if self.objective.weights:
            return super().sweep(order, keys, to_beat)
        if not self._parts:
            self._parts = list(map(truediv, range(len(self.rows)), repeat(len(self.rows) ** 2)))
        labels, steps, tolerance = self.objective.values, self._steps, self.tolerance
        next_odd = [1.0] * len(steps)  # a square grows by the next odd number
        best = None
        squares = running = 0.0
        previous = 0
        for row, part, scale in zip(order, self._parts, self._scales or self._scales_for(order)):
            if (squares - part * running) * scale > to_beat and keys[row] != keys[previous]:
                best, below, above = (squares - part * running) * scale, previous, row
                to_beat = best + tolerance
            label = labels[row]
            odd = next_odd[label]
            squares += odd
            next_odd[label] = odd + 2.0
            running += steps[label]
            previous = row
        return None if best is None else Cut(best, keys[below], keys[above])
