"""Which cases a rule covers, and what they weigh, all in bit sets.

A bit set is an integer whose bit i is set if case i is in the set. So `a & b` is the cases in both,
`a & ~b` those in only the first, and `popcount(a)` their number. A predicate's is its `mask`.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..core.bits import bit_set, from_flags
from ..core.compat import popcount
from .predicates import Predicate
from .target import Target

_WEIGHT_BITS = 16  # rules are chosen with weights rounded to this many binary digits


class Coverage:
    """The bit sets of the classes, and of each predicate once it has been asked for."""

    def __init__(self, data: Any, target: Target) -> None:
        self._data = data
        self._masks: dict[Predicate, int] = {}
        labels = range(len(target.classes or ()))
        self.classes = [from_flags(map(label.__eq__, target.values)) for label in labels]

    def mask(self, premise: Predicate) -> int:
        if (mask := self._masks.get(premise)) is None:
            mask = self._masks[premise] = premise.mask(self._data)
        return mask

    def covered(self, premises: Iterable[Predicate], cases: int) -> int:
        """Those of the cases for which all the premises hold."""
        for premise in premises:
            cases &= self.mask(premise)
        return cases


def weigher(rows: Sequence[int], target: Target) -> Callable[[int], float]:
    """A function from a bit set of these rows to its weight, the average row weighing 1.

    Each binary digit of the weights is a layer of bits, so a sum is a few popcounts.
    """
    amounts, weights = Counter(rows), target.weights
    if weights:
        unit = max(weights[row] * n for row, n in amounts.items()) / ((1 << _WEIGHT_BITS) - 1)
        amounts = Counter({row: math.ceil(weights[row] * n / unit) for row, n in amounts.items()})
    elif len(amounts) == len(rows):
        return popcount
    scale, size = len(rows) / sum(amounts.values()), len(target.values)
    layers = [
        (digit, bit_set((row for row, n in amounts.items() if n >> digit & 1), size))
        for digit in range(max(amounts.values()).bit_length())
    ]

    def weigh(cases: int) -> float:
        total = 0
        for digit, layer in layers:
            total += popcount(cases & layer) << digit
        return total * scale

    return weigh
