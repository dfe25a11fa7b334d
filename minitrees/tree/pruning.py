"""Pruning a grown tree: by C4.5's pessimistic errors, or by cost and complexity."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from random import Random

from ..core.events import emit, wanted
from .grow import TreeLearner
from .target import Summary
from .tree import Tree


class Pruned:
    """A learner that grows a tree and then prunes it."""

    def __init__(self, grow: TreeLearner, prune: Callable[[Tree], Tree]) -> None:
        self.grow, self.prune = grow, prune

    def __call__(self, rows: Sequence[int], rng: Random) -> Tree:
        return self.prune(self.grow(rows, rng))


def cheapest(tree: Tree, leaf_cost: Callable[[Summary], float]) -> set[int]:
    """From the bottom up, find each node that costs no more as a leaf than as a subtree."""
    new_leaves = set()
    subtree_costs: dict[int, float] = {}
    tracing = wanted("trace")
    for node in reversed(range(len(tree))):
        summary, parent = tree.summaries[node], tree.parents[node]
        cost = leaf_cost(summary) if summary.size else 0.0
        if node in subtree_costs:
            subtree = subtree_costs[node]
            if cost <= subtree * (1 + 1e-12):
                new_leaves.add(node)
            if tracing:
                verdict = "prune" if node in new_leaves else "keep"
                text = f"node {node + 1} costs {cost:.4g} as a leaf, {subtree:.4g} split: {verdict}"
                emit("trace", text, node=node + 1, leaf=cost, subtree=subtree, verdict=verdict)
            cost = min(cost, subtree)
        subtree_costs[parent] = subtree_costs.get(parent, 0.0) + cost
    return new_leaves


def prune_by_cost(tree: Tree, alpha: float) -> Tree:
    """The smallest subtree that minimises mean impurity + alpha * leaves (Breiman et al.)."""
    price = alpha * tree.summaries[0].weight
    return tree.pruned(cheapest(tree, lambda leaf: leaf.weight * leaf.impurity + price))


def prune_pessimistically(tree: Tree, z: float = 1.0) -> Tree:
    """C4.5's pruning: a leaf costs as many errors as it might well make on new cases."""
    return tree.pruned(cheapest(tree, lambda leaf: leaf.weight * pessimistic_error(leaf, z)))


def pessimistic_error(leaf: Summary, z: float) -> float:
    """The upper end of Wilson's interval for the error rate, z standard deviations wide."""
    size = leaf.size
    rate = min(1.0, 1 - max(leaf.value) + 0.5 / size)  # with a continuity correction
    spread = z * math.sqrt(rate * (1 - rate) / size + (z / (2 * size)) ** 2)
    return (rate + z * z / (2 * size) + spread) / (1 + z * z / size)
