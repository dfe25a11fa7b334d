"""Small inputs on which tree learners are known to go wrong, for every model they could touch."""

import copy
import math
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from table_oracle import column_for, tables

import minitrees as mt
from minitrees.tree.bulk import Bulk
from minitrees.tree.predicates import Interval, simplified

TREES = [mt.TreeClassifier(prune=False), mt.ID3Classifier()]
ENSEMBLES = [mt.ForestClassifier(n_estimators=5), mt.BaggingClassifier(n_estimators=3)]
CLASSIFIERS = [mt.TreeClassifier(), *TREES, mt.RulesetClassifier(), *ENSEMBLES]
REGRESSORS = [
    mt.TreeRegressor(),
    mt.TreeRegressor(regularization="auto"),
    mt.TreeRegressor(regularization=0.5),
    mt.ForestRegressor(n_estimators=4),
]


def each(models):
    return pytest.mark.parametrize("model", models, ids=repr)


@each([mt.TreeClassifier(), *TREES])
def test_equal_rows_keep_their_weight(model):
    model.fit([[1], [1], [1]], ["yes", "yes", "no"])
    assert model.n_leaves_ == 1
    assert model.predict_proba([[1]]) == [[1 / 3, 2 / 3]]


@each(TREES)
def test_xor_with_a_constant_column(model):
    rows, labels = [[5, 0, 0], [5, 0, 1], [5, 1, 0], [5, 1, 1]], [0, 1, 1, 0]
    assert model.fit(rows, labels).predict(rows) == labels
    assert model.selected_features_ == ["x1", "x2"]


@each(CLASSIFIERS + REGRESSORS)
@pytest.mark.parametrize("rows", [1, 3, 12])
def test_one_class_or_a_constant_target_gives_one_leaf(model, rows):
    model.fit([[n] for n in range(rows)], [0.1] * rows)
    assert model.n_leaves_ == len(model.rules()) == len(model.ensemble_.members)
    assert model.predict([[7]]) == [model.predict_one([7])] == [0.1]
    assert "0.1" in str(model.rules())
    assert str(model)
    assert model.feature_importances_ == [0.0]


@each(CLASSIFIERS)
def test_names_are_never_parsed(model):
    rows = [[n % 3, ["0", "a->b"][n % 2], n % 5, n % 7] for n in range(60)]
    labels = [row[0] == 1 or row[1] == "0" for row in rows]
    odd = [dict(zip(["1", "0", "MSSubClass", "a->b"], row)) for row in rows]
    plain = mt.clone(model).fit(rows, labels)
    assert model.fit(odd, labels).predict_proba(odd) == plain.predict_proba(rows)


def test_a_path_merges_into_one_interval():
    path = [Interval("x", high=8), Interval("x", low=1), Interval("x", high=3)]
    assert list(map(str, simplified(path))) == ["1 < x <= 3"]


@each(CLASSIFIERS)
def test_an_unseen_category_and_an_unseen_gap_go_with_the_majority(model):
    model.fit({"colour": ["red", "red", "red", "blue"] * 5}, list("AAAB") * 5)
    assert model.predict({"colour": ["green", None, "blue"]}) == ["A", "A", "B"]
    assert model.predict_one({"colour": "green"}) == "A"
    assert "missing" not in str(model.rules())


@each(CLASSIFIERS)
@pytest.mark.parametrize("labels", [(20, 10), (True, False), ("01", "1")])
def test_labels_keep_their_types(model, labels):
    predicted = model.fit([[0], [1]] * 10, labels * 10).predict([[0], [1]])
    assert [(p, type(p)) for p in predicted] == [(label, type(label)) for label in labels]


@each([mt.ForestClassifier(n_estimators=50), mt.BaggingClassifier(n_estimators=50)])
def test_probabilities_stay_aligned_when_a_resample_lacks_a_class(model):
    rows = [[n] for n in range(7)]
    shares = model.fit(rows, list("aaabbbc")).predict_proba(rows)
    assert all(len(row) == 3 and math.fsum(row) == pytest.approx(1) for row in shares)
    assert shares[0][0] > 0.5 and shares[4][1] > 0.5 and shares[6][2] > shares[0][2]


@each([mt.TreeClassifier(), mt.TreeClassifier(extreme=True), mt.ID3Classifier()])
@pytest.mark.parametrize(
    "pair", [(1.2e308, 1.6e308), (0.3, 0.1 + 0.2), (-1.7e308, 1.7e308), (0, 5e-324)]
)
@pytest.mark.parametrize("copies", [1, 300])
def test_a_finite_threshold_separates_any_two_numbers(model, pair, copies):
    rows = [[value] for value in pair]
    assert model.fit(rows * copies, ["a", "b"] * copies).predict(rows) == ["a", "b"]
    assert pair[0] <= model.rules()[0].premises[0].high < pair[1]


