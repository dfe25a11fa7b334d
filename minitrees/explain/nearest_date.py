"""The nearest date that passes some tests. Its month, weekday and hour can only change with it."""

from __future__ import annotations

import math
from datetime import timedelta
from typing import Any

from ..io.date_features import EPOCH, UNITS, date_part
from ..tree.predicates import Interval

_REACH = 372  # days, within which every weekday of every month comes round


def nearest(parts: list[Any], tests: dict[str, Any], own: int) -> dict[str, Any] | None:
    """The value of each of a date's `parts`, of which the first is the date itself."""
    itself, month, weekday, *hour = parts
    span, unit = tests.get(itself, Interval(itself)), UNITS[itself.part]
    first = math.floor(span.low) + 1 if math.isfinite(span.low) else -math.inf
    last = math.floor(span.high) if math.isfinite(span.high) else math.inf
    start = min(max(own, first), last)
    if span.low == span.high or first > last:
        return None

    def passes(number: float, names: list[Any]) -> bool:
        moment = EPOCH + number * unit
        return all(tests[n].holds({n: date_part(moment, n.part)}) for n in names if n in tests)

    day = timedelta(days=1) // unit
    for days in sorted(range(-_REACH, _REACH + 1), key=abs):
        number = start + days * day
        if first - day < number < last + day and passes(number, [month, weekday]):
            hours = [number - number % day + 3600 * at for at in range(24 * len(hour))]
            choices = [number, *hours, *(each + 3599 for each in hours)]
            for choice in sorted(choices, key=lambda choice: abs(choice - start)):
                if passes(choice, parts):
                    return {name: date_part(EPOCH + choice * unit, name.part) for name in parts}
    return None
