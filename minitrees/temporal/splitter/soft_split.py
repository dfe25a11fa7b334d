"""Choosing among formulas that fit the training series about equally well.

With few series and thousands of formulas, many split a node perfectly by luck. So each finalist
is judged again as new series would find it. Its scores are taken to be as uncertain as they vary
within a class, and a series near the threshold counts partly on each side: a soft split.
Also, a real difference between classes shows in many formulas, while a lucky one stands alone.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from operator import itemgetter, mul

from ...tree.node import Cut, Node, Totals

_WIDTH = 0.6  # standard deviations within a class, at 30 cases; it shrinks slowly with more
_BORROWED = 4.0  # what all the series of a class would weigh, in cases, if borrowed
_MOST_BORROWED, _MOST_FOR_NOISE = 24, 100  # series of one class
_LEADERS = 20  # the finalists that the others are compared with
_BANDS = 6  # of a numeric target, which stand in for classes


def alike_groups(root: Node) -> list[Sequence[int]]:
    """The rows of each class or, for numbers, of each band of the target."""
    if root.objective.classes:
        return root.by_class(root.rows)
    rows = sorted(root.rows, key=root.objective.values.__getitem__)
    size = max(len(rows) // _BANDS, 2)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


class SoftSplit:
    """Soft splits of one node of a tree whose root has these `alike_groups`.

    They count `size` cases, with these `totals`: the node's own, and some that it borrows.
    """

    def __init__(self, node: Node, groups: Sequence[Sequence[int]]) -> None:
        self._node = node
        borrowed = list(_borrowed(node, groups)) if node.objective.classes else []
        self._rows = [*node.rows, *(row for row, _ in borrowed)]
        self._parts = [1.0] * len(node.rows) + [part for _, part in borrowed]
        self.size, self.totals = math.fsum(self._parts), node.totals_of(self._rows, self._parts)
        samples = [_sample(rows, _MOST_FOR_NOISE) for rows in groups if rows]
        ends = list(accumulate(map(len, samples), initial=len(self._rows)))
        self._select = itemgetter(*self._rows, *chain.from_iterable(samples))
        self._groups = list(map(slice, ends, ends[1:]))  # where the samples are in a selection

    def failing(self, scores: Sequence[float], cut: Cut) -> tuple[Totals, float]:
        """The totals that would fall below the cut, and the share of the cases that they are."""
        rows = self._rows
        *scaled, below, above = _rescaled([*self._select(scores), cut.below, cut.above])
        noise = _deviation_within([scaled[own] for own in self._groups])
        width = _WIDTH * noise * math.sqrt(math.sqrt(30 / len(rows))) + 1e-12
        at, sharpness = (below + above) / 2, 0.85 / width
        # (1 + tanh(0.85 z)) / 2 is close to the normal distribution's share below z.
        soft = [(1 + math.tanh((at - score) * sharpness)) / 2 for score in scaled[: len(rows)]]
        parts = list(map(mul, soft, self._parts))
        return self._node.totals_of(rows, parts), math.fsum(parts) / self.size

    def consensus(self, ranked: Sequence[Sequence[float]]) -> list[float]:
        """For each finalist's scores, their mean absolute correlation with those of the leaders."""
        units = [_unit(self._select(scores)[len(self._rows) :]) for scores in ranked]
        # Two unit vectors that are d apart have a correlation of 1 - d * d / 2.
        table = [[abs(1 - math.dist(u, v) ** 2 / 2) for v in units[:_LEADERS]] for u in units]
        return [round(math.fsum(row) / len(row), 6) for row in table]


def _unit(scores: Sequence[float]) -> tuple[float, ...]:
    """The scores around their mean, as a vector of length 1."""
    scaled = _rescaled(scores)
    centre = math.fsum(scaled) / len(scaled)
    length = math.dist(scaled, [centre] * len(scaled)) or 1.0
    return tuple([(score - centre) / length for score in scaled])


def _borrowed(node: Node, rows_by_class: Sequence[Sequence[int]]) -> Iterator[tuple[int, float]]:
    """Series of the node's classes from elsewhere in the tree, each to count for a small part.

    Any test that isolates one mislabelled series would do for the node. The rest of that series'
    class shows that the test says nothing about the class.
    """
    inside = set(node.rows)
    for count, rows in zip(node.counts, rows_by_class):
        outside = [row for row in rows if row not in inside] if count else []
        sample = _sample(outside, _MOST_BORROWED)
        for row in sample:
            yield row, min(_BORROWED / len(rows), 0.8) * len(outside) / len(sample)


def _sample(rows: Sequence[int], most: int) -> Sequence[int]:
    return rows[:: len(rows) // most + 1]


def _deviation_within(groups: list[list[float]]) -> float:
    """The standard deviation of values around the mean of their own group."""
    squares = []
    for group in groups:
        centre = math.fsum(group) / len(group)
        squares += [(value - centre) * (value - centre) for value in group]
    return math.sqrt(math.fsum(squares) / len(squares))


def _rescaled(scores: Sequence[float]) -> list[float]:
    """Finite scores from 0 to 1, and infinite ones a little outside."""
    finite = list(filter(math.isfinite, scores)) or [0.0]
    low = min(finite) / 2  # halves, since the plain span can overflow
    span = max(finite) / 2 - low or 1.0
    scaled = [(score / 2 - low) / span for score in scores]
    return scaled if len(finite) == len(scores) else [min(max(s, -0.25), 1.25) for s in scaled]
