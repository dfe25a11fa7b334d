"""A graph of decision paths, with its metrics, its communities and its main parts."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from heapq import nlargest
from itertools import chain, islice, zip_longest
from typing import Any

from ..core.checks import check_choice, check_int
from ..core.parts import optional
from ..core.text import counted, percent
from ..graph import Digraph, betweenness, closeness, label_propagation, local_reaching, louvain
from .counts import paths_by_outcome, paths_in
from .nodes import Node

# A search costs a step for each edge. Centralities are exact if that takes a second or two.
_EXACT_STEPS, _SAMPLED_STEPS, _FEWEST_SAMPLES = 30_000_000, 2_000_000, 30
METHODS = ("outcome", "propagation", "louvain")


class Community(list[Node]):
    """Nodes, most telling first. `share` of their paths end in `outcome`, a node.

    That is to be compared with `base_rate`, the share of all paths that end there.
    """

    outcome: Node
    share: float
    base_rate: float

    @property
    def main(self) -> list[Node]:
        """The five predicates that speak most for the outcome."""
        return self._predicates()[:5]

    def __str__(self) -> str:
        return self.describe(most=5)

    def describe(self, most: int) -> str:
        """Its outcome, its size and at `most` so many of its predicates."""
        head = (
            f"{self.outcome}: {counted(len(self), 'node')}; {percent(self.share, 1)} of their "
            f"paths end there, against {percent(self.base_rate, 1)} of all"
        )
        return "\n  ".join([head, *map(str, self._predicates()[:most])])

    def _predicates(self) -> list[Node]:
        return [node for node in self if node.outcome is None]


class Communities(list[Community]):
    """A list of communities that prints them all."""

    def __str__(self) -> str:
        return "\n".join(map(str, self))


class PathGraph(Digraph[Node]):
    """Predicates and outcomes. `edges[source, target]` counts the paths that take that step.

    `paths[node]` counts the paths through a node, and `notes` say what has been left out.
    On a large graph, centralities are estimated from `samples` nodes, which is otherwise None.
    """

    def __init__(
        self,
        edges: Mapping[tuple[Node, Node], int],
        tallies: Mapping[Node, int],
        outcomes: list[Node],
        notes: Iterable[str] = (),
    ) -> None:
        super().__init__(edges, tallies)
        self.paths = {node: paths_in(tally) for node, tally in tallies.items()}
        self.outcomes = outcomes
        self.notes = list(notes)
        self._tallies = tallies
        total = sum(self.paths.get(outcome, 0) for outcome in outcomes) or 1
        self._usual = {outcome: self.paths.get(outcome, 0) / total for outcome in outcomes}
        self._measured: dict[tuple[Any, ...], dict[Node, float]] = {}
        self.samples = None
        if len(self.nodes) * len(self.edges) > _EXACT_STEPS:
            self.samples = max(_FEWEST_SAMPLES, _SAMPLED_STEPS // len(self.edges))
            self.notes.append(f"Centralities are estimated from {self.samples} random nodes.")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._size()}>"

    def _repr_svg_(self) -> str:
        return self._draw("svg")

    def _draw(self, format: str, **options: Any) -> str:
        """What `draw` returns for this graph."""
        picture: str = optional("explain.pictures").draw_graph(self, format, **options)
        return picture

    def betweenness(self, weight: str | None = None) -> dict[Node, float]:
        """The share of shortest paths through each node.

        weight: With None all edges are equally long. With "inverse" busy edges are short, and
            with "count" they are long, as in the `dpg` package.
        """
        return self._measure(betweenness, weight)

    def local_reaching(self, weight: str | None = None) -> dict[Node, float]:
        """The share of nodes that each node reaches; with a `weight`, busy routes count more."""
        return self._measure(local_reaching, weight)

    def closeness(self, weight: str | None = None) -> dict[Node, float]:
        """How near each node is to those that lead to it. `weight` is as for `betweenness`."""
        return self._measure(closeness, weight)

    def communities(self, method: str = "outcome", random_state: int = 0) -> Communities:
        """Groups of nodes, each tied to the outcome that it favours.

        method: "outcome" puts each predicate with the outcome that it favours. "propagation" (of
            labels) and "louvain" look only at the edges.
        random_state: The seed for those two.
        """
        if check_choice("method", method, METHODS) == "outcome":
            groups: dict[Node, list[Node]] = {outcome: [] for outcome in self.outcomes}
            for node in self.nodes:
                groups[self.favoured(node)].append(node)
            return Communities(self._community(*group) for group in groups.items() if group[1])
        find = louvain if method == "louvain" else label_propagation
        found = find(self, random_state)
        return Communities(self._community(self.favoured(*nodes), nodes) for nodes in found)

    def ends(self, *nodes: Node) -> dict[Node, int]:
        """How many of the paths through these nodes end in each outcome."""
        tally = sum(map(self._tallies.__getitem__, nodes))
        return dict(zip(self.outcomes, paths_by_outcome(tally, len(self.outcomes))))

    def favoured(self, *nodes: Node) -> Node:
        """The outcome whose share of these nodes' paths most exceeds its share of all paths."""
        ends = self.ends(*nodes)
        total = sum(ends.values())
        held = [node for node in nodes if node.outcome is not None]
        reached = held or [outcome for outcome, paths in ends.items() if paths]
        return max(reached, key=lambda outcome: ends[outcome] / total - self._usual[outcome])

    def heaviest(self, max_nodes: int) -> PathGraph:
        """The `max_nodes` busiest nodes and their edges. Outcomes get up to half of the places."""
        return self._part(max_nodes, [])

    def telling(self, max_nodes: int) -> PathGraph:
        """Like `heaviest`, but first come each outcome's `main` predicates, however rare."""
        in_turn = chain.from_iterable(zip_longest(*(group.main for group in self.communities())))
        return self._part(max_nodes, filter(None, in_turn))

    def _part(self, max_nodes: int, preferred: Iterable[Node]) -> PathGraph:
        if len(self.nodes) <= check_int("max_nodes", max_nodes, 2):
            return self
        weight = self.paths.__getitem__
        ends = nlargest(max_nodes // 2, filter(self.paths.__contains__, self.outcomes), weight)
        ranked = dict.fromkeys([*ends, *preferred, *nlargest(max_nodes, self.nodes, weight)])
        chosen = set(islice(ranked, max_nodes))
        kept = {at: node for at, node in enumerate(self.nodes) if node in chosen}
        edges = {
            (source, kept[target]): int(count)
            for at, source in kept.items()
            for target, count in self.links[at].items()
            if target in kept
        }
        tallies = {node: self._tallies[node] for node in kept.values()}
        part = PathGraph(edges, tallies, self.outcomes, self.notes)
        part._usual = self._usual
        return part

    def _community(self, outcome: Node, nodes: list[Node]) -> Community:
        position, usual = self.outcomes.index(outcome), self._usual[outcome]

        def surprise(node: Node) -> float:
            """The paths to the outcome beyond its usual share, in units of their noise."""
            paths = self.paths[node]
            return (paths_in(self._tallies[node], position) - usual * paths) / math.sqrt(paths)

        # Ten thresholds on one feature say one thing, so each counts for less than the one before.
        worth, seen = {node: surprise(node) for node in nodes}, Counter[tuple[str, ...]]()
        for node in sorted(nodes, key=worth.__getitem__, reverse=True):
            seen[node.features] += 1
            worth[node] = min(worth[node], worth[node] / seen[node.features] ** 2)
        community = Community(sorted(nodes, key=worth.__getitem__, reverse=True))
        predicates = [node for node in nodes if node.outcome is None]
        ends = self.ends(*(predicates or nodes))
        community.outcome, community.share = outcome, ends[outcome] / sum(ends.values())
        community.base_rate = usual
        return community

    def _size(self) -> str:
        return f"{counted(len(self.nodes), 'node')}, {counted(len(self.edges), 'edge')}"

    def _measure(self, metric: Callable[..., Any], weight: str | None) -> dict[Node, float]:
        if (metric, weight) not in self._measured:
            self._measured[metric, weight] = metric(self, weight, samples=self.samples)
        return dict(self._measured[metric, weight])
