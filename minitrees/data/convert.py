"""The doors through which users' data reaches a model."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from operator import is_, itemgetter
from typing import Any

from ..core.errors import InputError
from .cells import Place, as_list, column_of, is_sequence, plain, plain_cells, row_place
from .columns import CategoricalColumn, Column, Field, NumericColumn, blank
from .matching import Categories, as_number, conformed
from .schema import Schema, listed, match_fields, shown
from .screening import screened
from .series import Data, SeriesSet, end_to_end, step_place
from .shapes import Parts, cases_of, holds_series, is_frame, is_long_frame, is_record, table_parts
from .table import Table


def as_table(X: Any, categorical: Any = None) -> Table:
    """Training data as a table, in which ids and dates are blanked."""
    if isinstance(X, SeriesSet):
        raise InputError("this model takes a table, but the data is a set of series")
    if not isinstance(X, Table) or not (categorical is None or categorical is False):
        X = Table(X, categorical)
    if not len(X):
        raise InputError("the data is empty: it has no rows")
    return screened(X)


def as_series(X: Any, categorical: Any = None) -> SeriesSet:
    """Data as a set of series. Each row of a 2-D array or a table is a series with one channel."""
    if isinstance(X, Table):
        raise InputError(
            "this needs series, but the data is a table; read a file with one row per step "
            "through read_series(path, id=..., time=...) (--id, --time)"
        )
    ready = isinstance(X, SeriesSet) and (categorical is None or categorical is False)
    return X if ready else SeriesSet(X, categorical)


def as_data(X: Any, categorical: Any = None) -> Data:
    """Training data as series if its cells are sequences, and otherwise as a table."""
    if not isinstance(X, (Table, SeriesSet)):
        X = cases_of(X)
    series = isinstance(X, SeriesSet) or (not isinstance(X, Table) and holds_series(X))
    return as_series(X, categorical) if series else as_table(X, categorical)


def conform(X: Any, schema: Schema) -> Data:
    """Data for prediction, with the columns and types of training. X itself, if it has them."""
    if isinstance(X, (Table, SeriesSet)):
        if isinstance(X, SeriesSet) and schema.series:
            steps = conform_table(X.steps, schema)
            return X if steps is X.steps else SeriesSet.of(steps, X.starts, X.ids)
        if X.schema.series != schema.series:
            kinds = ("series", "a table") if schema.series else ("a table", "series")
            raise InputError("the model was fitted on {}, but the data is {}".format(*kinds))
        assert isinstance(X, Table)
        return conform_table(X, schema)
    if isinstance(X, (list, tuple)) and not X:
        nothing = Table.of([conformed(blank("", 0), f, row_place) for f in schema.fields], schema)
        return SeriesSet.of(nothing, [0]) if schema.series else nothing
    if not schema.series:
        return _conform_parts(table_parts(X), schema, row_place)
    parts, starts, ids = end_to_end(X)
    return SeriesSet.of(_conform_parts(parts, schema, partial(step_place, starts)), starts, ids)


def conform_table(table: Table, schema: Schema) -> Table:
    if table.schema.fields == schema.fields:
        return table
    named = table.schema.named or table.names == [field.name for field in schema.fields]
    found = match_fields(schema, table.names, named)
    columns = [
        blank(field.name, len(table))
        if at is None
        else conformed(table.columns[at], field, table.place)
        for field, at in zip(schema.fields, found)
    ]
    if len(columns) == len(table.columns) and all(map(is_, columns, table.columns)):
        return table
    return table.with_columns(columns, named=schema.named)


def _conform_parts(parts: Parts, schema: Schema, place: Place) -> Table:
    """Only the columns that the model needs are looked at, so that the others can do no harm."""
    found = match_fields(schema, parts.names, parts.named)
    size = len(parts.values[0]) if parts.values else 0
    columns = [
        blank(field.name, size)
        if at is None or field.ignored
        else conformed(_column_for(field, parts.values[at], place), field, place)
        for field, at in zip(schema.fields, found)
    ]
    return Table.of(columns, schema._replace(series=False))


def _column_for(field: Field, values: Any, place: Place) -> Column:
    try:
        return column_of(field.name, values, field.kind != "numeric", place)
    except InputError:  # numbers mixed with text, which `conformed` reads or refuses cell by cell
        return column_of(field.name, values, True, place)


def case_reader(schema: Schema) -> Callable[[Any], list[Any]]:
    """A function from one case of a table to its cells, in the schema's order.

    Numeric cells are numbers or NaN; the others are categories or None. The result may be the
    caller's own list, so it is only for reading.
    """
    fields, width = schema.fields, len(schema.fields)
    names = [field.name for field in fields]
    finders = {at: Categories(f.categories) for at, f in enumerate(fields) if f.kind != "numeric"}
    known = [(at, {None: None, **finder.exact}) for at, finder in finders.items()]
    by_name = _getter(names)
    numbers_of = _getter([at for at in range(width) if at not in finders])

    def read_any(case: Any) -> list[Any]:
        cells = _cells_in_order(case, schema)
        for at, cell in enumerate(cells):
            try:
                cells[at] = finders[at].find(plain(cell)) if at in finders else as_number(cell)
            except InputError as error:
                raise InputError(f"column {shown(names[at])}: {error}") from None
        return cells

    def read(case: Any) -> list[Any]:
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

    return read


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
        raise InputError(f"a case must be a list or a dict of values, not {shown(case)}")
    if is_record(case):
        keys, cells = list(case.keys()), [cell for _, cell in case.items()]
    else:
        cells = list(case)
        keys = list(range(len(cells)))
    named = keys != list(range(len(keys)))
    names = list(map(str, keys))
    if names == [field.name for field in schema.fields] or (
        not named and len(cells) == len(schema.fields)
    ):
        return cells
    return [None if at is None else cells[at] for at in match_fields(schema, names, named)]


def as_labels(y: Any) -> list[Any]:
    """Targets as a new list of plain Python values."""
    if isinstance(y, (NumericColumn, CategoricalColumn)):
        y = y.cells()
    if is_frame(y) or getattr(y, "ndim", 1) == 2:
        if y.shape[1] != 1:
            raise InputError(f"y must be one column of targets, but it has {y.shape[1]}")
        y = table_parts(y).values[0]
    if hasattr(y, "__array__") and not hasattr(y, "__iter__"):
        y = y.__array__()
    if (
        isinstance(y, (str, bytes, dict, set))
        or not hasattr(y, "__iter__")
        or not getattr(y, "ndim", 1)
    ):
        raise InputError(f"y must be a list with one target per case, not {shown(y)}")
    labels = plain_cells(as_list(y), "y", row_place)
    faults = {
        label for label in set(labels) if label in (None, math.inf, -math.inf) or label != label
    }
    if faults:
        row = min(map(labels.index, faults))
        fault = "missing" if plain(labels[row]) is None else "infinite"
        raise InputError(f"row {row}: the target is {fault}; correct it or remove the row")
    return labels


def match_labels(labels: Sequence[Any], classes: Sequence[Any]) -> list[Any]:
    """Test labels spelled as the model's classes are: 1 for "1", or True for "TRUE"."""
    finder = Categories(classes)
    meant = {label: finder.find(label) for label in set(labels)}
    if len(meant) > 1 and not any(label in finder.exact for label in meant.values()):
        raise InputError(
            f"the labels are {listed(list(dict.fromkeys(labels)), 5)}, "
            f"but the model's classes are {listed(classes, 5)}"
        )
    return [label if meant[label] is None else meant[label] for label in labels]


def paired(X: Any, values: Any) -> Any:
    """Values in the order of X's series, if pandas labels both with the series' ids."""
    if is_long_frame(X) and hasattr(values, "loc"):
        ids = X.index.unique(level=0)
        if len(values) == len(ids) and set(values.index) == set(ids):
            return values.loc[ids]
    return values


def wants_arrays(X: Any) -> bool:
    """Whether X is a numpy array or a data frame, whose users expect arrays back."""
    return hasattr(X, "shape") and (hasattr(X, "__array__") or is_frame(X))
