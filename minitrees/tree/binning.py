"""A table as small whole numbers, one byte each where they fit. It knows nothing of the target.

Each value becomes the code of its bin. Codes follow the order of the values, and a column's
highest code, `missing`, stands for a missing value. Built-ins can then count and compare a whole
column in one call. The idea is LightGBM's (Ke et al., 2017).
"""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property, lru_cache
from itertools import repeat
from zlib import adler32

from ..core.parts import has
from ..core.seeds import stream
from ..core.text import short_between
from ..data.columns import OTHER_TEXT, CategoricalColumn, NumericColumn, pick
from ..data.table import Table
from .predicates import MISSING_PASSES, MISSING_PASSES_SILENTLY, Predicate

MOST_BINS = 255  # with the code for a missing value, that fills a byte

# `codes.translate(AT_MOST[c])` has a 1 for each code up to c, and `NOT` swaps 0s and 1s.
AT_MOST = [(b"\1" * (code + 1)).ljust(256, b"\0") for code in range(256)]
NOT = AT_MOST[0]

_MANY_RARE = 8  # categories
_ALL_CODES = bytes(range(256))
_LONGEST_SUM = 65520  # Adler's checksum counts modulo 65521
_SAMPLE = 4096  # rows; enough to place the edges of the bins
_MOST_LISTED_VALUES = 1_000_000  # a list is quicker to read than an array, and four times the size


class BinnedTable:
    """The columns of a table with their codes. With `max_bins=None`, numbers get no codes.

    >>> column = BinnedTable(mt.Table({"x": [5, 1, None, 9, 2]}), max_bins=2).columns[0]
    >>> list(column.codes), column.tops[0], column.missing
    ([1, 0, 2, 1, 0], 4.0, 2)
    """

    def __init__(
        self, table: Table, max_bins: int | None = MOST_BINS, pool_rare: bool = False
    ) -> None:
        listed = len(table) * len(table.columns) <= _MOST_LISTED_VALUES
        self.columns: list[BinnedColumn] = [
            BinnedNumbers(index, column, max_bins, listed)
            if isinstance(column, NumericColumn)
            else BinnedCategories(index, column, pool_rare and column.name not in table.keep)
            for index, column in enumerate(table.columns)
        ]
        if has("speed"):
            keep_by_row(self.columns, len(table))


def keep_by_row(columns: list[BinnedColumn], size: int) -> None:
    """Give the columns one `CodesByRow` of the codes that they now have."""
    by_row = CodesByRow([column.codes for column in columns], size)
    for column in columns:
        column.by_row = by_row


class CodesByRow:
    """Each row's codes as bytes. Once some rows are joined, one slice gives any of the columns."""

    def __init__(self, columns: list[Sequence[int]], size: int) -> None:
        self._columns, self._size, self.width = columns, size, len(columns)

    @cached_property
    def rows(self) -> list[bytes]:
        everything = bytearray(self.width * self._size)
        for index, codes in enumerate(self._columns):
            if codes and isinstance(codes, bytes):
                everything[index :: self.width] = codes
        frozen = bytes(everything)
        return [frozen[start : start + self.width] for start in range(0, len(frozen), self.width)]


class BinnedColumn:
    """What numbers and categories have in common."""

    codes: Sequence[int]  # bytes, unless there are over 255 categories
    missing: int
    has_missing: bool
    by_row: CodesByRow

    def __init__(self, index: int, name: str) -> None:
        self.index, self.name = index, name
        # A forest makes the same tests again and again, so their predicates are kept.
        self.predicates: dict[Hashable, tuple[Predicate, Predicate]] = {}

    @property
    def passes(self) -> int:
        """How a missing value passes a test. A node may have none where a rule made from it has."""
        return MISSING_PASSES if self.has_missing else MISSING_PASSES_SILENTLY


class BinnedCategories(BinnedColumn):
    """A categorical or Boolean column, with a bin for each category.

    With `pool_rare`, the `rare_categories` share the code `rare`, and no test may name them.
    """

    def __init__(self, index: int, column: CategoricalColumn, pool_rare: bool) -> None:
        super().__init__(index, column.name)
        self.known, rare = column.categories, rare_categories(column)
        self.rare_by_choice = bool(rare) and not pool_rare
        named = [code for code in range(len(self.known)) if not (pool_rare and code in rare)]
        self.categories = [self.known[code] for code in named]
        self.rare, self.missing = len(named), len(named) + 1
        recoded = [self.rare] * len(self.known) + [self.missing]  # -1 finds the last
        for new, old in enumerate(named):
            recoded[old] = new
        codes = map(recoded.__getitem__, column.codes)
        self.codes = bytes(codes) if self.missing <= MOST_BINS else list(codes)
        self.has_missing = -1 in column.codes
        if rare and pool_rare:  # so that no test is printed as a list of them, either
            self.known = (*self.categories, OTHER_TEXT)


