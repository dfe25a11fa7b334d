"""Reading one case for a prediction. A row can be read without making a table."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from ..core.errors import InputError
from ..core.parts import has, optional
from ..core.text import short_repr
from .cells import cell_reader
from .columns import NumericColumn
from .convert import conform
from .ranges import check_scale
from .schema import Schema, match_fields
from .series import Data, SeriesSet
from .shapes import is_frame, is_record, is_sequence
from .table import Table


def conform_one(case: Any, schema: Schema) -> Data:
    """`conform` for one row or one series."""
    if has("speed") and not schema.series:
        return conform([case_reader(schema)(case)], schema._replace(dates=()))
    is_data = isinstance(case, (Table, SeriesSet)) or (is_frame(case) and not schema.series)
    data = conform(case if is_data else [case], schema)
    if schema.window and len(getattr(data, "lengths", ())) == 1 and not hasattr(case, "window"):
        data = data.take([len(data) - 1])  # the case is the recent past of its last step
    if len(data) != 1:
        raise InputError(f"expected one case, not {len(data):,}")
    return data


def case_reader(schema: Schema) -> Callable[[Any], list[Any]]:
    """A function from one case of a table to its cells, in the schema's order.

    Numeric cells are numbers or NaN; the others are categories or None. The result may be the
    caller's own list, so it is only for reading.
    """
    if schema.dates:
        return optional("io.date_features").dated_case_reader(schema)  # type: ignore[no-any-return]
    fields, width = schema.fields, len(schema.fields)
    names = [field.name for field in fields]
    readers = [cell_reader(field, schema) for field in fields]
    known = [
        (at, {category: category for category in (None, *field.categories)})
        for at, field in enumerate(fields)
        if field.kind != "numeric"
    ]
    by_name = _getter(names)
    numbers_of = _getter([at for at, field in enumerate(fields) if field.kind == "numeric"])

    def read_any(case: Any) -> list[Any]:
        cells = _cells_in_order(case, schema)
        for at, cell in enumerate(cells):
            try:
                cells[at] = readers[at](cell)
            except InputError as error:
                if fields[at].used:
                    raise InputError(f"column {short_repr(names[at])}: {error}") from None
                cells[at] = readers[at](None)
            if fields[at].percent:
                check_scale(NumericColumn(names[at], array("d", [cells[at]])), fields[at], None)
        return cells

    def read(case: Any) -> list[Any]:
        """A short cut for the usual case, whose cells the readers would leave as they are."""
        kind = type(case)
        try:
            if kind is list:
                cells = case[:] if known else case
            elif kind is dict:
                cells = [*by_name(case)]
            elif kind is tuple:
                cells = [*case]
            elif kind.__name__ == "ndarray" and case.ndim == 1:
                cells = case.tolist()
            else:
                return read_any(case)
            # One sum shows that all the numbers are Python's own, and finite.
            total = sum(numbers_of(cells) if known else cells, 0.0)
            if type(total) is float and total - total == 0 and len(cells) == width:
                for at, categories in known:
                    cells[at] = categories[cells[at]]
                return cells  # type: ignore[no-any-return]
        except (LookupError, TypeError, ValueError, OverflowError):
            pass
        return read_any(case)

    return read_any if schema.missing or any(field.percent for field in fields) else read


def _getter(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    """`itemgetter`, but giving a sequence for one key or none too."""
    return itemgetter(*keys) if len(keys) > 1 else lambda case: [case[key] for key in keys]


def _cells_in_order(case: Any, schema: Schema) -> list[Any]:
    if isinstance(case, Table) or is_frame(case):
        table = conform(case, schema)
        if len(table) != 1:
            raise InputError(f"expected one case, not {len(table):,} rows")
        case = table.row(0)
    if hasattr(case, "_asdict"):
        case = case._asdict()
    if not is_sequence(case):
        raise InputError(f"a case must be a list or a dict of values, not {short_repr(case)}")
    if is_record(case):
        keys = list(case.keys())
        cells = list(case.values() if isinstance(case, Mapping) else case)
    else:
        cells = list(case)
        keys = list(range(len(cells)))
    named = keys != list(range(len(keys)))
    names = list(map(str, keys))
    expected = [field.name for field in schema.fields]
    if names == expected or (not named and len(names) == len(expected)):
        return cells
    return [None if at is None else cells[at] for at in match_fields(schema, names, named)]
