"""Answers in the form that numpy's users expect. numpy is used only if they have imported it."""

from __future__ import annotations

import sys
from typing import Any


def as_array(values: list[Any]) -> Any:
    """A numpy array that keeps the values' types."""
    if "numpy" not in sys.modules:
        return values
    mixed = len(set(map(type, values))) > 1
    return sys.modules["numpy"].array(values, dtype=object if mixed else None)


class ArrayList(list[Any]):
    """A list that also does the little that scikit-learn's scorers ask of an array."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "numpy" not in sys.modules:
            raise AttributeError(f"'list' object has no attribute {name!r}")
        return getattr(as_array(self), name)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, (int, slice)) or "numpy" not in sys.modules:
            return super().__getitem__(index)
        return as_array(self)[index]

    def __eq__(self, other: object) -> Any:
        if isinstance(other, (str, int, float)) and "numpy" in sys.modules:
            return as_array(self) == other
        return super().__eq__(other)
