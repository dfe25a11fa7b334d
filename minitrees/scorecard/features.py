"""What the fitting sees of a column: a bin for each case, and the tests that name groups of bins.

`Numbers` takes any list of numbers and any way to word a range of them, so it need not come from
a table.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, filterfalse, groupby, repeat
from operator import eq
from typing import NamedTuple

from ..core.text import short_between
from ..data.columns import OTHER_TEXT, CategoricalColumn, pick
from ..tree.predicates import (
    MISSING_FAILS,
    MISSING_PASSES,
    MISSING_PASSES_SILENTLY,
    InSet,
    Predicate,
)

Groups = Sequence[Sequence[int]]
_BINS = 64


class Branch(NamedTuple):
    """A node of a term's tree: its parent's number, the test that leads to it, and its bins."""

    parent: int
    test: Predicate | None
    bins: Sequence[int]


class Feature(ABC):
    """Cases in bins numbered from 0, none of them empty. The first `n_ordered` are in order."""

    n_ordered = 0
    direction = 0  # +1 if the points may only rise along the ordered bins, and -1 if only fall

    def __init__(self, codes: Sequence[int], n_bins: int) -> None:
        self.codes, self.n_bins = codes, n_bins
        self.sizes = pick(Counter(codes), range(n_bins))

    def order(self, curve: Sequence[float]) -> Sequence[int]:
        """The bins, lined up so that a step is a run of them. Categories go by their points."""
        return range(self.n_ordered) or sorted(range(self.n_bins), key=curve.__getitem__)

    def usual(self, groups: Groups) -> Sequence[int]:
        """The group that gets no points and no line, and takes whatever training never saw.

        It is the commonest, unless there is an empty one for the purpose.
        """
        return max(groups, key=lambda group: sum(pick(self.sizes, group)) or math.inf)

    def n_lines(self, groups: Groups) -> int:
        return len(groups) - 1

    def hides_unseen(self, halves: Groups) -> bool:
        """Whether the usual half's test would pass what training never saw, and not say so."""
        return False

    @abstractmethod
    def branches(self, groups: Groups) -> Iterator[Branch]:
        """The nodes below the root of a tree that tells these groups apart, in preorder."""


class Numbers(Feature):
    """Bins of about equal size, and a last one for NaN if there is any. Some must be numbers.

    `between(low, high, missing)` makes the test for a range, as `Interval` does.
    """

    def __init__(
        self, values: Sequence[float], between: Callable[..., Predicate], direction: int = 0
    ) -> None:
        self.between, self.direction = between, direction
        ordered = sorted(filterfalse(math.isnan, values))
        cuts = _round_cuts(ordered)
        self.edges, self.n_ordered = [-math.inf, *cuts, math.inf], len(cuts) + 1
        codes = [bisect_left(cuts, v) if v == v else self.n_ordered for v in values]
        super().__init__(codes, max(codes) + 1)

    def hides_unseen(self, halves: Groups) -> bool:
        return self.n_bins == self.n_ordered

    def branches(self, groups: Groups) -> Iterator[Branch]:
        unseen = self.usual(groups) if self.n_bins == self.n_ordered else None
        for group in groups:
            bins = [b for b in group if b < self.n_ordered]
            low, high = (self.edges[min(bins)], self.edges[max(bins) + 1]) if bins else (0.0, 0.0)
            missing = _missing(len(bins) < len(group), group is unseen)
            yield Branch(0, self.between(low, high, missing), group)


class Categories(Feature):
    """A bin for each category, and for missing values. Those that are `rare` share a last one."""

    def __init__(self, column: CategoricalColumn, rare: set[int]) -> None:
        self.column, sizes = column, Counter(column.codes)
        self.named = sorted(sizes.keys() - rare)
        # With a stand-in for the rare ones, no test can be worded as a list of them.
        self.known = (*column.categories, OTHER_TEXT) if rare else column.categories
        bins = dict.fromkeys(sizes, len(self.named)) | {c: b for b, c in enumerate(self.named)}
        super().__init__(pick(bins, column.codes), max(bins.values()) + 1)

    def usual(self, groups: Groups) -> Sequence[int]:
        """The rare categories must not be named, so their group is the one without a line."""
        return super().usual([group for group in groups if len(self.named) in group] or groups)

    def hides_unseen(self, halves: Groups) -> bool:
        return len(self.named) == self.n_bins >= 2 * len(self.usual(halves))

    def branches(self, groups: Groups) -> Iterator[Branch]:
        known, usual = self.known, self.usual(groups)
        for group in groups:
            inside, negated = set(group), group is usual
            codes = [c for b, c in enumerate(self.named) if c >= 0 and (b in inside) != negated]
            seen = -1 in self.named  # then missing values have the first bin
            missing = _missing(seen and 0 in inside, negated and not seen)
            test = InSet(self.column.name, tuple(pick(known, codes)), negated, missing, known)
            yield Branch(0, test, group)


def _missing(seen_here: bool, unseen_go_here: bool) -> int:
    if seen_here:
        return MISSING_PASSES
    return MISSING_PASSES_SILENTLY if unseen_go_here else MISSING_FAILS


def _round_cuts(ordered: Sequence[float]) -> list[float]:
    """Short numbers that cut sorted values into bins of about equal size, or at every value."""
    marks = [value for value, _ in groupby(ordered)]
    if len(marks) <= _BINS:
        return list(map(short_between, marks, marks[1:], repeat(0.5)))
    # A very common value, such as 0, is marked with the next, so that a cut falls between them.
    common = set(compress(ordered, map(eq, ordered, ordered[len(ordered) // _BINS :])))
    others = [value for value in ordered if value not in common]
    after = compress(marks[1:], map(common.__contains__, marks))
    marks = sorted({*others[:: len(others) // _BINS + 1], *common, *after})
    # Limits that people set are round, so a very round cut is preferred to a central one.
    roundest = map(short_between, marks, marks[1:], repeat(5))
    central = map(short_between, marks, marks[1:], repeat(0.5))
    return [cut if cut > low else other for low, cut, other in zip(marks, roundest, central)]
