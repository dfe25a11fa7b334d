"""How central each node is: betweenness, local reaching and closeness.

Each needs a search from every node. Given `samples`, it searches from only so many, chosen at
random, and scales up what it finds (Eppstein and Wang, 2004; Brandes and Pich, 2007).
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..core.checks import check_choice, check_int
from ..core.events import emit, wanted
from ..core.seeds import stream
from ..core.text import printable
from .digraph import Digraph, Links, Node, reach_counts
from .paths import ShortestPaths, breadth_first, dijkstra

WEIGHTS = (None, "inverse", "count")


def betweenness(
    graph: Digraph[Node],
    weight: str | None = None,
    normalized: bool = True,
    samples: int | None = None,
) -> dict[Node, float]:
    """The share of the shortest paths between two other nodes that pass through each node.

    It is summed over all ordered pairs. Brandes (2001) needs no list of the paths: one search from
    each source counts the shortest paths, sigma, to every node. Then, from the farthest node back,
    the source's dependency on a node v is a sum over the nodes w of which v is a predecessor:

        delta(v) = sum of sigma(v) / sigma(w) * (1 + delta(w))

    A node's betweenness is the sum of all the other nodes' dependencies on it.

    graph: A `Digraph`.
    weight: With None every edge has length 1. With "inverse" its length is 1 / weight, so that
        busy edges are short. With "count" the weight itself is the length.
    normalized: Whether to divide by the number of pairs, (n - 1)(n - 2).
    samples: Estimate it from so many sources.

    >>> betweenness(Digraph({("a", "b"): 1, ("b", "c"): 1}))
    {'a': 0.0, 'b': 0.5, 'c': 0.0}
    """
    size = len(graph.nodes)
    score, delta = [0.0] * size, [0.0] * size
    searches = _searches(graph.links, weight, samples, "betweenness")
    for source, order, _, sigma, predecessors in searches:
        for w in reversed(order[1:]):
            per_path = (1.0 + delta[w]) / sigma[w]
            for v in predecessors[w]:
                delta[v] += sigma[v] * per_path
            score[w] += delta[w]
            delta[w] = 0.0  # ready for the next source
        delta[source] = 0.0
        if wanted("trace"):
            _trace(graph, order, sigma, score)
    pairs = (size - 1) * (size - 2) if normalized and size > 2 else 1
    return graph.by_node(total * _scale(size, samples) / pairs for total in score)


def local_reaching(
    graph: Digraph[Node], weight: str | None = None, samples: int | None = None
) -> dict[Node, float]:
    """The share of the other nodes that each node reaches (Mones, Vicsek and Vicsek, 2012).

    graph: A `Digraph`.
    weight: With None each reached node counts for 1. With "inverse" or "count", busy edges are
        short, and a node counts for the mean weight along the shortest path to it, divided by
        the mean weight of all edges.
    samples: With a weight, estimate it from the paths to so many nodes.

    >>> local_reaching(Digraph({("a", "b"): 1, ("b", "c"): 1}))
    {'a': 1.0, 'b': 0.5, 'c': 0.0}
    """
    size = len(graph.nodes)
    others = max(size - 1, 1)
    if check_choice("weight", weight, WEIGHTS) is None or not graph.edges:
        return graph.by_node(reached / others for reached in reach_counts(graph))
    mean_weight = math.fsum(graph.edges.values()) / len(graph.edges)
    scores, path_edges, path_weight = [0.0] * size, [0.0] * size, [0.0] * size
    scale = _scale(size, samples)
    backwards = scale > 1  # a search back from a sampled node finds every node that reaches it
    links = graph.backlinks() if backwards else graph.links
    for start, order, _, _, predecessors in _searches(links, "inverse", samples, "local reaching"):
        path_edges[start] = path_weight[start] = 0.0
        for node in order[1:]:
            previous = predecessors[node][0]
            path_edges[node] = n_edges = path_edges[previous] + 1.0
            path_weight[node] = total = path_weight[previous] + links[previous][node]
            scores[node if backwards else start] += total / n_edges
    return graph.by_node(score * scale / mean_weight / others for score in scores)


def closeness(
    graph: Digraph[Node], weight: str | None = None, samples: int | None = None
) -> dict[Node, float]:
    """How near each node is to the nodes that lead to it (Wasserman and Faust, 1994).

    If r of the n - 1 other nodes can reach it, its closeness is

        r / (the sum of their distances to it) * r / (n - 1)

    graph: A `Digraph`.
    weight: With None every edge has length 1. With "inverse" its length is 1 / weight, so that
        busy edges are short. With "count" the weight itself is the length.
    samples: Estimate it from so many sources.

    >>> closeness(Digraph({("a", "b"): 1, ("b", "c"): 2}), weight="count")
    {'a': 0.0, 'b': 0.5, 'c': 0.4}
    """
    size = len(graph.nodes)
    reached, totals = [0] * size, [0.0] * size
    for _, order, distance, _, _ in _searches(graph.links, weight, samples, "closeness"):
        for node in order[1:]:
            reached[node] += 1
            totals[node] += distance[node]
    return graph.by_node(
        r / total * min(r * _scale(size, samples) / (size - 1), 1) if r else 0.0
        for r, total in zip(reached, totals)
    )


def _scale(size: int, samples: int | None) -> float:
    """How many nodes each search stands for."""
    return 1 if samples is None else max(1, size / samples)


def _searches(
    links: Links, weight: str | None, samples: int | None, task: str
) -> Iterator[ShortestPaths]:
    """The shortest paths from every node in turn, or from a sample, with reports of progress."""
    if check_choice("weight", weight, WEIGHTS) == "inverse":
        links = [{node: 1 / count for node, count in targets.items()} for targets in links]
    search, sources = dijkstra if weight else breadth_first, list(range(len(links)))
    if samples is not None and check_int("samples", samples, 1) < len(sources):
        sources = stream(0, "centrality").sample(sources, samples)
    for done, paths in enumerate(search(links, sources), 1):
        yield paths
        emit("progress", f"measuring {task}", done=done, total=len(sources))


def _trace(graph: Digraph[Node], order: list[int], sigma: list[float], score: list[float]) -> None:
    source = graph.nodes[order[0]]
    paths = {graph.nodes[node]: sigma[node] for node in order[1:]}
    totals = {node: total for node, total in graph.by_node(score).items() if total}
    found, so_far = (
        ", ".join(f"{printable(node)} {value:g}" for node, value in values.items()) or "none"
        for values in (paths, totals)
    )
    text = f"from {printable(source)}: shortest paths to {found}; totals {so_far}"
    emit("trace", text, source=source, paths=paths, totals=totals)
