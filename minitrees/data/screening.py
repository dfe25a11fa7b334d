"""Keeping ids and dates out of training, where a tree would learn them by heart."""

from __future__ import annotations

import re
from itertools import count
from operator import eq

from ..core.text import short_repr
from .cells import conform_column, far_outnumber
from .columns import CategoricalColumn, Column, Field, NumericColumn, blank, is_empty
from .dates import TIME_NAME, are_dates
from .schema import option
from .spelling import MISSING_AMONG_NUMBERS, are_codes, numbers_among
from .table import Table

ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|uid|idx)|id[ _.-].*|index|key|#|unnamed: \d+"
    r"|(?:row|case|record|sample|serial|obs)[ _.-]?(?:id|no\.?|nr|num|number|names?)?)|.*[a-z]I[dD]"
)
_NUMBERING_NAME = re.compile(r"(?i)(?:.*[ _.-])?(?:no|nr|num|number|#)\.?")  # an id if all differ
_FEW = 12  # so few categories do no harm, whatever they are
_MANY = 200  # so many are worth a note


def screened(table: Table) -> Table:
    """The table with its ids, dates and empty columns blanked. They keep their positions."""
    if table.keep.issuperset(table.names):
        return table
    if "screened" not in table.cache:
        notes: list[str] = []
        columns = [c if c.name in table.keep else _screen(c, table, notes) for c in table.columns]
        result = table if columns == list(table.columns) else table.with_columns(columns)
        result.keep = frozenset(table.names)  # so that its parts, such as folds, are not judged
        for note in notes:
            result.note(note)
        if result is table:
            return table
        table.cache["screened"] = result
    return table.cache["screened"]  # type: ignore[no-any-return]


def _screen(column: Column, table: Table, notes: list[str]) -> Column:
    name = short_repr(column.name)
    if _spells_numbers(column):
        column = conform_column(column, Field(column.name, "numeric"), table.place)
        notes.append(f"column {name} holds numbers as text, and is read as numbers")
    reason = "it is empty" if len(column) > _FEW and is_empty(column) else ignore_reason(column)
    if reason and column.field.kind == "numeric" and not table.source and not is_empty(column):
        # A file has whatever was exported, but data in Python has the features that were chosen.
        notes.append(f"column {name} looks like an id; if it is one, leave it out")
        return column
    if not reason and table.source and column is table.columns[0] and _counts_rows(column):
        # With a name, 1, 2, 3... may be a time, or the dose in a table of one or two features.
        named = table.schema.named
        if len(table.columns) > (2 if named else 1) and not TIME_NAME.fullmatch(column.name):
            reason = f"it counts the rows; to use it, pass {option('numeric', [column.name])}"
        elif named:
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


def _spells_numbers(column: Column) -> bool:
    """Whether numbers are held as text, as in a data frame whose file had a stray word."""
    texts = {c for c in column.field.categories if isinstance(c, str)} - MISSING_AMONG_NUMBERS
    if len(texts) <= _FEW:
        return False
    numbers = numbers_among(texts)
    return far_outnumber(len(numbers), len(texts - numbers)) and not are_codes(numbers)


def ignore_reason(column: Column) -> str | None:
    """Why a model should not learn from this column, if it should not."""
    if isinstance(column, CategoricalColumn):
        kind = unlearnable_text(column)
        return kind and f"it {kind}; to use it, pass {option('categorical', [column.name])}"
    values = column.values
    if ID_NAME.fullmatch(column.name):
        is_id = len(set(values)) > max(3, len(values) / 2)
    else:
        numbering = _NUMBERING_NAME.fullmatch(column.name) is not None
        is_id = numbering and len(set(values)) == len(values) > _FEW
    if not is_id or not all(map(float.is_integer, values)):
        return None
    keep = option("numeric", [column.name])
    return f"it looks like an id or a row number; to use it, rename it or read it with {keep}"


def unlearnable_text(column: CategoricalColumn) -> str | None:
    """What the column holds, in words, if that is dates, ids or free text."""
    if len(column.categories) <= _FEW:
        return None
    if are_dates(column.categories):
        return "holds dates or times"
    distinct, present = len(set(column.codes) - {-1}), len(column) - column.count_missing()
    if distinct == present > _FEW or distinct > max(50, present / 2):
        return f"looks like an id or free text, with {distinct:,} values in {present:,} rows"
    return None
