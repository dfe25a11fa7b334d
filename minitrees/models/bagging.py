"""Estimators that bag their members. The algorithm is in tree/bagging.py."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

from ..core.checks import check_bool, check_int
from ..core.collector import collector_paused
from ..core.errors import InputError
from ..core.parts import optional
from ..data.series import Data
from ..tree.bagging import bag, out_of_bag_scores
from ..tree.ensemble import TreeEnsemble
from ..tree.grow import Learner
from ..tree.links import IDENTITY
from ..tree.member import Member
from ..tree.target import Target
from .base import Classifier
from .metrics import accuracy, r_squared
from .model_bag import ModelBag, fit_whole_model
from .ruleset import RulesetClassifier, learns_one_member, read_for
from .tree_model import Predictor, TreeModel


class Bagged(TreeModel):
    """Runs `_learner` once for each member. Forests and `BaggingClassifier` build on it."""

    n_estimators: int
    n_jobs: int | None
    bootstrap: bool = True
    oob_score: bool = False
    oob_score_: float
    penalty: float = 0.0
    _single = False

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        n_members = check_int("n_estimators", self.n_estimators, 1)
        resample = check_bool("bootstrap", self.bootstrap)
        if check_bool("oob_score", self.oob_score) and not resample:
            raise InputError("oob_score needs bootstrap=True, or no case is out of the bag")
        learn = self._learner(data, target)
        # With a penalty, each tree depends on the features that those before it have used.
        workers = (1, None) if self.penalty else (self.n_jobs, executor)
        # Formulas may run users' code, whose garbage could hold cycles.
        with nullcontext() if data.schema.series else collector_paused():
            members = bag(learn, target.rows(), n_members, self._seed(), resample, *workers)
        self.ensemble_ = self._mean_of(members)
        if self.oob_score:
            self.oob_score_ = self._out_of_bag_score(data, target)

    def _mean_of(self, members: list[Member]) -> TreeEnsemble:
        constant = members[0].values[0]
        if self._classes or any(member.values != [constant] for member in members):
            return TreeEnsemble(self.schema_, self._classes, members)
        # The mean of a hundred copies of 0.1 is not quite 0.1, so a constant goes into the base.
        for member in members:
            member.values = [(0.0,)]
        return TreeEnsemble(self.schema_, None, members, IDENTITY, constant)

    def _out_of_bag_score(self, data: Data, target: Target) -> float:
        scores = out_of_bag_scores(self._ensemble(), data, target.rows(), self._seed())
        if not scores:
            raise InputError("no case was left out of any bag; use more estimators or more cases")
        truth = [target.values[row] for row in scores]
        weights = target.weights and [target.weights[row] for row in scores]
        if self._classes is None:
            return r_squared(truth, [value for (value,) in scores.values()], weights)
        return accuracy(truth, list(map(self._decision.choose, scores.values())), weights)

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "oob_score": vars(self).get("oob_score_")}

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        super()._restore(state, plugins)
        if (score := state["oob_score"]) is not None:
            self.oob_score_ = optional("io.json_checks").number("oob_score", score, -math.inf, 1)


class BaggingClassifier(Bagged, Classifier):
    """The mean of the probabilities of classifiers fitted to bootstrap samples (Breiman, 1996).

    estimator: The classifier to bag, by default a rule set. Forests and Gaussian processes are
        kept whole, in `estimators_`. Such a bag predicts and saves, but has no rules or export.

    >>> model = mt.BaggingClassifier().fit({"x": range(30)}, ["low"] * 15 + ["high"] * 15)
    >>> model.predict({"x": [3, 27]})
    ['low', 'high']
    """

    estimator: Any
    estimators_: list[Any]
    _winner_takes_all: bool

    def __init__(
        self,
        *,
        estimator: Classifier | None = None,
        n_estimators: int = 10,
        oob_score: bool = False,
        positive: Any = None,
        threshold: float | None = None,
        class_weight: Any = None,
        categorical: Any = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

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
        elif not isinstance(self.estimator, Classifier):
            raise InputError(f"estimator must be one of our classifiers, not {self.estimator!r}")
        elif self.oob_score:
            raise InputError("oob_score needs an estimator that is one tree or one rule set")
        else:
            fit = partial(fit_whole_model, self.estimator, data, target)
            size = check_int("n_estimators", self.n_estimators, 1)
            rows, seed = target.rows(), self._seed()
            self.estimators_ = bag(fit, rows, size, seed, True, self.n_jobs, executor)
            self._winner_takes_all = False

    def _predictor(self) -> Predictor:
        if hasattr(self, "estimators_"):
            parts = self.estimators_, self.estimator, self._decision, self._winner_takes_all
            return ModelBag(self.schema_, self._classes or [], *parts)
        return super()._predictor()

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        if "estimators" in state:
            self.estimators_ = ModelBag.models_in(state, self._classes or [], plugins)
            self._winner_takes_all = state["winner_takes_all"] is True
        else:
            super()._restore(state, plugins)
