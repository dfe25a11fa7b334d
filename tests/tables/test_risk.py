"""Default trees and bags rank a rare class, keep to a size, and learn no names."""

import math
import random
import sqlite3
from contextlib import closing
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from minitrees.cli import main


def loans(rows, seed):
    """The risk rises with the rate from 0.2% to 24%. The other columns are noise."""
    draw = random.Random(seed).random
    X = {"rate": [5 + 20 * draw() for _ in range(rows)], "age": [draw() for _ in range(rows)]}
    X["state"] = [f"S{int(50 * draw())}" for _ in range(rows)]
    risks = [(rate / 40) ** 3 for rate in X["rate"]]
    return X, [draw() < risk for risk in risks], risks


def risks_of(model, X):
    return [shares[1] for shares in model.predict_proba(X)]


@pytest.mark.parametrize(
    "model",
    [
        mt.TreeClassifier(),
        mt.TreeClassifier(max_leaves=3),
        mt.BaggingClassifier(n_estimators=4),
        mt.BaggingClassifier(estimator=mt.TreeClassifier(max_depth=3)),
        mt.BaggingClassifier(estimator=mt.ForestClassifier(n_estimators=2, max_depth=3)),
    ],
    ids=repr,
)
def test_a_class_that_is_never_the_likeliest_is_ranked_nearly_as_by_its_true_risk(model):
    (X, y, _), (new_X, new_y, true_risks) = loans(4000, 0), loans(4000, 1)
    risks = risks_of(model.fit(X, y), new_X)
    assert mt.roc_auc(new_y, risks) > mt.roc_auc(new_y, true_risks) - 0.05
    assert mt.brier_score(new_y, risks) < mt.brier_score(new_y, [sum(y) / len(y)] * len(y))
    assert min(risks) > 0


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_lists_no_states_that_say_nothing(seed):
    X, y, _ = loans(3000, seed)
    tree = mt.TreeClassifier().fit(X, y)
    assert "state" not in tree.selected_features_ and 2 <= tree.n_leaves_ <= 8
    assert "state" in mt.TreeClassifier(prune=False, max_depth=3).fit(X, y).selected_features_


@pytest.mark.parametrize("seed", range(3))
def test_weighting_a_rare_class_does_not_turn_noise_into_evidence(seed):
    X, y, _ = loans(3000, seed)
    assert 2 <= mt.TreeClassifier(class_weight="balanced").fit(X, y).n_leaves_ <= 8


def test_states_that_matter_are_listed():
    X, _, _ = loans(3000, 0)
    draw, risky = random.Random(1).random, {"S1", "S7", "S20", "S33"}
    y = [draw() < (0.4 if state in risky else 0.05) for state in X["state"]]
    assert set(mt.TreeClassifier().fit(X, y).rules()[0].premises[0].values) == risky


def test_noise_gives_hardly_any_splits():
    leaves = []
    for seed in range(10):
        X, y, _ = loans(1000, seed)
        leaves.append(mt.TreeClassifier().fit(X, sorted(y)).n_leaves_)
    assert sum(leaves) <= 15


@pytest.mark.parametrize(
    ("name", "accuracy", "leaves"),
    [("iris", 0.92, 5), ("wine", 0.87, 10), ("breast_cancer", 0.91, 12), ("crabs", 0.83, 20)],
)
def test_default_trees_are_accurate_and_small(name, accuracy, leaves):
    X, y = mt.load_dataset(name)
    assert mt.accuracy(y, mt.cross_validate(mt.TreeClassifier(), X, y).predictions) > accuracy
    assert mt.TreeClassifier().fit(X, y).n_leaves_ <= leaves


def test_only_the_default_pruning_smooths():
    X, y, ends = {"x": range(100)}, [True] * 10 + [False] * 90, {"x": [0, 99]}
    saved_bits = -10 * math.log2(0.1) - 90 * math.log2(0.9)
    trust = 1 - 0.6 * 0.6 * math.log2(100) / saved_bits
    expected = [0.1 + 0.9 * trust * 10 / 11, 0.1 - 0.1 * trust * 90 / 91]
    assert risks_of(mt.TreeClassifier().fit(X, y), ends) == pytest.approx(expected)
    for model in mt.TreeClassifier(prune=False), mt.TreeClassifier(ccp_alpha=0), mt.ID3Classifier():
        assert risks_of(model.fit(X, y), ends) == [1, 0]


