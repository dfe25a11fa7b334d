"""A tree or a list of rules as source for Graphviz or Mermaid."""

from __future__ import annotations

from .. import svg
from ..quoting import dot_label, mermaid_label
from .diagram import Box, Diagram, fill_of, stroke_of


def tree_dot(diagram: Diagram) -> str:
    lines = [
        "digraph model {",
        f'  graph [fontname="Helvetica", ordering=out, label={dot_label(*diagram.notes)}];',
        '  node [fontname="Helvetica", fontsize=11, shape=box, style="rounded,filled"];',
        f'  edge [fontname="Helvetica", fontsize=10, color="{svg.LINE}"];',
    ]
    for index, box in enumerate(diagram.boxes):
        look = f'fillcolor="{fill_of(box)}", color="{stroke_of(box)}"'
        if box.kind == "folded":
            look += ', style="rounded,filled,dashed"'
        lines.append(f"  n{index} [label={dot_label(*_words(box))}, {look}];")
        if index:
            lines.append(f"  n{box.parent} -> n{index} [label={dot_label(*_edge(box))}];")
    return "\n".join([*lines, "}"])


def tree_mermaid(diagram: Diagram) -> str:
    lines = ["flowchart TD"]
    for index, box in enumerate(diagram.boxes):
        look = f"fill:{fill_of(box)},stroke:{stroke_of(box)},color:{svg.INK}"
        if box.kind == "folded":
            look += ",stroke-dasharray:4 3"
        lines.append(f"  n{index}({mermaid_label(*_words(box))})")
        lines.append(f"  style n{index} {look}")
        if index:
            lines.append(f"  n{box.parent} -->|{mermaid_label(*_edge(box))}| n{index}")
    if diagram.notes:
        lines += [f"  note[{mermaid_label(*diagram.notes)}]", "  style note fill:none,stroke:none"]
    return "\n".join(lines)


def _words(box: Box) -> list[str]:
    heading = f"[{box.number}] {box.heading}" if box.number else box.heading
    sentences = [*heading.split("\n"), *box.facts]
    return [line for words in sentences for line in svg.wrapped(words, 260, most=12)]


def _edge(box: Box) -> list[str]:
    return svg.wrapped(box.edge, 160)
