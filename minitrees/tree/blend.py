"""Nearest-neighbour regularization: a leaf's value is blended with those of nearby leaves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .tree import Tree


class Blend(NamedTuple):
    """With r = `regularization`, the prediction is sum(r^j * p_j) / sum(r^j).

    p_0 is the value of the case's own leaf. p_j is the value of the leaf that it would reach if
    it took the other branch j levels up, for j up to `max_height`. The method is that of
    A. Blaom's KoalaTrees.
    """

    regularization: float
    max_height: int

    def neighbours(
        self, tree: Tree, leaf: int, descend: Callable[[list[int]], list[int]]
    ) -> list[int]:
        """The leaves 0, 1, 2... `descend` gives the case's leaf below each of some nodes."""
        parents, children = tree.parents, tree.children
        others: list[int] = []
        node = leaf
        while node and len(others) < self.max_height:
            first, second = children[parents[node]]
            others.append(second if node == first else first)
            node = parents[node]
        return [leaf, *descend(others)]

    def mix(self, values: Sequence[float]) -> float:
        total = weights = 0.0
        weight = 1.0
        for value in values:
            total += weight * value
            weights += weight
            weight *= self.regularization
        return total / weights
