"""A tree or a list of rules as SVG."""

from __future__ import annotations

from itertools import accumulate
from typing import NamedTuple

from .. import svg
from ..svg import Markup
from .diagram import Box, Diagram, fill_of, stroke_of
from .tidy import tidy

_MARGIN, _PADDING = 18, 8  # around the picture; inside a card
_LINE, _BAR = 15, 11  # the heights of a line of text and of the bar of shares
_SMALL = 11  # the font size of all but headings
_LONGEST_KEY = 60  # classes
_PAGE = 1100  # a tree that would be wider than this grows to the right, if that is narrower


class Card:
    """A box with its text broken into lines, and its place: the top left corner."""

    def __init__(self, box: Box, room: float) -> None:
        self.box = box
        self.bold = box.kind == "answer"
        self.heading = [line for part in box.heading.split("\n") for line in _even(part, room)]
        self.facts = [line for fact in box.facts for line in svg.wrapped(fact, room + 9, _SMALL, 3)]
        self.edge = svg.wrapped(box.edge, 120, _SMALL, 2)
        self.edge_width = max(svg.text_width(line, _SMALL) for line in self.edge)
        widths = [svg.text_width(line, bold=self.bold) for line in self.heading]
        widths += [svg.text_width(line, _SMALL) for line in self.facts]
        self.width = max(widths) + 2 * _PADDING
        self.height = _LINE * len(widths) + (_BAR if box.shares else 0) + 12.0
        self.x = self.y = 0.0

    def markup(self) -> Markup:
        box, middle = self.box, self.width / 2
        dashes = "4 3" if box.kind == "folded" else None
        frame = {"rx": 6, "stroke": stroke_of(box), "stroke_dasharray": dashes}
        parts = [
            svg.tag("title", svg.shortened(box.heading.replace("\n", " "), 12_000)),
            svg.rect(0, 0, self.width, self.height, fill_of(box), **frame),
        ]
        if box.number:
            parts.append(svg.text(3, -3, box.number, font_size=9, fill=svg.MUTED))
        y = 2
        for line in self.heading:
            y += _LINE
            parts.append(
                svg.text(middle, y, line, "middle", font_weight=700 if self.bold else None)
            )
        for line in self.facts:
            y += _LINE
            parts.append(svg.text(middle, y, line, "middle", font_size=_SMALL, fill=svg.MUTED))
        parts.append(svg.share_bar(_PADDING, y + 7, self.width - 2 * _PADDING, 6, box.shares))
        return svg.moved(self.x, self.y, *parts)


class Drawing(NamedTuple):
    cards: list[Card]
    links: list[Markup]

    @property
    def width(self) -> float:
        return max(card.x + card.width for card in self.cards)


def tree_svg(diagram: Diagram) -> Markup:
    """The boxes, then a key to the classes' colours and the notes."""
    drawing = _as_list(diagram.boxes) if diagram.listed else _downwards(diagram.boxes)
    if drawing.width > _PAGE:
        drawing = min(drawing, _rightwards(diagram.boxes), key=lambda option: option.width)
    width = max(drawing.width, 340 if len(diagram.classes) < 20 else 700)
    cards = (card.markup() for card in drawing.cards)
    parts = [svg.moved((width - drawing.width) / 2, 0, *drawing.links, *cards)]
    y = max(card.y + card.height for card in drawing.cards) + 20
    key, height = _legend(diagram.classes, min(width, _PAGE))
    parts.append(svg.moved(0, y, key))
    y += height
    if diagram.notes:
        lines, y = svg.paragraph(" ".join(diagram.notes), 0, y, width, _SMALL, fill=svg.MUTED)
        parts += lines
    title = "A list of rules" if diagram.listed else "A decision tree"
    return svg.document(width + 2 * _MARGIN, y + 2 * _MARGIN, title, svg.moved(_MARGIN, 22, *parts))


def _downwards(boxes: list[Box]) -> Drawing:
    cards = [Card(box, _room(box)) for box in boxes]
    breadths = [max(card.width, card.edge_width) for card in cards]
    middles = tidy([box.parent for box in boxes], breadths, gap=14)
    leads = [30.0 + 13 * len(card.edge) for card in cards]
    tops, bends = _levels(boxes, [card.height for card in cards], leads)
    links = []
    for card, middle, top, bend in zip(cards, middles, tops, bends):
        card.x, card.y = middle - card.width / 2, top
        if card.box.parent >= 0:
            parent = cards[card.box.parent]
            start = parent.x + parent.width / 2, parent.y + parent.height
            links.append(_link(*start, f"V{bend + 12:.1f}H{middle:.1f}V{top:.1f}"))
            links.append(_label(card, middle, (bend + 12 + top) / 2))
    return Drawing(cards, links)


