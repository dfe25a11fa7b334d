"""Keeping ids and dates out of training, where a tree would learn them by heart."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import count, groupby
from operator import eq

from ..core.errors import InputError
from ..core.text import short_repr
from .cells import far_outnumber
from .columns import CategoricalColumn, Column, Field, NumericColumn, blank, is_empty, store
from .matching import conformed
from .schema import option
from .spelling import NUMERIC_GAPS, are_codes, numbers_among
from .table import Table

_ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|uid|idx)|id[ _.-].*|index|key|#|unnamed: \d+"
    r"|(?:row|case|record|sample|serial|obs)[ _.-]?(?:id|no\.?|nr|num|number|names?)?)|.*[a-z]I[dD]"
)
_NUMBERING_NAME = re.compile(r"(?i)(?:.*[ _.-])?(?:no|nr|num|number|#)\.?")  # an id if all differ
_SERIES_NAME = re.compile(r"(?i)recording|run|series|session|trial|sequence")
_TIME_NAME = re.compile(
    r"(?i)(?:t|ts|time|step|frame|tick|cycle|date|day|time[ _]?(?:stamp|step|point)|date[ _]?time)"
    r"(?:[ _][(\[]?(?:s|ms|us|ns|sec|min|h|utc|idx|index)[)\]]?)?"
)
_CALENDAR_NAME = re.compile(r"(?i)epoch|unix|time|date|millis|clock|^ts?$")
_DATE = re.compile(
    r"(?i)(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9}\.? \d\d?, \d{4})(?:[ T,].*)?"
    r"|\d\d?:\d\d(?::[\d.]+)?(?: ?[ap]m)?"
)
_FEW = 12  # so few categories do no harm, whatever they are
_MANY = 200  # so many are worth a note


def screened(table: Table) -> Table:
    """The table with its ids, dates and empty columns blanked. They keep their positions."""
    if table.vouched.issuperset(table.names):
        return table
    if "screened" not in table.cache:
        notes: list[str] = []
        columns = [
            c if c.name in table.vouched else _screen(c, table, notes) for c in table.columns
        ]
        result = table if columns == list(table.columns) else table.with_columns(columns)
        result.vouched = frozenset(table.names)  # parts of it, such as folds, are not judged anew
        for note in notes:
            result.note(note)
        if result is table:
            return table
        table.cache["screened"] = result
    return table.cache["screened"]  # type: ignore[no-any-return]


def _screen(column: Column, table: Table, notes: list[str]) -> Column:
    name = short_repr(column.name)
    if _spells_numbers(column):
        column = conformed(column, Field(column.name, "numeric"), table.place)
        notes.append(f"column {name} holds numbers as text, and is read as numbers")
    reason = "it is empty" if len(column) > _FEW and is_empty(column) else objection(column)
    if reason and isinstance(column, NumericColumn) and not table.source and not is_empty(column):
        # A file has whatever was exported, but data in Python has the features that were chosen.
        notes.append(f"column {name} looks like an id; if it is one, leave it out")
        return column
    if not reason and table.source and column is table.columns[0] and _counts_rows(column):
        if _is_row_number(column, table):
            reason = f"it counts the rows; to use it, pass {option('numeric', [column.name])}"
        elif table.schema.named:
            notes.append(f"column {name} counts the rows; if it is only an id, drop it (--drop)")
    if reason:
        notes.append(f"column {name} is ignored: {reason}")
        return blank(column.name, len(column))
    if len(column.field.categories) > _MANY:
        notes.append(f"column {name} has {len(column.field.categories):,} categories")
    return column


def _counts_rows(column: Column) -> bool:
    if not isinstance(column, NumericColumn) or len(column) <= _FEW:
        return False
    return column.values[0] in (0, 1) and all(map(eq, column.values, count(column.values[0])))


def _is_row_number(counter: Column, table: Table) -> bool:
    """With a name, 1, 2, 3... may be a time, or the dose in a table of one or two features."""
    if not table.schema.named:
        return len(table.columns) > 1
    return len(table.columns) > 2 and not _TIME_NAME.fullmatch(counter.name)


def _spells_numbers(column: Column) -> bool:
    """As a data frame's column does when one cell of its file was not a number."""
    texts = {cell for cell in column.field.categories if isinstance(cell, str)} - NUMERIC_GAPS
    if len(texts) <= _FEW:
        return False
    numbers = numbers_among(texts)
    return far_outnumber(len(numbers), len(texts - numbers)) and not are_codes(numbers)


def _is_dates(column: Column) -> bool:
    cells = column.field.categories
    return bool(cells) and all(isinstance(cell, str) and _DATE.fullmatch(cell) for cell in cells)


