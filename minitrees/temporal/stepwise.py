"""What each operator means, one series and one step at a time.

This is the specification. The evaluator gives the same answers for all series at once, and
exported Python gets a copy of the functions that it calls, so they use nothing from the package.

A signal is a list with a number per step, NaN where it is missing, and a condition is a list with
a truth per step. At step t, the window `first, last` is those steps from t + first to t + last
that the series has. A formula holds for a series when it is true at step 0. The logic is that of
Maler and Nickovic, "Monitoring temporal properties of continuous signals" (2004), in whole steps.

>>> hot = compare([1, 5, math.nan, 7], ">", 2)
>>> hot
[False, True, False, True]
>>> always(hot, 0, 1)
[False, False, False, True]
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any


def length(*channels: Sequence[Any]) -> int:
    """The number of steps. Each channel, signal and condition is a list with a value per step."""
    lengths = set(map(len, channels))
    if len(lengths) != 1 or 0 in lengths:
        raise ValueError("all channels must have the same number of steps, and at least one")
    return lengths.pop()


def window(now: int, first: int, last: float, steps: int) -> tuple[int, int]:
    """Where the window of step `now` starts and stops, in a series of so many steps."""
    return min(now + first, steps), int(min(now + last + 1, steps))


def texts(cells: Sequence[Any]) -> list[str | None]:
    """A channel of categories, ready to compare with a text."""
    return [None if cell is None else str(cell) for cell in cells]


def zero_or_one(cells: Sequence[Any]) -> list[float]:
    """A Boolean channel as a signal."""
    return [math.nan if cell is None else float(cell) for cell in cells]


def compare(left: Sequence[Any], comparison: str, right: Any) -> list[bool]:
    """Compare with another signal or a constant. The answer is false where a side is missing."""
    test = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}[comparison]
    holds = getattr(operator, test)
    pairs = zip(left, right if isinstance(right, list) else [right] * len(left))
    return [a is not None and b is not None and a == a and b == b and holds(a, b) for a, b in pairs]


def minus(left: list[float], right: list[float]) -> list[float]:
    return list(map(operator.sub, left, right))


def absolute(signal: list[float]) -> list[float]:
    return list(map(abs, signal))


def change(signal: list[float], lag: int = 1) -> list[float]:
    """The value now minus the value `lag` steps ago, which is missing at the first steps."""
    return minus(signal, [math.nan] * min(lag, len(signal)) + signal)


def summarise(
    summary: Callable[[Any], float], signal: list[float], first: int, last: float, steps: int
) -> list[float]:
    """At each of the first `steps` steps, a summary of the values that its window has."""
    results = []
    for now in range(steps):
        start, stop = window(now, first, last, len(signal))
        results.append(summary_of(summary, [v for v in signal[start:stop] if not math.isnan(v)]))
    return results


def summary_of(summary: Callable[[Any], float], values: Sequence[float]) -> float:
    """A summary is missing if there are no values, or if their sum is too large for a float."""
    try:
        return summary(values) if values else math.nan
    except (OverflowError, ValueError):
        return math.nan


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def deviation(values: Sequence[float]) -> float:
    """The standard deviation, with n as the divisor."""
    offsets = list(map(operator.sub, values, [mean(values)] * len(values)))
    return math.sqrt(math.fsum(map(operator.mul, offsets, offsets)) / len(values))


def spread(values: Sequence[float]) -> float:
    return max(values) - min(values)


def rise(values: Sequence[float]) -> float:
    return values[-1] - values[0]


def count(condition: list[bool], first: int = 0, last: float = math.inf) -> list[int]:
    """At each step, the number of steps in its window at which the condition holds."""
    before = [0]  # running totals, so that a wide window costs no more than a narrow one
    for truth in condition:
        before.append(before[-1] + truth)
    windows = (window(now, first, last, len(condition)) for now in range(len(condition)))
    return [before[stop] - before[start] for start, stop in windows]


def share(condition: list[bool], first: int = 0, last: float = math.inf) -> list[float]:
    """The count over the number of steps in the window. It is missing if there are none."""
    pairs = zip(count(condition, first, last), count([True] * len(condition), first, last))
    return [hits / width if width else math.nan for hits, width in pairs]


def negation(condition: list[bool]) -> list[bool]:
    return [not truth for truth in condition]


def both(left: list[bool], right: list[bool]) -> list[bool]:
    return [a and b for a, b in zip(left, right)]


def either(left: list[bool], right: list[bool]) -> list[bool]:
    return [a or b for a, b in zip(left, right)]


def implies(left: list[bool], right: list[bool]) -> list[bool]:
    return [b or not a for a, b in zip(left, right)]


def eventually(condition: list[bool], first: int = 0, last: float = math.inf) -> list[bool]:
    """F: the condition holds at some step of the window. An empty window gives false."""
    return [hits > 0 for hits in count(condition, first, last)]


def always(condition: list[bool], first: int = 0, last: float = math.inf) -> list[bool]:
    """G: the condition fails at no step of the window. An empty window gives true."""
    return negation(eventually(negation(condition), first, last))


def stays(condition: list[bool], duration: int) -> list[bool]:
    """The condition holds for so many steps from now, all of which the series must have."""
    return [hits == duration for hits in count(condition, 0, duration - 1)]


def until(hold: list[bool], goal: list[bool], first: int = 0, last: float = math.inf) -> list[bool]:
    """U: the goal comes within the window, and no step from now to just before breaks the hold."""
    arrivals, breaks = next_true(goal), next_true(negation(hold))
    results = []
    for now in range(len(goal)):
        start, stop = window(now, first, last, len(goal))
        results.append(arrivals[start] < stop and arrivals[start] <= breaks[now])
    return results


def next_true(condition: list[bool]) -> list[int]:
    """For each step, the first from there on at which the condition holds, or else the length."""
    found = [len(condition)]
    for now in reversed(range(len(condition))):
        found.append(now if condition[now] else found[-1])
    return found[::-1]
