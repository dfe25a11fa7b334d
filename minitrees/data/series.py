"""A set of multivariate time series, of any lengths, and the shapes in which users hold one."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain
from operator import sub
from typing import Any, NamedTuple, Union

from ..core.errors import InputError
from ..core.parts import optional
from ..core.text import counted, listed, short_repr
from .columns import Column
from .schema import Schema
from .shapes import (
    RawColumns,
    as_list,
    checked_columns,
    floats_of_array,
    indexable,
    is_frame,
    is_sequence,
    plain,
    raw_columns,
)
from .table import Table, describe_columns, infer_table, positions

_BLOCK = 400_000  # steps, so that an evaluator can keep ten signals


class Recording(dict[str, list[Any]]):
    """One series as {channel: values}, which remembers its time stamps."""

    times: Sequence[float] | None = None


class SeriesSet:
    """Series that share their channels. The set copies its data.

    Args:
        data: A list whose items are `{channel: values}`, lists of channels, arrays of shape
            (channels, steps) or frames with a row per step; or a 3-D array; or a frame indexed
            by (series, time). Each row of a 2-D array is a series with one channel.
        categorical: The names or positions of channels whose numbers are only labels.
        time: The name of the channel that holds time stamps, as seconds or datetimes. A frame's
            index of datetimes serves without it. Windows such as `[0,1h]` need stamps.

    >>> series = SeriesSet([{"speed": [1, 2, 3]}, {"speed": [4]}])
    >>> series.lengths, series.row(1)
    ([3, 1], {'speed': [4.0]})
    """

    steps: Table  # all the series, end to end
    starts: list[int]  # series i has the steps from starts[i] up to starts[i + 1]
    lengths: list[int]
    ids: list[Any]
    times: Sequence[float] | None  # each step's time in seconds, never falling within a series
    schema: Schema
    cache: dict[Any, Any]  # for whatever others derive from the steps

    def __init__(self, data: Any, categorical: Any = None, time: str | None = None) -> None:
        if isinstance(data, SeriesSet):
            self._fill(Table(data.steps, categorical), data.starts, data.ids, data.times)
            return
        raw = raw_series(data, time)
        if time is not None and raw.times is None:
            raise InputError(raw.fault or f"there is no channel {short_repr(time)} to give times")
        steps = infer_table(raw.channels, categorical, raw.place)
        self._fill(steps.with_columns(steps.columns, time=time), raw.starts, raw.ids, raw.times)

    @classmethod
    def of(
        cls, steps: Table, starts: Sequence[int], ids: Any = None, times: Any = None
    ) -> SeriesSet:
        """A set around a ready table of steps."""
        series = cls.__new__(cls)
        series._fill(steps, starts, ids, times)
        return series

    def _fill(self, steps: Table, starts: Sequence[int], ids: Any, times: Any) -> None:
        self.steps, self.starts, self.times, self.cache = steps, list(starts), times, {}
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

    def number(self, row: int) -> str:
        """What pictures call a series: its id or, as text may name a person, its position."""
        return f"#{row + 1}" if isinstance(self.ids[row], str) else str(self.ids[row])

    def take(self, rows: Iterable[int]) -> SeriesSet:
        """The series at these positions, in this order."""
        rows = positions(rows, len(self))
        spans = [slice(self.starts[row], self.starts[row + 1]) for row in rows]
        return self.cut(spans, [self.ids[row] for row in rows])

    def cut(self, spans: list[slice], ids: Any = None) -> SeriesSet:
        """A set with a series for each of these stretches of `steps`."""
        steps = self.steps.with_columns(_spliced(column, spans) for column in self.steps.columns)
        steps.lines = None
        starts = [0, *accumulate(span.stop - span.start for span in spans)]
        times = self.times and array("d", chain.from_iterable(map(self.times.__getitem__, spans)))
        return SeriesSet.of(steps, starts, ids, times)

    def with_steps(self, steps: Table) -> SeriesSet:
        """The same cases, with other channels."""
        return SeriesSet.of(steps, self.starts, self.ids, self.times)

    def blocks(self) -> Iterator[SeriesSet]:
        """The cases in order, in sets that are small enough to predict at once."""
        count = min(len(self), self.starts[-1] // _BLOCK + 1)
        if count <= 1:
            yield self
            return
        for block in range(count):
            yield self.take(range(len(self) * block // count, len(self) * (block + 1) // count))

    def row(self, row: int) -> dict[str, list[Any]]:
        """The series at this position as {channel: values}, with None for a missing value."""
        one = self.take([row])
        channels = Recording((column.name, column.cells()) for column in one.steps.columns)
        channels.times = one.times
        return channels

    def conformed(self, schema: Schema) -> SeriesSet:
        """The set with the channels and types of a model's schema; itself, if it has them."""
        steps = self.steps.conformed(schema)
        series = self if steps is self.steps else self.with_steps(steps)
        if schema.window or schema.attributes or schema.until or self.schema.window:
            series = optional("temporal.cases").as_in_training(series, schema)
        return series

    def extent(self, joint: str = ", ") -> str:
        """The size in words, as in `80 series of 90 to 100 steps, 6 channels`."""
        shortest, longest = min(self.lengths, default=0), max(self.lengths, default=0)
        steps = counted(longest, "step")
        if shortest < longest:
            steps = f"{shortest:,} to {steps}"
        return f"{len(self):,} series of {steps}{joint}{counted(len(self.names), 'channel')}"

    def describe(self) -> str:
        """The size, and each channel's type, values and number of missing ones."""
        return f"{self.extent()}\n{describe_columns(self.steps.columns)}"


