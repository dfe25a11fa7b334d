"""Judging a model on cases that it has not seen.

Every such score is made in three steps. The cases are divided into folds; a copy of the model
learns from each fold's training part and predicts its test part, which gives a `HeldOut`; and
a metric compares those predictions with the truth. The command line and the report use the same
steps. Cross-validation is from Stone, "Cross-validatory choice and assessment of statistical
predictions" (1974).
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..core.checks import check_float, check_int
from ..core.errors import InputError
from ..core.events import muted
from ..core.parallel import run_jobs
from ..core.text import aligned
from ..data.convert import as_data
from ..data.labels import match_labels, paired
from ..data.shapes import as_list, indexable, is_frame, plain
from ..tree.decision import rarer_of_two
from .base import Classifier, Model, clone
from .folds import Cases, Fold
from .held_out import HeldOut, metric_for, pooled, predictions
from .targets import case_weights, sized, sorted_labels

_MOST_CODES = 20  # A target with more different numbers than this is an amount, not a class.

Folds = Sequence[tuple[Sequence[int], Sequence[int]]]


class CrossValidation(NamedTuple):
    """The metric: `score` over all held-out predictions, `scores` for each fold.

    `predictions` has each case's prediction from the model that did not see it. A fold that
    has one class cannot be ranked, and its AUC is NaN.
    """

    score: float
    scores: list[float]
    predictions: list[Any]

    def __str__(self) -> str:
        known = [score for score in self.scores if not math.isnan(score)] or [math.nan]
        low, high = min(known), max(known)
        return f"{self.score:.3f} ({len(self.scores)} folds, from {low:.3f} to {high:.3f})"


class ValidationCurve(NamedTuple):
    """The training score and the cross-validated score for each value of one parameter."""

    parameter: str
    values: list[Any]
    train_scores: list[float]
    test_scores: list[float]
    sign: int = 1  # It is -1 where lower is better.

    @property
    def best(self) -> Any:
        """The first value with the best cross-validated score."""
        merits = [self.sign * score for score in self.test_scores]
        return self.values[merits.index(max(merits))]

    def __str__(self) -> str:
        rows = zip(self.values, self.train_scores, self.test_scores)
        cells = [[str(value), f"{train:.3f}", f"{test:.3f}"] for value, train, test in rows]
        return aligned([[self.parameter, "train", "test"], *cells])


def cross_validate(
    model: Model,
    X: Any,
    y: Any,
    folds: int | Folds = 5,
    *,
    metric: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    random_state: int = 0,
    n_jobs: int | None = 1,
    executor: Any = None,
) -> CrossValidation:
    """Score a model by fitting a copy on each fold's training part and predicting the rest.

    Args:
        model: The model to copy. It is left as it is.
        X: The cases, in any form that the model's `fit` takes.
        y: The target of each case.
        folds: A number of shuffled folds, which share out each class evenly and keep copies
            of a case together; or your own (train, test) pairs of positions.
        metric: For classes "accuracy" (the default), "auc", "average_precision", "log_loss" or
            "brier". For numbers "r_squared" (the default) or "rms_error".
        groups: Each case's group, such as its patient. A group is held out whole.
        sample_weight: How much each case counts, both in learning and in the score.
        random_state: The seed of the shuffle.
        n_jobs: How many processes share the folds; -1 means one per processor.
        executor: A `concurrent.futures` executor to use in place of new processes.

    >>> X, y = [[1], [2], [3], [4], [11], [12], [13], [14]], list("aaaabbbb")
    >>> print(mt.cross_validate(mt.TreeClassifier(), X, y, folds=4))
    1.000 (4 folds, from 1.000 to 1.000)
    """
    cases, judge = read_cases(model, X, y, sample_weight), metric_for(model, metric)
    parts = _folds(cases, folds, read_groups(X, groups, cases), random_state)
    results = run_jobs(partial(try_fold, model, cases), parts, "cross-validating", n_jobs, executor)
    whole = pooled(results)
    by_row = dict(zip(whole.rows, whole.predicted))
    return CrossValidation(
        score=whole.score(judge),
        scores=[result.score_or_nan(judge) for result in results],
        predictions=[by_row.get(row) for row in range(len(cases.y))],
    )


def validation_curve(
    model: Model,
    X: Any,
    y: Any,
    parameter: str,
    values: Sequence[Any],
    folds: int | Folds = 5,
    *,
    metric: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    random_state: int = 0,
    n_jobs: int | None = 1,
    executor: Any = None,
) -> ValidationCurve:
    """Cross-validate each value of one parameter on the same folds. Print it, or read `best`.

    Args:
        parameter: The name of the parameter to vary.
        values: The values to try.
        model, X, y, folds, metric, groups, sample_weight, random_state, n_jobs, executor: As in
            `cross_validate`.

    >>> X, y = [[1], [2], [3], [4], [11], [12], [13], [14]], list("aaaabbbb")
    >>> print(mt.validation_curve(mt.TreeClassifier(), X, y, "max_depth", [0, 1], folds=4))
    max_depth  train   test
    0          0.500  0.500
    1          1.000  1.000
    """
    cases, judge = read_cases(model, X, y, sample_weight), metric_for(model, metric)
    parts = _folds(cases, folds, read_groups(X, groups, cases), random_state)
    curve = ValidationCurve(parameter, list(values), [], [], judge.sign)
    for value in curve.values:
        work = partial(_try_both_parts, clone(model, **{parameter: value}), cases)
        seen, unseen = zip(*run_jobs(work, parts, f"trying {parameter}={value}", n_jobs, executor))
        curve.train_scores.append(math.fsum(part.score(judge) for part in seen) / len(parts))
        curve.test_scores.append(pooled(unseen).score(judge))
    return curve


def train_test_split(
    X: Any,
    y: Any,
    test_size: float = 0.25,
    *,
    stratify: bool | None = None,
    groups: Any = None,
    random_state: int = 0,
) -> tuple[Any, Any, list[Any], list[Any]]:
    """Set some cases aside at random, and return X_train, X_test, y_train and y_test.

    Args:
        X: The cases: a table or series.
        y: The target of each case.
        test_size: The share of the cases to set aside, between 0 and 1.
        stratify: Whether to take that share of each class, though never a class's last case. By
            default it does, unless the targets are numbers with many different values.
        groups: Each case's group, which stays whole. With none, copies of a case stay together.
        random_state: The seed of the shuffle.

    >>> X_train, X_test, y_train, y_test = mt.train_test_split([[0]] * 8, list("aaaabbbb"))
    >>> len(X_train), y_test
    (6, ['a', 'b'])
    """
    share = check_float("test_size", test_size, 0, 1, "()")
    X = X if hasattr(X, "schema") else indexable(X)
    data = as_data(X)
    targets = sized("y", paired(X, y), len(data))
    cases = Cases(data, targets, None, _are_classes(targets) if stratify is None else stratify)
    keys = read_groups(X, groups, cases)
    if keys is None and hasattr(data, "own_folds"):
        fold = Fold(*data.own_folds(1, random_state, share)[0][0])
    else:
        fold = cases.drawn(cases.bundles(keys), share, random_state)
    train, test = map(cases.take, fold)
    has_columns = hasattr(X, "schema") or hasattr(X, "keys") or is_frame(X)
    if not (has_columns or data.schema.named or data.schema.series):
        # Only the model knows whether bare rows are a table or series, so they stay as they are.
        rows = as_list(X)
        return [rows[at] for at in fold.train], [rows[at] for at in fold.test], train.y, test.y
    return train.data, test.data, train.y, test.y


def read_cases(model: Model, X: Any, y: Any, sample_weight: Any = None) -> Cases:
    data = model._read(X)
    weights = case_weights(paired(X, sample_weight), len(data))
    return Cases(data, sized("y", paired(X, y), len(data)), weights, isinstance(model, Classifier))


def read_groups(X: Any, groups: Any, cases: Cases) -> list[Any] | None:
    if groups is None:
        return None
    cells = groups.cells() if hasattr(groups, "cells") else as_list(paired(X, groups))
    if isinstance(groups, str) or len(cells) != len(cases.y):
        raise InputError(f"groups must have a value for each of the {len(cases.y):,} cases")
    return list(map(plain, cells))


def _folds(cases: Cases, folds: int | Folds, groups: list[Any] | None, seed: int) -> list[Fold]:
    """The user's own folds, or those of data that cannot be shuffled, or else shuffled ones."""
    if hasattr(folds, "__iter__"):
        if groups is not None:
            raise InputError("give either your own folds or groups, not both")
        return [Fold(list(train), list(test)) for train, test in folds]
    if groups is None and hasattr(cases.data, "own_folds"):
        count = check_int("folds", folds, 2)
        return [Fold(*fold) for fold in cases.data.own_folds(count, seed)[0]]
    return cases.dealt(cases.bundles(groups), folds, seed)


