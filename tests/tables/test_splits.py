"""Every split of a grown tree gains as much as the best that brute force finds."""

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from table_oracle import best_gain, column_for, gain, impurity, tables

import minitrees as mt
from minitrees.tree.binning import BinnedTable, count_ones
from minitrees.tree.criteria import CRITERIA, VARIANCE, Criterion
from minitrees.tree.fast import objective_for
from minitrees.tree.node import Objective
from minitrees.tree.quick_search import QuickSearch
from minitrees.tree.target import Target
from minitrees.tree.thresholds import ThresholdSearch

TASKS = [("variance", 0), ("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 4)]

BY_HAND = {
    "gini": lambda shares: 1 - sum(p * p for p in shares),
    "entropy": lambda shares: -sum(p * math.log2(p) for p in shares if p),
}


def fit(criterion, columns, targets, weights, **params):
    if criterion == "variance":
        return mt.TreeRegressor(prune=False, **params).fit(columns, targets, weights)
    return mt.TreeClassifier(criterion=criterion, prune=False, **params).fit(
        columns, targets, weights
    )


def check_every_node(model, criterion, columns, targets, weights, min_leaf=1, optimal=True):
    (tree,) = model.ensemble_.members
    members = model.node_members(columns)
    for node, children in enumerate(tree.children):
        rows, stats = members[node + 1], tree.stats[node]
        own = [targets[row] for row in rows]
        assert stats.size == len(rows) >= (min_leaf if node else 1)
        expected = impurity(criterion, own, [weights[row] for row in rows])
        assert stats.weight * stats.impurity == pytest.approx(expected, abs=1e-7)
        if optimal:
            best = best_gain(criterion, columns, targets, weights, rows, min_leaf)
            if children:
                parts = [members[child + 1] for child in children]
                assert gain(criterion, targets, weights, parts) == pytest.approx(best, abs=1e-7)
            else:
                assert best is None or len(set(own)) == 1


def draw_problem(data, classes, **table):
    columns = data.draw(tables(**table))
    answers = st.integers(0, classes - 1) if classes else st.integers(-20, 20).map(float)
    targets = data.draw(column_for(columns, answers))
    weighted = column_for(columns, st.sampled_from([0.25, 1.0, 3.5]))
    return columns, targets, data.draw(st.just([1.0] * len(targets)) | weighted)


@pytest.mark.parametrize(("criterion", "classes"), TASKS)
@pytest.mark.parametrize("plain", [False, True])
@given(data=st.data())
def test_exact_splits_are_the_best(criterion, classes, plain, data):
    # Under a leaf size, the best subset of categories need not be a cut in their order.
    min_leaf = data.draw(st.sampled_from([1, 1, 3]))
    kinds = ("few", "many") if min_leaf > 1 else ("few", "many", "text")
    columns, targets, weights = draw_problem(data, classes, kinds=kinds)
    given_as = BY_HAND.get(criterion, criterion) if plain else criterion
    model = fit(given_as, columns, targets, weights, min_samples_leaf=min_leaf)
    check_every_node(model, criterion, columns, targets, weights, min_leaf)


@pytest.mark.parametrize(("criterion", "classes"), TASKS[:3])
@pytest.mark.parametrize("params", [{"max_bins": 3, "bin_factor": 0}, {"extreme": True}], ids=str)
@given(data=st.data())
def test_rough_splits_route_rows_as_they_were_counted(criterion, classes, params, data):
    columns, targets, weights = draw_problem(data, classes)
    model = fit(criterion, columns, targets, weights, min_samples_leaf=2, **params)
    check_every_node(model, criterion, columns, targets, weights, 2, optimal=False)


def noisy_table(rows, classes, seed=0):
    rng = random.Random(seed)
    columns = {f"c{i}": [rng.gauss(0, 1) for _ in range(rows)] for i in range(4)}
    signal = [a * b + a + rng.gauss(0, 0.5) for a, b in zip(columns["c0"], columns["c1"])]
    columns["c2"] = [None if s > 1 and rng.random() < 0.5 else round(s) for s in signal]
    columns["c1"] = [None if rng.random() < 0.1 else value for value in columns["c1"]]
    return columns, [int(s * 2) % classes for s in signal] if classes else signal


@pytest.mark.parametrize(("criterion", "classes"), TASKS[1:])
def test_large_nodes_give_the_tree_of_the_plain_sweep(criterion, classes):
    columns, targets = noisy_table(3000, classes)
    quick = fit(criterion, columns, targets, None, max_depth=6)
    plain = fit(BY_HAND[criterion], columns, targets, None, max_depth=6)
    assert str(quick) == str(plain)


@pytest.mark.parametrize(("criterion", "classes"), TASKS[:3])
def test_bins_limit_the_thresholds_until_a_node_is_small(criterion, classes):
    values = [float(n) for n in range(400)]
    targets = [(n // 7) % (classes or 5) for n in range(400)]

    def fitted(bin_factor):
        return fit(criterion, {"x": values}, targets, None, max_bins=4, bin_factor=bin_factor)

    assert fitted(0).n_leaves_ == 4
    assert fitted(30).predict({"x": values}) == targets


@pytest.mark.parametrize(("name", "classes"), TASKS)
@pytest.mark.parametrize("bins", [4, 255])
@given(data=st.data())
def test_histograms_and_bisection_find_the_cut_of_the_plain_sweep(name, classes, bins, data):
    columns, targets, weights = draw_problem(data, classes, kinds=("few", "many"))
    weights = None if set(weights) == {1.0} else weights
    target = Target(targets, list(range(classes)) or None, weights)
    criterion, min_leaf = CRITERIA.get(name, VARIANCE), data.draw(st.sampled_from([1, 3]))
    plain = Objective(target, criterion, min_leaf)
    quick = objective_for(target, criterion, min_leaf)
    by_codes = QuickSearch(quick)
    by_codes.sweep_below = by_codes.coded_from = 0
    for column in BinnedTable(mt.Table(columns), bins).columns:
        gains = []
        for objective, search in (plain, ThresholdSearch()), (quick, by_codes):
            node = objective.root(range(len(targets)))
            numeric = hasattr(column, "keys")  # a column with no value at all is not
            found = numeric and node.measure().impurity and search.best(node, column)
            gains.append(found.gain if found else -1)
        assert gains[0] == pytest.approx(gains[1], abs=1e-7)


def errors(shares):
    return 1 - max(shares)


# Gini prefers `b`, which leaves one side pure; `a` makes fewer errors.
DISPUTED = {
    "a": ["x"] * 30 + ["y"] * 10 + ["x"] * 10 + ["y"] * 30,
    "b": ["x"] * 21 + ["y"] * 19 + ["x"] * 40,
}


@pytest.mark.parametrize(
    "model",
    [
        mt.TreeClassifier(max_depth=1),
        mt.ID3Classifier(max_depth=1),
        mt.ForestClassifier(n_estimators=2, max_depth=1, max_features=None, bootstrap=False),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_new_criterion_never_runs_as_gini(model, monkeypatch):
    labels = [0] * 40 + [1] * 40
    by_totals = Criterion(lambda totals, weight: 1 - max(totals) / weight)
    monkeypatch.setitem(CRITERIA, "errors", by_totals)
    for criterion, chosen in ("gini", "b"), (errors, "a"), ("errors", "a"):
        model.set_params(criterion=criterion).fit(DISPUTED, labels)
        assert model.selected_features_ == [chosen]


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        ("gain", "must be one of 'gini'"),
        (lambda shares: None, "must return a finite number"),
        (lambda shares: math.nan, "must return a finite number"),
        (lambda shares: -max(shares), "not negative"),
        (max, "must return 0 when all cases have one class"),
        (lambda shares: -sum(p * math.log(p) for p in shares), "failed on the class shares"),
    ],
)
def test_a_faulty_criterion_is_refused(criterion, message):
    with pytest.raises(ValueError, match=message):
        mt.TreeClassifier(criterion=criterion).fit([[1], [2], [3]], list("abb"))


def test_many_categories_and_many_classes():
    codes = [f"k{n % 300}" for n in range(1500)]
    labels = [n % 300 % 3 for n in range(1500)]
    model = mt.TreeClassifier(categorical=True).fit({"code": codes}, labels)
    assert model.n_leaves_ == 3
    assert model.predict({"code": codes}) == labels


def test_count_ones_past_the_checksums_modulus():
    assert count_ones(b"\1" * 200_000 + b"\0\1") == 200_001


@pytest.mark.parametrize("model", [mt.TreeClassifier, mt.TreeRegressor])
def test_of_equal_cuts_the_first_column_and_the_lowest_threshold_win(model):
    columns = {"first": [1, 2, 3, 4], "twin": [1, 2, 3, 4]}
    rules = model(max_depth=1, prune=False).fit(columns, [1, 0, 0, 1]).rules()
    assert str(rules[0].premises[0]) == "first <= 1.5"


def test_extreme_cuts_are_spread_evenly_over_the_range():
    forest = mt.ForestClassifier(n_estimators=400, extreme=True, bootstrap=False)
    cuts = [tree.predicates[1].high for tree in forest.fit([[10], [20]], [0, 1]).ensemble_.members]
    for quarter in range(4):
        assert 70 < sum(0 <= (cut - 10) / 2.5 - quarter < 1 for cut in cuts) < 130


def test_large_nodes_respect_the_drawn_columns():
    columns, targets = noisy_table(1000, classes=2)
    stumps = (mt.TreeClassifier(max_features=1, max_depth=1, random_state=s) for s in range(12))
    roots = {
        stump.set_params(prune=False).fit(columns, targets).selected_features_[0]
        for stump in stumps
    }
    assert len(roots) >= 3


def test_gain_ratio_takes_a_lone_candidate():
    model = mt.TreeClassifier(criterion="gain_ratio", prune=False)
    assert model.fit([[1], [2], [3]], list("abb")).n_leaves_ == 2


def test_a_model_with_its_own_criterion_is_saved_without_it(tmp_path):
    labels = [0] * 40 + [1] * 40
    model = mt.TreeClassifier(criterion=lambda shares: 1 - max(shares)).fit(DISPUTED, labels)
    mt.save(model, tmp_path / "model.json")
    loaded = mt.load(tmp_path / "model.json")
    assert str(loaded) == str(model)
    with pytest.raises(ValueError, match="left out of the model file"):
        loaded.fit(DISPUTED, labels)


@pytest.mark.parametrize("criterion", ["entropy", "gain_ratio"])
def test_id3_on_numbers_is_the_binary_tree_of_its_criterion(criterion):
    columns, targets = noisy_table(1500, classes=2)
    id3 = mt.ID3Classifier(criterion=criterion, max_depth=5).fit(columns, targets)
    assert str(id3) == str(fit(criterion, columns, targets, None, max_depth=5))
