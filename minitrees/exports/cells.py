"""The model's way of reading a cell (data/matching.py), as look-up tables for SQL and C.

Those languages can be trusted to lower only the letters of ASCII. So a category that has other
letters is listed with each of them in either case.
"""

from __future__ import annotations

from itertools import product
from typing import Any

from ..data.columns import OTHERS, Category, Field
from ..data.matching import category_table, fold, missing_cells, spellings
from ..models.abridged import abridged, named_in
from ..tree.ensemble import TreeEnsemble
from .shapes import Tables

_MOST_MIXED = 4  # A text with more such letters is listed only in the cases that people write.


class Reading:
    """How to read one column. A text is looked up as written, then folded, then as missing."""

    def __init__(self, field: Field, missing: frozenset[Any], minds_missing: bool) -> None:
        self.name, self.field = field.name, field
        self.date: str = getattr(field.name, "column", "")  # the column that it is a part of
        self.part: str = getattr(field.name, "part", "")
        self.categories = [category for category in field.categories if category not in OTHERS]
        self.table = category_table(self.categories, field.exact)
        self.minds_missing = minds_missing  # whether a test tells it from an unknown category
        self.missing_numbers = sorted(
            cell for cell in missing.difference(self.categories) if not isinstance(cell, str)
        )

    def as_written(self) -> dict[str, Category]:
        """The categories that folding would not find."""
        found = {} if self.field.exact else self.table
        return {str(c): c for c in self.categories if found.get(fold(c)) != c}

    def folded(self) -> dict[str, Category]:
        """The category that each text means, once it is trimmed and lowered."""
        return {
            form: category
            for category in ([] if self.field.exact else self.categories)
            for spelling in (*spellings(category), str(category).strip(" \t\r\n"))
            if self.table.get(spelling.lower()) == category
            for form in _in_any_case(spelling)
        }


def readings(ensemble: TreeEnsemble) -> list[Reading]:
    """One for each column that the model's tests use."""
    used = tuple(field for field in ensemble.schema.fields if field.name in ensemble.features)
    schema = abridged(ensemble.schema._replace(fields=used), named_in(ensemble))
    missing = missing_cells(schema.missing)
    has_categories = not schema.series and any(field.categories for field in used)
    tests: Any = Tables(ensemble).tests if has_categories else ()
    minding = {test.feature for test in tests if None in getattr(test, "cells", ())}
    return [Reading(f, missing, schema.series or f.name in minding) for f in schema.fields]


def missing_words(ensemble: TreeEnsemble) -> list[str]:
    return sorted(cell for cell in missing_cells(ensemble.schema.missing) if isinstance(cell, str))


def _in_any_case(text: str) -> list[str]:
    """What lowering only the ASCII letters can make of this text, in whatever case it comes."""
    cases = [[c] if c.isascii() else list(dict.fromkeys([c, c.upper()])) for c in text]
    forms = [text, text.upper(), text.title(), text.capitalize()]
    if sum(len(both) > 1 for both in cases) <= _MOST_MIXED:
        forms = list(map("".join, product(*cases)))
    alike = (form for form in forms if form.lower() == text.lower())  # "ß" is not "SS"
    return ["".join(c.lower() if c.isascii() else c for c in form) for form in alike]
