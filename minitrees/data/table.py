"""A table: named, typed columns of equal length."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from operator import index
from typing import Any

from ..core.errors import InputError
from ..core.events import emit
from ..core.parts import optional
from ..core.text import aligned, counted, listed, printable, short_repr
from .cells import (
    Place,
    categorical_column,
    conform_column,
    infer_column,
    labels_of,
    read_column,
    row_place,
)
from .columns import Column, Field, absent, packed, pick
from .ranges import check_scale
from .schema import Names, Schema, match_fields
from .shapes import RawColumns, as_list, has_category_type, raw_columns


class Table:
    """Rows of numbers and categories. A table copies its data, and nothing changes it afterwards.

    Args:
        data: A list of rows or of dicts, a dict of columns, a 2-D array or a data frame.
            None and NaN are missing values.
        categorical: The names or positions of columns whose numbers are only labels, or True
            for all. These are learned from even if they look like ids.
        dates: Columns of dates, whose month, weekday and hour are features too.
        date_order: "dmy", "mdy" or "ymd", if the dates leave that open, as 01/02/03 does.

    >>> table = Table({"size": [1.5, None], "colour": ["red", "blue"]})
    >>> table.row(1)
    {'size': None, 'colour': 'blue'}
    """

    columns: tuple[Column, ...]
    schema: Schema
    notes: list[str]  # what was decided in reading
    cache: dict[Any, Any]  # for whatever others derive from the columns
    keep: frozenset[str] = frozenset()  # columns whose type the user gave, which are never judged
    screened = False  # whether it, or the table that it is part of, was made ready for training
    source: str = ""  # the file's name
    lines: Sequence[int] | None = None  # each row's line in the file
    carried: Mapping[str, Mapping[int, str]] = {}  # each line's text, in the columns asked for
    # What reading merged is harmless in a feature, but not in a target.
    written: Mapping[str, Mapping[int, Any]] = {}  # each line's cell, where Yes and yes became one
    twins: Mapping[str, Sequence[str]] = {}  # two spellings of one number, such as 2.1 and 2.10

    def __init__(
        self, data: Any, categorical: Any = None, *, dates: Any = None, date_order: Any = None
    ) -> None:
        if isinstance(data, Table):
            table = data._with_categorical(categorical)
        else:
            table = infer_table(raw_columns(data), categorical, row_place)
        if dates is not None:
            table = optional("io.date_features").with_dates(table, dates, date_order)
        vars(self).update(vars(table))

    @classmethod
    def of(cls, columns: Iterable[Column], schema: Schema | None = None) -> Table:
        """A table around ready columns. It takes all but their types from `schema`."""
        table = cls.__new__(cls)
        table.columns, table.notes, table.cache = tuple(columns), [], {}
        if not table.columns:
            raise InputError("the data is empty: it has no columns to learn from")
        schema = schema or Schema(())
        rest = {field.name: field[3:] for field in schema.fields}
        fields = (Field._make(c.field[:3] + rest.get(c.name, c.field[3:])) for c in table.columns)
        table.schema = schema._replace(fields=tuple(fields))
        return table

    def with_columns(self, columns: Iterable[Column], **changes: Any) -> Table:
        """The same rows with other columns, and with these changes to the schema."""
        table = Table.of(columns, self.schema._replace(**changes))
        table.notes, table.keep = self.notes[:], self.keep
        table.screened = self.screened
        table.source, table.lines = self.source, self.lines
        table.written, table.twins, table.carried = self.written, self.twins, self.carried
        return table

    def _with_categorical(self, names: Any) -> Table:
        columns, chosen = list(self.columns), self._finder.select(names)
        for at in chosen:
            if columns[at].field.kind == "numeric":
                columns[at] = categorical_column(columns[at].name, columns[at].cells())
        table = self.with_columns(columns)
        table.keep |= {columns[at].name for at in chosen}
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

    @property
    def steps(self) -> Table:
        """The table itself, so that `data.steps.columns` serves for tables and for series."""
        return self

    @cached_property
    def _finder(self) -> Names:
        return Names(self.names)

    def column(self, name: str | int) -> Column:
        """The column with this name or position."""
        return self.columns[self._finder.position(name)]

    def row(self, row: int) -> dict[str, Any]:
        """The row at this position as {name: value}, with None for a missing value."""
        rows = positions([row], len(self))
        return {column.name: column.take(rows).cells()[0] for column in self.columns}

    def take(self, rows: Iterable[int]) -> Table:
        """The rows at these positions, in this order."""
        rows = positions(rows, len(self))
        table = self.with_columns(column.take(rows) for column in self.columns)
        table.lines = self.lines and packed("i", pick(self.lines, rows))
        return table

    def drop(self, names: Any) -> Table:
        """The table without the columns that have these names or positions."""
        unwanted = self._finder.select(names)
        return self.with_columns(c for at, c in enumerate(self.columns) if at not in unwanted)

    def split_target(
        self, name: str | int | None = None, *, labelled_only: bool = False
    ) -> tuple[Table, list[Any]]:
        """(X, y): the other columns, and the target's values as a list.

        Args:
            name: The target's name or position. By default it is the last column.
            labelled_only: Leave out the rows that have no target, which are otherwise an error.
        """
        target = self.column(-1 if name is None else name)
        others = [column for column in self.columns if column is not target]
        if not others:
            raise InputError(f"the data has no column besides the target {listed(self.names)}")
        if not (missing := target.count_missing()):
            labels = optional("io.roles").as_target(target, self) if self.source else target
            return self.with_columns(others, target=target.name), labels_of(labels, self.place)
        cells, share = target.cells(), f"{missing:,} of {counted(len(self), 'row')}"
        if not labelled_only or missing == len(self):
            raise InputError(
                f"{self.place(cells.index(None))}: the target {short_repr(target.name)} is missing "
                f"({share}); fill it in, leave such rows out with labelled_only=True "
                "(--labelled-only), or name another target= (--target)"
            )
        labelled = self.take(row for row, cell in enumerate(cells) if cell is not None)
        labelled.note(f"left out {share}, which have no {short_repr(target.name)}")
        return labelled.split_target(name)

    def conformed(self, schema: Schema) -> Table:
        """The table with the columns and types of a model's schema; itself, if it has them."""
        if (self.schema.fields, self.schema.missing) == (schema.fields, schema.missing):
            return self

        def read(field: Field, at: int) -> Column:
            column = conform_column(self.columns[at], field, schema, self.place)
            check_scale(column, field, self.schema.fields[at].percent if self.source else None)
            return column

        named = self.schema.named or self.names == [field.name for field in schema.fields]
        columns = _read_fields(schema, match_fields(schema, self.names, named), len(self), read)
        return self if columns == self.columns else self.with_columns(columns, named=schema.named)

    def place(self, row: int) -> str:
        """Where a row came from, for messages."""
        return f"{self.source}, line {self.lines[row]}" if self.lines else row_place(row)

    def note(self, text: str) -> None:
        """Record a decision about the data, and tell whoever listens."""
        self.notes.append(text)
        emit("note", text)

    def extent(self, joint: str = ", ") -> str:
        """The size in words, as in `150 rows, 4 columns`."""
        return f"{counted(len(self), 'row')}{joint}{counted(len(self.columns), 'column')}"

    def describe(self) -> str:
        """The size, and each column's type, values and number of missing ones."""
        return f"{self.extent()}\n{describe_columns(self.columns)}"


