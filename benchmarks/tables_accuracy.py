"""The accuracy and size of the table models with default settings, on public data."""

from __future__ import annotations

from statistics import mean

import minitrees as mt

from .harness import Row, folds

SIX = ["vote", "soybean", "hypothyroid", "credit-g", "glass", "ionosphere"]


def read(data, name):
    return mt.read_table(data / "tables" / f"{name}.csv").split_target()


def five_fold(model, X, y):
    """Pooled accuracy, and the mean number of leaves or rules."""
    right, leaves = 0, []
    for train, test in folds(y):
        model.fit(X.take(train), [y[row] for row in train])
        right += sum(p == y[row] for p, row in zip(model.predict(X.take(test)), test))
        leaves.append(model.n_leaves_)
    return right / len(y), mean(leaves)


def six_tables(model, data):
    """Mean accuracy, leaves in all, and each table's accuracy."""
    scores, leaves = zip(*(five_fold(model, *read(data, name)) for name in SIX))
    return mean(scores), sum(leaves), scores


def mixed(model, data):
    return model.fit(*read(data, "mixed_train")).score(*read(data, "mixed_test"))


def ames(model, data):
    X, y = read(data, "ames")
    return mt.rms_error(y, mt.cross_validate(model, X, y, folds(y, stratified=False)).predictions)


def run(data):
    if not data:
        return
    for model in mt.TreeClassifier(), mt.RulesetClassifier(), mt.ForestClassifier():
        score, leaves, each = six_tables(model, data)
        details = ", ".join(f"{name} {value:.3f}" for name, value in zip(SIX, each))
        yield Row(f"{model!r}, six tables", result=f"{score:.4f}, {leaves:,.0f} leaves ({details})")
    for model in mt.RulesetClassifier(), mt.BaggingClassifier():
        yield Row(f"{model!r}, mixed_test", result=f"{mixed(model, data):.4f}")
    for model in mt.TreeRegressor(), mt.TreeRegressor(regularization="auto"), mt.ForestRegressor():
        yield Row(f"{model!r}, Ames", result=f"RMS {ames(model, data):.4f}")
