"""Metrics, which compare predictions with the truth."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from ..core.text import aligned, printable
from ..data.labels import as_labels
from .targets import numbers, rms, share_explained, share_right, sized, sorted_labels

# A metric takes the truth, the predictions, and the cases' weights or None.
Metric = Callable[[Any, Any, Any], float]

_TERMINAL_ROOM = 72  # The columns that a confusion matrix may take for its class names.


def accuracy(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    """The share of predictions that are right.

    Args:
        y_true: The true label of each case.
        y_pred: The predicted label of each case.
        sample_weight: How much each case counts; by default, all alike.

    >>> mt.accuracy(["a", "a", "b", "b"], ["a", "b", "b", "b"])
    0.75
    """
    predicted = as_labels(y_pred)
    return share_right(sized("y", y_true, len(predicted)), predicted, sample_weight)


def rms_error(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    """The root of the mean squared error, in the target's own units.

    Args:
        y_true: The true number of each case.
        y_pred: The predicted number of each case.
        sample_weight: How much each case counts; by default, all alike.

    >>> mt.rms_error([1, 2, 3, 4], [1, 2, 3, 8])
    2.0
    """
    truth = numbers("y", y_true, len(y_pred))
    return rms(truth, numbers("y_pred", y_pred, len(y_pred)), sample_weight)


def r_squared(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    """1 - (the squared error) / (the squared error of always predicting the mean).

    It is 1 for perfect predictions and 0 for the mean. If the truth never varies, it is 1 for
    perfect predictions and 0 for any others.

    Args:
        y_true: The true number of each case.
        y_pred: The predicted number of each case.
        sample_weight: How much each case counts; by default, all alike.

    >>> mt.r_squared([0, 4], [1, 3])
    0.75
    """
    truth = numbers("y", y_true, len(y_pred))
    return share_explained(truth, numbers("y_pred", y_pred, len(y_pred)), sample_weight)


class ConfusionMatrix(NamedTuple):
    """`counts[i][j]` cases of class `labels[i]` were predicted as `labels[j]`."""

    labels: list[Any]
    counts: list[list[int]]

    def __str__(self) -> str:
        names = [printable(label) for label in self.labels]
        heads = names
        if sum(len(name) + 2 for name in names) > _TERMINAL_ROOM:
            heads = [str(number) for number in range(1, len(names) + 1)]
            names = [f"{number:>2} {name}" for number, name in zip(heads, names)]
        rows = [[name, *map(str, counts)] for name, counts in zip(names, self.counts)]
        return aligned([["true \\ predicted", *heads], *rows])


def confusion_matrix(y_true: Any, y_pred: Any) -> ConfusionMatrix:
    """How often each class was predicted as each other. Print it, or read its `counts`.

    Args:
        y_true: The true label of each case.
        y_pred: The predicted label of each case.

    >>> mt.confusion_matrix(["a", "a", "b"], ["a", "b", "b"]).counts
    [[1, 1], [0, 1]]
    """
    predicted = as_labels(y_pred)
    truth = sized("y", y_true, len(predicted))
    labels, pairs = sorted_labels(truth + predicted), Counter(zip(truth, predicted))
    return ConfusionMatrix(labels, [[pairs[true, guess] for guess in labels] for true in labels])


class ClassScores(NamedTuple):
    """How well one class is predicted."""

    precision: float  # Of the cases predicted as this class, the share that belong to it.
    recall: float  # Of the cases of this class, the share that were predicted so.
    f1: float  # The harmonic mean of those two.
    support: int  # The number of cases of this class.


class ClassificationReport(dict[Any, ClassScores]):
    """The scores of each class, by label. It prints as a table."""

    def __str__(self) -> str:
        rows = [
            [printable(label), f"{precision:.3f}", f"{recall:.3f}", f"{f1:.3f}", str(support)]
            for label, (precision, recall, f1, support) in self.items()
        ]
        return aligned([["class", *ClassScores._fields], *rows])


def classification_report(y_true: Any, y_pred: Any) -> ClassificationReport:
    """Precision, recall, F1 and support for each class. A share of no cases is 0.

    Args:
        y_true: The true label of each case.
        y_pred: The predicted label of each case.

    >>> print(mt.classification_report(["a", "a", "b"], ["a", "b", "b"]))
    class  precision  recall     f1  support
    a          1.000   0.500  0.667        2
    b          0.500   1.000  0.667        1
    """
    labels, counts = confusion_matrix(y_true, y_pred)
    report = ClassificationReport()
    for index, (label, row, column) in enumerate(zip(labels, counts, zip(*counts))):
        right, actual, predicted = row[index], sum(row), sum(column)
        f1 = 2 * right / (actual + predicted)
        report[label] = ClassScores(right / (predicted or 1), right / (actual or 1), f1, actual)
    return report