def _rightwards(boxes: list[Box]) -> Drawing:
    cards = [Card(box, _room(box)) for box in boxes]
    middles = tidy([box.parent for box in boxes], [card.height for card in cards], gap=18)
    leads = [32 + card.edge_width for card in cards]
    lefts, bends = _levels(boxes, [card.width for card in cards], leads)
    links = []
    for card, middle, left, bend in zip(cards, middles, lefts, bends):
        card.x, card.y = left, middle - card.height / 2
        if card.box.parent >= 0:
            parent = cards[card.box.parent]
            start = parent.x + parent.width, parent.y + parent.height / 2
            links.append(_link(*start, f"H{bend + 10:.1f}V{middle:.1f}H{left:.1f}"))
            links.append(_label(card, (bend + 10 + left) / 2, middle))
    return Drawing(cards, links)


def _as_list(boxes: list[Box]) -> Drawing:
    """Rules in a column, each with its answer to the right."""
    cards = [Card(box, 130 if box.kind == "answer" else 520) for box in boxes]
    rows: list[list[Card]] = []
    for card in cards:
        if card.box.edge == "yes":
            rows[-1].append(card)
        else:
            rows.append([card])
    left = max(row[0].width for row in rows)
    right = max(card.width for card in cards if card.bold)
    links, top, previous_end = [], 0.0, 0.0
    for row in rows:
        height = max(card.height for card in row)
        for card, x, width in zip(row, (0, left + 50), (left, right)):
            card.x, card.y, card.width = x, top + (height - card.height) / 2, width
        if top:
            links.append(_link(left / 2, previous_end, f"V{row[0].y:.1f}"))
            links.append(_label(row[0], left / 2, (previous_end + row[0].y) / 2))
        for answer in row[1:]:
            links.append(_link(left, top + height / 2, "h50"))
            links.append(_label(answer, left + 25, top + height / 2))
        previous_end = row[0].y + row[0].height
        top += height + 26
    return Drawing(cards, links)


def _room(box: Box) -> float:
    """The width of a card's text. A long sentence gets more, so that it takes fewer lines."""
    return 145 if len(box.heading) < 60 else 200


def _even(words: str, room: float) -> list[str]:
    """As few lines as the room allows, of about one length, so that the card is narrow."""
    lines = svg.wrapped(words, room, most=7)
    if len(lines) < 7:
        longest_word = max(map(svg.text_width, words.split(" ")))
        for narrower in range(int(max(room / 2, longest_word)) + 1, int(room), 10):
            if len(option := svg.wrapped(words, narrower, most=8)) == len(lines):
                return option
    return lines


def _legend(classes: list[str], width: float) -> tuple[Markup, float]:
    """A key to the classes' colours, in columns, and its height."""
    labels = [svg.shortened(name, 200, _SMALL) for name in classes[:_LONGEST_KEY]]
    step = 30 + max((svg.text_width(label, _SMALL) for label in labels), default=0)
    parts, height = [], 0
    for index, label in enumerate(labels):
        row, column = divmod(index, int((width + 15) // step))
        parts.append(svg.rect(column * step, row * 18, 10, 10, svg.colour(index), rx=2))
        parts.append(svg.text(column * step + 15, row * 18 + 9, label, font_size=_SMALL))
        height = row * 18 + 18
    return svg.join(parts), height


def _levels(
    boxes: list[Box], sizes: list[float], leads: list[float]
) -> tuple[list[float], list[float]]:
    """For each box, where its level starts and where the one before it ends.

    `sizes` are measured away from the root, and `leads` are the room for the lines to them.
    """
    depths = [0]
    for box in boxes[1:]:
        depths.append(depths[box.parent] + 1)
    size_at, lead_at = [0.0] * (max(depths) + 1), [0.0] * (max(depths) + 1)
    for depth, size, lead in zip(depths, sizes, leads):
        size_at[depth] = max(size_at[depth], size)
        lead_at[depth] = max(lead_at[depth], lead) if depth else 0
    ends = [0.0, *accumulate(size + lead for size, lead in zip(size_at, lead_at))]
    return [ends[d] + lead_at[d] for d in depths], [ends[d] for d in depths]


def _link(x: float, y: float, moves: str) -> Markup:
    return svg.tag("path", d=f"M{x:.1f},{y:.1f}{moves}", fill="none", stroke=svg.LINE)


def _label(card: Card, x: float, y: float) -> Markup:
    """The words on the line to a card, on a patch of paper centred at (x, y)."""
    width, height = card.edge_width + 4, 13 * len(card.edge)
    parts = [svg.rect(x - width / 2, y - height / 2, width, height, svg.PAPER)]
    for row, line in enumerate(card.edge):
        parts.append(svg.text(x, y - height / 2 + 13 * row + 10, line, "middle", font_size=_SMALL))
    return svg.join(parts)
