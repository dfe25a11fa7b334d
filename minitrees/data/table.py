"""A table: named, typed columns of equal length."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import index
from typing import Any

from ..core.errors import InputError
from ..core.events import emit
from ..core.text import aligned, counted, listed, printable, short_repr
from .cells import (
    Place,
    as_list,
    categorical_column,
    column_of,
    has_category_type,
    labels_of,
    row_place,
)
from .columns import Column, NumericColumn, count_gaps, packed, value_range
from .schema import Names, Schema
from .shapes import Parts, table_parts


class Table:
    """Rows of numbers and categories, from a list of rows or dicts, a dict of columns, an array
    or a data frame. `categorical` names columns whose numbers are only labels.

    A table copies the data, and nothing changes it afterwards.
    """

    columns: tuple[Column, ...]
    schema: Schema
    notes: list[str]  # what was decided in reading
    cache: dict[Any, Any]  # for whatever others derive from the columns
    vouched: frozenset[str]  # columns that are used even if they look like ids
    source: str
    lines: Sequence[int] | None  # each row's line in the source

    def __init__(self, data: Any, categorical: Any = None) -> None:
        if not isinstance(data, Table):
            data = typed_table(table_parts(data), categorical, row_place)
        chosen = Names(data.names).select(categorical)
        columns = [
            categorical_column(column.name, column.cells())
            if position in chosen and isinstance(column, NumericColumn)
            else column
            for position, column in enumerate(data.columns)
        ]
        vars(self).update(vars(data.with_columns(columns)))
        self.vouched |= {columns[position].name for position in chosen}

    @classmethod
    def of(cls, columns: Iterable[Column], schema: Schema | None = None) -> Table:
        """A table around ready columns. It takes all but its fields from `schema`."""
        table = cls.__new__(cls)
        table.columns = tuple(columns)
        if not table.columns:
            raise InputError("the data is empty: it has no columns to learn from")
        fields = tuple(column.field for column in table.columns)
        table.schema = (schema or Schema(()))._replace(fields=fields)
        table.notes, table.cache, table.vouched = [], {}, frozenset()
        table.source, table.lines = "", None
        return table

    def with_columns(self, columns: Iterable[Column], **changes: Any) -> Table:
        """The same rows with other columns, and with these changes to the schema."""
        table = Table.of(columns, self.schema._replace(**changes))
        table.notes, table.vouched = self.notes[:], self.vouched
        table.source, table.lines = self.source, self.lines
        return table

    def __len__(self) -> int:
        return len(self.columns[0])

    def __repr__(self) -> str:
        return f"<Table of {counted(len(self), 'row')}: {listed(self.names)}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "cache": {}}

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _finder(self) -> Names:
        return Names(self.names)

    def column(self, name: str | int) -> Column:
        return self.columns[self._finder.position(name)]

    def row(self, row: int) -> dict[str, Any]:
        """One row as {name: value}, with None for a missing value."""
        rows = positions([row], len(self))
        return {column.name: column.take(rows).cells()[0] for column in self.columns}

    def take(self, rows: Iterable[int]) -> Table:
        """These rows, in this order."""
        rows = positions(rows, len(self))
        table = self.with_columns(column.take(rows) for column in self.columns)
        table.lines = self.lines and packed("i", list(map(self.lines.__getitem__, rows)))
        return table

    def drop(self, names: Any) -> Table:
        """The table without these columns."""
        unwanted = self._finder.select(names)
        return self.with_columns(c for at, c in enumerate(self.columns) if at not in unwanted)

    def split_target(
        self, name: str | int | None = None, *, labelled_only: bool = False
    ) -> tuple[Table, list[Any]]:
        """The other columns, and the values of this one (by default the last) as a list.

        A row with no target is an error, unless `labelled_only` leaves it out.
        """
        target = self.column(-1 if name is None else name)
        others = [column for column in self.columns if column is not target]
        if not others:
            raise InputError(f"the data has no column besides the target {listed(self.names)}")
        if not (gaps := count_gaps(target)):
            return self.with_columns(others, target=target.name), labels_of(target, self.place)
        cells, share = target.cells(), f"{gaps:,} of {counted(len(self), 'row')}"
        if not labelled_only or gaps == len(self):
            raise InputError(
                f"{self.place(cells.index(None))}: the target {short_repr(target.name)} is missing "
                f"({share}); fill it in, leave such rows out with labelled_only=True "
                "(--labelled-only), or name another target= (--target)"
            )
        labelled = self.take(row for row, cell in enumerate(cells) if cell is not None)
        labelled.note(f"left out {share}, which have no {short_repr(target.name)}")
        return labelled.split_target(name)

    def place(self, row: int) -> str:
        """Where a row came from, for messages."""
        return f"{self.source}, line {self.lines[row]}" if self.lines else row_place(row)

    def note(self, text: str) -> None:
        """Record a decision about the data, and tell whoever listens."""
        self.notes.append(text)
        emit("note", text)

    def extent(self, joint: str = ", ") -> str:
        """`150 rows, 4 columns`."""
        return f"{counted(len(self), 'row')}{joint}{counted(len(self.columns), 'column')}"

    def describe(self) -> str:
        """Each column's type, values and gaps."""
        return f"{self.extent()}\n{describe_columns(self.columns)}"


def typed_table(parts: Parts, categorical: Any, place: Place) -> Table:
    chosen = Names(parts.names).select(categorical)
    if categorical is not False:
        chosen.update(at for at, values in enumerate(parts.values) if has_category_type(values))
    columns = (
        column_of(name, values, at in chosen, place)
        for at, (name, values) in enumerate(zip(parts.names, parts.values))
    )
    table = Table.of(columns, Schema((), named=parts.named))
    table.vouched = frozenset(parts.names[at] for at in chosen)
    return table


def positions(rows: Iterable[int], size: int) -> list[int]:
    """Row numbers as a list, checked. Negative ones count from the end."""
    items = as_list(rows)
    try:
        numbers = list(map(index, items))
    except TypeError:
        raise InputError("rows must be given by their positions, as whole numbers") from None
    if items and type(items[0]) is bool:
        raise InputError("rows must be given by their positions, not as True and False")
    low, high = min(numbers, default=0), max(numbers, default=-1)
    if low < -size or high >= size:
        raise InputError(f"there is no position {low if low < -size else high} among {size:,}")
    return [number % size for number in numbers] if low < 0 else numbers


def describe_columns(columns: Iterable[Column]) -> str:
    rows = [["name", "type", "values", "missing"]]
    for column in columns:
        if isinstance(column, NumericColumn):
            values = value_range(column)
        else:
            values = listed(column.categories, 4)
        kind = "ignored" if column.field.ignored else column.field.kind
        rows.append([printable(column.name), kind, values, f"{count_gaps(column):,}"])
    return aligned(rows, left=3)
