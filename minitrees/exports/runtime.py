"""The functions that exported Python may need. Each export gets a copy of those that it uses.

They must stand alone, so they do for one case what the package does in bulk.
"""

from __future__ import annotations

import math
import unicodedata
from typing import Any

from ..data.spelling import MISSING_AMONG_NUMBERS


def number(value: Any) -> float:
    """A cell as a float, or NaN if it is missing. Any `<` or `>` with NaN is false."""
    if value is None or (isinstance(value, str) and value.strip() in MISSING_AMONG_NUMBERS):
        return math.nan
    return float(value)


def category(value: Any, known: Any) -> Any:
    """The known category that a cell means, None if it is missing, or else the cell itself."""
    if value is None or value != value:
        return None
    if not isinstance(value, (str, int, float)) and value not in known:  # a date, say
        value = value.decode() if isinstance(value, bytes) else str(value)
    if value in known:
        return known[known.index(value)]
    alike = [other for other in known if meaning(other) == meaning(value)]
    is_code = isinstance(value, str) and value.isdigit() and value.startswith("0") and value != "0"
    if len(alike) == 1 and not is_code:
        return alike[0]
    return None if value in MISSING_AMONG_NUMBERS else value


def meaning(value: Any) -> Any:
    """What a text stands for, so that "TRUE" finds True, "7" finds 7, and "Red " finds "red"."""
    if not isinstance(value, str):
        return value
    text = unicodedata.normalize("NFC", value).strip().casefold()
    try:
        return text if "_" in text else int(text) if text.isdigit() else float(text)
    except ValueError:
        return {"true": True, "false": False}.get(text, text)


def read_nodes(text: str) -> list[tuple[int, int, int]]:
    """Python reads a large table far faster from text than from source code."""
    parts = map(int, text.replace(",", " ").split())
    return list(zip(parts, parts, parts))


def passes(test: Any, row: Any) -> Any:
    """Whether a row passes one of the TESTS."""
    value = row[test[0]]
    if len(test) == 3:
        _, categories, is_inside = test
        return (value in categories) == is_inside
    _, low, high, if_missing = test
    return low < value <= high if value == value else if_missing


def descend(nodes: Any, place: int, holds: Any) -> int:
    """The number of the leaf that a case reaches from this place."""
    while place >= 0:
        test, yes, no = nodes[place]
        place = yes if holds(test) else no
    return ~place


def add_up(numbers: Any) -> float:
    """A sum from left to right. The rounding of `sum` depends on Python's version."""
    total = 0.0
    for value in numbers:
        total += value
    return total


def blend(nodes: Any, place: int, holds: Any, values: Any, decay: float, height: int) -> float:
    """The case's own leaf, mixed with those reached by turning the other way further up."""
    others = []
    while place >= 0:
        test, yes, no = nodes[place]
        place, other = (yes, no) if holds(test) else (no, yes)
        others.append(other)
    total, weights, weight = 0.0, 0.0, 1.0
    for start in [place, *others[::-1][:height]]:
        total += weight * values[descend(nodes, start, holds)]
        weights += weight
        weight *= decay
    return total / weights
