"""What is to be predicted, and what a set of cases says about it."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

_MANY_CLASSES = 32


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

    def without_class_weights(self) -> Target:
        """With each class's weights scaled to a mean of 1, since weighting it proves nothing."""
        if not (self.weights and self.classes):
            return self
        counts, totals = self.class_counts(self.rows()), self.class_weights(self.rows())
        even = [w and w * counts[k] / totals[k] for k, w in zip(self.values, self.weights)]
        return self._replace(weights=even if max(even) - min(even) > 1e-9 else None)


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


class Sparse(Sequence[Any]):
    """A tuple that keeps only its entries that are not zero. Most nodes lack most classes."""

    __slots__ = ("_hash", "_length", "_zero", "amounts", "positions")

    def __init__(self, entries: tuple[Any, ...]) -> None:
        self._length, self._hash, self._zero = len(entries), hash(entries), 0 * entries[0]
        self.positions = array("i", compress(range(len(entries)), entries))
        self.amounts = array("q" if type(entries[0]) is int else "d", filter(None, entries))

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, position: Any) -> Any:
        position = range(self._length)[position]
        at = bisect_left(self.positions, position)
        return self.amounts[at] if position in self.positions[at : at + 1] else self._zero

    def __iter__(self) -> Iterator[Any]:
        entries = [self._zero] * self._length
        for position, amount in zip(self.positions, self.amounts):
            entries[position] = amount
        return iter(entries)

    def index(self, value: Any, *bounds: int) -> int:
        return tuple(self).index(value, *bounds)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (tuple, Sparse)) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return repr(tuple(self))

    def __hash__(self) -> int:
        return self._hash


def by_class(entries: tuple[Any, ...]) -> Any:
    """A count or a share for each class, as a tuple or, with many classes, as a `Sparse` one."""
    return Sparse(entries) if len(entries) > _MANY_CLASSES else entries


def laplace(right: float, support: float) -> float:
    """An estimate of accuracy that a few cases cannot push to 1."""
    return (right + 1) / (support + 2)
