"""What `fit` says about the data, and about the model's score beside a guess that needs none."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

from ..core.text import counted, printable, rounded
from ..models.metrics import confusion_matrix, r_squared, rms_error
from ..models.validation import HeldOut, cross_validate, evaluate, hold_out
from .terminal import note, say

if TYPE_CHECKING:
    from ..data.series import Data
    from ..models.base import Model
    from .estimators import Task

_LINE_WIDTH, _MOST_LINES = 86, 4
_FEW = 30  # On fewer cases than this, a score is mostly luck.
_WIDEST_MATRIX = 25
_MOST_CELLS_COMPARED = 500_000


def cases(X: Data, count: int | None = None) -> str:
    """So many rows or series; by default, all."""
    count = len(X) if count is None else count
    return f"{count:,} series" if X.schema.series else counted(count, "row")


def describe_data(X: Data) -> str:
    """The size of the data, and its columns by kind."""
    kinds: dict[str, list[str]] = {}
    for field in X.schema.fields:
        kinds.setdefault("ignored" if field.ignored else field.kind, []).append(field.name)
    size = X.extent() if X.schema.series else f"{cases(X)}, {counted(len(X.names), 'feature')}"
    return "\n".join([size, *(_wrapped(f"  {kind}", names) for kind, names in kinds.items())])


def describe_target(X: Data, y: list[Any], task: Task) -> str:
    """The target's classes or range, and why it was read so."""
    title = f"Target: {printable(X.schema.target)}, " if X.schema.target else "Target: "
    if task.classifies:
        counts = [f"{label} ({count:,})" for label, count in Counter(y).most_common()]
        text = _wrapped(title + counted(len(counts), "class", "classes"), counts)
    else:
        text = f"{title}numbers from {rounded(min(y))} to {rounded(max(y))}"
    if not task.reason:
        return text
    ours, other = ("classes", "regress") if task.classifies else ("numbers", "classify")
    return f"{text}\n  read as {ours} because {task.reason}; --task {other} changes that"


def _wrapped(title: str, names: list[str]) -> str:
    """As many names as fit in a few lines."""
    lines = [f"{title}: {printable(names[0])}"]
    for shown, name in enumerate(map(printable, names[1:]), 1):
        if len(lines[-1]) + len(name) < _LINE_WIDTH:
            lines[-1] += f", {name}"
        elif len(lines) < _MOST_LINES:
            lines.append(f"    {name}")
        else:
            return ",\n".join(lines) + f" and {len(names) - shown:,} more"
    return ",\n".join(lines)


def score_by_hold_out(model: Model, X: Data, y: list[Any]) -> HeldOut | None:
    """Print the score of a copy of the model that did not see a quarter of the cases."""
    _note_copies(X)
    held_out = hold_out(model, X, y)
    if held_out is None:
        say(f"\nNo score: with {cases(X)}, none can be spared for a test.")
        return None
    size = len(held_out.truth)
    say(f"\nScore on {cases(X, size)} held out from a fit on the other {len(X) - size:,}:")
    if size < _FEW:
        say("  (so few give only a rough score; --cv 5 tests on all)")
    _print_scores(model, held_out)
    return held_out


def score_by_folds(model: Model, X: Data, y: list[Any], folds: int, jobs: int) -> HeldOut:
    """Print the cross-validated score."""
    _note_copies(X)
    jobs = 1 if "n_jobs" in model.get_params() else jobs  # Such a model uses the processes itself.
    result = cross_validate(model, X, y, folds, random_state=model.random_state, n_jobs=jobs)
    how = f"{folds}-fold cross-validation"
    span = f"from {min(result.scores):.3f} to {max(result.scores):.3f}"
    say(f"\nScore on all {cases(X)} by {how} (the folds range {span}):")
    held_out = HeldOut(y, result.predictions, how, known=y)
    _print_scores(model, held_out)
    return held_out


def score_on_file(model: Model, name: str, X: Data, y: list[Any], known: list[Any]) -> HeldOut:
    """Print the score on a test file's cases, of a model that learned the `known` targets."""
    held_out = evaluate(model, X, y, known)
    say(f"\nScore on the {cases(X)} of {printable(name)}:")
    _print_scores(model, held_out)
    return held_out


def _note_copies(X: Any) -> None:
    """A row that was pasted twice is tested on its own copy. Rows of a few codes repeat anyway."""
    if not X.schema.series and len(X) * len(X.names) <= _MOST_CELLS_COMPARED:
        copies = len(X) - len(set(zip(*(column.cells() for column in X.columns))))
        if 0.2 < copies / len(X) < 0.7:
            note(f"{copies:,} of the {cases(X)} repeat another, which may flatter the score")


def _print_scores(model: Model, held_out: HeldOut) -> None:
    (_print_class_scores if hasattr(model, "classes_") else _print_number_scores)(held_out)


def _print_class_scores(held_out: HeldOut) -> None:
    truth, size = held_out.truth, len(held_out.truth)
    mistakes, commonest = held_out.mistakes(), held_out.commonest()
    right = size - sum(mistakes.values())
    say(f"  accuracy {right / size:.3f} ({right:,} of {size:,} right)")
    say(f"  baseline {truth.count(commonest) / size:.3f} (always {printable(commonest)})")
    if len({*truth, *held_out.predicted}) <= _WIDEST_MATRIX:
        say(f"\n{confusion_matrix(truth, held_out.predicted)}")
        return
    for (label, guess), count in mistakes.most_common(10):
        say(f"  {printable(label)} was taken for {printable(guess)} {counted(count, 'time')}")


def _print_number_scores(held_out: HeldOut) -> None:
    truth = held_out.truth
    explained = f", R squared {held_out.score(r_squared):.3f}" if len(set(truth)) > 1 else ""
    baseline = rms_error(truth, [held_out.mean()] * len(truth))
    say(f"  RMS error {rounded(held_out.score(rms_error))}{explained}")
    say(f"  baseline  {rounded(baseline)} (always the mean)")
