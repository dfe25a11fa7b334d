"""Groups of nodes that are tied more to one another than to the rest.

The results depend on the seed and on the nodes' `repr`, never on the order of building.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from random import Random

from ..core.checks import check_int
from ..core.errors import InputError
from ..core.seeds import stream
from .digraph import Digraph, Links, Node

_MAX_ROUNDS = 100  # labels can chase one another round a cycle for ever
_MIN_GAIN = 1e-12  # anything less is rounding noise, on which Louvain would never end


def modularity(graph: Digraph[Node], communities: Iterable[Collection[Node]]) -> float:
    """The share of the weight that stays within communities, less what chance would leave there.

        Q = sum over communities of inside / m - (leaving / m) * (arriving / m)

    Here m is the total weight, and the others are the weights of the edges that lie in, start in
    and end in the community (Leicht and Newman, 2008).

    graph: A `Digraph`.
    communities: Groups that between them hold each node once.

    >>> modularity(Digraph({("a", "b"): 1, ("c", "d"): 1}), [["a", "b"], ["c", "d"]])
    0.5
    """
    groups = list(communities)
    home = {node: number for number, group in enumerate(groups) for node in group}
    if home.keys() != set(graph.nodes) or sum(map(len, groups)) != len(home):
        raise InputError("each node of the graph must be in exactly one community")
    links = _merged(_shares(graph.links), [home[node] for node in graph.nodes], len(groups))
    leaving, arriving = _strengths(links)
    return math.fsum(links[c].get(c, 0) - leaving[c] * arriving[c] for c in range(len(groups)))


def label_propagation(graph: Digraph[Node], random_state: int = 0) -> list[list[Node]]:
    """Communities, largest first, by label propagation (Raghavan, Albert and Kumara, 2007).

    Each node starts with a label of its own. In random order, each takes the label that most of
    its outgoing weight leads to, until none changes. Labels thus spread against the edges, and
    each dead end keeps its own.

    graph: A `Digraph`.
    random_state: The seed of the order, and of the choice among tied labels.

    >>> label_propagation(Digraph({("a", "b"): 5, ("a", "d"): 1, ("c", "d"): 5}))
    [['a', 'b'], ['c', 'd']]
    """
    nodes, links = _in_fixed_order(graph)
    random = stream(check_int("random_state", random_state), "label propagation")
    labels = list(range(len(nodes)))
    order = [node for node in labels if links[node]]
    for _ in range(_MAX_ROUNDS):
        random.shuffle(order)
        before = labels.copy()
        for node in order:
            pull = _weight_by_label(links[node], labels)
            most = max(pull.values())
            if pull.get(labels[node]) != most:
                labels[node] = random.choice([label for label in pull if pull[label] == most])
        if labels == before:
            break
    return _groups(nodes, labels)


def louvain(graph: Digraph[Node], random_state: int = 0) -> list[list[Node]]:
    """Communities of high `modularity`, largest first (Blondel and others, 2008).

    Each node starts as a community. Move single nodes while that raises the modularity, merge
    each community into one node, and start again, until nothing moves.

    graph: A `Digraph`.
    random_state: The seed of the order in which the nodes are tried.

    >>> louvain(Digraph({("a", "b"): 5, ("b", "c"): 1, ("c", "d"): 5}))
    [['a', 'b'], ['c', 'd']]
    """
    nodes, links = _in_fixed_order(graph)
    random = stream(check_int("random_state", random_state), "louvain")
    links = _shares(links)
    home = list(range(len(nodes)))
    while True:
        labels = _move_nodes(links, random)
        size = len(set(labels))
        if size == len(links):
            return _groups(nodes, home)
        home = [labels[community] for community in home]
        links = _merged(links, labels, size)


def _move_nodes(links: Links, random: Random) -> list[int]:
    """Labels 0, 1, 2 and so on, from moving each node to the community where it gains most.

    A node is tried again only after a neighbour has moved (Traag, Waltman and van Eck, 2019).
    """
    leaving, arriving = _strengths(links)
    all_leaving, all_arriving = leaving.copy(), arriving.copy()  # by community
    ties = _both_ways(links)
    labels = list(range(len(links)))
    queue, queued = deque(random.sample(labels, len(labels))), set(labels)
    while queue:
        node = queue.popleft()
        queued.remove(node)
        old = labels[node]
        all_leaving[old] -= leaving[node]
        all_arriving[old] -= arriving[node]
        pull = {old: 0.0, **_weight_by_label(ties[node], labels)}
        out, into = leaving[node], arriving[node]
        gain = {c: pull[c] - out * all_arriving[c] - into * all_leaving[c] for c in pull}
        gain[old] += _MIN_GAIN
        labels[node] = new = max(gain, key=gain.__getitem__)
        all_leaving[new] += leaving[node]
        all_arriving[new] += arriving[node]
        if new != old:
            affected = [tie for tie in ties[node] if tie not in queued and labels[tie] != new]
            queue.extend(affected)
            queued.update(affected)
    number: dict[int, int] = {}
    return [number.setdefault(label, len(number)) for label in labels]


def _weight_by_label(neighbours: dict[int, float], labels: Sequence[int]) -> dict[int, float]:
    totals: dict[int, float] = {}
    for neighbour, weight in neighbours.items():
        label = labels[neighbour]
        totals[label] = totals.get(label, 0.0) + weight
    return totals


def _in_fixed_order(graph: Digraph[Node]) -> tuple[list[Node], Links]:
    """The nodes and links, numbered in a way that does not depend on the order of building."""
    order = sorted(range(len(graph.nodes)), key=lambda node: repr(graph.nodes[node]))
    number = {old: new for new, old in enumerate(order)}
    links = [
        dict(sorted((number[target], weight) for target, weight in graph.links[node].items()))
        for node in order
    ]
    return [graph.nodes[node] for node in order], links


def _shares(links: Links) -> Links:
    """The same links, with weights that add up to 1."""
    total = math.fsum(weight for targets in links for weight in targets.values())
    return [{node: weight / total for node, weight in targets.items()} for targets in links]


def _strengths(links: Links) -> tuple[list[float], list[float]]:
    """The weight that leaves each node, and the weight that arrives."""
    leaving, arriving = [0.0] * len(links), [0.0] * len(links)
    for source, targets in enumerate(links):
        for target, weight in targets.items():
            leaving[source] += weight
            arriving[target] += weight
    return leaving, arriving


def _both_ways(links: Links) -> Links:
    """The weight between each node and each other node, in either direction."""
    ties: Links = [{} for _ in links]
    for source, targets in enumerate(links):
        for target, weight in targets.items():
            if source != target:
                ties[source][target] = ties[target][source] = ties[source].get(target, 0) + weight
    return ties


def _merged(links: Links, labels: list[int], size: int) -> Links:
    """The graph with one node for each label."""
    merged: Links = [{} for _ in range(size)]
    for label, targets in zip(labels, links):
        for other, weight in _weight_by_label(targets, labels).items():
            merged[label][other] = merged[label].get(other, 0.0) + weight
    return merged


def _groups(nodes: list[Node], labels: list[int]) -> list[list[Node]]:
    groups: dict[int, list[Node]] = {}
    for node, label in zip(nodes, labels):
        groups.setdefault(label, []).append(node)
    return sorted(groups.values(), key=len, reverse=True)
