"""A set of multivariate time series, of any lengths."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, chain
from operator import sub
from typing import Any, Union

from ..core.errors import InputError
from ..core.text import counted, listed
from .cells import as_list, floats_of_array, plain
from .columns import Column, refilled, store
from .schema import Schema
from .shapes import Parts, split_series
from .table import Table, describe_columns, positions, typed_table


class SeriesSet:
    """Series that share their channels. Each is `{channel: values}` or a list of channels.

    `steps` is a table of all series end to end, in which series i has the rows from `starts[i]`
    up to `starts[i + 1]`.
    """

    steps: Table
    starts: list[int]
    lengths: list[int]
    ids: list[Any]
    schema: Schema
    cache: dict[Any, Any]

    def __init__(self, data: Any, categorical: Any = None) -> None:
        if isinstance(data, SeriesSet):
            self._fill(Table(data.steps, categorical), data.starts, data.ids)
            return
        parts, starts, ids = end_to_end(data)
        self._fill(typed_table(parts, categorical, partial(step_place, starts)), starts, ids)

    @classmethod
    def of(cls, steps: Table, starts: Sequence[int], ids: Sequence[Any] | None = None) -> SeriesSet:
        """A set around a ready table of steps."""
        series = cls.__new__(cls)
        series._fill(steps, starts, ids)
        return series

    def _fill(self, steps: Table, starts: Sequence[int], ids: Sequence[Any] | None) -> None:
        self.steps, self.starts, self.cache = steps, list(starts), {}
        self.lengths = list(map(sub, self.starts[1:], self.starts))
        self.ids = list(range(len(self.lengths)) if ids is None else ids)
        self.schema = steps.schema._replace(series=True)

    def __len__(self) -> int:
        return len(self.lengths)

    def __repr__(self) -> str:
        return f"<SeriesSet of {len(self):,} series: {listed(self.names)}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "cache": {}}

    @property
    def names(self) -> list[str]:
        return self.steps.names

    @property
    def notes(self) -> list[str]:
        return self.steps.notes

    def take(self, rows: Iterable[int]) -> SeriesSet:
        """These series, in this order."""
        rows = positions(rows, len(self))
        spans = [slice(self.starts[row], self.starts[row + 1]) for row in rows]
        steps = self.steps.with_columns(_spliced(column, spans) for column in self.steps.columns)
        steps.lines = None
        starts = [0, *accumulate(self.lengths[row] for row in rows)]
        return SeriesSet.of(steps, starts, [self.ids[row] for row in rows])

    def row(self, row: int) -> dict[str, list[Any]]:
        """One series as {channel: values}, with None for a missing value."""
        return {column.name: column.cells() for column in self.take([row]).steps.columns}

    def extent(self, joint: str = ", ") -> str:
        """`80 series of 90 to 100 steps, 6 channels`."""
        shortest, longest = min(self.lengths, default=0), max(self.lengths, default=0)
        steps = counted(longest, "step")
        if shortest < longest:
            steps = f"{shortest:,} to {steps}"
        return f"{len(self):,} series of {steps}{joint}{counted(len(self.names), 'channel')}"

    def describe(self) -> str:
        """The series' lengths, and each channel's type, values and gaps."""
        return f"{self.extent()}\n{describe_columns(self.steps.columns)}"


Data = Union[Table, SeriesSet]


def _spliced(column: Column, spans: list[slice]) -> Column:
    items = store(column)
    result = items[:0]
    for span in spans:
        result += items[span]
    return refilled(column, result)


def step_place(starts: Sequence[int], row: int) -> str:
    series = bisect_right(starts, row) - 1
    return f"series {series}, step {row - starts[series]}"


def end_to_end(data: Any) -> tuple[Parts, list[int], list[Any] | None]:
    """Users' series as whole channels, with the series' starts and ids."""
    all_parts, ids = split_series(data)
    if not all_parts:
        raise InputError("the data is empty: it has no series")
    names = all_parts[0].names
    pieces: dict[str, list[Any]] = {name: [] for name in names}
    for number, parts in enumerate(all_parts):
        if not parts.values or not len(parts.values[0]):
            raise InputError(f"series {number} is empty")
        if pieces.keys() != set(parts.names):
            raise InputError(
                f"series {number} has the channels {listed(parts.names)}, "
                f"but series 0 has {listed(names)}"
            )
        for name, values in zip(parts.names, parts.values):
            pieces[name].append(values)
    starts = [0, *accumulate(map(len, pieces[names[0]]))]
    channels = [_joined(pieces[name]) for name in names]
    return Parts(names, channels, all_parts[0].named), starts, ids and list(map(plain, ids))


def _joined(pieces: list[Any]) -> Any:
    """Arrays of floats stay packed, since a list of floats takes four times the memory."""
    floats = array("d")
    for piece in pieces:
        if (more := floats_of_array(piece, kinds=["f"])) is None:
            return list(chain.from_iterable(p if type(p) is list else as_list(p) for p in pieces))
        floats += more
    return floats
