"""Why one row or series gets its prediction from a model made of trees or rules."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from ..core.text import is_float32_edge
from ..data.series import Data
from ..tree.ensemble import TreeEnsemble
from ..tree.links import MEAN, SHARES
from ..tree.member import Member
from ..tree.predicates import Interval, Predicate
from .counterfactual import counterfactual
from .explanation import BlendedLeaf, Explanation, Step


def explain(ensemble: TreeEnsemble, case: Data) -> Explanation:
    """Explain the one case in some data that conforms to the ensemble's schema."""
    why = Explanation(ensemble.classes, ensemble.scores(case)[0], ensemble.decision)
    leaves = [route[0] for route in ensemble.routes(case)]
    alone = len(leaves) == 1
    members_vote = ensemble.link in (MEAN, SHARES)  # otherwise they only add points
    # With SHARES each class's part depends on all the others, so no amounts add up to it.
    if not members_vote or (ensemble.link == MEAN and not alone):
        why.baseline, why.contributions = contributions(ensemble, leaves, why.prediction)
        why.in_points = not members_vote
    if alone:
        _add_path(why, ensemble, ensemble.members[0], leaves[0], case)
        if not ensemble.schema.series:
            why.counterfactual = counterfactual(ensemble, case.row(0))
    elif members_vote:
        typical = _add_votes(why, ensemble, leaves)
        _add_path(why, ensemble, ensemble.members[typical], leaves[typical], case)
    return why


def contributions(
    ensemble: TreeEnsemble, leaves: Sequence[int], label: Any
) -> tuple[float, dict[str, float]]:
    """A baseline, and what each feature adds to it, largest first (Saabas, 2014).

    A leaf's value is the root's plus the change along each branch on the way down, and each
    change is credited to the features that the branch tests. `leaves` has a case's leaf in each
    member. For a forest the amounts add up to the prediction, or to the probability of `label`.
    Under any other link they add up to the sum that the link is given; with classes, that is the
    lead of `label` over the mean of the others, which for two under a softmax is its log odds.

    >>> forest = mt.ForestRegressor(n_estimators=2, bootstrap=False)
    >>> why = forest.fit({"x": [0] * 9 + [1] * 9}, [10] * 9 + [20] * 9).explain({"x": 1})
    >>> why.baseline, why.contributions
    (15.0, {'x': 5.0})
    """
    at = ensemble.classes.index(label) if ensemble.classes else 0

    def amount(value: Sequence[float]) -> float:
        if ensemble.link == MEAN:
            return value[at] / len(leaves)
        others = [*value[:at], *value[at + 1 :]]
        return value[at] - math.fsum(others) / max(len(others), 1)

    baseline = amount(ensemble.base)
    credit: dict[str, float] = defaultdict(float)
    for member, leaf in zip(ensemble.members, leaves):
        amounts = [amount(member.values[node]) for node in member.lineage(leaf)]
        baseline += amounts[0]
        for test, before, after in zip(member.path(leaf), amounts, amounts[1:]):
            for feature in test.features:
                credit[feature] += (after - before) / len(test.features)
    return baseline, dict(sorted(credit.items(), key=lambda item: -abs(item[1])))


def _add_votes(why: Explanation, ensemble: TreeEnsemble, leaves: list[int]) -> int:
    """Count the votes, and return the position of the member that best speaks for them all."""
    stats = [member.stats[leaf] for member, leaf in zip(ensemble.members, leaves)]
    votes = [ensemble.decide(ensemble.leaf_scores(*pair)) for pair in zip(ensemble.members, leaves)]
    why.votes = dict(Counter(votes).most_common())
    if ensemble.classes is None:
        agreement = [-abs(vote - why.prediction) for vote in votes]
    else:
        agreement = [vote == why.prediction for vote in votes]
    typical = max(range(len(votes)), key=lambda at: (agreement[at], stats[at].size))
    why.member = typical + 1
    return typical


def _add_path(
    why: Explanation, ensemble: TreeEnsemble, member: Member, leaf: int, case: Data
) -> None:
    why.rule = ensemble.rule(member, leaf)
    why.number, why.support = leaf + 1, why.rule.support
    why.leaf_noun, why.on_series = member.leaf_noun, ensemble.schema.series
    for test, node in zip_longest(member.path(leaf), member.lineage(leaf)[1:]):
        value, reason = test.evidence(case)
        step = Step(test.accept(_WithoutFloat32Noise(value)), value, reason)
        if node:  # a rule's premises lead to no nodes
            step = step._replace(node=node + 1, support=member.stats[node].size)
        why.steps.append(step)
    for node, weight in ensemble.blended(case):
        why.blended.append(BlendedLeaf(node + 1, member.values[node][0], weight))


class _WithoutFloat32Noise(NamedTuple):
    """Shows an imported threshold of 0.5000000298023224 as 0.5, if the value passes that too."""

    value: Any

    def interval(self, test: Interval) -> Predicate:
        low, high = (float(f"{x:.7g}") if is_float32_edge(x) else x for x in (test.low, test.high))
        short = test._replace(low=low, high=high)
        if low < high and short.holds({test.feature: self.value}):
            return short
        return test._replace(feature=str(test.feature))  # A plain name prints every digit.

    def in_set(self, test: Predicate) -> Predicate:
        return test

    def formula(self, test: Predicate) -> Predicate:
        return test
