"""Dividing the cases for a fair test.

A model that is tested on a copy of a row that it learned, or on another visit of the same
patient, is rewarded for remembering. So cases are dealt out in bundles that are never parted.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import heapreplace
from typing import Any, NamedTuple

from ..core.checks import check_int
from ..core.errors import InputError
from ..core.seeds import stream
from ..data.columns import pick
from ..data.series import Data
from ..data.table import Table

_FEW_VALUES = 50  # in a column
_FEW_ROWS, _MANY_COPIES = 10, 20  # So few different rows, or so many of each, are a code book.

Bundles = list[list[int]]


class Fold(NamedTuple):
    """The positions of the cases to learn from, and of those to test on."""

    train: list[int]
    test: list[int]


class Cases(NamedTuple):
    """The cases with all that is known of each, converted once for all the folds."""

    data: Data
    y: list[Any]
    weights: list[float] | None
    stratified: bool  # Whether each fold gets its share of each value of y.

    def take(self, rows: list[int]) -> Cases:
        weights = None if self.weights is None else list(pick(self.weights, rows))
        return Cases(self.data.take(rows), list(pick(self.y, rows)), weights, self.stratified)

    def bundles(self, groups: Sequence[Any] | None = None) -> Bundles:
        """The cases that must stay together: each group or, with no groups, each set of copies."""
        data = self.data
        if groups is not None:
            return bundled(groups)
        if hasattr(data, "own_folds"):
            return bundled(range(len(data)))
        if isinstance(data, Table):
            return bundled(_row_keys(data))
        stored, spans = [c.stored for c in data.steps.columns], zip(data.starts, data.starts[1:])
        keys = [b"".join(values[a:b].tobytes() for values in stored) for a, b in spans]
        return bundled(range(len(keys)) if _is_code_book(len(set(keys)), len(keys)) else keys)

    def dealt(self, bundles: Bundles, count: int, seed: int) -> list[Fold]:
        """So many folds. Each bundle in turn goes to the fold that has the fewest cases."""
        if len(bundles) < check_int("folds", count, 2):
            noun = "cases" if len(bundles) == len(self.y) else "groups or different cases"
            raise InputError(f"{count} folds need at least {count} {noun}, not {len(bundles)}")
        hands: list[tuple[int, int, list[int]]] = [(0, number, []) for number in range(count)]
        for stratum in self._shuffled_strata(bundles, seed):
            for bundle in stratum:
                size, number, test = hands[0]
                test += bundle
                heapreplace(hands, (size + len(bundle), number, test))
        return [self.testing_on(test) for _, _, test in sorted(hands, key=lambda hand: hand[1])]

    def drawn(self, bundles: Bundles, share: float, seed: int) -> Fold:
        """One fold that tests on this share of each stratum, but leaves each a bundle to learn."""
        test: list[int] = []
        seen = 0
        for stratum in self._shuffled_strata(bundles, seed):
            seen += sum(map(len, stratum))
            # Rounding the running total keeps the strata's rounding errors from adding up.
            wanted = round(share * seen)
            for bundle in stratum[:-1]:
                test += bundle if len(test) < wanted else ()
        return self.testing_on(test)

    def testing_on(self, test: list[int]) -> Fold:
        train = sorted(set(range(len(self.y))).difference(test))
        if hasattr(self.data, "apart_from"):  # Neighbouring rows of a log share their steps.
            train = self.data.apart_from(train, test)
        return Fold(train, sorted(test))

    def _shuffled_strata(self, bundles: Bundles, seed: int) -> list[Bundles]:
        """The bundles in random order, in a list for the rarest class in each, or in one list."""
        counts, size = Counter(self.y), len(self.y)
        strata: dict[Any, Bundles] = {}
        random = stream(check_int("random_state", seed), "folds")
        by_first_row = {bundle[0]: bundle for bundle in bundles}
        for bundle in filter(None, map(by_first_row.get, random.sample(range(size), size))):
            rarest = min(pick(self.y, bundle), key=counts.__getitem__) if self.stratified else None
            strata.setdefault(rarest, []).append(bundle)
        return list(strata.values())


def bundled(keys: Iterable[Any]) -> Bundles:
    """The positions of each different key."""
    bundles: dict[Any, list[int]] = {}
    for row, key in enumerate(keys):
        bundles.setdefault(key, []).append(row)
    return list(bundles.values())


def _row_keys(table: Table) -> Sequence[int]:
    """A number for each row, which its copies share unless such copies are bound to arise.

    If the columns have few values, new data will repeat old rows too, and a fair test does so.
    """
    size = len(table)
    keys: Sequence[int] = [0] * size
    chance, most_values = 1.0, 0  # the chance that two rows agree, if the columns are independent
    for column in table.columns:
        cells = column.cells()
        counts = Counter(cells)
        if column.field.kind != "numeric" and len(counts) == size:
            continue  # No model can learn from an id, so rows that differ only there are copies.
        chance *= math.fsum(count**2 for count in counts.values()) / size**2
        most_values = max(most_values, len(counts))
        numbers: dict[tuple[int, Any], int] = {}
        keys = [numbers.setdefault(pair, len(numbers)) for pair in zip(keys, cells)]
        if len(numbers) == size:
            return keys
    copies = Counter(keys).values()
    agreeing = sum(count * (count - 1) for count in copies) / size**2
    by_chance = most_values <= _FEW_VALUES and agreeing <= 2 * chance
    return range(size) if by_chance or _is_code_book(len(copies), size) else keys


def _is_code_book(different: int, size: int) -> bool:
    return different < max(_FEW_ROWS, size / _MANY_COPIES)
