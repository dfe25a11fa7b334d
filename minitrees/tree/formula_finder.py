"""The split finder that searches a grammar for the formula to test at each node."""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random

from ..core.bits import to_flags
from ..core.compat import popcount
from ..grammar.expressions import Expression, head, rewrite
from ..temporal.evaluator import Evaluator
from ..temporal.formula import Formula
from ..temporal.simplify import simplify
from .formula_predicate import Holds
from .grow import Split, grow
from .target import Summary
from .tree import Tree


class FormulaLearner:
    def __init__(self, data, target, grammar, search, max_depth, size_penalty):  # type: ignore
        self.data, self.target, self.search, self.max_depth = data, target, search, max_depth
        self.grammar, self.size_penalty = grammar.for_data(data), size_penalty
        self.evaluator = Evaluator(data, grammar.operators)
        self.space = self.grammar.space(search.depth)
        self.blank = Formula("true", grammar.plugins)

    def __call__(self, rows: Sequence[int], rng: Random) -> Tree:
        self.rng = rng
        return grow(self, list(rows), self.max_depth)

    def summarise(self, cases: list[int]) -> Summary:
        totals = self.target.class_weights(cases)
        weight = math.fsum(totals)
        shares = tuple(total / weight for total in totals)
        return Summary(len(cases), weight, shares, 1 - math.fsum(s * s for s in shares))

    def best_split(self, cases: list[int], summary: Summary) -> Split | None:
        masks: dict[int, int] = {}
        for case in cases:
            label = self.target.values[case]
            masks[label] = masks.get(label, 0) | 1 << case
        totals = list(map(popcount, masks.values()))
        evaluator = self.evaluator

        def loss(expression: Expression) -> float:
            members = evaluator.members(expression)
            yes = [popcount(members & mask) for mask in masks.values()]
            no = [a - b for a, b in zip(totals, yes)]
            if not any(yes) or not any(no):
                return math.inf
            purity = sum(n * n for n in yes) / sum(yes) + sum(n * n for n in no) / sum(no)
            return 100 * (1 - purity / sum(totals))

        found = self.search.explore(self.space, loss, self.rng, self.size_penalty)
        best = min(found, key=found.__getitem__)
        if found[best] == math.inf:
            return None

        def settle(part: Expression) -> Expression:
            if head(part) and head(part[-1]) == "level":
                return (*part[:2], evaluator.settled(*part[1:]))
            return part

        formula = self.blank.with_expression(simplify(rewrite(best, settle)))
        flags = to_flags(evaluator.members(formula.expression), len(self.data))
        sides = [[case for case in cases if flags[case] == side] for side in (1, 0)]
        return Split(list(zip([Holds(formula), Holds(formula.negated())], sides)), found[best])