def objection(column: Column) -> str | None:
    """Why a model should not learn from this column, if it should not."""
    if isinstance(column, NumericColumn):
        return _objection_to_numbers(column)
    kind = _kind_of_text(column) if len(column.categories) > _FEW else None
    return kind and f"it {kind}; to use it, pass {option('categorical', [column.name])}"


def _objection_to_numbers(column: NumericColumn) -> str | None:
    values = column.values
    if _ID_NAME.fullmatch(column.name):
        is_id = len(set(values)) > max(3, len(values) / 2)
    elif _NUMBERING_NAME.fullmatch(column.name):
        is_id = len(set(values)) == len(values) > _FEW
    else:
        return None
    if not is_id or not all(map(float.is_integer, values)):
        return None
    keep = option("numeric", [column.name])
    return f"it looks like an id or a row number; to use it, rename it or read it with {keep}"


def _kind_of_text(column: CategoricalColumn) -> str | None:
    if _is_dates(column):
        return "holds dates or times"
    distinct = len(set(column.codes) - {-1})
    present = len(column) - column.codes.count(-1)
    if distinct == present > _FEW or distinct > max(50, present / 2):
        return f"looks like an id or free text, with {distinct:,} values in {present:,} rows"
    return None


def time_columns(table: Table) -> list[Column]:
    """The columns that hold dates, or that are named like time and start with digits in them."""
    return [
        column
        for column in table.columns
        if _is_dates(column)
        or (_TIME_NAME.fullmatch(column.name) and re.search(r"\d", str(column.take([0]).cells())))
    ]


def date_and_clock(table: Table) -> tuple[Column, Column] | None:
    """The column of bare dates and that of bare clock times, if there is one of each."""
    times = [
        (column, str(column.field.categories[0])) for column in filter(_is_dates, table.columns)
    ]
    dates = [column for column, first in times if ":" not in first]
    clocks = [column for column, first in times if re.match(r"\d+:", first)]
    return (dates[0], clocks[0]) if len(dates) == len(clocks) == 1 else None


def is_calendar(column: Column, starts: Sequence[int]) -> bool:
    """Whether a channel says when each series was recorded, which would give its label away."""
    if not _CALENDAR_NAME.search(column.name) or not isinstance(column, NumericColumn):
        return False
    series = [column.values[start:stop].tolist() for start, stop in zip(starts, starts[1:])]
    rising = all(values == sorted(values) and values[0] < values[-1] for values in series)
    return rising and len({values[0] for values in series}) > max(2, len(series) / 2)


def check_cases(table: Table, target: str | int | None) -> None:
    """Refuse a file whose rows or last column are evidently not the cases and their target.

    Steps of series that are taken for cases would give test scores that are far too good.
    """
    label, times = table.column(-1 if target is None else target), time_columns(table)[:2]
    others = table.columns if target is None else [label]
    for id in table.columns:
        named = _ID_NAME.fullmatch(id.name) or _SERIES_NAME.fullmatch(id.name)
        if not (named or times) or id in times or not _forms_groups(id):
            continue
        if any(_is_clock(time, id) for time in times):
            series = any(_count_labels(column, id) > 1 for column in others if column is not id)
        else:
            runs = [key for key, _ in groupby(store(id))]
            series = len(runs) == len(set(runs)) and 1 < _count_labels(label, id) < len(runs)
        if series:
            raise InputError(
                f"{table.source} looks like series with one row per step; pass "
                f"{option('id', id.name)}, or to take each row as a case of its own, pass "
                f"{option('drop', [id.name])}"
            )
    if target is None and isinstance(label, CategoricalColumn) and objection(label):
        raise InputError(
            f"{table.source}: the last column, {short_repr(label.name)}, {_kind_of_text(label)}; "
            "name the target with target= (--target)"
        )


def _forms_groups(id: Column) -> bool:
    keys = store(id)
    return all(key % 1 == 0 for key in keys[:100]) and 1 < len(set(keys)) <= len(keys) / 3


def _is_clock(time: Column, id: Column) -> bool:
    """Whether the ids share their times and none repeats one. The first rows may settle it."""
    for size in (min(2000, len(id)), len(id)):
        if len(set(zip(store(id)[:size], store(time)))) < size:
            return False
    return len(set(store(time))) <= 0.75 * len(time)


def _count_labels(column: Column, id: Column) -> int:
    """How many values a column has, if it never varies within an id; otherwise 0."""
    label_of: dict[float, float] = {}
    pairs = zip(store(id), store(column))
    constant = all(label_of.setdefault(key, label) == label for key, label in pairs)
    return len(set(label_of.values())) if constant else 0
