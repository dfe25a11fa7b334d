"""Evaluating formulas on a whole set of series at once.

Each operator's record says how to work out its result from those of its operands. The evaluator
holds the data, and remembers the results that formulas share.
"""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, repeat

from ..core.bits import full_mask, to_flags
from ..core.errors import InputError
from ..core.planes import Planes
from ..core.text import listed
from ..data.columns import Column, NumericColumn, packed
from ..data.schema import Names
from ..data.series import SeriesSet
from ..grammar.expressions import Expression, head, rewrite
from .language import Operators
from .memo import Memo, remembered, size_of
from .operators.comparisons import level
from .operators.shapes import DrawnShape
from .operators.windows import fault_of
from .stepwise import microseconds
from .timeline import Spans, Timeline

CACHE_MB = 96
_MOST_ORDERED = 50_000


class Evaluator:
    """Answers with `members` per series, and with `truth`, `values` and `margins` per step."""

    def __init__(self, series: SeriesSet, operators: Operators, cache_mb: float = CACHE_MB) -> None:
        self.columns, self._names = series.steps.columns, Names(series.names)
        self.operators = operators
        self.timeline = Timeline(series.starts)
        self._times = series.times
        self.judged_at: Sequence[int] = self.timeline.starts  # a step for each case
        self.everyone = full_mask(len(series))
        self.memo = Memo(cache_mb)
        # Nearly every formula needs these, so they stay. They are no larger than the data.
        self._channel_planes: dict[Expression, Planes] = {}

    def members(self, formula: Expression) -> int:
        """The set of series for which the formula holds, which is at their first step."""
        return self.operators[head(formula)].members(self, formula)

    def truth(self, condition: Expression) -> int:
        """The set of steps at which a condition holds."""
        operator = self.operators[head(condition)]
        if operator.cost == "negligible":
            return operator.truth(self, condition)
        truth: int | None = self.memo.get(condition)
        if truth is None:
            truth = operator.truth(self, condition)
            self.memo.keep(condition, truth, size_of(truth), cheap=operator.cost == "low")
        return truth

    @remembered
    def flags(self, condition: Expression) -> bytes:
        """The truth as a byte per step."""
        return to_flags(self.truth(condition), self.timeline.size)

    def margins(self, condition: Expression) -> Sequence[float]:
        """A condition's robustness at every step: by how much it holds or, if negative, fails."""
        return self.operators[head(condition)].margins(self, condition)

    @remembered
    def spans(self, window: Expression, every_step: bool = True) -> Spans:
        """Where a window starts and stops, seen from every step or from each series' first."""
        lows = self._edges(window[1], every_step, after=False)
        highs = self._edges(window[2], every_step, after=True)
        if fault_of(window):  # a grammar can derive a window that runs backwards
            lows = list(map(min, lows, highs))
        return array("q", lows), array("q", highs)

    def values(self, signal: Expression) -> array[float]:
        """A signal's value at every step."""
        if isinstance(signal, str) and isinstance(column := self.column(signal), NumericColumn):
            return column.values
        return self._derived(signal)

    def first_values(self, signal: Expression) -> list[float]:
        """A signal's value at each series' first step. A summary needs no other step's."""
        return self.operators[head(signal)].first_values(self, signal)

    def adapted(self, template: Expression) -> Expression:
        """What a grammar's formula means for these cases."""

        def filled(part: Expression) -> Expression:
            is_shape = head(part) == DrawnShape.name and not self.operators[part[0]].function
            return DrawnShape.drawn(self, *part[1:]) if is_shape else part

        return rewrite(template, filled)

    def column(self, channel: str) -> Column:
        position = self._names.find(channel)
        if position is None:
            raise InputError(
                f"there is no channel {channel!r}; the channels are {listed(self._names.names)}"
                " (a category needs quotes)"
            )
        return self.columns[position]

    def threshold(self, signal: Expression, bound: Expression) -> Expression:
        """The right side of a comparison, with a grammar's `level` turned into a number."""
        if head(bound) != "level":
            return bound
        low, high = self._extremes(signal)
        return level(low, high, *bound[1:])

    @remembered
    def ordered(self, signal: Expression) -> Sequence[float]:
        """A signal's finite values in order; of a very long one, an even sample."""
        sample = self.values(signal)[:: self.timeline.size // _MOST_ORDERED | 1]
        return packed("d", sorted(filter(math.isfinite, sample)))

    def planes(self, signal: Expression) -> Planes:
        """A signal's values bit by bit, which is the form in which they are compared."""
        key = Planes, signal
        known: Planes | None = self._channel_planes.get(key) or self.memo.get(key)
        if known is None and isinstance(signal, str) and self.memo.capacity:
            known = self._channel_planes[key] = Planes(self.values(signal))
        return known or self.memo.keep(key, Planes(self.values(signal)), 16 * self.timeline.size)

    def windows(self, signal: Expression, spans: Spans) -> Iterable[Sequence[float]]:
        """The values of a signal within each span of steps, without the missing ones."""
        values, missing = self.values(signal), self._missing(signal)
        if not missing:
            return map(values.__getitem__, map(slice, *spans))
        # A change is missing only at a series' start, which a slice can skip.
        lows = list(map(max, map(missing.find, repeat(0), *spans), spans[0]))
        pieces = map(values.__getitem__, map(slice, lows, spans[1]))
        return (
            piece if first_missing < 0 else [value for value in piece if value == value]
            for piece, first_missing in zip(pieces, map(missing.find, repeat(1), lows, spans[1]))
        )

    def _edges(self, end: Expression, every_step: bool, after: bool) -> list[int]:
        """The first step that is at one end of a window or, for its last end, `after` it."""
        time = self.timeline
        steps = range(time.size) if every_step else time.starts
        starts, ends = (
            chain.from_iterable(map(repeat, edges, time.lengths)) if every_step else edges
            for edges in (time.starts, time.ends)
        )
        if head(end):
            ticks, distance = self.ticks, microseconds(end[1])
            targets = (ticks[step] + distance for step in steps)
            search = bisect_right if after else bisect_left
            return list(map(search, repeat(ticks), targets, starts, ends))
        shift = int(min(max(end + after, -time.longest), time.longest))
        if shift < 0:
            return [at + shift if at + shift > start else start for at, start in zip(steps, starts)]
        return [at + shift if at + shift < stop else stop for at, stop in zip(steps, ends)]

    @cached_property
    def ticks(self) -> list[float]:
        """Each step's time, in whole microseconds."""
        if self._times is None:
            raise InputError(
                "a window in units of time needs time stamps, in order; name their column with "
                "time= (--time) in read_series or SeriesSet"
            )
        return list(map(microseconds, self._times))

    @remembered
    def _derived(self, signal: Expression) -> array[float]:
        return self.operators[head(signal)].values(self, signal)

    @remembered
    def _extremes(self, signal: Expression) -> array[float]:
        values = self.values(signal)
        if not math.isfinite(sum(values)):
            values = array("d", filter(math.isfinite, values))
        return array("d", [min(values, default=0), max(values, default=0)])

    @remembered
    def _missing(self, signal: Expression) -> bytes:
        """A flag for each step at which the value is missing, or no bytes if none is."""
        missing = self.timeline.all ^ self.planes(signal).present
        return to_flags(missing, self.timeline.size) if missing else b""
