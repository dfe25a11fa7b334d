"""A fitted scorecard as a `TreeEnsemble`, with a small tree for each term."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import compress, count

from ..data.columns import pick
from ..tree.criteria import GINI
from ..tree.target import NodeStats, Target
from ..tree.tree import Tree
from .features import Feature, Groups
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
            outputs = range(len(base))
            values = [tuple(own if at == term.output else 0.0 for at in outputs) for own in points]
            trees.append(as_tree(term.feature, term.groups, values, target))
    return trees, [round(start - base[0] * (len(base) == 2), loss.decimals) for start in base]


def as_tree(
    feature: Feature, groups: Groups, values: Sequence[tuple[float, ...]], target: Target
) -> Tree:
    """A term with these steps, in which each bin has its `values`."""
    tree, nothing = Tree(), (0.0,) * len(values[0])
    tree.values = []
    adds_up = target.classes and not target.weights  # so each row need be counted only once
    counts = [[0] * len(nothing) for _ in values] if adds_up else []
    for code, label in zip(feature.codes, target.values) if adds_up else ():
        counts[code][label] += 1
    for parent, test, bins in [(-1, None, range(len(values))), *feature.branches(groups)]:
        stats = None
        if bins and counts:
            total = tuple(map(sum, zip(*pick(counts, bins))))
            stats = GINI.stats(total, total)
        elif bins:
            rows = compress(count(), map(set(bins).__contains__, feature.codes))
            stats = _stats(target, list(rows))
        tree.add(parent, test, stats or NodeStats(0, 0.0, tree.stats[0].value, 0.0))
        is_step = len(set(pick(values, bins))) == 1
        tree.values.append(values[bins[0]] if is_step else nothing)
    return tree


def no_term(target: Target) -> Tree:
    """A tree that gives no points, since an ensemble needs a member."""
    tree = Tree()
    tree.add(-1, None, _stats(target, range(len(target.values))))
    tree.values = [(0.0,) * len(target.classes or [None])]
    return tree


def _stats(target: Target, rows: Sequence[int]) -> NodeStats:
    if target.classes:
        return GINI.stats(target.class_counts(rows), target.class_weights(rows))
    values = pick(target.values, rows)
    weights = pick(target.weights, rows) if target.weights else [1.0] * len(rows)
    centre = mean(values, weights)
    spread = mean([(value - centre) ** 2 for value in values], weights)
    return NodeStats(len(rows), math.fsum(weights), (centre,), spread)
