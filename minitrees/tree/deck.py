"""A quick forest, whose nodes are dealt their candidates from one shuffled deck of tests.

Each test is run once, and the cases that pass it are kept as a bit set. So are the cases at a
node. Trying a test then takes two ANDs and two counts of bits, however many cases there are.
As in extremely randomised trees (Geurts et al., 2006), the trees differ because their candidates
do, and need no bootstrap. Many cases are shared out into blocks, and each tree sees one block.
The deck knows nothing of what its tests ask.

>>> small, large = Test("x <= 1", "x > 1", 0b0011), Test("x <= 2", "x > 2", 0b0111)
>>> target = Target([0, 0, 1, 1], ["low", "high"])
>>> [tree.predicates for tree in deal_forest(lambda cases: [small, large], target, 1, seed=0)]
[[None, 'x <= 1', 'x > 1']]
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, cycle, islice
from operator import add, mul
from random import Random
from typing import Any, NamedTuple

from ..core.bits import full_mask
from ..core.compat import popcount
from ..core.parallel import run_jobs
from ..core.seeds import stream
from ..data.columns import pick
from .criteria import GINI
from .predicates import Predicate
from .target import NodeStats, Target
from .tree import Tree

_SMALLEST_DECK = 3000  # fewer tests are repeated in new orders, so that the hands differ
_SMALLEST_HAND, _LARGEST_HAND = 3, 48  # between these, the square root of a node's size
_MOST_DEALT = 400  # to one node, counting the tests that do not divide its cases
_LARGE_NODE = 64
_CAUTION = 0.012  # times the root of the number of cases, the most gain that a tree may demand
_PILOT_LEAF = 5  # cases; fewer in a small table
_BLOCK_SIZE = 45  # times the root of the number of cases


class Test(NamedTuple):
    """A predicate, its opposite, and the cases for which it holds."""

    yes: Predicate
    no: Predicate
    cases: int


Card = tuple[int, Test]  # a test, and those cases of one block or node that pass it


def can_deal(target: Target, n_trees: int) -> bool:
    """Whether every case will be seen by some tree, and the cases of a class all weigh the same."""
    weights = target.weights or ()
    kinds = {(label, weight) for label, weight in zip(target.values, weights) if weight}
    by_class = len(kinds) == len(dict(kinds)) if target.classes else not weights
    return by_class and n_trees >= _n_blocks(len(target.values))


def deal_forest(
    make_tests: Callable[[list[int]], list[Test]],
    target: Target,
    n_trees: int,
    seed: int,
    n_jobs: int | None = 1,
    executor: Any = None,
    breadth: float = 1.0,
) -> list[Tree]:
    """The trees. `make_tests(cases)` gives tests in whose sets bit i stands for `cases[i]`.

    A test that is listed twice is dealt twice as often. `breadth` scales the size of a hand.
    """
    rng = stream(seed, "deck")
    shares = _share_out(target, rng)
    tests = make_tests(list(chain(*shares)))
    deck: list[Test] = []
    while tests and len(deck) < _SMALLEST_DECK:
        deck += rng.sample(tests, len(tests))
    kind: Callable[..., _Block] = _ClassBlock if target.classes else _NumberBlock
    starts = accumulate(map(len, shares), initial=0)
    blocks = [(kind(target, own), _cut_out(deck, at, len(own))) for own, at in zip(shares, starts)]
    # Large nodes are few and matter most, so they try more tests.
    roots = map(math.sqrt, range(len(shares[0]) + 1))
    hands = [int(breadth * min(_LARGEST_HAND, max(_SMALLEST_HAND, root))) for root in roots]
    grow = partial(_grow, blocks, hands, seed, _noisy_leaf(*blocks[0], hands, rng))
    return run_jobs(grow, range(n_trees), "growing the members", n_jobs, executor)


def _n_blocks(n_cases: int) -> int:
    """A tree's time grows as the square of its cases, so this keeps a forest's time linear."""
    return max(1, round(math.sqrt(n_cases) / _BLOCK_SIZE))


def _share_out(target: Target, rng: Random) -> list[list[int]]:
    """The cases of each block, with a fair share of each class, in order of the target."""
    cases, values = target.rows(), target.values
    n_blocks = _n_blocks(len(cases))
    if n_blocks > 1:
        rng.shuffle(cases)
    cases.sort(key=values.__getitem__)
    if target.classes:  # the rarest first, because sets of low bits are short
        sizes = Counter(values)
        cases.sort(key=lambda case: sizes[values[case]])
    return [cases[first::n_blocks] for first in range(n_blocks)]


def _cut_out(deck: list[Test], start: int, size: int) -> list[Card]:
    """The deck for one block, in which a repeated test still has just one set."""
    everything, distinct = full_mask(size), {id(test): test for test in deck}
    cards = {key: (test.cases >> start & everything, test) for key, test in distinct.items()}
    return [cards[id(test)] for test in deck]


def _noisy_leaf(block: _Block, deck: list[Card], hands: list[int], rng: Random) -> float:
    """The most cases that a tree may demand of a leaf: next to none, unless the target is noisy.

    The noise is the share of the impurity that a pilot tree with small leaves cannot remove.
    """
    pilot = _tree(block, deck, hands, rng, 0.0, min(_PILOT_LEAF, 1 + len(block.values) // 100))
    root, leaves = pilot.stats[0], pick(pilot.stats, pilot.leaves)
    noise = math.fsum([s.weight * s.impurity for s in leaves]) / (root.weight * root.impurity or 1)
    return 4 * noise**4 * math.sqrt(min(root.counts or [root.size / 4]))  # room for a rare class


def _grow(
    blocks: list[tuple[_Block, list[Card]]], hands: list[int], seed: int, leaf: float, number: int
) -> Tree:
    """One tree. Each has a caution of its own, so their mean smooths a leaf toward its parent."""
    (block, deck), rng = blocks[number % len(blocks)], stream(seed, number)
    cut, caution = int(rng.random() * len(deck)), rng.random()
    least_gain = caution * _CAUTION * math.sqrt(len(block.values) * len(blocks))
    return _tree(block, deck[cut:] + deck[:cut], hands, rng, least_gain, 1 + int(caution * leaf))


def _tree(
    block: _Block, deck: list[Card], hands: list[int], rng: Random, least_gain: float, fewest: int
) -> Tree:
    """A tree whose splits have at least this gain, and whose leaves at least so many cases."""
    tree, cards = Tree(), cycle(deck)
    leaves: list[NodeStats | None] = []  # for each node; None if it is split
    stack: list[tuple[int, Predicate | None, int]] = [(-1, None, full_mask(len(block.values)))]
    while stack:
        parent, predicate, cases = stack.pop()
        node = len(leaves)
        tree.parents.append(parent)
        tree.predicates.append(predicate)
        group, stake = block.group(cases, rng)
        if best := group and _best_test(cards, cases, group, hands, least_gain / stake, fewest):
            left, test = best
            stack += (node, test.no, cases ^ left), (node, test.yes, left)
        leaves.append(None if best else block.measure(cases))
    tree.stats = _summed_upwards(leaves, block.merge)
    return tree


def _best_test(
    cards: Iterator[Card], cases: int, group: int, hands: list[int], to_beat: float, fewest: int
) -> Card | None:
    """Of the next few tests that divide the cases, the one that best parts a group from the rest.

    The gain is the fall in the squared error of guessing who is in the group: half of Gini's.
    """
    size = popcount(cases)
    share, untried, best = popcount(group) / size, hands[size], None
    perfect, to_beat = 0.999 * share * (1 - share), to_beat / size
    if perfect < 2 * to_beat or size < 2 * fewest:
        return None
    if size >= _LARGE_NODE:  # it takes a test with no gain, since XOR pays only one level down
        to_beat = -1.0
    for passing, test in islice(cards, max(_MOST_DEALT, 4 * untried)):
        left = cases & passing
        if left and left != cases:
            n_left = popcount(left)
            excess = popcount(left & group) - share * n_left
            gain = excess * excess / (n_left * (size - n_left))
            if gain > to_beat and fewest <= n_left <= size - fewest:
                best, to_beat = (left, test), gain
                if gain > perfect:
                    break
            untried -= 1
            if not untried:
                break
    return best


def _summed_upwards(
    leaves: list[NodeStats | None], merge: Callable[[NodeStats, NodeStats], NodeStats]
) -> list[NodeStats]:
    """Every node's stats. Read backwards, preorder reaches a node just after its two subtrees."""
    stats: list[NodeStats] = []
    subtrees: list[NodeStats] = []
    for leaf in reversed(leaves):
        own = leaf or merge(subtrees.pop(), subtrees.pop())
        subtrees.append(own)
        stats.append(own)
    return stats[::-1]


