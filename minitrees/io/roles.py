"""Which of a file's columns are the time, the target or only an id, and whether they suit that."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from ..core.errors import InputError
from ..core.text import listed, short_repr
from ..data.cells import categorical_column
from ..data.columns import CategoricalColumn, Column, NumericColumn, pick
from ..data.dates import TIME_NAME, are_dates, split_clock
from ..data.ranges import sample
from ..data.schema import option
from ..data.screening import ignore_reason, unlearnable_text
from ..data.table import Table

_ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|uid|idx)|id[ _.-].*|index|key|#|unnamed: \d+"
    r"|(?:row|case|record|sample|serial|obs)[ _.-]?(?:id|no\.?|nr|num|number|names?)?)|.*[a-z]I[dD]"
)
_SERIES_NAME = r"(?i)recording|run|series|session|trial|sequence"
_TARGET_NAME = r"(?i)(?:.*[ _])?(?:label|class|target|outcome|result)"
_CALENDAR_NAME = r"(?i)epoch|unix|time|date|millis|clock|^ts?$"


def time_columns(table: Table) -> list[Column]:
    """The columns that hold dates, or that are named like a time and start with a digit in them."""
    return [
        column
        for column in table.columns
        if are_dates(column.field.categories)
        or (TIME_NAME.fullmatch(column.name) and re.search(r"\d", str(column.take([0]).cells())))
    ]


def date_and_clock(table: Table) -> tuple[Column, Column] | None:
    """The column of bare dates and that of bare clock times, if there is one of each."""
    first = {c: str(c.field.categories[0]) for c in table.columns if are_dates(c.field.categories)}
    dates = [column for column, text in first.items() if ":" not in text]
    clocks = [column for column, text in first.items() if not split_clock(text)[0]]
    return (dates[0], clocks[0]) if len(dates) == len(clocks) == 1 else None


def find_time(table: Table, id: Column | None, target: Column | None) -> Column | None:
    """The only column that looks like a time and varies within series."""
    ids = id.stored if id else [0] * len(table)
    found = [c for c in time_columns(table) if c not in (id, target) and _could_be_time(c, ids)]
    time = _only(found, "time", table, example=0)
    if time:
        said = f"column {short_repr(time.name)} orders the steps; time= (--time) names another"
    else:
        said = "there is no time column, so steps are in the file's order; time= (--time) names one"
    table.note(said)
    return time


def _could_be_time(column: Column, ids: Sequence[Any]) -> bool:
    steps = list(zip(ids, column.stored))
    if column.name == "T" and 2 * len(set(column.stored)) > len(column):
        # Unless it rises, a T that the series do not share is more likely a temperature.
        return sorted(steps) == sorted(steps, key=itemgetter(0))
    return len(set(steps)) > len(set(ids))


def find_target(table: Table, starts: Sequence[int], taken: Sequence[str | None]) -> Column | None:
    """The only column that varies between series but not within them."""
    found = [c for c in table.columns if c.name not in taken and _could_be_target(c, starts)]
    if target := _only(found, "target", table, example=-1):
        name = short_repr(target.name)
        _check_no_rival(table, target, taken)
        table.note(f"column {name} is the target, as it is constant in each series")
    return target


def _check_no_rival(table: Table, target: Column, taken: Sequence[str | None]) -> None:
    """Labels may change within a series, while a column such as `operator` stays the same."""
    columns = [column for column in table.columns if column.name not in taken]
    if re.fullmatch(_TARGET_NAME, target.name):
        return
    rivals = [column for column in columns if re.fullmatch(_TARGET_NAME, column.name)]
    if columns[-1] is not target and (
        columns[-1].field.categories or len(set(columns[-1].stored)) == 2
    ):
        rivals.append(columns[-1])
    if rivals:
        raise InputError(
            f"{table.source}: the target could be {short_repr(target.name)}, which is constant in "
            f"each series, or {short_repr(rivals[0].name)}, which is not; "
            "name it with target= (--target), and for a label in each row add window= (--window)"
        )


def _could_be_target(column: Column, starts: Sequence[int]) -> bool:
    """A few faults are allowed, so that one wrong label is reported and not taken for a channel."""
    n_series = len(starts) - 1
    faults_left = n_series // 10 + (column.field.kind != "numeric" and n_series > 2)
    seen: set[Any] = set()
    for start, stop in zip(starts, starts[1:]):
        values = distinct_within(column, start, stop)
        faults_left -= len(values) != 1
        if faults_left < 0:
            return False
        seen |= values if len(values) == 1 else set()
    return len(seen) > 1


def distinct_within(column: Column, start: int, stop: int) -> set[Any]:
    """The distinct values or codes in some rows, without the missing ones."""
    return set(filter(math.isfinite, column.stored[start:stop])) - {column.MISSING}


def _only(found: list[Column], role: str, table: Table, example: int) -> Column | None:
    if len(found) > 1:
        raise InputError(
            f"{table.source}: the {role} could be any of {listed([c.name for c in found])}; "
            f"choose one, as in {option(role, found[example].name)}"
        )
    return found[0] if found else None


def without_ids(steps: Table, starts: Sequence[int]) -> Table:
    """The channels, but for those that would tell a model which series it is looking at."""
    unwanted, channels = [], steps.with_columns(steps.columns, series=True)
    for column in steps.columns:
        if column.name in steps.keep:
            continue
        notes: list[str] = []
        reason = ignore_reason(column, channels, notes)
        for note in notes:
            steps.note(note)
        if _is_calendar(column, starts):
            reason = f"it is a clock; to use it, pass {option('numeric', [column.name])}"
        if reason:
            steps.note(f"column {short_repr(column.name)} is ignored: {reason}")
            unwanted.append(column.name)
    return steps.drop(unwanted)


def _is_calendar(column: Column, starts: Sequence[int]) -> bool:
    """Whether a channel says when each series was recorded, which would give its label away."""
    if not re.search(_CALENDAR_NAME, column.name) or not isinstance(column, NumericColumn):
        return False
    series = [column.values[start:stop].tolist() for start, stop in zip(starts, starts[1:])]
    rising = all(values == sorted(values) and values[0] < values[-1] for values in series)
    return rising and len({values[0] for values in series}) > max(2, len(series) / 2)


def check_not_archive(table: Table) -> None:
    """The UCR archive's .tsv files have a label and then a series on each line, and no header."""
    first, last = table.columns[0].stored, table.columns[-1].stored
    if (
        table.schema.named
        or len(table.columns) < (4 if ".tsv" in table.source else 9)
        or any(f.categories for f in table.schema.fields)
    ):
        return
    if all(map(float.is_integer, first)) and 2 * len(set(first)) <= len(set(last)):
        raise InputError(
            f"{table.source} seems to have a label and then a series on each line; use the set's "
            f".ts file or, for a table, name its target, as in {option('target', 'x0')}"
        )


