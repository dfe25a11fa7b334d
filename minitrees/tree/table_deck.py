"""The tests of a table's deck: some cuts of each number, and some sets of each category."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress, cycle, islice, repeat
from operator import or_

from ..core.bits import from_flags, full_mask
from ..core.compat import popcount
from ..core.text import short_between
from ..data.columns import pick
from ..data.table import Table
from .binning import BinnedCategories, BinnedNumbers, BinnedTable
from .criteria import ENTROPY
from .deck import Test
from .predicates import MISSING_FAILS, MISSING_PASSES, Interval
from .subsets import freedom, subset_predicates
from .target import Target

_TESTS = 1024  # about so many in all, within the limits for each column
_FEWEST, _MOST = 16, 200
_FULL_SHARE = 32  # a column with fewer tests is dealt less often, but not in proportion
_MOST_CLASSES = 8  # that get tests of their own
_PRIOR_ROWS = 5


def table_tests(table: Table, target: Target, rows: list[int]) -> list[Test]:
    """Tests of every column, as sets of these rows. A column with few has them repeated."""
    per_column = min(_MOST, max(_FEWEST, _TESTS // len(table.columns)))
    answers = pick(target.values, rows)
    labels = sorted(set(answers)) if target.classes else []
    classes = [
        bytes(map(label.__eq__, answers)) for label in labels if len(labels) <= _MOST_CLASSES
    ]
    tests: list[Test] = []
    for column in BinnedTable(table.take(rows), max_bins=None, pool_rare=True).columns:
        if isinstance(column, BinnedNumbers):
            own = list(_cuts(column, _thresholds(column.keys, classes, per_column)))
        else:
            assert isinstance(column, BinnedCategories)
            scores = classes[len(classes) == 2 :] if labels else [answers]
            own = list(_subsets(column, scores, per_column))
        places = per_column * math.sqrt(min(1, len(own) / min(per_column, _FULL_SHARE)))
        tests += islice(cycle(own), max(len(own), int(places)))
    return tests


def _thresholds(keys: Sequence[float], classes: list[bytes], most: int) -> list[float]:
    """Short numbers near the quantiles of each class, so that a rare class gets its share.

    There is also one just outside each end of a class, where it may part cleanly from the rest.
    """
    distinct = sorted(set(keys) - {math.inf})
    if len(distinct) <= most:
        return list(map(short_between, distinct, distinct[1:]))
    groups = [sorted(compress(keys, flags)) for flags in classes] or [sorted(keys)]
    count, leeway = most // len(groups), len(distinct) // most // 8
    gaps = set()  # each as the positions of two distinct values
    for group in groups:
        if size := bisect_left(group, math.inf):
            for above in bisect_left(distinct, group[0]), bisect_right(distinct, group[size - 1]):
                gaps.add((above - 1, above))
            for step in range(count):
                above = bisect_right(distinct, group[(2 * step + 1) * size // (2 * count)])
                gaps.add((above - 1 - leeway, above + leeway))
    ends = [(max(low, 0), min(high, len(distinct) - 1)) for low, high in gaps]
    return sorted({short_between(distinct[a], distinct[b]) for a, b in ends if a < b})


def _cuts(column: BinnedNumbers, thresholds: list[float]) -> Iterator[Test]:
    """Missing values go left and right by turns or, if training has none, with most of the rows."""
    name, inf, size = column.name, math.inf, len(column.keys)
    codes = bytes(map(bisect_left, repeat([*thresholds, math.nextafter(inf, 0)]), column.keys))
    *bins, _, missing = _rows_by_code(codes, len(thresholds) + 2)
    if 0 < popcount(missing) < size:
        yield Test(Interval(name, inf, inf, MISSING_PASSES), Interval(name), missing)
    for turn, (threshold, below) in enumerate(zip(thresholds, accumulate(bins, or_))):
        missing_left = turn % 2 if missing else 2 * popcount(below) >= size
        yield Test(
            Interval(name, -inf, threshold, column.passes if missing_left else MISSING_FAILS),
            Interval(name, threshold, inf, MISSING_FAILS if missing_left else column.passes),
            below | missing if missing_left else below,
        )


def _subsets(
    column: BinnedCategories, scores: Sequence[Sequence[float]], most: int
) -> Iterator[Test]:
    """The commonest categories alone, and cuts of the categories in order of each mean score.

    That order is learned from the answers, so a cut must pay for its freedom, as in a tree.
    """
    sizes, rows = Counter(column.codes), _rows_by_code(column.codes, column.missing + 1)
    named = [code for code, _ in sizes.most_common() if code != column.rare]
    subsets = [[code] for code in named[: most if len(sizes) > 2 else len(sizes) - 1]]
    everyone = full_mask(len(column.codes))
    for score in scores if len(sizes) > 3 else ():
        mean, excess = math.fsum(score) / len(score), dict.fromkeys(sizes, 0.0)
        for code, own in zip(column.codes, score):
            excess[code] += own - mean
        # A category with few rows stays near the middle.
        order = sorted(named, key=lambda code: excess[code] / (sizes[code] + _PRIOR_ROWS))
        high, lefts = from_flags(map(mean.__lt__, score)), list(accumulate(pick(rows, order), or_))
        for cut in range(2, len(order) - 1, 1 + len(order) * len(scores) // most):
            sides = _bits(lefts[cut - 1], high) + _bits(everyone ^ lefts[cut - 1], high)
            if _bits(everyone, high) - sides >= freedom(len(order), cut):
                subsets.append(order[:cut])
    for codes in subsets:
        # The smaller side is listed, so that new categories go with the larger.
        if len(codes) < len(named) and 2 * sum(pick(sizes, codes)) > len(column.codes):
            codes = list(set(named).difference(codes))
        yield Test(*subset_predicates(column, sorted(codes)), sum(pick(rows, codes)))


def _bits(rows: int, high: int) -> float:
    """The bits needed to say which of these rows score above the mean."""
    return ENTROPY.cost([popcount(rows & high), popcount(rows & ~high)])


def _rows_by_code(codes: Sequence[int], n_codes: int) -> list[int]:
    """The set of rows for each code, found by halving all rows on each binary digit in turn."""
    sets = [full_mask(len(codes))]
    for digit in range((n_codes - 1).bit_length()):
        has_digit = (bytes(1 << digit) + b"\1" * (1 << digit)) * (256 + n_codes >> digit)
        if isinstance(codes, bytes):
            ones = from_flags(codes.translate(has_digit[:256]))
        else:
            ones = from_flags(pick(has_digit, codes))
        with_one = [rows & ones for rows in sets]
        sets = [*map(int.__xor__, sets, with_one), *with_one]
    return sets[:n_codes]
