"""The parts of a date (io/date_features.py) in SQL and C, worked out from the user's own column.

Both read ISO text, and numbers in the order of training such as 30/6/2017. SQL also takes the
database's own types, since each of them becomes ISO text.
"""

from __future__ import annotations

from itertools import product
from typing import Any

from .dialects import Dialect

_C_PART = """\
#include <stdio.h>

/* A part of a date such as 2017-06-30 or 2017-06-30 13:45:00, or NAN if the text is no date.
   The parts are the day or second since 1970, and the month, weekday or hour, all from 0. */
static double MT_OWN(date)(const char *text, char part) {
    int a, b, c, read = 0, hour = 0, minute = 0, second = 0;
    if (!text || sscanf(text, " %4d%*[-/.]%2d%*[-/.]%4d%n", &a, &b, &c, &read) < 3) {
        if (!text || sscanf(text, " %4d%2d%2d%n", &a, &b, &c, &read) < 3) return NAN;
    }
    const char *order = a > 99 ? "ymd" : "ORDER", *clock = text + read;
    if (!*order) return NAN;
    long year = order[0] == 'y' ? a : c, month = order[0] == 'm' ? a : b;
    long day = order[0] == 'd' ? a : order[0] == 'm' ? b : c;
    if (month < 1 || month > 12 || day < 1 || day > 31) return NAN;
    if (year < 100) year += year < 69 ? 2000 : 1900;
    sscanf(clock, "%*[ Tt]%2d:%2d:%2d", &hour, &minute, &second);
    if (strpbrk(clock, "AaPp")) hour = hour % 12 + (strpbrk(clock, "Pp") ? 12 : 0);
    year -= month < 3; /* A year that starts in March has its leap day last. */
    day += 365 * year + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5;
    if (part == 'm') return (double)(month - 1);
    if (part == 'w') return (double)((day + 1) % 7);
    if (part == 'h') return hour;
    day -= 719469;
    return part == 'd' ? (double)day : 86400.0 * day + 3600.0 * hour + 60 * minute + second;
}"""


def c_function(order: str | None) -> str:
    return _C_PART.replace("ORDER", order or "")


def sql_text(dialect: Dialect, column: str, order: str | None) -> str:
    """A cell as ISO text. What cannot be read becomes a text that no database takes for a date."""
    given = dialect.trimmed(dialect.text(dialect.name(column)))
    text = f"REPLACE(REPLACE(REPLACE({given}, '/', '-'), '.', '-'), 'T', ' ')"
    failure, whens = dialect.concat("'not a date: '", given), []
    for first, second in product((2, 1), repeat=2) if order in ("dmy", "mdy") else ():
        spans = (1, first), (first + 2, second)
        pair = [
            dialect.concat(*["'0'"] * (2 - n), f"SUBSTR({given}, {at}, {n})") for at, n in spans
        ]
        day, month = pair if order == "dmy" else pair[::-1]
        year, clock = (f"SUBSTR({given}, {first + second + at}, {n})" for at, n in [(3, 4), (7, 9)])
        iso = dialect.concat(year, "'-'", month, "'-'", day, clock)
        spaced = dialect.concat(text, "' '")
        whens.append(f"WHEN {spaced} LIKE '{'_' * first}-{'_' * second}-____ %' THEN {iso}")
    return "\n    ".join(
        [
            f"CASE WHEN {given} IN (SELECT word FROM missing) THEN NULL",
            f"WHEN LOWER({given}) LIKE '%m' THEN {failure}",  # Some databases would ignore "pm".
            f"WHEN {text} LIKE '____-__-__%' THEN {text}",
            *whens,
            f"ELSE {failure} END",
        ]
    )


def sql_part(dialect: Dialect, field: Any, iso: str) -> str:
    """One feature, from the result of `sql_text`. The clock is cut off before any time zone."""
    length = f"CASE WHEN SUBSTR({iso}, 17, 1) = ':' THEN 19 ELSE 16 END"
    midnight, second = (dialect.seconds(f"SUBSTR({iso}, 1, {n})", iso) for n in ("10", length))
    part = field.name.part
    if part == "weekday":  # Counted from 0001-01-01, a Monday, as % keeps a negative sign.
        names = (f"WHEN {at} THEN '{name}'" for at, name in enumerate(field.categories))
        return f"CASE ({midnight} / 86400 + 719162) % 7 {' '.join(names)} END"
    if part == "month":
        names = (f"WHEN '{at:02}' THEN '{name}'" for at, name in enumerate(field.categories, 1))
        month = f"CASE SUBSTR({iso}, 6, 2) {' '.join(names)} END"
        return f"CASE WHEN {midnight} < 1e15 THEN {month} END"  # The test is there to fail.
    if part == "hour":
        return f"({second} - {midnight} - ({second} - {midnight}) % 3600) / 3600"
    return second if part == "second" else f"{midnight} / 86400"
