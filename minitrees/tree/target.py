"""What is to be predicted, and what a set of cases says about it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple


class Target(NamedTuple):
    """One answer per case: a position in `classes` or, when that is None, a number."""

    values: Sequence[Any]
    classes: Sequence[Any] | None
    weights: Sequence[float] | None = None  # None when all cases weigh the same

    def rows(self) -> list[int]:
        """The cases that count: all but those of weight zero."""
        rows = range(len(self.values))
        return list(compress(rows, self.weights) if self.weights else rows)

    def class_counts(self, rows: Sequence[int]) -> tuple[int, ...]:
        """The number of these rows in each class."""
        counts = Counter(map(self.values.__getitem__, rows))
        return tuple([counts[label] for label in range(len(self.classes or ()))])

    def class_weights(self, rows: Sequence[int]) -> list[float]:
        """The total weight of each class among these rows."""
        totals = [0.0] * len(self.classes or ())
        values, weights = self.values, self.weights
        for row in rows:
            totals[values[row]] += weights[row] if weights else 1.0
        return totals


class NodeStats(NamedTuple):
    """The training cases at a node or under a rule.

    An imported model may know less of them. Its `value` is then (), and its `size` may be 0.
    """

    size: int  # how many; a bootstrap's repeats count each time
    weight: float
    value: tuple[float, ...]  # the weighted share of each class, or (mean,)
    impurity: float  # Gini, entropy in bits or variance; zero when all cases agree
    counts: tuple[int, ...] = ()  # the cases of each class, whatever they weigh; () if unknown

    @property
    def winner(self) -> int:
        """The position of the largest share. Ties go to the first."""
        return self.value.index(max(self.value))


def laplace(right: float, support: float) -> float:
    """An estimate of accuracy that a few cases cannot push to 1."""
    return (right + 1) / (support + 2)
