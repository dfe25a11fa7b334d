"""How SQL spells names, values and tests, in a way that SQLite and PostgreSQL read alike."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from ..core.errors import InputError
from ..core.text import exact, short_repr
from ..data.schema import Schema
from ..tree.predicates import InSet, Interval
from .shapes import TablesOnly, are_words, bounds_of, whole_text

_WIDEST_SHIFT = 62  # A power of two must fit in a 64-bit integer.


class Dialect(TablesOnly):
    """Writes the columns, labels, categories and tests of one model.

    A condition is true if its test holds, and otherwise false or NULL, which WHEN treats alike.
    """

    def __init__(self, schema: Schema) -> None:
        # In SQLite, TRUE means a column called "true" if there is one.
        shadowed = any(field.name.lower() in ("true", "false") for field in schema.fields)
        self.truths = ("(1 = 0)", "(1 = 1)") if shadowed else ("FALSE", "TRUE")
        self.words = {field.name for field in schema.fields if are_words(field.categories)}
        self.condition: Callable[[Any], str] = cache(lambda test: test.accept(self))

    def column(self, name: str) -> str:
        if not name:
            raise InputError("SQL has no way to name a column whose name is empty")
        return '"' + whole_text(name, "SQL").replace('"', '""') + '"'

    def literal(self, value: Any) -> str:
        if isinstance(value, str):
            return "'" + whole_text(value, "SQL").replace("'", "''") + "'"
        if isinstance(value, bool):
            return self.truths[value]
        if isinstance(value, float):
            text = number(value)
            return f"{text}.0" if text.lstrip("-").isdigit() else text
        if not -(2**63) < value < 2**63:
            raise InputError(f"{short_repr(value)} is too large a whole number for SQL")
        return str(value)

    def interval(self, test: Interval) -> str:
        if test.low == test.high:
            return self._or_missing(test, "")
        column = self.column(test.feature)
        bounds = [f"{column} {sign} {number(bound)}" for sign, bound in bounds_of(test)]
        return self._or_missing(test, " AND ".join(bounds) or f"{column} IS NOT NULL")

    def in_set(self, test: InSet) -> str:
        column, values = self.column(test.feature), list(map(self.literal, test.values))
        if not values:
            return self._or_missing(test, f"{column} IS NOT NULL" if test.negated else "")
        if test.feature in self.words:  # `predict` takes "Rent " for "rent" too.
            column, values = f"LOWER(TRIM({column}))", list(map(str.lower, values))
        if len(values) == 1:
            return self._or_missing(test, f"{column} {'<>' if test.negated else '='} {values[0]}")
        operator = "NOT IN" if test.negated else "IN"
        return self._or_missing(test, f"{column} {operator} ({', '.join(values)})")

    def _or_missing(self, test: Interval | InSet, present: str) -> str:
        """The whole condition, from that for a value that is present ("" if none passes)."""
        if not test.missing:
            return present or self.truths[False]
        missing = f"{self.column(test.feature)} IS NULL"
        return f"({present} OR {missing})" if present else missing


def double(expression: str) -> str:
    """PostgreSQL would otherwise calculate in decimal, and both would divide whole numbers."""
    return f"CAST({expression} AS DOUBLE PRECISION)"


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
    return text if _is_clear_of_halfway(text, value) else double(f"{value:.18g}")


def _is_clear_of_halfway(text: str, value: float) -> bool:
    """Whether a decimal is within 0.49 steps of its float, worked out in whole numbers."""
    mantissa, _, exponent = text.partition("e")
    whole, _, decimals = mantissa.partition(".")
    power = int(exponent or 0) - len(decimals)
    top, bottom = int(whole + decimals) * 10 ** max(power, 0), 10 ** max(-power, 0)
    numerator, denominator = value.as_integer_ratio()
    error = abs(top * denominator - numerator * bottom) / (bottom * denominator)
    return bool(error <= 0.49 * math.ulp(math.nextafter(value, 0)))
