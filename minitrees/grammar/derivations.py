"""The derivations of a grammar up to a depth: drawing, counting and listing them.

A derivation is the list of choices made while expanding the start symbol, leftmost symbol first.
In `E = x | add(E, E)`, E is a symbol and each of its two alternatives is a `Choice`, whose template
has a hole for each symbol in it. The choices [add(E, E), x, x] derive add(x, x), at depth 2.

`Space.derive` builds an expression from any source of choices, so the searches differ only in
how they pick.
"""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, chain, product
from random import Random

from ..core.checks import check_int
from ..core.errors import InputError
from .expressions import MAX_NESTING, MAX_PARTS, Expression, Symbol, nesting, parts
from .operators import Table

MAX_ENUMERATION = 1_000_000

Rules = dict[str, list[tuple[Expression, float]]]  # each symbol's templates and weights
Builder = Callable[[Callable[[str, int], Expression], int], Expression]


class Choice:
    """One way to expand a symbol."""

    __slots__ = ("symbol", "template", "weight", "children", "depth", "build")

    def __init__(self, symbol: str, template: Expression, weight: float) -> None:
        self.symbol, self.template, self.weight = symbol, template, weight
        self.children = symbols_in(template)
        self.depth = math.inf  # of the shallowest derivation that starts with this choice
        self.build = _builder(template)


Picker = Callable[[str, int], Choice]  # chooses for a symbol, given the depth that remains
Derived = tuple[Expression, list[Choice]]


def symbols_in(template: Expression) -> list[Symbol]:
    return [part for part in parts(template) if isinstance(part, Symbol)]


def least_depths(rules: Rules) -> dict[str, float]:
    """The depth of each symbol's shallowest derivation; infinite if it has none."""
    needs = {name: {frozenset(symbols_in(t)) for t, _ in rule} for name, rule in rules.items()}
    depths = dict.fromkeys(rules, math.inf)
    done: set[str] = set()
    for depth in range(1, len(rules) + 1):
        ready = [name for name in needs.keys() - done if any(map(done.issuperset, needs[name]))]
        depths.update(dict.fromkeys(ready, depth))
        done.update(ready)
    return depths


