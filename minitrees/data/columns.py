"""The two kinds of column. Both keep their cells in an `array`."""

from __future__ import annotations

import math
import struct
from array import array
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, Union

from ..core.text import rounded

Category = Union[str, int, float, bool]


class Field(NamedTuple):
    """A column's name and type. `kind` is "numeric", "categorical" or "boolean"."""

    name: str
    kind: str
    categories: tuple[Category, ...] = ()

    @property
    def ignored(self) -> bool:
        """Whether the column told training nothing, so that prediction does not need it."""
        return self.kind != "numeric" and not self.categories


class NumericColumn:
    """Finite numbers, with NaN for a missing one."""

    __slots__ = ("name", "values")

    def __init__(self, name: str, values: array[float]) -> None:
        self.name = name
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        return NumericColumn, (self.name, self.values)

    @property
    def field(self) -> Field:
        return Field(self.name, "numeric")

    def take(self, rows: Iterable[int]) -> NumericColumn:
        return NumericColumn(self.name, _gather(self.values, rows))

    def cells(self) -> list[Any]:
        """The values, with None for a missing one."""
        return [value if value == value else None for value in self.values]


class CategoricalColumn:
    """Each row's position in `categories`, with -1 for a missing value."""

    __slots__ = ("name", "codes", "categories")

    def __init__(self, name: str, codes: array[int], categories: tuple[Category, ...]) -> None:
        self.name = name
        self.codes = codes
        self.categories = categories

    def __len__(self) -> int:
        return len(self.codes)

    def __reduce__(self) -> tuple[Any, ...]:
        return CategoricalColumn, (self.name, self.codes, self.categories)

    @property
    def field(self) -> Field:
        boolean = len(self.categories) > 1 and self.categories[1] is True
        return Field(self.name, "boolean" if boolean else "categorical", self.categories)

    def take(self, rows: Iterable[int]) -> CategoricalColumn:
        """These rows. All categories stay, so that codes keep their meaning."""
        return CategoricalColumn(self.name, _gather(self.codes, rows), self.categories)

    def cells(self) -> list[Any]:
        """The values, with None for a missing one."""
        return list(map([*self.categories, None].__getitem__, self.codes))


Column = Union[NumericColumn, CategoricalColumn]


def pick(values: Sequence[Any], rows: Sequence[int]) -> Sequence[Any]:
    """`[values[row] for row in rows]`, at twice the speed."""
    return itemgetter(*rows)(values) if len(rows) > 1 else [values[row] for row in rows]


def packed(typecode: str, items: Sequence[Any]) -> array[Any]:
    """`array(typecode, items)`, which `struct` fills three times as fast."""
    return array(typecode, struct.pack(f"{len(items)}{typecode}", *items))


def blank(name: str, size: int, categories: tuple[Category, ...] = ()) -> CategoricalColumn:
    """A column in which every value is missing."""
    return CategoricalColumn(name, array("i", [-1]) * size, categories)


def is_empty(column: Column) -> bool:
    """Whether every value is missing."""
    if isinstance(column, NumericColumn):
        return all(map(math.isnan, column.values))
    return column.codes.count(-1) == len(column)


def count_gaps(column: Column) -> int:
    if isinstance(column, NumericColumn):
        return sum(map(math.isnan, column.values))
    return column.codes.count(-1)


def value_range(column: NumericColumn) -> str:
    """`1.5 to 30`, or nothing for an empty column."""
    present = list(filter(math.isfinite, column.values))
    return f"{rounded(min(present))} to {rounded(max(present))}" if present else ""


def store(column: Column) -> array[Any]:
    """The array behind a column of either kind."""
    return column.values if isinstance(column, NumericColumn) else column.codes


def refilled(column: Column, items: array[Any], name: str | None = None) -> Column:
    """A column of the same type around another array."""
    name = column.name if name is None else name
    if isinstance(column, NumericColumn):
        return NumericColumn(name, items)
    return CategoricalColumn(name, items, column.categories)


def _gather(items: array[Any], rows: Iterable[int]) -> array[Any]:
    return packed(items.typecode, pick(items, tuple(rows)))
