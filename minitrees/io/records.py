"""The data rows of a CSV file, as the `csv` module cuts them, turned into columns."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, compress
from operator import iadd, not_
from typing import NamedTuple

from ..core.text import counted
from ..data.columns import pick
from .layout import Layout
from .numerals import is_number
from .source import Block, Source

_TOTAL = re.compile(r"(?i)(?:(?:grand )?totals?|sum):?")
_AVERAGE = re.compile(r"(?i)(?:average|avg|mean):?")
_SUMMARY = re.compile(r"(?i)(?:(?:grand )?totals?|sum|average|avg|mean|median|min|max|count):?")


class Batch(NamedTuple):
    """Some hundreds of rows."""

    lines: Sequence[int]  # where each row starts
    columns: Sequence[Sequence[str]]

    def only(self, wanted: Sequence[bool]) -> Batch:
        columns = [list(compress(cells, wanted)) for cells in self.columns]
        return Batch(list(compress(self.lines, wanted)), columns)


def batches(source: Source, layout: Layout, cases: bool, notes: list[str]) -> Iterator[Batch]:
    """The data without repeated headers or last rows of totals, which get `notes`.

    Empty rows are skipped too, unless they are `cases`, each of which must get an answer.
    """
    waiting: list[Batch] = []  # those that end in totals, until we know that they are the last
    blocks, gaps = source.blocks(), _gaps_that_are_cases(source, layout) if cases else None
    for block in blocks:
        if (above := layout.first_line - block.start) > 0:
            block = Block(layout.first_line, "".join(block.lines()[above:]))
        batch = _regular_batch(block, layout) or _any_batch(source, block, blocks, layout, gaps)
        batch = Batch(batch.lines, batch.columns[layout.row_names :])
        if batch.lines and layout.named and len(layout.names) > 1:
            batch = _without_headers(batch, layout.names, notes)
        if batch.lines:
            waiting.append(batch)
            if not _summary_word(batch, len(batch.lines) - 1):
                yield from waiting
                waiting.clear()
    if waiting:
        lines = [line for batch in waiting for line in batch.lines]
        columns = [list(chain(*parts)) for parts in zip(*(batch.columns for batch in waiting))]
        yield _without_totals(Batch(lines, columns), cases, notes)


def _gaps_that_are_cases(source: Source, layout: Layout) -> set[int]:
    """The empty lines inside a file of one column, where they are how a missing value looks."""
    if len(layout.names) > 1:
        return set()
    lines = dict(source.lines())
    last = max(number for number, line in lines.items() if line.strip())
    return {
        number
        for number in range(2, last)
        if not lines[number].strip() and not source.skips(number)
        if (lines[number - 1][-1], lines[number])
        != ("\r", "\r\n")  # a line end, doubled by Windows
    }


def _regular_batch(block: Block, layout: Layout) -> Batch | None:
    """The whole block in one call, if each of its lines is a full row. Otherwise None."""
    width, delimiter = len(layout.names) + layout.row_names, layout.delimiter
    text = block.text.replace("\r\n", "\n") if "\r" in block.text else block.text
    cells: list[str] = []  # the rows go end to end, and slices take the columns quickly
    if '"' in text or "\r" in text or delimiter == " " or not text.endswith("\n"):
        lines = block.lines()
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            row_ends = list(map(len, accumulate(rows, iadd, initial=cells)))
        except csv.Error:
            return None
        height, stride = len(lines), width
        regular = row_ends == list(range(0, width * height + 1, width))
    else:  # Without quotes, cutting is all that `csv` would do. Each line end becomes a cell.
        cells = text.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter)
        del cells[-1]
        height, stride = text.count("\n"), width + 1
        regular = len(cells) == height * stride and cells[width::stride] == ["\n"] * height
    if not regular:
        return None
    columns = [cells[at::stride] for at in range(width)]
    empty: Sequence[int] = range(height)  # the rows that are empty in the columns so far
    if width > 1 and not any(sign in text for sign in (delimiter * (width - 1), *' \t"\xa0')):
        empty = []  # a quick look at the text shows that none is
    for column in reversed(columns):
        if all(filled := list(map(str.strip, pick(column, empty)))):
            return Batch(range(block.start, block.start + height), columns)
        empty = list(compress(empty, map(not_, filled)))
    return None


def _any_batch(
    source: Source, block: Block, later: Iterator[Block], layout: Layout, gaps: set[int] | None
) -> Batch:
    """The block row by row. A quoted cell that runs past its end draws on the later blocks."""
    delimiter, width, drawn = layout.delimiter, len(layout.names) + layout.row_names, block.lines()

    def later_lines() -> Iterator[str]:
        for more in map(Block.lines, later):
            drawn.extend(more)
            yield from more

    reader = csv.reader(chain(drawn[:], later_lines()), delimiter=delimiter, skipinitialspace=True)
    starts, rows = [], []
    while (used := reader.line_num) < len(drawn):
        line = block.start + used
        try:
            cells = next(reader)
            if reader.line_num > used + 1:
                _check_quotes(drawn[used : reader.line_num], delimiter)
        except csv.Error as error:
            cause = f"a quotation mark is never closed, or a cell is too long ({error})"
            raise source.error(line, cause) from None
        if _is_blank(cells):
            if gaps is None or not (drawn[used].strip(" \r\n") or line in gaps):
                continue
            cells = [""] * width
        if len(cells) != width and (len(cells) < width or not _is_blank(cells[width:])):
            raise source.error(line, ragged(cells, layout))
        starts.append(line)
        rows.append(cells)
    return Batch(starts, list(zip(*rows))[:width])


def _is_blank(cells: Iterable[str]) -> bool:
    return not any(map(str.strip, cells))


def _check_quotes(lines: list[str], delimiter: str) -> None:
    """A row of several lines may be several rows, joined by a stray quote. So be strict with it."""
    unpadded = lines if delimiter == " " else [line.replace(" ", "") for line in lines]
    list(csv.reader(unpadded, delimiter=delimiter, strict=True))


def ragged(cells: list[str], layout: Layout) -> str:
    return (
        f"this row has {counted(len(cells), 'cell')}, but the "
        f"{'header' if layout.named else 'first row'} has {len(layout.names)}; correct or remove "
        f"it, or if {layout.delimiter!r} does not separate the cells, pass delimiter= "
        "(--delimiter), or if the table starts further down, pass skip= (--skip)"
    )


def _without_headers(batch: Batch, names: list[str], notes: list[str]) -> Batch:
    """Files that were joined end to end repeat their header."""
    if names[0] not in batch.columns[0]:
        return batch
    is_data = [list(map(str.strip, row)) != names for row in zip(*batch.columns)]
    if not all(is_data):
        notes.append("skipped the rows that repeat the header")
    return batch.only(is_data)


def _summary_word(batch: Batch, row: int) -> str | None:
    """The word of a row such as "Total" and then numbers. Where it recurs, it is a category."""
    filled = [cells for cells in batch.columns if cells[row].strip()]
    if len(filled) < 2 or not _SUMMARY.fullmatch(word := filled[0][row].strip()):
        return None
    numbers = all(is_number(cells[row].strip()) for cells in filled[1:])
    return word if numbers and filled[0].count(filled[0][row]) == 1 else None


def _without_totals(batch: Batch, cases: bool, notes: list[str]) -> Batch:
    """Max may be a name, and among a few cases to predict, "average" may be a category."""
    row = size = len(batch.lines)
    while row > 1 and (word := _summary_word(batch, row := row - 1)):
        if _TOTAL.fullmatch(word) or (_AVERAGE.fullmatch(word) and not cases):
            size = row
    notes += (f"skipped the row of totals at line {line}" for line in batch.lines[size:])
    return batch.only([True] * size)
