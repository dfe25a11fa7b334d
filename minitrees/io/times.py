"""A file's time stamps and a grid's step as numbers. Dates become seconds since 1970."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any

from ..core.checks import check_float
from ..core.errors import InputError
from ..core.text import short_repr
from ..data.cells import Place
from ..data.dates import day_parts, read_day, split_clock
from ..data.schema import option
from ..data.shapes import plain
from ..data.spelling import number

_COMPACT = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)")
_SECONDS = {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "d": 86400, "w": 604800}
_USUAL_ORDERS = ("dmy", "mdy")


def parse_times(texts: Sequence[str], order: str | None, place: Place) -> list[float]:
    """Numbers, dates, clock times or both. All must fit one order of day, month and year.

    >>> parse_times(["1970-01-02", "2 Jan 1970 00:01"], None, str)
    [86400.0, 86460.0]
    """
    if number(texts[0]) is not None and not are_compact_dates(texts):
        readings = [list(map(number, texts))]
    else:
        with suppress(ValueError):
            return _iso_times(texts)
        readings = _readings(texts, [order] if order else _USUAL_ORDERS)
    valid = [reading for reading in readings if None not in reading]
    if not valid:
        at = max(reading.index(None) for reading in readings)
        raise InputError(
            f"{place(at)}: cannot read {short_repr(texts[at])} as a time; write all times as "
            "numbers, or all as dates such as 2024-01-31 13:45"
        )
    if valid[0] != valid[-1]:
        at = next(at for at, time in enumerate(valid[0]) if time != valid[-1][at])
        raise InputError(
            f"{place(at)}: in {short_repr(texts[at])} the day and the month could be swapped; "
            f"pass {option('date_order', 'dmy')} or {option('date_order', 'mdy')}"
        )
    return valid[0]  # type: ignore[return-value]


def _iso_times(texts: Sequence[str]) -> list[float]:
    """The usual spelling, which `datetime` reads many times faster than the others."""
    naive, aware = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=timezone.utc)
    moments = map(datetime.fromisoformat, texts)
    return [(moment - (aware if moment.tzinfo else naive)).total_seconds() for moment in moments]


def _readings(texts: Sequence[str], orders: Sequence[str]) -> list[list[float | None]]:
    """The times under each order of day and month, with None where a text does not fit it."""
    days, clocks = zip(*map(split_clock, texts))
    distinct, readings = set(days), []
    for order in orders:
        # A bare clock time has the day "", and cannot be placed among dates.
        midnight = {"": 0.0} if distinct == {""} else {d: _midnight(d, order) for d in distinct}
        starts = map(midnight.get, days)
        readings.append([None if day is None else day + time for day, time in zip(starts, clocks)])
    return readings


def _midnight(day: str, order: str) -> float | None:
    """`read_day`, and the short forms that only a column of times may have: 20240131, 2024-01."""
    compact = _COMPACT.fullmatch(day)
    parts = list(compact.groups()) if compact else day_parts(day)
    years = [part for part in parts if part.isdigit() and len(part) == 4]
    if len(parts) == 2 and years:
        parts = [*years, *(part for part in parts if part not in years), "1"]
    return read_day(parts, order)


def are_compact_dates(texts: Iterable[str]) -> bool:
    """Whether all these numbers are dates such as 20240131."""
    return all(map(_COMPACT.fullmatch, texts))


def evident_order(stamps: Iterable[Any]) -> str | None:
    """The order of day and month, if these stamps fit only one, as 31/01/2024 does."""
    days = {str(stamp).partition(" ")[0] for stamp in stamps}
    days = {day for day in days if not day[:4].isdigit()}  # a year in front leaves nothing open
    fitting = [o for o in _USUAL_ORDERS if all(_midnight(day, o) is not None for day in days)]
    return fitting[0] if len(fitting) == 1 else None


def parse_step(step: Any) -> float:
    """A grid's spacing: a number, a timedelta, or text such as "5min"."""
    step = plain(step)
    if isinstance(step, str):
        match = re.fullmatch(rf"(.*?) *({'|'.join(_SECONDS)})?", step.strip().lower(), re.DOTALL)
        size = match and number(match[1] or "1")
        if not match or size is None or not match[0]:
            raise InputError(
                f"step must be a number, perhaps with one of the units {', '.join(_SECONDS)}, "
                f"not {short_repr(step)}"
            )
        step = size * _SECONDS.get(match[2], 1)
    return check_float("step", step, 0, math.inf, "()")
