"""Taking users' lists, dicts, arrays and frames apart into raw columns and plain values.

No library is imported: numpy, pandas and polars objects are known by their attributes.
"""

from __future__ import annotations

import math
import os
from array import array
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.text import short_repr
from .columns import Category
from .schema import check_distinct, default_names


class RawColumns(NamedTuple):
    """Columns or channels, each still in the user's own kind of sequence."""

    names: list[str]
    values: list[Any]
    named: bool


def is_sequence(value: Any) -> bool:
    """Whether a value holds several values, as a list, a dict or an array does and text doesn't."""
    sized = hasattr(value, "__len__") and not isinstance(value, (str, bytes))
    return sized and getattr(value, "ndim", 1) > 0


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "shape")


def is_record(data: Any) -> bool:
    """Whether this is a dict, a pandas row or a database's: one case, with names."""
    return hasattr(data, "keys") and getattr(data, "ndim", 1) == 1


def has_category_type(values: Any) -> bool:
    """Whether pandas, polars or pyarrow marks this column as categorical."""
    kind = type(getattr(values, "dtype", getattr(values, "type", 0))).__name__
    return kind in ("CategoricalDtype", "Categorical", "Enum", "DictionaryType")


def _dtype(values: Any, attribute: str) -> Any:
    return getattr(getattr(values, "dtype", None), attribute, None)


def plain(cell: Any) -> Category | None:
    """A cell as a str, int, float or bool, or None if it is missing. Durations become seconds."""
    if cell is None or type(cell) in (str, float, int, bool):
        return cell if cell == cell else None
    if type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if is_sequence(cell) or isinstance(cell, complex):
        raise InputError(f"{short_repr(cell)} is not a single real number, text or truth value")
    kind = _dtype(cell, "kind")
    if kind == "M":  # a numpy date
        return None if cell != cell else str(cell)
    if kind == "m":  # a numpy duration
        return plain(float(cell / type(cell)(1, "s")))
    if kind and kind != "f":
        return plain(cell.item())
    if isinstance(cell, str):
        return str.__str__(cell)
    if isinstance(cell, Enum) and not isinstance(cell, (int, float)):
        return cell.value if isinstance(cell.value, str) else cell.name
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "backslashreplace")
    if hasattr(cell, "total_seconds"):
        return float(cell.total_seconds())
    if hasattr(cell, "__index__"):
        return int(cell)
    return plain(float(cell)) if hasattr(cell, "__float__") else str(cell)


def as_list(values: Any) -> list[Any]:
    """The items of a list, an array, or a pandas or polars column, as a new list."""
    if _dtype(values, "kind") not in ("M", "m"):  # numpy's `tolist` turns times into integers
        for method in "tolist", "to_list", "to_pylist":
            if hasattr(values, method):
                return getattr(values, method)()  # type: ignore[no-any-return]
    return list(values)


def floats_of_array(values: Any, kinds: Sequence[str] = ("f", "i", "u")) -> array[float] | None:
    """The numbers of an array or a pandas column, copied as one block of bytes; otherwise None."""
    if isinstance(values, array) and values.typecode in "df":
        return array("d", values)
    if _dtype(values, "kind") in kinds:
        if hasattr(values, "iloc"):
            values = values.to_numpy(dtype=float, na_value=math.nan)
        if type(values).__name__ == "ndarray" and values.ndim == 1:
            return array("d", values.astype(float, order="C", copy=False).tobytes())
    return None


def indexable(data: Any) -> Any:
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
    return data if getattr(data, "ndim", 1) > 1 or _dtype(data, "names") else list(data)


def raw_columns(data: Any) -> RawColumns:
    """The columns of a frame, a dict of columns, a 2-D array, or a list of rows or of dicts."""
    data = indexable(data)
    if isinstance(data, Mapping):
        return checked_columns(list(data), list(data.values()))
    if is_frame(data) or _dtype(data, "names"):
        keys = list(_dtype(data, "names") or getattr(data, "column_names", data.columns))
        return checked_columns(keys, [data[key] for key in keys])
    if getattr(data, "ndim", 0) == 2 and hasattr(data, "T"):
        columns = data.T.tolist() if type(data).__name__ == "matrix" else list(data.T)
        return RawColumns(default_names(len(columns)), columns, False)
    rows = list(data)
    if rows and hasattr(rows[0], "_asdict") and len(set(map(type, rows))) == 1:
        return checked_columns(rows[0]._fields, list(zip(*rows)))
    if rows and all(map(is_record, rows)):
        rows = [row if hasattr(row, "get") else dict(row) for row in rows]
        keys = list(dict.fromkeys(chain.from_iterable(row.keys() for row in rows)))
        return checked_columns(keys, [[row.get(key) for row in rows] for key in keys])
    columns = [list(map(itemgetter(at), rows)) for at in range(_common_width(rows))]
    return RawColumns(default_names(len(columns)), columns, False)


def checked_columns(keys: Sequence[Any], values: list[Any]) -> RawColumns:
    """Columns with distinct names and one length. The keys 0, 1, 2... are no names."""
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
    named = list(keys) != list(range(len(keys)))
    return RawColumns(names if named else default_names(len(keys)), values, named)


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
