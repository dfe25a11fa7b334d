"""From a file's cells to a column: numbers, truth values or categories?"""

from __future__ import annotations

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, filterfalse
from math import nan
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.text import short_repr
from ..data.cells import (
    Place,
    are_slips,
    categorical_column,
    finite_column,
    may_be_rounded,
    recoded,
)
from ..data.columns import (
    OTHER_NUMBER,
    CategoricalColumn,
    Category,
    Column,
    Field,
    NumericColumn,
    packed,
    pick,
)
from ..data.schema import option
from ..data.spelling import MISSING, MISSING_AMONG_NUMBERS, TRUTH, number, unit, without_case
from .numerals import are_codes, fitting_marks, is_code, is_number, numbers_among, shapes_of

_OTHER_MARK = {".": ",", ",": "."}
_MEASURE = re.compile(r"[-+]?[0-9][0-9.,]* ?[^0-9]+")
_LEADING_ZERO = re.compile(r"\n[ \t]*0[0-9]")
# A point or comma that cannot separate thousands, as in 1.5, 1234.567, .567 and 0.567.
_NOT_THOUSANDS = re.compile(r"[.,](?:(?![0-9]{3}\s)|(?<=[0-9]{4}.)|(?<![0-9].)|(?<=[^0-9]0.))")


class MissingWords:
    """The words for a missing value, with the user's own."""

    def __init__(self, own: Sequence[str]) -> None:
        self.own = frozenset(own)
        self.in_text = MISSING | self.own
        self.in_numbers = MISSING_AMONG_NUMBERS | self.own
        self.numbers = {number(word) for word in own} - {None}  # -999 stands for -999.0 too

    def without_sentinels(self, values: list[Any]) -> list[float]:
        """The values, with NaN for each number that the user says stands for a missing one."""
        return [nan if v in self.numbers else v for v in values] if self.numbers else values


class Marks(NamedTuple):
    """What is known of the decimal mark before a column is read."""

    given: str | None  # by the user
    trained: str | None  # that of the model's training data
    shown: str | None  # by the file's other columns

    def choose(self, own: str | None) -> tuple[str, bool]:
        """The mark for a column that shows its `own`, and whether that settles 1,234 too."""
        mark = self.given or own or self.shown or self.trained
        return mark or ".", bool(self.given) or mark == (self.trained or mark or ".")


class NumberCells:
    """Collects a column for as long as its cells are plain numbers, which take no more room."""

    def __init__(self, missing: MissingWords, most_spellings: int) -> None:
        self.missing = missing
        self.values = array("d")
        self.mark = ""  # the point or comma in these numbers
        self.proven = False  # that it is a decimal mark, by a number unlike 1,234
        self._value_of: dict[str, float] = {}  # kept while the cells are as few as labels would be
        self._most_spellings = most_spellings
        self._blank: str | None = None  # how this column usually writes a missing value

    def add(self, cells: Sequence[str]) -> bool:
        """Take these cells, or say that they are not plain numbers."""
        are_few = len(self._value_of) <= self._most_spellings
        if are_few:
            with suppress(KeyError):  # Looking a cell up is quicker than reading it again.
                self.values += packed("d", pick(self._value_of, cells))
                return True
        values = None if self.missing.own else self._floats(cells, self._blank)
        if values is None and (values := self._among_missing_words(cells)) is None:
            return False
        self.values += packed("d", values)
        if are_few:
            self._value_of.update(zip(cells, values))
        return True

    def is_settled(self, marks: Marks) -> bool:
        """Whether these numbers lost no digit, and any point or comma is surely a decimal mark."""
        if not self.mark:
            return not may_be_rounded(self.values)
        return marks.choose(self.mark if self.proven else None) == (self.mark, True)

    def as_column(self, name: str, field: Field | None, marks: Marks, place: Place) -> Column:
        return finite_column(name, self.values, place)

    def twins(self) -> list[str]:
        """Two spellings of one number, such as 250.1 and 250.10, which may be two labels."""
        if not self.mark or len(self._value_of) > self._most_spellings:
            return []
        texts = set(map(str.strip, self._value_of))
        padded = (text for text in sorted(texts) if re.search("[.,][0-9]*[1-9]0+$", text))
        return next(([text.rstrip("0"), text] for text in padded if text.rstrip("0") in texts), [])

    def _among_missing_words(self, cells: Sequence[str]) -> list[float] | None:
        words = {cell for cell in set(cells) if cell.strip() in self.missing.in_numbers}
        # `_floats` may meet such a word itself from now on, unless it looks like part of a number.
        self._blank = min((word for word in words if "." not in word), default=self._blank)
        values = self._floats(["" if cell in words else cell for cell in cells], "")
        return values and self.missing.without_sentinels(values)

    def _floats(self, cells: Sequence[str], blank: str | None) -> list[float] | None:
        text = "\n".join(["", *cells, ""])  # so that each test below is one search
        mark = "".join(mark for mark in ".," if mark in text)
        if "_" in text or not text.isascii():  # `float` takes 1_000, and the digits of all scripts
            return None
        if len(set(mark + self.mark)) > 1 or (not mark and _LEADING_ZERO.search(text)):
            return None
        if mark == ",":
            cells = text[1:-1].replace(",", ".").split("\n", len(cells) - 1)
        try:
            if blank is None:
                values = list(map(float, cells))
            else:
                values = [nan if cell == blank else float(cell) for cell in cells]
        except ValueError:
            return None
        if mark and not self.proven:
            self.mark, self.proven = mark, bool(_NOT_THOUSANDS.search(text))
        return values


