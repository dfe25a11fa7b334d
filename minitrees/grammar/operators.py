"""How an operator is written, and what it takes and gives.

The parser, the checker and the printer know no operator by name. Each is handed a table of these
records, so a language is a table, and a plugin adds rows to it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

if TYPE_CHECKING:
    from .expressions import Expression

MAX_WHOLE = 10**9
BRACKETS = "[]"  # an operator with this alias is written [a,b]


class Parameter(NamedTuple):
    """What an operator needs in one place: how to say it, and the kinds of argument that fit.

    A first parameter with a `default` is a subscript. It is written in square brackets after the
    operator's name, and may be left out.
    """

    description: str
    kinds: tuple[str, ...]
    default: Expression = None


# A "measure" and a "verdict" are a number and a truth that a plugin works out.
NUMBERS = ("real", "whole", "negative", "infinity", "-infinity", "truth")
CONDITION = Parameter("a condition", ("condition", "verdict", "name", "truth"))
SIGNAL = Parameter("a signal", ("signal", "name", "measure", *NUMBERS))
NUMBER = Parameter("a number", (*NUMBERS, "name", "measure", "fitted"))
CONSTANT = Parameter("a number", NUMBERS)
WHOLE_NUMBER = Parameter(f"a whole number from 0 to {MAX_WHOLE:,}", ("whole", "fitted"))
TEXT = Parameter("a text in quotes", ("text",))


class Operator:
    """The syntax and types of one operator.

    With a `precedence` it stands between its two operands, or before its only one, and a higher
    precedence binds more tightly. With none it is written as a call, `name(a, b)`.
    """

    name: str
    aliases: tuple[str, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    result = "condition"  # the kind that it gives
    precedence = 0
    associativity = "left"  # or "right", or "none" if it cannot be chained
    regroups = False  # whether (a op b) op c is the same as a op (b op c)
    units: Mapping[str, float] = {}  # with {"h": 3600}, a call on 7200 is written 2h
    reserved = True  # if not, a plugin may use the name for an operator of its own
    phrase = ""  # its English, with {0}, {1}... for the operands
    function: Callable[..., Any] | None = None  # only a plugin's operator has one

    @cached_property
    def has_subscript(self) -> bool:
        return bool(self.parameters) and self.parameters[0].default is not None

    @cached_property
    def is_prefix(self) -> bool:
        return self.precedence > 0 and len(self.parameters) == 1

    def build(self, arguments: list[Expression]) -> Expression:
        """The expression for a call with these arguments. A ValueError says why there is none."""
        return (self.name, *arguments)


Table = Mapping[str, Operator]
AnyOperator = TypeVar("AnyOperator", bound=Operator)


def table_of(operators: Iterable[AnyOperator]) -> dict[str, AnyOperator]:
    """The operators by name. Only the parser knows their aliases."""
    return {operator.name: operator for operator in operators}
