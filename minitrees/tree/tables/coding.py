"""Columns as the split search reads them: small whole numbers, one byte each where they fit.

Codes follow the order of the values, and the highest code, `gap`, stands for a missing value.
"""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, Union

from ...core.seeds import stream
from ...core.text import short_between
from ...data.columns import CategoricalColumn, NumericColumn, pick

MOST_BINS = 255  # with the gap's code, that fills a byte
_SAMPLE = 4096  # rows; enough to place the edges of the bins


class Numbers:
    """A numeric column. In `keys` a gap is infinity, so that it sorts last.

    After `encode`, the values with code c lie from `bottoms[c]` to `tops[c]`. The column is
    `binned` if a code can stand for several values. `listed` keys are quicker to read than an
    array, and four times the size.
    """

    def __init__(self, index: int, column: NumericColumn, listed: bool) -> None:
        self.index, self.name = index, column.name
        self.has_gaps = math.isnan(sum(column.values))
        self.keys: Sequence[float] = column.values
        if self.has_gaps:
            self.keys = array("d", [value if value == value else math.inf for value in self.keys])
        if listed:
            self.keys = list(self.keys)
        self.predicates: dict[Any, Any] = {}  # a forest makes the same tests again and again
        self.binned = False
        self.codes: Sequence[int] = b""

    def encode(self, max_bins: int) -> None:
        keys = self.keys
        sample = keys if len(keys) <= _SAMPLE else pick(keys, _sample_rows(len(keys)))
        distinct = set(sample) - {math.inf}
        if len(distinct) <= max_bins:  # the sample may have missed some
            sample = keys
            distinct = set(keys) - {math.inf}
        self.binned = len(distinct) > max_bins
        if self.binned:
            edges = _quantile_edges(sorted(filter(math.isfinite, sample)), max_bins)
            self.bottoms, self.tops = [-math.inf, *edges], [*edges, math.nextafter(math.inf, 0)]
        else:
            self.bottoms = self.tops = sorted(distinct)
        self.gap = len(self.tops)
        self.bottoms, self.tops = [*self.bottoms, math.inf], [*self.tops, math.inf]
        self.code_of_top = {top: code for code, top in enumerate(self.tops)}
        if self.binned:
            self.codes = bytes(map(bisect_left, repeat(self.tops[:-1]), keys))
        else:
            self.codes = bytes(map(self.code_of_top.__getitem__, keys))


class Categories:
    """A categorical or Boolean column."""

    def __init__(self, index: int, column: CategoricalColumn) -> None:
        self.index, self.name, self.categories = index, column.name, column.categories
        self.gap = len(column.categories)
        self.predicates: dict[Any, Any] = {}
        codes = map(list(range(self.gap + 1)).__getitem__, column.codes)  # -1 becomes the last
        self.codes: Sequence[int] = bytes(codes) if self.gap <= MOST_BINS else list(codes)


Coded = Union[Numbers, Categories]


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
