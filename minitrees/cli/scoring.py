"""Scoring a model on cases that it has not seen, beside a guess that needs no model."""

from __future__ import annotations

import math
from collections import Counter
from operator import eq
from typing import Any

from .. import clone, confusion_matrix, cross_validate, r_squared, rms_error, train_test_split
from ..core.events import muted
from ..core.text import counted, printable, rounded
from ..data.labels import match_labels
from .terminal import say

_FEW = 30  # on fewer cases than this, a score is mostly luck
_WIDEST_MATRIX = 25

HeldOut = tuple[list[Any], list[Any], str]  # the truth, the predictions, and how they were made


def cases(X: Any) -> str:
    return counted(len(X), "series", "series") if X.schema.series else counted(len(X), "row")


def score_held_out(model: Any, X: Any, y: list[Any]) -> HeldOut | None:
    classes = hasattr(model, "classes_")
    parts = train_test_split(X, y, stratify=classes, random_state=model.random_state)
    X_train, X_test, y_train, y_test = parts
    if not y_test:
        say(f"\nNo score: with {cases(X)}, none can be spared for a test.")
        return None
    with muted("note"):
        predicted = clone(model).fit(X_train, y_train).predict(X_test)
    say(f"\nScore on {cases(X_test)} held out from a fit on the other {len(X_train):,}:")
    if len(y_test) < _FEW:
        say("  (so few give only a rough score; --cv 5 tests on all)")
    _compare(y_test, predicted, y_train, classes)
    return (
        y_test,
        predicted,
        "fitting a copy on three quarters of the cases and testing the rest",
    )


def score_folds(model: Any, X: Any, y: list[Any], folds: int, jobs: int) -> HeldOut:
    jobs = 1 if "n_jobs" in model.get_params() else jobs
    result = cross_validate(model, X, y, folds, random_state=model.random_state, n_jobs=jobs)
    span = f"from {min(result.scores):.3f} to {max(result.scores):.3f}"
    say(f"\nScore on all {cases(X)} by {folds}-fold cross-validation (the folds range {span}):")
    _compare(y, result.predictions, y, hasattr(model, "classes_"))
    return y, result.predictions, f"{folds}-fold cross-validation"


def score_test(fitted: Any, name: str, test: tuple[Any, list[Any]], known: list[Any]) -> None:
    X, y = test
    classes = hasattr(fitted, "classes_")
    predicted = fitted.predict(X)
    say(f"\nScore on the {cases(X)} of {printable(name)}:")
    _compare(match_labels(y, fitted.classes_) if classes else y, predicted, known, classes)


def _compare(truth: list[Any], predicted: list[Any], known: list[Any], classes: bool) -> None:
    if not classes:
        mean = math.fsum(known) / len(known)
        fit = f", R squared {r_squared(truth, predicted):.3f}" if len(set(truth)) > 1 else ""
        say(f"  RMS error {rounded(rms_error(truth, predicted))}{fit}")
        say(f"  baseline  {rounded(rms_error(truth, [mean] * len(truth)))} (always the mean)")
        return
    right = sum(map(eq, truth, predicted))
    commonest = Counter(known).most_common(1)[0][0]
    say(f"  accuracy {right / len(truth):.3f} ({right:,} of {len(truth):,} right)")
    say(f"  baseline {truth.count(commonest) / len(truth):.3f} (always {printable(commonest)})")
    if len({*truth, *predicted}) <= _WIDEST_MATRIX:
        say(f"\n{confusion_matrix(truth, predicted)}")
        return
    mistakes = Counter(pair for pair in zip(truth, predicted) if pair[0] != pair[1])
    for (label, guess), count in mistakes.most_common(10):
        say(f"  {printable(label)} was taken for {printable(guess)} {counted(count, 'time')}")
