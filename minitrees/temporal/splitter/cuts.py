"""The training cases at one node, and the loss of each way of cutting them in two."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from operator import itemgetter, sub
from random import Random
from typing import NamedTuple

from ...core.bits import bit_set
from ...core.compat import popcount
from ...tree.target import Target

# Gets the weight of each class on the true side and on the false side.
SplitLoss = Callable[[Sequence[float], Sequence[float]], float]


def gini_loss(yes: Sequence[float], no: Sequence[float]) -> float:
    """100 times the Gini impurity of the two sides, weighted by their sizes."""
    left = right = left_squares = right_squares = 0.0
    for on_left, on_right in zip(yes, no):
        left += on_left
        right += on_right
        left_squares += on_left * on_left
        right_squares += on_right * on_right
    if left <= 0 or right <= 0:
        return math.inf
    return 100 * (1 - (left_squares / left + right_squares / right) / (left + right))


def tie_break(share_passing: float) -> float:
    """Of two equal tests, the one that fewer pass: an unseen category then joins the many."""
    return 1e-9 * share_passing


class Cut(NamedTuple):
    """Series whose score is at least `high` pass, and those at or below `low` do not."""

    loss: float
    low: float = 0.0
    high: float = 0.0


NO_CUT = Cut(math.inf)


class Cases:
    """At least two series, of which a bootstrap's repeats stand twice."""

    def __init__(self, rows: Sequence[int], target: Target, loss: SplitLoss, min_leaf: int) -> None:
        self.rows, self.loss, self.min_leaf = rows, loss, min_leaf
        self.select = itemgetter(*rows)
        self.labels: Sequence[int] = self.select(target.values)
        self.weights = self.select(target.weights) if target.weights else (1.0,) * len(rows)
        self.totals = target.class_weights(rows)
        self._size = len(target.values)

    def loss_of(self, members: int) -> float:
        """The loss of a formula that holds for this set of series."""
        yes, count = [0.0] * len(self.totals), 0
        for label, weight, repeats, group in self._groups:
            inside = popcount(members & group) * repeats
            count += inside
            yes[label] += inside * weight
        return self._loss(yes, count)

    def best_cut(self, all_scores: Sequence[float]) -> Cut:
        """Move the cases across in order of score. Each changes one term of each side's Gini."""
        scores, labels, weights = self.select(all_scores), self.labels, self.weights
        order = sorted(range(len(scores)), key=scores.__getitem__)
        if self.loss is not gini_loss:
            return self._best_cut_by_any_loss(scores, order)
        left, totals = [0.0] * len(self.totals), self.totals
        whole, right_squares = self._weight_and_squares
        left_weight = left_squares = purest = 0.0
        best, low, first, last = 0, math.inf, self.min_leaf, len(order) - self.min_leaf
        for moved, case in enumerate(order):
            score = scores[case]
            if score > low and first <= moved <= last and left_weight < whole:
                purity = left_squares / left_weight + right_squares / (whole - left_weight)
                if purity > purest:
                    best, purest = moved, purity
            label, weight, low = labels[case], weights[case], score
            growth = weight * (2.0 * left[label] + weight)
            left_squares += growth
            right_squares += growth - 2.0 * weight * totals[label]
            left[label] += weight
            left_weight += weight
        if not best:
            return NO_CUT
        return Cut(100 * (1 - purest / whole), scores[order[best - 1]], scores[order[best]])

    def random_cut(self, all_scores: Sequence[float], random: Random) -> Cut:
        """A cut somewhere between two random cases of different classes."""
        scores, uniform, size = self.select(all_scores), random.random, len(self.rows)
        one = int(uniform() * size)
        others = self._of_other_classes[self.labels[one]]
        ends = scores[one], scores[others[int(uniform() * len(others))]]
        share = uniform()
        at = ends[0] * share + ends[1] * (1 - share)
        if not math.isfinite(at):
            at = min(ends)
        yes, count = [0.0] * len(self.totals), 0
        for score, label, weight in zip(scores, self.labels, self.weights):
            if score > at:
                yes[label] += weight
                count += 1
        return Cut(self._loss(yes, count), at, at)

    def _best_cut_by_any_loss(self, scores: Sequence[float], order: list[int]) -> Cut:
        yes, best = list(self.totals), NO_CUT
        for moved, (case, following) in enumerate(zip(order, order[1:]), 1):
            yes[self.labels[case]] -= self.weights[case]
            if scores[case] < scores[following]:
                loss = self._loss(yes, len(order) - moved)
                best = Cut(loss, scores[case], scores[following]) if loss < best.loss else best
        return best

    def _loss(self, yes: list[float], count: int) -> float:
        if min(count, len(self.rows) - count) < self.min_leaf:
            return math.inf
        return self.loss(yes, list(map(sub, self.totals, yes))) + tie_break(count / len(self.rows))

    @cached_property
    def _groups(self) -> list[tuple[int, float, int, int]]:
        """The cases as bit sets, one for each class, weight and number of repeats."""
        groups: dict[tuple[int, float, int], list[int]] = {}
        for (row, *kind), repeats in Counter(zip(self.rows, self.labels, self.weights)).items():
            groups.setdefault((int(kind[0]), kind[1], repeats), []).append(row)
        return [(*kind, bit_set(rows, self._size)) for kind, rows in groups.items()]

    @cached_property
    def _weight_and_squares(self) -> tuple[float, float]:
        return math.fsum(self.totals), math.fsum(total * total for total in self.totals)

    @cached_property
    def _of_other_classes(self) -> dict[int, list[int]]:
        labels = self.labels
        return {one: [i for i, label in enumerate(labels) if label != one] for one in set(labels)}
