"""Keeping ids and dates out of training, where a tree would learn them by heart."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..core.text import short_repr
from .cells import conform_column, far_outnumber
from .columns import CategoricalColumn, Column, Field, NumericColumn, blank, is_empty
from .dates import TIME_NAME, are_dates
from .ranges import suspect_code
from .schema import option
from .spelling import MISSING_AMONG_NUMBERS, are_codes, numbers_among
from .table import Table

ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|uid|idx)|id[ _.-].*|index|key|#|unnamed: \d+"
    r"|(?:row|case|record|sample|serial|obs)[ _.-]?(?:id|no\.?|nr|num|number|names?)?)|.*[a-z]I[dD]"
)
_FEW = 12  # so few categories do no harm, whatever they are
_MANY = 200  # so many are worth a note


def screened(table: Table) -> Table:
    """The table with its ids, dates and empty columns blanked. They keep their positions."""
    if table.screened:
        return table
    if "screened" not in table.cache:
        notes: list[str] = []
        columns = [c if c.name in table.keep else _screen(c, table, notes) for c in table.columns]
        result = table if columns == list(table.columns) else table.with_columns(columns)
        result.screened = True  # so that its parts, such as folds, are not judged
        for note in notes:
            result.note(note)
        if result is table:
            return table
        table.cache["screened"] = result
    return table.cache["screened"]  # type: ignore[no-any-return]


def _screen(column: Column, table: Table, notes: list[str]) -> Column:
    name = short_repr(column.name)
    if _spells_numbers(column):
        column = conform_column(column, Field(column.name, "numeric"), table.schema, table.place)
        notes.append(f"column {name} holds numbers as text, and is read as numbers")
    reason = ignore_reason(column, table, notes)
    if reason:
        notes.append(f"column {name} is ignored: {reason}")
        return blank(column.name, len(column))
    if len(column.field.categories) > _MANY:
        notes.append(f"column {name} has {len(column.field.categories):,} categories")
    return column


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


def _spells_numbers(column: Column) -> bool:
    """Whether numbers are held as text, as in a data frame whose file had a stray word."""
    texts = {c for c in column.field.categories if isinstance(c, str)} - MISSING_AMONG_NUMBERS
    if len(texts) <= _FEW:
        return False
    numbers = numbers_among(texts)
    return far_outnumber(len(numbers), len(texts - numbers)) and not are_codes(numbers)


def ignore_reason(column: Column, table: Table, notes: list[str]) -> str | None:
    """Why a model should not learn from this column, if it should not. Doubts go to `notes`."""
    name = column.name
    if len(column) > _FEW and is_empty(column):
        return "it is empty"
    if not isinstance(column, NumericColumn):
        kind = unlearnable_text(column)
        return kind and f"it {kind}; to use it, pass {option('categorical', [name])}"
    if table.source and (remark := suspect_code(column)):
        notes.append(remark)
    values, named_as_id = column.values, ID_NAME.fullmatch(name) is not None
    whole = len(values) > (3 if named_as_id else _FEW) and all(map(float.is_integer, values[:100]))
    if not whole or len(set(values[:100])) < len(values[:100]) or len(set(values)) < len(values):
        return None
    # A file has whatever was exported, but data in Python has the features that were chosen.
    suspect = len(table.columns) > 1 and not TIME_NAME.fullmatch(name)
    if suspect and table.lines and _counts_rows(values, table.lines, named_as_id):
        return f"it counts the rows; to use it, pass {option('numeric', [name])}"
    if named_as_id:
        notes.append(
            f"column {short_repr(name)} looks like an id; if it is one, leave it out (--drop)"
        )
    return None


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
