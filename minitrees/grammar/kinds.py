"""Syntax trees to expressions, checking that every operator gets the arguments it needs."""

from __future__ import annotations

import math
import re
from collections.abc import Container, Iterable

from .expressions import FITTED, Expression, Symbol, to_text
from .operators import BRACKETS, MAX_WHOLE, NUMBERS, Operator, Parameter
from .syntax import Node, Parser

_SAID = {
    **dict.fromkeys(NUMBERS, "such a number"),
    "measure": "a signal",
    "verdict": "a condition",
    "name": "a channel",
    "fitted": "a fitted constant",
}


def suggestion(word: str, known: Iterable[str]) -> str:
    """A hint for a misspelt name: the known one that is a slip of a letter or two away."""

    def slips(name: str) -> set[str]:
        return {name[:i].lower() + name[i + 1 :].lower() for i in range(min(len(name), 40) + 1)}

    typed = slips(word)
    close = [name for name in known if name.isidentifier() and (typed & slips(name)) - {""}]
    return f"; did you mean {close[0]}?" if close else ""


class Checker:
    """Checks what a parser has read against the parser's table of operators.

    For a grammar, `symbols` has the kinds that each symbol can derive. For a formula,
    `grammar_only` names the operators that it lacks, so that the error can say where they belong.
    """

    def __init__(
        self,
        parser: Parser,
        symbols: dict[str, set[str]] | None = None,
        grammar_only: Container[str] = (),
    ) -> None:
        self.parser, self.symbols, self.grammar_only = parser, symbols, grammar_only

    def kinds(self, node: Node) -> set[str]:
        """What a node can stand for: one kind or, for a symbol, all that it derives."""
        if node.kind == "call":
            return {self._operator(node).result}
        if node.kind == "number":
            return {_kind_of_number(node.value)}
        if self.symbols is not None and self._is_symbol(node):
            if node.value not in self.symbols:
                hint = suggestion(node.value, self.symbols) or _how_to_name(node, self.symbols)
                raise self.parser.error(node, f"{node.value} is not defined{hint}")
            return self.symbols[node.value]
        if node.kind == "data":
            raise self.parser.error(node, f"{node.value} belongs in a grammar, not in a formula")
        return {"text" if node.kind == "text" else "name"}

    def expression(self, node: Node, need: Parameter | None = None, owner: str = "") -> Expression:
        """The node as an expression, if it is what its `owner` needs."""
        if need:
            if node.kind == "text" and _takes_channel_but_no_text(need):
                node = node._replace(kind="quoted")  # where no text fits, it names a channel
            if wrong := sorted(self.kinds(node).difference(need.kinds)):
                found = _SAID.get(wrong[0], f"a {wrong[0]}")
                if node.kind == "number":
                    found = to_text(node.value, self.parser.operators)
                raise self.parser.error(node, f"{owner} needs {need.description}, not {found}")
        if node.kind == "call":
            return self._call(node)
        if node.kind == "text":
            return ("text", node.value)
        return Symbol(node.value) if self._is_symbol(node) else node.value

    def _is_symbol(self, node: Node) -> bool:
        """In a grammar a bare name is a rule's, unless it is a variable such as x or x0."""
        if self.symbols is None or node.kind not in ("name", "data"):
            return False
        return node.value in self.symbols or not re.fullmatch("[a-z][0-9]*", node.value)

    def _call(self, node: Node) -> Expression:
        operator = self._operator(node)
        name, needs, given = operator.name, operator.parameters, node.arguments
        if name == FITTED and not given:
            return (FITTED,)
        arguments: list[Expression] = []
        if operator.has_subscript:
            subscript, needs = needs[0], needs[1:]
            if given and self.kinds(given[0]).intersection(subscript.kinds):
                arguments, given = [self.expression(given[0], subscript, name)], given[1:]
            else:
                arguments = [subscript.default]
        if len(given) != len(needs):
            listed = " and ".join(need.description for need in needs) or "no arguments"
            raise self.parser.error(node, f"{name} takes {listed}, but was given {len(given)}")
        owner = f"a {name}" if BRACKETS in operator.aliases else repr(name)
        arguments += [self.expression(part, need, owner) for part, need in zip(given, needs)]
        try:
            return operator.build(arguments)
        except ValueError as error:
            raise self.parser.error(node, str(error)) from None

    def _operator(self, node: Node) -> Operator:
        name, operators = node.value, self.parser.operators
        if name in operators:
            return operators[name]
        if name in self.grammar_only:
            hint = "; it belongs in a grammar"
        else:
            hint = suggestion(name, operators) or "; if a plugin has it, name the plugin"
        raise self.parser.error(node, f"unknown operator {name}{hint}")


def _takes_channel_but_no_text(need: Parameter) -> bool:
    return "text" not in need.kinds and ("signal" in need.kinds or "condition" in need.kinds)


def _kind_of_number(value: float) -> str:
    if isinstance(value, bool):
        return "truth"
    if isinstance(value, int) and abs(value) <= MAX_WHOLE:
        return "negative" if value < 0 else "whole"
    return {math.inf: "infinity", -math.inf: "-infinity"}.get(value, "real")


def _how_to_name(node: Node, symbols: Iterable[str]) -> str:
    if node.kind == "data":
        return "; the data fills in " + ", ".join(name for name in symbols if name[0] == "$")
    return f"; to name a channel or a variable, write `{node.value}`"
