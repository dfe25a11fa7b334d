"""A top-down layout of a directed graph, after Sugiyama, Tagawa and Toda (1981).

Break the cycles, put the nodes in layers, order each layer so that few edges cross, and then
straighten the edges. Nodes sit in the even rows and edge labels in the odd ones. An edge holds a
slot in every row that it passes, and slots never overlap, so nothing is drawn over a node or a
label.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ..render.diagram import LABEL_LINE_HEIGHT, Box, Card, Diagram, Drawing, Wire
from ..render.svg import text_width

_GAP = 12  # between neighbours in a row
_CURVE_HEIGHT = 28  # between rows
_ARROW = 7  # the length of an arrowhead
_LOOP = 16  # how far a loop sticks out
_SWEEPS = 12


class Arc(NamedTuple):
    source: int
    target: int  # not the source: loops need no layout
    weight: float
    label_width: float


class Slot:
    """A place in a row, for a node, a label or a passing edge."""

    __slots__ = ("above", "below", "row", "width", "x")

    def __init__(self, row: int, width: float) -> None:
        self.row, self.width, self.x = row, width, 0.0
        self.above: dict[Slot, float] = {}  # the slots that it is joined to, and how firmly
        self.below: dict[Slot, float] = {}


class Layout(NamedTuple):
    nodes: list[Slot]
    routes: list[list[Slot]]  # for each edge: its source, its label, any bends, its target
    width: float
    rows: int


def as_layers(diagram: Diagram) -> Drawing:
    """Place the boxes of any diagram, and join them with arrows. Thick edges tend to point down."""
    cards, wires = list(map(_card, diagram.boxes)), list(map(Wire, diagram.edges))
    loops = [wire for wire in wires if wire.edge.source == wire.edge.target]
    others = [wire for wire in wires if wire.edge.source != wire.edge.target]
    widths = [card.width for card in cards]
    for wire in loops:
        widths[wire.edge.source] += 2 * (_LOOP + wire.width + 4)
    arcs = [Arc(w.edge.source, w.edge.target, w.edge.pen.width, w.width) for w in others]
    layout = layered(widths, arcs)
    heights = [float(LABEL_LINE_HEIGHT)] * layout.rows
    for slot, card in zip(layout.nodes, cards):
        heights[slot.row] = max(heights[slot.row], card.height)
    tops = accumulate((height + _CURVE_HEIGHT for height in heights), initial=0.0)
    middles = [top + height / 2 for top, height in zip(tops, heights)]
    for slot, card in zip(layout.nodes, cards):
        card.x, card.y = slot.x - card.width / 2, middles[slot.row] - card.height / 2
    for wire, route in zip(others, layout.routes):
        _curve(wire, route, cards, middles, heights)
    for wire in loops:
        _loop(wire, cards[wire.edge.source])
    return Drawing(cards, wires, layout.width)


def _card(box: Box) -> Card:
    """A threshold on a line of its own keeps a long predicate's card narrow."""
    if text_width(box.heading) > 90:
        box = box._replace(heading=re.sub(r"^([^<>]+) ((<=|>) [^)]+)$", r"\1\n\2", box.heading))
    return Card(box, 170)


def _curve(
    wire: Wire, route: list[Slot], cards: list[Card], middles: list[float], heights: list[float]
) -> None:
    """Lead a wire straight through each row, and bend it between rows, where it can hit nothing."""
    down = 1 if route[0].row < route[-1].row else -1
    source, target = cards[wire.edge.source], cards[wire.edge.target]
    xs = [slot.x for slot in route]
    xs[0], xs[-1] = _port(source, xs[1], down), _port(target, xs[-2], down)
    start = middles[route[0].row] + down * source.height / 2
    tip = middles[route[-1].row] - down * target.height / 2
    path = f"M{xs[0]:.0f} {start:.0f}"
    for before, slot, old, x in zip(route, route[1:], xs, xs[1:]):
        leave = middles[before.row] + down * heights[before.row] / 2
        enter = leave + down * (_CURVE_HEIGHT - _ARROW * (slot is route[-1]))
        if old != x:
            bend = (leave + enter) / 2
            path += f"V{leave:.0f}C{old:.0f} {bend:.0f} {x:.0f} {bend:.0f} {x:.0f} {enter:.0f}"
    wire.path = f"{path}V{tip - down * _ARROW:.0f}"
    wire.arrowhead = f"M{xs[-1]:.0f} {tip:.0f}l-4 {-down * _ARROW}h8z"
    wire.x, wire.y = route[1].x, middles[route[1].row]


