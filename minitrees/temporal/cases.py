"""Turning logs into cases and targets: attributes, early warning and cutting before an outcome."""

from __future__ import annotations

from collections import Counter
from itertools import accumulate, compress
from operator import eq, lt
from typing import Any, Optional, TypeVar, cast

from ..core.bits import from_flags
from ..core.errors import InputError
from ..core.text import counted, listed
from ..data.cells import int_if_whole
from ..data.columns import Column, pick
from ..data.labels import match_labels
from ..data.schema import Schema
from ..data.series import SeriesSet
from ..grammar.expressions import Expression, head
from .evaluator import Evaluator
from .formula import Formula
from .language import OPERATORS
from .operators.base import Given
from .operators.windows import offset
from .steps import Horizon, Steps, length_of

S = TypeVar("S", bound=SeriesSet)
Labelled = tuple[SeriesSet, Optional[list[Any]]]


def as_in_training(series: SeriesSet, schema: Schema) -> SeriesSet:
    """Series that have a model's channels, as the cases that it takes."""
    if isinstance(series, Steps):
        if schema.window is None:
            raise InputError("the model was fitted on whole series, but the data has a window")
        same = series.schema.window == schema.window
        steps = series if same else Steps(series, schema.window).only(series.at)
        return carried_forward(steps, schema.attributes)
    if schema.window:
        return carried_forward(Steps(series, schema.window), schema.attributes)
    if schema.until and not series.schema.until and len(series):
        series = _cut_for_prediction(series, schema.until, schema.attributes)
    return with_attributes(series, schema.attributes)


def _cut_for_prediction(series: SeriesSet, until: str, attributes: tuple[str, ...]) -> SeriesSet:
    """Each series must get an answer, so one with no step left keeps one with only attributes."""
    stops = _first_true(series, Formula(until))
    cut = series.cut([slice(a, max(b, a + 1)) for a, b in zip(series.starts, stops)], series.ids)
    for start in compress(cut.starts, map(eq, stops, series.starts)):
        for column in cut.steps.columns:
            if column.name not in attributes:
                column.stored[start] = column.MISSING
    return _remembering(cut, until=until)


def find_attributes(series: SeriesSet) -> tuple[str, ...]:
    """The channels that never have two different values in one series."""
    spans = list(map(slice, series.starts, series.starts[1:]))
    return tuple(
        column.name
        for column in series.steps.columns
        if all(len(set(_known(column, span))) < 2 for span in spans)
    )


def with_attributes(series: SeriesSet, names: tuple[str, ...]) -> SeriesSet:
    """The series with each attribute's value at their first step, where `Age > 70` is read."""
    columns = list(series.steps.columns)
    for position, column in enumerate(columns):
        if column.name in names:
            stored = column.stored[:]
            for span in map(slice, series.starts, series.starts[1:]):
                stored[span.start] = [*_known(column, span), column.MISSING][0]
            columns[position] = column.refilled(stored)
    return series.with_steps(series.steps.with_columns(columns, attributes=names))


def given_once(steps: Steps) -> tuple[str, ...]:
    """A log's attributes: the channels that several series have on their first row alone."""
    firsts, size = steps.starts[:-1], len(steps.steps)

    def is_given_once(column: Column) -> bool:
        given = len(firsts) - column.take(firsts).count_missing()
        return 1 < given < size and column.count_missing() == size - given

    found = (column.name for column in steps.steps.columns if is_given_once(column))
    return steps.schema.attributes or tuple(found)


def carried_forward(steps: Steps, names: tuple[str, ...]) -> Steps:
    """The log with each attribute's last known value on every row, where a window can see it."""
    if not names:
        return steps
    columns = list(steps.steps.columns)
    for position, column in enumerate(columns):
        if column.name in names and column.count_missing():
            firsts, cells = set(steps.starts), enumerate(column.cells())
            known = (row if cell is not None or row in firsts else 0 for row, cell in cells)
            columns[position] = column.take(accumulate(known, max))
    return steps.with_steps(steps.steps.with_columns(columns, attributes=names))


def _known(column: Column, span: slice) -> list[Any]:
    missing = column.MISSING
    return [value for value in column.stored[span] if value == value and value != missing]


def as_asked(series: SeriesSet, labels: list[Any] | None, asked: Any) -> Labelled:
    """The cases and targets that a reader's `window`, `horizon`, `until` and so on ask for."""
    if asked.window is None and asked.schema:
        return _cut_for_prediction(series, asked.until, asked.schema.attributes), labels
    if asked.window is None:
        stops = _stops_before(series, asked.until)
        kept = [at for at, stop in enumerate(stops) if stop > series.starts[at]]
        spans = [slice(series.starts[at], stops[at]) for at in kept]
        series = series.cut(spans, pick(series.ids, kept))
        return _remembering(series, until=asked.until), labels and list(pick(labels, kept))
    steps = series if isinstance(series, Steps) else Steps(series, asked.window)
    if head(steps.window) and not asked.schema:
        _check_reach(steps)
    if not asked.schema:
        steps = carried_forward(steps, given_once(steps))
    if labels and not isinstance(series, Steps):
        labels = list(pick(labels, steps.owners))
    if asked.failure_at_end:
        labels, name = _end_as_target(steps, asked.horizon)
        steps = _remembering(steps, target=name)
    elif labels and asked.horizon is not None:
        labels, event = _warnings(steps, labels, asked.event, asked.horizon)
        steps = _remembering(steps, event=event)
    if labels is None:
        return steps, None
    rows = [row for row, label in enumerate(labels) if label is not None]
    if unknown := len(labels) - len(rows):
        steps.steps.note(f"left out as cases: {counted(unknown, 'row')} with no known answer")
    if asked.until:
        stops = _stops_before(steps.series, asked.until)
        rows = [row for row in rows if steps.at[row] < stops[steps.owners[row]]]
    if len(rows) == len(labels):
        return steps, labels
    return steps.take(rows), list(pick(labels, rows))


