"""Split criteria, which measure how mixed a set of cases is.

The gain of a test is how much it lowers weight times impurity:

    gain = W * impurity(node) - sum(W_b * impurity(branch b))

To add a criterion, write its impurity and give it a line in `CRITERIA`. Every tree then searches
with it. The shortcuts in fast.py serve only the criteria that they name.

Sources: Breiman et al., Classification and Regression Trees (1984), for Gini and variance;
Quinlan, C4.5 (1993), for entropy and the gain ratio.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..core.errors import InputError
from ..core.parts import has, lacking
from .target import NodeStats, by_class

ShareFunction = Callable[[Sequence[float]], float]

_ROUNDING = 1e-6  # how far from zero a user's function may stray and still mean zero


def gini(totals: Sequence[float], weight: float) -> float:
    """The chance that two cases drawn at random differ in class: sum(p * (1 - p)).

    >>> gini([3, 1], 4)
    0.375
    """
    return math.fsum([total * (weight - total) for total in totals]) / weight / weight


def entropy(totals: Sequence[float], weight: float) -> float:
    """The bits needed to name a case's class: -sum(p * log2(p)).

    >>> entropy([2, 1, 1], 4)
    1.5
    """
    return math.fsum([total * math.log2(weight / total) for total in totals if total > 0]) / weight


def variance(totals: Sequence[float], weight: float) -> float:
    """The mean squared error of the mean, from the sum of the targets and of their squares."""
    total, squares = totals
    return squares / weight - (total / weight) ** 2


def as_cases(totals: Sequence[float], whole: NodeStats) -> list[float]:
    """A part's class weights, scaled back to cases, since weighting a class proves nothing."""
    classes = zip(totals, whole.value, whole.counts)
    return [own / share * count / whole.weight for own, share, count in classes if own and share]


class Criterion(NamedTuple):
    """How tests are compared."""

    # Takes the weight of each class and their sum. It is zero when all cases agree.
    impurity: Callable[[Sequence[float], float], float]
    # Whether a test's gain is divided by the entropy of the sizes of its branches.
    by_ratio: bool = False

    def stats(self, counts: tuple[int, ...], totals: Sequence[float]) -> NodeStats:
        """The stats of cases with this count and this total weight in each class."""
        weight = math.fsum(totals)
        shares = by_class(tuple([total / weight for total in totals]))
        return NodeStats(
            sum(counts), weight, shares, self.impurity(totals, weight), by_class(counts)
        )

    def cost(self, totals: Sequence[float]) -> float:
        """Weight times impurity, which is what a test should lower."""
        weight = math.fsum(totals)
        return weight * self.impurity(totals, weight) if weight > 0 else 0.0


GINI, ENTROPY, VARIANCE = Criterion(gini), Criterion(entropy), Criterion(variance)
GAIN_RATIO = Criterion(entropy, by_ratio=True)

# The names that a classifier's `criterion` parameter takes.
CRITERIA = {"gini": GINI, "entropy": ENTROPY, "gain_ratio": GAIN_RATIO}


def as_criterion(criterion: str | ShareFunction) -> Criterion:
    """The criterion that a parameter names, or that a function of the class shares defines.

    >>> as_criterion(lambda shares: 1 - max(shares)).cost([3, 1])
    1.0
    """
    if callable(criterion):
        if not has("extras"):
            raise lacking("extras", "a criterion of your own")
        return Criterion(_UserImpurity(criterion))
    if isinstance(criterion, str) and criterion in CRITERIA:
        return CRITERIA[criterion]
    names = ", ".join(map(repr, CRITERIA))
    raise InputError(
        f"criterion must be one of {names} or a function of the class shares, not {criterion!r}"
    )


class _UserImpurity:
    """A user's function of the class shares, with each of its answers checked."""

    def __init__(self, function: ShareFunction) -> None:
        self.function = function

    def __call__(self, totals: Sequence[float], weight: float) -> float:
        # Subtracting weights can leave a total a hair below zero.
        shares = tuple([min(total / weight, 1.0) if total > 0 else 0.0 for total in totals])
        try:
            impurity = self.function(shares)
        except (ArithmeticError, TypeError, ValueError) as error:
            raise InputError(f"criterion failed on the class shares {shares}: {error}") from error
        is_number = hasattr(impurity, "__float__")
        if not (is_number and -_ROUNDING <= impurity < math.inf):
            raise InputError(
                "criterion must return a finite number that is not negative, "
                f"but gave {impurity!r} for the class shares {shares}"
            )
        if shares.count(0.0) < len(shares) - 1:
            return max(0.0, float(impurity))
        if impurity > _ROUNDING:
            raise InputError(
                "criterion must return 0 when all cases have one class, "
                f"but gave {impurity!r} for the class shares {shares}"
            )
        return 0.0
