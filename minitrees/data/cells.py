"""How a cell is read, and how cells make a column.

`cell_reader` applies the rules of matching.py to users' values. A whole column and a single
case both go through it, and skip it only for values that it would leave as they are.
"""

from __future__ import annotations

import math
import struct
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from enum import Enum
from functools import cache, partial
from itertools import count, repeat
from operator import is_not
from typing import Any

from ..core.errors import InputError
from ..core.events import emit, wanted
from ..core.parts import has
from ..core.text import listed, short_repr
from .columns import CategoricalColumn, Category, Column, Field, NumericColumn, blank, packed, pick
from .matching import category_table, missing_cells, to_category, to_number
from .schema import Schema, option
from .shapes import as_list, floats_of_array, plain
from .spelling import MISSING_AMONG_NUMBERS

Place = Callable[[int], str]  # says where a row came from, for messages
CellReader = Callable[[Any], Any]
_PLAIN = Schema(())  # of data with no missing words or decimal mark of its own
_TOP = 7 if sys.byteorder == "little" else 0  # the byte of a float with its sign and magnitude
_NUMBER_TYPES = {int, float, type(None)}
_PLAIN_TYPES = {str, bool, *_NUMBER_TYPES}


def row_place(row: int) -> str:
    return f"row {row}"


def cell_reader(field: Field, schema: Schema = _PLAIN) -> CellReader:
    """The function that reads a cell of this field, as the schema's training data was read.

    >>> cell_reader(Field("size", "numeric"))(" 7.5")
    7.5
    >>> read = cell_reader(Field("colour", "categorical", ("blue", "red")))
    >>> read("RED"), read("green"), read("N/A")
    ('red', 'green', None)
    """
    missing = missing_cells(schema.missing)
    table = cache(lambda: category_table(field.categories, field.exact))
    known = {category: category for category in field.categories}

    def read_number(cell: Any) -> float:
        try:
            value = to_number(plain(cell), missing, schema.decimal, field.percent)
        except (ValueError, OverflowError):
            cause = f"{short_repr(cell)} is not a number, but the column is numeric"
            if isinstance(cell, str) and "," in cell and cell.replace(",", "").isdigit():
                cause += ", and its comma could be a decimal mark or separate thousands"
            if field.coded:
                cause = (
                    f"the model knows only the codes of {short_repr(field.name)}, and not "
                    f"{short_repr(cell)}; import it with categories= (--categories)"
                )
            raise InputError(cause) from None
        if math.isinf(value):
            raise InputError("the value is infinite")
        return value

    def read_category(cell: Any) -> Category | None:
        if (value := plain(cell)) in known or value is None or field.ignored:
            return known.get(value)  # type: ignore[arg-type]
        given = cell if isinstance(cell, Enum) else value
        if field.coded and field.used:
            given = read_number(given)
        return plain(to_category(given, table(), field.exact, missing))

    return read_number if field.kind == "numeric" else read_category


def infer_column(name: str, values: Any, categorical: bool, place: Place) -> Column:
    """A column for training. Numbers are numeric unless `categorical`, as all else is."""
    if has("speed") and not categorical:
        floats = floats_of_array(values)
        if floats is not None and not may_be_rounded(floats):
            return finite_column(name, floats, place)
    cells, types = plain_cells(values, f"column {short_repr(name)}", place)
    if not categorical and _are_numbers(name, cells, types, place):
        column = _numeric_column(Field(name, "numeric"), _PLAIN, cells, types, place)
        long = {c for c in cells if type(c) is int} if may_be_rounded(column.values) else set()
        if len(set(map(float, long))) == len(long):  # or else they are codes
            return column
    return categorical_column(name, cells)


def read_column(field: Field, schema: Schema, values: Any, place: Place) -> Column:
    """A column for prediction, with the type that the field had in training."""
    what = f"column {short_repr(field.name)}"
    if has("speed") and field.kind != "numeric" and not field.coded and _is_text_series(values):
        # Each distinct text is read just once.
        code_of: dict[Any, int] = defaultdict(count().__next__)
        codes = packed("i", pick(code_of, values.to_numpy(object).tolist()))
        distinct = read_column(field, schema, list(code_of), place)
        return distinct.refilled(recoded(codes, distinct.stored))
    if field.kind != "numeric":
        cells = as_list(values)
        if not set(map(type, cells)) <= _PLAIN_TYPES:
            cells = _read_each(cell_reader(field, schema), cells, what, place)
        column: Column = categorical_column(field.name, cells)
    elif has("speed") and (floats := floats_of_array(values)) is not None:
        column = finite_column(field.name, floats, place)
    else:
        column = _numeric_column(field, schema, *plain_cells(values, what, place), place)
    return conform_column(column, field, schema, place)


