"""Judging a model on cases that it has not seen.

Every such score is made in three steps. The cases are divided into folds; a copy of the model
learns from each fold's training part and predicts its test part, which gives a `HeldOut`; and
a metric compares those predictions with the truth. The command line and the report use the same
steps. Cross-validation is from Stone, "Cross-validatory choice and assessment of statistical
predictions" (1974).
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from ..core.checks import check_float, check_int
from ..core.errors import InputError
from ..core.events import muted
from ..core.parallel import run_jobs
from ..core.seeds import stream
from ..core.text import aligned, counted
from ..data.columns import pick
from ..data.convert import as_data
from ..data.labels import match_labels, paired
from ..data.series import Data
from .base import Classifier, Model, clone
from .metrics import Metric, accuracy, r_squared
from .targets import case_weights, sized

_MOST_CODES = 20  # A target with more different numbers than this is an amount, not a class.

Folds = Sequence[tuple[Sequence[int], Sequence[int]]]


class Fold(NamedTuple):
    """The positions of the cases to learn from, and of those to test on."""

    train: list[int]
    test: list[int]


class HeldOut(NamedTuple):
    """A model's predictions for cases that it did not learn from, beside the truth."""

    truth: list[Any]
    predicted: list[Any]
    how: str  # How the cases were held out, in words that complete "Scored by ...".
    known: list[Any]  # The targets that the model learned from.
    weights: list[float] | None = None

    def score(self, metric: Metric) -> float:
        """How good the predictions are, by a metric such as `accuracy`."""
        return metric(self.truth, self.predicted, self.weights)

    def commonest(self) -> Any:
        """The best class to answer with no model."""
        return Counter(self.known).most_common(1)[0][0]

    def mean(self) -> float:
        """The best number to answer with no model."""
        return math.fsum(self.known) / len(self.known)

    def mistakes(self) -> Counter[tuple[Any, Any]]:
        """How often each true class was taken for each other class."""
        pairs = zip(self.truth, self.predicted)
        return Counter((true, guess) for true, guess in pairs if true != guess)


class CrossValidation(NamedTuple):
    """Accuracy or R squared: `score` over all held-out predictions, `scores` for each fold.

    `predictions` has each case's prediction from the model that did not see it.
    """

    score: float
    scores: list[float]
    predictions: list[Any]

    def __str__(self) -> str:
        low, high = min(self.scores), max(self.scores)
        return f"{self.score:.3f} ({len(self.scores)} folds, from {low:.3f} to {high:.3f})"


class ValidationCurve(NamedTuple):
    """The training score and the cross-validated score for each value of one parameter."""

    parameter: str
    values: list[Any]
    train_scores: list[float]
    test_scores: list[float]

    @property
    def best(self) -> Any:
        """The first value with the highest cross-validated score."""
        return self.values[self.test_scores.index(max(self.test_scores))]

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
        folds: A number of shuffled folds, which share out each class evenly, or your own
            (train, test) pairs of positions.
        sample_weight: How much each case counts, both in learning and in the score.
        random_state: The seed of the shuffle.
        n_jobs: How many processes share the folds; -1 means one per processor.
        executor: A `concurrent.futures` executor to use in place of new processes.

    >>> X, y = [[1], [2], [3], [4], [11], [12], [13], [14]], list("aaaabbbb")
    >>> print(mt.cross_validate(mt.TreeClassifier(), X, y, folds=4))
    1.000 (4 folds, from 1.000 to 1.000)
    """
    cases, metric = _Cases.read(model, X, y, sample_weight), _metric_of(model)
    parts = _folds(cases, folds, random_state)
    results = run_jobs(partial(_test, model, cases), parts, "cross-validating", n_jobs, executor)
    pooled = _pooled(results)
    by_row = dict(zip((row for fold in parts for row in fold.test), pooled.predicted))
    return CrossValidation(
        score=pooled.score(metric),
        scores=[result.score(metric) for result in results],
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
    sample_weight: Any = None,
    random_state: int = 0,
    n_jobs: int | None = 1,
    executor: Any = None,
) -> ValidationCurve:
    """Cross-validate each value of one parameter on the same folds. Print it, or read `best`.

    Args:
        parameter: The name of the parameter to vary.
        values: The values to try.
        model, X, y, folds, sample_weight, random_state, n_jobs, executor: As in `cross_validate`.

    >>> X, y = [[1], [2], [3], [4], [11], [12], [13], [14]], list("aaaabbbb")
    >>> print(mt.validation_curve(mt.TreeClassifier(), X, y, "max_depth", [0, 1], folds=4))
    max_depth  train   test
    0          0.500  0.500
    1          1.000  1.000
    """
    cases, metric = _Cases.read(model, X, y, sample_weight), _metric_of(model)
    parts = _folds(cases, folds, random_state)
    curve = ValidationCurve(parameter, list(values), [], [])
    for value in curve.values:
        work = partial(_test_both_parts, clone(model, **{parameter: value}), cases)
        seen, unseen = zip(*run_jobs(work, parts, f"trying {parameter}={value}", n_jobs, executor))
        curve.train_scores.append(math.fsum(part.score(metric) for part in seen) / len(parts))
        curve.test_scores.append(_pooled(unseen).score(metric))
    return curve


def train_test_split(
    X: Any, y: Any, test_size: float = 0.25, *, stratify: bool | None = None, random_state: int = 0
) -> tuple[Data, Data, list[Any], list[Any]]:
    """Set some cases aside at random, and return X_train, X_test, y_train and y_test.

    Args:
        X: The cases: a table or series.
        y: The target of each case.
        test_size: The share of the cases to set aside, between 0 and 1.
        stratify: Whether to take that share of each class, though never a class's last case. By
            default it does, unless the targets are numbers with many different values.
        random_state: The seed of the shuffle.

    >>> X_train, X_test, y_train, y_test = mt.train_test_split([[0]] * 8, list("aaaabbbb"))
    >>> len(X_train), y_test
    (6, ['a', 'b'])
    """
    share = check_float("test_size", test_size, 0, 1, "()")
    data = as_data(X)
    targets = sized("y", paired(X, y), len(data))
    cases = _Cases(data, targets, None, _are_classes(targets) if stratify is None else stratify)
    train, test = map(cases.take, _random_fold(cases, share, random_state))
    return train.data, test.data, train.y, test.y


def hold_out(model: Model, X: Any, y: Any) -> HeldOut | None:
    """Test a copy of the model on a quarter of the cases. None means that none can be spared."""
    cases = _Cases.read(model, X, y, None)
    fold = _random_fold(cases, 0.25, model._seed())
    if not fold.test:
        return None
    how = (
        f"fitting a copy of the model on {len(fold.train):,} of the cases, and testing that copy "
        f"on the other {len(fold.test):,}, which were chosen at random"
    )
    return _test(model, cases, fold)._replace(how=how)


def evaluate(fitted: Model, X: Data, y: list[Any], known: list[Any]) -> HeldOut:
    """Test a model on separate cases, whose labels may be spelled unlike the `known` ones."""
    truth = match_labels(y, fitted._classes) if fitted._classes else y
    how = f"testing the model on a separate set of {counted(len(y), 'case')}"
    return HeldOut(truth, fitted.predict(X), how, known)


class _Cases(NamedTuple):
    """The cases with all that is known of each, converted once for all the folds."""

    data: Data
    y: list[Any]
    weights: list[float] | None
    stratified: bool  # Whether each fold gets its share of each value of y.

    @classmethod
    def read(cls, model: Model, X: Any, y: Any, sample_weight: Any) -> _Cases:
        data = model._read(X)
        weights = case_weights(paired(X, sample_weight), len(data))
        targets = sized("y", paired(X, y), len(data))
        return cls(data, targets, weights, isinstance(model, Classifier))

    def take(self, rows: list[int]) -> _Cases:
        weights = None if self.weights is None else list(pick(self.weights, rows))
        return _Cases(self.data.take(rows), list(pick(self.y, rows)), weights, self.stratified)


# Dividing the cases.


def _folds(cases: _Cases, folds: int | Folds, seed: int) -> list[Fold]:
    """The user's own folds, or so many folds that are dealt out like cards."""
    if hasattr(folds, "__iter__"):
        return [Fold(list(train), list(test)) for train, test in folds]
    if len(cases.y) < check_int("folds", folds, 2):
        raise InputError(f"{folds} folds need at least {folds} cases, not {len(cases.y)}")
    deck = [row for stratum in _shuffled_strata(cases, seed) for row in stratum]
    return [_testing_on(cases, deck[first::folds]) for first in range(folds)]


