"""Reading new values with the types that training saw."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

from ..core.errors import InputError
from ..core.events import emit
from ..core.text import listed, short_repr
from .cells import Place, categorical_column, plain, recoded
from .columns import CategoricalColumn, Category, Column, Field, NumericColumn, blank, packed
from .spelling import NUMERIC_GAPS, TRUTH, is_code, number


class CategoryFinder:
    """Finds the known category that a cell means: 7.0 finds "7", and "TRUE" finds True."""

    def __init__(self, known: Sequence[Category]) -> None:
        self.exact = {category: category for category in known}
        self._alike: dict[Any, list[Category]] = {}

    def find(self, cell: Category | None) -> Category | None:
        """The category; None for a gap; or the cell itself, if it is something new."""
        if cell is None or cell in self.exact:
            return cell if cell is None else self.exact[cell]
        if not self._alike:
            for category in self.exact:
                self._alike.setdefault(_meaning(category), []).append(category)
        alike = self._alike.get(_meaning(cell), [])
        # "07" is a code of its own, but a 7 may be "007" after a spreadsheet has had it.
        if len(alike) == 1 and not (isinstance(cell, str) and is_code(cell)):
            return alike[0]
        return None if cell in NUMERIC_GAPS or not self.exact else cell


def _meaning(cell: Category) -> Category:
    if not isinstance(cell, str):
        return cell
    text = normalize("NFC", cell).strip().casefold()
    if text.isascii() and text.isdigit() and len(text) < 100:
        return int(text)  # exactly, since long codes differ in digits that a float lacks
    value = number(text)
    value = number(text, ",") if value is None else value
    return TRUTH.get(text, text) if value is None else value


def as_number(cell: Any) -> float:
    """A cell of a numeric column as a float, with NaN for a gap."""
    value = plain(cell)
    if value is None or (isinstance(value, str) and value.strip() in NUMERIC_GAPS):
        return math.nan
    try:
        result = float(value)
    except (ValueError, OverflowError):
        raise InputError(
            f"{short_repr(value)} is not a number, but the column is numeric"
        ) from None
    if math.isinf(result):
        raise InputError("the value is infinite")
    return result


def conformed(column: Column, field: Field, place: Place) -> Column:
    """The column with the field's name and type. New categories come after the known ones."""
    if field.ignored:
        return column if column.field == field else blank(field.name, len(column))
    if field.kind == "numeric":
        if isinstance(column, CategoricalColumn):
            return NumericColumn(field.name, _numbers_of(column, place))
        return column if column.name == field.name else NumericColumn(field.name, column.values)
    if isinstance(column, NumericColumn):
        column = categorical_column(column.name, column.cells())
    known = field.categories
    same_kind = column.field.kind == field.kind  # (0, 1) equals (False, True)
    if column.field == field:
        return column
    meant = list(map(CategoryFinder(known).find, column.categories))
    categories = tuple(dict.fromkeys([*known, *(cell for cell in meant if cell is not None)]))
    if same_kind and column.name == field.name and categories == column.categories:
        return column
    if unseen := categories[len(known) :]:
        emit("note", f"column {short_repr(field.name)}: training never saw {listed(unseen, 5)}")
    code_of: dict[Any, int] = {category: code for code, category in enumerate(categories)}
    codes = recoded(column.codes, (code_of.get(cell, -1) for cell in meant))
    return CategoricalColumn(field.name, codes, categories)


def _numbers_of(column: CategoricalColumn, place: Place) -> array[float]:
    value_of = {-1: math.nan}
    for code in dict.fromkeys(column.codes):
        try:
            if code >= 0:
                value_of[code] = as_number(column.categories[code])
        except InputError as error:
            where = place(column.codes.index(code))
            raise InputError(f"{where}, column {short_repr(column.name)}: {error}") from None
    return packed("d", list(map(value_of.__getitem__, column.codes)))