Data = Union[Table, SeriesSet]


def _spliced(column: Column, spans: list[slice]) -> Column:
    stored = column.stored
    result = stored[:0]
    for span in spans:
        result += stored[span]
    return column.refilled(result)


class RawSeries(NamedTuple):
    """Users' series, joined end to end but not yet read."""

    channels: RawColumns
    starts: list[int]
    ids: list[Any] | None
    times: Sequence[float] | None = None
    fault: str = ""  # why stamps gave no times; a model that needs none can still predict
    goes_back: bool = False  # whether that is the fault

    def place(self, row: int) -> str:
        series = bisect_right(self.starts, row) - 1
        return f"series {series}, step {row - self.starts[series]}"


def raw_series(data: Any, time: str | None = None) -> RawSeries:
    """If the series have a channel that `time` names, it gives their times instead."""
    given, ids = _split_series(indexable(data))
    items = list(given)
    each: list[RawColumns] = []
    try:
        for item in items:
            each.append(_channels(item))
    except InputError as error:
        raise InputError(f"series {len(each)}: {error}") from None
    if not each:
        raise InputError("the data is empty: it has no series")
    names = each[0].names
    pieces: dict[str, list[Any]] = {name: [] for name in names}
    for number, series in enumerate(each):
        if not series.values or not len(series.values[0]):
            raise InputError(f"series {number} is empty")
        if pieces.keys() != set(series.names):
            raise InputError(
                f"series {number} has the channels {listed(series.names)}, "
                f"but series 0 has {listed(names)}"
            )
        for name, values in zip(series.names, series.values):
            pieces[name].append(values)
    starts = [0, *accumulate(map(len, pieces[names[0]]))]
    stamps = pieces.pop(time) if time in pieces else None
    channels = RawColumns(list(pieces), list(map(_joined, pieces.values())), each[0].named)
    raw = RawSeries(channels, starts, ids)
    if stamps or is_frame(items[0]) or isinstance(items[0], Recording):
        raw = optional("temporal.stamps").with_times(raw, stamps, items)
    return raw


def _split_series(data: Any) -> tuple[Iterable[Any], list[Any] | None]:
    """One item for each series, and the series' ids if the data has any."""
    if is_long_frame(data):
        if data.index.get_level_values(0).hasnans:
            raise InputError("some rows have no series id, which is the first level of the index")
        groups = list(data.groupby(level=0, sort=False))
        return [steps.sort_index(kind="stable") for _, steps in groups], [
            plain(id) for id, _ in groups
        ]
    if not isinstance(data, Mapping) and not is_frame(data):
        return data, None
    if getattr(getattr(data, "index", None), "nlevels", 1) > 2:
        raise InputError("index a frame by two levels, series and time; this one has more")
    nested = holds_series(data)
    if isinstance(data, Mapping) and not nested:
        return [data], None
    raw = raw_columns(data)
    if not nested and _has_a_row_per_step(raw):
        raise InputError(
            "this frame seems to have a row per step; index it by series and time first, "
            "as in frame.set_index(['run', 'time'])"
        )
    rows = zip(*map(as_list, raw.values))
    return [dict(zip(raw.names, row)) if nested and raw.named else row for row in rows], None


def _has_a_row_per_step(raw: RawColumns) -> bool:
    """Whether names, or text beside numbers, show that the columns are not one channel's steps."""
    are_text = {isinstance(plain(_first(values)), str) for values in raw.values}
    names = {name.lower() for name in raw.names}
    return len(are_text) > 1 or not names.isdisjoint(["id", "time", "timestamp", "step"])


def _channels(series: Any) -> RawColumns:
    if not is_sequence(series):
        raise InputError(
            f"expected {{channel: values}} or a list of channels, not {short_repr(series)}"
        )
    if isinstance(series, Mapping) or is_frame(series) or isinstance(_first(series), Mapping):
        return raw_columns(series)
    channels = list(series) if is_sequence(_first(series)) else [series]
    return checked_columns(range(len(channels)), channels)


def _joined(pieces: list[Any]) -> Any:
    """Arrays of floats stay packed, since a list of floats takes four times the memory."""
    floats = array("d")
    for piece in pieces:
        if (more := floats_of_array(piece, kinds=["f"])) is None:
            return list(chain.from_iterable(p if type(p) is list else as_list(p) for p in pieces))
        floats += more
    return floats


def is_long_frame(data: Any) -> bool:
    """Whether this is a pandas frame indexed by (series, time)."""
    return is_frame(data) and getattr(getattr(data, "index", None), "nlevels", 1) == 2


def holds_series(data: Any) -> bool:
    """Whether this is a SeriesSet, or indexable data whose first cell is itself a sequence."""
    if isinstance(data, (Table, SeriesSet)):
        return isinstance(data, SeriesSet)
    return is_sequence(_first(_first(data)))


def _first(values: Any) -> Any:
    if not is_sequence(values) or not len(values) or type(values).__name__ == "matrix":
        return None
    if is_frame(values):
        names = getattr(values, "column_names", values.columns)  # pyarrow's `columns` are data
        return values[names[0]] if len(set(names)) == values.shape[1] > 0 else []
    return next(iter(values.values() if isinstance(values, Mapping) else values))
