"""What each operator means, one series and one step at a time.

This is the specification. The evaluator gives the same answers for all series at once, and
exported Python gets a copy of the functions that it calls, so they use nothing from the package.

A signal is a list with a number per step, NaN where it is missing, and a condition is a list with
a truth per step. `windows` says where the window of each step starts and stops. A formula holds
for a series when it is true at step 0. The logic is that of Maler and Nickovic, "Monitoring
temporal properties of continuous signals" (2004), in whole steps.

>>> hot = compare([1, 5, math.nan, 7], ">", 2)
>>> hot
[False, True, False, True]
>>> always(hot, in_steps(4, 0, 1))
[False, False, False, True]
>>> eventually(hot, in_steps(4, -1, 0))
[False, True, True, True]
"""

from __future__ import annotations

import math
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta, timezone
from itertools import accumulate, repeat
from typing import Any

Windows = Iterable[tuple[int, int]]


def length(*channels: Sequence[Any]) -> int:
    """The number of steps. Each channel, signal and condition is a list with a value per step."""
    lengths = set(map(len, channels))
    if len(lengths) != 1 or 0 in lengths:
        raise ValueError("all channels must have the same number of steps, and at least one")
    return lengths.pop()


def in_steps(steps: int, first: float = 0, last: float = math.inf) -> list[tuple[int, int]]:
    """At step t, those steps from t + first to t + last that the series has."""

    def inside(step: float) -> int:
        return int(min(max(step, 0), steps))

    return [(inside(now + first), inside(now + last + 1)) for now in range(steps)]


def in_seconds(stamps: Sequence[Any], first: float, last: float) -> list[tuple[int, int]]:
    """At each step, those from `first` to `last` seconds on. An end of 0 is the step itself."""
    ticks = [microseconds(seconds(stamp)) for stamp in stamps]
    return [
        (
            bisect_left(ticks, tick + microseconds(first)) if first else now,
            bisect_right(ticks, tick + microseconds(last)) if last else now + 1,
        )
        for now, tick in enumerate(ticks)
    ]


def seconds(stamp: Any) -> float:
    """A time stamp as a number. A date counts from 1970, in UTC unless it names a zone."""
    kind = getattr(getattr(stamp, "dtype", None), "kind", "")
    if kind in ("m", "M"):  # To `float`, numpy's times are counts of whatever their unit is.
        stamp = stamp.astype(f"{kind}8[us]").item()
    if isinstance(stamp, timedelta):
        return stamp.total_seconds()
    try:
        return unix_seconds(float(stamp))
    except (TypeError, ValueError):
        if not isinstance(stamp, datetime):
            stamp = datetime.fromisoformat(str(stamp).replace("Z", "+00:00"))
        return float(stamp.replace(tzinfo=stamp.tzinfo or timezone.utc).timestamp())


def unix_seconds(number: float) -> float:
    """A number is seconds, unless it is a Unix time of this era in ms, us or ns.

    >>> unix_seconds(1735689600), unix_seconds(1735689600_000)
    (1735689600, 1735689600.0)
    """
    for per_second in (1e3, 1e6, 1e9) if number > 1e11 else ():
        if 3e8 < number / per_second < 1e10:  # from 1979 to 2286
            return number / per_second
    return number


def microseconds(time: float) -> float:
    """Times are compared as whole numbers, so that 0.1 s and 0.2 s make exactly 0.3 s."""
    return round(time * 1e6) if math.isfinite(time) else time


def attribute(cells: list[Any]) -> list[Any]:
    """A channel with one value for the whole series has it at step 0, wherever it was given."""
    return [
        next((c for c in cells if c is not None and c == c), cell) for cell in cells[:1]
    ] + cells[1:]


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


def plus(left: list[float], right: list[float]) -> list[float]:
    return list(map(operator.add, left, right))


def times(left: list[float], right: list[float]) -> list[float]:
    return list(map(operator.mul, left, right))


def divided(left: list[float], right: list[float]) -> list[float]:
    """Division by zero gives a missing value."""
    return [a / b if b else math.nan for a, b in zip(left, right)]


def minus(left: list[float], right: list[float]) -> list[float]:
    return list(map(operator.sub, left, right))


def absolute(signal: list[float]) -> list[float]:
    return list(map(abs, signal))


def change(signal: list[float], lag: int = 1) -> list[float]:
    """The value now minus the value `lag` steps ago, which is missing at the first steps."""
    return minus(signal, [math.nan] * min(lag, len(signal)) + signal)


def summarise(
    summary: Callable[[Any], float], signal: list[float], windows: Windows
) -> list[float]:
    """A summary of the values that each window has. It is missing if there are none."""
    pieces = ([v for v in signal[start:stop] if not math.isnan(v)] for start, stop in windows)
    return [summary(values) if values else math.nan for values in pieces]


