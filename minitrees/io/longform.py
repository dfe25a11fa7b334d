"""Series from a CSV file with one row per time step."""

from __future__ import annotations

import math
import re
from array import array
from collections.abc import Sequence
from itertools import accumulate, compress, count
from operator import gt, ne, sub
from typing import Any

from ..core.errors import InputError
from ..core.parts import optional
from ..core.text import exact, listed, rounded, short_repr
from ..data.cells import categorical_column, int_if_whole, labels_of
from ..data.columns import Column, is_empty, pick
from ..data.dates import split_clock
from ..data.schema import Names, Schema
from ..data.series import SeriesSet
from ..data.table import Table
from . import roles
from .csvfile import read_csv
from .source import Options, Source
from .times import are_compact_dates, evident_order, parse_times

TIME_JOINT = " + "  # in the name of a time that is made of two columns
_HOUR = 3600
_OTHER_UNIT = re.compile(
    r"(?i)(?:^|[ _(\[])([mun]s|millis\w*|min|mins|minutes?|h|hrs?|hours?|days?|cycles?)[)\]]?$"
)
MAX_GRID_CELLS = 50_000_000
MAX_GRID_STRETCH = 1000  # steps per row of the file


def read_long(source: Source, options: Options) -> tuple[SeriesSet, list[Any] | None]:
    schema = options.schema
    if not schema:
        table = read_csv(source, options, [options.time, options.target])
        if options.id is None and options.time is None:
            roles.check_not_archive(table)
        return gather_series(table, options)
    id = schema.id if options.id is None else options.id
    time = schema.time if options.time is None else options.time
    target = schema.target if options.target is None else options.target
    halves = schema.time.split(TIME_JOINT) if schema.time and TIME_JOINT in schema.time else []
    table = read_csv(source, options._replace(id=id), [time, target, *halves])
    if not len(table):
        return SeriesSet.of(table, [0]), None
    table = _with_empty_rows_placed(table, schema) if schema.window else table
    return gather_series(table, _with_roles_of_training(options, schema, table))


def _with_empty_rows_placed(table: Table, schema: Schema) -> Table:
    """An empty row is a case to predict, so it takes the id and time of the row above it."""
    channels = {field.name for field in schema.fields}
    if not any(c.count_missing() for c in table.columns if c.name not in channels):
        return table
    rows = enumerate(zip(*(column.cells() for column in table.columns)))
    above = list(accumulate((row * (set(cells) != {None}) for row, cells in rows), max))
    return table.with_columns(c if c.name in channels else c.take(above) for c in table.columns)


def _with_roles_of_training(options: Options, schema: Schema, table: Table) -> Options:
    """The id, time and target that were given, or else the model's.

    A file for prediction may lack the target, or have it empty. It may lack the id too, if it has
    times that show it to be one series.
    """
    names, id, time, target = Names(table.names), options.id, options.time, options.target
    if time is None:
        time = schema.time or False
    if target is None:
        at = names.find(schema.target) if schema.target else None
        target = False if at is None or is_empty(table.columns[at]) else schema.target
    if id is None:
        id = schema.id
        if id is None or (time is not False and names.find(id) is None):
            table.note("the file is one series, as it has no id column; id= (--id) names one")
            id = False
    return options._replace(id=id, time=time, target=target)


def gather_series(table: Table, options: Options) -> tuple[SeriesSet, list[Any] | None]:
    """Group a table's rows by their id, order them by their time, and take out the labels."""
    table, time_name = _with_whole_time(table, options.time)
    id, time = _named(table, options.id), _named(table, time_name)
    groups, ids = _groups(table, id)
    if time_name is None:
        time = roles.find_time(table, id, _named(table, options.target))
    times = _times(table, time, options.date_order) if time else []
    if time and time.field.kind == "numeric":
        check_unit(time.name, min(times), options)
    if options.step and not times:
        raise InputError("step= (--step) needs a time column; name it with time= (--time)")

    order = sorted(range(len(table)), key=groups.__getitem__)
    if time and (back := _steps_back(order, groups, times)):
        _check_clock(table, time, times, back, len(ids))
        order.sort(key=times.__getitem__)  # sorts are stable, so ties keep the file's order
        order.sort(key=groups.__getitem__)
    if order != list(range(len(table))):
        table, groups = table.take(order), sorted(groups)
        times = times and list(pick(times, order))
    starts = [0, *compress(count(1), map(ne, groups, groups[1:])), len(table)]

    names = {"id": id.name if id else None, "time": time.name if time else None}
    target = _named(table, options.target)
    by_row = options.window is not None
    if options.target is None and by_row:
        target = [None, *(column for column in table.columns if column not in (id, time))][-1]
    elif options.target is None:
        target = roles.find_target(table, starts, list(names.values()))
    names["target"] = target.name if target else None
    taken = [name for name in names.values() if name is not None]
    if len(set(taken)) < len(taken):
        raise InputError(f"the id, the time and the target must differ, but are {listed(taken)}")
    labels = None
    if target:
        target = roles.as_target(target, table)
        labels = _row_labels(table, target) if by_row else _labels(table, target, starts, ids)

    date_order = options.date_order or evident_order(time.field.categories if time else ())
    channels = [column for column in table.columns if column.name not in taken]
    steps = table.with_columns(channels, **names, step=options.step, date_order=date_order)
    if labels or options.failure_at_end:
        steps = roles.without_ids(steps, starts)
    series = SeriesSet.of(steps, starts, ids)
    series = spaced(series, times, options) if times else series
    if series.times and min(times) > 1e11:
        series.times = array("d", map(optional("temporal.stepwise").unix_seconds, series.times))
    if not by_row:
        return series, labels
    in_file = sorted(range(len(order)), key=order.__getitem__)
    at = pick(_grid_points(starts, times, options.step), in_file) if options.step else in_file
    cases = optional("temporal.steps").Steps(series, options.window).only(array("q", at))
    return cases, labels and list(pick(labels, in_file))


