"""A predicate graph as Graphviz's DOT, as Mermaid and as text. Options are `GraphView`'s."""

from __future__ import annotations

from typing import Any

from ...core.text import counted
from ...explain.dpg.path_graph import PathGraph
from ..quoting import dot_label, mermaid_label
from ..svg import INK, LINE, wrapped
from .view import COLORINGS, GraphView


def graph_dot(graph: PathGraph, **options: Any) -> str:
    view = GraphView(graph, **options)
    fills = view.coloring(view.color).fills
    number = {node: position for position, node in enumerate(view.nodes)}
    lines = [
        f'graph [fontname="Helvetica", labelloc=t, label={dot_label(*_caption(view))}]',
        f'node [fontname="Helvetica", shape=box, style="rounded,filled", color="{LINE}"]',
        f'edge [fontname="Helvetica", fontsize=11, color="{LINE}"]',
    ]
    for node in view.nodes:
        label = dot_label(*wrapped(node, 220, most=12))
        mark = "" if node.outcome is None else f', peripheries=2, color="{INK}"'
        lines.append(f'{number[node]} [label={label}, fillcolor="{fills[node]}"{mark}]')
    for source, target, paths, direct in view.links:
        style = "" if direct else ", style=dashed"
        lines.append(f'{number[source]} -> {number[target]} [label=" {paths}"{style}]')
    return "\n  ".join(["digraph {", *lines]) + "\n}\n"


def graph_mermaid(graph: PathGraph, **options: Any) -> str:
    view = GraphView(graph, **options)
    fills = view.coloring(view.color).fills
    name = {node: f"n{position}" for position, node in enumerate(view.nodes)}
    lines = [f"caption[{mermaid_label(*_caption(view))}]", "style caption fill:none,stroke:none"]
    for node in view.nodes:
        shape = "({})" if node.outcome is None else "[[{}]]"
        lines.append(name[node] + shape.format(mermaid_label(node)))
        lines.append(f"style {name[node]} fill:{fills[node]},color:{INK}")
    for source, target, paths, direct in view.links:
        lines.append(f"{name[source]} {'-->' if direct else '-.->'}|{paths}| {name[target]}")
    return "\n  ".join(["flowchart TD", *lines]) + "\n"


def graph_text(graph: PathGraph, **options: Any) -> str:
    """Each node, busiest first, with the steps that paths take from it."""
    view = GraphView(graph, **options)
    lines = view.notes.copy()
    links = sorted(view.links, key=lambda link: -link.paths)
    for node in sorted(view.nodes, key=lambda node: -graph.paths[node]):
        lines.append(f"{node}  ({counted(graph.paths[node], 'path')})")
        for source, target, paths, direct in links:
            if source == node:
                lines.append(f"  {'--->' if direct else '- ->'} {target}  ({paths:,})")
    return "\n".join(lines)


def _caption(view: GraphView) -> list[str]:
    return [f"Edges count paths. Colour: {COLORINGS[view.color].lower()}.", *view.notes]
