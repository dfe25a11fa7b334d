"""From trees to a short, ordered list of rules, after C4.5rules (Quinlan, 1993).

Each path of a tree is a rule. A tree can lose tests only from the bottom, but a rule can lose any.

1. Grow a tree on two thirds of the rows, and hold out the other third.
2. From each path, drop the conditions that its accuracy on the held-out rows does not need.
3. Sort the rules, the most accurate first.
4. Drop each rule that, in its place, gets too few more rows right than the later ones would.
5. End with a default for the rows that no rule covers.

Only `c` matters below, and one rule says so:

>>> X = [{"a": a, "b": b, "c": c} for a in "xy" for b in "xy" for c in "xy"] * 6
>>> model = mt.RulesetClassifier(method="plain").fit(X, [case["c"] == "y" for case in X])
>>> [list(map(str, rule.premises)) for rule in model.rules()]
[['c = y'], []]
"""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import Any

from ..core.bits import bit_set, full_mask, to_flags
from .coverage import Coverage
from .criteria import GINI
from .grow import Learner
from .predicates import simplified
from .rule_pruning import Candidate, RulePruner
from .rules import RuleList
from .target import NodeStats, Target, laplace


class RuleLearner:
    """Grows a tree on two thirds of the rows, and prunes its rules on the other third.

    `pooled` does so for each of the three thirds, because one third of a small table is a noisy
    test. Its rules are then sorted and dropped by what they do on all rows.
    """

    def __init__(
        self, data: Any, target: Target, grow: Learner, pooled: bool, min_gain: float
    ) -> None:
        self.target, self.grow, self.pooled, self.min_gain = target, grow, pooled, min_gain
        self.coverage = Coverage(data, target)

    def __call__(self, rows: Sequence[int], rng: Random) -> RuleList:
        size = len(self.target.values)
        pruner = RulePruner(self.coverage, self.target, rows)
        rules = []
        for third in thirds(rows, self.target.values, rng)[: 3 if self.pooled else 1]:
            tree = self.grow([row for row in rows if row not in third] or rows, rng)
            held_out = bit_set(third, size)
            for leaf in tree.leaves:
                if leaf and tree.stats[leaf].size:
                    rule = Candidate(tree.path(leaf), tree.stats[leaf].winner, 0)
                    rules.append(pruner.drop_conditions(rule, held_out))
        judged = bit_set(rows, size) if self.pooled else held_out
        rules = pruner.sort_by_accuracy(rules, judged)
        # The price rises slowly, so that a rule is not lost for sharing its cases with a worse one.
        for price in (0, self.min_gain / 2, self.min_gain) if self.pooled else ():
            rules = pruner.drop_rules(rules, judged, price)
            if price:
                rules = pruner.drop_conditions_in_context(rules, judged)
        return self._rule_list(pruner.drop_rules(rules, judged, self.min_gain), rows)

    def _rule_list(self, rules: list[Candidate], rows: Sequence[int]) -> RuleList:
        """Add the default, and describe the rows that each rule decides."""
        size = len(self.target.values)
        stats, undecided = [], rows
        for rule in rules:
            flags = to_flags(self.coverage.covered(rule.premises, full_mask(size)), size)
            stats.append(self._stats([row for row in undecided if flags[row]]))
            undecided = [row for row in undecided if not flags[row]]
        default = self._stats(undecided or rows)
        if not undecided:
            default = default._replace(size=0, weight=0.0, counts=(0,) * len(default.counts))
        stats.append(default)
        result = RuleList([*(simplified(rule.premises) for rule in rules), ()], stats)
        result.values = [*map(_smoothed, stats[:-1]), _smoothed(self._stats(undecided or rows))]
        return result

    def _stats(self, rows: Sequence[int]) -> NodeStats:
        return GINI.stats(self.target.class_counts(rows), self.target.class_weights(rows))


def _smoothed(stats: NodeStats) -> tuple[float, ...]:
    """The commonest class gets its Laplace accuracy, and the others share the rest."""
    counts, winner = [share * stats.size for share in stats.value], stats.winner
    accuracy = laplace(counts[winner], stats.size) if len(counts) > 1 else 1.0
    rest = (1 - accuracy) / (stats.size - counts[winner] + len(counts) - 1 or 1)
    shares = [min(accuracy, rest * (count + 1)) for count in counts]
    shares[winner] = accuracy
    return tuple(shares)


def thirds(rows: Sequence[int], labels: Sequence[int], rng: Random) -> list[set[int]]:
    """Three random parts with like shares of each class. A row's copies stay together."""
    different = sorted(set(rows))
    rng.shuffle(different)
    different.sort(key=labels.__getitem__)
    return [set(different[start::3]) for start in (2, 1, 0)]
