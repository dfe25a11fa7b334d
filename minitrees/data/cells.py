"""From users' Python values to columns."""

from __future__ import annotations

import math
import struct
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..core.errors import InputError
from ..core.text import short_repr
from .columns import CategoricalColumn, Category, Column, NumericColumn, packed
from .schema import option
from .spelling import NUMERIC_GAPS

Place = Callable[[int], str]  # says where a row came from, for messages
_PLAIN_TYPES = {str, int, float, bool, type(None)}


def row_place(row: int) -> str:
    return f"row {row}"


def is_sequence(value: Any) -> bool:
    """Whether a value holds several values, as a list, a dict or an array does and text doesn't."""
    if isinstance(value, (str, bytes)):
        return False
    return hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def plain(cell: Any) -> Category | None:
    """A cell as a str, int, float or bool, or None if it is missing."""
    if type(cell) in _PLAIN_TYPES:
        return cell if cell == cell else None
    if type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if is_sequence(cell) or isinstance(cell, complex):
        raise InputError(f"{short_repr(cell)} is not a single real number, text or truth value")
    kind = getattr(getattr(cell, "dtype", None), "kind", "")
    if kind == "M":
        return None if cell != cell else str(cell)
    if kind == "m":  # a numpy duration, in seconds
        return plain(float(cell / type(cell)(1, "s")))
    if kind and kind != "f":
        return plain(cell.item())
    if isinstance(cell, str):
        return str.__str__(cell)
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "backslashreplace")
    if hasattr(cell, "total_seconds"):
        return float(cell.total_seconds())
    if hasattr(cell, "__index__"):
        return int(cell)
    return plain(float(cell)) if hasattr(cell, "__float__") else str(cell)


def as_list(values: Any) -> list[Any]:
    """The items of a list, an array, or a pandas or polars column."""
    if getattr(getattr(values, "dtype", None), "kind", "") not in ("M", "m"):
        for method in "tolist", "to_list", "to_pylist":
            if hasattr(values, method):
                return getattr(values, method)()  # type: ignore[no-any-return]
    return list(values)


def plain_cells(cells: list[Any], what: str, place: Place) -> list[Any]:
    """Cells of built-in types alone. NaN may remain among them."""
    if set(map(type, cells)) <= _PLAIN_TYPES:
        return cells
    result: list[Any] = []
    try:
        for cell in cells:
            result.append(plain(cell))
    except InputError as error:
        raise InputError(f"{place(len(result))}, {what}: {error}") from None
    return result


def has_category_type(values: Any) -> bool:
    """Whether pandas or polars marks this column as categorical."""
    return type(getattr(values, "dtype", 0)).__name__ in ("CategoricalDtype", "Categorical", "Enum")


def column_of(name: str, values: Any, categorical: bool, place: Place) -> Column:
    """Numbers make a numeric column, unless it is to be `categorical`, as all else is."""
    if not categorical and (floats := floats_of_array(values)) is not None:
        return finite_column(name, floats, place)
    cells = as_list(values)
    types = set(map(type, cells))
    if not types <= _PLAIN_TYPES:
        cells = plain_cells(cells, f"column {short_repr(name)}", place)
        types = set(map(type, cells))
    if categorical or not _are_numbers(name, cells, types, place):
        return categorical_column(name, cells)
    if not types <= {int, float}:
        cells = [math.nan if cell is None or type(cell) is str else cell for cell in cells]
    try:
        return finite_column(name, packed("d", cells), place)
    except (struct.error, OverflowError):
        raise InputError(f"column {short_repr(name)} has a number too large for a float") from None


def floats_of_array(values: Any, kinds: Sequence[str] = ("f", "i", "u")) -> array[float] | None:
    """The numbers of a numpy array or a pandas column, copied as one block of bytes."""
    if isinstance(values, array) and values.typecode in "df":
        return array("d", values)
    if getattr(getattr(values, "dtype", None), "kind", "") in kinds:
        if hasattr(values, "iloc"):
            values = values.to_numpy(dtype=float, na_value=math.nan)
        if type(values).__name__ == "ndarray" and values.ndim == 1:
            return array("d", values.astype(float, copy=False).tobytes())
    return None


