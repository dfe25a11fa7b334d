"""Running a formula on a stream, in time and memory that do not grow with the stream.

This is the streaming twin of stepwise.py. Exported Python gets a copy of it, so it uses nothing
else from the package. It runs a plan, which plan.py makes from a formula.

Each row becomes a list of `values`: its cells, NaN where they are missing, then the number of the
step, the number of rows so far, and the time. Each window of the plan in turn takes in the row and
appends its own value. A term, such as `("<", ("at", 0), 5)`, says how to compute with that list.
"""

from __future__ import annotations

import math
import operator
from collections import deque
from collections.abc import Callable
from typing import Any

from .stepwise import deviation_from, mean_from, microseconds, seconds


class Stream:
    """The state of one series. `read` gives a row's cells, and `answer` sees all the values."""

    error: Any = ValueError

    def __init__(self, plan: dict[str, Any], read: Any, answer: Any) -> None:
        self.delay: int = plan["delay"]
        self._plan, self._read, self._answer = plan, read, answer
        self._windows = [window(*arguments) for arguments in plan["windows"]]
        self._steps, self._ticks, self._time = 0, -math.inf, plan["time"]
        self._shift, self._behind = 0.0, list[float]()
        self._attributes = dict.fromkeys(plan["attributes"], math.nan)  # the last known of each

    def update(self, row: Any, time: Any = None) -> Any:
        """Take the next `row`, and answer for the step `delay` rows ago, or None until then.

        Windows in units of time need a `time`, in seconds or as a date, unless the row has it.
        A row that is refused changes nothing.
        """
        step = self._steps
        values = [*self._read(row), step, step + 1, self._ticks]
        if self._time:
            values[-1] = self._ticks = self._stamp(row, time)
        self._steps = step + 1
        if self._attributes:
            for at, known in self._attributes.items():
                if values[at] != values[at]:  # missing
                    values[at] = known
                self._attributes[at] = values[at]
        for slide in self._windows:
            values.append(slide(values))
        return self._answer(values) if step >= self.delay else None

    def finish(self) -> list[Any]:
        """End the series: give the answers that were waiting for later rows, and start afresh."""
        answers = []
        for step in range(self._steps, self._steps + self.delay):
            values = [math.nan] * self._plan["cells"] + [step, self._steps, self._ticks]
            for slide in self._windows:
                values.append(slide(values))
            if step >= self.delay:
                answers.append(self._answer(values))
        Stream.__init__(self, self._plan, self._read, self._answer)
        return answers

    def _stamp(self, row: Any, time: Any) -> float:
        try:
            time = row[self._time] if time is None else time
            ticks = microseconds(seconds(time)) + self._shift
        except (LookupError, TypeError, ValueError, OverflowError):
            ticks = math.nan
        if not math.isfinite(ticks):
            raise self.error(f"the row needs a time, in seconds or as a date, not {time!r}")
        if ticks < self._ticks:
            return self._gone_back(ticks)
        self._behind.clear()
        return ticks

    def _gone_back(self, ticks: float) -> float:
        """A late row is refused. Five in order show a clock that was reset, or a stamp far ahead.

        Time then runs on from where it stood, so that one fault cannot silence an alarm for good.
        """
        self._behind = [*(earlier for earlier in self._behind if earlier <= ticks), ticks]
        if len(self._behind) < 5:
            raise self.error("the time is before that of the last row")
        lost, self._behind = self._ticks - self._behind[0], []
        self._shift += lost
        return ticks + lost


def function_of(term: Any) -> Callable[[list[Any]], Any]:
    """A term as a function of the values. Closures take a tenth of the time of an interpreter."""
    if not isinstance(term, tuple):
        return lambda values: term
    name, *operands = term
    if name == "at":
        return operator.itemgetter(operands[0])
    a, b, c = map(function_of, [*operands, None, None][:3])
    if name in CONNECTIVES:
        return CONNECTIVES[name](a, b, c)  # type: ignore[no-any-return]
    operate, right = OPERATIONS[name], operands[-1]
    if len(operands) == 1:
        return lambda values: operate(a(values))
    if len(operands) == 3:
        return lambda values: operate(a(values), b(values), c(values))
    if isinstance(right, tuple):
        return lambda values: operate(a(values), b(values))
    return lambda values: operate(a(values), right)


def margin(left: Any, right: Any, holds: bool) -> float:
    """How far the sides of a comparison are from giving the other answer."""
    if left != left or right != right or isinstance(left, str) or isinstance(right, str):
        return math.inf if holds else -math.inf
    gap = float(abs(left - right)) if left != right else 0.0
    return gap if holds else -gap