def _remembering(series: S, **changes: Any) -> S:
    return cast(S, series.with_steps(series.steps.with_columns(series.steps.columns, **changes)))


def _check_reach(steps: Steps) -> None:
    some = range(0, len(steps.steps), len(steps.steps) // 1000 + 1)
    if len(some) > 20 * len(steps.lengths) and all(steps.first_seen(at) == at for at in some):
        raise InputError(
            f"no row has another within the window of {steps.schema.window}; times that are plain "
            "numbers count as seconds, so give a longer window, or one in steps"
        )


def _first_true(series: SeriesSet, formula: Formula) -> list[int]:
    """For each series, the position of the first step at which a formula is true, or of its end."""
    flags, ends = Evaluator(series, formula.operators).flags(formula.expression), series.starts[1:]
    found = map(flags.find, [1] * len(ends), series.starts, ends)
    return [end if stop < 0 else stop for stop, end in zip(found, ends)]


def _stops_before(series: SeriesSet, until: str) -> list[int]:
    """`_first_true`, with the checks and the note that a formula from the user needs."""
    formula = Formula(until)
    formula._point_out_traps(Evaluator(series, formula.operators), first_step_only=False)
    stops, ends = _first_true(series, formula), series.starts[1:]
    cut, empty = sum(map(lt, stops, ends)), sum(map(eq, stops, series.starts))
    if 0 < empty == len(series):
        raise InputError(f"{until} is true at the first step of every series, so nothing is left")
    left_out = f"; {empty:,} have no step left, and are left out" if empty else ""
    series.steps.note(f"{cut:,} of {len(series):,} series are cut before {until}{left_out}")
    return stops


def _end_as_target(steps: Steps, horizon: Any) -> tuple[list[Any], str]:
    """Whether each case's series ends within the horizon, as 1 or 0, or else the time left."""
    if horizon is None:
        left = pick(_time_left(steps.series, steps.times), steps.at)
        return list(map(int_if_whole, left)), "time left"
    ends = bytearray(len(steps.steps))
    for start in steps.starts[1:]:
        ends[start - 1] = 1
    steps.horizon = Horizon(length_of("horizon", horizon, 0), 1, bytes(ends))
    soon = _comes_within(steps.series, ends, steps.horizon.length)
    return list(map(int, pick(soon, steps.at))), f"ends within {horizon}"


def _warnings(steps: Steps, labels: list[Any], event: Any, horizon: Any) -> tuple[list[Any], Any]:
    """For each case the event if it comes within the horizon, and None if it is too soon to say."""
    counts = Counter(label for label in labels if label is not None)
    if event is None and len(counts) > 2:
        raise InputError("a horizon needs an event; name its label with event= (--positive)")
    if event is None:
        event = 1 if counts.keys() <= {0, 1} else min(counts, key=counts.__getitem__)
    (event,) = match_labels([event], list(counts))
    others = [label for label in counts if label != event]
    if len(others) == len(counts) and steps.schema.event is None:
        raise InputError(f"the event {event!r} is not among the labels {listed(others)}")
    event = next((label for label in counts if label == event), event)
    otherwise = others[0] if len(others) == 1 else f"not {event}"
    happens, unknown = bytearray(len(steps.steps)), bytearray(len(steps.steps))
    for step, label in zip(steps.at, labels):
        happens[step], unknown[step] = label == event, label is None
    series, length = steps.series, length_of("horizon", horizon, 0)
    steps.horizon = Horizon(length, event, bytes(happens))
    soon, in_doubt = (_comes_within(series, flags, length) for flags in (happens, unknown))
    left, needed = _time_left(series, head(length) and series.times), offset(length) - 1e-6
    answers = [
        event if soon[step] else None if in_doubt[step] or left[step] < needed else otherwise
        for step in steps.at
    ]
    return answers, event


def _comes_within(series: SeriesSet, flags: bytearray, length: Expression) -> bytes:
    soon = "F", ("window", 0, length), Given(from_flags(flags))
    return Evaluator(series, OPERATORS).flags(soon)


def _time_left(series: SeriesSet, times: Any) -> list[float]:
    """At each step, the time or else the number of steps to the last one of its series."""
    times, spans = times or range(len(series.steps)), zip(series.starts, series.starts[1:])
    return [times[end - 1] - times[step] for start, end in spans for step in range(start, end)]
