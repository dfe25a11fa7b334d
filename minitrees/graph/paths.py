"""Shortest paths from one source after another: breadth first, or by Dijkstra's method."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from math import inf
from typing import NamedTuple

from .digraph import Links

# Lengths within this ratio are equal, because 0.1 + 0.2 + 0.3 must tie with 0.3 + 0.2 + 0.1.
_TIE = 1 + 1e-13

Edges = tuple[tuple[int, float], ...]  # the target and the length of each edge that leaves a node


class ShortestPaths(NamedTuple):
    """The shortest paths from one source.

    The lists are reused for the next source, so that a search costs only what it reaches.
    Their entries mean something only for the nodes in `order`.
    """

    source: int
    order: list[int]  # the source, then the nodes that it reaches, nearest first
    distance: list[float]
    n_paths: list[float]  # the number of shortest paths, which Brandes calls sigma
    predecessors: list[tuple[int, ...]]  # the last stops on those paths


def breadth_first(links: Links, sources: Iterable[int]) -> Iterator[ShortestPaths]:
    """The shortest paths from each of the sources, when every edge has length 1."""
    size = len(links)
    successors = [tuple(targets) for targets in links]
    distance: list[float] = [size] * size  # farther than any real distance
    n_paths = [0.0] * size
    predecessors: list[tuple[int, ...]] = [()] * size
    for source in sources:
        distance[source], n_paths[source], predecessors[source] = 0, 1.0, ()
        order = [source]
        for node in order:  # the list is also the queue
            through = distance[node] + 1
            for successor in successors[node]:
                if through > distance[successor]:
                    continue
                if through < distance[successor]:
                    distance[successor] = through
                    n_paths[successor] = n_paths[node]
                    predecessors[successor] = (node,)
                    order.append(successor)
                else:
                    n_paths[successor] += n_paths[node]
                    predecessors[successor] += (node,)
        yield ShortestPaths(source, order, distance, n_paths, predecessors)
        for node in order:
            distance[node] = size


def dijkstra(lengths: Links, sources: Iterable[int]) -> Iterator[ShortestPaths]:
    """The shortest paths from each of the sources, when edges have lengths (Dijkstra, 1959).

    The nearest node that is not yet settled can have no shorter path. Settle it, and see whether
    its edges give its successors a shorter path, or another one as short.
    """
    size = len(lengths)
    edges = [tuple(targets.items()) for targets in lengths]
    distance = [0.0] * size
    limit = [inf] * size  # the longest path that would still tie; -1 once the node is settled
    n_paths = [0.0] * size
    predecessors: list[tuple[int, ...]] = [()] * size
    for source in sources:
        n_paths[source], predecessors[source] = 1.0, ()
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
                    if here + length > limit[successor]:
                        continue
                    through = here + length
                    if through * _TIE * _TIE < limit[successor]:  # shorter, beyond any tie
                        limit[successor] = through * _TIE
                        n_paths[successor] = n_paths[node]
                        predecessors[successor] = (node,)
                        if through in waiting:
                            waiting[through].append(successor)
                        else:
                            waiting[through] = [successor]
                            heappush(heap, through)
                    else:
                        n_paths[successor] += n_paths[node]
                        predecessors[successor] += (node,)
        paths = ShortestPaths(source, order, distance, n_paths, predecessors)
        edges[source] = _unbeaten(edges[source], paths)
        yield paths
        for node in order:
            limit[node] = inf


def _unbeaten(edges: Edges, paths: ShortestPaths) -> Edges:
    """The source's edges that no detour beats. Later searches can skip all the others."""
    return tuple(edge for edge in edges if paths.source in paths.predecessors[edge[0]])
