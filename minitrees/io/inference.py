"""From a file's cells to a column: numbers, truth values or categories?"""

from __future__ import annotations

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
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
from ..data.spelling import MISSING, MISSING_AMONG_NUMBERS, TRUTH, without_case
from .numerals import are_codes, fitting_marks, is_code, number, numbers_among, unit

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
        self.in_numbers = dict.fromkeys(MISSING_AMONG_NUMBERS | self.own, "nan")
        self.numbers = {number(word) for word in own} - {None}  # -999 stands for -999.0 too

    def without_sentinels(self, values: list[Any]) -> list[float]:
        """The values, with NaN for each number that the user says stands for a missing one."""
        return [math.nan if v in self.numbers else v for v in values] if self.numbers else values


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
        self._spellings: set[str] = set()  # kept while they are as few as labels would be
        self._most_spellings = most_spellings
        self.values = array("d")
        self.mark = ""  # the point or comma in these numbers
        self.proven = False  # that it is a decimal mark, by a number unlike 1,234
        self._has_missing = bool(missing.own)

    def add(self, cells: Sequence[str]) -> bool:
        """Take these cells, or say that they are not plain numbers."""
        values: Sequence[float] | None = None
        if not self._has_missing:
            values = self._floats(cells)
        elif not self.missing.own and len(set(cells[:40])) > 20:  # too few repeats to pay below
            values = self._floats(list(map(self.missing.in_numbers.get, cells, cells)))
        if values is None:
            self._has_missing = True
            distinct = list(set(cells))
            texts = list(map(str.strip, distinct))
            numbers = self._floats(list(map(self.missing.in_numbers.get, texts, texts)))
            if numbers is None:
                return False
            values = pick(dict(zip(distinct, self.missing.without_sentinels(numbers))), cells)
        self.values += packed("d", values)
        if self.mark and len(self._spellings) <= self._most_spellings:
            self._spellings.update(cells)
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
        if len(self._spellings) > self._most_spellings:
            return []
        texts = set(map(str.strip, self._spellings))
        padded = (text for text in sorted(texts) if re.search("[.,][0-9]*[1-9]0+$", text))
        return next(([text.rstrip("0"), text] for text in padded if text.rstrip("0") in texts), [])

    def _floats(self, cells: Sequence[str]) -> list[float] | None:
        text = "\n".join(["", *cells, ""])  # so that each test below is one search
        mark = "".join(mark for mark in ".," if mark in text)
        if "_" in text or not text.isascii():  # `float` takes 1_000, and the digits of all scripts
            return None
        if len(set(mark + self.mark)) > 1 or (not mark and _LEADING_ZERO.search(text)):
            return None
        if mark == ",":
            cells = text[1:-1].replace(",", ".").split("\n", len(cells) - 1)
        try:
            values = list(map(float, cells))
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
    def numbers(self) -> set[str]:
        return numbers_among(self.texts).difference(self.missing.in_numbers)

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
        if not self.words or not self.numbers:
            return not self.words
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
        values = self.missing.without_sentinels([value_of.get(t, math.nan) for t in self.texts])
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
        present = set(self.texts) - self.missing.in_text
        solid = present.difference(self.missing.in_numbers)
        meaning: Mapping[str, Category]
        if solid and all(text.lower() in TRUTH for text in solid):
            meaning = {text: TRUTH[text.lower()] for text in solid}
        elif solid and all(map(_survives_as_number, solid)):
            meaning = {text: float(text) for text in solid}
        else:
            meaning = {text: text for text in present} if literally else self._tidied(name, present)
            if self.numbers and self.words and not literally:
                word = min(self.words, key=self.texts.index)
                where = place(self.codes.index(self.texts.index(word)))
                example = f"{short_repr(word)} ({where})"
                self.remarks.append(f"words such as {example} make its numbers categories")
        return self._column(name, list(map(meaning.get, self.texts)))

    def _tidied(self, name: str, present: set[str]) -> dict[str, str]:
        undo = f"to take it as written, pass {option('categorical', [name])}"
        if self.numbers and not self.words:
            self.remarks.append(f"it holds codes; for numbers, pass {option('numeric', [name])}")
        elif not self.numbers and len(present) > 12 and all(map(_MEASURE.fullmatch, present)):
            self.remarks.append(
                f"values such as {short_repr(min(present))} are categories, not numbers"
            )
        if "NA" in present:  # among US and DE it is Namibia, and among words it is missing
            others = present - {"NA"}
            if any(map(str.isupper, others)) and min(map(len, others)) > 1:
                as_missing = f"for a missing value, pass {option('missing', ['NA'])}"
                self.remarks.append(f"'NA' is a code; {as_missing}")
            else:
                present = others
                self.remarks.append(f"'NA' is a missing value; {undo}")
        if len(set(map(str.lower, present))) == len(present):
            return dict(zip(present, present))
        usual: dict[str, str] = {}
        by_use = sorted(present, key=lambda text: (-self.rows_with[text], text))
        meaning = {text: usual.setdefault(without_case(text), text) for text in by_use}
        if odd := next((text for text in by_use if meaning[text] != text), None):
            merged = f"{short_repr(odd)} as {short_repr(meaning[odd])}"
            self.remarks.append(f"if it is a feature, models read {merged}; {undo}")
            self.written = pick(
                [text if text in present else None for text in self.texts], self.codes
            )
        return meaning

    def _as_known(self, name: str, field: Field, mark: str) -> CategoricalColumn:
        """The cells as text or, where training's categories were numbers, as numbers."""
        missing = self.missing.in_text.difference(field.categories)
        meaning: dict[str, Any] = dict.fromkeys(missing)
        if all(type(c) in (int, float) or c == OTHER_NUMBER for c in field.categories):
            spelt = (text for text in self.numbers if not text.isdigit())
            meaning.update((text, v) for text in spelt if (v := number(text, mark)) is not None)
        return self._column(name, list(map(meaning.get, self.texts, self.texts)))

    def _column(self, name: str, meanings: list[Category | None]) -> CategoricalColumn:
        distinct = categorical_column(name, meanings)
        return CategoricalColumn(name, recoded(self.codes, distinct.codes), distinct.categories)


def _survives_as_number(text: str) -> bool:
    """Whether 7 or 2.5 can stand for this text. 007, 1.10 and twenty digits would be changed."""
    value = number(text)
    return value is not None and abs(value) < 2**53 and text in (repr(value), f"{value:.0f}")