def _random_fold(cases: _Cases, share: float, seed: int) -> Fold:
    """One fold that tests on this share of each stratum, but leaves each a case to learn from."""
    test: list[int] = []
    seen = 0
    for stratum in _shuffled_strata(cases, seed):
        seen += len(stratum)
        # Rounding the running total keeps the strata's rounding errors from adding up.
        wanted = max(0, round(share * seen) - len(test))
        test += stratum[: min(wanted, len(stratum) - 1)]
    return _testing_on(cases, test)


def _shuffled_strata(cases: _Cases, seed: int) -> list[list[int]]:
    """The positions of the cases in random order: a list for each class, or one list for all."""
    size = len(cases.y)
    strata: dict[Any, list[int]] = {}
    for row in stream(check_int("random_state", seed), "folds").sample(range(size), size):
        strata.setdefault(cases.y[row] if cases.stratified else None, []).append(row)
    return list(strata.values())


def _testing_on(cases: _Cases, test: list[int]) -> Fold:
    return Fold(sorted(set(range(len(cases.y))).difference(test)), sorted(test))


def _are_classes(targets: list[Any]) -> bool:
    different = set(targets)
    if any(isinstance(target, str) for target in different):
        return True
    return len(different) <= min(_MOST_CODES, len(targets) / 2)


# Fitting, predicting and scoring.


def _test(model: Model, cases: _Cases, fold: Fold) -> HeldOut:
    train = cases.take(fold.train)
    return _predictions(_fitted_copy(model, train), train, cases.take(fold.test))


def _test_both_parts(model: Model, cases: _Cases, fold: Fold) -> list[HeldOut]:
    """A copy's predictions for the part that it learned from, and then for the other part."""
    train = cases.take(fold.train)
    fitted = _fitted_copy(model, train)
    return [_predictions(fitted, train, part) for part in (train, cases.take(fold.test))]


def _fitted_copy(model: Model, train: _Cases) -> Model:
    with muted("note", "trace"):  # The user has heard these from the real fit, or will.
        return clone(model).fit(train.data, train.y, train.weights)


def _predictions(fitted: Model, train: _Cases, test: _Cases) -> HeldOut:
    return HeldOut(test.y, fitted.predict(test.data), "cross-validation", train.y, test.weights)


def _pooled(parts: Sequence[HeldOut]) -> HeldOut:
    """The predictions of all the folds, one after another."""
    truth = [target for part in parts for target in part.truth]
    predicted = [guess for part in parts for guess in part.predicted]
    weights = [weight for part in parts for weight in part.weights or ()]
    return HeldOut(truth, predicted, "cross-validation", truth, weights or None)


def _metric_of(model: Model) -> Metric:
    return accuracy if isinstance(model, Classifier) else r_squared
