"""A summary of a window at every step, at a cost that does not depend on the window's width.

Each function takes a signal and its `spans`: where the window of each step starts and stops.
Neither edge ever moves back. The answers are those of stepwise.py to the last bit, because sums
are kept in whole numbers, which Python never rounds: a running sum of floats would drift, and one
large value would spoil every later window.

>>> greatest([3, 1, 2, 0], ([0, 0, 1, 2], [1, 2, 3, 4]))
[3, 3, 2, 2]
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, compress, repeat
from operator import eq, mul, neg, sub

from . import stepwise
from .timeline import Spans


def totals(terms: Iterable[int], spans: Spans) -> Iterator[int]:
    """The sum over each span is the difference of two running sums."""
    before = [0, *accumulate(terms)].__getitem__
    return map(sub, map(before, spans[1]), map(before, spans[0]))


def mean(signal: Sequence[float], spans: Spans) -> Iterable[float]:
    whole, scale, counts = _exactly(signal, spans)
    return map(stepwise.mean_from, counts, totals(whole, spans), repeat(scale))


def deviation(signal: Sequence[float], spans: Spans) -> Iterable[float]:
    whole, scale, counts = _exactly(signal, spans)
    sums, squares = totals(whole, spans), totals(map(mul, whole, whole), spans)
    return map(stepwise.deviation_from, counts, sums, squares, repeat(scale))


def spread(signal: Sequence[float], spans: Spans) -> Iterable[float]:
    signal, spans = _without_missing(signal, spans)
    return map(sub, greatest(signal, spans, math.nan), least(signal, spans))


def rise(signal: Sequence[float], spans: Spans) -> Iterable[float]:
    signal, spans = _without_missing(signal, spans)
    return [signal[high - 1] - signal[low] if low < high else math.nan for low, high in zip(*spans)]


def greatest(signal: Sequence[float], spans: Spans, if_empty: float = -math.inf) -> list[float]:
    """Queue the steps that no later one has beaten. The oldest of them has the window's maximum.

    Lemire, "Streaming maximum-minimum filter using no more than three comparisons per element"
    (2006).
    """
    queue: deque[int] = deque()
    results, entered = [], 0
    for low, high in zip(*spans):
        while entered < high:
            while queue and signal[queue[-1]] <= signal[entered]:
                queue.pop()
            queue.append(entered)
            entered += 1
        while queue and queue[0] < low:
            queue.popleft()
        results.append(signal[queue[0]] if queue else if_empty)
    return results


def least(signal: Sequence[float], spans: Spans) -> list[float]:
    return list(map(neg, greatest(list(map(neg, signal)), spans)))


def until(hold: Sequence[float], goal: Sequence[float], spans: Spans) -> list[float]:
    """The margin of `hold U goal`, from the margins of the two.

    The hold must last up to the window, the goal must come within it, and an until with no end
    must be true at its start (Donzé, Ferrère and Maler, "Efficient robust monitoring for STL",
    2013).
    """
    endless = [-math.inf]
    for held, reached in zip(reversed(hold), reversed(goal)):
        endless.append(max(reached, min(held, endless[-1])))
    endless.reverse()
    up_to_window = least(hold, (range(len(hold)), spans[0]))
    return list(map(min, up_to_window, greatest(goal, spans), map(endless.__getitem__, spans[0])))


def since(hold: Sequence[float], goal: Sequence[float], spans: Spans) -> list[float]:
    """`until`, with time running backwards."""
    highs, lows = ([len(hold) - edge for edge in reversed(edges)] for edges in spans)
    return until(hold[::-1], goal[::-1], (lows, highs))[::-1]


def _exactly(signal: Sequence[float], spans: Spans) -> tuple[list[int], int, Iterable[int]]:
    """The signal as whole numbers, their scale, and how many values each span has.

    A span with an infinite value counts as having none, which makes its summary missing.
    """
    if math.isfinite(sum(signal)):
        return (*stepwise.whole_numbers(signal), map(sub, spans[1], spans[0]))
    finite = totals(map(math.isfinite, signal), spans)
    spoilt = totals(map(math.isinf, signal), spans)
    counts = (0 if infinite else count for count, infinite in zip(finite, spoilt))
    return (*stepwise.whole_numbers([v if math.isfinite(v) else 0.0 for v in signal]), counts)


def _without_missing(signal: Sequence[float], spans: Spans) -> tuple[list[float], Spans]:
    """The values that are there, and where the spans lie among those."""
    kept = bytes(map(eq, signal, signal))
    before = [0, *accumulate(kept)].__getitem__
    return list(compress(signal, kept)), (list(map(before, spans[0])), list(map(before, spans[1])))
