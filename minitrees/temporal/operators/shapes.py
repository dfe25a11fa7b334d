"""Shapes: two to four conditions on one signal that hold in a row, a stride apart.

Each condition bounds the signal's level, its rise over a stride, or its bend, which is how much
that rise exceeds the one before. The share of the steps at which a shape occurs says much about a
series, wherever in it they are. That is the idea of MiniRocket (Dempster, Schmidt and Webb, 2021),
with conditions that can be read in place of its convolutions. A shape is an ordinary formula:

>>> print(mt.Formula("share(change(x) > 2 and F[1,1](change(x) < 0)) > 0.1").english())
(x rises by more than 2, then falls, in strides of 1 step) for more than 10% of the steps
"""

from __future__ import annotations

import math
from array import array
from bisect import bisect_right
from typing import TYPE_CHECKING, NamedTuple

from ...core.seeds import stream
from ...core.text import counted, exact, short_between
from ...grammar.expressions import Expression, head, row_of
from ...grammar.operators import SIGNAL, WHOLE_NUMBER
from ..memo import remembered
from .base import TemporalOperator

if TYPE_CHECKING:
    from ..english import English
    from ..evaluator import Evaluator

STRIDES = 1, 2, 3, 4, 6, 8, 11, 16, 22, 32, 45
_ORDERS = 0, 1, 1, 2, 2  # of the differences to draw from: the level, the rise and the bend
_PERCENTILES, _LEEWAY = (15, 30, 50, 70, 85), 4
_SAMPLED_STEPS = 1000
_VERBS = [("is above", "is below"), ("rises", "falls"), ("bends up", "bends down")]


class DrawnShape(TemporalOperator):
    """In a grammar, `shape(x, 6, k)` is the k-th shape drawn from x, with strides of 6 steps."""

    name, parameters, reserved = "shape", (SIGNAL, WHOLE_NUMBER, WHOLE_NUMBER), False

    @staticmethod
    def drawn(evaluator: Evaluator, signal: Expression, stride: int, number: int) -> Expression:
        """Each condition is turned the way that holds at one random place, so the shape occurs."""
        rng, time = stream(number, stride, str(signal)), evaluator.timeline
        series, stride = rng.randrange(len(time.starts)), max(stride, 1)
        offsets = range(0, stride * rng.randint(2, 4), stride)
        room = max(time.lengths[series] - 2 * stride - offsets[-1], 1)
        start = time.starts[series] + 2 * stride + rng.randrange(room)
        shape: Expression = None
        for offset in offsets:
            difference = _difference(signal, stride, rng.choice(_ORDERS))
            bound = rng.choice(_bounds(evaluator, difference))
            value = evaluator.values(difference)[min(start + offset, time.ends[series] - 1)]
            test = ">" if value > bound else "<", difference, bound
            shape = ("and", shape, ("F", ("window", offset, offset), test)) if offset else test
        return shape


class Shape(NamedTuple):
    """A formula read as a shape. Each test is its order of difference, "<" or ">", and bound."""

    signal: Expression
    stride: int
    tests: list[tuple[int, str, float]]

    @classmethod
    def of(cls, condition: Expression) -> Shape | None:
        """The shape that a condition spells, if it is one."""
        first, *later = row_of("and", condition)
        if not later or any(head(part) != "F" for part in later):
            return None
        stride, tests = later[0][1][1], [first, *(part[2] for part in later)]
        if not isinstance(stride, int) or stride < 1 or not all(map(_is_bound, tests)):
            return None
        if any(part[1][1:] != (n * stride, n * stride) for n, part in enumerate(later, 1)):
            return None
        signal = first[1]
        while head(signal) in ("change", "change_over"):
            signal = signal[1]
        orders = {_difference(signal, stride, order): order for order in range(3)}
        if any(test[1] not in orders for test in tests):
            return None
        return cls(signal, stride, [(orders[left], way, bound) for way, left, bound in tests])

    def covered(self, start: int) -> range:
        """The steps that it spans when it occurs at `start`. A rise is that up to its step."""
        first = min(n - order for n, (order, _, _) in enumerate(self.tests))
        return range(start + first * self.stride, start + (len(self.tests) - 1) * self.stride + 1)

    def english(self, words: English) -> str:
        moves = ", then ".join(_move(*test) for test in self.tests)
        strides = counted(self.stride, "step")
        return f"{words.term(self.signal, False)} {moves}, in strides of {strides}"


def _move(order: int, way: str, bound: float) -> str:
    verb, opposite = _VERBS[order][:: 1 if way == ">" else -1]
    if not order:
        return f"{verb} {exact(bound)}"
    if bound and (bound > 0) != (way == ">"):
        return f"{opposite} by less than {exact(abs(bound))} if at all"
    return f"{verb} by more than {exact(abs(bound))}" if bound else verb


def _is_bound(test: Expression) -> bool:
    return head(test) in ("<", ">") and isinstance(test[2], (int, float))


def _difference(signal: Expression, stride: int, order: int) -> Expression:
    for _ in range(order):
        signal = ("change_over", signal, stride) if stride > 1 else ("change", signal)
    return signal


@remembered
def _bounds(evaluator: Evaluator, signal: Expression) -> array[float]:
    """Round numbers near some percentiles of a signal."""
    values, rng = evaluator.values(signal), stream(0)
    sample = values if len(values) <= _SAMPLED_STEPS else rng.choices(values, k=_SAMPLED_STEPS)
    ordered, bounds = sorted(filter(math.isfinite, sample)) or [0.0], array("d")
    for percent in _PERCENTILES:
        low, high = (ordered[len(ordered) * (percent + off) // 100] for off in (-_LEEWAY, _LEEWAY))
        if low == high:  # a common value, so take the gap above it or, if there is none, below
            above = min(bisect_right(ordered, low), len(ordered) - 1)
            high = ordered[above]
            low = max((value for value in ordered if value < high), default=high - 1)
        bounds.append(short_between(low, high, 0.4))
    return bounds
