"""Reading a CSV file into a table, for tables and for series alike."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple, Union

from ..core.checks import check_choice
from ..core.errors import InputError
from ..core.text import short_repr
from ..data.cells import Place, finite_column, is_sequence
from ..data.columns import Column, Field, is_empty, packed
from ..data.schema import Names, Schema, match_fields, numbered_as_in_training
from ..data.table import Table
from .inference import Gaps, NumberCells, TextCells
from .layout import UNNAMED, Layout, find_layout
from .records import batches
from .source import Source

Cells = Union[NumberCells, TextCells]


class Options(NamedTuple):
    """How to read a CSV file. `read_table` explains each of these."""

    categorical: Any = None
    numeric: Any = None
    drop: Any = None
    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    missing: Any = None


def read_csv(
    source: Source,
    options: Options,
    schema: Schema | None = None,
    roles: Sequence[Any] = (),
    id: Any = None,
) -> Table:
    """The columns of a file. With a schema, only its fields and the columns named in `roles`."""
    check_choice("header", options.header, (None, True, False))
    check_choice("decimal", options.decimal, (None, ".", ","))
    own_gaps = gap_words(options, schema)
    expected = [name for name in (*roles, id) if isinstance(name, str)]
    expected += [field.name for field in schema.fields] if schema else []
    expect_header = not schema or schema.named
    layout = find_layout(source, options.delimiter, options.header, expected, expect_header)
    if schema:
        layout, types = _types_of_training(layout, schema, roles, id, options.drop)
    else:
        types = _types_asked_for(layout, options, id)
    cells, lines, mark = _collect(source, layout, types, Gaps(own_gaps), options.decimal)
    if not lines and not (schema and schema.named):  # a model may be given an empty batch
        raise InputError(
            f"{source.name} has a header but no rows; if its one line is data, "
            "pass header=False (--no-header)"
        )

    place, mark = source.place(lines), mark or (schema.decimal if schema else None)
    columns, notes = [], list(dict.fromkeys(layout.notes))  # each pass adds its own
    for at, field in types.items():
        held, name = cells.pop(at), layout.names[at]
        if isinstance(held, NumberCells):
            column: Column = finite_column(name, held.values, place)
        else:
            column = _interpreted(held, name, field, options.decimal, mark, place)
            notes += (f"column {short_repr(name)}: {remark}" for remark in held.remarks)
        if field or not name.startswith(UNNAMED) or not is_empty(column):
            columns.append(column)
    table = Table.of(
        columns, Schema((), named=layout.named, missing=own_gaps, decimal=options.decimal)
    )
    table.source, table.lines = source.name, lines
    table.vouched = frozenset(layout.names[at] for at, field in types.items() if field)
    for note in notes:
        table.note(note)
    return table


def _interpreted(
    cells: TextCells,
    name: str,
    field: Field | None,
    decimal: str | None,
    mark_of_file: str | None,
    place: Place,
) -> Column:
    if field and field.categories:
        return cells.as_known(name, field.categories)
    if field.kind == "numeric" if field else cells.is_numeric():
        own_mark = cells.marks[0] if len(cells.marks) == 1 else None
        return cells.as_numbers(name, decimal or own_mark or mark_of_file, place)
    return cells.as_categories(name, place, literally=field is not None)


def gap_words(options: Options, schema: Schema | None) -> tuple[str, ...]:
    """The user's own words for a gap, given now or in training."""
    missing = options.missing
    words = () if missing is None else missing if is_sequence(missing) else [missing]
    return tuple(
        sorted({str(word).strip() for word in words}.union(schema.missing if schema else ()))
    )


