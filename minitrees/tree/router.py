"""Routing a table's rows quickly: predicates become linked tuples, and one loop follows them.

A step is (column, limit, if at most the limit, if above it, if NaN). A category is wrapped in a
one-element set and its limit is a set too, so that the same `<=` asks "is it one of these?".
"""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from ..data.columns import NumericColumn
from ..data.one_case import case_reader
from ..data.schema import Schema
from ..data.table import Table
from .predicates import InSet, Interval

Step = Any
Row = Sequence[Any]


def follow(starts: Iterable[Step], rows: Iterable[Row]) -> list[int]:
    """The leaf for each pair of a first step and a row."""
    leaves = []
    for (column, limit, low, high, if_missing), row in zip(starts, rows):
        while column is not None:
            value = row[column]
            column, limit, low, high, if_missing = (
                low if value <= limit else high if value == value else if_missing
            )
        leaves.append(limit)
    return leaves


def end(leaf: int) -> Step:
    return None, leaf, None, None, None


def positions(schema: Schema) -> dict[str, int]:
    return {field.name: position for position, field in enumerate(schema.fields)}


def test(position: dict[str, int], predicate: Interval | InSet, yes: Step, no: Step) -> Step:
    """The step that goes on to `yes` if the predicate holds, and to `no` otherwise."""
    column = position[predicate.feature]
    if isinstance(predicate, InSet):
        inside, outside = (no, yes) if predicate.negated else (yes, no)
        return column, frozenset(predicate.cells), inside, outside, None
    _, low, high, missing = predicate
    if_missing = yes if missing else no
    if low == -math.inf:
        return column, high, yes, no, if_missing
    above_low = yes if high == math.inf else (column, high, yes, no, if_missing)
    return column, low, no, above_low, if_missing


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


def row_reader(schema: Schema) -> Callable[[Any], Row]:
    """A function from one case, as a user gives it, to the form that `follow` reads."""
    read = case_reader(schema)
    categorical = [at for at, field in enumerate(schema.fields) if field.kind != "numeric"]

    def read_and_wrap(case: Any) -> Row:
        row = list(read(case))
        for at in categorical:
            row[at] = {row[at]}
        return row

    return read_and_wrap if categorical else read
