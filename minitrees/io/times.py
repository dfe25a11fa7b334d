"""Time stamps and durations as numbers. Dates become seconds."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from ..core.checks import check_choice, check_float
from ..core.errors import InputError
from ..core.text import short_repr
from ..data.cells import Place, plain
from ..data.schema import option
from ..data.spelling import number

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBER = {
    spelling: month
    for month, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_CLOCK = re.compile(
    r"(?:^|[ t_])(\d{1,4}):([0-5]\d)(?::([0-6]\d(?:[.,]\d+)?))? ?([ap]m)?"
    r" ?(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?$",
    re.ASCII,
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(?:st|nd|rd|th)\b")
_COMPACT = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)")
_SECONDS = {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "d": 86400, "w": 604800}
_EPOCH = date(1970, 1, 1).toordinal()
DATE_ORDERS = ("dmy", "mdy", "ymd")


def parse_times(texts: Sequence[str], order: str | None, place: Place) -> list[float]:
    """Numbers, dates, clock times or both. All must fit one order of day, month and year."""
    check_choice("date_order", order, (None, *DATE_ORDERS))
    if number(texts[0]) is not None and not are_compact_dates(texts):
        readings = [list(map(number, texts))]
    else:
        days, clocks = zip(*map(_split_clock, texts))
        readings = [_moments(days, clocks, calendar) for calendar in _calendars(set(days), order)]
    valid = [reading for reading in readings if None not in reading]
    if not valid:
        at = max(reading.index(None) for reading in readings)
        raise InputError(
            f"{place(at)}: cannot read {short_repr(texts[at])} as a time; write all times as numbers, "
            "or all as dates such as 2024-01-31 13:45"
        )
    for at, moments in enumerate(zip(*valid) if len(valid) > 1 else ()):
        if len(set(moments)) > 1:
            raise InputError(
                f"{place(at)}: in {short_repr(texts[at])} the day and the month could be swapped; pass "
                f"{option('date_order', 'dmy')} or {option('date_order', 'mdy')}"
            )
    return valid[0]  # type: ignore[return-value]


def evident_order(stamps: Iterable[Any]) -> str | None:
    """The order of day and month, if these stamps fit only one, as 31/01/2024 does."""
    days = {str(stamp).partition(" ")[0] for stamp in stamps}
    fitting = [
        order for order in ("dmy", "mdy") if None not in (_midnight(d, order, True) for d in days)
    ]
    return fitting[0] if len(fitting) == 1 else None


def are_compact_dates(texts: Iterable[str]) -> bool:
    """Whether all these numbers are dates such as 20240131."""
    return all(map(_COMPACT.fullmatch, texts))


def _split_clock(text: str) -> tuple[str, float]:
    """The date as text, and the time of day in seconds of UTC."""
    text = text.lower()
    clock = _CLOCK.search(text)
    if not clock:
        return text, 0.0
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups("0")
    hour = int(hours) if half == "0" else int(hours) % 12 + 12 * (half == "pm")
    zone = (60 * int(zone_hours) + int(zone_minutes)) * (-1 if sign == "-" else 1)
    time = 60 * (60 * hour + int(minutes) - zone) + float(seconds.replace(",", "."))
    return text[: clock.start()], time


def _calendars(days: set[str], order: str | None) -> list[dict[str, float | None]]:
    """The different ways to read these dates, each as {date: the time of its midnight}."""
    calendars: list[dict[str, float | None]] = []
    for each in [order] if order else DATE_ORDERS:
        calendar = {day: _midnight(day, each, asked=bool(order)) for day in days}
        if "" in days:  # a bare clock time, which cannot be placed among dates
            calendar[""] = 0.0 if len(days) == 1 else None
        if calendar not in calendars:
            calendars.append(calendar)
    return calendars


def _moments(
    days: Sequence[str], clocks: Sequence[float], calendar: dict[str, float | None]
) -> list[float | None]:
    starts = map(calendar.__getitem__, days)
    return [None if start is None else start + clock for start, clock in zip(starts, clocks)]


def _midnight(text: str, order: str, asked: bool) -> float | None:
    """The start of a day, in seconds. `order` matters only if the text leaves it open."""
    parts = re.findall(r"[0-9]+|[^\W0-9]+", _WEEKDAY.sub("", text))
    if compact := _COMPACT.fullmatch(text):
        parts = list(compact.groups())
    if len(parts) == 2 and 4 in map(len, filter(str.isdigit, parts)):  # a whole month
        parts = [*sorted(parts, key=lambda part: not (part.isdigit() and len(part) == 4)), "1"]
    if len(parts) != 3:
        return None
    if parts[0] in _MONTH_NUMBER:
        order = "mdy"
    elif len(parts[0]) == 4:
        order = "ymd"
    elif order == "ymd" and not asked:
        return None
    elif parts[1] in _MONTH_NUMBER and order == "mdy":
        order = "dmy"
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    try:
        century = {2: 2000 if int(year) < 69 else 1900, 4: 0}[len(year)]
        moment = date(century + int(year), _MONTH_NUMBER.get(month) or int(month), int(day))
    except (KeyError, ValueError, OverflowError):
        return None
    return (moment.toordinal() - _EPOCH) * 86400.0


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