def _port(card: Card, towards: float, down: int) -> float:
    """Where a wire meets a card: nearer to where it is going, and aside if it runs upwards."""
    middle, reach = card.x + card.width / 2, max(card.width / 2 - 16, 0)
    if down < 0:
        return middle + math.copysign(reach + 8, towards - middle)
    return middle + reach * math.tanh((towards - middle) / (2 * card.width))


def _loop(wire: Wire, card: Card) -> None:
    side, y = card.x + card.width, card.y + card.height / 2
    wire.path = f"M{side:.0f} {y - 8:.0f}c{_LOOP + 4} -6 {_LOOP + 4} 18 {_ARROW} 15"
    wire.arrowhead = f"M{side:.0f} {y + 7:.0f}l{_ARROW} -4v8z"
    wire.x, wire.y = side + _LOOP + 3 + wire.width / 2, y


def layered(widths: Sequence[float], edges: Sequence[Arc]) -> Layout:
    """Place nodes of these widths, with dead ends at the bottom. A slot's `x` is its middle."""
    layers = _layers(len(widths), _without_cycles(len(widths), edges))
    for dead_end in set(range(len(widths))) - {edge.source for edge in edges}:
        layers[dead_end] = max(layers)
    nodes = [Slot(2 * layer, width) for layer, width in zip(layers, widths)]
    routes = _routes(nodes, edges)
    rows = _rows(nodes)
    _untangle(rows)
    _straighten(rows)
    _remove_kinks(rows)
    left = min((row[0].x - row[0].width / 2 for row in rows), default=0)
    right = max((row[-1].x + row[-1].width / 2 for row in rows), default=0)
    for row in rows:
        for slot in row:
            slot.x -= left
    return Layout(nodes, routes, right - left, len(rows))


def _without_cycles(size: int, edges: Sequence[Arc]) -> list[tuple[int, int]]:
    """Each edge as (upper, lower). Heaviest first, it points down unless that closes a cycle."""
    reach = [1 << node for node in range(size)]
    arcs = []
    for upper, lower, _, _ in sorted(edges, key=lambda edge: -edge.weight):
        if reach[lower] >> upper & 1:
            upper, lower = lower, upper
        arcs.append((upper, lower))
        reach = [bits | reach[lower] if bits >> upper & 1 else bits for bits in reach]
    return arcs


def _layers(size: int, arcs: list[tuple[int, int]]) -> list[int]:
    """Each node goes below its predecessors, then sinks if that shortens more than it stretches."""
    uppers: list[list[int]] = [[] for _ in range(size)]
    lowers: list[list[int]] = [[] for _ in range(size)]
    for upper, lower in arcs:
        uppers[lower].append(upper)
        lowers[upper].append(lower)
    layer = [0] * size
    unplaced = list(map(len, uppers))
    order = [node for node in range(size) if not uppers[node]]
    for node in order:
        for lower in lowers[node]:
            layer[lower] = max(layer[lower], layer[node] + 1)
            unplaced[lower] -= 1
            if not unplaced[lower]:
                order.append(lower)
    for node in reversed(order):
        if len(lowers[node]) > len(uppers[node]):
            layer[node] = min(layer[lower] for lower in lowers[node]) - 1
    return layer


