"""Permutation importances, which work for any model."""

from __future__ import annotations

from typing import Any

from ..core.checks import check_int
from ..core.seeds import stream
from ..data.labels import paired
from ..data.series import Data, SeriesSet
from ..models.base import Classifier, Regressor
from ..models.held_out import evaluate, metric_for
from ..models.targets import sized
from ..tree.importances import Importances


def permutation_importances(
    model: Classifier | Regressor,
    X: Any,
    y: Any,
    *,
    metric: Any = None,
    repeats: int = 5,
    random_state: int = 0,
) -> Importances:
    """How far the score falls when one column or channel is shuffled among the cases.

    A feature's importance is the model's score less its mean score over the shuffles (Breiman,
    2001). Features that repeat one another can each look unimportant.

    model: Any fitted model.
    X, y: Cases that the model has not seen, and their labels or values.
    metric: As in `cross_validate`. For a rare class use "auc", as accuracy hardly moves. Under
        a loss, the importance is how far the loss rises.
    repeats: How many times each feature is shuffled.
    random_state: The seed of the shuffles.

    >>> X, y = {"x": [0, 1] * 20, "noise": [0, 0, 1, 1] * 10}, ["a", "b"] * 20
    >>> falls = mt.permutation_importances(mt.TreeClassifier().fit(X, y), X, y)
    >>> falls["x"] > 0.3, falls["noise"]
    (True, 0.0)
    """
    repeats = check_int("repeats", repeats, 1)
    data, judge = model._conform(X), metric_for(model, metric)
    truth = sized("y", paired(X, y), len(data))

    def score(cases: Data) -> float:
        return judge.sign * evaluate(model, cases, truth, truth).score(judge)

    ensemble = getattr(model, "ensemble_", None)
    used = ensemble.features if ensemble else set(data.names)
    intact, falls = score(data), Importances(dict.fromkeys(data.names, 0.0))
    for position, name in enumerate(data.names):
        for repeat in range(repeats if name in used else 0):
            order = stream(random_state, position, repeat).sample(range(len(data)), len(data))
            falls[name] += (intact - score(_reordered(data, position, order))) / repeats
    return falls


def _reordered(data: Data, position: int, order: list[int]) -> Data:
    """The data in which case i has case `order[i]`'s values in one column or channel."""
    if not isinstance(data, SeriesSet):
        columns = list(data.columns)
        columns[position] = columns[position].take(order)
        return data.with_columns(columns)
    lengths, steps, size = data.lengths, [], len(data.steps)
    if data.schema.window:  # the channel slides along the log, so that its windows stay whole
        shift = size // 4 + order[0] * size // (2 * len(order))
        steps = [*range(shift, size), *range(shift)]
    else:
        for case, donor in enumerate(order):  # stretched to the length of the series that gets it
            ratio = lengths[donor] / lengths[case]
            steps += [data.starts[donor] + int(step * ratio) for step in range(lengths[case])]
    reordered: Any = _reordered(data.steps, position, steps)
    return data.with_steps(reordered)