@each(REGRESSORS[:1])
def test_no_gain_is_lost_to_cancellation(model):
    rows, targets = [[1], [2], [3], [4]], [1e9, 1e9, 1e9 + 1, 1e9 + 1]
    assert model.fit(rows, targets).predict(rows) == targets
    assert model.n_leaves_ == 2
    tiny = [1e-30, 1e-30, 2e-30, 2e-30]
    assert model.fit(rows, tiny).predict(rows) == tiny


@each([mt.TreeClassifier(), *TREES])
def test_a_test_for_gaps_reads_is_missing(model):
    model.fit({"x": [None, math.nan, 1, 2]}, list("aabb"))
    assert [str(rule.premises[0]) for rule in model.rules()] == ["x is missing", "x is not missing"]


def test_gaps_go_where_they_gain_most_and_the_rule_says_so():
    model = mt.TreeClassifier().fit({"x": [1, 2, None, 8, 9, 10, 11]}, list("aaabbbb"))
    assert [str(rule.premises[0]) for rule in model.rules()] == ["x <= 5 or missing", "x > 5"]


def test_the_printed_thresholds_are_the_real_ones():
    model = mt.ID3Classifier().fit({"x": [0.0001, 0.0002, 0.0003]}, list("abc"))
    assert "0.00015 < x <= 0.00025" in str(model.rules())
    assert model.predict({"x": [0.00015, 0.00025, math.nextafter(0.00025, 1)]}) == list("abc")


@each([*TREES, mt.RulesetClassifier(), mt.RulesetClassifier(method="plain")])
@given(data=st.data())
def test_predictions_rules_and_bit_sets_agree(model, data):
    columns = data.draw(tables())
    ensemble = model.fit(columns, data.draw(column_for(columns, st.integers(0, 2)))).ensemble_
    (member,) = ensemble.members
    premises = [premise for outcome in member.leaves for premise in member.path(outcome)]
    limits = [p.high for p in premises if isinstance(p, Interval) and math.isfinite(p.high)]
    probes = {}
    for name, cells in columns.items():
        odd = ["unseen"] if isinstance(cells[0], str) else limits
        probes[name] = data.draw(column_for(columns, st.sampled_from([None, *cells, *odd])))
    table = model._conform(probes)
    ((by_masks,),) = Bulk(ensemble).routes(table)
    rules = {outcome: ensemble.rule(member, outcome) for outcome in member.leaves}
    for row, (outcome, predicted) in enumerate(zip(*ensemble.routes(table), model.predict(probes))):
        case = table.row(row)
        firing = [o for o, rule in rules.items() if all(p.holds(case) for p in rule.premises)]
        assert firing[0] == outcome == by_masks[row]
        assert len(firing) == 1 or isinstance(model, mt.RulesetClassifier)
        assert predicted == rules[outcome].prediction == model.predict_one(case)


def test_seeds_share_no_tree_and_workers_change_nothing():
    X, y = mt.load_dataset("wine")

    def trees(**params):
        forest = mt.ForestClassifier(n_estimators=8, **params).fit(X, y)
        return [tuple(tree.predicates) for tree in forest.ensemble_.members]

    assert not set(trees(random_state=0)) & set(trees(random_state=1))
    assert trees(n_jobs=1) == trees(n_jobs=4)


def test_the_hash_seed_changes_nothing():
    script = (
        "import minitrees as mt; X, y = mt.load_dataset('ames');"
        "X = X.take(range(200)); y = [str(round(v, -5)) + str(v > y[0]) for v in y[:200]];"
        "print(mt.BaggingClassifier(n_estimators=2).fit(X, y).rules());"
        "print(mt.ForestClassifier(n_estimators=2, extreme=True).fit(X, y).rules())"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script],
            env={**os.environ, "PYTHONHASHSEED": seed},
            cwd=Path(__file__).parents[2],
        )
        for seed in ("1", "2")
    }
    assert len(outputs) == 1


def test_a_tree_over_a_thousand_levels_deep():
    rows, labels = [[n] for n in range(1100)], [n % 2 for n in range(1100)]
    model = mt.TreeClassifier(prune=False).fit(rows, labels)
    assert max(model.ensemble_.members[0].depths) > 1000
    assert model.predict(rows) == labels
    assert len(model.rules()) == 1100 and str(model)
    for twin in pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        assert twin.predict_one([1099]) == 1


@each(CLASSIFIERS + REGRESSORS)
def test_a_subset_of_rows_or_reordered_columns_change_no_answer(model):
    X, prices = mt.load_dataset("ames")
    X, prices = X.take(range(120)), prices[:120]
    model.fit(X, prices if model in REGRESSORS else [price > prices[0] for price in prices])
    everything, rows = model.predict(X), [90, 3, 41]
    reordered = [dict(reversed(X.row(row).items())) for row in rows]
    assert model.predict(reordered) == [everything[row] for row in rows]
    assert list(map(model.predict_one, reordered)) == [everything[row] for row in rows]