class _Block(ABC):
    """The cases from which some of the trees are grown. Bit i has the target `values[i]`."""

    values: Sequence[Any]

    @abstractmethod
    def group(self, cases: int, rng: Random) -> tuple[int, float]:
        """The cases that a test should part from the others, or none if they all agree.

        With them comes the stake, which turns a gain on the group into one on the whole target.
        """

    @abstractmethod
    def measure(self, cases: int) -> NodeStats:
        """The stats of a leaf."""

    @abstractmethod
    def merge(self, left: NodeStats, right: NodeStats) -> NodeStats:
        """The stats of a node with these children."""


class _ClassBlock(_Block):
    """Parts a node's largest class from the rest. Class weights count only in the stats."""

    def __init__(self, target: Target, cases: list[int]) -> None:
        self.values = pick(target.values, cases)
        self.classes = [0] * len(target.classes or ())
        self.weights = [1.0] * len(self.classes)
        self.known: dict[Sequence[int], NodeStats] = {}
        start = 0
        for label, size in Counter(self.values).items():
            self.classes[label] = full_mask(size) << start
            self.weights[label] = target.weights[cases[start]] if target.weights else 1.0
            start += size
        self.rarest = self.classes[self.values[0]]

    def group(self, cases: int, rng: Random) -> tuple[int, float]:
        if len(self.classes) == 2:
            rarer = cases & self.rarest
            return 0 if rarer == cases else rarer, 1.0
        largest = max(map(cases.__and__, self.classes), key=popcount)
        return min(largest, cases ^ largest), max(1, popcount(cases) / popcount(largest) / 2)

    def measure(self, cases: int) -> NodeStats:
        return self._stats(tuple(map(popcount, map(cases.__and__, self.classes))))

    def merge(self, left: NodeStats, right: NodeStats) -> NodeStats:
        return self._stats(tuple(map(add, left.counts, right.counts)))

    def _stats(self, counts: tuple[int, ...]) -> NodeStats:
        stats = self.known.get(counts)
        if stats is None:
            stats = GINI.stats(counts, list(map(mul, counts, self.weights)))
            self.known[stats.counts] = stats
        return stats


