"""Finding what would make a shuffled test too easy: an order in time, or hidden groups."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from operator import le
from typing import Any

from ..core.errors import InputError
from ..core.parts import optional
from ..data.columns import Column, NumericColumn, pick
from ..data.dates import TIME_NAME, are_dates

_ORDERS = ("dmy", "mdy")
_FEWEST_GROUPS = 10
_FEWEST_CLASHES = 8  # If chance would give fewer than this, having none proves nothing.
_MOST_ROWS_SEARCHED = 20_000


def find_times(columns: Sequence[Column]) -> tuple[str, list[float]] | None:
    """The name of the column that says when each row happened, and the rows' times.

    Of several dates, one that the file is sorted by is the likeliest to be the row's own.
    """
    found = [(column.name, times) for column in columns for times in _readings(column)]
    return max(found, key=lambda pair: _rises(pair[1]), default=None)


def _readings(column: Column) -> list[list[float]]:
    """Each way to read the column as times. A missing one counts as the earliest."""
    if isinstance(column, NumericColumn):
        if getattr(column.name, "part", None) in ("day", "second"):  # a date, as a model sees it
            return [[time if time == time else -math.inf for time in column.values]]
        # Out of order, a number named "time" or "day" is more likely a duration or a weekday.
        is_clock = TIME_NAME.fullmatch(column.name) and _rises(column.values)
        return [list(column.values)] if is_clock else []
    if not are_dates(column.categories):
        return []
    texts = list(map(str, column.categories))
    parsed = [times for order in _ORDERS if (times := _seconds(texts, order))]
    if not parsed:  # Some date is mistyped, so each is read by itself.
        each = (
            [(_seconds([text], order) or [-math.inf])[0] for text in texts] for order in _ORDERS
        )
        parsed = [min(each, key=lambda times: times.count(-math.inf))]
    readings = [list(pick([*times, -math.inf], column.codes)) for times in parsed]
    # A clock with no day, such as 13:45, gives an order only to rows that are in that order.
    return [times for times in readings if _rises(times) or not 0 <= max(times) <= 24 * 3600]


def _seconds(texts: list[str], order: str) -> list[float]:
    with suppress(InputError):
        return list(optional("io.times").parse_times(texts, order, str))
    return []


def _rises(times: Sequence[float]) -> bool:
    return all(map(le, times, times[1:])) and times[0] < times[-1]


def find_groups(columns: Sequence[Column], y: list[Any], rows: list[int]) -> Column | None:
    """A column of many values, with a few of these rows each, that all but fixes the target.

    Such a value is often a patient or a machine, which a model can recognise without learning
    anything that holds for the next one.
    """
    rows = rows[:_MOST_ROWS_SEARCHED]
    targets = pick(y, rows)
    chance_of_clash = 1 - math.fsum((n / len(rows)) ** 2 for n in Counter(targets).values())
    for column in columns:
        cases = [case for case in zip(column.take(rows).cells(), targets) if case[0] is not None]
        target_of = dict(cases)
        if not _FEWEST_GROUPS <= len(target_of) <= len(cases) * 2 / 3:
            continue
        clashes = sum(target_of[value] != target for value, target in cases)
        expected = chance_of_clash * (len(cases) - len(target_of))
        is_amount = any(type(value) is float and value % 1 for value in target_of)
        if expected >= _FEWEST_CLASHES and clashes <= expected / 10 and not is_amount:
            return column
    return None
