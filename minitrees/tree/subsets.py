"""The best division of a column's categories in two.

Missing values are one more category here, so they go to the side that gains most. Fifty states can
be divided in 10^14 ways, and the best of those looks good even on noise; hence `paid_subset`.
"""

from __future__ import annotations

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter, sub
from random import Random

from ..core.parts import has
from .binning import BinnedCategories
from .choice import ColumnTest
from .criteria import ENTROPY, as_cases
from .node import Bin, Cut, Node
from .predicates import MISSING_FAILS, MISSING_PASSES, InSet, Predicate

_MOST_TRIED_IN_FULL = 6  # categories; with more, a few orders of them are tried instead
_CLASSES_TO_ORDER_BY = 3
_FREE_BITS = 4  # a threshold has about as much freedom

Groups = dict[int, list[Bin]]  # the bins of each category, by its code
Moves = Iterable[tuple[int, int]]  # a category's position, and +1 to move it left or -1 back


class Subset(ColumnTest):
    """The codes that go left, and those that go right."""

    __slots__ = ("freedom", "left", "right")
    column: BinnedCategories

    def __init__(
        self, column: BinnedCategories, cut: Cut, left: Sequence[int], right: Sequence[int]
    ) -> None:
        self.column, self.gain, self.left_weight = column, cut.gain, cut.left_weight
        self.left, self.right, self.freedom = left, right, 0.0

    def sides(self, node: Node) -> tuple[tuple[Predicate, Predicate], bytes]:
        """The smaller side is listed, unless it has rare categories. New ones take the other."""
        column, listed, rest = self.column, self.left, self.right
        is_larger = self.left_weight > node.stats.weight - self.left_weight
        if column.rare in listed or (is_larger and column.rare not in rest):
            listed, rest = rest, listed
        key = tuple(sorted(listed))
        if key not in column.predicates:
            column.predicates[key] = subset_predicates(column, key)
        codes = node.codes(column)
        if has("speed") and isinstance(codes, bytes):
            is_listed = bytearray(256)
            for code in listed:
                is_listed[code] = 1
            return column.predicates[key], codes.translate(is_listed)
        return column.predicates[key], bytes(map(set(listed).__contains__, codes))


def subset_predicates(column: BinnedCategories, codes: Sequence[int]) -> tuple[InSet, InSet]:
    """The test for these codes, and its opposite."""
    inside, outside = MISSING_FAILS, column.passes
    if column.missing in codes:
        inside, outside = MISSING_PASSES, MISSING_FAILS
    name, known = column.name, column.known
    values = tuple([column.categories[code] for code in codes if code != column.missing])
    return InSet(name, values, False, inside, known), InSet(name, values, True, outside, known)


def best_subset(node: Node, column: BinnedCategories, to_beat: float) -> Subset | None:
    """The best division of the categories, if it gains more than `to_beat`."""
    codes = node.codes(column)
    if codes[0] == codes[-1] and codes.count(codes[0]) == len(codes):
        return None
    bins = node.histogram(codes)
    if node.by_sums:
        # The best subset is a cut in the order of the categories' means (Breiman et al., 1984).
        bins.sort(key=lambda bin_: bin_[3] / bin_[2])  # the sum of the targets over their weight
        cut = node.scan(bins, to_beat)
        if not cut:
            return None
        order = [code for code, _, _, _ in bins]
        middle = order.index(cut.above)
        return Subset(column, cut, order[:middle], order[middle:])
    groups = _groups(bins)
    plans: Iterable[Moves] = [_every_subset(len(groups))]
    if len(groups) > _MOST_TRIED_IN_FULL:
        plans = _orders_by_class(groups, node.stats.value)
    best = None
    for moves in plans:
        if cut := node.scan(_bins_moved(groups, moves), to_beat):
            best, to_beat = cut, cut.gain + node.tolerance
    if not best:
        return None
    left = [code for position, code in enumerate(groups) if best.below >> position & 1]
    right = [code for position, code in enumerate(groups) if not best.below >> position & 1]
    return Subset(column, best, left, right)


