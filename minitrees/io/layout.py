"""Finding a CSV file's delimiter, title and header from its first lines."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice, takewhile
from typing import NamedTuple

from ..core.errors import InputError
from ..core.text import short_repr
from ..data.schema import Names, check_distinct, default_names, option
from ..data.spelling import MISSING_AMONG_NUMBERS
from .numerals import is_number
from .source import Source

_SAMPLE_LINES = 100
_DELIMITERS = "\t;|,"  # ties go to the first, since commas also turn up in numbers and titles
_TYPE = re.compile(r"(?i)continuous|discrete|nominal|numeric|str(ing)?|int(eger)?|float|bool(ean)?")
UNNAMED = "Unnamed: "  # as pandas calls such columns, so that a model takes either


class Layout(NamedTuple):
    delimiter: str
    names: list[str]
    named: bool
    first_line: int  # of the data
    row_names: bool = False  # R writes a cell before each row, with none above it in the header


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
    start, lines = _first_lines(source)
    if re.match(r"\s*(<\?xml|<log\b|\[\s*\{)", "".join(lines[:2])):
        raise InputError(f"{source.name} is XML, XES or one JSON array; save it as CSV")
    delimiter = _likeliest_delimiter(lines) if delimiter is None else _checked(delimiter)
    sample = _sample(lines, start, delimiter)
    sample = sample if header is False else _without_hash(sample)
    if not sample:
        raise InputError(f"{source.name} is empty")
    for at, top in enumerate(sample[:3] if header is not False else []):
        if _has_row_names(sample[at:], lines[top.line - start]):
            check_distinct(top.cells, f"{source.name}, line {top.line}")
            return Layout(delimiter, top.cells, True, top.next_line, row_names=True)
    rows = sample[_count_titles(sample, header, expected) :]
    top = rows[0]
    if len(rows) < len(sample):
        notes.append(f"skipped the title above line {top.line}")
    if header is None and (last := _last_header(rows)) is not top:
        below = f"{rows[1].line}-{last.line}"
        raise source.error(
            rows[1].line,
            f"this line and line {top.line} could each be the header; if this one has units or "
            f"types, pass {option('skip', below)}; if the other is a title, pass "
            f"{option('skip', top.line)}; if this one is data, pass header=True (--header)",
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
        # Without a title, the data starts at the top, even if its first rows are empty.
        first_line = top.line if top is not sample[0] or lines[0].startswith("#") else start
        return Layout(delimiter, default_names(width), False, first_line)
    names = [name or f"{UNNAMED}{at}" for at, name in enumerate(top.cells[:width])]
    check_distinct(names, f"{source.name}, line {top.line}")
    return Layout(delimiter, names, True, top.next_line)


def _first_lines(source: Source) -> tuple[int, list[str]]:
    """A sample and its first line's number. Of the comments at the top, only the last is in it."""
    lines = source.lines()
    comment: list[tuple[int, str]] = []
    for number, line in lines:
        if re.match(r"#(?!\w*[,;|\t])", line):  # `#,name` is a header, and `#12,Ann` is data
            comment = [(number, line)]
        elif line.strip(" \r\n"):
            lines = chain(comment, [(number, line)], lines)
            break
        elif comment:
            comment.append((number, line))
    else:  # so they are no comments
        lines = source.lines()
    sample = dict(islice(lines, _SAMPLE_LINES))
    return min(sample, default=1), list(sample.values())


def _without_hash(rows: list[_Row]) -> list[_Row]:
    """numpy writes its header as a comment: `# x y c`, or `# x,y,c`."""
    if len(rows) < 2 or _heads_numbers(rows[1:]):
        return rows
    first, *others = rows[0].cells
    if first == "#" and len(others) == rows[1].extent:
        return [rows[0]._replace(cells=others, extent=len(others)), *rows[1:]]
    if re.fullmatch(r"# \S+", first) and rows[0].extent == rows[1].extent:
        return [rows[0]._replace(cells=[first[2:], *others]), *rows[1:]]
    return rows


def _has_row_names(rows: list[_Row], header_line: str) -> bool:
    """Whether each row has one cell more than the header, and it is quoted or counts the rows."""
    names = [row.cells[0] for row in rows[1:]]
    are_longer = {len(row.cells) for row in rows[1:]} == {rows[0].extent + 1}
    if not are_longer or len(set(names)) < len(names) or not any(r.cells[-1] for r in rows[1:]):
        return False
    counts = len(names) > 1 and names == [str(number + 1) for number in range(len(names))]
    quoted = header_line.startswith('"') and rows[0].extent > 1
    return (counts or quoted) and rows[0].cells[-1] != "" and not _heads_numbers(rows[1:])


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
    """The one that cuts the most lines into the same number of cells, and then the most numbers."""
    lines = lines[1:] if len(lines) > 2 and lines[0].startswith("#") else lines

    def agreement(delimiter: str) -> int:
        widths = Counter(len(row.cells) for row in _sample(lines, 1, delimiter))
        return max((rows for width, rows in widths.items() if width > 1), default=0)

    def numbers(delimiter: str) -> float:
        cells = [cell for row in _sample(lines[-5:], 1, delimiter) for cell in row.cells]
        return sum(map(is_number, cells)) / max(len(cells), 1)

    text = "".join(lines)
    present = [delimiter for delimiter in _DELIMITERS if delimiter in text]
    if len(present) > 1:
        return max(present, key=lambda delimiter: (agreement(delimiter), numbers(delimiter)))
    if present:
        return present[0]
    spaced = re.search(r"\d +[-.\d]", text) and not re.search(r"\d:\d", text)
    return " " if spaced or '" "' in text else ","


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


def _last_header(rows: list[_Row]) -> _Row:
    """The first row, or the last of those under it that hold units or types, and no numbers."""
    if len(rows) < 3 or rows[0].cells == rows[1].cells:
        return rows[0]
    if "class" in rows[2].cells and set(rows[2].cells) <= {"", "class", "meta", "ignore"}:
        return rows[2]  # Orange's types, and then its roles
    if all(map(_TYPE.fullmatch, rows[1].cells)) and not any(map(_TYPE.fullmatch, rows[2].cells)):
        return rows[1]
    wordy = list(takewhile(lambda row: not any(map(is_number, row.cells)), rows[1:4]))
    data = rows[len(wordy) :]  # from the last of those on
    if not wordy or not _heads_numbers([rows[0], *data[1:10]]):
        return rows[0]
    numeric = [at for at in range(len(rows[1].cells)) if _are_numbers(_below(data[:10], at))]
    units = [at for at in numeric if _is_word(rows[1].cells[at])]
    recurs = any(cell in _below(data, at) for at, cell in enumerate(rows[1].cells))
    return wordy[-1] if units and not recurs else rows[0]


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
