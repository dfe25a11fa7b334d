"""The training rows at one node, and the plain search for the best way to cut them in two.

Every search, on a table's column or on a formula's scores, comes down to `scan`. It takes bins in
some order, moves them to the left side one by one, and scores the cut wherever the key changes.
A sweep scans a bin for each sorted row, and a histogram has a bin for each code.

This code works for any criterion. The subclasses in fast.py give the same answers sooner.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, compress, repeat
from operator import mul, sub
from typing import Any, TypeVar

from ..core.parts import has
from ..data.columns import pick
from .binning import BinnedColumn, BinnedNumbers
from .criteria import ENTROPY, GAIN_RATIO, GINI, Criterion
from .target import NodeStats, Target

# Rows that stay together, as (key, number of rows, weight, answer). The answer is their class or,
# in a node that is `by_sums`, the sum of their targets. Plain tuples let `zip` make them.
Bin = tuple[Any, int, Any, Any]
Totals = Sequence[float]  # all that the gain needs to know of some rows; see `Node.totals_of`
T = TypeVar("T")

ANY_GAIN = -math.inf  # a cut with no gain is still taken: XOR pays only one level down
TIE = 1e-10  # gains closer than this share of the node's cost are equal, and the first wins


class Cut:
    """A cut between the keys `below` and `above`. `left_weight` is NaN where nothing needs it."""

    __slots__ = ("above", "below", "gain", "left_weight")

    def __init__(self, gain: float, below: Any, above: Any, left_weight: float = math.nan) -> None:
        self.gain, self.below, self.above, self.left_weight = gain, below, above, left_weight

    def mirrored(self, weight: float) -> Cut:
        """The cut that was found by walking down from the top, in a node of this weight."""
        return Cut(self.gain, self.above, self.below, weight - self.left_weight)


class Objective:
    """What a split should achieve. All the trees that are grown for one target share it."""

    def __init__(self, target: Target, criterion: Criterion, min_samples_leaf: int = 1) -> None:
        self.criterion, self.min_samples_leaf = criterion, min_samples_leaf
        self.values, self.classes, self.weights = target.values, target.classes, target.weights
        self.node_type: type[Node] = RegressionNode if self.classes is None else Node
        if len(self.classes or ()) == 2 and criterion in (GINI, ENTROPY, GAIN_RATIO):
            self.node_type = TwoClassNode

    def root(self, rows: Sequence[int]) -> Node:
        """The first node of a new tree."""
        return self.node(rows, [0.0] * len(self.values))

    def node(self, rows: Sequence[int], scratch: list[float]) -> Node:
        """A node with these rows, in the tree that owns `scratch`."""
        if self.classes is None:
            return self.node_type(self, scratch, list(rows), (len(rows),))
        by_class: list[list[int]] = [[] for _ in self.classes]
        labels = self.values
        for row in rows:
            by_class[labels[row]].append(row)
        ordered = [row for members in by_class for row in members]
        return self.node_type(self, scratch, ordered, tuple(map(len, by_class)))


class Node:
    """Row numbers in order of class, with `counts` saying how many each class has.

    `scratch` has a slot for each row of the data. Nodes that are open together share no row, so
    one list serves a whole tree.

    >>> node = Objective(Target([0, 0, 1, 1], "ab"), GINI).root(range(4))
    >>> node.measure().impurity
    0.5
    >>> cut = node.sweep([0, 1, 2, 3], [1.0, 2.0, 5.0, 6.0], ANY_GAIN)
    >>> cut.gain, cut.below, cut.above
    (2.0, 2.0, 5.0)
    """

    by_sums = False

    # `measure` sets these.
    stats: NodeStats
    totals: Totals
    tolerance: float

    def __init__(
        self, objective: Objective, scratch: list[float], rows: list[int], counts: tuple[int, ...]
    ) -> None:
        self.objective, self.scratch, self.rows, self.counts = objective, scratch, rows, counts

    def measure(self) -> NodeStats:
        """Work out the stats, and how close two gains must be to count as equal."""
        self.stats = stats = self._stats()
        self.tolerance = TIE * stats.weight * stats.impurity
        return stats

    def _stats(self) -> NodeStats:
        weights = self.objective.weights
        self.totals = self.counts
        if weights:
            self.totals = [math.fsum(pick(weights, rows)) for rows in self.by_class(self.rows)]
        return self.objective.criterion.stats(self.counts, self.totals)

    def totals_of(self, rows: Sequence[int], parts: Iterable[float] | None = None) -> Totals:
        """The weight of each class among some rows, each of which may count only in part."""
        labels, totals = self.objective.values, [0.0] * len(self.counts)
        for row, weight in zip(rows, self._weights_of(rows, parts)):
            totals[labels[row]] += weight
        return totals

    def _weights_of(self, rows: Sequence[int], parts: Iterable[float] | None) -> Iterable[float]:
        weights = self.objective.weights
        if not weights:
            return parts or repeat(1.0)
        return map(mul, pick(weights, rows), parts) if parts else pick(weights, rows)

    def add(self, totals: list[float], weight: float, answer: Any) -> None:
        """Add one bin to some totals."""
        totals[answer] += weight

    def gain(self, left: Totals) -> float:
        """The gain of the cut that puts these totals on the left, and the rest on the right."""
        cost, right = self.objective.criterion.cost, list(map(sub, self.totals, left))
        return self.stats.weight * self.stats.impurity - cost(left) - cost(right)

    def scan(self, bins: Iterable[Bin], to_beat: float) -> Cut | None:
        """The best cut between these bins, if it gains more than `to_beat`."""
        return scan(self, bins, to_beat, self.gain)

    def sweep(self, order: Sequence[int], keys: Sequence[float], to_beat: float) -> Cut | None:
        """The best cut between rows in this order. `keys` holds the value of each row."""
        return self.scan(self.row_bins(order, keys), to_beat)

    def row_bins(self, order: Sequence[int], keys: Sequence[float]) -> Iterable[Bin]:
        """A bin for each of these rows."""
        weights = self.objective.weights
        each_weight = pick(weights, order) if weights else repeat(1)
        return zip(pick(keys, order), repeat(1), each_weight, self._answers(order))

    def _answers(self, rows: Sequence[int]) -> Iterable[Any]:
        return pick(self.objective.values, rows)

    def histogram(self, codes: Sequence[int]) -> list[Bin]:
        """A bin for each code and class, in order of code. `codes` has one for each row."""
        weights, bins = self.objective.weights, []
        for own_codes, own_rows in zip(self.by_class(codes), self.by_class(self.rows)):
            for code, rows in rows_by_code(own_codes, own_rows).items():
                weight = math.fsum(pick(weights, rows)) if weights else len(rows)
                bins.append((code, len(rows), weight, self._joint_answer(rows)))
        return sorted(bins)

    def _joint_answer(self, rows: Sequence[int]) -> Any:
        return self.objective.values[rows[0]]

    def totals_by_code(self, codes: Sequence[int]) -> dict[int, list[float]]:
        """The totals of the rows that have each code, in order of code."""
        totals: dict[int, list[float]] = {}
        for code, _, weight, answer in self.histogram(codes):
            if code not in totals:
                totals[code] = [0.0] * len(self.totals)
            self.add(totals[code], weight, answer)
        return totals

    def by_class(self, values: Sequence[T]) -> list[Sequence[T]]:
        """Cut a sequence that has one value for each row into a part for each class."""
        ends = accumulate(self.counts)
        return [values[end - count : end] for count, end in zip(self.counts, ends)]

    def sorted_by(self, column: BinnedNumbers) -> list[int]:
        """The rows in order of a column, with missing values last."""
        return sorted(self.rows, key=column.keys.__getitem__)

    def codes(self, column: BinnedColumn) -> Any:
        """Each row's code in a column."""
        return pick(column.codes, self.rows)

    def has_missing(self, column: BinnedNumbers) -> bool:
        """Whether any of the rows lacks a value in a column."""
        return column.has_missing and math.inf in pick(column.keys, self.rows)

    def at_most(self, column: BinnedNumbers, limit: float) -> bytes:
        """A flag for each row: 1 if its value in a column is at most the limit."""
        keys = column.keys
        return bytes([keys[row] <= limit for row in self.rows])

    def weight_of(self, flags: bytes) -> float:
        """The weight of the rows whose flag is 1."""
        weights = self.objective.weights
        return math.fsum(compress(pick(weights, self.rows), flags)) if weights else sum(flags)

    def divide(self, flags: bytes) -> tuple[Node, Node]:
        """The rows whose flag is 1, and the others."""
        node, sides = self.objective.node, rows_by_code(flags, self.rows)
        return node(sides[1], self.scratch), node(sides[0], self.scratch)

    def divide_by(self, column: BinnedColumn) -> dict[int, Node]:
        """A node for each code that the rows have in a column."""
        groups = rows_by_code(self.codes(column), self.rows)
        return {code: self.objective.node(rows, self.scratch) for code, rows in groups.items()}


