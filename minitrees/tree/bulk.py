"""Predicting many cases at once, as bit sets: one `&` puts a test to thousands of cases.

The answers are exactly those that `TreeEnsemble` gives case by case. Sums are taken in its order,
and a vote that is counted roughly is trusted only where no rounding could change the winner.
"""

from __future__ import annotations

import math
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby, repeat
from operator import add, attrgetter, itemgetter
from typing import TYPE_CHECKING, Any

from ..core.bits import full_mask, members, to_flags
from ..core.planes import Planes, transposed
from ..data.columns import pick
from ..data.series import Data
from ..data.table import Table
from .member import Member

if TYPE_CHECKING:
    from .ensemble import TreeEnsemble

Reached = Iterator[tuple[int, int]]  # leaves, each with the set of the cases that end there

_MOST_ROWS = 32_768  # in a block, so that its sets stay in the processor's cache
_MOST_BITS = 2**28  # in the answers of all tests for a block
_PLACES = 12  # the binary places to which votes are counted
_MEMBERS_AT_ONCE = 8  # are added in one pass, with no list of the sums between them
_FEW_SERIES = 100  # meet only some of the formulas of a forest
_FEW_CASES = 2000  # are quicker to number a set at a time than by transposing


class Bulk:
    """An ensemble's members as flat lists of steps, over one numbered list of distinct tests."""

    def __init__(self, ensemble: TreeEnsemble) -> None:
        # Holding the ensemble itself would make a cycle, which is slow to free.
        self.members, self.features = ensemble.members, ensemble.features
        self.base = ensemble.base
        self.numbers: dict[Any, int] = {}
        self.programs = list(map(self._program, ensemble.members))
        self.tests = list(self.numbers)
        self.block_size = min(_MOST_ROWS, _MOST_BITS // (len(self.tests) + 1))

    def _program(self, member: Member) -> list[tuple[Any, int, int]]:
        """Steps (test, yes, no) and (None, leaf, 0). Each leads to earlier ones only."""
        steps: list[tuple[Any, int, int]] = []

        def step(test: Any, yes: int, no: int) -> int:
            number = None if test is None else self.numbers.setdefault(test, len(self.numbers))
            steps.append((number, yes, no))
            return len(steps) - 1

        member.linked(lambda leaf: step(None, leaf, 0), step)
        return steps

    def pays(self, n_rows: int) -> bool:
        """Whether sets are quicker than following each row down. The costs are in nanoseconds."""
        rows, sizes = min(n_rows, self.block_size), list(map(len, self.programs))
        as_sets = sum(sizes) * (200 + rows / 20) + len(self.tests) * (6000 + rows * 0.7)
        as_sets += len(sizes) * 25_000 + len(self.features) * (60_000 + rows * 10)
        each_row = 15 * len(self.features) + sum(100 + 55 * math.log2(n) for n in sizes)
        return as_sets < rows * each_row

    def routes(self, data: Data) -> Iterator[list[Sequence[int]]]:
        """For each block of cases, the leaves that they reach in each member."""
        for size, reached in self._blocks(data):
            yield [pick(*_numbered(leaves, size)) for leaves in reached]

    def totals(self, data: Data) -> Iterator[list[float]]:
        """Each case's base plus its leaf values. A complex number adds two classes at once."""
        base = self.base
        for size, reached in self._blocks(data):
            sums: list[Iterable[complex]] = [repeat(start, size) for start in _paired(base)]
            for count, (values, leaves) in enumerate(zip(self._paired_values, reached), 1):
                order, numbers = _numbered(leaves, size)
                gather = itemgetter(*numbers, 0)  # The spare 0 makes it give a tuple at any size.
                amounts = zip(*pick(values, order))
                sums = [map(add, old, gather(new)) for old, new in zip(sums, amounts)]
                if count % _MEMBERS_AT_ONCE == 0 or count == len(self.programs):
                    sums = list(map(list, sums))
            parts = [map(attrgetter(part), pair) for pair in sums for part in ("real", "imag")]
            yield from map(list, zip(*parts[: len(base)]))

    def winners(self, data: Data) -> Iterator[int | None]:
        """Each case's class with the highest total, or None if that is too close to call."""
        all_kinds, ballots = self._ballots
        for size, reached in self._blocks(data):
            counters = [_Counter() for _ in range(len(self.base) + 1)]
            for label, place in ballots[0]:
                counters[label].add(place, full_mask(size))
            for kinds, leaves in zip(all_kinds, reached):
                by_kind: dict[int, int] = defaultdict(int)
                for leaf, cases in leaves:
                    by_kind[kinds[leaf]] |= cases
                by_digit: dict[tuple[int, int], int] = defaultdict(int)
                for kind, cases in by_kind.items():
                    for digit in ballots[kind]:
                        by_digit[digit] |= cases
                for (label, place), cases in by_digit.items():
                    counters[label].add(place, cases)
            *counts, rounded = (_numbers(counter.planes(), size) for counter in counters)
            for votes, doubt in zip(zip(*counts), rounded):
                ranked = sorted(votes)
                is_sure = not doubt or ranked[-1] - ranked[-2] > doubt
                yield votes.index(ranked[-1]) if is_sure else None

    @cached_property
    def _paired_values(self) -> list[dict[int, Sequence[complex]]]:
        paired = cache(_paired)
        return [{leaf: paired(one.values[leaf]) for leaf in one.leaves} for one in self.members]

    @cached_property
    def _ballots(self) -> tuple[list[dict[int, int]], list[list[tuple[int, int]]]]:
        """The kind of each member's leaves, and each kind's ballot. The base is of kind 0.

        A ballot has the (class, binary place) of each 1 in a leaf's values, as whole units above
        their least. If they had to be rounded down, one more class counts a unit of doubt.
        """
        values = {self.base: 0}
        kinds = [
            {leaf: values.setdefault(member.values[leaf], len(values)) for leaf in member.leaves}
            for member in self.members
        ]
        largest = max(1e-3, *(max(map(abs, value)) for value in values))
        unit = 2.0 ** (math.frexp(largest)[1] - _PLACES)
        ballots = []
        for value in values:
            least = min(value) // unit
            votes = [*(int(x // unit - least) for x in value), any(x % unit for x in value)]
            ballots.append([(at, bit) for at, n in enumerate(votes) if n for bit in members(n)])
        return kinds, ballots

    def _blocks(self, data: Data) -> Iterator[tuple[int, Iterator[Reached]]]:
        """Each block's size, and where its cases end in each member."""
        for block in self._cut(data) if isinstance(data, Table) else data.blocks():
            masks = self._masks(block) if isinstance(block, Table) else self._formula_masks(block)
            yield len(block), map(self._reached, self.programs, repeat(block), repeat(masks))

    def _cut(self, table: Table) -> Iterator[Table]:
        used = [c for c in table.columns if c.name in self.features] or table.columns[:1]
        size = math.ceil(len(table) / math.ceil(len(table) / self.block_size))
        for start in range(0, len(table), size):
            yield Table.of(column.refilled(column.stored[start : start + size]) for column in used)

    def _masks(self, table: Table) -> list[Any]:
        """Every test's answers. Thresholds are taken in order, as neighbours share most work."""
        masks = [0] * len(self.tests)
        in_order = sorted(self.tests, key=lambda test: (test.feature, getattr(test, "high", 0)))
        for feature, tests in groupby(in_order, attrgetter("feature")):
            table.cache = {(Planes, feature): Planes(table.column(feature).stored, in_order=True)}
            for test in tests:
                masks[self.numbers[test]] = test.mask(table)
        return masks

    def _formula_masks(self, series: Data) -> list[Any]:
        """Many series meet nearly every formula, and leave room for only a few signals at a time.

        So the formulas that read one signal are then taken together. Others get None for now.
        """
        masks = [None] * len(self.tests)
        for number in self._by_signal if len(series) > _FEW_SERIES else ():
            masks[number] = self.tests[number].mask(series)
        return masks

    @cached_property
    def _by_signal(self) -> list[int]:
        return sorted(self.numbers.values(), key=lambda number: self.tests[number].signals())

    def _reached(self, steps: list[tuple[Any, int, int]], data: Data, masks: list[Any]) -> Reached:
        """Pass the cases down the steps. A formula is measured only once some case meets it."""
        waiting = [0] * (len(steps) - 1) + [full_mask(len(data))]
        for test, yes, no in reversed(steps):
            if not (cases := waiting.pop()):
                continue
            if test is None:
                yield yes, cases
                continue
            if (mask := masks[test]) is None:
                mask = masks[test] = self.tests[test].mask(data)
            waiting[yes] = passing = cases & mask
            waiting[no] = waiting[no] | cases ^ passing if waiting[no] else cases ^ passing


def _numbered(reached: Reached, size: int) -> tuple[list[int], Sequence[int]]:
    """A list of leaves, and each case's position in it.

    Positions run in Gray's code, in which each differs from the last in one bit. So a leaf costs
    one flip of that bit, for all the cases that have not yet ended.
    """
    planes, leaves, position, remaining = [0] * 32, {}, 0, full_mask(size)
    for count, (leaf, cases) in enumerate(reached, 1):
        leaves[position] = leaf
        remaining ^= cases
        position ^= (bit := count & -count)
        planes[bit.bit_length() - 1] ^= remaining
    order = list(map(leaves.get, range(max(leaves) + 1), repeat(leaves[0])))
    return order, _numbers(planes, size)


def _numbers(planes: list[int], size: int) -> Sequence[int]:
    """The number of each case, from the 32 sets of the cases that have each bit."""
    if size <= _FEW_CASES and not any(planes[8:]):
        spread = (int.from_bytes(to_flags(p), "little") << k for k, p in enumerate(planes[:8]) if p)
        return sum(spread).to_bytes(size, "little")
    length = size // 8 + 1
    raw = bytearray(32 * length)
    for byte in range(4):
        if any(eight := planes[8 * byte : 8 * byte + 8]):
            offset = byte if sys.byteorder == "little" else 3 - byte
            for row, lane in enumerate(transposed(eight, size)):
                raw[offset + 4 * row :: 32] = lane.to_bytes(length, "little")
    return array("I", raw[: 4 * size])


def _paired(value: Sequence[float]) -> Sequence[complex]:
    return [*map(complex, value[::2], value[1::2]), *value[len(value) // 2 * 2 :]]


class _Counter:
    """A binary number for each case. As in a carry-save adder, a place holds up to two sets."""

    def __init__(self) -> None:
        self.places = [(0, 0)] * 32

    def add(self, place: int, cases: int) -> None:
        """Add 2 ** place for these cases."""
        while cases:
            first, second = self.places[place]
            if not second:
                self.places[place] = cases, first
                return
            odd = first ^ second
            self.places[place] = odd ^ cases, 0
            place, cases = place + 1, first & second | odd & cases

    def planes(self) -> list[int]:
        planes, carry = [], 0
        for first, second in self.places:
            planes.append(first ^ second ^ carry)
            carry = first & second | (first ^ second) & carry
        return planes
