"""At step t, the window `[a,b]` is those steps from t + a to t + b that the series has.

An end is a number of steps, or a duration such as `("seconds", -480)`, which is measured from the
time stamp of step t. An end of 0 is step t itself, even if other steps have the same stamp.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ...core.text import exact
from ...grammar.expressions import Expression, head, in_units
from ...grammar.operators import BRACKETS, CONSTANT, MAX_WHOLE, Parameter
from .base import Reach, TemporalOperator

if TYPE_CHECKING:
    from ..english import English

WHOLE = ("window", 0, math.inf)
WINDOW = Parameter("a window such as [0,5]", ("window",), default=WHOLE)

_END = f"a whole number from 0 to {MAX_WHOLE:,} or its negative, a time such as 5min, or "
FIRST_STEP = Parameter(_END + "-inf", ("whole", "negative", "fitted", "duration", "-infinity"))
LAST_STEP = Parameter(_END + "inf", ("whole", "negative", "fitted", "duration", "infinity"))

_UNIT_WORDS = {"w": "week", "d": "day", "h": "hour", "min": "minute", "s": "second"}


class Windowed(TemporalOperator):
    """An operator whose subscript is a window."""

    def reach(self, part: Expression, first: float, last: float) -> list[Reach]:
        soonest, latest = step_bounds(self.window(part))
        return [(operand, first + soonest, last + latest) for operand in part[2:]]


class Duration(TemporalOperator):
    """`90s`, `8min` or `1.5h`, which is kept as a number of seconds."""

    name, parameters, result, reserved = "seconds", (CONSTANT,), "duration", False
    units = {"w": 604800, "d": 86400, "h": 3600, "min": 60, "s": 1, "ms": 0.001}

    def build(self, arguments: list[Expression]) -> Expression:
        (seconds,) = arguments
        if not isinstance(seconds, (int, float)):
            return self.name, seconds
        if abs(seconds) > MAX_WHOLE:
            raise ValueError(f"a time must be within the limit of {MAX_WHOLE:,} seconds")
        return (self.name, round(seconds, 6)) if round(seconds, 6) else 0


class Window(TemporalOperator):
    name, aliases = "window", (BRACKETS,)
    parameters, result = (FIRST_STEP, LAST_STEP), "window"

    def build(self, arguments: list[Expression]) -> Expression:
        window = self.name, *arguments
        if is_settled(window) and (fault := fault_of(window)):
            raise ValueError(fault)
        return window

    def english(self, words: English, part: Expression, start: bool) -> str:
        """The words have a leading space, since the whole series needs none at all."""
        _, first, last = part
        if offset(first) < 0:
            return _words_for_past(first, last)
        if part == WHOLE:
            return "" if start else " from then on"
        if start and not in_time(part):
            if first == last:
                return f" at step {first}"
            return f" from step {first} " + ("on" if last == math.inf else f"to {last}")
        later = "after the start" if start else "later"
        if last == math.inf:
            return f" from {amount(first)} {later} on"
        if start and not first:
            return f" in the first {amount(last).removeprefix('1 ')}"
        since = amount(first) if head(first) else first or "then"
        return f" from {since} to {amount(last)} {later}"


def _words_for_past(first: Expression, last: Expression) -> str:
    if first == -math.inf:
        if last in (0, -1, math.inf):
            return {0: " so far", -1: " before then", math.inf: " in the whole series"}[last]
        return f" up to and including {_point(last)}"
    if last == 0:
        return f" in the last {amount(first if head(first) else first - 1).removeprefix('1 ')}"
    if last == -1:
        return f" in the {amount(first).removeprefix('1 ')} before"
    return f" from {_point(first)} " + ("on" if last == math.inf else f"to {_point(last)}")


def _point(end: Expression) -> str:
    return f"{amount(end)} {'earlier' if offset(end) < 0 else 'later'}"


def amount(end: Expression) -> str:
    """How far an end is from now, in either direction: "3 steps" or "8 minutes"."""
    size, unit = in_units(abs(end[1]), Duration.units) if head(end) else (abs(end), "step")
    noun = "millisecond" if unit == "ms" else _UNIT_WORDS.get(unit, unit)
    return f"{size:,.0f} {noun}{'s' * (size != 1)}" if size % 1 == 0 else f"{exact(size)} {noun}s"


def offset(end: Expression) -> float:
    """An end as a number, of steps or of seconds."""
    number: float = end[1] if head(end) else end
    return number


def in_time(window: Expression) -> bool:
    return isinstance(window[1], tuple) or isinstance(window[2], tuple)


def is_settled(window: Expression) -> bool:
    """Whether both ends are known. In a grammar, a symbol or a `?` may stand for either."""
    if head(window) != Window.name:
        return False
    ends = (end[1] if head(end) == Duration.name else end for end in window[1:])
    return all(isinstance(end, (int, float)) for end in ends)


def fault_of(window: Expression) -> str:
    """Why a window cannot be written in a formula, or "" if it can."""
    _, first, last = window
    if in_time(window) and any(not head(end) and 0 < abs(end) < math.inf for end in window[1:]):
        return "give both ends a unit of time, or neither"
    return "this window ends before it starts" if offset(first) > offset(last) else ""


def mirrored(window: Expression) -> Expression:
    """As far back as the window is ahead: [2,5] becomes [-5,-2]."""
    ends = [(end[0], -end[1]) if head(end) else -end for end in window[1:]]
    return window[0], ends[1], ends[0]


def step_bounds(window: Expression) -> tuple[float, float]:
    """The first and last step that a window can have, counted from now.

    Any number of steps can fall within a duration, but they are all on its side of now.
    """
    _, first, last = window
    if head(first):
        first = -math.inf if first[1] < 0 else 1
    if head(last):
        last = -1 if last[1] < 0 else math.inf
    return first, last
