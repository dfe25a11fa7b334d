"""A tidy layout of a tree, after Reingold and Tilford (1981), for nodes of any breadth."""

from __future__ import annotations

from collections.abc import Sequence

Outline = list[tuple[float, float]]  # a subtree's two edges at each level, relative to its root


def tidy(parents: Sequence[int], breadths: Sequence[float], gap: float) -> list[float]:
    """The middle of each node across the tree, which starts at 0. Parents come first.

    Subtrees are pushed together until they are `gap` apart at some level, and each parent is
    centred on its first and last child.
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
