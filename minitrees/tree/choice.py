"""Choosing among the tests that a table's columns offer at a node."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..core.events import emit
from ..core.text import printable, rounded
from .binning import BinnedColumn
from .criteria import entropy
from .grow import Split
from .node import Node
from .predicates import Predicate


class ColumnTest:
    """The best test on one column. Its gain is weight times the fall in impurity.

    A subclass writes `sides`. One with more than two branches writes the methods that use it.
    """

    __slots__ = ("column", "gain", "left_weight")
    column: BinnedColumn
    gain: float
    left_weight: float
    freedom = 0.0  # see `Split`

    def sides(self, node: Node) -> tuple[tuple[Predicate, Predicate], bytes]:
        """The predicates of the two branches, and a flag for each row that takes the first."""
        raise NotImplementedError

    def split(self, node: Node) -> Split:
        (yes, no), flags = self.sides(node)
        left, right = node.divide(flags)
        return Split(((yes, left), (no, right)), None, self.freedom)

    def label(self, node: Node) -> str:
        """What the trace calls the test."""
        (yes, _), _ = self.sides(node)
        return str(yes)

    def split_information(self, node: Node) -> float:
        """The bits needed to say which branch a case takes."""
        weights = self.left_weight, node.stats.weight - self.left_weight
        return entropy(weights, math.fsum(weights)) or math.inf


def best_test(node: Node, tests: Sequence[ColumnTest]) -> ColumnTest | None:
    """The test with the most gain. Of equal ones, the first wins.

    By gain ratio it is C4.5's choice: of the tests with at least average gain, the one with the
    most gain per bit of split information.
    """
    scores = [test.gain for test in tests]
    if tests and node.objective.criterion.by_ratio:
        average = math.fsum(scores) / len(scores)
        tests = [test for test in tests if test.gain >= average - node.tolerance]
        scores = [test.gain / test.split_information(node) for test in tests]
    best, to_beat = None, -math.inf
    for test, score in zip(tests, scores):
        if score > to_beat:
            best, to_beat = test, score + node.tolerance
    return best


def trace_tests(node: Node, tests: Sequence[ColumnTest]) -> None:
    """Report each column's best test, with its gain per unit of weight."""
    for test in tests:
        gain = test.gain / node.stats.weight if test.gain > node.tolerance else 0.0
        text = f"  {test.label(node)}: gain {rounded(gain)}"
        if node.objective.criterion.by_ratio:
            text += f", ratio {rounded(gain / test.split_information(node))}"
        emit("trace", text, feature=test.column.name, gain=gain)


def trace_choice(test: ColumnTest) -> None:
    """Report the column that won."""
    emit("trace", f"  split on {printable(test.column.name)}", chosen=test.column.name)
