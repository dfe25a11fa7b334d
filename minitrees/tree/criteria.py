"""How mixed a set of cases is."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .target import NodeStats


def gini(totals: Sequence[float], weight: float) -> float:
    """The chance that two cases drawn at random differ in class."""
    return math.fsum([total * (weight - total) for total in totals]) / weight / weight


def entropy(totals: Sequence[float], weight: float) -> float:
    """The bits needed to name a case's class."""
    return math.fsum([total * math.log2(weight / total) for total in totals if total]) / weight


def class_summary(size: int, totals: Sequence[float], criterion: str = "gini") -> NodeStats:
    """The summary of `size` cases with this total weight in each class."""
    weight = math.fsum(totals)
    impurity = (gini if criterion == "gini" else entropy)(totals, weight)
    return NodeStats(size, weight, tuple([total / weight for total in totals]), impurity)
