"""Taking apart the shapes in which users hold tables and series. No library is imported."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.text import short_repr
from .cells import as_list, is_sequence, plain
from .schema import check_distinct, default_names


class Parts(NamedTuple):
    """Columns or channels, each still in the user's own kind of sequence."""

    names: list[str]
    values: list[Any]
    named: bool


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "shape")


def is_long_frame(data: Any) -> bool:
    """Whether this is a pandas frame indexed by (series, time)."""
    return is_frame(data) and getattr(getattr(data, "index", None), "nlevels", 1) == 2


def is_record(data: Any) -> bool:
    """Whether this is a dict or a pandas row: one case, with names."""
    return isinstance(data, Mapping) or (hasattr(data, "iloc") and data.ndim == 1)


def cases_of(data: Any) -> Any:
    """Data as it came, or as a list if it can be read only once or not by position."""
    if isinstance(data, (str, bytes, os.PathLike)):
        raise InputError(
            f"expected data, not {short_repr(data)}; read_table and read_series read files"
        )
    if hasattr(data, "toarray"):
        raise InputError("sparse matrices are not supported; pass X.toarray()")
    if isinstance(data, (list, Mapping)) or is_frame(data):
        return data
    if hasattr(data, "__array__") and not hasattr(data, "ndim"):
        data = data.__array__()
    if not isinstance(data, Iterable) or getattr(data, "ndim", 1) == 0:
        raise InputError(
            f"expected rows, columns, an array or a data frame, not {short_repr(data)}"
        )
    return data if getattr(data, "ndim", 1) > 1 or _record_names(data) else list(data)


def table_parts(data: Any) -> Parts:
    """The columns of a frame, a dict of columns, a 2-D array, or a list of rows or of dicts."""
    data = cases_of(data)
    if isinstance(data, Mapping):
        return _named(list(data), list(data.values()))
    if is_frame(data) or _record_names(data):
        keys = list(_record_names(data) or getattr(data, "column_names", data.columns))
        check_distinct(list(map(str, keys)))
        return _named(keys, [data[key] for key in keys])
    if getattr(data, "ndim", 0) == 2 and hasattr(data, "T"):
        columns = data.T.tolist() if type(data).__name__ == "matrix" else list(data.T)
        return Parts(default_names(len(columns)), columns, False)
    rows = list(data)
    if rows and hasattr(rows[0], "_asdict") and len(set(map(type, rows))) == 1:
        return _named(rows[0]._fields, list(zip(*rows)))
    if rows and all(map(is_record, rows)):
        keys = list(dict.fromkeys(chain.from_iterable(row.keys() for row in rows)))
        return _named(keys, [[row.get(key) for row in rows] for key in keys])
    width = _common_width(rows)
    return Parts(
        default_names(width), [list(map(itemgetter(j), rows)) for j in range(width)], False
    )


def _record_names(data: Any) -> Any:
    return getattr(getattr(data, "dtype", None), "names", None)


def _named(keys: Sequence[Any], values: list[Any]) -> Parts:
    names = list(map(str, keys))
    check_distinct(names)
    for name, column in zip(names, values):
        if not is_sequence(column) or isinstance(column, (Mapping, set)):
            raise InputError(
                f"{short_repr(name)} must be a list of values, not {short_repr(column)}"
            )
        if len(column) != len(values[0]):
            raise InputError(
                f"{short_repr(name)} has {len(column)} values, "
                f"but {short_repr(names[0])} has {len(values[0])}"
            )
    if list(keys) == list(range(len(keys))):  # what pandas calls the columns of a bare array
        return Parts(default_names(len(keys)), values, False)
    return Parts(names, values, True)


def _common_width(rows: list[Any]) -> int:
    if set(map(type, rows)) <= {list, tuple} and len(set(map(len, rows))) == 1:
        return len(rows[0])
    for index, row in enumerate(rows):
        if not is_sequence(row) or is_record(row) or not hasattr(row, "__getitem__"):
            raise InputError(
                f"row {index} is {short_repr(row)}, but rows must be all lists or all dicts. "
                "Reshape your data: one case is [[a, b, c]], and one column is [[a], [b], [c]]"
            )
        if len(row) != len(rows[0]):
            raise InputError(f"row {index} has {len(row)} values, but row 0 has {len(rows[0])}")
    return len(rows[0]) if rows else 0


def holds_series(data: Any) -> bool:
    """Whether the first cell of some data, already through `cases_of`, is itself a sequence."""
    return is_sequence(_first(_first(data)))


def _first(values: Any) -> Any:
    if not is_sequence(values) or not len(values):
        return None
    if is_frame(values):
        return values[values.columns[0]] if len(set(values.columns)) == values.shape[1] > 0 else []
    if type(values).__name__ == "matrix":
        return None
    return next(iter(values.values() if isinstance(values, Mapping) else values))


def split_series(data: Any) -> tuple[list[Parts], list[Any] | None]:
    """The channels of each series, and the series' ids if the data has any."""
    data, ids = cases_of(data), None
    if is_long_frame(data):
        groups = list(data.groupby(level=0, sort=False))
        ids, data = [key for key, _ in groups], [steps.sort_index() for _, steps in groups]
    elif isinstance(data, Mapping) and not holds_series(data):
        data = [data]
    elif isinstance(data, Mapping) or is_frame(data):
        parts = table_parts(data)
        rows = zip(*map(as_list, parts.values))
        nested = parts.named and holds_series(data)
        if not holds_series(data) and _looks_long(parts):
            raise InputError(
                "this frame seems to have a row per step; index it by series and time first, "
                "as in frame.set_index(['run', 'time'])"
            )
        data = [dict(zip(parts.names, row)) if nested else row for row in rows]
    result: list[Parts] = []
    try:
        for series in data:
            result.append(_channels(series))
    except InputError as error:
        raise InputError(f"series {len(result)}: {error}") from None
    return result, ids


def _looks_long(parts: Parts) -> bool:
    """Whether names, or text beside numbers, show that the columns are not one channel's steps."""
    are_text = {isinstance(plain(_first(values)), str) for values in parts.values}
    names = {name.lower() for name in parts.names}
    return len(are_text) > 1 or not names.isdisjoint(["id", "time", "timestamp", "step"])


def _channels(series: Any) -> Parts:
    if not is_sequence(series):
        raise InputError(
            f"expected {{channel: values}} or a list of channels, not {short_repr(series)}"
        )
    if isinstance(series, Mapping) or is_frame(series) or isinstance(_first(series), Mapping):
        return table_parts(series)
    channels = list(series) if is_sequence(_first(series)) else [series]
    return _named(range(len(channels)), channels)
