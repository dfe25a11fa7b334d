"""What a picture of a predicate graph shows: its main part, coloured by community or metric."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..core.checks import check_choice, check_int
from ..core.errors import InputError
from ..core.text import counted, percent, rounded
from ..render.diagram import WRITERS, Box, Diagram, Edge, Legend, Pen
from ..render.svg import INK, LINE, colour, tint
from .layout import as_layers
from .nodes import Node
from .path_graph import PathGraph

COLORINGS = {
    "community": "Community",
    "betweenness": "Betweenness centrality",
    "local_reaching": "Local reaching centrality",
    "closeness": "Closeness centrality",
    "degree": "Degree",
    "in_degree": "In degree",
    "out_degree": "Out degree",
    "paths": "Paths",
}
MOST_NODES = 300
_WHOLE, _PART = 60, 40  # the busiest nodes of a large graph are tightly knit, so fewer will do
_ONE_ROW = 12
_HEAT = "#e8590c"
_SHADES = 4  # in a metric's legend, besides zero


class Link(NamedTuple):
    source: Node
    target: Node
    paths: int
    direct: bool = True  # if not, these paths reach an outcome by steps that are not all shown


class Coloring(NamedTuple):
    values: Mapping[Node, float]
    fills: dict[Node, str]  # all light enough for dark text
    legend: list[tuple[str, str]]  # colours, with their meanings


def draw_graph(graph: PathGraph, format: str, **options: Any) -> str:
    """The graph as text, DOT, Mermaid or SVG. The options are those of `GraphView`."""
    if format == "rules":
        raise InputError("a predicate graph has no rules; see its constraints()")
    view = GraphView(graph, **options)
    return view.text() if format == "text" else WRITERS[format](view.diagram(format == "svg"))


class GraphView:
    """The most telling and the busiest nodes of a graph, the busiest edges among them.

    `color` is a key of `COLORINGS`. `weight` goes to the centralities, and `method` and
    `random_state` to `communities`. Without `mark_classes`, a metric colours outcomes too.
    """

    def __init__(
        self,
        graph: PathGraph,
        color: str = "community",
        weight: str | None = None,
        method: str = "outcome",
        random_state: int = 0,
        max_nodes: int | None = None,
        mark_classes: bool = True,
    ) -> None:
        self.color = check_choice("color", color, list(COLORINGS))
        if max_nodes is None:
            max_nodes = _WHOLE if len(graph.nodes) <= _WHOLE else _PART
            if sum(target.outcome is None for _, target in graph.edges) < len(graph.nodes) / 4:
                max_nodes = _ONE_ROW  # paths are so short that the predicates stand side by side
        max_nodes = check_int("max_nodes", max_nodes, 2, MOST_NODES)
        self.graph = graph
        self._weight, self._method, self._mark_classes = weight, method, mark_classes
        self._seed = random_state
        part = graph.telling(max_nodes)
        self.nodes = part.nodes
        self.links = _busiest_links(part, 2 * max_nodes if part is graph else 3 * max_nodes // 2)
        self.notes = [] if self.nodes else ["No path is left to draw."]
        if part is not graph or len(self.links) < len(graph.edges):
            self.notes.append(
                f"Shown: {len(self.nodes):,} of {counted(len(graph.nodes), 'node')}, the most "
                f"telling and the busiest, and {len(self.links):,} of "
                f"{counted(len(graph.edges), 'edge')}."
            )
        if part is not graph and (shortcuts := _shortcuts(part, self.links)):
            self.links += shortcuts
            self.notes.append("Dashed edges count the paths that get there by any route.")
        self.notes += graph.notes

    def text(self) -> str:
        """Each node, busiest first, with the steps that paths take from it."""
        lines = self.notes.copy()
        links = sorted(self.links, key=lambda link: -link.paths)
        for node in sorted(self.nodes, key=lambda node: -self.graph.paths[node]):
            lines.append(f"{node}  ({counted(self.graph.paths[node], 'path')})")
            for source, target, paths, direct in links:
                if source == node:
                    lines.append(f"  {'--->' if direct else '- ->'} {target}  ({paths:,})")
        return "\n".join(lines)

    def diagram(self, for_svg: bool) -> Diagram:
        """An SVG picture carries every colouring, so that a page can switch among them."""
        names = dict.fromkeys([self.color, *COLORINGS] if for_svg else [self.color])
        colorings = {name: self._coloring(name) for name in names}
        legends = [Legend(name, COLORINGS[name], colorings[name].legend) for name in names]
        boxes = [self._box(node, colorings) for node in self.nodes]
        position = {node: index for index, node in enumerate(self.nodes)}
        busiest = max((link.paths for link in self.links), default=1)
        edges = []
        for link in self.links:
            # Busy edges are thick, and those that end in an outcome have its colour.
            stroke = self._outcome_colour(link.target, 0.7) or LINE
            pen = Pen(stroke, 0.8 + 3.2 * math.sqrt(link.paths / busiest), dashed=not link.direct)
            edges.append(Edge(position[link.source], position[link.target], f"{link.paths:,}", pen))
        key = "Bars show where they end." if for_svg else f"Colour: {legends[0].title.lower()}."
        notes = [f"Numbers count paths: one for each case in each tree. {key}", *self.notes]
        return Diagram("Decision predicate graph", boxes, edges, notes, legends, as_layers)

    def _box(self, node: Node, colorings: dict[str, Coloring]) -> Box:
        """An outcome is bold, and a predicate has a bar that shows where its paths end."""
        box = Box(
            str(node),
            fill=colorings[self.color].fills[node],
            tooltip=[f"{COLORINGS[n]}: {rounded(c.values[node], 3)}" for n, c in colorings.items()],
            fills=[(name, coloring.fills[node]) for name, coloring in colorings.items()],
        )
        if node.outcome is not None:
            return box._replace(bold=True, pen=Pen(INK, 2))
        shares = [paths / self.graph.paths[node] for paths in self.graph.ends(node).values()]
        return box._replace(shares=shares)

    def _outcome_colour(self, node: Node, strength: float) -> str | None:
        if node.outcome is None:
            return None
        return tint(colour(self.graph.outcomes.index(node)), strength)

    def _by_community(self) -> Coloring:
        coloring = Coloring({}, {}, [])
        numbers = {}
        for number, community in enumerate(self.graph.communities(self._method, self._seed)):
            one_each = self._method == "outcome"
            shade = self.graph.outcomes.index(community.outcome) if one_each else number
            fill = tint(colour(shade), 0.35)
            if shown := set(community).intersection(self.nodes):
                numbers.update(dict.fromkeys(shown, number + 1))
                coloring.fills.update(dict.fromkeys(shown, fill))
                meaning = f"favours {community.outcome} ({percent(community.base_rate)} of paths)"
                coloring.legend.append((fill, meaning))
        return coloring._replace(values=numbers)

    def _coloring(self, name: str) -> Coloring:
        if name == "community":
            return self._by_community()
        values: Mapping[Node, float] = self.graph.paths
        if name.endswith("degree"):
            values = getattr(self.graph, f"{name}s")()
        elif name != "paths":
            values = getattr(self.graph, name)(self._weight)
        # Outcomes collect so many edges that they would leave all predicates pale.
        scaled = [node for node in self.nodes if node.outcome is None or not self._mark_classes]
        top = max(map(values.__getitem__, scaled), default=0) or 1
        fills = {node: _heat(min(values[node] / top, 1)) for node in self.nodes}
        if self._mark_classes:
            fills = {node: self._outcome_colour(node, 0.45) or fills[node] for node in fills}
        steps = [shade / _SHADES for shade in range(_SHADES + 1)]
        return Coloring(values, fills, [(_heat(step), rounded(top * step, 2)) for step in steps])


def _heat(share: float) -> str:
    return tint(_HEAT, 0.03 + 0.72 * share)


def _busiest_links(part: PathGraph, most: int) -> list[Link]:
    """Each node's busiest way in and out, then the busiest of the rest, up to `most`."""
    links = [Link(*edge, int(paths)) for edge, paths in part.edges.items()]
    rising = sorted(links, key=lambda link: link.paths)
    way_out = {link.source: link for link in rising if link.source != link.target}
    way_in = {link.target: link for link in rising if link.source != link.target}
    chosen = {*way_out.values(), *way_in.values()}
    while rising and len(chosen) < most:
        chosen.add(rising.pop())
    return [link for link in links if link in chosen]


def _shortcuts(part: PathGraph, links: list[Link]) -> list[Link]:
    """Links to each outcome from its most telling predicates, and from those that lead nowhere."""
    sources = {link.source for link in links}
    drawn = {(link.source, link.target) for link in links}
    shortcuts = []
    for community in part.communities():
        outcome = community.outcome
        for node in community:
            wanted = node.outcome is None and (node not in sources or node in community.main[:3])
            if wanted and outcome in part.paths and (node, outcome) not in drawn:
                shortcuts.append(Link(node, outcome, part.ends(node)[outcome], direct=False))
    return shortcuts
