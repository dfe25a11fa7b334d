"""Names, values and tests in SQL, written so that SQLite and PostgreSQL read them alike."""

from __future__ import annotations

import math
from typing import Any

from ..core.errors import InputError
from ..core.text import exact, short_repr
from ..data.schema import Schema
from ..tree.predicates import InSet, Interval
from .shapes import are_words, bounds_of, whole_text

_WIDEST_SHIFT = 62  # a power of two must fit in a 64-bit integer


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


class Values:
    """Writes the labels, categories and tests of one model."""

    def __init__(self, schema: Schema) -> None:
        # In SQLite, TRUE means a column called "true" if there is one.
        shadowed = any(field.name.lower() in ("true", "false") for field in schema.fields)
        self.truths = ("(1 = 0)", "(1 = 1)") if shadowed else ("FALSE", "TRUE")
        self._conditions: dict[Any, str] = {}
        self._words = {field.name for field in schema.fields if are_words(field.categories)}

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

    def condition(self, test: Interval | InSet) -> str:
        """True if the test holds; otherwise false or NULL, which WHEN treats alike."""
        if test not in self._conditions:
            if not test.feature:
                raise InputError("SQL has no way to name a column whose name is empty")
            column = '"' + whole_text(test.feature, "SQL").replace('"', '""') + '"'
            present = (
                self._among(test, column) if isinstance(test, InSet) else _interval(test, column)
            )
            if test.missing:
                present = f"({present} OR {column} IS NULL)" if present else f"{column} IS NULL"
            self._conditions[test] = present or self.truths[0]
        return self._conditions[test]

    def _among(self, test: InSet, column: str) -> str:
        values = list(map(self.literal, test.values))
        if values and test.feature in self._words:  # `predict` takes "Rent " for "rent" too
            column, values = f"LOWER(TRIM({column}))", list(map(str.lower, values))
        if len(values) > 1:
            return f"{column} {'NOT IN' if test.negated else 'IN'} ({', '.join(values)})"
        if values:
            return f"{column} {'<>' if test.negated else '='} {values[0]}"
        return f"{column} IS NOT NULL" if test.negated else ""


def _interval(test: Interval, column: str) -> str:
    if test.low == test.high:
        return ""
    bounds = [f"{column} {sign} {number(bound)}" for sign, bound in bounds_of(test)]
    return " AND ".join(bounds) or f"{column} IS NOT NULL"
