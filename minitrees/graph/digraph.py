"""A weighted directed graph, and which of its nodes reach which."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Generic, TypeVar

from ..core.compat import popcount
from ..core.errors import InputError

Node = TypeVar("Node", bound=Hashable)
Value = TypeVar("Value")
# The algorithms see the nodes as the numbers 0, 1, 2 and so on. An edge is links[source][target].
Links = list[dict[int, float]]


class Digraph(Generic[Node]):
    """A directed graph with a positive weight on each edge.

    edges: `{(source, target): weight}`. A node may be anything hashable.
    nodes: Adds nodes that have no edges, and sets the order of the nodes.

    `links[i]` maps the number of each successor of `nodes[i]` to the weight of the edge.

    >>> Digraph({("a", "b"): 5, ("b", "c"): 1}, nodes=["z"]).degrees()
    {'z': 0, 'a': 1, 'b': 2, 'c': 1}
    """

    def __init__(self, edges: Mapping[tuple[Node, Node], float], nodes: Iterable[Node] = ()):
        self.edges = dict(edges)
        self.nodes = list(dict.fromkeys(chain(nodes, chain.from_iterable(self.edges))))
        self.links: Links = [{} for _ in self.nodes]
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

    def backlinks(self) -> Links:
        """Like `links`, for predecessors."""
        backlinks: Links = [{} for _ in self.nodes]
        for source, targets in enumerate(self.links):
            for target, weight in targets.items():
                backlinks[target][source] = weight
        return backlinks

    def in_degrees(self) -> dict[Node, int]:
        """The number of edges that arrive at each node."""
        return self.by_node(map(len, self.backlinks()))

    def out_degrees(self) -> dict[Node, int]:
        """The number of edges that leave each node."""
        return self.by_node(map(len, self.links))

    def degrees(self) -> dict[Node, int]:
        """The number of edges at each node. A loop counts twice."""
        return self.by_node(len(a) + len(b) for a, b in zip(self.links, self.backlinks()))


def strongly_connected_components(graph: Digraph[Node]) -> list[list[Node]]:
    """The groups of nodes of `graph` that all reach one another.

    An edge between two groups always points to the later one. The method is Kosaraju's (Sharir,
    1981): search the reversed graph, starting from the nodes that a search finishes last.

    >>> strongly_connected_components(Digraph({("a", "b"): 1, ("b", "a"): 1, ("b", "c"): 1}))
    [['a', 'b'], ['c']]
    """
    return [[graph.nodes[node] for node in sorted(group)] for group in _components(graph)]


def reach_counts(graph: Digraph[Node]) -> list[int]:
    """How many other nodes each node reaches, found without a search from each.

    A component reaches itself and whatever its successors reach, so one pass from the last
    component to the first is enough.
    """
    counts = [0] * len(graph.nodes)
    reach = [0] * len(graph.nodes)  # a bit set per node, with bits handed out as we go
    readers = list(map(len, graph.backlinks()))  # the predecessors that still need each set
    used = 0
    for group in reversed(_components(graph)):
        reached = ((1 << len(group)) - 1) << used
        used += len(group)
        for node in group:
            for successor in graph.links[node]:
                reached |= reach[successor]
                readers[successor] -= 1
                if not readers[successor]:
                    reach[successor] = 0  # or memory would grow with the square of the size
        others = popcount(reached) - 1
        for node in group:
            counts[node] = others
            reach[node] = reached if readers[node] else 0
    return counts


def _components(graph: Digraph[Node]) -> list[list[int]]:
    seen = [False] * len(graph.nodes)
    finished = [node for root in range(len(seen)) for node in _postorder(graph.links, root, seen)]
    backlinks = graph.backlinks()
    seen = [False] * len(graph.nodes)
    return [_postorder(backlinks, root, seen) for root in reversed(finished) if not seen[root]]


def _postorder(links: Sequence[Iterable[int]], root: int, seen: list[bool]) -> list[int]:
    """The unseen nodes within reach of `root`, as a depth-first search finishes them."""
    if seen[root]:
        return []
    seen[root] = True
    finished = []
    stack = [(root, iter(links[root]))]
    while stack:
        for successor in stack[-1][1]:
            if not seen[successor]:
                seen[successor] = True
                stack.append((successor, iter(links[successor])))
                break
        else:
            finished.append(stack.pop()[0])
    return finished
