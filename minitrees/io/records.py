"""The data rows of a CSV file, as the `csv` module cuts them, turned into columns."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, compress
from operator import iadd
from typing import NamedTuple

from ..core.text import counted
from ..data.spelling import is_number
from .layout import Layout
from .source import Block, Source

_TOTAL = re.compile(r"(?i)(?:(?:grand )?totals?|sum):?")


class Batch(NamedTuple):
    """Some hundreds of rows."""

    lines: Sequence[int]  # where each row starts
    columns: Sequence[Sequence[str]]

    def only(self, wanted: Sequence[bool]) -> Batch:
        columns = [list(compress(cells, wanted)) for cells in self.columns]
        return Batch(list(compress(self.lines, wanted)), columns)


def batches(source: Source, layout: Layout, notes: list[str]) -> Iterator[Batch]:
    """The data without empty rows, repeated headers or a last row of totals, which get `notes`."""
    waiting = None  # a batch that ends in totals, until we know whether it is the last
    blocks = source.blocks()
    for start, lines in blocks:
        block = Block(max(start, layout.first_line), lines[max(layout.first_line - start, 0) :])
        batch = _regular_batch(block, layout) or _any_batch(source, block, blocks, layout)
        if batch.lines and layout.named and len(layout.names) > 1:
            batch = _without_headers(batch, layout.names, notes)
        if batch.lines:
            if waiting:
                yield waiting
            waiting = batch if _ends_in_totals(batch) else None
            if not waiting:
                yield batch
    if waiting:
        notes.append(f"skipped the row of totals at line {waiting.lines[-1]}")
        yield waiting.only([True] * (len(waiting.lines) - 1))


def _regular_batch(block: Block, layout: Layout) -> Batch | None:
    """The whole block in one call, if each of its lines is a full row. Otherwise None."""
    width, height = len(layout.names), len(block.lines)
    rows = csv.reader(block.lines, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    cells: list[str] = []
    try:
        # The rows go end to end into one list, from which slices take the columns quickly.
        row_ends = list(map(len, accumulate(rows, iadd, initial=cells)))
    except csv.Error:
        return None
    if row_ends != list(range(0, width * height + 1, width)):
        return None
    columns = [cells[at::width] for at in range(width)]
    if all(map(str.strip, columns[-1])) or not any(map(_is_blank, zip(*columns))):
        return Batch(range(block.start, block.start + height), columns)
    return None


def _any_batch(source: Source, block: Block, later: Iterator[Block], layout: Layout) -> Batch:
    """The block row by row. A quoted cell that runs past its end draws on the later blocks."""
    delimiter, width, drawn = layout.delimiter, len(layout.names), block.lines[:]

    def later_lines() -> Iterator[str]:
        for more in later:
            drawn.extend(more.lines)
            yield from more.lines

    lines = chain(block.lines, later_lines())
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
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
            continue
        if len(cells) != width and (len(cells) < width or not _is_blank(cells[width:])):
            raise source.error(line, _ragged(cells, layout))
        starts.append(line)
        rows.append(cells)
    return Batch(starts, list(zip(*rows))[:width])


def _is_blank(cells: Iterable[str]) -> bool:
    return not any(map(str.strip, cells))


def _check_quotes(lines: list[str], delimiter: str) -> None:
    """A row of several lines may be several rows, joined by a stray quote. So be strict with it."""
    unpadded = lines if delimiter == " " else [line.replace(" ", "") for line in lines]
    list(csv.reader(unpadded, delimiter=delimiter, strict=True))


def _ragged(cells: list[str], layout: Layout) -> str:
    return (
        f"this row has {counted(len(cells), 'cell')}, but the "
        f"{'header' if layout.named else 'first row'} has {len(layout.names)}; correct or remove "
        f"it, or if {layout.delimiter!r} does not separate the cells, pass delimiter= (--delimiter)"
    )


def _without_headers(batch: Batch, names: list[str], notes: list[str]) -> Batch:
    """Files that were joined end to end repeat their header."""
    if names[0] not in batch.columns[0]:
        return batch
    is_data = [list(map(str.strip, row)) != names for row in zip(*batch.columns)]
    if not all(is_data):
        notes.append("skipped the rows that repeat the header")
    return batch.only(is_data)


def _ends_in_totals(batch: Batch) -> bool:
    """Whether the last row is "Total" and then numbers. Where the word recurs, it is a category."""
    first, *others = [cells for cells in batch.columns if cells[-1].strip()]
    if not others or not _TOTAL.fullmatch(first[-1].strip()) or first.count(first[-1]) > 1:
        return False
    return all(is_number(cells[-1].strip()) for cells in others)
