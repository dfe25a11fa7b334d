"""At step t, the window `[a,b]` is those steps from t + a to t + b that the series has."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...core.text import counted
from ...grammar.expressions import Expression
from ...grammar.operators import BRACKETS, WHOLE_NUMBER, Parameter
from .. import stepwise
from .base import TemporalOperator

if TYPE_CHECKING:
    from ..english import English

WHOLE = ("window", 0, math.inf)
WINDOW = Parameter("a window such as [0,5]", ("window",), default=WHOLE)
LAST_STEP = Parameter(f"{WHOLE_NUMBER.description}, or inf", (*WHOLE_NUMBER.kinds, "infinity"))

Spans = tuple[list[int], list[int]]  # where some stretches of steps start, and where they stop


class Window(TemporalOperator):
    name, aliases = "window", (BRACKETS,)
    parameters, result = (WHOLE_NUMBER, LAST_STEP), "window"

    def build(self, arguments: list[Expression]) -> Expression:
        first, last = arguments
        if all(isinstance(end, (int, float)) for end in arguments) and first > last:
            raise ValueError("this window ends before it starts")
        return self.name, first, last

    def english(self, words: English, part: Expression, start: bool) -> str:
        """The words have a leading space, since the whole series needs none at all."""
        _, first, last = part
        if part == WHOLE:
            return "" if start else " from then on"
        if start:
            return f" from step {first} " + ("on" if last == math.inf else f"to {last}")
        if last == math.inf:
            return f" from {counted(first, 'step')} later on"
        return f" from {first or 'then'} to {counted(last, 'step')} later"


def spans(window: Expression, steps: Sequence[int], ends: Sequence[int]) -> Spans:
    """Where a window starts and stops, seen from these steps, whose series have these ends."""
    first, past = window[1], window[2] + 1
    highs = [step + past if step + past < end else end for step, end in zip(steps, ends)]
    lows = [step + first if step + first < high else high for step, high in zip(steps, highs)]
    return lows, highs


def steps_in(window: Expression, step: int, length: int) -> range:
    """The steps of a window, seen from one step of a series of this length."""
    return range(*stepwise.window(step, window[1], window[2], length))


def shifted(window: Expression, steps: int) -> Expression:
    return window[0], window[1] + steps, window[2] + steps
