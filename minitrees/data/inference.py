"""From a file's cells to a column: numbers, truth values or categories?"""

from __future__ import annotations

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count

from ..core.errors import InputError
from .cells import Place, are_strays, categorical_column, finite_column, recoded
from .columns import CategoricalColumn, Category, Column, NumericColumn, packed
from .schema import option, shown
from .spelling import GAPS, NUMERIC_GAPS, TRUTH, is_code, is_number, number, unit

_LEADING_ZERO = re.compile(r"\n\s*?0[0-9]")
_NOT_THOUSANDS = re.compile(r"[.,](?:(?![0-9]{3}\s)|(?<=[0-9]{4}.)|(?<![0-9].)|(?<=[^0-9]0.))")
_NUMBER_LIKE = re.compile(r"(?i)[^a-z]*(?:e[^a-z]+|inf(?:inity)?)?")  # a quick first test


class Gaps:
    """The words for a missing value, with the user's own."""

    def __init__(self, own: Sequence[str]) -> None:
        self.own = frozenset(own)
        self.in_text = GAPS | self.own
        self.in_numbers = dict.fromkeys(NUMERIC_GAPS | self.own, "nan")
        self.numbers = {number(word) for word in own} - {None}  # -999 stands for -999.0 too

    def without_sentinels(self, values: list[float]) -> list[float]:
        return [math.nan if v in self.numbers else v for v in values] if self.numbers else values


class NumberCells:
    """Collects a column for as long as its cells are plain numbers, which take no more room."""

    def __init__(self, gaps: Gaps) -> None:
        self.gaps = gaps
        self.values = array("d")
        self.mark = ""  # the point or comma in these numbers
        self.proven = False  # that it is a decimal mark, by a number unlike 1,234
        self._has_gaps = bool(gaps.own)

    def add(self, cells: Sequence[str]) -> bool:
        """Take these cells, or say that they are not plain numbers."""
        if not self._has_gaps and self._add_plain(cells):
            return True
        self._has_gaps = True
        cells = list(map(str.strip, cells))
        return self._add_plain(list(map(self.gaps.in_numbers.get, cells, cells)))

    def _add_plain(self, cells: Sequence[str]) -> bool:
        text = "\n".join(["", *cells, ""])
        marks = "".join(mark for mark in ".," if mark in text)
        if "_" in text or not text.isascii() or len(set(marks + self.mark)) > 1:
            return False  # `float` takes 1_000 and the digits of all scripts
        if not marks and _LEADING_ZERO.search(text):
            return False
        try:
            values = list(
                map(float, text.replace(",", ".").split("\n")[1:-1] if marks == "," else cells)
            )
        except ValueError:
            return False
        self.values += packed("d", self.gaps.without_sentinels(values))
        if marks and not self.proven:
            self.mark, self.proven = marks, bool(_NOT_THOUSANDS.search(text))
        return True


