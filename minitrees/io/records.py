"""Cutting the lines of a CSV file into cells, column by column."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, compress

from ..core.text import counted
from ..data.spelling import is_number
from .layout import Layout
from .source import Source

Batch = tuple[Sequence[int], Sequence[Sequence[str]]]  # the rows' lines, and each column's cells


_TOTAL = re.compile(r"(?i)(?:(?:grand )?totals?|sum):?")


def batches(source: Source, layout: Layout) -> Iterator[Batch]:
    """The data, some hundreds of rows at a time, without empty rows or a last row of totals."""
    waiting = None  # a batch that ends in totals, until we know whether it is the last
    for batch in _all_batches(source, layout):
        if waiting:
            yield waiting
        waiting = batch if _ends_in_totals(batch[1]) else None
        if not waiting:
            yield batch
    if waiting:
        lines, columns = waiting
        layout.notes.append(f"skipped the row of totals at line {lines[-1]}")
        if len(lines) > 1:
            yield lines[:-1], [cells[:-1] for cells in columns]


def _ends_in_totals(columns: Sequence[Sequence[str]]) -> bool:
    """Whether the last row is "Total" and then numbers. Where the word recurs, it is a category."""
    first, *others = [cells for cells in columns if cells[-1].strip()]
    if not others or not _TOTAL.fullmatch(first[-1].strip()) or first.count(first[-1]) > 1:
        return False
    return all(is_number(cells[-1].strip()) for cells in others)


def _all_batches(source: Source, layout: Layout) -> Iterator[Batch]:
    blocks = source.blocks()
    middle = (len(layout.names) - 1) // 2  # away from byte-order marks and line ends
    for line, text in blocks:
        if line < layout.first_line:
            text = "".join(text.split("\n", layout.first_line - line)[layout.first_line - line :])
            line = layout.first_line
        batch = _split_plain(line, text, layout) or _split_any(source, line, text, blocks, layout)
        if batch[0] and layout.named and layout.names[middle] in batch[1][middle]:
            batch = _without_headers(batch, layout)
        if batch[0]:
            yield batch


def _without_headers(batch: Batch, layout: Layout) -> Batch:
    """Files that were joined end to end repeat their header."""
    lines, columns = batch
    is_data = [[cell.strip("\ufeff \r") for cell in row] != layout.names for row in zip(*columns)]
    if len(columns) == 1 or all(is_data):
        return batch
    layout.notes.append("skipped the rows that repeat the header")
    return list(compress(lines, is_data)), [list(compress(cells, is_data)) for cells in columns]


def _split_plain(line: int, text: str, layout: Layout) -> Batch | None:
    """Cut a block with no quotes and no odd rows by a single `split`, or else give None."""
    delimiter, width = layout.delimiter, len(layout.names)
    if '"' in text or delimiter == " ":
        return None
    if re.search(rf"\n[\s{re.escape(delimiter)}]*?\n", "\n" + text):
        return None
    # Each line end becomes a cell of its own. They fall in one column only if no row is ragged.
    rows = text.count("\n")
    cells = text.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter)
    if len(cells) != rows * (width + 1) + 1 or cells[width :: width + 1].count("\n") != rows:
        return None
    return range(line, line + rows), [cells[at : -1 : width + 1] for at in range(width)]


def _split_any(
    source: Source, start: int, text: str, blocks: Iterator[tuple[int, str]], layout: Layout
) -> Batch:
    """Cut a block row by row. A quoted cell that runs past its end draws on the next blocks."""
    delimiter, width = layout.delimiter, len(layout.names)
    drawn = _lines_of(text)

    def later_lines() -> Iterator[str]:
        for _, block in blocks:
            drawn.extend(more := _lines_of(block))
            yield from more

    reader = csv.reader(chain(drawn[:], later_lines()), delimiter=delimiter, skipinitialspace=True)
    lines, rows = [], []
    while (used := reader.line_num) < len(drawn):
        line = start + used
        try:
            cells = next(reader)
            if reader.line_num > used + 1:
                _check_quotes(drawn[used : reader.line_num], delimiter)
        except csv.Error as error:
            cause = f"a quotation mark is never closed, or a cell is too long ({error})"
            raise source.error(line, cause) from None
        if not any(map(str.strip, cells)):
            continue
        if len(cells) != width and (len(cells) < width or any(map(str.strip, cells[width:]))):
            raise source.error(line, _ragged(cells, layout))
        lines.append(line)
        rows.append(cells)
    return lines, list(zip(*rows))[:width]


def _lines_of(text: str) -> list[str]:
    return list(io.StringIO(text, newline="\n"))  # `splitlines` also cuts at form feeds and more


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