def _types_asked_for(layout: Layout, options: Options, id: Any) -> dict[int, Field | None]:
    """The positions of the columns to read, each with its type if the user gave one."""
    names = Names(layout.names)
    dropped, numeric = names.select(options.drop), names.select(options.numeric)
    categorical = names.select(options.categorical) | names.select(id)
    if options.categorical is not True and (both := numeric & names.select(options.categorical)):
        raise InputError(
            f"column {short_repr(layout.names[min(both)])} cannot be numeric and categorical"
        )
    kinds = {**dict.fromkeys(categorical, "categorical"), **dict.fromkeys(numeric, "numeric")}
    return {
        at: Field(name, kinds[at]) if at in kinds else None
        for at, name in enumerate(layout.names)
        if at not in dropped
    }


def _types_of_training(
    layout: Layout, schema: Schema, roles: Sequence[Any], id: Any, drop: Any
) -> tuple[Layout, dict[int, Field | None]]:
    """Likewise for prediction. The layout comes back with the names that training used."""
    names, fields = Names(layout.names), schema.fields
    others: dict[int, Field | None] = {}
    for role in (*roles, id):
        if role is not None and role is not False:
            at = names.find(role) if isinstance(role, str) else names.position(role)
            if at is not None:
                others[at] = Field(layout.names[at], "categorical") if role is id else None
    dropped = names.select(None if layout.named and schema.named else drop)  # names need no help
    kept = [at for at in range(len(layout.names)) if at not in dropped]
    by_name = layout.named or numbered_as_in_training(schema, [layout.names[at] for at in kept])
    rest = [at for at in kept if not (by_name and at in others)]
    found = match_fields(schema, [layout.names[at] for at in rest], by_name)
    types = {rest[at]: field for field, at in zip(fields, found) if at is not None}
    renamed = [types[at].name if at in types else name for at, name in enumerate(layout.names)]
    return layout._replace(names=renamed), {**others, **types}


def _collect(
    source: Source, layout: Layout, types: dict[int, Field | None], gaps: Gaps, decimal: str | None
) -> tuple[dict[int, Cells], Sequence[int], str | None]:
    """Each column's cells, each row's line, and the file's decimal mark if it shows.

    Columns are taken for plain numbers at first. Those that turn out otherwise after the first
    rows are read again, together, so that no text is kept for the usual column.
    """
    cells: dict[int, Cells] = {
        at: TextCells(gaps) if field and field.kind != "numeric" else NumberCells(gaps)
        for at, field in types.items()
    }
    lines = _read_into(cells, source, layout, gaps)
    mark = decimal or _proven_mark(cells)
    # 1.234 is a plain number except where semicolons hint at decimal commas.
    trusted = {"", mark or ("" if layout.delimiter == ";" else ".")}
    again: dict[int, Cells] = {}
    for at in types:
        held = cells.get(at)
        doubtful = isinstance(held, NumberCells) and held.mark not in trusted
        if held is None or (doubtful and (decimal or not getattr(held, "proven", False))):
            again[at] = TextCells(gaps)
    if again and _read_into(again, source, layout, gaps) != lines:
        raise InputError(f"{source.name} changed while it was being read")
    return {**cells, **again}, lines, mark


def _read_into(cells: dict[int, Cells], source: Source, layout: Layout, gaps: Gaps) -> array[int]:
    """One pass over the file. A column that stops being numbers midway is taken out of `cells`."""
    lines = array("i")
    for batch_lines, columns in batches(source, layout):
        for at in list(cells):
            if cells[at].add(columns[at]):
                continue
            if lines:
                del cells[at]
            else:
                cells[at] = TextCells(gaps)
                cells[at].add(columns[at])
        lines += packed("i", batch_lines)
    return lines


def _proven_mark(cells: dict[int, Cells]) -> str | None:
    """The decimal mark, if some numbers prove it and none prove the other."""
    marks = {held.mark for held in cells.values() if isinstance(held, NumberCells) and held.proven}
    for held in cells.values():
        if not marks and isinstance(held, TextCells) and not held.words and len(held.marks) == 1:
            return held.marks[0]
    return marks.pop() if len(marks) == 1 else None
