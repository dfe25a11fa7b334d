"""Each case's main reasons toward one class, for whole files at a time.

As in `explanation.contributions`, each branch that a case takes changes what its member is expected
to say, and the change is credited to the features tested (Saabas, 2014). A feature's reason is one
real test of the model that the case passes: the one with the most evidence behind it.
"""

from __future__ import annotations

import math
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from operator import add, itemgetter, mul
from typing import Any, NamedTuple

from ..core import bits
from ..data.series import Data
from ..tree.ensemble import TreeEnsemble
from ..tree.member import Member
from ..tree.predicates import Predicate
from ..tree.rules import RuleList
from ..tree.tree import Tree

_ROWS_AT_ONCE = 20_000
_LEAST_WEIGHT = 1e-12  # of a leaf that no training case reached
_UNITS, _BITS = 2**40, 64  # The largest leaf value is so many units, and a sum takes so many bits.


class Offer(NamedTuple):
    """The test that speaks for a feature in one member."""

    evidence: float = 0.0  # Like a z score, it grows with the root of the training cases.
    test: Any = None


class Credits(NamedTuple):
    """What a member credits to each feature, by the feature's number.

    The amounts are whole numbers side by side in one integer, so one `+` adds them all.
    """

    amounts: int
    offers: dict[int, Offer]


_NO_CREDITS, _NO_OFFER = Credits(0, {}), Offer()


def reasons(ensemble: TreeEnsemble, data: Data, toward: list[int], most: int) -> list[list[str]]:
    """For each case, up to `most` tests that raise one of its scores, the strongest first.

    `toward` has the position of that score for each case: a class's, or 0 for a number.
    """
    found: list[list[str]] = [[]] * len(data)
    wording: Any = cache(str)
    for position in sorted(set(toward)):
        crediting = _Crediting(ensemble, position)
        readers = [member.accept(crediting) for member in ensemble.members]
        all_rows = (row for row, wanted in enumerate(toward) if wanted == position)
        while rows := list(islice(all_rows, _ROWS_AT_ONCE)):
            batch = data.take(rows)
            routes = ensemble.routes(batch)
            credits = [list(read(batch, leaves)) for read, leaves in zip(readers, routes)]
            for row, offers in zip(rows, crediting.main_offers(credits, most)):
                found[row] = [wording(offer.test) for offer in offers if offer is not _NO_OFFER]
    return found


class _Crediting:
    """Makes, for a member, a function from some data and its cases' leaves to their credits."""

    def __init__(self, ensemble: TreeEnsemble, toward: int) -> None:
        self.toward = toward
        members = ensemble.members
        tested = dict.fromkeys(tuple(test.features) for m in members for test in m.tests())
        self.numbers = {features: number for number, features in enumerate(tested)}
        largest = max(abs(x) for m in members for value in m.values for x in value)
        self.unit = (largest or 1) / _UNITS
        self.layout = struct.Struct(f"<{len(tested)}Q")
        # Every sum starts from this, so that one below zero borrows nothing from its neighbour.
        self.zero = 1 << _BITS - 1
        self.zeros = int.from_bytes(self.layout.pack(*[self.zero] * len(tested)), "little")

    def main_offers(self, credits: list[list[Credits]], most: int) -> Iterator[Sequence[Offer]]:
        """The best offer for each of a case's main features, from each member's list of credits.

        Taking one member at a time keeps its credits in the processor's cache.
        """
        sums = [self.zeros] * len(credits[0])
        for own in credits:
            sums = list(map(add, sums, map(itemgetter(0), own)))
        noise = self.zero + 100 * len(credits)  # Less than that may be rounding.
        ranks = list(zip(*(self._main_features(amounts, most, noise) for amounts in sums)))
        best = [[_NO_OFFER] * len(sums)] * len(ranks)
        for own in credits:
            offers = list(map(itemgetter(1), own))
            for rank, (olds, numbers) in enumerate(zip(best, ranks)):
                news = map(dict.get, offers, numbers, olds)
                best[rank] = [new if new[0] > old[0] else old for old, new in zip(olds, news)]
        return zip(*best)

    def _main_features(self, amounts: int, most: int, noise: int) -> list[Any]:
        totals = self.layout.unpack(amounts.to_bytes(self.layout.size, "little"))
        ranked = sorted(range(len(totals)), key=totals.__getitem__, reverse=True)
        return [number if totals[number] > noise else None for number in ranked[:most]]

    def credited(self, before: Credits, test: Predicate, change: float, weight: float) -> Credits:
        """The credits after one more test.

        It speaks for its feature if it has more evidence than the test that did so before, or if
        it implies that test, as x > 5 implies x > 3.
        """
        number, offers = self.numbers[tuple(test.features)], before.offers
        old, new = offers.get(number), Offer(change * math.sqrt(weight), test)
        if change > 0 and (not old or new.evidence > old.evidence or old.test.joined(test) == test):
            offers = {**offers, number: new}
        return Credits(before.amounts + (round(change / self.unit) << _BITS * number), offers)

    def tree(self, tree: Tree) -> Any:
        expected, weights = self._leads(tree)
        for node in reversed(range(len(tree))):
            if children := tree.children[node]:
                expected[node] = _mean(expected, weights, children)
        credits = [_NO_CREDITS]
        for node, parent in enumerate(tree.parents[1:], 1):
            test, change = tree.predicates[node], expected[node] - expected[parent]
            credits.append(self.credited(credits[parent], test, change, weights[node]))
        return lambda data, leaves: map(credits.__getitem__, leaves)

    def rule_list(self, rules: RuleList) -> Any:
        """A rule's premises share its change, by how far their features move the list's cases.

        Where they explain no risk, as in the default rule, it is owed to missing the safer rules.
        """
        leads, weights = self._leads(rules)
        mean = _mean(leads, weights, rules.leaves)
        use: dict[Sequence[str], float] = defaultdict(lambda: _LEAST_WEIGHT)
        for premises, lead, weight in zip(rules.premises, leads, weights):
            for premise in premises:
                use[tuple(premise.features)] += weight * abs(lead - leads[-1])
        escaped = [rule for rule in rules.leaves[:-1] if leads[rule] < mean]

        @cache
        def credits(leaf: int, *failures: Predicate | None) -> Credits:
            premises = rules.premises[leaf]
            found = _NO_CREDITS
            shares = [use[tuple(premise.features)] for premise in premises]
            for premise, share in zip(premises, shares):
                change = (leads[leaf] - mean) * share / math.fsum(shares)
                found = self.credited(found, premise, change, weights[leaf])
            explained = premises and leads[leaf] > mean
            for rule, failure in zip(escaped, () if explained else failures):
                if failure and rule < leaf and leads[rule] < leads[leaf]:
                    change = (mean - leads[rule]) * weights[rule] / math.fsum(weights[rule + 1 :])
                    found = self.credited(found, failure, change, weights[leaf])
            return found

        return lambda data, leaves: map(
            credits, leaves, *(_first_failures(rules.premises[rule], data) for rule in escaped)
        )

    def _leads(self, member: Member) -> tuple[list[float], list[float]]:
        """How far each node's value favours the class over the mean of the others; its weight."""
        others = max(len(member.values[0]) - 1, 1)
        leads = [v[self.toward] - (math.fsum(v) - v[self.toward]) / others for v in member.values]
        return leads, [stats.weight or _LEAST_WEIGHT for stats in member.stats]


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
