import random
from fractions import Fraction
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minitrees import MinitreesError, listen
from minitrees.graph import (
    Digraph,
    betweenness,
    closeness,
    label_propagation,
    local_reaching,
    louvain,
    modularity,
    strongly_connected_components,
)

ends = st.integers(0, 5)
graphs = st.dictionaries(st.tuples(ends, ends), st.sampled_from([1, 2, 3, 6]), max_size=18).map(
    lambda edges: Digraph(edges, range(6))
)
LENGTH = {None: lambda count: 1, "count": Fraction, "inverse": lambda count: Fraction(1, count)}
CHAIN = Digraph({("a", "b"): 1, ("b", "c"): 1})


def shortest_paths(graph, weight):
    """{(source, target): (length, paths)}, by listing every path, in exact arithmetic."""
    found = {}
    paths = [(0, [node]) for node in graph.nodes]
    for length, path in paths:
        for (source, target), count in graph.edges.items():
            if source == path[-1] and target not in path:
                paths.append((length + LENGTH[weight](count), [*path, target]))
                found.setdefault((path[0], target), []).append(paths[-1])
    return {
        pair: (min(each)[0], [path for length, path in each if length == min(each)[0]])
        for pair, each in found.items()
    }


@given(graphs, st.sampled_from(list(LENGTH)))
def test_betweenness_and_closeness_match_listing_every_path(graph, weight):
    shortest = shortest_paths(graph, weight)
    between, close = betweenness(graph, weight), closeness(graph, weight)
    for node in graph.nodes:
        shares = [node in p[1:-1] and 1 / len(ps) for _, ps in shortest.values() for p in ps]
        assert between[node] == pytest.approx(sum(shares) / 20)
        lengths = [length for (_, end), (length, _) in shortest.items() if end == node]
        assert close[node] == pytest.approx(float(len(lengths) ** 2 / (sum(lengths) or 1) / 5))


@given(graphs)
def test_reach_and_components_match_listing_every_path(graph):
    joined = shortest_paths(graph, None)
    assert local_reaching(graph) == {v: sum(s == v for s, _ in joined) / 5 for v in graph.nodes}
    groups = strongly_connected_components(graph)
    home = {node: number for number, group in enumerate(groups) for node in group}
    for a, b in permutations(graph.nodes, 2):
        assert (home[a] == home[b]) == ((a, b) in joined and (b, a) in joined)
    assert all(home[source] <= home[target] for source, target in graph.edges)


def test_weighted_reach_follows_busy_edges():
    graph = Digraph({("a", "b"): 8, ("b", "c"): 6, ("a", "c"): 1})
    assert local_reaching(graph, "count") == pytest.approx({"a": 15 / 10, "b": 6 / 10, "c": 0})


def test_small_cases_by_hand():
    assert local_reaching(CHAIN) == {"a": 1, "b": 0.5, "c": 0}
    assert betweenness(CHAIN) == {"a": 0, "b": 0.5, "c": 0}
    assert closeness(CHAIN) == pytest.approx({"a": 0, "b": 1 / 2, "c": 2 / 3})
    assert CHAIN.degrees() == {"a": 1, "b": 2, "c": 1}
    assert CHAIN.in_degrees() == {"a": 0, "b": 1, "c": 1}
    assert CHAIN.out_degrees() == {"a": 1, "b": 1, "c": 0}


@pytest.mark.parametrize("weight", list(LENGTH))
@pytest.mark.parametrize("metric", [betweenness, local_reaching, closeness])
def test_single_node_and_empty_graph(metric, weight):
    assert metric(Digraph({}, ["a"]), weight) == {"a": 0}
    assert metric(Digraph({("a", "a"): 2}), weight) == {"a": 0}
    assert metric(Digraph({}), weight) == {}


def test_float_lengths_tie_whatever_their_order():
    steps = zip(["sa", "ab", "bt", "sc", "cd", "dt"], [0.1, 0.2, 0.3, 0.3, 0.2, 0.1])
    graph = Digraph({tuple(pair): length for pair, length in steps})
    scores = betweenness(graph, "count", normalized=False)
    assert scores == {"s": 0, "a": 1.5, "b": 1.5, "c": 1.5, "d": 1.5, "t": 0}


def test_a_long_chain_needs_no_recursion():
    graph = Digraph({(node, node + 1): 1 for node in range(5000)})
    assert len(strongly_connected_components(graph)) == 5001
    assert local_reaching(graph)[1000] == 0.8


@pytest.mark.parametrize("seed", range(10))
def test_louvain_ends_on_a_cycle_of_equal_float_weights(seed):
    graph = Digraph({(node, (node + 1) % 6): 0.1 for node in range(6)})
    assert modularity(graph, louvain(graph, seed)) == pytest.approx(1 / 6)


@pytest.mark.parametrize("find", [louvain, label_propagation])
@given(graph=graphs)
def test_communities_are_a_partition_that_ignores_the_order_of_building(find, graph):
    communities = find(graph)
    assert sorted(sum(communities, [])) == graph.nodes
    assert find(Digraph(dict(reversed(graph.edges.items())), graph.nodes[::-1])) == communities


@pytest.mark.parametrize("find", [louvain, label_propagation])
def test_two_cliques_and_a_lone_node(find):
    edges = {pair: 5 for clique in ("abcd", "wxyz") for pair in permutations(clique, 2)}
    graph = Digraph({**edges, ("a", "w"): 1}, ["lone"])
    assert find(graph) == [list("abcd"), list("wxyz"), ["lone"]]
    assert find(Digraph({("a", "b"): 1, ("b", "a"): 1})) in ([["a", "b"]], [["a"], ["b"]])
    assert find(Digraph({})) == []


def test_label_propagation_joins_two_nodes():
    assert label_propagation(Digraph({("a", "b"): 1})) == [["a", "b"]]
    assert label_propagation(Digraph({("a", "b"): 1, ("b", "a"): 1})) == [["a", "b"]]


def test_modularity_by_hand():
    assert modularity(Digraph({("a", "b"): 1, ("c", "d"): 1}), ["ab", "cd"]) == 0.5


def test_the_trace_shows_path_counts():
    events = []
    with listen(events.append, "trace"):
        betweenness(CHAIN)
    assert events[0].data == {"source": "a", "paths": {"b": 1, "c": 1}, "totals": {"b": 1}}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Digraph({("a", "b"): 0}), "positive weight"),
        (lambda: Digraph({("a", "b"): float("nan")}), "positive weight"),
        (lambda: Digraph({("a", "b"): "1"}), "positive weight"),
        (lambda: betweenness(CHAIN, "weight"), "one of None, 'inverse', 'count'"),
        (lambda: local_reaching(CHAIN, "weight"), "one of None, 'inverse', 'count'"),
        (lambda: modularity(CHAIN, ["ab"]), "exactly one community"),
        (lambda: modularity(CHAIN, ["ab", "bc"]), "exactly one community"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(MinitreesError, match=message):
        mistake()


@pytest.mark.parametrize("metric", [betweenness, closeness, local_reaching])
def test_a_sample_of_sources_comes_near_the_exact_centrality(metric):
    draw = random.Random(0)
    ends = [[int(200 * draw.random() ** 2) for _ in "ab"] for _ in range(900)]
    graph = Digraph({(a, b): draw.uniform(1, 50) for a, b in ends})
    exact, estimate = metric(graph, "inverse"), metric(graph, "inverse", samples=80)
    assert metric(graph, "inverse", samples=200) == exact != estimate
    assert sum(abs(estimate[node] - exact[node]) for node in exact) < 0.25 * sum(exact.values())
