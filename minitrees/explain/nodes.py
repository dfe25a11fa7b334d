"""The nodes of a predicate graph: rounded predicates, and the outcomes in which paths end."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping
from itertools import accumulate, filterfalse
from typing import Any, NamedTuple

from ..core.text import printable, short_between
from ..data.columns import NumericColumn
from ..data.series import Data, SeriesSet
from ..tree.predicates import Interval

_BANDS = 4
MAX_DECIMALS = 400  # which rounds no float at all


class Node(NamedTuple):
    """A predicate or an outcome. `str(node)` is its label."""

    label: str
    features: tuple[str, ...] = ()  # those that a predicate reads
    outcome: Any = None  # a class, or a band of values (low, high); None for a predicate

    def __str__(self) -> str:
        return self.label


OTHERWISE = Node("otherwise")  # the premise of a rule list's default


class Outcomes:
    """The ends of paths: a model's classes or, for regression, a few bands of values.

    >>> bands = Outcomes(None, {12.0: 5, 28.0: 5})
    >>> [str(node) for node in bands.nodes], bands.position(12)
    (['Value <= 20', 'Value > 20'], 0)
    """

    def __init__(self, classes: list[Any] | None, paths_by_value: Mapping[float, int]) -> None:
        self._classes = {label: position for position, label in enumerate(classes or ())}
        self._cuts = [] if classes else _even_cuts(paths_by_value)
        if classes:
            self.nodes = [Node(f"Class {printable(label)}", (), label) for label in classes]
        else:
            self.nodes = [
                Node(str(Interval("Value", *band)) if self._cuts else "Any value", (), band)
                for band in zip([-math.inf, *self._cuts], [*self._cuts, math.inf])
            ]

    def position(self, prediction: Any) -> int:
        """Where in `nodes` a predicted class or number belongs."""
        return self._classes[prediction] if self._classes else bisect_left(self._cuts, prediction)


def _even_cuts(paths_by_value: Mapping[float, int]) -> list[float]:
    """Short numbers that cut the values into bands with about as many paths each."""
    values = sorted(paths_by_value)
    so_far = list(accumulate(map(paths_by_value.__getitem__, values)))
    lasts = list(range(len(values) - 1))
    if len(values) > _BANDS:
        ends = {bisect_left(so_far, so_far[-1] * band / _BANDS) for band in range(1, _BANDS)}
        lasts = sorted({min(last, len(values) - 2) for last in ends})
    return [short_between(values[last], values[last + 1], leeway=0.5) for last in lasts]


class NodeNumbers(dict[Any, int]):
    """The position in `nodes` of each predicate. Those that read alike once rounded share one."""

    def __init__(self, outcomes: Outcomes, data: Data, decimals: int | None) -> None:
        self.nodes = list(outcomes.nodes)
        self._positions: dict[Node, int] = {}
        table = data.steps if isinstance(data, SeriesSet) else data
        # A formula may compare a share, which lies in [0, 1] whatever the range of its channels.
        self._fewest = (-MAX_DECIMALS if table is data else 2) if decimals is None else decimals
        self._decimals = {
            column.name: _thousandth(column)
            for column in table.columns
            if decimals is None and isinstance(column, NumericColumn)
        }

    def __missing__(self, predicate: Any) -> int:
        node = predicate
        if predicate is not OTHERWISE:
            features = tuple(predicate.features)
            wanted = [self._decimals.get(name, self._fewest) for name in features]
            node = Node(str(predicate.rounded(max([self._fewest, *wanted]))), features)
        self[predicate] = position = self._positions.setdefault(node, len(self.nodes))
        if position == len(self.nodes):
            self.nodes.append(node)
        return position


def _thousandth(column: NumericColumn) -> int:
    """The number of decimals that resolves about a thousandth of the column's range."""
    values = list(filterfalse(math.isnan, column.values))
    half_range = max(values, default=0) / 2 - min(values, default=0) / 2
    return round(math.log10(500) - math.log10(half_range)) if half_range else MAX_DECIMALS
