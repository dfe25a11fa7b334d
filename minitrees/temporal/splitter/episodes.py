"""Counting evidence by episodes. An episode is a run of one label in one series.

The rows of an episode are near copies, so a test that isolates one episode gains as much as one
that holds a hundred times over, and tells nothing. So each episode's rows are added up first, and
episodes then count as the independent cases: the cluster-robust score test (Liang and Zeger,
"Longitudinal data analysis using generalized linear models", 1986).
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from operator import mul

from ...data.columns import pick
from ...tree.node import Node
from ...tree.target import Target
from ..steps import Steps

_STRETCHES = 50  # a number that varies has no runs, so a long series is cut into stretches


def episodes_of(steps: Steps, target: Target) -> list[int]:
    """A number for each case, which those of one episode share."""
    at, owners, values = steps.at, steps.owners, target.values
    numbers, number, previous, began = [0] * len(steps), 0, None, 0
    longest = math.inf if target.classes else len(steps) / _STRETCHES
    for case in sorted(range(len(steps)), key=at.__getitem__):
        kind = owners[case], target.classes and values[case]
        if kind != previous or (at[case] - began > longest and steps.first_seen(at[case]) > began):
            number, previous, began = number + 1, kind, at[case]
        numbers[case] = number
    return numbers


class Episodes:
    """The episode of each training case."""

    def __init__(self, numbers: Sequence[int], target: Target, fewest: int) -> None:
        self.numbers, self.target, self.fewest = numbers, target, fewest
        self._of_class = Counter(dict(zip(numbers, target.values)).values())

    def can_carry(self, leaf: Node) -> bool:
        """Whether a leaf has its `fewest` episodes, and two of its own class if there are two."""
        rows: Sequence[int] = leaf.rows
        needed = 2
        if len(set(pick(self.numbers, rows))) < self.fewest:
            return False
        if self.target.classes:
            label = leaf.measure().winner
            rows, needed = leaf.by_class(rows)[label], min(2, self._of_class[label])
        return len(set(pick(self.numbers, rows))) >= needed

    def agreement(self, node: Node, rows: Sequence[int], passes: Sequence[int]) -> float:
        """How many episodes' worth of evidence a test has: z squared, for the class it suits best.

        With s the sum of (target - mean) * (passes - mean) over an episode, that is
        sum(s)^2 / sum(s^2). It is about 1 by chance, and n if n episodes agree alike.
        """
        targets, weights = pick(self.target.values, rows), self.target.weights
        each = pick(weights, rows) if weights else repeat(1.0)
        share = math.fsum(map(mul, each, passes)) / node.stats.weight
        sides = [weight * (passed - share) for weight, passed in zip(each, passes)]
        best = 0.0
        for label, mean in enumerate(node.stats.value):
            sums: dict[int, float] = dict.fromkeys(pick(self.numbers, rows), 0.0)
            for episode, target, side in zip(pick(self.numbers, rows), targets, sides):
                value = target == label if self.target.classes else target
                sums[episode] += (value - mean) * side
            squares = math.fsum(map(mul, sums.values(), sums.values()))
            best = max(best, math.fsum(sums.values()) ** 2 / (squares or math.inf))
        return best
