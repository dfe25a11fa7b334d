"""Checks of parameters, made once at the door. Each returns the value as a plain type."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import index
from typing import Any, TypeVar

from .errors import InputError

T = TypeVar("T")


def check_int(name: str, value: Any, low: int = 0, high: float = math.inf) -> int:
    """A whole number from `low` to `high`."""
    if hasattr(value, "__index__") and not isinstance(value, bool) and low <= value <= high:
        return index(value)
    span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
    raise InputError(f"{name} must be a whole number {span}, not {value!r}")


def check_float(
    name: str, value: Any, low: float, high: float = math.inf, ends: str = "[)"
) -> float:
    """A number in an interval, whose `ends` are open or closed as in mathematics."""
    if hasattr(value, "__float__") and not isinstance(value, (bool, str)):
        above = low <= value if ends[0] == "[" else low < value
        below = value <= high if ends[1] == "]" else value < high
        if above and below:
            return float(value)
    raise InputError(
        f"{name} must be a number in {ends[0]}{low:g}, {high:g}{ends[1]}, not {value!r}"
    )


def check_bool(name: str, value: Any) -> bool:
    return check_choice(name, value, [True, False])


def check_choice(name: str, value: Any, choices: Sequence[T]) -> T:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[choices.index(value)]
