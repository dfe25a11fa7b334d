"""Judging a model on cases that it has not seen."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from ..core.checks import check_float, check_int
from ..core.errors import InputError
from ..core.events import muted
from ..core.parallel import run_jobs
from ..core.seeds import stream
from ..core.text import aligned
from ..data.columns import pick
from ..data.convert import as_data
from ..data.labels import paired
from ..data.series import Data
from .base import Classifier, Model, clone
from .metrics import accuracy, r_squared
from .targets import case_weights, sized

_MOST_CODES = 20  # more different numbers than this are amounts, not classes

Fold = tuple[list[int], list[int]]  # the positions to train on, and those to test on


class CrossValidation(NamedTuple):
    """Accuracy or R squared: `score` over all held-out predictions, `scores` for each fold."""

    score: float
    scores: list[float]
    predictions: list[Any]  # for each case, from the model that did not see it

    def __str__(self) -> str:
        low, high = min(self.scores), max(self.scores)
        return f"{self.score:.3f} ({len(self.scores)} folds, from {low:.3f} to {high:.3f})"


class ValidationCurve(NamedTuple):
    """Cross-validated scores for some values of one parameter."""

    parameter: str
    values: list[Any]
    train_scores: list[float]
    test_scores: list[float]

    @property
    def best(self) -> Any:
        return self.values[self.test_scores.index(max(self.test_scores))]

    def __str__(self) -> str:
        rows = zip(self.values, self.train_scores, self.test_scores)
        cells = [[str(value), f"{train:.3f}", f"{test:.3f}"] for value, train, test in rows]
        return aligned([[self.parameter, "train", "test"], *cells])


def cross_validate(
    model: Model,
    X: Any,
    y: Any,
    folds: int | Sequence[Fold] = 5,
    *,
    sample_weight: Any = None,
    random_state: int = 0,
    n_jobs: int | None = 1,
    executor: Any = None,
) -> CrossValidation:
    """Fit a clone on each fold's training part, and predict the rest.

    `folds` is a number of shuffled folds, stratified for a classifier, or (train, test) pairs.
    """
    trial = _Trial.of(model, X, y, sample_weight)
    parts = trial.folds(folds, random_state)
    fitted = run_jobs(partial(trial.run, model), parts, "cross-validating", n_jobs, executor)
    return trial.pooled(parts, [predicted for predicted, _ in fitted])


def validation_curve(
    model: Model,
    X: Any,
    y: Any,
    parameter: str,
    values: Sequence[Any],
    folds: int | Sequence[Fold] = 5,
    *,
    sample_weight: Any = None,
    random_state: int = 0,
    n_jobs: int | None = 1,
    executor: Any = None,
) -> ValidationCurve:
    """Cross-validate each value of one parameter on the same folds. Print it, or read `best`."""
    trial = _Trial.of(model, X, y, sample_weight)
    parts = trial.folds(folds, random_state)
    curve = ValidationCurve(parameter, list(values), [], [])
    for value in curve.values:
        run = partial(trial.run, clone(model, **{parameter: value}), score_training=True)
        results = run_jobs(run, parts, f"trying {parameter}={value}", n_jobs, executor)
        curve.train_scores.append(math.fsum(score for _, score in results) / len(parts))
        curve.test_scores.append(trial.pooled(parts, [predicted for predicted, _ in results]).score)
    return curve


def train_test_split(
    X: Any, y: Any, test_size: float = 0.25, *, stratify: bool | None = None, random_state: int = 0
) -> tuple[Data, Data, list[Any], list[Any]]:
    """X_train, X_test, y_train, y_test. Stratified, every class keeps a case for training.

    By default it is stratified, unless the targets are numbers with many different values.
    """
    share = check_float("test_size", test_size, 0, 1, "()")
    data = as_data(X)
    labels = sized("y", paired(X, y), len(data))
    if stratify is None:
        stratify = _are_classes(labels)
    test: list[int] = []
    seen = 0
    for group in _shuffled_groups(labels, stratify, random_state):
        seen += len(group)
        test += group[: min(len(group) - 1, max(0, round(share * seen) - len(test)))]
    train, test = sorted(set(range(len(data))) - set(test)), sorted(test)
    return data.take(train), data.take(test), list(pick(labels, train)), list(pick(labels, test))


class _Trial(NamedTuple):
    """The cases, read once for all folds."""

    data: Data
    y: list[Any]
    weights: list[float] | None
    classifies: bool

    @classmethod
    def of(cls, model: Model, X: Any, y: Any, sample_weight: Any) -> _Trial:
        data = model._read(X)
        weights = case_weights(paired(X, sample_weight), len(data))
        labels = sized("y", paired(X, y), len(data))
        return cls(data, labels, weights, isinstance(model, Classifier))

    def folds(self, folds: int | Sequence[Fold], seed: int) -> list[Fold]:
        if hasattr(folds, "__iter__"):
            return [(list(train), list(test)) for train, test in folds]
        if len(self.y) < check_int("folds", folds, 2):
            raise InputError(f"{folds} folds need at least {folds} cases, not {len(self.y)}")
        dealt = [row for group in _shuffled_groups(self.y, self.classifies, seed) for row in group]
        tests = [set(dealt[fold::folds]) for fold in range(folds)]
        return [(sorted(set(dealt) - test), sorted(test)) for test in tests]

    def run(self, model: Any, fold: Fold, score_training: bool = False) -> tuple[list[Any], float]:
        train, test = fold
        known = (
            self.data.take(train),
            pick(self.y, train),
            self.weights and pick(self.weights, train),
        )
        with muted("note", "trace"):
            fitted = clone(model).fit(*known)
        return fitted.predict(self.data.take(test)), fitted.score(*known) if score_training else 0.0

    def pooled(self, folds: list[Fold], predicted: list[list[Any]]) -> CrossValidation:
        def score(rows: list[int], guesses: list[Any]) -> float:
            measure = accuracy if self.classifies else r_squared
            return measure(pick(self.y, rows), guesses, self.weights and pick(self.weights, rows))

        rows = [row for _, test in folds for row in test]
        guesses = [guess for part in predicted for guess in part]
        scores = [score(test, part) for (_, test), part in zip(folds, predicted)]
        by_row = dict(zip(rows, guesses))
        return CrossValidation(
            score(rows, guesses), scores, list(map(by_row.get, range(len(self.y))))
        )


def _are_classes(labels: list[Any]) -> bool:
    different = set(labels)
    if any(isinstance(label, str) for label in different):
        return True
    return len(different) <= min(_MOST_CODES, len(labels) / 2)


def _shuffled_groups(labels: list[Any], by_label: bool, seed: int) -> list[list[int]]:
    groups: dict[Any, list[int]] = {}
    for row in stream(check_int("random_state", seed), "folds").sample(
        range(len(labels)), len(labels)
    ):
        groups.setdefault(labels[row] if by_label else None, []).append(row)
    return list(groups.values())
