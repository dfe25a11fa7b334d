import random
from fractions import Fraction

import pytest

from minitrees import graph as ours

nx = pytest.importorskip("networkx")


def random_graph(seed, weight=lambda draw: draw.randint(1, 6)):
    """A graph with cycles, loops and loose groups, as ours and as networkx's."""
    draw = random.Random(seed)
    size = draw.randint(10, 70)
    edges = {}
    for _ in range(draw.randint(size, 4 * size)):
        source = draw.randrange(size)
        edges[source, (source + draw.randint(-5, draw.choice([5, size]))) % size] = weight(draw)
    theirs = nx.DiGraph()
    theirs.add_nodes_from(range(size))
    for (source, target), w in edges.items():
        theirs.add_edge(source, target, weight=w, count=w, inverse=1 / Fraction(w))
    return ours.Digraph(edges, range(size)), theirs


@pytest.mark.parametrize("weight", [None, "count", "inverse"])
@pytest.mark.parametrize("seed", range(12))
def test_betweenness_and_closeness(seed, weight):
    graph, theirs = random_graph(seed)
    expected = nx.betweenness_centrality(theirs, weight=weight)
    assert ours.betweenness(graph, weight) == pytest.approx(expected, abs=1e-12)
    expected = nx.closeness_centrality(theirs, distance=weight)
    assert ours.closeness(graph, weight) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("weight", [None, "count"])
@pytest.mark.parametrize("seed", range(12))
def test_local_reaching(seed, weight):
    graph, theirs = random_graph(seed, lambda draw: draw.uniform(1, 9))  # so no paths tie
    expected = {v: nx.local_reaching_centrality(theirs, v, weight=weight) for v in theirs}
    assert ours.local_reaching(graph, weight) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_components_and_degrees(seed):
    graph, theirs = random_graph(seed)
    expected = sorted(map(sorted, nx.strongly_connected_components(theirs)))
    assert sorted(ours.strongly_connected_components(graph)) == expected
    assert graph.degrees() == dict(theirs.degree)


def test_louvain_is_as_good_on_average():
    our_total = their_total = 0
    for seed in range(60):
        graph, theirs = random_graph(seed)
        communities = ours.louvain(graph)
        score = ours.modularity(graph, communities)
        assert score == pytest.approx(nx.community.modularity(theirs, communities), abs=1e-12)
        our_total += score
        their_total += nx.community.modularity(
            theirs, nx.community.louvain_communities(theirs, seed=0)
        )
    print(f"modularity, ours over networkx's: {our_total / their_total:.4f}")
    assert our_total >= 0.99 * their_total
