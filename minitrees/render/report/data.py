"""The part of a report that says what was read, and how each column was understood."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ...core.text import counted, percent, rounded
from ...data.columns import Column, NumericColumn
from ...data.series import Data
from ...models.abridged import Named
from .. import svg
from ..svg import Markup, tag
from .html import bar, more, name, paragraph, section, table

_MOST_COLUMNS, _MOST_CLASSES, _MOST_NOTES, _EXAMPLES = 200, 60, 50, 5


def data_section(
    data: Data, y: list[Any], classes: list[Any] | None, notes: Sequence[str], named: Named
) -> Markup:
    columns = data.steps.columns
    noun = "channel" if data.schema.series else "column"
    rows = [[name(column.name), *_described(column, named)] for column in columns[:_MOST_COLUMNS]]
    remarks = (tag("li", note) for note in notes[:_MOST_NOTES])
    noticed = tag("h3", "Noticed while reading"), tag("ul", *remarks)
    return section(
        "The data",
        paragraph(
            f"The model learned from {data.extent(' and ')}, besides the answer to predict. "
            f"Check that each {noun} was read as you meant it."
        ),
        table([noun.title(), "Read as", "Values", "Missing"], rows, "twtn"),
        more(len(columns), len(rows), f"{noun}s"),
        *(noticed if notes else []),
        more(len(notes), _MOST_NOTES, "notes"),
        tag("h3", "The answers"),
        _numbers(y) if classes is None else _classes(y, classes),
    )


def _described(column: Column, named: Named) -> list[str]:
    """A column's type, values and number of missing ones. Only `named` categories are shown."""
    if column.field.ignored:
        return ["not used", "", ""]
    if isinstance(column, NumericColumn):
        kind, values = "numbers", column.describe()
    else:
        counts, categories = Counter(column.codes), column.categories
        del counts[-1]
        kind = counted(len(counts), "category", "categories")
        kind = "true or false" if column.field.kind == "boolean" else kind
        shown = categories if column.field.kind == "boolean" else named[column.name]
        commonest = [categories[c] for c, _ in counts.most_common() if categories[c] in shown]
        examples = [svg.shortened(category, 160) for category in commonest[:_EXAMPLES]]
        values = ", ".join([*examples, "…"] if 0 < len(examples) < len(counts) else examples)
    missing = column.count_missing()
    return [kind, values, f"{missing:,} ({percent(missing / len(column))})" if missing else "none"]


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
