"""How well the table models rank cases, and how good their probabilities are, on public data.

The test rows are those whose position, from 0, is a multiple of 3. With many classes, AUC is the
mean of each class against the rest. Log loss counts no probability as less than 0.001.
The scores are worked out here, so that they do not depend on the code that they judge.
"""

from __future__ import annotations

import functools
import math
from bisect import bisect_left, bisect_right
from statistics import mean
from typing import NamedTuple

import minitrees as mt

from .harness import Row

CLASSES = ["adult10k", "credit-g", "hpc_data", "hypothyroid2", "lending_club", "wa_churn"]
NUMBERS = ["ames", "concrete"]
RARE = ["card_default", "hmda"]  # in tables/, and not part of the means


class Ranking(NamedTuple):
    auc: float
    log_loss: float
    brier: float  # over that of the constant, so above 1 is worse than knowing nothing
    leaves: int


@functools.cache
def split(data, name, dates=None):
    """Training X and y, and then test X and y."""
    folder = "ranking" if name in CLASSES + NUMBERS else "tables"
    X, y = mt.read_table(data / folder / f"{name}.csv.gz", dates=dates).split_target()
    train, test = [row for row in range(len(y)) if row % 3], range(0, len(y), 3)
    return X.take(train), [y[row] for row in train], X.take(test), [y[row] for row in test]


def auc(is_positive, scores):
    """The chance that a positive case scores above a negative one. A tie counts as a half."""
    negatives = sorted(score for score, positive in zip(scores, is_positive) if not positive)
    positives = [score for score, positive in zip(scores, is_positive) if positive]
    beaten = mean(bisect_left(negatives, s) + bisect_right(negatives, s) for s in positives) / 2
    return beaten / len(negatives)


def ranking(model, X, y, test_X, test_y):
    """Fit a classifier, and score its probabilities."""
    probabilities = model.fit(X, y).predict_proba(test_X)
    classes = list(model.classes_)
    truth = [[label == each for each in classes] for label in test_y]

    def brier(rows):
        return math.fsum((p - t) ** 2 for row, ts in zip(rows, truth) for p, t in zip(row, ts))

    constant = [y.count(label) / len(y) for label in classes]
    return Ranking(
        mean(map(auc, zip(*truth), zip(*probabilities))),
        mean(-math.log(max(row[t.index(True)], 0.001)) for row, t in zip(probabilities, truth)),
        brier(probabilities) / brier([constant] * len(truth)),
        getattr(model, "n_leaves_", 0),
    )


def summary(model, data):
    """The means over the six tables, the worst Brier score of all eight, and each table's AUC."""
    each = {name: ranking(model, *split(data, name)) for name in CLASSES + RARE}
    aucs, losses, _, _ = zip(*(each[name] for name in CLASSES))
    worst = max(each, key=lambda name: each[name].brier)
    details = ", ".join(f"{name} {one.auc:.3f} ({one.leaves:,})" for name, one in each.items())
    return (
        f"AUC {mean(aucs):.3f}, log loss {mean(losses):.3f}; worst Brier score "
        f"{each[worst].brier:.3f} of the constant's, on {worst}; AUC (leaves): {details}"
    )


def r_squared(model, data):
    """The mean over the two regression tables."""
    parts = (split(data, name) for name in NUMBERS)
    return mean(model.fit(X, y).score(test_X, test_y) for X, y, test_X, test_y in parts)


def run(data):
    if not data:
        return
    for kind in mt.TreeClassifier, mt.RulesetClassifier, mt.BaggingClassifier, mt.ForestClassifier:
        yield Row(f"{kind()!r}, ranking/", result=summary(kind(), data))
    for name in "lending_club", "card_default":
        small = ranking(mt.TreeClassifier(max_leaves=8), *split(data, name))
        result = f"AUC {small.auc:.3f} with {small.leaves} leaves"
        yield Row(f"TreeClassifier(max_leaves=8), {name}", result=result)
    for dates in None, "arrival_date":
        X, y, test_X, test_y = split(data, "hotel_rates", dates)
        result = f"R² {mt.TreeRegressor().fit(X, y).score(test_X, test_y):.3f}"
        yield Row(f"TreeRegressor(), hotel_rates, dates={dates!r}", result=result)
    for kind in mt.TreeRegressor, mt.ForestRegressor:
        yield Row(f"{kind()!r}, ranking/", result=f"R² {r_squared(kind(), data):.3f}")
