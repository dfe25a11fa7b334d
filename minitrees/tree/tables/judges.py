"""The gain of a cut: how much it lowers weight times impurity.

A search hands a judge a run of cells, each (key, count, weight, payload). The judge moves them
to the left side one by one, and scores the cut wherever the key changes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Optional

from ..target import NodeStats

Cell = tuple[Any, int, Any, Any]
Scan = Optional[tuple[float, Any, Any, float]]  # gain, key before, key after, weight on the left

_TIE = 1e-10  # gains closer than this share of the node's impurity are equal: the first wins


class Cut(NamedTuple):
    """The best test on one column. Only that column's search reads `test`."""

    gain: float
    test: Any
    weights: Sequence[float] = ()  # of the branches, where the gain ratio needs them


class Terms:
    """`terms[x]` is x squared for Gini and x log x for entropy: what impurities are sums of."""

    def __init__(self, criterion: str) -> None:
        self._square = criterion == "gini"

    def __getitem__(self, x: float) -> float:
        return x * x if self._square else x * math.log2(x) if x > 0 else 0.0


class Judge:
    """Scores the cuts of one node. A cut must beat the bar, and leave `fewest` on each side."""

    __slots__ = ("fewest", "most", "slack", "weight")

    def __init__(self, summary: NodeStats, min_leaf: int) -> None:
        size, self.weight, _, impurity = summary
        self.fewest, self.most = min_leaf, size - min_leaf
        self.slack = _TIE * self.weight * impurity

    def scan(self, cells: Iterable[Cell], bar: float) -> Scan:
        raise NotImplementedError

    def cut(self, gain: float, test: Any, left_weight: float) -> Cut:
        """A cut in two, with this much weight on its left."""
        return Cut(gain, test, (left_weight, self.weight - left_weight))


class SumJudge(Judge):
    """For numbers and for two classes, where a cell's payload is the sum of its targets."""

    __slots__ = ("gain",)
    gain: Callable[[Any, Any], float]  # of the left side's weight and sum

    def scan(self, cells: Iterable[Cell], bar: float) -> Scan:
        gain_of, fewest, most = self.gain, self.fewest, self.most
        best = last = None
        left_count = left_weight = left_sum = 0
        for key, count, weight, total in cells:
            if key != last and fewest <= left_count <= most:
                gain = gain_of(left_weight, left_sum)
                if gain > bar:
                    best, bar = (gain, last, key, left_weight), gain + self.slack
            left_count += count
            left_weight += weight
            left_sum += total
            last = key
        return best


def variance_gain(weight: float, mean: float, factor: float) -> Callable[[float, float], float]:
    """The fall in squared error. For a target of 0s and 1s, twice that is the Gini gain."""
    scale = factor * weight

    def gain(left_weight: float, left_sum: float) -> float:
        excess, span = left_sum - mean * left_weight, left_weight * (weight - left_weight)
        return excess * excess * scale / span if span > 0.0 else 0.0

    return gain


def entropy_gain(zeros: Any, ones: Any, terms: Any) -> Callable[[Any, Any], float]:
    """The information gain, in bits times weight, for a target of 0s and 1s."""
    weight = zeros + ones
    before = terms[weight] - terms[zeros] - terms[ones]

    def gain(left_weight: Any, left_ones: Any) -> float:
        left_zeros = left_weight - left_ones
        left = terms[left_weight] - terms[left_zeros] - terms[left_ones]
        right = terms[weight - left_weight] - terms[zeros - left_zeros] - terms[ones - left_ones]
        fall: float = before - left - right
        return fall

    return gain


class ClassJudge(Judge):
    """For three or more classes, where a cell's payload is its class.

    A cell changes one term of each side's impurity, so the number of classes costs nothing.
    """

    __slots__ = ("is_gini", "terms", "totals")
    is_gini: bool
    terms: Any
    totals: Sequence[Any]

    def scan(self, cells: Iterable[Cell], bar: float) -> Scan:
        terms, totals, fewest, most = self.terms, self.totals, self.fewest, self.most
        whole = math.fsum(totals) if isinstance(terms, Terms) else sum(totals)
        left_terms, right_terms = 0.0, math.fsum([terms[total] for total in totals])
        before = right_terms / whole if self.is_gini else right_terms - terms[whole]
        left = [0] * len(totals)
        best = last = None
        left_count = left_weight = 0
        for key, count, weight, label in cells:
            if key != last and fewest <= left_count <= most and 0 < left_weight < whole:
                right_weight = whole - left_weight
                if self.is_gini:
                    after = left_terms / left_weight + right_terms / right_weight
                else:
                    after = left_terms + right_terms - terms[left_weight] - terms[right_weight]
                gain = after - before
                if gain > bar:
                    best, bar = (gain, last, key, left_weight), gain + self.slack
            on_left = left[label]
            on_right = totals[label] - on_left
            left_terms += terms[on_left + weight] - terms[on_left]
            right_terms += terms[on_right - weight] - terms[on_right]
            left[label] = on_left + weight
            left_count += count
            left_weight += weight
            last = key
        return best
