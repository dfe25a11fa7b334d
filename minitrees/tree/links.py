"""Link functions, which turn a case's summed leaf values into probabilities or a prediction."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple


class Link(NamedTuple):
    """`apply` takes a total for each class (or one total) and the number of members."""

    name: str
    apply: Callable[[list[float], int], list[float]]
    adds_points: bool = True  # if not, each leaf has an answer of its own, and the members vote


def _mean(totals: list[float], n_members: int) -> list[float]:
    return [total / n_members for total in totals]


def _shares(totals: list[float], n_members: int) -> list[float]:
    whole = 0.0
    for total in totals:  # `sum` rounds differently from Python 3.12 on, and from SQL and C
        whole += total
    return [total / whole for total in totals]


def _identity(totals: list[float], n_members: int) -> list[float]:
    return totals


def _exp(totals: list[float], n_members: int) -> list[float]:
    return [math.exp(min(total, LARGEST_EXPONENT)) for total in totals]


def _softmax(totals: list[float], n_members: int) -> list[float]:
    highest = max(totals)
    return _shares([math.exp(total - highest) for total in totals], n_members)


LARGEST_EXPONENT = 709.0  # exp(710) is too large for a float

MEAN = Link("mean", _mean, adds_points=False)  # one tree, or a forest
SHARES = Link("shares", _shares, adds_points=False)  # each class's share of the votes
IDENTITY = Link("identity", _identity)  # points that add up to a number
EXP = Link("exp", _exp)  # points that add up to the logarithm of a number
SOFTMAX = Link("softmax", _softmax)  # points that add up to log odds; for two classes, logistic
LINKS = {link.name: link for link in (MEAN, SHARES, IDENTITY, EXP, SOFTMAX)}
