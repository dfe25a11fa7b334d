"""Where the boxes of a tree or of a list of rules go in an SVG picture.

In these diagrams parents come before their children, and edge i leads into box i + 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from .diagram import Card, Diagram, Drawing, Wire

Point = tuple[float, float]
Outline = list[tuple[float, float]]  # a subtree's two edges at each level, relative to its root

_PAGE_WIDTH = 1100


def as_tree(diagram: Diagram) -> Drawing:
    """A tree grows downwards, unless it would be too wide for a page and is narrower sideways."""
    drawing = _in_levels(diagram, sideways=False)
    if drawing.width <= _PAGE_WIDTH:
        return drawing
    return min(drawing, _in_levels(diagram, sideways=True), key=lambda option: option.width)


def _in_levels(diagram: Diagram, sideways: bool) -> Drawing:
    """Breadths are measured across the tree, and lengths away from its root."""
    # A long sentence gets a wider card, so that it takes fewer lines.
    cards = [Card(box, 145 if len(box.heading) < 60 else 200) for box in diagram.boxes]
    wires = list(map(Wire, diagram.edges))
    parents = [-1, *(edge.source for edge in diagram.edges)]
    widths, heights = [card.width for card in cards], [card.height for card in cards]
    if sideways:
        middles, lengths = tidy(parents, heights, gap=18), widths
        leads = [0, *(32 + wire.width for wire in wires)]
    else:
        breadths = list(map(max, widths, [0, *(wire.width for wire in wires)]))
        middles, lengths = tidy(parents, breadths, gap=14), heights
        leads = [0, *(30.0 + wire.height for wire in wires)]
    starts, forks = _levels(parents, lengths, leads)

    def point(across: float, along: float) -> Point:
        return (along, across) if sideways else (across, along)

    for card, middle, start, length in zip(cards, middles, starts, lengths):
        x, y = point(middle, start + length / 2)
        card.x, card.y = x - card.width / 2, y - card.height / 2
    for child, wire in enumerate(wires, 1):
        parent = parents[child]
        stem = point(middles[parent], starts[parent] + lengths[parent])
        corners = point(middles[parent], forks[child]), point(middles[child], forks[child])
        _route(wire, stem, *corners, point(middles[child], starts[child]))
    return Drawing(cards, wires, max(card.x + card.width for card in cards))


def _levels(
    parents: list[int], lengths: list[float], leads: list[float]
) -> tuple[list[float], list[float]]:
    """For each box, where its level starts, and where the edges into that level fork.

    `leads` are the room that the edge into each box needs.
    """
    depths = [0]
    for parent in parents[1:]:
        depths.append(depths[parent] + 1)
    length_at, lead_at = [0.0] * (max(depths) + 1), [0.0] * (max(depths) + 1)
    for depth, length, lead in zip(depths, lengths, leads):
        length_at[depth] = max(length_at[depth], length)
        lead_at[depth] = max(lead_at[depth], lead)
    ends = [0.0, *accumulate(length + lead for length, lead in zip(length_at, lead_at))]
    return [ends[d] + lead_at[d] for d in depths], [ends[d] + 12 for d in depths]


def as_list(diagram: Diagram) -> Drawing:
    """Rules go in a column, each with its answer to the right."""
    cards = [Card(box, 130 if box.bold else 280) for box in diagram.boxes]
    wires = list(map(Wire, diagram.edges))
    rows = [[cards[0]]]
    for card, edge in zip(cards[1:], diagram.edges):
        if edge.label == "yes":
            rows[-1].append(card)
        else:
            rows.append([card])
    left = max(row[0].width for row in rows)
    right = max(card.width for card in cards if card.box.bold)
    top = 0.0
    for row in rows:
        height = max(card.height for card in row)
        for card, x, width in zip(row, (0, left + 50), (left, right)):
            card.x, card.y, card.width = x, top + (height - card.height) / 2, width
        top += height + 26
    for card, wire in zip(cards[1:], wires):
        rule = cards[wire.edge.source]
        if card.x > rule.x:
            _route(wire, (left, card.y + card.height / 2), (card.x, card.y + card.height / 2))
        else:
            _route(wire, (left / 2, rule.y + rule.height), (left / 2, card.y))
    return Drawing(cards, wires, max(card.x + card.width for card in cards))


def _route(wire: Wire, *points: Point) -> None:
    """Lead a wire through these points, with its label in the middle of the last stretch."""
    wire.path = "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    wire.x, wire.y = ((a + b) / 2 for a, b in zip(*points[-2:]))


def tidy(parents: Sequence[int], breadths: Sequence[float], gap: float) -> list[float]:
    """The middle of each node across the tree, which starts at 0. Parents come first.

    This follows Reingold and Tilford (1981), for nodes of any breadth. Subtrees are pushed
    together until they are `gap` apart at some level, and each parent is centred on its first
    and last child.

    >>> tidy([-1, 0, 0], [40, 20, 60], gap=10)
    [35.0, 10.0, 60.0]
    """
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    places = [0.0] * len(parents)
    outlines: dict[int, Outline] = {}
    for node in reversed(range(len(parents))):
        below: Outline = []
        for child in children[node]:
            outline = outlines.pop(child)
            needs = (right + gap - left for (_, right), (left, _) in zip(below, outline))
            places[child] = max(needs, default=0.0)
            below = _side_by_side(below, _shifted(outline, places[child]))
        middle = places[children[node][-1]] / 2 if below else 0.0
        for child in children[node]:
            places[child] -= middle
        outlines[node] = [(-breadths[node] / 2, breadths[node] / 2), *_shifted(below, -middle)]
    places[0] = -min(left for left, _ in outlines[0])
    for node in range(1, len(parents)):
        places[node] += places[parents[node]]
    return places


def _shifted(outline: Outline, by: float) -> Outline:
    return [(left + by, right + by) for left, right in outline]


def _side_by_side(first: Outline, second: Outline) -> Outline:
    shared = [(left, right) for (left, _), (_, right) in zip(first, second)]
    return shared + first[len(shared) :] + second[len(shared) :]
