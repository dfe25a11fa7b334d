"""Weighted directed graphs, their centralities and their communities. Usable alone."""

from .centrality import betweenness, closeness, local_reaching
from .communities import label_propagation, louvain, modularity
from .digraph import Digraph, strongly_connected_components

__all__ = [
    "Digraph",
    "betweenness",
    "closeness",
    "label_propagation",
    "local_reaching",
    "louvain",
    "modularity",
    "strongly_connected_components",
]
