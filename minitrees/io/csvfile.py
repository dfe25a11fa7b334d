"""Reading a CSV, ARFF or JSON Lines file into a table, for tables and for series alike.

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
from ..data.columns import Field, absent, is_empty, packed
from ..data.schema import Names, Schema, match_fields, option
from ..data.table import Table
from .inference import Marks, MissingWords, NumberCells, TextCells
from .layout import UNNAMED, Layout, find_layout
from .records import Batch, batches
from .source import Options, Source, numbered_as_in_training
from .typed_formats import Typed, read_typed

Cells = Union[NumberCells, TextCells]
Wanted = dict[int, Optional[Field]]  # the positions to read, each with its type if that is known


def read_csv(source: Source, options: Options, roles: Sequence[Any] = ()) -> Table:
    """The columns of a file. With a schema, only its fields, the id and those named in `roles`."""
    notes: list[str] = []
    schema, (layout, typed) = options.schema, layout_of(source, options, roles, notes)
    wanted = (
        as_in_training(layout, options, schema, roles) if schema else _as_asked(layout, options)
    )
    chosen = frozenset(field.name for field in wanted.values() if field)
    for at in wanted.keys() & typed.nominal if typed else ():
        wanted[at] = wanted[at] or Field(layout.names[at], "categorical")
    # With no target to learn or to score by, the rows are cases to predict.
    cases = bool(schema and not schema.series and all(wanted.values()))
    cases = cases or bool(schema and schema.window and options.target is False)
    rows = (
        partial(_typed_batches, typed, cases)
        if typed
        else partial(batches, source, layout, cases, notes)
    )
    collected, lines, marks = _collect(source, rows, layout, wanted, options, notes)
    if not lines and not (schema and schema.named):  # a model may be given an empty batch
        advice = "" if typed else "; if its one line is data, pass header=False (--no-header)"
        raise InputError(f"{source.name} has a header but no rows{advice}")

    place, decimal = source.place(lines), options.decimal or ("," if marks.shown == "," else None)
    columns, fields, written, twins = [], [], {}, {}
    for at, field in wanted.items():
        cells, name = collected.pop(at), field.name if field else layout.names[at]
        try:
            column = cells.as_column(name, field, marks, place)
        except InputError:
            if not field or field.used:
                raise
            column = absent(field, len(lines))
        if not field and name.startswith(UNNAMED) and is_empty(column):
            continue
        columns.append(column)
        if isinstance(cells, TextCells):
            notes += (f"column {short_repr(name)}: {remark}" for remark in cells.remarks)
            fields.append(column.field._replace(percent=cells.percent))
            decimal = decimal or cells.mark or None
            if cells.written:
                written[name] = dict(zip(lines, cells.written))
        elif pair := cells.twins():
            twins[name] = pair
    how_read = Schema(tuple(fields), named=layout.named, missing=options.missing, decimal=decimal)
    table = Table.of(columns, how_read)
    table.source, table.lines, table.keep = source.name, lines, chosen
    table.written, table.twins = written, twins
    table.carried = _carried(rows(), Names(layout.names), options.carry) if options.carry else {}
    for note in dict.fromkeys(notes):
        table.note(note)
    if options.dates is None or schema:
        return table
    dates = [layout.names[at] for at in Names(layout.names).select(options.dates) if at in wanted]
    return Table(table, dates=dates, date_order=options.date_order)


def layout_of(
    source: Source, options: Options, roles: Sequence[Any], notes: list[str]
) -> tuple[Layout, Typed | None]:
    """The file's layout and, if it is ARFF or JSON Lines, its cells."""
    if typed := read_typed(source, notes):
        return Layout(",", typed.names, True, min(typed.rows, default=1)), typed
    schema, expected = options.schema, [n for n in (*roles, options.id) if isinstance(n, str)]
    expected += [field.name for field in schema.fields] if schema else []
    named = not schema or schema.named
    return find_layout(source, options.delimiter, options.header, expected, named, notes), None


def _carried(rows: Iterable[Batch], names: Names, wanted: list[str]) -> dict[str, dict[int, str]]:
    """The text of some columns by line, which finds a row again however the rows are reordered."""
    carried: dict[str, dict[int, str]] = {name: {} for name in wanted}
    positions = list(map(names.position, carried))
    for batch in rows:
        for cells, at in zip(carried.values(), positions):
            cells.update(zip(batch.lines, batch.columns[at]))
    return carried


def _typed_batches(typed: Typed, cases: bool) -> list[Batch]:
    rows = {line: row for line, row in typed.rows.items() if cases or any(row)}
    return [Batch(list(rows), list(zip(*rows.values())))] if rows else []


def _as_asked(layout: Layout, options: Options) -> Wanted:
    names = Names(layout.names)
    dropped, numeric = names.select(options.drop), names.select(options.numeric)
    categorical = names.select(options.categorical)
    if options.categorical is not True and (both := numeric & categorical):
        raise InputError(
            f"column {short_repr(layout.names[min(both)])} cannot be numeric and categorical"
        )
    kinds = dict.fromkeys(
        categorical | names.select(options.id) | names.select(options.dates), "categorical"
    )
    kinds.update(dict.fromkeys(numeric, "numeric"))
    return {
        at: Field(name, kinds[at]) if at in kinds else None
        for at, name in enumerate(layout.names)
        if at not in dropped
    }


def as_in_training(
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
    notes: list[str],
) -> tuple[dict[int, Cells], Sequence[int], Marks]:
    """Each column's cells, each row's line, and what is known of the decimal mark.

    Columns are taken for plain numbers at first. Those that turn out otherwise after the first
    rows are read again, together, so that no text is kept for the usual column.
    """
    missing = MissingWords(options.missing)
    likely_targets = (options.target, *layout.names[-1:])
    collected: dict[int, Cells] = {
        at: TextCells(missing)
        if field and field.kind != "numeric"
        else NumberCells(missing, 2000 if layout.names[at] in likely_targets else 30)
        for at, field in wanted.items()
    }
    lines = _fill(collected, rows())
    trained = options.schema.decimal if options.schema else None
    marks = Marks(options.decimal, trained, _proven_mark(collected.values()))
    plain = {at: c for at, c in collected.items() if isinstance(c, NumberCells) and c.mark}
    points = [at for at, cells in plain.items() if cells.mark == "."]
    commas = any(cells.mark == "," for cells in plain.values())
    if points and commas and layout.delimiter == "," and not trained:
        # Between commas, a quoted "1,2" may be a list, so it says nothing of the other columns.
        proven = any(plain[at].proven for at in points)
        marks = marks._replace(given=marks.given or ("." if proven else None), shown=None)
    elif points and layout.delimiter != ";" and not any(marks):
        marks = marks._replace(shown=".")
        if layout.delimiter != "," or len(layout.names) == 1:
            flag = option("decimal", ",")
            notes.append(f"read numbers such as 1.200 as 1.2; if they are thousands, pass {flag}")
    again: dict[int, Cells] = {
        at: TextCells(missing)
        for at in wanted
        if not (cells := collected.get(at))
        or (isinstance(cells, NumberCells) and not cells.is_settled(marks))
    }
    if again and _fill(again, rows()) != lines:
        raise InputError(f"{source.name} changed while it was being read")
    return {**collected, **again}, lines, marks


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
