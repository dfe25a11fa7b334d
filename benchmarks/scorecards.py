"""Scorecards on tables: their scores, their size, and their speed against the default EBM.

The EBM takes minutes on the larger tables, so it is timed on the two smallest.
"""

from __future__ import annotations

import math
from functools import partial
from random import Random
from statistics import mean, median

import minitrees as mt

from .harness import Row, peer, seconds
from .ranking import CLASSES, NUMBERS, ranking, split

TIMED = {"credit-g": "Classifier", "concrete": "Regressor"}


def generated(size):
    """Ten correlated columns, five of which matter."""
    rng, rows, y = Random(0), [], []
    for _ in range(size):
        shared = rng.gauss(0, 1)
        rows.append(row := [shared + rng.gauss(0, 1) for _ in range(10)])
        total = row[0] - abs(row[1]) + math.sin(2 * row[2]) + 2 * (row[3] > 0) * (row[4] > 0)
        y.append(rng.random() < 1 / (1 + math.exp(-total)))
    return mt.Table(rows), y


def scores(data):
    classifiers = {name: mt.ScorecardClassifier() for name in CLASSES}
    ranked = [ranking(model, *split(data, name)) for name, model in classifiers.items()]
    regressors = {name: mt.ScorecardRegressor().fit(*split(data, name)[:2]) for name in NUMBERS}
    explained = mean(model.score(*split(data, name)[2:]) for name, model in regressors.items())
    sizes = [model.n_values_ for model in (classifiers | regressors).values()]
    return (
        f"AUC {mean(r.auc for r in ranked):.4f}, log loss {mean(r.log_loss for r in ranked):.4f}, "
        f"R² {explained:.4f}; at most {max(sizes)} numbers, median {median(sizes):g}"
    )


def against_ebm(data, name, kind):
    X, y, _, _ = split(data, name)
    ours = seconds(partial(getattr(mt, f"Scorecard{kind}")().fit, X, y))
    glassbox, pandas = peer("interpret.glassbox"), peer("pandas")
    if not glassbox or not pandas:
        return Row(f"Scorecard, {name}", ours)
    frame = pandas.DataFrame({column.name: column.cells() for column in X.columns})
    ebm = getattr(glassbox, f"ExplainableBoosting{kind}")(n_jobs=1)  # so that its CPU time counts
    return Row(f"Scorecard, {name}", ours, "EBM", seconds(partial(ebm.fit, frame, y)))


def run(data):
    for size in 1_000, 10_000:
        fits = (partial(mt.ScorecardClassifier().fit, *generated(n)) for n in (size, 10 * size))
        small, large = map(seconds, fits)
        yield Row(f"Scorecard, {size:,} × 10", small, growth=large / small)
    if data:
        yield Row("Scorecards, ranking/", result=scores(data))
        for name, kind in TIMED.items():
            yield against_ebm(data, name, kind)
