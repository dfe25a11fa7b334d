"""What formulas mean, worked out for a whole set of series at once."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import repeat
from operator import ne, sub
from typing import Any

from ..core.bits import from_flags, full_mask, to_flags
from ..core.errors import InputError
from ..core.planes import Planes
from ..core.text import listed
from ..data.columns import CategoricalColumn, Column, NumericColumn, packed
from ..data.schema import Names
from ..data.series import SeriesSet
from ..grammar.expressions import Expression, head, show
from ..grammar.plugins import Operator
from .calling import Given, call_plugin
from .comparisons import compare_categories, compare_columns, level, select
from .language import (
    CHANGES,
    COMPARE,
    CONNECTIVES,
    MAX_SLIDING_WIDTH,
    ORDERINGS,
    SUMMARIES,
    TALLIES,
    lag,
)
from .memo import Memo, remembered, size_of
from .timeline import Timeline

CACHE_MB = 96
_MOST_ORDERED = 50_000


class Evaluator:
    """Answers in three forms: `members` per series, and `truth` and `values` per step."""

    def __init__(
        self,
        series: SeriesSet,
        operators: Mapping[str, Operator],
        cache_mb: float = CACHE_MB,
    ) -> None:
        self.columns, self._names = series.steps.columns, Names(series.names)
        self.operators = operators
        self.timeline = Timeline(series.starts)
        self.everyone = full_mask(len(series))
        self.memo = Memo(cache_mb)
        # Nearly every formula needs these, so they stay. They are no larger than the data.
        self._channel_planes: dict[Any, Planes] = {}

    def members(self, formula: Expression) -> int:
        """The set of series for which the formula holds, which is at their first step."""
        name, time = head(formula), self.timeline
        if name == "F":
            return time.series_with_any(self.truth(formula[2]), *formula[1][1:])
        if name == "G":
            failures = time.all ^ self.truth(formula[2])
            return self.everyone ^ time.series_with_any(failures, *formula[1][1:])
        if name in CONNECTIVES:
            return _connect(name, self.everyone, *map(self.members, formula[1:]))
        if name in COMPARE and not any(map(self._is_category, formula[1:])):
            right = self.first_values(self.threshold(formula[1], formula[2]))
            return from_flags(map(COMPARE[name], self.first_values(formula[1]), right))
        return time.series_with_any(self.truth(formula), 0, 0)

    def truth(self, condition: Expression) -> int:
        """The set of steps at which a condition holds."""
        known: int | None = self.memo.get(condition)
        if known is not None:
            return known
        name = head(condition)
        if name in CONNECTIVES:  # quicker to work out again than to keep
            return _connect(name, self.timeline.all, *map(self.truth, condition[1:]))
        truth, cheap = self._truth(name, condition), name in ORDERINGS
        return self.memo.keep(condition, truth, size_of(truth), cheap)

    def values(self, signal: Expression) -> array[float]:
        """A signal's value at every step."""
        if isinstance(signal, str) and isinstance(column := self.column(signal), NumericColumn):
            return column.values
        return self._derived(signal)

    def first_values(self, signal: Expression) -> list[float]:
        """A signal's value at each series' first step. A summary needs no other step's."""
        name, starts = head(signal), self.timeline.starts
        if name in SUMMARIES or name in TALLIES:
            return self._summary(signal, starts, self.timeline.ends)
        if name == "-":
            return list(map(sub, *map(self.first_values, signal[1:])))
        if name == "abs":
            return list(map(abs, self.first_values(signal[1])))
        if isinstance(signal, (int, float)):
            return [signal] * len(starts)
        return list(map(self.values(signal).__getitem__, starts))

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
        key = Planes, signal
        known: Planes | None = self._channel_planes.get(key) or self.memo.get(key)
        if known is None and isinstance(signal, str) and self.memo.capacity:
            known = self._channel_planes[key] = Planes(self.values(signal))
        return known or self.memo.keep(key, Planes(self.values(signal)), 16 * self.timeline.size)

    def windows(
        self, signal: Expression, spans: tuple[list[int], list[int]]
    ) -> Iterable[Sequence[float]]:
        """The values of a signal within each span of steps, without the missing ones."""
        values, gaps = self.values(signal), self._gaps(signal)
        pieces = map(values.__getitem__, map(slice, *spans))
        if not gaps:
            return pieces
        return (
            piece if gap < 0 else [value for value in piece if value == value]
            for piece, gap in zip(pieces, map(gaps.find, repeat(1), *spans))
        )

    def _truth(self, name: str, condition: Expression) -> int:
        time = self.timeline
        if name in COMPARE:
            return self._comparison(*condition)
        if name == "F":
            return time.eventually(self.truth(condition[2]), *condition[1][1:])
        if name == "G":
            return time.always(self.truth(condition[2]), *condition[1][1:])
        if name == "U":
            return time.until(self.truth(condition[2]), self.truth(condition[3]), *condition[1][1:])
        if name == "stays":
            return time.stays(self.truth(condition[1]), condition[2])
        if name:
            return from_flags(value > 0 or value < 0 for value in call_plugin(self, condition))
        if isinstance(condition, str):
            return select("!=", *self._order(condition, 0))
        if isinstance(condition, Given):
            return int(condition.value)
        return time.all if condition else 0

    def _comparison(self, name: str, left: Expression, right: Expression) -> int:
        if name in ("==", "!=") and any(map(self._is_category, (left, right))):
            if not isinstance(left, str):
                raise InputError(
                    f"{show(left)} is numeric, so it cannot be compared with {show(right)}"
                )
            other = self.column(right) if isinstance(right, str) else right
            return compare_categories(self.column(left), other, equal=name == "==")
        return select(name, *self._order(left, self.threshold(left, right)))

    @remembered
    def _order(self, left: Expression, right: Expression) -> tuple[int, int, int]:
        """One pass over the planes, from which all six comparisons follow."""
        planes = self.planes(left)
        if isinstance(right, (int, float)):
            below, equal = planes.compare(right)
            return below, equal, planes.present
        return compare_columns(planes, self.planes(right))

    def _is_category(self, operand: Expression) -> bool:
        if isinstance(operand, str):
            return self.column(operand).field.kind == "categorical"
        return head(operand) == "text"

    @remembered
    def _derived(self, signal: Expression) -> array[float]:
        name, time = head(signal), self.timeline
        if name in CHANGES:
            values, gap = self.values(signal[1]), array("d", [math.nan])
            back, earlier = lag(signal), array("d")
            for start, end in zip(time.starts, time.ends):
                earlier += gap * min(back, end - start) + values[start : max(end - back, start)]
            return array("d", map(sub, values, earlier))
        if name == "-":
            return array("d", map(sub, *map(self.values, signal[1:])))
        if name == "abs":
            return array("d", map(abs, self.values(signal[1])))
        if name in SUMMARIES or name in TALLIES:
            _check_sliding(signal, time.longest)
            result = array("d")
            for start, end in zip(time.starts, time.ends):
                result.extend(self._summary(signal, range(start, end), [end] * (end - start)))
            return result
        if name:
            return call_plugin(self, signal)
        if not isinstance(signal, str):
            return array("d", [signal]) * time.size
        column = self.column(signal)
        assert isinstance(column, CategoricalColumn)
        if not all(isinstance(category, bool) for category in column.categories):
            raise InputError(
                f"{show(signal)} holds categories; compare it with == or != and a text"
            )
        numbers = [*map(float, column.categories), math.nan]
        return array("d", map(numbers.__getitem__, column.codes))

    def _summary(
        self, signal: Expression, steps: Sequence[int], ends: Sequence[int]
    ) -> list[float]:
        """A summary's value at these steps, whose series have these ends."""
        name, window, inner = signal
        lows, highs = spans(window, steps, ends)
        if name in SUMMARIES:
            return [
                _guarded(SUMMARIES[name], piece) for piece in self.windows(inner, (lows, highs))
            ]
        counts = map(self._flags(inner).count, repeat(1), lows, highs)
        if name == "count":
            return list(counts)
        return [n / width if width else math.nan for n, width in zip(counts, map(sub, highs, lows))]

    @remembered
    def _extremes(self, signal: Expression) -> array[float]:
        values = self.values(signal)
        if not math.isfinite(sum(values)):
            values = array("d", filter(math.isfinite, values))
        return array("d", [min(values, default=0), max(values, default=0)])

    @remembered
    def _gaps(self, signal: Expression) -> bytes:
        values = self.values(signal)
        return bytes(map(ne, values, values)) if math.isnan(sum(values)) else b""

    @remembered
    def _flags(self, condition: Expression) -> bytes:
        return to_flags(self.truth(condition))


def spans(
    window: Expression, steps: Sequence[int], ends: Sequence[int]
) -> tuple[list[int], list[int]]:
    """Where a window starts and stops, seen from these steps, whose series have these ends."""
    first, past = window[1], window[2] + 1
    highs = [step + past if step + past < end else end for step, end in zip(steps, ends)]
    lows = [step + first if step + first < high else high for step, high in zip(steps, highs)]
    return lows, highs


def _check_sliding(summary: Expression, longest: float) -> None:
    _, first, last = summary[1]
    if min(last + 1, longest) - first > MAX_SLIDING_WIDTH:
        raise InputError(
            f"{show(summary)} is needed at every step, so its window must be within the limit "
            f"of {MAX_SLIDING_WIDTH:,} steps"
        )


def _guarded(summary: Callable[[Sequence[float]], float], values: Sequence[float]) -> float:
    try:
        return summary(values) if values else math.nan
    except (OverflowError, ValueError):  # how `fsum` reports a sum beyond the floats
        return math.nan


def _connect(name: str, everything: int, left: int, right: int = 0) -> int:
    if name == "and":
        return left & right
    if name == "or":
        return left | right
    if name == "not":
        return everything ^ left
    return (everything ^ left) | right
