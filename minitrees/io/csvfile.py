"""Reading a CSV file into a table, for tables and for series alike.

`layout` finds the delimiter and the header, `records` gives the rows, and `inference` decides
what each column's text means.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Optional, Union

from ..core.errors import InputError
from ..core.text import short_repr
from ..data.cells import finite_column
from ..data.columns import Column, Field, is_empty, packed
from ..data.schema import Names, Schema, match_fields
from ..data.table import Table
from .inference import MissingWords, NumberCells, TextCells
from .layout import UNNAMED, Layout, find_layout
from .options import Options, numbered_as_in_training
from .records import Batch, batches
from .source import Source

Cells = Union[NumberCells, TextCells]
Wanted = dict[int, Optional[Field]]  # the positions to read, each with its type if that is known


def read_csv(source: Source, options: Options, roles: Sequence[Any] = ()) -> Table:
    """The columns of a file. With a schema, only its fields, the id and those named in `roles`."""
    schema = options.schema
    expected = [name for name in (*roles, options.id) if isinstance(name, str)]
    expected += [field.name for field in schema.fields] if schema else []
    expect_header = not schema or schema.named
    notes: list[str] = []
    layout = find_layout(source, options.delimiter, options.header, expected, expect_header, notes)
    wanted = (
        _as_in_training(layout, options, schema, roles) if schema else _as_asked(layout, options)
    )
    # With no target to learn or to score by, the rows are cases to predict.
    cases = bool(schema and not schema.series and all(wanted.values()))
    rows = partial(batches, source, layout, cases, notes)
    collected, lines, mark = _collect(source, rows, layout, wanted, options)
    if not lines and not (schema and schema.named):  # a model may be given an empty batch
        raise InputError(
            f"{source.name} has a header but no rows; if its one line is data, "
            "pass header=False (--no-header)"
        )

    place, mark = source.place(lines), mark or (schema.decimal if schema else None)
    columns = []
    for at, field in wanted.items():
        cells, name = collected.pop(at), field.name if field else layout.names[at]
        if isinstance(cells, NumberCells):
            column: Column = finite_column(name, cells.values, place)
        else:
            column = cells.as_column(name, field, options.decimal, mark, place)
            notes += (f"column {short_repr(name)}: {remark}" for remark in cells.remarks)
        if field or not name.startswith(UNNAMED) or not is_empty(column):
            columns.append(column)
    how_read = Schema((), named=layout.named, missing=options.missing, decimal=options.decimal)
    table = Table.of(columns, how_read)
    table.source, table.lines = source.name, lines
    table.keep = frozenset(field.name for field in wanted.values() if field)
    for note in dict.fromkeys(notes):
        table.note(note)
    return table


def _as_asked(layout: Layout, options: Options) -> Wanted:
    names = Names(layout.names)
    dropped, numeric = names.select(options.drop), names.select(options.numeric)
    categorical = names.select(options.categorical)
    if options.categorical is not True and (both := numeric & categorical):
        raise InputError(
            f"column {short_repr(layout.names[min(both)])} cannot be numeric and categorical"
        )
    kinds = dict.fromkeys(categorical | names.select(options.id), "categorical")
    kinds.update(dict.fromkeys(numeric, "numeric"))
    return {
        at: Field(name, kinds[at]) if at in kinds else None
        for at, name in enumerate(layout.names)
        if at not in dropped
    }


def _as_in_training(
    layout: Layout, options: Options, schema: Schema, roles: Sequence[Any]
) -> Wanted:
    names = Names(layout.names)
    others: Wanted = {}
    for role in (*roles, options.id):
        if role is not None and role is not False:
            at = names.find(role) if isinstance(role, str) else names.position(role)
            if at is not None:
                others[at] = Field(layout.names[at], "categorical") if role is options.id else None
    # Where both sides have names, extra columns do no harm, so none need be dropped.
    dropped = names.select(None if layout.named and schema.named else options.drop)
    kept = [at for at in range(len(layout.names)) if at not in dropped]
    by_name = layout.named or numbered_as_in_training(schema, [layout.names[at] for at in kept])
    rest = [at for at in kept if not (by_name and at in others)]
    found = match_fields(schema, [layout.names[at] for at in rest], by_name)
    features = {rest[at]: field for field, at in zip(schema.fields, found) if at is not None}
    return {**others, **features}


def _collect(
    source: Source,
    rows: Callable[[], Iterable[Batch]],
    layout: Layout,
    wanted: Wanted,
    options: Options,
) -> tuple[dict[int, Cells], Sequence[int], str | None]:
    """Each column's cells, each row's line, and the file's decimal mark if it shows.

    Columns are taken for plain numbers at first. Those that turn out otherwise after the first
    rows are read again, together, so that no text is kept for the usual column.
    """
    missing = MissingWords(options.missing)
    collected: dict[int, Cells] = {
        at: TextCells(missing) if field and field.kind != "numeric" else NumberCells(missing)
        for at, field in wanted.items()
    }
    lines = _fill(collected, rows())
    mark = options.decimal or _proven_mark(collected.values())
    # 1.234 is a plain number except where semicolons hint at decimal commas.
    trusted = {"", mark or ("" if layout.delimiter == ";" else ".")}
    doubtful = {
        at
        for at, cells in collected.items()
        if isinstance(cells, NumberCells) and cells.mark not in trusted
        if options.decimal or not cells.proven
    }
    again: dict[int, Cells] = {
        at: TextCells(missing) for at in wanted if at in doubtful or at not in collected
    }
    if again and _fill(again, rows()) != lines:
        raise InputError(f"{source.name} changed while it was being read")
    return {**collected, **again}, lines, mark


def _fill(collected: dict[int, Cells], rows: Iterable[Batch]) -> array[int]:
    """Add the rows and give their lines. A column that stops being numbers midway is taken out."""
    lines = array("i")
    for batch in rows:
        for at, cells in list(collected.items()):
            if cells.add(batch.columns[at]):
                continue
            if lines:
                del collected[at]
            else:
                collected[at] = TextCells(cells.missing)
                collected[at].add(batch.columns[at])
        lines += packed("i", batch.lines)
    return lines


def _proven_mark(collected: Iterable[Cells]) -> str | None:
    """The decimal mark, if some numbers prove it and none prove the other."""
    columns = list(collected)
    marks = {cells.mark for cells in columns if isinstance(cells, NumberCells) and cells.proven}
    for cells in columns:
        if not marks and isinstance(cells, TextCells) and not cells.words and len(cells.marks) == 1:
            return cells.marks[0]
    return marks.pop() if len(marks) == 1 else None
