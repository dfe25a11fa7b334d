"""Finding a CSV file's delimiter, title and header from its first lines."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile, islice
from typing import NamedTuple

from ..core.errors import InputError
from ..core.text import counted, short_repr
from ..data.schema import Names, check_distinct, default_names
from ..data.spelling import MISSING_AMONG_NUMBERS, is_number
from .source import Source

_SAMPLE_LINES = 100
_DELIMITERS = "\t;|,"  # ties go to the first, since commas also turn up in numbers and titles
UNNAMED = "Unnamed: "  # as pandas calls such columns, so that a model takes either


class Layout(NamedTuple):
    delimiter: str
    names: list[str]
    named: bool
    first_line: int  # of the data


class _Row(NamedTuple):
    line: int
    next_line: int
    cells: list[str]
    extent: int  # the number of cells, less the empty ones at the end


def find_layout(
    source: Source,
    delimiter: str | None,
    header: bool | None,
    expected: Sequence[str],
    expect_header: bool,
    notes: list[str],
) -> Layout:
    """Find whatever was not given, and add to `notes` what the user should know of it.

    `expected` has names that the user or the model gave, which can give the header away.
    """
    content = dropwhile(lambda numbered: not numbered[1].strip(), source.lines())
    numbered = dict(islice(content, _SAMPLE_LINES))
    start, lines = min(numbered, default=1), list(numbered.values())
    delimiter = _likeliest_delimiter(lines) if delimiter is None else _checked(delimiter)
    sample = _sample(lines, start, delimiter)
    if not sample:
        raise InputError(f"{source.name} is empty")
    rows = sample[_count_titles(sample, header, expected) :]
    top = rows[0]
    if len(rows) < len(sample):
        notes.append(
            f"skipped {counted(len(sample) - len(rows), 'title line')} above line {top.line}"
        )
    if header is None and _has_two_headers(rows):
        raise source.error(
            rows[1].line,
            f"this line and line {top.line} could each be the header; "
            "remove the one that is a title or a row of units",
        )
    if header is None:
        header = _names_any(top, expected) or (
            _is_header(source, rows) if expect_header else _heads_numbers(rows)
        )
        if not header:
            notes.append(
                f"line {top.line} looks like data, so the columns are named x0, x1, ...; "
                "if it is the header, pass header=True (--header)"
            )
    width = min(len(top.cells), max(row.extent for row in rows))
    if not header:
        return Layout(delimiter, default_names(width), False, top.line)
    names = [name or f"{UNNAMED}{at}" for at, name in enumerate(top.cells[:width])]
    check_distinct(names, f"{source.name}, line {top.line}")
    return Layout(delimiter, names, True, top.next_line)


def _checked(delimiter: str) -> str:
    if delimiter in ("tab", "\\t"):
        return "\t"
    if not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise InputError(
            f"the delimiter must be one character or 'tab', not {short_repr(delimiter)}"
        )
    return delimiter


def _sample(lines: list[str], start: int, delimiter: str) -> list[_Row]:
    """The rows that are not empty. Faults wait for the real reading, which reports them."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, line = [], start
    with suppress(csv.Error):
        for cells in reader:
            cells = list(map(str.strip, cells))
            extent = len(cells)
            while extent and not cells[extent - 1]:
                extent -= 1
            if extent:
                rows.append(_Row(line, start + reader.line_num, cells, extent))
            line = start + reader.line_num
    return rows


