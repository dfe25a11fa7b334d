"""Each case's main reasons toward one class, for whole files at a time.

As in `case.contributions`, each branch that a case takes changes what its member is expected to
say, and the change is credited to the features tested (Saabas, 2014). A feature's reason is one
real test of the model that the case passes: the one with the most evidence behind it.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from operator import mul
from typing import Any, NamedTuple

from ..core import bits
from ..data.series import Data
from ..tree.ensemble import TreeEnsemble
from ..tree.member import Member
from ..tree.predicates import Predicate
from ..tree.rules import RuleList
from ..tree.tree import Tree

_ROWS_AT_ONCE = 50_000
_ROUNDING = 1e-12


class Credit(NamedTuple):
    """What the tests of one feature add in one member, and the test that speaks for them."""

    amount: float = 0.0
    evidence: float = 0.0  # Like a z score, it grows with the root of the training cases.
    test: Predicate | None = None


Credits = dict[Sequence[str], Credit]  # by the features that are tested


def reasons(ensemble: TreeEnsemble, data: Data, toward: list[int], most: int) -> list[list[str]]:
    """For each case, up to `most` tests that raise one of its scores, the strongest first.

    `toward` has the position of that score for each case: a class's, or 0 for a number.
    """
    found: list[list[str]] = [[]] * len(data)
    wording: Any = cache(str)
    for position in sorted(set(toward)):
        readers = [member.accept(_Crediting(position)) for member in ensemble.members]
        all_rows = (row for row, wanted in enumerate(toward) if wanted == position)
        while rows := list(islice(all_rows, _ROWS_AT_ONCE)):
            batch = data.take(rows)
            credits = [read(batch, leaves) for read, leaves in zip(readers, ensemble.routes(batch))]
            for row, case in zip(rows, zip(*credits)):
                found[row] = list(map(wording, _main_tests(case, most)))
    return found


def _main_tests(case: Sequence[Credits], most: int) -> Iterator[Predicate]:
    totals: dict[Sequence[str], float] = {}
    for credits in case:
        for features, credit in credits.items():
            totals[features] = totals.get(features, 0.0) + credit[0]
    for features in sorted(totals, key=totals.__getitem__, reverse=True)[:most]:
        if totals[features] > _ROUNDING:
            offers = [credits[features] for credits in case if features in credits]
            test = max(offers, key=lambda credit: credit.evidence).test
            yield from [test] if test else []


def _credited(before: Credits, test: Predicate, change: float, weight: float) -> Credits:
    """The credits after one more test. It speaks for its feature if it implies the test that did
    so before, as x > 5 implies x > 3, or if it has more evidence.
    """
    features = tuple(test.features)
    amount, evidence, best = before.get(features) or Credit()
    if change > 0:
        own = change * math.sqrt(weight)
        if best is None or own > evidence or best.joined(test) == test:
            best, evidence = test, own
    return {**before, features: Credit(amount + change, evidence, best)}


class _Crediting(NamedTuple):
    """Makes, for a member, a function from some data and its cases' leaves to their credits."""

    toward: int

    def tree(self, tree: Tree) -> Any:
        expected, weights = self._leads(tree)
        for node in reversed(range(len(tree))):
            if children := tree.children[node]:
                expected[node] = _mean(expected, weights, children)
        credits: list[Credits] = [{}]
        for node, parent in enumerate(tree.parents[1:], 1):
            change = expected[node] - expected[parent]
            credits.append(_credited(credits[parent], tree.predicates[node], change, weights[node]))
        return lambda data, leaves: map(credits.__getitem__, leaves)

    def rule_list(self, rules: RuleList) -> Any:
        """A rule's premises share its change, by how much the whole list uses their features.

        The default rule has no premises, and owes its change to the rules that failed.
        """
        leads, weights = self._leads(rules)
        mean = _mean(leads, weights, rules.leaves)
        use: dict[Sequence[str], float] = defaultdict(lambda: _ROUNDING)
        for premise, weight in rules.credits(by_gain=False):
            use[tuple(premise.features)] += weight
        *earlier, default = rules.leaves
        escaped = [rule for rule in earlier if leads[rule] < mean < leads[default]]

        @cache
        def credits(leaf: int, *failures: Predicate | None) -> Credits:
            premises = rules.premises[leaf]
            found: Credits = {}
            shares = [use[tuple(premise.features)] for premise in premises]
            for premise, share in zip(premises, shares):
                change = (leads[leaf] - mean) * share / math.fsum(shares)
                found = _credited(found, premise, change, weights[leaf])
            for rule, failure in zip(escaped, failures):
                if failure and leaf == default:
                    change = (mean - leads[rule]) * weights[rule] / weights[default]
                    found = _credited(found, failure, change, weights[default])
            return found

        return lambda data, leaves: map(
            credits, leaves, *(_first_failures(rules.premises[rule], data) for rule in escaped)
        )

    def _leads(self, member: Member) -> tuple[list[float], list[float]]:
        """How far each node's value favours the class over the mean of the others; its weight."""
        others = max(len(member.values[0]) - 1, 1)
        leads = [v[self.toward] - (math.fsum(v) - v[self.toward]) / others for v in member.values]
        return leads, [stats.weight or _ROUNDING for stats in member.stats]


def _mean(values: list[float], weights: list[float], among: Sequence[int]) -> float:
    shares = [weights[at] for at in among]
    return math.fsum(map(mul, map(values.__getitem__, among), shares)) / math.fsum(shares)


def _first_failures(premises: Sequence[Predicate], data: Data) -> list[Predicate | None]:
    """For each case, the opposite of the first premise that it fails."""
    failures: list[Predicate | None] = [None] * len(data)
    for premise in reversed(premises):
        for opposite in premise.opposites():
            for case in bits.members(opposite.mask(data)):
                failures[case] = opposite
    return failures