def _is_text_series(values: Any) -> bool:
    return type(getattr(values, "dtype", None)).__name__ == "StringDtype"  # of pandas


def conform_column(column: Column, field: Field, schema: Schema, place: Place) -> Column:
    """The column with the field's name and type. New categories come after the known ones."""
    if field.ignored:
        return column if column.field[:3] == field[:3] else blank(field.name, len(column))
    if isinstance(column, NumericColumn) and field.kind == "numeric":
        # A part of a date, such as its hour, is no cell that could mean "missing".
        if schema.missing and not hasattr(field.name, "part"):
            missing = missing_cells(schema.missing)
            if not missing.isdisjoint(column.values):
                values = [math.nan if value in missing else value for value in column.values]
                return NumericColumn(field.name, packed("d", values))
        return column if column.name == field.name else NumericColumn(field.name, column.values)
    if isinstance(column, NumericColumn) or field.kind == "numeric":
        return read_column(field, schema, column.cells(), place)
    if has("speed") and column.field[:3] == field[:3]:
        return column
    meant = list(map(cell_reader(field, schema), column.categories))
    categories = tuple(dict.fromkeys([*field.categories, *(c for c in meant if c is not None)]))
    if has("speed") and (column.name, column.categories) == (field.name, categories):
        return column
    if field.used and wanted("note"):
        _note_matches(field, column.categories, meant, categories[len(field.categories) :])
    code_of = {category: code for code, category in enumerate(categories)}
    codes = recoded(column.codes, map(code_of.get, meant, repeat(-1)))
    return CategoricalColumn(field.name, codes, categories)


def _note_matches(
    field: Field, cells: Sequence[Category], meant: list[Any], unseen: Sequence[Category]
) -> None:
    name = short_repr(field.name)
    if unseen and not field.is_abridged:
        emit("note", f"column {name}: training never saw {listed(unseen, 5)}")
    inexact = {c: m for c, m in zip(cells, meant) if m is not None and str(c) != str(m) and c != m}
    if inexact:
        taken, known = listed(list(inexact), 5), listed(list(inexact.values()), 5)
        emit("note", f"column {name}: took {taken} for {known}")


def plain_cells(values: Any, what: str, place: Place) -> tuple[list[Any], set[type]]:
    """The values as built-in ones, and the types among those. NaN may remain."""
    cells = as_list(values)
    types = set(map(type, cells))
    if types <= _PLAIN_TYPES:
        return cells, types
    cells = _read_each(plain, cells, what, place)
    return cells, set(map(type, cells))


def _read_each(read: CellReader, cells: list[Any], what: str, place: Place) -> list[Any]:
    result = []
    try:
        for cell in cells:
            result.append(read(cell))
    except InputError as error:
        raise InputError(f"{place(len(result))}, {what}: {error}") from None
    return result


def _are_numbers(name: str, cells: list[Any], types: set[type], place: Place) -> bool:
    if types <= _NUMBER_TYPES or types.isdisjoint([int, float]):
        return types <= _NUMBER_TYPES
    numbers = Counter(cell for cell in cells if type(cell) in (int, float) and cell == cell)
    words = Counter(c for c in cells if type(c) is str and c not in MISSING_AMONG_NUMBERS)
    if words and are_slips(words.values(), numbers.values()):
        word = next(iter(words))
        raise InputError(
            f"{place(cells.index(word))}: column {short_repr(name)} holds numbers, but also "
            f"{short_repr(word)}; correct it, or pass categorical=[{name!r}]"
        )
    return bool(numbers) and not words


def are_slips(words: Collection[int], numbers: Collection[int]) -> bool:
    """Whether a column's non-numeric cells look like mistakes, rather than like categories.

    The arguments count the rows that have each word, and each number.
    """
    in_few_rows = 4 * sum(words) <= sum(numbers) + 1
    return in_few_rows or far_outnumber(len(numbers), len(words))