# A mean and a standard deviation come from exact sums, so the order of adding does not matter:
# a window summed afresh and one that slides along a stream give the very same number. Both are
# missing if a value, or a sum, is too large for a float.


def mean(values: Sequence[float]) -> float:
    try:
        total = math.fsum(values)  # the exact sum, rounded once
    except ValueError:
        return math.nan
    except OverflowError:  # on the way, but perhaps not in the end
        whole, scale = whole_numbers(values)
        return mean_from(len(whole), sum(whole), scale)
    return total / len(values) if math.isfinite(total) else math.nan


def deviation(values: Sequence[float]) -> float:
    """The standard deviation, with n as the divisor."""
    whole, scale = whole_numbers(values)
    return deviation_from(len(whole), sum(whole), sum(map(operator.mul, whole, whole)), scale)


def mean_from(n: int, total: int, scale: int) -> float:
    try:
        return total / scale / n
    except (OverflowError, ZeroDivisionError):
        return math.nan


def deviation_from(n: int, total: int, squares: int, scale: int) -> float:
    return math.sqrt(mean_from(n * n, n * squares - total * total, scale * scale))


def whole_numbers(values: Sequence[float]) -> tuple[list[int], int]:
    """The values times a power of two that makes them all whole, and that power.

    There are none if a value is infinite.
    """
    smallest = min(map(abs, filter(None, values)), default=1.0)
    scale = 1 << max(53 - math.frexp(smallest)[1], 0)  # a float has 53 binary digits
    try:
        return list(map(math.trunc, map(operator.mul, values, repeat(float(scale))))), scale
    except OverflowError:
        if any(map(math.isinf, values)):
            return [], 1
        ratios = (value.as_integer_ratio() for value in values)
        return [above * scale // below for above, below in ratios], scale


def spread(values: Sequence[float]) -> float:
    return max(values) - min(values)


def rise(values: Sequence[float]) -> float:
    return values[-1] - values[0]


def count(condition: Sequence[int], windows: Windows) -> list[int]:
    """The number of steps in each window at which the condition holds."""
    before = [0, *accumulate(condition)]
    return [before[stop] - before[start] for start, stop in windows]


def share(condition: list[bool], windows: list[tuple[int, int]]) -> list[float]:
    """The count over the number of steps in the window. It is missing if there are none."""
    return divided([*count(condition, windows)], [stop - start for start, stop in windows])


def negation(condition: Sequence[int]) -> list[bool]:
    return [not truth for truth in condition]


def both(left: list[bool], right: list[bool]) -> list[bool]:
    return [a and b for a, b in zip(left, right)]


def either(left: list[bool], right: list[bool]) -> list[bool]:
    return [a or b for a, b in zip(left, right)]


def implies(left: list[bool], right: list[bool]) -> list[bool]:
    return [b or not a for a, b in zip(left, right)]


def eventually(condition: Sequence[int], windows: Windows) -> list[bool]:
    """F: the condition holds at some step of the window. An empty window gives false."""
    return [hits > 0 for hits in count(condition, windows)]


def always(condition: Sequence[int], windows: Windows) -> list[bool]:
    """G: the condition fails at no step of the window. An empty window gives true."""
    return negation(eventually(negation(condition), windows))


def stays(condition: list[bool], duration: int) -> list[bool]:
    """The condition holds for so many steps from now, all of which the series must have."""
    windows = in_steps(len(condition), 0, duration - 1)
    return [hits == duration for hits in count(condition, windows)]


def until(hold: Sequence[int], goal: Sequence[int], windows: Windows) -> list[bool]:
    """U: the goal comes within the window, and no step from now to just before breaks the hold."""
    arrivals, breaks = next_true(goal), next_true(negation(hold))
    return [
        arrivals[start] < stop and arrivals[start] <= breaks[now]
        for now, (start, stop) in enumerate(windows)
    ]


def since(hold: Sequence[int], goal: Sequence[int], windows: Windows) -> list[bool]:
    """The goal came within the window, and no later step up to now broke the hold."""
    arrivals, breaks = last_true(goal), last_true(negation(hold))
    return [
        arrivals[stop] >= start and arrivals[stop] >= breaks[now + 1]
        for now, (start, stop) in enumerate(windows)
    ]


def next_true(condition: Sequence[int]) -> list[int]:
    """For each step, the first from there on at which the condition holds, or else the length."""
    found = [len(condition)]
    for now in reversed(range(len(condition))):
        found.append(now if condition[now] else found[-1])
    return found[::-1]


def last_true(condition: Sequence[int]) -> list[int]:
    """For each step, the last before it at which the condition holds, or else -1."""
    found = [-1]
    for now, truth in enumerate(condition):
        found.append(now if truth else found[-1])
    return found
