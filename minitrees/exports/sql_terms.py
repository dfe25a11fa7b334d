"""The parts of a model in SQL: its cells, its tests and its numbers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from ..core.text import exact
from ..tree.ensemble import TreeEnsemble
from ..tree.predicates import InSet, Interval
from . import dates
from .dialects import Dialect, double
from .shapes import Reading, TablesOnly, bounds_of, filled, identifiers, missing_words, readings

_WIDEST_SHIFT = 62  # A power of two must fit in a 64-bit integer.
_LONGEST_DECIMAL = 9  # A longer one is marked as a float, lest DuckDB round it twice.


class Terms(TablesOnly):
    """Reads each of the user's columns once, into a variable, and writes tests of the variables.

    A condition is true if its test holds, and otherwise false or NULL, which WHEN treats alike.
    """

    def __init__(self, ensemble: TreeEnsemble, dialect: Dialect) -> None:
        self.dialect, self.readings = dialect, readings(ensemble)
        fields = [cell.field for cell in self.readings]
        self.texts = {f.name for f in fields if f.holds_text or f.kind == "boolean"}
        # No keyword ends in "_". DuckDB would take a variable for a column of the same name.
        names = [cell.name for cell in self.readings]
        taken = [name.lower()[:-1] for name in names if name.endswith("_")]
        self.order, self.own_missing = ensemble.schema.date_order, ensemble.schema.missing
        self.missing_words = missing_words(ensemble)
        self.dates = {cell.date: cell for cell in self.readings if cell.date}
        stems = identifiers([*names, *(f"text of {date}" for date in self.dates)], taken)
        self.variables = {name: f"{stem}_" for name, stem in stems.items()}
        self.condition: Callable[[Any], str] = cache(lambda test: test.accept(self))

    def layers(self) -> list[list[str]]:
        """The columns of the innermost queries, which alone name the user's: dates, then cells."""
        texts = [
            dates.sql_text(self.dialect, date, self.order)
            + f" AS {self.variables[f'text of {date}']}"
            for date in self.dates
        ]
        cells, explained = [], set()
        for why, value, name in sorted(map(self._read, self.readings), key=lambda read: read[0]):
            comment = "" if why in explained else f"/* {why} */\n  "
            cells.append(f"{comment}{value} AS {self.variables[name]}")
            explained.add(why)
        return [texts, cells]

    def opening(self) -> str:
        """The one list of the words for a missing category or date, if it is needed."""
        if not any(c.date or (c.minds_missing and c.name in self.texts) for c in self.readings):
            return ""
        rows = (f"{self.dialect.row}({self.dialect.string(word)})" for word in self.missing_words)
        listing = "\n".join(filled(rows, 9)).removesuffix(",")
        return f"WITH missing (word) AS (VALUES /* words for a missing value */\n{listing})\n"

    def _read(self, cell: Reading) -> tuple[str, str, str]:
        """A comment that says why, the expression that reads a cell, and the feature's name."""
        if cell.date:
            text = self.variables[f"text of {cell.date}"]
            return "Parts of dates.", dates.sql_part(self.dialect, cell.field, text), cell.name
        if cell.name in self.texts:
            return "Categories, spelt as the tests spell them.", self._category(cell), cell.name
        value = self.dialect.number(self.dialect.name(cell.name), self._is_filled(cell.name))
        for marker in cell.missing_numbers:
            value = f"NULLIF({value}, {number(marker)})"
        why = f"Numbers, which may come as text. Any other text {self.dialect.failure}."
        return why, value, cell.name

    def _category(self, cell: Reading) -> str:
        """The category in the model's own spelling, or some other text if no test names it."""
        string, text = self.dialect.string, self.dialect.text(self.dialect.name(cell.name))
        trimmed = self.dialect.trimmed(text)
        lowered, folded = f"LOWER({trimmed})", cell.folded()
        value = text if cell.field.exact else lowered
        if cell.minds_missing:
            value = f"CASE WHEN {trimmed} NOT IN (SELECT word FROM missing) THEN {text} END"
        for key, forms in (lowered, folded), (text, cell.as_written()):
            whens = []
            for form, category in forms.items():
                # Databases lower some letters in ways of their own, so both sides are lowered.
                is_plain = form.isascii() or key == text
                given = string(form) if is_plain else f"LOWER({self.dialect.text(string(form))})"
                if key != value or given != string(str(category)):
                    whens.append(f"WHEN {given} THEN {string(str(category))}")
            if whens:
                listing = "\n".join(filled(whens, 3, " ")).lstrip()
                value = f"CASE {key} {listing}\n    ELSE {value} END"
        return value

    def _is_filled(self, column: str) -> str:
        """Whether a number is there. A word such as NA is, so it stops the query."""
        text, own = self.dialect.text(self.dialect.name(column)), self.own_missing
        return f"{text} NOT IN ({self._strings(['', *own])})" if own else f"{text} <> ''"

    def _strings(self, values: Iterable[Any]) -> str:
        return ", ".join(self.dialect.string(str(value)) for value in values)

    def interval(self, test: Interval) -> str:
        if test.low == test.high:
            return self._or_missing(test, "")
        cell = self.variables[test.feature]
        bounds = [f"{cell} {sign} {number(bound)}" for sign, bound in bounds_of(test)]
        return self._or_missing(test, " AND ".join(bounds) or f"{cell} IS NOT NULL")

    def in_set(self, test: InSet) -> str:
        cell, values = self.variables[test.feature], test.values
        if not values:
            return self._or_missing(test, f"{cell} IS NOT NULL" if test.negated else "")
        is_text = test.feature in self.texts
        listed = self._strings(values) if is_text else ", ".join(map(number, map(float, values)))
        if len(values) == 1:
            return self._or_missing(test, f"{cell} {'<>' if test.negated else '='} {listed}")
        return self._or_missing(test, f"{cell} {'NOT IN' if test.negated else 'IN'} ({listed})")

    def _or_missing(self, test: Interval | InSet, present: str) -> str:
        """The whole condition, from that for a value that is present ("" if none passes)."""
        if not test.missing:
            return present or "1 = 0"
        missing = f"{self.variables[test.feature]} IS NULL"
        return f"({present} OR {missing})" if present else missing


