"""Pictures of predicate graphs, as Chromium and Graphviz see them."""

import shutil
import subprocess
from itertools import combinations

import pytest

import minitrees as mt

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
BOXES = "shapes => shapes.map(s => s.getBoundingClientRect().toJSON()).filter(box => box.width)"


def iris_graph(trees, decimals=None):
    X, y = mt.load_dataset("iris")
    return mt.PredicateGraph(mt.ForestClassifier(n_estimators=trees).fit(X, y), X, 0, decimals)


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 1 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 1


def test_no_labels_overlap_on_iris():
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program, args=QUIET).new_page()
        for trees, decimals, most in (5, None, None), (20, None, None), (20, 2, 200), (20, 0, None):
            page.set_content(mt.draw(iris_graph(trees, decimals), format="svg", max_nodes=most))
            for shapes in "text", ".node > title + rect, .edge text":
                boxes = page.eval_on_selector_all(shapes, BOXES)
                assert len(boxes) > 50
                assert not any(overlap(a, b) for a, b in combinations(boxes, 2))


def test_graphviz_reads_every_node_and_edge():
    program = shutil.which("dot") or pytest.skip("needs Graphviz's dot on the PATH")
    graph = iris_graph(3)
    source = mt.draw(graph, format="dot", max_nodes=len(graph.nodes))
    done = subprocess.run([program, "-Tplain"], input=source, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("\nnode ") == len(graph.nodes)
    assert done.stdout.count("\nedge ") == len(graph.edges)
