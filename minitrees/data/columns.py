"""The two kinds of column. Both keep their cells in an `array`, and have the same methods."""

from __future__ import annotations

import math
import struct
from array import array
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, Union

from ..core.text import listed, rounded

Category = Union[str, int, float, bool]

# In a model file, one of these stands for all of a column's categories that the model never names.
OTHER_TEXT, OTHER_NUMBER = OTHERS = "(any other)", "(any other number)"


class Field(NamedTuple):
    """A column's name and type. `kind` is "numeric", "categorical" or "boolean"."""

    name: str
    kind: str
    categories: tuple[Category, ...] = ()
    percent: bool = False  # its file wrote 12 as 12%
    coded: bool = False  # its categories are another library's codes, so a name is an error
    # A fitted model fills in the rest.
    exact: bool = False  # whether cells must be spelt as the categories are
    span: tuple[float, float] | None = None  # roughly the least and greatest number
    used: bool = True  # whether any test reads it

    @property
    def ignored(self) -> bool:
        """Whether the column told training nothing, so that prediction does not need it."""
        return self.kind != "numeric" and not self.categories

    @property
    def is_abridged(self) -> bool:
        return not set(OTHERS).isdisjoint(self.categories)

    @property
    def holds_text(self) -> bool:
        """Whether some category is one that a float cannot hold."""
        own = (value for value in self.categories if value != OTHER_NUMBER)
        return any(isinstance(value, str) or not abs(value) < 2**53 for value in own)


class NumericColumn:
    """Finite numbers, with NaN for a missing one."""

    MISSING = math.nan

    def __init__(self, name: str, values: array[float]) -> None:
        self.name = name
        self.values = values
        self.stored: array[Any] = values  # the array behind a column of either kind
        self.field = Field(name, "numeric")

    def __len__(self) -> int:
        return len(self.values)

    def refilled(self, stored: array[Any]) -> NumericColumn:
        return NumericColumn(self.name, stored)

    def take(self, rows: Iterable[int]) -> NumericColumn:
        return self.refilled(packed("d", pick(self.values, tuple(rows))))

    def cells(self) -> list[Any]:
        """The values, with None for a missing one."""
        return [value if value == value else None for value in self.values]

    def count_missing(self) -> int:
        return sum(map(math.isnan, self.values))

    def describe(self) -> str:
        """The range, as in `1.5 to 30`."""
        present = list(filter(math.isfinite, self.values))
        text = getattr(self.name, "text", rounded)  # The name of a date knows how to write one.
        return f"{text(min(present))} to {text(max(present))}" if present else ""


class CategoricalColumn:
    """Each row's position in `categories`, with -1 for a missing value."""

    MISSING = -1

    def __init__(self, name: str, codes: array[int], categories: tuple[Category, ...]) -> None:
        self.name = name
        self.codes = codes
        self.stored: array[Any] = codes
        self.categories = categories
        boolean = len(categories) > 1 and categories[1] is True
        self.field = Field(name, "boolean" if boolean else "categorical", categories)

    def __len__(self) -> int:
        return len(self.codes)

    def refilled(self, stored: array[Any]) -> CategoricalColumn:
        """All categories stay, so that codes keep their meaning."""
        return CategoricalColumn(self.name, stored, self.categories)

    def take(self, rows: Iterable[int]) -> CategoricalColumn:
        return self.refilled(packed("i", pick(self.codes, tuple(rows))))

    def cells(self) -> list[Any]:
        return list(pick([*self.categories, None], self.codes))

    def count_missing(self) -> int:
        return self.codes.count(-1)

    def describe(self) -> str:
        return listed(self.categories, 4)


Column = Union[NumericColumn, CategoricalColumn]


def blank(name: str, size: int, categories: tuple[Category, ...] = ()) -> CategoricalColumn:
    """A column in which every value is missing."""
    return CategoricalColumn(name, array("i", [-1]) * size, categories)


def absent(field: Field, size: int) -> Column:
    """A column of the field's type, for data that lacks it."""
    if field.kind == "numeric":
        return NumericColumn(field.name, array("d", [math.nan]) * size)
    return blank(field.name, size, field.categories)


def is_empty(column: Column) -> bool:
    """Whether every value is missing."""
    return all(item != item or item == column.MISSING for item in column.stored)


def pick(values: Any, keys: Sequence[Any]) -> Sequence[Any]:
    """`[values[key] for key in keys]`, at twice the speed."""
    return itemgetter(*keys)(values) if len(keys) > 1 else [values[key] for key in keys]


def packed(typecode: str, items: Sequence[Any]) -> array[Any]:
    """`array(typecode, items)`, which `struct` fills three times as fast."""
    return array(typecode, struct.Struct(f"{len(items)}{typecode}").pack(*items))
