"""How central each node is.

`weight=None` ignores the weights. With `"inverse"` an edge's length is 1 / weight, so that busy
edges are short. With `"count"` the weight itself is the length.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from ..core.checks import check_choice
from ..core.events import emit, wanted
from ..core.text import printable
from .components import reach_counts
from .digraph import Digraph, Node
from .paths import Paths, breadth_first, dijkstra

WEIGHTS = (None, "inverse", "count")


def betweenness(
    graph: Digraph[Node], weight: str | None = None, normalized: bool = True
) -> dict[Node, float]:
    """The share of the shortest paths between two other nodes that pass through each node.

    It is summed over all ordered pairs and, if `normalized`, divided by their number,
    (n - 1)(n - 2). On a -> b -> c, b has 1/2. The method is that of Brandes (2001).
    """
    size = len(graph.nodes)
    score = [0.0] * size
    # For each path from the source to a node: the share that it carries of the paths beyond.
    beyond = [0.0] * size
    for order, _, ways, parents in _shortest_paths(graph.links, weight, "betweenness"):
        for node in order[:0:-1]:
            carried = 1.0 / ways[node]
            if beyond[node]:
                score[node] += ways[node] * beyond[node]
                carried += beyond[node]
                beyond[node] = 0.0
            for parent in parents[node]:
                beyond[parent] += carried
        beyond[order[0]] = 0.0
        if wanted("trace"):
            _trace(graph, order, ways, score)
    pairs = (size - 1) * (size - 2) if normalized and size > 2 else 1
    return graph.by_node(total / pairs for total in score)


def local_reaching(graph: Digraph[Node], weight: str | None = None) -> dict[Node, float]:
    """The share of the other nodes that each node reaches. On a -> b -> c: 1, 1/2 and 0.

    With either weight, a reached node counts for the mean weight along the path to it, over the
    mean weight of all edges. Busy edges are then short (Mones, Vicsek and Vicsek, 2012).
    """
    others = max(len(graph.nodes) - 1, 1)
    if check_choice("weight", weight, WEIGHTS) is None or not graph.edges:
        return graph.by_node(reached / others for reached in reach_counts(graph))
    links = graph.links
    mean_weight = math.fsum(graph.edges.values()) / len(graph.edges)
    steps, total = [0.0] * len(links), [0.0] * len(links)
    scores = [0.0] * len(links)
    for order, _, _, parents in _shortest_paths(links, "inverse", "local reaching"):
        score = steps[order[0]] = total[order[0]] = 0.0
        for node in order[1:]:
            parent = parents[node][0]
            steps[node] = length = steps[parent] + 1.0
            total[node] = carried = total[parent] + links[parent][node]
            score += carried / length
        scores[order[0]] = score / mean_weight / others
    return graph.by_node(scores)


def closeness(graph: Digraph[Node], weight: str | None = None) -> dict[Node, float]:
    """One over the mean distance to a node, times the share of other nodes that can reach it.

    On a -> b -> c: 0, 1/2 and 2/3 (Wasserman and Faust, 1994).
    """
    scores = [0.0] * len(graph.nodes)
    for order, distance, _, _ in _shortest_paths(graph.backlinks(), weight, "closeness"):
        reached = len(order) - 1
        total = math.fsum(map(distance.__getitem__, order))
        if reached:
            scores[order[0]] = reached / total * reached / (len(scores) - 1)
    return graph.by_node(scores)


def _shortest_paths(
    links: Sequence[dict[int, float]], weight: str | None, task: str
) -> Iterator[Paths]:
    if check_choice("weight", weight, WEIGHTS) == "inverse":
        links = [{node: 1 / count for node, count in targets.items()} for targets in links]
    for done, paths in enumerate(dijkstra(links) if weight else breadth_first(links), 1):
        yield paths
        emit("progress", f"measuring {task}", done=done, total=len(links))


def _trace(graph: Digraph[Node], order: list[int], ways: list[float], score: list[float]) -> None:
    source = graph.nodes[order[0]]
    paths = {graph.nodes[node]: ways[node] for node in order[1:]}
    totals = {node: total for node, total in graph.by_node(score).items() if total}
    found, so_far = (
        ", ".join(f"{printable(node)} {value:g}" for node, value in values.items()) or "none"
        for values in (paths, totals)
    )
    text = f"from {printable(source)}: shortest paths to {found}; totals {so_far}"
    emit("trace", text, source=source, paths=paths, totals=totals)
