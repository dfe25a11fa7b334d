"""The functions that exported Python may need. Each export gets a copy of those that it uses.

They stand alone, so they say again, one step at a time, what the package does in bulk. Blocks are
told apart by the two empty lines between them.
"""

from __future__ import annotations

import math
import operator
import unicodedata
from typing import Any

GAP_WORDS: Any = ()  # the export writes the package's own list here


def number(value: Any) -> float:
    """A cell as a float, with NaN for a gap. Any `<` or `>` with NaN is false."""
    if value is None or (isinstance(value, str) and value.strip() in GAP_WORDS):
        return math.nan
    return float(value)


def category(value: Any, known: Any) -> Any:
    """The known category that a cell means, None for a gap, or else the cell itself."""
    if value is None or value != value:
        return None
    if not isinstance(value, (str, int, float)) and value not in known:  # a date, say
        value = value.decode() if isinstance(value, bytes) else str(value)
    if value in known:
        return known[known.index(value)]
    alike = [other for other in known if meaning(other) == meaning(value)]
    is_code = isinstance(value, str) and value.isdigit() and value.startswith("0") and value != "0"
    if len(alike) == 1 and not is_code:
        return alike[0]
    return None if value in GAP_WORDS else value


def meaning(value: Any) -> Any:
    """So that "TRUE" finds True, "7" finds 7, and "Red " finds "red"."""
    if not isinstance(value, str):
        return value
    text = unicodedata.normalize("NFC", value).strip().casefold()
    try:
        return text if "_" in text else int(text) if text.isdigit() else float(text)
    except ValueError:
        return {"true": True, "false": False}.get(text, text)


def read_nodes(text: str) -> list[tuple[int, int, int]]:
    """Python reads a large table far faster from text than from source code."""
    parts = map(int, text.replace(",", " ").split())
    return list(zip(parts, parts, parts))


def passes(test: Any, row: Any) -> Any:
    value = row[test[0]]
    if len(test) == 3:
        _, categories, is_inside = test
        return (value in categories) == is_inside
    _, low, high, if_missing = test
    return low < value <= high if value == value else if_missing


def descend(nodes: Any, place: int, holds: Any) -> int:
    """The number of the outcome that a case reaches from this place."""
    while place >= 0:
        test, yes, no = nodes[place]
        place = yes if holds(test) else no
    return ~place


def average(values: list[float]) -> float:
    total = 0.0
    for value in values:  # not `sum`, whose rounding depends on Python's version
        total += value
    return total / len(values)


def vote(ballots: Any, classes: Any, by_confidence: bool) -> Any:
    """The class with the largest share of the ballots. The first wins a tie."""
    totals = [0.0] * len(classes)
    for ballot in ballots:
        totals = list(map(operator.add, totals, ballot))
    divisor = 0.0
    for amount in totals if by_confidence else [len(ballots)]:
        divisor += amount
    shares = [total / divisor for total in totals]
    return classes[shares.index(max(shares))]


def blend(nodes: Any, place: int, holds: Any, values: Any, decay: float, height: int) -> float:
    """The case's own leaf, mixed with those reached by turning the other way further up."""
    others = []
    while place >= 0:
        test, yes, no = nodes[place]
        place, other = (yes, no) if holds(test) else (no, yes)
        others.append(other)
    total, weights, weight = 0.0, 0.0, 1.0
    for start in [place, *others[::-1][:height]]:
        total += weight * values[descend(nodes, start, holds)]
        weights += weight
        weight *= decay
    return total / weights


def length(*channels: Any) -> int:
    """Each signal or condition is a list with a value per step. A formula is read at step 0."""
    lengths = set(map(len, channels))
    if len(lengths) != 1 or 0 in lengths:
        raise ValueError("all channels must have the same number of steps, and at least one")
    return lengths.pop()


def compare(left: Any, comparison: str, right: Any) -> list[bool]:
    """False wherever a side is missing."""
    test = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}[comparison]
    holds = getattr(operator, test)
    pairs = zip(left, right if isinstance(right, list) else [right] * len(left))
    return [a is not None and b is not None and a == a and b == b and holds(a, b) for a, b in pairs]


def texts(cells: Any) -> list[str | None]:
    return [None if cell is None else str(cell) for cell in cells]


def zero_or_one(cells: Any) -> list[float]:
    return [math.nan if cell is None else float(cell) for cell in cells]


def change(signal: Any, lag: int = 1) -> list[float]:
    return minus(signal, [math.nan] * min(lag, len(signal)) + signal)


def minus(left: Any, right: Any) -> list[float]:
    return list(map(operator.sub, left, right))


def absolute(signal: Any) -> list[float]:
    return list(map(abs, signal))


def summarise(summary: Any, signal: Any, first: int, last: float, steps: int) -> list[float]:
    """At each of the first `steps` steps, a summary of the values in its window."""
    results = []
    for now in range(steps):
        window = signal[now + first : int(min(now + last + 1, len(signal)))]
        try:
            results.append(summary([value for value in window if value == value]))
        except (ArithmeticError, IndexError, ValueError):  # no values, or too large a sum
            results.append(math.nan)
    return results


def mean(values: Any) -> float:
    return math.fsum(values) / len(values)


def deviation(values: Any) -> float:
    middle = mean(values)
    return math.sqrt(mean([(value - middle) * (value - middle) for value in values]))


def spread(values: Any) -> Any:
    return max(values) - min(values)


def rise(values: Any) -> Any:
    return values[-1] - values[0]


def count(condition: Any, first: int, last: float) -> list[int]:
    """At each step, the number of steps in its window at which the condition holds."""
    before, end = [0], len(condition)
    for truth in condition:
        before.append(before[-1] + truth)
    return [
        before[int(min(now + last + 1, end))] - before[min(now + first, end)] for now in range(end)
    ]


def share(condition: Any, first: int, last: float) -> list[float]:
    pairs = zip(count(condition, first, last), count([True] * len(condition), first, last))
    return [hits / width if width else math.nan for hits, width in pairs]


def negation(condition: Any) -> list[bool]:
    return [not truth for truth in condition]


def both(left: Any, right: Any) -> list[bool]:
    return [a and b for a, b in zip(left, right)]


def either(left: Any, right: Any) -> list[bool]:
    return [a or b for a, b in zip(left, right)]


def implies(left: Any, right: Any) -> list[bool]:
    return [b or not a for a, b in zip(left, right)]


def eventually(condition: Any, first: int = 0, last: float = math.inf) -> list[bool]:
    return [hits > 0 for hits in count(condition, first, last)]


def always(condition: Any, first: int = 0, last: float = math.inf) -> list[bool]:
    return negation(eventually(negation(condition), first, last))


def stays(condition: Any, duration: int) -> list[bool]:
    return [hits == duration for hits in count(condition, 0, duration - 1)]


def until(hold: Any, goal: Any, first: int = 0, last: float = math.inf) -> list[bool]:
    """The goal comes within the window, and no step before it breaks the hold."""
    arrivals, breaks, end = next_true(goal), next_true(negation(hold)), len(goal)
    return [
        arrivals[min(now + first, end)] <= min(now + last, breaks[now], end - 1)
        for now in range(end)
    ]


def next_true(condition: Any) -> list[int]:
    """For each step, the first from there on at which the condition holds, or the length."""
    found = [len(condition)]
    for now in reversed(range(len(condition))):
        found.append(now if condition[now] else found[-1])
    return found[::-1]
