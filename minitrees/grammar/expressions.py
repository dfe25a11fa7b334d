"""Expressions as plain nested tuples, `(operator, *arguments)`, and how they print.

A leaf is a number, a name (`str`) or `("text", "some text")`. Plain tuples hash and compare in C,
so an expression is its own cache key.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Container, Iterator
from typing import Any

from ..core.text import exact

Expression = Any

MAX_NESTING = 50
MAX_PARTS = 10_000

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
BINDING = {"->": 1, "or": 2, "and": 3, "U": 4, "not": 5, **dict.fromkeys(COMPARISONS, 6), "-": 7}
RIGHT_TO_LEFT = ("->", "U")
KEYWORDS = ("not", "and", "or", "true", "false", "inf")
NAME = r"[^\W\d]\w*"

FITTED = "?"
WHOLE = ("window", 0, math.inf)


class Symbol(str):
    """A name that stands for one of a grammar's rules."""

    def __repr__(self) -> str:
        return f"Symbol({str(self)!r})"


class Printable(tuple):  # type: ignore[type-arg]
    """An expression that prints as it would be typed."""

    __slots__ = ()

    def __str__(self) -> str:
        return show(self)


def printing(expression: Expression) -> Expression:
    return Printable(expression) if isinstance(expression, tuple) else expression


def head(expression: Expression) -> str:
    """The operator, or "" for a name or a number."""
    return expression[0] if isinstance(expression, tuple) else ""


def arguments(expression: Expression) -> tuple[Expression, ...]:
    return () if head(expression) in ("", "text") else tuple(expression[1:])


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and everything inside it, from left to right."""
    yield expression
    for argument in arguments(expression):
        yield from parts(argument)


def nesting(expression: Expression) -> int:
    return 1 + max(map(nesting, arguments(expression)), default=0)


def rewrite(expression: Expression, rule: Callable[[Expression], Expression]) -> Expression:
    """Apply `rule` to every part, innermost first and from left to right."""
    if inner := arguments(expression):
        expression = (expression[0], *[rewrite(argument, rule) for argument in inner])
    return rule(expression)


def quote(text: str, mark: str) -> str:
    def escape(character: str) -> str:
        if character in (mark, "\\"):
            return "\\" + character
        return character if character.isprintable() else f"\\u{{{ord(character):x}}}"

    return mark + "".join(map(escape, text)) + mark


def show(expression: Expression, windowed: Container[str] | None = None) -> str:
    """The text that parses back to this expression, with no needless parentheses.

    A grammar passes the names of the operators that take a window, since there the window
    may be a symbol. It also needs every name quoted, to tell it from a symbol.
    """
    operator, inner = head(expression), list(arguments(expression))
    if not operator:
        return _show_leaf(expression, quoted=windowed is not None)
    if operator == "text":
        return quote(expression[1], '"')
    if operator == "window":
        return f"[{show(inner[0], windowed)},{show(inner[1], windowed)}]"
    name = operator
    if inner and (head(inner[0]) == "window" or operator in (windowed or ())):
        window = inner.pop(0)
        if window != WHOLE:
            text = show(window, windowed)
            name += text if head(window) else f"[{text}]"
    if operator not in BINDING:
        listed = ", ".join(show(argument, windowed) for argument in inner)
        return name if operator == FITTED and not inner else f"{name}({listed})"

    def operand(part: Expression, may_tie: bool) -> str:
        gap = BINDING.get(head(part), math.inf) - BINDING[operator]
        # `not (x < 1)` needs no parentheses, but is easily misread without them.
        bare = (gap > 0 or (gap == 0 and may_tie)) and (operator != "not" or gap == math.inf)
        return show(part, windowed) if bare else f"({show(part, windowed)})"

    if operator == "not":
        return f"not {operand(inner[0], False)}"
    backwards = operator in RIGHT_TO_LEFT
    return f"{operand(inner[0], not backwards)} {name} {operand(inner[1], backwards)}"


def _show_leaf(leaf: str | float, quoted: bool) -> str:
    if isinstance(leaf, Symbol):
        return str(leaf)
    if isinstance(leaf, str):
        plain = re.fullmatch(NAME, leaf) and leaf.lower() not in KEYWORDS and leaf != "U"
        return leaf if plain and not quoted else quote(leaf, "`")
    return str(leaf).lower() if isinstance(leaf, bool) else exact(leaf)