def number(value: float) -> str:
    """A constant that is read as exactly this float.

    SQLite does not always round a decimal to the nearest float. One that lies close to halfway
    between two gets more digits, and a very large or small number is scaled by powers of two.
    """
    if value and not 1e-30 < abs(value) < 1e30:
        fraction, exponent = math.frexp(value)
        shifts, rest = divmod(abs(exponent - 53), _WIDEST_SHIFT)
        factors = [str(2**shift) for shift in [_WIDEST_SHIFT] * shifts + [rest]]
        operator = " * " if exponent > 53 else " / "
        return f"({operator.join([double(str(int(fraction * 2**53))), *factors])})"
    text = exact(value)
    if not _is_clear_of_halfway(text, value):
        return double(f"{value:.17e}")
    return text if len(text) <= _LONGEST_DECIMAL or "e" in text else f"{text}e0"


def _is_clear_of_halfway(text: str, value: float) -> bool:
    """Whether a decimal is within 0.49 steps of its float, worked out in whole numbers."""
    mantissa, _, exponent = text.partition("e")
    whole, _, decimals = mantissa.partition(".")
    power = int(exponent or 0) - len(decimals)
    top, bottom = int(whole + decimals) * 10 ** max(power, 0), 10 ** max(-power, 0)
    numerator, denominator = value.as_integer_ratio()
    error = abs(top * denominator - numerator * bottom) / (bottom * denominator)
    return bool(error <= 0.49 * math.ulp(math.nextafter(value, 0)))
