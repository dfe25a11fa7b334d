"""Choosing among formulas that fit the training series about equally well.

With few series and thousands of formulas, many split a node perfectly by luck. So each finalist
is judged again as new series would find it. Its scores are taken to be as uncertain as they vary
within a class, and a series near the threshold counts partly on each side: a soft split.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate, chain
from operator import itemgetter

from ...tree.node import Cut, Node, Totals

_WIDTH = 0.6  # standard deviations within a class, at 30 cases; it shrinks slowly with more
_MOST_FOR_NOISE = 100  # series of one class


class SoftSplit:
    """Soft splits of one node of a tree that is grown on `rows_by_class`."""

    def __init__(self, node: Node, rows_by_class: Sequence[Sequence[int]]) -> None:
        self._node = node
        samples = [rows[:: len(rows) // _MOST_FOR_NOISE + 1] for rows in rows_by_class if rows]
        ends = list(accumulate(map(len, samples), initial=len(node.rows)))
        self._select = itemgetter(*node.rows, *chain.from_iterable(samples))
        self._classes = list(map(slice, ends, ends[1:]))  # where the samples are in a selection

    def failing(self, scores: Sequence[float], cut: Cut) -> tuple[Totals, float]:
        """The totals that would fall below the cut, and the share of the rows that they are."""
        rows = self._node.rows
        *scaled, below, above = _rescaled([*self._select(scores), cut.below, cut.above])
        noise = _deviation_within([scaled[own] for own in self._classes])
        width = _WIDTH * noise * math.sqrt(math.sqrt(30 / len(rows))) + 1e-12
        at, sharpness = (below + above) / 2, 0.85 / width
        # (1 + tanh(0.85 z)) / 2 is close to the normal distribution's share below z.
        parts = [(1 + math.tanh((at - score) * sharpness)) / 2 for score in scaled[: len(rows)]]
        return self._node.totals_of(rows, parts), math.fsum(parts) / len(rows)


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
