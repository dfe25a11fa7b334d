"""From a table with one row per time step to a set of series."""

from __future__ import annotations

import math
import re
from array import array
from collections.abc import Sequence
from itertools import accumulate, compress, count
from operator import itemgetter, ne, sub
from typing import Any

from ..core.errors import InputError
from ..core.text import exact, listed, rounded, short_repr
from ..data.cells import categorical_column, labels_of, whole_if_possible
from ..data.columns import CategoricalColumn, Column, NumericColumn, refilled, store
from ..data.schema import option
from ..data.screening import date_and_clock, is_calendar, objection, time_columns
from ..data.series import SeriesSet
from ..data.table import Table
from .times import are_compact_dates, evident_order, parse_times

TIME_JOINT = " + "  # in the name of a time that is made of two columns
MAX_GRID_CELLS = 50_000_000
MAX_GRID_STRETCH = 1000  # steps per row of the file


def gather_series(
    table: Table, id: Any, time: Any, target: Any, step: float | None, date_order: str | None
) -> tuple[SeriesSet, list[Any] | None]:
    """Group rows by `id` and order them by `time`. None asks to find a column; False means none."""
    if time is not False:
        table, time = _with_whole_time(table, time)
    id_column = None if id is None or id is False else table.column(id)
    groups, ids = _groups(table, id_column)
    time_column = _find_time(table, id_column, target) if time is None else _named(table, time)
    times = _times(table, time_column, date_order) if time_column else None

    order = sorted(range(len(table)), key=times.__getitem__) if times else list(range(len(table)))
    order.sort(key=groups.__getitem__)
    if order != list(range(len(table))):
        table = table.take(order)
        groups = sorted(groups)
        times = times and list(map(times.__getitem__, order))
    starts = [0, *compress(count(1), map(ne, groups, groups[1:])), len(table)]

    id, time = (column.name if column else None for column in (id_column, time_column))
    target_column = (
        _find_target(table, starts, [id, time]) if target is None else _named(table, target)
    )
    target = target_column.name if target_column else None
    roles = [name for name in (id, time, target) if name is not None]
    if len(set(roles)) < len(roles):
        raise InputError(f"the id, the time and the target must differ, but are {listed(roles)}")
    labels = _labels(table, target_column, starts, ids) if target_column else None
    channels = [column for column in table.columns if column.name not in roles]
    if time_column and not date_order:
        date_order = evident_order(time_column.field.categories)
    how_read = {"id": id, "time": time, "target": target, "step": step, "date_order": date_order}
    steps = table.with_columns(channels, **how_read)
    if labels:
        steps = _without_ids(steps, starts)
    if step and not times:
        raise InputError("step= (--step) needs a time column; name it with time= (--time)")
    series = SeriesSet.of(steps, starts, ids)
    return (spaced(series, times, step) if times else series), labels


def _named(table: Table, name: Any) -> Column | None:
    return None if name is False else table.column(name)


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
    return list(map(rank.__getitem__, cells)), ids


def _natural(name: Any) -> tuple[Any, ...]:
    """A key by which run2 comes before run10."""
    if not isinstance(name, str):
        return (name,)
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(30), name), name


def _with_whole_time(table: Table, time: Any) -> tuple[Table, Any]:
    """Join a column of dates and one of clock times: either alone would misorder the steps."""
    if not (halves := date_and_clock(table)):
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


def _find_time(table: Table, id: Column | None, target: Any) -> Column | None:
    """The only column that looks like time and varies within series."""
    taken = [id, None if target is None else _named(table, target)]
    keys = store(id) if id else [0] * len(table)
    found = [c for c in time_columns(table) if c not in taken and _could_be_time(c, keys)]
    if len(found) > 1:
        raise InputError(
            f"{table.source}: the time could be any of {listed([c.name for c in found])}; "
            f"choose one, as in {option('time', found[0].name)}"
        )
    if found:
        table.note(
            f"column {short_repr(found[0].name)} orders the steps; time= (--time) names another"
        )
        return found[0]
    table.note(
        "there is no time column, so steps are in the file's order; time= (--time) names one"
    )
    return None


def _could_be_time(column: Column, ids: Sequence[Any]) -> bool:
    steps = list(zip(ids, store(column)))
    if column.name == "T" and 2 * len(set(store(column))) > len(column):
        # Unless it rises, a T that the series do not share is more likely a temperature.
        return sorted(steps) == sorted(steps, key=itemgetter(0))
    return len(set(steps)) > len(set(ids))


def _times(table: Table, column: Column, date_order: str | None) -> list[float]:
    cells = column.cells()
    if None in cells:
        where = table.place(cells.index(None))
        raise InputError(f"{where}: the time {short_repr(column.name)} is missing")
    if isinstance(column, NumericColumn) and not are_compact_dates(map(exact, cells)):
        return cells
    distinct = list(dict.fromkeys(cells))
    texts = [str(whole_if_possible(cell)) for cell in distinct]
    times = parse_times(texts, date_order, lambda at: table.place(cells.index(distinct[at])))
    return list(map(dict(zip(distinct, times)).__getitem__, cells))


