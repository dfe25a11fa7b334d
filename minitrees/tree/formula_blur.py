"""Choosing among formulas that fit the training series about equally well.

With few series and thousands of formulas, many split a node perfectly by luck. So each finalist
is judged again as new series would find it: its scores are blurred by the amount that they vary
within a class, and a series near the threshold counts partly on each side.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from .formula_cuts import Cases
from .target import Target

BLUR = 0.6  # in standard deviations within a class
BORROWED = 4  # each class's series elsewhere in the tree weigh this many cases in all
NPOW = 0.25
_MOST_BORROWED = 24


class Blur:
    """For one tree, grown on these rows."""

    def __init__(self, rows: Sequence[int], target: Target) -> None:
        self.target = target
        self.by_class: dict[int, list[int]] = {}
        for row in rows:
            self.by_class.setdefault(target.values[row], []).append(row)

    def witnesses(self, cases: Cases) -> list[tuple[int, int, float]]:
        """The row, class and weight of the node's cases, and of a few others of their classes.

        A node with one stray case would accept any test that isolates it. The rest of its class
        makes the test one that suits that class.
        """
        witnesses = list(zip(cases.rows, cases.labels, cases.weights))
        inside, weights = set(cases.rows), self.target.weights
        for label, rows in self.by_class.items():
            outside = [row for row in rows if row not in inside] if cases.totals[label] else []
            chosen = outside[:: len(outside) // _MOST_BORROWED + 1]
            for row in chosen:
                share = min(BORROWED / len(rows), 0.8) * len(outside) / len(chosen)
                witnesses.append((row, label, share * (weights[row] if weights else 1.0)))
        return witnesses

    def noise(self, scores: Sequence[float]) -> float:
        """The standard deviation of scores around the mean of their class."""
        squares = []
        for rows in self.by_class.values():
            own = [scores[row] for row in rows]
            centre = math.fsum(own) / len(own)
            squares += [(score - centre) ** 2 for score in own]
        return math.sqrt(math.fsum(squares) / len(squares))

    def loss(
        self,
        cases: Cases,
        witnesses: list[tuple[int, int, float]],
        scaled: Sequence[float],
        noise: float,
        at: float,
    ) -> float:
        width = BLUR * noise * (30 / len(witnesses)) ** NPOW + 1e-12
        sharpness, tanh = 0.85 / width, math.tanh  # tanh(0.85 z) is near 2 Φ(z) - 1
        totals, leaning = [0.0] * len(cases.totals), [0.0] * len(cases.totals)
        for row, label, weight in witnesses:
            totals[label] += weight
            leaning[label] += weight * tanh((scaled[row] - at) * sharpness)
        yes = [(total + lean) / 2 for total, lean in zip(totals, leaning)]
        return cases.loss(yes, [total - passed for total, passed in zip(totals, yes)])


def rescaled(scores: Sequence[float]) -> list[float]:
    """Finite scores from 0 to 1, and infinite ones a little outside."""
    finite = list(filter(math.isfinite, scores)) or [0.0]
    low = min(finite) / 2  # halves, since the plain span can overflow
    span = max(finite) / 2 - low or 1.0
    scaled = [(score / 2 - low) / span for score in scores]
    return scaled if len(finite) == len(scores) else [min(max(s, -0.25), 1.25) for s in scaled]
