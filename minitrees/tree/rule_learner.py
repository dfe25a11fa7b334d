"""From trees to a short, ordered list of rules, after Quinlan's C4.5rules."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate
from operator import and_
from random import Random
from typing import Any, NamedTuple

from ..core.bits import to_flags
from ..core.events import emit, wanted
from ..core.text import printable
from .coverage import Coverage, bit_set, weigher
from .criteria import gini
from .grow import Learner
from .predicates import Predicate, conjunction, simplified
from .rules import RuleList
from .target import Summary, Target

Premises = tuple[Predicate, ...]
X = {}


class Candidate(NamedTuple):
    premises: Premises
    label: int
    covered: int  # the cases, among those that judge it, for which the premises hold


def laplace(right: float, covered: float) -> float:
    """An estimate of accuracy that few cases cannot push to 1."""
    return (right + 1) / (covered + 2)


class RuleLearner:
    """Grows a tree on two thirds of the rows, and prunes its rules on the other third.

    `pooled` does so for each of the three thirds, and orders and drops the rules on all rows.
    """

    def __init__(self, data: Any, target: Target, grow: Learner, pooled: bool, min_gain: float):
        self.target, self.grow, self.pooled, self.min_gain = target, grow, pooled, min_gain
        self.coverage = Coverage(data, target)

    def __call__(self, rows: Sequence[int], rng: Random) -> RuleList:
        size = len(self.target.values)
        pruner = _Pruner(self.coverage, self.target, rows)
        rules: list[tuple[Premises, int]] = []
        for third in thirds(rows, self.target.values, rng)[: 3 if self.pooled else 1]:
            growing = [row for row in rows if row not in third]
            tree, held_out = self.grow(growing or rows, rng), bit_set(third, size)
            for leaf in tree.outcomes:
                if tree.summaries[leaf].size:
                    label = tree.summaries[leaf].winner
                    rules.append((pruner.generalised(tree.path(leaf), label, held_out), label))
        judges = bit_set(rows, size) if self.pooled else held_out
        ordered = pruner.ordered(rules, judges)
        return self._rule_list(pruner.useful(ordered, judges, self.min_gain), rows)

    def _rule_list(self, rules: list[Candidate], rows: Sequence[int]) -> RuleList:
        """Add the default, and sum up the rows that each rule decides."""
        premises, summaries, undecided = [], [], rows
        size = len(self.target.values)
        for rule in rules:
            flags = to_flags(self.coverage.covered(rule.premises, (1 << size) - 1), size)
            premises.append(rule.premises)
            summaries.append(self._summary([row for row in undecided if flags[row]]))
            undecided = [row for row in undecided if not flags[row]]
        default = self._summary(undecided or rows)
        if not undecided:
            default = default._replace(size=0, weight=0.0)
        return RuleList([*premises, ()], [*summaries, default])

    def _summary(self, rows: Sequence[int]) -> Summary:
        """The commonest class gets its Laplace accuracy, and the others share the rest."""
        totals = self.target.class_weights(rows)
        weight = math.fsum(totals)
        counts = [total * len(rows) / weight for total in totals]
        winner = counts.index(max(counts))
        accuracy = laplace(counts[winner], len(rows)) if len(counts) > 1 else 1.0
        rest = (1 - accuracy) / (len(rows) - counts[winner] + len(counts) - 1 or 1)
        shares = [min(accuracy, rest * (count + 1)) for count in counts]
        shares[winner] = accuracy
        return Summary(len(rows), weight, tuple(shares), gini(totals, weight))


def thirds(rows: Sequence[int], labels: Sequence[int], rng: Random) -> list[set[int]]:
    """Three random parts with like shares of each class. A row's copies stay together."""
    different = sorted(set(rows))
    rng.shuffle(different)
    different.sort(key=labels.__getitem__)
    return [set(different[start::3]) for start in (2, 1, 0)]


class _Pruner:
    def __init__(self, coverage: Coverage, target: Target, rows: Sequence[int]) -> None:
        self.coverage, self.classes, self.names = coverage, coverage.classes, target.classes or ()
        self.weigh = weigher(rows, target)
        self.tracing = wanted("trace")
        self.all = bit_set(rows, len(target.values))

    def accuracy(self, covered: int, label: int) -> float:
        return laplace(self.weigh(covered & self.classes[label]), self.weigh(covered))

    def generalised(self, path: Sequence[Predicate], label: int, held_out: int) -> Premises:
        """Drop premises one at a time, while accuracy on the held-out cases does not fall."""
        premises = list(path)
        masks = list(map(self.coverage.mask, premises))
        accuracy = self.accuracy(self.coverage.covered(premises, held_out), label)
        while len(premises) > 1:
            without = [self.accuracy(cases, label) for cases in _all_but_each(masks, held_out)]
            best = max(reversed(range(len(premises))), key=without.__getitem__)
            if without[best] < accuracy:
                break
            if self.tracing:
                self._trace(premises, label, f"drop {premises[best]}", accuracy, without[best])
            accuracy = without[best]
            del premises[best], masks[best]
        return simplified(premises)

    def ordered(self, rules: list[tuple[Premises, int]], judges: int) -> list[Candidate]:
        """The different rules, the most accurate first."""
        by_effect: dict[tuple[int, int], Candidate] = {}
        for premises, label in sorted(rules, key=lambda rule: len(rule[0])):
            covered = self.coverage.covered(premises, judges)
            if premises and covered:
                by_effect.setdefault((covered, label), Candidate(premises, label, covered))
        return sorted(by_effect.values(), key=lambda rule: -self.accuracy(rule.covered, rule.label))

    def useful(self, rules: list[Candidate], judges: int, min_gain: float) -> list[Candidate]:
        """Drop each rule that, in its place, gets no more than `min_gain` more cases right."""
        for bar in X.get("bars", (0, min_gain / 2, min_gain)):
            count = None
            while count != len(rules):
                count = len(rules)
                rules = self._drop_weak(rules, judges, bar)
        return rules

    def _drop_weak(self, rules: list[Candidate], judges: int, bar: float) -> list[Candidate]:
        weigh, classes = self.weigh, self.classes
        reaching = list(accumulate((~rule.covered for rule in rules), and_, initial=judges))
        uncovered = reaching[-1] or judges
        right_later = max(classes, key=lambda members: weigh(members & uncovered))  # the default
        kept = []
        for rule, reach in zip(reversed(rules), reversed(reaching[:-1])):
            fired, members = rule.covered & reach, classes[rule.label]
            gain = weigh(fired & members) - weigh(fired & right_later)
            if gain > bar + 1e-9:
                kept.append(rule)
                right_later = (right_later & ~rule.covered) | (rule.covered & members)
            elif self.tracing:
                text = (
                    f"{self._text(rule.premises, rule.label)}: drop the rule, it gains {gain:.4g}"
                )
                emit("trace", text, gain=gain)
        return kept[::-1]

    def _trace(
        self, premises: list[Predicate], label: int, step: str, old: float, new: float
    ) -> None:
        text = f"{self._text(premises, label)}: {step}, accuracy {old:.3f} -> {new:.3f}"
        emit("trace", text, before=old, after=new)

    def _text(self, premises: Sequence[Predicate], label: int) -> str:
        return f"if {conjunction(premises)} then {printable(self.names[label])}"


def _all_but_each(masks: list[int], cases: int) -> list[int]:
    """For each mask, the cases in all the others; from running ANDs, so in linear time."""
    before = accumulate(masks[:-1], and_, initial=cases)
    after = list(accumulate(masks[:0:-1], and_, initial=cases))
    return list(map(and_, before, reversed(after)))
