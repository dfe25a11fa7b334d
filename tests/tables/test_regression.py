import itertools
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from table_oracle import column_for, tables

import minitrees as mt
from minitrees.tree.pruning import prune_by_cost
from minitrees.tree.tuning import weakest_links


def noisy_wave(rows, seed, noise=0.5):
    rng = random.Random(seed)
    X = [[rng.uniform(0, 6), rng.random()] for _ in range(rows)]
    return X, [math.sin(x) + rng.gauss(0, noise) for x, _ in X]


def test_a_blend_by_hand():
    # The tree is ((0, 1), (10, 12)). From x = 1, the other branches lead to 1 and then to 10.
    X, y = [[1], [2], [3], [4]], [0, 1, 10, 12]
    model = mt.TreeRegressor(regularization=0.5).fit(X, y)
    assert model.predict_one([1]) == pytest.approx((0 + 0.5 * 1 + 0.25 * 10) / 1.75)
    assert model.predict([[4]]) == [pytest.approx((12 + 0.5 * 10 + 0.25 * 1) / 1.75)]
    assert model.set_params(max_height=1).fit(X, y).predict_one([1]) == pytest.approx(0.5 / 1.5)
    assert model.set_params(max_height=0).fit(X, y).predict(X) == y


def test_blending_and_pruning_both_beat_a_full_tree_on_noise():
    train, test = noisy_wave(400, 0), noisy_wave(400, 1, noise=0)
    full, pruned = mt.TreeRegressor(prune=False).fit(*train), mt.TreeRegressor().fit(*train)
    blended = mt.TreeRegressor(regularization="auto").fit(*train)
    assert full.score(*test) < 0.6 and pruned.score(*test) > 0.85 and blended.score(*test) > 0.85
    assert pruned.n_leaves_ < 15 and blended.n_leaves_ == 400
    assert blended.regularization_ > 0.5 and pruned.regularization_ == 0


def test_clean_steps_are_neither_blended_nor_pruned():
    X = [[n % 5] for n in range(100)]
    model = mt.TreeRegressor(regularization="auto").fit(X, [x * x for (x,) in X])
    assert (model.regularization_, model.n_leaves_) == (0, 5)


def prunings(tree, node=0):
    """The leaves of every way to prune the tree."""
    below = itertools.product(*(prunings(tree, child) for child in tree.children[node]))
    return [[node]] + [sum(parts, []) for parts in below if parts]


def full_tree(data):
    columns = data.draw(tables(max_rows=10))
    targets = data.draw(column_for(columns, st.integers(0, 30)))
    return mt.TreeRegressor(prune=False).fit(columns, targets).ensemble_.members[0]


@given(data=st.data(), alpha=st.floats(0, 30))
def test_cost_complexity_pruning_finds_the_cheapest_subtree(data, alpha):
    tree = full_tree(data)

    def cost(tree, leaves):
        error = sum(tree.stats[leaf].size * tree.stats[leaf].impurity for leaf in leaves)
        return error / tree.stats[0].size + alpha * len(leaves)

    pruned = prune_by_cost(tree, alpha)
    best = min(cost(tree, leaves) for leaves in prunings(tree))
    assert cost(pruned, pruned.leaves) == pytest.approx(best)


@given(data=st.data())
def test_weakest_links_trace_the_whole_pruning_path(data):
    tree = full_tree(data)
    errors = [float(summary.size**2) for summary in tree.stats]
    links = weakest_links(tree, errors)
    for alpha in [price * factor + 1e-9 for price, _ in links for factor in (0.999, 1.001)]:
        pruned = prune_by_cost(tree, alpha)
        expected = sum(pruned.stats[leaf].size ** 2 for leaf in pruned.leaves)
        assert errors[0] - sum(saved for price, saved in links if price > alpha) == expected


def test_a_penalty_keeps_to_the_features_in_use():
    rng = random.Random(0)
    signal = [rng.random() for _ in range(200)]
    X = [[s + rng.gauss(0, 0.01) for _ in range(6)] for s in signal]
    labels = [int(s * 4) for s in signal]
    for model, y in [
        (mt.TreeRegressor(max_depth=4, prune=False), signal),
        (mt.TreeClassifier(prune=False), labels),
        (mt.ForestClassifier(n_estimators=10, max_features=None, max_depth=2, n_jobs=2), labels),
    ]:
        free = len(model.fit(X, y).selected_features_)
        assert len(model.set_params(penalty=0.9).fit(X, y).selected_features_) <= 2 < free


def test_a_large_table_is_pruned_well():
    rng = random.Random(0)
    X = [[rng.random(), rng.random()] for _ in range(45_000)]
    noise = [rng.gauss(0, 1) for _ in X]
    assert mt.TreeRegressor(max_depth=4).fit(X, noise).n_leaves_ == 1
    step = [error + (x > 0.5) for error, (x, _) in zip(noise, X)]
    assert mt.TreeRegressor(max_depth=4).fit(X, step).n_leaves_ == 2


def assert_weights_change_no_test(model, X, y):
    """A table with weights is swept row by row, and a large one without them is bounded first."""
    bounded = [rule.premises for rule in model.fit(X, y).rules()]
    assert bounded == [rule.premises for rule in model.fit(X, y, [2] * len(y)).rules()]


@pytest.mark.parametrize("seed, fewest", [(0, 1), (1, 1), (2, 30)])
def test_ruling_out_columns_by_bounds_changes_no_tree(seed, fewest):
    rng = random.Random(seed)
    X = [
        [rng.random(), rng.random(), rng.randrange(5), rng.choice("abc"), rng.random()]
        for _ in range(20_000)
    ]
    y = [x[0] * x[2] + (x[3] == "a") + rng.gauss(0, 1) ** (1 + 2 * seed) for x in X]
    X[0][4] = None
    model = mt.TreeRegressor(max_depth=4, min_samples_leaf=fewest, prune=False)
    assert_weights_change_no_test(model, X, y)


@pytest.mark.parametrize(
    "scaled", [lambda v: 1e12 + v, lambda v: v * 1e-90, round, lambda v: 1e25 if v > 4 else v]
)
def test_bounds_hold_for_targets_of_any_size(scaled):
    rng = random.Random(0)
    X = [[round(rng.random(), 3), rng.random(), rng.randrange(2)] for _ in range(20_000)]
    y = [scaled(4 * (a > 0.99) + b * c + rng.gauss(0, 1)) for a, b, c in X]
    model = mt.TreeRegressor(max_depth=4, prune=False)
    assert_weights_change_no_test(model, X, y)
