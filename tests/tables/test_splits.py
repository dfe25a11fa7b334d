"""Every split of a grown tree gains as much as the best that brute force finds."""

import math
import random
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from table_oracle import best_gain, column_for, gain, impurity, tables

import minitrees as mt
from minitrees.tree.tables import sheet, thresholds
from minitrees.tree.tables.sweeps import out_of_reach
from minitrees.tree.tables.tallies import count_ones

TASKS = [("variance", 0), ("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 4)]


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
        rows, summary = members[node + 1], tree.stats[node]
        own = [targets[row] for row in rows]
        assert summary.size == len(rows) >= (min_leaf if node else 1)
        expected = impurity(criterion, own, [weights[row] for row in rows])
        assert summary.weight * summary.impurity == pytest.approx(expected, abs=1e-7)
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
@pytest.mark.parametrize("path", ["sorted rows", "codes", "opened bins"])
@given(data=st.data())
def test_exact_splits_are_the_best(criterion, classes, path, data):
    # Under a leaf size, the best subset of categories need not be a cut in their order.
    min_leaf = data.draw(st.sampled_from([1, 1, 3]))
    kinds = ("few", "many") if min_leaf > 1 else ("few", "many", "text")
    columns, targets, weights = draw_problem(data, classes, kinds=kinds)
    limit = math.inf if path == "sorted rows" else 0
    with (
        mock.patch.object(sheet.Sheet, "_sweep_limit", lambda self: limit),
        mock.patch.object(sheet, "MOST_BINS", 4 if path == "opened bins" else 255),
        mock.patch.object(thresholds, "_FEW_CODES", 3),
    ):
        model = fit(criterion, columns, targets, weights, min_samples_leaf=min_leaf)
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
    with (
        mock.patch.object(sheet.Sheet, "_sweep_limit", lambda self: math.inf),
        mock.patch.object(thresholds, "out_of_reach", lambda *_: False),
    ):
        plain = fit(criterion, columns, targets, None, max_depth=6)
    assert str(quick) == str(plain)


@pytest.mark.parametrize(("criterion", "classes"), TASKS[:3])
def test_bins_limit_the_thresholds_until_a_node_is_small(criterion, classes):
    values = [float(n) for n in range(400)]
    targets = [(n // 7) % (classes or 5) for n in range(400)]

    def fitted(bin_factor):
        return fit(criterion, {"x": values}, targets, None, max_bins=4, bin_factor=bin_factor)

    assert fitted(0).n_leaves_ == 4
    assert fitted(30).predict({"x": values}) == targets


@given(st.lists(st.integers(0, 2), min_size=2, max_size=60), st.floats(0, 30))
def test_strides_never_pass_a_cut_that_beats_the_bar(labels, bar):
    labels = sorted(labels[::2]) + labels[1::2]  # so that some cuts gain much
    rows, ones = list(range(len(labels))), [1] * len(labels)
    best = max(gain("gini", labels, ones, [rows[:cut], rows[cut:]]) for cut in rows[1:])
    counts = [labels.count(label) for label in range(3)]
    assert not out_of_reach(bytes(labels), counts, min(bar, best - 1e-9), 1)
    assert out_of_reach(bytes(labels), counts, best + 2.001, 1)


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
