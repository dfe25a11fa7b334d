"""Test accuracy of temporal trees and forests, with default settings, over three seeds."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import minitrees as mt
from minitrees.grammar.expressions import head, parts
from minitrees.temporal.language import COMPARE

from .harness import Row, folds, yard
from .series_data import planted, read_auslan
from .series_scorecards import splits

SEEDS = (0, 1, 2)
# MiniRocket (aeon 1.6) on the standard splits of the UEA/UCR archive.
MINIROCKET = {
    "BasicMotions": 1.0,
    "Epilepsy": 1.0,
    "ERing": 0.978,
    "GunPoint": 0.993,
    "Libras": 0.917,
    "NATOPS": 0.944,
    "RacketSports": 0.855,
}


def comparisons(model: Any) -> float:
    """The mean number of comparisons with a signal in a tree's formulas."""
    tests = model.ensemble_.members[0].predicates[1:]
    return mean(sum(head(p) in COMPARE for p in parts(t.formula.expression)) for t in tests)


def on_the_archive(folder: Path, kind: Any) -> Iterator[Row]:
    accuracies = []
    for name, rival in MINIROCKET.items():
        X, y = mt.read_series(folder / f"{name}_TRAIN.ts")
        test = mt.read_series(folder / f"{name}_TEST.ts")
        start = time.process_time()
        models = [kind(random_state=seed).fit(X, y) for seed in SEEDS]
        seconds = (time.process_time() - start) / len(SEEDS)
        accuracies.append(mean(model.score(*test) for model in models))
        result = f"{accuracies[-1]:.3f} (MiniRocket {rival:.3f}); {seconds / yard():.0f} yards"
        if kind is mt.GrammarTreeClassifier:
            leaves = mean(model.n_leaves_ for model in models)
            result += (
                f"; {leaves:.1f} leaves, {mean(map(comparisons, models)):.2f} comparisons each"
            )
        yield Row(f"{kind.__name__}, {name}", seconds, result=result)
    rivals = mean(MINIROCKET.values())
    yield Row(f"{kind.__name__}, mean", result=f"{mean(accuracies):.4f} (MiniRocket {rivals:.3f})")


def forest_on_the_wider_archive(folder: Path) -> Row:
    seconds, accuracies = 0.0, []
    for X, y, new, truth in splits(folder):
        start = time.process_time()
        forest = mt.GrammarForestClassifier().fit(X, y)
        seconds += time.process_time() - start
        accuracies.append(forest.score(new, truth))
    result = f"{mean(accuracies):.3f}; {seconds / yard():.0f} yards"
    return Row(f"GrammarForestClassifier, all fits in {folder.name}/", seconds, result=result)


def five_fold(X: Any, y: list[Any], make: Callable[[int], Any]) -> str:
    right, leaves = 0.0, []
    for seed in SEEDS:
        for train, test in folds(y):
            model = make(seed).fit(X.take(train), [y[row] for row in train])
            right += model.score(X.take(test), [y[row] for row in test]) * len(test)
            leaves.append(model.n_leaves_)
    return f"{right / len(y) / len(SEEDS):.4f}; at most {max(leaves)} leaves"


def classic_tree(seed: int) -> Any:
    search = mt.MonteCarlo(2000, 5)
    return mt.GrammarTreeClassifier(
        grammar="classic", search=search, max_depth=6, random_state=seed
    )


def default_tree(seed: int) -> Any:
    return mt.GrammarTreeClassifier(random_state=seed)


def run(data: Path | None) -> Iterator[Row]:
    for channels in 3, 12:
        models = [default_tree(seed).fit(*planted(200, seed, channels)) for seed in SEEDS]
        accuracy = mean(model.score(*planted(500, 99, channels)) for model in models)
        yield Row(f"A planted spike and dip among {channels} channels", result=f"{accuracy:.3f}")
    if data:
        X, y = read_auslan(data)
        yield Row("Auslan, 5-fold, classic grammar", result=five_fold(X, y, classic_tree))
        yield Row("Auslan, 5-fold, default tree", result=five_fold(X, y, default_tree))
        yield from on_the_archive(data / "series", mt.GrammarTreeClassifier)
        yield from on_the_archive(data / "series", mt.GrammarForestClassifier)
        yield forest_on_the_wider_archive(data / "archive")