CONNECTIVES: dict[str, Any] = {
    "not": lambda a, b, c: lambda values: not a(values),
    "and": lambda a, b, c: lambda values: a(values) and b(values),
    "or": lambda a, b, c: lambda values: a(values) or b(values),
    "->": lambda a, b, c: lambda values: not a(values) or b(values),
    "if": lambda a, b, c: lambda values: b(values) if a(values) else c(values),
}
OPERATIONS: dict[str, Any] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "==": operator.eq,
    "abs": abs,
    "min": min,
    "max": max,
    "margin": margin,
    "!=": lambda a, b: a != b and a == a and b == b,
    "/": lambda a, b: a / b if b else math.nan,
    "pair": lambda a, b: (a, b) if a == a else math.nan,
}


def window(summary: str, first: float, last: float, empty: Any, clock: Any, operand: Any) -> Any:
    """A function that takes each step's values, and gives a summary of the operand's recent ones.

    Those are the ones from `first` to `last` by the clock, neither above 0, that are not missing.
    """
    if summary == "any" and last == 0:
        return once(function_of(operand), function_of(clock), first)
    return two_stacks(function_of(operand), function_of(clock), first, last, empty, summary)


def once(holds: Any, clock: Any, first: float) -> Any:
    """Whether a condition held lately depends only on when it last did."""
    lasts_until = math.nan

    def slide(values: list[Any]) -> Any:
        nonlocal lasts_until
        if holds(values):
            lasts_until = clock(values) - first
            return True
        return clock(values) <= lasts_until

    return slide


def two_stacks(operand: Any, clock: Any, first: float, last: float, empty: Any, how: str) -> Any:
    """Any summary that can be merged from those of two neighbouring stretches, at two merges a row.

    Items pile up on `newer`, with one summary of them all. When its oldest must go, the pile is
    turned over onto `older`, where each item is merged with all those below it (Tangwongsan,
    Hirzel and Schneider, "Low-latency sliding-window aggregation in worst-case constant time",
    2017, section 3).
    """
    merge, (lift, result) = SUMMARIES[how], ITEMS.get(how, (None, None))
    waiting: deque[tuple[float, Any]] = deque()  # still too recent for the window
    newer: list[tuple[float, Any]] = []
    older: list[tuple[float, Any]] = []
    merged = None

    def slide(values: list[Any]) -> Any:
        nonlocal merged
        now, value = clock(values), operand(values)
        if value == value:
            waiting.append((now, lift(value) if lift else value))
        while waiting and waiting[0][0] <= now + last:
            entry = waiting.popleft()
            merged = entry[1] if merged is None else merge(merged, entry[1])
            if first > -math.inf:
                newer.append(entry)
        if newer and newer[0][0] < now + first:
            older.clear()
            while newer:
                at, item = newer.pop()
                older.append((at, merge(item, older[-1][1]) if older else item))
            merged = None
        while older and older[-1][0] < now + first:
            older.pop()
        whole = merged
        if older:
            whole = older[-1][1] if merged is None else merge(older[-1][1], merged)
        return empty if whole is None else result(whole) if result else whole

    return slide


def moments(value: float) -> tuple[float, int, int]:
    """A count, a sum and a sum of squares, exactly. An infinite value spoils the count."""
    if math.isinf(value):
        return math.nan, 0, 0
    above, below = value.as_integer_ratio()
    shift = SCALE.bit_length() - below.bit_length()
    return 1, above << shift, above * above << 2 * shift


def sd_of(sums: Any) -> float:
    count, total, squares = sums
    return deviation_from(count, total, squares, SCALE) if count > 0 else math.nan


def add_moments(a: Any, b: Any) -> tuple[float, int, int]:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def until_of(early: Any, late: Any) -> tuple[Any, Any]:
    """Whether the hold lasts, and whether the goal is reached. It suits truths and margins."""
    return min(early[0], late[0]), max(early[1], min(early[0], late[1]))


SCALE = 1 << 1074  # makes every float whole
SUMMARIES: dict[str, Any] = {
    "any": max,
    "max": max,
    "min": min,
    "sum": operator.add,
    "mean": add_moments,
    "sd": add_moments,
    "until": until_of,
    "since": lambda early, late: until_of(late, early),
    "earliest": lambda early, late: early,
    "latest": lambda early, late: late,
}
# Where an item is more than a value: how to make one, and what to take from a merged one.
ITEMS: dict[str, Any] = {
    "mean": (moments, lambda sums: mean_from(sums[0], sums[1], SCALE)),
    "sd": (moments, sd_of),
    "until": (None, operator.itemgetter(1)),
    "since": (None, operator.itemgetter(1)),
}
