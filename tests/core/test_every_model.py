"""What should hold of every kind of model."""

import pytest

import minitrees as mt

X, Y = {"x": list(range(18)), "noise": [0, 1] * 9}, ["low"] * 9 + ["high"] * 9


def test_a_rule_set_takes_an_id3_with_a_default():
    model = mt.RulesetClassifier(estimator=mt.ID3Classifier(default="unknown")).fit(X, Y)
    assert model.classes_ == ["high", "low"] and model.score(X, Y) > 0.8


def test_a_bag_of_whole_models_has_importances():
    bag = mt.BaggingClassifier(estimator=mt.ForestClassifier(n_estimators=3), n_estimators=2)
    first, second = (forest.importances()["x"] for forest in bag.fit(X, Y).estimators_)
    assert bag.feature_importances_[0] == pytest.approx((first + second) / 2)
    assert mt.permutation_importances(bag, X, Y)["x"] > 0.2


def test_the_node_members_of_one_tree_of_a_forest():
    forest = mt.ForestClassifier(n_estimators=3, max_features=None).fit(X, Y)
    left = forest.ensemble_.members[2].predicates[1]
    assert forest.node_members(X, tree=3)[2] == [x for x in X["x"] if x <= left.high]


def test_labels_that_share_nothing_with_the_classes_are_refused():
    model = mt.TreeClassifier().fit(X, Y)
    with pytest.raises(mt.MinitreesError, match="labels are 0, 1, but .* 'high', 'low'"):
        model.score(X, [0] * 9 + [1] * 9)
    assert model.score(X, ["new"] * 18) == 0


def test_a_printed_model_names_the_columns_that_it_ignored():
    model = mt.TreeClassifier().fit({"index": X["x"], "blank": [None] * 18}, Y)
    assert model.selected_features_ == ["index"]
    assert str(model).endswith("'blank'")


def test_a_model_of_tables_points_series_to_their_own():
    with pytest.raises(mt.MinitreesError, match="GrammarTreeClassifier"):
        mt.TreeClassifier().fit([{"x": [1, 2]}, {"x": [3, 4]}], ["a", "b"])


def test_a_threshold_between_huge_numbers_is_short():
    model = mt.TreeClassifier().fit([[1.2e308], [1.6e308]] * 5, ["a", "b"] * 5)
    assert "x0 <= 1.4e+308" in str(model)


def test_a_small_rule_of_high_risk_matters_more_than_a_broad_weak_one():
    flagged, broad = [True] * 30 + [False] * 2000, [True] * 1030 + [False] * 1000
    y = ["bad"] * 130 + ["good"] * 900 + ["bad"] * 30 + ["good"] * 970
    model = mt.RulesetClassifier().fit({"flagged": flagged, "broad": broad}, y)
    assert model.importances()["flagged"] > 0.8 > model.importances()["broad"] > 0