@pytest.mark.parametrize("name", ["digits", "wine"])
def test_smoothing_predicts_no_class_that_a_leaf_lacks(name):
    X, y = mt.load_dataset(name)
    tree = mt.TreeClassifier().fit(X, y)
    predicted, (member,) = tree.predict(X), tree.ensemble_.members
    for leaf, rows in tree.node_members(X).items():
        assert sum(member.values[leaf - 1]) == pytest.approx(1)
        assert member.children[leaf - 1] or any(predicted[row] == y[row] for row in rows)


def subtrees(tree, node=0):
    """The leaves of every subtree."""
    yield [node]
    if tree.children[node]:
        for left, right in product(*(subtrees(tree, child) for child in tree.children[node])):
            yield left + right


@given(st.lists(st.integers(0, 9), min_size=2, max_size=12), st.integers(1, 6))
def test_max_leaves_gives_the_best_of_all_subtrees(y, most):
    X = {"x": range(len(y))}
    (full,) = mt.TreeRegressor(prune=False).fit(X, y).ensemble_.members
    least = min(
        sum(full.stats[leaf].size * full.stats[leaf].impurity for leaf in leaves)
        for leaves in subtrees(full)
        if len(leaves) <= most
    )
    model = mt.TreeRegressor(prune=False, max_leaves=most).fit(X, y)
    assert model.n_leaves_ <= most
    assert len(y) * mt.rms_error(y, model.predict(X)) ** 2 == pytest.approx(least, abs=1e-9)


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (mt.TreeClassifier, "breast_cancer"),
        (mt.TreeRegressor, "ames"),
        (mt.GrammarTreeClassifier, "basicmotions"),
    ],
)
def test_every_single_tree_takes_max_leaves(kind, name):
    X, y = mt.load_dataset(name)
    assert kind(max_leaves=3).fit(X, y).n_leaves_ == 3
    with pytest.raises(mt.MinitreesError, match="max_leaves"):
        kind(max_leaves=0).fit(X, y)


def test_the_command_takes_max_leaves(capsys):
    assert main(["fit", "wine", "--max-leaves", "3", "--no-score"]) == 0
    assert capsys.readouterr().out.count("=>") == 3
    assert main(["fit", "wine", "--max-leaves", "3", "--model", "forest"]) == 2
    assert "--max-leaves" in capsys.readouterr().err


def test_max_leaves_looks_past_a_split_that_gains_nothing():
    X = [{"a": a, "b": b} for a in (0, 1) for b in (0, 1)] * 20
    y = [case["a"] != case["b"] for case in X]
    assert mt.TreeClassifier(max_leaves=4).fit(X, y).predict(X) == y
    assert mt.TreeClassifier(max_leaves=2).fit(X, y).n_leaves_ == 1


def people(size, copies):
    """Only the age matters, but a few labels are wrong, and the address would explain those."""
    rows = [{"email": f"p{n}@example.org", "age": 20 + n % 20} for n in range(size)]
    labels = [(row["age"] > 29) != (n % 7 == 0) for n, row in enumerate(rows)]
    return rows * copies, labels * copies


@pytest.mark.parametrize(
    "model",
    [
        mt.TreeClassifier(),
        mt.TreeClassifier(prune=False),
        mt.TreeRegressor(),
        mt.RulesetClassifier(),
        mt.BaggingClassifier(n_estimators=3),
        mt.ForestClassifier(n_estimators=5),
        mt.ForestClassifier(n_estimators=5, extreme=True),
    ],
    ids=repr,
)
@pytest.mark.parametrize(("size", "copies"), [(12, 1), (40, 2), (300, 1)])
def test_no_test_names_a_person(model, size, copies):
    X, y = people(size, copies)
    model.fit(X, list(map(int, y)))
    assert "email" not in model.selected_features_


def test_a_gaussian_process_saves_no_names(tmp_path):
    X, y = people(20, 1)
    X, y = X + [{"email": "none", "age": 25}] * 5, y + [True] * 5
    model = mt.GPRegressor().fit(X, list(map(float, y)))
    mt.save(model, tmp_path / "gp.json")
    assert "example.org" not in (tmp_path / "gp.json").read_text()
    known, new, common = ({"email": email, "age": 25} for email in (X[0]["email"], "new", "none"))
    answers = mt.load(tmp_path / "gp.json").predict([known, new, common])
    assert answers[0] == answers[1] != answers[2]


def test_id3_and_columns_named_as_categorical_do_learn_names():
    X, y = people(40, 1)
    names = {"email": [row["email"] for row in X]}
    assert mt.ID3Classifier().fit(X, y).n_leaves_ == 40
    assert mt.TreeClassifier(categorical=["email"]).fit(names, y).predict(names) == y
    notes = []
    with mt.listen(lambda event: notes.append(event.text), "note"):
        assert mt.TreeClassifier().fit(names, y).n_leaves_ == 1
    assert "40 values in 40 rows" in notes[0] and "categorical=" in notes[0]


