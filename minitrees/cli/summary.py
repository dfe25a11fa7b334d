"""What `fit` says about the data, and about the model's score beside a guess that needs none."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

from ..core.text import counted, printable, rounded
from ..data.series import Data
from ..models.base import Model
from ..models.held_out import METRICS, HeldOut, Metric, evaluate
from ..models.metrics import confusion_matrix
from ..scoring.assessment import AT_RANDOM, Assessment, is_ranking, separate
from .terminal import say
from .training import Task

_LINE_WIDTH, _MOST_LINES = 86, 4
_FEW = 30  # On fewer cases than this, a score is mostly luck.
_WIDEST_MATRIX = 25


def cases(X: Data, count: int | None = None) -> str:
    """So many rows or series; by default, all."""
    count = len(X) if count is None else count
    return f"{count:,} series" if X.schema.series and not X.schema.window else counted(count, "row")


def describe_data(X: Data) -> str:
    """The size of the data, and its columns by kind."""
    kinds: dict[str, list[str]] = {}
    for field in X.schema.fields:
        kind = "dates" if hasattr(field.name, "part") else field.kind
        kinds.setdefault("ignored" if field.ignored else kind, []).append(field.name)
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


def print_assessment(model: Model, X: Data, scores: Assessment, metric: Metric | None) -> None:
    """Print the scores of copies of the model, each on the cases that it did not see."""
    if not scores:
        say(f"\nNo score: with {cases(X)}, none can be spared for a test.")
        return
    held_out, how, chosen, parts, _ = scores[0]
    size, leading = len(held_out.truth), metric or scores.metric(model)
    if len(parts) > 1:
        folds = [s for part in parts if not math.isnan(s := part.score_or_nan(leading))]
        span = f" (the folds range from {min(folds):.3f} to {max(folds):.3f})" if folds else ""
        title = "" if size < len(X) else "all "
        say(f"\nScore on {title}{cases(X, size)} by {how}{span}:")
    else:
        which = "" if chosen == AT_RANDOM else f" ({chosen})"
        others = len(held_out.known)
        say(f"\nScore on {cases(X, size)} held out from a fit on the other {others:,}{which}:")
        if size < _FEW:
            say("  (so few give only a rough score; --cv 5 tests on all)")
    print_scores(model, scores, metric)


def score_on_file(
    model: Model, name: str, X: Data, y: list[Any], known: list[Any], metric: Metric | None
) -> Assessment:
    """Print the score on a test file's cases, of a model that learned the `known` targets."""
    scores = separate(evaluate(model, X, y, known), X)
    say(f"\nScore on the {cases(X)} of {printable(name)}:")
    print_scores(model, scores, metric)
    return scores


def print_scores(model: Model, scores: Assessment, metric: Metric | None) -> None:
    """The metric that was asked for, the usual ones, and the other trials' scores."""
    held_out, usual = scores[0].held_out, scores.metric(model)
    if metric not in (None, usual):
        _print_beside_guess(held_out, metric or usual)
    if is_ranking(held_out):
        _print_ranking(held_out, metric, getattr(model, "threshold", None))
    (_print_class_scores if held_out.probabilities else _print_number_scores)(held_out)
    if alarms := scores[0].alarms():
        say("\n".join(f"  {line}" for line in str(alarms).splitlines()))
    leading = metric or usual
    for other in scores[1:]:
        say(f"  On rows {other.chosen}: {leading.title} {figure(other.held_out, leading)}")
    if held_out.probabilities:
        _print_mistakes(held_out)


def figure(held_out: HeldOut, metric: Metric) -> str:
    score = held_out.score_or_nan(metric)
    if math.isnan(score):
        return "unknown"
    return rounded(score) if metric == METRICS["rms_error"] else f"{score:.3f}"


def _print_beside_guess(held_out: HeldOut, metric: Metric) -> None:
    guess = figure(held_out.guessed(), metric)
    say(f"  {metric.title} {figure(held_out, metric)} (a guess gets {guess})")


def _print_ranking(held_out: HeldOut, asked: Metric | None, threshold: float | None) -> None:
    _print_beside_guess(held_out, METRICS["auc"])
    if asked != METRICS["average_precision"]:
        _print_beside_guess(held_out, METRICS["average_precision"])
    positive, found = held_out.positive, held_out.found()
    actual, flagged = held_out.truth.count(positive), held_out.predicted.count(positive)
    at = "" if threshold is None else f" at threshold {threshold:.3g}"
    precision = f"precision {found / flagged:.3f}" if flagged else "never predicted"
    recall = f"recall {found / actual:.3f} ({found:,} of {actual:,} found)"
    say(f"  for {printable(positive)}{at}: {precision}, {recall}")
    if threshold is not None and threshold < 1:
        # Such a threshold gives up accuracy on purpose, so it is judged by what it saves.
        miss, others = 1 / threshold - 1, len(held_out.truth) - actual
        cost, guess = flagged - found + miss * (actual - found), min(others, miss * actual)
        price = f"if a miss costs {rounded(miss)} and a false alarm 1"
        say(f"  cost {rounded(cost)} (a guess gets {rounded(guess)}), {price}")
    if not flagged:
        say("  (to flag the riskiest cases, set --cost or a lower --threshold)")


def _print_class_scores(held_out: HeldOut) -> None:
    truth, size = held_out.truth, len(held_out.truth)
    mistakes, commonest = held_out.mistakes(), held_out.commonest()
    right = size - sum(mistakes.values())
    say(f"  accuracy {right / size:.3f} ({right:,} of {size:,} right)")
    say(f"  baseline {truth.count(commonest) / size:.3f} (always {printable(commonest)})")


def _print_mistakes(held_out: HeldOut) -> None:
    truth, mistakes = held_out.truth, held_out.mistakes()
    if len({*truth, *held_out.predicted}) <= _WIDEST_MATRIX:
        say(f"\n{confusion_matrix(truth, held_out.predicted)}")
        return
    for (label, guess), count in mistakes.most_common(10):
        say(f"  {printable(label)} was taken for {printable(guess)} {counted(count, 'time')}")


def _print_number_scores(held_out: HeldOut) -> None:
    error, varies = METRICS["rms_error"], len(set(held_out.truth)) > 1
    explained = f", R squared {figure(held_out, METRICS['r_squared'])}" if varies else ""
    say(f"  RMS error {figure(held_out, error)}{explained}")
    say(f"  baseline  {figure(held_out.guessed(), error)} (always the mean)")
