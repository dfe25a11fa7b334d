"""Routing a table's rows quickly: predicates become linked tuples, and one loop follows them.

A step is (column, limit, if at most the limit, if above it, if NaN). A category is wrapped in a
one-element set and its limit is a set too, so that the same `<=` asks "is it one of these?".
"""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from ..data.columns import NumericColumn
from ..data.table import Table
from .predicates import InSet, Interval

Step = Any
Row = Sequence[Any]


def follow(starts: Iterable[Step], rows: Iterable[Row]) -> list[int]:
    """The outcome for each pair of a first step and a row."""
    outcomes = []
    for (column, limit, low, high, gap), row in zip(starts, rows):
        while column is not None:
            value = row[column]
            column, limit, low, high, gap = (
                low if value <= limit else high if value == value else gap
            )
        outcomes.append(limit)
    return outcomes


def end(outcome: int) -> Step:
    return None, outcome, None, None, None


def test(position: dict[str, int], predicate: Interval | InSet, yes: Step, no: Step) -> Step:
    """The step that goes on to `yes` if the predicate holds, and to `no` otherwise."""
    column = position[predicate.feature]
    if isinstance(predicate, InSet):
        inside, outside = (no, yes) if predicate.negated else (yes, no)
        return column, frozenset(predicate.cells), inside, outside, None
    _, low, high, gaps = predicate
    gap = yes if gaps else no
    if low == -math.inf:
        return column, high, yes, no, gap
    above_low = yes if high == math.inf else (column, high, yes, no, gap)
    return column, low, no, above_low, gap


def rows_of(table: Table, needed: Container[str]) -> Iterator[Row]:
    """The table's rows in the form that `follow` reads, with None in the columns not needed."""
    columns: list[Iterable[Any]] = []
    for column in table.columns:
        if column.name not in needed:
            columns.append(repeat(None, len(table)))
        elif isinstance(column, NumericColumn):
            columns.append(column.values)
        else:
            wrapped = [frozenset([category]) for category in (*column.categories, None)]
            columns.append(map(wrapped.__getitem__, column.codes))
    return zip(*columns)
