"""Top-down growth, which all trees share. A splitter decides what kind of tree comes out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple, Protocol, TypeVar

from ..core.events import emit, wanted
from ..core.text import counted
from .member import Member
from .predicates import Predicate
from .target import NodeStats
from .tree import Tree

# Learns a tree or a list of rules from these rows, in which a bootstrap's repeats stand twice.
# It holds the data and whatever all trees can share, and it can be pickled.
Learner = Callable[[Sequence[int], Random], Member]
TreeLearner = Callable[[Sequence[int], Random], Tree]


class Cases(Protocol):
    """The training cases that reach a node, held in whatever way suits the splitter."""

    def measure(self) -> NodeStats:
        """Their stats. This is called once, just before any search for a split."""


C = TypeVar("C", bound=Cases)


class Split(NamedTuple):
    """Predicates of which exactly one holds for any case, each with the cases that it gets."""

    branches: Sequence[tuple[Predicate, Cases]]
    loss: float | None = None  # printed beside the node, where a grammar search chose the test
    freedom: float = 0.0  # the bits needed to name the test, beyond those of a threshold


def grow(
    best_split: Callable[[C], Split | None],
    root: C,
    max_depth: float = math.inf,
    min_samples_split: int = 2,
) -> Tree:
    """Split until a node is pure, too deep or too small, or `best_split` finds no test for it."""
    tree = Tree()
    tracing, reporting = wanted("trace"), wanted("progress")
    settled = 0
    stack: list[tuple[int, Predicate | None, Any, int]] = [(-1, None, root, 0)]
    while stack:
        parent, predicate, cases, depth = stack.pop()
        stats = cases.measure()
        node = tree.add(parent, predicate, stats)
        if tracing:
            _trace_node(node, predicate, stats)
        split = None
        if stats.impurity and depth < max_depth and stats.size >= min_samples_split:
            split = best_split(cases)
        if split:
            for predicate, cases in reversed(split.branches):
                stack.append((node, predicate, cases, depth + 1))
            if split.freedom:
                tree.freedom[node] = split.freedom
            if split.loss is not None:
                tree.losses[node] = split.loss
        if reporting:
            settled += 0 if split else stats.size
            emit("progress", "growing the tree", done=settled, total=tree.stats[0].size)
    return tree


def _trace_node(node: int, predicate: Predicate | None, stats: NodeStats) -> None:
    if stats.size:
        where = "the root" if predicate is None else predicate
        cases = counted(stats.size, "case")
        text = f"node {node + 1} ({where}): {cases}, impurity {stats.impurity:.4g}"
        emit("trace", text, node=node + 1, size=stats.size, impurity=stats.impurity)
