"""The iris graph of Arrighi, Pennella, Tavares and Barbon (2024)."""

import csv

import pytest

import minitrees as mt

pytest.importorskip("sklearn")


@pytest.fixture(scope="module")
def graph():
    from sklearn.datasets import load_iris
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import train_test_split

    iris = load_iris()
    X, _, y, _ = train_test_split(iris.data, iris.target, test_size=0.3, random_state=42)
    forest = RandomForestClassifier(5, random_state=42).fit(X, y)
    model = mt.from_sklearn(forest, feature_names=iris.feature_names, class_names=iris.target_names)
    return mt.PredicateGraph(model, X, min_path_share=0.001, decimals=2)


def test_size(graph):
    assert (len(graph.nodes), len(graph.edges)) == (45, 90)


def test_every_node_of_the_authors_table(graph, shared):
    with open(shared / "reference" / "dpg_iris_nodes.csv", newline="") as file:
        published = list(csv.DictReader(file))
    for column, values in {
        "Degree": graph.degrees(),
        "In degree nodes": graph.in_degrees(),
        "Out degree nodes": graph.out_degrees(),
        "Betweenness centrality": graph.betweenness("count"),
        "Local reaching centrality": graph.local_reaching("count"),
    }.items():
        expected = {row["Label"]: float(row[column]) for row in published}
        ours = {str(node): value for node, value in values.items()}
        assert ours == pytest.approx(expected, abs=1e-9), column
