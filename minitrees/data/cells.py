"""How a cell is read, and how cells make a column.

`cell_reader` is the one definition of what a value means to a model. A whole column and a single
case both go through it, and skip it only for values that it would leave as they are.
"""

from __future__ import annotations

import math
import struct
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import Any
from unicodedata import normalize

from ..core.errors import InputError
from ..core.events import emit
from ..core.text import listed, short_repr
from .columns import CategoricalColumn, Category, Column, Field, NumericColumn, blank, packed, pick
from .schema import option
from .shapes import as_list, floats_of_array, plain
from .spelling import MISSING_AMONG_NUMBERS, TRUTH, is_code, number

Place = Callable[[int], str]  # says where a row came from, for messages
CellReader = Callable[[Any], Any]
_NUMBER_TYPES = {int, float, type(None)}
_PLAIN_TYPES = {str, bool, *_NUMBER_TYPES}


def row_place(row: int) -> str:
    return f"row {row}"


def cell_reader(field: Field) -> CellReader:
    """The function that reads a cell of this field.

    >>> cell_reader(Field("size", "numeric"))(" 7.5")
    7.5
    >>> read = cell_reader(Field("colour", "categorical", ("blue", "red")))
    >>> read("RED"), read("green"), read("N/A")
    ('red', 'green', None)
    """
    return read_number if field.kind == "numeric" else category_reader(field.categories)


def read_number(cell: Any) -> float:
    """A cell as a finite float, or NaN if it is missing."""
    value = plain(cell)
    if value is None or (isinstance(value, str) and value.strip() in MISSING_AMONG_NUMBERS):
        return math.nan
    try:
        result = float(value)
    except (ValueError, OverflowError):
        raise InputError(
            f"{short_repr(value)} is not a number, but the column is numeric"
        ) from None
    if math.isinf(result):
        raise InputError("the value is infinite")
    return result


def category_reader(known: Sequence[Category]) -> CellReader:
    """Reads a cell as the known category that it means, as None if missing, or else as itself."""
    exact = {category: category for category in known}
    by_meaning: dict[Category, list[Category]] = {}  # filled only if some cell is not exact

    def read(cell: Any) -> Category | None:
        value = plain(cell)
        if value is None or not exact:
            return None
        if value in exact:
            return exact[value]
        if not by_meaning:
            for category in exact:
                by_meaning.setdefault(_meaning(category), []).append(category)
        alike = by_meaning.get(_meaning(value), [])
        # "07" is a code of its own, but a 7 may be "007" after a spreadsheet has had it.
        if len(alike) == 1 and not (isinstance(value, str) and is_code(value)):
            return alike[0]
        return None if value in MISSING_AMONG_NUMBERS else value

    return read


def _meaning(cell: Category) -> Category:
    """What the spellings of one category share: "7.0" means 7, and "TRUE" means True."""
    if not isinstance(cell, str):
        return cell
    text = normalize("NFC", cell).strip().casefold()
    if text.isascii() and text.isdigit() and len(text) < 100:
        return int(text)  # exactly, since long codes differ in digits that a float lacks
    value = number(text)
    value = number(text, ",") if value is None else value
    return TRUTH.get(text, text) if value is None else value


def infer_column(name: str, values: Any, categorical: bool, place: Place) -> Column:
    """A column for training. Numbers are numeric unless `categorical`, as all else is."""
    if not categorical and (floats := floats_of_array(values)) is not None:
        return finite_column(name, floats, place)
    cells, types = plain_cells(values, f"column {short_repr(name)}", place)
    if not categorical and _are_numbers(name, cells, types, place):
        return _numeric_column(name, cells, types, place)
    return categorical_column(name, cells)


def read_column(field: Field, values: Any, place: Place) -> Column:
    """A column for prediction, with the type that the field had in training."""
    if field.kind == "numeric" and (floats := floats_of_array(values)) is not None:
        return finite_column(field.name, floats, place)
    cells, types = plain_cells(values, f"column {short_repr(field.name)}", place)
    if field.kind == "numeric":
        return _numeric_column(field.name, cells, types, place)
    return conform_column(categorical_column(field.name, cells), field, place)


def conform_column(column: Column, field: Field, place: Place) -> Column:
    """The column with the field's name and type. New categories come after the known ones."""
    if column.field == field:
        return column
    if field.ignored:
        return blank(field.name, len(column))
    if isinstance(column, NumericColumn) and field.kind == "numeric":
        return NumericColumn(field.name, column.values)
    if isinstance(column, NumericColumn) or field.kind == "numeric":
        return read_column(field, column.cells(), place)
    meant = list(map(cell_reader(field), column.categories))
    categories = tuple(dict.fromkeys([*field.categories, *(c for c in meant if c is not None)]))
    if column.field == field._replace(categories=categories):
        return column
    if unseen := categories[len(field.categories) :]:
        emit("note", f"column {short_repr(field.name)}: training never saw {listed(unseen, 5)}")
    code_of = {category: code for code, category in enumerate(categories)}
    codes = recoded(column.codes, map(code_of.get, meant, repeat(-1)))
    return CategoricalColumn(field.name, codes, categories)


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


def _numeric_column(name: str, cells: list[Any], types: set[type], place: Place) -> NumericColumn:
    if not types <= _NUMBER_TYPES:
        cells = _read_each(cache(read_number), cells, f"column {short_repr(name)}", place)
    elif type(None) in types:
        cells = [math.nan if cell is None else cell for cell in cells]
    try:
        return finite_column(name, packed("d", cells), place)
    except (struct.error, OverflowError):
        raise InputError(f"column {short_repr(name)} has a number too large for a float") from None


def finite_column(name: str, values: array[float], place: Place) -> NumericColumn:
    # Only infinity, NaN and numbers above 1e303 start with these bytes, which are quick to find.
    top_bytes = values.tobytes()[7 if sys.byteorder == "little" else 0 :: 8]
    if (b"\x7f" in top_bytes or b"\xff" in top_bytes) and any(map(math.isinf, values)):
        row = list(map(math.isinf, values)).index(True)
        raise InputError(
            f"{place(row)}: column {short_repr(name)} has an infinite value; correct it, "
            f"or leave it empty, or read the file with {option('missing', [str(values[row])])}"
        )
    return NumericColumn(name, values)


def categorical_column(name: str, cells: Sequence[Any]) -> CategoricalColumn:
    """A column of plain cells, with its categories in an order that the rows do not affect."""
    has_truths = bool in set(map(type, cells))
    if has_truths and any(type(c) is not bool and c is not None and c == c for c in cells):
        # To a dict, True and 1 are one key, but they are two categories.
        cells, has_truths = [str(cell) if type(cell) is bool else cell for cell in cells], False
    present = {int_if_whole(cell) for cell in set(cells) if cell is not None and cell == cell}
    in_order = sorted(present, key=lambda cell: (type(cell) is str, cell))
    categories = (False, True) if has_truths else tuple(in_order)
    code_of = {category: code for code, category in enumerate(categories)}
    codes = packed("i", list(map(code_of.get, cells, repeat(-1))))
    return CategoricalColumn(name, codes, categories)


def recoded(codes: array[int], new_codes: Iterable[int]) -> array[int]:
    """Each code replaced by the new code at that position. Missing stays missing."""
    new = list(new_codes)
    return codes if new == list(range(len(new))) else packed("i", pick([*new, -1], codes))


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
