"""Choosing and ordering rules by minimum description length (Proença and van Leeuwen, 2020).

A list costs the bits needed to name each case's class, given the rule that decides it, plus a price
for each rule and premise. So a rule pays by sharpening the probabilities, even if no label changes.
Add the rule that saves the most, in its best place, until none pays. Then revise each in turn.

Below, "ok" is always the likelier class, and a rule still finds the risk:

>>> y = ["ok"] * 300 + ["ok", "ok", "fault"] * 30
>>> print(mt.RulesetClassifier().fit({"hot": [0] * 300 + [1] * 90}, y).rules())
1. if hot > 0.5 then ok  (fault: 30 of 90, risk 0.33)
2. otherwise ok  (fault: 0 of 300, risk 0.00026)
"""

from __future__ import annotations

import heapq
import math
from operator import add, sub
from typing import NamedTuple

from ..core.events import emit
from .predicates import InSet
from .rule_pruning import Candidate, RulePruner
from .subsets import freedom

_ROUNDING = 1e-6  # bits
_BITS_PER_PREMISE = 5  # a set of categories with so much freedom counts as one premise more


class Group(NamedTuple):
    """The cases that one rule of a list decides."""

    cases: int
    counts: list[float]
    bits: float


class RuleSelector:
    """Builds a list for the `judged` cases. A rule costs `price` bits, and so does each premise.

    With a `rare` class, a rule may stand only where that class's risk falls down the list (Wang and
    Rudin, 2015).
    """

    def __init__(
        self, pruner: RulePruner, judged: int, price: float, rare: int | None = None
    ) -> None:
        self.pruner, self.judged, self.price, self.rare = pruner, judged, price, rare
        self.prior = [count / pruner.weigh(judged) for count in self._count(judged)]

    def select(self, candidates: list[Candidate], most: float) -> list[Candidate]:
        """A list of at most so many rules, besides the default."""
        first = self.add_rules([], candidates, most)
        rules = self.revise(first)
        # In a full list, a rule that was chosen early may hold the place of a better one.
        for rule in rules if len(first) == most else ():
            others = [other for other in rules if other is not rule]
            exchanged = self.revise(self.add_rules(others, candidates, most))
            rules = min(rules, exchanged, key=self.cost)
        return rules

    def add_rules(
        self, rules: list[Candidate], candidates: list[Candidate], most: float
    ) -> list[Candidate]:
        """Insert the best candidate while one pays.

        Savings mostly shrink as the list grows, so only the leader's is worked out anew.
        """
        rules, groups = rules[:], self._groups(rules)
        queue = [(-math.inf, number) for number in range(len(candidates))]
        while queue and len(rules) < most:
            _, number = heapq.heappop(queue)
            saved, place = self.best_place(candidates[number], groups)
            if saved > 0 and queue and saved < -queue[0][0]:
                heapq.heappush(queue, (-saved, number))
            elif saved > 0:
                rules.insert(place, candidates[number])
                groups = self._groups(rules)
                if self.pruner.tracing:
                    text = self.pruner.rule_text(candidates[number])
                    emit("trace", f"{text}: add as rule {place + 1}, bits saved {saved:.3g}")
        return rules

    def revise(self, rules: list[Candidate]) -> list[Candidate]:
        """Take each rule out, shorten it, and put it back where it saves the most, if anywhere.

        That can make another rule needless, so the list is gone through until it stops shrinking.
        Shortening takes most of the time, and is done only once.
        """
        before, shorten = math.inf, True
        while _length(rules) < before:
            before = _length(rules)
            for rule in rules[::-1]:
                rules = [other for other in rules if other is not rule]
                groups = self._groups(rules)
                revised = self._shortened(rule, groups) if shorten else rule
                saved, place = self.best_place(revised, groups)
                if saved > 0:
                    rules.insert(place, revised)
            shorten = False
        return rules

    def best_place(self, rule: Candidate, groups: list[Group]) -> tuple[float, int]:
        """The most bits that a rule saves, after its price, and the place where it does so.

        As it moves up the list, it takes its cases from one more group at each step.
        """
        taken, freed, risk_below, best = [0.0] * len(self.prior), 0.0, 0.0, (0.0, 0)
        for place in reversed(range(len(groups))):
            cases, left, bits = groups[place]
            if overlap := cases & rule.covered:
                counts = self._count(overlap)
                taken, left = list(map(add, taken, counts)), list(map(sub, left, counts))
                freed += bits - self._bits(left)
            if self.rare is None:
                fits = bool(overlap)
            else:
                risk_below = max(risk_below, _share(left, self.rare))
                risk_above = _share(groups[place - 1].counts, self.rare) if place else 1.0
                fits = risk_below < _share(taken, self.rare) <= risk_above
            if fits:
                best = max(best, (freed - self._bits(taken), place))
        return best[0] - self.price * _length([rule]) - _ROUNDING, best[1]

    def cost(self, rules: list[Candidate]) -> float:
        """The list's description length in bits."""
        return self.price * _length(rules) + math.fsum(group.bits for group in self._groups(rules))

    def _shortened(self, rule: Candidate, groups: list[Group]) -> Candidate:
        def saved(covered: int) -> float:
            return self.best_place(rule._replace(covered=covered), groups)[0]

        return self.pruner.drop_greedily(rule, self.judged, saved, "bits saved", self.price)

    def _groups(self, rules: list[Candidate]) -> list[Group]:
        groups, undecided = [], self.judged
        for covered in *(rule.covered for rule in rules), self.judged:
            counts = self._count(undecided & covered)
            groups.append(Group(undecided & covered, counts, self._bits(counts)))
            undecided &= ~covered
        return groups

    def _count(self, cases: int) -> list[float]:
        weigh = self.pruner.weigh
        return [weigh(part) if (part := cases & members) else 0 for members in self.pruner.classes]

    def _bits(self, counts: list[float]) -> float:
        """The cost of naming a group's classes from its smoothed shares, and a bit per error."""
        size = math.fsum(counts)
        logs = [n * math.log2(n + share) for n, share in zip(counts, self.prior) if n > 0]
        return size * math.log2(size + 1) - math.fsum(logs) + (size - max(counts))


def _share(counts: list[float], label: int) -> float:
    return counts[label] / (math.fsum(counts) or 1)


def _length(rules: list[Candidate]) -> float:
    tests = [test for rule in rules for test in rule.premises]
    bits = [freedom(len(test.known), len(test.values)) for test in tests if isinstance(test, InSet)]
    return len(rules) + len(tests) + math.fsum(bits) / _BITS_PER_PREMISE