class _NumberBlock(_Block):
    """Parts a node's low targets from its high ones, at a random point near the middle."""

    def __init__(self, target: Target, cases: list[int]) -> None:
        self.values = pick(target.values, cases)
        self.spread = 1.2 * (self.values[len(cases) * 3 // 4] - self.values[len(cases) // 4])
        self.alone = [NodeStats(1, 1.0, (value,), 0.0) for value in self.values]

    def group(self, cases: int, rng: Random) -> tuple[int, float]:
        values = self.values
        low, high = values[(cases & -cases).bit_length() - 1], values[cases.bit_length() - 1]
        if low == high:
            return 0, 0.0
        pivot = low + (high - low) * (0.25 + rng.random() / 2)
        lower = cases & (1 << bisect_right(values, pivot if pivot < high else low)) - 1
        width = (high - low) / self.spread if self.spread else math.inf
        return lower, max(width * width, 1e-9)

    def measure(self, cases: int) -> NodeStats:
        stats = None
        while cases:
            last = cases.bit_length() - 1
            cases ^= 1 << last
            stats = self.merge(stats, self.alone[last]) if stats else self.alone[last]
        assert stats
        return stats

    def merge(self, left: NodeStats, right: NodeStats) -> NodeStats:
        """The variance is that within the two parts plus that between them (Chan et al., 1979)."""
        weight, (mean,) = left.weight + right.weight, left.value
        share, gap = right.weight / weight, right.value[0] - mean
        variance = (1 - share) * (left.impurity + share * gap * gap) + share * right.impurity
        return NodeStats(left.size + right.size, weight, (mean + share * gap,), variance)