def check_cases(table: Table, target: str | int | None) -> None:
    """Refuse a file whose rows or last column are evidently not the cases and their target.

    Steps of series that are taken for cases would give test scores that are far too good.
    """
    if target is None:
        check_not_archive(table)
    label, times = table.column(-1 if target is None else target), time_columns(table)[:2]
    labels = table.columns if target is None else [label]
    for id in table.columns:
        named = _ID_NAME.fullmatch(id.name) or re.fullmatch(_SERIES_NAME, id.name)
        if not (named or times) or id in times or not _forms_groups(id):
            continue
        if any(_is_clock(time, id) for time in times):
            series = any(_count_labels(column, id) > 1 for column in labels if column is not id)
        else:
            runs = [key for key, _ in groupby(id.stored)]
            series = len(runs) == len(set(runs)) and 1 < _count_labels(label, id) < len(runs)
        if series:
            raise InputError(
                f"{table.source} looks like series with one row per step; pass "
                f"{option('id', id.name)}, or to take each row as a case of its own, pass "
                f"{option('drop', [id.name])}"
            )
    kind = isinstance(label, CategoricalColumn) and target is None and unlearnable_text(label)
    if kind:
        raise InputError(
            f"{table.source}: the last column, {short_repr(label.name)}, {kind}; "
            "name the target with target= (--target)"
        )


