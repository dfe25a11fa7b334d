"""A weighted directed graph. The algorithms see its nodes as the numbers 0, 1, 2 and so on."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import Generic, TypeVar

from ..core.errors import InputError

Node = TypeVar("Node", bound=Hashable)
Value = TypeVar("Value")


class Digraph(Generic[Node]):
    """A graph from `{(source, target): weight}`. `nodes` adds lone nodes and sets the order.

    `links[i]` maps the number of each successor of `nodes[i]` to the weight of the edge.
    """

    def __init__(self, edges: Mapping[tuple[Node, Node], float], nodes: Iterable[Node] = ()):
        self.edges = dict(edges)
        self.nodes = list(dict.fromkeys(chain(nodes, chain.from_iterable(self.edges))))
        self.links: list[dict[int, float]] = [{} for _ in self.nodes]
        number = {node: index for index, node in enumerate(self.nodes)}
        for (source, target), weight in self.edges.items():
            if not (hasattr(weight, "__float__") and 0 < weight < math.inf):
                raise InputError(
                    f"the edge from {source!r} to {target!r} needs a positive weight, "
                    f"not {weight!r}"
                )
            self.links[number[source]][number[target]] = float(weight)

    def __repr__(self) -> str:
        return f"<Digraph: {len(self.nodes):,} nodes, {len(self.edges):,} edges>"

    def by_node(self, values: Iterable[Value]) -> dict[Node, Value]:
        """Results by node, from results in the order of `nodes`."""
        return dict(zip(self.nodes, values))

    def backlinks(self) -> list[dict[int, float]]:
        """Like `links`, for predecessors."""
        backlinks: list[dict[int, float]] = [{} for _ in self.nodes]
        for source, targets in enumerate(self.links):
            for target, weight in targets.items():
                backlinks[target][source] = weight
        return backlinks

    def in_degrees(self) -> dict[Node, int]:
        return self.by_node(map(len, self.backlinks()))

    def out_degrees(self) -> dict[Node, int]:
        return self.by_node(map(len, self.links))

    def degrees(self) -> dict[Node, int]:
        """The number of edges at each node. A loop counts twice."""
        return self.by_node(len(a) + len(b) for a, b in zip(self.links, self.backlinks()))
