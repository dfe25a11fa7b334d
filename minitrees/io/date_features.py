"""Dates as features: the date itself, its month, its weekday and, with times of day, its hour.

A user's table holds a date column as ISO text, and names it in `schema.dates`. A model sees the
table with that column taken apart into ordinary ones, so no learner knows about dates.

>>> sales = mt.Table({"day": ["5 Jan 2024", "6 Jan 2024", "8 Jan 2024"]}, dates=["day"])
>>> tree = mt.TreeClassifier(prune=False).fit(sales, ["open", "shut", "open"])
>>> print(tree.rules()[0].premises[0])
weekday of day = Sat
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from ..core.checks import check_choice
from ..core.errors import InputError
from ..core.text import short_repr
from ..data.cells import categorical_column, recoded
from ..data.columns import OTHER_TEXT, CategoricalColumn, Column, Field, NumericColumn, packed, pick
from ..data.convert import conform
from ..data.dates import ORDERS, split_clock
from ..data.matching import missing_cells
from ..data.one_case import case_reader
from ..data.schema import Names, Schema, check_distinct
from ..data.table import Table
from .numerals import shapes_of
from .times import day_start, evident_order

EPOCH = datetime(1970, 1, 1)
UNITS = {"day": timedelta(days=1), "second": timedelta(seconds=1)}
_ISO_SHAPES = {"1111-11-11"}, {"1111-11-11 11:11:11"}
CYCLES = {
    "month": tuple("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()),  # noqa: SIM905
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
}


class DatePart(str):
    """The name of a feature that is a `part` of a date `column`.

    The name goes wherever the feature does, so a test can print its threshold as a date. The
    parts "day" and "second" are the date itself, counted from 1970, and keep the column's name.
    """

    column: str
    part: str

    def text(self, number: float) -> str:
        """A value or a threshold. Values are whole, so rounding down changes no test's meaning."""
        if (
            self.part == "hour"
            or not -719162 <= number / (1, 86400)[self.part == "second"] < 2932897
        ):
            return f"{number // 1:.0f}"
        moment = EPOCH + math.floor(number) * UNITS[self.part]
        return str(moment.date() if self.part == "day" else moment)


def parts_of(column: str, timed: bool) -> list[DatePart]:
    names = []
    for part in ("second", *CYCLES, "hour") if timed else ("day", *CYCLES):
        names.append(DatePart(column if part in UNITS else f"{part} of {column}"))
        names[-1].column, names[-1].part = str(column), part
    return names


def to_moment(cell: Any, order: Any, missing: Any, midnight: Any = day_start) -> Any:
    """A cell as the datetime that its own clock showed, whatever the zone, or None if missing."""
    text = str(cell).strip()
    if cell is None or text in missing or cell in missing:
        return None
    if re.fullmatch(r"\d{4}-[01]\d-[0-3]\d( ([01]\d|2[0-3])(:[0-5]\d){2})?", text):  # for speed
        return datetime.fromisoformat(text)
    local = re.sub(r"(:\d\d[^+-]*)[+-]\d\d(:?\d\d)?$", r"\1", text).removesuffix(".0")
    day, clock = split_clock(local.strip())
    starts = {midnight(day, each) for each in ([order] if order else ["dmy", "mdy"])}
    readings = [start for start in starts if start is not None]
    if len(readings) > 1:
        raise ValueError("its day and month could be swapped; pass date_order= (--date-order)")
    if not readings:
        fix = "correct it, or pass date_order= (--date-order) or missing= (--missing)"
        raise ValueError(f"it is no date{f' in the order {order}' if order else ''}; {fix}")
    moment = EPOCH + timedelta(seconds=readings[0] + math.floor(clock))
    # Python takes 55 for 2055, and spreadsheets take it for 1955. Either may be meant.
    if 2040 <= (year := moment.year) < 2069 and str(year) not in day:
        raise ValueError(f"its year could be {year - 100} or {year}; write years with four digits")
    return moment


