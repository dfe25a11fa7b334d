"""How users' data reaches a model: `as_table` and its kin for training, `conform` afterwards."""

from __future__ import annotations

from typing import Any

from ..core.errors import InputError
from ..core.parts import optional
from .cells import row_place
from .columns import absent
from .matching import share_a_spelling
from .ranges import span_of
from .schema import Schema
from .screening import screened
from .series import Data, SeriesSet, holds_series, raw_series
from .shapes import indexable, is_frame, raw_columns
from .table import Table, table_for


def as_data(X: Any, categorical: Any = None) -> Data:
    """Training data as series if its cells are sequences, and otherwise as a table."""
    X = X if isinstance(X, (Table, SeriesSet)) else indexable(X)
    return as_series(X, categorical) if holds_series(X) else as_table(X, categorical)


def as_table(X: Any, categorical: Any = None) -> Table:
    """Training data as a table, in which ids and dates are blanked."""
    X = X if isinstance(X, (Table, SeriesSet)) else indexable(X)
    if holds_series(X):
        raise InputError(
            "this model takes a table, but the data is a set of series; "
            "use GrammarTreeClassifier or GrammarForestClassifier"
        )
    ready = isinstance(X, Table) and (categorical is None or categorical is False)
    table = X if ready else Table(X, categorical)
    if not len(table):
        raise InputError("the data is empty: it has no rows")
    return screened(table)


def as_series(X: Any, categorical: Any = None) -> SeriesSet:
    """Data as a set of series. Each row of a 2-D array is a series with one channel."""
    if isinstance(X, Table):
        raise InputError(
            "this needs series, but the data is a table; read a file with one row per step "
            "through read_series(path, id=..., time=...) (--id, --time)"
        )
    if not isinstance(X, SeriesSet):
        return SeriesSet(X, categorical)
    ready = categorical is None or categorical is False
    return X if ready else X.with_steps(Table(X.steps, categorical))


def training_schema(data: Data) -> Schema:
    """The data's schema, with what a model must remember to read and to check new data."""
    fields = tuple(
        field._replace(exact=share_a_spelling(field.categories), span=span_of(column), used=True)
        for field, column in zip(data.schema.fields, data.steps.columns)
    )
    spacing = optional("temporal.stamps").spacing(data) if getattr(data, "times", None) else None
    if data.schema.window and isinstance(data.schema.window, str):
        rows = optional("temporal.stamps").most_rows(data)
        return data.schema._replace(fields=fields, spacing=spacing, window_rows=rows)
    return data.schema._replace(fields=fields, spacing=spacing)


def conform(X: Any, schema: Schema) -> Data:
    """Data for prediction, with the columns and types of training. X itself, if it has them."""
    if schema.dates:
        return optional("io.date_features").conformed(X, schema)  # type: ignore[no-any-return]
    if schema.window:
        X, rows = optional("temporal.frames").as_log(X, schema.id)
    data: Any = _conformed(X, schema)
    if schema.window and rows:
        data = data.only(rows)
    if schema.spacing and not isinstance(schema.window, str) and getattr(data, "times", None):
        optional("temporal.stamps").check_spacing(data, schema)
    return data  # type: ignore[no-any-return]


def _conformed(X: Any, schema: Schema) -> Data:
    if isinstance(X, (Table, SeriesSet)):
        if X.schema.series != schema.series:
            kinds = ("series", "a table") if schema.series else ("a table", "series")
            raise InputError("the model was fitted on {}, but the data is {}".format(*kinds))
        return X.conformed(schema)
    if isinstance(X, (list, tuple)) and not X:
        nothing = Table.of([absent(field, 0) for field in schema.fields], schema)
        return SeriesSet.of(nothing, [0]) if schema.series else nothing
    if schema.series:
        raw = raw_series(X, schema.time)
        if schema.window and raw.goes_back:  # A window would then see the future.
            raise InputError(raw.fault)
        steps = table_for(schema._replace(until=None), raw.channels, raw.place)
        return SeriesSet.of(steps, raw.starts, raw.ids, raw.times).conformed(schema)
    return table_for(schema, raw_columns(X), row_place)


def wants_arrays(X: Any) -> bool:
    """Whether X is a numpy array or a data frame, whose users expect arrays back."""
    return hasattr(X, "shape") and (hasattr(X, "__array__") or is_frame(X))
