"""Trees, rules and forests on tables: speed against scikit-learn and the originals."""

from __future__ import annotations

import math
import random
from functools import partial

import minitrees as mt

from .harness import Row, megabytes, peer, seconds, yard

# Peers that do not install from a package index, in yards, from docs/benchmarks.md.
RUBY_ID3, RUBY_RULES, RUBY_BAGGING, KOALA = 73, 57, 2820, 0.84


def generated(rows, width=20, classes=2, gaps=0.0, seed=0):
    """Columns of noise, five of which act on the target through products, steps and waves."""
    rng = random.Random(seed)
    columns = {f"x{j}": [rng.gauss(0, 1) for _ in range(rows)] for j in range(width)}
    y = [
        a * b + 2 * math.sin(c) + (d > 0.5) + 0.5 * e + rng.gauss(0, 0.3)
        for a, b, c, d, e in zip(*list(columns.values())[:5])
    ]
    if classes:
        ranks = dict(zip(sorted(y), range(rows)))
        y = [ranks[value] * classes // rows for value in y]
    if gaps:
        columns = {n: [None if rng.random() < gaps else v for v in c] for n, c in columns.items()}
    return mt.Table(columns), y


def fit_seconds(model, X, y, weights=None):
    """From a new Table each time, so that nothing is cached."""
    return seconds(lambda: mt.clone(model).fit(X.with_columns(X.columns), y, weights))


def as_array(X):
    """What scikit-learn needs: categories one-hot encoded, and float32."""
    pandas = peer("pandas")
    frame = pandas.DataFrame({column.name: column.cells() for column in X.columns})
    return pandas.get_dummies(frame).to_numpy("float32")


def rival(model):
    """scikit-learn's model with the same job, or None."""
    trees, ensembles = peer("sklearn.tree"), peer("sklearn.ensemble")
    if not trees or not peer("pandas"):
        return None
    task = "Classifier" if hasattr(model, "predict_proba") else "Regressor"
    if not hasattr(model, "n_estimators"):
        return getattr(trees, f"DecisionTree{task}")(max_depth=model.max_depth, random_state=0)
    kind = getattr(ensembles, ("ExtraTrees" if model.extreme else "RandomForest") + task)
    features = "sqrt" if task == "Classifier" else 1 / 3
    return kind(model.n_estimators, max_features=features, random_state=0)


def race(job, model, X, y, weights=None, tenfold=None, test=None):
    ours, theirs = fit_seconds(model, X, y, weights), rival(model)
    row = Row(job, ours, growth=tenfold and ours / fit_seconds(model, *tenfold))
    if theirs is None:
        return row
    array = as_array(X)
    row = row._replace(
        peer="scikit-learn", peer_seconds=seconds(partial(theirs.fit, array, y, weights))
    )
    if test:
        scores = model.fit(X, y).score(*test), theirs.score(as_array(test[0]), test[1])
        row = row._replace(result="accuracy {:.4f}, peer {:.4f}".format(*scores))
    return row


def fitting():
    full, full_regressor = mt.TreeClassifier(prune=False), mt.TreeRegressor(prune=False)
    shallow = mt.TreeClassifier(max_depth=6, prune=False)
    binned = mt.clone(shallow, max_bins=64)
    large, medium, test = generated(100_000), generated(10_000), generated(20_000, seed=1)
    row = race("Depth 6, 64 bins, 100,000 × 20", binned, *large, tenfold=medium, test=test)
    yield row._replace(megabytes=megabytes(partial(binned.fit, *large)))
    yield race("Depth 6, exact, 100,000 × 20", shallow, *large, tenfold=medium, test=test)
    yield race("Full tree, 10,000 × 20, 2 classes", full, *medium, tenfold=generated(1000))
    yield race("Full tree, 10,000 × 20, 5 classes", full, *generated(10_000, classes=5))
    numbers, few = generated(10_000, classes=0), generated(1000, classes=0)
    yield race("Full tree, 10,000 × 20, regression", full_regressor, *numbers, tenfold=few)
    yield race("Full tree, iris", full, *mt.load_dataset("iris"))
    for name in "breast_cancer", "digits":
        yield race(f"100 trees, {name}", mt.ForestClassifier(), *mt.load_dataset(name))
    yield race("100 regression trees, diabetes", mt.ForestRegressor(), *mt.load_dataset("diabetes"))
    extreme = mt.ForestClassifier(extreme=True, bootstrap=False)
    yield race("100 extreme trees, breast_cancer", extreme, *mt.load_dataset("breast_cancer"))

    yield race("Full tree, 500 × 2,000 columns", full, *generated(500, width=2000))
    yield race("100 trees, 500 × 2,000", mt.ForestClassifier(), *generated(500, width=2000))
    yield race("Full tree, 5,000 × 20, 50 classes", full, *generated(5000, classes=50))
    yield race("Full tree, 10,000 × 20, 80% missing", full, *generated(10_000, gaps=0.8))
    rng = random.Random(0)
    weights = [rng.uniform(0.1, 3) for _ in medium[1]]
    yield race("Full tree, 10,000 × 20, sample weights", full, *medium, weights)
    codes = [rng.randrange(1000) for _ in medium[1]]
    shops = mt.Table({"shop": [f"s{code}" for code in codes], "x": medium[0].columns[0].cells()})
    labels = [label != (code % 3 == 0) for code, label in zip(codes, medium[1])]
    yield race("Full tree, 10,000 rows, 1,000 categories", full, shops, labels)


def predicting():
    X, y = mt.load_dataset("breast_cancer")
    cases = [list(X.row(row).values()) for row in range(len(X))]
    many = X.take(list(range(len(X))) * 20)
    for name, model in (
        ("tree", mt.TreeClassifier(prune=False)),
        ("100 trees", mt.ForestClassifier()),
    ):
        model.fit(X, y)
        one = seconds(lambda model=model: list(map(model.predict_one, cases)), calls=3) / len(cases)
        rows = [
            Row(f"predict_one, {name}", one),
            Row(f"predict, {len(many):,} rows, {name}", seconds(partial(model.predict, many))),
        ]
        if (theirs := rival(model)) is not None:
            theirs.fit(as_array(X), y)
            inputs = as_array(X.take([0])), as_array(many)
            times = [seconds(partial(theirs.predict, array), calls=10) for array in inputs]
            rows = [r._replace(peer="scikit-learn", peer_seconds=t) for r, t in zip(rows, times)]
        yield from rows


def originals(tables):
    mixed = mt.read_table(tables / "mixed_train.csv").split_target()
    for name, model, yards in [
        ("ID3", mt.ID3Classifier(), RUBY_ID3),
        ("Rule set", mt.RulesetClassifier(), RUBY_RULES),
        ("Bagging of 10", mt.BaggingClassifier(), RUBY_BAGGING),
    ]:
        yield Row(f"{name}, mixed_train", fit_seconds(model, *mixed), "Ruby", yards * yard())
    X, y = mt.read_table(tables / "ames.csv").split_target()
    ours = fit_seconds(mt.TreeRegressor(prune=False), X.take(range(1165)), y[:1165])
    yield Row("Full regression tree, Ames", ours, "KoalaTrees", KOALA * yard())
    adult = mt.read_table(tables / "adult.csv").split_target()
    yield race("100 trees, adult", mt.ForestClassifier(), *adult)


def noisy_rules():
    """Three labels in ten are drawn at random."""
    times, rng = [], random.Random(0)
    for rows in 10_000, 100_000:
        X, y = generated(rows, width=10)
        y = [rng.randrange(2) if rng.random() < 0.3 else label for label in y]
        times.append(fit_seconds(mt.RulesetClassifier(), X, y))
    return Row("Rule set, 100,000 × 10, noisy labels", times[1], growth=times[1] / times[0])


def run(data):
    yield from fitting()
    yield noisy_rules()
    yield from predicting()
    if data:
        yield from originals(data / "tables")