def check_unit(name: str, earliest: float, options: Options) -> None:
    """Refuse windows in units of time on numbers that their name shows to be no seconds."""
    unit = _OTHER_UNIT.search(name) if earliest < 1e8 else None  # Larger ones are Unix times.
    if unit and (not options.counts_steps or str(options.horizon or 1)[-1:].isalpha()):
        raise InputError(
            f"windows in units of time take numbers as seconds, but {short_repr(name)} seems to "
            f"be in {unit[1]}; write the times as seconds or dates, or give windows in steps"
        )


def _steps_back(order: list[int], groups: list[int], times: list[float]) -> list[tuple[int, int]]:
    """The pairs of neighbouring rows of one series in which the second has the earlier time."""
    ordered = pick(times, order)
    pairs = compress(zip(order, order[1:]), map(gt, ordered, ordered[1:]))
    return [(row, after) for row, after in pairs if groups[row] == groups[after]]


def _check_clock(
    table: Table, time: Column, times: list[float], back: list[tuple[int, int]], n_series: int
) -> None:
    """Refuse to sort a log that is in order but for its clock, as that would shuffle it."""
    row, after = back[0]
    stamp = str(time.take([after]).cells()[0]).lower()
    day, first = split_clock(stamp)[0], min(times)
    is_local = day != stamp and not re.search(r"(z|utc|gmt|:\d\d[.\d ]*[+-][\d:]+)$", stamp)
    drops = [(times[row] - times[after], times[after]) for row, after in back]
    if n_series == 1 and 2 * len(set(times)) <= len(times):
        cause = "and times repeat; name the column that tells series apart with id= (--id)"
    elif 3 * len(back) > len(times) - n_series:  # the rows are in no order
        return
    elif is_local and all(drop <= _HOUR and 1 <= now / _HOUR % 24 < 4 for drop, now in drops):
        cause = "as at the end of summer time; write the times in UTC or with their offsets"
    elif not day and all(drop > 12 * _HOUR for drop, _ in drops):
        cause = "as at midnight; write the times with their dates"
    elif all(now == first for _, now in drops) and times.count(first) > n_series:
        cause = "to its start; name the column that tells series apart with id= (--id)"
    else:
        return
    raise InputError(
        f"{table.place(after)}: the time {short_repr(time.name)} goes back here, {cause}, "
        "or keep the file's order with time=False (--no-time)"
    )


def _named(table: Table, name: Any) -> Column | None:
    return None if name is None or name is False else table.column(name)


def _groups(table: Table, column: Column | None) -> tuple[list[int], list[Any]]:
    """Each row's series, and the ids. Series go by their ids, so the rows' order has no effect."""
    if column is None:
        return [0] * len(table), [0]
    cells = column.cells()
    if None in cells:
        raise InputError(
            f"{table.place(cells.index(None))}: the id {short_repr(column.name)} is missing"
        )
    ids = sorted(set(cells), key=_natural)
    rank = {name: rank for rank, name in enumerate(ids)}
    return list(pick(rank, cells)), ids


def _natural(name: Any) -> tuple[Any, ...]:
    """A key by which run2 comes before run10."""
    if not isinstance(name, str):
        return (name,)
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(30), name), name


def _with_whole_time(table: Table, time: Any) -> tuple[Table, Any]:
    """Join a column of dates and one of clock times: either alone would misorder the steps."""
    if time is False or not (halves := roles.date_and_clock(table)):
        return table, time
    name = TIME_JOINT.join(half.name for half in halves)
    if time not in (None, name) and table.column(time) not in halves:
        return table, time
    stamps = [
        day and clock and f"{day} {clock}" for day, clock in zip(*(h.cells() for h in halves))
    ]
    others = [column for column in table.columns if column not in halves]
    joined = table.with_columns([*others, categorical_column(name, stamps)])
    return joined, None if time is None else name


