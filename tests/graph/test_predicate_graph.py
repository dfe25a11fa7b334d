import math
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from minitrees.tree.tree import Tree

rows = st.fixed_dictionaries(
    {
        "x": st.sampled_from([None, 0, 1, 2, 3, 5]),
        "y": st.integers(-3, 3),
        "colour": st.sampled_from([None, "red", "green", "blue"]),
    }
)
tables = st.lists(st.tuples(rows, st.sampled_from("abc")), min_size=1, max_size=30)
models = st.sampled_from(
    [
        mt.TreeClassifier(prune=False),
        mt.ID3Classifier(),
        mt.RulesetClassifier(),
        mt.BaggingClassifier(n_estimators=3),
        mt.ForestClassifier(n_estimators=4),
    ]
)


def fitted(model, table):
    X, y = map(list, zip(*table))
    return mt.clone(model, threshold=0.3 if len(set(y)) == 2 else None).fit(X, y), X


def walk(ensemble, member, case):
    """A case's predicates and class in one member, found by asking each predicate."""
    for outcome in member.leaves:
        path = member.path(outcome)
        if all(predicate.holds(case) for predicate in path):
            if not path and not isinstance(member, Tree) and outcome:
                path = ["otherwise"]
            return path, ensemble.decide(ensemble.leaf_scores(member, outcome))
    raise AssertionError("no leaf")


def traced(model, X):
    """The labels on every (case, member) path."""
    ensemble = model.ensemble_
    walks = (walk(ensemble, member, case) for case in X for member in ensemble.members)
    return [(*map(str, path), f"Class {label}") for path, label in walks]


def by_label(graph):
    return {(str(source), str(target)): count for (source, target), count in graph.edges.items()}


@given(models, tables, st.sampled_from([0, 0.05, 0.25]))
def test_edges_count_the_paths_of_traced_rows(model, table, share):
    model, X = fitted(model, table)
    paths = traced(model, X)
    kept = [path for path in paths if paths.count(path) / len(paths) >= share]
    graph = mt.PredicateGraph(model, X, min_path_share=share, decimals=6)
    assert by_label(graph) == Counter(step for path in kept for step in zip(path, path[1:]))
    assert {str(node): n for node, n in graph.paths.items()} == Counter(sum(kept, ()))
    assert graph.share_kept == len(kept) / len(paths)
    lost = {path[-1] for path in paths} - {path[-1] for path in kept}
    assert {f"Class {label}" for label in graph.removed_classes} == lost
    assert all(name in str(graph) for name in lost)


def meets(constraint, case):
    for feature, bound in constraint.bounds.items():
        value = case[feature]
        if value is None:
            passes = feature in constraint.missing
        else:
            passes = value in bound if isinstance(bound, set) else bound[0] < value <= bound[1]
        if not passes:
            return False
    return True


@given(models, tables, st.sampled_from([1, 0.8, 0.3]))
def test_constraints_hold_and_report_what_is_measured(model, table, coverage):
    model, X = fitted(model, table)
    predictions = model.predict(X)
    constraints = mt.PredicateGraph(model, X, 0.2, decimals=0).constraints(coverage)
    assert set(constraints) == set(predictions)
    for label, constraint in constraints.items():
        inside = [guess for case, guess in zip(X, predictions) if meets(constraint, case)]
        assert constraint.coverage == inside.count(label) / predictions.count(label) >= coverage
        assert constraint.precision == inside.count(label) / len(inside)
        assert constraint.base_rate == predictions.count(label) / len(X)
        assert sum(all(p.holds(case) for p in constraint.premises) for case in X) == len(inside)


@given(models, tables)
def test_bounds_are_the_tightest_that_the_paths_offer(model, table):
    model, X = fitted(model, table)
    ensemble, predictions = model.ensemble_, model.predict(X)
    walks = [walk(ensemble, member, case) for case in X for member in ensemble.members]
    for label, constraint in mt.PredicateGraph(model, X).constraints().items():
        tests = [p for path, end in walks if end == label for p in path if p != "otherwise"]
        ends = [e for p in tests if p.feature == "y" for e in (p.low, p.high)]
        values = [case["y"] for case, guess in zip(X, predictions) if guess == label]
        low = max([-math.inf, *(end for end in ends if end < min(values))])
        high = min([math.inf, *(end for end in ends if end >= max(values))])
        assert constraint.bounds.get("y", (-math.inf, math.inf)) == (low, high)


@pytest.mark.parametrize("name", [n for n, d in mt.DATASETS.items() if d.task == "classify"])
def test_constraints_cover_every_bundled_set(name):
    X, y = mt.load_dataset(name)
    kind = mt.GrammarForestClassifier if X.schema.series else mt.ForestClassifier
    model = kind(n_estimators=5).fit(X, y)
    constraints = mt.PredicateGraph(model, X).constraints()
    assert any(constraint.premises for constraint in constraints.values())
    for row, label in enumerate(model.predict(X)):
        constraint = constraints[label]
        assert constraint.coverage == 1
        if X.schema.series:
            assert all(premise.formula.holds(X)[row] for premise in constraint.premises)
        else:
            assert meets(constraint, X.row(row))


