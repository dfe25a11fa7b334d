"""The default forest's fit against scikit-learn's, and trees with very many classes or rows."""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path

import minitrees as mt

from .harness import Row, megabytes
from .ranking import CLASSES, NUMBERS, split
from .tables import fit_seconds, generated, race


def fits(data):
    rows = [race("Default forest, digits", mt.ForestClassifier(), *mt.load_dataset("digits"))]
    for name in CLASSES + NUMBERS:
        model = mt.ForestClassifier() if name in CLASSES else mt.ForestRegressor()
        rows.append(race(f"Default forest, {name}", model, *split(data, name)[:2]))
    yield from rows
    ours, theirs = sum(row.seconds for row in rows), sum(row.peer_seconds or 0 for row in rows)
    yield Row("Default forest, all of these", ours, rows[0].peer, theirs or None)


def many_classes(job, model, X, y):
    seconds, peak = fit_seconds(model, X, y), megabytes(partial(model.fit, X, y))
    with tempfile.TemporaryDirectory() as folder:
        mt.save(model, path := Path(folder, "model.json"))
        size = path.stat().st_size / 1e6
    return Row(job, seconds, megabytes=peak, result=f"a file of {size:.1f} MB")


def large_regression():
    X, y = generated(1_000_000, classes=0)
    ours = fit_seconds(mt.TreeRegressor(max_depth=8), X, y)
    two = fit_seconds(mt.TreeClassifier(max_depth=8), X, [value > 0.3 for value in y])
    return Row("Depth-8 regression, 1,000,000 × 20", ours, "our tree for two classes", two)


def run(data):
    if data:
        yield from fits(data)
    yield race("Default forest, 50,000 × 20", mt.ForestClassifier(), *generated(50_000))
    yield large_regression()
    few, more = generated(1000, classes=200), generated(10_000, classes=2000)
    yield many_classes("Forest, 1,000 rows, 200 classes", mt.ForestClassifier(), *few)
    yield many_classes("Tree, 10,000 rows, 2,000 classes", mt.TreeClassifier(), *more)
