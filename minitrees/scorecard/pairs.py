"""Pairs of features that matter together, as 2 x 2 tables (after FAST, Lou et al., 2013)."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, product, repeat
from operator import add
from typing import NamedTuple

from ..data.columns import pick
from .features import Branch, Feature, Groups
from .losses import Loss
from .smoothing import Curve

_BANDS = 8
_FEWEST_CASES = 10  # in a cell


class Pair(Feature):
    """Two features, each cut into two `halves`. Bin 2i + j has their halves i and j."""

    def __init__(self, features: Sequence[Feature], halves: Sequence[Groups]) -> None:
        self.features, self.halves = features, halves
        rows, columns = map(_in_bands, features, halves)
        super().__init__(_crossed(rows.codes, columns.codes, 2), 4)
        self.well_filled = min(self.sizes) >= _FEWEST_CASES

    def usual(self, groups: Groups) -> Sequence[int]:
        """Each cell with points takes a line, so the most cells go without."""
        most = max(map(len, groups))
        return super().usual([group for group in groups if len(group) == most])

    def n_lines(self, groups: Groups) -> int:
        return self.n_bins - len(self.usual(groups))

    def branches(self, groups: Groups) -> Iterator[Branch]:
        """What training never saw may get an empty third branch, and so no points."""
        rows, columns = (
            [branch.test for branch in f.branches([*two, []] if f.hides_unseen(two) else two)]
            for f, two in zip(self.features, self.halves)
        )
        for i, row in enumerate(rows):
            cells = [[2 * i], [2 * i + 1], []] if i < 2 else []
            yield Branch(0, row, [b for cell in cells for b in cell])
            yield from map(Branch, repeat(1 + i * (1 + len(columns))), columns, cells)


class Banded(NamedTuple):
    """A feature in bands of bins, between which a table may cut it, and the band of each case."""

    feature: Feature
    bands: Groups
    codes: Sequence[int]


def banded(feature: Feature, curve: Curve) -> Banded:
    """A few bands of about equal size, for a quick search."""
    order = list(feature.order(curve))
    if len(order) < feature.n_bins:  # missing values go to the end whose points are nearer theirs
        first, last = abs(curve[-1] - curve[0]), abs(curve[-1] - curve[-2])
        order.insert(0 if first < last else len(order), len(order))
    width = math.ceil(len(order) / _BANDS)
    return _in_bands(feature, [order[at : at + width] for at in range(0, len(order), width)])


def best_halves(first: Banded, second: Banded, loss: Loss) -> tuple[float, Groups, Groups]:
    """The strongest interaction in what is still unexplained: its chi-squared, and the halves.

    With Newton steps a, b above c, d in the four cells, the interaction is a - b - c + d.
    """
    height, width = len(first.bands), len(second.bands)
    sums = loss.sums(_crossed(first.codes, second.codes, width), height * width)
    slopes, curvatures = (_corner_sums(cells, width) for cells in sums)
    # Without some extra curvature, one surprise among near-certain cases would look like a pattern.
    extra = 1 / loss.largest_move**2 + 1e-9 * curvatures[-1][-1]
    best, row, column = 0.0, 0, 0
    for i, j in product(range(height - 1), range(width - 1)):
        a, b, c, d = _quadrants(slopes, i, j)
        va, vb, vc, vd = [1 / (h + extra) for h in _quadrants(curvatures, i, j)]
        chi_squared = (a * va - b * vb - c * vc + d * vd) ** 2 / (va + vb + vc + vd)
        if chi_squared > best:
            best, row, column = chi_squared, i, j
    return best, _halves(first.bands, row + 1), _halves(second.bands, column + 1)


def sharpened(first: Banded, second: Banded, loss: Loss) -> tuple[float, Pair]:
    """The best table, once each cut in turn has been free to move to any bin."""
    _, rows, columns = best_halves(first, second, loss)
    one, other = first.feature, second.feature
    _, rows, _ = best_halves(_in_bins(one, rows), _in_bands(other, columns), loss)
    evidence, _, columns = best_halves(_in_bands(one, rows), _in_bins(other, columns), loss)
    return evidence, Pair([one, other], [rows, columns])


def _in_bands(feature: Feature, bands: Groups) -> Banded:
    band_of = {b: at for at, band in enumerate(bands) for b in band}
    return Banded(feature, bands, pick(band_of, feature.codes))


def _in_bins(feature: Feature, bands: Groups) -> Banded:
    return _in_bands(feature, [[b] for band in bands for b in band])


def _crossed(rows: Sequence[int], columns: Sequence[int], width: int) -> list[int]:
    return [row * width + column for row, column in zip(rows, columns)]


def _halves(bands: Groups, cut: int) -> Groups:
    return [[b for band in side for b in band] for side in (bands[:cut], bands[cut:])]


def _corner_sums(cells: Curve, width: int) -> list[list[float]]:
    """For each cell of a grid, the sum of the cells up to its row and its column."""
    rows = (list(accumulate(cells[start : start + width])) for start in range(0, len(cells), width))
    return list(accumulate(rows, lambda above, row: list(map(add, above, row))))


def _quadrants(sums: Sequence[Curve], i: int, j: int) -> tuple[float, float, float, float]:
    corner, top, left = sums[i][j], sums[i][-1], sums[-1][j]
    return corner, top - corner, left - corner, sums[-1][-1] - top - left + corner