def test_less_coverage_buys_precision():
    X, y = mt.load_dataset("breast_cancer")
    graph = mt.PredicateGraph(mt.ForestClassifier(n_estimators=5).fit(X, y), X)
    for full, core in zip(graph.constraints().values(), graph.constraints(0.9).values()):
        assert 0.9 <= core.coverage < 1 and core.precision > full.precision
        for feature, (low, high) in full.bounds.items():
            assert low <= core.bounds[feature][0] < core.bounds[feature][1] <= high


def test_rounding_merges_labels_but_routes_by_the_real_thresholds():
    X = [[0.1], [0.2], [0.3], [0.4]]
    model = mt.TreeClassifier(prune=False).fit(X, list("aabb"))
    graph = mt.PredicateGraph(model, X, decimals=0)
    assert by_label(graph) == {("x0 <= 0", "Class a"): 2, ("x0 > 0", "Class b"): 2}
    assert graph.constraints()["a"].bounds == {"x0": (-math.inf, 0.25)}


@pytest.mark.parametrize(
    ("scale", "label"), [(1, "x0 <= 0.123"), (1e6, "x0 <= 123000"), (1e-6, "x0 <= 1.23e-07")]
)
def test_default_rounding_follows_the_range(scale, label):
    X = [[value * scale] for value in (0, 0.123411, 0.123413, 1)]
    model = mt.TreeClassifier(prune=False).fit(X, list("aabb"))
    assert (label, "Class a") in by_label(mt.PredicateGraph(model, X))


def test_regression_paths_end_in_bands():
    X, y = mt.load_dataset("diabetes")
    model = mt.ForestRegressor(n_estimators=3, max_depth=5).fit(X, y)
    graph = mt.PredicateGraph(model, X)
    assert len(graph.outcomes) == 4
    assert all(0.15 < graph.paths[band] / graph.n_paths < 0.35 for band in graph.outcomes)
    for (low, high), constraint in graph.constraints().items():
        assert constraint.support == sum(low < value <= high for value in model.predict(X))
    assert graph.for_case(X.row(0)).prediction == model.predict_one(X.row(0))


@pytest.mark.parametrize(
    ("model", "y", "label"),
    [(mt.TreeClassifier(), "a", "Class a"), (mt.ForestRegressor(n_estimators=2), 0.1, "Any value")],
)
def test_a_single_leaf(model, y, label):
    graph = mt.PredicateGraph(model.fit([[1]], [y]), [[1]])
    assert (list(map(str, graph.nodes)), graph.edges) == ([label], {})
    assert list(graph.betweenness().values()) == list(graph.local_reaching().values()) == [0]
    assert graph.communities() == [graph.nodes]
    assert "coverage 100%" in str(graph.constraints())
    assert "always" in str(graph.for_case([1]))


@pytest.mark.parametrize("method", ["outcome", "propagation", "louvain"])
def test_communities_are_tied_to_classes(method):
    X, y = mt.load_dataset("iris")
    graph = mt.PredicateGraph(mt.ForestClassifier(n_estimators=10).fit(X, y), X)
    communities = graph.communities(method)
    assert Counter(node for group in communities for node in group) == Counter(graph.nodes)
    assert {group.outcome.outcome for group in communities} == set(y)
    (setosa,) = (group for group in communities if graph.outcomes[0] in group)
    assert setosa.outcome == graph.outcomes[0] and setosa.share > 0.5
    assert "petal" in str(setosa.main[0]) and "<=" in str(setosa.main[0])


@given(models, tables)
def test_one_case_follows_its_paths(model, table):
    model, X = fitted(model, table)
    graph = mt.PredicateGraph(model, X, decimals=6)
    view = graph.for_case(X[0])
    paths = traced(model, X[:1])
    assert [tuple(map(str, route)) for route in view.routes] == paths
    assert view.votes == Counter(path[-1][-1] for path in paths)
    assert view.prediction == model.predict_one(X[0])
    assert view.edges.keys() <= graph.edges.keys()


def test_the_heaviest_part_keeps_the_classes_and_the_busiest_predicates():
    X, y = mt.load_dataset("wine")
    graph = mt.PredicateGraph(mt.ForestClassifier(n_estimators=10).fit(X, y), X)
    part = graph.heaviest(20)
    assert len(part.nodes) == 20 and set(graph.outcomes) < set(part.nodes)
    left_out = set(graph.nodes) - set(part.nodes)
    assert min(part.paths.values()) >= max(graph.paths[node] for node in left_out)
    assert part.edges == {e: n for e, n in graph.edges.items() if not left_out.intersection(e)}


