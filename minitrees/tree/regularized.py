"""Regularized regression trees, whose answer is a blend of the values of nearby leaves.

A fully grown tree answers with one training row, noise and all. So also ask the neighbours. Let
p_0 be the value of a case's own leaf, and p_j that of the leaf which it reaches by taking the
other branch j levels up and descending as usual from there. With regularization r, predict

    sum(r^j * p_j) / sum(r^j),  for j from 0 to `max_height`.

The method is that of A. Blaom's KoalaTrees.jl.

>>> model = mt.TreeRegressor(regularization=0.5).fit({"x": [1, 2, 3, 4]}, [0, 1, 10, 12])
>>> model.predict_one({"x": 1}) == (0 + 0.5 * 1 + 0.25 * 10) / (1 + 0.5 + 0.25)
True
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

from ..data.schema import Schema
from ..data.series import Data
from ..data.table import Table
from .ensemble import TreeEnsemble
from .router import Row, Step, follow, row_reader, rows_of
from .tree import Tree

_ROOT = 0


def blend(values: Sequence[float], regularization: float) -> float:
    """The mean of p_0, p_1, ..., in which p_j has weight r^j."""
    total = weights = 0.0
    weight = 1.0
    for value in values:
        total += weight * value
        weights += weight
        weight *= regularization
    return total / weights


class RegularizedTree(TreeEnsemble):
    """One binary regression tree on a table, which reads several leaves for each row."""

    def __init__(self, schema: Schema, tree: Tree, regularization: float, max_height: int) -> None:
        super().__init__(schema, None, [tree])
        self.tree = tree
        self.regularization = regularization
        self.max_height = max_height

    def _neighbours(self, row: Row) -> list[int]:
        """The row's own leaf, and then the leaves across the branches 1, 2, ... levels up."""
        parents, children = self.tree.parents, self.tree.children
        (steps,) = self._steps  # `follow` takes a row from `steps[node]` down to a leaf
        (leaf,) = follow([steps[_ROOT]], [row])
        node = leaf
        siblings: list[Step] = []
        while node != _ROOT and len(siblings) < self.max_height:
            first, second = children[parents[node]]
            siblings.append(steps[second if node == first else first])
            node = parents[node]
        return [leaf, *follow(siblings, repeat(row))]

    def _predict_row(self, row: Row) -> float:
        values = self._decisions  # what each leaf would predict alone
        return blend([values[leaf] for leaf in self._neighbours(row)], self.regularization)

    def neighbours(self, data: Data) -> Iterator[list[int]]:
        """For each row, the leaves that are blended, nearest first."""
        return map(self._neighbours, self._rows(data))

    def predict(self, data: Data) -> list[Any]:
        return list(map(self._predict_row, self._rows(data)))

    def scores(self, data: Data) -> list[list[float]]:
        return [[value] for value in self.predict(data)]

    def predict_routed(self, data: Data, routes: list[list[int]]) -> list[Any]:
        return self.predict(data)  # a row's own leaf is not enough

    @cached_property
    def predict_one(self) -> Callable[[Any], Any]:
        read = row_reader(self.schema)
        return lambda case: self._predict_row(read(case))

    def blended(self, case: Data) -> list[tuple[int, float]]:
        (leaves,) = self.neighbours(case)
        weights = [self.regularization**height for height in range(len(leaves))]
        total = math.fsum(weights)
        return [(leaf, weight / total) for leaf, weight in zip(leaves, weights)]

    def _rows(self, data: Data) -> Iterator[Row]:
        assert isinstance(data, Table)
        return rows_of(data, self.features)