def _times(table: Table, column: Column, date_order: str | None) -> list[float]:
    cells = column.cells()
    if None in cells:
        where = table.place(cells.index(None))
        raise InputError(f"{where}: the time {short_repr(column.name)} is missing")
    if column.field.kind == "numeric" and not are_compact_dates(map(exact, cells)):
        return cells
    distinct = cells if len(column.field.categories) == len(cells) else list(dict.fromkeys(cells))
    texts = list(
        map(str, map(int_if_whole, distinct) if column.field.kind == "numeric" else distinct)
    )
    times = parse_times(texts, date_order, lambda at: table.place(cells.index(distinct[at])))
    return times if len(times) == len(cells) else list(pick(dict(zip(distinct, times)), cells))


def _labels(table: Table, column: Column, starts: Sequence[int], ids: list[Any]) -> list[Any]:
    """One label per series. It may stand in all the series' rows or only in some."""
    cells, rows = column.cells(), []
    for name, start, stop in zip(ids, starts, starts[1:]):
        first = next((row for row in range(start, stop) if cells[row] is not None), start)
        if len(roles.distinct_within(column, start, stop)) > 1:
            other = next(
                row for row in range(first, stop) if cells[row] not in (None, cells[first])
            )
            raise InputError(
                f"{table.place(other)}: series {short_repr(name)} has two labels in column "
                f"{short_repr(column.name)}, {short_repr(cells[other])} here and "
                f"{short_repr(cells[first])} at {table.place(first)}; correct one, name "
                "another target= (--target) or, to learn a label for each row, add window=30 "
                "(--window 30)"
            )
        rows.append(first)
    return labels_of(column.take(rows), lambda series: table.place(rows[series]))


def _row_labels(table: Table, column: Column) -> list[Any]:
    """A label for each row, or None."""
    labels = column.cells()
    rows = [row for row, label in enumerate(labels) if label is not None]
    for row, label in zip(rows, labels_of(column.take(rows), lambda at: table.place(rows[at]))):
        labels[row] = label
    return labels


def spaced(series: SeriesSet, times: list[float], options: Options) -> SeriesSet:
    """The series with their ordered times, on a grid if there is to be one."""
    if options.step:
        return _on_grid(series, times, options.step)
    gaps = list(map(sub, times[1:], times))
    for start in series.starts[1:-1]:
        gaps[start - 1] = math.nan  # from one series to the next
    finite = list(filter(math.isfinite, gaps))
    if 0 in gaps:
        series.steps.note(
            f"{series.steps.place(gaps.index(0) + 1)} has the same time stamp as the step "
            "before; such rows keep the file's order"
            + (", and id= (--id) tells series apart" if len(series) == 1 else "")
        )
    elif options.counts_steps and finite and max(finite) > 1.1 * min(finite):
        series.steps.note(
            f"the times are unevenly spaced, from {rounded(min(finite))} to "
            f"{rounded(max(finite))} apart, but each row counts as one step; "
            "step= (--step) puts them on a grid"
        )
    return SeriesSet.of(series.steps, series.starts, series.ids, array("d", times))


def _on_grid(series: SeriesSet, times: list[float], step: float) -> SeriesSet:
    """Each row at the grid point nearest to it, counting from its series' first time."""
    spans = list(zip(series.starts, series.starts[1:]))
    extents = [(times[stop - 1] - times[start]) / step for start, stop in spans]
    most = min(
        MAX_GRID_STRETCH * len(times), max(MAX_GRID_CELLS // len(series.names), 2 * len(times))
    )
    if not sum(extents) <= most:
        raise InputError(
            f"a step of {step:g} spreads {len(times):,} rows over more than {most:,} steps; choose "
            "a larger step= (--step), which for dates is in seconds or has a unit, as in 5min or 1d"
        )
    starts = [0, *accumulate(int(extent + 0.5) + 1 for extent in extents)]
    rows = [-1] * starts[-1]
    for row, point in enumerate(_grid_points(series.starts, times, step)):
        if rows[point] >= 0:
            raise InputError(
                f"{series.steps.place(row)}: this step and the one before it share a grid "
                "point; choose a smaller step= (--step), or tell series apart with id= (--id)"
            )
        rows[point] = row
    steps = series.steps.with_columns(
        (_padded(c).take(rows) for c in series.steps.columns), step=step
    )
    steps.lines = steps.lines and pick(steps.lines, list(accumulate(rows, max)))
    lengths = zip(series.starts, map(sub, starts[1:], starts))
    grid = array("d", [times[start] + k * step for start, length in lengths for k in range(length)])
    return SeriesSet.of(steps, starts, series.ids, grid)


def _grid_points(starts: Sequence[int], times: list[float], step: float) -> list[int]:
    """Each row's position on the grids of all the series, laid end to end."""
    points: list[int] = []
    for start, stop in zip(starts, starts[1:]):
        offset = points[-1] + 1 if points else 0
        points += [offset + int((time - times[start]) / step + 0.5) for time in times[start:stop]]
    return points


def _padded(column: Column) -> Column:
    """The column with a missing value at its end, where row -1 finds it."""
    return column.refilled(column.stored + array(column.stored.typecode, [column.MISSING]))
