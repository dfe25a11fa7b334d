"""Scoring a model on cases that it has not seen, beside a guess that needs no model."""

from __future__ import annotations

from typing import Any

from .. import confusion_matrix, cross_validate, r_squared, rms_error
from ..core.text import counted, printable, rounded
from ..data.labels import match_labels
from ..models.validation import HeldOut, hold_out
from .describing import cases
from .terminal import note, say

_FEW = 30  # on fewer cases than this, a score is mostly luck
_WIDEST_MATRIX = 25
_MOST_CELLS_COMPARED = 500_000


def note_copies(X: Any) -> None:
    """A row that was pasted twice is tested on its own copy. Rows of a few codes repeat anyway."""
    if not X.schema.series and len(X) * len(X.names) <= _MOST_CELLS_COMPARED:
        copies = len(X) - len(set(zip(*(column.cells() for column in X.columns))))
        if 0.2 < copies / len(X) < 0.7:
            note(f"{copies:,} of the {cases(X)} repeat another, which may flatter the score")


def score_held_out(model: Any, X: Any, y: list[Any]) -> HeldOut | None:
    held_out = hold_out(model, X, y)
    if held_out is None:
        say(f"\nNo score: with {cases(X)}, none can be spared for a test.")
        return None
    size = len(held_out.truth)
    say(f"\nScore on {cases(X, size)} held out from a fit on the other {len(X) - size:,}:")
    if size < _FEW:
        say("  (so few give only a rough score; --cv 5 tests on all)")
    _compare(model, held_out)
    return held_out


def score_folds(model: Any, X: Any, y: list[Any], folds: int, jobs: int) -> HeldOut:
    jobs = 1 if "n_jobs" in model.get_params() else jobs
    result = cross_validate(model, X, y, folds, random_state=model.random_state, n_jobs=jobs)
    span = f"from {min(result.scores):.3f} to {max(result.scores):.3f}"
    say(f"\nScore on all {cases(X)} by {folds}-fold cross-validation (the folds range {span}):")
    held_out = HeldOut(y, result.predictions, f"{folds}-fold cross-validation", y)
    _compare(model, held_out)
    return held_out


def score_test(fitted: Any, name: str, test: tuple[Any, list[Any]], known: list[Any]) -> None:
    X, y = test
    truth = match_labels(y, fitted.classes_) if hasattr(fitted, "classes_") else y
    held_out = HeldOut(truth, fitted.predict(X), f"testing on {name}", known)
    say(f"\nScore on the {cases(X)} of {printable(name)}:")
    _compare(fitted, held_out)


def _compare(model: Any, held_out: HeldOut) -> None:
    truth, predicted = held_out.truth, held_out.predicted
    if not hasattr(model, "classes_"):
        mean = held_out.mean()
        fit = f", R squared {r_squared(truth, predicted):.3f}" if len(set(truth)) > 1 else ""
        say(f"  RMS error {rounded(rms_error(truth, predicted))}{fit}")
        say(f"  baseline  {rounded(rms_error(truth, [mean] * len(truth)))} (always the mean)")
        return
    right, commonest = len(truth) - sum(held_out.mistakes().values()), held_out.commonest()
    say(f"  accuracy {right / len(truth):.3f} ({right:,} of {len(truth):,} right)")
    say(f"  baseline {truth.count(commonest) / len(truth):.3f} (always {printable(commonest)})")
    if len({*truth, *predicted}) <= _WIDEST_MATRIX:
        say(f"\n{confusion_matrix(truth, predicted)}")
        return
    for (label, guess), count in held_out.mistakes().most_common(10):
        say(f"  {printable(label)} was taken for {printable(guess)} {counted(count, 'time')}")