def _routes(nodes: list[Slot], edges: Sequence[Arc]) -> list[list[Slot]]:
    """The slots of each edge. Past their labels, edges to one target share a trunk."""
    trunks: dict[tuple[int, int], Slot] = {}
    routes = []
    for edge in edges:
        source, target = nodes[edge.source], nodes[edge.target]
        step = 1 if source.row < target.row else -1
        route = [source, Slot(source.row + step, edge.label_width)]
        for row in range(source.row + 2 * step, target.row, step):
            route.append(trunks.setdefault((edge.target, row), Slot(row, 0)))
        route.append(target)
        downwards = route[::step]
        for upper, lower in zip(downwards, downwards[1:]):
            # A kink in a long edge is uglier than a slanted short one.
            upper.below[lower] = lower.above[upper] = 1 if upper.width or lower.width else 4
        routes.append(route)
    return routes


def _rows(nodes: list[Slot]) -> list[list[Slot]]:
    """The slots by row, in depth-first order, in which a tree has no crossings."""
    rows: dict[int, list[Slot]] = {}
    seen = set()
    stack = [node for node in reversed(nodes) if not node.above]
    while stack:
        slot = stack.pop()
        if slot not in seen:
            seen.add(slot)
            rows.setdefault(slot.row, []).append(slot)
            stack += reversed(slot.below)
    return [rows[number] for number in sorted(rows)]


def _untangle(rows: list[list[Slot]]) -> None:
    """Sort each row by its neighbours' mean place, sweeping down and up."""
    for sweep in range(2 * _SWEEPS):
        upwards = sweep % 2
        for row in reversed(rows) if upwards else rows:
            row.sort(key=lambda slot: _mean_x(slot.below if upwards else slot.above, slot.x))
            for place, slot in enumerate(row):
                slot.x = (place + 0.5) / len(row)


def _mean_x(neighbours: dict[Slot, float], otherwise: float) -> float:
    if not neighbours:
        return otherwise
    return math.fsum(slot.x * pull for slot, pull in neighbours.items()) / sum(neighbours.values())


def _straighten(rows: list[list[Slot]]) -> None:
    """Pull each slot towards its neighbours, as far as the order and widths in its row allow."""
    for _ in range(2 * _SWEEPS):
        for row in rows + rows[::-1]:
            spacings = ((a.width + b.width) / 2 + _GAP for a, b in zip(row, row[1:]))
            packed = list(accumulate(spacings, initial=0.0))
            wishes = []
            for slot, offset in zip(row, packed):
                neighbours = {**slot.above, **slot.below}
                wishes.append((_mean_x(neighbours, 0) - offset, sum(neighbours.values()) or 0.01))
            for slot, offset, shift in zip(row, packed, _nearest_rising(wishes)):
                slot.x = offset + shift


def _remove_kinks(rows: list[list[Slot]]) -> None:
    """Line each passing edge up with its slot in the next row, wherever there is room."""
    for upwards in False, True:
        for row in reversed(rows) if upwards else rows:
            for place in [*range(len(row)), *reversed(range(len(row)))]:
                slot = row[place]
                if slot.width:
                    continue
                neighbours = slot.below if upwards else slot.above
                x = max(neighbours, key=neighbours.__getitem__).x
                spaces = [x - left.x - left.width / 2 for left in row[max(place - 1, 0) : place]]
                spaces += [right.x - right.width / 2 - x for right in row[place + 1 : place + 2]]
                if min(spaces, default=_GAP) >= _GAP / 2:
                    slot.x = x


def _nearest_rising(wishes: list[tuple[float, float]]) -> list[float]:
    """The rising sequence nearest to these (value, weight) pairs, by pooling those out of order."""
    pools: list[tuple[float, float, int]] = []
    for value, weight in wishes:
        size = 1
        while pools and pools[-1][0] > value:
            other_value, other_weight, other_size = pools.pop()
            value = (value * weight + other_value * other_weight) / (weight + other_weight)
            weight += other_weight
            size += other_size
        pools.append((value, weight, size))
    return [value for value, _, size in pools for _ in range(size)]
