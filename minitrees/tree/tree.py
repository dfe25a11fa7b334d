"""The tree that every learner produces."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from .member import Member, MemberVisitor, T
from .predicates import Predicate
from .target import NodeStats


class Tree(Member):
    """Nodes numbered from 0 in preorder, with one entry in each list. People see them from 1.

    A case moves to the first child whose predicate holds, and exactly one does. A leaf of weight
    0 is there only to catch the cases that no other branch covers.
    """

    noun, leaf_noun, leaves_noun = "tree", "leaf", "leaves"

    def __init__(self) -> None:
        self.parents: list[int] = []  # the root's is -1
        self.predicates: list[Any] = []  # on the branch into the node; the root's is None
        self.stats: list[NodeStats] = []
        self.losses: dict[int, float] = {}  # of the test at a node, where a search chose it
        self.freedom: dict[int, float] = {}  # for pruning; see `Split`

    def add(self, parent: int, predicate: Predicate | None, stats: NodeStats) -> int:
        """Append the next node in preorder, and return its number."""
        self.parents.append(parent)
        self.predicates.append(predicate)
        self.stats.append(stats)
        return len(self.parents) - 1

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.parents]
        for node in range(1, len(self)):
            children[self.parents[node]].append(node)
        return children

    @cached_property
    def depths(self) -> list[int]:
        depths = [0]
        for parent in self.parents[1:]:
            depths.append(depths[parent] + 1)
        return depths

    @property
    def leaves(self) -> Sequence[int]:
        branching = set(self.parents)
        return [node for node in range(len(self)) if node not in branching]

    @property
    def shown_leaves(self) -> Sequence[int]:
        return [leaf for leaf in self.leaves if self.stats[leaf].weight]

    def leaf_of(self, case: Mapping[str, Any]) -> int:
        node = 0
        while children := self.children[node]:
            taken = (child for child in children[:-1] if self.predicates[child].holds(case))
            node = next(taken, children[-1])
        return node

    def lineage(self, leaf: int) -> list[int]:
        nodes = [leaf]
        while nodes[-1]:
            nodes.append(self.parents[nodes[-1]])
        return nodes[::-1]

    def path(self, leaf: int) -> Sequence[Predicate]:
        return [self.predicates[node] for node in self.lineage(leaf)[1:]]

    def tests(self) -> Iterable[Predicate]:
        return [self.predicates[node + 1] for node in sorted(set(self.parents[1:]))]

    def credits(self, by_gain: bool) -> Iterator[tuple[Predicate, float]]:
        for node, children in enumerate(self.children):
            if children:
                credit = self.gain(node) if by_gain else self.stats[node].weight
                yield self.predicates[children[0]], credit

    def accept(self, visitor: MemberVisitor[T]) -> T:
        return visitor.tree(self)

    def gain(self, node: int) -> float:
        """How much the test at a node lowers weight times impurity."""
        before, *after = (self.stats[n] for n in (node, *self.children[node]))
        gain = before.weight * before.impurity
        for child in after:
            gain -= child.weight * child.impurity
        return max(gain, 0.0) if after else 0.0

    def pruned(self, new_leaves: set[int]) -> Tree:
        """A copy in which these nodes have lost their descendants."""
        tree, renumbered = Tree(), {-1: -1}
        for node, parent in enumerate(self.parents):
            if parent in renumbered and parent not in new_leaves:
                copy = tree.add(renumbered[parent], self.predicates[node], self.stats[node])
                renumbered[node] = copy
                if node in self.freedom:
                    tree.freedom[copy] = self.freedom[node]
                if node in self.losses and node not in new_leaves:
                    tree.losses[copy] = self.losses[node]
        return tree

    def linked(self, end: Callable[[int], T], test: Callable[[Any, T, T], T]) -> list[T]:
        steps: list[Any] = [None] * len(self)
        # Backwards, so a node's step is ready before its parent's. A last child needs no test.
        for node in reversed(range(len(self))):
            if steps[node] is None:
                steps[node] = end(node)
            parent = self.parents[node]
            if node and steps[parent] is None:
                steps[parent] = steps[node]
            elif node:
                steps[parent] = test(self.predicates[node], steps[node], steps[parent])
        return steps
