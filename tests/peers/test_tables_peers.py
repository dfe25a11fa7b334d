"""The table models against KoalaTrees' output, scikit-learn, and C4.5's scores on public data."""

import csv
import math

import pytest

import minitrees as mt
from benchmarks.tables_accuracy import ames, mixed, read, six_tables


@pytest.mark.parametrize("regularization", [0.0, 0.5, 0.9])
@pytest.mark.parametrize("height", [1000, 1, 2])
def test_koalatrees_predictions(shared, regularization, height):
    X, y = mt.read_table(shared / "reference/regularized_train.csv").split_target()
    with open(shared / "reference/regularized_expected.csv") as file:
        rows = [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(file)]
    model = mt.TreeRegressor(regularization=regularization, max_height=height, prune=False)
    expected = [row[f"reg{regularization}_h{height}"] for row in rows]
    assert model.fit(X, y).predict(rows) == pytest.approx(expected, abs=1e-9, rel=0)


@pytest.mark.parametrize(("regularization", "published"), [(0, 45770), (0.5, 42582), (0.85, 39313)])
def test_koalatrees_errors_on_ames(shared, regularization, published):
    X, logs = read(shared / "data", "ames")
    prices = list(map(math.exp, logs))
    model = mt.TreeRegressor(regularization=regularization, prune=False)
    predicted = model.fit(X.take(range(1165)), prices[:1165]).predict(X.take(range(1165, len(X))))
    # Ties in small nodes move these by a few percent.
    assert mt.rms_error(prices[1165:], predicted) == pytest.approx(published, rel=0.07)


@pytest.mark.parametrize(
    ("ours", "theirs", "data", "params"),
    [
        ("TreeClassifier", "DecisionTreeClassifier", "digits", {"max_depth": 3}),
        (
            "TreeClassifier",
            "DecisionTreeClassifier",
            "digits",
            {"max_depth": 3, "criterion": "entropy"},
        ),
        ("TreeClassifier", "DecisionTreeClassifier", "breast_cancer", {"ccp_alpha": 0.01}),
        ("TreeRegressor", "DecisionTreeRegressor", "diabetes", {"min_samples_leaf": 10}),
        ("TreeRegressor", "DecisionTreeRegressor", "diabetes", {"ccp_alpha": 40.0}),
    ],
)
def test_the_same_tree_as_scikit_learn(ours, theirs, data, params):
    peer = getattr(pytest.importorskip("sklearn.tree"), theirs)(random_state=0, **params)
    X, y = mt.load_dataset(data)
    rows = [list(X.row(row).values()) for row in range(len(X))]
    model = getattr(mt, ours)(prune=False, **params).fit(rows, y)
    assert model.predict(rows) == pytest.approx(peer.fit(rows, y).predict(rows).tolist())
    assert model.n_leaves_ == peer.get_n_leaves()


@pytest.mark.parametrize(
    ("model", "least", "most_leaves"),
    [
        (mt.TreeClassifier(), 0.855, 198),
        (mt.RulesetClassifier(), 0.860, 70),
        (mt.ForestClassifier(), 0.885, math.inf),
    ],
    ids=repr,
)
def test_accuracy_on_six_tables(shared, model, least, most_leaves):
    score, leaves, _ = six_tables(model, shared / "data")
    assert score >= least and leaves <= most_leaves


def test_accuracy_under_label_noise(shared):
    assert mixed(mt.RulesetClassifier(), shared / "data") >= 0.85
    assert mixed(mt.BaggingClassifier(), shared / "data") >= 0.86


def test_errors_on_ames(shared):
    assert ames(mt.TreeRegressor(regularization="auto"), shared / "data") <= 0.170
    assert ames(mt.ForestRegressor(), shared / "data") <= 0.143
