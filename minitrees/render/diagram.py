"""A diagram of boxes and edges, whether it shows a tree, a list of rules or a predicate graph.

A `Diagram` says what is shown, and writers.py turns it into DOT, Mermaid or SVG. Graphviz and
Mermaid place the boxes themselves. For SVG, the diagram's `layout` measures each box as a `Card`,
places it, and joins the cards with `Wire`s.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from . import svg

SMALL = 11  # the font size of all but headings
PADDING = 8  # inside a card
LINE_HEIGHT, LABEL_LINE_HEIGHT, BAR_HEIGHT = 15, 13, 11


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
