"""Syntax trees to expressions, checking that every operator gets the arguments it needs."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping

from .expressions import FITTED, WHOLE, Expression, Symbol, show
from .plugins import Operator
from .syntax import Node, Parser

MAX_STEPS = 10**9

_ALIASES = {"implies": "->", "always": "G", "eventually": "F"}
_AGAINST_A_LEVEL = {"below": "<", "above": ">"}
CONDITIONS = ("condition", "verdict", "name", "truth")
_NUMBERS = ("real", "whole", "infinity", "truth")
_SIGNALS = ("signal", "name", "measure", *_NUMBERS)
# For each kind of parameter: how to say it, and the kinds of argument that fit it.
_NEEDS = {
    "condition": ("a condition", CONDITIONS),
    "signal": ("a signal", _SIGNALS),
    "bound": ("a signal or a threshold", (*_SIGNALS, "level", "fitted")),
    "value": ("a signal or a text", (*_SIGNALS, "text")),
    "number": ("a number", (*_NUMBERS, "name", "measure", "fitted")),
    "steps": (f"a whole number from 0 to {MAX_STEPS:,}", ("whole", "fitted")),
    "end": (f"a whole number from 0 to {MAX_STEPS:,}, or inf", ("whole", "infinity", "fitted")),
    "constant": ("a number", _NUMBERS),
    "window": ("a window such as [0,5]", ("window",)),
    "text": ("a text in quotes", ("text",)),
}
_SAID = {
    **dict.fromkeys(_NUMBERS, "such a number"),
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
    """`symbols` has the kinds that each symbol of a grammar can derive; a formula has none."""

    def __init__(
        self,
        parser: Parser,
        operators: Mapping[str, Operator],
        symbols: dict[str, set[str]] | None = None,
    ) -> None:
        self.parser, self.operators, self.symbols = parser, operators, symbols

    def kinds(self, node: Node) -> set[str]:
        if node.kind == "call":
            return {self._operator(node)[1].result}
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

    def expression(self, node: Node, need: str = "", needed_by: str = "") -> Expression:
        if node.kind == "text" and need in ("signal", "bound", "condition"):
            node = node._replace(kind="quoted")  # where no text fits, it names a channel
        kinds = self.kinds(node)
        if need and (wrong := sorted(kinds.difference(_NEEDS[need][1]))):
            found = (
                show(node.value) if node.kind == "number" else _SAID.get(wrong[0], f"a {wrong[0]}")
            )
            raise self.parser.error(node, f"{needed_by} needs {_NEEDS[need][0]}, not {found}")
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
        name, operator = self._operator(node)
        needs, given = operator.parameters, node.arguments
        if name == FITTED and not given:
            return (FITTED,)
        call: list[Expression] = [name]
        if needs[:1] == ("window",):
            if given and "window" in self.kinds(given[0]):
                call.append(self.expression(given[0], "window", name))
                given = given[1:]
            else:
                call.append(WHOLE)
            needs = needs[1:]
        if len(given) != len(needs):
            listed = " and ".join(_NEEDS[need][0] for need in needs) or "no arguments"
            raise self.parser.error(node, f"{name} takes {listed}, but was given {len(given)}")
        label = "a window" if name == "window" else repr(name)
        call += [self.expression(part, need, label) for part, need in zip(given, needs)]
        if name == "window" and all(end.kind == "number" for end in given) and call[1] > call[2]:
            raise self.parser.error(node, "this window ends before it starts")
        if name in _AGAINST_A_LEVEL and not operator.function:
            return _AGAINST_A_LEVEL[name], call[1], ("level", call[2], 10)
        return tuple(call)

    def _operator(self, node: Node) -> tuple[str, Operator]:
        name = node.value if node.value in self.operators else _ALIASES.get(node.value, "")
        if name not in self.operators:
            hint = suggestion(node.value, self.operators) or "; if a plugin has it, name the plugin"
            if node.value in (FITTED, "level", *_AGAINST_A_LEVEL):
                hint = "; it belongs in a grammar"
            raise self.parser.error(node, f"unknown operator {node.value}{hint}")
        return name, self.operators[name]


def _kind_of_number(value: float) -> str:
    if isinstance(value, bool):
        return "truth"
    if isinstance(value, int) and 0 <= value <= MAX_STEPS:
        return "whole"
    return "infinity" if value == math.inf else "real"


def _how_to_name(node: Node, symbols: Iterable[str]) -> str:
    if node.kind == "data":
        return "; the data fills in " + ", ".join(name for name in symbols if name[0] == "$")
    return f"; to name a channel or a variable, write `{node.value}`"
