"""Random forests and extremely randomised trees on tables."""

from __future__ import annotations

from typing import Any

from ..data.series import Data
from ..tree.criteria import ShareFunction
from ..tree.grow import Learner
from ..tree.target import Target
from .bagging import Bagged
from .base import Classifier, Regressor
from .table_trees import TableTrees


class ForestClassifier(Bagged, TableTrees, Classifier):
    """The mean of many unpruned trees, each grown on a resample with a few features per split.

    This is the random forest of Breiman (2001) or, with `extreme`, that of Geurts et al. (2006).

    >>> forest = mt.ForestClassifier().fit({"x": range(30)}, ["low"] * 15 + ["high"] * 15)
    >>> forest.predict({"x": [3, 27]})
    ['low', 'high']
    """

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        criterion: str | ShareFunction = "gini",
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        max_features: int | float | str | None = "sqrt",
        max_bins: int | None = 255,
        bin_factor: float = 0.25,
        extreme: bool = False,
        penalty: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool = False,
        positive: Any = None,
        threshold: float | None = None,
        class_weight: Any = None,
        categorical: Any = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _learner(self, data: Data, target: Target) -> Learner:
        return self._grower(data, target)


class ForestRegressor(Bagged, TableTrees, Regressor):
    """The mean of many unpruned regression trees, with a third of the features per split.

    >>> forest = mt.ForestRegressor().fit({"x": range(30)}, [10] * 15 + [20] * 15)
    >>> forest.predict({"x": [3, 27]})
    [10.0, 20.0]
    """

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        max_features: int | float | str | None = "third",
        max_bins: int | None = 255,
        bin_factor: float = 4.0,
        extreme: bool = False,
        penalty: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool = False,
        categorical: Any = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _learner(self, data: Data, target: Target) -> Learner:
        return self._grower(data, target)
