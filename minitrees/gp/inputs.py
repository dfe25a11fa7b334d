"""From a table to the points of a Gaussian process: standard scores and indicators."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..core.errors import InputError
from ..core.text import short_repr
from ..data.columns import NumericColumn
from ..data.table import Table
from ..tree.binning import rare_categories
from ..tree.target import Target
from .numerics import (
    Point,
)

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
    """A column that varied in training, with its scale or the codes of its categories."""

    column: int
    scale: Scale | None
    codes: Sequence[int] = ()

    @property
    def width(self) -> int:
        return 1 if self.scale else len(self.codes)


def inputs_of(table: Table) -> list[Input]:
    """Rare categories, such as names, get no indicator, so that no saved row is tied to one."""
    inputs = []
    for position, column in enumerate(table.columns):
        if isinstance(column, NumericColumn):
            if (scale := Scale.of(column.values)).spread:
                inputs.append(Input(position, scale))
        elif len(codes := sorted(set(column.codes))) > 1:
            rare = () if column.name in table.keep else rare_categories(column)
            if common := [code for code in codes if code >= 0 and code not in rare]:
                inputs.append(Input(position, None, common))
    return inputs


def encode(table: Table, inputs: Sequence[Input]) -> list[Point]:
    """Two categories lie as far apart as two typical numbers. An unseen one lies between all."""
    features = []
    for column, scale, codes in inputs:
        cells = table.columns[column].stored
        if scale:
            features.append(scale.standardise(cells))
        features += [[float(cell == code) for cell in cells] for code in codes]
    return list(zip(*features)) if features else [()] * len(table)


def refuse_missing(table: Table, columns: Iterable[int], rows: Sequence[int]) -> None:
    for column in map(table.columns.__getitem__, columns):
        cells = column.cells()
        for row in () if column.field.ignored else rows:
            if cells[row] is None:
                raise InputError(
                    f"{table.place(row)}: column {short_repr(column.name)} has a missing value, "
                    "and a Gaussian process needs every value. Fill it in, leave out the row or "
                    "the column, or use a tree or a forest"
                )


def repeats(target: Target) -> list[int]:
    """How often each row counts."""
    weights = target.weights or [1.0] * len(target.values)
    if any(weight % 1 for weight in weights):
        raise InputError("a Gaussian process takes only whole sample weights, which repeat a row")
    return list(map(int, weights))
