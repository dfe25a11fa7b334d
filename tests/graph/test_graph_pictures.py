import random
import xml.etree.ElementTree as ET
from functools import partial

import pytest

import minitrees as mt

SVG = "{http://www.w3.org/2000/svg}"
FORMATS = [partial(mt.draw, format=format) for format in ("svg", "dot", "mermaid", "text")]
graph_svg, graph_dot, graph_mermaid, graph_text = FORMATS


def forest_graph(name, trees, **options):
    X, y = mt.load_dataset(name)
    return mt.PredicateGraph(mt.ForestClassifier(n_estimators=trees).fit(X, y), X, **options)


def groups(picture, kind):
    return [g for g in ET.fromstring(picture).iter(f"{SVG}g") if g.get("class") == kind]


def nodes_by_label(picture):
    return {g.find(f"{SVG}title").text.split("\n")[0]: g for g in groups(picture, "node")}


def test_a_small_graph_is_drawn_whole_with_its_counts_and_metrics():
    graph = forest_graph("iris", 3, decimals=0)
    assert any(source == target for source, target in graph.edges)
    picture = graph_svg(graph, color="betweenness", weight="inverse")
    drawn = nodes_by_label(picture)
    for node, value in graph.betweenness("inverse").items():
        group = drawn.pop(str(node))
        tooltip = dict(line.split(": ") for line in group.find(f"{SVG}title").text.split("\n")[1:])
        assert float(tooltip["Betweenness centrality"]) == pytest.approx(value, rel=0.01)
        assert group.find(f"{SVG}rect").get("fill") == group.get("data-fill-betweenness")
        assert (group.find(f"{SVG}text").get("font-weight") == "bold") == (node in graph.outcomes)
    assert not drawn and "Shown" not in picture
    counts = [int(g.find(f"{SVG}text").text) for g in groups(picture, "edge")]
    assert sorted(counts) == sorted(graph.edges.values())
    visible = [g.get("data-color") for g in groups(picture, "legend") if not g.get("display")]
    assert visible == ["betweenness"]
    assert graph_dot(graph).count(" -> ") == graph_mermaid(graph).count("-->") == len(graph.edges)


@pytest.fixture(scope="module")
def large_graph():
    """Forests grown on noise have more nodes than can be measured quickly."""
    draw = random.Random(0)
    X = [[draw.random() for _ in range(10)] for _ in range(1000)]
    y = [draw.choice("abc") for _ in X]
    return mt.PredicateGraph(mt.ForestClassifier(n_estimators=15, bootstrap=True).fit(X, y), X)


@pytest.mark.parametrize("draw", FORMATS)
def test_a_large_graph_says_what_is_left_out(draw, large_graph):
    graph = large_graph
    picture = draw(graph, max_nodes=12)
    assert f" 12 of {len(graph.nodes):,} nodes" in picture
    assert f"estimated from {graph.samples} random" in picture


def test_dashed_edges_count_the_paths_that_end_in_a_class():
    X = [[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)]
    graph = mt.PredicateGraph(mt.TreeClassifier(prune=False).fit(X, [*"abbbbbbb"]), X)
    assert "- -> Class a  (1)" in graph_text(graph, max_nodes=6)


@pytest.mark.parametrize("draw", FORMATS)
def test_one_node_and_none(draw):
    assert "Class a" in draw(mt.PredicateGraph(mt.TreeClassifier().fit([[1]], ["a"]), [[1]]))
    assert "No path is left" in draw(forest_graph("iris", 2, min_path_share=1))


def test_names_stay_text():
    name, label = '<b>"x"\\ &amp;', "</text>\x1b]]>\n"
    X = {name: [1, 2, 3, 4]}
    graph = mt.PredicateGraph(mt.ID3Classifier().fit(X, [label, label, "b", "b"]), X)
    labels = {f"{name} <= 2.5", f"{name} > 2.5", "Class </text>\\x1b]]>\\n", "Class b"}
    assert set(nodes_by_label(graph._repr_svg_())) == labels
    assert '"<b>\\"x\\"\\\\ &amp;amp; <= 2.5"' in graph_dot(graph)
    assert "<b>" not in graph_mermaid(graph)
    assert not any("\x1b" in draw(graph) for draw in FORMATS)


def test_one_case_is_drawn_alone():
    view = forest_graph("iris", 3).for_case([6, 3, 5, 1.6])
    assert set(nodes_by_label(graph_svg(view))) == {str(n) for path in view.routes for n in path}
