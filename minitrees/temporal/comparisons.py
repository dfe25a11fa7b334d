"""Comparing whole signals, with each other and with levels."""

from __future__ import annotations

import math
from typing import Any

from ..core.bits import from_flags
from ..core.errors import InputError
from ..core.planes import Planes
from ..data.columns import CategoricalColumn, Column, NumericColumn
from ..grammar.expressions import head, show


def select(comparison: str, below: int, equal: int, present: int) -> int:
    """Any comparison, from the steps at which the left side is below, equal, or has a value."""
    chosen = below if comparison in ("<", ">=") else equal
    if comparison in ("<=", ">"):
        chosen |= below
    return chosen if comparison in ("<", "<=", "==") else present ^ chosen


def compare_columns(left: Planes, right: Planes) -> tuple[int, int, int]:
    """The steps at which left < right, at which left == right, and at which both have a value."""
    present = left.present & right.present
    smaller, tied = 0, present  # by size, whatever the signs
    for bit in range(62, -1, -1):
        if differing := tied & (left.plane(bit) ^ right.plane(bit)):
            smaller |= differing & right.plane(bit)
            tied ^= differing
            if not tied:
                break
    left_negative, right_negative = left.plane(63) & present, right.plane(63) & present
    equal = tied & ~(left_negative ^ right_negative)
    if equal != tied:
        equal |= tied & left.compare(0.0)[1]  # the two zeros
    larger = present ^ smaller ^ tied
    below = (left_negative & (larger | ~right_negative)) | (smaller & ~right_negative)
    return below & ~equal, equal, present


def compare_categories(column: Column, other: Any, equal: bool) -> int:
    """The steps at which a channel is, or is not, a text, a number or another channel."""
    name = show(column.name)
    if isinstance(column, NumericColumn):
        if all(map(math.isnan, column.values)):
            return 0  # with no values at all, the channel's type is unknown
        raise InputError(f"{name} is numeric, so it cannot be compared with a category")
    if isinstance(other, (NumericColumn, CategoricalColumn)):
        pairs = zip(column.cells(), other.cells())
        return from_flags(None not in (a, b) and (a == b) == equal for a, b in pairs)
    if head(other) == "text":
        if column.field.kind == "boolean" and other[1] not in ("True", "False"):
            raise InputError(f"{name} is Boolean; write true or false, without quotes")
        passes = [(str(category) == other[1]) == equal for category in column.categories]
    elif head(other):
        raise InputError(f"{name} holds categories, but {show(other)} is numeric")
    else:
        passes = [(category == other) == equal for category in column.categories]
    return from_flags(map([*passes, False].__getitem__, column.codes))  # a gap's code is -1


def level(low: float, high: float, number: int, levels: int) -> float:
    """One of so many evenly spaced values from `low` (1) to `high`, to about six digits."""
    if not 1 <= number <= levels:
        raise InputError(f"level({number}, {levels}) must be from level 1 to level {levels}")
    if number in (1, levels) or low == high:
        return low if number == 1 else high
    share = (number - 1) / (levels - 1)
    digits = 5 - math.floor(math.log10(high / 2 - low / 2 or high - low))
    return round(low * (1 - share) + high * share, digits) + 0.0