def _are_numbers(name: str, cells: list[Any], types: set[type], place: Place) -> bool:
    if not types & {str, bool} or not types & {int, float}:
        return not types & {str, bool}
    numbers = Counter(cell for cell in cells if type(cell) in (int, float) and cell == cell)
    words = Counter(cell for cell in cells if type(cell) is str and cell not in NUMERIC_GAPS)
    if words and are_strays(words.values(), numbers.values()):
        word = next(iter(words))
        raise InputError(
            f"{place(cells.index(word))}: column {short_repr(name)} holds numbers, but also "
            f"{short_repr(word)}; correct it, or pass categorical=[{name!r}]"
        )
    return bool(numbers) and not words


def are_strays(words: Collection[int], numbers: Collection[int]) -> bool:
    """Whether a column's words look like slips, given the rows with each word and each number."""
    in_few_rows = 4 * sum(words) <= sum(numbers) + 1
    return in_few_rows or far_outnumber(len(numbers), len(words))


def far_outnumber(numbers: int, words: int) -> bool:
    """Whether a column has too many different numbers for them to be categories like its words."""
    return numbers > 4 * words + 4


def finite_column(name: str, values: array[float], place: Place) -> NumericColumn:
    row = first_infinite(values)
    if row is not None:
        raise InputError(
            f"{place(row)}: column {short_repr(name)} has an infinite value; correct it, "
            f"or leave it empty, or read the file with {option('missing', [str(values[row])])}"
        )
    return NumericColumn(name, values)


def first_infinite(values: array[float]) -> int | None:
    # Only infinity, NaN and numbers above 1e303 start with these bytes, which are quick to find.
    top_bytes = values.tobytes()[7 if sys.byteorder == "little" else 0 :: 8]
    if b"\x7f" in top_bytes or b"\xff" in top_bytes:
        with suppress(ValueError):
            return list(map(math.isinf, values)).index(True)
    return None


def categorical_column(name: str, cells: Sequence[Any]) -> CategoricalColumn:
    """A column of plain cells, with its categories in an order that the rows do not affect."""
    types = set(map(type, cells))
    if bool in types and any(type(c) is not bool and c is not None and c == c for c in cells):
        cells = [str(cell) if type(cell) is bool else cell for cell in cells]  # True is not 1
    present = {whole_if_possible(cell) for cell in set(cells) if cell is not None and cell == cell}
    if present and all(type(cell) is bool for cell in present):
        present = {False, True}
    categories = tuple(sorted(present, key=lambda cell: (type(cell) is str, cell)))
    code_of = {category: code for code, category in enumerate(categories)}
    codes = list(map(code_of.get, cells, [-1] * len(cells)))
    return CategoricalColumn(name, packed("i", codes), categories)


def recoded(codes: array[int], new_codes: Iterable[int]) -> array[int]:
    """Each code replaced by the new code at that position. Missing stays missing."""
    table = [*new_codes, -1]
    if table[:-1] == list(range(len(table) - 1)):
        return codes
    return packed("i", list(map(table.__getitem__, codes)))


def whole_if_possible(cell: Any) -> Any:
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell


def labels_of(column: Column, place: Place) -> list[Any]:
    """A target column as a list. Whole numbers become ints."""
    labels = column.cells()
    if None in labels:
        raise InputError(
            f"{place(labels.index(None))}: the target {short_repr(column.name)} is missing; "
            "fill it in or remove the row"
        )
    if isinstance(column, NumericColumn) and all(map(float.is_integer, labels)):
        return list(map(int, labels)) if max(map(abs, labels), default=0) < 2**53 else labels
    return labels
