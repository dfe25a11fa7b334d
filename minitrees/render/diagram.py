"""A diagram of a tree, a list of rules or a predicate graph, written as DOT, Mermaid or SVG.

A `Diagram` says what is shown. Graphviz and Mermaid place the boxes themselves. For SVG, the
diagram's `layout` measures each box as a `Card`, places it, and joins the cards with `Wire`s. In
each format, users' text stays text.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..core.text import printable
from . import svg
from .svg import Markup, tag

SMALL = 11  # the font size of all but headings
PADDING = 8  # inside a card
LINE_HEIGHT, LABEL_LINE_HEIGHT, BAR_HEIGHT = 15, 13, 11

# Graphviz reads HTML entities in every label, and a backslash starts an escape such as \N.
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_MARGIN = 18
_WIDEST_CAPTION = 1100


class Pen(NamedTuple):
    """How an edge or the outline of a box is drawn."""

    colour: str = svg.LINE
    width: float = 1
    dashed: bool = False


class Box(NamedTuple):
    heading: str  # may hold line breaks
    facts: Sequence[str] = ()  # in small print under the heading
    fill: str = svg.PAPER
    pen: Pen = Pen()
    bold: bool = False
    number: int = 0  # of the node or rule, from 1; 0 for none
    shares: Sequence[float] = ()  # of each class, drawn as a bar
    tooltip: Sequence[str] = ()
    fills: Sequence[tuple[str, str]] = ()  # (legend's name, fill), so that a page can recolour it
    link: str = ""  # the id of the part of a page that shows what is folded here


class Edge(NamedTuple):
    source: int  # a position among the boxes
    target: int
    label: str
    pen: Pen = Pen()


class Legend(NamedTuple):
    name: str
    title: str
    entries: Sequence[tuple[str, str]]  # colours, with their meanings


class Diagram(NamedTuple):
    title: str  # for screen readers
    boxes: list[Box]
    edges: list[Edge]
    notes: list[str]
    legends: list[Legend]  # all but the first are hidden until a page shows them
    layout: Callable[[Diagram], Drawing]


class Card:
    """A box with its text broken into lines about `room` wide. (x, y) is its top left corner."""

    def __init__(self, box: Box, room: float) -> None:
        self.box = box
        parts = box.heading.split("\n")
        self.heading = [line for part in parts for line in svg.wrapped(part, room, most=7)]
        self.facts = [line for fact in box.facts for line in svg.wrapped(fact, room + 9, SMALL, 3)]
        widths = [svg.text_width(line, bold=box.bold) for line in self.heading]
        widths += [svg.text_width(line, SMALL) for line in self.facts]
        self.width = max(widths) + 2 * PADDING
        self.height = LINE_HEIGHT * len(widths) + (BAR_HEIGHT if box.shares else 0) + 12.0
        self.x = self.y = 0.0


class Wire:
    """An edge with its label broken into lines. `width` and `height` are the label's."""

    def __init__(self, edge: Edge) -> None:
        self.edge = edge
        self.label = svg.wrapped(edge.label, 120, SMALL, 2)
        self.width = max(svg.text_width(line, SMALL) for line in self.label)
        self.height = LABEL_LINE_HEIGHT * len(self.label)
        self.x = self.y = 0.0  # the middle of the label
        self.path = self.arrowhead = ""  # as SVG path data


class Drawing(NamedTuple):
    """A diagram that has been laid out, with its top left corner at (0, 0)."""

    cards: list[Card]
    wires: list[Wire]
    width: float


def as_dot(diagram: Diagram) -> str:
    caption = dot_label(*diagram.notes)
    # A tree keeps its branches in order. In a graph, that would only make more edges cross.
    ordering = "ordering=out, " if len(diagram.edges) < len(diagram.boxes) else ""
    lines = [
        "digraph model {",
        f'  graph [fontname="Helvetica", {ordering}labelloc=t, label={caption}];',
        '  node [fontname="Helvetica", fontsize=11, shape=box];',
        '  edge [fontname="Helvetica", fontsize=10];',
    ]
    for index, box in enumerate(diagram.boxes):
        look = f'fillcolor="{box.fill}", {_dot_pen(box.pen, "rounded,filled")}'
        lines.append(f"  n{index} [label={dot_label(*_lines(box))}, {look}];")
    for source, target, words, pen in diagram.edges:
        label = dot_label(*svg.wrapped(words, 160))
        lines.append(f"  n{source} -> n{target} [label={label}, {_dot_pen(pen, 'solid')}];")
    return "\n".join([*lines, "}"])


def dot_label(*lines: object) -> str:
    """Lines of text as one quoted DOT string."""
    return '"' + "\\n".join(printable(line).translate(_DOT_ESCAPES) for line in lines) + '"'


def _dot_pen(pen: Pen, style: str) -> str:
    style += ",dashed" if pen.dashed else ""
    return f'color="{pen.colour}", penwidth={pen.width:.2g}, style="{style}"'


def as_mermaid(diagram: Diagram) -> str:
    lines = ["flowchart TD"]
    for index, box in enumerate(diagram.boxes):
        look = f"fill:{box.fill},stroke:{box.pen.colour},stroke-width:{box.pen.width}px"
        look += ",stroke-dasharray:4 3" if box.pen.dashed else ""
        lines.append(f"  n{index}({mermaid_label(*_lines(box))})")
        lines.append(f"  style n{index} {look},color:{svg.INK}")
    for source, target, words, pen in diagram.edges:
        arrow, label = "-.->" if pen.dashed else "-->", mermaid_label(*svg.wrapped(words, 160))
        lines.append(f"  n{source} {arrow}|{label}| n{target}")
    if diagram.notes:
        lines += [f"  note[{mermaid_label(*diagram.notes)}]", "  style note fill:none,stroke:none"]
    return "\n".join(lines)