def _likeliest_delimiter(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells."""

    def agreement(delimiter: str) -> int:
        widths = Counter(len(row.cells) for row in _sample(lines, 1, delimiter))
        return max((rows for width, rows in widths.items() if width > 1), default=0)

    text = "".join(lines)
    present = [delimiter for delimiter in _DELIMITERS if delimiter in text]
    if len(present) > 1:
        return max(present, key=agreement)
    if present:
        return present[0]
    return " " if re.search(r"\d +[-.\d]", text) and not re.search(r"\d:\d", text) else ","


def _count_titles(rows: list[_Row], header: bool | None, expected: Sequence[str]) -> int:
    """How many rows stand above the table. They are narrower than the table, or comments."""
    body = rows[len(rows) // 2 :]
    width = Counter(len(row.cells) for row in reversed(body)).most_common(1)[0][0]
    extent = max(row.extent for row in body if len(row.cells) == width)
    narrow = next(
        at
        for at, row in enumerate(rows)
        if row.extent >= extent and (len(row.cells) == width or not row.cells[0].startswith("#"))
    )
    if not narrow:
        return 0
    if header is not False and (
        _names_any(rows[narrow], expected) or _heads_numbers(rows[narrow:])
    ):
        return narrow
    # With less proof, a row goes only if it can be neither a short header nor incomplete data.
    data_follows = any(map(is_number, rows[narrow].cells))
    for at, (row, below) in enumerate(zip(rows[:narrow], rows[1:])):
        set_apart = below.line > row.next_line or row.cells[0].startswith("#")
        alone = row.extent == 1 and (len(row.cells) == 1 if header is False else not data_follows)
        if is_number(row.cells[0]) or not (alone or (set_apart and len(row.cells) < width)):
            return at
    return narrow


def _names_any(row: _Row, expected: Sequence[str]) -> bool:
    names = Names([cell for cell in row.cells if not is_number(cell)])
    return any(names.find(name) is not None for name in expected)


def _is_word(cell: str) -> bool:
    return cell not in MISSING_AMONG_NUMBERS and not is_number(cell)


def _below(rows: list[_Row], at: int) -> list[str]:
    cells = (row.cells[at] for row in rows[1:] if at < row.extent)
    return [cell for cell in cells if cell not in MISSING_AMONG_NUMBERS]


def _are_numbers(cells: list[str]) -> bool:
    return 2 * sum(map(is_number, cells)) > len(cells)


def _heads_numbers(rows: list[_Row]) -> bool:
    """Whether a word in the first row stands over a column of numbers."""
    return any(
        _is_word(cell) and _are_numbers(_below(rows, at)) for at, cell in enumerate(rows[0].cells)
    )


def _has_two_headers(rows: list[_Row]) -> bool:
    """Whether the first two rows both have different words over every column of numbers."""
    if len(rows) < 3 or rows[0].cells == rows[1].cells or any(map(is_number, rows[1].cells)):
        return False
    numeric = [at for at in range(rows[1].extent) if _are_numbers(_below(rows[1:10], at))]
    words = set(filter(_is_word, (rows[1].cells[at] for at in numeric)))
    return len(words) == len(numeric) > 1 and _heads_numbers([rows[0], *rows[2:]])


def _is_header(source: Source, rows: list[_Row]) -> bool:
    """A header's cells are unlike the cells under them."""
    top = rows[0].cells[: rows[0].extent]
    numbers = list(filter(is_number, top))
    if _heads_numbers(rows):
        if 2 * len(numbers) <= len(top) or all(map(str.isdigit, numbers)):
            return True
        raise _unsure(source, rows[0])  # perhaps data with a stray word
    words = {at: _below(rows, at) for at, cell in enumerate(top) if _is_word(cell)}
    recurring = sum(top[at] in below for at, below in words.items())
    strangers = sum(
        top[at] not in below and 0 < 2 * len(set(below)) <= len(below)
        for at, below in words.items()
    )
    copies = sum(row.cells == rows[0].cells for row in rows[1:])
    if copies and not numbers and all(b.count(top[at]) == copies for at, b in words.items()):
        raise _unsure(source, rows[0])  # perhaps files joined end to end, each with its header
    if not numbers:
        return recurring <= strangers or 2 * recurring <= len(top)
    if recurring or len(set(top)) < len(top):
        return False
    if strangers and _count_up(numbers):
        return True  # such as years, or the names that pandas gives
    if words or numbers[:3] == ["0", "1", "2"]:
        raise _unsure(source, rows[0])
    return False


def _count_up(numbers: list[str]) -> bool:
    if len(numbers) < 2 or not all(re.fullmatch("[0-9]{1,9}", cell) for cell in numbers):
        return False
    return max(map(int, numbers)) - min(map(int, numbers)) == len(numbers) - 1


def _unsure(source: Source, row: _Row) -> InputError:
    return source.error(
        row.line,
        "this line could be the header or data; "
        "pass header=True (--header) or header=False (--no-header)",
    )
