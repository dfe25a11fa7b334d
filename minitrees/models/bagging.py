"""Bagging: classifiers fitted to bootstrap samples, voting by how sure they are."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from ..core.checks import check_int
from ..core.errors import InputError
from ..core.events import muted
from ..core.parallel import run_jobs
from ..core.seeds import stream
from ..core.text import counted
from ..data.convert import conform
from ..data.series import Data
from ..tree.ensemble import TreeEnsemble
from ..tree.grow import Learner
from ..tree.importances import Importances
from ..tree.target import Target
from .base import Classifier, Model, clone
from .ensemble import Ensemble, resample
from .ruleset import RulesetClassifier, learns_one_member, read_for
from .tree_model import TreeModel


class BaggingClassifier(Ensemble, Classifier):
    """By default 10 rule sets, each voting with the accuracy of the rule that fired.

    The prediction is the consensus, and its probability is its share of the votes. `estimator`
    may be any of our classifiers. Forests and Gaussian processes are kept whole, in
    `estimators_`, and the result can then predict and be saved, but not be drawn or exported.
    """

    estimator: Any
    estimators_: list[Any]
    _voting = "confidence"

    def __init__(
        self,
        *,
        estimator: Classifier | None = None,
        n_estimators: int = 10,
        oob_score: bool = False,
        class_weight: Any = None,
        categorical: Any = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def predict_one(self, case: Any) -> Any:
        if not self._whole_models():
            return super().predict_one(case)
        return Model.predict_one(self, case)

    def explain(self, case: Any) -> Any:
        if not self._whole_models():
            return super().explain(case)
        from ..explain.explanation import Explanation

        data = self._conform_one(case)
        votes = [model._predict(conform(data, model.schema_))[0] for model in self.estimators_]
        result = Explanation(self._classes, self._scores(data)[0])
        result.votes = dict(Counter(votes).most_common())
        return result

    def importances(self, kind: str = "gain") -> Importances:
        if not self._whole_models() or kind != "gain":
            return super().importances(kind)
        each = [model.importances() for model in self.estimators_]
        return Importances(
            {name: math.fsum(one[name] for one in each) / len(each) for name in each[0]}
        )

    def _read(self, X: Any) -> Data:
        return read_for(self.estimator, X, self.categorical)

    def _target(self, y: Any, sample_weight: Any, size: int) -> Target:
        if self.class_weight is None and learns_one_member(self.estimator):
            return self.estimator._target(y, sample_weight, size)  # type: ignore[no-any-return]
        return super()._target(y, sample_weight, size)

    def _learner(self, data: Data, target: Target) -> Learner:
        return (self.estimator or RulesetClassifier())._learner(data, target)

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        if self.estimator is None or learns_one_member(self.estimator):
            super()._fit(data, target, executor)
            return
        if not isinstance(self.estimator, Classifier):
            raise InputError(f"estimator must be one of our classifiers, not {self.estimator!r}")
        if self.oob_score:
            raise InputError("oob_score needs an estimator that is one tree or one rule set")
        fit = partial(_fit_whole, self.estimator, data, target, self._seed())
        numbers = range(check_int("n_estimators", self.n_estimators, 1))
        self.estimators_ = run_jobs(fit, numbers, "fitting the members", self.n_jobs, executor)

    def _scores(self, data: Data) -> list[list[float]]:
        if not self._whole_models():
            return super()._scores(data)
        votes = [dict.fromkeys(self._classes or (), 0.0) for _ in range(len(data))]
        for model in self.estimators_:
            for vote, shares in zip(votes, model._scores(conform(data, model.schema_))):
                vote[model._classes[shares.index(max(shares))]] += max(shares)
        return [[amount / math.fsum(vote.values()) for amount in vote.values()] for vote in votes]

    def _predict(self, data: Data) -> list[Any]:
        if not self._whole_models():
            return super()._predict(data)
        return Model._predict(self, data)

    def _describe(self) -> str:
        if not self._whole_models():
            return super()._describe()
        return f"{counted(len(self.estimators_), 'model')}, each a {self.estimator!r}"

    def _state(self) -> dict[str, Any]:
        if not self._whole_models():
            return super()._state()
        from ..io.saving import model_state

        return {"estimators": list(map(model_state, self.estimators_))}

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        if "estimators" not in state:
            super()._restore(state, plugins)
            return
        from ..io.saving import model_from_state

        models = self.estimators_ = [model_from_state(s, plugins) for s in state["estimators"]]
        classes = set(self._classes or ())
        if not models or not all(m._classes and set(m._classes) <= classes for m in models):
            raise InputError("its members do not predict its classes")

    def _ensemble(self) -> TreeEnsemble:
        if self._whole_models():
            raise InputError("a bag of forests or Gaussian processes has no rules; see estimators_")
        return super()._ensemble()

    def _whole_models(self) -> bool:
        return "estimators_" in vars(self)


def _fit_whole(estimator: Classifier, data: Data, target: Target, seed: int, number: int) -> Any:
    rng = stream(seed, number)
    rows = resample(target.rows(), rng)
    weights = target.weights and [target.weights[row] for row in rows]
    if isinstance(estimator, TreeModel):  # copies become weights, so that none is held out
        copies = Counter(rows)
        rows = sorted(copies)
        weights = [copies[row] * (target.weights[row] if target.weights else 1) for row in rows]
    labels = [(target.classes or ())[target.values[row]] for row in rows]
    with muted("note"):
        model = clone(estimator, random_state=rng.getrandbits(32))
        return model.fit(data.take(rows), labels, weights)
