"""A log that is held in Python with a row per step, perhaps with several series mixed in it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from ..core.errors import InputError
from ..data.columns import pick
from ..data.schema import Names
from ..data.series import SeriesSet, holds_series, is_long_frame
from ..data.shapes import as_list, is_frame, plain, raw_columns
from ..data.table import Table


def as_log(data: Any, id: str | None = None) -> tuple[Any, Sequence[int] | None]:
    """The data as series, and the position of each row among their steps, if that may differ.

    The column `id`, or the first level of a frame's index, tells series apart.

    >>> as_log({"pump": ["a", "b", "a"], "heat": [1, 2, 3]}, "pump")
    ([{'pump': ['a', 'a'], 'heat': [1, 3]}, {'pump': ['b'], 'heat': [2]}], [0, 2, 1])
    """
    if is_long_frame(data):
        numbered = SeriesSet(data.iloc[:, :0].assign(row=range(len(data))))
        return data, _inverse(numbered.steps.columns[0].stored)
    if isinstance(data, Table):
        if id is None or Names(data.names).find(id) is None:
            return SeriesSet.of(data, [0, len(data)]), None
        data = {column.name: column.cells() for column in data.columns}
    if not (is_one_recording(data) or (isinstance(data, Mapping) and not holds_series(data))):
        return data, None
    names, values, _ = raw_columns(data)
    if id is None or (at := Names(names).find(id)) is None:
        return [data], None
    rows_of: dict[Any, list[int]] = {}
    for row, name in enumerate(map(plain, as_list(values[at]))):
        if name is None:
            raise InputError(f"row {row}: the id {id!r} is missing")
        rows_of.setdefault(name, []).append(row)
    if is_frame(data) and hasattr(data, "iloc"):  # Its index may hold the times.
        series = [data.iloc[rows] for rows in rows_of.values()]
    else:
        columns = dict(zip(names, map(as_list, values)))
        series = [{n: list(pick(c, rows)) for n, c in columns.items()} for rows in rows_of.values()]
    return series, _inverse(list(chain.from_iterable(rows_of.values())))


def is_one_recording(data: Any) -> bool:
    """Whether this is a frame with a row per step and no level in its index for the series."""
    levels = getattr(getattr(data, "index", None), "nlevels", 1)
    return is_frame(data) and levels == 1 and not holds_series(data)


def _inverse(order: Sequence[float]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)