def rare_categories(column: CategoricalColumn) -> set[int]:
    """The codes of the categories with only a row or two, if there are many such.

    They are names, ids or free text: a model could only learn them by heart, and would leak them.
    """
    if len(column.categories) < _MANY_RARE:
        return set()
    rare = {code for code, rows in Counter(column.codes).items() if rows <= 2 and code >= 0}
    return rare if len(rare) >= _MANY_RARE else set()


class BinnedNumbers(BinnedColumn):
    """A numeric column. In `keys` a missing value is infinity, so that it sorts last.

    The values with code c lie from `bottoms[c]` to `tops[c]`. The column is `coarse` if a code
    can stand for several values.
    """

    def __init__(
        self, index: int, column: NumericColumn, max_bins: int | None, listed: bool
    ) -> None:
        super().__init__(index, column.name)
        self.has_missing = math.isnan(sum(column.values))
        self.keys: Sequence[float] = column.values
        if self.has_missing:
            self.keys = array("d", [value if value == value else math.inf for value in self.keys])
        if listed:
            self.keys = list(self.keys)
        self.codes, self.coarse = b"", False
        self.code_of_top: dict[float, int] = {}
        if max_bins:
            self.encode(max_bins)

    def encode(self, max_bins: int) -> None:
        """Give each row a code."""
        keys = self.keys
        sample = keys if len(keys) <= _SAMPLE else pick(keys, _sample_rows(len(keys)))
        values = set(sample) - {math.inf}
        if len(values) <= max_bins:  # the sample may have left some out
            sample, values = keys, set(keys) - {math.inf}
        self.coarse = len(values) > max_bins
        if self.coarse:
            edges = _quantile_edges(sorted(filter(math.isfinite, sample)), max_bins)
            bottoms, tops = [-math.inf, *edges], [*edges, math.nextafter(math.inf, 0)]
        else:
            bottoms = tops = sorted(values)
        self.missing = len(tops)
        self.bottoms, self.tops = [*bottoms, math.inf], [*tops, math.inf]
        self.code_of_top = {top: code for code, top in enumerate(self.tops)}
        if self.coarse:
            self.codes = bytes(map(bisect_left, repeat(tops), keys))
        else:
            self.codes = bytes(map(self.code_of_top.__getitem__, keys))


@lru_cache(1)
def _sample_rows(rows: int) -> list[int]:
    return stream(0, "bins").choices(range(rows), k=_SAMPLE)


def _quantile_edges(ordered: Sequence[float], bins: int) -> list[float]:
    """Thresholds between bins of about equal size. A run of equal values is never divided."""
    edges = []
    start = 0
    for bins_left in range(bins, 1, -1):
        last = ordered[start + max(1, (len(ordered) - start) // bins_left) - 1]
        end = bisect_right(ordered, last)
        if end == len(ordered):  # the rest is one run, which gets a bin of its own
            end = bisect_left(ordered, last)
        if end == start:
            break
        edges.append(short_between(ordered[end - 1], ordered[end], leeway=0.5))
        start = end
    return edges


def count_ones(flags: bytes) -> int:
    """`flags.count(1)`, ten times faster: half of Adler's checksum is the sum of the bytes.

    >>> count_ones(bytes([1, 0]) * 100_000)
    100000
    """
    if len(flags) <= _LONGEST_SUM:
        return adler32(flags, 0) & 0xFFFF
    starts = range(0, len(flags), _LONGEST_SUM)
    return sum([count_ones(flags[start : start + _LONGEST_SUM]) for start in starts])


def distinct(codes: bytes) -> bytes:
    """`sorted(set(codes))`, found by deleting from all 256 codes those that are not there."""
    return _ALL_CODES.translate(None, _ALL_CODES.translate(None, codes))


def count_each(codes: bytes, present: bytes) -> list[int]:
    """How often each of the codes `present` occurs."""
    if len(present) > 50 and len(codes) > 200:  # one pass of `Counter` costs fifty of `count`
        return list(map(Counter(codes).__getitem__, present))
    return list(map(codes.count, present))