class TextCells:
    """Collects any column as its distinct cells, so that each is interpreted only once."""

    def __init__(self, gaps: Gaps) -> None:
        self.gaps = gaps
        self.codes = array("i")
        self._code_of: dict[str, int] = defaultdict(count().__next__)

    def add(self, cells: Sequence[str]) -> bool:
        self.codes += packed("i", list(map(self._code_of.__getitem__, cells)))
        return True

    @cached_property
    def texts(self) -> list[str]:
        """The distinct cells, in the order of their first rows."""
        return list(map(str.strip, self._code_of))

    @cached_property
    def numbers(self) -> set[str]:
        likely = filter(_NUMBER_LIKE.fullmatch, self.texts)
        return {text for text in likely if text not in self.gaps.in_numbers and is_number(text)}

    @cached_property
    def words(self) -> set[str]:
        return set(self.texts).difference(self.numbers, self.gaps.in_numbers)

    @cached_property
    def marks(self) -> list[str]:
        """The decimal marks with which all the numbers make sense."""
        return [m for m in ".," if all(number(text, m) is not None for text in self.numbers)]

    def is_numeric(self) -> bool:
        """Whether these are numbers, perhaps with stray words, rather than codes or categories."""
        if not self.numbers:
            return not self.words
        if any(map(is_code, self.numbers)) and all(map(str.isdigit, self.numbers)):
            return False
        if not self.words:
            return True
        words: Counter[str] = Counter()
        numbers: Counter[str] = Counter()
        for code, rows in Counter(self.codes).items():
            if (text := self.texts[code]) not in self.gaps.in_numbers:
                (words if text in self.words else numbers)[text] += rows
        return are_strays(words, numbers)

    def as_numbers(self, name: str, mark: str | None, place: Place) -> NumericColumn:
        """`mark` is the decimal mark, or None if there is nothing to go by."""
        values: list[float] = []
        units: set[str] = set()
        for code, text in enumerate(self.texts):
            value = math.nan if text in self.gaps.in_numbers else number(text, mark or ".")
            if value == value:
                units.add(unit(text))
            fault = _fault(name, text, value, mark, units)
            if value is None or fault:
                raise InputError(f"{place(self.codes.index(code))}: column {shown(name)} {fault}")
            values.append(value)
        values = self.gaps.without_sentinels(values)
        return finite_column(name, packed("d", list(map(values.__getitem__, self.codes))), place)

    def as_categories(self, name: str, keep_na: bool) -> CategoricalColumn:
        present = set(self.texts) - self.gaps.in_text
        meaning: dict[str, Category] = {text: text for text in present}
        if not keep_na and not any(text.isupper() and len(text) > 1 for text in present - {"NA"}):
            meaning.pop("NA", None)  # among US and DE it is Namibia, and among words it is a gap
        solid = present.difference(self.gaps.in_numbers)
        if solid and all(text.lower() in TRUTH for text in solid):
            meaning = {text: TRUTH[text.lower()] for text in solid}
        elif solid and all(map(_survives_as_number, solid)):
            meaning = {text: float(text) for text in solid}
        return self._column(name, list(map(meaning.get, self.texts)))

    def as_known(self, name: str, known: Sequence[Category]) -> CategoricalColumn:
        """The cells as text, for matching with the categories of training."""
        gaps = self.gaps.in_text.difference(known)
        return self._column(name, [None if text in gaps else text for text in self.texts])

    def _column(self, name: str, meanings: list[Category | None]) -> CategoricalColumn:
        distinct = categorical_column(name, meanings)
        return CategoricalColumn(name, recoded(self.codes, distinct.codes), distinct.categories)


def _survives_as_number(text: str) -> bool:
    """Whether 7 or 2.5 can stand for this text. 007, 1.10 and twenty digits would be changed."""
    value = number(text)
    return value is not None and abs(value) < 2**53 and text in (repr(value), f"{value:.0f}")


def _fault(name: str, text: str, value: float | None, mark: str | None, units: set[str]) -> str:
    as_text = f"if the column holds categories, pass {option('categorical', [name])}"
    if value is None and not is_number(text):
        return (
            f"holds numbers, but also {shown(text)}; correct it, or if it means a gap, pass "
            f"{option('missing', [text[:30]])}; {as_text}"
        )
    if value is None:
        return f"has {shown(text)}, but the decimal mark is {mark or '.'!r}; correct it, or see decimal= (--decimal)"
    if mark is None and value == value and number(text, ",") not in (value, None):
        return (
            f"has {shown(text)}, which could be {value:.15g} or {number(text, ','):.15g}; name the "
            f"decimal mark with {option('decimal', '.')} or {option('decimal', ',')}"
        )
    if len(units) > 1 and ("%" in units or len(units - {""}) > 1):
        return f"has {shown(text)} among numbers in another unit; correct it, or {as_text}"
    return ""


def remarks(cells: TextCells, column: Column) -> list[str]:
    """What the user should know about the way these cells were read."""
    name, categories = shown(column.name), column.field.categories
    if isinstance(column, NumericColumn):
        for code, text in enumerate(cells.texts):
            if text in cells.numbers and (unit(text) or "," in text):
                value = column.values[cells.codes.index(code)]
                return [f"column {name}: read {shown(text)} as {value:.15g}, and so on"]
        return []
    notes = []
    if "NA" in cells.texts and "NA" in categories:
        notes.append(
            f"column {name}: 'NA' is a category; for a gap, pass {option('missing', ['NA'])}"
        )
    elif "NA" in cells.texts and "NA" not in cells.gaps.own and column.field.kind != "boolean":
        keep = option("categorical", [column.name])
        notes.append(f"column {name}: 'NA' is a gap; for a category, pass {keep}")
    if cells.numbers and not cells.words:
        keep = option("numeric", [column.name])
        notes.append(
            f"column {name} has leading zeros, so it holds codes; for numbers, pass {keep}"
        )
    spelled: dict[str, Category] = {}
    for category in categories:
        if (first := spelled.setdefault(str(category).casefold(), category)) != category:
            return [
                *notes,
                f"column {name}: {shown(first)} and {shown(category)} are two categories",
            ]
    return notes
