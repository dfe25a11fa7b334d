"""The speed of formulas, and of trees and forests on series."""

from __future__ import annotations

import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import minitrees as mt

from .harness import Row, peer, process, seconds, yard
from .series_accuracy import classic_tree
from .series_data import planted, read_auslan, waves

GBDTS_YARDS = 14.6  # GBDTs.jl on Auslan, with its per-record `eval` replaced by an interpreter
RESPONSE = "G((a > 0.5) -> F[0,5](b < 0.2))"


def cold(X: mt.SeriesSet) -> mt.SeriesSet:
    """The same series with nothing cached."""
    return mt.SeriesSet.of(X.steps, X.starts, times=X.times)


def monitoring() -> Iterator[Row]:
    def signals(steps: int) -> dict[str, list[float]]:
        uniform = random.Random(0).random
        return {name: [uniform() for _ in range(steps)] for name in "ab"}

    series, theirs = signals(100_000), None
    if rtamt := peer("rtamt"):
        spec = rtamt.StlDiscreteTimeOfflineSpecification()
        for name in series:
            spec.declare_var(name, "float")
        spec.spec = RESPONSE
        spec.parse()
        theirs = seconds(lambda: spec.evaluate({"time": list(range(100_000)), **series}))
    formula, X, longer = (
        mt.Formula(RESPONSE),
        mt.SeriesSet([series]),
        mt.SeriesSet([signals(10**6)]),
    )
    ours = seconds(lambda: formula.holds(cold(X)), 7)
    growth = seconds(lambda: formula.holds(cold(longer))) / ours
    yield Row("Formula.holds, 100,000 steps", ours, "rtamt", theirs, growth=growth)
    yield Row(
        "The same, from Python lists", seconds(lambda: formula.holds([series]), 7), "rtamt", theirs
    )
    ours = seconds(lambda: formula.robustness(cold(X)), 3)
    yield Row("Formula.robustness, 100,000 steps", ours, "rtamt", theirs)
    short = mt.SeriesSet([signals(30_000)])
    narrow, wide = (mt.Formula(f"G(sd[0,{last}](a) < 9)") for last in (9, 9000))
    base = seconds(lambda: narrow.holds(cold(short)), 3)
    yield Row(f"{wide}, 30,000 steps", seconds(lambda: wide.holds(cold(short)), 3), "[0,9]", base)


def growth(name: str, make: Callable[[], Any]) -> Iterator[Row]:
    """A fit on 100 series of 50 steps and 4 channels, and on ten times as much in each way."""

    def fit(**size: int) -> float:
        X, y = waves(**{"count": 100, "length": 50, "channels": 4, **size})
        return seconds(lambda: make().fit(X, y), 2)

    base = fit()
    for what, size in ("count", 1000), ("length", 500), ("channels", 40):
        larger = fit(**{what: size})
        yield Row(f"{name}, {what} {size:,}", larger, growth=larger / base)


def awkward_shapes() -> Iterator[Row]:
    X, y = waves(300, 30, 2, classes=50)
    weights = [random.Random(row).random() + 0.1 for row in range(300)]
    few, labels = waves(100, 20, 2)
    lopsided = [*map(few.row, range(99)), waves(1, 50_000, 2)[0].row(0)]
    gappy = [
        {
            name: [v if t % 5 == row % 5 else None for t, v in enumerate(values)]
            for name, values in X.row(row).items()
        }
        for row in range(300)
    ]
    tree = mt.GrammarTreeClassifier()
    for job, arguments in {
        "50 classes": (X, y),
        "50 classes and sample weights": (X, y, weights),
        "50 classes, 80% missing": (mt.SeriesSet(gappy), y),
        "99 series of 20 steps and one of 50,000": (mt.SeriesSet(lopsided), labels),
        "300 channels": waves(60, 30, 300),
        "a planted pattern of events": planted(200, 0, 6),
    }.items():
        yield Row(f"Tree, {job}", seconds(lambda given=arguments: tree.fit(*given), 1))


def using_a_forest() -> Iterator[Row]:
    forest = mt.GrammarForestClassifier().fit(*waves(200, 50, 4))
    X, _ = waves(1000, 50, 4, seed=1)
    yield Row("Forest, predict 1,000 series", seconds(lambda: forest.predict(cold(X))))
    yield Row("Forest, predict one series", seconds(lambda: forest.predict_one(X.row(0))))
    with tempfile.TemporaryDirectory() as folder:
        mt.save(forest, Path(folder, "forest.json"))
        yield Row("Forest, load", seconds(lambda: mt.load(Path(folder, "forest.json"))))


def run(data: Path | None) -> Iterator[Row]:
    if data:
        X, y = read_auslan(data)
        times = [seconds(lambda seed=seed: classic_tree(seed).fit(X, y)) for seed in range(3)]
        ours = sum(times) / 3
        result = f"{ours / yard():.1f} yards"
        yield Row(
            "Auslan, classic tree", ours, "GBDTs.jl, repaired", GBDTS_YARDS * yard(), result=result
        )
    yield from monitoring()
    cpu, peak = process("-m", "minitrees", "fit", "basicmotions")
    yield Row("`minitrees fit basicmotions`", cpu, megabytes=peak)
    yield from growth("Classic tree", lambda: classic_tree(0).set_params(max_depth=3))
    yield from growth("Tree", mt.GrammarTreeClassifier)
    yield from growth("Forest of 100", lambda: mt.GrammarForestClassifier(n_estimators=100))
    yield from awkward_shapes()
    yield from using_a_forest()


if __name__ == "__main__":
    # Too slow for every run: `python -m benchmarks.series` fits 10,000 series of 200 x 6.
    for grammar in "classic_tree(0)", "default_tree(0)":
        imports = "from benchmarks.series_accuracy import *; from benchmarks.series_data import *"
        cpu, peak = process("-c", f"{imports}; {grammar}.fit(*waves(10_000, 200, 6))")
        print(f"{grammar}: {cpu:.0f} s, {peak:.0f} MB")
