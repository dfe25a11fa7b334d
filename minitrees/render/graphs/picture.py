"""A predicate graph as SVG, which needs no Graphviz."""

from __future__ import annotations

import math
from itertools import accumulate
from typing import Any, NamedTuple

from ...core.text import rounded
from ...explain.dpg.nodes import Node
from ...explain.dpg.path_graph import PathGraph
from .. import svg
from ..svg import Markup, tag
from .layered import Edge, Slot, layered
from .view import COLORINGS, Coloring, GraphView, Link

_MARGIN = 16
_LINE_HEIGHT = 14
_COUNT_SIZE = 10
_CURVE_HEIGHT = 32  # between rows
_ARROW = 7
_LOOP = 16  # how far a loop sticks out


class Card(NamedTuple):
    lines: list[str]
    width: float
    height: float


class Row(NamedTuple):
    middle: float
    height: float


def graph_svg(graph: PathGraph, **options: Any) -> Markup:
    """The picture. Options are `GraphView`'s.

    So that a page can recolour it, each node has `data-NAME` and `data-fill-NAME` for every
    colouring, and every colouring has a legend, hidden unless chosen.
    """
    view = GraphView(graph, **options)
    colorings = {name: view.coloring(name) for name in COLORINGS}
    drawing, width, height = _drawing(view, colorings)
    width = max(width, 520)
    heading, top = _heading(view, colorings, width)
    return svg.document(
        width + 2 * _MARGIN,
        top + height + 2 * _MARGIN,
        "Decision predicate graph",
        svg.moved(_MARGIN, _MARGIN, heading),
        svg.moved(_MARGIN, _MARGIN + top, drawing),
    )


def _drawing(view: GraphView, colorings: dict[str, Coloring]) -> tuple[Markup, float, float]:
    boxes = {node: _box(node) for node in view.nodes}
    loops = {link.source: link for link in view.links if link.source == link.target}
    links = [link for link in view.links if link.source != link.target]
    room = {node: 2 * (_LOOP + _count_width(loop)) for node, loop in loops.items()}
    number = {node: position for position, node in enumerate(view.nodes)}
    layout = layered(
        [box.width + room.get(node, 0) for node, box in boxes.items()],
        [Edge(number[k.source], number[k.target], k.paths, _count_width(k)) for k in links],
    )
    heights = [float(_COUNT_SIZE)] * layout.rows
    for slot, box in zip(layout.nodes, boxes.values()):
        heights[slot.row] = max(heights[slot.row], box.height)
    bottoms = list(accumulate(height + _CURVE_HEIGHT for height in heights))
    rows = [Row(b - _CURVE_HEIGHT - height / 2, height) for b, height in zip(bottoms, heights)]
    busiest = max((link.paths for link in view.links), default=1)
    parts = [
        _edge(link, route, rows, boxes, _pen(view.graph, link, busiest))
        for link, route in zip(links, layout.routes)
    ]
    for (node, box), slot in zip(boxes.items(), layout.nodes):
        loop = _loop(loops[node], box) if node in loops else ""
        parts.append(
            svg.moved(slot.x, rows[slot.row].middle, loop, _node(view, node, box, colorings))
        )
    return svg.join(parts, "\n"), layout.width, max(bottoms, default=_CURVE_HEIGHT) - _CURVE_HEIGHT


def _box(node: Node) -> Card:
    label = str(node)
    lines = svg.wrapped(label, 170)
    # A threshold on a line of its own keeps boxes narrow.
    cut = max(label.rfind(" <= "), label.rfind(" > "))
    if len(node.features) == 1 and label[:cut] == node.features[0] and svg.text_width(label) > 90:
        lines = [
            *svg.wrapped(label[:cut], 170, most=2),
            *svg.wrapped(label[cut + 1 :], 170, most=2),
        ]
    bold = node.outcome is not None
    width = max(svg.text_width(line, bold=bold) for line in lines) + (28 if bold else 14)
    return Card(lines, width, _LINE_HEIGHT * len(lines) + (18 if bold else 12))


def _node(view: GraphView, node: Node, box: Card, colorings: dict[str, Coloring]) -> Markup:
    """A node around the origin. An outcome is a bold pill, and a predicate has a bar of shares."""
    is_outcome = node.outcome is not None
    fill = colorings[view.color].fills[node]
    frame = (
        {"rx": box.height / 2, "stroke": svg.INK, "stroke_width": 2}
        if is_outcome
        else {"stroke": svg.LINE}
    )
    first = -_LINE_HEIGHT * (len(box.lines) - 1) / 2 + (4 if is_outcome else 2)
    shares = [paths / view.graph.paths[node] for paths in view.graph.ends(node).values()]
    data, facts = {}, [str(node)]
    for name, coloring in colorings.items():
        data[f"data-{name}"] = f"{coloring.values[node]:.12g}"
        data[f"data-fill-{name}"] = coloring.fills[node]
        facts.append(f"{COLORINGS[name]}: {rounded(coloring.values[node], 3)}")
    return tag(
        "g",
        tag("title", svg.join(facts, "\n")),
        svg.rect(-box.width / 2, -box.height / 2, box.width, box.height, fill, **frame),
        ""
        if is_outcome
        else svg.share_bar(-box.width / 2, box.height / 2 - 4, box.width, 4, shares),
        *(
            svg.text(0, first + at * _LINE_HEIGHT, line, "middle")
            for at, line in enumerate(box.lines)
        ),
        class_="node",
        font_weight="bold" if is_outcome else None,
        **data,
    )


