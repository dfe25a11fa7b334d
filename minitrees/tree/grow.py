"""The one grower. A split finder decides what kind of tree comes out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple, Protocol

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


class Split(NamedTuple):
    """Predicates of which exactly one holds for any case, each with the cases that it gets."""

    branches: Sequence[tuple[Predicate, Any]]
    loss: float | None = None


class Splitter(Protocol):
    """Finds the tests of one tree. Only the finder knows how it holds a node's cases."""

    def summarise(self, cases: Any) -> NodeStats: ...

    def best_split(self, cases: Any, summary: NodeStats) -> Split | None:
        """The best test for these cases, or None if nothing separates them."""


def grow(finder: Splitter, cases: Any, max_depth: float = math.inf, min_split: int = 2) -> Tree:
    """Split until a node is pure, too deep or too small, or has no test left."""
    tree = Tree()
    tracing, reporting = wanted("trace"), wanted("progress")
    settled = 0
    stack: list[tuple[int, Predicate | None, Any, int]] = [(-1, None, cases, 0)]
    while stack:
        parent, predicate, cases, depth = stack.pop()
        summary = finder.summarise(cases)
        node = tree.add(parent, predicate, summary)
        if tracing:
            _trace_node(node, predicate, summary)
        split = None
        if summary.impurity and depth < max_depth and summary.size >= min_split:
            split = finder.best_split(cases, summary)
        if split:
            for predicate, cases in reversed(split.branches):
                stack.append((node, predicate, cases, depth + 1))
            if split.loss is not None:
                tree.losses[node] = split.loss
        if reporting:
            settled += 0 if split else summary.size
            emit("progress", "growing the tree", done=settled, total=tree.stats[0].size)
    return tree


def _trace_node(node: int, predicate: Predicate | None, summary: NodeStats) -> None:
    if summary.size:
        where = "the root" if predicate is None else predicate
        cases = counted(summary.size, "case")
        text = f"node {node + 1} ({where}): {cases}, impurity {summary.impurity:.4g}"
        emit("trace", text, node=node + 1, size=summary.size, impurity=summary.impurity)
