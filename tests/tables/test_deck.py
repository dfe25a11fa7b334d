"""The default forest, whose trees are dealt their tests from a deck."""

import math
from random import Random
from statistics import fmean, pvariance

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitrees as mt


def cases(size, width, answer, seed=0, draw=Random.random):
    rng = Random(seed)
    X = [[draw(rng) for _ in range(width)] for _ in range(size)]
    return X, [answer(*row) for row in X]


def reaching(forest, X, number):
    """The rows at each node, found by asking each predicate about each row."""
    tree, table = forest.ensemble_.members[number], forest._conform(X)
    rows = [range(len(table))]
    for parent, test in zip(tree.parents[1:], tree.predicates[1:]):
        rows.append([row for row in rows[parent] if test.holds(table.row(row))])
    return zip(tree.stats, rows)


ROWS = st.lists(
    st.tuples(
        st.none() | st.floats(-1e308, 1e308) | st.integers(0, 3),
        st.sampled_from([None, *"abcdef"]),
        st.integers(0, 3),
    ),
    min_size=1,
    max_size=50,
)


@settings(max_examples=40)
@given(ROWS, st.sampled_from([None, "balanced"]))
def test_every_node_has_the_true_counts_and_shares(rows, class_weight):
    x, colour, y = map(list, zip(*rows))
    X = {"x": x, "colour": colour, "row": [row % 2 for row in range(len(y))]}
    forest = mt.ForestClassifier(n_estimators=2, class_weight=class_weight).fit(X, y)
    for stats, own in reaching(forest, X, 1):
        counts = [[y[row] for row in own].count(label) for label in forest.classes_]
        totals = [n / y.count(c) if class_weight else n for n, c in zip(counts, forest.classes_)]
        assert (stats.size, list(stats.counts)) == (len(own), counts)
        assert list(stats.value) == pytest.approx([total / sum(totals) for total in totals])


def test_every_node_has_the_true_mean_and_variance():
    X, y = cases(150, 3, lambda a, b, c: 1e6 + round(9 * a * b))
    for stats, own in reaching(mt.ForestRegressor(n_estimators=2).fit(X, y), X, 1):
        values = [y[row] for row in own]
        assert stats.value[0] - 1e6 == pytest.approx(fmean(values) - 1e6, abs=1e-6)
        assert (stats.size, stats.impurity) == (len(own), pytest.approx(pvariance(values)))


def test_blocks_share_out_all_rows_and_workers_change_nothing():
    X, y = cases(5000, 2, lambda a, b: a + b > 1.8)
    one, two = (mt.ForestClassifier(n_estimators=4, n_jobs=n).fit(X, y) for n in (1, 2))
    first, second = (tree.stats[0].counts for tree in one.ensemble_.members[:2])
    assert first[1] + second[1] == sum(y)
    assert abs(first[1] - second[1]) <= 1
    assert one.ensemble_.state() == two.ensemble_.state()


def test_an_explicit_setting_gives_breimans_forest():
    X, y = mt.load_dataset("iris")
    spelt_out = {"criterion": "gini", "max_features": "sqrt", "max_bins": 255, "bootstrap": True}
    classic = mt.ForestClassifier(n_estimators=3, **spelt_out).fit(X, y)
    assert classic.ensemble_.members[0].stats[0].counts != (50, 50, 50)  # a bootstrap sample
    for name, value in [*spelt_out.items(), ("min_samples_split", 2), ("oob_score", True)]:
        forest = mt.ForestClassifier(n_estimators=3, **{name: value})
        params = forest.get_params()
        assert forest.fit(X, y).ensemble_.state() == classic.ensemble_.state()
        assert forest.get_params() == params


def test_weights_that_differ_within_a_class_give_breimans_forest():
    data = *cases(60, 2, lambda a, b: a > b), [0.1, 1, 3] * 20
    auto, classic = (mt.ForestClassifier(n_estimators=3, bootstrap=b) for b in ("auto", True))
    assert auto.fit(*data).ensemble_.state() == classic.fit(*data).ensemble_.state()


def test_thresholds_are_short():
    forest = mt.ForestRegressor(n_estimators=3).fit(*cases(2000, 20, lambda *x: sum(x)))
    assert max(len(repr(t.high)) for m in forest.ensemble_.members for t in m.tests()) <= 6


@pytest.mark.parametrize(
    "name, least", [("digits", 0.96), ("breast_cancer", 0.94), ("wine", 0.95), ("diabetes", 0.4)]
)
def test_accuracy_on_bundled_data(name, least):
    X, y = mt.load_dataset(name)
    forest = mt.ForestRegressor() if name == "diabetes" else mt.ForestClassifier()
    train, test = [row for row in range(len(y)) if row % 3], range(0, len(y), 3)
    forest.fit(X.take(train), [y[row] for row in train])
    assert forest.score(X.take(test), [y[row] for row in test]) >= least


def test_parity_is_learned_though_no_first_test_gains():
    X, y = cases(3000, 6, lambda *x: sum(x[:4]) % 2, draw=lambda rng: rng.randrange(2))
    assert mt.ForestClassifier(n_estimators=20).fit(X, y).score(X[:300], y[:300]) == 1


def test_a_class_of_one_row_in_250_is_found():
    forest = mt.ForestClassifier(n_estimators=30).fit(*cases(4000, 5, lambda a, *_: a > 0.996))
    assert forest.predict([[0.999, 0.5, 0.5, 0.5, 0.5], [0.98, 0.5, 0.5, 0.5, 0.5]]) == [
        True,
        False,
    ]


def test_a_few_huge_claims_among_zeros_are_not_learned_by_heart():
    rng = Random(1)

    def claim(risk, *_):
        return rng.lognormvariate(7, 1) if rng.random() < risk / 10 else 0.0

    forest = mt.ForestRegressor(n_estimators=20).fit(*cases(2000, 3, claim))
    assert forest.score(*cases(2000, 3, claim, seed=2)) > -0.03


def test_one_wild_target_does_not_stop_the_trees():
    X, y = cases(3000, 2, lambda a, b: math.sin(6 * a))
    forest = mt.ForestRegressor(n_estimators=20).fit([*X, [2, 2]], [*y, 1e6])
    guesses = forest.predict(X[:100])
    assert sorted(abs(guess - truth) for guess, truth in zip(guesses, y))[90] < 0.1


@pytest.mark.parametrize("class_weight", [None, {0: 3}])
@pytest.mark.parametrize("model", [mt.ForestClassifier(n_estimators=3), mt.TreeClassifier()])
def test_many_classes_are_stored_sparsely_and_change_nothing(model, class_weight, tmp_path):
    X, y = cases(400, 2, lambda a, b: int(60 * a))
    model = mt.clone(model, class_weight=class_weight).fit(X, y)
    mt.save(model, tmp_path / "m.json")
    loaded, exported = mt.load(tmp_path / "m.json"), {}
    assert '"counts":{' in (tmp_path / "m.json").read_text().replace(" ", "")
    assert str(loaded) == str(model) and str(loaded.explain(X[0])) == str(model.explain(X[0]))
    assert loaded.predict_proba(X) == model.predict_proba(X)
    exec(mt.export(model, "python"), exported)
    for row, chances in zip(X, model.predict_proba(X)):
        assert exported["predict_proba"](dict(zip(["x0", "x1"], row))) == pytest.approx(chances)