def _edge(
    link: Link, route: list[Slot], rows: list[Row], boxes: dict[Node, Card], pen: dict[str, object]
) -> Markup:
    """Straight through each row, and curved between rows, where there is nothing to hit."""
    down = 1 if route[0].row < route[-1].row else -1
    source, target = boxes[link.source], boxes[link.target]
    xs = [slot.x for slot in route]
    xs[0], xs[-1] = _port(xs[0], xs[1], source, down), _port(xs[-1], xs[-2], target, down)
    start = rows[route[0].row].middle + down * source.height / 2
    tip = rows[route[-1].row].middle - down * target.height / 2
    path = f"M{xs[0]:.0f} {start:.0f}"
    for before, slot, old, x in zip(route, route[1:], xs, xs[1:]):
        leave = rows[before.row].middle + down * rows[before.row].height / 2
        enter = leave + down * (_CURVE_HEIGHT - _ARROW * (slot is route[-1]))
        if old != x:
            bend = (leave + enter) / 2
            path += f"V{leave:.0f}C{old:.0f} {bend:.0f} {x:.0f} {bend:.0f} {x:.0f} {enter:.0f}"
    base = tip - down * _ARROW
    return tag(
        "g",
        tag("path", d=f"{path}V{base:.0f}", fill="none", **pen),
        tag("path", d=f"M{xs[-1]:.0f} {tip:.0f}l-4 {-down * _ARROW}h8z", fill=svg.MUTED),
        _count(link, route[1].x, rows[route[1].row].middle),
        class_="edge",
    )


def _pen(graph: PathGraph, link: Link, busiest: int) -> dict[str, object]:
    """Busy edges are thick, and those that end in an outcome have its colour."""
    stroke = svg.LINE
    if link.target.outcome is not None:
        stroke = svg.tint(svg.colour(graph.outcomes.index(link.target)), 0.7)
    return {
        "stroke": stroke,
        "stroke_width": 0.8 + 3.2 * math.sqrt(link.paths / busiest),
        "stroke_dasharray": None if link.direct else "5 4",
    }


def _port(middle: float, towards: float, box: Card, down: int) -> float:
    """Where an edge meets a box: nearer to where it is going, and aside if it runs upwards."""
    reach = max(box.width / 2 - 16, 0)
    if down < 0:
        return middle + math.copysign(reach + 8, towards - middle)
    return middle + reach * math.tanh((towards - middle) / (2 * box.width))


def _loop(link: Link, box: Card) -> Markup:
    side = box.width / 2
    curve = f"M{side:.0f} -8c{_LOOP + 4} -6 {_LOOP + 4} 18 {_ARROW} 15"
    return tag(
        "g",
        tag("path", d=curve, fill="none", stroke=svg.LINE),
        tag("path", d=f"M{side:.0f} 7l{_ARROW} -4v8z", fill=svg.MUTED),
        _count(link, side + _LOOP + _count_width(link) / 2, 0),
        class_="edge",
    )


def _count(link: Link, x: float, y: float) -> Markup:
    width = _count_width(link)
    backing = svg.rect(x - width / 2, y - 6, width, 12, svg.PAPER)
    return svg.join(
        [backing, svg.text(x, y + 3.5, f"{link.paths:,}", "middle", font_size=_COUNT_SIZE)]
    )


def _count_width(link: Link) -> float:
    return svg.text_width(f"{link.paths:,}", _COUNT_SIZE) + 2


def _heading(view: GraphView, colorings: dict[str, Coloring], width: float) -> tuple[Markup, float]:
    """The notes, then the legends, and their height."""
    about = "Numbers count paths: one for each case in each tree. Bars show where they end."
    lines = [line for note in (about, *view.notes) for line in svg.wrapped(note, width)]
    parts = [svg.text(0, 10 + 16 * at, line, fill=svg.MUTED) for at, line in enumerate(lines)]
    bottom = top = 16 * len(lines) + 6
    for name, coloring in colorings.items():
        entries = [svg.text(0, top + 11, COLORINGS[name], font_weight="bold")]
        x, y = svg.text_width(COLORINGS[name], bold=True) + 12, top
        for fill, meaning in coloring.legend:
            meaning = svg.shortened(meaning, 240)
            if x + 18 + svg.text_width(meaning) > width:
                x, y = 0, y + 20
            entries += (
                svg.rect(x, y, 14, 14, fill, stroke=svg.LINE),
                svg.text(x + 18, y + 11, meaning),
            )
            x += 32 + svg.text_width(meaning)
        display = None if name == view.color else "none"
        parts.append(tag("g", *entries, class_="legend", data_color=name, display=display))
        bottom = max(bottom, y)
    return svg.join(parts), bottom + 34
