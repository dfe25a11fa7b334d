"""Reading CSV or JSON Lines as they arrive. A row is one line, so a bad one spoils no other."""

from __future__ import annotations

import csv
import io
import sys
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from ..core.errors import InputError
from ..core.events import emit
from ..core.text import listed, printable, short_repr
from ..data.columns import NumericColumn
from ..data.dates import TIME_NAME, are_dates
from ..data.matching import missing_cells, share_a_spelling
from ..data.ranges import check_scale
from ..data.schema import Names, Schema, option
from ..data.spelling import TRUTH, number, without_case
from .csvfile import as_in_training, layout_of
from .date_features import as_given
from .longform import TIME_JOINT, check_unit
from .numerals import fitting_marks, is_number
from .records import ragged
from .source import MAX_LINE, Block, Options, Source
from .times import evident_order, parse_times
from .typed_formats import read_typed

_MOST_OPENING_LINES = 10  # of titles, header and first rows, before we give up on the layout


class LiveRows(Source):
    """Iterating gives each row's line number and text, as soon as its line has ended."""

    def __init__(self, path: str, schema: Schema, **given: Any) -> None:
        super().__init__(io.BytesIO(), given.get("encoding"), given.get("skip"))
        self._path, self._content = path, None
        self.name = "standard input" if path == "-" else printable(path)
        if schema.dates and given.get("date_order") not in (None, schema.date_order):
            raise InputError("a stream's dates are read as in training; give --date-order to fit")
        schema = as_given(schema) if schema.dates else schema
        self.schema, self.options = schema, Options(schema=schema, **given).checked()
        self._missing, self._mark = missing_cells(self.options.missing), self.options.decimal
        self._order = self.options.date_order or schema.date_order
        self._lines, self._opening = self._arriving(), list[tuple[int, str]]()
        self._find_columns()
        self.names = Names(self.layout.names)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        has_header = self.layout.named and not self._is_json
        header = self._opening[self.layout.first_line - 2][1].strip() if has_header else ""
        # A row of empty cells is a case for a model to predict, but to a formula it is no step.
        blank = " \r\n" + self.layout.delimiter * (self.schema.series and not self.schema.window)
        empty: list[tuple[int, str]] = []  # Of one column, they are cases if a row follows.
        for line, text in chain(self._opening[self.layout.first_line - 1 :], self._lines):
            if self.skips(line):
                continue
            if text.strip(blank) and text.strip() != header:
                yield from [*empty, (line, text)]
                empty.clear()
            elif len(self.layout.names) == 1 and not (
                text.strip() or self.schema.series or self._is_json
            ):
                empty.append((line, '""'))

    def cells(self, line: int, text: str) -> list[str]:
        """The cells of a row, one for each of the `names`."""
        text, layout = self._checked(Block(line, text)).text, self.layout
        if self._is_json:
            if not (typed := read_typed(Source(io.StringIO(text)), [])):
                raise InputError("each line must be one JSON object")
            by_name = dict(zip(typed.names, *typed.rows.values()))
            return [by_name.get(name, "") for name in layout.names]
        try:
            rows = csv.reader([text], delimiter=layout.delimiter, skipinitialspace=True)
            cells = list(map(str.strip, next(rows)))[layout.row_names :]
        except csv.Error as error:
            raise InputError(str(error)) from None
        if len(cells) < len(layout.names) or any(cells[len(layout.names) :]):
            raise InputError(ragged(cells, layout).partition(";")[0])
        return cells

    def case(self, cells: Sequence[str]) -> list[Any]:
        """The schema's fields, with the file's spelling of numbers and missing values undone."""
        if not self._mark:  # The first row that only one decimal mark can read settles it.
            marks = fitting_marks(list(filter(is_number, (cells[at] for at in self._numeric))))
            self._mark = marks[0] if len(marks) == 1 else None
        return [None if at is None else self._value(cells[at], at) for at in self._positions]

    def time_columns(self, name: str | None) -> list[int]:
        """Where the time is: under this name, or in the only column that looks like one."""
        if name:
            whole = self.names.find(name) is not None
            return list(map(self.names.position, [name] if whole else name.split(TIME_JOINT)))
        named = [at for at, name in enumerate(self.layout.names) if TIME_NAME.fullmatch(name)]
        dates = [at for at, cell in enumerate(self._first_row) if are_dates([cell])]
        if sorted(":" in self._first_row[at] for at in dates) == [False, True]:  # a day and a clock
            return sorted(dates, key=lambda at: ":" in self._first_row[at])
        found = named or dates
        if len(found) != 1:
            raise InputError(f"name the time with --time; there are {listed(self.layout.names)}")
        return found

    def check_unit(self, at: int) -> None:
        if self._first_row and (first := number(self._first_row[at])) is not None:
            check_unit(self.layout.names[at], first, self.options._replace(timed=True))

    def seconds(self, stamp: str) -> float:
        self._order = self._order or evident_order([stamp])
        return parse_times([stamp], self._order, lambda _: "the time")[0]

    def _value(self, text: str, at: int) -> Any:
        """What is not a number stays text, for the schema to accept or refuse."""
        if text in self.options.missing or at not in self._numeric:
            known = self._words[at].get(without_case(text)) if at in self._words else None
            return None if text in self.options.missing else known or text
        usual = self._mark or self.schema.decimal or ("" if self.layout.delimiter == ";" else ".")
        value = number(text, usual or ".")
        if not usual and value != number(text, ","):
            raise InputError(f"{short_repr(text)} is unclear; pass {option('decimal', ',')} or '.'")
        if value is None or (text.isdigit() and value >= 2**53):
            return TRUTH.get(text.lower(), text)
        if value in self._missing:
            return None
        if (field := self._numeric[at]).percent or "%" in text:
            check_scale(NumericColumn(field.name, array("d", [value])), field, "%" in text)
        return value

    def _arriving(self) -> Iterator[tuple[int, str]]:
        line, piped = 0, getattr(sys.stdin, "buffer", io.BytesIO())  # the shell may have closed it
        with self._as_text(piped if self._path == "-" else self._open(), lambda: line + 1) as file:
            while text := file.readline(MAX_LINE):
                yield (line := line + 1), text

    def _find_columns(self) -> None:
        """Read no further than it takes to find the schema's fields, and a row that fits them."""
        fault, seen = InputError(f"{self.name} is empty"), 0
        for line, text in self._lines:
            self._opening.append((line, text))
            if text.strip()[:1] in ("", "#") or self.skips(line):
                continue
            seen += 1
            try:
                if self._try_layout():
                    return
            except InputError as error:
                fault = error
            if seen == _MOST_OPENING_LINES:
                break
        if not hasattr(self, "layout"):
            raise fault

    def _try_layout(self) -> bool:
        schema, options, notes = self.schema, self.options, list[str]()
        source = Source(io.StringIO("".join(self._checked(Block(*p)).text for p in self._opening)))
        source.name = self.name
        layout, typed = layout_of(source, options, [], notes)
        wanted = as_in_training(layout, options, schema, [schema.target, schema.time])
        where = {field.name: at for at, field in wanted.items() if field and field.used}
        self.layout, self._is_json = layout, bool(typed)
        self._positions = [where.get(field.name) for field in schema.fields]
        self._numeric = {
            where[field.name]: field
            for field in schema.fields
            if field.name in where and {int, float}.issuperset(map(type, field.categories))
        }
        # As in a file, Idle and idle are one word. A formula's channel has no other way to know.
        self._words = {
            where[field.name]: {without_case(str(word)): word for word in field.categories}
            for field in schema.fields
            if field.name in where and field.exact and schema.series and not schema.window
            if not share_a_spelling(field.categories)
        }
        self._first_row: list[str] = []
        if len(self._opening) < layout.first_line:
            return False
        self._first_row = self.cells(*self._opening[-1])
        for note in notes:
            emit("note", note)
        return True
