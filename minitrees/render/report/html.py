"""The pieces that a report is made of."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .. import svg
from ..svg import Markup, tag

_SMALLEST_SCALE = 0.7  # a picture that would have to shrink further scrolls instead


def section(title: str, *parts: object) -> Markup:
    return tag("section", svg.join([tag("h2", title), *parts], "\n"))


def paragraph(*words: object) -> Markup:
    return tag("p", *words)


def aside(*words: object) -> Markup:
    return tag("p", *words, class_="aside")


def name(value: object) -> Markup:
    """A user's name or label. <bdi> keeps right-to-left text from reordering our own."""
    return tag("bdi", svg.shortened(value, 400), class_="name")


def table(heads: Sequence[object], rows: Iterable[Sequence[object]], kinds: str) -> Markup:
    """`kinds` has a letter per column: t for text, w for a word, n for numbers, b for a bar.

    c is for conditions. On a phone they get the whole width, and the other cells go around them.
    """

    def row(cells: Sequence[object], element: str) -> Markup:
        columns = zip(cells, kinds, heads)
        return tag(
            "tr",
            *(
                tag(element, cell, class_=kind, data_head=head if stacks else None)
                for cell, kind, head in columns
            ),
        )

    stacks, body = "c" in kinds, (row(cells, "td") for cells in rows)
    parts = tag("thead", row(heads, "th")), tag("tbody", svg.join(body, "\n"))
    return scrolling(tag("table", *parts, class_="stacks" if stacks else None))


def bar(share: float, colour: str = svg.PALETTE[0]) -> Markup:
    return tag("span", class_="bar", style=f"width:{max(share, 0):.1%};background:{colour}")


def swatch(index: int) -> Markup:
    return tag("span", class_="swatch", style=f"background:{svg.colour(index)}")


def scrolling(content: Markup) -> Markup:
    return tag("div", content, class_="scroll")


def figure(picture: Markup) -> Markup:
    width, _ = svg.dimensions(picture)
    limits = f"max-width:{width}px;min-width:{width * _SMALLEST_SCALE:.0f}px"
    return tag("figure", tag("div", picture, style=limits), class_="scroll")


def more(total: int, shown: int, what: str) -> Markup:
    """A remark under a list that was cut short."""
    return aside(f"{shown:,} of the {total:,} {what} are shown.") if shown < total else Markup()