class TextCells:
    """Collects any column as its distinct cells, so that each is interpreted only once."""

    def __init__(self, missing: MissingWords) -> None:
        self.missing = missing
        self.codes = array("i")
        self.remarks: list[str] = []  # what the user should know about the interpretation
        self.percent = False
        self.mark = ""  # the decimal mark, if some number has the other between its thousands
        self.written: Sequence[Category | None] = ()  # each row's cell, if spellings were merged
        self._code_of: dict[str, int] = defaultdict(count().__next__)

    def add(self, cells: Sequence[str]) -> bool:
        self.codes += packed("i", pick(self._code_of, cells))
        return True

    @cached_property
    def texts(self) -> list[str]:
        """The distinct cells, in the order of their first rows."""
        return list(map(str.strip, self._code_of))

    @cached_property
    def shapes(self) -> set[str]:
        return shapes_of(self.texts)

    @cached_property
    def numbers(self) -> set[str]:
        candidates = self.texts if any(map(is_number, self.shapes)) else []
        return numbers_among(candidates) - self.missing.in_numbers

    @cached_property
    def words(self) -> set[str]:
        return set(self.texts).difference(self.numbers, self.missing.in_numbers)

    @cached_property
    def marks(self) -> list[str]:
        return fitting_marks(self.numbers)

    @cached_property
    def rows_with(self) -> Counter[str]:
        return Counter(map(self.texts.__getitem__, self.codes))

    def as_column(self, name: str, field: Field | None, marks: Marks, place: Place) -> Column:
        """The cells as the type of `field`, or with none, as the type that they show."""
        if field and field.categories:
            return self._as_known(name, field, marks.choose(None)[0])
        if field.kind == "numeric" if field else self._is_numeric():
            own = self.marks[0] if len(self.marks) == 1 else None
            return self._as_numbers(name, *marks.choose(own), place)
        return self._as_categories(name, place, literally=field is not None)

    def _is_numeric(self) -> bool:
        """Whether these are numbers, perhaps with stray words, rather than codes or categories."""
        if are_codes(self.numbers):
            return False
        if not self.numbers:
            return all(map(self.missing.in_numbers.__contains__, self.texts))
        if not self.words:
            return True
        rows = self.rows_with
        return are_slips([rows[w] for w in self.words], [rows[n] for n in self.numbers])

    def _as_numbers(self, name: str, mark: str, sure: bool, place: Place) -> NumericColumn:
        """Unless the decimal mark is `sure`, a number that the other mark changes is an error."""
        value_of = {text: number(text, mark) for text in self.numbers}
        if not self.numbers and all(word.lower() in TRUTH for word in self.words):
            value_of = {word: float(TRUTH[word.lower()]) for word in self.words}  # indicators
        if first_fault := next(self._faults(name, value_of, mark, sure), None):
            text, fault = first_fault
            row = self.codes.index(self.texts.index(text))
            raise InputError(f"{place(row)}: column {short_repr(name)} {fault}")
        grouped = [text for text in sorted(value_of) if _OTHER_MARK[mark] in text]
        self.mark, self.percent = mark if grouped else "", any("%" in text for text in value_of)
        for text in (grouped or [t for t in sorted(value_of) if unit(t) or is_code(t)])[:1]:
            self.remarks.append(f"read {short_repr(text)} as {value_of[text]:.15g}, and so on")
        values = self.missing.without_sentinels([value_of.get(t, nan) for t in self.texts])
        return finite_column(name, packed("d", pick(values, self.codes)), place)

    def _faults(
        self, name: str, value_of: dict[str, float | None], mark: str, sure: bool
    ) -> Iterator[tuple[str, str]]:
        """The cells that cannot be read as numbers for sure, each with the reason."""
        as_text = f"if the column holds categories, pass {option('categorical', [name])}"
        for text in filter(self.words.difference(value_of).__contains__, self.texts):
            as_missing = f"if it means a missing value, pass {option('missing', [text[:30]])}"
            fix = f"correct it or remove its row, or {as_missing}; {as_text}"
            yield text, f"holds numbers, but also {short_repr(text)}; {fix}"
        units = set()
        for text in filter(value_of.__contains__, self.texts):
            value, other = value_of[text], None if sure else number(text, _OTHER_MARK[mark])
            units.add(unit(text))
            if value is None:
                fix = f"correct it, or pass decimal= (--decimal); {as_text}"
                clash = f"has {short_repr(text)}, but the decimal mark is {mark!r}"
                yield text, f"{clash}; {fix}"
            elif other not in (value, None):
                fix = f"pass {option('decimal', '.')} or {option('decimal', ',')}"
                yield text, f"has {short_repr(text)}, which could be {value:g} or {other:g}; {fix}"
            elif len(units) > 1 and ("%" in units or len(units - {""}) > 1):
                yield text, f"has {short_repr(text)} among other units; correct it, or {as_text}"

    def _as_categories(self, name: str, place: Place, literally: bool) -> CategoricalColumn:
        """Unless taken `literally`, NA may be missing, and Yes and yes are one category."""
        solid = list(filterfalse(self.missing.in_numbers.__contains__, self.texts))
        meaning: dict[str, Category | None] = dict.fromkeys(self.missing.in_numbers)
        if solid and all(text.lower() in TRUTH for text in solid):
            meaning.update((text, TRUTH[text.lower()]) for text in solid)
        elif solid and all(map(_survives_as_number, solid)):
            meaning.update((text, float(text)) for text in solid)
        else:
            meaning = dict.fromkeys(self.missing.in_text)
            if not literally:
                meaning.update(self._tidied(name))
            if self.numbers and self.words and not literally:
                word = min(self.words, key=self.texts.index)
                where = place(self.codes.index(self.texts.index(word)))
                example = f"{short_repr(word)} ({where})"
                self.remarks.append(f"words such as {example} make its numbers categories")
        return self._column(name, meaning)

    def _tidied(self, name: str) -> dict[str, str | None]:
        """The meaning of the texts that do not just stand for themselves."""
        undo = f"to take it as written, pass {option('categorical', [name])}"
        present = list(filterfalse(self.missing.in_text.__contains__, self.texts))
        meaning: dict[str, str | None] = {}
        if self.numbers and not self.words:
            self.remarks.append(f"it holds codes; for numbers, pass {option('numeric', [name])}")
        elif not self.numbers and all(map(_MEASURE.fullmatch, present)) and len(set(present)) > 12:
            self.remarks.append(
                f"values such as {short_repr(min(present))} are categories, not numbers"
            )
        if "NA" in self.shapes and "NA" in present:  # Among US and DE it is Namibia.
            others = [text for text in present if text != "NA"]
            if any(map(str.isupper, others)) and min(map(len, others)) > 1:
                as_missing = f"for a missing value, pass {option('missing', ['NA'])}"
                self.remarks.append(f"'NA' is a code; {as_missing}")
            else:
                present, meaning["NA"] = others, None
                self.remarks.append(f"'NA' is a missing value; {undo}")
        if len(set(map(str.lower, self.shapes))) == len(self.shapes):
            return meaning
        usual: dict[str, str] = {}
        by_use = sorted(set(present), key=lambda text: (-self.rows_with[text], text))
        spelt = {text: usual.setdefault(without_case(text), text) for text in by_use}
        if odd := next((text for text in by_use if spelt[text] != text), None):
            merged = f"{short_repr(odd)} as {short_repr(spelt[odd])}"
            self.remarks.append(f"if it is a feature, models read {merged}; {undo}")
            self.written = pick([t if t in spelt else None for t in self.texts], self.codes)
        return {**meaning, **spelt}

    def _as_known(self, name: str, field: Field, mark: str) -> CategoricalColumn:
        """The cells as text or, where training's categories were numbers, as numbers."""
        missing = self.missing.in_text.difference(field.categories)
        meaning: dict[str, Any] = dict.fromkeys(missing)
        if all(type(c) in (int, float) or c == OTHER_NUMBER for c in field.categories):
            spelt = (text for text in self.numbers if not text.isdigit())
            meaning.update((text, v) for text in spelt if (v := number(text, mark)) is not None)
        return self._column(name, meaning)

    def _column(self, name: str, meaning: Mapping[str, Category | None]) -> CategoricalColumn:
        """A text that has no other `meaning` is its own category."""
        distinct = categorical_column(name, list(map(meaning.get, self.texts, self.texts)))
        return CategoricalColumn(name, recoded(self.codes, distinct.codes), distinct.categories)


def _survives_as_number(text: str) -> bool:
    """Whether 7 or 2.5 can stand for this text. 007, 1.10 and twenty digits would be changed."""
    value = number(text)
    return value is not None and abs(value) < 2**53 and text in (repr(value), f"{value:.0f}")