def mermaid_label(*lines: object) -> str:
    """Lines of text as one quoted Mermaid string."""
    return '"' + ("<br>".join(_mermaid_text(printable(line)) for line in lines) or " ") + '"'


def _mermaid_text(text: str) -> str:
    """Mermaid reads HTML, Markdown, TeX and icon names, so most punctuation goes by its code."""
    characters = []
    for place, character in enumerate(text):
        in_word = text[place - 1 : place].isalnum() and text[place + 1 : place + 2].isalnum()
        plain = character.isalnum() or character in " ,=" or (character in "-_" and in_word)
        decimal_point = character == "." and in_word and text[place + 1].isdigit()
        characters.append(character if plain or decimal_point else f"#{ord(character)};")
    return "".join(characters)


def _lines(box: Box) -> list[str]:
    """All the text of a box, for DOT and Mermaid."""
    heading = f"[{box.number}] {box.heading}" if box.number else box.heading
    sentences = [*heading.split("\n"), *box.facts]
    return [line for words in sentences for line in svg.wrapped(words, 260, most=12)]


def as_svg(diagram: Diagram) -> Markup:
    """The notes and the legend, and under them the boxes and edges."""
    drawing = diagram.layout(diagram)
    long_legends = sum(len(legend.entries) for legend in diagram.legends) >= 20
    width = max(drawing.width, 600 if long_legends else 400)
    caption, top = _caption(diagram, min(width, _WIDEST_CAPTION))
    parts = [*map(_wire, drawing.wires), *map(_card, drawing.cards)]
    height = max((card.y + card.height for card in drawing.cards), default=0)
    body = svg.moved((width - drawing.width) / 2, top, svg.join(parts, "\n"))
    picture = svg.moved(_MARGIN, 10, *caption, body)
    return svg.document(width + 2 * _MARGIN, top + height + 2 * _MARGIN, diagram.title, picture)


def _caption(diagram: Diagram, width: float) -> tuple[list[Markup], float]:
    """The notes and the legends, and where they end."""
    parts, top = [], 0.0
    for note in diagram.notes:
        lines, top = svg.paragraph(note, 0, top, width, fill=svg.MUTED)
        parts += lines
    bottom = top
    for index, legend in enumerate(diagram.legends):
        entries, end = _legend(legend, top + 10, width)
        display = "none" if index else None
        parts.append(tag("g", *entries, class_="legend", data_color=legend.name, display=display))
        bottom = max(bottom, end)
    return parts, bottom + 24


def _legend(legend: Legend, y: float, width: float) -> tuple[list[Markup], float]:
    """The title and the entries, which run on like words in a paragraph, and where they end."""
    parts = [svg.text(0, y + 10, legend.title, font_weight="bold")]
    x = svg.text_width(legend.title, bold=True) + 12
    for fill, meaning in legend.entries:
        meaning = svg.shortened(meaning, 300)
        if x + 16 + svg.text_width(meaning) > width:
            x, y = 0, y + 18
        parts.append(svg.rect(x, y, 12, 12, fill, rx=2, stroke=svg.LINE, stroke_width=0.5))
        parts.append(svg.text(x + 16, y + 10, meaning))
        x += 30 + svg.text_width(meaning)
    return parts, y + 12


def _card(card: Card) -> Markup:
    box, middle = card.box, card.width / 2
    tooltip = [svg.shortened(box.heading.replace("\n", " "), 12_000), *box.tooltip]
    parts = [
        tag("title", svg.join(tooltip, "\n")),
        svg.rect(0, 0, card.width, card.height, box.fill, rx=6, **_stroke(box.pen)),
    ]
    if box.number:
        parts.append(svg.text(3, -3, box.number, font_size=9, fill=svg.MUTED))
    y = 2
    for line in card.heading:
        y += LINE_HEIGHT
        parts.append(svg.text(middle, y, line, "middle", font_weight="bold" if box.bold else None))
    for line in card.facts:
        y += LINE_HEIGHT
        parts.append(svg.text(middle, y, line, "middle", font_size=SMALL))
    x = float(PADDING)
    if box.shares:
        parts.append(svg.rect(x, y + 7, card.width - 2 * PADDING, 6, svg.GRID))
    for index, share in enumerate(box.shares):
        length = share * (card.width - 2 * PADDING)
        if length > 0.1:
            parts.append(svg.rect(x, y + 7, length, 6, svg.colour(index)))
        x += length
    fills = {f"data-fill-{name}": fill for name, fill in box.fills}
    node = svg.moved(card.x, card.y, *parts, class_="node", **fills)
    return tag("a", node, href=f"#{box.link}") if box.link else node


def _wire(wire: Wire) -> Markup:
    """The line, and its label on a patch of paper."""
    left, top = wire.x - wire.width / 2 - 2, wire.y - wire.height / 2
    parts = [
        tag("path", d=wire.path, fill="none", **_stroke(wire.edge.pen)),
        tag("path", d=wire.arrowhead, fill=svg.MUTED) if wire.arrowhead else "",
        svg.rect(left, top, wire.width + 4, wire.height, svg.PAPER),
    ]
    for row, line in enumerate(wire.label):
        baseline = top + LABEL_LINE_HEIGHT * row + 10
        parts.append(svg.text(wire.x, baseline, line, "middle", font_size=SMALL))
    return tag("g", *parts, class_="edge")


def _stroke(pen: Pen) -> dict[str, object]:
    dashes = "5 4" if pen.dashed else None
    return {"stroke": pen.colour, "stroke_width": pen.width, "stroke_dasharray": dashes}


WRITERS: dict[str, Callable[[Diagram], str]] = {"dot": as_dot, "mermaid": as_mermaid, "svg": as_svg}
