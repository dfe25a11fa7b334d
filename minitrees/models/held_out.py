"""Predictions for cases that a model did not learn from, and what to compare them with."""

from __future__ import annotations

import math
from collections import Counter
from operator import eq
from typing import Any, NamedTuple

from ..core.events import muted
from ..data.series import Data
from .base import Model, clone
from .validation import train_test_split


class HeldOut(NamedTuple):
    truth: list[Any]
    predicted: list[Any]
    how: str  # completes "Scored by ..."
    known: list[Any]  # the targets that the model learned from

    def commonest(self) -> Any:
        """The best class to answer with no model."""
        return Counter(self.known).most_common(1)[0][0]

    def mean(self) -> float:
        """The best number to answer with no model."""
        return math.fsum(self.known) / len(self.known)

    def right(self) -> int:
        return sum(map(eq, self.truth, self.predicted))

    def mistakes(self) -> Counter[tuple[Any, Any]]:
        """How often each class was taken for each other."""
        return Counter(pair for pair in zip(self.truth, self.predicted) if pair[0] != pair[1])


def hold_out(model: Model, X: Data, y: list[Any], **changes: Any) -> HeldOut | None:
    """Fit a clone of a fitted model on three quarters of the cases, and predict any others."""
    parts = train_test_split(X, y, stratify=bool(model._classes), random_state=model._seed())
    X_train, X_test, y_train, y_test = parts
    if not y_test:
        return None
    with muted("note", "trace"):
        predicted = clone(model, **changes).fit(X_train, y_train).predict(X_test)
    how = (
        f"fitting a copy of the model on {len(y_train):,} of the cases, and testing that copy on "
        f"the other {len(y_test):,}, which were chosen at random"
    )
    return HeldOut(y_test, predicted, how, y_train)