def infer_table(raw: RawColumns, categorical: Any, place: Place) -> Table:
    """A table for training, whose types come from its values."""
    chosen = Names(raw.names).select(categorical)
    if categorical is not False:
        chosen.update(at for at, values in enumerate(raw.values) if has_category_type(values))
    columns = (
        infer_column(name, raw.values[at], at in chosen, place) for at, name in enumerate(raw.names)
    )
    table = Table.of(columns, Schema((), named=raw.named))
    table.keep = frozenset(raw.names[at] for at in chosen)
    return table


def table_for(schema: Schema, raw: RawColumns, place: Place) -> Table:
    """A table for prediction. Columns that the model was not fitted on are never looked at."""

    def read(field: Field, at: int) -> Column:
        if field.ignored:
            return absent(field, size)
        column = read_column(field, schema, raw.values[at], place)
        check_scale(column, field, None)
        return column

    size = len(raw.values[0]) if raw.values else 0
    columns = _read_fields(schema, match_fields(schema, raw.names, raw.named), size, read)
    return Table.of(columns, schema._replace(series=False))


def _read_fields(
    schema: Schema, found: list[int | None], size: int, read: Callable[[Field, int], Column]
) -> tuple[Column, ...]:
    """A column for each field. One that no test uses may be absent, or even unreadable."""
    columns = []
    for field, at in zip(schema.fields, found):
        try:
            columns.append(absent(field, size) if at is None else read(field, at))
        except InputError:
            if field.used:
                raise
            columns.append(absent(field, size))
    return tuple(columns)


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
        kind = "ignored" if column.field.ignored else column.field.kind
        missing = f"{column.count_missing():,}"
        rows.append([printable(column.name), kind, column.describe(), missing])
    return aligned(rows, left=3)
