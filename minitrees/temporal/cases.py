"""Turning logs into cases and targets: attributes, early warning and cutting before an outcome."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Any

from ..core.errors import InputError
from ..core.text import counted
from ..data.columns import Column
from ..data.schema import Schema
from ..data.series import SeriesSet
from .evaluator import Evaluator
from .formula import Formula
from .language import OPERATORS
from .sliding import totals
from .steps import Steps, length_of


def as_in_training(series: SeriesSet, schema: Schema) -> SeriesSet:
    """Series that have a model's channels, as the cases that it takes."""
    if isinstance(series, Steps):
        if schema.window is None:
            raise InputError("the model was fitted on whole series, but the data has a window")
        same = series.schema.window == schema.window
        return series if same else Steps(series, schema.window).only(series.at)
    return (
        Steps(series, schema.window)
        if schema.window
        else with_attributes(series, schema.attributes)
    )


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


def _known(column: Column, span: slice) -> list[Any]:
    missing = column.MISSING
    return [value for value in column.stored[span] if value == value and value != missing]


def stops_before(series: SeriesSet, until: str) -> list[int]:
    """For each series, the position of the first step at which a formula is true, or of its end."""
    formula = Formula(until)
    evaluator = Evaluator(series, formula.operators)
    formula._point_out_traps(evaluator, first_step_only=False)
    flags, ends = evaluator.flags(formula.expression), series.starts[1:]
    found = map(flags.find, [1] * len(ends), series.starts, ends)
    stops = [end if stop < 0 else stop for stop, end in zip(found, ends)]
    if stops == series.starts[:-1]:
        raise InputError(f"{until} is true at the first step of every series, so nothing is left")
    cut = sum(stop < end for stop, end in zip(stops, ends))
    empty = sum(stop == start for stop, start in zip(stops, series.starts))
    series.steps.note(
        f"{cut:,} of {len(series):,} series are cut before {until}"
        + (f"; {empty:,} have no step left, and are left out" if empty else "")
    )
    return stops


def time_left(series: SeriesSet) -> list[float]:
    """At each step, the time or else the number of steps to the last one of its series."""
    times = series.times or range(len(series.steps))
    spans = zip(series.starts, series.starts[1:])
    return [times[end - 1] - times[step] for start, end in spans for step in range(start, end)]


def comes_within(series: SeriesSet, events: Sequence[Any], horizon: Any) -> list[bool | None]:
    """At each step, whether an event comes then or within the horizon.

    `events` has True, False or None for each step. An answer is None if it is not yet known: no
    event is in sight, and the series ends too soon or has steps there of which nothing is known.
    """
    length = length_of("horizon", horizon, 0)
    lows, highs = Evaluator(series, OPERATORS).spans(("window", 0, length))
    happens, unknown = bytes(map(bool, events)), bytes(event is None for event in events)
    clock = SeriesSet.of(series.steps, series.starts) if isinstance(length, int) else series
    needed = length if isinstance(length, int) else length[1] - 1e-6
    hits, holes = (array("d", totals(flags, (lows, highs))) for flags in (happens, unknown))
    answers = [
        True if hit else None if hole or left < needed else False
        for hit, hole, left in zip(hits, holes, time_left(clock))
    ]
    if unsettled := answers.count(None):
        series.steps.note(f"{counted(unsettled, 'row')} left out, whose answer is not yet known")
    return answers
