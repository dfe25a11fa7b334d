"""Numbers and users' text as people read them."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence

_ORDINARY = "\u00a0\u202f\u3000\u200c\u200d"  # spaces and joiners that many languages need


def exact(number: float) -> str:
    """The shortest text that reads back as the same number: 3, 0.25, 1e+20."""
    return repr(number + 0.0).removesuffix(".0")


def rounded(number: float, digits: int = 4) -> str:
    """A measurement to a few significant digits, with whole numbers written out."""
    return f"{number:.0f}" if 10**digits <= abs(number) < 1e15 else f"{number:.{digits}g}"


def percent(share: float, decimals: int = 0) -> str:
    """A rounded percentage that is 100% only for all, and 0% only for none."""
    amount, least = round(100 * share, decimals), 10.0**-decimals
    if share > 1e-12 and not amount:
        return f"<{least:g}%"
    return "100%" if share >= 1 - 1e-12 else f"{min(amount, 100 - least):.{decimals}f}%"


def short_between(low: float, high: float, leeway: float = 0.125) -> float:
    """A short decimal t with low <= t < high, within `leeway` of the gap from its middle.

    Models use such thresholds, so what is printed is the real model.
    """
    half_gap = high / 2 - low / 2  # the plain gap and the plain sum can overflow
    unit = 4 * leeway * half_gap
    middle = low + half_gap
    if 0 < unit < 1e300:
        middle = round(middle, -math.floor(math.log10(unit)))
    elif unit:  # where `round` could overflow
        middle = float(f"{middle:.9g}")
    return middle + 0.0 if low <= middle < high else low


def printable(value: object) -> str:
    """A name or label with its control characters spelled out, safe for a terminal."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in _ORDINARY else c.encode("unicode_escape").decode()
        for c in text
    )


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 leaf`, `1,200 leaves`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Cells as a text table: the first `left` columns flush left, the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = (
        "  ".join(
            cell.ljust(width) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths))
        )
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


def is_float32_edge(number: float) -> bool:
    """Whether this is the last number that rounds to some float32, as imported thresholds are."""
    single, following = array("f", [number, math.nextafter(number, math.inf)])
    return single != following


def short_repr(value: object) -> str:
    """A user's name or cell for a message: quoted, on one line, and not too long."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def listed(values: Sequence[object], most: int = 12) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(short_repr, values[:most])) + more
