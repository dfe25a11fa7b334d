"""Pruning a grown tree: a split stays only if it earns its price."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from random import Random

from ..core.events import emit, wanted
from .grow import TreeLearner
from .target import NodeStats
from .tree import Tree

_ERRORS_PER_BIT = 0.45  # just under a half, so that one odd case in four still gets its split
_SMALL_TABLE = 50  # cases; fewer pay less, or a textbook's dozen rows would end as one leaf


class Pruned:
    """A learner that grows a tree and then prunes it."""

    def __init__(self, grow: TreeLearner, prune: Callable[[Tree], Tree]) -> None:
        self.grow, self.prune = grow, prune

    def __call__(self, rows: Sequence[int], rng: Random) -> Tree:
        return self.prune(self.grow(rows, rng))


def cost_complexity_prune(
    tree: Tree, loss: Callable[[NodeStats], float], price: Callable[[int], float]
) -> Tree:
    """From the bottom up, make a leaf of each node that then costs no more than its subtree.

    A subtree costs the loss of its leaves, plus the price of the split at each of its nodes.
    This is the pruning of CART (Breiman et al., 1984), with a price that may vary by node.

    >>> X, y = {"x": range(8)}, list("aaaabbba")
    >>> [mt.TreeClassifier(ccp_alpha=price).fit(X, y).n_leaves_ for price in (0, 0.2, 0.5)]
    [3, 2, 1]
    """
    new_leaves = set()
    below: dict[int, float] = {}
    tracing = wanted("trace")
    for node in reversed(range(len(tree))):
        cost, parent = loss(tree.stats[node]), tree.parents[node]
        if node in below:
            subtree = below[node] + price(node)
            if cost <= subtree * (1 + 1e-12):
                new_leaves.add(node)
            if tracing:
                verdict = "prune" if node in new_leaves else "keep"
                text = f"node {node + 1} costs {cost:.4g} as a leaf, {subtree:.4g} split: {verdict}"
                emit("trace", text, node=node + 1, leaf=cost, subtree=subtree, verdict=verdict)
            cost = min(cost, subtree)
        below[parent] = below.get(parent, 0.0) + cost
    return tree.pruned(new_leaves)


def prune_by_errors(tree: Tree) -> Tree:
    """A split of n cases must save about log2(n) / 2 errors, as BIC prices a parameter.

    A price set by the node's own size prunes noise from a large table, and keeps a rare class.
    """
    per_bit = _ERRORS_PER_BIT * min(1.0, tree.stats[0].size / _SMALL_TABLE)

    def price(node: int) -> float:
        size, weight = tree.stats[node].size, tree.stats[node].weight
        branches = sum(tree.stats[child].size > 0 for child in tree.children[node])
        return per_bit * math.log2(size) * math.log2(branches) * weight / size

    return cost_complexity_prune(tree, lambda leaf: leaf.weight * (1 - max(leaf.value)), price)


def prune_by_cost(tree: Tree, alpha: float) -> Tree:
    """The smallest subtree that minimises mean impurity + alpha * leaves (Breiman et al.)."""
    price = alpha * tree.stats[0].weight
    return cost_complexity_prune(tree, lambda leaf: leaf.weight * leaf.impurity, lambda _: price)
