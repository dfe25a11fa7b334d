"""How a classifier turns probabilities into a label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Decision(NamedTuple):
    """The likeliest class wins, the first in a tie, unless the user has set a threshold.

    Then the positive class wins if its probability reaches the threshold, and otherwise the
    likeliest of the others does. If a miss costs c false alarms, the threshold with the least
    expected cost is 1 / (1 + c) (Elkan, 2001).

    >>> Decision().choose([0.8, 0.2]), Decision(positive=1, threshold=0.1).choose([0.8, 0.2])
    (0, 1)
    """

    positive: int | None = None  # the position of the class of interest
    threshold: float | None = None

    def choose(self, probabilities: Sequence[float]) -> int:
        """The position of the class to predict."""
        if self.threshold is None or self.positive is None:
            return probabilities.index(max(probabilities))
        if probabilities[self.positive] >= self.threshold:
            return self.positive
        others = (label for label in range(len(probabilities)) if label != self.positive)
        return max(others, key=probabilities.__getitem__)


LIKELIEST = Decision()


def rarer_of_two(counts: Sequence[float]) -> int | None:
    """The default positive class. It is the second in a tie, as "yes", 1 and True are."""
    return int(counts[1] <= counts[0]) if len(counts) == 2 else None
