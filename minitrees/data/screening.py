"""Keeping dates and row numbers out of training, where a tree would learn them by heart."""

from __future__ import annotations

import re
from collections import Counter

from ..core.parts import has, optional
from ..core.text import short_repr
from .cells import conform_column, far_outnumber
from .columns import CategoricalColumn, Column, Field, NumericColumn, blank, is_empty
from .dates import are_dates
from .schema import option
from .spelling import MISSING_AMONG_NUMBERS
from .table import Table

_NUMERAL = re.compile(r" *[-+]?[$€£]?(\d+(,\d{3})*(\.\d*)?|\.\d+|[\d.]+,\d+)([eE][-+]?\d+)?%? *")
_CODE = re.compile(r"0\d|\d{16}")
_FEW = 12  # so few categories do no harm, whatever they are
_MANY = 200  # so many are worth a note


def screened(table: Table) -> Table:
    """The table with its ids, dates and empty columns blanked. They keep their positions."""
    if table.screened:
        return table
    if "screened" in table.cache:
        return table.cache["screened"]  # type: ignore[no-any-return]
    notes: list[str] = []
    columns = [c if c.name in table.keep else _screen(c, table, notes) for c in table.columns]
    result = table if columns == list(table.columns) else table.with_columns(columns)
    if has("io") and result is not table:  # A model must remember that 12 came as 12%.
        pairs = zip(result.schema.fields, table.columns)
        fields = (f._replace(percent=f.percent or _in_percent(given)) for f, given in pairs)
        result.schema = result.schema._replace(fields=tuple(fields))
    if table.schema.dates:
        result = optional("io.date_features").taken_apart(result)
    result.screened = True  # so that its parts, such as folds, are not judged
    for note in notes:
        result.note(note)
    if result is not table:
        table.cache["screened"] = result
    return result


def _screen(column: Column, table: Table, notes: list[str]) -> Column:
    name = short_repr(column.name)
    if _spells_numbers(column):
        field = Field(column.name, "numeric", percent=_in_percent(column) if has("io") else False)
        column = conform_column(column, field, table.schema, table.place)
        notes.append(f"column {name} holds numbers as text, and is read as numbers")
    reason = ignore_reason(column, table, notes) if has("listen") else None
    # Splits pool rare categories, so ids do no harm. Only a file loses a column of mere ids.
    if _is_blank(column) or _holds_dates(column) or (table.source and reason and _is_id(column)):
        notes.append(f"column {name} is ignored: {reason}")
        return blank(column.name, len(column))
    if reason:
        notes.append(f"no model but ID3 learns from the rare values of column {name}: {reason}")
    elif len(column.field.categories) > _MANY:
        notes.append(f"column {name} has {len(column.field.categories):,} categories")
    return column


def _in_percent(column: Column) -> bool:
    texts = (str(c).strip() for c in column.field.categories if c not in MISSING_AMONG_NUMBERS)
    return all(text.endswith("%") for text in texts) and _spells_numbers(column)


def _is_blank(column: Column) -> bool:
    return len(column) > _FEW and is_empty(column)


def _holds_dates(column: Column) -> bool:
    return len(column.field.categories) > _FEW and are_dates(column.field.categories)


def _is_id(column: Column) -> bool:
    """Whether a column that is in doubt has nothing to learn from: no category with three rows."""
    if isinstance(column, NumericColumn):
        return True
    return max(Counter(code for code in column.codes if code >= 0).values(), default=0) <= 2


def _spells_numbers(column: Column) -> bool:
    """Whether numbers are held as text, as in a data frame whose file had a stray word."""
    texts = {c for c in column.field.categories if isinstance(c, str)} - MISSING_AMONG_NUMBERS
    if len(texts) <= _FEW:
        return False
    numbers = set(filter(_NUMERAL.fullmatch, texts))
    are_codes = all(map(str.isdigit, numbers)) and any(map(_CODE.match, numbers))
    return far_outnumber(len(numbers), len(texts - numbers)) and not are_codes


def ignore_reason(column: Column, table: Table, notes: list[str]) -> str | None:
    """Why a model should not learn from this column, if it should not. Doubts go to `notes`."""
    name = column.name
    if _is_blank(column):
        return "it is empty"
    # A file has whatever was exported, but data in Python has the features that were chosen.
    if isinstance(column, NumericColumn):
        return optional("io.roles").judge_numbers(column, table, notes) if table.source else None
    if 8 <= len(column.categories) == len(column) <= _FEW:  # as many as splits take for names
        notes.append(
            f"no model but ID3 learns from column {short_repr(name)}: its values all differ"
        )
    kind = unlearnable_text(column)
    has_days = not table.schema.series and are_dates(column.categories, clocks=False)
    way = option("dates" if has_days else "categorical", [name])
    return kind and f"it {kind}; to use it, pass {way}"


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
