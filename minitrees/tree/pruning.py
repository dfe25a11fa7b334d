"""Pruning a grown tree: a split stays only if it earns its price. Then smoothing what is left."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from random import Random
from typing import Any

from ..core.events import emit, wanted
from .criteria import ENTROPY, as_cases
from .grow import TreeLearner
from .target import NodeStats, by_class
from .tree import Tree

Loss = Callable[[NodeStats], float]  # of a node, if it were a leaf
Price = Callable[[Tree, int], float]  # of the split at a node

_PRICE_PER_BIT = 0.6  # under 1, since neighbouring thresholds are nearly the same test
_BITS_PER_BRANCH = 2.0  # for each beyond the second
_BITS_FOR_ONE_CASE = 2.0  # a branch of a case or two may be just wrong labels
_LUCKY_SHARE = 0.6  # of its price, which is about what a split gains by chance
_HUNDREDS = 200  # of classes
_SMALL_TABLE = 50  # cases; fewer pay less, or a textbook's dozen rows would end as one leaf


class Pruned:
    """A learner that grows a tree and then prunes it."""

    def __init__(self, grow: TreeLearner, prune: Callable[[Tree], Tree]) -> None:
        self.grow, self.prune = grow, prune

    def __call__(self, rows: Sequence[int], rng: Random) -> Tree:
        return self.prune(self.grow(rows, rng))


def cost_complexity_prune(tree: Tree, loss: Loss, price: Price) -> Tree:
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
            subtree = below[node] + price(tree, node)
            if cost <= subtree * (1 + 1e-12):
                new_leaves.add(node)
            if tracing:
                verdict = "prune" if node in new_leaves else "keep"
                text = f"node {node + 1} costs {cost:.4g} as a leaf, {subtree:.4g} split: {verdict}"
                emit("trace", text, node=node + 1, leaf=cost, subtree=subtree, verdict=verdict)
            cost = min(cost, subtree)
        below[parent] = below.get(parent, 0.0) + cost
    return tree.pruned(new_leaves)


def limit_leaves(tree: Tree, loss: Loss, price: Price, most: float) -> Tree:
    """Of the subtrees with at most so many leaves, the one that costs least.

    Each node lists its best subtree of each size, made from those of its two children (Bohanec
    and Bratko, 1994). So a weak split stays if it opens the way to strong ones.
    """
    if tree.n_leaves <= most:
        return tree
    best: dict[int, dict[int, tuple[float, list[int]]]] = {}  # by size: the cost, and the leaves
    for node in reversed(range(len(tree))):
        own = best[node] = {1: (loss(tree.stats[node]), [node])}
        if tree.children[node]:
            sides = [best.pop(child).values() for child in tree.children[node]]
            paid = price(tree, node)
            for (left_cost, left), (right_cost, right) in product(*sides):
                size, cost = len(left) + len(right), left_cost + right_cost + paid
                if size <= most and (size not in own or cost < own[size][0]):
                    own[size] = cost, left + right
    _, leaves = min(best[0].values())
    return tree.pruned(set(leaves))


def prune_by_cost(tree: Tree, alpha: float, max_leaves: float = math.inf) -> Tree:
    """The smallest subtree that minimises mean impurity + alpha * leaves (Breiman et al.)."""
    price = alpha * tree.stats[0].weight
    costs = (lambda leaf: leaf.weight * leaf.impurity), (lambda tree, node: price)
    return limit_leaves(cost_complexity_prune(tree, *costs), *costs, max_leaves)


def prune_by_evidence(tree: Tree, n_features: int, max_leaves: float = math.inf) -> Tree:
    """Keep the splits that tell more about the classes than a lucky test would, and smooth them.

    A leaf costs the bits needed to name its cases' classes, so a split pays by sharpening the
    probabilities, even if no label changes. Its price grows with the number of tests that it was
    chosen from, as in Quinlan and Rivest's minimum description length (1989).
    """
    bits, loss = _price_in_bits(tree, n_features), partial(_bits, tree)

    def price(tree: Tree, node: int) -> float:
        sizes = [size for child in tree.children[node] if (size := tree.stats[child].size)]
        extra = _BITS_PER_BRANCH * (len(sizes) - 2) + _BITS_FOR_ONE_CASE / min(sizes)
        extra += tree.freedom.get(node, 0.0)
        return (bits + extra * _strictness(tree)) * _case_weight(tree, tree.stats[node])

    kept = limit_leaves(cost_complexity_prune(tree, loss, price), loss, price, max_leaves)
    return smoothed(kept, n_features)


def smoothed(tree: Tree, n_features: int) -> Tree:
    """The tree, with each node's probabilities moved toward its parent's as far as is prudent.

    Shares are in doubt if they rest on few cases (Cestnik's m-estimate, 1990), or on a split that
    saved hardly more than chance would (as in James and Stein, 1961).

    >>> model = mt.TreeClassifier().fit({"x": range(100)}, ["ill"] * 10 + ["well"] * 90)
    >>> [round(ill, 2) for ill, _ in model.predict_proba({"x": [0, 99]})]
    [0.88, 0.01]
    """
    # The bits that each node needs as a leaf, and that are still needed in the leaves under it.
    bits, below = [_bits(tree, stats) for stats in tree.stats], [0.0] * len(tree)
    for node in range(len(tree) - 1, 0, -1):
        below[tree.parents[node]] += below[node] if tree.children[node] else bits[node]
    lucky_bits = _LUCKY_SHARE * _price_in_bits(tree, n_features)
    values, prior_cases = [tree.stats[0].value], _strictness(tree)
    for own, parent in zip(tree.stats[1:], tree.parents[1:]):
        saved = (bits[parent] - below[parent]) / _case_weight(tree, tree.stats[parent])
        trust = (1 - lucky_bits / max(saved, lucky_bits)) * own.size / (own.size + prior_cases)
        if not own.size and own.value == tree.stats[parent].value:
            values.append(values[parent])  # a branch for unseen values answers as its parent
        else:
            values.append(_thinned(_mixed(own.value, values[parent], trust if own.size else 1.0)))
    tree.values = values
    return tree


def _mixed(own: Sequence[float], prior: Sequence[float], trust: float) -> tuple[float, ...]:
    """A weighted mean, with as much more trust as keeps the answer credible to a reader.

    The likeliest class must be the cases' commonest. Of two classes it need only be among them,
    since the risk then stands beside it.
    """
    while True:
        shares = tuple([trust * share + (1 - trust) * other for share, other in zip(own, prior)])
        support = own[shares.index(max(shares))]
        if support == max(own) or (support and len(own) == 2):
            return shares
        trust = min(1.0, trust + 0.05)


def _thinned(shares: tuple[float, ...]) -> Any:
    """With hundreds of classes, drop the faint ones, which hold a hundredth at most."""
    if len(shares) > _HUNDREDS:
        kept = [share if share * len(shares) > 0.01 else 0.0 for share in shares]
        total = math.fsum(kept)
        shares = tuple([share / total for share in kept])
    return by_class(shares)


def _bits(tree: Tree, leaf: NodeStats) -> float:
    return leaf.weight * ENTROPY.cost(as_cases(leaf.value, tree.stats[0]))


def _case_weight(tree: Tree, node: NodeStats) -> float:
    """Heavy cases make more bits, but no more evidence."""
    return math.fsum(as_cases(node.value, tree.stats[0])) * node.weight / node.size


def _price_in_bits(tree: Tree, n_features: int) -> float:
    """There is about one test to choose from for each row of each feature."""
    tests = max(2, tree.stats[0].size * n_features)
    return _PRICE_PER_BIT * math.log2(tests) * _strictness(tree)


def _strictness(tree: Tree) -> float:
    return min(1.0, tree.stats[0].size / _SMALL_TABLE)
