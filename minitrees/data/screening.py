"""Keeping ids and dates out of training, where a tree would learn them by heart."""

from __future__ import annotations

import math
import re

from .columns import CategoricalColumn, Column, NumericColumn, blank
from .schema import option, shown
from .table import Table

_ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|uid|idx)|id[ _.-].*|index|key|#|nr?o?\.|no|nr|unnamed: \d+"
    r"|(?:row|case|record|sample|serial|obs)[ _.-]?(?:id|no\.?|nr|num|number|names?)?)|.*[a-z]I[dD]"
)
_DATE = re.compile(
    r"(?i)(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9}\.? \d\d?, \d{4})(?:[ T,].*)?"
)
_FEW = 12  # so few categories do no harm, whatever they are
_MANY = 200  # so many are worth a note


def screened(table: Table) -> Table:
    """The table with its ids, dates and empty columns blanked. They keep their positions."""
    if table.vouched.issuperset(table.names) or table.cache.get("screened") is True:
        return table
    if "screened" not in table.cache:
        reasons = [
            None if c.name in table.vouched else _if_empty(c) or objection(c) for c in table.columns
        ]
        result = table
        if any(reasons):
            pairs = zip(table.columns, reasons)
            result = table.with_columns(blank(c.name, len(c)) if why else c for c, why in pairs)
        for column, reason in zip(table.columns, reasons):
            count = len(column.field.categories)
            if reason:
                result.note(f"column {shown(column.name)} is ignored: {reason}")
            elif count > _MANY and column.name not in table.vouched:
                result.note(f"column {shown(column.name)} has {count:,} categories")
        result.vouched = frozenset(table.names)  # parts of it, such as folds, are not judged anew
        table.cache["screened"] = result is table or result
        return result
    return table.cache["screened"]  # type: ignore[no-any-return]


def is_dates(column: Column) -> bool:
    cells = column.field.categories
    return bool(cells) and all(isinstance(cell, str) and _DATE.fullmatch(cell) for cell in cells)


def _if_empty(column: Column) -> str | None:
    empty = isinstance(column, NumericColumn) and all(map(math.isnan, column.values))
    return "it is empty" if empty and len(column) > _FEW else None


def objection(column: Column) -> str | None:
    """Why a model should not learn from this column, if it should not."""
    if isinstance(column, NumericColumn):
        return _objection_to_numbers(column)
    kind = _kind_of_text(column) if len(column.categories) > _FEW else None
    return kind and f"it {kind}; to use it, pass {option('categorical', [column.name])}"


def _objection_to_numbers(column: NumericColumn) -> str | None:
    values = column.values
    suspect = _ID_NAME.fullmatch(column.name) and all(map(float.is_integer, values))
    if not suspect or len(set(values)) <= max(3, len(values) / 2):
        return None
    keep = option("numeric", [column.name])
    return f"it looks like an id or a row number; to use it, rename it or read it with {keep}"


def _kind_of_text(column: CategoricalColumn) -> str | None:
    if is_dates(column):
        return "holds dates"
    distinct = len(set(column.codes) - {-1})
    present = len(column) - column.codes.count(-1)
    if distinct == present > _FEW or distinct > max(50, present / 2):
        return f"looks like an id or free text, with {distinct:,} values in {present:,} rows"
    return None
