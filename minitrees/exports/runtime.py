"""The functions that exported Python may need. Each export gets a copy of those that it uses.

They must stand alone, so they do for one case what the package does in bulk.
"""

from __future__ import annotations

from typing import Any

from ..data.matching import loosely


def cell_of(case: Any, name: str) -> Any:
    """The cell with this name, or else with the only one that differs just in case or spaces."""
    try:
        return case[name]
    except KeyError:
        alike = [key for key in dict(case) if loosely(str(key)) == loosely(name)]
        return case[alike[0] if len(alike) == 1 else name]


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
