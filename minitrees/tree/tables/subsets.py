"""The best test on a categorical column, and the branches that it makes.

Missing values are one more category here, so they go to the side that gains most.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from random import Random
from typing import Any

from ..criteria import class_summary
from ..predicates import MISSING_FAILS, MISSING_PASSES, MISSING_PASSES_SILENTLY, InSet, Predicate
from .cases import Cases
from .coding import Categories
from .judges import Cell, Cut, Judge

_MOST_TRIED_IN_FULL = 6  # categories; with more, and over two classes, orders are tried instead
_CLASSES_TO_ORDER_BY = 3

Groups = list[list[Cell]]  # the cells of each category
Moves = Iterable[tuple[int, int]]  # a group's position, and +1 to move it left or -1 back


def best_subset(cases: Cases, column: Categories, judge: Judge, bar: float) -> Cut | None:
    """The best division of the categories in two. A cut's `test` is the codes of both sides."""
    codes = cases.codes(column)
    if codes[0] == codes[-1] and codes.count(codes[0]) == len(codes):
        return None
    cells = cases.tally(codes)
    if not cases.sheet.by_sums:
        groups = _groups(cells)
        if len(groups) <= _MOST_TRIED_IN_FULL:
            return _best_of(groups, [_every_subset(len(groups))], judge, bar)
        return _best_of(groups, _orders_by_class(groups, cases.summary.value), judge, bar)
    # The best subset is a cut in the order of the categories' means (Breiman et al., 1984).
    cells.sort(key=_mean)
    best = judge.scan(cells, bar)
    if not best:
        return None
    codes = [cell[0] for cell in cells]
    middle = codes.index(best[2])
    return judge.cut(best[0], (codes[:middle], codes[middle:]), best[3])


def random_subset(
    cases: Cases, column: Categories, judge: Judge, bar: float, rng: Random
) -> Cut | None:
    """A random division of the categories, as extremely random trees make."""
    groups = _groups(cases.tally(cases.codes(column)))
    if len(groups) == 1:
        return None
    rng.shuffle(groups)
    middle = rng.randrange(1, len(groups))
    sides = groups[:middle], groups[middle:]
    cells = [(key, *cell[1:]) for key in (0, 1) for group in sides[key] for cell in group]
    best = judge.scan(cells, bar)
    codes = [[group[0][0] for group in side] for side in sides]
    return best and judge.cut(best[0], codes, best[3])


def branch_each(cases: Cases, column: Categories, judge: Judge, bar: float) -> Cut | None:
    """ID3's test, with a branch for each category. Its `test` is None."""
    groups = _groups(cases.tally(cases.codes(column)))
    if len(groups) == 1 or any(sum(cell[1] for cell in g) < judge.fewest for g in groups):
        return None
    gain, weights = judge.weight * cases.summary.impurity, []
    for group in groups:
        _, _, weight, ones = group[0]
        totals = [weight - ones, ones] if cases.sheet.by_sums else [cell[2] for cell in group]
        branch = class_summary(0, totals, cases.sheet.settings.criterion)
        gain -= branch.weight * branch.impurity
        weights.append(branch.weight)
    return Cut(gain, None, weights) if gain > bar else None


def _mean(cell: Cell) -> Any:
    return cell[3] / cell[2]


def _groups(cells: list[Cell]) -> Groups:
    return [list(group) for _, group in groupby(cells, itemgetter(0))]


def _every_subset(size: int) -> Iterator[tuple[int, int]]:
    """Visit each division once, moving one category at a time: a Gray code."""
    for step in range(1, 2 ** (size - 1)):
        subset = step ^ (step >> 1)
        moved = (step & -step).bit_length() - 1  # the step's lowest set bit
        yield moved, 1 if subset >> moved & 1 else -1


def _orders_by_class(groups: Groups, shares: Sequence[float]) -> Iterator[Moves]:
    """For each of the commonest classes, the categories in order of its share in them."""
    weights = [math.fsum([cell[2] for cell in group]) for group in groups]
    by_class = [{cell[3]: cell[2] for cell in group} for group in groups]
    for label in heapq.nlargest(_CLASSES_TO_ORDER_BY, range(len(shares)), key=shares.__getitem__):
        share = [found.get(label, 0) / weight for found, weight in zip(by_class, weights)]
        yield [(position, 1) for position in sorted(range(len(groups)), key=share.__getitem__)]


def _best_of(groups: Groups, plans: Iterable[Moves], judge: Judge, bar: float) -> Cut | None:
    """The best division that arises while following any of these plans."""
    best = None
    for moves in plans:
        subset, cells = 0, []
        for position, sign in moves:
            subset ^= 1 << position
            for _, count, weight, label in groups[position]:
                cells.append((subset, sign * count, sign * weight, label))
        if found := judge.scan([*cells, (-1, 0, 0, 0)], bar):
            best, bar = found, found[0] + judge.slack
    if not best:
        return None
    gain, subset, _, weight = best
    sides = [[g[0][0] for i, g in enumerate(groups) if subset >> i & 1 == side] for side in (1, 0)]
    return judge.cut(gain, sides, weight)


def subset_test(cases: Cases, column: Categories, cut: Cut) -> tuple[Predicate, Predicate, bytes]:
    """The predicates of the two branches, and a flag for each row that takes the first.

    The first is the smaller. Whatever training did not see here takes the second.
    """
    listed, rest = cut.test
    if cut.weights[0] > cut.weights[1]:
        listed, rest = rest, listed
    test = tuple(sorted(listed)), column.gap in rest
    if test not in column.predicates:
        column.predicates[test] = _subset_predicates(column, *test)
    is_listed = bytearray(max(256, column.gap + 1))
    for code in listed:
        is_listed[code] = 1
    codes = cases.codes(column)
    if isinstance(codes, bytes):
        flags = codes.translate(is_listed)
    else:
        flags = bytes(map(is_listed.__getitem__, codes))
    inside, outside = column.predicates[test]
    return inside, outside, flags


def _subset_predicates(
    column: Categories, codes: Sequence[int], gaps_outside: bool
) -> tuple[InSet, InSet]:
    gaps = MISSING_FAILS, MISSING_PASSES if gaps_outside else MISSING_PASSES_SILENTLY
    if column.gap in codes:
        gaps = MISSING_PASSES, MISSING_FAILS
    name, known = column.name, column.categories
    values = tuple([known[code] for code in codes if code != column.gap])
    return InSet(name, values, False, gaps[0], known), InSet(name, values, True, gaps[1], known)


def each_test(column: Categories, codes: Sequence[int]) -> list[Predicate]:
    """A predicate for each of these codes, and a last one for all that they leave uncovered."""
    name, known = column.name, column.categories
    values = tuple(known[code] for code in codes if code != column.gap)
    predicates: list[Predicate] = [InSet(name, (value,), known=known) for value in values]
    if column.gap in codes:
        return [
            *predicates,
            InSet(name, (), False, MISSING_PASSES),
            InSet(name, values, True, known=known),
        ]
    return [*predicates, InSet(name, values, True, MISSING_PASSES_SILENTLY, known)]
