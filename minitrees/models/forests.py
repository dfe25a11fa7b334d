"""Forests on tables: the quick default, Breiman's, and extremely randomised trees."""

from __future__ import annotations

import math
from copy import copy
from functools import partial
from typing import Any, ClassVar

from ..core.checks import check_int
from ..core.collector import collector_paused
from ..data.series import Data
from ..data.table import Table
from ..tree.criteria import ShareFunction
from ..tree.deck import can_deal, deal_forest
from ..tree.grow import Learner
from ..tree.table_deck import table_tests
from ..tree.target import Target
from .bagging import Bagged
from .base import Classifier, Regressor
from .table_trees import TableTrees

_BREIMAN = {"min_samples_split": 2, "max_bins": 255, "bootstrap": True}
_FIXED = "max_depth", "min_samples_leaf", "extreme", "penalty", "oob_score"
_USUAL_WIDTH = 30  # columns; the nodes of a wider table try more tests


class _Forest(Bagged, TableTrees):
    """Grows its trees from a deck of tests, unless a parameter says how they must be grown."""

    _classic: ClassVar[dict[str, Any]]  # what each "auto" stands for in Breiman's forest

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        assert isinstance(data, Table)
        n_trees, defaults = check_int("n_estimators", self.n_estimators, 1), self._defaults()
        settings = *self._classic, *_FIXED
        is_free = all(repr(getattr(self, name)) == repr(defaults[name]) for name in settings)
        if is_free and can_deal(target, n_trees):
            tests = partial(table_tests, data, target)
            breadth = math.sqrt(max(1, len(data.columns) / _USUAL_WIDTH))
            workers = self.n_jobs, executor
            with collector_paused():
                trees = deal_forest(tests, target, n_trees, self._seed(), *workers, breadth)
            self.ensemble_ = self._mean_of(list(trees))
        else:
            autos = {k: value for k, value in self._classic.items() if vars(self)[k] == "auto"}
            classic = copy(self).set_params(**autos)
            Bagged._fit(classic, data, target, executor)
            vars(self).update({k: v for k, v in vars(classic).items() if k.endswith("_")})

    def _learner(self, data: Data, target: Target) -> Learner:
        return self._grower(data, target)


class ForestClassifier(_Forest, Classifier):
    """The mean of many trees, whose nodes each take the best of a few random tests.

    By default the tests come from one deck, which is quick. Set anything that shapes the trees,
    or `oob_score`, to get the random forest of Breiman (2001) or, with `extreme`, that of Geurts
    et al. (2006). There each "auto" stands for criterion="gini", min_samples_split=2,
    max_features="sqrt", max_bins=255, bin_factor=0.25 and bootstrap=True.

    >>> forest = mt.ForestClassifier().fit({"x": range(30)}, ["low"] * 15 + ["high"] * 15)
    >>> forest.predict({"x": [3, 27]})
    ['low', 'high']
    """

    _classic: ClassVar = {
        **_BREIMAN,
        "criterion": "gini",
        "max_features": "sqrt",
        "bin_factor": 0.25,
    }

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        criterion: str | ShareFunction = "auto",
        max_depth: int | None = None,
        min_samples_split: int | str = "auto",
        min_samples_leaf: int = 1,
        max_features: int | float | str | None = "auto",
        max_bins: int | str | None = "auto",
        bin_factor: float | str = "auto",
        extreme: bool = False,
        penalty: float = 0.0,
        bootstrap: bool | str = "auto",
        oob_score: bool = False,
        positive: Any = None,
        threshold: float | None = None,
        class_weight: Any = None,
        categorical: Any = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())


class ForestRegressor(_Forest, Regressor):
    """The mean of many regression trees, whose nodes each take the best of a few random tests.

    The trees are grown as in `ForestClassifier`, except that in Breiman's forest "auto" stands
    for max_features="third" and bin_factor=4.

    >>> forest = mt.ForestRegressor().fit({"x": range(30)}, [10] * 15 + [20] * 15)
    >>> forest.predict({"x": [3, 27]})
    [10.0, 20.0]
    """

    _classic: ClassVar = {**_BREIMAN, "max_features": "third", "bin_factor": 4.0}

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_depth: int | None = None,
        min_samples_split: int | str = "auto",
        min_samples_leaf: int = 1,
        max_features: int | float | str | None = "auto",
        max_bins: int | str | None = "auto",
        bin_factor: float | str = "auto",
        extreme: bool = False,
        penalty: float = 0.0,
        bootstrap: bool | str = "auto",
        oob_score: bool = False,
        categorical: Any = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())
