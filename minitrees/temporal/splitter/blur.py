"""Choosing among formulas that fit the training series about equally well.

With few series and thousands of formulas, many split a node perfectly by luck. So each finalist
is judged again as new series would find it: its scores are blurred by the amount that they vary
within a class, and a series near the threshold counts partly on each side.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from operator import itemgetter, sub

from ...tree.target import Target
from .cuts import Cases, Cut

BLUR = 0.6  # standard deviations within a class, at 30 cases; it shrinks slowly with more
BORROWED = 4.0  # what all the series of a class would weigh, in cases, if borrowed
_MOST_BORROWED, _MOST_FOR_NOISE = 24, 100  # series of one class


class Blur:
    """Blurred splits of one node of a tree that is grown on `rows_by_class`."""

    def __init__(self, cases: Cases, rows_by_class: Sequence[list[int]], target: Target) -> None:
        witnesses = [*zip(cases.rows, cases.labels, cases.weights)]
        witnesses += _borrowed(cases, rows_by_class, target)
        rows, self._labels, self._weights = zip(*witnesses)
        self.totals = [0.0] * len(cases.totals)
        for _, label, weight in witnesses:
            self.totals[label] += weight
        samples = [_sample(own, _MOST_FOR_NOISE) for own in rows_by_class if own]
        ends = list(accumulate(map(len, samples), initial=len(rows)))
        self._select = itemgetter(*rows, *chain.from_iterable(samples))
        self._classes = list(map(slice, ends, ends[1:]))  # where the samples are in a selection

    def sides(self, scores: Sequence[float], cut: Cut) -> tuple[list[float], list[float]]:
        """The weight of each class that would pass the cut, and that would not."""
        *scaled, low, high = _rescaled([*self._select(scores), cut.low, cut.high])
        noise = _deviation_within([scaled[own] for own in self._classes])
        width = BLUR * noise * math.sqrt(math.sqrt(30 / len(self._labels))) + 1e-12
        at, sharpness = (low + high) / 2, 0.85 / width
        yes = [total / 2 for total in self.totals]
        for score, label, weight in zip(scaled, self._labels, self._weights):
            # (1 + tanh(0.85 z)) / 2 is close to the normal distribution's share below z.
            yes[label] += weight * math.tanh((score - at) * sharpness) / 2
        return yes, list(map(sub, self.totals, yes))


def _borrowed(
    cases: Cases, rows_by_class: Sequence[list[int]], target: Target
) -> Iterator[tuple[int, int, float]]:
    """The row, class and a low weight of series elsewhere in the tree, of the node's classes.

    Any test that isolates one stray case would do for the node. The rest of the stray's class
    favours a test that suits that class.
    """
    inside = set(cases.rows)
    for label, rows in enumerate(rows_by_class):
        outside = [row for row in rows if row not in inside] if cases.totals[label] else []
        borrowed = _sample(outside, _MOST_BORROWED)
        for row in borrowed:
            share = min(BORROWED / len(rows), 0.8) * len(outside) / len(borrowed)
            yield row, label, share * (target.weights[row] if target.weights else 1.0)


def _sample(rows: list[int], most: int) -> list[int]:
    return rows[:: len(rows) // most + 1]


def _deviation_within(groups: list[list[float]]) -> float:
    """The standard deviation of values around the mean of their own group."""
    squares = []
    for group in groups:
        centre = math.fsum(group) / len(group)
        squares += [(value - centre) * (value - centre) for value in group]
    return math.sqrt(math.fsum(squares) / len(squares))


def _rescaled(scores: Sequence[float]) -> list[float]:
    """Finite scores from 0 to 1, and infinite ones a little outside."""
    finite = list(filter(math.isfinite, scores)) or [0.0]
    low = min(finite) / 2  # halves, since the plain span can overflow
    span = max(finite) / 2 - low or 1.0
    scaled = [(score / 2 - low) / span for score in scores]
    return scaled if len(finite) == len(scores) else [min(max(s, -0.25), 1.25) for s in scaled]