def paid_subset(node: Node, column: BinnedCategories, to_beat: float) -> Subset | None:
    """The best division, with its gain cut by the share that goes to pay for its freedom."""
    subset = best_subset(node, column, to_beat)
    bits = freedom(len(subset.left) + len(subset.right), len(subset.left)) if subset else 0.0
    if not (subset and bits) or column.rare_by_choice:
        return subset
    # A bootstrap's repeats multiply what luck can gain. Pruning also charges for the list's length.
    copies = sum([n * n for n in Counter(node.rows).values()]) / len(node.rows)
    subset.freedom = copies * (bits + math.log2(min(len(subset.left), len(subset.right))))
    subset.gain *= 1 - copies * bits / max(copies * bits, _bits_saved(node, subset))
    return subset if subset.gain > max(to_beat, 0.0) else None


def freedom(categories: int, listed: int) -> float:
    """The bits needed to say which categories are listed, beyond those of a threshold."""
    return max(0.0, math.log2(math.comb(categories, listed) or 1) - _FREE_BITS)


def _bits_saved(node: Node, subset: Subset) -> float:
    """Classes are measured by entropy, as Gini makes too much of a few cases of a rare one."""
    stats = node.stats
    if not stats.counts:  # the gain over the variance is about chi-squared
        return subset.gain / stats.impurity * stats.size / stats.weight / (2 * math.log(2))
    left, codes = [0.0] * len(node.totals), set(subset.left)
    for code, _, weight, answer in node.histogram(node.codes(subset.column)):
        if code in codes:
            node.add(left, weight, answer)
    sides = (as_cases(side, stats) for side in (left, list(map(sub, node.totals, left))))
    return ENTROPY.cost(stats.counts) - math.fsum(map(ENTROPY.cost, sides))


def random_subset(
    rng: Random, node: Node, column: BinnedCategories, to_beat: float
) -> Subset | None:
    """A random division of the categories, as extremely randomised trees make."""
    groups = _groups(node.histogram(node.codes(column)))
    if len(groups) == 1:
        return None
    order = list(groups)
    rng.shuffle(order)
    middle = rng.randrange(1, len(order))
    bins = [
        (position >= middle, count, weight, answer)
        for position, code in enumerate(order)
        for _, count, weight, answer in groups[code]
    ]
    cut = node.scan(bins, to_beat)
    return Subset(column, cut, order[:middle], order[middle:]) if cut else None


def _groups(bins: list[Bin]) -> Groups:
    return {code: list(group) for code, group in groupby(bins, itemgetter(0))}


def _every_subset(size: int) -> Iterator[tuple[int, int]]:
    """Visit each division once, moving one category at a time: a Gray code."""
    for step in range(1, 2 ** (size - 1)):
        subset = step ^ (step >> 1)
        moved = (step & -step).bit_length() - 1  # the step's lowest set bit
        yield moved, 1 if subset >> moved & 1 else -1


def _orders_by_class(groups: Groups, shares: Sequence[float]) -> Iterator[Moves]:
    """For each of the commonest classes, the categories in order of its share in them."""
    by_class = [{label: weight for _, _, weight, label in bins} for bins in groups.values()]
    weights = [math.fsum(totals.values()) for totals in by_class]
    for label in heapq.nlargest(_CLASSES_TO_ORDER_BY, range(len(shares)), key=shares.__getitem__):
        share = [totals.get(label, 0) / weight for totals, weight in zip(by_class, weights)]
        yield [(position, 1) for position in sorted(range(len(groups)), key=share.__getitem__)]


def _bins_moved(groups: Groups, moves: Moves) -> list[Bin]:
    """Bins that make these moves. Each one's key is the bit set of the categories on the left."""
    bins: list[Bin] = []
    subset, by_position = 0, list(groups.values())
    for position, sign in moves:
        subset ^= 1 << position
        for _, count, weight, label in by_position[position]:
            bins.append((subset, sign * count, sign * weight, label))
    return [*bins, (-1, 0, 0, 0)]  # an empty bin with a new key, so that the last move is scored