class TwoClassNode(Node):
    """Two classes as targets of 0 and 1, so that a bin's answer is the weight of its 1s."""

    by_sums = True

    def add(self, totals: list[float], weight: float, answer: float) -> None:
        totals[0] += weight - answer
        totals[1] += answer

    def _answers(self, rows: Sequence[int]) -> Iterable[float]:
        labels, weights = pick(self.objective.values, rows), self.objective.weights
        return map(mul, labels, pick(weights, rows)) if weights else labels

    def histogram(self, codes: Sequence[int]) -> list[Bin]:
        merged: dict[int, Bin] = {}
        for code, count, weight, label in Node.histogram(self, codes):
            _, other_count, other_weight, ones = merged.get(code, (code, 0, 0, 0))
            merged[code] = code, count + other_count, weight + other_weight, label * weight + ones
        return list(merged.values())


class RegressionNode(Node):
    """A node whose targets are numbers. Its totals are a weight and a sum of residuals.

    A row's residual is its weight times its distance from the node's mean, kept in `scratch`.
    """

    by_sums = True

    def _stats(self) -> NodeStats:
        rows, residuals = self.rows, self.scratch
        targets, weights = self.objective.values, self.objective.weights
        origin = targets[rows[0]]
        if has("speed") and len(rows) == 1:
            return NodeStats(1, weights[rows[0]] if weights else 1.0, (origin,), 0.0)
        # Measured from one of its own values, a target of 1e9 + 1 loses no digits.
        shifted = [targets[row] - origin for row in rows]
        squares = 0.0
        if weights or not has("speed"):
            own_weights = pick(weights, rows) if weights else [1.0] * len(rows)
            weight = math.fsum(own_weights)
            mean = math.fsum(map(mul, own_weights, shifted)) / weight
            for row, value, own_weight in zip(rows, shifted, own_weights):
                residuals[row] = residual = (value - mean) * own_weight
                squares += residual * (value - mean)
        else:
            weight = float(len(rows))
            mean = math.fsum(shifted) / weight
            for row, value in zip(rows, shifted):
                residuals[row] = residual = value - mean
                squares += residual * residual
        self.totals = weight, 0.0
        impurity = self.objective.criterion.impurity((0.0, squares), weight)
        return NodeStats(len(rows), weight, (origin + mean,), impurity)

    def totals_of(self, rows: Sequence[int], parts: Iterable[float] | None = None) -> Totals:
        parts = list(parts or repeat(1.0, len(rows)))
        residuals = map(mul, self._answers(rows), parts)
        return math.fsum(self._weights_of(rows, parts) if rows else ()), math.fsum(residuals)

    def add(self, totals: list[float], weight: float, answer: float) -> None:
        totals[0] += weight
        totals[1] += answer

    def gain(self, left: Totals) -> float:
        """The fall in squared error: sum^2 / weight of each side, whose sums are opposite."""
        weight, total = left
        span = weight * (self.stats.weight - weight)
        return total * total * self.stats.weight / span if span > 0 else 0.0

    def _answers(self, rows: Sequence[int]) -> Iterable[float]:
        return pick(self.scratch, rows)

    def _joint_answer(self, rows: Sequence[int]) -> float:
        return math.fsum(pick(self.scratch, rows))


def scan(
    node: Node, bins: Iterable[Bin], to_beat: float, gain_of: Callable[[Totals], float]
) -> Cut | None:
    """The cut between bins with the most gain, if that is more than `to_beat`."""
    fewest = node.objective.min_samples_leaf
    left = [0.0] * len(node.totals)
    best = last_key = None
    left_count, left_weight = 0, 0.0
    for key, count, weight, answer in bins:
        if key != last_key and fewest <= left_count <= len(node.rows) - fewest:
            gain = gain_of(left)
            if gain > to_beat:
                best, to_beat = Cut(gain, last_key, key, left_weight), gain + node.tolerance
        node.add(left, weight, answer)
        left_count += count
        left_weight += weight
        last_key = key
    return best


def rows_by_code(codes: Sequence[int], rows: Sequence[int]) -> dict[int, list[int]]:
    """The rows that have each code, in order of code."""
    groups: dict[int, list[int]] = {code: [] for code in sorted(set(codes))}
    for code, row in zip(codes, rows):
        groups[code].append(row)
    return groups
