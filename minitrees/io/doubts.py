"""Checks on a file's columns once it is known which is the target and which are features."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..core.errors import InputError
from ..core.text import listed, short_repr
from ..data.cells import categorical_column
from ..data.columns import Column, NumericColumn, pick
from ..data.dates import TIME_NAME
from ..data.ranges import sample
from ..data.schema import option
from ..data.table import Table

ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|uid|idx)|id[ _.-].*|index|key|#|unnamed: \d+"
    r"|(?:row|case|record|sample|serial|obs)[ _.-]?(?:id|no\.?|nr|num|number|names?)?)|.*[a-z]I[dD]"
)


def as_target(column: Column, table: Table) -> Column:
    """The column with its labels as they were written, if nothing in it is in doubt."""
    name = column.name
    if name in table.written and table.lines:
        return categorical_column(name, pick(table.written[name], table.lines))
    doubt = suspect_code(column)
    if name in table.twins:
        doubt = (
            f"column {short_repr(name)} has {listed(table.twins[name])}, which are one number; "
            f"if they are different labels, pass {option('categorical', [name])}"
        )
    if doubt and name not in table.keep:
        raise InputError(f"{table.source}: {doubt}, or else {option('numeric', [name])}")
    return column


def judge_numbers(column: NumericColumn, table: Table, notes: list[str]) -> str | None:
    """Why a model should not learn from these numbers, if it should not. Doubts go to `notes`."""
    if remark := suspect_code(column):
        notes.append(remark)
    name, values, first = column.name, column.values, column.values[:100]
    named_as_id = ID_NAME.fullmatch(name) is not None
    whole = len(values) > (3 if named_as_id else 12) and all(map(float.is_integer, first))
    if not whole or len(set(first)) < len(first) or len(set(values)) < len(values):
        return None
    suspect = len(table.columns) > 1 and not TIME_NAME.fullmatch(name)
    if suspect and table.lines and _counts_rows(values, table.lines, named_as_id):
        return f"it counts the rows; to use it, pass {option('numeric', [name])}"
    if named_as_id:
        notes.append(f"column {short_repr(name)} looks like an id; if it is one, drop it (--drop)")
    return None


def _counts_rows(values: Sequence[float], lines: Sequence[int], named_as_id: bool) -> bool:
    """Whether numbers go up or down by one a row or, under an id's name, only number the rows."""
    in_file = sorted(zip(lines, values))
    steps = [
        (after - before, later - line)
        for (line, before), (later, after) in zip(in_file, in_file[1:])
    ]
    if sum(abs(step) in (1, rows) for step, rows in steps) >= 0.9 * len(steps):
        return True
    return named_as_id and (min(steps)[0] > 0 or max(values) - min(values) == len(steps))


def suspect_code(column: Column) -> str | None:
    """A remark, if many rows have one number such as -200 or 999, far from all the others."""
    values = sample(column, 300)
    for code in values[:1] + values[-1:]:
        like_a_code = code.is_integer() and (code < 0 or not f"{code:.0f}".strip("9"))
        if like_a_code and values.count(code) >= max(3, len(values) / 50):
            rest = sorted(set(values) - {code})
            if len(rest) > 4 and max(rest[0] - code, code - rest[-1]) > 3 * (rest[-1] - rest[0]):
                return (
                    f"column {short_repr(column.name)} has {code:g} in many rows, far from its "
                    f"other values; if it means a missing value, pass "
                    + option("missing", [f"{code:.0f}"])
                )
    return None
