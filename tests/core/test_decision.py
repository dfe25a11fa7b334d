"""The positive class and the threshold, and the truth of what leaves print."""

import pickle
import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt

RNG = Random(0)
X = {"x": [RNG.randrange(100) for _ in range(300)], "z": [RNG.random() for _ in range(300)]}
Y = ["bad" if RNG.random() < (0.35 if x > 70 else 0.01) else "good" for x in X["x"]]
ROWS = [{"x": x, "z": z} for x, z in zip(*X.values())]
MODELS = [
    mt.TreeClassifier(max_depth=2, prune=False),
    mt.ID3Classifier(max_depth=2),
    mt.RulesetClassifier(),
    mt.BaggingClassifier(n_estimators=2),
    mt.BaggingClassifier(estimator=mt.ForestClassifier(n_estimators=2), n_estimators=2),
    mt.ForestClassifier(n_estimators=5),
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_every_interface_follows_the_threshold(model, tmp_path):
    model = mt.clone(model, threshold=0.1).fit(X, Y)
    assert model.positive_ == "bad"
    expected = ["bad" if bad >= 0.1 else "good" for bad, _ in model.predict_proba(X)]
    assert "bad" in expected
    mt.save(model, tmp_path / "model.json")
    for copy in model, mt.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert copy.predict(X) == list(map(copy.predict_one, ROWS)) == expected
        assert [copy.explain(row).prediction for row in ROWS[:20]] == expected[:20]


def test_a_gaussian_process_follows_the_threshold():
    model = mt.GPClassifier(quick=True, threshold=0.95, positive="b").fit([[1], [9]], ["a", "b"])
    assert 0.5 < model.predict_proba([[9]])[0][1] < 0.95
    assert model.predict([[9]]) == [model.explain([9]).prediction] == ["a"]


def test_a_fitted_model_takes_a_new_threshold_at_once():
    model = mt.TreeClassifier(max_depth=1, prune=False).fit(X, Y)
    assert model.predict_one({"x": 99, "z": 0}) == "good"
    assert model.set_params(threshold=0.1).predict_one({"x": 99, "z": 0}) == "bad"
    assert "=> bad" in str(model) and str(model).endswith("bad from a probability of 0.1.")


def test_with_more_classes_a_threshold_needs_a_positive_class():
    x, y = [[0]] * 10, list("aaaaabbbbc")
    with pytest.raises(mt.MinitreesError, match="needs positive="):
        mt.ID3Classifier(threshold=0.1).fit(x, y)
    with pytest.raises(mt.MinitreesError, match="positive is 'd', but the classes are"):
        mt.ID3Classifier(positive="d").fit(x, y)
    assert mt.ID3Classifier(threshold=0.1, positive="c").fit(x, y).predict_one([0]) == "c"
    assert mt.ID3Classifier(threshold=0.6, positive="a").fit(x, y).predict_one([0]) == "b"


@given(
    st.lists(st.tuples(st.integers(0, 5), st.sampled_from("abc"), st.integers(1, 3)), min_size=2),
    st.sampled_from(MODELS[:3]),
    st.sampled_from([None, "balanced"]),
)
def test_every_printed_count_is_the_real_one(cases, model, class_weight):
    x, y, weights = map(list, zip(*cases))
    model = mt.clone(model, class_weight=class_weight).fit({"x": x}, y, weights)
    members = model.node_members({"x": x})
    leaves = (
        r"(?m)(?:\[(\d+)\].* =>|^ *(\d+)\. .*(?:then|otherwise)) (\w)  \((?:(\w): )?(\d+) of (\d+)"
    )
    printed = re.findall(leaves, str(model))
    for node, rule, answer, positive, count, size in printed:
        labels = [y[case] for case in members[int(node or rule)]]
        assert (labels.count(positive or answer), len(labels)) == (int(count), int(size))
    assert sum(int(size) for *_, size in printed) == len(y)


def test_weights_leave_the_printed_share_true():
    model = mt.TreeClassifier(class_weight={"y": 30}).fit([[0]] * 100, ["y"] * 17 + ["n"] * 83)
    assert "=> y  (y: 17 of 100, 17%, weighted risk 0.86)" in str(model)


def test_a_risk_is_never_rounded_across_the_threshold():
    model = mt.ID3Classifier().fit([[0]] * 1000, ["y"] * 498 + ["n"] * 502)
    assert "=> n  (y: 498 of 1,000, risk 0.498)" in str(model)


def test_near_leaves_are_told_apart():
    model = mt.TreeRegressor(prune=False).fit([[0], [1]], [51.501, 51.504])
    assert all("51.501" in str(t) and "51.504" in str(t) for t in (model, model.rules()))
