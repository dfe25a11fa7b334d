"""Expressions as plain nested tuples, `(operator, *arguments)`, and how they print.

A leaf is a number, a name (`str`) or `("text", "some text")`. Plain tuples hash and compare in C,
so an expression is its own cache key.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, TypeVar

from ..core.text import exact
from .operators import BRACKETS, Operator, Table

Expression = Any
Term = TypeVar("Term")

MAX_NESTING = 50
MAX_PARTS = 10_000
_LONGEST_CHAIN = 16

KEYWORDS = ("not", "and", "or", "true", "false", "inf")
NAME = r"[^\W\d]\w*"

FITTED = "?"  # a constant that a grammar leaves open

_CALL = Operator()


class Symbol(str):
    """A name that stands for one of a grammar's rules."""


class Printable(tuple[Any, ...]):
    """An expression that prints as it would be typed."""

    operators: Table

    def __str__(self) -> str:
        return to_text(self, self.operators)


def printable(expression: Expression, operators: Table) -> Expression:
    """The same expression, fit to hand to a user."""
    if isinstance(expression, tuple):
        expression = Printable(expression)
        expression.operators = operators
    return expression


def head(expression: Expression) -> str:
    """The operator, or "" for a name or a number."""
    return expression[0] if isinstance(expression, tuple) else ""


def arguments(expression: Expression) -> tuple[Expression, ...]:
    return expression[1:] if isinstance(expression, tuple) and expression[0] != "text" else ()


def parts(expression: Expression) -> list[Expression]:
    """The expression and everything inside it, from left to right."""
    found, waiting = [], [expression]
    while waiting:
        found.append(part := waiting.pop())
        if isinstance(part, tuple) and part[0] != "text":
            waiting += part[:0:-1]
    return found


def nesting(expression: Expression) -> int:
    return 1 + max(map(nesting, arguments(expression)), default=0)


def rewrite(expression: Expression, rule: Callable[[Expression], Expression]) -> Expression:
    """Apply `rule` to every part, innermost first and from left to right."""
    if isinstance(expression, tuple) and len(expression) > 1 and expression[0] != "text":
        expression = (expression[0], *[rewrite(argument, rule) for argument in expression[1:]])
    return rule(expression)


def joined(terms: Sequence[Term], join: Callable[[Term, Term], Term]) -> Term:
    """A row such as `a or b or c`, from the left. A long row is halved, to keep it shallow."""
    if len(terms) <= _LONGEST_CHAIN:
        return reduce(join, terms)
    half = len(terms) // 2
    return join(joined(terms[:half], join), joined(terms[half:], join))


def row_of(name: str, expression: Expression) -> list[Expression]:
    """The terms that an operator joins, however they are grouped."""
    if head(expression) != name:
        return [expression]
    return row_of(name, expression[1]) + row_of(name, expression[2])


def in_units(number: float, units: Mapping[str, float]) -> tuple[float, str]:
    """A quantity in the largest unit of which it is a whole number, or else in the smallest."""
    for unit, size in units.items():
        if round(round(number / size) * size, 9) == number:
            return round(number / size), unit
    return round(number / size, 9), unit


def quote(text: str, mark: str) -> str:
    def escape(character: str) -> str:
        if character in (mark, "\\"):
            return "\\" + character
        return character if character.isprintable() else f"\\u{{{ord(character):x}}}"

    return mark + "".join(map(escape, text)) + mark


def to_text(expression: Expression, operators: Table, in_grammar: bool = False) -> str:
    """The text that parses back to this expression, with no needless parentheses.

    In a grammar every name is quoted, to tell it from a symbol. An operator that the table lacks
    is written as a call.
    """

    def text(part: Expression) -> str:
        if not isinstance(part, tuple):
            return _leaf_text(part, operators, in_grammar)
        name, *inner = part
        if name == "text":
            return quote(part[1], '"')
        if name == FITTED and not inner:
            return FITTED
        operator = operators.get(name, _CALL)
        if BRACKETS in operator.aliases:
            return f"[{','.join(map(text, inner))}]"
        if operator.units and isinstance(inner[0], (int, float)):
            number, unit = in_units(inner[0], operator.units)
            return exact(number) + unit
        if operator.regroups and joined(row := row_of(name, part), lambda *p: (name, *p)) == part:
            return f" {name} ".join([operand(term, operator.precedence) for term in row])
        if operator.has_subscript and (subscript := inner.pop(0)) != operator.parameters[0].default:
            name += text(subscript) if head(subscript) else f"[{text(subscript)}]"
        if not operator.precedence:
            return f"{name}({', '.join(map(text, inner))})"
        if operator.is_prefix:
            # `not (x < 1)` needs no parentheses, but is easily misread without them.
            return f"{name} {operand(inner[0], math.inf)}"
        left = operand(inner[0], operator.precedence + (operator.associativity != "left"))
        right = operand(inner[1], operator.precedence + (operator.associativity != "right"))
        return f"{left} {name} {right}"

    def operand(part: Expression, least_precedence: float) -> str:
        precedence = operators.get(head(part), _CALL).precedence
        return f"({text(part)})" if 0 < precedence < least_precedence else text(part)

    return text(expression)


def _leaf_text(leaf: str | float, operators: Table, in_grammar: bool) -> str:
    if isinstance(leaf, Symbol):
        return str(leaf)
    if isinstance(leaf, str):
        reserved = leaf.lower() in KEYWORDS or operators.get(leaf, _CALL).precedence
        return quote(leaf, "`") if in_grammar or reserved or not re.fullmatch(NAME, leaf) else leaf
    return str(leaf).lower() if isinstance(leaf, bool) else exact(leaf)