class Space:
    """The derivations of `start` that are at most `depth` choices deep.

    `operators` says how to print what they derive.
    """

    def __init__(self, rules: Rules, start: str, depth: int | None, operators: Table) -> None:
        least = least_depths(rules)
        if least[start] == math.inf:
            raise InputError("the grammar derives nothing here: the data has no channel it can use")
        self.start, self.operators = start, operators
        self.choices: dict[str, list[Choice]] = {}
        for name, rule in rules.items():
            choices = [Choice(name, template, weight) for template, weight in rule]
            for choice in choices:
                choice.depth = 1 + max((least[child] for child in choice.children), default=0)
            self.choices[name] = [choice for choice in choices if choice.depth < math.inf]
        depth = self._default_depth() if depth is None else depth
        self.depth = check_int("depth", depth, 1, MAX_NESTING)
        if self.depth < least[start]:
            raise InputError(f"depth {least[start]} is needed to derive {start}, not {self.depth}")
        self._refuse_huge_expressions()

    def derive(self, pick: Picker, symbol: str = "", depth: int = 0) -> Derived:
        """Expand a symbol (the start, by default), asking `pick` at every step."""
        made: list[Choice] = []

        def expand(symbol: str, depth: int) -> Expression:
            choice = pick(symbol, depth)
            made.append(choice)
            return choice.build(expand, depth - 1) if choice.children else choice.template

        return expand(symbol or self.start, depth or self.depth), made

    def replay(self, choices: list[Choice]) -> Derived:
        """The expression that these choices derive."""
        upcoming = iter(choices)
        return self.derive(lambda symbol, depth: next(upcoming))

    def at_random(self, random: Random, weights: Mapping[Choice, float] | None = None) -> Picker:
        """Picks by weight among the choices that can end within the depth that remains."""
        menus: list[dict[str, tuple[list[Choice], list[float]]]]
        menus = [{} for _ in range(self.depth + 1)]
        uniform = random.random

        def pick(symbol: str, depth: int) -> Choice:
            try:
                choices, bounds = menus[depth][symbol]
            except KeyError:
                choices = self._fitting(symbol, depth)
                totals = list(accumulate(weights[c] if weights else c.weight for c in choices))
                bounds = [total / totals[-1] for total in totals]
                menus[depth][symbol] = choices, bounds
            return choices[bisect(bounds, uniform())]

        return pick

    def count(self) -> int:
        """Level by level: a choice has the product of the counts of the symbols in it."""
        counts = dict.fromkeys(self.choices, 0)
        for _ in range(self.depth):
            counts = {
                name: sum(math.prod(map(counts.__getitem__, c.children)) for c in choices)
                for name, choices in self.choices.items()
            }
        return counts[self.start]

    def everything(self) -> Iterator[Derived]:
        if self.count() > MAX_ENUMERATION:
            raise InputError(
                f"depth {self.depth} has more derivations than the limit of {MAX_ENUMERATION:,} "
                "that can be listed; lower the depth, or use another search"
            )
        return map(self.replay, self._derivations(self.start, self.depth))

    def _derivations(self, symbol: str, depth: int) -> Iterator[list[Choice]]:
        for choice in self._fitting(symbol, depth):
            branches = [self._derivations(child, depth - 1) for child in choice.children]
            for combination in product(*branches):
                yield [choice, *chain.from_iterable(combination)]

    def _fitting(self, symbol: str, depth: int) -> list[Choice]:
        return [choice for choice in self.choices[symbol] if choice.depth <= depth]

    def _default_depth(self) -> int:
        """The depth of the deepest derivation or, if there is none, one past every choice.

        Go down level by level. A choice is usable at the level where its symbol first appears
        plus its own least depth. If the levels run out, the grammar is finite.
        """
        level, seen, needed = {self.start}, {self.start}, 0.0
        fresh = level
        for depth in range(MAX_NESTING):
            if not level:
                return depth
            needed = max([needed, *(depth + c.depth for name in fresh for c in self.choices[name])])
            level = {child for name in level for c in self.choices[name] for child in c.children}
            fresh, seen = level - seen, seen | level
        return int(needed) + 1

    def _refuse_huge_expressions(self) -> None:
        """Bound the largest expression, so that no unlucky draw can exhaust the stack or memory."""
        shapes: dict[str, set[tuple[tuple[int, int], tuple[Symbol, ...]]]] = {
            name: {(_shape(c.template), tuple(c.children)) for c in choices}
            for name, choices in self.choices.items()
        }
        # The most parts and the deepest nesting of what each symbol derives, depth by depth.
        size, height = dict.fromkeys(shapes, -math.inf), dict.fromkeys(shapes, -math.inf)
        for _ in range(self.depth):
            lower_size, lower_height = dict(size), dict(height)
            for name in shapes:
                for (own_size, own_height), children in shapes[name]:
                    total = own_size + sum(lower_size[child] - 1 for child in children)
                    if total > 0:
                        below = max((lower_height[child] - 1 for child in children), default=0)
                        size[name] = max(size[name], total)
                        height[name] = max(height[name], own_height + below)
        if size[self.start] > MAX_PARTS or height[self.start] >= MAX_NESTING:
            raise InputError(
                f"at depth {self.depth} an expression could pass the limit of {MAX_PARTS:,} parts "
                f"or {MAX_NESTING} levels; lower the depth"
            )


def _shape(template: Expression) -> tuple[int, int]:
    return sum(1 for _ in parts(template)), nesting(template)


def _builder(template: Expression) -> Builder:
    """A function that fills in a template. The commonest shapes get one with no loop."""
    if isinstance(template, Symbol):
        name = str(template)
        return lambda expand, depth: expand(name, depth)
    if not symbols_in(template):
        return lambda expand, depth: template
    operator, *inner = template
    if len(inner) == 2 and isinstance(inner[1], Symbol):
        left, right = inner[0], str(inner[1])
        if isinstance(left, Symbol):
            left = str(left)
            return lambda expand, depth: (operator, expand(left, depth), expand(right, depth))
        if not symbols_in(left):
            return lambda expand, depth: (operator, left, expand(right, depth))
    builders = list(map(_builder, inner))
    return lambda expand, depth: (operator, *[build(expand, depth) for build in builders])
