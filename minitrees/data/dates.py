"""Dates and clock times as people write them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

ORDERS = ("dmy", "mdy", "ymd")
TIME_NAME = re.compile(
    r"(?i)(?:t|ts|time|step|frame|tick|cycle|date|day|time[ _]?(?:stamp|step|point)|date[ _]?time)"
    r"(?:[ _][(\[]?(?:s|ms|us|ns|sec|min|h|utc|idx|index)[)\]]?)?"
)
# `strptime` would take the names of months from the locale, and results must not depend on that.
_MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBER = {
    spelling: str(month)
    for month, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_ORNAMENT = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(?:st|nd|rd|th)\b"
_CLOCK = re.compile(
    r"(?a)(?:^|[ t_])(\d{1,4}):([0-5]\d)(?::([0-6]\d(?:[.,]\d+)?))? ?([ap]m)?"
    r" ?(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?$"
)
_DAY, _MONTH, _YEAR = "(0?[1-9]|[12][0-9]|3[01])", "(0?[1-9]|1[0-2])", "([0-9]{2}|[0-9]{4})"
_DATE = re.compile(rf"[0-9]{{4}} {_MONTH} {_DAY}|({_DAY} {_MONTH}|{_MONTH} {_DAY}) {_YEAR}")


def split_clock(text: str) -> tuple[str, float]:
    """A time stamp's day as text, and its clock time in seconds of UTC.

    The clock may be a stopwatch's, such as 36:00:00, which `datetime` would refuse.
    """
    text = text.lower()
    clock = _CLOCK.search(text)
    if not clock:
        return text, 0.0
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups("0")
    hour = int(hours) if half == "0" else int(hours) % 12 + 12 * (half == "pm")
    zone = (60 * int(zone_hours) + int(zone_minutes)) * (-1 if sign == "-" else 1)
    time = 60 * (60 * hour + int(minutes) - zone) + float(seconds.replace(",", "."))
    return text[: clock.start()], time


def day_parts(day: str) -> list[str]:
    """The numbers and names in a day from `split_clock`, without a weekday or a "th"."""
    return re.findall(r"[0-9]+|[^\W0-9]+", re.sub(_ORNAMENT, "", day))


def read_day(parts: Sequence[str], order: str) -> float | None:
    """The start of a day in seconds since 1970, or None if the parts are no date.

    `order` is one of `ORDERS`, and matters only where the parts leave it open.

    >>> read_day(["2", "1", "70"], "dmy"), read_day(["jan", "2", "1970"], "dmy")
    (86400.0, 86400.0)
    """
    numbers = [MONTH_NUMBER.get(part, part) for part in parts]
    if len(parts) != 3 or not all(map(str.isdigit, numbers)):
        return None
    if parts[0] in MONTH_NUMBER:
        order = "mdy"
    elif len(parts[0]) == 4:
        order = "ymd"
    elif parts[1] in MONTH_NUMBER and order == "mdy":
        order = "dmy"
    from datetime import datetime  # only here, so that data with no dates does not wait for it

    year = "Y" if len(parts[order.index("y")]) == 4 else "y"
    with suppress(ValueError):
        day = datetime.strptime(" ".join(numbers), "%" + " %".join(order.replace("y", year)))
        return (day - datetime(1970, 1, 1)).total_seconds()
    return None


def are_dates(cells: Sequence[object], clocks: bool = True) -> bool:
    """Whether nearly all of a sample are dates or clock times. A mistyped one changes nothing."""
    sample = cells[:: len(cells) // 30 + 1]
    dates = [cell for cell in sample if isinstance(cell, str) and _is_date(cell, clocks)]
    return len(dates) > 0.9 * len(sample)


def _is_date(text: str, clocks: bool) -> bool:
    day = _CLOCK.sub("", text.lower())
    if not re.search("[0-9]{4}|[/a-z]", day):  # 1.2.10 is more likely a version
        return clocks and not day and bool(text)
    return bool(_DATE.fullmatch(" ".join(MONTH_NUMBER.get(p, p) for p in day_parts(day)[:3])))
