"""Text to syntax trees. One precedence-climbing parser reads formulas and grammars alike.

`_token_pattern` cuts the text into tokens. `Parser.expression` and `Parser._operand` then call each
other to build the tree, and rules.py reads `name = a | b` around them. A window written after an
operator, as in `U[0,5]`, is its subscript.
"""

from __future__ import annotations

import math
import re
from functools import cache, partial
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.text import printable
from .expressions import FITTED, KEYWORDS, MAX_NESTING, NAME, joined
from .operators import BRACKETS, Operator, Table

MAX_CHARACTERS = 100_000

_PUNCTUATION = ("..", "-", "=", "(", ")", "[", "]", ",", ":", "|", "@", FITTED)
_ESCAPE = re.compile(r"\\(?:u\{((?:10|[0-9a-f])?[0-9a-f]{1,4})\}|([\\`'\"]))")
_CONSTANTS = {"true": True, "false": False, "inf": math.inf}
_ADVICE = {
    "&": "write 'and'",
    "|": "write 'or'",
    "!~": "write 'not'",
    "=": "write '==' to compare, or '->' to imply",
    ":": "write a rule as NAME = ...",
    "≤≥≠": "write '<=', '>=' or '!='",
    "“”‘’": "use straight quotes",
    "`\"'": "the quote is never closed",
}


class Node(NamedTuple):
    """A token or a piece of syntax, and where in the text it starts."""

    kind: str  # a group of `_token_pattern`, "call" or "end"
    value: Any
    at: int
    arguments: tuple[Node, ...] = ()
    height: int = 1


