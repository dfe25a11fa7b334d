"""Predicate graphs and the graph algorithms, against the `dpg` package and networkx.

With `dpg` installed (pip install dpg), its two runs take most of the time.
"""

from __future__ import annotations

import contextlib
import io
import os
import random
import tempfile
from functools import partial

import minitrees as mt
from minitrees import graph as algorithms

from .harness import Row, peer, process, seconds


def everything(model, X, weight=None):
    """The graph and all that `dpg` computes of it."""
    graph = mt.PredicateGraph(model, X, decimals=6)
    graph.degrees(), graph.betweenness(weight), graph.local_reaching(weight)
    graph.communities(), graph.communities("propagation"), graph.constraints()
    return graph


def everything_by_dpg(forest, data):
    from dpg import DecisionPredicateGraph
    from joblib import parallel_config
    from metrics.graph import GraphMetrics
    from metrics.nodes import NodeMetrics

    names = list(map(str, data.target_names))
    config = {"dpg": {"default": {"perc_var": 0, "decimal_threshold": 6, "n_jobs": 1}}}
    quiet = io.StringIO()
    with contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
        builder = DecisionPredicateGraph(forest, list(data.feature_names), names, dpg_config=config)
        graph, nodes = builder.to_networkx(builder.fit(data.data))
        with parallel_config(backend="sequential"):
            GraphMetrics.extract_graph_metrics_lpa(graph, nodes, names)
        return NodeMetrics.extract_node_metrics(graph, nodes)


def size(graph):
    return f"{len(graph.nodes):,} nodes, {len(graph.edges):,} edges"


def sklearn_forest(name, trees):
    data = getattr(peer("sklearn.datasets"), f"load_{name}")()
    forest = peer("sklearn.ensemble").RandomForestClassifier(trees, random_state=42)
    return forest.fit(data.data, data.target), data


def against_dpg():
    for name, trees in ("breast_cancer", 100), ("digits", 20):
        forest, data = sklearn_forest(name, trees)
        rival = peer("dpg") and seconds(partial(everything_by_dpg, forest, data))
        for weight in None, "count":

            def ours(forest=forest, data=data, weight=weight):
                return everything(mt.from_sklearn(forest), data.data, weight)

            job = f"Convert, graph and all metrics: {name}, {trees} trees, weight={weight!r}"
            result = size(mt.PredicateGraph(mt.from_sklearn(forest), data.data, decimals=6))
            yield Row(job, seconds(ours), "dpg" if rival else "", rival, result=result)


def commands():
    with tempfile.TemporaryDirectory() as folder:
        command = "-m", "minitrees", "dpg", "--dir", folder
        cpu, peak = process(*command, "--ds", "iris", "--plot")
        yield Row("`minitrees dpg --ds iris --plot`", cpu, megabytes=peak)
        path, draw = os.path.join(folder, "noise.csv"), random.Random(0)
        with open(path, "w") as file:
            print(*"abcdefghij", "class", sep=",", file=file)
            for _ in range(1000):
                print(*(draw.random() for _ in range(10)), draw.choice("pq"), sep=",", file=file)
        cpu, peak = process(*command, "--ds", path, "--trees", 100, "--plot")
        yield Row("`minitrees dpg --plot`: 100 trees, 1,000 noisy rows", cpu, megabytes=peak)
        if peer("sklearn"):
            forest, _ = sklearn_forest("digits", 100)
            path = os.path.join(folder, "digits.json")
            mt.save(mt.from_sklearn(forest, mt.load_dataset("digits")[0].names), path)
            cpu, peak = process(*command, "--ds", "digits", "--model", path, "--t", 6)
            yield Row("`minitrees dpg`: digits, 100 scikit-learn trees", cpu, megabytes=peak)


def against_networkx():
    nx = peer("networkx")
    draw = random.Random(0)
    edges = {(draw.randrange(400), draw.randrange(400)): draw.randint(1, 50) for _ in range(2000)}
    graph, theirs = algorithms.Digraph(edges), nx and nx.DiGraph()
    if nx:
        theirs.add_weighted_edges_from((*edge, count) for edge, count in edges.items())
    for job, ours, rival in [
        ("Betweenness", algorithms.betweenness, lambda: nx.betweenness_centrality(theirs)),
        (
            "Weighted betweenness",
            partial(algorithms.betweenness, weight="count"),
            lambda: nx.betweenness_centrality(theirs, weight="weight"),
        ),
        ("Closeness", algorithms.closeness, lambda: nx.closeness_centrality(theirs)),
        ("Louvain", algorithms.louvain, lambda: nx.community.louvain_communities(theirs, seed=0)),
    ]:
        ours_took = seconds(partial(ours, graph))
        yield Row(
            f"{job}: {size(graph)}", ours_took, "networkx" if nx else "", nx and seconds(rival)
        )


def noisy_table(rows, columns=10, classes=3, categories=0):
    draw = random.Random(0)
    X = [[draw.random() for _ in range(columns)] for _ in range(rows)]
    y = [int(classes * (row[0] + row[1] + draw.random()) / 3) for row in X]
    return mt.Table([[*row, f"c{draw.randrange(categories or 1)}"] for row in X]), y


def shapes():
    def summary(X, y):
        model = mt.ForestClassifier(n_estimators=10).fit(X, y)

        def work():
            graph = mt.PredicateGraph(model, X)
            return graph.constraints(), graph.communities(), mt.draw(graph, format="svg")

        return seconds(work, repeats=1), size(mt.PredicateGraph(model, X))

    job = "Graph, constraints, communities and picture of 10 trees"
    (small, _), (large, result) = summary(*noisy_table(1000)), summary(*noisy_table(10_000))
    yield Row(f"{job}: 1,000 rows", small, growth=large / small, result=f"{result} at 10×")
    for shape, table in [
        ("2,000 columns", noisy_table(200, columns=2000)),
        ("50 classes", noisy_table(2000, classes=50)),
        ("1,000 categories", noisy_table(3000, categories=1000)),
    ]:
        took, result = summary(*table)
        yield Row(f"{job}: {shape}", took, result=result)


def run(data):
    if peer("sklearn"):
        yield from against_dpg()
    yield from commands()
    yield from against_networkx()
    yield from shapes()
