"""Choosing among formulas that fit the training series about equally well.

With few series and thousands of formulas, many split a node perfectly by luck. So each finalist
is judged again as new series would find it: its scores are blurred by the amount that they vary
within a class, and a series near the threshold counts partly on each side.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import sub

from .cuts import Cases, Cut
from ..target import Target

BLUR = 0.6  # standard deviations within a class, at 30 cases; it shrinks slowly with more
BORROWED = 4.0  # what all the series of a class would weigh, in cases, if borrowed
_MOST_BORROWED = 24  # series of one class


class Blur:
    """Blurred splits of one node of a tree that is grown on `rows_by_class`."""

    def __init__(self, cases: Cases, rows_by_class: Sequence[list[int]], target: Target) -> None:
        self.rows_by_class = [rows for rows in rows_by_class if rows]
        self.witnesses = list(zip(cases.rows, cases.labels, cases.weights))
        # Any test that isolates one stray case would do for the node. Borrowing the rest of the
        # stray's class, at a low weight, favours a test that suits that class.
        inside = set(cases.rows)
        for label, rows in enumerate(rows_by_class):
            outside = [row for row in rows if row not in inside] if cases.totals[label] else []
            borrowed = outside[:: len(outside) // _MOST_BORROWED + 1]
            for row in borrowed:
                share = min(BORROWED / len(rows), 0.8) * len(outside) / len(borrowed)
                weight = target.weights[row] if target.weights else 1.0
                self.witnesses.append((row, label, share * weight))
        self.totals = [0.0] * len(cases.totals)
        for _, label, weight in self.witnesses:
            self.totals[label] += weight

    def sides(self, scores: Sequence[float], cut: Cut) -> tuple[list[float], list[float]]:
        """The weight of each class that would pass the cut, and that would not."""
        *scaled, low, high = _rescaled([*scores, cut.low, cut.high])
        width = BLUR * self._noise(scaled) * (30 / len(self.witnesses)) ** 0.25 + 1e-12
        at, sharpness, tanh = (low + high) / 2, 0.85 / width, math.tanh
        yes = [total / 2 for total in self.totals]
        for row, label, weight in self.witnesses:
            # (1 + tanh(0.85 z)) / 2 is close to the normal distribution's share below z.
            yes[label] += weight * tanh((scaled[row] - at) * sharpness) / 2
        return yes, list(map(sub, self.totals, yes))

    def _noise(self, scores: Sequence[float]) -> float:
        """The standard deviation of scores around the mean of their class."""
        squares = []
        for rows in self.rows_by_class:
            own = [scores[row] for row in rows]
            centre = math.fsum(own) / len(own)
            squares += [(score - centre) * (score - centre) for score in own]
        return math.sqrt(math.fsum(squares) / len(squares))


def _rescaled(scores: Sequence[float]) -> list[float]:
    """Finite scores from 0 to 1, and infinite ones a little outside."""
    finite = list(filter(math.isfinite, scores)) or [0.0]
    low = min(finite) / 2  # halves, since the plain span can overflow
    span = max(finite) / 2 - low or 1.0
    scaled = [(score / 2 - low) / span for score in scores]
    return scaled if len(finite) == len(scores) else [min(max(s, -0.25), 1.25) for s in scaled]
