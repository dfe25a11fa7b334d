"""Checks on the size of a column's numbers, which show a wrong unit in new data."""

from __future__ import annotations

import math

from ..core.errors import InputError
from ..core.events import emit, wanted
from ..core.text import rounded, short_repr
from .columns import Column, Field, NumericColumn


def sample(column: Column, size: int) -> list[float]:
    """About so many of a column's numbers, in rising order."""
    values = column.values if isinstance(column, NumericColumn) else []
    return sorted(filter(math.isfinite, values[:: len(values) // size + 1]))


def span_of(column: Column) -> tuple[float, float] | None:
    """The rough range, in two digits, so that a model does not keep anyone's own value."""
    if not (values := sample(column, 1000)) or max(-values[0], values[-1]) > 1e300:
        return None
    return float(f"{values[0]:.2g}"), float(f"{values[-1]:.2g}")


def check_scale(column: Column, field: Field, percent: bool | None) -> None:
    """Compare new numbers with those of training. `percent` is None if they had no text."""
    if not field.span or not field.used or not (field.percent or percent or wanted("note")):
        return
    if not (values := sample(column, 100)):
        return
    (low, high), middle = field.span, values[len(values) // 2]
    name, largest = short_repr(field.name), max(-values[0], values[-1])
    if field.percent and not percent and 0 < largest <= 1 and (percent is False or largest < low):
        raise InputError(
            f"column {name} had percentages in training, but now has fractions such as "
            f"{rounded(middle)}; write 66% or 66, not 0.66"
        )
    if percent and not field.percent and max(-low, high) < 10:
        raise InputError(
            f"column {name} has percentages, but in training it had plain numbers from {low:g} to "
            f"{high:g}; write it as it was written then"
        )
    margin = 2 * (high - low or abs(high) or 1)
    if not low - margin <= middle <= high + margin:
        emit(
            "note",
            f"column {name} has values near {rounded(middle)}, far outside those of training "
            f"(about {low:g} to {high:g}); check its unit",
        )