def far_outnumber(numbers: int, words: int) -> bool:
    """Whether a column has too many different numbers for them to be categories like its words."""
    return numbers > 4 * words + 4


def _numeric_column(
    field: Field, schema: Schema, cells: list[Any], types: set[type], place: Place
) -> NumericColumn:
    name = field.name
    if not types <= _NUMBER_TYPES:
        read = cache(cell_reader(field, schema))
        cells = _read_each(read, cells, f"column {short_repr(name)}", place)
    elif type(None) in types:
        cells = [math.nan if cell is None else cell for cell in cells]
    try:
        return finite_column(name, packed("d", cells), place)
    except (struct.error, OverflowError):
        raise InputError(f"column {short_repr(name)} has a number too large for a float") from None


def may_be_rounded(values: array[float]) -> bool:
    """Whether some have 15 to 24 digits, so that two whole numbers may have become one float."""
    top_bytes = values.tobytes()[_TOP::8]
    return b"\x43" in top_bytes or b"\x44" in top_bytes


def _may_be_infinite(values: array[float]) -> bool:
    raw = values.tobytes()  # which is far quicker to search than the floats are
    top, ends = raw[_TOP::8], (struct.pack("d", math.inf), struct.pack("d", -math.inf))
    return any(end[_TOP] in top and end in raw for end in ends)


def finite_column(name: str, values: array[float], place: Place) -> NumericColumn:
    if (not has("speed") or _may_be_infinite(values)) and any(map(math.isinf, values)):
        row = list(map(math.isinf, values)).index(True)
        fault = f"{place(row)}: column {short_repr(name)} has an infinite value"
        fix = "correct it, or leave it empty"
        if has("io"):
            fix += f", or read the file with {option('missing', [str(values[row])])}"
        raise InputError(f"{fault}; {fix}")
    return NumericColumn(name, values)


def categorical_column(name: str, cells: Sequence[Any]) -> CategoricalColumn:
    """A column of plain cells, with its categories in an order that the rows do not affect."""
    types = set(map(type, cells))
    has_truths = bool in types
    if has_truths and any(type(c) is not bool and c is not None and c == c for c in cells):
        # To a dict, True and 1 are one key, but they are two categories.
        cells, has_truths = [str(cell) if type(cell) is bool else cell for cell in cells], False
    if has("speed") and types <= {str, type(None)}:  # the usual case, which needs no key to sort by
        in_order = sorted(filter(partial(is_not, None), dict.fromkeys(cells)))
    else:
        present = {int_if_whole(cell) for cell in set(cells) if cell is not None and cell == cell}
        in_order = sorted(present, key=lambda cell: (type(cell) is str, cell))
    categories = (False, True) if has_truths else tuple(in_order)
    code_of = dict(zip(categories, count()))
    codes = packed("i", list(map(code_of.get, cells, repeat(-1))))
    return CategoricalColumn(name, codes, categories)


def recoded(codes: array[int], new_codes: Iterable[int]) -> array[int]:
    """Each code replaced by the new code at that position. Missing stays missing."""
    new = list(new_codes)
    if has("speed") and new == list(range(len(new))):
        return codes
    if has("speed") and len(new) < 128 and max(new) < 128:
        # The lowest byte then says it all, and the other three repeat its sign.
        raw, at = bytearray(codes), 0 if sys.byteorder == "little" else 3
        lowest = raw[at::4].translate(array("b", new).tobytes().ljust(256, b"\xff"))
        signs = lowest.translate(bytes(128).ljust(256, b"\xff"))
        for byte in range(4):
            raw[byte::4] = lowest if byte == at else signs
        return array("i", raw)
    return packed("i", pick([*new, -1], codes))


def int_if_whole(cell: Any) -> Any:
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell


def labels_of(column: Column, place: Place) -> list[Any]:
    """A target column as a list. If its numbers are all whole, they become ints."""
    labels = column.cells()
    if None in labels:
        raise InputError(
            f"{place(labels.index(None))}: the target {short_repr(column.name)} is missing; "
            "fill it in or remove the row"
        )
    whole = column.field.kind == "numeric" and all(map(float.is_integer, labels))
    return list(map(int, labels)) if whole and max(map(abs, labels), default=0) < 2**53 else labels
