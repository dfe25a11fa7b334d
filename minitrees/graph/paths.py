"""The shortest paths from every node in turn: breadth first, or by Dijkstra's method."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from math import inf
from typing import NamedTuple

# Lengths this close are equal: 0.1 + 0.2 + 0.3 must tie with 0.3 + 0.2 + 0.1.
_TIE = 1 + 1e-13


class Paths(NamedTuple):
    """The shortest paths from one source.

    The lists are reused for the next source, so that a search costs only what it reaches.
    Their entries mean something only for the nodes in `order`.
    """

    order: list[int]  # the source, then the nodes that it reaches, each after its parents
    distance: list[float]
    ways: list[float]  # the number of shortest paths
    parents: list[tuple[int, ...]]  # the last stops on those paths


def breadth_first(links: Sequence[dict[int, float]]) -> Iterator[Paths]:
    """Paths from each node, when every edge has length 1."""
    size = len(links)
    successors = [tuple(targets) for targets in links]
    distance: list[float] = [size] * size  # farther than any real distance
    ways = [0.0] * size
    parents: list[tuple[int, ...]] = [()] * size
    for source in range(size):
        distance[source], ways[source], parents[source] = 0, 1.0, ()
        order = [source]
        for node in order:
            through = distance[node] + 1
            for successor in successors[node]:
                if through <= distance[successor]:
                    if through < distance[successor]:
                        distance[successor] = through
                        ways[successor] = ways[node]
                        parents[successor] = (node,)
                        order.append(successor)
                    else:
                        ways[successor] += ways[node]
                        parents[successor] += (node,)
        yield Paths(order, distance, ways, parents)
        for node in order:
            distance[node] = size


def dijkstra(lengths: Sequence[dict[int, float]]) -> Iterator[Paths]:
    """Paths from each node, when `lengths[a][b]` is the length of the edge from a to b."""
    size = len(lengths)
    edges = [tuple(targets.items()) for targets in lengths]
    distance = [0.0] * size
    limit = [inf] * size  # the longest path that would still tie; -1 once the node is settled
    ways = [0.0] * size
    parents: list[tuple[int, ...]] = [()] * size
    # Sources with many edges go first, since each search prunes its source's edges.
    for source in sorted(range(size), key=lambda node: -len(lengths[node])):
        ways[source], parents[source] = 1.0, ()
        order = []
        # A heap of plain distances is much faster than one of pairs, and ties share an entry.
        heap, waiting = [0.0], {0.0: [source]}
        while heap:
            here = heappop(heap)
            for node in waiting.pop(here):
                if limit[node] < 0.0:
                    continue
                limit[node], distance[node] = -1.0, here
                order.append(node)
                for successor, length in edges[node]:
                    if here + length <= limit[successor]:
                        through = here + length
                        if through * _TIE * _TIE < limit[successor]:
                            limit[successor] = through * _TIE
                            ways[successor] = ways[node]
                            parents[successor] = (node,)
                            if through in waiting:
                                waiting[through].append(successor)
                            else:
                                waiting[through] = [successor]
                                heappush(heap, through)
                        else:
                            ways[successor] += ways[node]
                            parents[successor] += (node,)
        # An edge that loses to a detour is on no shortest path at all, so later searches skip it.
        edges[source] = tuple(edge for edge in edges[source] if source in parents[edge[0]])
        yield Paths(order, distance, ways, parents)
        for node in order:
            limit[node] = inf