def test_temporal_formulas_are_nodes():
    draw = random.Random(0)
    X = [{"a": [draw.random() + 5 * (i % 2) * (t == 3) for t in range(8)]} for i in range(20)]
    model = mt.GrammarForestClassifier(n_estimators=4).fit(X, ["calm", "spike"] * 10)
    graph = mt.PredicateGraph(model, X, decimals=30)
    steps = (step for path in traced(model, X) for step in zip(path, path[1:]))
    assert by_label(graph) == Counter(steps)
    assert graph.for_case(X[1]).prediction == "spike"
    assert graph.constraints()["spike"].precision == 1


def test_a_tree_over_a_thousand_levels_deep():
    X = [[x] for x in range(1200)]
    model = mt.TreeClassifier(prune=False).fit(X, [x % 2 for x in range(1200)])
    graph = mt.PredicateGraph(model, X, min_path_share=1e-9, decimals=1)
    assert len(graph.nodes) == 2400 and graph.share_kept == 1


def loans(rate):
    """Of 2,000 loans, 5% fail, but the 60 that are flagged fail at this rate."""
    draw = random.Random(0)
    X = [
        {"flag": "yes" if i < 60 else "no", "a": draw.random(), "b": draw.random()}
        for i in range(2000)
    ]
    return X, [
        "bad" if i < 60 * rate or (i >= 60 and draw.random() < 0.05) else "good"
        for i in range(2000)
    ]


def test_a_rare_predicate_that_leads_to_the_rare_class_is_drawn_and_reported(tmp_path):
    X, y = loans(0.9)
    forest = mt.ForestClassifier(n_estimators=10).fit(X, y)
    graph = mt.PredicateGraph(forest, X)
    assert "flag = yes" not in map(str, graph.heaviest(8).nodes)
    assert "flag = yes" in mt.draw(graph, max_nodes=8)
    mt.report(forest, tmp_path / "r.html", train=(X, y), held_out=False)
    section = (tmp_path / "r.html").read_text().split("What leads to")[1]
    assert "flag is yes" in section and "54 of 60" in section
    assert f"{y.count('bad')} of 2,000" in section


def test_a_model_that_never_picks_the_rare_class_still_shows_its_risk():
    X, y = loans(0.4)
    tree = mt.TreeClassifier(max_depth=1).fit(X, y)
    assert set(tree.predict(X)) == {"good"}
    graph = mt.PredicateGraph(tree, X)
    assert by_label(graph) == {("flag = yes", "Class bad"): 60, ("flag = no", "Class good"): 1940}
    assert "never predicts bad" in str(graph)
    assert list(graph.constraints()) == [graph.for_case(X[0]).prediction] == ["good"]
    strict = mt.PredicateGraph(mt.clone(tree, threshold=0.5).fit(X, y), X)
    assert {target for _, target in by_label(strict)} == {"Class good"}


@pytest.mark.parametrize("model", [mt.ScorecardClassifier(), mt.ScorecardRegressor()])
def test_paths_through_points_end_in_the_whole_models_prediction(model):
    X, y = mt.load_dataset("iris" if "Class" in repr(model) else "diabetes")
    predictions, graph = model.fit(X, y).predict(X), mt.PredicateGraph(model, X)
    for end in graph.outcomes:
        band = end.outcome
        cases = sum(
            p == band if isinstance(p, str) else band[0] < p <= band[1] for p in predictions
        )
        assert graph.paths[end] == cases * len(model.ensemble_.members) > 0


def test_constraints_name_no_category_that_no_test_names():
    X = {"town": ["Ayr"] * 30 + ["Bath"] * 20 + ["Cork"] * 20 + ["Deal"] * 20}
    model = mt.TreeClassifier().fit(X, ["a"] * 30 + ["b"] * 60)
    constraints = mt.PredicateGraph(model, X).constraints()
    assert constraints["b"].bounds == {"town": {"Bath", "Cork", "Deal"}}
    assert "Bath" not in str(model) + str(constraints) and constraints["b"].precision == 1


def test_mistakes_are_named():
    model = mt.TreeClassifier().fit([[1], [2]], ["a", "b"])
    for mistake, message in [
        (lambda: mt.PredicateGraph(mt.TreeClassifier(), [[1]]), "not fitted"),
        (lambda: mt.PredicateGraph("model.json", [[1]]), "trees or rules"),
        (lambda: mt.PredicateGraph(model, []), "at least one case"),
        (lambda: mt.PredicateGraph(model, [[1]], min_path_share=5), "min_path_share"),
        (lambda: mt.PredicateGraph(model, [[1]], decimals=0.5), "decimals"),
        (lambda: mt.PredicateGraph(model, [[1]]).constraints(0), "coverage"),
        (lambda: mt.from_sklearn(model), "not a TreeClassifier"),
    ]:
        with pytest.raises(mt.MinitreesError, match=message):
            mistake()