def _are_classes(targets: list[Any]) -> bool:
    different = set(targets)
    if any(isinstance(target, str) for target in different):
        return True
    return len(different) <= min(_MOST_CODES, len(targets) / 2)


def try_fold(model: Model, cases: Cases, fold: Fold) -> HeldOut:
    """The predictions for a fold's test part, by a copy that learned from its training part."""
    return next(_fit_and_predict(model, cases, fold.train, [fold.test]))


def _try_both_parts(model: Model, cases: Cases, fold: Fold) -> list[HeldOut]:
    """A copy's predictions for the part that it learned from, and then for the other part."""
    return list(_fit_and_predict(model, cases, fold.train, fold))


def _fit_and_predict(
    model: Model, cases: Cases, train_rows: list[int], parts: Iterable[list[int]]
) -> Iterator[HeldOut]:
    train, copy, positive = cases.take(train_rows), clone(model), _positive(model, cases)
    if positive in train.y:
        copy.set_params(positive=positive)
    elif positive in cases.y:  # This part has no case of it to learn from.
        copy.set_params(positive=None, threshold=None)
    with muted("note", "trace"):  # The user has heard these from the real fit, or will.
        copy.fit(train.data, train.y, train.weights)
    for rows in parts:
        test = cases.take(rows)
        held_out = predictions(copy, test.data, test.y, train.y)
        yield held_out._replace(positive=positive, weights=test.weights, rows=rows)


def _positive(model: Model, cases: Cases) -> Any:
    """The class of interest in all the cases. In a part, the other class may be the rarer."""
    if not isinstance(model, Classifier):
        return None
    classes = sorted_labels(cases.y)
    if model.positive is not None:
        return match_labels([plain(model.positive)], classes)[0]
    rarer = rarer_of_two([cases.y.count(label) for label in classes[:3]])
    return None if rarer is None else classes[rarer]
