"""Running logs with a label per row: scores with default settings, the fit's time, and memory."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import minitrees as mt

from .harness import Row, peer, process, seconds

WINDOW = 30
A_MILLION_ROWS = """
import random, minitrees as mt
from array import array
rng, size = random.Random(0), 1_000_000
log = {f"c{n}": array("d", (rng.gauss(0, 1) for _ in range(size))) for n in range(10)}
y = [int(row % 5000 < 50) for row in range(size)]
for row in range(size):
    log["c3"][row] += 2 * y[row]
mt.GrammarTreeClassifier().fit(mt.Steps(log, 30), y)
"""


def occupancy(folder: Path, part: str) -> Any:
    return mt.read_series(folder / f"occupancy_{part}.txt.gz", window=WINDOW)


def engines(folder: Path, part: str, target: str = "fail30") -> Any:
    drop = ["life" if target == "fail30" else "fail30"]
    file = folder / f"engines_{part}.csv.gz"
    return mt.read_series(file, id="engine", time="cycle", target=target, drop=drop, window=WINDOW)


def scores(model: Any, X: Any, y: list[int]) -> str:
    risks = [row[1] for row in model.predict_proba(X)]
    alarms = [risk >= 0.5 for risk in risks]
    f1 = 2 * sum(alarm and label for alarm, label in zip(alarms, y)) / (sum(alarms) + sum(y))
    precision = mt.average_precision(y, risks)
    return f"F1 {f1:.3f}; average precision {precision:.3f}; {model.n_leaves_:,} leaves"


def rolling_tree_seconds(folder: Path) -> float | None:
    """The time for pandas' rolling features and a scikit-learn tree of depth 3."""
    pandas, trees = peer("pandas"), peer("sklearn.tree")
    if not (pandas and trees):
        return None
    frame = pandas.read_csv(folder / "engines_train.csv.gz")
    channels = list(frame.columns[2:-2])

    def fit() -> None:
        groups, columns = frame.groupby("engine")[channels], [frame[channels]]
        for width in 4, 10, WINDOW:
            rolling = groups.rolling(width, min_periods=1)
            summaries = rolling.mean(), rolling.min(), rolling.max(), rolling.std()
            columns += [*(s.reset_index(drop=True) for s in summaries), groups.diff(width - 1)]
        features = pandas.concat(columns, axis=1).fillna(0).to_numpy()
        trees.DecisionTreeClassifier(max_depth=3).fit(features, frame["fail30"])

    return seconds(fit)


def run(data: Path | None) -> Iterator[Row]:
    time, memory = process("-c", A_MILLION_ROWS)
    yield Row("Making and fitting a million rows of 10 channels", time, megabytes=memory)
    if not data:
        return
    folder = data / "logs"
    model = mt.GrammarTreeClassifier(max_leaves=8).fit(*occupancy(folder, "train"))
    yield Row("Occupancy, at most 8 leaves", result=scores(model, *occupancy(folder, "test")))

    train, test = engines(folder, "train"), engines(folder, "test")
    tree, forest = mt.GrammarTreeClassifier(max_leaves=24), mt.GrammarForestClassifier()
    time, rival = seconds(lambda: tree.fit(*train)), rolling_tree_seconds(folder)
    job = "Engines, at most 24 leaves"
    yield Row(job, time, "pandas and scikit-learn", rival, result=scores(tree, *test))
    time = seconds(lambda: forest.fit(*train))
    yield Row("Engines, forest", time, result=scores(forest, *test))

    lives, (X, y) = engines(folder, "train", "life"), engines(folder, "test", "life")
    last = [start - 1 for start in X.starts[1:]]
    regressor = mt.GrammarForestRegressor()
    time = seconds(lambda: regressor.fit(*lives))
    error = mt.rms_error([y[row] for row in last], regressor.predict(X.take(last)))
    yield Row("Engines, life at the last row, forest", time, result=f"RMS error {error:.1f}")
