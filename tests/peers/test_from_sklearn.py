import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from minitrees.io.from_sklearn import widest_threshold

np = pytest.importorskip("numpy")
ensemble = pytest.importorskip("sklearn.ensemble")
tree = pytest.importorskip("sklearn.tree")

MODELS = [
    tree.DecisionTreeClassifier(),
    tree.DecisionTreeClassifier(max_leaf_nodes=9, class_weight="balanced"),
    tree.DecisionTreeRegressor(),
    tree.ExtraTreeClassifier(),
    ensemble.RandomForestClassifier(10, min_samples_leaf=3),
    ensemble.RandomForestRegressor(7),
    ensemble.ExtraTreesClassifier(6),
    ensemble.ExtraTreesRegressor(7),
    ensemble.BaggingClassifier(max_features=0.75, bootstrap_features=True, max_samples=20),
    ensemble.BaggingRegressor(max_features=3),
]


def data(gaps=False):
    draw = np.random.default_rng(0)
    X = (draw.normal(size=(120, 4)) * [1, 1e6, 1e-3, 3]).round(5)
    X[:, 3] = X[:, 3].round()
    y = (X[:, 0] > 0) * 10 + (X[:, 3] + draw.normal(size=120) > 0) * 10
    y[0] = 5
    if gaps:
        X[(y == 20) & (draw.random(120) < 0.7), 0] = np.nan
        X[draw.random(120) < 0.2, 3] = np.nan
    return X, y


def probes(model, X):
    """Rows on and around every threshold, and with a gap in each column."""
    rows = [X]
    for member in model.ensemble_.members:
        for test in member.predicates[1:]:
            if test.high < math.inf:
                nearby = np.nextafter(test.high, [-np.inf, test.high, np.inf]).tolist()
                for value in [*nearby, float(np.float32(test.high)), np.nan]:
                    rows.append(X[len(rows) % 10 :: 10].copy())
                    rows[-1][:, int(test.feature[1:])] = value
    return np.vstack(rows)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("theirs", MODELS, ids=repr)
def test_the_same_predictions_to_the_last_bit(theirs, gaps, tmp_path):
    X, y = data(gaps)
    ours = mt.from_sklearn(theirs.set_params(random_state=0).fit(X, y))
    assert ("missing" in str(ours.rules())) == gaps
    mt.save(ours, tmp_path / "model.json")
    rows = probes(ours, X)
    for model in ours, mt.load(tmp_path / "model.json"):
        assert model.predict(rows).tolist() == theirs.predict(rows).tolist()
    if hasattr(theirs, "classes_"):
        assert ours.predict_proba(rows).tolist() == theirs.predict_proba(rows).tolist()


@given(st.floats(-3e38, 3e38) | st.floats(-(2.0**127), 2.0**127, width=32))
def test_the_stored_threshold_is_the_last_number_that_passes(threshold):
    stored = widest_threshold(threshold)
    assert float(np.float32(stored)) <= threshold
    assert float(np.float32(math.nextafter(stored, math.inf))) > threshold


def test_a_converted_forest_exports():
    X, y = data(gaps=True)
    theirs = ensemble.RandomForestClassifier(4, random_state=0).fit(X, y)
    ours, module = mt.from_sklearn(theirs), {}
    exec(mt.export(ours, "python"), module)
    rows = probes(ours, X)
    cases = [dict(zip(["x0", "x1", "x2", "x3"], row)) for row in rows.tolist()]
    assert list(map(module["predict"], cases)) == theirs.predict(rows).tolist()


def test_names_come_from_a_frame_or_from_the_caller():
    X, y = data()
    frame = pytest.importorskip("pandas").DataFrame(X, columns=list("abcd"))
    theirs = tree.DecisionTreeClassifier(random_state=0).fit(frame, y)
    ours = mt.from_sklearn(theirs)
    assert ours.predict(frame[list("dcba")]).tolist() == y.tolist()
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_.tolist())
    names = {5: "z", 0: "y", 10: "x", 20: "w"}
    for class_names in names, np.array(list("yzxw")):
        ours = mt.from_sklearn(theirs, feature_names=list("pqrs"), class_names=class_names)
        assert ours.predict(X.tolist()) == [names[label] for label in y]
        assert set(ours.selected_features_) <= set("pqrs")


def test_refusals():
    from sklearn.linear_model import LinearRegression

    X, y = data()
    fitted = tree.DecisionTreeClassifier().fit(X, y)
    for model, options, message in [
        (ensemble.AdaBoostClassifier(n_estimators=2).fit(X, y), {}, "not a AdaBoost"),
        (ensemble.BaggingRegressor(LinearRegression()).fit(X, y), {}, "bag of LinearRegression"),
        (ensemble.RandomForestClassifier(), {}, "not fitted"),
        (tree.DecisionTreeRegressor().fit(X, X), {}, "one target"),
        (fitted, {"feature_names": ["a"]}, "has 4 features"),
        (fitted, {"feature_names": list("aabc")}, "both named"),
        (fitted, {"class_names": ["a"]}, "each of the classes"),
    ]:
        with pytest.raises(mt.MinitreesError, match=message):
            mt.from_sklearn(model, **options)
    with pytest.raises(mt.MinitreesError, match="from_sklearn"):
        mt.PredicateGraph(fitted, X)


def test_explanations_leave_out_float32_noise():
    from sklearn.tree import DecisionTreeClassifier

    model = mt.from_sklearn(DecisionTreeClassifier().fit([[0], [1]], ["a", "b"]))
    assert str(model.explain([0]).steps[0].test) == "x0 <= 0.5"
    assert str(model.explain([0.50000001]).steps[0].test) == "x0 <= 0.5000000298023224"
