import random

import pytest

import minitrees as mt

IRIS = mt.load_dataset("iris")


def fired(model, size, case):
    """The rule that decides a case in each member of an ensemble."""
    rules = iter(model.rules())
    for number in range(1, size + 1):
        own = []
        while len(own) < len(mt.draw(model, format="rules", tree=number).splitlines()):
            own.append(next(rules))
        yield next(rule for rule in own if all(premise.holds(case) for premise in rule.premises))


def test_a_forest_is_the_mean_of_its_trees():
    X, y = mt.load_dataset("diabetes")
    forest = mt.ForestRegressor(n_estimators=4, max_depth=3).fit(X, y)
    for row in range(0, len(X), 50):
        expected = sum(rule.prediction for rule in fired(forest, 4, X.row(row))) / 4
        assert forest.predict_one(X.row(row)) == forest.predict(X)[row] == pytest.approx(expected)


def test_a_bag_gives_the_mean_of_its_members_probabilities():
    X, y = IRIS
    bag = mt.BaggingClassifier(estimator=mt.TreeClassifier(), n_estimators=3).fit(X, y)
    reached = [bag.node_members(X, tree=number) for number in (1, 2, 3)]
    for row in (0, 70, 83, 133):
        each = [
            tree.values[max(node for node, rows in nodes.items() if row in rows) - 1]
            for tree, nodes in zip(bag.ensemble_.members, reached)
        ]
        expected = [sum(shares) / 3 for shares in zip(*each)]
        assert bag.predict_proba(X.take([row]))[0] == pytest.approx(expected)
        assert min(expected) > 0


def test_a_bootstrap_leaves_out_a_third():
    events = []
    with mt.listen(events.append, "trace"):
        mt.ForestRegressor(n_estimators=1, max_depth=0).fit({"x": range(3000)}, range(3000))
    assert events[0].data["drawn"] / 3000 == pytest.approx(0.632, abs=0.02)


@pytest.mark.parametrize("extreme", [False, True])
def test_out_of_bag_scores_tell_signal_from_noise(extreme):
    X, y = IRIS
    forest = mt.ForestClassifier(n_estimators=30, oob_score=True, extreme=extreme)
    assert forest.fit(X, y).oob_score_ > 0.92
    shuffled = random.Random(0).sample(y, len(y))
    assert forest.fit(X, shuffled).score(X, shuffled) > 0.95
    assert forest.oob_score_ < 0.45
    regressor = mt.ForestRegressor(n_estimators=30, oob_score=True, extreme=extreme)
    assert 0.3 < regressor.fit(*mt.load_dataset("diabetes")).oob_score_ < 0.55


@pytest.mark.parametrize(
    "estimator",
    [
        mt.TreeClassifier(),
        mt.ID3Classifier(default="unknown"),
        mt.ForestClassifier(n_estimators=3),
        mt.BaggingClassifier(n_estimators=2),
        mt.GPClassifier(quick=True),
    ],
    ids=repr,
)
def test_bagging_takes_any_classifier(estimator, tmp_path):
    X, X_test, y, y_test = mt.train_test_split(*IRIS, test_size=0.7)
    bag = mt.BaggingClassifier(estimator=estimator, n_estimators=3).fit(X, y)
    assert bag.score(X_test, y_test) > 0.85
    assert bag.predict_one(X_test.row(0)) == bag.predict(X_test)[0]
    mt.save(bag, tmp_path / "bag.json")
    assert mt.load(tmp_path / "bag.json").predict_proba(X_test) == bag.predict_proba(X_test)


def test_bagging_and_rule_sets_take_series():
    X, X_test, y, y_test = mt.train_test_split(*mt.load_dataset("basicmotions"))
    tree = mt.GrammarTreeClassifier(grammar="classic", search=mt.MonteCarlo(200, 4))
    rules = mt.RulesetClassifier(estimator=tree)
    for model in rules, mt.BaggingClassifier(estimator=rules, n_estimators=3):
        assert model.fit(X, y).score(X_test, y_test) >= 0.7
        assert model.predict_one(X_test.row(0)) == model.predict(X_test)[0]
