"""The part of a report that says what was read, and how each column was understood."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ...core.text import counted, rounded
from ...data.columns import Column, NumericColumn
from ...data.series import Data, SeriesSet
from ...render import svg
from ...render.svg import Markup, tag
from ...render.text import percent
from .html import bar, more, name, paragraph, section, table

_MOST_COLUMNS, _MOST_CLASSES, _MOST_NOTES, _EXAMPLES = 200, 60, 50, 5


def size_of_data(data: Data) -> str:
    if not isinstance(data, SeriesSet):
        return f"{counted(len(data), 'row')} and {counted(len(data.names), 'column')}"
    shortest, longest = min(data.lengths), max(data.lengths)
    steps = f"{shortest:,} to " * (shortest < longest) + counted(longest, "step")
    return f"{len(data):,} series of {steps} and {counted(len(data.names), 'channel')}"


def data_section(
    data: Data, y: list[Any], classes: list[Any] | None, notes: Sequence[str]
) -> Markup:
    columns = (data.steps if isinstance(data, SeriesSet) else data).columns
    noun = "channel" if isinstance(data, SeriesSet) else "column"
    rows = [[name(column.name), *_described(column)] for column in columns[:_MOST_COLUMNS]]
    remarks = (tag("li", note) for note in notes[:_MOST_NOTES])
    return section(
        "The data",
        paragraph(
            f"The model learned from {size_of_data(data)}, besides the answer to predict. "
            f"Check that each {noun} was read as you meant it."
        ),
        table([noun.title(), "Read as", "Values", "Missing"], rows, "twtn"),
        more(len(columns), len(rows), f"{noun}s"),
        *[tag("h3", "Noticed while reading"), tag("ul", *remarks)] * bool(notes),
        more(len(notes), _MOST_NOTES, "notes"),
        tag("h3", "The answers"),
        _numbers(y) if classes is None else _classes(y, classes),
    )


def _described(column: Column) -> list[str]:
    """A column's type, values and gaps."""
    if column.field.ignored:
        return ["not used", "", ""]
    if isinstance(column, NumericColumn):
        present = list(filter(math.isfinite, column.values))
        kind, gaps = "numbers", len(column) - len(present)
        values = f"{rounded(min(present))} to {rounded(max(present))}" if present else ""
    else:
        counts, categories = Counter(column.codes), column.categories
        gaps = counts.pop(-1, 0)
        kind = counted(len(categories), "category", "categories")
        kind = "true or false" if column.field.kind == "boolean" else kind
        commonest = [categories[code] for code, _ in counts.most_common(_EXAMPLES)]
        values = ", ".join(svg.shortened(category, 160) for category in commonest)
        values += ", …" * (len(counts) > _EXAMPLES)
    return [kind, values, f"{gaps:,} ({percent(gaps / len(column))})" if gaps else "none"]


def _numbers(y: list[float]) -> Markup:
    low, mean, high = (rounded(value) for value in (min(y), math.fsum(y) / len(y), max(y)))
    return paragraph(f"They are numbers from {low} to {high}, with an average of {mean}.")


def _classes(y: list[Any], classes: list[Any]) -> Markup:
    counts, position = Counter(y), {label: index for index, label in enumerate(classes)}
    commonest = counts.most_common(_MOST_CLASSES)
    rows = []
    for label, count in commonest:
        colour = svg.colour(position[label]) if label in position else svg.LINE
        length = count / commonest[0][1]
        rows.append([name(label), f"{count:,}", percent(count / len(y)), bar(length, colour)])
    listing = table(["Class", "Cases", "Share", ""], rows, "tnnb")
    return svg.join([listing, more(len(counts), len(rows), "classes")])