def date_part(moment: Any, part: str) -> Any:
    """A number, or the name of a month or a weekday."""
    if moment is None:
        return None if part in CYCLES else math.nan
    if part in CYCLES:
        return CYCLES[part][moment.month - 1 if part == "month" else moment.weekday()]
    return float(moment.hour if part == "hour" else (moment - EPOCH) // UNITS[part])


def _moments(table: Table, name: str, schema: Schema) -> tuple[Any, list[Any]]:
    """Each row's code and each code's datetime, so that a date is read only once."""
    column: Any = table.column(name)
    column = column if column.field.categories else categorical_column(name, column.cells())
    if iso := _iso_moments(column, schema):
        return column.codes, iso
    order = schema.date_order or evident_order(column.categories)
    missing, moments, midnight = {*missing_cells(schema.missing), OTHER_TEXT}, [], cache(day_start)
    for code, cell in enumerate(column.categories):
        try:
            moments.append(to_moment(cell, order, missing, midnight))
        except (ValueError, OverflowError) as error:
            place = f"{table.place(column.codes.index(code))}: " if code in column.codes else ""
            cause = f"column {short_repr(name)} has {short_repr(cell)}, but {error}"
            raise InputError(place + cause) from None
    return column.codes, moments


def _iso_moments(column: Column, schema: Schema) -> list[datetime]:
    """Each category's datetime, at once, if the column is spelt as `with_dates` would spell it."""
    cells: Any = column.field.categories
    with suppress(TypeError, ValueError):  # `_moments` says which cell is at fault.
        if shapes_of(cells) in _ISO_SHAPES and not any(word in cells for word in schema.missing):
            moments = list(map(datetime.fromisoformat, cells))
            return moments if _are_timed(moments) == (":" in cells[0]) else []
    return []


def _are_timed(moments: Iterable[Any]) -> bool:
    return any(moment and (moment.hour or moment.minute or moment.second) for moment in moments)


def with_dates(table: Table, wanted: Any, order: str | None) -> Table:
    """The table with these columns marked as dates, and spelt in one way."""
    check_choice("date_order", order, (None, *ORDERS))
    columns, chosen = list(table.columns), sorted(Names(table.names).select(wanted))
    respelt = [at for at in chosen if not _iso_moments(columns[at], table.schema)]
    order = order or evident_order(c for at in respelt for c in columns[at].field.categories)
    for at in respelt:
        codes, moments = _moments(table, columns[at].name, table.schema._replace(date_order=order))
        length = None if _are_timed(moments) else len("2024-01-31")
        distinct = categorical_column(columns[at].name, [m and str(m)[:length] for m in moments])
        codes = recoded(codes, distinct.codes)
        columns[at] = CategoricalColumn(distinct.name, codes, distinct.categories)
    dates = tuple(dict.fromkeys([*table.schema.dates, *(columns[at].name for at in chosen)]))
    result = table.with_columns(columns, dates=dates, date_order=order or table.schema.date_order)
    result.keep |= set(dates)
    return result


def taken_apart(table: Table, trained: Schema | None = None) -> Table:
    """The table that a model sees. Months, weekdays and hours come after the other columns."""
    schema, columns = trained or table.schema, {column.name: column for column in table.columns}
    dates = tuple(name for name in schema.dates if name in columns)
    more: list[Column] = []
    for name in dates:
        if isinstance(columns[name].name, DatePart):
            continue
        used = not trained or any(f.used for f in schema.fields if _source(f.name) == name)
        codes, moments = _moments(table, name, schema) if used else ([-1] * len(table), [])
        timed = name in _timed(trained) if trained else _are_timed(moments)
        columns[name], *cycles = (_column(part, codes, moments) for part in parts_of(name, timed))
        more += cycles
    result = table.with_columns([*columns.values(), *more], dates=dates)
    check_distinct(result.names)
    result.keep |= {column.name for column in more}
    return result


def _column(name: DatePart, codes: Any, moments: list[Any]) -> Column:
    values = [date_part(moment, name.part) for moment in (*moments, None)]
    if name.part not in CYCLES:
        return NumericColumn(name, packed("d", pick(values, codes)))
    cycle = CYCLES[name.part]
    positions = [cycle.index(value) if value else -1 for value in values]
    return CategoricalColumn(name, packed("i", pick(positions, codes)), cycle)


def _source(name: str) -> str:
    return getattr(name, "column", name)


def _timed(schema: Schema) -> set[str]:
    return {f.name for f in schema.fields if getattr(f.name, "part", None) == "second"}


def as_given(schema: Schema) -> Schema:
    """The columns that a user gives to a model. A date is any text."""
    used = {_source(field.name) for field in schema.fields if field.used}
    fields = (
        Field(str(field.name), "categorical", (OTHER_TEXT,), exact=True, used=field.name in used)
        if field.name in schema.dates
        else field
        for field in schema.fields
        if _source(field.name) == field.name
    )
    return schema._replace(fields=tuple(fields), dates=())


def conformed(X: Any, schema: Schema) -> Table:
    """`conform`, for a model with dates."""
    is_apart = isinstance(X, Table) and any(isinstance(name, DatePart) for name in X.names)
    if not (is_apart and _timed(X.schema) == _timed(schema)):
        X = conform(X, as_given(schema))
        return taken_apart(X, schema)
    table: Table = X.conformed(schema)
    return table


def dated_case_reader(schema: Schema) -> Callable[[Any], list[Any]]:
    """`case_reader`, for a model with dates."""
    given, missing = as_given(schema), missing_cells(schema.missing)
    read, names = case_reader(given), [field.name for field in given.fields]
    read_apart = case_reader(schema._replace(dates=()))
    used = {field.name for field in given.fields if field.used}

    def read_with_dates(case: Any) -> list[Any]:
        if isinstance(case, Table) and len(case) == 1:
            case = conformed(case, schema).row(0)
        if isinstance(case, dict) and any(isinstance(name, DatePart) for name in case):
            return read_apart(case)
        cells = dict(zip(names, read(case)))
        for name in schema.dates:
            try:
                cell = cells[name] if name in used else None
                cells[name] = to_moment(cell, schema.date_order, missing)
            except (ValueError, OverflowError) as error:
                cause = f"column {short_repr(name)} has {short_repr(cells[name])}, but {error}"
                raise InputError(cause) from None
        return [
            date_part(cells[name.column], name.part) if isinstance(name, DatePart) else cells[name]
            for name, *_ in schema.fields
        ]

    return read_with_dates


def restored(schema: Schema, damaged: Callable[[str], Exception]) -> Schema:
    """A saved schema, with its names made parts of dates again."""
    fields = {field.name: field for field in schema.fields}
    hours = [name for name in schema.dates if f"hour of {name}" in fields]
    parts = [part for name in schema.dates for part in parts_of(name, name in hours)]
    for name in parts:
        if name not in fields or fields[name][1:3] != _column(name, [], []).field[1:3]:
            raise damaged(f"it lacks the part {short_repr(name)} of a date")
        fields[name] = fields[name]._replace(name=name)
    return schema._replace(fields=tuple(fields.values()))
