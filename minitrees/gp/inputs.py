"""From a table to the points of a Gaussian process: standard scores and indicators."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

from ..data.columns import NumericColumn
from ..data.series import Data
from ..data.table import Table
from ..tree.binning import rare_categories
from .numerics import Point

FARTHEST = 1e6  # standard deviations; a kernel has long died out there, and squares stay finite


class Scale(NamedTuple):
    centre: float
    spread: float

    @classmethod
    def of(cls, values: Sequence[float]) -> Scale:
        """The mean and standard deviation, worked out in units in which nothing overflows."""
        if min(values) == max(values):
            return cls(values[0], 0.0)
        unit = max(map(abs, values))
        mean = math.fsum(value / unit for value in values) / len(values)
        variance = math.fsum((value / unit - mean) ** 2 for value in values) / len(values)
        return cls(mean * unit, math.sqrt(variance) * unit)

    def standardise(self, values: Iterable[float]) -> list[float]:
        # Halves are subtracted, since the difference of two huge numbers could overflow.
        scores = ((value / 2 - self.centre / 2) / (self.spread or 1.0) * 2 for value in values)
        return [min(max(score, -FARTHEST), FARTHEST) for score in scores]

    def restore(self, score: float) -> float:
        return self.centre + self.spread * score


class Input(NamedTuple):
    """A column that varied in training, with its scale or the codes of its categories.

    A number that had `gaps` in training gets an indicator of them, as a gap may tell something.
    """

    column: int
    scale: Scale | None
    codes: Sequence[int] = ()
    gaps: bool = False

    @property
    def width(self) -> int:
        return 1 + self.gaps if self.scale else len(self.codes)


def inputs_of(table: Table) -> list[Input]:
    """Rare categories, such as names, get no indicator, so that no saved row is tied to one."""
    inputs = []
    for position, column in enumerate(table.columns):
        if isinstance(column, NumericColumn):
            known = [value for value in column.values if not math.isnan(value)]
            gaps = len(known) < len(column)
            if known and ((scale := Scale.of(known)).spread or gaps):
                inputs.append(Input(position, scale, gaps=gaps))
        elif len(codes := sorted(set(column.codes))) > 1:
            rare = () if column.name in table.keep else rare_categories(column)
            if common := [code for code in codes if code >= 0 and code not in rare]:
                inputs.append(Input(position, None, common))
    return inputs


def encode(data: Data, inputs: Sequence[Input]) -> list[Point]:
    """Two categories lie as far apart as two typical numbers.

    An unseen or missing one lies between all, and a missing number lies at the mean.
    """
    table, features = cast(Table, data), []
    for column, scale, codes, gaps in inputs:
        cells = table.columns[column].stored
        if scale:
            features.append(scale.standardise(scale.centre if math.isnan(x) else x for x in cells))
        if gaps:
            features.append([float(math.isnan(cell)) for cell in cells])
        features += [[float(cell == code) for cell in cells] for code in codes]
    return list(zip(*features)) if features else [()] * len(table)
