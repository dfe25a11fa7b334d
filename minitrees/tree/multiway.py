"""ID3's test on a categorical column, which has a branch for each category."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import NamedTuple, cast

from ..core.text import printable
from .binning import BinnedCategories, BinnedColumn
from .choice import ColumnTest
from .criteria import entropy
from .grow import Cases, Split
from .node import Node, Totals
from .predicates import MISSING_PASSES, InSet, Predicate
from .target import NodeStats


class Multiway(ColumnTest):
    """A branch for each category at the node, and a last one for whatever they leave uncovered.

    That last leaf predicts the class `default` or, without one, what its parent would.
    """

    def __init__(
        self, column: BinnedColumn, gain: float, branches: Collection[Totals], default: int | None
    ) -> None:
        self.column, self.gain, self.branches, self.default = column, gain, branches, default

    def label(self, node: Node) -> str:
        return printable(self.column.name)

    def split_information(self, node: Node) -> float:
        weights = list(map(math.fsum, self.branches))
        return entropy(weights, math.fsum(weights)) or math.inf

    def split(self, node: Node) -> Split:
        column = cast(BinnedCategories, self.column)
        name, known, children = column.name, column.known, node.divide_by(column)
        values = tuple(known[code] for code in children if code != column.missing)
        predicates: list[Predicate] = [InSet(name, (value,), known=known) for value in values]
        if column.missing in children:  # "is missing" gets a branch, before "any other category"
            predicates.append(InSet(name, (), False, MISSING_PASSES))
            predicates.append(InSet(name, values, True, known=known))
        else:  # "any other category" takes missing values too
            predicates.append(InSet(name, values, True, column.passes, known))
        shares = node.stats.value
        if self.default is not None:
            shares = tuple(float(label == self.default) for label in range(len(shares)))
        cases: list[Cases] = [*children.values(), _NoCases(shares)]
        return Split(list(zip(predicates, cases)))


class _NoCases(NamedTuple):
    """A branch that no training case takes, with the class shares that it should predict."""

    shares: tuple[float, ...]

    def measure(self) -> NodeStats:
        return NodeStats(0, 0.0, self.shares, 0.0, (0,) * len(self.shares))
