"""A file's time stamps and a grid's step as numbers. Dates become seconds since 1970."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import cache
from itertools import repeat, takewhile
from operator import sub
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
        readings: list[list[Any]] = [
            list(takewhile(lambda time: time is not None, map(number, texts)))
        ]
    else:
        with suppress(ValueError, TypeError):  # other spellings, or zones in only some
            return _iso_times(texts)
        stamps = list(map(split_clock, texts))
        readings = [_reading(stamps, each) for each in ([order] if order else _USUAL_ORDERS)]
    valid = [reading for reading in readings if len(reading) == len(texts)]
    if not valid:
        at = max(map(len, readings))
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
    return valid[0]


def _iso_times(texts: Sequence[str]) -> list[float]:
    """The usual spelling, which `datetime` reads many times faster than the others."""
    moments = list(map(datetime.fromisoformat, texts))
    epoch = datetime(1970, 1, 1, tzinfo=moments[0].tzinfo and timezone.utc)
    return list(map(timedelta.total_seconds, map(sub, moments, repeat(epoch))))


def _reading(stamps: Sequence[tuple[str, float]], order: str) -> list[float]:
    """The times under one order of day and month, up to the first stamp that does not fit it."""
    if not any(day for day, _ in stamps):  # bare clock times, which cannot stand among dates
        return [clock for _, clock in stamps]
    midnight, times = cache(day_start), []
    for day, clock in stamps:
        if (start := midnight(day, order)) is None:
            break
        times.append(start + clock)
    return times


def day_start(day: str, order: str) -> float | None:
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
    """The order of day and month, if one of these stamps shows it, as 31/01/2024 does."""
    # A year in front or a month's name is never open.
    days = re.findall(r"\n([0-9]{1,2}\W[0-9]\S*)", "\n" + "\n".join(map(str, stamps)))
    for day in dict.fromkeys(days):
        fitting = [order for order in _USUAL_ORDERS if day_start(day, order) is not None]
        if len(fitting) == 1:
            return fitting[0]
    return None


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
