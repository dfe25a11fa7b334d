"""Metrics of probabilities: how well they rank the cases, and how near the truth they are.

Each takes the positive class's score for each case, or the rows of `predict_proba`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from ..core.errors import InputError
from ..core.text import listed, short_repr
from ..data.labels import as_labels
from ..data.shapes import as_list, is_sequence
from .targets import case_weights, numbers, sized, sorted_labels, weighted_mean

_LEAST_PROBABILITY = 2.0**-52  # One sure mistake would otherwise make the log loss infinite.

Levels = list[list[float]]  # At each score, from the highest: [negative, positive] weight.


def roc_auc(
    y: Any, scores: Any, positive: Any = None, *, classes: Any = None, sample_weight: Any = None
) -> float:
    """The chance that a positive case scores above a negative one, with a tie counting half.

    That is the area under the ROC curve (Hanley and McNeil, 1982): 1 for a perfect ranking, and
    0.5 for a guess. With more than two classes and no `positive`, it is the mean over the classes.

    Args:
        y: The true label of each case.
        scores: The positive class's score for each case, or the rows of `predict_proba`.
        positive: The class of interest. By default it is the last in sorted order.
        classes: The model's `classes_`, if y lacks some of them.
        sample_weight: How much each case counts; by default, all alike.

    >>> mt.roc_auc(["no", "no", "yes", "yes"], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    return _mean_over_classes(_area, y, scores, positive, classes, sample_weight)


def average_precision(
    y: Any, scores: Any, positive: Any = None, *, classes: Any = None, sample_weight: Any = None
) -> float:
    """The mean, over the positive cases, of the precision when the threshold is that case's score.

    A guess gets the positive class's share of the cases, so this tells more than AUC does when
    that class is rare (Davis and Goadrich, 2006).

    Args:
        y, scores, positive, classes, sample_weight: As in `roc_auc`.

    >>> mt.average_precision(["yes", "no", "no", "yes"], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    return _mean_over_classes(_mean_precision, y, scores, positive, classes, sample_weight)


def log_loss(
    y: Any, scores: Any, positive: Any = None, *, classes: Any = None, sample_weight: Any = None
) -> float:
    """The mean of -ln(the probability given to the truth) (Good, 1952). Lower is better.

    Args:
        y, scores, positive, classes, sample_weight: As in `roc_auc`.

    >>> round(mt.log_loss(["no", "yes"], [0.5, 0.5]), 3)
    0.693
    """
    outcomes = _outcomes(y, scores, positive, classes, probabilities=True)
    if len(outcomes) == 1:
        given = [p if true else 1 - p for true, p in zip(*outcomes[0])]
    else:
        parts = ([p * true for true, p in zip(*outcome)] for outcome in outcomes)
        given = list(map(max, *parts))
    return weighted_mean([-math.log(max(p, _LEAST_PROBABILITY)) for p in given], sample_weight)


def brier_score(
    y: Any, scores: Any, positive: Any = None, *, classes: Any = None, sample_weight: Any = None
) -> float:
    """The mean squared error of the positive class's probability (Brier, 1950). Lower is better.

    With more than two classes and no `positive`, it is the sum over the classes.

    Args:
        y, scores, positive, classes, sample_weight: As in `roc_auc`.

    >>> mt.brier_score(["no", "yes"], [0.0, 0.5])
    0.125
    """
    outcomes = _outcomes(y, scores, positive, classes, probabilities=True)
    errors = ([(true - p) ** 2 for true, p in zip(*outcome)] for outcome in outcomes)
    return math.fsum(weighted_mean(squares, sample_weight) for squares in errors)


def score_levels(truth: Sequence[bool], scores: Sequence[float], weights: Any = None) -> Levels:
    """The cases gathered by score. No threshold can part those that tie."""
    levels: dict[float, list[float]] = {score: [0.0, 0.0] for score in scores}
    for true, score, weight in zip(truth, scores, weights or [1.0] * len(truth)):
        levels[score][true] += weight
    return [levels[score] for score in sorted(levels, reverse=True)]


def _area(levels: Levels) -> float:
    found = right_pairs = 0.0
    for negatives, positives in levels:
        right_pairs += negatives * (found + positives / 2)
        found += positives
    return right_pairs / (found * math.fsum(negatives for negatives, _ in levels))


def _mean_precision(levels: Levels) -> float:
    found = flagged = total = 0.0
    for negatives, positives in filter(any, levels):
        found += positives
        flagged += negatives + positives
        total += positives * found / flagged
    return total / found


def _mean_over_classes(
    measure: Callable[[Levels], float], y: Any, scores: Any, positive: Any, classes: Any, given: Any
) -> float:
    outcomes = _outcomes(y, scores, positive, classes)
    weights = case_weights(given, len(outcomes[0][0]))
    rankings = (score_levels(*outcome, weights) for outcome in outcomes)
    results = [measure(levels) for levels in rankings if all(map(any, zip(*levels)))]
    if not results:
        raise InputError("a ranking can be scored only on both positive and negative cases")
    return math.fsum(results) / len(results)


def _outcomes(
    y: Any, scores: Any, positive: Any, classes: Any, probabilities: bool = False
) -> list[tuple[list[bool], list[float]]]:
    """For the positive class, or else for each of many: which cases are in it, and their scores."""
    rows = as_list(scores)
    if not rows:
        raise InputError("there are no cases to score")
    truth = sized("y", y, len(rows))
    labels = sorted_labels(truth) if classes is None else as_labels(classes)
    widths = set(map(len, rows)) if is_sequence(rows[0]) else None
    if positive is not None and positive not in labels and (widths or len(labels) > 1):
        raise InputError(f"positive is {short_repr(positive)}, but y has {listed(labels)}")
    if not widths and positive is None and len(labels) != 2:
        raise InputError(f"y has {listed(labels)}; name the scores' class with positive=")
    if widths and widths != {len(labels)}:
        raise InputError(
            f"scores has {max(widths)} columns, but the classes are {listed(labels)}; "
            "pass classes=model.classes_"
        )
    outcomes = []
    for label in [positive] if positive is not None else labels if len(labels) > 2 else labels[-1:]:
        column = list(map(itemgetter(labels.index(label)), rows)) if widths else rows
        column = numbers("scores", column, len(rows))
        if probabilities and not 0 <= min(column) <= max(column) <= 1:
            raise InputError("scores must be probabilities, from 0 to 1")
        outcomes.append(([true == label for true in truth], column))
    return outcomes
