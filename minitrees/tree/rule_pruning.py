"""Making rules shorter and fewer, which is steps 2 and 3 of rule_learner.py.

A rule is "if these premises all hold, then this label", and it covers the cases for which they do.
Without a premise it covers more, so the premise stays only if it makes the rule more trustworthy.
Every set of cases here is a bit set; see coverage.py.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from operator import and_
from typing import NamedTuple

from ..core.events import emit, wanted
from ..core.text import printable
from .coverage import Coverage, weigher
from .predicates import Predicate, conjunction
from .target import Target

# Caution, in standard errors. More of it favours rules that cover more.
Z_FOR_PREMISES, _Z_FOR_ORDER = 1.75, 1.0
_PRICE_OF_A_PREMISE = 0.2  # as a share of the price of a rule

Merit = Callable[[int], float]  # how good a rule would be if it covered these cases


class Candidate(NamedTuple):
    """A rule that is still being pruned."""

    premises: Sequence[Predicate]
    label: int
    covered: int = 0  # of the cases that judge it; empty until it has been judged


def pessimistic_accuracy(right: float, covered: float, z: float) -> float:
    """The low end of Wilson's interval: the accuracy that a rule can be trusted to have.

    With no errors on n cases it is n / (n + z^2), so a rule that covers more is trusted more.

    >>> pessimistic_accuracy(3, 3, z=1), pessimistic_accuracy(9, 9, z=1)
    (0.75, 0.9)
    """
    if not covered:
        return 0.0
    spread = z * math.sqrt(right * (covered - right) / covered + z * z / 4)
    return (right + z * z / 2 - spread) / (covered + z * z)


class RulePruner:
    """The steps of `RuleLearner`. `judged` is the set of cases on which rules are compared."""

    def __init__(self, coverage: Coverage, target: Target, rows: Sequence[int]) -> None:
        self.coverage, self.classes, self.names = coverage, coverage.classes, target.classes or ()
        self.weigh = weigher(rows, target)
        self.tracing = wanted("trace")

    def accuracy(self, label: int, z: float, covered: int) -> float:
        """Of a rule that gives this label to these cases."""
        right = self.weigh(covered & self.classes[label])
        return pessimistic_accuracy(right, self.weigh(covered), z)

    def drop_premises(self, rule: Candidate, held_out: int) -> Candidate:
        """The rule without the premises that its accuracy on held-out cases does not need."""
        accuracy = partial(self.accuracy, rule.label, Z_FOR_PREMISES)
        return self.drop_greedily(rule, held_out, accuracy, "pessimistic accuracy")

    def distinct(self, rules: list[Candidate], judged: int) -> list[Candidate]:
        """Of the rules that say the same about the same cases, only the shortest."""
        by_effect: dict[tuple[int, int], Candidate] = {}
        for premises, label, _ in sorted(rules, key=lambda rule: len(rule.premises)):
            covered = self.coverage.covered(premises, judged)
            by_effect.setdefault((covered, label), Candidate(premises, label, covered))
        return list(by_effect.values())

    def sort_by_accuracy(self, rules: list[Candidate], judged: int) -> list[Candidate]:
        """The different rules, the most accurate first."""
        rules = self.distinct(rules, judged)
        return sorted(rules, key=lambda r: -self.accuracy(r.label, _Z_FOR_ORDER, r.covered))

    def drop_rules(self, rules: list[Candidate], judged: int, price: float) -> list[Candidate]:
        """Drop rules until each, in its place, gets more cases right than it costs."""
        while True:
            kept = self._backward_pass(rules, judged, price)
            if len(kept) == len(rules):
                return kept
            rules = kept

    def _backward_pass(self, rules: list[Candidate], judged: int, price: float) -> list[Candidate]:
        """One pass from the last rule to the first, which drops each that does not pay.

        A rule matters only to the cases that no earlier rule takes (`reach`). Its gain is what it
        gets right of those, less what the later rules and the default would (`right_later`).
        """
        reaching = list(accumulate((~rule.covered for rule in rules), and_, initial=judged))
        uncovered = reaching.pop() or judged
        # After the last rule comes the default, which is right for the commonest class left over.
        right_later = max(self.classes, key=lambda members: self.weigh(members & uncovered))
        kept = []
        for rule, reach in zip(reversed(rules), reversed(reaching)):
            members, fired = self.classes[rule.label], rule.covered & reach
            gained = self.weigh(fired & members) - self.weigh(fired & right_later)
            if gained > price * (1 + _PRICE_OF_A_PREMISE * len(rule.premises)) + 1e-9:
                kept.append(rule)
                right_later = (right_later & ~rule.covered) | (rule.covered & members)
            elif self.tracing:
                emit("trace", f"{self.rule_text(rule)}: drop the rule, cases gained {gained:.3g}")
        return kept[::-1]

    def drop_greedily(
        self, rule: Candidate, cases: int, merit: Merit, measure: str, price: float = 0.0
    ) -> Candidate:
        """Drop the least useful premise, again and again, while that loses at most its price."""
        premises = list(rule.premises)
        masks = list(map(self.coverage.mask, premises))
        before = merit(self.coverage.covered(premises, cases))
        while len(premises) > 1:
            merits = list(map(merit, _all_but_each(masks, cases)))
            after = max(merits)
            if after < before - price:
                break
            needless = len(merits) - 1 - merits[::-1].index(after)  # the deepest, in a tie
            if self.tracing:
                step = f"drop {premises[needless]}, {measure} {before:.3g} -> {after:.3g}"
                text = self.rule_text(rule._replace(premises=premises))
                emit("trace", f"{text}: {step}", before=before, after=after)
            del premises[needless], masks[needless]
            before = after
        return Candidate(premises, rule.label, self.coverage.covered(premises, cases))

    def rule_text(self, rule: Candidate) -> str:
        return f"if {conjunction(rule.premises)} then {printable(self.names[rule.label])}"


def _all_but_each(masks: list[int], cases: int) -> list[int]:
    """For each mask, the cases in all the others; from running ANDs, so in linear time."""
    before = accumulate(masks[:-1], and_, initial=cases)
    after = list(accumulate(masks[:0:-1], and_, initial=cases))
    return list(map(and_, before, reversed(after)))
