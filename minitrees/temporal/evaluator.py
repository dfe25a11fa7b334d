"""What formulas mean, worked out for a whole set of series at once."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import repeat
from operator import ne, sub
from typing import Any

from ..core.bits import everyone, from_flags, to_flags
from ..core.errors import InputError, MinitreesError
from ..core.planes import Planes
from ..data.columns import CategoricalColumn, Column, NumericColumn, packed
from ..data.schema import Names, listed
from ..data.series import SeriesSet
from ..grammar.expressions import Expression, head, show
from ..grammar.plugins import Operator
from .comparisons import compare_columns, level, select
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
from .memo import Memo
from .timeline import Timeline

CACHE_MB = 128


class Given:
    """Stands in a formula for a ready bit set, or for a constant that differs by series."""

    def __init__(self, value: Any) -> None:
        self.value = value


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
        self.everyone = everyone(len(series))
        self.memo, self._caching = Memo(cache_mb), cache_mb > 0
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
        return self.memo.keep(condition, truth, self.timeline.size // 7, cheap)

    def values(self, signal: Expression) -> array[float]:
        """A signal's value at every step."""
        key = "values", signal
        known: array[float] | None = self.memo.get(key)
        if known is not None:
            return known
        if isinstance(signal, str) and isinstance(column := self.column(signal), NumericColumn):
            return column.values
        return self.memo.keep(key, self._values(head(signal), signal), 8 * self.timeline.size)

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
        return level(*self._remembered(self._extremes, signal), *bound[1:])

    def ordered(self, signal: Expression) -> Sequence[float]:
        """A signal's finite values in order; of a very long one, an even sample."""
        ordered: Sequence[float] = self._remembered(self._ordered, signal)
        return ordered

    def planes(self, signal: Expression) -> Planes:
        key = "planes", signal
        known: Planes | None = self._channel_planes.get(key) or self.memo.get(key)
        if known is None and isinstance(signal, str) and self._caching:
            known = self._channel_planes[key] = Planes(self.values(signal))
        return known or self.memo.keep(key, Planes(self.values(signal)), 16 * self.timeline.size)

    def windows(
        self, signal: Expression, spans: tuple[list[int], list[int]]
    ) -> Iterable[Sequence[float]]:
        """The values of a signal within each span of steps, without the missing ones."""
        values, gaps = self.values(signal), self._remembered(self._gaps, signal)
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
            return from_flags(map(_is_true, self._plugin(condition)))
        if isinstance(condition, str):
            return self._comparison("!=", condition, 0, categories=False)
        if isinstance(condition, Given):
            return int(condition.value)
        return time.all if condition else 0

    def _comparison(
        self, name: str, left: Expression, right: Expression, categories: bool = True
    ) -> int:
        if categories and name in ("==", "!=") and any(map(self._is_category, (left, right))):
            return self._same_category(name == "==", left, right)
        right = self.threshold(left, right)
        key = "order", left, right  # all six comparisons come from one pass over the planes
        order = self.memo.get(key)
        if order is None:
            planes = self.planes(left)
            if isinstance(right, (int, float)):
                order = *planes.compare(right), planes.present
            else:
                order = compare_columns(planes, self.planes(right))
            self.memo.keep(key, order, sum(map(int.bit_length, order[:2])) // 7)
        return select(name, *order)

    def _is_category(self, operand: Expression) -> bool:
        if isinstance(operand, str):
            return self.column(operand).field.kind == "categorical"
        return head(operand) == "text"

    def _same_category(self, equal: bool, left: Expression, right: Expression) -> int:
        column = self.column(left) if isinstance(left, str) else None
        if isinstance(column, NumericColumn) and not self.planes(left).present:
            return 0  # with no values at all, the channel's type is unknown
        if not isinstance(column, CategoricalColumn):
            raise InputError(
                f"{show(left)} is numeric, so it cannot be compared with {show(right)}"
            )
        if isinstance(right, str):
            pairs = zip(column.cells(), self.column(right).cells())
            return from_flags(
                a is not None and b is not None and (a == b) == equal for a, b in pairs
            )
        if head(right) == "text":
            if column.field.kind == "boolean" and right[1] not in ("True", "False"):
                raise InputError(f"{show(left)} is Boolean; write true or false, without quotes")
            passes = [(str(category) == right[1]) == equal for category in column.categories]
        elif head(right):
            raise InputError(f"{show(left)} holds categories, but {show(right)} is numeric")
        else:
            passes = [(category == right) == equal for category in column.categories]
        return from_flags(map([*passes, False].__getitem__, column.codes))

    def _values(self, name: str, signal: Expression) -> array[float]:
        time = self.timeline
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
            check_sliding(signal, time.longest)
            result = array("d")
            for start, end in zip(time.starts, time.ends):
                result.extend(self._summary(signal, range(start, end), [end] * (end - start)))
            return result
        if name:
            return array("d", self._plugin(signal))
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
        counts = map(self._remembered(self._flags, inner).count, repeat(1), lows, highs)
        if name == "count":
            return list(counts)
        return [n / width if width else math.nan for n, width in zip(counts, map(sub, highs, lows))]

    def _plugin(self, call: Expression) -> list[float]:
        """Run a user's function on each series, and lay the answers end to end."""
        name, time = call[0], self.timeline
        kinds, _, _, function = self.operators[name]
        assert function
        inputs = [self._per_series(kind, argument) for kind, argument in zip(kinds, call[1:])]
        result: list[float] = []
        for start, end, *given in zip(time.starts, time.ends, *inputs):
            try:
                answer = function(*given)
                answer = answer if hasattr(answer, "__iter__") else [answer] * (end - start)
                result += [math.nan if value is None else float(value) for value in answer]
            except Exception as error:
                raise MinitreesError(f"the plugin operator {name} failed: {error!r}") from error
            if len(result) != end:
                gave = len(result) - start
                raise InputError(f"{name} gave {gave} values for a series of {end - start} steps")
        return result

    def _per_series(self, kind: str, argument: Expression) -> Iterable[Any]:
        spans = map(slice, self.timeline.starts, self.timeline.ends)
        if kind == "signal":
            return map(array.tolist, map(self.values(argument).__getitem__, spans))
        if kind == "condition":
            flags = to_flags(self.truth(argument), self.timeline.size)
            return (list(map(bool, flags[span])) for span in spans)
        if isinstance(argument, Given):
            return list(argument.value)
        if kind != "text" and not isinstance(argument, (int, float)):
            raise InputError(f"a plugin operator needs a plain number, not {show(argument)}")
        return repeat(argument[1] if kind == "text" else argument)

    def _remembered(self, work: Callable[[Expression], Any], argument: Expression) -> Any:
        key = work.__name__, argument
        known = self.memo.get(key)
        if known is None:
            known = work(argument)
            self.memo.keep(key, known, memoryview(known).nbytes)
        return known

    def _extremes(self, signal: Expression) -> array[float]:
        values = self.values(signal)
        if not math.isfinite(sum(values)):
            values = array("d", filter(math.isfinite, values))
        return array("d", [min(values, default=0), max(values, default=0)])

    def _ordered(self, signal: Expression) -> array[float]:
        sample = self.values(signal)[:: self.timeline.size // 50_000 | 1]
        return packed("d", sorted(filter(math.isfinite, sample)))

    def _gaps(self, signal: Expression) -> bytes:
        values = self.values(signal)
        return bytes(map(ne, values, values)) if math.isnan(sum(values)) else b""

    def _flags(self, condition: Expression) -> bytes:
        return to_flags(self.truth(condition))


def spans(
    window: Expression, steps: Sequence[int], ends: Sequence[int]
) -> tuple[list[int], list[int]]:
    """Where a window starts and stops, seen from these steps, whose series have these ends."""
    first, past = window[1], window[2] + 1
    highs = [step + past if step + past < end else end for step, end in zip(steps, ends)]
    return [
        step + first if step + first < high else high for step, high in zip(steps, highs)
    ], highs


def check_sliding(summary: Expression, longest: float) -> None:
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


def _is_true(value: float) -> bool:
    return value > 0 or value < 0


def _connect(name: str, everything: int, left: int, right: int = 0) -> int:
    if name == "and":
        return left & right
    if name == "or":
        return left | right
    return (everything ^ left) | right  # `not p` is `p -> false`
