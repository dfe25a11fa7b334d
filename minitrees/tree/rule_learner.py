"""From trees to a short, ordered list of rules, after C4.5rules (Quinlan, 1993).

Each path of a tree is a rule. A tree can lose tests only from the bottom, but a rule can lose any.

1. Grow a tree on two thirds of the rows, and hold out the other third.
2. The tests on a path are its premises. Drop those that its held-out accuracy does not need.
3. Choose and order the rules. The plain method sorts them by accuracy, and drops each that gets too
   few more rows right than the later ones would. The pooled method does steps 1 and 2 for each of
   the three thirds, and picks from all their rules by description length (rule_selection.py).
4. End with a default for the rows that no rule covers.

Only `c` matters below, and one rule says so:

>>> X = [{"a": a, "b": b, "c": c} for a in "xy" for b in "xy" for c in "xy"] * 6
>>> model = mt.RulesetClassifier(method="plain").fit(X, [case["c"] == "y" for case in X])
>>> [list(map(str, rule.premises)) for rule in model.rules()]
[['c = y'], []]
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import sub
from random import Random
from typing import Any

from ..core.bits import bit_set, full_mask, to_flags
from .coverage import Coverage
from .criteria import GINI
from .grow import Learner
from .member import Member
from .predicates import simplified
from .rule_pruning import Z_FOR_PREMISES, Candidate, RulePruner
from .rule_selection import RuleSelector
from .rules import RuleList
from .target import NodeStats, Target, laplace

_PRICE = 0.3  # times log2(rows), for a rule and for each premise; BIC has 0.5 for a parameter
_NODES, _NODES_PER_CLASS = 100, 25  # read from each tree; the rest are mostly noise
_PRICE_OF_ORDER = 1.05  # a list of falling risk is easier to read, so it may cost this much more


class RuleLearner:
    """Grows trees on two thirds of the rows, and prunes their rules on the other third.

    `grow` learns a tree from rows. `pooled` chooses the method, `min_gain` scales the price that a
    rule must earn, and `most` is the number of rules allowed besides the default.
    """

    def __init__(
        self, data: Any, target: Target, grow: Learner, pooled: bool, min_gain: float, most: float
    ) -> None:
        self.target, self.grow, self.pooled, self.min_gain = target, grow, pooled, min_gain
        self.most, self.size = most, len(data)
        self.coverage = Coverage(data, target)
        self.judged_by = target.without_class_weights() if pooled else target

    def __call__(self, rows: Sequence[int], rng: Random) -> RuleList:
        pruner = RulePruner(self.coverage, self.judged_by, rows)
        rules: list[Candidate] = []
        parts = thirds(rows, self.target.values, rng)
        for third in parts if self.pooled else parts[:1]:
            tree = self.grow([row for row in rows if row not in third] or rows, rng)
            if self.pooled:
                rules += self._pooled_rules(pruner, tree, bit_set(third, self.size))
            else:
                rules += self._plain_rules(pruner, tree, bit_set(third, self.size))
        if self.pooled or len(rules) > self.most:
            rules = self._select(pruner, rules, rows)
        return self._rule_list(rules, rows)

    def _pooled_rules(self, pruner: RulePruner, tree: Any, held_out: int) -> list[Candidate]:
        """From each side of the tree's best splits: the test alone, and the pruned path to it.

        A rule speaks for the class that is most above its usual share, however rare it still is.
        The held-out rows must bear that out.
        """
        usual, caution = tree.stats[0].value, Z_FOR_PREMISES * min(1.0, self.min_gain)
        nodes = [node for node in range(1, len(tree)) if tree.stats[node].size]
        nodes.sort(key=lambda node: -tree.gain(tree.parents[node]))
        rules: list[Candidate] = []
        for node in nodes[: _NODES + _NODES_PER_CLASS * len(usual)]:
            excess = list(map(sub, tree.stats[node].value, usual))
            path, label = tree.path(node), excess.index(max(excess))
            rule = Candidate(path, label, self.coverage.covered(path, held_out))
            if pruner.accuracy(label, caution, rule.covered) > usual[label]:
                rules += Candidate(path[-1:], label), pruner.drop_premises(rule, held_out)
        return rules

    def _plain_rules(self, pruner: RulePruner, tree: Member, held_out: int) -> list[Candidate]:
        leaves = [leaf for leaf in tree.leaves if leaf and tree.stats[leaf].size]
        rules = [Candidate(tree.path(leaf), tree.stats[leaf].winner) for leaf in leaves]
        rules = [pruner.drop_premises(rule, held_out) for rule in rules]
        return pruner.drop_rules(pruner.sort_by_accuracy(rules, held_out), held_out, self.min_gain)

    def _select(
        self, pruner: RulePruner, rules: list[Candidate], rows: Sequence[int]
    ) -> list[Candidate]:
        """The cheapest list or, for two classes, one of falling risk if it is nearly as cheap."""
        judged, counts = bit_set(rows, self.size), self.target.class_counts(rows)
        copies = len(rows) / len(set(rows))  # a bootstrap's repeats are not more evidence
        price = self.min_gain * copies * _PRICE * math.log2(len(rows))
        rules = pruner.distinct(rules, judged)
        selector = RuleSelector(pruner, judged, price)
        best = selector.select(rules, self.most)
        if len(counts) > 2:
            return best
        rare = counts.index(min(counts))
        falling = RuleSelector(pruner, judged, price, rare).select(rules, self.most)
        return falling if selector.cost(falling) <= _PRICE_OF_ORDER * selector.cost(best) else best

    def _rule_list(self, rules: list[Candidate], rows: Sequence[int]) -> RuleList:
        """Add the default, and describe the rows that each rule decides."""
        size, whole = self.size, self._stats(rows)
        empty = whole._replace(size=0, weight=0.0, counts=(0,) * len(whole.counts))
        premises = [*(simplified(rule.premises) for rule in rules), ()]
        stats, undecided = [], rows
        for tests in premises:
            flags = to_flags(self.coverage.covered(tests, full_mask(size)), size)
            decided = [row for row in undecided if flags[row]]
            stats.append(self._stats(decided) if decided else empty)
            undecided = [row for row in undecided if not flags[row]]
        result = RuleList(premises, stats)
        if self.pooled:
            result.values = [_m_estimate(own, whole) for own in stats]
        else:
            result.values = [_laplace_shares(own if own.size else whole) for own in stats]
        return result

    def _stats(self, rows: Sequence[int]) -> NodeStats:
        return GINI.stats(self.target.class_counts(rows), self.target.class_weights(rows))


def _m_estimate(own: NodeStats, whole: NodeStats) -> tuple[float, ...]:
    """The class shares with one average case added (Cestnik, 1990), so a rare class stays rare."""
    size = own.weight * whole.size / whole.weight
    return tuple((p * size + q) / (size + 1) for p, q in zip(own.value, whole.value))


def _laplace_shares(stats: NodeStats) -> tuple[float, ...]:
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