@pytest.mark.parametrize("kind", [mt.TreeClassifier, mt.RulesetClassifier, mt.ForestClassifier])
def test_twenty_values_of_three_rows_each_are_learned(kind):
    X, y = {"code": [f"c{n}" for n in range(20)] * 3}, [n % 2 for n in range(20)] * 3
    model = kind().fit(X, y)
    assert model.selected_features_ == ["code"] and model.predict(X) == y


@pytest.mark.parametrize("common_rows", [20, 400])
def test_common_categories_are_used_among_many_rare_ones(common_rows, tmp_path):
    towns = [f"village {n}" for n in range(300)] + ["Oslo"] * common_rows
    lines = "".join(f"{town},{'city' if town == 'Oslo' else 'rural'}\n" for town in towns)
    (tmp_path / "towns.csv").write_text(f"town,kind\n{lines}")
    tree = mt.TreeClassifier().fit(*mt.read_table(tmp_path / "towns.csv").split_target())
    assert [str(rule.premises[0]) for rule in tree.rules()] == ["town = Oslo", "town != Oslo"]
    assert tree.predict({"town": ["Oslo", "village 1", "new"]}) == ["city", "rural", "rural"]


@pytest.mark.parametrize("constant", [0.1, -1e9 - 0.3, 0.0])
def test_a_forest_on_a_constant_predicts_just_that(constant, tmp_path):
    X, y = {"x": range(20)}, [constant] * 20
    forest = mt.ForestRegressor(oob_score=True).fit(X, y)
    mt.save(forest, tmp_path / "forest.json")
    assert forest.predict(X) == mt.load(tmp_path / "forest.json").predict(X) == y
    assert forest.score(X, y) == forest.oob_score_ == 1
    exported = {}
    exec(mt.export(forest, "python"), exported)
    assert exported["predict"]({"x": 3}) == constant
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE data AS SELECT 3 AS x")
        assert database.execute(mt.export(forest, "sql", table="data")).fetchone()[-1] == constant


def test_extreme_class_weights_make_noise_no_more_convincing():
    rng = random.Random(0)
    X, y = [[rng.random(), rng.random()] for _ in range(200)], [0, 1] * 100
    model = mt.TreeClassifier(class_weight={0: 1000, 1: 0.0001}).fit(X, y)
    assert model.n_leaves_ <= 2


def claims(seed, effect=0.0):
    """One in twenty is true, more often where `size` is high. A tenth of the postcodes add risk."""
    draw = random.Random(seed).random
    sizes, codes = [draw() for _ in range(2000)], [int(150 * draw()) for _ in range(2000)]
    risks = [0.15 * size**2 + effect * (code < 15) for size, code in zip(sizes, codes)]
    X = {"size": sizes, "postcode": [f"P{code}" for code in codes]}
    return X, [draw() < risk for risk in risks], risks


@pytest.mark.parametrize("effect", [0.0, 0.6])
@pytest.mark.parametrize(
    "model",
    [
        mt.RulesetClassifier(),
        mt.BaggingClassifier(n_estimators=3),
        mt.ForestClassifier(n_estimators=20),
    ],
)
def test_postcodes_are_used_only_if_they_matter(model, effect):
    (X, y, _), (fresh, _, truth) = claims(0, effect), claims(1, effect)
    explained = mt.r_squared(truth, risks_of(model.fit(X, y), fresh))
    assert explained > (0.6 if effect else 0.3)


@pytest.mark.parametrize("weights", [{False: 20, True: 1}, {False: 1, True: 20}])
@pytest.mark.parametrize("kind", [mt.RulesetClassifier, mt.ScorecardClassifier])
def test_weighting_a_class_only_multiplies_its_odds(kind, weights):
    X, y, _ = loans(1500, 0)
    plain, weighted = kind().fit(X, y), kind().fit(X, y, [weights[label] for label in y])
    odds = [[yes / no for no, yes in model.predict_proba(X)] for model in (plain, weighted)]
    factor = weights[True] / weights[False]
    assert len(set(odds[0])) > 1
    assert odds[1] == pytest.approx([factor * own for own in odds[0]], rel=0.02)


def test_weighting_the_common_class_does_not_hide_the_risk_from_a_tree():
    X, y, _ = loans(1500, 4)
    assert 3 <= mt.TreeClassifier(class_weight={False: 1000}).fit(X, y).n_leaves_ <= 8
