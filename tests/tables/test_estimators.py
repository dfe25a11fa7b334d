"""Weights, parameters, errors, scores and importances."""

import copy
import math
import random

import pytest

import minitrees as mt

IRIS = mt.load_dataset("iris")
CLASSIFIERS = [
    mt.TreeClassifier(),
    mt.ID3Classifier(),
    mt.RulesetClassifier(),
    mt.BaggingClassifier(),
    mt.ForestClassifier(n_estimators=20),
]


@pytest.mark.parametrize(
    "model",
    [mt.TreeClassifier(prune=False), mt.ID3Classifier(), mt.TreeRegressor(prune=False)],
    ids=repr,
)
def test_whole_weights_act_as_repeated_rows(model):
    X, prices = mt.load_dataset("ames")
    rng = random.Random(0)
    X, y = X.take(range(80)), prices[:80]
    y = y if isinstance(model, mt.TreeRegressor) else [price > y[0] for price in y]
    weights = [rng.randrange(4) for _ in y]
    rows = [row for row, weight in enumerate(weights) for _ in range(weight)]
    repeated = mt.clone(model, max_depth=3).fit(X.take(rows), [y[row] for row in rows])
    weighted = mt.clone(model, max_depth=3).fit(X, y, weights)
    assert weighted.predict(X) == pytest.approx(repeated.predict(X))


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
def test_class_weights_turn_a_minority_into_the_answer(model):
    X, y = [[0]] * 60 + [[1]] * 30, ["common"] * 80 + ["rare"] * 10
    assert mt.clone(model).fit(X, y).predict([[0], [1]]) == ["common", "common"]
    for weights in "balanced", {"rare": 9}:
        weighted = mt.clone(model, class_weight=weights).fit(X, y)
        assert weighted.predict([[0], [1]]) == ["common", "rare"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (mt.TreeClassifier(max_depth=-1), "max_depth must be a whole number of at least 0, not -1"),
        (mt.TreeClassifier(criterion="mse"), "criterion must be one of 'gini'"),
        (mt.TreeClassifier(max_bins=1), "max_bins must be a whole number from 2"),
        (mt.TreeClassifier(max_features=9), "max_features must be a whole number from 1 to 4"),
        (mt.TreeClassifier(prune="no"), "prune must be one of True, False"),
        (mt.TreeClassifier(class_weight={"rose": 2}), "class_weight names 'rose'"),
        (mt.TreeClassifier(random_state="x"), "random_state must be"),
        (mt.TreeRegressor(regularization=1), r"regularization must be a number in \[0, 1\)"),
        (mt.TreeRegressor(penalty=math.nan), "penalty must be"),
        (mt.ForestClassifier(n_estimators=0), "n_estimators must be"),
        (mt.ForestClassifier(oob_score=True, bootstrap=False), "needs bootstrap"),
        (mt.RulesetClassifier(estimator=mt.ForestClassifier()), "single tree"),
        (mt.BaggingClassifier(estimator=mt.TreeRegressor()), "one of our classifiers"),
    ],
)
def test_a_bad_parameter_is_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(IRIS[0], [n % 3 for n in range(150)])


@pytest.mark.parametrize(
    ("model", "y", "weights", "message"),
    [
        (mt.TreeClassifier(), ["a"], None, "y has 1 values, but there are 30 cases"),
        (mt.TreeClassifier(), [n / 7 for n in range(30)], None, "continuous"),
        (mt.TreeClassifier(), ["a"] * 30, [1] * 29 + [-1], r"sample_weight\[29\] is -1"),
        (mt.TreeClassifier(), ["a"] * 30, [0] * 30, "every sample weight is zero"),
        (mt.TreeRegressor(), [1] * 29 + ["tall"], None, r"y\[29\] is 'tall'"),
        (mt.TreeRegressor(), [1] * 29 + [math.inf], None, "row 29.*infinite"),
    ],
)
def test_bad_targets_are_located(model, y, weights, message):
    with pytest.raises(mt.MinitreesError, match=message):
        model.fit([[n % 4] for n in range(30)], y, weights)


