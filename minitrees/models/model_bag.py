"""A bag of whole models, such as forests or Gaussian processes, with their mean probabilities."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.parts import optional
from ..core.text import counted
from ..data.convert import conform
from ..data.one_case import conform_one
from ..data.schema import Schema
from ..data.series import Data
from ..tree.decision import Decision
from ..tree.importances import Importances
from ..tree.target import Target
from .base import Classifier, clone
from .tree_model import TreeModel


def fit_whole_model(
    estimator: Classifier, data: Data, target: Target, rows: Sequence[int], rng: Random
) -> Classifier:
    """A clone of the estimator, fitted to a bootstrap sample."""
    weights = target.weights and [target.weights[row] for row in rows]
    if isinstance(estimator, TreeModel):  # copies become weights, so that none is held out
        copies = Counter(rows)
        rows = sorted(copies)
        weights = [copies[row] * (target.weights[row] if target.weights else 1) for row in rows]
    labels = [(target.classes or ())[target.values[row]] for row in rows]
    return clone(estimator, random_state=rng.getrandbits(32)).fit(data.take(rows), labels, weights)


class ModelBag(NamedTuple):
    """Answers as a `TreeEnsemble` does, but has no trees of its own to show or export."""

    schema: Schema
    classes: list[Any]
    models: list[Any]
    estimator: Classifier
    decision: Decision
    winner_takes_all: bool  # in version-1 files, each model votes for its likeliest class alone

    def scores(self, data: Data) -> list[list[float]]:
        votes = [dict.fromkeys(self.classes, 0.0) for _ in range(len(data))]
        for model in self.models:  # a model lacks the classes that its sample lacked
            for vote, shares in zip(votes, model._scores(conform(data, model.schema_))):
                winner = shares.index(max(shares))
                for label in [winner] if self.winner_takes_all else range(len(shares)):
                    vote[model._classes[label]] += shares[label]
        return [[amount / math.fsum(vote.values()) for amount in vote.values()] for vote in votes]

    def predict(self, data: Data) -> list[Any]:
        return [self.classes[self.decision.choose(shares)] for shares in self.scores(data)]

    def predict_one(self, case: Any) -> Any:
        return self.predict(conform_one(case, self.schema))[0]

    def importances(self, kind: str = "gain") -> Importances:
        if kind != "gain":
            raise InputError("a bag of whole models has only its models' own importances")
        each = [model.importances() for model in self.models]
        means = {name: math.fsum(one[name] for one in each) / len(each) for name in each[0]}
        return Importances(means)

    def explain(self, case: Data) -> Any:
        (scores,) = self.scores(case)
        explanation = optional("explain.explanation").Explanation(
            self.classes, scores, self.decision
        )
        votes = Counter(model._predict(conform(case, model.schema_))[0] for model in self.models)
        explanation.votes = dict(votes.most_common())
        return explanation

    def state(self) -> dict[str, Any]:
        models = list(map(optional("io.model_file").model_state, self.models))
        return {"estimators": models, "winner_takes_all": self.winner_takes_all}

    @staticmethod
    def models_in(state: dict[str, Any], classes: list[Any], plugins: Sequence[Any]) -> list[Any]:
        """The models that `state` saved."""
        load = optional("io.model_file").model_from_state
        models = [load(saved, plugins) for saved in state["estimators"]]
        if not models or not all(m._classes and set(m._classes) <= set(classes) for m in models):
            raise InputError("its members do not predict its classes")
        return models

    def __str__(self) -> str:
        return f"{counted(len(self.models), 'model')}, each a {self.estimator!r}"