def _forms_groups(id: Column) -> bool:
    keys = id.stored
    return all(key % 1 == 0 for key in keys[:100]) and 1 < len(set(keys)) <= len(keys) / 3


def _is_clock(time: Column, id: Column) -> bool:
    """Whether the ids share their times and none repeats one. The first rows may settle it."""
    for size in (min(2000, len(id)), len(id)):
        if len(set(zip(id.stored[:size], time.stored))) < size:
            return False
    return len(set(time.stored)) <= 0.75 * len(time)


def _count_labels(column: Column, id: Column) -> int:
    """How many values a column has, if it never varies within an id; otherwise 0."""
    label_of: dict[float, float] = {}
    pairs = zip(id.stored, column.stored)
    constant = all(label_of.setdefault(key, label) == label for key, label in pairs)
    return len(set(label_of.values())) if constant else 0


def as_target(column: Column, table: Table) -> Column:
    """The column with its labels as they were written, if nothing in it is in doubt."""
    name = column.name
    if name in table.written and table.lines:
        return categorical_column(name, pick(table.written[name], table.lines))
    doubt = suspect_code(column)
    if name in table.twins:
        doubt = (
            f"column {short_repr(name)} has {listed(table.twins[name])}, which are one number; "
            f"if they are different labels, pass {option('categorical', [name])}"
        )
    if doubt and name not in table.keep:
        raise InputError(f"{table.source}: {doubt}, or else {option('numeric', [name])}")
    return column


def judge_numbers(column: NumericColumn, table: Table, notes: list[str]) -> str | None:
    """Why a model should not learn from these numbers, if it should not. Doubts go to `notes`."""
    if remark := suspect_code(column):
        notes.append(remark)
    name, values, first = column.name, column.values, column.values[:100]
    named_as_id = _ID_NAME.fullmatch(name) is not None
    whole = len(values) > (3 if named_as_id else 12) and all(map(float.is_integer, first))
    if not whole or len(set(first)) < len(first) or len(set(values)) < len(values):
        return None
    suspect = len(table.columns) > 1 and not TIME_NAME.fullmatch(name)
    if suspect and table.lines and _counts_rows(values, table.lines, named_as_id):
        return f"it counts the rows; to use it, pass {option('numeric', [name])}"
    if named_as_id:
        notes.append(f"column {short_repr(name)} looks like an id; if it is one, drop it (--drop)")
    return None


def _counts_rows(values: Sequence[float], lines: Sequence[int], named_as_id: bool) -> bool:
    """Whether numbers go up or down by one a row or, under an id's name, only number the rows."""
    in_file = sorted(zip(lines, values))
    steps = [
        (after - before, later - line)
        for (line, before), (later, after) in zip(in_file, in_file[1:])
    ]
    if sum(abs(step) in (1, rows) for step, rows in steps) >= 0.9 * len(steps):
        return True
    return named_as_id and (min(steps)[0] > 0 or max(values) - min(values) == len(steps))


def suspect_code(column: Column) -> str | None:
    """A remark, if many rows have one number such as -200 or 999, far from all the others."""
    values = sample(column, 300)
    for code in values[:1] + values[-1:]:
        like_a_code = code.is_integer() and (code < 0 or not f"{code:.0f}".strip("9"))
        if like_a_code and values.count(code) >= max(3, len(values) / 50):
            rest = sorted(set(values) - {code})
            if len(rest) > 4 and max(rest[0] - code, code - rest[-1]) > 3 * (rest[-1] - rest[0]):
                return (
                    f"column {short_repr(column.name)} has {code:g} in many rows, far from its "
                    f"other values; if it means a missing value, pass "
                    + option("missing", [f"{code:.0f}"])
                )
    return None
