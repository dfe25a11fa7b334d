"""A model's predictions for cases that it has not seen, and the metrics that judge them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from ..core.checks import check_choice
from ..core.errors import InputError
from ..data.labels import match_labels
from ..data.series import Data
from .base import Classifier, Model
from .metrics import accuracy, r_squared, rms_error
from .ranking import average_precision, brier_score, log_loss, roc_auc
from .targets import sorted_labels


class Metric(NamedTuple):
    title: str
    function: Callable[..., float]
    reads: str  # "labels", "probabilities" or "numbers"
    sign: int = 1  # It is -1 where lower is better.


METRICS = {
    "accuracy": Metric("accuracy", accuracy, "labels"),
    "auc": Metric("AUC", roc_auc, "probabilities"),
    "average_precision": Metric("average precision", average_precision, "probabilities"),
    "log_loss": Metric("log loss", log_loss, "probabilities", -1),
    "brier": Metric("Brier score", brier_score, "probabilities", -1),
    "r_squared": Metric("R squared", r_squared, "numbers"),
    "rms_error": Metric("RMS error", rms_error, "numbers", -1),
}


def metric_for(model: Model, wanted: Any = None) -> Metric:
    """The metric with this name, function or function's name; by default the model's `score`."""
    classifies = isinstance(model, Classifier)
    suited = {name: m for name, m in METRICS.items() if (m.reads != "numbers") == classifies}
    for metric in suited.values():
        if wanted in (None, metric.function, metric.function.__name__):
            return metric
    return suited[check_choice("metric", wanted, list(suited))]


class HeldOut(NamedTuple):
    """A model's predictions for cases that it did not learn from, beside the truth."""

    truth: list[Any]
    predicted: list[Any]
    known: list[Any]  # The targets that the model learned from.
    probabilities: Sequence[dict[Any, float]] = ()  # For each case, by class.
    positive: Any = None
    weights: list[float] | None = None
    rows: Sequence[int] = ()  # Where the cases are in the data, if it was divided.
    apart: Sequence[HeldOut] = ()  # Folds whose base rates differ, so their risks do not compare.

    def score(self, metric: Metric) -> float:
        """How good the predictions are."""
        if metric.reads != "probabilities":
            return metric.function(self.truth, self.predicted, self.weights)
        each = [part.score_or_nan(metric) for part in self.apart if metric.function is roc_auc]
        if ranked := [score for score in each if not math.isnan(score)]:
            return math.fsum(ranked) / len(ranked)
        classes = sorted_labels(set(self.truth).union(*self.probabilities))
        rows = list(zip(*map(self.risks, classes)))
        positive = self.positive if self.positive in classes else None
        return metric.function(
            self.truth, rows, positive, classes=classes, sample_weight=self.weights
        )

    def score_or_nan(self, metric: Metric) -> float:
        """`score`, for a part that may lack the two classes that a ranking needs."""
        with suppress(InputError):
            return self.score(metric)
        return math.nan

    def risks(self, label: Any) -> list[float]:
        """Each case's probability of one class. A model that never saw the class gives it 0."""
        return [shares.get(label, 0.0) for shares in self.probabilities]

    def found(self) -> int:
        """How many positive cases were predicted to be so."""
        return list(zip(self.truth, self.predicted)).count((self.positive, self.positive))

    def guessed(self) -> HeldOut:
        """The best answers with no model: the commonest class and the shares, or the mean."""
        size = len(self.truth)
        if not self.probabilities:
            return self._replace(predicted=[self.mean()] * size)
        shares = {label: count / len(self.known) for label, count in Counter(self.known).items()}
        guesses = [self.commonest()] * size
        return self._replace(predicted=guesses, probabilities=[shares] * size, apart=())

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


def evaluate(fitted: Model, X: Data, y: list[Any], known: list[Any]) -> HeldOut:
    """Test a model on separate cases, whose labels may be spelled unlike the `known` ones."""
    return predictions(fitted, X, match_labels(y, fitted._classes) if fitted._classes else y, known)


def predictions(fitted: Model, X: Data, y: list[Any], known: list[Any]) -> HeldOut:
    if not isinstance(fitted, Classifier):
        return HeldOut(y, fitted.predict(X), known)
    rows = fitted.predict_proba(X)
    probabilities = [dict(zip(fitted._classes or (), row)) for row in rows]
    return HeldOut(y, list(map(fitted.decide, rows)), known, probabilities, fitted.positive_)


def pooled(parts: Sequence[HeldOut]) -> HeldOut:
    """The predictions of all the folds, one after another."""
    if len(parts) == 1:
        return parts[0]

    def joined(name: str) -> list[Any]:
        return list(chain.from_iterable(getattr(part, name) or () for part in parts))

    truth, weights, rows = joined("truth"), joined("weights") or None, joined("rows")
    positive = parts[0].positive
    return HeldOut(
        truth, joined("predicted"), truth, joined("probabilities"), positive, weights, rows
    )
