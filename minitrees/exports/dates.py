"""The parts of a date (io/date_features.py) in SQL and C, worked out from the user's own column.

Both read ISO text, and numbers in the order of training such as 30/6/2017. C also reads the names
of months. SQL also takes the database's own types, since each of them becomes ISO text.
"""

from __future__ import annotations

from itertools import product
from typing import Any

from .dialects import Dialect

_C_PART = """\
#include <stdio.h>

/* A part of a date such as 2017-06-30 or 30 Jun 2017 13:45: the day or second since 1970, or the
   month, weekday or hour, all from 0. It is NAN if missing, and INFINITY if it cannot be read. */
static double MT_OWN(date)(const char *text, char part) {
    const char *order = "ORDER", *digits = "0123456789";
    char name[10] = "";
    int a = 0, b = 0, c = -1, end = 0;
    unsigned hour = 0, min = 0, sec = 0;
    if (isnan(MT_OWN(code)(text, MT_OWN(missing)))) return NAN;
    size_t first = strspn(text += strspn(text, " \\t"), digits);
    if (first == 8) sscanf(text, "%4d%2d%2d%n", &a, &b, &c, &end);
    else if (sscanf(text, "%9[A-Za-z]%*[-/. ]%2d%*[-/., ]%4d%n", name, &b, &c, &end) == 3) {
        a = (int)MT_OWN(code)(name, MT_OWN(months)), order = "mdy";
    } else if (sscanf(text, "%4d%*[-/. ]%9[A-Za-z]%*[-/., ]%4d%n", &a, name, &c, &end) == 3) {
        b = (int)MT_OWN(code)(name, MT_OWN(months)), order = *order == 'y' ? order : "dmy";
    } else sscanf(text, "%4d%*[-/.]%2d%n%*[-/.]%4d%n", &a, &b, &end, &c, &end);
    if (first >= 4) order = "ymd", c = c < 0 ? 1 : c; /* A bare month means its first day. */
    if (!end || !*order || c < 0 || first == 3) return INFINITY;
    long year = order[0] == 'y' ? a : c, month = order[0] == 'm' ? a : b;
    long day = order[0] == 'd' ? a : order[0] == 'm' ? b : c;
    if (order[0] == 'y' ? first < 4 : strspn(text + end - 4, digits) < 4) {
        int has_two = strspn(order[0] == 'y' ? text : text + end - 2, digits) == 2 && year < 100;
        if (!has_two || (year >= 40 && year < 69)) return INFINITY; /* 1955, or 2055? */
        year += year < 69 ? 2000 : 1900;
    }
    long last = month == 2 ? 28 + !(year % (year % 100 ? 4 : 400)) : 30 + (month + month / 8) % 2;
    if (year < 1 || month < 1 || month > 12 || day < 1 || day > last) return INFINITY;
    text += end, end = 0;
    for (const char *at = text; (at = strchr(at, ':'));) {
        if (strspn(++at, digits) != 2) return INFINITY;
    }
    sscanf(text, "%*[ Tt_]%2u:%2u%n:%2u%n%*[.,0-9]%n", &hour, &min, &end, &sec, &end, &end);
    text += end + strspn(text + end, " ");
    if (end && *text && strchr("AaPp", *text) && (text[1] == 'M' || text[1] == 'm')) {
        hour = hour % 12 + (strchr("Pp", *text) ? 12 : 0), text += 2 + strspn(text + 2, " ");
    }
    if (end) text += strncmp(text, "UTC", 3) && strncmp(text, "GMT", 3) ? *text == 'Z' : 3;
    if (end && (*text == '+' || *text == '-')) text += 1 + strspn(text + 1, ":0123456789");
    if (text[strspn(text, " \\t\\r\\n")] || hour > 23 || min > 59 || sec > 59) return INFINITY;
    year -= month < 3; /* A year that starts in March has its leap day last. */
    day += 365 * year + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5;
    if (part == 'm') return (double)(month - 1);
    if (part == 'w') return (double)((day + 1) % 7);
    if (part == 'h') return hour;
    day -= 719469;
    return part == 'd' ? (double)day : 86400.0 * day + 3600.0 * hour + 60 * min + sec;
}"""


def c_function(order: str | None) -> str:
    return _C_PART.replace("ORDER", order or "")


def sql_text(dialect: Dialect, column: str, order: str | None) -> str:
    """A cell as ISO text. What cannot be read becomes a text that no database takes for a date."""
    given = dialect.trimmed(dialect.text(dialect.name(column)))
    text = f"REPLACE(REPLACE(REPLACE({given}, '/', '-'), '.', '-'), 'T', ' ')"
    failure = dialect.concat("'not a date: '", given)
    whens = [f"WHEN LOWER({given}) LIKE '%m' THEN {failure}"]  # Some databases would ignore "pm".
    whens.append(f"WHEN {text} LIKE '____-__-__%' THEN {text}")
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
    read = "\n    ".join([f"CASE WHEN {given} IN (SELECT word FROM missing) THEN NULL", *whens])
    read, cause = f"{read}\n    ELSE {failure} END", "its type has lost the time zone"
    return dialect.unless_typed(dialect.name(column), "timestamp with time zone", cause, read)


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
