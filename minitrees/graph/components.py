"""Strongly connected components, and what they make cheap: counting the nodes within reach."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..core.compat import popcount
from .digraph import Digraph, Node


def strongly_connected_components(graph: Digraph[Node]) -> list[list[Node]]:
    """The groups of nodes that all reach one another. Edges between groups point forwards."""
    return [[graph.nodes[node] for node in sorted(group)] for group in _components(graph)]


def reach_counts(graph: Digraph[Node]) -> list[int]:
    """How many other nodes each node reaches: one pass over the components, last first."""
    counts = [0] * len(graph.nodes)
    reach = [0] * len(graph.nodes)  # a bit set per node, with bits handed out as we go
    readers = list(map(len, graph.backlinks()))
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
    """Kosaraju: search the reversed graph, starting from the nodes that a search finishes last."""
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