def test_an_unfitted_model_says_so_and_a_failed_fit_changes_nothing():
    model = mt.TreeClassifier(max_depth=2)
    assert str(model) == "TreeClassifier(max_depth=2)"
    with pytest.raises(mt.MinitreesError, match="not fitted"):
        model.predict_one([1])
    before = model.fit(*IRIS).predict(IRIS[0])
    with pytest.raises(ValueError, match="max_depth"):
        model.set_params(max_depth=-1).fit([[1]], ["other"])
    assert model.predict(IRIS[0]) == before


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
def test_the_users_data_is_never_changed(model):
    given = [[n % 5, "ab"[n % 2], None] for n in range(20)], [n % 2 for n in range(20)], [2] * 20
    kept = copy.deepcopy(given)
    model.fit(*given).predict_one(given[0][0])
    assert given == kept


def test_one_case_may_be_a_table_of_one_row():
    model, row = mt.TreeClassifier().fit(*IRIS), IRIS[0].take([149])
    assert model.predict_one(row) == model.explain(row).prediction == "virginica"


def test_nested_parameters():
    bag = mt.BaggingClassifier(estimator=mt.TreeClassifier())
    twin = mt.clone(bag, estimator__max_depth=1)
    assert (twin.get_params()["estimator__max_depth"], bag.estimator.max_depth) == (1, None)
    with pytest.raises(ValueError, match="no parameter 'depth'"):
        bag.set_params(depth=1)


def test_importances_by_hand():
    # The root's test takes Gini x rows from 4 to 2, and the second, on half the rows, from 2 to 0.
    X = {"a": [0] * 4 + [1] * 4, "b": [0, 0, 1, 1, 0, 0, 0, 0], "c": [0] * 8}
    model = mt.TreeClassifier(prune=False).fit(X, list("ppqqrrrr"))
    assert model.feature_importances_ == pytest.approx([3 / 5, 2 / 5, 0])
    assert model.importances("rows") == pytest.approx({"a": 2 / 3, "b": 1 / 3, "c": 0})
    assert str(model.importances()).splitlines()[1] == "b  0.400 " + "#" * 20


def test_permutation_importances_find_what_matters():
    rng = random.Random(0)
    X = [{"noise": rng.random(), "cause": rng.random()} for _ in range(300)]
    y = [case["cause"] > 0.5 for case in X]
    falls = mt.permutation_importances(mt.ForestClassifier(n_estimators=9).fit(X, y), X, y)
    assert falls == pytest.approx({"noise": 0, "cause": 0.5}, abs=0.06)
    series = [{name: [value] * (2 + n % 5) for name, value in c.items()} for n, c in enumerate(X)]
    falls = mt.permutation_importances(mt.GrammarTreeClassifier().fit(series, y), series, y)
    assert falls == pytest.approx({"noise": 0, "cause": 0.5}, abs=0.06)


def test_confusion_matrix_and_report_by_hand():
    truth, guesses = list("aaabbc"), list("aabbbb")
    matrix = mt.confusion_matrix(truth, guesses)
    assert matrix == (["a", "b", "c"], [[2, 1, 0], [0, 2, 0], [0, 1, 0]])
    assert str(matrix).splitlines()[1].split() == ["a", "2", "1", "0"]
    report = mt.classification_report(truth, guesses)
    assert report == {"a": (1, 2 / 3, 0.8, 3), "b": (0.5, 1, 2 / 3, 2), "c": (0, 0, 0, 1)}
    assert mt.r_squared([1, 2, 3], [1, 2, 4]) == pytest.approx(0.5)
    assert mt.rms_error([0, 0], [1, 3], sample_weight=[5, 3]) == 2


def test_cross_validation_never_sees_the_answer():
    X, y = IRIS
    assert mt.cross_validate(mt.TreeClassifier(), X, y).score > 0.9
    shuffled = random.Random(0).sample(y, len(y))
    result = mt.cross_validate(mt.ID3Classifier(), X, shuffled, folds=3)
    assert result.score == mt.accuracy(shuffled, result.predictions) < 0.45
    assert len(result.scores) == 3


def test_a_validation_curve_shows_underfitting():
    curve = mt.validation_curve(mt.TreeClassifier(), *IRIS, "max_depth", [0, 1, 3])
    assert curve.test_scores[:2] == pytest.approx([1 / 3, 2 / 3])
    assert curve.train_scores == sorted(curve.train_scores)
    assert curve.best == 3


def test_a_stratified_split_leaves_every_class_in_training():
    y = ["a"] * 40 + ["b"] * 8 + ["c"]
    X, X_test, y_train, y_test = mt.train_test_split([[n] for n in range(49)], y)
    assert sorted(y_test) == ["a"] * 10 + ["b"] * 2
    assert [y[row[0]] for row in X] == y_train
    assert len(X_test) == 12 and "c" in y_train
