"""Reading the parts of a model file, none of which can be trusted."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.errors import InputError
from ..core.text import short_repr

LARGEST = 1e100  # sums and products of saved weights and values must stay finite

_WORDS = {
    dict: "an object",
    list: "a list",
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    type(None): "null",
}


def damaged(fault: str) -> InputError:
    return InputError(f"it is damaged: {fault}")


def typed(name: str, value: Any, *types: type | None) -> Any:
    """The value, if it has exactly one of these types. So true is no number."""
    if (None if value is None else type(value)) not in types:
        wanted = " or ".join(_WORDS[kind or type(None)] for kind in types)
        raise damaged(f"{name} must be {wanted}, not {short_repr(value)}")
    return value


def number(name: str, value: Any, low: float = -LARGEST, high: float = LARGEST) -> float:
    if type(value) not in (float, int) or not low <= value <= high:
        raise damaged(f"{name} must be a number from {low:g} to {high:g}, not {short_repr(value)}")
    return float(value)


def count(name: str, value: Any, high: int = 2**53) -> int:
    if type(value) is not int or not 0 <= value <= high:
        raise damaged(f"{name} must be a whole number from 0 to {high:,}, not {short_repr(value)}")
    return value


def record(name: str, value: Any, needed: Iterable[str], optional: Iterable[str] = ()) -> Any:
    """An object with these keys. Any other would be a slip that must not pass unnoticed."""
    keys = set(typed(name, value, dict))
    for key in needed:
        if key not in keys:
            raise damaged(f"{name} lacks {key!r}")
    if unknown := keys.difference(needed, optional):
        raise damaged(f"{name} has the unknown entry {short_repr(min(unknown))}")
    return value
