"""Checks for the JSON values of a model file, none of which can be trusted.

Each check takes the name that its message should use, and returns the value if it is sound.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.errors import InputError
from ..core.text import short_repr

LARGEST = 1e100  # Sums and products of saved weights and values must stay finite.

_TYPE_NAMES: dict[type | None, str] = {
    dict: "an object",
    list: "a list",
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    None: "null",
}


def damaged(fault: str) -> InputError:
    """The error for a file that this package cannot have written."""
    return InputError(f"it is damaged: {fault}")


def typed(name: str, value: Any, *types: type | None) -> Any:
    """A value of exactly one of these types, so that `true` does not pass for a number."""
    if (None if value is None else type(value)) not in types:
        wanted = " or ".join(_TYPE_NAMES[kind] for kind in types)
        raise damaged(f"{name} must be {wanted}, not {short_repr(value)}")
    return value


def number(name: str, value: Any, low: float = -LARGEST, high: float = LARGEST) -> float:
    """A number from `low` to `high`, as a float."""
    if type(value) not in (float, int) or not low <= value <= high:
        raise damaged(f"{name} must be a number from {low:g} to {high:g}, not {short_repr(value)}")
    return float(value)


def count(name: str, value: Any, high: int = 2**53) -> int:
    """A whole number from 0 to `high`."""
    if type(value) is not int or not 0 <= value <= high:
        raise damaged(f"{name} must be a whole number from 0 to {high:,}, not {short_repr(value)}")
    return value


def checked(name: str, value: Any, shape: Any) -> Any:
    """A value that has this shape, with its lists as tuples.

    A shape is a tuple of types, a set of allowed values, a check such as `count`, a list with the
    shape of its items, or a dict with that of each entry. A key that ends in "?" may be absent.

    >>> checked("a point", {"x": [1, 2]}, {"x": [count], "label?": (str,)})
    {'x': (1, 2)}
    """
    if type(shape) is dict:
        shapes = {key.removesuffix("?"): inner for key, inner in shape.items()}
        record(name, value, [key for key in shape if key in shapes], shapes)
        return {key: checked(key, item, shapes[key]) for key, item in value.items()}
    if type(shape) is list:
        return tuple(checked(f"each of {name}", item, *shape) for item in typed(name, value, list))
    if type(shape) is set:
        if value not in shape:
            raise damaged(f"{name} cannot be {short_repr(value)}")
        return value
    return typed(name, value, *shape) if type(shape) is tuple else shape(name, value)


def record(name: str, value: Any, needed: Iterable[str], optional: Iterable[str] = ()) -> Any:
    """An object with these keys. Any other key is refused, since it may be a misspelled one."""
    keys = set(typed(name, value, dict))
    for key in needed:
        if key not in keys:
            raise damaged(f"{name} lacks {key!r}")
    if unknown := keys.difference(needed, optional):
        raise damaged(f"{name} has the unknown entry {short_repr(min(unknown))}")
    return value