def _values_within(column: Column, start: int, stop: int) -> set[Any]:
    """The distinct values or codes in some rows, without the gaps."""
    if isinstance(column, NumericColumn):
        return set(filter(math.isfinite, column.values[start:stop]))
    return set(column.codes[start:stop]) - {-1}


def _could_be_target(column: Column, starts: Sequence[int]) -> bool:
    """Whether a column varies between series but not within them.

    A few faults are allowed, so that one wrong label is reported and not taken for a channel.
    """
    n_series = len(starts) - 1
    faults_left = n_series // 10
    if isinstance(column, CategoricalColumn) and n_series > 2:
        faults_left += 1
    seen: set[Any] = set()
    for start, stop in zip(starts, starts[1:]):
        values = _values_within(column, start, stop)
        faults_left -= len(values) != 1
        if faults_left < 0:
            return False
        seen |= values if len(values) == 1 else set()
    return len(seen) > 1


def _find_target(table: Table, starts: Sequence[int], taken: list[Any]) -> Column | None:
    found = [c for c in table.columns if c.name not in taken and _could_be_target(c, starts)]
    if len(found) > 1:
        raise InputError(
            f"{table.source}: the target could be any of {listed([c.name for c in found])}; "
            f"choose one, as in {option('target', found[-1].name)}"
        )
    if found:
        table.note(
            f"column {short_repr(found[0].name)} is the target, as it is constant in each series"
        )
    return found[0] if found else None


def _labels(table: Table, column: Column, starts: Sequence[int], ids: list[Any]) -> list[Any]:
    """One label per series. It may stand in all the series' rows or only in some."""
    cells, rows = column.cells(), []
    for name, start, stop in zip(ids, starts, starts[1:]):
        first = next((row for row in range(start, stop) if cells[row] is not None), start)
        if len(_values_within(column, start, stop)) > 1:
            other = next(
                row for row in range(first, stop) if cells[row] not in (None, cells[first])
            )
            raise InputError(
                f"{table.place(other)}: series {short_repr(name)} has two labels in column "
                f"{short_repr(column.name)}, {short_repr(cells[other])} here and {short_repr(cells[first])} at "
                f"{table.place(first)}; correct one, or name another target= (--target)"
            )
        rows.append(first)
    return labels_of(column.take(rows), lambda series: table.place(rows[series]))


def _without_ids(steps: Table, starts: Sequence[int]) -> Table:
    unwanted = []
    for column in steps.columns:
        if column.name in steps.vouched:
            continue
        reason = objection(column)
        if is_calendar(column, starts):
            reason = f"it is a clock; to use it, pass {option('numeric', [column.name])}"
        if reason:
            steps.note(f"column {short_repr(column.name)} is ignored: {reason}")
            unwanted.append(column.name)
    return steps.drop(unwanted)


def spaced(series: SeriesSet, times: list[float], step: float | None) -> SeriesSet:
    """Check each series' ordered times, and put the steps on a grid if there is to be one."""
    gaps = list(map(sub, times[1:], times))
    for start in series.starts[1:-1]:
        gaps[start - 1] = math.nan  # from one series to the next
    if 0 in gaps:
        advice = "remove the duplicate, or keep the file's order with time=False (--no-time)"
        raise _clash(series, gaps.index(0), f"have the same time stamp; {advice}")
    if step:
        return _on_grid(series, times, step)
    gaps = list(filter(math.isfinite, gaps))
    if gaps and max(gaps) > 1.01 * min(gaps):
        series.steps.note(
            f"the times are unevenly spaced, from {rounded(min(gaps))} to {rounded(max(gaps))} "
            "apart, but each row counts as one step; step= (--step) puts them on a grid"
        )
    return series


def _clash(series: SeriesSet, row: int, cause: str) -> InputError:
    if len(series) == 1:
        cause += ", or name the column that tells series apart with id= (--id)"
    here, there = series.steps.place(row + 1), series.steps.place(row).rpartition(", ")[2]
    return InputError(f"{here}: this step and one at {there} {cause}")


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
    for offset, (start, stop) in zip(starts, spans):
        for row in range(start, stop):
            point = offset + int((times[row] - times[start]) / step + 0.5)
            if rows[point] >= 0:
                raise _clash(series, row - 1, "share a grid point; choose a smaller step= (--step)")
            rows[point] = row
    steps = series.steps.with_columns(
        (_with_gap(c).take(rows) for c in series.steps.columns), step=step
    )
    steps.lines = None
    return SeriesSet.of(steps, starts, series.ids)


def _with_gap(column: Column) -> Column:
    """The column with a missing value at its end, where row -1 finds it."""
    gap = array("d", [math.nan]) if isinstance(column, NumericColumn) else array("i", [-1])
    return refilled(column, store(column) + gap)
