"""The doors through which users' data reaches a model."""

from __future__ import annotations

from functools import partial
from operator import is_
from typing import Any

from ..core.errors import InputError
from .cells import Place, column_of, row_place
from .columns import Column, Field, blank
from .matching import conformed
from .schema import Schema, match_fields
from .screening import screened
from .series import Data, SeriesSet, end_to_end, step_place
from .shapes import Parts, cases_of, holds_series, is_frame, table_parts
from .table import Table

_NEEDS_A_TABLE = (
    "this model takes a table, but the data is a set of series; "
    "use GrammarTreeClassifier or GrammarForestClassifier"
)


def as_table(X: Any, categorical: Any = None) -> Table:
    """Training data as a table, in which ids and dates are blanked."""
    X = X if isinstance(X, (Table, SeriesSet)) else cases_of(X)
    if _is_series(X):
        raise InputError(_NEEDS_A_TABLE)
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
    X = X if isinstance(X, (Table, SeriesSet)) else cases_of(X)
    return as_series(X, categorical) if _is_series(X) else as_table(X, categorical)


def _is_series(X: Any) -> bool:
    return isinstance(X, SeriesSet) or (not isinstance(X, Table) and holds_series(X))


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


def wants_arrays(X: Any) -> bool:
    """Whether X is a numpy array or a data frame, whose users expect arrays back."""
    return hasattr(X, "shape") and (hasattr(X, "__array__") or is_frame(X))