class Parser:
    """Reads `text` by a table of operators. `source` names the text in error messages.

    The method is precedence climbing (Richards, "BCPL: the language and its compiler", 1979):
    read an operand, then go on for as long as the next operator binds tightly enough.
    """

    def __init__(self, text: str, source: str, operators: Table) -> None:
        if not isinstance(text, str):
            raise InputError(f"the {source} must be text, not {type(text).__name__}")
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"{source}: longer than the limit of {MAX_CHARACTERS:,} characters")
        self.text = re.sub("\r\n?", "\n", text)
        self.source = source
        aliases = {alias: operator for operator in operators.values() for alias in operator.aliases}
        self.operators = {**aliases, **operators}
        self._units = {unit: operator for operator in operators.values() for unit in operator.units}
        tokens = []
        for match in _token_pattern(tuple(operators)).finditer(self.text):
            if match.lastgroup != "space":
                tokens.append(_token(match))
            if match.lastgroup == "stray":  # an error; and each open quote would rescan the line
                break
        # A stack with the next token on top. The end stands twice, to allow a look past it.
        self._ahead = [Node("end", "", len(self.text.rstrip()))] * 2 + tokens[::-1]

    def error(self, node: Node, diagnosis: str) -> InputError:
        """The diagnosis, with the line, the column and a caret."""
        earlier = self.text[: node.at].split("\n")
        before, after = earlier[-1], self.text[node.at :].partition("\n")[0]
        place = f"{self.source}, line {len(earlier)}, column {len(before) + 1}"
        before, after = (printable(part.replace("\t", " ")) for part in (before[-60:], after[:40]))
        return InputError(f"{place}: {diagnosis}\n  {before}{after}\n  {' ' * len(before)}^")

    def unexpected(self, wanted: str) -> InputError:
        token = self.peek()
        found = "the end" if token.kind == "end" else repr(token.value)
        diagnosis = f"expected {wanted}, but found {found}"
        for marks, advice in _ADVICE.items():
            if token.kind in ("mark", "stray") and token.value in tuple(marks):
                diagnosis += f"; {advice}"
        return self.error(token, diagnosis)

    def peek(self) -> Node:
        return self._ahead[-1]

    def take(self) -> Node:
        return self._ahead.pop()

    def sees(self, mark: str, skip: int = 0) -> bool:
        return self._ahead[-1 - skip][:2] == ("mark", mark)

    def accept(self, mark: str) -> bool:
        return self.sees(mark) and bool(self.take())

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            raise self.unexpected(repr(mark))

    def expression(self, precedence: float = 1, depth: int = 0) -> Node:
        """An operand, then every infix operator that binds at least this tightly."""
        if depth > 2 * MAX_NESTING:  # a level may take an operator and its parentheses
            raise self._too_deep(self.peek())
        left = self._operand(depth + 1)
        while (operator := self._infix()) and operator.precedence >= precedence:
            written = self.take().value
            subscript = self._brackets(depth + 1)
            tighter = operator.precedence + (operator.associativity != "right")
            terms = [left, self.expression(tighter, depth + 1)]
            while operator.regroups and self._infix() is operator:
                self.take()
                terms.append(self.expression(tighter, depth + 1))
            chained = operator.associativity == "none" and self._infix()
            if chained and chained.precedence == operator.precedence:
                raise self.error(self.peek(), "comparisons do not chain; join them with 'and'")
            left = joined(terms, partial(self._joint, written, subscript))
        return left

    def number(self) -> Node:
        start = self.peek()
        sign = -1 if self.accept("-") else 1
        if self.peek().kind != "number":
            raise self.unexpected("a number")
        value = self.take().value
        return Node("number", -value if sign < 0 else value, start.at)

    def _operator(self) -> Operator | None:
        """The operator that the next token spells. A word before `=` starts a new rule instead."""
        kind, value = self.peek()[:2]
        if kind == "mark" or (kind == "name" and not self.sees("=", 1)):
            return self.operators.get(value)
        return None

    def _infix(self) -> Operator | None:
        operator = self._operator()
        return operator if operator and operator.precedence and not operator.is_prefix else None

    def _operand(self, depth: int) -> Node:
        token = self.peek()
        if token.kind == "number" or (self.sees("-") and self._ahead[-2].kind == "number"):
            return self._with_unit(self.number())
        if "-" in self.operators and self.accept("-"):
            zero = Node("number", 0, token.at)
            return self._call("-", token, [zero, self.expression(math.inf, depth)])
        if (operator := self._operator()) and operator.is_prefix:
            self.take()
            return self._call(token.value, token, [self.expression(operator.precedence, depth)])
        if self.accept("("):
            inner = self.expression(1, depth)
            self.expect(")")
            return inner
        if bracketed := self._brackets(depth):
            return bracketed[0]
        may_be_called = token.kind == "name" or any(map(self.sees, (*KEYWORDS, FITTED)))
        if may_be_called and (self.sees("(", 1) or self.sees("[", 1) or self._is_bare_call()):
            self.take()
            subscript = self._brackets(depth)
            if self.sees("(") or not self._starts_operand(0):
                return self._call(token.value, token, subscript + self._list("()", depth))
            operand = self.expression(self.operators["not"].precedence, depth)
            return self._call(token.value, token, [*subscript, operand])
        if self.accept(FITTED):
            return self._call(FITTED, token, [])
        if token.kind in ("name", "quoted", "text", "data"):
            return self.take()
        raise self.unexpected("a name, a number or '('")

    def _is_bare_call(self) -> bool:
        """`always x > 1` needs no parentheses, and binds as `not` does."""
        return self._operator() is not None and self._starts_operand(1)

    def _starts_operand(self, skip: int) -> bool:
        """Whether a token can only begin an operand, where the language has a `not`."""
        kind, value = self._ahead[-1 - skip][:2]
        if "not" not in self.operators or kind not in ("name", "quoted"):
            return "not" in self.operators and self.sees("not", skip)
        joins = kind == "name" and value in self.operators and self.operators[value].precedence
        return not (joins or self.sees("=", skip + 1))

    def _with_unit(self, number: Node) -> Node:
        kind, unit = self.peek()[:2]
        if kind == "name" and unit in self._units and not self.sees("=", 1):
            self.take()
            operator = self._units[unit]
            quantity = number._replace(value=number.value * operator.units[unit])
            return self._call(operator.name, number, [quantity])
        if kind == "name" and self._units and any(self.sees(mark, 1) for mark in ",:]"):
            raise self.error(self.peek(), f"the units are {', '.join(self._units)}, not {unit}")
        return number

    def _brackets(self, depth: int) -> list[Node]:
        """Nothing, `[first,last]`, or `[symbol]` for a rule that derives such pairs."""
        if not (self.sees("[") and BRACKETS in self.operators):
            return []
        start, ends = self.peek(), self._list("[]", depth)
        if len(ends) == 1 and ends[0].kind in ("name", "data"):
            return ends
        if len(ends) != 2:
            raise self.error(start, f"write a {self.operators[BRACKETS].name} as [first,last]")
        return [self._call(BRACKETS, start, ends)]

    def _list(self, brackets: str, depth: int) -> list[Node]:
        self.expect(brackets[0])
        items = [] if self.sees(brackets[1]) else [self.expression(1, depth)]
        while self.accept(",") or (brackets == "[]" and self.accept(":")):
            items.append(self.expression(1, depth))
        self.expect(brackets[1])
        return items

    def _joint(self, operator: str, subscript: list[Node], left: Node, right: Node) -> Node:
        return self._call(operator, left, [*subscript, left, right])

    def _call(self, operator: str, start: Node, arguments: list[Node]) -> Node:
        height = 1 + max((argument.height for argument in arguments), default=0)
        if height > MAX_NESTING:
            raise self._too_deep(start)
        return Node("call", operator, start.at, tuple(arguments), height)

    def _too_deep(self, node: Node) -> InputError:
        return self.error(node, f"nested deeper than the limit of {MAX_NESTING} levels")


@cache
def _token_pattern(operators: tuple[str, ...]) -> re.Pattern[str]:
    signs = [name for name in operators if name and not name.isidentifier()]
    marks = sorted([*signs, *_PUNCTUATION], key=len, reverse=True)  # so that <= wins over <
    return re.compile(
        rf"""(?P<space>[\s\ufeff]+|\#.*)
        |(?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
        |(?P<name>{NAME})|(?P<data>\${NAME})
        |(?P<quoted>`(?:[^`\\\n]|\\.)*`)|(?P<text>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
        |(?P<mark>{"|".join(map(re.escape, marks))})|(?P<stray>.)""",
        re.VERBOSE,
    )


def _token(match: re.Match[str]) -> Node:
    kind, at = str(match.lastgroup), match.start()
    value: Any = match.group()
    if kind == "number":
        value = float(value)
        value = int(value) if value.is_integer() and value < 1e15 else value
    elif kind == "name" and (word := value.lower()) in KEYWORDS:
        kind, value = ("number", _CONSTANTS[word]) if word in _CONSTANTS else ("mark", word)
    elif kind in ("quoted", "text"):
        value = _ESCAPE.sub(lambda found: found[2] or chr(int(found[1], 16)), value[1:-1])
    return Node(kind, value, at)
