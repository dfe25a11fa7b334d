"""A fitted scorecard as a `TreeEnsemble`, with a small tree for each term."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..data.columns import pick
from ..tree.criteria import GINI
from ..tree.target import NodeStats, Target
from ..tree.tree import Tree
from .fitting import Term
from .losses import Loss
from .smoothing import mean


def as_trees(terms: Sequence[Term], loss: Loss, target: Target) -> tuple[list[Tree], list[float]]:
    """The trees, and the base. Each term's usual step moves into the base, and so has 0 points."""
    base, trees = list(loss.base), []
    for term in sorted(terms, key=lambda term: (term.output, -term.strength)):
        usual = term.curve[term.feature.usual(term.groups)[0]]
        base[term.output] += usual
        points = [round(value - usual, loss.decimals) + 0.0 for value in term.curve]
        if any(points):
            trees.append(_tree(term, points, target, len(base)))
    if not trees:  # an ensemble needs a member
        trees = [Tree()]
        trees[0].add(-1, None, _stats(target, range(len(target.values))))
        trees[0].values = [(0.0,) * len(base)]
    return trees, [round(start - base[0] * (len(base) == 2), loss.decimals) for start in base]


def _tree(term: Term, points: list[float], target: Target, width: int) -> Tree:
    feature, tree = term.feature, Tree()
    rows: list[list[int]] = [[] for _ in points]
    for row, code in enumerate(feature.codes):
        rows[code].append(row)
    tree.values = []
    for parent, test, bins in [(-1, None, range(len(points))), *feature.branches(term.groups)]:
        stats = _stats(target, [row for b in bins for row in rows[b]]) if bins else None
        tree.add(parent, test, stats or NodeStats(0, 0.0, tree.stats[0].value, 0.0))
        own = points[bins[0]] if len(set(pick(points, bins))) == 1 else 0.0  # 0 above a fork
        tree.values.append(tuple(own if at == term.output else 0.0 for at in range(width)))
    return tree


def _stats(target: Target, rows: Sequence[int]) -> NodeStats:
    if target.classes:
        return GINI.stats(target.class_counts(rows), target.class_weights(rows))
    values = pick(target.values, rows)
    weights = pick(target.weights, rows) if target.weights else [1.0] * len(rows)
    centre = mean(values, weights)
    spread = mean([(value - centre) ** 2 for value in values], weights)
    return NodeStats(len(rows), math.fsum(weights), (centre,), spread)
