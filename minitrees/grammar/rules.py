"""Grammars: reading their rules, checking them and printing them."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

from ..core.errors import InputError
from ..core.files import Path
from ..core.seeds import stream
from ..core.text import exact
from .derivations import Rules, Space, least_depths, symbols_in
from .expressions import Expression, Symbol, printable, to_text
from .kinds import Checker
from .operators import Table
from .plugins import Plugin, added_by, call
from .syntax import MAX_CHARACTERS, Node, Parser

MAX_RULES = 200
MAX_ALTERNATIVES = 10_000  # in all, with each value of a range counted

Self = TypeVar("Self", bound="BaseGrammar")


class Alternative(NamedTuple):
    """One template or, for a range, several numbers, which share the weight."""

    templates: tuple[Expression, ...]
    weight: float
    text: str


class BaseGrammar:
    """Rules such as `cond = not cond | x > level`. The first rule is the start.

    A subclass supplies a language: its operators, and the kind of each `$symbol` that data fills.
    """

    BUILT_IN: ClassVar[Table] = {}
    FROM_DATA: ClassVar[Mapping[str, str]] = {}

    def __init__(self, text: str, plugins: Iterable[Plugin] = (), source: str = "grammar") -> None:
        self.plugins = tuple(plugins)
        self.operators = self._table(self.plugins)
        self._filling: Mapping[str, Sequence[Expression]] = {}
        parser = Parser(text, source, self.operators)
        names, syntax = _read_rules(parser)
        kinds: dict[str, set[str]] = {name: set() for name in names}
        kinds.update({symbol: {kind} for symbol, kind in self.FROM_DATA.items()})
        checker = Checker(parser, kinds)
        _infer_kinds(syntax, checker, kinds)
        self.alternatives: dict[str, list[Alternative]] = {name: [] for name in names}
        for name, nodes, weight, range_text in syntax:
            templates = tuple(map(checker.expression, nodes))
            shown = range_text or to_text(templates[0], self.operators, in_grammar=True)
            self.alternatives[name].append(Alternative(templates, weight, shown))
        self.start = next(iter(names))
        self.kinds = kinds[self.start]
        self._check_every_symbol_is_used_and_ends(parser, names)

    @classmethod
    def parse(cls: type[Self], text: str, plugins: Iterable[Plugin] = ()) -> Self:
        """Read a grammar from `text`, which may use the operators of these `plugins`."""
        return cls(text, plugins)

    @classmethod
    def load(cls: type[Self], path: Path, plugins: Iterable[Plugin] = ()) -> Self:
        """Read a grammar from the UTF-8 file at `path`. It may use the operators of `plugins`."""
        try:
            with open(path, encoding="utf-8-sig") as file:
                text = file.read(MAX_CHARACTERS + 1)
        except OSError as error:
            raise InputError(f"cannot read {os.fspath(path)}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{os.fspath(path)} is not UTF-8 text; save it as UTF-8") from error
        return cls(text, plugins, os.fspath(path))

    def __str__(self) -> str:
        def shown(alternative: Alternative) -> str:
            weight = alternative.weight
            return alternative.text + ("" if weight == 1 else f" @{exact(weight)}")

        rules = self.alternatives.items()
        return "\n".join(f"{name} = {' | '.join(map(shown, rule))}" for name, rule in rules)

    def __repr__(self) -> str:
        return f"Grammar({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseGrammar) and self.alternatives == other.alternatives

    def __hash__(self) -> int:
        return hash(tuple(self.alternatives))

    def filled(self: Self, values: Mapping[str, Sequence[Expression]]) -> Self:
        """A copy in which each `$symbol` stands for these expressions."""
        grammar = copy.copy(self)
        grammar._filling = values
        return grammar

    def space(self, depth: int | None = None) -> Space:
        """All derivations up to a depth; by default, one that leaves no alternative unused."""
        return Space(self._choices(self._filling), self.start, depth, self.BUILT_IN)

    def sample(self, n: int, depth: int | None = None, random_state: int = 0) -> list[Expression]:
        """`n` expressions, drawn by the weights of the alternatives that fit in `depth`.

        The same `random_state` gives the same expressions.
        """
        space = self.space(depth)
        pick = space.at_random(stream(random_state))
        return [printable(space.derive(pick)[0], space.operators) for _ in range(n)]

    def count(self, depth: int | None = None) -> int:
        """The number of derivations that are at most `depth` rules deep."""
        return self.space(depth).count()

    def enumerate(self, depth: int | None = None) -> Iterator[Expression]:
        """The expression of each derivation that is at most `depth` rules deep."""
        space = self.space(depth)
        return (printable(expression, space.operators) for expression, _ in space.everything())

    def evaluate(self, expression: Expression, names: Mapping[str, Any]) -> Any:
        """Call the plugin operators of `expression`. `names` gives each variable its value."""
        return call(expression, self.operators, names)

    def _table(self, plugins: Iterable[Plugin]) -> Table:
        """There is no registry of plugins: each grammar has a table of its own."""
        return {**self.BUILT_IN, **added_by(plugins, self.BUILT_IN)}

    def _choices(self, filling: Mapping[str, Sequence[Expression]]) -> Rules:
        """Each symbol's templates and weights, with ranges and the data's values written out."""
        rules: Rules = {}
        for name, alternatives in self.alternatives.items():
            rules[name] = []
            for templates, weight, text in alternatives:
                for symbol in symbols_in(templates[0]):
                    if symbol in self.FROM_DATA:
                        if symbol not in filling:
                            raise InputError(f"{symbol} needs data: use grammar.for_data(X)")
                        if symbol != text:
                            rules[symbol] = [(value, 1.0) for value in filling[symbol]]
                values = filling[text] if text in self.FROM_DATA else templates
                rules[name] += [(value, weight / len(values)) for value in values]
        return rules

    def _check_every_symbol_is_used_and_ends(self, parser: Parser, names: dict[str, Node]) -> None:
        rules = self._choices(dict.fromkeys(self.FROM_DATA, (0,)))
        depths = least_depths(rules)
        reached = {self.start}
        waiting = [Symbol(self.start)]
        while waiting:
            for template, _ in rules[waiting.pop()]:
                waiting += [symbol for symbol in symbols_in(template) if symbol not in reached]
                reached.update(symbols_in(template))
        for name, node in names.items():
            if name not in reached:
                raise parser.error(node, f"{name} is never used; the first rule is the start")
        for name, node in reversed(names.items()):
            if depths[name] == math.inf:
                raise parser.error(node, f"{name} never ends; give it an alternative that does")


class _Syntax(NamedTuple):
    """An alternative as it was read."""

    rule: str
    nodes: list[Node]
    weight: float
    range_text: str


def _read_rules(parser: Parser) -> tuple[dict[str, Node], list[_Syntax]]:
    names: dict[str, Node] = {}
    syntax: list[_Syntax] = []
    total = 0
    while not names or parser.peek().kind != "end":
        if parser.peek().kind != "name":
            raise parser.unexpected("'|' or a new rule" if names else "a rule, NAME = ...")
        name = parser.take()
        parser.expect("=")
        if names.setdefault(name.value, name) is not name:
            raise parser.error(name, f"{name.value} is defined twice; join the rules with '|'")
        if len(names) > MAX_RULES:
            raise parser.error(name, f"more rules than the limit of {MAX_RULES}")
        parser.accept("|")
        while True:
            syntax.append(_read_alternative(parser, name.value))
            total += len(syntax[-1].nodes)
            if total > MAX_ALTERNATIVES:
                limit = f"{MAX_ALTERNATIVES:,}"
                raise parser.error(name, f"more alternatives than the limit of {limit}")
            if not parser.accept("|"):
                break
    return names, syntax


def _read_alternative(parser: Parser, rule: str) -> _Syntax:
    if parser.peek().kind == "name" and parser.sees("=", 1):
        raise parser.error(parser.peek(), f"an alternative of {rule} is missing before this rule")
    nodes, range_text = [parser.expression()], ""
    if nodes[0].kind == "number" and parser.accept(".."):
        nodes, range_text = _read_range(parser, nodes[0])
    weight = parser.number() if parser.accept("@") else Node("number", 1, 0)
    if not 1e-9 <= weight.value <= 1e9:
        raise parser.error(weight, "a weight must be from 1e-9 to 1e9")
    return _Syntax(rule, nodes, float(weight.value), range_text)


def _read_range(parser: Parser, start: Node) -> tuple[list[Node], str]:
    """`1..10` or `0..1 by 0.25`, with both ends included."""
    first, last, step = start.value, parser.number().value, 1
    text = f"{exact(first)}..{exact(last)}"
    if parser.peek()[:2] == ("name", "by") and not parser.sees("=", 1):
        parser.take()
        step = parser.number().value
        text += f" by {exact(step)}"
    elif not (isinstance(first, int) and isinstance(last, int)):
        raise parser.error(start, "this range needs a step, as in 0..0.5 by 0.1")
    if not (first <= last and 0 < step < math.inf):
        raise parser.error(start, "a range must run upwards")
    if not (last - first) / step < MAX_ALTERNATIVES:
        raise parser.error(start, f"a range may have at most {MAX_ALTERNATIVES:,} values")
    values = [first + k * step for k in range(int((last - first) / step + 1e-9) + 1)]
    values = [value if isinstance(value, int) else float(f"{value:.15g}") for value in values]
    return [start._replace(value=value) for value in values], text


def _infer_kinds(syntax: list[_Syntax], checker: Checker, kinds: dict[str, set[str]]) -> None:
    """A symbol derives the kinds of its alternatives, which may be symbols themselves."""
    feeds: dict[tuple[str, str], None] = {}
    for rule, nodes, _, _ in syntax:
        for node in nodes:
            kinds[rule] |= checker.kinds(node)
            if node.kind == "name" and node.value in kinds:
                feeds[rule, node.value] = None
    for _ in kinds:  # each round carries the kinds at least one rule further
        before = sum(map(len, kinds.values()))
        for rule, symbol in feeds:
            kinds[rule] |= kinds[symbol]
        if sum(map(len, kinds.values())) == before:
            break
